"""Distances, Euclidean or by cosine.

Between unit vectors, the squared Euclidean distance is 2 * (1 - cosine). So both metrics rank rows
by a squared Euclidean distance, which the code calls a "square" for short. `in_metric` and
`score_of` turn squares into the numbers that a user sees.
"""

import copy

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_array
from helpers.numerics.blocks import blocks, on_all_cores, one_thread
from helpers.numerics.vectors import split_length

# Numbers between these two can be squared and added up in float64 with no overflow or underflow.
SMALLEST_SAFE = 1e-100
LARGEST_SAFE = 1e100

SAMPLE_SIZE = 1000  # This many rows are enough to show where the others lie.


def as_metric(metric: str) -> str:
    """Return `metric`, or raise an error if it is not one of the two that we support."""
    if metric not in ("euclidean", "cosine"):
        raise ValueError(f'metric must be "euclidean" or "cosine", not {metric!r}')
    return metric


class Space:
    """Rows whose Euclidean distances rank as `metric` does. For cosine, they are unit vectors.

    A large input is never copied. Row i of the space is `points[order[i]] * factors[order[i]]`,
    and `space[rows]` works that out only for the rows that are asked for.
    """

    def __init__(self, points: ArrayLike, metric: str, name: str = "points") -> None:
        """`name` is what an error message calls the points."""
        self.metric = as_metric(metric)
        self.points = as_array(points, name, 2)
        self.width = self.points.shape[1]
        self.order = np.arange(len(self.points))
        self.factors = np.ones(len(self.points))
        if metric == "cosine":
            self._scale_to_unit_length(name)
        else:
            self._refuse_extreme_values(name)

    def _scale_to_unit_length(self, name: str) -> None:
        with np.errstate(over="ignore"):
            squared_lengths = np.einsum("ij,ij->i", self.points, self.points, dtype=float)
        if squared_lengths.min() > SMALLEST_SAFE**2 and squared_lengths.max() < LARGEST_SAFE**2:
            self.factors = squared_lengths**-0.5
        else:
            # These squares cannot be trusted. `split_length` copes, but it needs a copy.
            self.points, _ = split_length(self.points.astype(float), name)

    def _refuse_extreme_values(self, name: str) -> None:
        largest = float(max(self.points.max(), -self.points.min()))
        if largest > LARGEST_SAFE or 0 < largest < SMALLEST_SAFE:
            raise ValueError(f"{name} reach {largest:g}, too extreme to square: rescale them")

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, rows: Array | list[int] | slice) -> Array:
        """Return these rows as a new float64 array. For a single row, pass a list of one."""
        input_rows = self.order[rows]
        values = self.points[input_rows].astype(float, copy=False)
        if self.metric == "cosine":
            values *= self.factors[input_rows, None]
        return values

    def column(self, index: int) -> Array:
        """Return one coordinate of every row."""
        return self.points[self.order, index] * self.factors[self.order]

    def take(self, rows: Array) -> "Space":
        """Return a space of these rows, in this order. It shares its `points` with this one."""
        subset = copy.copy(self)
        subset.order = self.order[rows]
        return subset

    def sample(self) -> Array:
        """Return evenly spaced rows, at most `SAMPLE_SIZE` of them."""
        step = 1 + len(self) // SAMPLE_SIZE
        return self[::step]

    def extent_around(self, centre: Array) -> float:
        """Return roughly how far a coordinate of a row can lie from that of `centre`."""
        if self.metric == "cosine":
            return 1.0
        above = float(self.points.max()) - centre.min()
        below = centre.max() - float(self.points.min())
        return max(above, below)

    def project(self, directions: Array) -> Array:
        """Return each row's dot product with each column of `directions`.

        The products are worked out in the precision of the input, which may be float32.
        """
        # BLAS's threads stay busy for a while after a product, and would slow the next step.
        with one_thread():
            products = self.points @ directions.astype(self.points.dtype)
        scaled = products * self.factors[:, None]
        return scaled[self.order]


def squared_distances(first: Space, rows: Array, second: Space, partners: Array) -> Array:
    """Return the square from `first[rows[i]]` to `second[partners[i]]`, for each i.

    It subtracts the two rows, so the result is accurate even if they are very close.
    """
    squares = np.empty(len(rows))

    def measure(block: slice) -> None:
        differences = second[partners[block]]
        differences -= first[rows[block]]
        squares[block] = np.vecdot(differences, differences)

    on_all_cores(measure, blocks(len(rows), first.width))
    return squares


def in_metric(squares: Array, metric: str) -> Array:
    """Turn squares into distances. The cosine distance is 1 - cosine."""
    if metric == "cosine":
        return squares / 2
    return np.sqrt(squares)


def score_of(squares: Array, metric: str) -> Array:
    """Turn squares into scores: cosines, or minus the Euclidean distances."""
    distances = in_metric(squares, metric)
    if metric == "cosine":
        return 1 - distances
    return 0 - distances  # A plain minus sign would turn 0.0 into -0.0.


def squares_at(scores: Array, metric: str) -> Array:
    """Turn scores into squares. A score too high for any pair to have gives a square below 0."""
    if metric == "cosine":
        return 2 * (1 - scores)
    return -scores * np.abs(scores)
