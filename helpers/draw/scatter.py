"""The cluster scatter with its overlap zone, and each lesson's pairs on top."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from helpers.draw.distributions import histograms
from helpers.draw.picture import GREEN, GREY, INK, VERMILION, canvas, look, picture
from helpers.numerics.arguments import Array, as_array, as_classes, as_rows
from helpers.overlap import OverlapZone

ZONE, FRINGE, OUTLINE = "#F9D987", "#FFF9EA", "#E3C06B"
PAIRS: dict[str, dict[str, Any]] = {
    "negative": {"label": "negative pair", "color": GREY, "linewidth": 1.2, "linestyle": ":"},
    "grey": {"label": "grey pair", "color": "#555555", "linewidth": 0.8},
    "positive": {"label": "positive pair", "color": GREEN, "linewidth": 2.2, "zorder": 3.5},
    "false": {"label": "false negative", "color": VERMILION, "linewidth": 1.3, "linestyle": "--"},
    "hardest": {"label": "hardest true negative", "color": INK, "linewidth": 2.8},
}


def scatter(
    axes: Axes,
    points: Array,
    labels: Array,
    zone: OverlapZone,
    pairs: Mapping[str, Array],
    shown: Array | None = None,
    anchor: int | None = None,
) -> str:
    """Draw the scatter on `axes`, and describe it. Points not `shown` are faded."""
    if unknown := pairs.keys() - PAIRS.keys():
        raise TypeError(f"no kind of pair is called {unknown.pop()!r}; choose from {list(PAIRS)}")
    points = as_array(points, "points", 2)
    classes, names = as_classes(labels, len(points))
    strong = np.full(len(points), shown is None)
    strong[_rows([] if shown is None else shown, "shown", len(points))] = True
    shade(axes, zone)
    size = 8.5 if strong.sum() <= 40 else 6.8 if axes.bbox.width > 500 else 5.2
    for number, label in enumerate(names):
        style: dict[str, Any] = {"linestyle": "", "mec": "white", "mew": 0.5, "zorder": 3}
        bright, faded = points[(classes == number) & strong], points[(classes == number) & ~strong]
        axes.plot(*faded.T, alpha=0.2, **style, **look(number, 4))
        axes.plot(*bright.T, label=f"cluster {label}", **style, **look(number, size))
    for kind in filter(pairs.__contains__, PAIRS):
        ends = points[_rows(pairs[kind], kind, len(points)).reshape(-1, 2)]
        axes.add_collection(LineCollection(list(ends), **{"zorder": 2.5} | PAIRS[kind]))
        if kind == "hardest":  # the shortest lines would hide behind their own ends
            x, y = ends.reshape(-1, 2).T
            axes.plot(x, y, "o", ms=10, mfc="none", mec=INK, mew=1.1, zorder=4, label="its ends")
    if anchor is not None:
        axes.plot(*points[anchor], "*", ms=17, mfc="white", mec=INK, zorder=5, label="anchor")

    centres, spreads, _ = zone.settings
    reach = np.vstack([points, centres - 3 * spreads[:, None], centres + 3 * spreads[:, None]])
    low, high = reach.min(axis=0), reach.max(axis=0)
    x, y = ((low + high) / 2)[:, None] + 0.52 * (high - low).max() * np.array([-1, 1])
    axes.set(xlim=x, ylim=y, xlabel="x", ylabel="y", aspect="equal")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True))
    lines = "".join(
        f" Lines for {PAIRS[k]['label']}s: {np.size(v) // 2}." for k, v in pairs.items()
    )
    meet = "shaded where they overlap" if np.isfinite(zone.level) else "which do not overlap"
    return f"Scatter of {len(points)} points in {len(names)} clusters, {meet}.{lines}"


def shade(axes: Axes, zone: OverlapZone) -> None:
    if np.isfinite(zone.level):
        levels = [zone.fringe, zone.level * (1 + 1e-9), 2 * zone.density.max()]
        axes.contourf(zone.x, zone.y, zone.density, levels, colors=[FRINGE, ZONE], antialiased=True)
        axes.contour(zone.x, zone.y, zone.density, levels[:1], colors=OUTLINE, linewidths=0.7)


def _rows(rows: Any, name: str, length: int) -> Array:
    """Row numbers, perhaps none, from row numbers or from a True/False for each row."""
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.shape == (length,):
        return np.flatnonzero(rows)
    return as_rows(rows, name, length) if rows.size else np.empty(0, int)


def scatter_legend(figure: Figure, axes: Axes, zone: str = "overlap zone", **placing: Any) -> None:
    handles = axes.get_legend_handles_labels()[0]
    handles += [Patch(fc=ZONE, label=zone), Patch(fc=FRINGE, ec=OUTLINE, label="its fringe")]
    figure.legend(handles=handles, handletextpad=0.4, columnspacing=0.9, **placing)


@picture
def clusters(
    title: str,
    points: Array,
    labels: Array,
    zone: OverlapZone,
    *,
    shown: Array | None = None,
    anchor: int | None = None,
    **pairs: Array,
) -> tuple[Figure, str]:
    """The scatter. Pass pairs of rows as `positive`, `negative`, `grey`, `false` or `hardest`."""
    figure = canvas(title, 8.5, 6.3, fitted=False)
    axes = figure.add_axes((0.06, 0.085, 0.66, 0.84))
    description = scatter(axes, points, labels, zone, pairs, shown, anchor)
    scatter_legend(figure, axes, loc="center right", labelspacing=0.8)
    return figure, description


@picture
def clusters_and_distances(
    title: str,
    points: Array,
    labels: Array,
    zone: OverlapZone,
    positive_distances: Array,
    negative_distances: Array,
    threshold: float | None = None,
    **pairs: Array,
) -> tuple[Figure, str]:
    """The scatter, beside the histograms of positive and negative distances."""
    figure = canvas(title, 9.6, 5, fitted=False)
    left = figure.add_axes((0.05, 0.22, 0.39, 0.69))
    right = figure.add_axes((0.53, 0.22, 0.45, 0.69))
    description = scatter(left, points, labels, zone, pairs)
    scatter_legend(figure, left, loc="lower center", ncols=5)
    beside = histograms(right, positive_distances, negative_distances, threshold)
    return figure, f"{description} {beside}"


@picture
def pushes(
    title: str,
    points: Array,
    labels: Array,
    zone: OverlapZone,
    anchor: int,
    shares: Mapping[str, Array],
) -> tuple[Figure, str]:
    """A scatter for each array of `shares`, with a disc on each point as large as its share."""
    figure, false = canvas(title, 10, 4.8), np.equal(labels, labels[anchor])
    row = figure.subplots(1, len(shares), squeeze=False)[0]
    for axes, (name, share) in zip(row, shares.items()):
        scatter(axes, points, labels, zone, {}, np.array([anchor]), anchor)
        faces = [to_rgba(VERMILION if mate else "black", 0.5) for mate in false]
        axes.scatter(*points.T, s=3000 * share, fc=faces, ec=INK, lw=0.5 * false, zorder=4)
        axes.set_title(name)
        axes.label_outer()
    axes.plot([], "o", ms=12, color=GREY, mec="none", label="push on a true negative")
    axes.plot([], "o", ms=12, color=VERMILION, alpha=0.6, mec=INK, label="push on a false negative")
    scatter_legend(figure, axes, loc="outside lower center", ncols=5)
    panels = "; ".join(name.replace("\n", ": ") for name in shares)
    return figure, f"Cluster scatters with discs that show each negative's share. {panels}."
