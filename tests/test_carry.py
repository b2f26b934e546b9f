"""What `--update` takes from old copies, and what counts as a student's own words."""

import nbformat
import pytest
from lessons import read, run_cell
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output, new_raw_cell
from students import CHECK, DEF, EARNS, LOSES, RIGHT, WRONG, worked

from pair_lessons.carry import carry_over
from pair_lessons.cells import tagged
from pair_lessons.faults import exercises
from pair_lessons.given import NAME, given_in, is_students_work
from pair_lessons.lessons import for_a_class
from pair_lessons.writing import explanation, name_in, without_pictures

GIVEN = given_in([])
OLD_PROMPT = "**Your explanation for lab 3.5:** *What did you predict, what happened, and why? {}*"


def carried(*old_copies):
    new = read(3)
    carry_over({f"copy {n}.ipynb": old for n, old in enumerate(old_copies)}, new, GIVEN)
    nbformat.validate(new)
    assert len({cell.id for cell in new.cells}) == len(new.cells)
    return new


def sources(notebook):
    return [cell.source for cell in notebook.cells]


def own(notebook):
    return [cell.source for cell in notebook.cells if is_students_work(cell, GIVEN)]


def test_an_untouched_copy_carries_nothing():
    assert carried(read(3), for_a_class(read(3))).cells == read(3).cells


@pytest.mark.parametrize("name", EARNS | LOSES)
def test_every_own_cell_is_carried_whole_and_in_order_to_its_exercise(name):
    old = worked((EARNS | LOSES)[name])
    new = sources(carried(old))
    start = new.index("### Exercise 3.2: what fits?")
    end = new.index("## 3. What comes with a bigger batch?")
    assert own(old) and own(carried(old)) == own(old)
    assert set(own(old)) <= set(new[start:end])


def test_an_answer_takes_the_place_of_its_stub_even_if_unfinished():
    new = carried(worked([(f"# mine\n{DEF}(", None)]))
    assert exercises(new)["largest_batch"].source == f"# mine\n{DEF}("
    assert len(new.cells) == len(read(3).cells)


def test_notes_and_experiments_outside_the_exercises_stay_where_they_stood():
    old = read(3)
    place = sources(old).index("## 5. How do you read the loss?")
    note = new_markdown_cell("My ![sketch](attachment:a.png)")
    note.attachments = {"a.png": {"image/png": "AAAA"}}
    script = new_output("display_data", {"text/html": "<script>1</script>"})
    old.cells[place:place] = [note, new_code_cell("mine = 1", outputs=[script]), new_raw_cell("x")]
    old.cells[1].source += " Ask about this."
    new = carried(old)
    assert [source for source in sources(new) if source != read(3).cells[1].source] == sources(old)
    assert new.cells[sources(new).index(note.source)].attachments == note.attachments
    assert new.cells[sources(new).index("mine = 1")].outputs == []


def test_a_changed_cell_of_the_lesson_comes_before_the_lessons_own():
    old = read(3)
    (cell,) = [cell for cell in old.cells if cell.source.startswith("def keep_only(")]
    original = cell.source
    cell.source = original.replace("128", "64")
    new = sources(carried(old))
    assert new.index(cell.source) + 1 == new.index(original)


def test_the_students_order_is_kept_where_the_lesson_has_moved_a_section():
    old = read(3)
    recap = sources(old).index("## Recap")
    old.cells = [
        old.cells[recap],
        new_code_cell("TWO = 2"),
        *worked([(f"{DEF}TWO", 1)]).cells[:recap],
    ]
    assert own(carried(old)) == ["TWO = 2", f"{DEF}TWO"]


@pytest.mark.parametrize("moved_to", [3, 1000], ids=["the top", "the end"])
def test_a_moved_answer_does_not_take_the_others_with_it(moved_to):
    old = read(3)
    for cell in exercises(old).values():
        cell.source = cell.source.replace("raise NotImplementedError", "return 1")
    place = old.cells.index(exercises(old)["largest_batch"])
    answer_and_check = old.cells[place : place + 2]
    del old.cells[place : place + 2]
    old.cells[moved_to:moved_to] = answer_and_check
    new = carried(old)
    assert sorted(own(new)) == sorted(own(old))
    for name, cell in exercises(new).items():
        below = new.cells[new.cells.index(cell) + 1]
        assert "return 1" in cell.source and below.source.endswith(f", {name})")


@pytest.mark.parametrize("answers", [(RIGHT, WRONG), (WRONG, RIGHT)], ids=["right first", "last"])
def test_where_two_copies_differ_both_are_kept_and_each_is_checked(answers):
    copies = [worked([("import math", 1), (answer, 2), (CHECK, 3)]) for answer in answers]
    new = carried(*copies)
    assert own(new) == ["import math", *answers]
    names, verdicts = {}, []
    run_cell(new.cells[2].source, names)
    for source in sources(new):
        if source in (*answers, CHECK):
            verdicts.append(run_cell(source, names)[1])
    assert [bool(v) for v in verdicts[1::2]] == [answer == RIGHT for answer in answers]
    assert any("from `copy 1.ipynb`" in source for source in sources(new))
    assert own(carried(new, *copies)) == own(new)  # a later update doubles nothing


def test_two_pictures_with_one_name_are_both_kept_and_a_repeat_is_not():
    def with_picture(data):
        old = read(3)
        note = new_markdown_cell("![image.png](attachment:image.png)")
        note.attachments = {"image.png": {"image/png": data}}
        old.cells.append(note)
        return old

    new = carried(with_picture("AAAA"), with_picture("BBBB"), with_picture("AAAA"))
    pictures = [cell.attachments["image.png"] for cell in new.cells if cell.get("attachments")]
    assert pictures == [{"image/png": "AAAA"}, {"image/png": "BBBB"}]


def test_an_answer_cell_that_uses_an_old_name_does_not_stop_run_all():
    new = carried(worked([(f"{RIGHT}\nprint(a_name_that_has_gone)", 2)]))
    answer = exercises(new)["largest_batch"]
    assert "a_name_that_has_gone" in answer.source
    assert tagged(answer, "raises-exception")


def test_two_explanations_are_both_kept_and_the_signpost_is_not_the_students():
    new = carried(written("{given} One."), written("{given} Two."))
    assert explanation(new, GIVEN) == "One.\n\nTwo."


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
    assert explanation(carried(old), GIVEN) == words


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
