"""Views: several versions of each row, such as differently cropped copies of an image."""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_array


def as_views(views: ArrayLike, name: str) -> Array:
    """An array of shape (versions, rows, features). A plain table counts as one version."""
    array = as_array(views, name, 2, 3)
    if array.ndim == 2:
        return array[None]
    return array


def pick_views(views: Array, rows: Array, rng: np.random.Generator) -> Array:
    """A random version of each of these rows."""
    versions = rng.integers(len(views), size=len(rows))
    return views[versions, rows]
