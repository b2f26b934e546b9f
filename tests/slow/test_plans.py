"""Every plan in the instructor's guide runs: none skips a section that defines what it uses."""

import re

import pytest
from lessons import ROOT, Lesson, as_text, read
from prose import sections

GUIDE = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("number", [1, 2, 3])
def test_each_plan_gives_what_the_whole_lesson_does(number):
    setup, *parts = sections(read(number))
    whole = Lesson(number, range(1))
    expected = dict(zip(whole.cells, map(as_text, whole.outputs)))
    plans = re.findall(rf"(?m)^\| {number} \| (\d+) \| (§.*?) \|", GUIDE)
    assert len(plans) == 2
    for minutes, plan in plans:
        steps = dict(re.findall(r"§(\d): (\d+)", plan))
        assert sum(map(int, steps.values())) == int(minutes)
        chosen = [part for part in parts if part[0].source[3:5] in [f"{n}." for n in steps]]
        assert len(chosen) == len(steps)
        run = Lesson(number, range(1), [cell for part in [setup, *chosen] for cell in part])
        for source, output in zip(run.cells, run.outputs):
            assert as_text(output) == expected[source], source
