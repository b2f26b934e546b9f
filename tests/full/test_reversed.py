"""A reader may go back and run any cell again."""

import pytest
from lessons import Lesson, run_cell

from helpers.draw.sliders import Slider


def text(output):
    printed, value = output
    value = value.shown["text/plain"] if isinstance(value, Slider) else value
    return printed, getattr(value, "alt", None) or repr(value)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_going_back_to_any_cell_gives_the_same_output(number):
    lesson = Lesson(number, range(200, 201))
    for source, first in reversed(list(zip(lesson.cells, lesson.outputs))):
        assert text(run_cell(source, lesson.names)) == text(first), source
