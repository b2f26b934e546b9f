"""Students' copies from earlier releases run on today's helpers."""

import re

import pytest
from lessons import released_copy, run_cell

EXERCISES = {1: [4, 4, 4], 2: [5, 5, 5], 3: [7, 5, 5], 4: [9, 5, 5]}  # release: lessons


@pytest.mark.parametrize("release", EXERCISES)
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_released_copy_runs_and_its_answers_pass(release, number):
    cells = released_copy(release, number, solved=True).cells
    names = {"display": lambda _: None}
    verdicts = []
    for cell in cells:
        if re.search(
            "(marks|simulated)=", cell.source
        ):  # two figures of 0.1, as the changelog says
            with pytest.raises(TypeError, match="marks|simulated"):
                run_cell(cell.source, names)
            continue
        _, value = run_cell(cell.source.replace("SEEDS = range(5)", "SEEDS = range(1)"), names)
        if "check" in cell.metadata.tags:
            verdicts.append(value.status)
    assert verdicts == ["correct"] * EXERCISES[release][number - 1]
