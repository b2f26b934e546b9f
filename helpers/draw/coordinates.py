"""Check the points that a figure is given, and choose the part of the plane that it shows."""

from typing import NamedTuple

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_array

# Healthy embeddings are near 1 in size. Training that diverges multiplies them at every step, so
# they soon pass this limit, even if it ends before they overflow to infinity.
MAX_COORDINATE = 1e12
BLEW_UP = "If these points come from training, then it blew up: lower the learning rate."


def as_points(values: ArrayLike, name: str, *, dimensions: int = 2) -> Array:
    """Return `values` as an array. If they look like training that diverged, the error says so."""
    try:
        points = as_array(values, name, dimensions)
    except ValueError as error:
        if "NaN or infinity" in str(error):
            raise ValueError(f"{error}. {BLEW_UP}") from None
        raise

    largest = np.abs(points).max()
    if largest > MAX_COORDINATE:
        problem = f"{name} has numbers as large as {largest:.0e}, on their way to NaN or infinity"
        raise ValueError(f"{problem}. {BLEW_UP}")
    return points


class Limits(NamedTuple):
    """The (lowest, highest) value on each axis of a panel."""

    x: tuple[float, float]
    y: tuple[float, float]


def square_around(points: Array, *, scale: float) -> Limits:
    """Return the smallest square centred on these (x, y) rows, enlarged `scale` times."""
    low = points.min(axis=0)
    high = points.max(axis=0)
    x, y = (low + high) / 2
    half_side = scale / 2 * (high - low).max()
    return Limits(x=(x - half_side, x + half_side), y=(y - half_side, y + half_side))
