"""What goes out to a class, from the lessons as they are and as an instructor edits them."""

import re
import shutil

import nbformat
import pytest
from lessons import LESSONS, code_cells, read, run_cell
from nbformat.v4 import new_code_cell

from pair_lessons import lessons
from pair_lessons import main as command
from pair_lessons.faults import exercises
from pair_lessons.files import SOURCE, solutions_of
from pair_lessons.quotes import sections

STUB = "def negatives(batch):\n    raise NotImplementedError"


@pytest.fixture
def source(tmp_path, monkeypatch):
    """The source lessons, in a place where they may be changed."""
    shutil.copytree(SOURCE, tmp_path / "source")
    monkeypatch.setattr(lessons, "LESSONS", [tmp_path / "source" / path.name for path in LESSONS])
    return lessons.LESSONS


@pytest.mark.parametrize("option", ["--no-open", "--html", "--nbgrader", "--standalone"])
@pytest.mark.parametrize("in_place", [True, False])
def test_an_answer_in_the_source_never_goes_out(source, folder, option, in_place, capsys):
    notebook, answer = read(3), nbformat.v4.new_code_cell("def largest_batch(b, n):\n    return 7")
    if in_place:
        exercises(notebook)["largest_batch"].source = answer.source
    else:
        notebook.cells.append(answer)
    nbformat.write(notebook, source[2])
    assert command.main([str(folder), option]) == 1 and not folder.exists()
    assert "holds an answer (largest_batch)" in capsys.readouterr().err


def test_pages_are_linked_need_no_network_and_come_out_the_same_again(folder, capsys):
    assert command.main([str(folder), "--html"]) == command.main([str(folder), "--html"]) == 0
    assert "differs" not in capsys.readouterr().out
    assert len(list(folder.iterdir())) == 5
    for path in folder.iterdir():
        page = path.read_text(encoding="utf-8")
        links = set(re.findall(r'href="(?!http|#)([^"#]+)', page))
        assert links - {"pytorch-project.html"} == {f"{lesson.stem}.html" for lesson in LESSONS}
        assert all((folder / link).exists() for link in links)
        assert not re.search(r'<script src|src="http|\$\$', page)
        words = re.sub(r"(?s)<(style|script).*?</\1>|<.*?>", "", page)
        assert not re.search(r"\bcheck\(|the check|--solutions|Write here|is correct", words)
        assert not re.search(r"<h[123]>", page)
        if path.name != "pytorch-project.html":
            assert '<h2 id="Recap"' in page and page.count('src="data:image/png') >= 5
    assert 'href="pytorch-project.html"' in (folder / "index.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("option", ["--nbgrader", "--standalone"])
def test_a_class_copy_gives_nothing_away(folder, option):
    assert command.main([str(folder), option]) == 0
    for path in LESSONS:
        (cells,) = [nbformat.read(copy, 4).cells for copy in folder.rglob(path.name)]
        conclusions = [c.source for c in cells if "conclusion" in c.metadata.get("tags", [])]
        assert len(conclusions) > 5 and all(
            re.fullmatch("(?s)<details>.*</details>", c) for c in conclusions
        )
        assert not any(cell.get("outputs") or "solutions" in cell.source for cell in cells[1:])


@pytest.mark.parametrize("option", ["--no-open", "--html", "--standalone", "--nbgrader"])
def test_an_instructors_edits_go_out_and_their_hidden_tests_do_not(source, folder, option):
    notebook = read(3)
    hidden = "\n### BEGIN HIDDEN TESTS\nassert largest_batch(271828, 1)\n### END HIDDEN TESTS\n"
    next(cell for cell in notebook.cells if 'check("3.2"' in cell.source).source += hidden
    link = nbformat.v4.new_markdown_cell("[More](04_my_own.ipynb)")
    notebook.cells += [new_code_cell("WIDTH: int = 3"), link]
    nbformat.write(notebook, source[2])
    assert command.main([str(folder), option]) == 0
    (text,) = [path.read_text(encoding="utf-8") for path in folder.rglob("03_*")]
    assert "WIDTH" in text and "04_my_own.ipynb" in text
    assert ("271828" in text) == (option == "--nbgrader")  # which strips them as it releases


def added(stub=STUB, tags=("exercise",), check="assert negatives(8) == 7"):
    checks = (
        [new_code_cell(check, metadata={"tags": ["check", "raises-exception"]})] if check else []
    )
    return [new_code_cell(stub, metadata={"tags": list(tags)}), *checks]


def test_an_added_exercise_and_a_dropped_section_reach_every_export(source, folder):
    notebook = read(3)
    notebook.cells = [
        c for part in sections(notebook) if "## 7." not in part[0].source for c in part
    ]
    notebook.cells += added()
    nbformat.write(notebook, source[2])
    with solutions_of(source[2]).open("a") as file:  # no docstring, and a helper of its own
        file.write(
            "\nONE = 1\n\ndef negatives(batch):\n    fewer = batch - ONE\n    return fewer\n"
        )
    for option in ("--no-open", "--html", "--standalone", "--nbgrader"):
        assert command.main([str(folder / option), option]) == 0
        (text,) = [path.read_text(encoding="utf-8") for path in (folder / option).rglob("03_*")]
        assert "Can you split a batch" not in text
        assert "def negatives(batch)" in re.sub("</?span.*?>", "", text)
    *_, solved, check = code_cells(nbformat.reads(text, 4))
    run_cell(f"{solved.source}\n{check.source}", {})
    assert check.metadata.nbgrader.points == 1


@pytest.mark.parametrize(
    "cells, option, reason",
    [
        (added(), "--nbgrader", "negatives has no answer"),
        (
            added(STUB.replace("negatives", "order"), check="assert order(1)"),
            "--html",
            "variable called order",
        ),
        (added(check=None), "--html", 'needs a cell tagged "check"'),
        (added(tags=()), "--standalone", 'negatives, which needs its own cell tagged "exercise"'),
        ([new_code_cell("print(gone)")], "--no-open", "uses gone, which no cell defines"),
        (
            [nbformat.v4.new_markdown_cell("**Your explanation for lab 3.5:** Mine.")],
            "--html",
            "written",
        ),
    ],
)
def test_an_edit_that_cannot_go_out_is_refused(source, folder, cells, option, reason, capsys):
    notebook = read(3)
    notebook.cells += cells
    nbformat.write(notebook, source[2])
    assert command.main([str(folder), option]) == 1 and not folder.exists()
    assert reason in capsys.readouterr().err
