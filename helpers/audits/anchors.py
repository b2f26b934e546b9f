"""Choose which rows an audit searches from, in a way that does not depend on the rows' order."""

import numpy as np
from numpy.random import Generator

from helpers.numerics.arguments import Array
from helpers.numerics.distances import Space
from helpers.numerics.search import search_cost

FEW_ROWS = 5000  # With up to this many rows, every row is an anchor.
SAMPLED_ANCHORS = 3000  # This many are sampled when searching from every row would be slow.

# A search that takes a few seconds: from the sampled anchors, among 100,000 rows of 384 numbers.
AFFORDABLE_COST = search_cost(query_count=SAMPLED_ANCHORS, row_count=100_000, width=384)


def choose_anchors(row_count: int, rng: Generator) -> Array:
    """Return every row number if there are few rows, or else a sample of them, in rising order."""
    if row_count <= FEW_ROWS:
        return np.arange(row_count)
    return np.sort(rng.choice(row_count, SAMPLED_ANCHORS, replace=False))


def can_search_from_every_row(space: Space) -> bool:
    """Return whether searching these rows from each one of them takes only a few seconds."""
    cost = search_cost(query_count=len(space), row_count=len(space), width=space.width)
    return cost <= AFFORDABLE_COST


def sorting_key(space: Space) -> Array:
    """Return a number for each row. Sorting by it gives the same order, however the rows came.

    The number is the row's dot product with a fixed random direction.
    """
    direction = np.random.default_rng(0).normal(size=(space.width,))
    direction = direction.astype(space.points.dtype)
    # Unlike `@`, einsum rounds a row's sum in the same way wherever the row is in the array.
    products = np.einsum("ij,j->i", space.points, direction)
    keys = products * space.factors
    return keys[space.order]
