import io
import json
import re
import sqlite3
import sys
from pathlib import Path

import nbformat
import pytest
from lessons import LESSONS, ROOT, code_cells, read, released_copy, run_cell
from nbformat.sign import NotebookNotary
from students import RIGHT, WRONG, save, worked

from helpers import check
from pair_lessons import lessons
from pair_lessons import main as command
from pair_lessons.files import PROJECT, SOURCE
from pair_lessons.quotes import shown


def names(folder):
    return sorted(path.name for path in folder.rglob("*") if path.is_file())


def test_copies_keep_a_students_work_and_answers_come_only_when_asked(folder, capsys):
    assert command.main([str(folder), "--no-open"]) == 0
    assert names(folder) == [path.name for path in [*LESSONS, PROJECT]]
    (folder / LESSONS[0].name).write_text("my work")
    (folder / LESSONS[1].name).unlink()
    capsys.readouterr()
    assert command.main([str(folder), "--no-open", "--solutions"]) == 0
    assert (folder / LESSONS[0].name).read_text(encoding="utf-8") == "my work"
    restored = nbformat.read(folder / LESSONS[1].name, 4)
    assert [cell.source for cell in restored.cells] == [cell.source for cell in read(2).cells]
    assert len(names(folder / "solutions")) == 3
    assert f"kept   {LESSONS[0].name}" in capsys.readouterr().out


def test_a_fresh_copy_has_its_outputs_but_does_not_look_run(folder):
    assert command.main([str(folder), "--no-open"]) == 0
    for number, path in enumerate(LESSONS, 1):
        cells = code_cells(nbformat.read(folder / path.name, 4))
        assert [shown(cell) for cell in cells] == [shown(c) for c in code_cells(read(number))]
        assert not re.search(r'"execution_count": \d', (folder / path.name).read_text("utf-8"))


@pytest.mark.parametrize("option", ["--no-open", "--nbgrader", "--standalone"])
def test_the_project_goes_beside_the_lesson_that_names_it(folder, option):
    assert command.main([str(folder), option]) == 0
    (lesson,) = folder.rglob(LESSONS[0].name)
    text = lesson.read_text(encoding="utf-8")
    assert PROJECT.name in text and "../docs" not in text
    assert lesson.with_name(PROJECT.name).read_bytes() == PROJECT.read_bytes()


def test_a_checkout_opens_an_ignored_copy_unless_its_source_is_named(monkeypatch):
    opened = []
    monkeypatch.setattr(command, "open_lab", lambda folder, first: opened.append(folder))
    monkeypatch.setattr(command, "place", lambda files, folder: None)
    command.main([])
    command.main([str(SOURCE)])
    assert opened == [ROOT / "my-lessons", SOURCE]
    assert "/my-lessons/" in (ROOT / ".gitignore").read_text(encoding="utf-8").split()


@pytest.mark.parametrize("release", [1, 2, 3, 4])
def test_update_carries_answers_into_new_lessons_beside_the_old(folder, capsys, release):
    folder.mkdir()
    for number, path in enumerate(LESSONS, 1):
        nbformat.write(released_copy(release, number, solved=True), folder / path.name)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    command.main([str(folder), "--no-open"])
    assert "--update" in capsys.readouterr().out and len(names(folder)) == 4
    for _again in range(2):
        assert command.main([str(folder), "--no-open", "--update"]) == 0
    assert all(path.read_bytes() == content for path, content in before.items())
    new, verdicts = set(folder.glob("*.ipynb")) - set(before), []
    for path in new:
        cells, space = code_cells(nbformat.read(path, 4)), {}
        for cell in [cells[0], *(c for c in cells if "exercise" in c.metadata.get("tags", []))]:
            run_cell(cell.source, space)
        calls = re.findall(r'\ncheck\("(\d\.[1-4])", (\w+)', "\n".join(c.source for c in cells))
        verdicts += [bool(check(number, space[name])) for number, name in calls]
        assert set(re.findall(r"\((0\S+ipynb)", path.read_text(encoding="utf-8"))) <= {
            p.name for p in new
        }
    assert verdicts == [True] * 12


