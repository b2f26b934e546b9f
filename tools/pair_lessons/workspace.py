"""A student's folder of lessons: what it lacks, and `--update`.

No file there is ever changed. So `--update` writes each new lesson as a *successor*, a file with
the edition in its name, and carries the student's work over into that.
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from pair_lessons.carry import carry_over
from pair_lessons.cells import lesson_of, read
from pair_lessons.faults import exercises
from pair_lessons.files import PROJECT
from pair_lessons.given import given_in
from pair_lessons.lessons import LINK, as_bytes, load, mark_as_not_run

Notebooks = dict[str, Any]  # by name


def missing_files(folder: Path, *, update: bool) -> tuple[dict[str, bytes], str]:
    """The files that `folder` lacks, and the name of the one to open."""
    lessons = {path.stem: notebook for path, notebook in load().items()}
    given = given_in(lessons.values())
    copies = _copies_in(folder, lessons)
    file_names = {}
    for stem, lesson in lessons.items():
        edition = lesson.metadata.edition
        file_names[stem] = _file_name(stem, edition, copies[stem], folder, update=update)

    files = {}
    for stem, lesson in lessons.items():
        name = file_names[stem]
        if (folder / name).exists():
            advice = " (rename it to have your work carried over again)" if update else ""
            print(f"kept   {name}{advice}")
            continue
        _point_links_at(file_names, lesson)
        mark_as_not_run(lesson)
        if update:
            carried = carry_over(copies[stem], lesson, given)
            for old_name, count in carried.items():
                print(f"carried {count} of your cells over from {old_name}")
        files[name] = as_bytes(lesson)
    files[PROJECT.name] = PROJECT.read_bytes()

    first_lesson, *_ = file_names.values()
    return files, first_lesson


def _copies_in(folder: Path, lessons: Notebooks) -> dict[str, Notebooks]:
    """For each lesson, the notebooks in the folder that are copies of it, under whatever name."""
    exercise_names = {stem: set(exercises(lesson)) for stem, lesson in lessons.items()}
    copies: dict[str, Notebooks] = defaultdict(dict)
    # Sorted so, a successor comes after the copy that it succeeds, and its answers run last.
    for path in sorted(folder.glob("*.ipynb"), key=lambda path: path.stem):
        try:
            notebook = read(path)
        except (OSError, ValueError) as error:
            print(f"left out, because {error}")
            continue
        stem = lesson_of(notebook, exercise_names)
        if stem is not None:
            copies[stem][path.name] = notebook
    return copies


def _file_name(stem: str, edition: str, copies: Notebooks, folder: Path, *, update: bool) -> str:
    """The name that the current edition of a lesson has in this folder, or will get."""
    successor = f"{stem}-{edition}.ipynb"
    if (folder / successor).exists():
        return successor
    outdated = [name for name, copy in copies.items() if copy.metadata.get("edition") != edition]
    if outdated and update:
        return successor
    for name in outdated:
        print(f"{name} is from another release: --update puts the new one beside it")
    return f"{stem}.ipynb"


def _point_links_at(file_names: dict[str, str], lesson: Any) -> None:
    """Make each link to another lesson lead to that lesson's current edition."""

    def new_target(link: re.Match[str]) -> str:
        return "(" + file_names[link["lesson"]]

    for cell in lesson.cells:
        cell.source = re.sub(LINK, new_target, cell.source)
