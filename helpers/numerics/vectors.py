"""Unit vectors, and gradients through them."""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_array

# A squared length between these two has neither overflowed nor underflowed, even in float32.
MIN_SAFE_SQUARE = 1e-30
MAX_SAFE_SQUARE = 1e30
# A row counts as zero if its entries are all below this many times the smallest normal float.
# A gradient is divided by the row's length, and needs this much room not to overflow.
ZERO_MARGIN = 1e4


def unit(vectors: ArrayLike) -> Array:
    """Each row scaled to length 1, so that a dot product is a cosine."""
    vectors = as_array(vectors, "vectors", 2)
    directions, _ = split_length(vectors, "vectors")
    return directions


def split_length(vectors: Array, name: str) -> tuple[Array, Array]:
    """Each row as a unit vector, and a column of the rows' lengths. `name` is for errors."""
    squares = _row_dots(vectors, vectors)
    if squares.min() > MIN_SAFE_SQUARE and squares.max() < MAX_SAFE_SQUARE:
        lengths = np.sqrt(squares)
        return vectors / lengths, lengths
    return _split_extreme_length(vectors, name)


def _split_extreme_length(vectors: Array, name: str) -> tuple[Array, Array]:
    """The same for rows too long or too short to square: first divide each by its largest entry."""
    largest = np.abs(vectors).max(axis=1, keepdims=True)
    if not np.isfinite(largest).all():
        raise ValueError(f"{name} has NaN or infinity")
    if largest.min() < ZERO_MARGIN * np.finfo(vectors.dtype).tiny:
        raise ValueError(f"{name} has a zero vector in row {largest.argmin()}: it has no cosine")
    directions, scaled_lengths = split_length(vectors / largest, name)
    with np.errstate(over="ignore"):
        return directions, scaled_lengths * largest


def through_unit(gradient: Array, directions: Array, lengths: Array) -> Array:
    """Turn a gradient for unit vectors into one for the vectors that `split_length` was given.

    Making a vector longer does not change its direction. So the part of the gradient that lies
    along the vector is removed. The rest turns the vector, and a longer vector turns less.
    """
    along = _row_dots(gradient, directions)
    return (gradient - along * directions) / lengths


def _row_dots(first: Array, second: Array) -> Array:
    """A column of dot products, of each row of `first` with the same row of `second`."""
    return np.einsum("ij,ij->i", first, second)[:, None]
