"""The plans in the instructor's guide fit their class, and need no section that they leave out."""

import re
from typing import NamedTuple

import pytest
from lessons import ROOT, Lesson, as_text, read
from prose import count_figures, count_words

from pair_lessons.quotes import sections

GUIDE = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")


class Plan(NamedTuple):
    lesson: int
    name: str
    total: int
    minutes: dict[str, int]  # of "opening", of sections such as "§2", and of exercises

    @property
    def sections(self):
        return [int(item[1:]) for item in self.minutes if item.startswith("§")]


def read_plans():
    for lesson, name, total, items in re.findall(
        r"\| (\d) \| (.*?) \| (\d+) \| (opening.*?) \|", GUIDE
    ):
        minutes = {item: int(n) for item, n in re.findall(r"(\S+): (\d+)", items)}
        yield Plan(int(lesson), name, int(total), minutes)


PLANS = list(read_plans())


def numbered_sections(lesson):
    """Each section's cells, by its number. Section 0 is all that comes before section 1."""
    numbered = {0: []}
    for part in sections(read(lesson)):
        if heading := re.match(r"## (\d+)\.", part[0].source):
            numbered[int(heading[1])] = part
        elif len(numbered) == 1:
            numbered[0] += part
    return numbered


def without_exercises(cells):
    in_exercise = False
    for cell in cells:
        if cell.source.startswith("##"):
            in_exercise = cell.source.startswith("### Exercise")
        if not in_exercise:
            yield cell


def minutes_for(cells):
    """By the rule in the guide."""
    cells = list(without_exercises(cells))
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    lines = sum(bool(line.strip()) for line in code.splitlines())
    questions = sum(len(re.findall(r"\*\*(Predict|Discuss):", cell.source)) for cell in cells)
    return count_words(cells) / 75 + lines / 7 + count_figures(cells) + 2 * questions


def test_every_lesson_has_plans():
    assert {plan.lesson for plan in PLANS} == {1, 2, 3}


@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: f"{plan.lesson}, {plan.name}")
def test_a_plan_allows_enough_minutes_and_leaves_ten_unspent(plan):
    assert sum(plan.minutes.values()) == plan.total <= 65
    cells = numbered_sections(plan.lesson)
    for number in plan.sections:
        assert plan.minutes[f"§{number}"] >= round(minutes_for(cells[number])), number
    if 1 in plan.sections:
        assert plan.minutes["opening"] >= round(minutes_for(cells[0]))


def test_a_plan_that_passes_over_a_section_gives_the_same_outputs():
    skipping = [
        plan for plan in PLANS if len(plan.sections) <= plan.sections[-1] - plan.sections[0]
    ]
    assert skipping
    for plan in skipping:
        whole = Lesson(plan.lesson, range(1))
        expected = dict(zip(whole.cells, map(as_text, whole.outputs)))
        cells = numbered_sections(plan.lesson)
        numbers = [*range(plan.sections[0]), *plan.sections]
        run = Lesson(plan.lesson, range(1), [cell for n in numbers for cell in cells[n]])
        for source, output in zip(run.cells, run.outputs):
            assert as_text(output) == expected[source], source
