"""Gaussian clusters in the plane: data small enough to plot every pair on."""

from typing import NamedTuple

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, Seed, as_array, as_count, as_rng

# The lessons' clusters: four narrow ones at the corners, and a wide one between them.
CENTRES = ((0, 0), (3, 0), (0, 3), (3, 3), (1.5, 1.5))
SPREADS = (0.4, 0.4, 0.4, 0.4, 0.9)
SIZE = 50

MAX_POINTS = 10_000_000
# A spread gets squared, and its square must still fit in a float.
MIN_SPREAD = 1e-100
MAX_SPREAD = 1e100


class ClusterSettings(NamedTuple):
    """Each array has one entry for each cluster."""

    centres: Array  # rows of (x, y)
    spreads: Array  # standard deviations
    sizes: Array  # numbers of points


def make_clusters(
    rng: Seed = 42,
    *,
    centres: ArrayLike = CENTRES,
    spreads: ArrayLike = SPREADS,
    sizes: ArrayLike = SIZE,
) -> tuple[Array, Array]:
    """Random points around the centres, and the number of each point's cluster.

    `spreads` and `sizes` are each one value for all the clusters, or a value for each cluster.
    """
    centres, spreads, sizes = cluster_settings(centres, spreads, sizes)
    labels = np.repeat(np.arange(len(centres)), sizes)
    noise = as_rng(rng).standard_normal((len(labels), 2))
    points = centres[labels] + spreads[labels, None] * noise
    return points, labels


def cluster_settings(centres: ArrayLike, spreads: ArrayLike, sizes: ArrayLike) -> ClusterSettings:
    """Check the settings, and repeat a single spread or size for every cluster."""
    centres = as_array(centres, "centres", 2).astype(float)
    spreads = as_array(np.atleast_1d(spreads), "spreads", 1).astype(float)
    sizes = [as_count(size, "sizes", most=MAX_POINTS) for size in np.ravel(sizes).tolist()]
    if centres.shape[1] != 2:
        raise ValueError(f"centres must be (x, y) rows, but its shape is {centres.shape}")

    spread_of_each = _one_for_each(spreads, "spreads", len(centres))
    size_of_each = _one_for_each(sizes, "sizes", len(centres))
    if spreads.min() < MIN_SPREAD or spreads.max() > MAX_SPREAD:
        raise ValueError(f"spreads must be positive (1e-100 to 1e100), not {spreads.tolist()}")
    as_count(size_of_each.sum(), "the sum of sizes", most=MAX_POINTS)
    return ClusterSettings(centres, spread_of_each, size_of_each)


def _one_for_each(values: ArrayLike, name: str, clusters: int) -> Array:
    if len(values) not in (1, clusters):
        raise ValueError(f"{name} has {len(values)} values for {clusters} centres")
    return np.resize(values, clusters)
