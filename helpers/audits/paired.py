"""Measure (anchor, positive) pairs, which need no labels, by searching from each anchor."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from helpers.audits.ranking import SPARE, Ranking, choose_anchors, rank, sorting_key, tolerance
from helpers.negatives import nearest_allowed
from helpers.numerics.arguments import Array, Seed, as_classes, as_count, as_rng
from helpers.numerics.copies import Pairs
from helpers.numerics.distances import score_of, squared_distances
from helpers.numerics.search import Ask, nearest

POOL, SKIP, MARGIN = 50, 10, 0.05  # the filters choose among each anchor's 50 hardest negatives
LISTED, TRIALS = 5, 2000


class Filter(NamedTuple):
    kept: float  # the share of the pools that passes
    empty: float  # the share of anchors left with nothing
    false: float | None  # with labels: how often the hardest that passes is false


@dataclass(frozen=True, repr=False)
class PairAudit:
    """Rates run from 0 to 1. Scores are cosines, or minus the Euclidean distances."""

    metric: str
    pairs: int
    anchors: int  # the distinct ones that were searched from
    candidates: int
    corpus: bool  # whether those are rows of a corpus
    passed_twice: bool
    shuffled: bool  # whether positives are hardly nearer than random candidates
    recall_at_1: float
    recall_at_10: float
    recall_error: float  # one standard error of sampling, for recall_at_1
    repeated_anchors: int  # rows that are a copy of an earlier one
    repeated_positives: int
    repeat_chance: dict[int, float]  # that a batch of this size holds an anchor or positive twice
    cap: float  # the score that 90% of positives reach
    filters: dict[str, Filter]
    margin_drops: float  # the share of anchors whose hardest negative the margin drops
    margin_false: float | None  # with labels: how often what it takes instead is false
    mined_false_negative_rate: float | None
    mined_sample: list[tuple[int, int, float]]  # an anchor's row, its hardest negative's, the score
    positive_scores: Array
    hardest_scores: Array


def measure(
    anchors: ArrayLike,
    positives: ArrayLike,
    corpus: ArrayLike | None,
    labels: ArrayLike | None,
    metric: str,
    rng: Seed,
) -> PairAudit:
    pairs, rng = Pairs(anchors, positives, corpus, metric), as_rng(rng)
    n = as_count(len(pairs.anchor_of), "the number of pairs", least=2)
    if labels is not None and corpus is not None:
        raise ValueError("labels has one for each pair, so the rows of a corpus would have none")
    classes = np.zeros(n, int) if labels is None else as_classes(labels, n)[0]
    has_negatives = np.bincount(pairs.known[:, 0], minlength=len(pairs.anchors)) < len(
        pairs.candidates
    )
    if not has_negatives.any():
        raise ValueError(
            "no negative exists: each candidate is a copy of the anchor or of its positives. "
            "Have the embeddings collapsed?"
        )
    key = sorting_key(pairs.anchors)
    asked = np.sort(np.argsort(key)[choose_anchors(len(key), pairs.anchors.width, rng, most=5000)])
    queries, known = pairs.anchors.take(asked), pairs.known[np.isin(pairs.known[:, 0], asked)]
    known[:, 0] = np.searchsorted(asked, known[:, 0])

    own = pairs.positive(np.minimum)[asked, None]
    cap = float(np.quantile(score_of(own, metric), 0.1, method="lower"))
    floors = [nearest_allowed(pairs, *each)[asked, None] for each in [(cap, None), (None, MARGIN)]]
    ask = Ask(min(POOL, len(pairs.candidates)) + SPARE, known, marks=np.hstack([own, *floors]))
    # The margin may reach past the pool. With labels, see what it would find there.
    beyond = [] if labels is None else [Ask(1, known, floor=floors[1][:, 0])]
    answer, *by_margin = nearest(queries, pairs.candidates, ask, *beyond)
    of_rows = np.resize(classes, len(pairs.spaces[-1]))[pairs.candidate_rows]
    of_anchors, margin_false = classes[pairs.anchor_rows[asked]], None
    hard = rank(queries, pairs.candidates, (of_anchors, of_rows), ask, answer, rng)
    for found, squares in by_margin:
        if np.isfinite(squares).mean() > 0.5:
            margin_false = float(np.mean((of_rows[found] == of_anchors[:, None])[squares < np.inf]))
    blur, real = tolerance(queries, np.sqrt(own)), np.isfinite(hard.far)
    tied = _tied_positives(pairs, asked, blur)
    first, tenth = (_found(hard, np.sqrt(own), blur, tied, k) for k in (1, 10))

    def passing(keep: Array) -> Filter:
        keep = keep & real
        some = keep.any(axis=1)
        false = hard.false[some, keep[some].argmax(axis=1)]
        known = float(false.mean()) if labels is not None and some.any() else None
        return Filter(float(keep.sum() / max(real.sum(), 1)), 1 - float(some.mean()), known)

    clear = np.maximum(hard.far - blur, 0) ** 2  # so that a tie with a limit does not pass
    filters = {
        "none": passing(np.array(True)),
        "skip": passing(np.arange(real.shape[1]) >= SKIP),
        "cap": passing(clear > floors[0]),
        "margin": passing(clear > floors[1]),
    }
    hardest, rows = score_of(hard.far[:, 0] ** 2, metric), pairs.candidate_rows[hard.rows[:, 0]]
    read = rng.permutation(np.flatnonzero(real[:, 0]))[:LISTED]
    in_order = pairs.items[:, np.lexsort([sorting_key(space) for space in pairs.spaces[:2]])]
    repeats = n - np.array([len(np.unique(side)) for side in pairs.items])
    return PairAudit(
        metric=metric,
        pairs=n,
        anchors=len(asked),
        candidates=len(pairs.candidates),
        corpus=corpus is not None,
        passed_twice=bool(np.equal(*pairs.items).all()),
        shuffled=_like_random_pairs(pairs, rng),
        recall_at_1=float(first.mean()),
        recall_at_10=float(tenth.mean()),
        recall_error=math.sqrt(first.var() * (1 / len(asked) - 1 / len(key))),
        repeated_anchors=int(repeats[0]),
        repeated_positives=int(repeats[1]),
        repeat_chance={
            b: _repeat_chance(in_order, b, rng) if repeats.any() else 0.0 for b in (32, 128)
        },
        cap=cap,
        filters=filters,
        margin_false=margin_false,
        margin_drops=float(np.mean(clear[:, :1] <= floors[1])),
        mined_false_negative_rate=filters["none"].false,
        mined_sample=[
            (int(pairs.anchor_rows[asked[i]]), int(rows[i]), float(hardest[i])) for i in read
        ],
        positive_scores=score_of(own[:, 0], metric),
        hardest_scores=hardest[real[:, 0]],
    )


def _tied_positives(pairs: Pairs, asked: Array, blur: Array) -> Array:
    """How many distinct positives of each asked anchor are as near as its nearest."""
    limit = np.sqrt(pairs.positive(np.minimum))
    limit[asked] += blur[:, 0]
    _, once = np.unique(pairs.items[0] * (pairs.items.max() + 1) + pairs.items[1], True)
    near = once[np.sqrt(pairs.own[once]) <= limit[pairs.anchor_of[once]]]
    return np.maximum(np.bincount(pairs.anchor_of[near], minlength=len(limit))[asked], 1)


def _like_random_pairs(pairs: Pairs, rng: np.random.Generator) -> bool:
    """Whether a positive beats another pair's positive about as often as chance would have it."""
    n = len(pairs.own)
    rows = rng.integers(n, size=2000)
    others = (rows + rng.integers(1, n, len(rows))) % n
    differ = pairs.items[1, rows] != pairs.items[1, others]
    wins = pairs.own[rows] < squared_distances(pairs.spaces[0], rows, pairs.spaces[1], others)
    noise = 0.3 / math.sqrt(min(n, 500))  # the standard error of that share, for shuffled pairs
    return bool(differ.any() and wins[differ].mean() < min(0.5 + 3 * noise, 0.8))


def _found(hard: Ranking, own: Array, blur: Array, positives: Array, k: int) -> Array:
    """Each anchor's chance that a positive is among its `k` nearest."""
    places = k - (hard.far < own - blur).sum(axis=1)  # those that better negatives leave
    tied = np.where(np.abs(hard.far - own) <= blur, hard.ties, 0).max(axis=1)
    missed = np.ones(len(own))
    for j in range(k):  # each place in turn goes to one of the tied negatives
        left = np.maximum(tied - j, 0)
        missed *= np.where(j < places, left / (left + positives), 1)
    return 1 - missed


def _repeat_chance(items: Array, batch: int, rng: np.random.Generator) -> float:
    n = items.shape[1]
    drawn = items[:, [rng.choice(n, min(batch, n), replace=False) for _ in range(TRIALS)]]
    return float((np.diff(np.sort(drawn)) == 0).any(axis=(0, 2)).mean())
