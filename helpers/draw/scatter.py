"""One panel that several figures share: the clusters over their overlap zone, with pairs on top."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from helpers.draw.coordinates import as_points, square_around
from helpers.draw.picture import GREEN, GREY, INK, VERMILION, class_style
from helpers.numerics.arguments import Array, ArrayLike, as_classes, as_rows
from helpers.overlap import OverlapZone

ZONE_COLOUR = "#F9D987"
FRINGE_COLOUR = "#FFF9EA"
FRINGE_EDGE_COLOUR = "#E3C06B"

# Each kind of pair is drawn as lines of one style, in this order.
PAIR_STYLES: dict[str, dict[str, Any]] = {
    "negative": {"label": "negative pair", "color": GREY, "linewidth": 1.2, "linestyle": ":"},
    "grey": {"label": "grey pair", "color": "#555555", "linewidth": 0.8},
    "positive": {"label": "positive pair", "color": GREEN, "linewidth": 2.2, "zorder": 3.5},
    "false": {"label": "false negative", "color": VERMILION, "linewidth": 1.3, "linestyle": "--"},
    "hardest": {"label": "hardest true negative", "color": INK, "linewidth": 2.8},
}
# What has a higher zorder is drawn on top. Only the positive pairs' lines cover the points.
LINES_ZORDER = 2.5
POINTS_ZORDER = 3

FEW_POINTS = 40  # Up to this many points can have large markers without hiding each other.
WIDE_PANEL = 500  # in pixels


def plot_clusters(
    axes: Axes,
    points: Array,
    labels: Array,
    zone: OverlapZone,
    *,
    pairs: Mapping[str, Array],
    shown: Array | None = None,
    anchor: int | None = None,
) -> str:
    """Draw the panel on `axes`, and return a description.

    `pairs` maps some of the kinds in `PAIR_STYLES` to pairs of rows. If `shown` is given, the
    points in all other rows are faded. The point in row `anchor` gets a star.
    """
    for kind in pairs:
        if kind not in PAIR_STYLES:
            raise TypeError(f"no kind of pair is called {kind!r}; choose from {list(PAIR_STYLES)}")
    points = as_points(points, "points")
    classes, class_names = as_classes(labels, len(points))
    is_faded = np.zeros(len(points), dtype=bool)
    if shown is not None:
        is_faded[:] = True
        is_faded[_as_row_numbers(shown, "shown", len(points))] = False

    shade_zone(axes, zone)
    _plot_points(axes, points, classes, class_names, is_faded)
    for kind in PAIR_STYLES:
        if kind in pairs:
            _plot_pairs(axes, points, pairs[kind], kind)
    if anchor is not None:
        _plot_anchor(axes, points[anchor])
    _set_up_axes(axes, points, zone)

    overlap = "shaded where they overlap" if _clusters_overlap(zone) else "which do not overlap"
    description = f"Scatter of {len(points)} points in {len(class_names)} clusters, {overlap}."
    for kind, rows in pairs.items():
        pair_count = np.size(rows) // 2
        description += f" Lines for {PAIR_STYLES[kind]['label']}s: {pair_count}."
    return description


def shade_zone(axes: Axes, zone: OverlapZone) -> None:
    """Shade the overlap zone and, more lightly, its fringe."""
    if not _clusters_overlap(zone):
        return
    # The fringe fills the densities between the first two levels, and the zone those above.
    # Matplotlib needs the levels to rise, even when the zone and its fringe have the same one.
    just_above_level = zone.level * (1 + 1e-9)
    above_every_density = 2 * zone.density.max()
    levels = [zone.fringe, just_above_level, above_every_density]

    grid = (zone.x, zone.y, zone.density)
    axes.contourf(*grid, levels=levels, colors=[FRINGE_COLOUR, ZONE_COLOUR], antialiased=True)
    axes.contour(*grid, levels=[zone.fringe], colors=FRINGE_EDGE_COLOUR, linewidths=0.7)


def add_legend(
    figure: Figure, axes: Axes, *, zone_label: str = "overlap zone", **options: Any
) -> None:
    """Add a legend for what is on `axes`, and for the zone. The options are `Figure.legend`'s."""
    handles, _labels = axes.get_legend_handles_labels()
    handles.append(Patch(facecolor=ZONE_COLOUR, label=zone_label))
    handles.append(Patch(facecolor=FRINGE_COLOUR, edgecolor=FRINGE_EDGE_COLOUR, label="its fringe"))
    figure.legend(handles=handles, handletextpad=0.4, columnspacing=0.9, **options)


