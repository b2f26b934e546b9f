"""What `--update` takes from an old copy, and what counts as a student's own words."""

import pytest
from IPython.core.inputtransformer2 import TransformerManager
from lessons import read, run_cell
from nbformat.v4 import new_code_cell, new_markdown_cell
from students import DEF, EARNS, LOSES, RIGHT, worked

from pair_lessons.carry import carry_over
from pair_lessons.cells import given_in, tagged
from pair_lessons.lessons import exercises, for_a_class
from pair_lessons.writing import NAME, explanation, name_in, without_pictures

GIVEN = given_in([])
OLD_PROMPT = "**Your explanation for lab 3.5:** *What did you predict, what happened, and why? {}*"


def carried(old):
    new = read(3)
    told = carry_over(old, new, {cell.id: name for name, cell in exercises(new).items()}, GIVEN)
    return new, told


@pytest.mark.parametrize("name", [*EARNS, "wrong", "broken and checked again"])
def test_the_carried_answer_gets_the_verdict_that_the_student_saw(name):
    (new, told), names = carried(worked((EARNS | LOSES)[name])), {}
    place = read(3).cells.index(exercises(read(3))["largest_batch"])
    for cell in (new.cells[2], *new.cells[place : place + 2]):
        _, verdict = run_cell(TransformerManager().transform_cell(cell.source), names)
    assert told == ["largest_batch"] and bool(verdict) == (name in EARNS)


def test_an_unfinished_answer_is_carried_as_it_is():
    new, _ = carried(worked([(f"# mine\n{DEF}(", None)]))
    assert exercises(new)["largest_batch"].source == f"# mine\n{DEF}("


def test_an_answer_in_a_markdown_cell_is_carried_and_named():
    old = worked([])
    old.cells.append(new_markdown_cell(RIGHT))
    new, (told,) = carried(old)
    assert "Markdown cell" in told and RIGHT in [cell.source for cell in new.cells]


def written(prompt, *more):
    notebook = for_a_class(read(3))
    (place,) = [n for n, cell in enumerate(notebook.cells) if tagged(cell, "explanation")]
    notebook.cells[place].source = prompt.format(given=notebook.cells[place].source)
    notebook.cells[place + 1 : place + 1] = map(new_markdown_cell, more)
    return notebook


@pytest.mark.parametrize(
    "cells, words",
    [
        (["{given}"], ""),
        ([OLD_PROMPT.format("Write here.")], ""),
        (["{given} Hard rows help."], "Hard rows help."),
        ([OLD_PROMPT.format("Hard rows help.")], "Hard rows help."),
        ([OLD_PROMPT.format("Write here.") + " I said 2 * 3."], "I said 2 * 3."),
        ([OLD_PROMPT.format("One.\n\nTwo.")], "One.\n\nTwo."),
        (["All mine."], "All mine."),
        (
            ["{given}", "## My results", "It rose.", "### Why"],
            "## My results\n\nIt rose.\n\n### Why",
        ),
    ],
)
def test_no_word_is_lost_in_marking_or_in_an_update(cells, words):
    old = written(*cells)
    assert explanation(old, GIVEN) == words
    assert explanation(carried(old)[0], GIVEN) == words


def test_a_prediction_above_the_answer_counts_and_notes_in_other_sections_do_not():
    notebook = written("{given}")
    notebook.cells.insert(
        notebook.cells.index(exercises(notebook)["choose_batch"]), new_markdown_cell("I guess 30.")
    )
    notebook.cells.insert(5, new_markdown_cell("Early."))
    notebook.cells.append(new_markdown_cell("Late."))
    assert explanation(notebook, GIVEN) == "I guess 30."


@pytest.mark.parametrize("prompt, tags", [("{given} Mine.", []), ("Mine.", ["explanation"])])
def test_with_no_heading_the_tag_or_the_prompt_finds_the_explanation(prompt, tags):
    notebook = written(prompt)
    notebook.cells = [cell for cell in notebook.cells if tagged(cell, "explanation")]
    notebook.cells[0].metadata.tags = tags
    assert explanation(notebook, GIVEN) == "Mine."


def test_a_pasted_picture_is_kept_in_either_form():
    notebook = written("{given}", "![a](data:image/png;base64,AAAA) and ![b](attachment:b.png)")
    (cell,) = [cell for cell in notebook.cells if "attachment:" in cell.source]
    cell.attachments = {"b.png": {"image/png": "BB\nBB"}}
    words = explanation(notebook, GIVEN)
    assert words == "![a](data:image/png;base64,AAAA) and ![b](data:image/png;base64,BBBB)"
    assert "base64" not in without_pictures(words)


@pytest.mark.parametrize(
    "typed", ["", " Zoé Putri, 007", "\n\nZoé Putri,\n007", "Zoé Putri, 007**"]
)
def test_the_name_line(typed):
    notebook = for_a_class(read(1))
    notebook.cells[1].source = NAME + typed
    assert name_in(notebook, GIVEN) == "Zoé Putri, 007" * bool(typed)
    notebook.cells.insert(2, new_markdown_cell("Bo 8"))
    assert name_in(notebook, GIVEN) == ("Zoé Putri, 007" if typed else "Bo 8")


def test_words_in_a_code_cell_or_under_a_later_heading_for_the_lab_count():
    notebook = written("{given} One.")
    (place,) = [n for n, cell in enumerate(notebook.cells) if tagged(cell, "explanation")]
    notebook.cells[place] = new_code_cell(notebook.cells[place].source)
    notebook.cells.insert(place + 1, new_code_cell("# Two."))
    notebook.cells.append(new_markdown_cell("## Lab 3.5\nThree."))
    assert explanation(notebook, GIVEN) == "One.\n\n# Two.\n\n## Lab 3.5\nThree."


def test_the_record_of_released_text_holds_todays_lessons():
    assert given_in(map(read, (1, 2, 3))) == GIVEN, "run `python run.py refresh`"
