"""Gaussian clusters in the plane: data small enough to draw every pair on."""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, Seed, as_array, as_count, as_rng

CENTRES = ((0, 0), (3, 0), (0, 3), (3, 3), (1.5, 1.5))
SPREADS = (0.4, 0.4, 0.4, 0.4, 0.9)
SIZE = 50
MAX_POINTS = 10_000_000


def make_clusters(
    rng: Seed = 42,
    *,
    centres: ArrayLike = CENTRES,
    spreads: ArrayLike = SPREADS,
    sizes: ArrayLike = SIZE,
) -> tuple[Array, Array]:
    """Points and their cluster numbers. `spreads` and `sizes`: one value, or one a cluster."""
    centres, spreads, sizes = cluster_settings(centres, spreads, sizes)
    labels = np.repeat(np.arange(len(centres)), sizes)
    noise = as_rng(rng).standard_normal((len(labels), 2))
    return centres[labels] + spreads[labels, None] * noise, labels


def cluster_settings(
    centres: ArrayLike, spreads: ArrayLike, sizes: ArrayLike
) -> tuple[Array, Array, Array]:
    """The checked settings, with one entry a cluster."""
    centres = as_array(centres, "centres", 2).astype(float)
    spreads = as_array(np.atleast_1d(spreads), "spreads", 1).astype(float)
    sizes = np.array([as_count(n, "sizes", most=MAX_POINTS) for n in np.ravel(sizes).tolist()])
    if centres.shape[1] != 2:
        raise ValueError(f"centres must be (x, y) rows, but its shape is {centres.shape}")
    for name, values in (("spreads", spreads), ("sizes", sizes)):
        if len(values) not in (1, len(centres)):
            raise ValueError(f"{name} has {len(values)} values for {len(centres)} centres")
    if spreads.min() < 1e-100 or spreads.max() > 1e100:
        raise ValueError(f"spreads must be positive (1e-100 to 1e100), not {spreads.tolist()}")
    spreads, sizes = np.resize(spreads, len(centres)), np.resize(sizes, len(centres))
    as_count(sizes.sum(), "the sum of sizes", most=MAX_POINTS)
    return centres, spreads, sizes
