"""Score matrices: the scores themselves, and the part that each cell plays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from helpers.draw.picture import CENTRED, GREEN, INK, VERMILION, canvas, picture
from helpers.draw.scatter import PAIRS, scatter, scatter_legend
from helpers.numerics.arguments import Array, as_array
from helpers.overlap import OverlapZone

SIGNS = {
    "+": ("positive", GREEN),
    "-": ("negative from the batch", "#DDDDDD"),
    "q": ("negative from the queue", "#A8D5F2"),
    "m": ("mined negative", "#E8C1D9"),
    " ": ("not used", "white"),
}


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
    """The points in a batch's `rows`, each joined to its positive at the (x, y) in `copies`.

    Beside them is the matrix of `scores`, outlined where the matrix `false` is True.
    """
    points, copies = as_array(points, "points", 2), as_array(copies, "copies", 2)
    scores, false = as_array(scores, "scores", 2), np.asarray(false)
    figure = canvas(title, 10.4, 6.1)
    left, right = figure.subplots(1, 2)
    description = scatter(left, points, labels, zone, {}, shown=rows)
    link: dict[str, Any] = {"color": GREEN, "lw": 2.2, "marker": "o", "ms": 4}
    bold = {"weight": "bold", "size": 12, **CENTRED}
    for number, (point, copy) in enumerate(zip(points[rows], copies)):
        left.plot(*np.transpose([point, copy]), markevery=[1], **link)
        away = (point - copy) / (np.linalg.norm(point - copy) or 1)
        left.annotate(str(number), point, 14 * away, textcoords="offset points", **bold)
    left.plot([], label="from an anchor to its positive", **link)
    left.plot([], **PAIRS["false"])

    middle = np.median(scores)
    right.imshow(scores, "Greys", vmin=middle, vmax=middle + 2.5 * (scores.max() - middle))
    for (i, j), score in np.ndenumerate(scores):
        right.text(j, i, f"{score:z.1f}", size=9.5, color=INK, **CENTRED)
        if i == j or false[i, j]:
            edge, dashes = (GREEN, "-") if i == j else (VERMILION, "--")
            corner = (j - 0.45, i - 0.45)
            right.add_patch(Rectangle(corner, 0.9, 0.9, fill=False, ec=edge, ls=dashes, lw=2.4))
    right.set(xticks=range(len(rows)), yticks=range(len(rows)))
    right.set(xlabel="candidate (the positives)", ylabel="anchor")
    scatter_legend(figure, left, loc="outside lower center", ncols=5)
    return figure, (
        f"{description} Beside it, the {len(rows)} by {len(rows)} score matrix, with the "
        f"positives on the diagonal and {false.sum()} false negatives outlined."
    )


@picture
def roles(
    title: str, matrices: Mapping[str, Array], names: Mapping[str, Any] | Sequence[Any] = ()
) -> tuple[Figure, str]:
    """Matrices of "+" (positive), "-" (negative), "q" (queued), "m" (mined) and " " (not used).

    `names` gives each matrix its (row names, column names), in order or by the matrix's name.
    Otherwise they are numbered.
    """
    matrices = {name: np.asarray(matrix) for name, matrix in matrices.items()}
    names = names if isinstance(names, Mapping) else dict(zip(matrices, names or ()))
    tallest, widths = max(map(len, matrices.values())), [m.shape[1] for m in matrices.values()]
    # In inches, so that the cells of every matrix are one size.
    gap, above, below = 0.7, 0.75 + 0.2 * max(name.count("\n") for name in matrices), 1.0
    cell = min(0.45, (10 - gap * (len(widths) + 0.3)) / sum(widths))
    needed = cell * sum(widths) + gap * (len(widths) + 0.3)
    width, height = max(6.5, needed), above + cell * tallest + below
    figure, left, row = canvas(title, width, height, fitted=False), gap + (width - needed) / 2, []
    for down, across in (cell * np.array(matrix.shape) for matrix in matrices.values()):
        box = left / width, 1 - (above + down) / height, across / width, down / height
        row.append(figure.add_axes(box))
        left += across + gap
    colours = ListedColormap([colour for _, colour in SIGNS.values()])
    for axes, (name, matrix) in zip(row, matrices.items()):
        codes = np.vectorize(list(SIGNS).index)(matrix)
        axes.pcolormesh(codes, cmap=colours, vmin=0, vmax=len(SIGNS) - 1, ec="white", lw=1.5)
        for (i, j), role in np.ndenumerate(matrix):
            axes.text(j + 0.5, i + 0.5, str(role).replace("-", "−"), **CENTRED)
        axes.set(title=name, aspect="equal", xlabel="candidates", ylim=(len(matrix), 0))
        rows, columns = names.get(name) or map(range, matrix.shape)
        axes.set_yticks(np.arange(len(rows)) + 0.5, map(str, rows))
        axes.set_xticks(np.arange(len(columns)) + 0.5, map(str, columns))
        axes.tick_params(length=0, labelsize=9)
        axes.spines[:].set_visible(False)
    row[0].set_ylabel("anchors")
    used = {role for matrix in matrices.values() for role in matrix.flat}
    keys = [Patch(fc=c, ec="#AAAAAA", label=name) for r, (name, c) in SIGNS.items() if r in used]
    figure.legend(handles=keys, loc="lower center", ncols=4)
    told = [
        f"{name} ({len(m)} by {m.shape[1]})".replace("\n", ", ") for name, m in matrices.items()
    ]
    return figure, f"Score matrices with each cell's role: {'; '.join(told)}."
