"""Put the lessons in a folder: as notebooks, as web pages, or as an nbgrader course."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from helpers.command.files import IN_CHECKOUT, LESSONS, SOURCE, place, solutions_of
from helpers.command.lessons import copies


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="pair-lessons",
        description="Put the lessons in FOLDER and open them in JupyterLab. "
        "No file that is already there is ever overwritten.",
    )
    parser.add_argument(
        "folder",
        nargs="?",
        type=Path,
        metavar="FOLDER",
        help="default: my-lessons/ in a checkout, otherwise ./pair-lessons",
    )
    parser.add_argument("--no-open", action="store_true", help="do not start JupyterLab")
    parser.add_argument("--solutions", action="store_true", help="also copy the exercises' answers")
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--update", action="store_true", help="put new lessons, with your answers, beside old ones"
    )
    form.add_argument("--html", action="store_true", help="write web pages instead")
    form.add_argument("--nbgrader", action="store_true", help="write an nbgrader course instead")
    options = parser.parse_args(arguments)
    exporting = options.html or options.nbgrader
    if exporting and not options.folder:
        parser.error("--html and --nbgrader need a FOLDER to write to")
    if exporting and options.solutions:
        parser.error("--solutions goes only with a plain copy")
    default = SOURCE.with_name("my-lessons") if IN_CHECKOUT else Path("pair-lessons")
    folder, first = (options.folder or default).expanduser(), LESSONS[0].name

    try:
        if folder.exists() and not folder.is_dir():
            raise ValueError(f"{folder} is a file, not a folder")
        if options.html:
            from helpers.command.pages import page_files

            place(page_files(), folder)
        elif options.nbgrader:
            from helpers.command.marking import course_files

            place(course_files(), folder)
        elif folder.resolve() != SOURCE:
            files, first = copies(folder, options.update)
            for path in map(solutions_of, LESSONS) if options.solutions else ():
                files[f"solutions/{path.name}"] = path.read_bytes()
            place(files, folder)
    except (OSError, ValueError) as error:
        print(f"pair-lessons: {error}", file=sys.stderr)
        return 1
    print(f"The lessons are in {folder.resolve()}", flush=True)
    return 0 if exporting or options.no_open else open_lab(folder, first)


def open_lab(folder: Path, first: str) -> int:
    """Run JupyterLab on lesson 1, with its own defaults: a token, and this computer only."""
    command = [sys.executable, "-P", "-m", "jupyterlab"]
    command.append(f"--LabApp.default_url=/lab/tree/{first}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container, where Lab would refuse
        command.append("--allow-root")
    os.chdir(folder)
    if os.name == "posix":  # become Lab, so that it gets Ctrl+C and every other signal
        os.execv(sys.executable, command)
    try:
        return subprocess.call(command)
    except KeyboardInterrupt:
        return 0
