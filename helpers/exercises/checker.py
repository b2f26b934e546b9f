"""Run a student's function on an exercise's cases, and say what happened."""

import contextlib
import copy
import html
import io
import os
import textwrap
import traceback
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from helpers.exercises import lesson1, lesson2, lesson3
from helpers.exercises.exercise import Answer, Exercise
from helpers.exercises.labs import LABS, Lab
from helpers.training.scores import NAMES
from helpers.validate import Seed, as_rng

EXERCISES = lesson1.EXERCISES | lesson2.EXERCISES | lesson3.EXERCISES


@dataclass(frozen=True, repr=False)
class Verdict:
    """True only for a correct answer. Shows as its message."""

    status: str  # "not attempted", "correct" or "not yet"
    message: str
    picture: Any = None  # a lab's scoreboard

    def __bool__(self) -> bool:
        return self.status == "correct"

    def __repr__(self) -> str:
        return self.message

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        if not self.picture:
            return {}
        image = self.picture._repr_mimebundle_()["text/html"]
        return {"text/html": f"<pre>{html.escape(self.message)}</pre>{image}"}


def check(exercise: str, answer: Answer, *, rng: Seed = 0) -> Verdict:
    """Try `answer` on the cases of an exercise, such as "1.2". `rng` draws most of them.

    It only reports, except under nbgrader: there a failure is raised, and marking draws new cases.
    """
    grader = os.environ.get("NBGRADER_EXECUTION")
    rng = np.random.default_rng() if grader == "autograde" else rng
    if str(exercise) not in EXERCISES | LABS:
        known = ", ".join(sorted(EXERCISES | LABS))
        raise ValueError(f"there is no exercise {exercise!r}; choose from {known}")
    if not callable(answer):
        raise TypeError("pass the function itself, with no brackets after its name")
    lab, picture = LABS.get(str(exercise)), None
    # A warning is not a mistake, and nbgrader would count it as one.
    with warnings.catch_warnings(action="ignore"):
        if lab:
            (status, *details), picture = _train(lab, answer)
        else:
            status, *details = _judge(EXERCISES[str(exercise)], answer, as_rng(rng))
    lines = [textwrap.indent(detail, "  ") for detail in details]
    heading = f"{'Lab' if lab else 'Exercise'} {exercise}: {status}."
    verdict = Verdict(status, "\n".join([heading, *lines]), picture)
    if grader and not verdict:
        raise AssertionError(verdict.message)
    return verdict


def _train(lab: Lab, answer: Answer) -> tuple[list[str], Any]:
    from helpers.draw import scoreboard

    def quietly(*arguments: Any) -> Any:  # it is called thousands of times
        with contextlib.redirect_stdout(io.StringIO()) as lost, contextlib.redirect_stderr(lost):
            return answer(*arguments)

    if getattr(answer, "__code__", None) and answer.__code__.co_names == ("NotImplementedError",):
        return ["not attempted"], None
    experiment, changes = lab.prepare()
    try:
        yours = experiment.run("yours", **changes(quietly))
    except NotImplementedError as error:
        return _unfinished(error), None
    except (Exception, SystemExit) as error:
        return ["not yet", _where(error)], None
    rows = [experiment.baselines[1], experiment.run(lab.lazy_name, **changes(lab.lazy)), yours]
    score = yours.measures[lab.score]
    told = [
        f"{row.name}: {NAMES[lab.score]} {row.measures[lab.score]}; wrong positives "
        f"{row.wrong_share.mean:.0f}%, false negatives {row.false_share.mean:.0f}%"
        for row in rows[:0:-1]
    ]
    picture = scoreboard("Your rule on the scoreboard", rows, lab.score, target=lab.target)
    status = "correct" if score.mean > lab.target else "not yet"
    return [status, *told, f"to beat: {lab.target:g}"], picture


def _judge(exercise: Exercise, answer: Answer, rng: np.random.Generator) -> list[str]:
    cases = list(exercise.cases(rng))
    outcomes = [_call(answer, case) for case in cases]

    def agrees(other: Answer) -> Iterator[bool]:
        for case, (actual, _printed) in zip(cases, outcomes):
            wanted, _ = _call(other, case)
            if isinstance(actual, BaseException) or isinstance(wanted, BaseException):
                yield isinstance(actual, BaseException) and isinstance(wanted, BaseException)
                continue
            try:
                yield bool(
                    wanted(actual) if callable(wanted) else exercise.same(actual, wanted, *case)
                )
            except (TypeError, ValueError, LookupError, OverflowError):
                yield False

    failed = next((n for n, right in enumerate(agrees(exercise.right)) if not right), None)
    if failed is None:
        return ["correct"]
    case, (actual, printed) = cases[failed], outcomes[failed]
    if isinstance(actual, NotImplementedError):
        return _unfinished(actual)
    lines = [_show(name, value) for name, value in zip(exercise.arguments, case)]
    lines += [_show("you printed", printed.rstrip())] if printed else []
    if isinstance(actual, BaseException):
        lines.append(_where(actual))
    else:
        with contextlib.suppress(TypeError, ValueError, LookupError):
            actual = exercise.describe(actual, *case)
        lines += [_show("expected", _call(exercise.right, case)[0]), _show("you gave", actual)]
    advice = "Your function returned nothing. Is a `return` missing?"
    if actual is not None:
        likely = (
            f"Likely mistake: {message}"
            for message, ways in exercise.mistakes.items()
            if any(all(agrees(way)) for way in ([ways] if callable(ways) else ways))
        )
        advice = next(likely, exercise.advice)
    return ["not yet", *lines, textwrap.fill(advice, 90)]


def _call(function: Answer, case: tuple[Any, ...]) -> tuple[Any, str]:
    """What the function returns or raises on a copy of the case, and what it prints."""
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(printed):
        try:
            value = function(*copy.deepcopy(case))
            value = list(value) if isinstance(value, Iterator) else value
        except (Exception, SystemExit) as error:
            value = error
    return value, printed.getvalue()


def _show(name: str, value: Any) -> str:
    if isinstance(value, np.random.Generator):
        value = "a NumPy Generator"
    elif isinstance(value, np.ndarray):
        value = np.array2string(
            value, precision=4, separator=", ", threshold=60, suppress_small=True
        )
    with np.printoptions(legacy="1.25"):  # 3, not np.int64(3)
        text = f"{value:.5g}" if isinstance(value, float) else str(value)
    text = text if len(text) <= 600 else text[:600] + " ..."
    return f"{name + ': ':<13}" + text.replace("\n", "\n" + " " * 13)


def _unfinished(error: NotImplementedError) -> list[str]:
    """The status for a stub, or for code that was written above the stub's last line."""
    frame, last = list(traceback.walk_tb(error.__traceback__))[-1]
    code = frame.f_code
    if any(line and code.co_firstlineno < line < last for *_, line in code.co_lines()):
        return ["not yet", "Replace the line `raise NotImplementedError` with a `return`."]
    return ["not attempted"]


def _where(error: BaseException) -> str:
    """The error, with the last line of the student's own that ran."""
    package = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    frames[:] = [frame for frame in frames if not frame.filename.startswith(package + os.sep)]
    told = f"Your code raised {type(error).__name__}: {error}"
    if not frames and "argument" in str(error):
        return f"{told}\nKeep the arguments that the exercise's `def` line has."
    if not frames:
        return f"Training could not use your answer: {error}"
    last = [frame for frame in frames if frame.filename == frames[0].filename][-1]
    return f"{told}\nin {last.name}, line {last.lineno}:  {last.line}"
