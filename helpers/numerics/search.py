"""Find each query's k nearest rows, exactly.

Measuring every distance by subtraction is exact, but slow. A float32 matrix product is fast, but
it gives only rough distances. The search uses both. For each block of queries, it takes five steps:

1. Get the rough distances to all rows.
2. Hide the rows that the caller wants left out.
3. Make a shortlist of the rows that seem nearest: k of them, and a few spare ones.
4. Measure the shortlist by subtraction, and keep its k nearest rows.
5. Ask whether a nearer row could have missed the shortlist. If so, the query is "in doubt".

Queries are in doubt only where distances are tied or almost tied. Those queries get a second pass
through the same steps, in float64, whose rough distances are much more accurate.

All distances here are squared, and are called "squares". The reasoning about rounding errors is in
rough.py, and you do not need it to follow this file.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks, on_all_cores
from helpers.numerics.clumps import Clumps
from helpers.numerics.distances import Space, squared_distances
from helpers.numerics.rough import RoughSquares, Shortlist, Table

# The limits on a block's number of rough squares. A small block stays in the processor's cache, but
# a large table is multiplied faster in large blocks.
SMALLEST_BLOCK = 2**20
LARGEST_BLOCK = 2**24

RANKING_COST = 64  # Ranking one rough square takes about as long as this many multiplications.
SLOW_SEARCH = 3e11  # A search that costs more multiplications than this prints its progress.
PROGRESS_DOTS = 40


@dataclass
class Search:
    """A search for each query's `k` nearest rows. Call `run`, and then read the results.

    Three options leave rows out:
        excluded_pairs: an (n, 2) array of (query, row), sorted by query.
        excluded_ranges: a (queries, 2) array. Each query leaves out its `range(start, end)`.
        floor: a square for each query. Rows at or under it are left out. A row that is above it by
            only a float64 rounding error may be left out too.

    A caller that mostly needs the order of the rows can save time:
        exact_squares: if False, only each query's first square is sure to be exact. The others
            may stay rough, but the rows and their order are still exact.
        thresholds: a list of the cut-offs that the caller will compare the squares with. Each is
            an array with one square per query. Those comparisons come out right even for squares
            that stay rough.

    The results are:
        found: a (queries, k) array of row numbers, nearest first. If several rows are tied for
            the last places, any of them may be there.
        squares: their squared distances. If a query has fewer than `k` rows to choose from, its
            last squares are infinite, and those places in `found` mean nothing.
        hidden_by_floor: for each query, about how many rows the floor left out. Rows that were
            already hidden for some other reason are not counted.
    """

    queries: Space
    rows: Space
    k: int
    _: KW_ONLY
    excluded_pairs: Array | None = None
    excluded_ranges: Array | None = None
    floor: Array | None = None
    exact_squares: bool = True
    thresholds: Sequence[Array] = ()

    def __post_init__(self) -> None:
        shape = (len(self.queries), self.k)
        self.found = np.zeros(shape, int)
        self.squares = np.full(shape, np.inf)
        self.hidden_by_floor = np.zeros(len(self.queries), int)

    def run(self) -> Self:
        """Fill in the results, and return this search."""
        run_together([self])
        return self

    def answer_block(self, query_numbers: Array, rough: RoughSquares) -> Array:
        """Take steps 2 to 5 for one block of queries. Return the queries that are in doubt."""
        self.hide_excluded(query_numbers, rough)
        self._hide_under_floor(query_numbers, rough)

        shortlist = rough.shortlist(self.k, has_floor=self.floor is not None)
        squares = self._measure(query_numbers, shortlist)
        self._keep_nearest(query_numbers, shortlist.rows, squares)

        kth_squares = self.squares[query_numbers, -1]
        return query_numbers[shortlist.may_miss_a_row(kth_squares)]

    def hide_excluded(self, query_numbers: Array, rough: RoughSquares) -> None:
        """Hide the excluded rows from these queries, whose numbers must be in rising order."""
        if self.excluded_ranges is not None:
            _hide_ranges(self.excluded_ranges[query_numbers], rough)
        if self.excluded_pairs is not None:
            _hide_pairs(self.excluded_pairs, query_numbers, rough)

    def _hide_under_floor(self, query_numbers: Array, rough: RoughSquares) -> None:
        if self.floor is None:
            return
        is_hidden = rough.hide_under(self.floor[query_numbers])
        # The second pass searches only the rows near its queries, so it would count too few.
        is_first_pass = not rough.table.is_float64
        if is_first_pass:
            self.hidden_by_floor[query_numbers] = _count_in_each_row(is_hidden)

    def _measure(self, query_numbers: Array, shortlist: Shortlist) -> Array:
        """Return the squares of the shortlisted rows. A row that is left out gets infinity."""
        squares = shortlist.rough_squares()
        to_measure = np.isfinite(squares)
        if not self.exact_squares:
            to_measure &= shortlist.close_calls(self._thresholds_of(query_numbers))

        places_in_block, _ = np.nonzero(to_measure)
        squares[to_measure] = squared_distances(
            self.queries, query_numbers[places_in_block], self.rows, shortlist.rows[to_measure]
        )
        if self.floor is not None:
            # The rough squares can miss a row that is just under the floor. Leave it out now.
            is_under_floor = squares <= self.floor[query_numbers, None]
            squares[is_under_floor] = np.inf
        return squares

    def _thresholds_of(self, query_numbers: Array) -> list[Array]:
        """Return the thresholds for these queries. The floor counts as one."""
        thresholds = [threshold[query_numbers] for threshold in self.thresholds]
        if self.floor is not None:
            thresholds.append(self.floor[query_numbers])
        return thresholds

    def _keep_nearest(self, query_numbers: Array, rows: Array, squares: Array) -> None:
        """Store each query's `k` nearest of these rows. In a tie, the lower row comes first."""
        nearest = np.lexsort((rows, squares))[:, : self.k]
        count = nearest.shape[1]  # This is less than k if there are few rows.
        self.found[query_numbers, :count] = np.take_along_axis(rows, nearest, axis=1)
        self.squares[query_numbers, :count] = np.take_along_axis(squares, nearest, axis=1)


