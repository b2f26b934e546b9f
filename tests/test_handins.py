import csv
from pathlib import Path

import pytest

from helpers.command.grades import Mark, record
from helpers.command.handins import sort_out


def students(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    found, strays = sort_out(folder)
    return [found.get(Path(name)) for name in names], strays


@pytest.mark.parametrize(
    "name, student",
    [
        ("Zoé Putri/my work.ipynb", "Zoé Putri"),
        ("ana/lesson1/01_pair_definitions.ipynb", "ana"),
        ("lesson2/ana.ipynb", "ana"),
        ("ana_01_pair_definitions (1).ipynb", "ana"),
        ("Copy of 03_in_batch_scaling - J. Budi.ipynb.txt", "J. Budi"),
        ("Ana Dewi_4471_assignsubmission_file_/x.ipynb", "Ana Dewi 4471"),
        ("Ana Dewi_4471_assignsubmission_file_01_pair_definitions.ipynb", "Ana Dewi 4471"),
        ("dewiana_LATE_5512_99807_01_pair_definitions-1.ipynb", "dewiana 5512"),
        ("Lab 1_adewi_attempt_2027-01-02-10-00-00_final.ipynb", "adewi"),
        ("01_pair_definitions.ipynb", "01_pair_definitions.ipynb"),
    ],
)
def test_whose_file_it_is(tmp_path, name, student):
    assert students(tmp_path, name)[0] == [student]


def test_a_wrapping_folder_namesakes_and_clutter(tmp_path):
    names = [f"download/{n}_assignsubmission_file_/a.ipynb" for n in ("A_1", "A_2", "B_3", "C_4")]
    clutter = ["download/B/.ipynb_checkpoints/a.ipynb", "__MACOSX/a.ipynb", "download/notes.pdf"]
    found, strays = students(tmp_path, *names, *clutter)
    assert found == ["A 1", "A 2", "B 3", "C 4", None, None, None] and strays == [Path(clutter[2])]


def sheet(course):
    with (course / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_a_changed_mark_is_pointed_out(tmp_path, capsys):
    for score in (3, 1):
        record(tmp_path, [Mark("a", "ana", "lesson1", score, 5)], [])
    assert "ana, lesson1: was 3, now 1" in capsys.readouterr().out


def test_names_and_explanations_stay_text(tmp_path):
    record(tmp_path, [Mark("@a", "=1+1", "lesson1", 1, 5, explanation='-2, "b"\nc')], [])
    (row,) = sheet(tmp_path)
    assert [row[k] for k in ("file", "student_id", "explanation")] == [
        "'@a",
        "'=1+1",
        '\'-2, "b"\nc',
    ]


@pytest.mark.parametrize(
    "resave", [lambda t: t.encode("cp1252"), lambda t: t.replace(",", ";").encode()]
)
def test_a_sheet_saved_another_way_is_set_aside_with_the_reason(tmp_path, resave, capsys):
    record(tmp_path, [Mark("a", "Zoé", "lesson1", 1, 5)], [])
    saved = resave((tmp_path / "grades.csv").read_text(encoding="utf-8-sig"))
    (tmp_path / "grades.csv").write_bytes(saved)
    record(tmp_path, [Mark("a", "Zoé", "lesson1", 2, 5)], [])
    assert [(row["student_id"], row["score"]) for row in sheet(tmp_path)] == [("Zoé", "2")]
    assert (tmp_path / "grades-before-1.csv").read_bytes() == saved
    assert "not UTF-8 with commas" in capsys.readouterr().out


def test_marking_again_loses_nothing(tmp_path):
    path = tmp_path / "grades.csv"
    path.write_text("assignment;my own marks")
    record(tmp_path, [Mark("a", "ana", "lesson1", 1, 5), Mark("b", "budi", notes="unreadable")], [])
    assert (tmp_path / "grades-before-1.csv").read_text() == "assignment;my own marks"
    header, ana, budi = path.read_text(encoding="utf-8").splitlines()
    path.write_text(f"{header},rubric\n{ana},3\n{budi},\n", encoding="utf-8")
    for _again in range(2):
        record(
            tmp_path, [Mark("c", "ana", "lesson2", 4, 5), Mark("d", "budi", "lesson1", 2, 5)], []
        )
    rows = [(row["student_id"], row["score"], row["rubric"]) for row in sheet(tmp_path)]
    assert rows == [("ana", "1", "3"), ("ana", "4", ""), ("budi", "2", "")]
    assert len(list(tmp_path.glob("grades-before-*"))) == 2
