"""What training did: the scoreboard, and embeddings in the plane."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.draw.picture import COLOURS, GREY, INK, VERMILION, canvas, look, picture
from helpers.training.results import Measure, Result
from helpers.validate import Array, as_array


@picture
def scoreboard(title: str, results: Sequence[Result]) -> tuple[Figure, str]:
    """A row for each result and a dot for each seed. Baselines are grey, oracles are diamonds."""
    figure, told = canvas(title, 10.4, 1.1 + 0.38 * len(results)), []
    few, near, spread = row = figure.subplots(1, 3, sharey=True, width_ratios=[3, 2, 2])
    for y, result in enumerate(results):
        colour = VERMILION if result.collapsed else COLOURS[0] if result.runs else GREY
        marker = "D" if result.oracle else "o"
        for axes, measure in ((few, result.few_label), (near, result.neighbours)):
            axes.barh(y, measure.mean, 0.72, color=colour, alpha=0.2)
            _seeds(axes, y, measure, color=colour, marker=marker)
            _beside(axes, y, f"{measure}")
        told.append(f"{result.name}: few-label {result.few_label}, 5-NN {result.neighbours}")
        spread.plot([result.within.mean, result.between.mean], [y, y], color=colour, lw=1)
        _seeds(spread, y, result.within, color=colour, marker=">")
        _seeds(spread, y, result.between, color=colour, marker="<")
        _beside(spread, y, f"{result.within.mean:.2f} / {result.between.mean:.2f}")
        told[-1] += f", spread {result.within:.2f} within and {result.between:.2f} between"
        if result.collapsed:
            spread.text(0.15, y, "collapsed", color=VERMILION, weight="bold", va="center")
            told[-1] += ", collapsed"

    few.set_yticks(range(len(results)), [result.name for result in results])
    few.set(xlabel="few-label accuracy (%)", xlim=(0, 104), ylim=(len(results) - 0.5, -0.5))
    near.set(xlabel="5-NN accuracy (%)", xlim=(0, 104))
    spread.set(xlabel="spread: ▶ within, ◀ between")
    spread.set_xlim(-0.07, max(1.2, spread.get_xlim()[1]))
    for axes in row:
        axes.tick_params(axis="y", length=0)
    return figure, "Scoreboard, as mean ± standard deviation over seeds.\n" + ";\n".join(told) + "."


def _seeds(axes: Axes, y: int, measure: Measure, color: str, marker: str) -> None:
    n = len(measure.values)
    stacked = y + 0.7 * (np.arange(n) - (n - 1) / 2) / n
    axes.plot(
        measure.values, stacked, ls="", color=color, marker=marker, ms=5, mec="white", mew=0.4
    )


def _beside(axes: Axes, y: int, text: str) -> None:
    axes.text(
        1.02, y, text, transform=axes.get_yaxis_transform(), va="center", color=INK, size=10.5
    )


@picture
def embeddings(title: str, planes: Mapping[str, Array], labels: Array) -> tuple[Figure, str]:
    """A scatter for each array of 2-D places, on one scale, with a marker for each digit."""
    figure = canvas(title, 10, 2.1 + 8.6 / max(len(planes), 3))
    planes = {name: as_array(plane, name, 2) for name, plane in planes.items()}
    labels, reach = np.asarray(labels), max(1.25, *(1.05 * abs(p).max() for p in planes.values()))
    row = figure.subplots(1, len(planes), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (name, plane) in zip(row, planes.items()):
        for number, label in enumerate(np.unique(labels)):
            axes.plot(
                *plane[labels == label].T,
                ls="",
                mec="white",
                mew=0.3,
                label=f"digit {label}",
                **look(number, 5),
            )
        axes.set(title=name, aspect="equal", xlabel="first direction")
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
        axes.locator_params(nbins=3)
    row[0].set_ylabel("second direction")
    figure.legend(
        *row[0].get_legend_handles_labels(), loc="outside lower center", ncols=10, markerscale=1.6
    )
    panels = "; ".join(name.replace("\n", ", ") for name in planes)
    return figure, f"Scatters of held-out digits in the embedding: {panels}."
