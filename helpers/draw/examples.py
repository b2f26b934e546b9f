"""Pairs in a domain's own form: images, sentences, film strips and the graph."""

import textwrap
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from helpers.draw.picture import CENTRED, ROLES, canvas, frame, look, picture, role
from helpers.numerics.arguments import Array


@picture
def examples(
    title: str, rows: Mapping[str, Sequence[tuple[str, Array | str]]]
) -> tuple[Figure, str]:
    """A grid of (caption, item). An item is a text, an image, or a flat square of pixels.

    Give one of the `ROLES` as the caption to frame the item in that role's style.
    """
    columns = max(map(len, rows.values()))
    all_text = all(isinstance(item, str) for row in rows.values() for _, item in row)
    captioned = any(caption for row in rows.values() for caption, _ in row)
    shapes = [np.shape(item) for row in rows.values() for _, item in row]
    tall = max(shape[0] / shape[1] if len(shape) > 1 else 1 for shape in shapes)
    height = 1.25 if all_text else min(1.85, 0.3 * captioned + 0.1 + 7.5 * tall / columns)
    width = 9.6 if all_text else min(10, 1.6 + 1.8 * columns)
    figure, told = canvas(title, width, 0.5 + height * len(rows)), []
    for line, (name, row) in zip(figure.subplots(len(rows), columns, squeeze=False), rows.items()):
        label = textwrap.fill(name, 12)
        line[0].set_ylabel(label, rotation=0, ha="right", va="center", labelpad=10)
        for axes in line[len(row) :]:
            axes.set_axis_off()
        for axes, (caption, item) in zip(line, row):
            if isinstance(item, str):
                text = textwrap.fill(item, 30 if all_text else 13)
                axes.text(0.5, 0.5, text, **CENTRED)
                axes.set_box_aspect(0.32 if all_text else 1)
            else:
                _image(axes, np.asarray(item))
            axes.set_title(textwrap.fill(caption, 100 // columns + 1), size=10.5)
            frame(axes, **ROLES[caption] | {"linewidth": 3} if caption in ROLES else {})
        items = [f'{c} "{i}"' if isinstance(i, str) else c for c, i in row if c]
        told.append(f"{name}: {', '.join(items) or f'{len(row)} images'}.".replace("\n", " "))
    return figure, " ".join(told)


def _image(axes: Axes, pixels: Array) -> None:
    """Ink runs from 0 to 1, give or take some noise. Any other range is stretched to fit."""
    image = pixels.reshape(round(pixels.size**0.5), -1) if pixels.ndim == 1 else pixels
    low, high = (0, 1) if image.min() > -0.5 and image.max() < 1.5 else (image.min(), image.max())
    axes.imshow(np.clip((image - low) / (float(high - low) or 1), 0, 1), "gray_r", vmin=0, vmax=1)


@picture
def graph(
    title: str, places: Array, edges: Array, labels: Array, marked: Mapping[str, tuple[int, int]]
) -> tuple[Figure, str]:
    """A graph, with a line for each role in `marked` and its pair of nodes."""
    figure = canvas(title, 9.8, 5.3)
    axes, places, labels = figure.subplots(), np.asarray(places), np.asarray(labels)
    axes.add_collection(LineCollection(list(places[edges]), color="#CCCCCC", linewidth=1))
    for number, label in enumerate(np.unique(labels)):
        members = places[labels == label]
        axes.plot(*members.T, ls="", zorder=3, label=f"faction {label}", **look(number, 16))
    for node, (x, y) in enumerate(places):
        axes.text(x, y, str(node), color="white", size=9, weight="bold", **CENTRED)
    told = [f"{name}: {a} and {b}" for name, (a, b) in marked.items()]
    for text, (name, pair) in zip(told, marked.items()):
        axes.plot(*places[list(pair)].T, label=text, lw=3, **role(name))
    axes.set(aspect="equal")
    axes.set_axis_off()
    figure.legend(loc="outside right center", markerscale=0.6, handlelength=3, labelspacing=0.9)
    return figure, f"A graph of {len(places)} nodes and {len(edges)} edges; {'; '.join(told)}."
