"""Hardest negatives: each point's nearest neighbours among the other classes."""

import numpy as np
from numpy.typing import ArrayLike

from helpers.numerics.arguments import Array, as_classes, as_count
from helpers.numerics.distances import as_space, in_metric
from helpers.numerics.search import nearest


def hardest_negatives(
    points: ArrayLike, labels: ArrayLike, *, k: int = 1, metric: str = "euclidean"
) -> tuple[Array, Array]:
    """The rows and distances of each point's `k` nearest points of another class, nearest first."""
    points = as_space(points, metric)
    as_count(len(points), "the number of points", most=200_000)
    classes, _ = as_classes(labels, len(points))
    k, available = as_count(k, "k"), len(points) - np.bincount(classes).max()
    if available == 0:
        raise ValueError("no negative exists: all points are in one class")
    if k > available:
        raise ValueError(f"k is {k}, but the largest class has only {available} negatives")
    as_count(len(points) * k, "points times k", most=10_000_000)
    rows, squares = nearest(points, classes, points, classes, k)
    return rows, in_metric(squares, metric)
