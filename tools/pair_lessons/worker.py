"""Set up the process in which a hand-in runs. `replay` starts that process, and watches it."""

import multiprocessing
import os
import signal
import sys
import threading
import warnings
from typing import Any

from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from pair_lessons.attempts import Runner
from pair_lessons.jobs import Job

STDOUT_DESCRIPTOR = 1
STDERR_DESCRIPTOR = 2


def work(job: Job, pipe: Any, scratch_folder: str) -> None:
    """Send each `Step` as it begins, a `Report` for each attempt, and None at the end."""
    _end_with_the_command()
    _discard_output()
    shell = _shell_in(scratch_folder)
    Runner(job, pipe, shell).run()
    pipe.send(None)


def _end_with_the_command() -> None:
    """Exit when the command does, so that a student's endless loop cannot outlive it."""

    def wait_and_exit(command: Any) -> None:
        command.join()
        os._exit(1)

    command = multiprocessing.parent_process()
    threading.Thread(target=wait_and_exit, args=[command], daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command handles Ctrl+C, and then ends us


def _discard_output() -> None:
    """Keep whatever the student's code prints out of the instructor's terminal."""
    nowhere = open(os.devnull, "w", encoding="utf-8", errors="replace")  # noqa: SIM115
    os.dup2(nowhere.fileno(), STDOUT_DESCRIPTOR)
    os.dup2(nowhere.fileno(), STDERR_DESCRIPTOR)
    # On Windows, Python's old streams would still expect a console.
    sys.stdout = nowhere
    sys.stderr = nowhere
    warnings.simplefilter("ignore")


def _shell_in(folder: str) -> Any:
    """An IPython that works in `folder`, and in which lines such as `!pip install` do nothing."""

    def do_nothing(*_: Any, **__: Any) -> None:
        pass

    os.chdir(folder)
    os.environ.update(MPLBACKEND="Agg", IPYTHONDIR=folder)
    config = Config(HistoryManager={"enabled": False})
    shell: Any = InteractiveShell.instance(config=config)
    shell.system = do_nothing
    shell.getoutput = do_nothing
    return shell
