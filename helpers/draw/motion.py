"""The cluster points as training moves them, over the overlap zone where they began."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from helpers.draw.picture import GREY, canvas, look, picture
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
    margins = {
        "left": 0.45 / width,
        "right": 0.99,
        "bottom": 0.5 / height,
        "top": 1 - 0.75 / height,
    }
    grid = figure.add_gridspec(rows, columns, wspace=0.04, hspace=0.35 / side, **margins)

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
        axes.set(xlim=x, ylim=y, xticks=[], yticks=[], aspect="equal")
        axes.spines[:].set(visible=True, color="#CCCCCC")
        axes.set_title(f"step {step}" if len(times) > 1 else name)
        axes.set_ylabel(name if len(times) > 1 and step == times[0] else "")
    axes.plot([], color=GREY, lw=0.8, label="trail")
    scatter_legend(figure, axes, loc="lower center", ncols=8, handlelength=0.9, fontsize=9.5)
    at = ", ".join(map(str, times))
    return figure, f"Scatters of the points at step {at}, with trails, for: {'; '.join(paths)}."
