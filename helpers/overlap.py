"""The overlap zone: the part of the plane that several clusters claim.

At each place, the best classifier picks the cluster with the largest density. The other clusters'
densities there are its error. We add that error up on a grid, from the worst cell down.
"""

from dataclasses import dataclass

import numpy as np

from helpers.clusters import CENTRES, SIZE, SPREADS, cluster_settings
from helpers.numerics.arguments import Array, ArrayLike, as_array, as_count

MAX_CLUSTERS = 100
# Grid lines for one cluster, in spreads from its centre: fine in the body, out to the far tail.
STEPS = np.linspace(-6, 6, 201)


@dataclass(frozen=True)
class OverlapZone:
    """The zone lies where `density` reaches `level`, and its fringe where it reaches `fringe`."""

    settings: tuple[Array, Array, Array]
    x: Array
    y: Array
    density: Array  # one row for each y, one column for each x
    error: float  # the density's integral: the error of the best possible classifier
    level: float
    fringe: float

    def contains(self, points: ArrayLike, *, fringe: bool = False) -> Array:
        """Whether each point lies in the zone, or within its fringe."""
        points = as_array(points, "points", 2)
        if points.shape[1] != 2:
            raise ValueError(f"points must be (x, y) rows, but its shape is {points.shape}")
        density = _overlap_density(points[:, 0], points[:, 1], *self.settings)
        return density >= (self.fringe if fringe else self.level)


def overlap_zone(
    *, centres: ArrayLike = CENTRES, spreads: ArrayLike = SPREADS, sizes: ArrayLike = SIZE
) -> OverlapZone:
    """The smallest regions that hold 50% (the zone) and 90% (its fringe) of the overlap."""
    centres, spreads, sizes = settings = cluster_settings(centres, spreads, sizes)
    as_count(len(centres), "the number of centres", most=MAX_CLUSTERS)
    if np.abs(centres).max() > 1e12 * spreads.min():
        raise ValueError("spreads are too small beside centres for a grid to resolve them")
    x, y = _grid_lines(centres[:, 0], spreads), _grid_lines(centres[:, 1], spreads)
    density = _overlap_density(x[None, :], y[:, None], *settings)
    mass = density * np.outer(np.gradient(y), np.gradient(x))  # each cell's height times its width

    densest_first = np.argsort(density, axis=None)[::-1]
    held = np.cumsum(mass.ravel()[densest_first])
    error = float(held[-1])
    if error < 1e-8:  # the clusters do not meet inside the grid, so there is no zone
        return OverlapZone(settings, x, y, density, error, np.inf, np.inf)
    last_cells = densest_first[np.searchsorted(held, [0.5 * error, 0.9 * error])]
    return OverlapZone(settings, x, y, density, error, *density.ravel()[last_cells].tolist())


def _grid_lines(centres: Array, spreads: Array) -> Array:
    """Lines that cover every cluster, each stretch as finely as its narrowest cluster needs."""
    lines = np.empty(0)
    for spread, centre in sorted(zip(spreads, centres), reverse=True):
        own = centre + spread * STEPS
        lines = np.union1d(lines[(lines < own[0]) | (lines > own[-1])], own)
    return lines[:: 1 + len(lines) // 2000]


def _overlap_density(x: Array, y: Array, centres: Array, spreads: Array, sizes: Array) -> Array:
    """The sum of the clusters' weighted densities, less the largest."""
    largest = rest = np.zeros(np.broadcast_shapes(x.shape, y.shape))
    for (cx, cy), spread, share in zip(centres, spreads, sizes / sizes.sum()):
        across = np.exp(-(((x - cx) / spread) ** 2) / 2)
        up = np.exp(-(((y - cy) / spread) ** 2) / 2)
        density = share / (2 * np.pi * spread**2) * across * up
        rest, largest = rest + np.minimum(largest, density), np.maximum(largest, density)
    return rest
