"""Mark one hand-in. An exercise earns its point if any answer in the file passes on fresh cases."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pair_lessons import cells
from pair_lessons.feedback import feedback_page
from pair_lessons.given import given_in
from pair_lessons.jobs import Job, Outcome, Test
from pair_lessons.planning import holds_work, job_for, tests_in
from pair_lessons.replay import replay
from pair_lessons.sheet import BLANK, Row
from pair_lessons.writing import explanation, name_in, without_pictures


@dataclass(frozen=True)
class Mark:
    """All that marking finds out about one file."""

    result: Row  # this file's part of a row in the sheet
    feedback: bytes = b""  # a web page for the student
    missing_packages: set[str] = field(default_factory=set)  # its answers need these installed
    work: tuple[str, ...] = ()  # the student's code and explanation, by which to spot copies


def mark_file(
    folder: Path, file: str, lessons: dict[str, Any], timeout: float, stop: threading.Event
) -> Mark:
    """Mark one file in `folder`. If that cannot be done, the result's notes say why.

    `lessons` has the course's notebook for each assignment. `timeout` is the seconds that one
    statement or test may take, and setting `stop` ends the marking early.
    """
    try:
        notebook = cells.read(folder / file)
        return _mark_notebook(file, notebook, lessons, timeout, stop)
    except Exception as error:  # however odd one file is, the rest must be marked
        return Mark(BLANK | {"file": file, "notes": f"not marked: {error}"})


def _mark_notebook(
    file: str, notebook: Any, lessons: dict[str, Any], timeout: float, stop: threading.Event
) -> Mark:
    assignment = _assignment_of(notebook, lessons)
    lesson = lessons[assignment]
    given = given_in([lesson])

    job = job_for(notebook, lesson, given, timeout)
    replay(job, stop)
    outcomes = [(test, _outcome(job, index, notebook)) for index, test in enumerate(job.tests)]

    score = sum(test.points for test, outcome in outcomes if outcome.status == "correct")
    max_score = sum(test.points for test in job.tests)
    students_words = explanation(notebook, given)
    result = BLANK | {
        "file": file,
        "name": name_in(notebook, given),
        "assignment": assignment,
        "score": f"{score:g}",
        "max_score": f"{max_score:g}",
        "notes": "; ".join(_notes(notebook, lesson, outcomes)),
        "explanation": without_pictures(students_words),
    }
    return Mark(
        result,
        feedback=feedback_page(result, outcomes, students_words),
        missing_packages={outcome.package for _, outcome in outcomes if outcome.package},
        work=_work_in(job, students_words),
    )


def _assignment_of(notebook: Any, lessons: dict[str, Any]) -> str:
    exercise_names = {}
    for name, lesson in lessons.items():
        exercise_names[name] = {test.name for test in tests_in(lesson)}
    assignment = cells.lesson_of(notebook, exercise_names)
    if assignment is None:
        raise ValueError("it has none of this course's exercises")
    return assignment


def _outcome(job: Job, test_index: int, notebook: Any) -> Outcome:
    """A test's best outcome. If the replay found no answer, there may be one in a text cell."""
    if job.status(test_index) != "not attempted":
        return job.outcomes[test_index]
    if cells.is_defined_in_a_text_cell(notebook, job.tests[test_index].name):
        advice = "Your answer is in a Markdown cell, so it never ran. Make that a code cell."
        return Outcome("not yet", reason="the answer is in a Markdown cell", advice=advice)
    return Outcome("not attempted")


def _notes(notebook: Any, lesson: Any, outcomes: list[tuple[Test, Outcome]]) -> list[str]:
    """For the instructor: whether the editions differ, and why each point was lost."""
    notes = []
    if _editions_differ(notebook, lesson):
        notes.append("its lesson is another edition than the course folder's")
    for test, outcome in outcomes:
        if outcome.status != "correct":
            notes.append(f"{test.name}: {_why_lost(outcome)}")
    return notes


def _editions_differ(notebook: Any, lesson: Any) -> bool:
    """False if either has no edition, since then we cannot tell."""
    students_edition = notebook.metadata.get("edition")
    courses_edition = lesson.metadata.get("edition")
    if students_edition is None or courses_edition is None:
        return False
    return students_edition != courses_edition


def _why_lost(outcome: Outcome) -> str:
    if outcome.reason:
        return outcome.reason
    if outcome.status == "not yet":  # that wording is for a student who can still try again
        return "not correct"
    return outcome.status


def _work_in(job: Job, students_words: str) -> tuple[str, ...]:
    """Each code cell that the student worked in, and then their explanation if they wrote one."""
    sources = [job.cells[index] for index in sorted(job.students_cells)]
    work = [source.strip() for source in sources if holds_work(source)]
    if students_words:
        work.append(students_words)
    return tuple(work)
