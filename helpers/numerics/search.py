"""Exact nearest neighbours.

A matrix product ranks rows quickly, but it rounds. So it only draws up a shortlist, which is then
measured by subtraction. Where rounding could have left a nearer row off the list, we look again.
"""

import math
from dataclasses import dataclass

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks, on_all_cores
from helpers.numerics.distances import Space, squared_distances

CELLS = 2**20, 2**24  # scores at once: few stay in the cache, but wide rows multiply faster in bulk
NEAR = 10  # within this many neighbour distances of the centre, float64 is right to nine digits
SLOW = 3e11  # multiplications; a longer search prints its progress


@dataclass(frozen=True)
class Ask:
    """For each query, its `k` nearest rows, leaving some out."""

    k: int
    known: Array | None = None  # (query, row) pairs to leave out, in the order of the queries
    stretch: Array | None = None  # for each query, a (start, end) of rows to leave out
    floor: Array | None = None  # for each query, the squared distance that a row must exceed
    # Squared distances for each query. If given, a distance after the first is exact only where
    # rounding could change its order, or its side of one of these.
    marks: Array | None = None

    def hide(self, scores: Array, asked: Array, among: Array) -> None:
        """Set the rows to leave out to infinity. `asked` and `among` are in rising order."""
        if self.stretch is not None:
            for row, (start, end) in zip(
                scores, np.searchsorted(among, self.stretch[asked]).tolist()
            ):
                row[start:end] = np.inf
        if self.known is not None:
            pairs = self.known[slice(*np.searchsorted(self.known[:, 0], asked[[0, -1]] + [0, 1]))]
            i, j = np.searchsorted(asked, pairs[:, 0]), np.searchsorted(among[:-1], pairs[:, 1])
            here = (asked[i] == pairs[:, 0]) & (among[j] == pairs[:, 1])
            scores[i[here], j[here]] = np.inf


def own_class(classes: Array, lined_up: Array) -> Array:
    """For each of `classes`, its stretch among rows that are `lined_up` class by class."""
    return np.searchsorted(lined_up, classes[:, None] + [0, 1])


class Table:
    """Rows laid out so that one product gives |q - r|² - |q|², as (-2q, 1) · (r, |r|²)."""

    def __init__(self, rows: Space, among: Array, centre: Array, scale: float, dtype: type) -> None:
        self.among, self.centre, self.scale = among, centre, scale
        self.values: Array = np.empty((len(among), rows.width + 1), dtype)

        def fill(part: slice) -> None:
            values = rows[among[part]]
            values -= centre
            values *= 1 / scale
            self.values[part, :-1], self.values[part, -1] = values, np.vecdot(values, values)

        on_all_cores(fill, blocks(len(among), rows.width))
        self.longest = math.sqrt(self.values[:, -1].max())

    def rough(self, queries: Array) -> tuple[Array, Array]:
        """That product and |q|², in units of `scale`²."""
        q = (queries - self.centre) / self.scale
        left = np.column_stack([-2 * q, np.ones(len(q))]).astype(self.values.dtype)
        return left @ self.values.T, np.vecdot(q, q)[:, None]

    def slack(self, size: Array, squares: Array) -> Array:
        """The most that rounding adds to such a distance: half an eps of each term's size."""
        q, info = np.sqrt(size), np.finfo(self.values.dtype)
        r = np.minimum(q + np.sqrt(np.maximum(squares, 0)), self.longest)
        terms = self.values.shape[1] + 8
        return terms * (float(info.eps) / 2 * r * (2 * q + r) + 2**-52 * size + float(info.tiny))


