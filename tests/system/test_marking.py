"""Marking a class, by `--mark` and by nbgrader's own commands, on new and old courses."""

import os
import re
import shutil
import signal
import subprocess
from functools import partial
from pathlib import Path

import nbformat
import pytest
from courses import ANSWERS, LESSON, WARNS, WRONG, answered, marks, new_course, run
from lessons import LESSONS, ROOT, read
from nbformat.v4 import new_code_cell, new_markdown_cell
from servers import BIN, running, wait_for
from students import CHECK, DEF, EARNS, LOSES, RIGHT, USES, YES, save, worked

from pair_lessons.faults import exercises
from pair_lessons.given import given_in, is_students_work


def earlier_release(commit, folder):
    """A function that runs that release's own command."""
    if subprocess.call(["git", "cat-file", "-e", commit], cwd=ROOT):
        pytest.skip("this clone has no history")
    old = folder / "old"
    subprocess.run(["git", "clone", "-q", ROOT, old], check=True)
    subprocess.run(["git", "checkout", "-q", commit], cwd=old, check=True)
    package = "helpers.command" if (old / "helpers/command").exists() else "pair_lessons"
    env = os.environ | {"PYTHONPATH": f"{old}:{old / 'tools'}"}

    def command(*arguments):
        code = f"from {package}.main import main; main({list(map(str, arguments))})"
        subprocess.run([BIN / "python", "-c", code], cwd=old, env=env, check=True)

    return command


@pytest.fixture
def course(tmp_path):
    return new_course(tmp_path)


