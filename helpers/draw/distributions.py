"""Histograms of positives beside negatives."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from helpers.draw.picture import GREEN, INK, canvas, picture
from helpers.numerics.arguments import Array


def histograms(axes: Axes, positive: Array, negative: Array, threshold: float | None) -> str:
    """Draw the distances within each kind of pair on `axes`, and describe them."""
    edges = np.linspace(0, max(positive.max(), negative.max(), threshold or 0) or 1, 41)
    counts = _pair(axes, edges, positive, negative, "positive pairs", "negative pairs")
    told = "Histograms of the distances within positive pairs and within negative pairs"
    if threshold is not None:
        grey, cut_off = counts * (edges[:-1] < threshold), np.minimum(edges, threshold)
        axes.stairs(grey, cut_off, fill=True, fc="#555555", alpha=0.7, label="grey pairs")
        axes.axvline(threshold, color=INK, ls="--", lw=1, label="threshold")
        told += f", with the negatives closer than {threshold:.3g} shaded"
    axes.set(xlabel="distance within the pair", ylabel="number of pairs")
    axes.legend(loc="upper left", ncols=2, frameon=True, edgecolor="none", framealpha=1)
    return told + "."


def _pair(axes: Axes, edges: Array, positive: Array, negative: Array, *names: str) -> Array:
    first, second = (np.histogram(values, edges)[0] for values in (positive, negative))
    axes.stairs(first, edges, fill=True, color=GREEN, alpha=0.55, label=names[0])
    axes.stairs(second, edges, color=INK, lw=1.8, label=names[1])
    axes.set(xlim=edges[[0, -1]], ylim=(0, 1.5 * max(first.max(), second.max())))
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    return second


@picture
def distances(title: str, positive: Array, negative: Array, threshold: float) -> tuple[Figure, str]:
    """The histograms of distances alone."""
    figure = canvas(title, 5.2, 2.9)
    return figure, histograms(figure.subplots(), positive, negative, threshold)


@picture
def scores(title: str, positive: Array, hardest: Array) -> tuple[Figure, str]:
    """Histograms of the positives' scores and the hardest negatives'."""
    figure = canvas(title, 5.8, 2.9)
    axes, edges = figure.subplots(), np.histogram_bin_edges(np.append(positive, hardest), 30)
    _pair(axes, edges, positive, hardest, "positive", "hardest negative")
    axes.set(xlabel="score", ylabel="number of anchors")
    axes.legend(loc="upper left", ncols=2, frameon=True, edgecolor="none", framealpha=1)
    return figure, "Histograms of the scores of positives and of hardest negatives."
