"""Group queries into clumps, so that the exact search can take a closer look at each clump.

A rough distance is most accurate near the centre of its table (see rough.py). So a closer look uses
one query, the "pivot", as the centre. It serves the queries near the pivot, and needs only the rows
around them.

"Near" is measured in each query's radius: its distance to the k-th nearest row found so far.
"""

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.distances import Space, squared_distances

# Within this many radii of the centre, a rough square in float64 is right to nine digits.
NEAR = 10


class Clumps:
    """Finds the queries and the rows around a pivot."""

    def __init__(self, queries: Space, rows: Space) -> None:
        self.queries = queries
        # Points that are far apart in one coordinate are far apart, and that is quick to test.
        # The coordinate with the widest spread rules out the most.
        widest = int(rows.sample().std(axis=0).argmax())
        self.query_coordinates = queries.column(widest)
        self.row_coordinates = rows.column(widest)

    def is_near(self, pivot: int, query_numbers: Array, squared_radii: Array) -> Array:
        """Return, for each of these queries, whether the pivot is within `NEAR` of its radii.

        `squared_radii` has one number for each of the `query_numbers`.
        """
        gaps = np.abs(self.query_coordinates[query_numbers] - self.query_coordinates[pivot])
        may_be_near = gaps <= NEAR * np.sqrt(squared_radii)

        to_measure = query_numbers[may_be_near]
        pivots = np.full(len(to_measure), pivot)
        squares = squared_distances(self.queries, pivots, self.queries, to_measure)

        is_near = np.zeros(len(query_numbers), bool)
        is_near[may_be_near] = squares <= NEAR**2 * squared_radii[may_be_near]
        return is_near

    def rows_around(self, pivot: int, squared_radius: float) -> Array:
        """Return the rows that a query near the pivot may need, if its radius is at most this."""
        # The query is within NEAR radii of the pivot, and its nearest rows are within one more.
        # A second extra radius allows for rounding.
        largest_gap = (NEAR + 2) * np.sqrt(squared_radius)
        gaps = np.abs(self.row_coordinates - self.query_coordinates[pivot])
        return np.flatnonzero(gaps <= largest_gap)
