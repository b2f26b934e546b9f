"""Decide which distances are tied: those that differ only by the rounding of the input.

As in the search, a "square" is a squared distance.
"""

from typing import NamedTuple

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks
from helpers.numerics.distances import SAMPLE_SIZE, Space

SEARCH_ACCURACY = 1e-9  # The exact search ranks distances correctly to nine digits.


def tie_tolerance(anchors: Space, squares: Array) -> Array:
    """Return how far rounding can have moved each of these squares.

    `squares` has a row for each anchor, or one row for them all. The result has a row for each.
    """
    distances = np.sqrt(np.where(np.isinf(squares), 0, squares))

    # Rounding moves each end of a pair by up to eps times its length. Neither end is longer than
    # the anchor's length plus the distance.
    eps = np.finfo(anchors.points.dtype).eps
    longest_ends = _varying_lengths(anchors)[:, None] + distances
    errors = 2 * eps * longest_ends + SEARCH_ACCURACY * distances

    # This is (distance + error)² - distance².
    return errors * (2 * distances + errors)


def _varying_lengths(space: Space) -> Array:
    """Return each row's length without the constant columns, which round alike in every row."""
    step = 1 + len(space.points) // SAMPLE_SIZE
    column_varies = np.ptp(space.points[::step], axis=0) > 0

    squared_lengths = np.empty(len(space))
    for block in blocks(len(space), space.width):
        squared_lengths[block] = np.square(space[block]) @ column_varies
    return np.sqrt(squared_lengths)


class Ties(NamedTuple):
    """Groups of tied neighbours. A neighbour that is tied with no other is a group of one.

    Each array has shape (anchors, ranks), and describes the group of the neighbour at that rank.
    """

    group: Array  # The group's number.
    size: Array  # How many neighbours are in the group.
    false_share: Array  # The share of them that have the anchor's class.


def find_ties(squares: Array, tolerances: Array, is_classmate: Array) -> Ties:
    """Group each anchor's neighbours. Each argument has shape (anchors, ranks), nearest first."""
    starts_a_group = np.ones(squares.shape, bool)
    starts_a_group[:, 1:] = squares[:, 1:] > squares[:, :-1] + tolerances[:, 1:]

    # The numbering runs on from one anchor to the next, so that no two anchors share a group.
    group = np.cumsum(starts_a_group).reshape(squares.shape) - 1
    size = np.bincount(group.ravel())[group]
    classmates = np.bincount(group.ravel(), weights=is_classmate.ravel())[group]
    return Ties(group=group, size=size, false_share=classmates / size)
