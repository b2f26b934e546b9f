"""The lessons and their answers as an nbgrader course: one assignment a lesson."""

import ast
from pathlib import Path
from typing import Any

import nbformat

from helpers.command.files import solutions_of
from helpers.command.lessons import load

CONFIG = """\
c = get_config()
c.CourseDirectory.course_id = "pair-lessons"
# Seconds for one cell. A cell that runs longer is interrupted, and the rest are still marked.
c.Execute.timeout = 60
c.ClearSolutions.code_stub = {"python": "raise NotImplementedError"}
"""
# `check` only reports, and nbgrader gives full marks to any cell that does not raise. The import
# undoes an answer that has rebound the name `check`.
GRADING = """\
{call}
### BEGIN HIDDEN TESTS
from helpers.exercises.checker import check
verdict = {call}
if not verdict:
    raise AssertionError(verdict)
### END HIDDEN TESTS"""


def course_files() -> dict[str, bytes]:
    files = {"nbgrader_config.py": CONFIG.encode()}
    for number, (path, notebook) in enumerate(load().items(), 1):
        files[f"source/lesson{number}/{path.name}"] = nbformat.writes(
            _assignment(path, notebook)
        ).encode()
    return files


def _assignment(lesson: Path, notebook: Any) -> Any:
    solutions = solutions_of(lesson).read_text(encoding="utf-8")
    lines, name = solutions.splitlines(), ""
    answers = {  # each function's body, after its docstring
        node.name: "\n".join(lines[node.body[0].end_lineno : node.end_lineno])
        for node in ast.parse(solutions).body
        if isinstance(node, ast.FunctionDef)
    }
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        tags = cell.metadata.get("tags", [])
        if "exercise" in tags:
            name = next((name for name in answers if f"def {name}(" in cell.source), "")
            head, stub, _ = cell.source.partition("    raise NotImplementedError")
            if not (name and stub):
                raise ValueError(
                    f"{lesson.name} has an exercise that is already solved, or has no answer in "
                    f"solutions/: {cell.source.splitlines()[0]}"
                )
            cell.source = f"{head}    ### BEGIN SOLUTION\n{answers[name]}\n    ### END SOLUTION"
            cell.metadata.nbgrader = _role(name, solution=True, grade=False, locked=False)
        elif "check" in tags:
            cell.source = GRADING.format(call=cell.source)
            cell.metadata.nbgrader = _role(
                f"check_{name}", solution=False, grade=True, locked=True, points=1
            )
    return notebook


def _role(name: str, **role: Any) -> dict[str, Any]:
    return {"schema_version": 3, "grade_id": name, "task": False, **role}