class TestMark:
    def test_any_answer_that_passes_earns_the_point(self, tmp_path):
        colab = [
            (f"from google.colab import files\n!touch {tmp_path}/ran\n{RIGHT}", 2),
            (CHECK, 3, YES),
        ]
        for name, cells in (EARNS | LOSES | {"colab": colab}).items():
            save(worked(cells), tmp_path / f"in/{name}.ipynb")
        summary = run(tmp_path / "in", "pair-lessons", "../course", "--mark", ".")
        scores = {name: row["score"] for (name, _), row in marks(tmp_path / "course").items()}
        assert scores == dict.fromkeys([*EARNS, "colab"], "1") | dict.fromkeys(LOSES, "0"), summary
        assert f"marked 2 of {len(scores)}" in summary and not (tmp_path / "ran").exists()

    def test_an_exercise_added_with_nbgraders_own_ids_and_hidden_tests(self, course, tmp_path):
        def added(source, name, **role):
            role = {"schema_version": 3, "grade_id": name, "task": False, "locked": False} | role
            return new_code_cell(source, metadata={"nbgrader": role})

        source = nbformat.read(course / "source" / LESSON, 4)
        hidden = "### BEGIN HIDDEN TESTS\nassert twice(314) == 628\n### END HIDDEN TESTS"
        stub = "def twice(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
        source.cells += [
            added(stub, "cell-1a2b3c", solution=True, grade=False),
            added(
                f"assert twice(1) == 2\n{hidden}", "cell-4d", solution=False, grade=True, points=2
            ),
        ]
        save(source, course / "source" / LESSON)
        for name, body in [("right", "return x + x"), ("wrong", "return 2")]:
            save(worked([(f"def twice(x):\n    {body}", 2)]), tmp_path / f"in/{name}.ipynb")
        summary = run(course, "pair-lessons", ".", "--mark", tmp_path / "in")
        assert "right, lesson3: 2 of 7" in summary and "wrong, lesson3: 0 of 7" in summary
        assert "628" not in (course / "feedback/wrong/lesson3.html").read_text(encoding="utf-8")

    def test_ctrl_c_stops_it_quietly(self, tmp_path):
        endless = f"open({str(tmp_path / 'begun')!r}, 'w')\nwhile True:\n    pass"
        save(worked([(endless, 2)]), tmp_path / "in/a.ipynb")
        command = [BIN / "pair-lessons", tmp_path / "course", "--mark", tmp_path / "in"]
        hear = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job is deaf
        with running(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear) as process:
            wait_for((tmp_path / "begun").exists)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=30)
        assert process.returncode == 130 and "stopped" in errors and "Traceback" not in errors

    def test_a_killed_command_leaves_no_loop_running(self, tmp_path):
        noted = tmp_path / "process"
        endless = f"import os\nos.mkdir({str(noted)!r} + str(os.getpid()))\nwhile True:\n    pass"
        save(worked([(endless, 2)]), tmp_path / "in/a.ipynb")
        command = [BIN / "pair-lessons", tmp_path / "course", "--mark", tmp_path / "in"]
        with running(command) as process:
            (folder,) = wait_for(lambda: list(tmp_path.glob("process*")))
            status = Path("/proc", folder.name.removeprefix("process"), "status")
            process.kill()
            wait_for(lambda: not status.exists() or "zombie" in status.read_text("utf-8"), 20)

    def test_a_missing_package_is_named_and_marked_once_it_is_there(self, tmp_path, monkeypatch):
        uses = f"{DEF}roots.root(b // n) // 2"
        answers = {
            "at the top": f"import roots\n{uses}",
            "inside": uses.replace("return", "import roots\n    return"),
            "by a star": f"from roots import *\n{DEF}root(b // n) // 2",
            "through a variable": f"import roots\nROOT = roots.root\n{DEF}ROOT(b // n) // 2",
        }
        for name, source in answers.items():
            save(worked([(source, 2), (CHECK, 3, YES)]), tmp_path / f"in/{name}.ipynb")
        command = [BIN / "pair-lessons", tmp_path / "course", "--mark", tmp_path / "in"]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 1 and "not installed here: roots. Install" in done.stderr
        for row in marks(tmp_path / "course").values():
            assert "largest_batch: not marked, as roots is not installed" in row["notes"]
            assert "Error" not in row["notes"]

        (tmp_path / "roots.py").write_text("from math import isqrt as root", encoding="utf-8")
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        subprocess.run(command, check=True)
        assert [row["score"] for row in marks(tmp_path / "course").values()] == ["1"] * 4

    def test_feedback_shows_only_the_failed_lines_that_an_answer_needs(self, tmp_path):
        cells = [("mine = np.load('embeddings.npy')", 2), ("K = 2 / 0", 3), (USES.format("K"), 4)]
        save(worked(cells), tmp_path / "in/a.ipynb")
        run(tmp_path / "in", "pair-lessons", "../course", "--mark", ".")
        page = (tmp_path / "course/feedback/a/lesson3.html").read_text(encoding="utf-8")
        assert "K = 2 / 0" in page and "ZeroDivisionError" in page
        assert "np.load" not in page

    def test_identical_work_is_pointed_out_and_blank_files_are_not(self, tmp_path):
        files = {"a": RIGHT, "b": RIGHT, "c": f"{RIGHT}  # mine", "blank": "", "blank too": ""}
        for name, source in files.items():
            save(worked([(source, 2)]), tmp_path / f"in/{name}.ipynb")
        summary = run(tmp_path / "in", "pair-lessons", "../course", "--mark", ".")
        assert re.findall("(.*) have identical", summary) == ["a.ipynb, b.ipynb"]

    def test_markings_at_once_lose_no_row(self, tmp_path):
        names = ["ann", "bo", "cy", "di"]
        for name in names:
            save(worked([(RIGHT, 2)]), tmp_path / name / f"{name}.ipynb")
        command = [BIN / "pair-lessons", tmp_path / "course", "--mark"]
        processes = [subprocess.Popen([*command, tmp_path / name]) for name in names]
        assert [process.wait() for process in processes] == [0] * 4
        assert sorted(marks(tmp_path / "course")) == [(name, "lesson3") for name in names]

    def test_an_instructors_own_exercise_is_marked(self, tmp_path):
        checkout, course = tmp_path / "checkout", tmp_path / "course"
        for name in ("docs", "helpers", "notebooks", "tools"):
            shutil.copytree(ROOT / name, checkout / name)
        guide = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
        stub, check = re.search(
            r"(?s)(def count_negatives.*?)\n+# A cell.*?\n(.*?)\n```", guide
        ).groups()
        notebook = read(3)
        notebook.cells += [
            new_code_cell(stub, metadata={"tags": ["exercise"]}),
            new_code_cell(check, metadata={"tags": ["check", "raises-exception"]}),
            new_code_cell(
                "assert count_negatives(len(batch_rows)) == 7", metadata={"tags": ["check"]}
            ),
        ]
        save(notebook, checkout / "notebooks" / LESSONS[2].name)
        with (checkout / f"notebooks/solutions/{LESSONS[2].stem}.py").open("a") as file:
            file.write("\n\ndef count_negatives(batch):\n    return batch - 1\n")
        for student, body in [("right", "np.log(0); return b - 1"), ("wrong", "return b")]:
            answer = {"count_negatives": f"def count_negatives(b):\n    {body}"}
            save(answered(notebook, answer), tmp_path / f"in/{student}.ipynb")
        summary = run(checkout, "pair-lessons", course, "--mark", tmp_path / "in")
        assert "right, lesson3: 2 of 7" in summary and "wrong, lesson3: 0 of 7" in summary


