import pytest

from pair_lessons.handins import may_belong_together, sort_out

LESSON = "01_pair_definitions.ipynb"


def students(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    found = {each.file.as_posix(): each.student for each in sort_out(folder)[0]}
    return [found.get(name) for name in names]


@pytest.mark.parametrize(
    "name, student",
    [
        ("Zoé Putri/my work.ipynb", "Zoé Putri/my work"),
        (f"ana/{LESSON}", "ana"),
        (f"ana/lesson1/{LESSON}", "ana"),
        (LESSON, "01_pair_definitions"),
        ("ML101-Homework-4411/Ann Lee_101_assignsubmission_file/x.ipynb", "Ann Lee 101"),
        (f"Ana Dewi_4471_assignsubmission_file_{LESSON}", "Ana Dewi 4471"),
        ("dewiana_LATE_5512_99807_01_pair_definitions-1.ipynb", "dewiana 5512"),
        ("week 2/team_a_51_9001_lab_12_3456_x.ipynb", "team_a 51"),
        ("anon_aB3xQ_9001_x.ipynb", "anon aB3xQ"),
        ("Lab 3_john_smith_attempt_2027-01-02-10-00-00_final.ipynb", "Lab 3_john_smith"),
    ],
)
def test_whose_file_it_is(tmp_path, name, student):
    assert students(tmp_path, name) == [student]


DIFFERENT = [
    [
        f"ML101-Homework-4411/{s}_assignsubmission_file/{LESSON}"
        for s in ("A_1", "A_2", "B_3", "C_4")
    ],
    [f"ML101-HW-{n}/{s}_assignsubmission_file/x.ipynb" for n, s in [(44, "A_1"), (45, "B_2")]],
    [f"Default group_assignsubmission_file/{name}.ipynb" for name in ("ann", "bo")],
    [f"section {s}/{name}.ipynb" for s in "AB" for name in ("ann", "bo", "cy")],
    ["late/ann.ipynb", "late/bo.ipynb"],
    [f"Lab 3_{name}_smith_attempt_2027-01-02-10-00-00_x.ipynb" for name in ("john", "jane")],
    [f"Copy_of_{LESSON}", "Copy_of_01_pair_definitions(1).ipynb"],
    *(
        [f"{start}_ann.ipynb", f"{start}_bo.ipynb"]
        for start in (
            "lab_1_2026",
            "pairs_12_2026",
            "pairs_12_20260105",
            "Lab_12_4411",
            "x_01_4411",
        )
    ),
]


@pytest.mark.parametrize("names", DIFFERENT, ids=lambda names: names[0])
def test_students_never_merge_and_a_row_does_not_depend_on_the_other_files(tmp_path, names):
    together = students(tmp_path / "all", *names)
    assert len(set(together)) == len(names)
    assert together == [students(tmp_path / str(n), name)[0] for n, name in enumerate(names)]


def test_a_platforms_id_joins_a_students_files(tmp_path):
    names = "team_a_51_9001_x.ipynb", "late/team_a_LATE_51_9377_y.ipynb"
    assert students(tmp_path, *names) == ["team_a 51"] * 2


def test_rows_that_may_be_one_students_are_pointed_out(tmp_path):
    students(tmp_path, "ana/1.ipynb", "ana/2.ipynb", "x (1).ipynb", "x.ipynb", "y.ipynb", "z.ipynb")
    rows = zip(sort_out(tmp_path)[0], ["", "", "", "", "Bo 7", "bo 7"])
    groups = [line.split(" each")[0] for line in may_belong_together(list(rows))]
    assert groups == ["ana/1, ana/2", "x (1), x", "y, z"]


def test_a_student_who_sent_no_notebook_is_not_overlooked(tmp_path):
    ann, gus = "Ann_1_assignsubmission_file", "Gus_7_assignsubmission_file"
    names = f"{ann}/a.ipynb", f"{ann}/notes.pdf", f"{gus}/work.zip"
    assert students(tmp_path, *names) == ["Ann 1", None, "Gus 7"]


def test_clutter(tmp_path):
    assert (
        students(tmp_path, "B/.ipynb_checkpoints/a.ipynb", "__MACOSX/a.ipynb", "a.pdf")
        == [None] * 3
    )
    assert [path.name for path in sort_out(tmp_path)[1]] == ["a.pdf"]
