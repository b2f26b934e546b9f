"""The whole of contrastive training in one picture. It is a sketch, and shows no results.

Four views cross the picture from left to right, each on a row of its own. Every position and size
is in inches, and positions are measured from the lower left corner.
"""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Rectangle
from PIL import Image

from helpers.domains.images import load_photos
from helpers.draw.picture import CENTRED, COLOURS, DPI, GREY, INK, ROLES, canvas, picture
from helpers.numerics.arguments import Array

WIDTH = 10
HEIGHT = 5.2

# These are the middles of the columns.
INPUTS_X = 0.9
VIEWS_X = 3.0
ENCODER_X = 4.6
EMBEDDINGS_X = 6.1
SCORES_X = 7.7
LOSS_X = 9.3

HEADINGS_Y = 4.55
PHOTO_HEIGHT = 0.76
INPUT_WIDTH = 1.5 * PHOTO_HEIGHT
VIEW_WIDTH = PHOTO_HEIGHT
CROP_SIDE = 150  # in the photo's pixels
EMBEDDING_LENGTH = 0.55  # Each embedding is sketched as an arrow.


class View(NamedTuple):
    """One row of the sketch."""

    role: str
    photo: str  # the name of the photo that the view is cropped from
    top: int  # where the crop starts, in the photo's pixels
    left: int
    cosine: float  # between its embedding and the anchor's
    y: float  # the middle of the row


VIEWS = (
    View("anchor", "cat", top=20, left=60, cosine=1, y=3.85),
    View("positive", "cat", top=50, left=110, cosine=0.8, y=2.95),
    View("negative", "coffee", top=10, left=70, cosine=0.5, y=1.95),
    View("negative", "rocket", top=50, left=75, cosine=-0.2, y=1.05),
)
# The cat is drawn once, halfway between its two views.
INPUT_Y = {"cat": (VIEWS[0].y + VIEWS[1].y) / 2, "coffee": VIEWS[2].y, "rocket": VIEWS[3].y}


@picture
def machine(title: str) -> tuple[Figure, str]:
    """Sketch how photos become views, embeddings, scores and a loss, which changes the encoder."""
    figure = canvas(title, WIDTH, HEIGHT, fitted=False)
    axes = figure.add_axes((0, 0, 1, 1))  # It fills the figure.
    _headings(axes)

    photos = load_photos()
    for name, y in INPUT_Y.items():
        _photo(axes, photos[name], INPUTS_X, y, width=INPUT_WIDTH)
    for view in VIEWS:
        _cropped_view(axes, view, photos[view.photo])

    _box(axes, "encoder", ENCODER_X, width=0.85, bottom=0.7, top=4.2)
    for view in VIEWS:
        _embedding(axes, view)
        _score(axes, view)

    _box(axes, "loss", LOSS_X, width=1.1, bottom=0.7, top=3.3)
    axes.text(LOSS_X, 1.45, "low when\nthe positive\nscores highest", size=9.5, **CENTRED)
    _feedback(axes)

    axes.set(xlim=(0, WIDTH), ylim=(0, HEIGHT))
    axes.set_axis_off()
    return figure, (
        "Two crops of a photo of a cat are the anchor and its positive. Crops of a cup and a "
        "rocket are negatives. One encoder turns each into an embedding. The candidates are scored "
        "against the anchor, the scores give a loss, and training changes the encoder to lower it."
    )


def _headings(axes: Axes) -> None:
    columns = {"inputs": INPUTS_X, "views": VIEWS_X, "embeddings": EMBEDDINGS_X, "scores": SCORES_X}
    for heading, x in columns.items():
        axes.text(x, HEADINGS_Y, heading, weight="bold", **CENTRED)


def _cropped_view(axes: Axes, view: View, photo: Array) -> None:
    """Draw the crop in its role's frame, with an arrow from its photo and one to the encoder."""
    _arrow(axes, (INPUTS_X + 0.62, INPUT_Y[view.photo]), (VIEWS_X - 1.15, view.y))

    rows = slice(view.top, view.top + CROP_SIDE)
    columns = slice(view.left, view.left + CROP_SIDE)
    _photo(axes, photo[rows, columns], VIEWS_X, view.y, width=VIEW_WIDTH)
    corner = (VIEWS_X - VIEW_WIDTH / 2, view.y - PHOTO_HEIGHT / 2)
    style = ROLES[view.role]
    axes.add_patch(Rectangle(corner, VIEW_WIDTH, PHOTO_HEIGHT, fill=False, linewidth=3, **style))
    axes.text(VIEWS_X - 0.45, view.y, view.role, ha="right", va="center", size=10)

    _arrow(axes, (VIEWS_X + 0.48, view.y), (ENCODER_X - 0.5, view.y))


