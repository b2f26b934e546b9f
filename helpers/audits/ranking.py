"""Rank each anchor's neighbours, counting ties as if they were broken at random.

Suppose that three rows are tied for nearest, and one of them has the anchor's class. Then each of
the first three ranks is a false negative with probability 1/3. Using that probability keeps an
audit's figures from depending on the order of the rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from helpers.audits.ties import find_ties, tie_tolerance
from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks
from helpers.numerics.rough import RoughSquares, Table
from helpers.numerics.search import Search

# Search this many ranks more than are wanted. They show whether a tie runs past the last one.
SPARE_RANKS = 3

DISTANCES_AT_ONCE = 2**22  # This is 32 MB of float64.


class Ranking(NamedTuple):
    """Each anchor's neighbours, nearest first. The last three arrays are (anchors, ranks)."""

    nearest_rows: Array  # One row for each anchor. In a tie, it is picked at random.
    squares: Array  # The squared distance, which is infinite if the anchor has run out of rows.
    tie_sizes: Array  # How many rows are at that distance.
    false_shares: Array  # The share of those rows that have the anchor's class.


def rank_neighbours(
    search: Search, *, anchor_classes: Array, row_classes: Array, rng: Generator
) -> Ranking:
    """Rank what a finished search found. The result leaves off its last `SPARE_RANKS` ranks."""
    tolerances = tie_tolerance(search.queries, search.squares)
    is_classmate = row_classes[search.found] == anchor_classes[:, None]
    ties = find_ties(search.squares, tolerances, is_classmate)
    nearest_rows = _pick_nearest(search.found, first_tie_sizes=ties.size[:, 0], rng=rng)

    # A tie at the end of an anchor's list may have more members than the search found. That matters
    # if it reaches back past the spare ranks, so then we find all of its members.
    ends_in_long_tie = ties.size[:, -1] > SPARE_RANKS
    list_is_full = np.isfinite(search.squares[:, -1])
    cut_off = np.flatnonzero(ends_in_long_tie & list_is_full)
    for anchor, members in _members_of_last_tie(search, cut_off, tolerances[:, -1]):
        is_in_tie = ties.group[anchor] == ties.group[anchor, -1]
        ties.size[anchor, is_in_tie] = len(members)
        is_false = row_classes[members] == anchor_classes[anchor]
        ties.false_share[anchor, is_in_tie] = is_false.mean()

        random_member = members[rng.integers(len(members))]
        if is_in_tie[0]:  # The tie fills the whole list.
            nearest_rows[anchor] = random_member

    return Ranking(
        nearest_rows=nearest_rows,
        squares=search.squares[:, :-SPARE_RANKS],
        tie_sizes=ties.size[:, :-SPARE_RANKS],
        false_shares=ties.false_share[:, :-SPARE_RANKS],
    )


def _pick_nearest(found: Array, first_tie_sizes: Array, rng: Generator) -> Array:
    """Return each anchor's nearest row. If several are tied for nearest, pick one at random."""
    nearest_rows = found[:, 0].copy()
    tied_anchors = np.flatnonzero(first_tie_sizes > 1)
    random_ranks = rng.integers(first_tie_sizes[tied_anchors])
    nearest_rows[tied_anchors] = found[tied_anchors, random_ranks]
    return nearest_rows


def _members_of_last_tie(
    search: Search, anchors: Array, tolerances: Array
) -> Iterator[tuple[int, Array]]:
    """Yield each of `anchors`, with all the rows that are tied with the last one on its list.

    `tolerances` has a number for every query of the search.
    """
    if len(anchors) == 0:
        return
    lowest = search.squares[:, -1] - tolerances
    highest = search.squares[:, -1] + tolerances

    rows = search.rows
    centre = np.median(rows.sample(), axis=0)
    table = Table(rows, np.arange(len(rows)), centre=centre, scale=1, dtype=np.float64)
    for block in blocks(len(anchors), len(rows), cells=DISTANCES_AT_ONCE):
        in_block = anchors[block]
        rough = RoughSquares(search.queries[in_block], table)
        search.hide_excluded(in_block, rough)
        members = rough.rows_between(lowest[in_block], highest[in_block])
        yield from zip(in_block, members)
