"""An instructor changes a setting, and the commands name the sentences that it makes false."""

import runpy
import shutil

import nbformat
import pytest
from lessons import LESSONS, ROOT, read

from pair_lessons import lessons
from pair_lessons import main as command

EXPORTS = ["--no-open", "--html", "--standalone", "--nbgrader"]


def colder_lesson_3(folder):
    """The three lessons' paths, with a temperature of 0.05 in lesson 3's experiment."""
    paths = [shutil.copy(path, folder / path.name) for path in LESSONS]
    shutil.copytree(ROOT / "notebooks/solutions", folder / "solutions")
    notebook = read(3)
    (cell,) = [cell for cell in notebook.cells if "def search_among(" in cell.source]
    assert "temperature=0.2" in cell.source
    cell.source = cell.source.replace("temperature=0.2", "temperature=0.05")
    nbformat.write(notebook, paths[2])
    return paths


@pytest.fixture(scope="module")
def refreshed(tmp_path_factory):
    """Those paths after a refresh, and what it had to say."""
    folder = tmp_path_factory.mktemp("source")
    paths = colder_lesson_3(folder)
    main = runpy.run_path(ROOT / "tools/refresh.py")["main"]
    remarks = []
    main.__globals__["RELEASED"] = folder / "released.txt"  # and not the project's own
    main.__globals__["print"] = lambda text, **_: remarks.append(text)
    main([str(paths[2])])
    return paths, remarks[1:]


def test_refresh_names_each_stale_sentence_with_its_new_number(refreshed):
    _, remarks = refreshed
    sentences = [remark.partition(": ")[2].strip('"') for remark in remarks[::2]]
    stale_cells = [cell for cell in read(3).cells if any(s in cell.source for s in sentences)]
    assert len(stale_cells) >= 3
    assert all("conclusion" in cell.metadata.tags for cell in stale_cells)
    assert all(" is now " in reason for reason in remarks[1::2])


@pytest.mark.parametrize("option", EXPORTS)
def test_each_export_names_them_too(refreshed, option, folder, monkeypatch, capsys):
    paths, remarks = refreshed
    monkeypatch.setattr(lessons, "LESSONS", paths)
    assert command.main([str(folder), option]) == 0
    assert "\n".join(remarks) in capsys.readouterr().out


@pytest.mark.parametrize("option", EXPORTS)
def test_an_export_without_a_refresh_asks_for_one(option, tmp_path, folder, monkeypatch, capsys):
    monkeypatch.setattr(lessons, "LESSONS", colder_lesson_3(tmp_path))
    assert command.main([str(folder), option]) == 0
    printed = capsys.readouterr().out
    assert printed.count("its code has changed since the last refresh") == 1
    assert f"{LESSONS[2].name}: its code has changed" in printed
