"""Distances, Euclidean or by cosine."""

import numpy as np
from numpy.typing import ArrayLike

from helpers.numerics.arguments import Array, as_array
from helpers.numerics.blocks import blocks
from helpers.numerics.vectors import split_length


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
