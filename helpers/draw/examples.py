"""A grid of examples in a domain's own form: images, frames of a film, or sentences."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from helpers.draw.picture import CENTRED, ROLES, canvas, frame, picture
from helpers.numerics.arguments import Array

Item: TypeAlias = Array | str
Row: TypeAlias = Sequence[tuple[str, Item]]  # a (caption, item) for each cell

ROW_NAME_WIDTH = 12  # in characters
CAPTIONS_WIDTH = 100  # About this many characters fit across the figure.


@picture
def examples(title: str, rows: Mapping[str, Row]) -> tuple[Figure, str]:
    """Draw a grid, from each row's name and its list of (caption, item).

    An item is a text, an image, or a square image that was flattened to one dimension.
    Give one of the `ROLES` as the caption to frame the item in that role's style.
    """
    columns = max(len(row) for row in rows.values())
    cells = [cell for row in rows.values() for cell in row]
    only_text = all(isinstance(item, str) for _caption, item in cells)
    if only_text:
        width = 9.6
        row_height = 1.25
    else:
        width = min(10, 1.6 + 1.8 * columns)
        row_height = _image_row_height(cells, columns)

    figure = canvas(title, width, height=0.5 + row_height * len(rows))
    grid = figure.subplots(nrows=len(rows), ncols=columns, squeeze=False)
    for row_axes, (name, row) in zip(grid, rows.items()):
        wrapped_name = textwrap.fill(name, ROW_NAME_WIDTH)
        row_axes[0].set_ylabel(wrapped_name, rotation=0, ha="right", va="center", labelpad=10)
        for axes, (caption, item) in zip(row_axes, row):
            _show_item(axes, item, wide_text=only_text)
            _caption_and_frame(axes, caption, columns)
        for unused_axes in row_axes[len(row) :]:
            unused_axes.set_axis_off()
    return figure, " ".join(_describe_row(name, row) for name, row in rows.items())


def _image_row_height(cells: Row, columns: int) -> float:
    """Return the inches that a row needs for the tallest image, a gap, and any captions."""
    has_captions = any(caption for caption, _item in cells)
    caption_height = 0.3 if has_captions else 0
    tallest = max(_height_over_width(item) for _caption, item in cells)
    image_height = 7.5 * tallest / columns  # The images share a width of about 7.5 inches.
    return min(1.85, caption_height + 0.1 + image_height)


def _height_over_width(item: Item) -> float:
    shape = np.shape(item)
    if len(shape) < 2:  # Texts and flattened images are drawn square.
        return 1
    return shape[0] / shape[1]


def _show_item(axes: Axes, item: Item, *, wide_text: bool) -> None:
    """Show an image, or a text in a box that is either wide or square."""
    if not isinstance(item, str):
        _show_image(axes, np.asarray(item))
    elif wide_text:
        axes.text(0.5, 0.5, textwrap.fill(item, width=30), **CENTRED)
        axes.set_box_aspect(0.32)
    else:
        axes.text(0.5, 0.5, textwrap.fill(item, width=13), **CENTRED)
        axes.set_box_aspect(1)


def _show_image(axes: Axes, image: Array) -> None:
    """Pixels should run from 0 to 1, give or take some noise. Other ranges are rescaled to that."""
    if image.ndim == 1:
        side = round(image.size**0.5)
        image = image.reshape(side, -1)

    low = image.min()
    high = image.max()
    if low > -0.5 and high < 1.5:
        low = 0
        high = 1
    span = 1.0 if high == low else float(high - low)
    rescaled = np.clip((image - low) / span, 0, 1)
    axes.imshow(rescaled, cmap="gray_r", vmin=0, vmax=1)


def _caption_and_frame(axes: Axes, caption: str, columns: int) -> None:
    caption_width = CAPTIONS_WIDTH // columns + 1
    axes.set_title(textwrap.fill(caption, caption_width), size=10.5)
    if caption in ROLES:
        frame(axes, linewidth=3, **ROLES[caption])
    else:
        frame(axes)


def _describe_row(name: str, row: Row) -> str:
    """List a row's captions, each with its item if that is a text."""
    parts = []
    for caption, item in row:
        if not caption:
            continue
        if isinstance(item, str):
            parts.append(f'{caption} "{item}"')
        else:
            parts.append(caption)
    contents = ", ".join(parts) if parts else f"{len(row)} images"
    return f"{name}: {contents}.".replace("\n", " ")
