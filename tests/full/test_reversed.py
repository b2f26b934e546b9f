"""A reader may go back and run any cell again."""

import pytest
from lessons import Lesson, as_text, run_cell


@pytest.mark.parametrize("number", [1, 2, 3])
def test_going_back_to_any_cell_gives_the_same_output(number):
    lesson = Lesson(number, range(200, 201))
    for source, first in reversed(list(zip(lesson.cells, lesson.outputs))):
        assert as_text(run_cell(source, lesson.names)) == as_text(first), source
