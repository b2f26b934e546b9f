"""Say whose each file is.

Moodle and Blackboard name a student's files in a way that nobody would type, so their ids are
certain. Canvas only puts numbers between underscores, as people often do themselves. So a name of
that shape is only a hint.

Here a `file` is a path within the folder of hand-ins, with forward slashes.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

from pair_lessons.files import LESSONS

# Such as "Ann Lee_101_assignsubmission_file".
MOODLE = r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_.*"
# Such as "Lab 3_alee_attempt_2027-01-02-10-00-00_work.ipynb".
BLACKBOARD = r"(?P<assignment_and_user>.+)_attempt_\d{4}(?:-\d\d){5}.*"
# Such as "leeann_5512_99807_work.ipynb", or "anon_aB3xQ_99807_work.ipynb".
CANVAS_END = r"(?:\d+_.*|link\.html|text\.html)"  # an attachment's number and name, or a page
CANVAS = rf"(?P<name>.+?)_(?:LATE_|late_)?(?P<id>\d+)_{CANVAS_END}"
CANVAS_ANONYMOUS = rf"(?:LATE_)?anon_(?:LATE_)?(?P<id>[A-Za-z0-9]{{5}})_{CANVAS_END}"
# What programs add to the name of a copy: "Copy of work", "work (1)" or "work-Copy1".
COPY_MARK = r"(?i)^copy.of.| ?\(\d+\)|-copy\d*"


@dataclass(frozen=True)
class Owner:
    """What a file's path says about who handed it in."""

    student: str  # the platform's name for them if that is certain, and otherwise the path
    certain: bool = False
    hint: str = ""  # what looks like Canvas's name and id
    platform_id: str = ""  # the bare number that the platform's own sheet has

    @property
    def account(self) -> str:
        """The platform's name for the student, whether certain or a hint. It may be empty."""
        return self.student if self.certain else self.hint


@cache
def owner_of(file: str) -> Owner:
    path = PurePosixPath(file)
    for part in path.parts:
        if moodle := re.fullmatch(MOODLE, part):
            student = f"{moodle['name']} {moodle['id']}"
            return Owner(student, certain=True, platform_id=moodle["id"])
        if blackboard := re.fullmatch(BLACKBOARD, part):
            return Owner(blackboard["assignment_and_user"], certain=True)

    student = _shortened(file)
    if anonymous := re.fullmatch(CANVAS_ANONYMOUS, path.name):
        return Owner(student, hint=f"anon {anonymous['id']}")
    if canvas := re.fullmatch(CANVAS, path.name):
        return Owner(student, hint=f"{canvas['name']} {canvas['id']}", platform_id=canvas["id"])
    return Owner(student)


def _shortened(file: str) -> str:
    """A path without ".ipynb". A file that still has its lesson's name goes by its folder.

    So "ana/work.ipynb" is "ana/work", and "ana/lesson1/01_pair_definitions.ipynb" is "ana".
    """
    lesson_names = "|".join(re.escape(path.name) for path in LESSONS)
    lessons_file = rf"(/lesson\d)?/({lesson_names})$"
    short = re.sub(rf"{lessons_file}|\.ipynb$", "", file)

    # The result names a folder of feedback, so it must not end in "." or "..".
    last_part = short.rpartition("/")[2]
    if not last_part.strip("."):
        return file
    return short


def same_student(file: str, name: str, earlier_file: str, earlier_name: str) -> bool:
    """Whether two files are by one student. The names are those typed in the files."""
    owner = owner_of(file)
    earlier_owner = owner_of(earlier_file)
    if owner.certain and earlier_owner.certain:
        return owner.student == earlier_owner.student

    same_name = name != "" and name.casefold() == earlier_name.casefold()
    if file == earlier_file:  # two downloads can use one path for two students
        return same_name or earlier_name == ""
    same_hint = owner.hint != "" and owner.hint == earlier_owner.hint
    return same_name and same_hint


def sort_out(folder: Path) -> tuple[list[str], list[str]]:
    """The files that get a row in the sheet, and those that are skipped.

    Every notebook gets a row. So does any other file from a platform, if its student sent no
    notebook, so that nobody is overlooked.
    """
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. If it is a zip file, unpack it first")
    files = _files_in(folder)
    notebooks = [file for file in files if _is_notebook(file)]
    other_files = sorted(file for file in files if not _is_notebook(file))
    sent_a_notebook = {owner_of(file).student for file in notebooks}

    sent_instead = []
    skipped = []
    for file in other_files:
        owner = owner_of(file)
        if owner.account and owner.student not in sent_a_notebook:
            sent_instead.append(file)
        else:
            skipped.append(file)
    return notebooks + sent_instead, skipped


def _files_in(folder: Path) -> list[str]:
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    return [path.as_posix() for path in paths if not _is_clutter(path)]


def _is_notebook(file: str) -> bool:
    return ".ipynb" in PurePosixPath(file).name.lower()


def _is_clutter(path: Path) -> bool:
    """Whether a program left this file behind, as Jupyter does in `.ipynb_checkpoints`."""
    if "__MACOSX" in path.parts or path.name.startswith("._"):
        return True
    if any(_is_hidden(folder) for folder in path.parent.parts):
        return True
    return _is_hidden(path.name) and not _is_notebook(path.name)


def _is_hidden(name: str) -> bool:
    """A platform's name for a student can start with a dot too, and does not count."""
    return name.startswith(".") and not owner_of(name).account


def may_belong_together(files_and_names: list[tuple[str, str]]) -> Iterator[str]:
    """A sentence for each group of one lesson's rows that could be one student's.

    Each row is given as its file, and the name that is typed in that file.
    """
    students_by_clue = defaultdict(list)
    for file, name in files_and_names:
        owner = owner_of(file)
        if name:
            students_by_clue[f"they give the name {name.casefold()}"].append(owner.student)
        if not owner.certain:
            students_by_clue[_clue_in_path(file)].append(owner.student)

    for clue, students in students_by_clue.items():
        if len(students) > 1:
            yield f"{', '.join(students)} each have a row, but may be one student's: {clue}"


def _clue_in_path(file: str) -> str:
    """What this path would have in common with the path of another file by the same student."""
    owner = owner_of(file)
    if owner.hint:
        return f"their files start like Canvas's, with {owner.hint}"
    folder = PurePosixPath(file).parent
    if folder.name:
        return f"they share the folder {folder}"
    original = re.sub(COPY_MARK, "", owner.student)
    return f"they are named like copies of {original}"
