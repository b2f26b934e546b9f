"""The README's commands, the exports and marking, on Windows's Python under Wine.

`.ci/run windows` installs both, and names that Python in WINDOWS_PYTHON.
"""

import csv
import inspect
import json
import os
import shlex
import subprocess

import pytest
from lessons import LESSONS, ROOT, read, solutions
from students import RIGHT, save, worked
from system.servers import LOCAL, free_port, private_jupyter, running, wait_for

from pair_lessons.faults import exercises
from pair_lessons.lessons import for_a_class

RUN = ["wine", os.environ["WINDOWS_PYTHON"], "run.py"]
STUDENT = "Nguyễn Thị Lan"


@pytest.fixture(scope="module")
def windows(tmp_path_factory):
    """The options with which to run a command in an installed clone."""
    home = tmp_path_factory.mktemp("windows")
    clone = home / "clone é"
    subprocess.run(["git", "clone", "-q", ROOT, clone], check=True)
    env = private_jupyter(home) | {
        "WINEPREFIX": str(home / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml=;winedbg.exe=;ucrtbase=n,b",
        "LC_ALL": "C.UTF-8",  # for the names of files
    }
    env.pop("PIP_FIND_LINKS", None)  # a folder of Linux's packages
    options = {"cwd": clone, "env": env}
    # Wine 8 cannot load recent Rust extensions, so this one comes in an older version.
    pip = ["wine", ".venv/Scripts/python.exe", "-m", "pip", "install", "-q", "--no-deps"]
    try:
        for command in [["wineboot", "-i"], ["wine", "winecfg", "-v", "win10"]]:
            subprocess.run(command, stdin=subprocess.DEVNULL, check=True, **options)
        piped(options, *RUN[:2], "-c", "import run; run.install()")
        piped(options, *pip, "rpds-py==0.18.0")
        yield options
    finally:
        subprocess.run(["wineserver", "-k"], **options)  # it ends only this prefix's processes


def piped(windows, *command):
    """Under Wine, Python cannot start with a Linux file as its output."""
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, **windows)
    printed = (done.stdout + done.stderr).decode(errors="replace")
    assert done.returncode == 0, printed[-6000:]
    return printed


def to_a_file(windows, *arguments):
    """Windows gives a pipe the encoding that it gives a file."""
    return piped(windows, *RUN, *arguments)


def in_a_console(windows, *arguments):
    command = ["script", "-qec", shlex.join([*RUN, *arguments]), "/dev/null"]
    subprocess.run(command, input=b"", stdout=subprocess.DEVNULL, check=True, **windows)


def test_the_readmes_first_command(windows):
    port = free_port()
    options = windows | {"env": windows["env"] | {"JUPYTER_PORT": str(port), "JUPYTER_TOKEN": "t"}}
    url = f"http://127.0.0.1:{port}/api"
    with running(["script", "-qec", shlex.join(RUN), "/dev/null"], **options):
        listing = json.load(wait_for(lambda: LOCAL.open(f"{url}/contents?token=t"), 300))
        LOCAL.open(f"{url}/shutdown?token=t", data=b"")
    assert {path.name for path in LESSONS} <= {entry["name"] for entry in listing["content"]}


def test_the_readmes_test_command(windows):
    assert " passed" in to_a_file(windows, "test", "-q")


@pytest.mark.parametrize("option", ["--html", "--standalone", "--nbgrader"])
def test_an_export(windows, option):
    folder = f"leçons{option}"
    to_a_file(windows, folder, option)
    (third,) = (windows["cwd"] / folder).rglob(f"{LESSONS[2].stem}.*")
    assert "B − 1" in third.read_text(encoding="utf-8")


def test_an_update(windows):
    folder = windows["cwd"] / "mine"
    save(worked([(RIGHT, 2)]), folder / f"{STUDENT}.ipynb")
    assert f"1 of your cells over from {STUDENT}" in to_a_file(
        windows, "mine", "--update", "--no-open"
    )


@pytest.mark.parametrize("run", [in_a_console, to_a_file])
def test_marking_a_solved_lesson(windows, run):
    notebook = for_a_class(read(3))
    notebook.cells[1].source += STUDENT
    for name, cell in exercises(notebook).items():
        cell.source = inspect.getsource(solutions()[name])
    save(notebook, windows["cwd"] / f"handins/{STUDENT}.ipynb")
    for _again in range(2):
        run(windows, run.__name__, "--mark", "handins")
    sheet = windows["cwd"] / run.__name__ / "grades.csv"
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["name"], row["score"], row["notes"]) == (STUDENT, "5", "")
