"""Make a course, answer its lessons, run commands in it, and read its marks."""

import copy
import csv
import inspect
import shutil
import subprocess

from lessons import LESSONS, solutions
from servers import ACTIVATED, BIN, private_jupyter

from pair_lessons.faults import exercises

ANSWERS = {name: inspect.getsource(f) for name, f in solutions().items() if inspect.isfunction(f)}
MATRIX = "def score_matrix(a, p):\n    "
WRONG = MATRIX + "return a @ p.T"
# A right answer, from which NumPy prints a warning.
WARNS = ANSWERS["simclr_loss"].replace(
    "np.fill_diagonal(logits, -np.inf)", "logits += np.log(1 - np.eye(len(logits)))"
)
LESSON = f"lesson3/{LESSONS[2].name}"


def run(course, program, *arguments):
    """All that a command prints."""
    env = private_jupyter(course.parent / "home") | ACTIVATED  # nbgrader runs alembic from PATH
    done = subprocess.run(
        [BIN / program, *arguments], cwd=course, env=env, capture_output=True, text=True
    )
    shutil.rmtree(course.parent / "home")
    return done.stdout + done.stderr


def new_course(parent):
    """An nbgrader course, with lesson 3 released."""
    course = parent / "cours d'été"
    subprocess.run([BIN / "pair-lessons", course, "--nbgrader"], check=True)
    assert "ERROR" not in run(course, "nbgrader", "generate_assignment", "lesson3")
    return course


def answered(notebook, answers):
    notebook = copy.deepcopy(notebook)
    for name, cell in exercises(notebook).items():
        cell.source = answers.get(name, cell.source)
    return notebook


def marks(course):
    """Each row of the sheet, by its student and its lesson."""
    with (course / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {(row["student_id"], row["assignment"]): row for row in csv.DictReader(file)}
