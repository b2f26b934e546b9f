"""Rank each anchor's neighbours, counting ties as if they were broken at random."""

from dataclasses import dataclass

import numpy as np

from helpers.ideas.geometry import blocks
from helpers.ideas.search import nearest
from helpers.validate import Array

SAMPLED = 3000  # anchors, when searching from every row would take more than a few seconds


def choose_anchors(n: int, width: int, rng: np.random.Generator) -> Array:
    """Every row, if that costs no more than a sample does among 100,000 rows of 384 numbers."""
    overhead = 64  # ranking one score costs about as much as this many more columns
    if n <= 5000 or n * n * (width + overhead) <= SAMPLED * 100_000 * (384 + overhead):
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


def rank(
    anchors: Side, rows: Side, k: int, precision: float, rng: np.random.Generator
) -> tuple[Array, Array, Array]:
    """For each anchor and each of `k` ranks: a row, its distance and the chance it is false."""
    found, squares = nearest(
        anchors.points, anchors.groups, rows.points, rows.groups, min(k + 1, len(rows.points))
    )
    far = np.sqrt(squares)
    blur = tolerance(anchors.points, np.where(np.isinf(far), 0, far), precision)
    starts = np.ones(far.shape, bool)  # where a run of tied distances starts
    starts[:, 1:] = far[:, 1:] > far[:, :-1] + blur[:, 1:]
    run = np.cumsum(starts) - 1
    same = rows.classes[found] == anchors.classes[:, None]
    false = (np.bincount(run, same.ravel()) / np.bincount(run))[run].reshape(far.shape)

    # A tie that runs past the end of a list has members that are not on it. Count them all.
    cut = np.flatnonzero(~starts[:, -1] & np.isfinite(far[:, -1]))
    if len(cut):
        edges = np.maximum(far[cut, -1:] + blur[cut, -1:] * [-1, 1], 0)
        share, found[cut, k - 1] = _between(anchors[cut], rows, edges, rng)
        last_run = run.reshape(far.shape)[cut] == run.reshape(far.shape)[cut, -1:]
        false[cut] = np.where(last_run, share[:, None], false[cut])
    return found[:, :k], far[:, :k], np.where(np.isinf(far), np.nan, false)[:, :k]


def _between(
    anchors: Side, rows: Side, edges: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Of the rows between two distances from each anchor: the false share, and one at random."""
    centre = np.median(rows.points[:: 1 + len(rows.points) // 1000], axis=0).astype(float)
    table, (n, width) = rows.points - centre, rows.points.shape
    sizes, share, chosen = np.vecdot(table, table), [], []
    for part in blocks(len(edges), n, cells=max(2**18, table.size // 8)):
        some, q = anchors[part], anchors.points[part] - centre
        size = np.vecdot(q, q)[:, None]
        slack = (width + 8) * 2**-52 * (2 * np.sqrt(size) + edges[part, 1:]) ** 2  # as in `nearest`
        low, high = (edges[part] ** 2 - size + slack * [-1, 1]).T[:, :, None]
        squares = -2 * q @ table.T + sizes
        tied = (squares >= low) & (squares <= high) & (some.groups[:, None] != rows.groups)
        for row, own in zip(tied, some.classes):
            members = np.flatnonzero(row)
            share.append(np.count_nonzero(rows.classes[members] == own) / len(members))
            chosen.append(members[rng.integers(len(members))])
    return np.array(share), np.array(chosen)
