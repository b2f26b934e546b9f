"""Find the lessons, and put files in a folder without overwriting any."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# An installed package carries the lessons inside it. In a checkout they are beside it.
IN_CHECKOUT = not (PACKAGE / "notebooks").is_dir()
SOURCE = (PACKAGE.parent if IN_CHECKOUT else PACKAGE) / "notebooks"
LESSONS = [
    SOURCE / f"{name}.ipynb"
    for name in ("01_pair_definitions", "02_hard_and_false_negatives", "03_in_batch_scaling")
]


def solutions_of(lesson: Path) -> Path:
    return lesson.parent / "solutions" / f"{lesson.stem}.py"


def place(files: Mapping[str, bytes], folder: Path) -> None:
    """Write each file that is not there yet, and say what happened to it."""
    for name, content in files.items():
        path = folder / name
        if os.path.lexists(path):
            same = path.is_file() and path.read_bytes() == content
            print(f"kept   {name}" + ("" if same else " (yours differs; move it to get a new one)"))
        else:
            write_whole(path, content)
            print(f"wrote  {name}")


def write_whole(path: Path, content: bytes) -> None:
    """Even if the program is killed, `path` never holds a part of `content`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.write_bytes(content)
        draft.replace(path)
