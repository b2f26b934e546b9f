"""Where training puts things: the cluster points as they move, and embeddings in the plane."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from helpers.draw.picture import GREY, LOOKS, canvas, frame, look, picture
from helpers.draw.scatter import scatter_legend, shade
from helpers.numerics.arguments import Array, as_array, as_classes, as_rows
from helpers.overlap import OverlapZone


@picture
def moving(
    title: str,
    paths: Mapping[str, Array],
    labels: Array,
    zone: OverlapZone,
    steps: int | Sequence[int],
) -> tuple[Figure, str]:
    """Each path, indexed [step, point], at one step; or a row for each path at several steps."""
    paths = {name: as_array(path, name, 3) for name, path in paths.items()}
    times = as_rows(np.ravel(steps), "steps", min(map(len, paths.values()))).tolist()
    stills = [(name, step) for name in paths for step in times]
    across = len(paths) if len(paths) < 4 else math.ceil(math.sqrt(len(paths)))
    columns = len(times) if len(times) > 1 else across
    rows = math.ceil(len(stills) / columns)
    side = min(4.2, 9.6 / columns, 6.8 / rows)
    width, height = max(7.4, side * columns + 0.5), (side + 0.25) * rows + 1.05
    figure = canvas(title, width, height, fitted=False)
    grid = figure.add_gridspec(rows, columns, wspace=0.04, hspace=0.35 / side)
    grid.update(left=0.45 / width, right=0.99, bottom=0.5 / height, top=1 - 0.75 / height)

    every = np.vstack([path.reshape(-1, 2) for path in paths.values()])  # one scale for all steps
    middle, reach = (every.max(0) + every.min(0)) / 2, 0.54 * np.ptp(every, axis=0).max()
    x, y = middle[:, None] + [-reach, reach]
    for place, (name, step) in enumerate(stills):
        axes, path = figure.add_subplot(grid[place]), paths[name]
        shade(axes, zone)
        classes, names = as_classes(labels, path.shape[1])
        for number, label in enumerate(names):
            own, style = path[:, classes == number], look(number, 1.55 * side + 0.8)
            trails = np.stack([own[0], own[step], own[0] * np.nan], axis=1).reshape(-1, 2)
            axes.plot(*trails.T, color=style["color"], lw=0.6, alpha=0.3)
            style |= {"ls": "", "mec": "white", "mew": 0.4, "zorder": 3}
            axes.plot(*own[step].T, label=f"cluster {label}", **style)
        axes.set(xlim=x, ylim=y, aspect="equal")
        frame(axes)
        axes.set_title(f"step {step}" if len(times) > 1 else name)
        axes.set_ylabel(name if len(times) > 1 and step == times[0] else "")
    axes.plot([], color=GREY, lw=0.8, label="trail")
    placing = {"loc": "lower center", "ncols": 8, "handlelength": 0.9, "fontsize": 9.5}
    scatter_legend(figure, axes, "overlap at step 0", **placing)
    at = ", ".join(map(str, times))
    return figure, f"Scatters of the points at step {at}, with trails, for: {'; '.join(paths)}."


@picture
def embeddings(
    title: str,
    planes: Mapping[str, Array],
    labels: Array,
    called: str = "digit",
    *,
    zoom: bool = False,
) -> tuple[Figure, str]:
    """A scatter for each array of 2-D places, on one scale unless `zoom` fits each to its panel.

    `called` names a class in the key. Past 25 classes the markers repeat, and there is no key.
    """
    planes = {name: as_array(plane, name, 2) for name, plane in planes.items()}
    if any(plane.shape[1] != 2 for plane in planes.values()):
        raise ValueError("each plane must be (x, y) rows: use principal_plane(embeddings)")
    classes, names = as_classes(labels, min(map(len, planes.values())))
    key = math.ceil(len(names) / 5) if len(names) <= LOOKS else 0  # its number of lines
    side, widest = min(3.6, 10 / len(planes)), max(abs(plane).max() for plane in planes.values())
    title += " (each panel zoomed to fit)" * zoom
    figure = canvas(title, max(7, side * len(planes)), side + 0.9 + 0.2 * key)
    row = figure.subplots(1, len(planes), squeeze=False)[0]
    for axes, (name, plane) in zip(row, planes.items()):
        for number, label in enumerate(names):
            style = {"ls": "", "mec": "white", "mew": 0.3, **look(number, 5)}
            axes.plot(*plane[classes == number].T, label=f"{called} {label}", **style)
        reach = 1.05 * (abs(plane).max() if zoom else widest) or 1
        axes.set(title=name, aspect="equal", xlim=(-reach, reach), ylim=(-reach, reach))
        frame(axes)
    if key:
        figure.legend(handles=row[0].lines, loc="outside lower center", ncols=5, markerscale=1.6)
    panels = "; ".join(name.replace("\n", ", ") for name in planes)
    return figure, f"Scatters of the embeddings, with a marker for each {called}: {panels}."