def run_together(searches: Sequence[Search]) -> None:
    """Run searches that have the same queries and rows, and work out the rough squares only once.

    A row that one search hides stays hidden from those after it. So the caller must put them in
    an order in which each search excludes at least the rows that the one before it does.
    """
    queries = searches[0].queries
    rows = searches[0].rows
    centre = rows.sample().mean(axis=0)
    scale = max(queries.extent_around(centre), rows.extent_around(centre))
    if scale == 0:  # All the points are the same.
        scale = 1.0
    table = Table(rows, np.arange(len(rows)), centre=centre, scale=scale, dtype=np.float32)

    doubts = _search_table(table, searches, np.arange(len(queries)))
    for search, in_doubt in zip(searches, doubts):
        if len(in_doubt) > 0:
            _settle_doubts(search, in_doubt, scale)


def _search_table(table: Table, searches: Sequence[Search], query_numbers: Array) -> list[Array]:
    """Answer these queries from the table's rows. Return each search's queries in doubt."""
    queries = searches[0].queries
    query_count = len(query_numbers)
    is_slow = search_cost(query_count, len(table), queries.width) > SLOW_SEARCH

    def search_block(block: slice) -> list[Array]:
        if is_slow:
            _print_progress(block, query_count)
        in_block = query_numbers[block]
        rough = RoughSquares(queries[in_block], table)
        return [search.answer_block(in_block, rough) for search in searches]

    # It is fastest to make a block about as large as the table.
    cells_per_block = int(np.clip(table.values.size, SMALLEST_BLOCK, LARGEST_BLOCK))
    query_blocks = blocks(query_count, len(table) + queries.width, cells=cells_per_block)
    if is_slow:
        print("searching ", end="", flush=True)
    doubts_by_block = on_all_cores(search_block, query_blocks)
    if is_slow:
        print()

    doubts_by_search = []
    for i in range(len(searches)):
        pieces = [doubts[i] for doubts in doubts_by_block]
        doubts_by_search.append(np.concatenate(pieces))
    return doubts_by_search


