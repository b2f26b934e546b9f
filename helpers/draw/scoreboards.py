"""What training did: a row for each result, and a dot for each seed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.draw.picture import COLOURS, GREY, INK, VERMILION, canvas, picture
from helpers.training.results import Measure, Result
from helpers.training.scores import SCORES

STRIPE_COLOUR = "#EEEEEE"
SEEDS_HEIGHT = 0.5  # the share of a row's height over which its seeds' dots are stacked
# The figure's size, in inches.
BASE_WIDTH = 6
PANEL_WIDTH = 2
MAX_WIDTH = 10.4
BASE_HEIGHT = 1.15
ROW_HEIGHT = 0.42
CAVEAT_LINE_HEIGHT = 0.22


@dataclass(frozen=True)
class Cell:
    """The place where one result's row crosses one panel."""

    axes: Axes
    y: int
    result: Result


@dataclass(frozen=True)
class PanelKind:
    """One thing that a scoreboard can show."""

    axis_label: str
    draw_cell: Callable[[Cell], str]  # returns the cell in words, or "" if it has nothing to show


def panel_kinds() -> dict[str, PanelKind]:
    """Every panel by name: one for each declared score, and three that describe the training."""
    kinds = {}
    for key, score in SCORES.items():
        kinds[key] = PanelKind(score.axis_label, partial(_draw_score, key))
    kinds["spread"] = PanelKind("spread: ▶ within, ◀ between", _draw_spread)
    kinds["false_share"] = PanelKind("false negatives (%)", _draw_false_share)
    kinds["loss"] = PanelKind("final loss", _draw_loss)
    return kinds


@picture
def scoreboard(
    title: str, results: Sequence[Result], *show: str, target: float | None = None
) -> tuple[Figure, str]:
    """A row for each result and a dot for each seed. Baselines are grey, oracles are diamonds.

    `show` names the panels, by default the scores and the spread. `target` is a score to beat,
    which is drawn as a line in the first panel.
    """
    results = list(results) if np.iterable(results) else []
    if not results or not all(isinstance(result, Result) for result in results):
        raise TypeError("results must be one flat list, such as [*experiment.baselines, result]")
    if not show:
        show = (*results[0].score_keys, "spread")
    _check_panels(show, results[-1])

    caveat = max(result.caveat for result in results)  # any caveat sorts after the empty one
    figure = _empty_figure(title, caveat, rows=len(results), panels=len(show))
    panels = figure.subplots(1, len(show), sharey=True, squeeze=False)[0]
    words_by_panel = [_draw_panel(axes, key, results) for axes, key in zip(panels, show)]
    row_labels = [result.label(separator="\n") for result in results]
    panels[0].set_yticks(range(len(results)), row_labels)
    if target is not None:
        panels[0].axvline(target, color=INK, lw=1.2, ls="--")
        panels[0].text(target, -0.5, f"to beat: {target:g}", ha="center", va="bottom", size=10)
    return figure, _describe(results, words_by_panel, caveat)


def _check_panels(show: Sequence[str], result: Result) -> None:
    """Raise an error if a panel does not exist, or is for a score that the result lacks."""
    names = list(panel_kinds())
    for key in show:
        if key not in names:
            raise ValueError(f"no panel is called {key!r}; choose from {names}")
    for key in show:
        if key in SCORES and key not in result.score_keys:
            raise ValueError(f"these results have no {key!r}; their scores are {result.score_keys}")


def _empty_figure(title: str, caveat: str, *, rows: int, panels: int) -> Figure:
    width = min(MAX_WIDTH, BASE_WIDTH + PANEL_WIDTH * panels)
    height = BASE_HEIGHT + ROW_HEIGHT * rows + CAVEAT_LINE_HEIGHT * len(caveat.splitlines())
    figure = canvas(title, width, height)
    if caveat:
        figure.supxlabel(caveat, size=10, style="italic")
    return figure


