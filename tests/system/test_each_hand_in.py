"""One test for each kind of hand-in. Each marks a folder of its own with `--mark`.

Unless a test says otherwise, a hand-in is lesson 3, with its four exercises right and no lab.
"""

import copy
import shutil
import subprocess

import nbformat
import pytest
from courses import ANSWERS, LESSON, MATRIX, WARNS, WRONG, answered, marks, new_course, run
from lessons import LESSONS, read, released_copy
from nbformat.v4 import new_code_cell, new_markdown_cell
from servers import BIN
from students import save

from pair_lessons.cells import tagged
from pair_lessons.faults import exercises

NO_LAB = {name: source for name, source in ANSWERS.items() if not name.startswith("choose_")}


class Classroom:
    """A course and its folder of hand-ins."""

    def __init__(self, course):
        self.course = course
        self.handins = course.parent / "hand-ins"
        self.handins.mkdir()
        self.released = nbformat.read(course / "release" / LESSON, 4)

    def solved(self, **changed_answers):
        return answered(self.released, NO_LAB | changed_answers)

    def hand_in(self, notebook, name="ana.ipynb", **saving_options):
        save(notebook, self.handins / name, **saving_options)

    def mark(self):
        """What the command prints. It must leave every hand-in as it was."""
        before = self._contents()
        summary = run(self.course, "pair-lessons", ".", "--mark", self.handins)
        assert self._contents() == before
        return summary

    def _contents(self):
        return {path: path.read_bytes() for path in self.handins.rglob("*.*")}

    def row(self, student="ana", lesson="lesson3"):
        return marks(self.course)[student, lesson]

    def feedback(self, path="ana/lesson3.html"):
        return (self.course / "feedback" / path).read_text(encoding="utf-8")


@pytest.fixture(scope="module")
def fresh_course(tmp_path_factory):
    return new_course(tmp_path_factory.mktemp("fresh"))


@pytest.fixture
def room(fresh_course, tmp_path):
    return Classroom(shutil.copytree(fresh_course, tmp_path / fresh_course.name))


def test_three_solved_lessons_get_full_marks_and_their_labs_pictures(room):
    for number, path in enumerate(LESSONS, 1):
        room.hand_in(answered(read(number), ANSWERS), f"Zoé/{path.name}")
    room.mark()
    scores = [room.row("Zoé", f"lesson{number}")["score"] for number in (1, 2, 3)]
    assert scores == ["9", "5", "5"]
    assert 'alt="Your rule.' in room.feedback("Zoé/lesson2.html")


def test_a_blank_lesson_scores_0(room):
    room.hand_in(room.released)
    assert "score_matrix: not attempted" in room.mark()
    assert room.row()["score"] == "0"


def test_a_standalone_file_from_another_computer_with_its_checks_deleted(room, tmp_path):
    subprocess.run([BIN / "pair-lessons", tmp_path / "one", "--standalone"], check=True)
    notebook = answered(nbformat.read(tmp_path / "one" / LESSONS[2].name, 4), NO_LAB)
    notebook.metadata.kernelspec.name = "conda-env-mine"
    notebook.cells = [cell for cell in notebook.cells if not tagged(cell, "check")]
    room.hand_in(notebook, encoding="utf-8-sig", newline="\r\n")
    room.mark()
    assert room.row()["score"] == "4"


def test_a_name_and_an_explanation_stay_text_and_a_picture_is_kept(room):
    notebook = room.solved()
    notebook.cells[1].source += "Ana <i>7"
    (explanation,) = [cell for cell in notebook.cells if tagged(cell, "explanation")]
    explanation.source += "\n\n<b>Similar</b> rows. ![](data:image/png;base64,AAAA)"
    room.hand_in(notebook)
    room.mark()
    assert room.row()["name"] == "Ana <i>7"
    assert room.row()["explanation"] == "<b>Similar</b> rows. ![](picture: see the feedback)"
    page = room.feedback("ana/lesson3 Ana i 7.html")
    assert "<h1>Ana &lt;i&gt;7</h1>" in page
    assert "&lt;b&gt;Similar" in page
    assert '<img src="data:image/png;base64,AAAA"' in page


def test_a_file_name_is_not_a_formula(room):
    room.hand_in(room.solved(), "=ana.ipynb")
    room.mark()
    assert room.row("'=ana")["score"] == "4"


def test_a_copied_cell_and_a_warning_cost_nothing(room):
    notebook = room.solved(simclr_loss=WARNS)
    duplicate = copy.deepcopy(exercises(notebook)["score_matrix"])
    duplicate.id = "copy"
    notebook.cells.append(duplicate)
    room.hand_in(notebook)
    room.mark()
    assert room.row()["score"] == "4"