def _embedding(axes: Axes, view: View) -> None:
    """Draw the embedding as an arrow. The anchor's is level, and the others turn away from it."""
    _arrow(axes, (ENCODER_X + 0.5, view.y), (EMBEDDINGS_X - 0.45, view.y))

    tail_x = EMBEDDINGS_X - 0.2
    if view.role == "anchor":
        tail_y = view.y
    else:
        # This arrow points upwards, so it starts lower. A faint line repeats the anchor's arrow.
        tail_y = view.y - 0.2
        axes.plot([tail_x, tail_x + EMBEDDING_LENGTH], [tail_y, tail_y], color="#CCCCCC")

    angle = np.arccos(view.cosine)
    tip_x = tail_x + EMBEDDING_LENGTH * np.cos(angle)
    tip_y = tail_y + EMBEDDING_LENGTH * np.sin(angle)
    colour = ROLES[view.role]["color"]
    _arrow(axes, (tail_x, tail_y), (tip_x, tip_y), colour=colour, linewidth=2.5)


def _score(axes: Axes, view: View) -> None:
    """Write a candidate's score on its way to the loss. The anchor's row says what a score is."""
    if view.role == "anchor":
        axes.text(SCORES_X, view.y, "cosine with\nthe anchor", size=10, **CENTRED)
        return
    _arrow(axes, (EMBEDDINGS_X + 0.5, view.y), (SCORES_X - 0.45, view.y))
    score = f"{view.cosine:.1f}".replace("-", "−")
    axes.text(SCORES_X, view.y, score, size=14, **CENTRED)
    _arrow(axes, (SCORES_X + 0.45, view.y), (LOSS_X - 0.62, view.y))


def _feedback(axes: Axes) -> None:
    """Draw an arrow that goes down from the loss, along the bottom, and up to the encoder."""
    colour = COLOURS[0]
    axes.plot([LOSS_X, LOSS_X, ENCODER_X], [0.65, 0.25, 0.25], color=colour)
    _arrow(axes, (ENCODER_X, 0.24), (ENCODER_X, 0.65), colour=colour)
    text = "training changes the encoder to lower the loss"
    axes.text((ENCODER_X + LOSS_X) / 2, 0.4, text, color=colour, **CENTRED)


def _photo(axes: Axes, photo: Array, x: float, y: float, *, width: float) -> None:
    """Draw a photo centred on (x, y). It is reduced to 64 colours, to keep the notebook small."""
    image = Image.fromarray((255 * photo).astype(np.uint8))
    size_in_pixels = (round(DPI * width), round(DPI * PHOTO_HEIGHT))
    reduced = image.resize(size_in_pixels).quantize(colors=64)
    pixels = np.asarray(reduced.convert("RGB"))
    extent = (x - width / 2, x + width / 2, y - PHOTO_HEIGHT / 2, y + PHOTO_HEIGHT / 2)
    axes.imshow(pixels, extent=extent, interpolation="nearest")


def _box(axes: Axes, text: str, x: float, *, width: float, bottom: float, top: float) -> None:
    """Draw a rounded box centred on x, with the text in its middle."""
    box = FancyBboxPatch(
        (x - width / 2, bottom),
        width=width,
        height=top - bottom,
        boxstyle="round,pad=0.03,rounding_size=0.1",
        facecolor="#EEEEEE",
        edgecolor=INK,
    )
    axes.add_patch(box)
    axes.text(x, (bottom + top) / 2, text, weight="bold", **CENTRED)


def _arrow(
    axes: Axes,
    start: tuple[float, float],
    end: tuple[float, float],
    *,
    colour: str = GREY,
    linewidth: float = 1.2,
) -> None:
    style: dict[str, Any] = {
        "arrowstyle": "-|>",
        "color": colour,
        "linewidth": linewidth,
        "shrinkA": 0,  # The arrow reaches both ends, with no gap.
        "shrinkB": 0,
    }
    axes.annotate("", xy=end, xytext=start, arrowprops=style)
