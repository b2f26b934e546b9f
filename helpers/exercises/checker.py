"""Run a student's function on an exercise's cases, and say what happened."""

import contextlib
import copy
import html
import os
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from helpers.exercises import lesson1, lesson2, lesson3
from helpers.exercises.coach import run_lab
from helpers.exercises.exercise import Answer, Exercise
from helpers.exercises.labs import LABS
from helpers.exercises.messages import NOTHING, call, show, unfinished, where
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
        text = f'<pre style="white-space:pre-wrap">{html.escape(self.message)}</pre>'
        return {"text/html": text + image}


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
            (status, *details), picture = run_lab(lab, answer)
        else:
            status, *details = _judge(EXERCISES[str(exercise)], answer, as_rng(rng))
    lines = [textwrap.indent(detail, "  ") for detail in details]
    heading = f"{'Lab' if lab else 'Exercise'} {exercise}: {status}."
    verdict = Verdict(status, "\n".join([heading, *lines]), picture)
    if grader and not verdict:
        raise AssertionError(verdict.message)
    return verdict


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
        return unfinished(answer)
    lines = [show(name, value) for name, value in zip(exercise.arguments, case)]
    lines += [show("you printed", printed.rstrip())] if printed else []
    if isinstance(actual, BaseException):
        lines.append(where(actual))
    else:
        with contextlib.suppress(TypeError, ValueError, LookupError):
            actual = exercise.describe(actual, *case)
        lines += [show("expected", _call(exercise.right, case)[0]), show("you gave", actual)]
    advice = NOTHING
    if actual is not None:
        likely = (
            f"Likely mistake: {message}"
            for message, ways in exercise.mistakes.items()
            if any(all(agrees(way)) for way in ([ways] if callable(ways) else ways))
        )
        advice = next(likely, exercise.advice)
    return ["not yet", *lines, textwrap.fill(advice, 90)]


def _call(function: Answer, case: tuple[Any, ...]) -> tuple[Any, str]:
    return call(function, *copy.deepcopy(case))  # it may change its arguments
