"""Measure how hard, and how often false, the negatives in labelled embeddings are."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from helpers.ideas.batches import false_negative_rate
from helpers.ideas.geometry import as_space, in_metric, squared_distances
from helpers.ideas.pairs import NO_PAIR, choose_partners
from helpers.ideas.search import nearest
from helpers.validate import Array, Seed, as_classes, as_count, as_rng

PAIRS, GROUPS = 20_000, 20
ALL_ROWS_UP_TO, ANCHORS = 5_000, 3_000
MAX_ROWS, LISTED = 2_000_000, 5


@dataclass(frozen=True, repr=False)
class Audit:
    """Rates run from 0 to 1. Each `_error` is one standard error of sampling."""

    metric: str
    rows: int
    anchors: int  # rows whose neighbours were searched for; fewer than `rows` means partial lists
    threshold: float
    threshold_error: float
    grey_zone_rate: float
    grey_zone_rate_error: float
    false_negative_rate: float
    mined_false_negative_rate: float
    mined_false_negative_rate_error: float
    overlapping_classes: list[tuple[Any, Any, int]]  # anchors whose nearest row is in the other
    closest_negatives: list[tuple[int, int, Any, Any, float]]  # rows, their labels, distance
    positive_distances: Array
    negative_distances: Array


def measure(points: ArrayLike, labels: ArrayLike, metric: str, rng: Seed) -> Audit:
    points, rng = as_space(points, metric), as_rng(rng)
    n = as_count(len(points), "the number of points", most=MAX_ROWS)
    classes, names = as_classes(labels, n)
    name = names.tolist()

    sizes = np.bincount(classes)
    if sizes.max() < 2 or len(sizes) < 2:
        raise ValueError(NO_PAIR["positive" if sizes.max() < 2 else "negative"])

    def sampled_distances(same: bool) -> Array:
        pool = np.flatnonzero(sizes[classes] > same)
        ends = pool[rng.integers(0, len(pool), (2, PAIRS))][int(same)]
        partners = choose_partners(ends, classes, same, rng)[:, None]
        return in_metric(squared_distances(points, ends, points, partners)[:, 0], metric)

    positive, negative = sampled_distances(True), sampled_distances(False)
    # The rate inherits the threshold's error. Repeating both on parts of the sample captures that.
    parts = [_grey_zone(positive[g::GROUPS], negative[g::GROUPS]) for g in range(GROUPS)]
    threshold_error, grey_error = (np.std(parts, axis=0, ddof=1) / math.sqrt(GROUPS)).tolist()
    threshold, grey_rate = _grey_zone(positive, negative)

    anchors = np.arange(n) if n <= ALL_ROWS_UP_TO else rng.choice(n, ANCHORS, replace=False)
    mates = nearest(points[anchors], anchors, points, np.arange(n), 1)[0][:, 0]
    ends = np.sort([classes[anchors], classes[mates]], axis=0)
    mined = float(np.mean(ends[0] == ends[1]))
    mined_error = math.sqrt(mined * (1 - mined) / len(anchors) * (1 - len(anchors) / n))
    confused = Counter((a, b) for a, b in ends.T.tolist() if a != b)

    # A row may be in several of the closest pairs, so each anchor brings several negatives.
    k = min(LISTED, n - np.bincount(classes).max())
    found, squares = nearest(points[anchors], classes[anchors], points, classes, k)
    rows = np.sort([anchors.repeat(k), found.ravel()], axis=0)
    closest = sorted(set(zip(in_metric(squares, metric).ravel().tolist(), *rows.tolist())))

    return Audit(
        metric=metric,
        rows=n,
        anchors=len(anchors),
        threshold=threshold,
        threshold_error=threshold_error,
        grey_zone_rate=grey_rate,
        grey_zone_rate_error=grey_error,
        false_negative_rate=false_negative_rate(classes),
        mined_false_negative_rate=mined,
        mined_false_negative_rate_error=mined_error,
        overlapping_classes=[(name[a], name[b], c) for (a, b), c in confused.most_common(3)],
        closest_negatives=[
            (i, j, name[classes[i]], name[classes[j]], far) for far, i, j in closest[:LISTED]
        ],
        positive_distances=positive,
        negative_distances=negative,
    )


def _grey_zone(positive: Array, negative: Array) -> tuple[float, float]:
    threshold = float(np.percentile(positive, 90))
    return threshold, float(np.mean(negative < threshold))
