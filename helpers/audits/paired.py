"""Measure (anchor, positive) pairs, which need no labels, by searching from each anchor."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from helpers.audits.ranking import SPARE, Ranking, choose_anchors, rank, sorting_key, tolerance
from helpers.negatives import nearest_allowed
from helpers.numerics.arguments import Array, ArrayLike, as_classes, as_count
from helpers.numerics.copies import Pairs
from helpers.numerics.distances import score_of, squared_distances
from helpers.numerics.search import Search

POOL, SKIP, MARGIN = 50, 10, 0.05  # the filters choose among each anchor's 50 hardest negatives
LISTED, TRIALS = 5, 2000


class Filter(NamedTuple):
    kept: float  # the share of the pools that passes
    empty: float  # the share of anchors left with nothing
    false: float | None  # with labels: how often the hardest that passes is false


class PairAudit:
    """Rates run from 0 to 1. Scores are cosines, or minus the Euclidean distances."""

    def __init__(self, pairs: Pairs, labels: ArrayLike | None, rng: Generator) -> None:
        self.metric, self.corpus = pairs.anchors.metric, len(pairs.spaces) > 2
        self.pairs = as_count(len(pairs.anchor_of), "the number of pairs", least=2)
        self.candidates = len(pairs.candidates)
        if labels is not None and self.corpus:
            raise ValueError("labels has one for each pair, so rows of a corpus would have none")
        self._search(pairs, labels, rng)

        self.passed_twice = bool(np.equal(*pairs.items).all())
        self.shuffled = _like_random_pairs(pairs, rng)
        repeats = [self.pairs - len(np.unique(side)) for side in pairs.items]
        self.repeated_anchors, self.repeated_positives = repeats
        self.repeat_chance = _repeat_chances(pairs, rng) if any(repeats) else {32: 0.0, 128: 0.0}

    def _search(self, pairs: Pairs, labels: ArrayLike | None, rng: Generator) -> None:
        """Rank each anchor's negatives, and see what each filter would leave of them."""
        key = sorting_key(pairs.anchors)
        asked = np.sort(np.argsort(key)[choose_anchors(len(key), pairs.anchors.width, rng, 5000)])
        self.anchors = len(asked)
        queries, known = pairs.anchors.take(asked), pairs.known[np.isin(pairs.known[:, 0], asked)]
        known[:, 0] = np.searchsorted(asked, known[:, 0])
        classes = np.zeros(len(pairs.spaces[-1]) + self.pairs, int)
        classes = classes if labels is None else as_classes(labels, self.pairs)[0]
        of_anchors, of_rows = classes[pairs.anchor_rows[asked]], classes[pairs.candidate_rows]

        own = pairs.positive(np.minimum)[asked]
        self.positive_scores = score_of(own, self.metric)
        self.cap = float(np.quantile(self.positive_scores, 0.1, method="lower"))
        capped = nearest_allowed(pairs, self.cap, None)[asked]
        margin = nearest_allowed(pairs, None, MARGIN)[asked]
        depth = min(POOL, self.candidates) + SPARE
        pool = Search(queries, pairs.candidates, depth, known, marks=[own, capped, margin])
        # The margin may reach past the pool. With labels, see what it would find there.
        beyond = Search(queries, pairs.candidates, 1, known, floor=margin)
        hard = rank(pool.run() if labels is None else pool.run(beyond), of_anchors, of_rows, rng)
        passes = np.isfinite(beyond.squares[:, 0])
        false = of_rows[beyond.found[passes, 0]] == of_anchors[passes]
        self.margin_false = float(false.mean()) if passes.mean() > 0.5 else None
        self._list_hardest(hard, pairs.anchor_rows[asked], pairs.candidate_rows, rng)

        blur = tolerance(queries, own[:, None])
        tied = _tied_positives(pairs, asked, blur)
        self.recall_at_1, self.recall_at_10 = (_recall(hard, own, blur, tied, k) for k in (1, 10))
        clear = hard.squares - blur  # so that a tie with a limit does not pass
        keeps = {
            "none": np.array(True),
            "skip": np.arange(clear.shape[1]) >= SKIP,
            "cap": clear > capped[:, None],
            "margin": clear > margin[:, None],
        }
        self.filters = {name: _passing(hard, keeps[name], labels is not None) for name in keeps}
        self.margin_drops = 1 - float(keeps["margin"][:, 0].mean())  # of the hardest negatives
        self.mined_false_negative_rate = self.filters["none"].false

    def _list_hardest(self, hard: Ranking, anchors: Array, rows: Array, rng: Generator) -> None:
        real = np.flatnonzero(np.isfinite(hard.squares[:, 0]))
        if len(real) == 0:
            raise ValueError(
                "no negative exists: each candidate is a copy of the anchor or of its positives. "
                "Have the embeddings collapsed?"
            )
        scores, rows = score_of(hard.squares[:, 0], self.metric), rows[hard.rows[:, 0]]
        read = rng.permutation(real)[:LISTED]
        self.hardest_scores = scores[real]
        self.mined_sample = [(int(anchors[i]), int(rows[i]), float(scores[i])) for i in read]


