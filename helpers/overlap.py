"""The overlap zone: the part of the plane that several clusters claim.

At each place, the best possible classifier picks the cluster with the largest density. It is wrong
about the points of all the other clusters, so the sum of their densities is its error density.

We work out the error density on a grid, and add up the cells' errors, starting from the densest.
The cells that it takes to reach half of the whole error are the zone.
"""

from dataclasses import dataclass

import numpy as np

from helpers.clusters import CENTRES, SIZE, SPREADS, ClusterSettings, cluster_settings
from helpers.numerics.arguments import Array, ArrayLike, as_array, as_count

ZONE_SHARE = 0.5  # of the whole error
FRINGE_SHARE = 0.9
NEGLIGIBLE_ERROR = 1e-8  # about as much as lies beyond the grid's edge

# One cluster's grid lines, in spreads from its centre. Almost no point lies further out than 6.
LINES_IN_SPREADS = np.linspace(-6, 6, 201)
MAX_GRID_LINES = 2000  # along each axis
MAX_CLUSTERS = 100
MAX_CENTRE_IN_SPREADS = 1e12  # further from 0 than this, rounding would merge the grid lines


@dataclass(frozen=True)
class OverlapZone:
    """The zone lies where `density` reaches `level`, and its fringe where it reaches `fringe`."""

    settings: ClusterSettings
    x: Array  # the grid's lines along each axis
    y: Array
    density: Array  # the error density, with a row for each y and a column for each x
    error: float  # the density's integral: the error rate of the best possible classifier
    level: float
    fringe: float

    def contains(self, points: ArrayLike, *, fringe: bool = False) -> Array:
        """Whether each point lies in the zone. With `fringe=True`, its fringe counts too."""
        points = as_array(points, "points", 2)
        if points.shape[1] != 2:
            raise ValueError(f"points must be (x, y) rows, but its shape is {points.shape}")
        density = _error_density(points[:, 0], points[:, 1], self.settings)
        threshold = self.fringe if fringe else self.level
        return density >= threshold


def overlap_zone(
    *, centres: ArrayLike = CENTRES, spreads: ArrayLike = SPREADS, sizes: ArrayLike = SIZE
) -> OverlapZone:
    """The smallest regions that hold 50% (the zone) and 90% (its fringe) of the overlap."""
    settings = cluster_settings(centres, spreads, sizes)
    as_count(len(settings.centres), "the number of centres", most=MAX_CLUSTERS)
    if np.abs(settings.centres).max() > MAX_CENTRE_IN_SPREADS * settings.spreads.min():
        raise ValueError("spreads are too small beside centres for a grid to resolve them")

    x = _grid_lines(settings.centres[:, 0], settings.spreads)
    y = _grid_lines(settings.centres[:, 1], settings.spreads)
    density = _error_density(x[None, :], y[:, None], settings)
    cell_heights = np.gradient(y)
    cell_widths = np.gradient(x)
    cell_errors = density * np.outer(cell_heights, cell_widths)

    densest_first = np.argsort(density, axis=None)[::-1]
    running_error = np.cumsum(cell_errors.ravel()[densest_first])
    error = float(running_error[-1])
    if error < NEGLIGIBLE_ERROR:  # the clusters do not meet, so there is no zone
        return OverlapZone(settings, x, y, density, error, level=np.inf, fringe=np.inf)

    def level_that_holds(share: float) -> float:
        """The density of the cell at which the running error reaches this share of the whole."""
        last_cell = densest_first[np.searchsorted(running_error, share * error)]
        return float(density.flat[last_cell])

    level = level_that_holds(ZONE_SHARE)
    fringe = level_that_holds(FRINGE_SHARE)
    return OverlapZone(settings, x, y, density, error, level, fringe)


def _grid_lines(centres: Array, spreads: Array) -> Array:
    """The grid's lines along one axis.

    A narrow cluster needs finer lines than a wide one. So we go from the widest cluster to the
    narrowest, and each cluster's lines replace any earlier ones in the stretch that it covers.
    """
    lines = np.empty(0)
    widest_first = sorted(zip(spreads, centres), reverse=True)
    for spread, centre in widest_first:
        new_lines = centre + spread * LINES_IN_SPREADS
        is_outside = (lines < new_lines[0]) | (lines > new_lines[-1])
        lines = np.union1d(lines[is_outside], new_lines)
    stride = 1 + len(lines) // MAX_GRID_LINES
    return lines[::stride]


def _error_density(x: Array, y: Array, settings: ClusterSettings) -> Array:
    """At each (x, y): the sum of all the clusters' densities, except for the largest."""
    shape = np.broadcast_shapes(x.shape, y.shape)
    largest = np.zeros(shape)
    sum_of_rest = np.zeros(shape)
    shares = settings.sizes / settings.sizes.sum()
    for (centre_x, centre_y), spread, share in zip(settings.centres, settings.spreads, shares):
        peak = share / (2 * np.pi * spread**2)
        density = peak * _bell_curve(x, centre_x, spread) * _bell_curve(y, centre_y, spread)
        # Of this density and the largest so far, the smaller one joins the rest.
        sum_of_rest += np.minimum(largest, density)
        largest = np.maximum(largest, density)
    return sum_of_rest


def _bell_curve(places: Array, centre: float, spread: float) -> Array:
    """A Gaussian whose height is 1 at its centre."""
    distances = (places - centre) / spread
    return np.exp(-(distances**2) / 2)
