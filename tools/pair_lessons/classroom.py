"""`--mark`: mark a class's hand-ins, fill in the sheet, and say what needs the instructor."""

import math
import os
import re
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from traitlets.config.loader import PyFileConfigLoader

from pair_lessons import cells
from pair_lessons.course import course_files, guard_the_sheet
from pair_lessons.files import locked, place, say, write_whole
from pair_lessons.gradebook import enter_results
from pair_lessons.handins import may_belong_together, owner_of, sort_out
from pair_lessons.marking import Mark, mark_file
from pair_lessons.records import Record
from pair_lessons.sheet import Row

PIP_NAMES = {"sklearn": "scikit-learn"}  # for packages that are imported under another name
DEFAULT_TIMEOUT = 60  # seconds, as in the settings of a new course
MOST_AT_ONCE = 4  # each hand-in that is being marked needs the memory of a Python of its own
LONGEST_NAME = 60  # characters of a typed name in a file's name, which systems limit


def mark(course: Path, folder: Path) -> None:
    """Mark the hand-ins in `folder`, and put the marks and the feedback in `course`.

    If the sheet could not be changed, or answers need a package that is not installed, this does
    all that it can and then raises a ValueError.
    """
    files, skipped = sort_out(folder)
    if not files:
        raise ValueError(f"{folder} holds no notebook")
    with locked(course):
        lessons = _open_course(course)

    marks = _mark_all(folder, files, lessons, _timeout(course))
    for file_mark in marks:
        say(_summary(file_mark.result))
    for file in skipped:
        say(f"skipped {file}: not a notebook")

    sheet_path = course / "grades.csv"
    feedback_folder = course / "feedback"
    with locked(course):  # another marking may be writing to the same sheet
        records, sheet_problem = enter_results(course, [file_mark.result for file_mark in marks])
        _write_feedback(feedback_folder, _marks_that_count(marks, records))

    for assignment in lessons:
        _say_which_rows_may_be_one_students(assignment, records)
    _say_whose_work_is_identical(marks, records)

    problems = []
    if sheet_problem:
        problems.append(sheet_problem)
    else:
        print(f"The marks are in {sheet_path}, and the feedback in {feedback_folder}")
    if install_advice := _what_to_install(marks):
        problems.append(install_advice)
    if problems:
        raise ValueError("\n".join(problems))


def _open_course(course: Path) -> dict[str, Any]:
    """Make the course if it is new. Returns each assignment's notebook, by its name."""
    if not (course / "source").is_dir():
        print(f"{course} is not a course yet, so it is made from the lessons as they are now")
        place(course_files(), course)
    guard_the_sheet(course)
    paths = sorted(course.glob("source/*/*.ipynb"))
    return {path.parent.name: cells.read(path) for path in paths}


def _timeout(course: Path) -> float:
    """The seconds that nbgrader's settings allow a cell. There, None, 0 and -1 mean no limit."""
    config = PyFileConfigLoader("nbgrader_config.py", path=str(course)).load_config()
    seconds = config.Execute.get("timeout", DEFAULT_TIMEOUT)
    if not seconds or seconds < 0:
        return math.inf
    return seconds


def _mark_all(
    folder: Path, files: list[str], lessons: dict[str, Any], timeout: float
) -> list[Mark]:
    """Mark several files at a time. The marks are in the order of `files`."""
    stop = threading.Event()

    def mark_one(file: str) -> Mark:
        return mark_file(folder, file, lessons, timeout, stop)

    marks = []
    cores = os.cpu_count() or 1
    with ThreadPoolExecutor(max_workers=min(cores, MOST_AT_ONCE)) as pool:
        try:
            for file_mark in pool.map(mark_one, files):
                marks.append(file_mark)
                say(f"marked {len(marks)} of {len(files)}: {file_mark.result['file']}")
        finally:
            stop.set()  # after Ctrl+C, the files that are still running must end too
    return marks


def _summary(result: Row) -> str:
    student = owner_of(result["file"]).student
    if not result["assignment"]:
        return f"{student}, {result['file']}: no mark. {result['notes']}"
    total = f"{result['score']} of {result['max_score']}"
    return f"{student}, {result['assignment']}: {total}. {result['notes']}"


def _marks_that_count(marks: list[Mark], records: list[Record]) -> list[Mark]:
    """The marks that are now their student's best. `records` has the record of each mark."""
    counted = []
    for file_mark, record in zip(marks, records):
        result = file_mark.result
        best = record.best
        if result["file"] == best["file"] and result["score"] == best["score"]:
            counted.append(file_mark)
    return counted


def _write_feedback(folder: Path, marks: list[Mark]) -> None:
    """Write each page in its student's folder, under a name that no other page here has."""
    taken = set()
    for file_mark in marks:
        if not file_mark.feedback:
            continue
        student = owner_of(file_mark.result["file"]).student
        page_name = _page_name(file_mark.result)
        # Two rows can share a student, as ann.ipynb and ann/01_pair_definitions.ipynb do. And on
        # some systems "Ann" and "ann" are one folder.
        while (student.casefold(), page_name) in taken:
            page_name += " again"
        taken.add((student.casefold(), page_name))
        write_whole(folder / student / f"{page_name}.html", file_mark.feedback)


def _page_name(result: Row) -> str:
    """The assignment, and the typed name too if the path alone could be another student's."""
    if owner_of(result["file"]).certain:
        return result["assignment"]
    name_words = re.findall(r"\w+", result["name"][:LONGEST_NAME])
    return " ".join([result["assignment"], *name_words])


def _say_which_rows_may_be_one_students(assignment: str, records: list[Record]) -> None:
    rows = [record.best for record in dict.fromkeys(records)]  # each record once, in order
    if not any(row["assignment"] == assignment for row in rows):
        return
    # A file that could not be read has no assignment, and may be for this one.
    candidates = [row for row in rows if row["assignment"] in (assignment, "")]
    files_and_names = [(row["file"], row["name"]) for row in candidates]
    for sentence in may_belong_together(files_and_names):
        say(f"{assignment}: {sentence}")


def _say_whose_work_is_identical(marks: list[Mark], records: list[Record]) -> None:
    # Each record names one file, so that a student who hands in the same work twice is left out.
    files_by_work: dict[tuple[str, ...], dict[Record, str]] = defaultdict(dict)
    for file_mark, record in zip(marks, records):
        if file_mark.work:
            files_by_work[file_mark.work][record] = file_mark.result["file"]
    for file_by_record in files_by_work.values():
        if len(file_by_record) > 1:
            files = ", ".join(file_by_record.values())
            say(f"{files} have identical own cells and explanations")


def _what_to_install(marks: list[Mark]) -> str:
    """Advice that names the packages which answers need and this computer lacks, or ""."""
    missing: set[str] = set()
    for file_mark in marks:
        missing.update(PIP_NAMES.get(name, name) for name in file_mark.missing_packages)
    if not missing:
        return ""
    # The names come from students' code, and must not send commands to the terminal.
    names = ", ".join(sorted(name for name in missing if name.isprintable()))
    return (
        f"some answers have no mark yet, as they import what is not installed here: {names}. "
        "Install those that you know with pip, and mark again. Any other may be a slip, or a file "
        "of the student's own"
    )
