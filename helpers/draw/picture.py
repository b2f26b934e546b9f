"""What every figure shares: the course's style, and the Picture that a notebook displays.

A figure function starts with `canvas`, draws on it, and returns the figure with a description.
The `picture` decorator applies the style, and turns those two into a Picture with alt text.
"""

import base64
import html
import inspect
import io
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, get_origin

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from helpers.draw.palette import with_palette
from helpers.overlap import OverlapZone

# These come from the colour-blind-safe palettes of Okabe and Ito, and of Paul Tol.
# Every colour is backed by a marker's shape or a line style.
GREEN = "#009E73"  # only for positives
VERMILION = "#D55E00"  # only for a rule's mistakes
INK = "#222222"
GREY = "#808080"
COLOURS = ("#0072B2", "#CC79A7", "#8C6D31", "#56B4E9", "#332288")  # for classes and series

# A role is the part that an item, a pair or a line plays in training.
ROLES: dict[str, dict[str, Any]] = {
    "anchor": {"color": INK, "linestyle": "-"},
    "positive": {"color": GREEN, "linestyle": "-"},
    "negative": {"color": GREY, "linestyle": ":"},
    "wrong positive": {"color": VERMILION, "linestyle": "-"},
    "false negative": {"color": VERMILION, "linestyle": "--"},
    "hard negative": {"color": INK, "linestyle": "-"},
}

# Each marker's size is multiplied by its scale, so that all of them look equally large.
MARKER_SCALES = {"o": 1, "s": 0.9, "^": 1.25, "D": 0.85, "v": 1.25}
DISTINCT_CLASS_STYLES = len(COLOURS) * len(MARKER_SCALES)

CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}  # options for a text
DPI = 120  # pixels per inch in the stored image
DISPLAYED_DPI = 88  # Pages show the image smaller than it is stored, which keeps it sharp.
STYLE = {
    "figure.dpi": DPI,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.titlesize": 13,
    "figure.titleweight": "bold",
    "legend.frameon": False,
    "legend.fontsize": 10,
    "text.parse_math": False,  # A dollar sign in a name does not start a formula.
}

P = ParamSpec("P")


class Picture:
    """A finished figure. `figure` is Matplotlib's, `png` is its bytes and `alt` is its alt text."""

    def __init__(self, figure: Figure, alt: str) -> None:
        self.figure = figure
        self.alt = alt
        self.png = _as_png(figure)

    @property
    def url(self) -> str:
        """The whole image as a data URL, to be the `src` of an <img>."""
        return "data:image/png;base64," + self._base64()

    def _base64(self) -> str:
        return base64.b64encode(self.png).decode()

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """Jupyter calls this to display the picture, and shows the richest format that it can."""
        width = round(DISPLAYED_DPI * self.figure.get_figwidth())
        tag = (
            f'<img src="{self.url}" alt="{html.escape(self.alt)}" '
            f'width="{width}" style="max-width:100%;height:auto">'
        )
        # Only an <img> carries alt text. The bare PNG is for viewers that strip inline images.
        return {"text/html": tag, "image/png": self._base64(), "text/plain": self.alt}


def _as_png(figure: Figure) -> bytes:
    renderer = FigureCanvasAgg(figure)
    renderer.draw()
    image = Image.frombuffer("RGBA", renderer.get_width_height(), renderer.buffer_rgba())
    image = with_palette(image.convert("RGB"), keep=[GREEN, VERMILION, *COLOURS])
    file = io.BytesIO()
    image.save(file, format="png")
    return file.getvalue()


def picture(draw: Callable[P, tuple[Figure, str]]) -> Callable[P, Picture]:
    """Turn a function that returns (figure, description) into one that returns a Picture.

    The function runs in the course's style, whatever Matplotlib settings the user has.
    """
    signature = inspect.signature(draw)

    @wraps(draw)
    def draw_in_style(*args: P.args, **kwargs: P.kwargs) -> Picture:
        arguments = signature.bind(*args, **kwargs).arguments
        for name, value in arguments.items():
            _check_argument(name, value, signature.parameters[name].annotation)

        with matplotlib.style.context(STYLE, after_reset=True):
            figure, description = draw(*args, **kwargs)
            return Picture(figure, alt=f"{figure.get_suptitle()}. {description}")

    # This makes help() say that the function returns a Picture.
    vars(draw_in_style)["__signature__"] = signature.replace(return_annotation=Picture)
    return draw_in_style


def _check_argument(name: str, value: Any, annotation: Any) -> None:
    """Refuse a value that is annotated as a Mapping or an OverlapZone, but is something else."""
    if get_origin(annotation) is Mapping and not hasattr(value, "items"):
        raise TypeError(f"{name} must be a dict, with a name for each part of the figure")
    if annotation is OverlapZone and not isinstance(value, OverlapZone):
        raise TypeError(f"{name} must come from overlap_zone()")


def canvas(title: str, width: float, height: float, *, fitted: bool = True) -> Figure:
    """Make an empty figure with a title. Its size is in inches.

    If it is `fitted`, Matplotlib arranges the panels so that nothing overlaps. That doubles the
    drawing time, so the figures that sliders show place their panels themselves.
    """
    figure = Figure(figsize=(width, height), layout="compressed" if fitted else None)
    figure.suptitle(title)
    return figure


def row_of_axes(figure: Figure, count: int, **options: Any) -> list[Axes]:
    """Add `count` panels side by side. The options are those of `Figure.subplots`."""
    grid = figure.subplots(nrows=1, ncols=count, squeeze=False, **options)
    return list(grid[0])


def frame(axes: Axes, **line_style: Any) -> None:
    """Put a box around a panel, and remove its ticks. The box is light grey by default."""
    line_style.setdefault("color", "#CCCCCC")
    axes.set(xticks=[], yticks=[])
    axes.spines[:].set(visible=True, **line_style)


def role_style(role: str) -> dict[str, Any]:
    """Return the colour and line style of one of the `ROLES`."""
    if role not in ROLES:
        raise ValueError(f"no role is called {role!r}; choose from {list(ROLES)}")
    return ROLES[role]


def class_style(number: int, *, size: float) -> dict[str, Any]:
    """Return the colour and marker of the class, or the series, with this number.

    Each time that the colours start again, the markers shift by one. So every combination of a
    colour and a marker is used before any is repeated.
    """
    shift, colour_number = divmod(number, len(COLOURS))
    markers = list(MARKER_SCALES)
    marker = markers[(number + shift) % len(markers)]
    return {
        "color": COLOURS[colour_number],
        "marker": marker,
        "markersize": size * MARKER_SCALES[marker],
    }


def on_one_line(text: str) -> str:
    """Replace the line breaks in a panel's title with commas, for use in alt text."""
    return text.replace("\n", ", ")
