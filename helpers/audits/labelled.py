"""Measure how hard, and how often false, the negatives in labelled embeddings are."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from helpers.audits.page import FEW
from helpers.audits.ranking import SPARE, choose_anchors, rank, share_ties, sorting_key, tolerance
from helpers.batches import false_negative_rate
from helpers.numerics.arguments import Array, Seed, as_classes, as_count, as_rng
from helpers.numerics.blocks import blocks, on_all_cores
from helpers.numerics.copies import MAX_ROWS
from helpers.numerics.distances import Space, in_metric, squared_distances
from helpers.numerics.search import Ask, nearest, own_class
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
    skip: int | None  # the ranks to skip before few are false, if any number will do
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
    space, rng = Space(points, metric), as_rng(rng)
    n = as_count(len(space), "the number of points", most=MAX_ROWS)
    given, names = as_classes(labels, n)
    name, sizes = names.tolist(), np.bincount(given)
    if sizes.max() < 2:
        raise ValueError(f"{NO_PAIR['positive']}. For (anchor, positive) pairs, use audit_pairs")
    if len(sizes) < 2:
        raise ValueError(NO_PAIR["negative"])
    order = np.lexsort((sorting_key(space), given))
    space, classes = space.take(order), given[order]

    positive, negative = (_sample_distances(space, classes, same, rng) for same in (True, False))
    edge = np.quantile(positive, 0.9, method="inverted_cdf")
    blur = float(np.median(tolerance(space.take(np.arange(0, n, 1 + n // 200)), edge)))
    grey_rate = _grey_share(positive, negative, blur)[1]
    # The rate inherits the threshold's error. Repeating both on parts of the sample captures that.
    parts = [_grey_share(positive[g::GROUPS], negative[g::GROUPS], blur) for g in range(GROUPS)]
    edges, rates = np.transpose(parts)
    errors = np.std([in_metric(edges**2, metric), rates], axis=1, ddof=1) / math.sqrt(GROUPS)
    alike = metric == "cosine" and np.mean(negative**2) / 2 < COLLAPSED and grey_rate > 0.5

    anchors = choose_anchors(n, space.width, rng)
    queries, itself = space.take(anchors), np.column_stack([np.arange(len(anchors)), anchors])
    anyone = Ask(min(RANKS[-1], n - 1) + SPARE, itself, marks=np.empty((len(anchors), 0)))
    true = Ask(min(HARD, n - sizes.max()), stretch=own_class(classes[anchors], classes))
    answer, (found, squares) = nearest(queries, space, anyone, true)
    ranked = rank(queries, space, (classes[anchors], classes), anyone, answer, rng)
    false = ranked.false.mean(axis=0)
    ends = np.sort([classes[anchors], classes[ranked.rows[:, 0]]], axis=0)
    confused = Counter((a, b) for a, b in ends.T.tolist() if a != b)

    best = np.argsort(squares, axis=None)[: 2 * LISTED]  # a pair may be there from both ends
    pairs = np.sort(order[[anchors[best // true.k], found.flat[best]]], axis=0).T.tolist()
    closest = dict(zip(map(tuple, pairs), in_metric(squares.flat[best], metric).tolist()))

    return Audit(
        metric=metric,
        rows=n,
        anchors=len(anchors),
        classes=name,
        just_pairs=bool(np.mean(sizes[classes] <= 2) > 0.9),
        collapsed=bool(alike or np.quantile(negative, 0.9) <= blur),
        threshold=float(in_metric(edge**2, metric)),
        threshold_error=float(errors[0]),
        grey_zone_rate=grey_rate,
        grey_zone_rate_error=float(errors[1]),
        hard_negatives_lost=_grey_share(positive, np.sqrt(squares), blur)[1],
        false_negative_rate=false_negative_rate(classes),
        mined_false_negative_rate=float(ranked.false[:, 0].mean()),
        mined_false_negative_rate_error=math.sqrt(
            ranked.false[:, 0].var() * (1 / len(anchors) - 1 / n)
        ),
        false_by_rank=_by_rank(false),
        skip=min(np.flatnonzero(false < FEW).tolist(), default=None),
        false_by_rank_in_batch={b: _in_batches(space, classes, b, blur, rng) for b in (128, 32)},
        overlapping_classes=[(name[a], name[b], c) for (a, b), c in confused.most_common(3)],
        closest_negatives=[
            (i, j, name[given[i]], name[given[j]], d) for (i, j), d in closest.items()
        ][:LISTED],
        positive_distances=in_metric(positive**2, metric),
        negative_distances=in_metric(negative**2, metric),
    )


def _grey_share(near: Array, far: Array, blur: float) -> tuple[float, float]:
    """The threshold, and the negatives inside it: as large a share of ties as the positives."""
    edge = np.quantile(near, 0.9, method="inverted_cdf")
    below = np.mean(near < edge - blur), np.mean(far < edge - blur)
    up_to = np.mean(near <= edge + blur), np.mean(far <= edge + blur)
    ties = (0.9 - below[0]) / (up_to[0] - below[0])
    return float(edge), float(below[1] + ties * (up_to[1] - below[1]))


def _by_rank(false: Array) -> dict[int, float]:
    return {r: float(false[r - 1]) for r in RANKS if r <= len(false)}


def _in_batches(
    space: Space, classes: Array, size: int, blur: float, rng: np.random.Generator
) -> dict[int, float]:
    """The false share by rank, within random batches of this size."""
    n, depth = min(size, len(space)), min(20, size // 3)
    batches = np.array([rng.choice(len(space), n, False) for _ in range(IN_BATCHES // size)])

    def false_in(part: slice) -> Array:
        points, labels = space[batches[part]], classes[batches[part]]
        points -= points[:, :1].copy()
        sizes = np.vecdot(points, points)
        squares = sizes[:, None] + sizes[:, :, None] - 2 * points @ points.swapaxes(1, 2)
        squares[:, np.arange(n), np.arange(n)] = np.inf
        order = np.argsort(squares.reshape(-1, n))[:, :-1]
        far = np.sqrt(np.take_along_axis(np.maximum(squares, 0).reshape(-1, n), order, 1))
        same = np.take_along_axis((labels[:, None] == labels[:, :, None]).reshape(-1, n), order, 1)
        return share_ties(far, blur + 1e-7 * far.max(1, keepdims=True) + 0 * far, same)[2]

    shares = on_all_cores(false_in, blocks(len(batches), n * (n + space.width)))
    return _by_rank(np.vstack(shares)[:, :depth].mean(axis=0))


def _sample_distances(space: Space, classes: Array, same: bool, rng: np.random.Generator) -> Array:
    """Distances within classes, or between them. Every such pair is as likely as any other."""
    size = np.bincount(classes)[classes]
    partners = size - 1 if same else len(classes) - size
    anchors = rng.choice(len(classes), PAIRS, p=partners / partners.sum())
    return np.sqrt(
        squared_distances(space, anchors, space, choose_partners(anchors, classes, same, rng))
    )
