"""Students' copies from earlier releases run on today's helpers."""

import re

import pytest
from lessons import released_copy, run_cell


@pytest.mark.parametrize("release, exercises", [(1, 4), (2, 5)])
@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_released_copy_runs_and_its_answers_pass(release, exercises, number):
    cells, names, verdicts = released_copy(release, number, solved=True).cells, {}, []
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
    assert verdicts == ["correct"] * exercises
