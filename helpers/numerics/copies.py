"""Find the rows that are copies of one item.

A text that is encoded twice gives two rows that differ by rounding, so a test for equality would
miss them. `ScaledRows` rescales the rows, so that two copies are at most 1 apart. Measuring every
pair of rows would be too slow, so this file chooses which pairs to measure.

1. Project every row onto a few random axes. Copies have almost the same projections.
2. Lay a coarse grid over the projections, and sort the rows by their cell of the grid. Copies
   usually share a cell, so they end up close together in the sorted order.
3. Compare the rows that are close in that order, and join the copies into groups. One row of each
   group is its leader, and stands for the whole group from then on.
4. The edge of a cell can fall between two copies. So shift the grid, and repeat steps 2 and 3.

The axes and grids are random, so there is a very small chance of missing a pair of copies.
"""

from dataclasses import dataclass

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.distances import Space
from helpers.numerics.scaled_rows import ScaledRows

MAX_ROWS = 2_000_000  # the largest input that the miner and the audits accept

AXES = 12  # enough that rows which are not copies seldom share a cell
GRIDS = 8  # enough that two copies almost always share a cell in at least one grid
CELL_WIDTH = 16  # much wider than the distance between two copies, which is at most 1
WINDOW = 64  # limits how many rows a row is compared with, so that a crowded cell stays quick

# Along one random axis, the gap between two copies has a standard deviation of at most 1. Rows
# whose projections are further apart than these limits are very unlikely to be copies.
MAX_GAP_ON_ONE_AXIS = 3
MAX_SQUARED_GAP_ON_ALL_AXES = 3 * AXES

# A cell's number is a hash of its coordinates. A row's sort key adds a fraction to that number (see
# `_sort_keys`). The number is kept small, so that a float64 can hold both.
MAX_HASH_WEIGHT = 2**20
CELL_NUMBERS = 2**36


def find_copies(*spaces: Space) -> Array:
    """Return, for each row, the number of its first copy, which may be the row itself.

    The rows of all the spaces are numbered as one list.
    """
    rng = np.random.default_rng(0)
    scaled = ScaledRows(spaces)
    random_axes = rng.normal(size=(spaces[0].width, AXES))
    projections = scaled.project(random_axes)

    all_rows = np.arange(len(projections))
    leader_of = all_rows.copy()  # at first, every row is a group by itself
    for grid in range(GRIDS):
        leaders = np.flatnonzero(leader_of == all_rows)
        # Within a cell, grid number g sorts the rows by projection g. So GRIDS is at most AXES.
        keys = _sort_keys(projections[leaders], rng, axis=grid)
        order = np.argsort(keys)
        lineup = Lineup(leaders[order], keys[order], projections, scaled)
        leader_of[lineup.rows] = lineup.new_leaders()
        leader_of = _follow_leaders(leader_of)
    return _first_row_of_group(leader_of)


def find_copies_by_direction(rows: Array) -> Array:
    """For each row: the first row that points the same way. Rows of zeros are all one item."""
    first_copy = np.empty(len(rows), int)
    is_zero = ~rows.any(axis=1)

    zero_rows = np.flatnonzero(is_zero)
    if len(zero_rows) > 0:
        first_copy[zero_rows] = zero_rows[0]

    nonzero_rows = np.flatnonzero(~is_zero)
    if len(nonzero_rows) > 0:
        directions = Space(rows[nonzero_rows], "cosine")
        first_copy[nonzero_rows] = nonzero_rows[find_copies(directions)]
    return first_copy


def _sort_keys(projections: Array, rng: np.random.Generator, axis: int) -> Array:
    """A key for each row, on a grid that is shifted at random.

    Its whole part says which cell the row is in. Its fraction says where in the cell the row lies
    along `axis`. So sorting by the keys puts each cell's rows together, in order along that axis.
    """
    shift = rng.random(AXES)
    coordinates = projections / CELL_WIDTH + shift
    hash_weights = rng.integers(1, MAX_HASH_WEIGHT, AXES)
    cell_numbers = (np.floor(coordinates) @ hash_weights) % CELL_NUMBERS
    within_cell = coordinates[:, axis] % 1
    # Doubling leaves a gap after each cell, so the keys of two different cells are never close.
    return 2 * cell_numbers + within_cell


