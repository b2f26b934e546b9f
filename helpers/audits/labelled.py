"""Measure how hard, and how often false, the negatives in labelled embeddings are."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from helpers.audits.ranking import (
    MAX_ROWS,
    Ranking,
    Side,
    choose_anchors,
    projection,
    rank,
    tolerance,
)
from helpers.batches import false_negative_rate
from helpers.numerics.arguments import Array, Seed, as_array, as_classes, as_count, as_rng
from helpers.numerics.distances import as_space, in_metric, squared_distances
from helpers.numerics.search import nearest
from helpers.pairs import NO_PAIR, choose_partners
from helpers.training.scores import COLLAPSED

PAIRS, IN_BATCHES = 50_000, 4096  # how many pairs are sampled, and how many anchors in batches
GROUPS, LISTED, HARD = 20, 5, 8
RANKS = 1, 2, 5, 10, 20, 40, 100


@dataclass(frozen=True, repr=False)
class Audit:
    """Rates run from 0 to 1. Each `_error` is one standard error of sampling."""

    metric: str
    rows: int
    anchors: int  # rows whose neighbours were searched for; fewer than `rows` means partial lists
    classes: list[Any]
    just_pairs: bool  # nearly every class has one row or two
    collapsed: bool
    threshold: float
    threshold_error: float
    grey_zone_rate: float
    grey_zone_rate_error: float
    hard_negatives_lost: float  # the grey share of each anchor's hardest true negatives
    false_negative_rate: float
    mined_false_negative_rate: float
    mined_false_negative_rate_error: float
    false_by_rank: dict[int, float]  # mining from the whole set
    false_by_rank_in_batch: dict[int, dict[int, float]]  # for batches of 128 and 32
    overlapping_classes: list[tuple[Any, Any, int]]  # anchors whose nearest row is in the other
    closest_negatives: list[tuple[int, int, Any, Any, float]]  # rows, their labels, distance
    positive_distances: Array
    negative_distances: Array

    @property
    def cap(self) -> float | None:
        """The threshold as a cosine, if the metric is that."""
        return 1 - self.threshold if self.metric == "cosine" else None


def measure(points: ArrayLike, labels: ArrayLike, metric: str, rng: Seed) -> Audit:
    points, rng = as_array(points, "points", 2), as_rng(rng)
    n = as_count(len(points), "the number of points", most=MAX_ROWS)
    precision = float(np.finfo(points.dtype).eps)
    classes, names = as_classes(labels, n)
    name, sizes = names.tolist(), np.bincount(classes)
    if sizes.max() < 2:
        raise ValueError(f"{NO_PAIR['positive']}. For (anchor, positive) pairs, use audit_pairs")
    if len(sizes) < 2:
        raise ValueError(NO_PAIR["negative"])
    points = as_space(points, metric)
    order = np.lexsort((projection(points), classes))
    points, classes = points[order], classes[order]

    positive, negative = (_sample_distances(points, classes, same, rng) for same in (True, False))
    typical = points[:: 1 + n // 1000]

    def grey_zone(near: Array, far: Array) -> tuple[float, float]:
        """The threshold, and the negatives inside it: as large a share of ties as the positives."""
        edge = np.quantile(near, 0.9, method="inverted_cdf")
        blur = np.median(tolerance(typical, edge, precision))
        below = np.mean(near < edge - blur), np.mean(far < edge - blur)
        up_to = np.mean(near <= edge + blur), np.mean(far <= edge + blur)
        ties = (0.9 - below[0]) / (up_to[0] - below[0])
        return float(in_metric(edge**2, metric)), float(below[1] + ties * (up_to[1] - below[1]))

    # The rate inherits the threshold's error. Repeating both on parts of the sample captures that.
    parts = [grey_zone(positive[g::GROUPS], negative[g::GROUPS]) for g in range(GROUPS)]
    threshold_error, grey_error = (np.std(parts, axis=0, ddof=1) / math.sqrt(GROUPS)).tolist()
    threshold, grey_rate = grey_zone(positive, negative)
    coincide = np.quantile(negative, 0.9) <= np.median(tolerance(typical, 0, precision))

    everyone, anchors = Side(points, np.arange(n), classes), choose_anchors(n, points.shape[1], rng)
    some = anchors[:: math.ceil(len(anchors) / 5000)]  # enough for the deeper ranks
    first = deep = rank(everyone[some], everyone, min(RANKS[-1], n - 1), precision, rng)
    if len(some) < len(anchors):
        first = rank(everyone[anchors], everyone, 1, precision, rng)
    false = first.false[:, :1]
    ends = np.sort([classes[anchors], classes[first.rows[:, 0]]], axis=0)
    confused = Counter((a, b) for a, b in ends.T.tolist() if a != b)

    found, far = _hardest_true(everyone, anchors, first, min(HARD, n - sizes.max()))
    best = np.argsort(far, axis=None)[: 2 * LISTED]  # a pair may be there from both ends
    pairs = np.sort(order[[anchors[best // far.shape[1]], found.flat[best]]], axis=0).T.tolist()
    closest = dict(zip(map(tuple, pairs), in_metric(far.flat[best] ** 2, metric).tolist()))
    given = classes[np.argsort(order)]

    return Audit(
        metric=metric,
        rows=n,
        anchors=len(anchors),
        classes=name,
        just_pairs=bool(np.mean(sizes[classes] <= 2) > 0.9),
        collapsed=bool(coincide or metric == "cosine" and np.mean(negative**2) / 2 < COLLAPSED),
        threshold=threshold,
        threshold_error=threshold_error,
        grey_zone_rate=grey_rate,
        grey_zone_rate_error=grey_error,
        hard_negatives_lost=grey_zone(positive, far)[1],
        false_negative_rate=false_negative_rate(classes),
        mined_false_negative_rate=float(false.mean()),
        mined_false_negative_rate_error=math.sqrt(false.var() * (1 / len(anchors) - 1 / n)),
        false_by_rank=_false_by_rank(deep.false) | _false_by_rank(false),
        false_by_rank_in_batch={b: _in_batches(everyone, b, precision, rng) for b in (128, 32)},
        overlapping_classes=[(name[a], name[b], c) for (a, b), c in confused.most_common(3)],
        closest_negatives=[
            (i, j, name[given[i]], name[given[j]], d) for (i, j), d in closest.items()
        ][:LISTED],
        positive_distances=in_metric(positive**2, metric),
        negative_distances=in_metric(negative**2, metric),
    )


def _hardest_true(rows: Side, anchors: Array, ranked: Ranking, k: int) -> tuple[Array, Array]:
    """Each anchor's `k` nearest rows of other classes: from its ranking, if that holds so many."""
    found, far = np.empty((len(anchors), k), int), np.empty((len(anchors), k))
    true = rows.classes[ranked.rows] != rows.classes[anchors, None]
    enough = true.sum(axis=1) >= k
    picks = true & (true.cumsum(axis=1) <= k) & enough[:, None]
    found[enough], far[enough] = ranked.rows[picks].reshape(-1, k), ranked.far[picks].reshape(-1, k)
    if not enough.all():
        rest = rows[anchors[~enough]]
        found[~enough], squares = nearest(rest.points, rest.classes, rows.points, rows.classes, k)
        far[~enough] = np.sqrt(squares)
    return found, far


def _false_by_rank(false: Array) -> dict[int, float]:
    return {r: float(false[:, r - 1].mean()) for r in RANKS if r <= false.shape[1]}


def _in_batches(
    rows: Side, size: int, precision: float, rng: np.random.Generator
) -> dict[int, float]:
    """The false share by rank, within random batches of this size."""
    n = len(rows.classes)
    batches = (rows[rng.choice(n, min(size, n), replace=False)] for _ in range(IN_BATCHES // size))
    k = min(20, size // 3, n - 1)
    return _false_by_rank(np.vstack([rank(b, b, k, precision, rng).false for b in batches]))


def _sample_distances(points: Array, classes: Array, same: bool, rng: np.random.Generator) -> Array:
    """Distances within classes, or between them. Every such pair is as likely as any other."""
    size = np.bincount(classes)[classes]
    partners = size - 1 if same else len(classes) - size
    anchors = rng.choice(len(classes), PAIRS, p=partners / partners.sum())
    others = choose_partners(anchors, classes, same, rng)
    return np.sqrt(squared_distances(points, anchors, points, others[:, None])[:, 0])
