"""Mark hand-ins: lift each one's answers into a clean notebook, and put that through nbgrader.

nbgrader works on a scratch copy of the course, so its own folders and gradebook stay as they are.
"""

import copy
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

import nbformat

from helpers.command.answers import explanation, find_answers, needed_by, read, statements
from helpers.command.course import course_files
from helpers.command.files import place, write_whole
from helpers.command.grades import Mark, record
from helpers.command.handins import sort_out
from helpers.command.lessons import as_bytes


def mark(course: Path, handins: Path) -> None:
    if not importlib.util.find_spec("nbgrader"):
        raise ValueError('marking needs nbgrader: pip install -e ".[marking]"')
    students, strays = sort_out(handins)
    if not students:
        raise ValueError(f"{handins} holds no notebook")
    if not (course / "source").is_dir():
        print(f"{course} is not a course yet, so it is made from the lessons as they are now")
        place(course_files(), course)
    sources = {path: read(path) for path in sorted(course.glob("source/*/*.ipynb"))}
    marks = [Mark(file.as_posix(), student) for file, student in students.items()]

    with tempfile.TemporaryDirectory() as scratch:
        work, lessons = Path(scratch), {}
        shutil.copytree(course / "source", work / "source")
        for config in course.glob("nbgrader_config.py"):
            shutil.copy(config, work)
        for number, each in enumerate(marks):
            try:
                notebook = read(handins / each.file)
                path = _lesson_of(notebook, sources)
                prepared, written = (
                    as_bytes(_prepare(notebook, sources[path])),
                    explanation(notebook),
                )
            except Exception as error:  # however odd one file is, the rest must be marked
                each.notes = f"not marked: {error}"
                continue
            lessons[number], each.assignment, each.explanation = path, path.parent.name, written
            if len({n.metadata.get("edition") for n in (notebook, sources[path])} - {None}) > 1:
                each.notes = "its lesson is another edition than the course's"
            write_whole(work / f"submitted/s{number}" / each.assignment / path.name, prepared)
        for assignment in sorted({path.parent.name for path in lessons.values()}):
            print(f"marking {assignment}", flush=True)
            if failure := _nbgrader(work, "generate_assignment", assignment):
                raise ValueError(f"nbgrader cannot use the source of {assignment}:\n{failure}")
            _nbgrader(work, "autograde", assignment)  # it goes on past a hand-in that fails
            _nbgrader(work, "generate_feedback", assignment)
        for number, path in lessons.items():
            _collect(marks[number], work, Path(f"s{number}", path.parent.name, path.name))
    record(course, marks, strays)


def _role(cell: Any, role: str) -> Any:
    return cell.metadata.get("nbgrader", {}).get(role)


def _names(source: Any) -> list[str]:
    return [_role(cell, "grade_id") for cell in source.cells if _role(cell, "solution")]


def _lesson_of(notebook: Any, sources: dict[Path, Any]) -> Path:
    """By the exercises in it, since a file's name may be anything."""
    code = " ".join(cell.source for cell in notebook.cells if cell.cell_type == "code")
    words = set(re.findall(r"\w+", code))
    counts = {path: len(words & set(_names(source))) for path, source in sources.items()}
    if not any(counts.values()):
        raise ValueError("it has none of this course's exercises")
    return max(counts, key=counts.__getitem__)


def _prepare(notebook: Any, source: Any) -> Any:
    """The lesson's set-up, then each answer with what it needs, then its check. Nothing else."""
    code = [cell for cell in copy.deepcopy(source).cells if cell.cell_type == "code"]
    lesson = [
        s for n, c in enumerate(code) if not _role(c, "solution") for s in statements(c.source, n)
    ]
    answers, cells = find_answers(notebook, _names(source), code[0].source), code[:1]
    for number, cell in enumerate(code):
        name, before = _role(cell, "grade_id"), []
        if _role(cell, "solution"):
            stub = f"def {name}(*_):\n    raise NotImplementedError"
            *before, cell.source = answers.get(name, [stub])
        elif _role(cell, "grade"):  # an instructor's own check may use the lesson's variables
            needed = needed_by(statements(cell.source, number), lesson, number)
            before = [s.text for s in needed if s.cell > 0]
        else:
            continue
        cells += [*map(nbformat.v4.new_code_cell, before), cell]
    return nbformat.v4.new_notebook(cells=cells, metadata=source.metadata)


def _nbgrader(work: Path, *arguments: str) -> str:
    """Run it in the scratch course, whatever the config says. Returns any complaint."""
    places = [f"--CourseDirectory.root={work}", f"--db=sqlite:///{work / 'gradebook.db'}"]
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ.get("PATH", "")  # for alembic
    done = subprocess.run(
        [sys.executable, "-m", "nbgrader", *arguments, *places],
        cwd=work,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    return done.stderr.decode(errors="replace")[-2000:] if done.returncode else ""


def _collect(each: Mark, work: Path, name: Path) -> None:
    from nbgrader.utils import determine_grade

    feedback = work / "feedback" / name.with_suffix(".html")
    if not feedback.exists():
        each.notes = "not marked: its code crashed Python, or could not be stopped"
        return
    each.feedback, each.score, each.max_score = feedback.read_bytes(), 0, 0
    exercise, errors, notes = "", [], [each.notes] if each.notes else []
    for cell in read(work / "autograded" / name).cells:  # an answer's needs, the answer, its check
        raised = [f"{o.ename}: {o.evalue}" for o in cell.outputs if o.output_type == "error"]
        errors += ["ran out of time"] if "CellTimeoutError: " in raised else raised
        exercise = _role(cell, "grade_id") if _role(cell, "solution") else exercise
        if _role(cell, "grade"):
            score, most = determine_grade(cell)
            each.score, each.max_score = each.score + (score or 0), each.max_score + most
            if score != most:
                notes.append(f"{exercise}: {_reason([*errors, 'wrote to stderr'][0])}")
            errors = []
    each.notes = "; ".join(notes)


def _reason(error: str) -> str:
    """One line of it: what the student's code raised, or else the verdict."""
    line = error.split("Your code raised ")[-1].splitlines()[0]
    line = re.sub(r"^AssertionError: \w+ [\d.]+: | \(\d+\.py.*|[.: ]+$", "", line)
    return {"not yet": "not correct"}.get(line, line)
