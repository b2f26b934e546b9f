"""Any part of a lesson can be skipped, and every plan in the instructor's guide runs."""

import re

import pytest
from lessons import ROOT, Lesson, as_text, read, run_cell, solutions
from prose import sections

GUIDE = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("number", [1, 2, 3])
def test_each_part_alone_and_each_plan_gives_what_the_whole_lesson_does(number):
    notebook, whole = read(number), Lesson(number, range(1))
    expected = dict(zip(whole.cells, map(as_text, whole.outputs)))
    setup, *parts = sections(notebook, ("## ", "### "))
    choices = []
    for part in parts:
        if part[0].source.startswith("## "):
            opening = part
        choices.append(opening if part is opening else opening + part)

    plans = re.findall(rf"(?m)^\| {number} \| (\d+) \| (§.*?) \|", GUIDE)
    assert len(plans) == 2
    for minutes, plan in plans:
        steps = dict(re.findall(r"§(\d): (\d+)", plan))
        assert sum(map(int, steps.values())) == int(minutes)
        chosen = [s for s in sections(notebook) if s[0].source[3:5] in [f"{n}." for n in steps]]
        assert len(chosen) == len(steps)
        choices.append([cell for section in chosen for cell in section])

    for cells in choices:
        run = Lesson(number, range(1), setup + cells)
        for source, output in zip(run.cells, run.outputs):
            assert as_text(output) == expected[source], source


@pytest.mark.parametrize("exercise", ["2.3", "2.4", "3.3"])
def test_a_solved_exercise_is_put_to_work(exercise):
    notebook = read(int(exercise[0]))
    names = Lesson(int(exercise[0]), range(1), sections(notebook)[0]).names | solutions()
    (cell,) = [c for c in notebook.cells if c.source.startswith(f'if check("{exercise}"')]
    printed, _ = run_cell(cell.source, names)
    assert len(set(printed.splitlines())) == 3 and "nan" not in printed
