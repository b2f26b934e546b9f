"""Measure how hard, and how often false, the negatives in labelled embeddings are."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from helpers.auditing.ranking import Side, choose_anchors, projection, rank, tolerance
from helpers.ideas.batches import false_negative_rate
from helpers.ideas.geometry import as_space, in_metric, squared_distances
from helpers.ideas.pairs import NO_PAIR, choose_partners
from helpers.ideas.search import nearest
from helpers.training.scores import COLLAPSED
from helpers.validate import Array, Seed, as_array, as_classes, as_count, as_rng

PAIRS, GROUPS, LISTED = 50_000, 20, 5


@dataclass(frozen=True, repr=False)
class Audit:
    """Rates run from 0 to 1. Each `_error` is one standard error of sampling."""

    metric: str
    rows: int
    anchors: int  # rows whose neighbours were searched for; fewer than `rows` means partial lists
    classes: list[Any]
    collapsed: bool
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
    points, rng = as_array(points, "points", 2), as_rng(rng)
    n, precision = as_count(len(points), "the number of points", most=2_000_000), _precision(points)
    classes, names = as_classes(labels, n)
    name, sizes = names.tolist(), np.bincount(classes)
    if sizes.max() < 2 or len(sizes) < 2:
        raise ValueError(NO_PAIR["positive" if sizes.max() < 2 else "negative"])
    points = as_space(points, metric)
    order = np.lexsort((projection(points), classes))
    points, classes = points[order], classes[order]

    positive, negative = (_sample_distances(points, classes, same, rng) for same in (True, False))
    typical = points[:: 1 + n // 1000]

    def grey_zone(near: Array, far: Array) -> tuple[float, float]:
        """The threshold, and the negatives inside it: as large a share of ties as the positives."""
        edge = np.quantile(near, 0.9, method="inverted_cdf")
        blur = np.median(tolerance(typical, edge, precision))
        below, up_to = np.mean([near, far] < edge - blur, 1), np.mean([near, far] <= edge + blur, 1)
        ties = (0.9 - below[0]) / (up_to[0] - below[0])
        return float(in_metric(edge**2, metric)), float(below[1] + ties * (up_to[1] - below[1]))

    # The rate inherits the threshold's error. Repeating both on parts of the sample captures that.
    parts = [grey_zone(positive[g::GROUPS], negative[g::GROUPS]) for g in range(GROUPS)]
    threshold_error, grey_error = (np.std(parts, axis=0, ddof=1) / math.sqrt(GROUPS)).tolist()
    threshold, grey_rate = grey_zone(positive, negative)
    coincide = np.quantile(negative, 0.9) <= np.median(tolerance(typical, 0, precision))

    everyone, anchors = Side(points, np.arange(n), classes), choose_anchors(n, points.shape[1], rng)
    mates, _, false = rank(everyone[anchors], everyone, 1, precision, rng)
    ends = np.sort([classes[anchors], classes[mates[:, 0]]], axis=0)
    confused = Counter((a, b) for a, b in ends.T.tolist() if a != b)

    # A row may be in several of the closest pairs, so each anchor brings several negatives.
    k = min(LISTED, n - sizes.max())
    found, squares = nearest(points[anchors], classes[anchors], points, classes, k)
    rows = np.sort(order[[anchors.repeat(k), found.ravel()]], axis=0)
    closest = sorted(set(zip(in_metric(squares, metric).ravel().tolist(), *rows.tolist())))[:LISTED]
    given = classes[np.argsort(order)]

    return Audit(
        metric=metric,
        rows=n,
        anchors=len(anchors),
        classes=name,
        collapsed=bool(coincide or metric == "cosine" and np.mean(negative**2) / 2 < COLLAPSED),
        threshold=threshold,
        threshold_error=threshold_error,
        grey_zone_rate=grey_rate,
        grey_zone_rate_error=grey_error,
        false_negative_rate=false_negative_rate(classes),
        mined_false_negative_rate=float(false.mean()),
        mined_false_negative_rate_error=math.sqrt(false.var() * (1 / len(anchors) - 1 / n)),
        overlapping_classes=[(name[a], name[b], c) for (a, b), c in confused.most_common(3)],
        closest_negatives=[(i, j, name[given[i]], name[given[j]], far) for far, i, j in closest],
        positive_distances=in_metric(positive**2, metric),
        negative_distances=in_metric(negative**2, metric),
    )


def _precision(points: Array) -> float:
    return float(np.finfo(points.dtype).eps)


def _sample_distances(points: Array, classes: Array, same: bool, rng: np.random.Generator) -> Array:
    """Distances within classes, or between them. Every such pair is as likely as any other."""
    size = np.bincount(classes)[classes]
    partners = size - 1 if same else len(classes) - size
    anchors = rng.choice(len(classes), PAIRS, p=partners / partners.sum())
    others = choose_partners(anchors, classes, same, rng)
    return np.sqrt(squared_distances(points, anchors, points, others[:, None])[:, 0])
