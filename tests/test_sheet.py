"""grades.csv, as instructors and their spreadsheets leave it."""

import csv
import io
import json
import os
import stat
import threading

import pytest

from pair_lessons.files import locked
from pair_lessons.gradebook import RECORDS, enter_results
from pair_lessons.sheet import BLANK

MOODLE = "Ana_7_assignsubmission_file"
posix_only = pytest.mark.skipif(os.name != "posix", reason="Windows has no such modes or links")


def result(file, score, **more):
    """`score` is None for a file that could not be read."""
    if score is None:
        return BLANK | {"file": file, "notes": "unreadable"} | more
    lost = "; ".join(f"f{n}: not correct" for n in range(score, 5))
    marked = {"assignment": "lesson1", "score": str(score), "max_score": "5", "notes": lost}
    return BLANK | {"file": file} | marked | more


def ana(score, **more):
    return result("ana.ipynb", score, **more)


def mark(path, *results):
    """Returns the reason, if the sheet had to be left alone."""
    return enter_results(path.parent, list(results))[1]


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
    for _again in range(2):
        mark(path, result("=1+1.ipynb", 5, explanation='-2, "b"\nc', name="+A"))
    expected = ["'=1+1.ipynb", "'=1+1", "'+A", "lesson1", "5", "5", "", '\'-2, "b"\nc', ""]
    assert rows(path)[1:] == [expected]


def test_all_text_is_quoted_and_numbers_are_not(path):
    mark(path, ana(5, name="007", explanation="loss fell;=6*7;done"))
    line = path.read_text(encoding="utf-8-sig").splitlines()[1]
    assert line == '"ana.ipynb","ana","007","lesson1",5,5,"","loss fell;=6*7;done",""'


@pytest.mark.parametrize(
    "options", [{}, {"delimiter": ";"}, {"delimiter": "\t"}, {"quoting": 1, "lineterminator": "\r"}]
)
def test_all_that_the_instructor_added_stays_in_its_place(path, options):
    mark(path, ana(1))
    header, first = rows(path)
    title, total = ["Week 1; group A, mornings"], ["", "mean", "", "", "1,0"]
    added = ["", "rubric", "rubric", "", "score"], ["a", "2", "3", "b", "9", "beyond the header"]
    resave(path, [title, [], header + added[0], first + added[1], [], total], **options)
    for _again in range(2):
        assert mark(path, ana(5), result("budi.ipynb", 2)) == ""
    top, _, names, mine, budi, _, last = rows(path, options.get("delimiter", ","))
    assert (top, names[9:14], mine[9:], last) == (title, *added, total)
    assert (mine[4], mine[6], budi[4]) == ("5", "", "2")
    assert len(list(path.parent.glob("grades-before-*"))) == 1


def test_a_new_student_goes_above_a_total_that_is_named_in_the_first_column(path):
    mark(path, ana(1))
    resave(path, [*rows(path), ["Total", "", "", "", "1"]])
    mark(path, result("budi.ipynb", 2))
    assert column(path, "file") == ["ana.ipynb", "budi.ipynb", "Total"]


def test_a_mark_or_a_note_typed_by_hand_stays(path, capsys):
    mark(path, ana(1))
    edit(path, score="3,5", notes="spoke to her")
    for _again in range(2):
        mark(path, ana(4))
    assert column(path, "score") == ["3,5"]
    assert column(path, "notes") == ["spoke to her\n\nf4: not correct"]
    assert "the checks give 4. The sheet's 3,5 stays" in capsys.readouterr().out


@pytest.mark.parametrize(
    "typed, tidied",
    [
        ("Ann Lee", {"name": "Lee, Ann"}),
        ("0012345", {"name": "12345", "student_id": "12345", "score": "1.0"}),
        ("Ann Lee", {"assignment": "Week 1"}),
        ("Ann Lee", {"file": ""}),
        ("Ann Lee", {"score": "1.00E+00"}),
    ],
    ids=str,
)
def test_a_tidied_row_is_still_found(path, typed, tidied):
    mark(path, result("0012345.ipynb", 1, name=typed))
    edit(path, **tidied)
    mark(path, result("0012345.ipynb", 2, name=typed))
    assert column(path, "score") == ["2"]
    assert column(path, "name") == [tidied.get("name", typed)]


def test_a_sheet_that_was_open_during_marking_and_then_saved_is_put_right(path):
    mark(path, ana(1, explanation="First."))
    open_in_a_spreadsheet = rows(path)
    later = ana(4, explanation="First. Second."), result("bo.ipynb", 2)
    mark(path, *later)
    resave(path, open_in_a_spreadsheet)
    mark(path, *later)
    assert column(path, "score") == ["4", "2"]
    assert column(path, "notes")[0] == "f4: not correct"
    assert column(path, "explanation")[0] == "First. Second."