def _draw_panel(axes: Axes, key: str, results: Sequence[Result]) -> list[str]:
    """Draw one panel, with the first result at the top. Returns each row's cell in words."""
    kind = panel_kinds()[key]
    words = []
    for y, result in enumerate(results):
        axes.axhline(y, color=STRIPE_COLOUR, lw=14, zorder=0)
        words.append(kind.draw_cell(Cell(axes, y, result)))
    if key in SCORES:
        _draw_raw_levels(axes, key, results)
    axes.set(xlabel=kind.axis_label, ylim=(len(results) - 0.5, -0.5), xmargin=0.07)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return words


def _draw_raw_levels(axes: Axes, key: str, results: Sequence[Result]) -> None:
    """A dotted line at the raw input's score, which training ought to beat."""
    levels = {result.raw.measures[key].mean for result in results if result.raw}
    for level in levels:
        if level >= axes.dataLim.xmin:  # a line to the left of every dot would squeeze the dots
            axes.axvline(level, color=GREY, lw=1, ls=":")


def _describe(results: Sequence[Result], words_by_panel: list[list[str]], caveat: str) -> str:
    """The scoreboard's alt text, with a line for each result."""
    lines = []
    for y, result in enumerate(results):
        cells = [words[y] for words in words_by_panel if words[y]]
        line = f"{result.label()}: {', '.join(cells)}"
        lines.append(line.replace("\n", " "))
    table = ";\n".join(lines)
    return f"Scoreboard, as mean ± standard deviation over seeds.\n{table}. {caveat}".strip()


# Each kind of cell.


def _draw_score(key: str, cell: Cell) -> str:
    measure = cell.result.measures[key]
    words = f"{SCORES[key].name} {measure}"
    _draw_seeds(cell, measure, _marker(cell.result))
    if cell.result.worse_than_raw(key):
        _write_beside(cell, f"{measure}\nworse than raw", colour=VERMILION)
        return f"{words} (worse than raw)"
    _write_beside(cell, f"{measure}")
    return words


def _draw_spread(cell: Cell) -> str:
    within = cell.result.within
    between = cell.result.between
    cell.axes.plot([within.mean, between.mean], [cell.y, cell.y], color=_colour(cell.result), lw=1)
    _draw_seeds(cell, within, marker=">")
    _draw_seeds(cell, between, marker="<")
    _write_beside(cell, f"{within.mean:.2f} / {between.mean:.2f}")
    return f"spread {within:.2f} within and {between:.2f} between"


def _draw_false_share(cell: Cell) -> str:
    if not cell.result.runs:  # a baseline met no negatives
        return ""
    share = cell.result.false_share
    text = f"{share.mean:.0f}%"
    _draw_seeds(cell, share, _marker(cell.result))
    _write_beside(cell, text)
    return f"false negatives {text}"


def _draw_loss(cell: Cell) -> str:
    if not cell.result.took_steps:
        return ""
    loss = cell.result.loss
    text = f"{loss.mean:.2f}"
    _draw_seeds(cell, loss, _marker(cell.result))
    _write_beside(cell, text)
    return f"final loss {text}"


# What the cells are made of.


def _colour(result: Result) -> str:
    if result.warning:
        return VERMILION
    if result.runs:
        return COLOURS[0]
    return GREY


def _marker(result: Result) -> str:
    """A diamond for an oracle, and otherwise a circle."""
    return "D" if result.oracle else "o"


def _draw_seeds(cell: Cell, measure: Measure, marker: str) -> None:
    """A dot for each seed. They are stacked, so that equal values do not hide each other."""
    seeds = len(measure.values)
    places_from_middle = np.arange(seeds) - (seeds - 1) / 2
    heights = cell.y + SEEDS_HEIGHT * places_from_middle / seeds
    colour = _colour(cell.result)
    cell.axes.plot(measure.values, heights, marker, color=colour, ms=6.5, mec="white", mew=0.4)


def _write_beside(cell: Cell, text: str, colour: str = INK) -> None:
    """Write just to the right of the panel, at the cell's height."""
    cell.axes.text(
        1.02,
        cell.y,
        text,
        transform=cell.axes.get_yaxis_transform(),  # x runs from 0 to 1 across the panel
        va="center",
        color=colour,
        size=10,
        linespacing=0.95,
    )
