"""Set up .venv if need be, then open the lessons, test them, or refresh their outputs.

python3 run.py [FOLDER] [options of pair-lessons]
python3 run.py test [options of pytest]
python3 run.py refresh [NOTEBOOK ...]
"""

import sys

# An old Python must get as far as this message. So it comes before the other imports, and the file
# uses no syntax that Python 3.0 lacks, such as f-strings or [*items].
if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit("The course needs Python 3.11 or newer, and this is " + sys.version.split()[0] + ".")

import hashlib
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = VENV / "installed"  # It holds the fingerprint of the last installation that finished.


def venv_works() -> bool:
    """Whether .venv's Python still runs, and is the version that it was made with."""
    try:
        printed = subprocess.check_output([str(PYTHON), "-V"], text=True)  # "Python 3.11.2"
        settings = (VENV / "pyvenv.cfg").read_text(encoding="utf-8")
    except (OSError, subprocess.CalledProcessError):
        return False
    version = printed.split()[1]
    major, minor = version.split(".")[:2]
    expected_setting = "version = " + major + "." + minor + "."
    return expected_setting in settings


def fingerprint() -> str:
    """Return a hash that changes if the requirements do, or if this folder moves."""
    digest = hashlib.sha256()
    digest.update((ROOT / "requirements.txt").read_bytes())
    digest.update((ROOT / "pyproject.toml").read_bytes())
    digest.update(os.fsencode(ROOT))
    return digest.hexdigest()


def install() -> None:
    """Install once, and again if the requirements change, the folder moves or its Python does."""
    wanted = fingerprint()
    works = venv_works()
    if works and STAMP.exists() and STAMP.read_text(encoding="utf-8") == wanted:
        return

    print("Installing into .venv. This needs a network, once, and takes a minute.", flush=True)
    # `venv` makes pip last, so a run that was interrupted may have left none.
    has_pip = any(PYTHON.parent.glob("pip*"))
    if not works or not has_pip:
        # If .venv is activated, then sys.executable is the Python that is about to be cleared.
        base_python = getattr(sys, "_base_executable", sys.executable)
        run_install_step([base_python, "-m", "venv", "--clear", str(VENV)])
    run_install_step(
        [str(PYTHON), "-m", "pip", "install", "-q", "-r", "requirements.txt", "-e", ".[test]"]
    )
    STAMP.write_text(wanted)


def run_install_step(command: list[str]) -> None:
    """Run a command in the project's folder, and stop if it fails."""
    exit_code = subprocess.call(command, cwd=ROOT)
    if exit_code != 0:
        sys.exit("The installation failed, for the reason above. Mend that and run this again.")


def with_absolute_paths(pytest_arguments: list[str]) -> list[str]:
    """Make the paths among pytest's arguments absolute, so that they work from any folder."""
    result = []
    previous = ""
    for argument in pytest_arguments:
        # What follows -k or -m selects tests, even if a file happens to have that name.
        if os.path.exists(argument) and previous not in ("-k", "-m"):
            result.append(os.path.abspath(argument))
        else:
            result.append(argument)
        previous = argument
    return result


def hand_over_to(command: list[str]) -> None:
    """Run the command in place of this program. This function never returns."""
    if os.name == "posix":
        os.execv(command[0], command)
    # Windows cannot replace a running program, so there we wait and pass on the exit code.
    sys.exit(subprocess.call(command))


def main(arguments: list[str]) -> None:
    install()
    action = arguments[0] if arguments else ""
    if action == "test":
        command = [str(PYTHON), "-m", "pytest"] + with_absolute_paths(arguments[1:])
        os.chdir(ROOT)
    elif action == "refresh":
        command = [str(PYTHON), str(ROOT / "tools" / "refresh.py")] + arguments[1:]
    else:
        command = [str(PYTHON.with_name("pair-lessons"))] + arguments
    hand_over_to(command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit("Stopped. Run this again to go on.")
