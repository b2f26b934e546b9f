"""Line charts and bar charts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from helpers.draw.picture import (
    GREY,
    VERMILION,
    canvas,
    class_style,
    on_one_line,
    picture,
    role_style,
    row_of_axes,
)
from helpers.training.results import Measure

LINE_STYLES = ("-", "--", "-.", ":")
MAX_MARKED_POINTS = 12  # With more x values than this, markers would hide the lines.
MAX_TICKS = 12  # About this many labels fit along the x axes of a whole figure.
MAX_DESCRIBED_POINTS = 8  # Alt text lists this many points of each line.


@dataclass(frozen=True)
class Panel:
    """One set of axes. A line's values are numbers, or Measures, whose seeds are drawn too."""

    xlabel: str
    x: Sequence[float]
    ylabel: str
    lines: Mapping[str, Sequence[Any]]  # each line's name, and its value at each x
    title: str = ""
    log: str = ""  # the axes that have a log scale: "x", "y" or "xy"
    ylim: tuple[float, float] | None = None  # widened if a value lies outside it
    levels: Mapping[str, float] = field(default_factory=dict)  # labelled horizontal lines
    roles: Mapping[str, str] = field(default_factory=dict)  # lines to draw as one of the `ROLES`


@picture
def chart(title: str, *panels: Panel) -> tuple[Figure, str]:
    """Draw a line chart for each panel, side by side."""
    width = 6.6 + 1.9 * min(len(panels), 2)  # Further panels must share the width of two.
    figure = canvas(title, width, height=4.2)
    all_axes = row_of_axes(figure, len(panels), gridspec_kw={"wspace": 0.08})
    for axes, panel in zip(all_axes, panels):
        _set_up_axes(axes, panel, panel_count=len(panels))
        _plot_lines(axes, panel)
        _plot_levels(axes, panel, room_beside=len(panels) <= 2)
        _show_every_value(axes, panel)
    _add_legends(figure, panels)
    return figure, "".join(_describe_panel(panel) for panel in panels)


def _set_up_axes(axes: Axes, panel: Panel, *, panel_count: int) -> None:
    """Set the labels, scales, ticks and grid."""
    if not isinstance(panel.log, str):
        raise TypeError(f'log must be "x", "y" or "xy", not {panel.log!r}')
    axes.set(xlabel=panel.xlabel, ylabel=panel.ylabel, title=panel.title)
    if "x" in panel.log:
        axes.set_xscale("log")
        _use_plain_ticks(axes.xaxis)
    if "y" in panel.log:
        axes.set_yscale("log")
        _use_plain_ticks(axes.yaxis)
    if _has_few_points(panel):
        stride = math.ceil(len(panel.x) * panel_count / MAX_TICKS)
        axes.set_xticks(panel.x[::stride])
    axes.grid(axis="y", color="#EEEEEE")


def _use_plain_ticks(axis: Axis) -> None:
    """Label a log axis with ordinary numbers, such as 100 for 10², and drop its minor ticks."""
    axis.set_major_formatter(lambda value, _position: _short_text(value))
    axis.set_minor_locator(NullLocator())


def _has_few_points(panel: Panel) -> bool:
    return len(panel.x) <= MAX_MARKED_POINTS


def _plot_lines(axes: Axes, panel: Panel) -> None:
    """Plot each line. A line of Measures goes through their means, with the seeds drawn faintly."""
    x = np.asarray(panel.x)
    for number, name in enumerate(panel.lines):
        values = list(panel.lines[name])
        style = _line_style(panel, name, number)
        if isinstance(values[0], Measure):
            seeds = [measure.values for measure in values]
            dots_or_lines = "." if _has_few_points(panel) else "-"
            axes.plot(x, seeds, dots_or_lines, color=style["color"], alpha=0.3, linewidth=1)
        means = [value.mean if isinstance(value, Measure) else value for value in values]
        axes.plot(x, means, label=name, linewidth=2, **style)


def _line_style(panel: Panel, name: str, number: int) -> dict[str, Any]:
    """A line's style follows from its number in the panel, unless it was given a role."""
    marker_size = 5.5 if _has_few_points(panel) else 0
    style = class_style(number, size=marker_size)
    style["linestyle"] = LINE_STYLES[number % len(LINE_STYLES)]
    if name in panel.roles:
        style.update(role_style(panel.roles[name]))
    return style


