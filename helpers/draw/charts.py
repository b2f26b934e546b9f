"""Line charts and bar charts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from helpers.draw.picture import GREY, VERMILION, canvas, look, picture, role
from helpers.training.results import Measure

DASHES = ("-", "--", "-.", ":")
FEW = 12  # a line with more points than this goes without markers


@dataclass(frozen=True)
class Panel:
    """One set of axes. A line's values are numbers, or Measures, whose seeds are drawn too."""

    xlabel: str
    x: Sequence[float]
    ylabel: str
    lines: Mapping[str, Sequence[Any]]
    title: str = ""
    log: str = ""  # "x", "y" or "xy"
    ylim: tuple[float, float] | None = None
    levels: Mapping[str, float] = field(default_factory=dict)  # labelled horizontal lines
    roles: Mapping[str, str] = field(default_factory=dict)  # lines to draw as one of the `ROLES`


@picture
def chart(title: str, *panels: Panel) -> tuple[Figure, str]:
    """Line charts side by side."""
    figure, told = canvas(title, 6.6 + 1.9 * min(len(panels), 2), 4.2), []
    row = figure.subplots(1, len(panels), squeeze=False, gridspec_kw={"wspace": 0.08})[0]
    for axes, panel in zip(row, panels):
        _frame(axes, panel, len(panels))
        drawn = [*_lines(axes, panel), *_levels(axes, panel, beside=len(panels) < 3)]
        parts = "; ".join(filter(None, [panel.title.replace("\n", ", "), *drawn]))
        _fit(axes, panel)
        told.append(f"\nLine chart of {panel.ylabel} against {panel.xlabel}. {parts}.")
    keyed = [axes for axes in figure.axes if len(axes.get_legend_handles_labels()[1]) > 1]
    if keyed and len({tuple(panel.lines) for panel in panels}) == 1:
        keys = keyed[0].get_legend_handles_labels()
        figure.legend(*keys, loc="outside lower center", ncols=4, handlelength=3)
    else:
        for axes in keyed:
            axes.legend(handlelength=3, frameon=True, edgecolor="none", framealpha=0.9)
    return figure, "".join(told)


def _frame(axes: Axes, panel: Panel, panels: int) -> None:
    if not isinstance(panel.log, str):
        raise TypeError(f'log must be "x", "y" or "xy", not {panel.log!r}')
    axes.set(xlabel=panel.xlabel, ylabel=panel.ylabel, title=panel.title)
    for letter, axis in (("x", axes.xaxis), ("y", axes.yaxis)):
        if letter in panel.log:
            axes.set(**{f"{letter}scale": "log"})
            axis.set_major_formatter(lambda value, _: _short(value))
            axis.set_minor_locator(NullLocator())
    if len(panel.x) <= FEW:
        axes.set_xticks(panel.x[:: math.ceil(len(panel.x) * panels / 12)])
    axes.grid(axis="y", color="#EEEEEE")


def _fit(axes: Axes, panel: Panel) -> None:
    """Leave no value off the chart."""
    for letter, least in zip("xy", axes.dataLim.min):
        if letter in panel.log and least <= 0:
            raise ValueError(f"a log {letter} axis cannot show {least:g}")
    if panel.ylim:
        axes.set_ylim(min(panel.ylim[0], axes.dataLim.ymin), max(panel.ylim[1], axes.dataLim.ymax))


def _lines(axes: Axes, panel: Panel) -> list[str]:
    x, told = np.asarray(panel.x), []
    some = np.unique(np.linspace(0, len(x) - 1, min(len(x), 8)).round().astype(int))
    for number, (name, values) in enumerate(panel.lines.items()):
        style = look(number, 5.5 * (len(x) <= FEW))
        style["linestyle"] = DASHES[number % 4]
        style |= role(panel.roles[name]) if name in panel.roles else {}
        values = list(values)
        if isinstance(values[0], Measure):
            seeds, faint = [value.values for value in values], "." if len(x) <= FEW else "-"
            axes.plot(x, seeds, faint, color=style["color"], alpha=0.3, lw=1)
        axes.plot(
            x, [v.mean if isinstance(v, Measure) else v for v in values], label=name, lw=2, **style
        )
        told.append(f"{name}: " + ", ".join(f"at {_short(x[i])} {_short(values[i])}" for i in some))
    return told


def _levels(axes: Axes, panel: Panel, beside: bool) -> list[str]:
    told = []
    for name, y in panel.levels.items():
        axes.axhline(y, color=GREY, lw=1, ls="--", zorder=1)
        across = axes.get_yaxis_transform()
        if beside:
            axes.text(1.01, y, name, transform=across, va="center", size=10)
        else:
            axes.annotate(name, (1, y), (0, -4), across, "offset points", ha="right", va="top")
        told.append(f"level of {_short(y)}, {name}")
    return told


def _short(value: float | Measure) -> str:
    if isinstance(value, Measure):
        return format(value, ".1f" if abs(value.mean) >= 10 else ".2f")
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(float(value), 4):z.3g}"


@picture
def bars(title: str, panels: Mapping[str, Mapping[str, float]]) -> tuple[Figure, str]:
    """Horizontal bars of rates from 0 to 1: a panel for each key, a bar for each inner key."""
    figure, told = canvas(title, 9, 3.2), []
    row = figure.subplots(1, len(panels), sharex=True, sharey=True, squeeze=False)[0]
    keys = list(dict.fromkeys(key for rates in panels.values() for key in rates))
    row[0].set_yticks(range(len(keys)), map(str, keys))
    for axes, (name, rates) in zip(row, panels.items()):
        widths = [100 * rate for rate in rates.values()]
        drawn = axes.barh([keys.index(key) for key in rates], widths, color=VERMILION)
        axes.bar_label(drawn, fmt="{:.0f}%", padding=3)
        axes.set(xlabel=f"{name} (%)", ylim=(len(keys) - 0.5, -0.5), xmargin=0.15)
        told.append(f"Bars of {name}: " + ", ".join(f"{k} {v:.0%}" for k, v in rates.items()) + ".")
    return figure, " ".join(told)