@pytest.mark.parametrize("name", [f"Ann_{LESSONS[2].name}", "Nguyễn.ipynb"])
@pytest.mark.parametrize("opened_first", [False, True])
def test_update_finds_a_copy_under_any_name(folder, name, opened_first):
    save(worked([(RIGHT, 2)]), folder / name)
    if opened_first:
        command.main([str(folder), "--no-open"])
    for _again in range(2):
        assert command.main([str(folder), "--no-open", "--update"]) == 0
    (successor,) = folder.glob(f"{LESSONS[2].stem}-*.ipynb")
    assert RIGHT in [cell.source for cell in nbformat.read(successor, 4).cells]


def test_at_a_second_update_the_successors_answer_runs_last(folder):
    save(worked([(WRONG, 2)]), folder / LESSONS[2].name)
    save(worked([(RIGHT, 2)]), folder / f"{LESSONS[2].stem}-222222.ipynb")
    before = set(folder.iterdir())
    command.main([str(folder), "--no-open", "--update"])
    (new,) = set(folder.glob("03_*")) - before
    sources = [cell.source for cell in nbformat.read(new, 4).cells]
    assert sources.index(WRONG) < sources.index(RIGHT)


def is_trusted(path, **settings):
    notary = NotebookNotary(**settings)
    trusted = notary.check_signature(nbformat.read(path, 4))
    notary.store.close()
    return trusted


def test_only_the_courses_own_outputs_are_signed(folder, tmp_path, monkeypatch, capsys):
    """As when the command is run in a stranger's clone."""
    theirs = [tmp_path / path.name for path in LESSONS]
    notebooks = [read(1), read(2), read(3)]
    script = nbformat.v4.new_output("display_data", {"text/html": "<script>1</script>"})
    code_cells(notebooks[0])[0].outputs.append(script)
    notebooks[1].cells[0].source += ", with another title"
    for notebook, path in zip(notebooks, theirs):
        save(notebook, path)
    monkeypatch.setattr(lessons, "LESSONS", theirs)
    assert command.main([str(folder), "--no-open"]) == 0
    assert [is_trusted(folder / path.name) for path in LESSONS] == [False, True, True]
    assert "not trusted" in capsys.readouterr().out


@pytest.fixture(params=["jupyter_config", "jupyter_server_config", "jupyter_lab_config"])
def configured_store(request, tmp_path, monkeypatch):
    store = tmp_path / "signatures.db"
    settings = json.dumps({"NotebookNotary": {"db_file": str(store)}})
    (tmp_path / f"{request.param}.json").write_text(settings, encoding="utf-8")
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    return store


def test_signatures_go_to_the_store_that_jupyter_is_configured_with(folder, configured_store):
    assert command.main([str(folder), "--no-open"]) == 0
    assert is_trusted(folder / LESSONS[0].name, db_file=str(configured_store))


@pytest.mark.parametrize("configured_store", ["jupyter_config"], indirect=True)
def test_a_locked_store_is_left_alone_and_the_lessons_still_come(folder, configured_store, capsys):
    other_program = sqlite3.connect(configured_store)
    other_program.execute("BEGIN EXCLUSIVE")
    assert command.main([str(folder), "--no-open"]) == 0
    other_program.close()
    assert "could not sign" in capsys.readouterr().out and len(names(folder)) == 4
    assert list(configured_store.parent.glob("signatures*")) == [configured_store]


def test_any_name_can_be_printed_to_a_file_in_windows_own_encoding(tmp_path, monkeypatch):
    file = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file, encoding="cp1252"))
    assert command.main([str(tmp_path / "Nguyễn"), "--no-open"]) == 0
    assert "Nguyễn" in file.getvalue().decode("utf-8")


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
    assert command.main([str(folder)]) == 1 and folder.read_text(encoding="utf-8") == "mine"
    assert "is a file, not a folder" in capsys.readouterr().err
