"""Measure how hard, and how often false, the negatives in labelled embeddings are."""

import math
from collections import Counter

import numpy as np
from numpy.random import Generator

from helpers.audits.page import FEW
from helpers.audits.ranking import SPARE, choose_anchors, rank, share_ties, sorting_key, tolerance
from helpers.batches import false_negative_rate
from helpers.numerics.arguments import Array, ArrayLike, Seed, as_classes, as_count, as_rng
from helpers.numerics.blocks import blocks, on_all_cores
from helpers.numerics.copies import MAX_ROWS
from helpers.numerics.distances import Space, in_metric, squared_distances
from helpers.numerics.search import Search, own_class
from helpers.pairs import NO_PAIR, choose_partners
from helpers.training.scores import COLLAPSED

PAIRS, IN_BATCHES = 50_000, 4096  # how many pairs are sampled, and how many anchors in batches
GROUPS, LISTED, HARD = 20, 5, 8
RANKS = 1, 2, 5, 10, 20, 40, 100


class Audit:
    """Rates run from 0 to 1. Each `_error` is one standard error of sampling."""

    def __init__(self, points: ArrayLike, labels: ArrayLike, metric: str, rng: Seed) -> None:
        space, rng = Space(points, metric), as_rng(rng)
        self.metric = metric
        self.rows = as_count(len(space), "the number of points", most=MAX_ROWS)
        classes, names = as_classes(labels, self.rows)
        sizes = np.bincount(classes)
        if sizes.max() < 2:
            raise ValueError(f"{NO_PAIR['positive']}. For pairs with no labels, use audit_pairs")
        if len(sizes) < 2:
            raise ValueError(NO_PAIR["negative"])
        self.classes = names.tolist()
        self.just_pairs = bool(np.mean(sizes[classes] <= 2) > 0.9)
        self.false_negative_rate = false_negative_rate(classes)

        order = np.lexsort((sorting_key(space), classes))
        space, classes = space.take(order), classes[order]
        positive, negative = (_sample_squares(space, classes, same, rng) for same in (True, False))
        blur = self._compare(space, positive, negative)
        hardest = self._search(space, classes, rng)
        self.hard_negatives_lost = _grey_share(positive, hardest, blur)[1]
        self.false_by_rank_in_batch = {b: _in_batches(space, classes, b, rng) for b in (128, 32)}

    def _compare(self, space: Space, positive: Array, negative: Array) -> float:
        """Measure the sampled pairs. Returns how far from the threshold a tie with it may lie."""
        edge = np.quantile(positive, 0.9, method="inverted_cdf")
        some = space.take(np.arange(0, len(space), 1 + len(space) // 200))
        blur, blur_at_zero = np.median(tolerance(some, np.array([edge, 0])), axis=0)
        self.positive_distances = in_metric(positive, self.metric)
        self.negative_distances = in_metric(negative, self.metric)
        self.threshold = float(in_metric(edge, self.metric))
        self.cap = 1 - self.threshold if self.metric == "cosine" else None
        self.grey_zone_rate = _grey_share(positive, negative, blur)[1]

        # The rate inherits the threshold's error. Repeating both on parts of the sample shows that.
        parts = [_grey_share(positive[g::GROUPS], negative[g::GROUPS], blur) for g in range(GROUPS)]
        edges, rates = np.transpose(parts)
        errors = np.std([in_metric(edges, self.metric), rates], axis=1, ddof=1) / math.sqrt(GROUPS)
        self.threshold_error, self.grey_zone_rate_error = errors.tolist()

        alike = self.metric == "cosine" and self.negative_distances.mean() < COLLAPSED
        coincide = np.quantile(negative, 0.9) <= blur_at_zero
        self.collapsed = bool(coincide or (alike and self.grey_zone_rate > 0.5))
        return blur

    def _search(self, space: Space, classes: Array, rng: Generator) -> Array:
        """Measure what a miner finds. Returns the squares of the hardest true negatives."""
        n, name = len(space), self.classes
        asked = choose_anchors(n, space.width, rng)
        self.anchors = len(asked)  # fewer than `rows` means that the lists are partial
        queries, itself = space.take(asked), np.column_stack([np.arange(len(asked)), asked])
        hard = min(HARD, n - np.bincount(classes).max())
        true = Search(queries, space, hard, stretch=own_class(classes[asked], classes))
        anyone = Search(queries, space, min(RANKS[-1], n - 1) + SPARE, itself, marks=[]).run(true)
        ranked = rank(anyone, classes[asked], classes, rng)

        false, variance = ranked.false.mean(axis=0), ranked.false[:, 0].var()
        self.false_by_rank = _by_rank(false)
        self.skip = min(np.flatnonzero(false < FEW).tolist(), default=None)
        self.mined_false_negative_rate = self.false_by_rank[1]
        self.mined_false_negative_rate_error = math.sqrt(variance * (1 / len(asked) - 1 / n))

        ends = np.sort([classes[asked], classes[ranked.rows[:, 0]]], axis=0)
        confused = Counter((name[a], name[b]) for a, b in ends.T.tolist() if a != b)
        self.overlapping_classes = [(*pair, count) for pair, count in confused.most_common(3)]

        closest = {}
        for place in np.argsort(true.squares, axis=None)[: 2 * LISTED]:  # each may come twice
            i, j = sorted([asked[place // hard], true.found.flat[place]], key=space.order.item)
            rows, distance = space.order[[i, j]], in_metric(true.squares.flat[place], self.metric)
            closest[i, j] = (*rows.tolist(), name[classes[i]], name[classes[j]], float(distance))
        self.closest_negatives = list(closest.values())[:LISTED]
        return true.squares


def _grey_share(near: Array, far: Array, blur: float) -> tuple[float, float]:
    """The threshold, and the negatives inside it: as large a share of ties as the positives."""
    edge = np.quantile(near, 0.9, method="inverted_cdf")
    below = np.mean(near < edge - blur), np.mean(far < edge - blur)
    up_to = np.mean(near <= edge + blur), np.mean(far <= edge + blur)
    ties = (0.9 - below[0]) / (up_to[0] - below[0])
    return float(edge), float(below[1] + ties * (up_to[1] - below[1]))


def _by_rank(false: Array) -> dict[int, float]:
    return {r: float(false[r - 1]) for r in RANKS if r <= len(false)}


def _in_batches(space: Space, classes: Array, size: int, rng: Generator) -> dict[int, float]:
    """The false share by rank, within random batches of this size."""
    n, depth = min(size, len(space)), min(20, size // 3)
    batches = np.array([rng.choice(len(space), n, False) for _ in range(IN_BATCHES // size)])

    def squares_in(part: slice) -> Array:
        points = space[batches[part]]
        points -= points[:, :1].copy()
        sizes = np.vecdot(points, points)
        return sizes[:, None] + sizes[:, :, None] - 2 * points @ points.swapaxes(1, 2)

    squares = np.vstack(on_all_cores(squares_in, blocks(len(batches), n * (n + space.width))))
    squares = np.where(np.eye(n), np.inf, np.maximum(squares, 0)).reshape(-1, n)
    same = (classes[batches][:, None] == classes[batches][:, :, None]).reshape(-1, n)
    order = np.argsort(squares)[:, :-1]
    squares, same = (np.take_along_axis(each, order, axis=1) for each in (squares, same))
    blur = tolerance(space.take(batches.ravel()), squares) + 1e-13 * squares[:, -1:]
    return _by_rank(share_ties(squares, blur, same)[2][:, :depth].mean(axis=0))


def _sample_squares(space: Space, classes: Array, same: bool, rng: Generator) -> Array:
    """Squared distances within classes, or between them. Each such pair is equally likely."""
    size = np.bincount(classes)[classes]
    partners = size - 1 if same else len(classes) - size
    anchors = rng.choice(len(classes), PAIRS, p=partners / partners.sum())
    return squared_distances(space, anchors, space, choose_partners(anchors, classes, same, rng))
