"""Put the lessons in a folder, in one of several forms, or mark a class's hand-ins."""

import argparse
import io
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from pair_lessons.course import course_files
from pair_lessons.files import CHECKOUT, LESSONS, SOURCE, place, solutions_of
from pair_lessons.lessons import remarks_on_source
from pair_lessons.standalone import standalone_files
from pair_lessons.trust import trust
from pair_lessons.workspace import missing_files

FORMS = {
    "--update": "put the new lessons, with your work, beside copies from an older release",
    "--html": "write web pages",
    "--standalone": "write each lesson as one file, for Colab or another hosted notebook",
    "--nbgrader": "write an nbgrader course",
}
INTERRUPTED = 130  # the usual exit status after Ctrl+C


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    _print_in_utf8()
    options = _read_options(arguments)
    try:
        _run(options)
    except (OSError, ValueError) as error:
        print(f"pair-lessons: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("pair-lessons: stopped. No file is left half written.", file=sys.stderr)
        return INTERRUPTED
    return 0


def _print_in_utf8() -> None:
    """On Windows, output that is sent to a file gets an encoding that lacks most letters."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _read_options(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="pair-lessons",
        description="Put the lessons in FOLDER and open them in JupyterLab. "
        "No lesson that is already there is ever overwritten.",
    )
    where = "default: my-lessons/ in a checkout, otherwise ./pair-lessons"
    parser.add_argument("folder", nargs="?", type=Path, metavar="FOLDER", help=where)
    parser.add_argument("--no-open", action="store_true", help="do not start JupyterLab")
    parser.add_argument("--solutions", action="store_true", help="also copy the exercises' answers")
    form = parser.add_mutually_exclusive_group()
    for option, meaning in FORMS.items():
        form.add_argument(option, action="store_true", help=meaning)
    form.add_argument(
        "--mark", type=Path, metavar="HANDINS", help="mark these for the course in FOLDER"
    )

    options = parser.parse_args(arguments)
    for_an_instructor = _is_export(options) or options.mark
    if for_an_instructor and (options.solutions or not options.folder):
        parser.error("that option needs a FOLDER to write to, and does not go with --solutions")
    return options


def _is_export(options: argparse.Namespace) -> bool:
    return options.html or options.standalone or options.nbgrader


def _default_folder() -> Path:
    if CHECKOUT:
        return CHECKOUT / "my-lessons"
    return Path("pair-lessons")


def _run(options: argparse.Namespace) -> None:
    folder = (options.folder or _default_folder()).expanduser()
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file, not a folder")

    if options.mark:
        from pair_lessons.classroom import mark  # slow to import

        mark(folder, options.mark.expanduser())
    elif _is_export(options):
        place(_exported_files(options), folder)
        _report(folder)
    else:
        first_lesson = _copy_lessons(folder, options)
        _report(folder)
        if not options.no_open:
            open_lab(folder, first_lesson)


def _exported_files(options: argparse.Namespace) -> dict[str, bytes]:
    if options.html:
        from pair_lessons.pages import page_files  # slow to import

        return page_files()
    if options.nbgrader:
        return course_files()
    return standalone_files()


def _copy_lessons(folder: Path, options: argparse.Namespace) -> str:
    """Give the folder the lessons that it lacks, and return the name of the first."""
    if folder.resolve() == SOURCE:
        return LESSONS[0].name
    files, first_lesson = missing_files(folder, update=options.update)
    if options.solutions:
        for lesson in LESSONS:
            solutions = solutions_of(lesson)
            files[f"solutions/{solutions.name}"] = solutions.read_bytes()
    place(files, folder)
    trust(files)
    return first_lesson


def _report(folder: Path) -> None:
    print(f"Source: {SOURCE}")
    print(f"Folder: {folder.resolve()}", flush=True)
    if folder.resolve() != SOURCE:  # the source must open for mending, whatever state it is in
        for remark in remarks_on_source():
            print(remark, flush=True)


def open_lab(folder: Path, first_lesson: str) -> None:
    """Run JupyterLab, with its defaults of a token and this computer only. Exit when it does."""
    command = [sys.executable, "-P", "-m", "jupyterlab"]
    command.append(f"--LabApp.default_url=/lab/tree/{first_lesson}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container, where Lab would refuse
        command.append("--allow-root")
    os.chdir(folder)
    if os.name == "posix":  # become Lab, so that it gets Ctrl+C and every other signal
        os.execv(sys.executable, command)
    try:
        sys.exit(subprocess.call(command))
    except KeyboardInterrupt:  # the usual way to stop Lab
        sys.exit(0)
