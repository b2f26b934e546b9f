"""Rank each anchor's neighbours, counting ties as if they were broken at random."""

from typing import NamedTuple

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks
from helpers.numerics.distances import Space
from helpers.numerics.search import Search, Table

SPARE = 3  # ranks to search beyond those wanted, which show whether a tie runs on
SAMPLED = 3000  # anchors, when searching from every row would take more than a few seconds


def choose_anchors(n: int, width: int, rng: np.random.Generator, most: float = np.inf) -> Array:
    """Every row, if that costs no more than a sample does among 100,000 rows of 384 numbers."""
    overhead = 64  # ranking one score costs about as much as this many more columns
    cheap = n * n * (width + overhead) <= SAMPLED * 100_000 * (384 + overhead)
    if n <= 5000 or (cheap and n <= most):
        return np.arange(n)
    return np.sort(rng.choice(n, SAMPLED, replace=False))


def sorting_key(space: Space) -> Array:
    """A number for each row. Sorting by it gives one order, however the rows came."""
    direction = np.random.default_rng(0).normal(size=(space.width,)).astype(space.points.dtype)
    return (np.einsum("ij,j->i", space.points, direction) * space.factors)[space.order]


def tolerance(space: Space, squares: Array | float) -> Array:
    """How far the rounding of the input could move a squared distance from each of these rows."""
    varying = np.ptp(space.points[:: 1 + len(space.points) // 1000], axis=0) > 0
    parts = blocks(len(space), space.width)
    lengths = np.sqrt(np.hstack([np.square(space[part]) @ varying for part in parts]))[:, None]
    far = np.sqrt(np.where(np.isinf(squares), 0, squares))
    shift = 2 * np.finfo(space.points.dtype).eps * (lengths + far) + 1e-9 * far
    return shift * (2 * far + shift)


class Ranking(NamedTuple):
    """Each array has a row for each anchor and a column for each rank."""

    rows: Array
    squares: Array  # infinite where an anchor has run out of rows
    false: Array  # the share of classmates among the rows tied at that distance
    ties: Array  # how many those are


def share_ties(squares: Array, blur: Array, same: Array) -> tuple[Array, Array, Array]:
    """For sorted distances: each one's run of ties, that run's length, and its mean of `same`."""
    starts = np.ones(squares.shape, bool)
    starts[:, 1:] = squares[:, 1:] > squares[:, :-1] + blur[:, 1:]
    run = np.cumsum(starts).reshape(squares.shape) - 1
    ties = np.bincount(run.ravel())[run]
    return run, ties, np.bincount(run.ravel(), same.ravel())[run] / ties


def rank(search: Search, of_anchors: Array, of_rows: Array, rng: np.random.Generator) -> Ranking:
    """From a search that has run, less its `SPARE` last columns, and the classes of both sides."""
    found, squares, rows = search.found, search.squares, search.rows
    blur = tolerance(search.queries, squares)
    run, ties, false = share_ties(squares, blur, of_rows[found] == of_anchors[:, None])
    tied = np.flatnonzero(ties[:, 0] > 1)
    found[tied, 0] = found[tied, rng.integers(ties[tied, 0])]

    # A tie that runs past the end of a list has members that are not on it. Count them all.
    cut = np.flatnonzero((ties[:, -1] > SPARE) & np.isfinite(squares[:, -1]))
    edges = squares[cut, -1:] + blur[cut, -1:] * [-1, 1]
    if len(cut):
        table = Table(rows, np.arange(len(rows)), np.median(rows.sample(), axis=0), 1, float)
    for part in blocks(len(cut), len(rows), cells=2**22):
        rough, size = table.rough(search.queries[cut[part]])
        search.hide(rough, cut[part], table.among)
        limits = edges[part] - size + table.slack(size, edges[part, 1:]) * [-1, 1]
        for i, scores, (low, high) in zip(cut[part], rough, limits):
            members, last = np.flatnonzero((scores >= low) & (scores <= high)), run[i] == run[i, -1]
            ties[i, last] = len(members)
            false[i, last] = np.mean(of_rows[members] == of_anchors[i])
            found[i, last.argmax()] = members[rng.integers(len(members))]
    return Ranking(*(array[:, :-SPARE] for array in (found, squares, false, ties)))
