"""Unit vectors, and gradients through them."""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_array


def unit(vectors: ArrayLike) -> Array:
    """Each row scaled to length 1, so that a dot product is a cosine."""
    return split_length(as_array(vectors, "vectors", 2), "vectors")[0]


def split_length(vectors: Array, name: str) -> tuple[Array, Array]:
    """Each row's direction, and a column of the rows' lengths."""
    squares = np.einsum("ij,ij->i", vectors, vectors)[:, None]
    if squares.min() > 1e-30 and squares.max() < 1e30:
        lengths = np.sqrt(squares)
        return vectors / lengths, lengths
    # Squaring may have overflowed or vanished, so scale each row by its largest entry first.
    peaks = np.abs(vectors).max(axis=1, keepdims=True)
    if not np.isfinite(peaks).all():
        raise ValueError(f"{name} has NaN or infinity")
    if peaks.min() < 1e4 * np.finfo(vectors.dtype).tiny:
        raise ValueError(f"{name} has a zero vector in row {peaks.argmin()}: it has no cosine")
    directions, lengths = split_length(vectors / peaks, name)
    with np.errstate(over="ignore"):
        return directions, lengths * peaks


def through_unit(gradient: Array, directions: Array, lengths: Array) -> Array:
    """Turn a gradient for unit vectors into one for the raw vectors: only turning counts."""
    along = np.einsum("ij,ij->i", gradient, directions)[:, None]
    return (gradient - along * directions) / lengths
