"""Read a lesson, or run its cells in this process so that a test can see their variables."""

import ast
import contextlib
import io
import json
import re
import runpy
from pathlib import Path

import nbformat

from helpers.draw.sliders import Slider
from pair_lessons.files import LESSONS, solutions_of

ROOT = Path(__file__).resolve().parents[1]


def read(number):
    return nbformat.read(LESSONS[number - 1], 4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def solutions():
    """The namespace of all three solutions files."""
    return {k: v for path in LESSONS for k, v in runpy.run_path(solutions_of(path)).items()}


def released_copy(release, number, solved=False):
    """A student's copy of a lesson from an earlier release. It holds only the code cells.

    Releases 1 to 4 are the commits d026e61, 39f2023, 7a6b5cc and 044cd98.
    """

    def stored(name):
        path = ROOT / f"tests/release{release}/{name}.json"
        return json.loads(path.read_text(encoding="utf-8"))

    notebook, answers = nbformat.v4.new_notebook(), stored("answers")
    for name, tags, source in stored(LESSONS[number - 1].stem):
        if solved and "exercise" in tags:
            source = answers[source.split("(")[0].removeprefix("def ")]
        notebook.cells.append(nbformat.v4.new_code_cell(source, id=name, metadata={"tags": tags}))
    return notebook


def run_cell(source, names):
    """What the cell prints, and the value of its last line."""
    body, printed, value = ast.parse(source).body, io.StringIO(), None
    last = body.pop().value if isinstance(body[-1], ast.Expr) else None
    with contextlib.redirect_stdout(printed):
        exec(compile(ast.Module(body, []), "cell", "exec"), names)
        if last:
            value = eval(compile(ast.Expression(last), "cell", "eval"), names)
    return printed.getvalue(), value


def as_text(output):
    """What a reader would see of `run_cell`'s answer, less the pixels."""
    printed, value = output
    if isinstance(value, Slider):
        return printed, value.frames
    return printed, getattr(value, "alt", repr(value))


class Lesson:
    """A lesson, or some of its cells, run on other seeds. Its variables are attributes."""

    def __init__(self, number, seeds, cells=None, times=1):
        """`times` multiplies every `steps=` in the cells."""
        self.cells = [
            re.sub(r"(?<=steps=)\d+", lambda steps: str(times * int(steps[0])), cell.source)
            for cell in cells or read(number).cells
            if cell.cell_type == "code"
        ]
        assert "SEEDS = range(5)" in self.cells[0]
        self.cells[0] = self.cells[0].replace("SEEDS = range(5)", f"SEEDS = {seeds!r}")
        self.names = {"display": lambda _: None}
        self.outputs = [run_cell(source, self.names) for source in self.cells]

    def solved(self, exercise):
        """The variables after the cell that puts this exercise's model answer to work."""
        uses = (f'if check("{exercise}"', f'yours_or_ours("{exercise}"')
        (source,) = [cell for cell in self.cells if any(use in cell for use in uses)]
        names = self.names | solutions()
        run_cell(source, names)
        return names

    def __getattr__(self, name):
        return self.names[name]

    def picture(self, title):
        (found,) = [v for _, v in self.outputs if getattr(v, "alt", "").startswith(title)]
        return found


def drawn_pairs(picture, label):
    """The ends of the lines with this legend label, as an (n, 2, 2) array."""
    (lines,) = [c for c in picture.figure.axes[0].collections if c.get_label() == label]
    return lines.get_segments()
