"""Reasons why a source lesson that has been worked in, or edited, may not go out to students."""

import builtins
import re
from collections.abc import Iterator
from typing import Any

import nbformat

from pair_lessons.cells import Statement, code_of, functions_in, statements, tagged
from pair_lessons.writing import LABEL, explanation

CHECKED_FUNCTION = r'(?m)^check\("[\w.]+", (\w+)'
ALWAYS_DEFINED = {*dir(builtins), "display", "get_ipython"}


def exercises(notebook: Any) -> dict[str, Any]:
    """Each exercise's cell, by the name of the last function in it."""
    cells = {}
    for cell in notebook.cells:
        functions = functions_in(cell.source)
        if tagged(cell, "exercise") and functions:
            cells[functions[-1]] = cell
    return cells


def faults(notebook: Any) -> Iterator[str]:
    """Each fault, as the rest of a sentence that starts with the lesson's path."""
    code = []
    for place, cell in code_of(notebook).items():
        code += statements(cell.source, place)

    yield from _solved_exercises(notebook, code)
    yield from _written_answer(notebook)
    yield from _undefined_names(code)
    yield from _untagged_exercises(notebook, code)
    yield from _misplaced_checks(notebook)


def _solved_exercises(notebook: Any, code: list[Statement]) -> Iterator[str]:
    """Nothing but an exercise's empty stub may define that exercise's name."""
    names = set(exercises(notebook))
    for cell in code_of(notebook).values():
        names.update(re.findall(CHECKED_FUNCTION, cell.source))

    for statement in code:
        if statement.stub:
            continue
        for name in statement.binds & names:
            if re.search(rf"def {name}\(|{name} *= *lambda", statement.text):
                yield (
                    f"is the course's source, but holds an answer ({name}). Save a copy in a "
                    "folder of your own, then take the answer out"
                )
            else:
                yield f"has a variable called {name}, so no exercise can have that name"


def _written_answer(notebook: Any) -> Iterator[str]:
    texts = [cell for cell in notebook.cells if cell.cell_type != "code"]
    questions = [cell for cell in texts if re.search(LABEL, cell.source)]
    if explanation(nbformat.v4.new_notebook(cells=questions), set()):
        yield "holds a written answer to its lab. Copy that out, then put the question back"


def _undefined_names(code: list[Statement]) -> Iterator[str]:
    defined = set(ALWAYS_DEFINED)
    for statement in code:
        defined |= statement.binds
    if "*" in defined:  # after `from module import *`, any name may be defined
        return
    for statement in code:
        for name in sorted(statement.needs - defined):
            yield f"uses {name}, which no cell defines: was its section dropped?"


def _untagged_exercises(notebook: Any, code: list[Statement]) -> Iterator[str]:
    names = exercises(notebook)
    for statement in code:
        if not statement.stub:
            continue
        name = min(statement.binds)
        if name not in names or not tagged(notebook.cells[statement.cell], "exercise"):
            yield f'has the exercise {name}, which needs its own cell tagged "exercise"'


def _misplaced_checks(notebook: Any) -> Iterator[str]:
    order = ""
    for cell in code_of(notebook).values():
        if tagged(cell, "exercise"):
            order += "e"
        elif tagged(cell, "check"):
            order += "c"
    if not re.fullmatch("(ec+)*", order):  # each exercise, then one check or more
        yield 'needs a cell tagged "check" after each one tagged "exercise", and none before'
