"""Histograms that compare positives with negatives, by distance or by score."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from helpers.draw.picture import GREEN, INK, canvas, picture
from helpers.numerics.arguments import Array

DISTANCE_BINS = 40
SCORE_BINS = 30
HEADROOM = 1.5  # The y axis is this many times the tallest bar, which leaves room for the legend.


@picture
def distances(title: str, positive: Array, negative: Array, threshold: float) -> tuple[Figure, str]:
    """Draw histograms of the distances within positive pairs and within negative pairs."""
    figure = canvas(title, width=5.2, height=2.9)
    description = plot_distances(figure.subplots(), positive, negative, threshold)
    return figure, description


@picture
def scores(title: str, positive: Array, hardest: Array) -> tuple[Figure, str]:
    """Draw histograms of the scores of each anchor's positive and of its hardest negative."""
    figure = canvas(title, width=5.8, height=2.9)
    axes = figure.subplots()
    edges = np.histogram_bin_edges(np.append(positive, hardest), bins=SCORE_BINS)
    positive_counts = _count_in_bins(positive, edges)
    hardest_counts = _count_in_bins(hardest, edges)
    labels = ("positive", "hardest negative")
    _plot_histograms(axes, edges, positive_counts, hardest_counts, labels)
    axes.set(xlabel="score", ylabel="number of anchors")
    _add_legend(axes)
    return figure, "Histograms of the scores of positives and of hardest negatives."


def plot_distances(axes: Axes, positive: Array, negative: Array, threshold: float | None) -> str:
    """Draw the histograms of both kinds of pair's distances on `axes`, and return a description.

    If there is a `threshold`, the negative pairs that are closer than it are shaded grey.
    """
    farthest = max(positive.max(), negative.max())
    if threshold is not None:
        farthest = max(farthest, threshold)
    if farthest == 0:  # The bins need some width, even if all the points are in one place.
        farthest = 1
    edges = np.linspace(0, farthest, DISTANCE_BINS + 1)

    positive_counts = _count_in_bins(positive, edges)
    negative_counts = _count_in_bins(negative, edges)
    labels = ("positive pairs", "negative pairs")
    _plot_histograms(axes, edges, positive_counts, negative_counts, labels)
    description = "Histograms of the distances within positive pairs and within negative pairs"
    if threshold is not None:
        _shade_grey_pairs(axes, edges, negative_counts, threshold)
        description += f", with the negatives closer than {threshold:.3g} shaded"
    axes.set(xlabel="distance within the pair", ylabel="number of pairs")
    _add_legend(axes)
    return description + "."


def _count_in_bins(values: Array, edges: Array) -> Array:
    counts, _edges = np.histogram(values, bins=edges)
    return counts


def _plot_histograms(
    axes: Axes,
    edges: Array,
    positive_counts: Array,
    negative_counts: Array,
    labels: tuple[str, str],
) -> None:
    """Draw the positives filled in green, and the negatives as an outline."""
    positive_label, negative_label = labels
    axes.stairs(positive_counts, edges, fill=True, color=GREEN, alpha=0.55, label=positive_label)
    axes.stairs(negative_counts, edges, color=INK, linewidth=1.8, label=negative_label)
    tallest = max(positive_counts.max(), negative_counts.max())
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, HEADROOM * tallest))
    axes.yaxis.set_major_locator(MaxNLocator(nbins=4, integer=True))


def _shade_grey_pairs(axes: Axes, edges: Array, negative_counts: Array, threshold: float) -> None:
    """Fill the negatives' histogram up to the threshold, which may cut through a bin."""
    starts_below = edges[:-1] < threshold
    grey_counts = np.where(starts_below, negative_counts, 0)
    cut_edges = np.minimum(edges, threshold)
    axes.stairs(
        grey_counts, cut_edges, fill=True, facecolor="#555555", alpha=0.7, label="grey pairs"
    )
    axes.axvline(threshold, color=INK, linestyle="--", linewidth=1, label="threshold")


def _add_legend(axes: Axes) -> None:
    axes.legend(loc="upper left", ncols=2, frameon=True, edgecolor="none", framealpha=1)