def test_an_earlier_score_that_is_typed_back_in_stays(path):
    mark(path, ana(1))
    mark(path, ana(4))
    edit(path, score="1")
    mark(path, ana(4))
    assert column(path, "score") == ["1"]


def test_a_worse_late_file_lowers_nothing_and_a_better_one_counts(path, capsys):
    mark(path, result(f"{MOODLE}/a.ipynb", 3, explanation="First."))
    mark(path, result(f"{MOODLE}/late.ipynb", 1, explanation="Second."))
    assert f"kept 3 from {MOODLE}/a.ipynb" in capsys.readouterr().out
    assert column(path, "score") == ["3"]
    mark(path, result(f"{MOODLE}/later.ipynb", 4))
    assert column(path, "score") == ["4"]
    assert column(path, "file") == [f"{MOODLE}/later.ipynb"]
    assert column(path, "platform_id") == ["7"]
    (words,) = column(path, "explanation")
    assert words == f"In {MOODLE}/a.ipynb: First.\n\nIn {MOODLE}/late.ipynb: Second."


def test_one_path_with_two_names_is_two_students(path):
    for each in (ana(3, name="Ana"), ana(1, name="Bo"), ana(2, name="bo")):
        mark(path, each)
    assert column(path, "score") == ["3", "2"]
    edit(path, name="Putri, Ana")
    mark(path, ana(5, name="Bo"), ana(4, name="Ana"))
    assert column(path, "score") == ["4", "5"]


def test_two_students_with_one_path_keep_their_rows_when_both_names_are_tidied(path):
    mark(path, ana(3, name="ann 1"))
    mark(path, ana(3, name="bob 2"))
    header, ann, bob = rows(path)
    ann[2], bob[2] = "Lee, Ann", "Ray, Bob"
    resave(path, [header, ann, bob])
    mark(path, ana(5, name="bob 2"))
    assert column(path, "score") == ["3", "5"]
    assert column(path, "file") == ["ana.ipynb", "ana.ipynb (2)"]


def test_a_nameless_file_does_not_join_a_named_one_with_its_path(path):
    for _again in range(2):
        mark(path, ana(2, name="Ann"))
        mark(path, ana(5))
    assert column(path, "name") == ["Ann", ""] and column(path, "score") == ["2", "5"]


def test_a_typed_score_stays_after_a_note_was_added_to_ours(path):
    mark(path, ana(3))
    edit(path, notes=f"{ana(3)['notes']}; asked for more time")
    mark(path, ana(5))
    assert column(path, "notes") == ["asked for more time"]
    edit(path, score="3")
    mark(path, ana(5))
    assert column(path, "score") == ["3"]


def test_a_typed_score_stays_typed_when_the_checks_once_agree_with_it(path):
    mark(path, ana(3))
    edit(path, score="4")
    mark(path, ana(4))
    mark(path, ana(5))
    assert column(path, "score") == ["4"]


def test_a_sheet_that_has_lost_its_records_gets_no_second_row(path):
    files = result(f"{MOODLE}/a.ipynb", 2), result(f"{MOODLE}/b.ipynb", 4)
    mark(path, *files)
    (path.parent / RECORDS).unlink()
    mark(path, *files)
    assert column(path, "score") == ["4"]


def test_a_second_row_is_pointed_out_when_the_pdfs_lesson_was_typed_too(path, capsys):
    mark(path, result(f"{MOODLE}/a.pdf", None))
    edit(path, score="3", assignment="lesson1")
    mark(path, result(f"{MOODLE}/a.ipynb", 5))
    assert "now has a second row. You typed 3" in capsys.readouterr().out


def test_one_path_with_two_lessons_is_two_rows(path):
    for _again in range(2):
        mark(path, ana(3))
        mark(path, ana(1, assignment="lesson2"))
    assert column(path, "score") == ["3", "1"]


@pytest.mark.parametrize(
    "names, scores", [(("Ann", "Bob"), ["1", "2"]), (("", ""), ["1", "2"]), (("Ann", "ann"), ["2"])]
)
def test_canvass_shape_joins_two_files_only_with_the_same_typed_name(path, names, scores):
    for _again in range(2):
        first = result("CS_229_5512340_a.ipynb", 1, name=names[0])
        mark(path, first, result("CS_229_5512341_b.ipynb", 2, name=names[1]))
    assert column(path, "score") == scores


