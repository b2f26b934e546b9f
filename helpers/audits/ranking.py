"""Rank each anchor's neighbours, counting ties as if they were broken at random."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks
from helpers.numerics.search import nearest

MAX_ROWS = 2_000_000
SAMPLED = 3000  # anchors, when searching from every row would take more than a few seconds


def choose_anchors(n: int, width: int, rng: np.random.Generator, most: int = MAX_ROWS) -> Array:
    """Every row, if that costs no more than a sample does among 100,000 rows of 384 numbers."""
    overhead = 64  # ranking one score costs about as much as this many more columns
    cheap = n * n * (width + overhead) <= SAMPLED * 100_000 * (384 + overhead)
    if n <= 5000 or (cheap and n <= most):
        return np.arange(n)
    return np.sort(rng.choice(n, SAMPLED, replace=False))


def projection(points: Array) -> Array:
    """A number for each row. Sorting by it gives one order, however the rows came."""
    return np.einsum("ij,j->i", points, np.random.default_rng(0).normal(size=points.shape[1]))


def tolerance(points: Array, distances: Array | float, precision: float) -> Array:
    """How far rounding could move a distance from each point, if coordinates have `precision`."""
    lengths = np.sqrt(np.einsum("ij,ij->i", points, points, dtype=float))[:, None]
    return 2 * precision * (lengths + distances) + 1e-9 * distances


@dataclass(frozen=True)
class Side:
    """The anchors, or the rows to search. An anchor skips its own group; classmates are false."""

    points: Array
    groups: Array
    classes: Array

    def __getitem__(self, rows: Array | slice) -> "Side":
        return Side(self.points[rows], self.groups[rows], self.classes[rows])


class Ranking(NamedTuple):
    """Each array has a row for each anchor and a column for each rank."""

    rows: Array
    far: Array  # the distance; infinite where an anchor has run out of rows
    false: Array  # the share of classmates among the rows tied at that distance
    ties: Array  # how many those are


def rank(anchors: Side, rows: Side, k: int, precision: float, rng: np.random.Generator) -> Ranking:
    """Each anchor's `k` nearest rows."""
    found, squares = nearest(
        anchors.points, anchors.groups, rows.points, rows.groups, min(k + 1, len(rows.points))
    )
    far = np.sqrt(squares)
    blur = tolerance(anchors.points, np.where(np.isinf(far), 0, far), precision)
    starts = np.ones(far.shape, bool)  # where a run of tied distances starts
    starts[:, 1:] = far[:, 1:] > far[:, :-1] + blur[:, 1:]
    run = np.cumsum(starts).reshape(far.shape) - 1
    same = rows.classes[found] == anchors.classes[:, None]
    ties = np.bincount(run.ravel())[run]
    false = np.bincount(run.ravel(), same.ravel())[run] / ties
    found = np.take_along_axis(found, np.argsort(run + rng.random(far.shape) / 2), axis=1)

    # A tie that runs past the end of a list has members that are not on it. Count them all.
    cut = np.flatnonzero(~starts[:, -1] & np.isfinite(far[:, -1]))
    edges = np.maximum(far[cut, -1:] + blur[cut, -1:] * [-1, 1], 0)
    for i, members in zip(cut, _between(anchors[cut], rows, edges)):
        last = run[i] == run[i, -1]
        ties[i, last] = len(members)
        false[i, last] = np.mean(rows.classes[members] == anchors.classes[i])
        found[i, last.argmax()] = members[rng.integers(len(members))]
    return Ranking(*(array[:, :k] for array in (found, far, false, ties)))


def _between(anchors: Side, rows: Side, edges: Array) -> Iterator[Array]:
    """For each anchor, the rows that lie between its two distances."""
    centre = np.median(rows.points[:: 1 + len(rows.points) // 1000], axis=0).astype(float)
    table, (n, width) = rows.points - centre, rows.points.shape
    sizes = np.vecdot(table, table)
    for part in blocks(len(edges), n, cells=max(2**18, table.size // 8)):
        some, q = anchors[part], anchors.points[part] - centre
        size = np.vecdot(q, q)[:, None]
        slack = (width + 8) * 2**-52 * (2 * np.sqrt(size) + edges[part, 1:]) ** 2  # as in `nearest`
        low, high = (edges[part] ** 2 - size + slack * [-1, 1]).T[:, :, None]
        squares = -2 * q @ table.T + sizes
        tied = (squares >= low) & (squares <= high) & (some.groups[:, None] != rows.groups)
        yield from map(np.flatnonzero, tied)
