"""Run a hand-in in a process of its own, and test each answer where the student checked it.

Statements run one by one, so an error costs only its own. One that crashes Python or runs too long
is left out, and the run starts again. The lesson's own cells take long, and are left out too, until
a name turns out to be missing.
"""

import multiprocessing
import os
import signal
import tempfile
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import helpers
from pair_lessons.cells import Statement, statements

END = -1  # in place of a cell: the end of the notebook
Place = tuple[int, int, int]  # which test, at which cell, in which order of the cells


@dataclass(frozen=True)
class Test:
    """One of the course's test cells."""

    name: str  # of the exercise's function
    number: str  # of the exercise, if `check` knows it
    source: str
    points: float
    at: list[int] = field(default_factory=list)  # the student's cells that last checked it


@dataclass(frozen=True)
class Outcome:
    status: str  # "correct", "not yet" or "not attempted"
    reason: str = ""  # a few words, if it is more than a wrong answer
    advice: str = ""
    details: str = ""
    picture: str = ""  # an <img>


@dataclass
class Replay:
    set_up: str
    cells: dict[int, str]
    own: set[int]  # the cells that are not the lesson's
    orders: list[list[int]]  # run one after the other
    tests: list[Test]
    whole: bool = False  # whether to run the lesson's cells too
    outcomes: dict[Place, Outcome] = field(default_factory=dict)
    errors: dict[Statement, str] = field(default_factory=dict)
    fatal: set[Statement] = field(default_factory=set)

    def run(self, timeout: float, stop: threading.Event) -> None:
        """Fill in `outcomes` and `errors`."""
        context, finished = multiprocessing.get_context("spawn"), False
        while not finished and not stop.is_set():
            ours, theirs = context.Pipe(duplex=False)
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                process = context.Process(target=_work, args=(self, theirs, scratch))
                process.start()
                theirs.close()
                try:
                    finished = self._follow(ours, timeout, stop)
                finally:
                    process.kill()
                    process.join()

    def _follow(self, pipe: Any, timeout: float, stop: threading.Event) -> bool:
        """Take in what the process reports. Returns False if it must start again."""
        step, deadline = None, float("inf")
        while not stop.is_set() and time.monotonic() < deadline:
            try:
                if not pipe.poll(0.2):
                    continue
                step, result = pipe.recv()
            except (EOFError, OSError):
                return self._blame(step, "crashed Python")
            if step is None:
                return True
            reason = result.reason if isinstance(result, Outcome) else result or ""
            if reason.startswith("NameError") and not self.whole:
                self.whole = True
                return False
            if result:
                self._note(step, result)
            deadline = time.monotonic() + timeout
        return stop.is_set() or self._blame(step, f"ran for more than {timeout:g} s")

    def _note(self, step: Any, result: Any) -> None:
        (self.errors if isinstance(step, Statement) else self.outcomes)[step] = result

    def _blame(self, step: Statement | Place | None, reason: str) -> bool:
        if step is None or step in self.fatal or step in self.outcomes:
            raise ValueError(f"it {reason}, and no one cell was to blame")
        if isinstance(step, Statement):
            self.fatal.add(step)
            self._note(step, f"It {reason}.")
        else:
            self._note(step, Outcome("not yet", reason, f"Your code {reason}."))
        return False


def _work(job: Replay, pipe: Any, scratch: str) -> None:
    """In the new process: report each step as it begins, then its error or its outcome."""
    shell, checked, real = _shell(scratch), {}, helpers.check

    def note_the_answer(exercise: str, answer: Any, **_: Any) -> bool:
        checked[str(exercise)] = answer
        return False

    def run(statement: Statement) -> None:
        pipe.send((statement, None))
        result = shell.run_cell(statement.text)
        if error := result.error_before_exec or result.error_in_exec:
            pipe.send((statement, _one_line(error)))

    def attempted(place: Place, answer: Any = None) -> bool:
        if place not in job.outcomes:
            pipe.send((place, None))
            job.outcomes[place] = _test(job.tests[place[0]], shell.user_ns, answer, real)
            helpers.check = note_the_answer  # type: ignore[assignment]
            pipe.send((place, job.outcomes[place]))
        return job.outcomes[place].status != "not attempted"

    helpers.check = note_the_answer  # type: ignore[assignment]
    for name in {test.name for test in job.tests if test.name.isidentifier()}:
        shell.run_cell(f"def {name}(*_):\n    raise NotImplementedError")
    shell.run_cell(job.set_up)
    for turn, order in enumerate(job.orders):
        waiting = set(range(len(job.tests)))
        for cell in order:
            tests = [n for n, test in enumerate(job.tests) if cell in test.at]
            checked.clear()
            if job.whole or cell in job.own or tests:
                for statement in statements(job.cells[cell], cell):
                    if not statement.stub and statement not in job.fatal:
                        run(statement)
            waiting -= {
                n for n in tests if attempted((n, cell, turn), checked.get(job.tests[n].number))
            }
        for n in sorted(waiting):
            attempted((n, END, turn))
    pipe.send((None, None))


def _shell(scratch: str) -> Any:
    """A silent IPython in an empty folder, where `!pip install` and its kind do nothing."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the command, which ends us
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os.chdir(scratch)
    os.environ.update(MPLBACKEND="Agg", IPYTHONDIR=scratch)
    warnings.simplefilter("ignore")
    shell: Any = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.system = shell.getoutput = lambda *_, **__: None
    return shell


def _test(test: Test, names: dict[str, Any], answer: Any, check: Callable[..., Any]) -> Outcome:
    """Run the course's test cell among the student's variables, on fresh cases."""
    verdicts = []

    def afresh(exercise: str, answer: Any, **_: Any) -> Any:
        verdicts.append(check(exercise, answer, rng=np.random.default_rng()))
        return verdicts[-1]

    helpers.check = afresh  # the cell may import it again
    names = names | {"check": afresh} | ({test.name: answer} if answer else {})
    try:
        exec("\n".join(statement.text for statement in statements(test.source)), names)
    except NotImplementedError:
        return Outcome("not attempted")
    except BaseException as error:
        if all(verdicts):  # its traceback could show a hidden test, so give only its last line
            failed = isinstance(error, AssertionError)
            return Outcome("not yet", "" if failed else _one_line(error), _one_line(error))
    if not verdicts:
        return Outcome("correct")
    verdict = min(verdicts, key=bool)
    raised = "" if verdict.error is None else _one_line(verdict.error)
    picture = verdict.picture._repr_mimebundle_()["text/html"] if verdict.picture else ""
    return Outcome(verdict.status, raised, verdict.advice, verdict.details, picture)


def _one_line(error: BaseException) -> str:
    text = getattr(error, "msg", None) if isinstance(error, SyntaxError) else str(error)
    return f"{type(error).__name__}: {text}".partition("\n")[0].removesuffix(": ")
