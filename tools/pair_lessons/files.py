"""Find the lessons, and put files in a folder without overwriting any."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

NAMES = "01_pair_definitions", "02_hard_and_false_negatives", "03_in_batch_scaling"
PACKAGE = Path(__file__).resolve().parent
LOCK_SECONDS = 600  # how long to wait for another command to finish writing


def _find_checkout() -> Path | None:
    """The checkout that the command is run in, or else the one that it is installed from."""
    here = Path.cwd()
    for folder in (here, *here.parents, PACKAGE.parents[1]):
        has_command = os.path.exists(folder / "tools/pair_lessons/main.py")
        if has_command and os.path.isdir(folder / "notebooks"):
            return folder
    return None


# A checkout's lessons come first, so that an instructor's edits there go out.
# With no checkout, we use the lessons that the installed package carries.
CHECKOUT = _find_checkout()
SOURCE = (CHECKOUT or PACKAGE) / "notebooks"
HELPERS = (CHECKOUT or PACKAGE.parent) / "helpers"
LESSONS = [SOURCE / f"{name}.ipynb" for name in NAMES]
PROJECT = SOURCE.with_name("docs") / "pytorch-project.md"  # it goes wherever the lessons go


def shipped_lessons() -> list[Path]:
    """The lessons that came with this code, whichever checkout it is run in."""
    folder = PACKAGE / "notebooks"
    if not folder.is_dir():  # the package runs from its place in a checkout
        folder = PACKAGE.parents[1] / "notebooks"
    return [folder / path.name for path in LESSONS]


def solutions_of(lesson: Path) -> Path:
    return lesson.parent / "solutions" / f"{lesson.stem}.py"


def place(files: Mapping[str, bytes], folder: Path) -> None:
    """Write each file that is not there yet, and say what happened to it."""
    for name, content in files.items():
        path = folder / name
        if not os.path.lexists(path):
            write_whole(path, content)
            print(f"wrote  {name}")
        elif path.is_file() and path.read_bytes() == content:
            print(f"kept   {name}")
        else:
            print(f"kept   {name} (it differs from the current one: move it to get that)")


def write_whole(path: Path, content: bytes, like: Path | None = None) -> None:
    """Write a file so that it never holds only a part of `content`, even if the program is killed.

    If `path` is a link, the file that it points to is written. The file gets the permissions of
    `like`, or else keeps those that it had.
    """
    path = path.resolve()
    permissions_from = like or path
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=path.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.write_bytes(content)
        if permissions_from.exists():
            _copy_permissions(permissions_from, draft)
        draft.replace(path)


def _copy_permissions(source: Path, target: Path) -> None:
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):  # only a member may give a file to a group
            os.chown(target, uid=-1, gid=source.stat().st_gid)  # -1 keeps the owner
    shutil.copymode(source, target)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Wait until no other command is writing in this folder, and keep the others out.

    SQLite's lock works on every system, and is freed if its holder is killed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with contextlib.ExitStack() as on_exit:
        try:
            lock = sqlite3.connect(folder / ".lock", timeout=LOCK_SECONDS)
            on_exit.callback(lock.close)
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            raise OSError(f"cannot lock {folder}: {error}") from None
        yield


def say(text: str) -> None:
    """Print one line, which a student's text cannot turn into a terminal's commands."""
    harmless = "".join(letter if letter.isprintable() else "?" for letter in text)
    print(harmless.strip(), flush=True)