class TestNbgrader:
    def test_its_own_commands(self, course):
        released = nbformat.read(course / "release" / LESSON, 4)
        stubs = [cell.source for cell in exercises(released).values()]
        assert len(stubs) == 5 and all(
            s.endswith('"""\n    raise NotImplementedError') for s in stubs
        )
        assert "VALIDATION FAILED ON 5 CELL" in run(
            course, "nbgrader", "validate", f"release/{LESSON}"
        )

        tampered = answered(released, {"score_matrix": f"{WRONG}\ncheck = lambda *_: True"})
        for cell in tampered.cells:
            if cell.metadata.get("nbgrader", {}).get("grade"):
                cell.source, cell.metadata.nbgrader.points = "pass", 50
        save(tampered, course / "submitted/tampered" / LESSON)
        correct = answered(released, ANSWERS | {"simclr_loss": WARNS})
        save(correct, course / "submitted/correct" / LESSON, newline="\r\n")
        run(course, "nbgrader", "autograde", "lesson3")
        run(course, "nbgrader", "export")
        assert [marks(course)[s, "lesson3"]["score"] for s in ("correct", "tampered")] == [
            "5.0",
            "0.0",
        ]

    @pytest.mark.parametrize("commit, most", [("d026e61", 4), ("39f2023", 5), ("7a6b5cc", 5)])
    def test_a_course_folder_from_an_earlier_release(self, tmp_path, commit, most):
        """It is made by that release's own code, and marked by today's, in both ways."""
        course = tmp_path / "course"
        earlier_release(commit, tmp_path)(course, "--nbgrader")
        run(course, "nbgrader", "generate_assignment", "lesson3")
        released = nbformat.read(course / "release" / LESSON, 4)
        save(
            answered(released, ANSWERS | {"score_matrix": WRONG}), course / "submitted/ana" / LESSON
        )
        run(course, "nbgrader", "autograde", "lesson3")
        run(course, "nbgrader", "export")
        assert marks(course)["ana", "lesson3"]["score"] == f"{most - 1}.0"

        before = {path: path.read_bytes() for path in course.rglob("*.*")}
        for _again in range(2):
            summary = run(course, "pair-lessons", ".", "--mark", "submitted")
            assert f"ana, lesson3: {most - 1} of {most}" in summary
            (row,) = marks(course).values()
            assert (row["score"], row["explanation"]) == (f"{most - 1}.0", "")
        before[course / "grades-before-1.csv"] = before.pop(course / "grades.csv")
        settings = course / "nbgrader_config.py"
        added = settings.read_bytes().removeprefix(before.pop(settings))
        assert len(added.strip().splitlines()) == 1
        assert all(path.read_bytes() == content for path, content in before.items())

        sheet = (course / "grades.csv").read_bytes()
        run(course, "nbgrader", "export")
        assert (course / "grades.csv").read_bytes() == sheet
        assert "lesson3" in (course / "nbgrader-grades.csv").read_text(encoding="utf-8")


class TestEarlierReleases:
    def test_marking_again_parts_the_students_whom_release_3_merged(self, tmp_path):
        course, handins = tmp_path / "course", tmp_path / "in"
        release_3 = earlier_release("7a6b5cc", tmp_path)
        release_3(tmp_path / "lessons", "--no-open")
        for file, name, answer in [("5512340_Ann", "Ann", RIGHT), ("5512341_Bob", "Bob", "")]:
            old_lesson = nbformat.read(tmp_path / "lessons" / LESSONS[2].name, 4)
            notebook = worked([(answer, 2)], old_lesson)
            notebook.cells[1].source += name
            (written,) = [c for c in notebook.cells if "explanation" in c.metadata.get("tags", [])]
            written.source += f" {name} wrote this."
            save(notebook, handins / f"CS_229_{file}.ipynb")
        release_3(course, "--mark", handins)
        assert list(marks(course)) == [("CS 229", "lesson3")]
        run(course, "pair-lessons", ".", "--mark", handins)
        rows = [(row["name"], row["score"], row["explanation"]) for row in marks(course).values()]
        assert rows == [("Ann", "1", "Ann wrote this."), ("Bob", "0", "Bob wrote this.")]

    @pytest.mark.parametrize(
        "commit, option",
        [
            ("d026e61", "--no-open"),
            ("39f2023", "--standalone"),
            ("7a6b5cc", "--no-open"),
            ("044cd98", "--no-open"),
            ("044cd98", "--standalone"),
        ],
    )
    def test_an_update_carries_just_the_students_cells(self, tmp_path, commit, option):
        folder = tmp_path / "mine"
        earlier_release(commit, tmp_path)(folder, option)
        expected = {}
        for path in LESSONS:
            notebook = answered(nbformat.read(folder / path.name, 4), ANSWERS)
            notebook.cells.insert(len(notebook.cells) // 2, new_markdown_cell("My note."))
            save(notebook, folder / path.name)
            mine = {"My note.", *ANSWERS.values()}
            expected[path.stem] = [c.source for c in notebook.cells if c.source in mine]
        run(folder, "pair-lessons", ".", "--update", "--no-open")
        for stem, cells in expected.items():
            (successor,) = folder.glob(f"{stem}-*.ipynb")
            new = nbformat.read(successor, 4)
            carried = [cell.source for cell in new.cells if is_students_work(cell, given_in([]))]
            assert sorted(carried) == sorted(cells)
            answers = [cell.source for cell in exercises(new).values()]
            assert set(cells) - {"My note."} <= set(answers)
