"""Measure (anchor, positive) pairs, which need no labels, by searching each among the positives."""

import math
from dataclasses import dataclass
from typing import NamedTuple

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
from helpers.numerics.arguments import Array, Seed, as_classes, as_count, as_pairs, as_rng
from helpers.numerics.distances import as_space, squared_distances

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
    anchors: int  # those searched from; with fewer than `pairs`, what follows is an estimate
    recall_at_1: float
    recall_at_10: float
    recall_error: float  # one standard error of sampling, for recall_at_1
    repeated_anchors: int  # rows that are a copy of an earlier one
    repeated_positives: int
    repeat_chance: dict[int, float]  # that a batch of this size holds an anchor or positive twice
    cap: float  # the score that 90% of positives reach
    filters: dict[str, Filter]
    mined_false_negative_rate: float | None
    mined_sample: list[tuple[int, int, float]]  # an anchor's row, its hardest negative's, the score
    positive_scores: Array
    hardest_scores: Array


def measure(
    anchors: ArrayLike, positives: ArrayLike, labels: ArrayLike | None, metric: str, rng: Seed
) -> PairAudit:
    (anchors, positives), rng = as_pairs(anchors, positives), as_rng(rng)
    n = as_count(len(anchors), "the number of pairs", 2, MAX_ROWS // 2)
    precision = float(max(np.finfo(x.dtype).eps for x in (anchors, positives)))
    classes = np.arange(n) if labels is None else as_classes(labels, n)[0]
    anchors = as_space(anchors, metric, "anchors")
    positives = as_space(positives, metric, "positives")
    keys = projection(anchors), projection(positives)
    twins = _originals(anchors, keys[0], precision)
    copies = _originals(positives, keys[1], precision)
    if len(set(copies.tolist())) == 1:
        raise ValueError(
            "every positive is the same vector, so no negative exists: it has collapsed"
        )

    order = np.lexsort((classes * (labels is not None), *keys))
    asked = order[choose_anchors(n, anchors.shape[1], rng, most=5000)]
    queries = Side(anchors, copies, classes)[asked]
    hard = rank(queries, Side(positives, copies, classes), min(POOL, n - 1), precision, rng)
    own = np.sqrt(squared_distances(anchors, asked, positives, asked[:, None]))
    blur = tolerance(queries.points, own, precision)
    first, tenth = (_found(hard, own, blur, np.bincount(copies)[copies[asked]], k) for k in (1, 10))

    def score(distances: Array) -> Array:
        return 1 - distances**2 / 2 if metric == "cosine" else -distances

    def passing(keep: Array) -> Filter:
        keep = keep & np.isfinite(hard.far)
        some = keep.any(axis=1)
        false = hard.false[some, keep[some].argmax(axis=1)]
        known = float(false.mean()) if labels is not None and some.any() else None
        return Filter(
            float(keep.sum() / np.isfinite(hard.far).sum()), 1 - float(some.mean()), known
        )

    cap = float(np.quantile(score(own), 0.1, method="lower"))
    clear = score(np.maximum(hard.far - blur, 0))  # so that a tie with a limit does not pass
    filters = {
        "none": passing(np.array(True)),
        "skip": passing(np.arange(hard.far.shape[1]) >= SKIP),
        "cap": passing(clear < cap),
        "margin": passing(clear < score(own) - MARGIN * np.abs(score(own))),
    }
    read = rng.permutation(len(asked))[:LISTED]
    return PairAudit(
        metric=metric,
        pairs=n,
        anchors=len(asked),
        recall_at_1=float(first.mean()),
        recall_at_10=float(tenth.mean()),
        recall_error=math.sqrt(first.var() * (1 / len(asked) - 1 / n)),
        repeated_anchors=n - len(set(twins.tolist())),
        repeated_positives=n - len(set(copies.tolist())),
        repeat_chance={
            b: _repeat_chance(np.array([twins, copies])[:, order], b, rng) for b in (32, 128)
        },
        cap=cap,
        filters=filters,
        mined_false_negative_rate=filters["none"].false,
        mined_sample=[
            (int(asked[i]), int(hard.rows[i, 0]), float(score(hard.far[i, 0]))) for i in read
        ],
        positive_scores=score(own[:, 0]),
        hardest_scores=score(hard.far[:, 0]),
    )


def _originals(points: Array, key: Array, precision: float) -> Array:
    """For each row, one row that stands for all its copies. Copies may differ by rounding."""
    line, leader = np.argsort(key), np.arange(len(points))
    blur = 4 * tolerance(points, 0, precision)[line, 0]
    for gap in (1, 2, 3):  # copies are neighbours in line, though a stranger may fall between them
        near = np.flatnonzero(key[line[gap:]] - key[line[:-gap]] <= 10 * blur[gap:])
        squares = squared_distances(points, line[near], points, line[near + gap, None])[:, 0]
        same = near[squares <= blur[near] ** 2]
        leader[same + gap] = same
    while (leader != leader[leader]).any():
        leader = leader[leader]
    return leader[np.argsort(line)]


def _found(hard: Ranking, own: Array, blur: Array, copies: Array, k: int) -> Array:
    """Each anchor's chance that its positive, or a copy, is among its `k` nearest."""
    places = k - (hard.far < own - blur).sum(axis=1)  # those that better negatives leave
    tied = np.where(np.abs(hard.far - own) <= blur, hard.ties, 0).max(axis=1)
    missed = np.ones(len(own))
    for j in range(k):  # each place in turn goes to one of the tied negatives
        left = np.maximum(tied - j, 0)
        missed *= np.where(j < places, left / (left + copies), 1)
    return 1 - missed


def _repeat_chance(originals: Array, batch: int, rng: np.random.Generator) -> float:
    n = originals.shape[1]
    drawn = originals[:, [rng.choice(n, min(batch, n), replace=False) for _ in range(TRIALS)]]
    return float((np.diff(np.sort(drawn)) == 0).any(axis=(0, 2)).mean())