def nearest(queries: Space, rows: Space, *asks: Ask) -> list[tuple[Array, Array]]:
    """For each ask: each query's rows and their squared distances, nearest first.

    The asks share one product, so each must leave out all that the one before it does. If fewer
    than `k` rows are left, a list ends in infinite distances.
    """
    answers = [(np.empty((len(queries), a.k), int), np.empty((len(queries), a.k))) for a in asks]
    centre, everyone = rows.sample().mean(axis=0), np.arange(len(queries))
    scale = max(map(_extent, (queries, rows), [centre] * 2)) or 1.0
    table, slow = (
        Table(rows, np.arange(len(rows)), centre, scale, np.float32),
        len(queries) * len(rows) * (rows.width + 64) > SLOW,
    )

    def search(todo: Array, table: Table, which: list[int]) -> list[Array]:
        """Fill in these queries for these asks. Returns, for each, the queries still in doubt."""

        def block(part: slice) -> list[Array]:
            if slow and part.start * 40 // len(queries) != part.stop * 40 // len(queries):
                print(".", end="", flush=True)
            asked = todo[part]
            rough, size = table.rough(queries[asked])
            return [
                _pick(queries, rows, table, asked, rough, size, asks[n], answers[n]) for n in which
            ]

        parts = blocks(
            len(todo), len(table.among) + rows.width, int(np.clip(table.values.size, *CELLS))
        )
        return [np.concatenate(doubts) for doubts in zip(*on_all_cores(block, parts))]

    print("searching " * slow, end="", flush=True)
    doubts = search(everyone, table, list(range(len(asks))))
    print("\n" * slow, end="")
    slow = False
    if not any(map(len, doubts)):
        return answers

    # What is left has ties, or lies in a tight clump. Rounding grows with the distance from the
    # centre, so centre on one such query and settle those near it, among the rows around it.
    axis = rows.sample().std(axis=0).argmax()  # one coordinate rules out most rows at a glance
    along, asking = (s.points[s.order, axis] * s.factors[s.order] for s in (rows, queries))

    def from_pivot(pivot: int, others: Array) -> Array:
        return np.sqrt(squared_distances(queries, np.full(len(others), pivot), queries, others))

    for n, doubt in enumerate(doubts):
        kth = answers[n][1][:, -1]
        while len(doubt):
            pivot, reach = doubt[0], np.sqrt(kth[doubt])
            close = np.abs(asking[doubt] - asking[pivot]) <= NEAR * reach
            close[close] = from_pivot(pivot, doubt[close]) <= NEAR * reach[close]
            among = np.flatnonzero(np.abs(along - asking[pivot]) <= (NEAR + 2) * reach[close].max())
            table = Table(rows, among, queries[[pivot]][0], scale, np.float64)
            (left,) = search(doubt[close], table, [n])
            doubt = np.union1d(
                doubt[~close], left[from_pivot(pivot, left) > NEAR * np.sqrt(kth[left])]
            )
    return answers


def _extent(space: Space, centre: Array) -> float:
    """About how far it reaches from the centre, so that float32 can hold the squares."""
    if space.metric == "cosine":
        return 1.0
    return max(float(space.points.max()) - centre.min(), centre.max() - float(space.points.min()))


def _pick(
    queries: Space,
    rows: Space,
    table: Table,
    asked: Array,
    rough: Array,
    size: Array,
    ask: Ask,
    answer: tuple[Array, Array],
) -> Array:
    """Answer one ask for one block of queries, and return those still in doubt."""
    unit, final = table.scale**2, rough.dtype == float
    ask.hide(rough, asked, table.among)
    floor = np.full(size.shape, -np.inf) if ask.floor is None else ask.floor[asked, None]
    if ask.floor is not None:  # the last look counts a tie with the floor as not above it
        edge = floor / unit + table.slack(size, floor / unit) * (1 if final else -2) - size
        np.copyto(rough, np.inf, where=rough <= edge.astype(rough.dtype))
    columns = _smallest(rough, ask.k + ask.k // 8 + 3)  # a few to spare, to clear the rounding
    found, listed = table.among[columns], np.take_along_axis(rough, columns, axis=1) + size

    squares, measure = np.maximum(listed, 0) * unit, np.isfinite(listed)
    if ask.marks is not None and not final:
        blur = 2 * table.slack(size, listed[:, -1:])
        close = np.diff(np.minimum(listed, 1e300), prepend=1e300) <= blur  # so is the first
        close[:, :-1] |= close[:, 1:]
        for mark in np.hstack([floor, ask.marks[asked]]).T:
            close |= np.abs(np.minimum(listed, 1e300) - mark[:, None] / unit) <= blur
        measure &= close
    squares[measure] = squared_distances(queries, asked[measure.nonzero()[0]], rows, found[measure])
    squares[squares <= floor] = np.inf
    best = np.lexsort((found, squares))[:, : ask.k]
    for whole, part, filler in zip(answer, (found, squares), (0, np.inf)):
        whole[asked] = filler
        whole[asked, : best.shape[1]] = np.take_along_axis(part, best, axis=1)
    kth = answer[1][asked, -1:] / unit
    unclear = (listed[:, -1:] < kth + 2 * table.slack(size, kth)) & (kth > 0)
    return asked[unclear[:, 0] & (columns.shape[1] < len(table.among))]


def _smallest(scores: Array, n: int) -> Array:
    """The columns of each row's `n` smallest scores, smallest first.

    Deal a row into piles. Its smallest scores lie in the piles with the smallest minima, or among
    the few left over, so one quick pass for the minima leaves little to sort.
    """
    count, width = scores.shape
    n, depth = min(n, width), max(1, math.isqrt(width // n) // 2)  # balances the two sorts
    piles = width // depth
    minima = scores[:, : piles * depth].reshape(count, depth, piles).min(axis=1)
    dealt = np.argpartition(minima, n - 1)[:, :n, None] + piles * np.arange(depth)
    rest = np.tile(np.arange(piles * depth, width), (count, 1))
    columns = np.hstack([dealt.reshape(count, -1), rest])
    best = np.argsort(np.take_along_axis(scores, columns, axis=1))[:, :n]
    return np.take_along_axis(columns, best, axis=1)
