"""Where training puts things: the cluster points as they move, and embeddings in the plane."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec

from helpers.draw.coordinates import as_points, square_around
from helpers.draw.picture import (
    DISTINCT_CLASS_STYLES,
    GREY,
    canvas,
    class_style,
    frame,
    on_one_line,
    picture,
    row_of_axes,
)
from helpers.draw.scatter import add_legend, shade_zone
from helpers.numerics.arguments import Array, as_classes, as_rows
from helpers.overlap import OverlapZone

MAX_PATHS_IN_A_ROW = 3  # More paths than this are arranged in a square.
LEGEND_COLUMNS = 5  # under the embeddings
DOTS: dict[str, Any] = {"linestyle": "", "markeredgecolor": "white"}  # options for a plot


class Layout(NamedTuple):
    """A figure that is divided into square panels."""

    figure: Figure
    grid: GridSpec
    side: float  # of one panel, in inches


@picture
def moving(
    title: str,
    paths: Mapping[str, Array],
    labels: Array,
    zone: OverlapZone,
    steps: int | Sequence[int],
) -> tuple[Figure, str]:
    """Draw the points at a step of training, each with a trail back to where it started.

    Each of the named `paths` is indexed by [step, point, x or y]. With one step, each path gets
    a panel. With several, each path gets a row, with a panel for each step.
    """
    paths = {name: as_points(path, name, dimensions=3) for name, path in paths.items()}
    shortest_path = min(len(path) for path in paths.values())
    shown_steps = as_rows(np.ravel(steps), "steps", shortest_path).tolist()
    layout = _lay_out_panels(title, path_count=len(paths), step_count=len(shown_steps))

    # The limits cover the steps that are not shown too, so that a slider's frames share one scale.
    all_points = np.vstack([path.reshape(-1, 2) for path in paths.values()])
    limits = square_around(all_points, scale=1.08)
    marker_size = 1.55 * layout.side + 0.8

    panels = [(name, step) for name in paths for step in shown_steps]
    for position, (name, step) in enumerate(panels):
        axes = layout.figure.add_subplot(layout.grid[position])
        shade_zone(axes, zone)
        _plot_step(axes, paths[name], step, labels, marker_size)
        axes.set(xlim=limits.x, ylim=limits.y, aspect="equal")
        frame(axes)
        _name_panel(axes, name, step, shown_steps)
    _add_moving_legend(layout.figure)

    step_list = ", ".join(str(step) for step in shown_steps)
    path_list = "; ".join(paths)
    description = f"Scatters of the points at step {step_list}, with trails, for: {path_list}."
    return layout.figure, description


def _lay_out_panels(title: str, *, path_count: int, step_count: int) -> Layout:
    """Make a figure with a place for every path at every step."""
    if step_count > 1:
        columns = step_count
    elif path_count <= MAX_PATHS_IN_A_ROW:
        columns = path_count
    else:
        columns = math.ceil(math.sqrt(path_count))
    rows = math.ceil(path_count * step_count / columns)

    # These sizes are in inches. The panels must fit in 9.6 by 6.8, and the legend needs 7.4.
    side = min(4.2, 9.6 / columns, 6.8 / rows)
    width = max(7.4, side * columns + 0.5)
    height = (side + 0.25) * rows + 1.05
    figure = canvas(title, width, height, fitted=False)

    # Matplotlib takes the gaps as fractions of a panel, and the edges as fractions of the figure.
    grid = figure.add_gridspec(rows, columns, wspace=0.04, hspace=0.35 / side)
    grid.update(left=0.45 / width, right=0.99, bottom=0.5 / height, top=1 - 0.75 / height)
    return Layout(figure, grid, side)


def _plot_step(axes: Axes, path: Array, step: int, labels: Array, marker_size: float) -> None:
    """Draw each cluster's points at this step, with their trails."""
    classes, class_names = as_classes(labels, path.shape[1])
    for number, name in enumerate(class_names):
        in_cluster = classes == number
        starts = path[0, in_cluster]
        ends = path[step, in_cluster]
        style = class_style(number, size=marker_size)
        _plot_trails(axes, starts, ends, style["color"])
        axes.plot(*ends.T, label=f"cluster {name}", markeredgewidth=0.4, zorder=3, **DOTS, **style)