def _clusters_overlap(zone: OverlapZone) -> bool:
    """Clusters that never meet have a zone whose level is infinite."""
    return bool(np.isfinite(zone.level))


def _as_row_numbers(rows: ArrayLike, name: str, length: int) -> Array:
    """Return row numbers, perhaps none, from row numbers or from a True or False for each row."""
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.shape == (length,):
        return np.flatnonzero(rows)
    if rows.size == 0:
        return np.empty(0, dtype=int)
    return as_rows(rows, name, length)


def _plot_points(
    axes: Axes, points: Array, classes: Array, class_names: Array, is_faded: Array
) -> None:
    """Draw each cluster in its own colour and marker. Faded points are also smaller."""
    size = _marker_size(axes, point_count=np.sum(~is_faded))
    dots: dict[str, Any] = {
        "linestyle": "",
        "markeredgecolor": "white",
        "markeredgewidth": 0.5,
        "zorder": POINTS_ZORDER,
    }
    for number, name in enumerate(class_names):
        in_cluster = classes == number
        faded = points[in_cluster & is_faded]
        bright = points[in_cluster & ~is_faded]
        axes.plot(*faded.T, alpha=0.2, **dots, **class_style(number, size=4))
        axes.plot(*bright.T, label=f"cluster {name}", **dots, **class_style(number, size=size))


def _marker_size(axes: Axes, point_count: int) -> float:
    """Markers are smaller where they are more crowded."""
    if point_count <= FEW_POINTS:
        return 8.5
    if axes.bbox.width > WIDE_PANEL:
        return 6.8
    return 5.2


def _plot_pairs(axes: Axes, points: Array, pairs: Array, kind: str) -> None:
    """Join the two points of each pair with a line."""
    rows = _as_row_numbers(pairs, kind, len(points)).reshape(-1, 2)
    ends = points[rows]  # indexed by [pair, end, x or y]
    style = {"zorder": LINES_ZORDER} | PAIR_STYLES[kind]
    axes.add_collection(LineCollection(list(ends), **style))
    if kind == "hardest":  # These lines are so short that their own ends can hide them.
        _circle_ends(axes, ends)


def _circle_ends(axes: Axes, ends: Array) -> None:
    x, y = ends.reshape(-1, 2).T
    axes.plot(
        x,
        y,
        "o",
        markersize=10,
        markerfacecolor="none",
        markeredgecolor=INK,
        markeredgewidth=1.1,
        zorder=POINTS_ZORDER + 1,
        label="its ends",
    )


def _plot_anchor(axes: Axes, point: Array) -> None:
    axes.plot(
        *point,
        "*",
        markersize=17,
        markerfacecolor="white",
        markeredgecolor=INK,
        zorder=POINTS_ZORDER + 2,
        label="anchor",
    )


def _set_up_axes(axes: Axes, points: Array, zone: OverlapZone) -> None:
    """Show a square that holds every point, and every cluster out to three times its spread."""
    centres, spreads, _sizes = zone.settings
    radii = 3 * spreads[:, np.newaxis]
    must_show = np.vstack([points, centres - radii, centres + radii])
    limits = square_around(must_show, scale=1.04)
    axes.set(xlim=limits.x, ylim=limits.y, xlabel="x", ylabel="y", aspect="equal")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(nbins=6, integer=True))
