"""Carry a student's cells from earlier copies of a lesson into the new one. No code is run.

landmarks.py gives each of the student's cells a place: the cell of the new lesson that it should
follow. We collect the cells of every copy under those places, and then weave them into the lesson.
An answer replaces its exercise's stub, and an explanation replaces the lab's prompt.

Nothing chooses between a student's answers. Where two copies differ, both versions are carried,
with a signpost between them.
"""

import copy
import json
from collections import defaultdict
from typing import Any

from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell

from pair_lessons.cells import tagged
from pair_lessons.given import SIGNPOST, without_additions
from pair_lessons.landmarks import Placement, placements

NEW_CELL = {"code": new_code_cell, "markdown": new_markdown_cell, "raw": new_raw_cell}
SIGNPOST_TEXT = (
    "*The next cells are from `{}`, where they differ. Delete any that you do not want.*"
)


def carry_over(old_copies: dict[str, Any], new: Any, given: set[str]) -> dict[str, int]:
    """Add the student's cells from each old copy to the notebook `new`.

    `old_copies` maps each file's name to its notebook. `given` holds the fingerprints of the
    course's own cells, which are not carried. Returns how many cells came from each file.
    """
    additions = Additions(new.cells)
    counts = {}
    for file, old in old_copies.items():
        counts[file] = additions.add_copy(file, placements(old, new, given))
    new.cells = additions.woven_into_lesson()
    return counts


class Additions:
    """The cells to add to a lesson. An index is always that of one of the lesson's cells."""

    def __init__(self, lesson_cells: list[Any]) -> None:
        self.lesson_cells = lesson_cells
        self.cells_after: dict[int, list[Any]] = defaultdict(list)
        self.replaced: set[int] = set()  # the stubs and prompts that the student has filled in

    def add_copy(self, file: str, students_cells: list[Placement]) -> int:
        """Add those cells of one copy that no earlier copy had. Returns how many there were."""
        carried = self._carried_contents()
        to_add = [placed for placed in students_cells if _content_of(placed.cell) not in carried]

        # If an earlier copy has already put cells at a place, add a divider below them.
        for index in {placed.new_index for placed in to_add}:
            if index in self.cells_after:
                self._add_divider(index, file)
        for placed in to_add:
            self._add_cell(placed)
        return len(to_add)

    def _carried_contents(self) -> set[tuple[str, str]]:
        contents: set[tuple[str, str]] = set()
        for cells in self.cells_after.values():
            contents.update(_content_of(cell) for cell in cells)
        return contents

    def _add_divider(self, index: int, file: str) -> None:
        """End the earlier copy's cells with the exercise's check, if any, and then a signpost.

        Without that extra check, only the last copy's answer would be tested.
        """
        is_last = index == len(self.lesson_cells) - 1
        if not is_last and tagged(self.lesson_cells[index + 1], "check"):
            check = self.lesson_cells[index + 1]
            self.cells_after[index].append(_clean_copy(check))
        self.cells_after[index].append(_signpost(file))

    def _add_cell(self, placed: Placement) -> None:
        """The first cell to fill in a stub or prompt replaces it, and takes its id and tags."""
        index = placed.new_index
        cell = _clean_copy(placed.cell)
        if placed.fills_in and index not in self.replaced:
            blank = self.lesson_cells[index]
            tags = blank.metadata.get("tags", []) + cell.metadata.get("tags", [])
            cell.id = blank.id
            cell.metadata = copy.deepcopy(blank.metadata)
            cell.metadata.tags = list(dict.fromkeys(tags))  # a tag may appear only once
            self.replaced.add(index)
        self.cells_after[index].append(cell)

    def woven_into_lesson(self) -> list[Any]:
        """The lesson's cells, with the student's among them."""
        cells = []
        for index, cell in enumerate(self.lesson_cells):
            follows_students_cells = (index - 1) in self.cells_after
            if tagged(cell, "check") and follows_students_cells:
                _clear_outputs(cell)  # the check's stored output still says "not attempted"
            if index not in self.replaced:
                cells.append(cell)
            cells.extend(self.cells_after.get(index, []))
        return cells


def _content_of(cell: Any) -> tuple[str, str]:
    """A cell's source and its pasted pictures.

    Different pictures can have the same source, since Jupyter may call each of them "image.png".
    """
    pictures = cell.get("attachments", {})
    return _source_of(cell), json.dumps(pictures, sort_keys=True)


def _source_of(cell: Any) -> str:
    """A cell's source, less any code that an export added to it."""
    if cell.cell_type == "code":
        return without_additions(cell.source)
    return cell.source


def _clean_copy(cell: Any) -> Any:
    """A new cell with the same words and pasted pictures.

    Outputs stay behind. They can hold scripts, and the new file will be signed as trusted.
    """
    new_cell = NEW_CELL[cell.cell_type]
    clean = new_cell(_source_of(cell))
    if cell.get("attachments"):
        clean.attachments = cell.attachments
    if cell.cell_type == "code":
        # The code may use a name that the lesson no longer has, and "Run All" must go on past it.
        clean.metadata.tags = ["raises-exception"]
    return clean


def _signpost(file: str) -> Any:
    """A text cell that says which file the next cells are from."""
    shown_name = file.replace("`", "'")  # a backtick would end the name's code formatting
    cell = new_markdown_cell(SIGNPOST_TEXT.format(shown_name))
    cell.metadata.tags = [SIGNPOST]
    return cell


def _clear_outputs(cell: Any) -> None:
    cell.outputs = []
    cell.execution_count = None