@dataclass(frozen=True)
class Lineup:
    """Rows in the order of their sort keys. A position is an index into that order."""

    rows: Array  # the row at each position
    keys: Array  # the key at each position
    projections: Array  # indexed by row
    scaled: ScaledRows  # indexed by row

    def new_leaders(self) -> Array:
        """Join the copies in the lineup, and return the row that leads each position's group."""
        leader_at = self._join_runs()
        leader_at = self._join_across_other_rows(leader_at)
        return self.rows[leader_at]

    def _join_runs(self) -> Array:
        """Join each unbroken run of copies to its start. Returns each position's leader."""
        positions = np.arange(len(self.rows))
        is_copy_of_previous = np.append(False, self._are_copies(positions[:-1], positions[1:]))
        # A row that is not a copy of the previous one starts a run. A running maximum then carries
        # the latest start forward.
        starts = np.where(is_copy_of_previous, 0, positions)
        run_start = np.maximum.accumulate(starts)

        # A row must also be a copy of its run's start. Otherwise a chain of near rows could join
        # two rows that are far apart.
        candidates = positions[is_copy_of_previous]
        is_copy_of_start = self._are_copies(run_start[candidates], candidates)
        joining = candidates[is_copy_of_start]
        leader_at = positions.copy()
        leader_at[joining] = run_start[joining]
        return leader_at

    def _join_across_other_rows(self, leader_at: Array) -> Array:
        """Join the copies that have unrelated rows between them in the lineup.

        Each run's leader is compared with the next run's leader, then with the leader after that,
        and so on.
        """
        run_leaders = np.flatnonzero(leader_at == np.arange(len(leader_at)))
        for offset in range(1, WINDOW):
            earlier = run_leaders[:-offset]
            later = run_leaders[offset:]
            is_close = self._have_close_keys(earlier, later)
            if not is_close.any():
                break  # the keys are sorted, so a larger offset finds nothing either
            earlier = earlier[is_close]
            later = later[is_close]

            # A join merges two groups, by their leaders. Skip rows that have stopped being leaders.
            are_leaders = (leader_at[earlier] == earlier) & (leader_at[later] == later)
            could_join = are_leaders & self._are_copies(earlier, later)
            # If B is about to join A, then C must not join B, since C may not be a copy of A.
            stays_leader = ~np.isin(earlier, later[could_join])
            joins = could_join & stays_leader
            leader_at[later[joins]] = earlier[joins]
            leader_at = _follow_leaders(leader_at)
        return leader_at

    def _are_copies(self, earlier: Array, later: Array) -> Array:
        """For each i, whether the rows at positions earlier[i] and later[i] are copies.

        There are three tests, the cheapest first. Each sees only the pairs that passed the last.
        """
        passed = np.flatnonzero(self._have_close_keys(earlier, later))
        passed = passed[self._have_close_projections(earlier[passed], later[passed])]
        are_copies = np.zeros(len(earlier), bool)
        earlier_rows = self.rows[earlier[passed]]
        later_rows = self.rows[later[passed]]
        are_copies[passed] = self.scaled.are_copies(earlier_rows, later_rows)
        return are_copies

    def _have_close_keys(self, earlier: Array, later: Array) -> Array:
        return self.keys[later] - self.keys[earlier] < MAX_GAP_ON_ONE_AXIS / CELL_WIDTH

    def _have_close_projections(self, earlier: Array, later: Array) -> Array:
        gaps = self.projections[self.rows[earlier]] - self.projections[self.rows[later]]
        return np.vecdot(gaps, gaps) < MAX_SQUARED_GAP_ON_ALL_AXES


def _follow_leaders(leader_of: Array) -> Array:
    """Where a leader has joined another group, move its followers to that group too."""
    return leader_of[leader_of]


def _first_row_of_group(leader_of: Array) -> Array:
    """For each row, the lowest row number among the rows that have its leader."""
    count = len(leader_of)
    first_row_by_leader = np.full(count, count)
    np.minimum.at(first_row_by_leader, leader_of, np.arange(count))
    return first_row_by_leader[leader_of]
