"""Figures of the clusters in the plane: their pairs, the pairs' distances, and an anchor's push."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from helpers.draw.distributions import plot_distances
from helpers.draw.picture import GREY, INK, VERMILION, canvas, picture, row_of_axes
from helpers.draw.scatter import add_legend, plot_clusters
from helpers.numerics.arguments import Array
from helpers.overlap import OverlapZone

WHOLE_PUSH_AREA = 3000  # A disc that had all of the push would have this area, in square points.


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
    """Draw the points over their clusters' overlap zone.

    To join pairs of rows with lines, pass them as `positive`, `negative`, `grey`, `false` or
    `hardest`. If `shown` is given, the points in all other rows are faded. The point in row
    `anchor` gets a star.
    """
    figure = canvas(title, width=8.5, height=6.3, fitted=False)
    axes = figure.add_axes((0.06, 0.085, 0.66, 0.84))  # left, bottom, width and height
    description = plot_clusters(axes, points, labels, zone, pairs=pairs, shown=shown, anchor=anchor)
    add_legend(figure, axes, loc="center right", labelspacing=0.8)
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
    """Draw the points and pairs as `clusters` does, beside histograms of the pairs' distances.

    If there is a `threshold`, the negative pairs that are closer than it are shaded grey.
    """
    figure = canvas(title, width=9.6, height=5, fitted=False)
    left = figure.add_axes((0.05, 0.22, 0.39, 0.69))  # left, bottom, width and height
    right = figure.add_axes((0.53, 0.22, 0.45, 0.69))
    left_description = plot_clusters(left, points, labels, zone, pairs=pairs)
    add_legend(figure, left, loc="lower center", ncols=5)
    right_description = plot_distances(right, positive_distances, negative_distances, threshold)
    return figure, f"{left_description} {right_description}"


@picture
def pushes(
    title: str,
    points: Array,
    labels: Array,
    zone: OverlapZone,
    anchor: int,
    shares: Mapping[str, Array],
) -> tuple[Figure, str]:
    """Show how the push from the point in row `anchor` is shared among its negatives.

    `shares` maps each panel's name to every point's share, which is drawn as the area of a disc.
    """
    is_false_negative = np.equal(labels, labels[anchor])
    figure = canvas(title, width=10, height=4.8)
    all_axes = row_of_axes(figure, len(shares))
    only_anchor = np.array([anchor])
    for axes, (name, point_shares) in zip(all_axes, shares.items()):
        plot_clusters(axes, points, labels, zone, pairs={}, shown=only_anchor, anchor=anchor)
        _plot_discs(axes, points, point_shares, is_false_negative)
        axes.set_title(name)
        axes.label_outer()

    last_axes = all_axes[-1]
    _name_discs_for_legend(last_axes)
    add_legend(figure, last_axes, loc="outside lower center", ncols=5)
    panel_names = "; ".join(name.replace("\n", ": ") for name in shares)
    return figure, f"Cluster scatters with discs that show each negative's share. {panel_names}."


def _plot_discs(axes: Axes, points: Array, shares: Array, is_false_negative: Array) -> None:
    """A false negative's disc is vermilion and has an outline. The others are plain grey."""
    colours = np.where(is_false_negative, VERMILION, "black")
    axes.scatter(
        points[:, 0],
        points[:, 1],
        s=WHOLE_PUSH_AREA * shares,
        facecolor=[to_rgba(colour, alpha=0.5) for colour in colours],
        edgecolor=INK,
        linewidth=np.where(is_false_negative, 0.5, 0),
        zorder=4,  # above the points, and below the anchor's star
    )


def _name_discs_for_legend(axes: Axes) -> None:
    """A plot of no points draws nothing, but still gets an entry in the legend."""
    axes.plot(
        [],
        "o",
        markersize=12,
        color=GREY,
        markeredgecolor="none",
        label="push on a true negative",
    )
    axes.plot(
        [],
        "o",
        markersize=12,
        color=VERMILION,
        alpha=0.6,
        markeredgecolor=INK,
        label="push on a false negative",
    )
