"""Rough squared distances from one matrix product, and how far rounding can have moved them.

This file holds the rounding analysis of the exact search in search.py. That search makes a first
pass in float32, and a second pass in float64 for the queries that are still in doubt.

For a query q and a row r, |q - r|² = |q|² + (|r|² - 2 q·r). The part in brackets is the dot product
of (-2q, 1) with (r, |r|²), so one matrix product gives it for many queries and rows at once. We
call it the "partial square". It ranks a query's rows as the whole square does, since |q|² is the
same for all of them.

If q and r are close, large terms cancel, and rounding spoils what is left. The error grows with the
lengths of q and r, so we first move a centre of the data to the origin. We also divide by a scale,
so that the numbers fit in float32. Lengths, errors, partial squares and anything named `scaled` are
in those units. Any other square is in the units of the data.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks, on_all_cores
from helpers.numerics.distances import Space
from helpers.numerics.smallest import smallest_columns

FLOAT64_EPS = 2**-52
EXTRA_ROUNDINGS = 8  # This allows for the steps around the product, such as centring and scaling.
HUGE = 1e300  # This stands in for infinity in a subtraction, because inf - inf is NaN.

# These set the number of spare rows on a shortlist. They affect only the speed.
MIN_SPARE = 3
RESULTS_PER_SPARE = 8
ROWS_PER_SPARE = 400


class Table:
    """Some rows of a space, stored as (r, |r|²) so that they are ready for the matrix product."""

    def __init__(
        self, rows: Space, row_numbers: Array, *, centre: Array, scale: float, dtype: type
    ) -> None:
        """`row_numbers` says which of the `rows` to store, in rising order."""
        self.row_numbers = row_numbers
        self.centre = centre
        self.scale = scale
        self.is_float64 = dtype is np.float64
        self.values: Array = np.empty((len(row_numbers), rows.width + 1), dtype)

        def fill(block: slice) -> None:
            vectors = rows[row_numbers[block]]
            vectors -= centre
            vectors *= 1 / scale
            self.values[block, :-1] = vectors
            self.values[block, -1] = np.vecdot(vectors, vectors)

        on_all_cores(fill, blocks(len(row_numbers), rows.width))
        self.longest_row = math.sqrt(self.values[:, -1].max())

    def __len__(self) -> int:
        return len(self.row_numbers)


class RoughSquares:
    """The rough squared distances from a block of queries to the rows of a table.

    `partial_squares` has shape (queries, rows of the table). An entry is infinite if that row is
    hidden from that query.
    """

    def __init__(self, queries: Array, table: Table) -> None:
        self.table = table
        q = (queries - table.centre) / table.scale
        extended = np.column_stack([-2 * q, np.ones(len(q))])
        self.partial_squares = extended.astype(table.values.dtype) @ table.values.T
        self.squared_query_lengths = np.vecdot(q, q)[:, None]

    def to_scaled(self, squares: Array) -> Array:
        """Turn one square for each query into a column of scaled squares."""
        return squares[:, None] / self.table.scale**2

    def max_error(self, scaled_squares: Array) -> Array:
        """Return the most that rounding can change a rough square of this size, for each query.

        The argument and the result are both columns of scaled squares.
        """
        # By the triangle inequality, |r| is at most |q| plus the distance between them.
        query_length = np.sqrt(self.squared_query_lengths)
        distance = np.sqrt(np.maximum(scaled_squares, 0))
        row_length = np.minimum(query_length + distance, self.table.longest_row)

        # Ignoring their signs, the terms of |r|² - 2 q·r add up to at most |r| (2|q| + |r|). Each
        # rounding changes the sum by at most eps / 2 times this bound.
        precision = np.finfo(self.table.values.dtype)
        half_eps = float(precision.eps) / 2
        product_error = half_eps * row_length * (2 * query_length + row_length)
        query_error = FLOAT64_EPS * self.squared_query_lengths  # |q|² is always in float64.
        underflow_error = float(precision.tiny)

        roundings = self.table.values.shape[1] + EXTRA_ROUNDINGS
        return roundings * (product_error + query_error + underflow_error)

    def hide(self, queries: int | Array, columns: slice | Array) -> None:
        """Hide these columns of the table from these queries of the block."""
        self.partial_squares[queries, columns] = np.inf

    def hide_under(self, floor: Array) -> Array:
        """Hide the rows that are too near, and return a mask of them.

        `floor` gives, for each query, the squared distance that a row must exceed.
        """
        scaled_floor = self.to_scaled(floor)
        partial_cutoff = self._cutoff(scaled_floor) - self.squared_query_lengths
        is_under = self.partial_squares <= partial_cutoff.astype(self.partial_squares.dtype)
        np.copyto(self.partial_squares, np.inf, where=is_under)
        return is_under

    def _cutoff(self, scaled_floor: Array) -> Array:
        """Return the floor, adjusted for rounding. Rows at or below this cutoff will be hidden."""
        error = self.max_error(scaled_floor)
        if self.table.is_float64:
            # No later pass can decide, so a row within rounding of the floor counts as equal to it.
            return scaled_floor + error
        # Hide only the rows that are surely under the floor. The others can still be measured.
        # Twice the error leaves room for rounding the cutoff itself to float32.
        return scaled_floor - 2 * error

    def shortlist(self, k: int, *, has_floor: bool) -> "Shortlist":
        """Return the rows that seem nearest to each query: `k` of them, and some spare ones.

        The spare rows affect only the speed. With too few, more queries need the second pass.
        """
        spare = MIN_SPARE + k // RESULTS_PER_SPARE
        if has_floor:
            # A floor can lie where rows are dense, so that many are within rounding of it.
            spare += len(self.table) // ROWS_PER_SPARE
        columns = smallest_columns(self.partial_squares, k + spare)
        partial_squares = np.take_along_axis(self.partial_squares, columns, axis=1)
        return Shortlist(
            rows=self.table.row_numbers[columns],
            scaled_squares=partial_squares + self.squared_query_lengths,
            source=self,
        )

    def rows_between(self, lowest: Array, highest: Array) -> Iterator[Array]:
        """Yield, for each query, the rows whose squares may lie between its two limits."""
        scaled_lowest = self.to_scaled(lowest)
        scaled_highest = self.to_scaled(highest)
        error = self.max_error(scaled_highest)
        lows = scaled_lowest - self.squared_query_lengths - error
        highs = scaled_highest - self.squared_query_lengths + error
        for partial_squares, low, high in zip(self.partial_squares, lows, highs):
            is_between = (partial_squares >= low) & (partial_squares <= high)
            yield self.table.row_numbers[np.flatnonzero(is_between)]


@dataclass
class Shortlist:
    """The rows that seem nearest to each query of a block, nearest first.

    Both arrays have shape (queries, length of the list). A hidden row has an infinite square.
    """

    rows: Array
    scaled_squares: Array
    source: RoughSquares

    def rough_squares(self) -> Array:
        """Return the listed rows' rough squares as a new array, in the units of the data."""
        return np.maximum(self.scaled_squares, 0) * self.source.table.scale**2

    def close_calls(self, thresholds: Sequence[Array]) -> Array:
        """Return a mask of the listed rows that must be measured exactly.

        These are the rows that rounding could have moved past another listed row, or past a
        threshold. Each threshold has one square for each query.
        """
        if self.source.table.is_float64:
            # A query is only searched in float64 because its rows were hard to tell apart.
            return np.ones(self.rows.shape, bool)

        # A gap lies between two rough squares, so allow twice the error. We use the error of the
        # last row on the list, which is the largest.
        tolerance = 2 * self.source.max_error(self.scaled_squares[:, -1:])
        scaled_squares = np.minimum(self.scaled_squares, HUGE)
        is_small_gap = np.diff(scaled_squares) <= tolerance

        is_close_call = np.zeros(self.rows.shape, bool)
        is_close_call[:, 0] = True  # A search promises that each query's first square is exact.
        is_close_call[:, :-1] |= is_small_gap
        is_close_call[:, 1:] |= is_small_gap
        for threshold in thresholds:
            gaps = np.abs(scaled_squares - self.source.to_scaled(threshold))
            is_close_call |= gaps <= tolerance
        return is_close_call

    def may_miss_a_row(self, kth_squares: Array) -> Array:
        """Return, for each query, whether an unlisted row may be among its k nearest rows."""
        lists_every_row = self.rows.shape[1] == len(self.source.table)
        if lists_every_row:
            return np.zeros(len(self.rows), bool)

        # A row that is not listed seemed at least as far away as the last one that is.
        scaled_last = self.scaled_squares[:, -1:]
        scaled_kth = self.source.to_scaled(kth_squares)
        tolerance = 2 * self.source.max_error(scaled_kth)  # Doubled, for a margin of safety.
        is_too_close_to_call = scaled_last < scaled_kth + tolerance
        can_be_beaten = scaled_kth > 0  # Nothing is nearer than 0.
        return (is_too_close_to_call & can_be_beaten).ravel()