def _passing(hard: Ranking, keep: Array, labelled: bool) -> Filter:
    real = np.isfinite(hard.squares)
    keep = keep & real
    some = keep.any(axis=1)
    false = hard.false[some, keep[some].argmax(axis=1)]
    share = float(false.mean()) if labelled and some.any() else None
    return Filter(float(keep.sum() / real.sum()), 1 - float(some.mean()), share)


def _tied_positives(pairs: Pairs, asked: Array, blur: Array) -> Array:
    """How many distinct positives of each asked anchor are as near as its nearest."""
    limit = pairs.positive(np.minimum)
    limit[asked] += blur[:, 0]
    _, once = np.unique(pairs.items[0] * (pairs.items.max() + 1) + pairs.items[1], True)
    near = once[pairs.own[once] <= limit[pairs.anchor_of[once]]]
    return np.maximum(np.bincount(pairs.anchor_of[near], minlength=len(limit))[asked], 1)


def _like_random_pairs(pairs: Pairs, rng: Generator) -> bool:
    """Whether a positive beats another pair's positive about as often as chance would have it."""
    n = len(pairs.own)
    rows = rng.integers(n, size=2000)
    others = (rows + rng.integers(1, n, len(rows))) % n
    differ = pairs.items[1, rows] != pairs.items[1, others]
    wins = pairs.own[rows] < squared_distances(pairs.spaces[0], rows, pairs.spaces[1], others)
    noise = 0.3 / math.sqrt(min(n, 500))  # the standard error of that share, for shuffled pairs
    return bool(differ.any() and wins[differ].mean() < min(0.5 + 3 * noise, 0.8))


def _recall(hard: Ranking, own: Array, blur: Array, positives: Array, k: int) -> float:
    """The mean chance that a positive is among an anchor's `k` nearest."""
    gaps = hard.squares - own[:, None]
    places = k - (gaps < -blur).sum(axis=1)  # those that better negatives leave
    tied = np.where(np.abs(gaps) <= blur, hard.ties, 0).max(axis=1)
    missed = np.ones(len(own))
    for j in range(k):  # each place in turn goes to one of the tied negatives
        left = np.maximum(tied - j, 0)
        missed *= np.where(j < places, left / (left + positives), 1)
    return float(np.mean(1 - missed))


def _repeat_chances(pairs: Pairs, rng: Generator) -> dict[int, float]:
    """That a batch of 32 or of 128 holds an anchor or a positive twice."""
    items = pairs.items[:, np.lexsort([sorting_key(space) for space in pairs.spaces[:2]])]
    n, chances = items.shape[1], {}
    for batch in (32, 128):
        drawn = items[:, [rng.choice(n, min(batch, n), replace=False) for _ in range(TRIALS)]]
        chances[batch] = float((np.diff(np.sort(drawn)) == 0).any(axis=(0, 2)).mean())
    return chances
