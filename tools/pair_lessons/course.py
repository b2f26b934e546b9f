"""The lessons and their answers as an nbgrader course: one assignment a lesson."""

import ast
import re
import textwrap
from pathlib import Path
from typing import Any

from pair_lessons.cells import Statement, body_of, statements, tagged
from pair_lessons.faults import exercises
from pair_lessons.files import PROJECT, solutions_of, write_whole
from pair_lessons.given import AFRESH
from pair_lessons.lessons import as_bytes, for_a_class, load

CONFIG = """\
import os

c = get_config()
c.CourseDirectory.course_id = "pair-lessons"
# Seconds for one cell. A cell that runs longer is interrupted, and the rest are still marked.
c.Execute.timeout = 60
c.ClearSolutions.code_stub = {"python": "raise NotImplementedError"}
os.environ["PYTHONWARNINGS"] = "ignore"  # nbgrader would take a warning for a failure
"""
EXPORT = 'c.ExportPlugin.to = "nbgrader-grades.csv"  # grades.csv holds the marks of pair-lessons'


def course_files() -> dict[str, bytes]:
    """The content of each file to write, by its path in the course's folder."""
    files = {"nbgrader_config.py": CONFIG.encode()}
    lessons = load(hidden_tests=True)
    for number, (path, notebook) in enumerate(lessons.items(), start=1):
        folder = f"source/lesson{number}"
        _make_assignment(notebook, solutions_of(path))
        files[f"{folder}/{path.name}"] = as_bytes(notebook)
        if any(PROJECT.name in cell.source for cell in notebook.cells):
            files[f"{folder}/{PROJECT.name}"] = PROJECT.read_bytes()
    return files


def guard_the_sheet(course: Path) -> None:
    """Send `nbgrader export` to a file of its own. By default it writes over grades.csv."""
    path = course / "nbgrader_config.py"
    settings = path.read_bytes() if path.exists() else b""
    if not re.search(rb"(?m)^c\.\w*ExportPlugin\.to\b", settings):
        write_whole(path, settings + f"\n{EXPORT}\n".encode())
        print(f"added a line to {path.name}: `nbgrader export` now writes nbgrader-grades.csv")


def _make_assignment(notebook: Any, solutions: Path) -> None:
    """Put its answer in each exercise, and make each of the exercise's checks worth a point."""
    for_a_class(notebook)
    exercise_of_cell = {cell.id: name for name, cell in exercises(notebook).items()}
    exercise = ""
    checks = 0
    for cell in notebook.cells:
        if cell.id in exercise_of_cell:
            exercise = exercise_of_cell[cell.id]
            checks = 0
            _make_answer_cell(cell, exercise, solutions)
        elif tagged(cell, "check"):
            checks += 1
            suffix = f"_{checks}" if checks > 1 else ""
            _make_test_cell(cell, f"check_{exercise}{suffix}")


def _make_answer_cell(cell: Any, exercise: str, solutions: Path) -> None:
    before, _, after = cell.source.rpartition("    raise NotImplementedError")
    answer = textwrap.indent(_answer(exercise, solutions), "    ")
    marked_answer = f"    ### BEGIN SOLUTION\n{answer}\n    ### END SOLUTION"
    cell.source = before + marked_answer + after.removeprefix("()")
    cell.metadata.nbgrader = _role(exercise, solution=True, grade=False, locked=False)


def _make_test_cell(cell: Any, name: str) -> None:
    if "check(" in cell.source:
        cell.source = AFRESH + cell.source
    cell.metadata.nbgrader = _role(name, solution=False, grade=True, locked=True, points=1)


def _role(name: str, **role: Any) -> dict[str, Any]:
    """The metadata by which nbgrader knows a cell."""
    return {"schema_version": 3, "grade_id": name, "task": False, **role}


def _answer(exercise: str, solutions: Path) -> str:
    """The body of the exercise's function in the solutions file, below what it uses from there."""
    code = statements(solutions.read_text(encoding="utf-8"))
    definitions = [statement for statement in code if statement.text.startswith(f"def {exercise}(")]
    if not definitions:
        raise ValueError(
            f"the exercise {exercise} has no answer: add `def {exercise}` to {solutions}"
        )
    definition = definitions[-1]
    used = [statement.text for statement in _used_by(definition, code)]
    (function,) = ast.parse(definition.text).body
    return "\n".join(used + body_of(function))


def _used_by(definition: Statement, code: list[Statement]) -> list[Statement]:
    """The other statements that a definition needs, directly or through others, in their order."""
    found = {definition}
    waiting = [definition]
    while waiting:
        wanted = waiting.pop().needs | {"*"}  # `import *` may define any name
        for statement in code:
            if statement.binds & wanted and statement not in found:
                found.add(statement)
                waiting.append(statement)
    return sorted(found - {definition})
