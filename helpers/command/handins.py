"""Say whose each file is, in a folder of hand-ins as a learning platform delivers it."""

import re
from pathlib import Path

from helpers.command.files import LESSONS

PLATFORMS = (
    r"(?P<name>.+)_(?P<id>\d+)_assignsubmission_.*",  # Moodle
    r".+_(?P<name>[^_]+)(?P<id>)_attempt_\d{4}-\d\d-.*",  # Blackboard
    r"(?P<name>[^_]+)_(?:LATE_|late_)?(?P<id>\d+)_\d{3,}_.*",  # Canvas
)
LESSON = "|".join([*(rf"{path.stem}(-[0-9a-f]{{6}}\b)?" for path in LESSONS), r"lesson[ _-]?[123]"])
NOT_A_NAME = rf"(?i)\.ipynb.*|^copy of |{LESSON}| ?\(\d+\)|-copy\d*"


def sort_out(folder: Path) -> tuple[dict[Path, str], list[Path]]:
    """Each notebook's student, and the files that are not notebooks."""
    if not folder.is_dir():
        raise ValueError(f"{folder} is not a folder. If it is a zip file, unpack it first")
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    files = [f for f in files if not any(part.startswith((".", "__MACOSX")) for part in f.parts)]
    notebooks = [file for file in files if ".ipynb" in file.name.lower()]
    # Unpacking often adds a folder around them all. One student would not hand in so many.
    wrapped = 0
    while len(notebooks) > 3 and len({file.parts[wrapped] for file in notebooks}) == 1:
        wrapped += 1
    students = {file: _owner(file.parts[wrapped:]) for file in notebooks}
    return students, [file for file in files if file not in students]


def _owner(parts: tuple[str, ...]) -> str:
    """The first part of a path that names someone. A platform's number tells namesakes apart."""
    for part in parts:
        for platform in PLATFORMS:
            if found := re.fullmatch(platform, part):
                return f"{found['name']} {found['id']}".strip()
        if name := re.sub(NOT_A_NAME, "", part).strip(" _-."):
            return name
    return "/".join(parts)