def _plot_trails(axes: Axes, starts: Array, ends: Array, colour: str) -> None:
    """Join each start to its end. For speed they are all one line, which breaks at each NaN."""
    breaks = np.full_like(starts, np.nan)
    trails = np.stack([starts, ends, breaks], axis=1).reshape(-1, 2)
    axes.plot(*trails.T, color=colour, linewidth=0.6, alpha=0.3)


def _name_panel(axes: Axes, path_name: str, step: int, shown_steps: Sequence[int]) -> None:
    """With several steps, the title gives the step, and the path's name starts the row."""
    if len(shown_steps) == 1:
        axes.set_title(path_name)
        return
    axes.set_title(f"step {step}")
    if step == shown_steps[0]:
        axes.set_ylabel(path_name)


def _add_moving_legend(figure: Figure) -> None:
    axes = figure.axes[-1]
    axes.plot([], color=GREY, linewidth=0.8, label="trail")  # It appears only in the legend.
    add_legend(
        figure,
        axes,
        zone_label="overlap at step 0",
        loc="lower center",
        ncols=8,
        handlelength=0.9,
        fontsize=9.5,
    )


@picture
def embeddings(
    title: str,
    planes: Mapping[str, Array],
    labels: Array,
    called: str = "digit",
    *,
    zoom: bool = False,
) -> tuple[Figure, str]:
    """Draw a scatter for each named array of (x, y) rows.

    The panels share one scale, unless `zoom` fits each to its own points. `called` is the
    legend's word for a class. Past 25 classes the markers repeat, and there is no legend.
    """
    planes = {name: as_points(plane, name) for name, plane in planes.items()}
    if any(plane.shape[1] != 2 for plane in planes.values()):
        raise ValueError("each plane must be (x, y) rows: use principal_plane(embeddings)")
    fewest_points = min(len(plane) for plane in planes.values())
    classes, class_names = as_classes(labels, fewest_points)

    if zoom:
        title += " (each panel zoomed to fit)"
    has_legend = len(class_names) <= DISTINCT_CLASS_STYLES
    legend_rows = math.ceil(len(class_names) / LEGEND_COLUMNS) if has_legend else 0
    side = min(3.6, 10 / len(planes))  # of one panel, in inches
    width = max(7, side * len(planes))
    height = side + 0.9 + 0.2 * legend_rows
    figure = canvas(title, width, height)

    largest = {name: np.abs(plane).max() for name, plane in planes.items()}
    all_axes = row_of_axes(figure, len(planes))
    for axes, (name, plane) in zip(all_axes, planes.items()):
        for number, class_name in enumerate(class_names):
            x, y = plane[classes == number].T
            style = class_style(number, size=5)
            axes.plot(x, y, label=f"{called} {class_name}", markeredgewidth=0.3, **DOTS, **style)
        largest_to_show = largest[name] if zoom else max(largest.values())
        _centre_on_origin(axes, largest_to_show)
        axes.set_title(name)
        frame(axes)

    if has_legend:
        figure.legend(
            handles=all_axes[0].lines,
            loc="outside lower center",
            ncols=LEGEND_COLUMNS,
            markerscale=1.6,
        )
    panel_names = "; ".join(on_one_line(name) for name in planes)
    return figure, f"Scatters of the embeddings, with a marker for each {called}: {panel_names}."


def _centre_on_origin(axes: Axes, largest_coordinate: float) -> None:
    """Show a square around the origin that reaches a little past the largest coordinate."""
    reach = 1.05 * largest_coordinate
    if reach == 0:  # Every point is at the origin.
        reach = 1
    axes.set(aspect="equal", xlim=(-reach, reach), ylim=(-reach, reach))
