"""A graph of nodes and edges, with some pairs of nodes picked out."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from helpers.draw.picture import CENTRED, canvas, class_style, picture, role_style
from helpers.numerics.arguments import Array


@picture
def graph(
    title: str, places: Array, edges: Array, labels: Array, marked: Mapping[str, tuple[int, int]]
) -> tuple[Figure, str]:
    """Draw a graph whose nodes are at the (x, y) in `places`. Each edge is two nodes' numbers.

    `marked` maps some of the `ROLES` to a pair of nodes, which are joined in that role's style.
    """
    places = np.asarray(places)
    figure = canvas(title, width=9.8, height=5.3)
    axes = figure.subplots()
    axes.add_collection(LineCollection(list(places[edges]), color="#CCCCCC", linewidth=1))
    _plot_nodes(axes, places, np.asarray(labels))

    pair_names = []
    for role, (first, second) in marked.items():
        pair_name = f"{role}: {first} and {second}"
        x, y = places[[first, second]].T
        axes.plot(x, y, label=pair_name, linewidth=3, **role_style(role))
        pair_names.append(pair_name)

    axes.set(aspect="equal")
    axes.set_axis_off()
    figure.legend(loc="outside right center", markerscale=0.6, handlelength=3, labelspacing=0.9)
    pairs = "; ".join(pair_names)
    return figure, f"A graph of {len(places)} nodes and {len(edges)} edges; {pairs}."


def _plot_nodes(axes: Axes, places: Array, labels: Array) -> None:
    """Draw each node as its faction's marker, with the node's number inside."""
    for number, label in enumerate(np.unique(labels)):
        x, y = places[labels == label].T
        style = class_style(number, size=16)
        axes.plot(x, y, linestyle="", zorder=3, label=f"faction {label}", **style)
    for node, (x, y) in enumerate(places):
        axes.text(x, y, str(node), color="white", size=9, weight="bold", **CENTRED)
