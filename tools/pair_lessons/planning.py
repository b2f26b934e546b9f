"""Plan the marking of one hand-in: which tests to run, which of its cells, and in what order.

`notebook` is the hand-in, and `lesson` is the course's own notebook, with its answers and tests.
"""

import re
from dataclasses import replace
from typing import Any

from pair_lessons.cells import checked_exercise, code_of, functions_in, statements
from pair_lessons.given import is_students_work
from pair_lessons.jobs import Job, Test


def tests_in(lesson: Any) -> list[Test]:
    """A lesson's test cells. Each tests the last function of the answer cell before it."""
    tests = []
    name = ""
    for cell in code_of(lesson).values():
        role = cell.metadata.get("nbgrader", {})
        if role.get("solution"):
            functions = functions_in(cell.source)
            name = functions[-1] if functions else role["grade_id"]
        elif role.get("grade"):
            number = checked_exercise(cell.source)
            tests.append(Test(name, number, cell.source, points=role.get("points", 1)))
    return tests


def job_for(notebook: Any, lesson: Any, given: set[str], timeout: float) -> Job:
    """`given` has the fingerprints of all that the course wrote."""
    code_cells = code_of(notebook)
    sources = {index: cell.source for index, cell in code_cells.items()}
    all_code = "\n".join(sources.values())
    tests = [_with_students_names(test, all_code) for test in tests_in(lesson)]

    students_cells = set()
    for index, cell in code_cells.items():
        # `given` includes the lesson's answers, so the first test misses an answer that equals one.
        if is_students_work(cell, given) or _defines_an_answer(cell.source, tests):
            students_cells.add(index)

    set_up_cell = list(code_of(lesson).values())[0]
    return Job(
        set_up=set_up_cell.source,
        cells=sources,
        students_cells=students_cells,
        orders=_orders_to_try(code_cells, students_cells),
        tests=tests,
        timeout=timeout,
    )


def _with_students_names(test: Test, code: str) -> Test:
    """Add the other names that the code checks for this exercise, as in `check("3.2", mine)`."""
    number = re.escape(test.number)
    call = rf"""\bcheck\(\s*["']?{number}["']?\s*,\s*(\w+)\s*[,)]"""
    other_names = set(re.findall(call, code)) - {test.name}
    return replace(test, other_names=tuple(sorted(other_names)))


def _defines_an_answer(source: str, tests: list[Test]) -> bool:
    return any(f"def {test.name}(" in source for test in tests)


def _orders_to_try(code_cells: dict[int, Any], students_cells: set[int]) -> list[list[int]]:
    """From top to bottom, and then in the order that the student ran the cells, if that differs."""
    worked_in = [index for index in students_cells if holds_work(code_cells[index].source)]
    last_worked_in = max(worked_in, default=-1)
    # Below the student's last work, only the checks matter.
    top_to_bottom = [
        index
        for index, cell in code_cells.items()
        if index <= last_worked_in or checked_exercise(cell.source)
    ]

    # Execution counts may be missing or repeated, so they only suggest a second order.
    were_run = [index for index in top_to_bottom if code_cells[index].get("execution_count")]
    as_run = sorted(were_run, key=lambda index: code_cells[index].execution_count)
    if as_run == were_run:
        return [top_to_bottom]
    return [top_to_bottom, as_run]


def holds_work(source: str) -> bool:
    """Whether a cell has any code besides the stub of an exercise."""
    return any(not statement.stub for statement in statements(source))
