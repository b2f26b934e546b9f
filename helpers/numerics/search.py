"""Exact nearest neighbours.

A matrix product ranks rows quickly, but it rounds. So it only draws up a shortlist, which is then
measured by subtraction. Where rounding could have left a nearer row off the list, we look again.
"""

import math

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks
from helpers.numerics.distances import squared_distances

CELLS = 2**20, 2**23  # scores at once: few stay in the cache, but wide rows multiply faster in bulk
NEAR = 10  # within this many neighbour distances of the centre, float64 is right to nine digits


def nearest(queries: Array, own: Array, rows: Array, groups: Array, k: int) -> tuple[Array, Array]:
    """Each query's `k` nearest rows and their squared distances, nearest first.

    Query i skips the rows whose entry in `groups` is `own[i]`. If fewer than `k` rows are left,
    its list ends in infinite distances.
    """
    found, squares = np.empty((len(queries), k), int), np.empty((len(queries), k))
    scale = float(max(rows.max(), queries.max())) - float(min(rows.min(), queries.min())) or 1.0

    def search(todo: Array, among: Array, centre: Array, dtype: type) -> Array:
        """Fill in the queries `todo` from the rows `among`. Returns those still in doubt."""
        among, width, info = among[np.argsort(groups[among])], rows.shape[1], np.finfo(dtype)
        skipped = np.searchsorted(groups[among], own[todo, None] + [0, 1])  # one stretch each
        table = np.empty((len(among), width + 1), dtype)  # |q - r|² = |q|² + (-2q, 1) · (r, |r|²)
        for part in blocks(len(among), width):
            table[part, :-1] = (rows[among[part]] - centre) / scale
        table[:, -1] = np.vecdot(table[:, :-1], table[:, :-1])
        doubt = []
        for part in blocks(len(todo), len(among) + width, int(np.clip(table.size, *CELLS))):
            asked, q = todo[part], (queries[todo[part]] - centre) / scale
            rough: Array = np.column_stack([-2 * q, np.ones(len(q))]).astype(dtype) @ table.T
            for scores, (start, end) in zip(rough, skipped[part].tolist()):
                scores[start:end] = np.inf
            columns = _smallest(rough, k + k // 4 + 3)  # a few to spare, to clear the rounding
            listed = np.take_along_axis(rough, columns, axis=1)
            exact = squared_distances(queries, asked, rows, among[columns])
            exact[np.isinf(listed)] = np.inf
            best = np.arange(len(q))[:, None], np.lexsort((among[columns], exact))[:, :k]
            found[asked], squares[asked] = among[columns][best], exact[best]
            # A sum of `width` products is off by at most that many roundings of their size.
            kth, size = squares[asked, -1] / scale**2, np.vecdot(q, q)
            slack = (width + 8) * (info.eps * (2 * np.sqrt(size) + np.sqrt(kth)) ** 2 + info.tiny)
            unclear = listed.max(axis=1) + size < kth + slack
            doubt.append(asked[unclear & (squares[asked, -1] > 0)])
        return np.concatenate(doubt)

    sample = rows[:: 1 + len(rows) // 1000].astype(float)  # a thousand rows show the lie of them
    doubt = search(np.arange(len(queries)), np.arange(len(rows)), sample.mean(axis=0), np.float32)
    # What is left has ties, or lies in a tight clump. Rounding grows with the distance from the
    # centre, so centre on one such query and settle those near it, among the rows around it.
    axis = sample.std(axis=0).argmax()  # one coordinate rules out most rows at a glance
    along, asking = rows[:, axis].astype(float), queries[:, axis].astype(float)
    while len(doubt):
        pivot, reach = doubt[:1], np.sqrt(squares[doubt, -1])
        close = np.abs(asking[doubt] - asking[pivot]) <= NEAR * reach
        gaps = np.sqrt(squared_distances(queries, pivot, queries, doubt[None, close])[0])
        close[close] = gaps <= NEAR * reach[close]
        among = np.flatnonzero(np.abs(along - asking[pivot]) <= (NEAR + 2) * reach[close].max())
        left = search(doubt[close], among, queries[pivot].astype(float), np.float64)
        gaps = np.sqrt(squared_distances(queries, pivot, queries, left[None])[0])
        doubt = np.append(doubt[~close], left[gaps > NEAR * np.sqrt(squares[left, -1])])
    return found, squares


def _smallest(scores: Array, n: int) -> Array:
    """The columns of each row's `n` smallest scores, in no order.

    Deal a row into piles. Its smallest scores lie in the piles with the smallest minima, or among
    the few left over, so one quick pass for the minima leaves little to sort.
    """
    count, width = scores.shape
    n, depth = min(n, width), max(1, math.isqrt(width // n) // 3)  # balances the two sorts
    piles = width // depth
    minima = scores[:, : piles * depth].reshape(count, depth, piles).min(axis=1)
    dealt = np.argpartition(minima, n - 1)[:, :n, None] + piles * np.arange(depth)
    rest = np.tile(np.arange(piles * depth, width), (count, 1))
    columns = np.hstack([dealt.reshape(count, -1), rest])
    best = np.argpartition(np.take_along_axis(scores, columns, axis=1), n - 1)[:, :n]
    return np.take_along_axis(columns, best, axis=1)
