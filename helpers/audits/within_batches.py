"""Measure how often an anchor's nearest rows are false negatives, within random batches."""

import numpy as np
from numpy.random import Generator

from helpers.audits.ties import find_ties, tie_tolerance
from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks, on_all_cores
from helpers.numerics.distances import Space

# A matrix product can be wrong by this share of an anchor's largest squared distance in its batch.
PRODUCT_ERROR = 1e-13


def false_shares_in_batches(
    space: Space, classes: Array, *, batch_size: int, batch_count: int, rng: Generator
) -> Array:
    """Return, for each rank in a batch, how often the row at that rank has its anchor's class.

    Every row of every batch is an anchor. Rank 1, the nearest other row, is at index 0.
    """
    size = min(batch_size, len(space))
    batches = np.array([rng.choice(len(space), size, replace=False) for _ in range(batch_count)])

    # Both of these have a row for each anchor, and a column for each member of its batch.
    squares = _squares_within(space, batches).reshape(-1, size)
    batch_classes = classes[batches]
    is_classmate = (batch_classes[:, :, None] == batch_classes[:, None, :]).reshape(-1, size)

    nearest_first = np.argsort(squares, axis=1)[:, :-1]  # The last one is the anchor itself.
    squares = np.take_along_axis(squares, nearest_first, axis=1)
    is_classmate = np.take_along_axis(is_classmate, nearest_first, axis=1)

    anchors = space.take(batches.ravel())
    tolerances = tie_tolerance(anchors, squares) + PRODUCT_ERROR * squares[:, -1:]
    ties = find_ties(squares, tolerances, is_classmate)
    return ties.false_share.mean(axis=0)


def _squares_within(space: Space, batches: Array) -> Array:
    """Return each batch's matrix of squared distances, with infinity on the diagonal."""
    batch_count, size = batches.shape

    def measure(block: slice) -> Array:
        points = space[batches[block]]  # The shape is (batches, rows, columns).
        points -= points[:, :1].copy()  # Rounding does less harm near the origin.

        # |a - b|² = |a|² + |b|² - 2 a·b
        squared_lengths = np.vecdot(points, points)
        sums = squared_lengths[:, :, None] + squared_lengths[:, None, :]
        return sums - (2 * points) @ points.swapaxes(1, 2)

    numbers_per_batch = size * (size + space.width)
    squares = np.vstack(on_all_cores(measure, blocks(batch_count, numbers_per_batch)))
    squares = np.maximum(squares, 0)  # Rounding can leave a square just below 0.
    is_diagonal = np.eye(size, dtype=bool)
    return np.where(is_diagonal, np.inf, squares)
