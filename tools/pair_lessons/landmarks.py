"""Work out where each of a student's cells belongs in a new release of the lesson.

1. Each cell of both notebooks gets a key, which stays the same from one release to the next: a
   heading's words, say, or the name of the exercise that the cell answers.
2. An old cell is a *landmark* if exactly one cell of the new lesson has its key.
3. The student or the lesson may have moved some cells. So we trust only the best run of landmarks
   that are in the same order in both notebooks.
4. Each of the student's cells goes after the last trusted landmark above it. But an answer or an
   explanation always goes to its own stub or prompt, wherever that is now.
"""

import re
from collections import Counter
from typing import Any, NamedTuple

from pair_lessons.cells import checked_exercise, functions_in, starts_with_check
from pair_lessons.faults import exercises
from pair_lessons.given import is_students_work, without_additions
from pair_lessons.writing import is_prompt

HEADING_START = r"^#+ (\d+\. )?"  # with the section's number, which a new release may change


class Key(NamedTuple):
    """What a cell is known by in every release."""

    kind: str  # "answer", "explanation", "check", "set-up", "text" or "code"
    detail: str = ""

    @property
    def is_to_fill_in(self) -> bool:
        """Whether the lesson asks the student to write in this cell."""
        return self.kind in ("answer", "explanation")


class Landmark(NamedTuple):
    """A cell that both notebooks have."""

    old_index: int
    new_index: int
    is_to_fill_in: bool


class Placement(NamedTuple):
    """Where one of the student's cells goes."""

    cell: Any
    new_index: int  # it goes after this cell of the new lesson
    fills_in: bool  # whether that cell is the stub or prompt which this one fills in


class Run(NamedTuple):
    """Landmarks that are in the same order in both notebooks."""

    weight: int
    landmarks: list[Landmark]

    def can_continue_with(self, landmark: Landmark) -> bool:
        return not self.landmarks or self.landmarks[-1].new_index < landmark.new_index


def placements(old: Any, new: Any, given: set[str]) -> list[Placement]:
    """A placement in `new` for each cell that the student wrote or changed in `old`, in order."""
    landmarks = _landmarks(old, new)
    trusted = _best_run(landmarks, old_cell_count=len(old.cells))
    trusted_index = {landmark.old_index: landmark.new_index for landmark in trusted}
    blank_index = {
        landmark.old_index: landmark.new_index for landmark in landmarks if landmark.is_to_fill_in
    }

    found = []
    last_trusted = 0  # a cell above every landmark goes after the lesson's title
    for old_index, cell in enumerate(old.cells):
        if old_index in trusted_index:
            last_trusted = trusted_index[old_index]
        if not is_students_work(cell, given):
            continue
        if old_index in blank_index:
            found.append(Placement(cell, blank_index[old_index], fills_in=True))
        else:
            found.append(Placement(cell, last_trusted, fills_in=False))
    return found


def _landmarks(old: Any, new: Any) -> list[Landmark]:
    """The landmarks, in the old order. Of several old cells with one key, the first counts."""
    exercise_names = set(exercises(new))
    unmatched = _index_of_unique_keys(_keys(new, exercise_names))
    landmarks = []
    for old_index, key in enumerate(_keys(old, exercise_names)):
        if key in unmatched:
            new_index = unmatched.pop(key)
            landmarks.append(Landmark(old_index, new_index, key.is_to_fill_in))
    return landmarks


def _index_of_unique_keys(keys: list[Key]) -> dict[Key, int]:
    counts = Counter(keys)
    return {key: index for index, key in enumerate(keys) if counts[key] == 1}


def _best_run(landmarks: list[Landmark], old_cell_count: int) -> list[Landmark]:
    """The heaviest run of landmarks whose order is the same in both notebooks.

    This is a longest increasing subsequence, with weights. The best run that ends at a landmark is
    the best earlier run that it can continue, plus itself. An answer or an explanation outweighs
    all other cells together, so that the cells around it stay with it.
    """
    runs = [Run(weight=0, landmarks=[])]
    for landmark in landmarks:
        weight = old_cell_count if landmark.is_to_fill_in else 1
        before = _heaviest([run for run in runs if run.can_continue_with(landmark)])
        runs.append(Run(before.weight + weight, [*before.landmarks, landmark]))
    return _heaviest(runs).landmarks


def _heaviest(runs: list[Run]) -> Run:
    return max(runs, key=lambda run: run.weight)


def _keys(notebook: Any, exercise_names: set[str]) -> list[Key]:
    """The key of each cell."""
    keys = [_key(cell, exercise_names) for cell in notebook.cells]
    # Each release imports other names, so the set-up cell cannot be known by its text.
    set_up = _index_of_set_up(notebook)
    if set_up is not None and keys[set_up].kind not in ("answer", "check"):
        keys[set_up] = Key("set-up")
    return keys


def _index_of_set_up(notebook: Any) -> int | None:
    """The first code cell that imports the helpers."""
    for index, cell in enumerate(notebook.cells):
        if cell.cell_type == "code" and "from helpers import" in cell.source:
            return index
    return None


def _key(cell: Any, exercise_names: set[str]) -> Key:
    if is_prompt(cell):
        return Key("explanation")
    if cell.cell_type != "code":
        first_line = cell.source.partition("\n")[0]
        return Key("text", re.sub(HEADING_START, "", first_line))

    source = without_additions(cell.source)
    for name in functions_in(source):
        if name in exercise_names:
            return Key("answer", name)
    if starts_with_check(source):
        return Key("check", checked_exercise(source))
    return Key("code", source)
