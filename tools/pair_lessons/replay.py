"""Replay a hand-in in a process of its own, and watch over that process.

The process announces each step before it runs it. If it then crashes or runs too long, that step is
noted as fatal. The replay starts again in a new process, which skips the fatal steps.
"""

import math
import multiprocessing
import tempfile
import threading
import time
from typing import Any

from pair_lessons.jobs import Job, Report, Step
from pair_lessons.worker import work

POLL_SECONDS = 0.2  # how often we look at the deadline, and at whether to stop


def replay(job: Job, stop: threading.Event) -> None:
    """Fill in the job's `outcomes`. Setting `stop` ends the replay early."""
    finished = False
    while not finished and not stop.is_set():
        finished = _replay_once(job, stop)


def _replay_once(job: Job, stop: threading.Event) -> bool:
    """Run the job in a new process. Returns False if a step was fatal."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch_folder:
        process = context.Process(target=work, args=(job, sender, scratch_folder))
        process.start()
        sender.close()  # now only the process holds that end, so a crash closes the pipe
        try:
            return _follow(job, receiver, stop)
        finally:
            process.kill()
            process.join()


def _follow(job: Job, pipe: Any, stop: threading.Event) -> bool:
    """Take in the process's messages until it ends. Returns False if a step was fatal."""
    current_step = None
    deadline = math.inf
    while not stop.is_set():
        if time.monotonic() > deadline:
            _blame(job, current_step, f"ran for more than {job.timeout:g} s")
            return False
        try:
            if not pipe.poll(POLL_SECONDS):
                continue
            message = pipe.recv()
        except (EOFError, OSError):
            _blame(job, current_step, "crashed Python")
            return False

        if message is None:  # the process has finished the job
            break
        if isinstance(message, Report):
            job.keep_if_best(message)
        else:
            current_step = message
            deadline = time.monotonic() + job.timeout
    return True


def _blame(job: Job, step: Step | None, reason: str) -> None:
    """Note a step as fatal. If no step had begun, starting again would not help."""
    if step is None:
        raise ValueError(f"it {reason}, and no one cell was to blame")
    job.fatal_steps[step] = reason