def _plot_levels(axes: Axes, panel: Panel, *, room_beside: bool) -> None:
    """Draw each level as a dashed line. Its name goes beside the panel, or else under the line."""
    # In these coordinates y is a value, and x runs from 0 to 1 across the panel.
    coordinates = axes.get_yaxis_transform()
    for name, y in panel.levels.items():
        axes.axhline(y, color=GREY, linewidth=1, linestyle="--", zorder=1)
        if room_beside:
            axes.text(1.01, y, name, transform=coordinates, va="center", size=10)
        else:
            axes.annotate(
                name,
                xy=(1, y),
                xycoords=coordinates,
                xytext=(0, -4),
                textcoords="offset points",
                ha="right",
                va="top",
            )


def _show_every_value(axes: Axes, panel: Panel) -> None:
    """Refuse a value that a log scale would hide, and widen `ylim` to take in all the others."""
    plotted = axes.dataLim
    if "x" in panel.log and plotted.xmin <= 0:
        raise ValueError(f"a log x axis cannot show {plotted.xmin:g}")
    if "y" in panel.log and plotted.ymin <= 0:
        raise ValueError(f"a log y axis cannot show {plotted.ymin:g}")
    if panel.ylim:
        bottom = min(panel.ylim[0], plotted.ymin)
        top = max(panel.ylim[1], plotted.ymax)
        axes.set_ylim(bottom, top)


def _add_legends(figure: Figure, panels: Sequence[Panel]) -> None:
    """Give a legend to each panel of several lines, or share one if all have the same lines."""
    needing_legend = [axes for axes in figure.axes if _count_named_lines(axes) > 1]
    if not needing_legend:
        return
    same_lines = all(list(panel.lines) == list(panels[0].lines) for panel in panels)
    if same_lines:
        handles, labels = needing_legend[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=4, handlelength=3)
        return
    for axes in needing_legend:
        axes.legend(handlelength=3, frameon=True, edgecolor="none", framealpha=0.9)


def _count_named_lines(axes: Axes) -> int:
    _handles, labels = axes.get_legend_handles_labels()
    return len(labels)


def _describe_panel(panel: Panel) -> str:
    parts = []
    if panel.title:
        parts.append(on_one_line(panel.title))
    for name, values in panel.lines.items():
        parts.append(f"{name}: {_describe_points(np.asarray(panel.x), list(values))}")
    for name, y in panel.levels.items():
        parts.append(f"level of {_short_text(y)}, {name}")
    return f"\nLine chart of {panel.ylabel} against {panel.xlabel}. {'; '.join(parts)}."


def _describe_points(x: np.ndarray, values: Sequence[Any]) -> str:
    """List a few evenly spaced points of a line, from its first to its last."""
    count = min(len(x), MAX_DESCRIBED_POINTS)
    chosen = np.linspace(0, len(x) - 1, count).round().astype(int)
    return ", ".join(f"at {_short_text(x[i])} {_short_text(values[i])}" for i in chosen)


def _short_text(value: float | Measure) -> str:
    """Write a value with about three significant digits."""
    if isinstance(value, Measure):
        decimals = 1 if abs(value.mean) >= 10 else 2
        return f"{value:.{decimals}f}"
    if abs(value) >= 100:
        return f"{value:,.0f}"
    rounded = round(float(value), 4)
    return f"{rounded:z.3g}"  # The z writes -0 as 0.


@picture
def bars(title: str, panels: Mapping[str, Mapping[str, float]]) -> tuple[Figure, str]:
    """Draw rates from 0 to 1 as horizontal bars. `panels` is {panel's name: {bar's name: rate}}."""
    figure = canvas(title, width=9, height=3.2)
    all_axes = row_of_axes(figure, len(panels), sharex=True, sharey=True)

    # Bars with the same name are on the same row in every panel.
    row_of: dict[str, int] = {}
    for rates in panels.values():
        for bar_name in rates:
            row_of.setdefault(bar_name, len(row_of))
    all_axes[0].set_yticks(range(len(row_of)), labels=[str(bar_name) for bar_name in row_of])
    first_row_on_top = (len(row_of) - 0.5, -0.5)

    descriptions = []
    for axes, (name, rates) in zip(all_axes, panels.items()):
        rows = [row_of[bar_name] for bar_name in rates]
        percentages = [100 * rate for rate in rates.values()]
        rectangles = axes.barh(rows, percentages, color=VERMILION)
        axes.bar_label(rectangles, fmt="{:.0f}%", padding=3)
        axes.set(xlabel=f"{name} (%)", ylim=first_row_on_top, xmargin=0.15)

        listed = ", ".join(f"{bar_name} {rate:.0%}" for bar_name, rate in rates.items())
        descriptions.append(f"Bars of {name}: {listed}.")
    return figure, " ".join(descriptions)