def _settle_doubts(search: Search, in_doubt: Array, scale: float) -> None:
    """Search again for the queries in doubt, in float64, one clump of nearby queries at a time.

    Rough squares are most accurate near the centre of their table. So we pick one query, the pivot,
    and centre a table on it. The clump is the queries that are near the pivot.

    "Near" depends on the query: the closer its neighbours are, the closer the pivot must be.
    """
    clumps = Clumps(search.queries, search.rows)
    while len(in_doubt) > 0:
        pivot = in_doubt[0]
        kth_squares = search.squares[in_doubt, -1]
        is_in_clump = clumps.is_near(pivot, in_doubt, kth_squares)
        row_numbers = clumps.rows_around(pivot, kth_squares[is_in_clump].max())

        (centre,) = search.queries[[pivot]]
        table = Table(search.rows, row_numbers, centre=centre, scale=scale, dtype=np.float64)
        (still_in_doubt,) = _search_table(table, [search], in_doubt[is_in_clump])

        # If a query has now found much closer neighbours, the pivot is no longer near enough. That
        # query drops out of the clump, and gets another turn. For the queries that stay in the
        # clump, any doubt that remains is a true tie, and either row is a right answer.
        new_kth_squares = search.squares[still_in_doubt, -1]
        is_still_in_clump = clumps.is_near(pivot, still_in_doubt, new_kth_squares)
        dropped_out = still_in_doubt[~is_still_in_clump]

        # The pivot never drops out of its own clump, so every turn settles at least one query.
        not_yet_searched = in_doubt[~is_in_clump]
        in_doubt = np.union1d(not_yet_searched, dropped_out)


def _hide_ranges(ranges: Array, rough: RoughSquares) -> None:
    """Hide one range of rows from each query of a block."""
    # The table may hold only some of the rows, so a row's number need not be its column.
    column_ranges = np.searchsorted(rough.table.row_numbers, ranges).tolist()
    for i, (start, end) in enumerate(column_ranges):
        rough.hide(i, slice(start, end))


def _hide_pairs(pairs: Array, query_numbers: Array, rough: RoughSquares) -> None:
    """Hide each (query, row) whose query is in this block and whose row is in the table."""
    # The pairs are sorted by query, so only one slice of them can concern this block.
    start = np.searchsorted(pairs[:, 0], query_numbers[0], side="left")
    end = np.searchsorted(pairs[:, 0], query_numbers[-1], side="right")
    pair_queries, pair_rows = pairs[start:end].T

    i, is_in_block = _look_up(pair_queries, query_numbers)
    j, is_in_table = _look_up(pair_rows, rough.table.row_numbers)
    applies = is_in_block & is_in_table
    rough.hide(i[applies], j[applies])


def _look_up(values: Array, sorted_values: Array) -> tuple[Array, Array]:
    """Return each value's position in `sorted_values`, and whether it is really there."""
    positions = np.searchsorted(sorted_values, values)
    positions = np.minimum(positions, len(sorted_values) - 1)
    return positions, sorted_values[positions] == values


def _count_in_each_row(mask: Array) -> Array:
    """Return `mask.sum(axis=1)`. Packing eight flags into each byte makes it faster."""
    packed = np.packbits(mask, axis=1)
    return np.bitwise_count(packed).sum(axis=1)


def _print_progress(block: slice, query_count: int) -> None:
    """Print a dot for some blocks, so that a whole search prints up to `PROGRESS_DOTS` dots."""
    dots_before = block.start * PROGRESS_DOTS // query_count
    dots_after = block.stop * PROGRESS_DOTS // query_count
    if dots_after > dots_before:
        print(".", end="", flush=True)


def search_cost(query_count: int, row_count: int, width: int) -> int:
    """Return about how much work a search of this size is, counted in multiplications."""
    return query_count * row_count * (width + RANKING_COST)


def class_ranges(classes: Array, sorted_classes: Array) -> Array:
    """Return the (start, end) of each of `classes` within `sorted_classes`, as an (n, 2) array.

    As `excluded_ranges`, this leaves out each query's own class, if the rows are sorted by class.
    """
    starts = np.searchsorted(sorted_classes, classes, side="left")
    ends = np.searchsorted(sorted_classes, classes, side="right")
    return np.column_stack([starts, ends])
