import re
import shutil
from pathlib import Path

import nbformat
import pytest
from lessons import LESSONS, ROOT, code_cells, read, released_copy, run_cell

from helpers import check
from helpers.command import lessons
from helpers.command import main as command
from helpers.command.answers import find_answers
from helpers.command.files import SOURCE


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "leçons de Zoé"


def names(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_copies_keep_a_students_work_and_answers_come_only_when_asked(folder, capsys):
    assert command.main([str(folder), "--no-open"]) == 0
    assert names(folder) == [path.name for path in LESSONS]
    (folder / LESSONS[0].name).write_text("my work")
    (folder / LESSONS[1].name).unlink()
    capsys.readouterr()
    assert command.main([str(folder), "--no-open", "--solutions"]) == 0
    assert (folder / LESSONS[0].name).read_text() == "my work"
    assert nbformat.read(folder / LESSONS[1].name, 4).cells == read(2).cells
    assert len(names(folder / "solutions")) == 3
    assert f"kept   {LESSONS[0].name}" in capsys.readouterr().out


def test_a_checkout_opens_an_ignored_copy_unless_its_source_is_named(monkeypatch):
    opened = []
    monkeypatch.setattr(command, "open_lab", lambda folder, first: opened.append(folder))
    monkeypatch.setattr(command, "place", lambda files, folder: None)
    command.main([])
    command.main([str(SOURCE)])
    assert opened == [ROOT / "my-lessons", SOURCE]
    assert "/my-lessons/" in (ROOT / ".gitignore").read_text().split()


@pytest.fixture
def source(tmp_path, monkeypatch):
    """The source lessons, in a place where they may be changed."""
    shutil.copytree(SOURCE, tmp_path / "source")
    monkeypatch.setattr(lessons, "LESSONS", [tmp_path / "source" / path.name for path in LESSONS])
    return lessons.LESSONS


@pytest.mark.parametrize("option", ["--no-open", "--html", "--nbgrader"])
@pytest.mark.parametrize("in_place", [True, False])
def test_an_answer_in_the_source_never_goes_out(source, folder, option, in_place, capsys):
    notebook, answer = read(3), nbformat.v4.new_code_cell("def largest_batch(b, n):\n    return 7")
    if in_place:
        lessons.exercises(notebook)["largest_batch"].source = answer.source
    else:
        notebook.cells.append(answer)
    nbformat.write(notebook, source[2])
    assert command.main([str(folder), option]) == 1 and not folder.exists()
    assert "holds an answer (largest_batch)" in capsys.readouterr().err


def test_update_carries_answers_into_new_lessons_beside_the_old(folder, capsys):
    folder.mkdir()
    for number, path in enumerate(LESSONS, 1):
        nbformat.write(released_copy(number, solved=True), folder / path.name)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    command.main([str(folder), "--no-open"])
    assert "--update" in capsys.readouterr().out and len(names(folder)) == 3
    for _again in range(2):
        assert command.main([str(folder), "--no-open", "--update"]) == 0
    assert all(path.read_bytes() == content for path, content in before.items())
    new, verdicts = set(folder.iterdir()) - set(before), []
    for path in new:
        cells, space = code_cells(nbformat.read(path, 4)), {}
        for cell in [cells[0], *(c for c in cells if "exercise" in c.metadata.get("tags", []))]:
            run_cell(cell.source, space)
        calls = re.findall(r'check\("(\d\.[1-4])", (\w+)', "".join(c.source for c in cells))
        verdicts += [bool(check(number, space[name])) for number, name in calls]
        assert set(re.findall(r"\((0\S+ipynb)", path.read_text())) <= {p.name for p in new}
    assert verdicts == [True] * 12


@pytest.mark.parametrize(
    "cells, expected",
    [
        (["def f(x):\n    raise NotImplementedError"], None),
        (["def f(x): return 1", "def f(x): return 2"], 2),
        (["def f(x): return 3", "def f(x):\n    'Doc.'\n    raise NotImplementedError()"], 3),
        (["import math\n1 / 0", "def g(): return math.isqrt(16)", "f = lambda x: g()"], 4),
        (["def f(x): return g()", "def g(): return K\nK = 5\nboom()"], 5),
        (["%time K = 0\nK = 6", "def f(x): return K", "check('1.1', f)", "K = 0"], 6),
        (["from math import *", "T = {}", "T = {}\nT[0] = 49", "def f(x): return isqrt(T[x])"], 7),
        (["def g(): return 0", "def f(x): return g()", "def g(): return 8", "check('1.1', f)"], 8),
    ],
)
def test_answers_are_found_with_what_they_need(cells, expected):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    space = {"f": lambda x: None}
    exec(find_answers(notebook, ["f"]).get("f", ""), space)
    assert space["f"](0) == expected


def test_an_unfinished_answer_is_carried_as_it_is():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("def f(x):\n    y = (")])
    assert find_answers(notebook, ["f"]) == {"f": "def f(x):\n    y = ("}


def test_a_file_is_never_seen_half_written(folder, monkeypatch):
    def half(path, content):
        with path.open("wb") as file:
            file.write(content[:100])
        assert not list(folder.glob("*.ipynb"))  # as a kill now would leave it
        raise OSError("the disk is full")

    monkeypatch.setattr(Path, "write_bytes", half)
    assert command.main([str(folder), "--no-open"]) == 1 and names(folder) == []


def test_a_file_in_the_way_is_named(folder, capsys):
    folder.write_text("mine")
    assert command.main([str(folder)]) == 1 and folder.read_text() == "mine"
    assert "is a file, not a folder" in capsys.readouterr().err


def test_pages_are_linked_need_no_network_and_come_out_the_same_again(folder, capsys):
    assert command.main([str(folder), "--html"]) == command.main([str(folder), "--html"]) == 0
    assert "differs" not in capsys.readouterr().out
    assert len(names(folder)) == 4
    for path in folder.iterdir():
        page = path.read_text(encoding="utf-8")
        links = set(re.findall(r'href="(?!http|#)([^"#]+)', page))
        assert links == {f"{lesson.stem}.html" for lesson in LESSONS}
        assert not re.search(r'<script|src="http|\$\$', page)
        assert not re.search(r"<h[123]>", page) and '<h2 id="Recap"' in page
        assert page.count('src="data:image/png') >= 10
