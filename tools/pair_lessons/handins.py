"""Say whose each file is. Only a learning platform's id makes two files one student's."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pair_lessons.files import LESSONS

PLATFORMS = (
    r"(.+)_(\d+)_assignsubmission_.*",  # Moodle
    r"(.+)_attempt_\d{4}(?:-\d\d){5}.*",  # Blackboard: the assignment's name, then the username
    r"(anon)_(?:LATE_)?([A-Za-z0-9]{5})_\d+_.*",  # Canvas, marked anonymously
    # Canvas: a name, the student's id and the attachment's. A name such as lab_12_2026_ann has the
    # same shape, so one that could be an assignment's number or a date is not taken for it.
    r"(?!(?i:lab|lesson|hw|homework|assignment|week)_)"
    r"(\D.*?)_(?:LATE_|late_)?([1-9]\d+)_(?!20\d\d(?:[01]\d[0-3]\d)?_)[1-9]\d{3,}_.*",
)


@dataclass(frozen=True)
class HandIn:
    file: Path  # within the folder of hand-ins
    student: str
    certain: bool  # whether `student` is a platform's id, and not just the file's path


def sort_out(folder: Path) -> tuple[list[HandIn], list[Path]]:
    """The files to mark, and the rest. A student who sent no notebook must get a row too."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. If it is a zip file, unpack it first")
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    files = [f for f in files if not any(part.startswith((".", "__MACOSX")) for part in f.parts)]
    every = list(map(_owner, files))
    wanted = [each for each in every if ".ipynb" in each.file.name.lower()]
    sent = {each.student for each in wanted}
    wanted += [each for each in every if each.certain and each.student not in sent]
    return wanted, sorted(set(files) - {each.file for each in wanted})


def _owner(file: Path) -> HandIn:
    for platform in PLATFORMS:
        for part in file.parts:
            if found := re.fullmatch(platform, part):
                return HandIn(file, " ".join(found.groups()), True)
    # A folder can hold only one file of a lesson's own name, so such a file goes by its folder's.
    lesson = "|".join(re.escape(path.name) for path in LESSONS)
    return HandIn(file, re.sub(rf"(/lesson\d)?/({lesson})$|\.ipynb$", "", file.as_posix()), False)


def may_belong_together(rows: list[tuple[HandIn, str]]) -> Iterator[str]:
    """Of one lesson's rows, as (hand-in, typed name): those that could be one student's."""
    groups = defaultdict(list)
    for each, name in rows:
        if name:
            groups[f"they give the name {name.casefold()}"].append(each.student)
        if not each.certain and each.file.parent.name:
            groups[f"they share the folder {each.file.parent.as_posix()}"].append(each.student)
        elif not each.certain:
            original = re.sub(r"(?i)^copy.of.| ?\(\d+\)|-copy\d*", "", each.student)
            groups[f"they are named like copies of {original}"].append(each.student)
    for reason, students in groups.items():
        if len(students) > 1:
            yield f"{', '.join(students)} each have a row, but may be one student's: {reason}"