def test_students_whom_release_3_merged_get_their_own_rows_and_words(path):
    ann = result("CS_229_5512340_Ann.ipynb", 4, name="Ann", explanation="Ann's words.")
    bob = result("CS_229_5512341_Bob.ipynb", 2, name="Bob", explanation="Bob's\n\nwords.")
    merged = ann | {
        "student_id": "CS 229",
        "notes": f"f4: not correct; also handed in {bob['file']} (scored 2)",
        "explanation": f"Ann's words.\n\nIn {bob['file']}: {bob['explanation']}",
    }
    del merged["platform_id"]
    resave(path, [[*merged, "rubric"], [*merged.values(), "3"]])
    (path.parent / RECORDS).write_text(json.dumps([merged]), encoding="utf-8")
    mark(path, ann, bob)
    assert column(path, "student_id") == ["CS_229_5512340_Ann", "CS_229_5512341_Bob"]
    assert column(path, "explanation") == [ann["explanation"], bob["explanation"]]
    assert column(path, "notes") == [ann["notes"], bob["notes"]]
    assert column(path, "rubric") == ["3", ""]


def test_a_name_that_already_has_a_row_is_pointed_out(path, capsys):
    mark(path, ana(3, name="Ana"))
    mark(path, result("all/ana.ipynb", 3, name="Ana"))
    assert "all/ana has a new row, but gives the name in ana's" in capsys.readouterr().out


@pytest.mark.parametrize("rubric, said", [("2", True), ("", False)])
def test_a_changed_explanation_is_pointed_out_where_it_has_been_marked(path, capsys, rubric, said):
    mark(path, ana(3, explanation="First."))
    header, first = rows(path)
    resave(path, [[*header, "rubric"], [*first, rubric]])
    mark(path, ana(3, explanation="First."))
    assert "has changed" not in capsys.readouterr().out
    mark(path, ana(3, explanation="Better."))
    assert ("its explanation has changed" in capsys.readouterr().out) == said


@pytest.mark.parametrize("start", [f"{MOODLE}/", "ana_7_9001_"])
def test_a_score_typed_for_a_pdf_stays_and_its_second_row_is_pointed_out(path, capsys, start):
    mark(path, result(f"{start}a.pdf", None))
    edit(path, score="4")
    for _again in range(2):
        mark(path, result(f"{start}a.ipynb", 2))
    assert column(path, "assignment") == ["", "lesson1"] and column(path, "score") == ["4", "2"]
    assert f"now has a second row. You typed 4 for {start}a.pdf" in capsys.readouterr().out


def test_a_file_that_could_not_be_read_gives_way_to_its_successor(path):
    mark(path, ana(None))
    mark(path, ana(5))
    assert column(path, "score") == ["5"] and column(path, "notes") == [""]
    mark(path, ana(None))
    assert column(path, "score")[0] == "5"


@posix_only
def test_the_sheet_keeps_its_permissions_and_is_written_through_a_link(path):
    mark(path, ana(1))
    real = path.rename(path.with_name("on the shared drive.csv"))
    real.chmod(0o600)
    path.symlink_to(real)
    mark(path, ana(2))
    assert path.is_symlink() and column(real, "score") == ["2"]
    for file in (real, path.with_stem("grades-before-1"), path.with_name(RECORDS)):
        assert stat.S_IMODE(file.stat().st_mode) == 0o600


def test_a_second_command_waits_for_the_first(tmp_path):
    inside = threading.Event()

    def second():
        with locked(tmp_path):
            inside.set()

    thread = threading.Thread(target=second)
    with locked(tmp_path):
        thread.start()
        assert not inside.wait(0.3)
    thread.join()
    assert inside.is_set()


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
    assert cause in mark(path, ana(2)) and path.read_bytes() == content
    assert column(path.with_stem("grades-new-1"), "score") == ["2"]


def test_a_sheet_from_release_2(path):
    """Its ids were guessed, it may hold a picture, and only its notes vouch for a score."""
    header = ["file", "student_id", "assignment", "score", "max_score", "notes", "explanation"]
    old = [
        ["late/ana.ipynb", "late", "lesson1", "4", "5", "f: not correct", "A" * 200_000],
        ["bo.ipynb", "bo", "lesson1", "4", "5", "f: not correct; g: not attempted", ""],
    ]
    resave(path, [header, *old])
    mark(path, result("late/ana.ipynb", 1), result("bo.ipynb", 1))
    assert column(path, "score") == ["4", "4"]
    mark(path, result("late/ana.ipynb", 5), result("bo.ipynb", 5))
    assert column(path, "student_id") == ["late/ana", "bo"] and column(path, "score") == ["5", "4"]
    assert len(column(path, "explanation")[0]) == 200_000


def test_nbgraders_export_keeps_its_rows(path):
    resave(
        path, [["assignment", "student_id", "raw_score", "score"], ["lesson1", "ana", "3.0", "3.0"]]
    )
    for _again in range(2):
        mark(path, ana(3), result("bo.ipynb", 1))
    assert column(path, "score") == ["3.0", "1"] and column(path, "raw_score") == ["3.0", ""]
