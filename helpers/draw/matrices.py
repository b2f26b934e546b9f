"""Score matrices: the scores themselves, and the part that each cell plays."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from helpers.draw.coordinates import as_points
from helpers.draw.picture import CENTRED, GREEN, INK, ROLES, canvas, on_one_line, picture
from helpers.draw.scatter import PAIR_STYLES, add_legend, plot_clusters
from helpers.numerics.arguments import Array, as_array
from helpers.overlap import OverlapZone


class CellStyle(NamedTuple):
    label: str
    colour: str


# The matrices that `roles` draws hold these signs.
SIGNS = {
    "+": CellStyle("positive", GREEN),
    "-": CellStyle("negative from the batch", "#DDDDDD"),
    "q": CellStyle("negative from the queue", "#A8D5F2"),
    "m": CellStyle("mined negative", "#E8C1D9"),
    " ": CellStyle("not used", "white"),
}
NUMBER_OFFSET = 14  # An anchor's number is this many typographic points from its marker.
OUTLINE_SIDE = 0.9  # A cell's side is 1, so the outlines of neighbouring cells do not touch.


@picture
def batch_and_scores(
    title: str,
    points: Array,
    labels: Array,
    zone: OverlapZone,
    rows: Array,
    copies: Array,
    scores: Array,
    false: Array,
) -> tuple[Figure, str]:
    """Draw a batch in the plane, beside its matrix of `scores`.

    The anchors are the points in `rows`. Each is joined to its positive, whose (x, y) is in
    `copies`. The matrix `false` is True at the false negatives, whose scores are outlined.
    """
    points = as_points(points, "points")
    copies = as_points(copies, "copies")
    scores = as_array(scores, "scores", 2)
    is_false_negative = np.asarray(false)

    figure = canvas(title, width=10.4, height=6.1)
    left, right = figure.subplots(nrows=1, ncols=2)
    left_description = plot_clusters(left, points, labels, zone, pairs={}, shown=rows)
    _link_anchors_to_positives(left, anchors=points[rows], positives=copies)
    left.plot([], **PAIR_STYLES["false"])  # It appears only in the legend, to explain the outlines.

    batch_size = len(rows)
    _plot_scores(right, scores, is_false_negative)
    right.set(xticks=range(batch_size), yticks=range(batch_size))
    right.set(xlabel="candidate (the positives)", ylabel="anchor")
    add_legend(figure, left, loc="outside lower center", ncols=5)
    return figure, (
        f"{left_description} Beside it, the {batch_size} by {batch_size} score matrix, with the "
        f"positives on the diagonal and {is_false_negative.sum()} false negatives outlined."
    )


def _link_anchors_to_positives(axes: Axes, anchors: Array, positives: Array) -> None:
    """Draw a line from each anchor to a dot at its positive, and number the anchors."""
    style: dict[str, Any] = {"color": GREEN, "linewidth": 2.2, "marker": "o", "markersize": 4}
    for number, (anchor, positive) in enumerate(zip(anchors, positives)):
        x, y = np.transpose([anchor, positive])
        axes.plot(x, y, markevery=[1], **style)  # Only end 1, the positive, gets the dot.
        _number_anchor(axes, number, anchor, positive)
    axes.plot([], label="from an anchor to its positive", **style)  # for the legend


def _number_anchor(axes: Axes, number: int, anchor: Array, positive: Array) -> None:
    """Write the number on the side that faces away from the positive, clear of the line."""
    direction = anchor - positive
    length = np.linalg.norm(direction)
    if length > 0:
        direction = direction / length
    axes.annotate(
        str(number),
        xy=tuple(anchor),
        xytext=tuple(NUMBER_OFFSET * direction),
        textcoords="offset points",
        weight="bold",
        size=12,
        **CENTRED,
    )


def _plot_scores(axes: Axes, scores: Array, is_false_negative: Array) -> None:
    """Write each score in its cell, and shade those above the median."""
    # Black stands for a score far above the highest, so that every cell's text stays legible.
    white_score = np.median(scores)
    black_score = white_score + 2.5 * (scores.max() - white_score)
    axes.imshow(scores, cmap="Greys", vmin=white_score, vmax=black_score)
    for (row, column), score in np.ndenumerate(scores):
        axes.text(column, row, f"{score:z.1f}", size=9.5, color=INK, **CENTRED)
        if row == column:
            _outline_cell(axes, row, column, role="positive")
        elif is_false_negative[row, column]:
            _outline_cell(axes, row, column, role="false negative")


def _outline_cell(axes: Axes, row: int, column: int, *, role: str) -> None:
    corner = (column - OUTLINE_SIDE / 2, row - OUTLINE_SIDE / 2)
    square = Rectangle(corner, OUTLINE_SIDE, OUTLINE_SIDE, fill=False, linewidth=2.4, **ROLES[role])
    axes.add_patch(square)


@picture
def roles(
    title: str, matrices: Mapping[str, Array], names: Mapping[str, Any] | Sequence[Any] = ()
) -> tuple[Figure, str]:
    """Draw matrices of "+" (positive), "-" (negative), "q" (queued), "m" (mined) and " " (unused).

    `names` holds each matrix's (row names, column names), either in a list in the matrices' order
    or in a dict by the matrix's name. A matrix that has none gets numbers.
    """
    matrices = {name: np.asarray(matrix) for name, matrix in matrices.items()}
    if not isinstance(names, Mapping):
        names = dict(zip(matrices, names or ()))

    figure = _lay_out_matrices(title, matrices)
    descriptions = []
    for axes, (name, matrix) in zip(figure.axes, matrices.items()):
        row_count, column_count = matrix.shape
        numbers = (range(row_count), range(column_count))
        row_names, column_names = names.get(name) or numbers
        _plot_signs(axes, matrix)
        _name_rows_and_columns(axes, row_names, column_names)
        axes.set(title=name, xlabel="candidates")
        descriptions.append(f"{on_one_line(name)} ({row_count} by {column_count})")
    figure.axes[0].set_ylabel("anchors")
    _add_legend_of_signs(figure, matrices)
    return figure, f"Score matrices with each cell's role: {'; '.join(descriptions)}."


def _lay_out_matrices(title: str, matrices: Mapping[str, Array]) -> Figure:
    """Make a figure with a panel for each matrix, sized so that all their cells are one size."""
    most_rows = max(len(matrix) for matrix in matrices.values())
    total_columns = sum(matrix.shape[1] for matrix in matrices.values())
    extra_title_lines = max(name.count("\n") for name in matrices)

    # These sizes are in inches. Each matrix has a gap on its left, and the last a small one after.
    gap = 0.7
    all_gaps = gap * (len(matrices) + 0.3)
    top_margin = 0.75 + 0.2 * extra_title_lines
    bottom_margin = 1.0
    cell = min(0.45, (10 - all_gaps) / total_columns)  # Cells shrink to fit in 10 inches.
    used_width = cell * total_columns + all_gaps
    width = max(6.5, used_width)  # The title and the legend need 6.5.
    height = top_margin + cell * most_rows + bottom_margin
    figure = canvas(title, width, height, fitted=False)

    # The panels are centred, with their tops level. Matplotlib takes fractions of the figure.
    left = gap + (width - used_width) / 2
    for matrix in matrices.values():
        panel_height = cell * matrix.shape[0]
        panel_width = cell * matrix.shape[1]
        bottom = 1 - (top_margin + panel_height) / height
        figure.add_axes((left / width, bottom, panel_width / width, panel_height / height))
        left += panel_width + gap
    return figure


def _plot_signs(axes: Axes, matrix: Array) -> None:
    """Write each sign in a cell of its colour."""
    colours = ListedColormap([style.colour for style in SIGNS.values()])
    number_of_sign = np.vectorize(list(SIGNS).index)
    axes.pcolormesh(
        number_of_sign(matrix),
        cmap=colours,
        vmin=0,
        vmax=len(SIGNS) - 1,
        edgecolor="white",
        linewidth=1.5,
    )
    for (row, column), sign in np.ndenumerate(matrix):
        text = str(sign).replace("-", "−")  # A hyphen looks too short beside a plus.
        axes.text(column + 0.5, row + 0.5, text, **CENTRED)
    first_row_on_top = (len(matrix), 0)
    axes.set(aspect="equal", ylim=first_row_on_top)
    axes.spines[:].set_visible(False)


def _name_rows_and_columns(
    axes: Axes, row_names: Sequence[Any], column_names: Sequence[Any]
) -> None:
    row_middles = np.arange(len(row_names)) + 0.5
    column_middles = np.arange(len(column_names)) + 0.5
    axes.set_yticks(row_middles, labels=[str(name) for name in row_names])
    axes.set_xticks(column_middles, labels=[str(name) for name in column_names])
    axes.tick_params(length=0, labelsize=9)


def _add_legend_of_signs(figure: Figure, matrices: Mapping[str, Array]) -> None:
    """Explain only the signs that the matrices use."""
    used_signs = {sign for matrix in matrices.values() for sign in matrix.flat}
    handles = []
    for sign, style in SIGNS.items():
        if sign in used_signs:
            handles.append(Patch(facecolor=style.colour, edgecolor="#AAAAAA", label=style.label))
    figure.legend(handles=handles, loc="lower center", ncols=4)