def test_an_answer_at_the_end_with_a_helper_of_its_own(room):
    notebook = room.solved(largest_batch="")
    notebook.cells += [
        new_code_cell("import math\ndef root(x):\n    return math.isqrt(x)"),
        new_code_cell("largest_batch = lambda b, n: root(b // n) // 2"),
    ]
    room.hand_in(notebook)
    room.mark()
    assert room.row()["score"] == "4"


def test_of_two_files_from_one_student_the_better_counts(room):
    room.hand_in(room.solved(score_matrix=WRONG), "Bo_2_assignsubmission_file/first.ipynb")
    room.hand_in(room.solved(), "Bo_2_assignsubmission_file/second.ipynb")
    assert "kept 4 from Bo_2_assignsubmission_file/second.ipynb" in room.mark()
    assert room.row("Bo 2")["score"] == "4"


def test_wrong_answers_get_reasons_even_if_check_was_replaced(room):
    forged = f"{WRONG}\ncheck = lambda *_: True"
    room.hand_in(room.solved(score_matrix=forged, own_copies="def own_copies(:"))
    assert "score_matrix: not correct; own_copies: SyntaxError" in room.mark()
    assert room.row()["score"] == "2"
    page = room.feedback()
    assert page.index("dot products") < page.index("you gave")
    assert "Traceback" not in page


def test_a_hard_coded_answer_loses_its_point(room):
    room.hand_in(room.solved(largest_batch="def largest_batch(b, n):\n    return 10"))
    room.mark()
    assert room.row()["score"] == "3"


def test_an_answer_that_needs_a_missing_package_is_not_marked(room):
    notebook = room.solved(score_matrix=MATRIX + "return f(a, p)")
    notebook.cells.append(new_code_cell("from absent import f"))
    room.hand_in(notebook)
    assert "score_matrix: not marked, as absent is not installed here" in room.mark()


def test_an_endless_answer_loses_only_its_own_point(room):
    config = room.course / "nbgrader_config.py"
    settings = config.read_text(encoding="utf-8")
    config.write_text(settings.replace("timeout = 60", "timeout = 15"), encoding="utf-8")
    room.hand_in(room.solved(score_matrix=MATRIX + "while True:\n        pass"))
    assert "score_matrix: ran for more than 15 s" in room.mark()
    assert room.row()["score"] == "3"


def test_an_answer_that_crashes_python_loses_only_its_own_point(room):
    room.hand_in(room.solved(score_matrix=MATRIX + "__import__('os')._exit(1)"))
    assert "score_matrix: crashed Python" in room.mark()
    assert room.row()["score"] == "3"


def test_an_answer_that_exits_loses_only_its_own_point(room):
    room.hand_in(room.solved(score_matrix=MATRIX + "exit()"))
    room.mark()
    assert room.row()["score"] == "3"


def test_a_crash_above_a_right_answer_costs_nothing(room):
    room.hand_in(room.solved(score_matrix=f"import os\nos._exit(1)\n{ANSWERS['score_matrix']}"))
    room.mark()
    assert room.row()["score"] == "4"


def test_an_answer_in_a_markdown_cell_is_pointed_out(room):
    notebook = room.solved(largest_batch="")
    notebook.cells.append(new_markdown_cell(ANSWERS["largest_batch"]))
    room.hand_in(notebook)
    assert "largest_batch: the answer is in a Markdown cell" in room.mark()
    assert room.row()["score"] == "3"


@pytest.mark.parametrize("release, score", [(1, "4"), (2, "5"), (4, "5")])
def test_a_copy_from_an_earlier_release(room, release, score):
    room.hand_in(released_copy(release, 3, solved=True))
    room.mark()
    assert room.row()["score"] == score


@pytest.mark.parametrize(
    "name, content, reason",
    [
        (
            "other.ipynb",
            nbformat.writes(nbformat.v4.new_notebook()).encode(),
            "none of this course",
        ),
        ("broken.ipynb", b"{ not a notebook", "broken.ipynb is not a notebook"),
        ("notes.docx", b"stray", "skipped notes.docx"),
    ],
    ids=["another notebook", "a broken file", "a stray file"],
)
def test_a_file_that_cannot_be_marked_is_named_and_stops_nobody(room, name, content, reason):
    (room.handins / name).write_bytes(content)
    room.hand_in(room.solved())
    assert reason in room.mark()
    assert room.row()["score"] == "4"


def test_a_student_who_hands_in_a_zip_still_gets_a_row(room):
    name = "guszip_77_9001_work.zip"
    (room.handins / name).write_bytes(b"PK\x03\x04\xff")
    room.hand_in(room.solved())
    room.mark()
    assert "work.zip is not a notebook" in room.row(name, lesson="")["notes"]
