"""grades.csv, as instructors and their spreadsheets leave it."""

import csv
import io

import pytest

from pair_lessons.sheet import Mark, record


def ana(score, file="ana.ipynb", **more):
    return Mark(file, "ana", "lesson1", score, 5, **more)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "grades.csv"


def rows(path, delimiter=","):
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def column(path, name):
    header, *body = rows(path)
    return [row[header.index(name)] for row in body]


def resave(path, table, **options):
    csv.writer(text := io.StringIO(), **options).writerows(table)
    path.write_text(text.getvalue(), encoding="utf-8", newline="")


def edit(path, **cells):
    header, first, *rest = rows(path)
    resave(path, [header, [cells.get(name, cell) for name, cell in zip(header, first)], *rest])


def test_names_and_explanations_stay_text(path):
    record(path.parent, [Mark("@a", "=1+1", "lesson1", 1, 5, explanation='-2, "b"\nc', name="+A")])
    assert rows(path)[1] == ["'@a", "'=1+1", "'+A", "lesson1", "1", "5", "", '\'-2, "b"\nc']


@pytest.mark.parametrize(
    "options", [{}, {"delimiter": ";"}, {"delimiter": "\t"}, {"quoting": 1, "lineterminator": "\r"}]
)
def test_all_that_the_instructor_added_stays_in_its_place(path, options):
    record(path.parent, [ana(1, notes="f: not correct")])
    header, first = rows(path)
    title, total = ["Week 1; group A, mornings"], ["", "mean", "", "", "1,0"]
    added = ["", "rubric", "rubric", "", "score"], ["a", "2", "3", "b", "9", "beyond the header"]
    resave(path, [title, [], header + added[0], first + added[1], [], total], **options)
    for _again in range(2):
        assert record(path.parent, [ana(5), Mark("b", "budi", "lesson1", 2, 5)])[1] == ""
    top, _, names, mine, budi, _, last = rows(path, options.get("delimiter", ","))
    assert (top, names[8:13], mine[8:], last) == (title, *added, total)
    assert (mine[4], mine[6], budi[4]) == ("5", "", "2")
    assert len(list(path.parent.glob("grades-before-*"))) == 1


def test_a_mark_or_a_note_typed_by_hand_stays(path, capsys):
    record(path.parent, [ana(1, notes="f: not correct")])
    edit(path, score="3,5", notes="spoke to her")
    for _again in range(2):
        record(path.parent, [ana(2, notes="g: not correct")])
    assert column(path, "score") == ["3,5"]
    assert column(path, "notes") == ["spoke to her\n\ng: not correct"]
    assert "the checks give 2. The sheet's 3,5 stays" in capsys.readouterr().out


def test_a_score_typed_for_an_unreadable_file_is_not_taken_for_another_lessons(path):
    record(path.parent, [Mark("ana.pdf", "ana", certain=True)])
    edit(path, score="4")
    for _again in range(2):
        record(path.parent, [ana(2, certain=True)])
    assert column(path, "assignment") == ["", "lesson1"] and column(path, "score") == ["4", "2"]


def test_an_id_that_lost_its_zeros_keeps_its_row(path):
    record(path.parent, [Mark("007.ipynb", "007", "lesson1", 1, 5)])
    edit(path, student_id="7", score="1.0")
    record(path.parent, [Mark("007.ipynb", "007", "lesson1", 2, 5)])
    assert column(path, "score") == ["2"]


def test_a_worse_late_file_lowers_nothing_and_a_better_one_counts(path, capsys):
    record(path.parent, [ana(3, explanation="First.")])
    assert record(path.parent, [ana(1, "late.ipynb", explanation="Second.")])[0] == []
    assert "kept 3 from ana.ipynb" in capsys.readouterr().out and column(path, "score") == ["3"]
    record(path.parent, [ana(4, "later.ipynb")])
    assert (column(path, "score"), column(path, "file")) == (["4"], ["later.ipynb"])
    assert column(path, "explanation") == ["First.\n\nSecond."]


def test_one_path_with_two_names_is_two_students(path):
    for mark in (ana(3, name="Ana"), ana(1, name="Bo"), ana(2, name="bo")):
        record(path.parent, [mark])
    assert column(path, "score") == ["3", "2"]


def test_a_name_that_already_has_a_row_is_pointed_out(path, capsys):
    record(path.parent, [ana(3, name="Ana")])
    record(path.parent, [Mark("all/ana.ipynb", "all/ana", "lesson1", 3, 5, name="Ana")])
    assert "all/ana has a new row, but gives the name in ana's" in capsys.readouterr().out


def test_a_file_that_could_not_be_read_gives_way_to_its_successor(path):
    record(path.parent, [Mark("ana.ipynb", "ana", notes="unreadable")])
    record(path.parent, [ana(2)])
    record(path.parent, [Mark("ana.ipynb", "ana", notes="unreadable")])
    assert column(path, "score")[0] == "2" and column(path, "notes")[0] == ""


@pytest.mark.parametrize(
    "content, cause",
    [
        ("student_id,assignment,score\nZoé,lesson1,3".encode("cp1252"), "not UTF-8"),
        ("student_id,assignment,score".encode("utf-16"), "not UTF-8"),
        (b"who,what,mark\nana,lesson1,3", "no row names the columns"),
        (b'student_id,assignment,score\nana,lesson1,"3\nbo,lesson1,2', "a quote is not closed"),
    ],
)
def test_a_sheet_that_cannot_be_read_is_left_and_the_new_marks_are_kept(path, content, cause):
    path.write_bytes(content)
    assert cause in record(path.parent, [ana(2)])[1] and path.read_bytes() == content
    assert column(path.with_stem("grades-new-1"), "score") == ["2"]


def test_a_sheet_from_release_2(path):
    """Its ids were guessed, it may hold a picture, and only its notes vouch for a score."""
    header = ["file", "student_id", "assignment", "score", "max_score", "notes", "explanation"]
    old = [
        ["late/ana.ipynb", "late", "lesson1", "4", "5", "f: not correct", "A" * 200_000],
        ["bo.ipynb", "bo", "lesson1", "4", "5", "f: not correct; g: not attempted", ""],
    ]
    resave(path, [header, *old])
    files = [("late/ana.ipynb", "late/ana"), ("bo.ipynb", "bo")]
    record(path.parent, [Mark(*each, "lesson1", 1, 5) for each in files])
    record(path.parent, [Mark(*each, "lesson1", 5, 5) for each in files])
    assert column(path, "student_id") == ["late/ana", "bo"] and column(path, "score") == ["5", "4"]
    assert len(column(path, "explanation")[0]) == 200_000


def test_nbgraders_export_keeps_its_rows(path):
    resave(
        path, [["assignment", "student_id", "raw_score", "score"], ["lesson1", "ana", "3.0", "3.0"]]
    )
    record(path.parent, [ana(3), Mark("b", "bo", "lesson1", 1, 5)])
    assert column(path, "score") == ["3.0", "1"] and column(path, "raw_score") == ["3.0", ""]
