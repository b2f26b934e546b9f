"""Directions, cosines and distances."""

import numpy as np
from numpy.typing import ArrayLike

from helpers.validate import Array, as_array, as_count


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


def as_space(points: ArrayLike, metric: str, name: str = "points") -> Array:
    """Points whose Euclidean distances rank as `metric` does: unit vectors, for cosine."""
    if metric not in ("euclidean", "cosine"):
        raise ValueError(f'metric must be "euclidean" or "cosine", not {metric!r}')
    points = as_array(points, name, 2)
    if metric == "cosine":
        if not points.any(axis=1).all():
            row = points.any(axis=1).argmin()
            raise ValueError(f"{name} has a zero vector in row {row}: it has no cosine")
        directions = np.empty(points.shape)
        for rows in blocks(*points.shape):
            directions[rows] = split_length(points[rows].astype(float), name)[0]
        return directions
    largest = float(max(points.max(), -points.min()))
    if largest > 1e100 or 0 < largest < 1e-100:
        raise ValueError(f"{name} reach {largest:g}, too extreme to square: rescale them")
    return points


def in_metric(squares: Array, metric: str) -> Array:
    """Squared distances in `as_space`, as distances in `metric`. "cosine" is 1 - cosine."""
    return squares / 2 if metric == "cosine" else np.sqrt(squares)


def squared_distances(first: Array, rows: Array, second: Array, partners: Array) -> Array:
    """From first[rows[i]] to each of second[partners[i]], by subtraction in float64."""
    squares = np.empty(partners.shape)
    for part in blocks(len(rows), partners.shape[1] * first.shape[1]):
        gaps = second[partners[part]].astype(float, copy=False)
        gaps -= first[rows[part], None].astype(float, copy=False)
        squares[part] = np.einsum("ijk,ijk->ij", gaps, gaps)
    return squares


def blocks(rows: int, width: int, cells: int = 2**17) -> list[slice]:
    """Cut a rows x width job into blocks of whole rows, each of about `cells` numbers."""
    step = max(1, cells // max(width, 1))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


def principal_plane(embeddings: ArrayLike) -> Array:
    """The embeddings seen along their two directions of greatest variance, for drawing."""
    embeddings = as_array(embeddings, "embeddings", 2)
    as_count(embeddings.shape[1], "the number of columns", least=2, most=4096)
    centred = embeddings - embeddings.mean(axis=0, dtype=float)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]]))
