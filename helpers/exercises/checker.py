"""Run a student's function on an exercise's cases, and say what happened."""

import contextlib
import copy
import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from helpers.exercises import glare, lesson1, lesson2, lesson3, loop, recolouring
from helpers.exercises.coach import LABS, run_lab
from helpers.exercises.exercise import Answer, Exercise, Verdict
from helpers.exercises.habits import check_unchanged, check_uses_rng, unused_arguments
from helpers.exercises.messages import NOTHING, call, describe_error, show, unfinished
from helpers.exercises.watching import Fault
from helpers.numerics.arguments import Seed, as_rng

EXERCISES = lesson1.EXERCISES | lesson2.EXERCISES | lesson3.EXERCISES
OPEN_EXERCISES = {"1.2b": glare.EXERCISE, "1.2c": recolouring.EXERCISE, "1.2d": loop.EXERCISE}
# For the exercises that a lesson trains with, so that it runs before they are solved.
MODEL_ANSWERS = {
    "1.2b": glare.EXERCISE.right,
    "1.2c": recolouring.EXERCISE.right,
    "1.2d": loop.EXERCISE.right,
    "2.4": EXERCISES["2.4"].right,
}


def check(exercise: str, answer: Answer, *, rng: Seed = 0) -> Verdict:
    """Try `answer` on the cases of an exercise, such as "1.2". `rng` samples most of them.

    It only reports, except under nbgrader: there a failure is raised, and marking samples new cases.
    """
    grader = os.environ.get("NBGRADER_EXECUTION")
    rng = np.random.default_rng() if grader == "autograde" else rng
    verdict = _verdict(str(exercise), answer, rng)
    if grader and not verdict:
        raise AssertionError(verdict.message)
    return verdict


def yours_or_ours(exercise: str, answer: Answer) -> Answer:
    """`answer` if it solves the exercise, and otherwise the course's own. It prints which."""
    exercise = str(exercise)
    if exercise not in MODEL_ANSWERS:
        raise ValueError(f"no answer can stand in for {exercise!r}; only for {list(MODEL_ANSWERS)}")
    if _verdict(exercise, answer, rng=0):
        print(f"Using your answer to exercise {exercise}.")
        return answer
    print(f"Using our answer to exercise {exercise}, until yours is right.")
    return MODEL_ANSWERS[exercise]


def _verdict(exercise: str, answer: Answer, rng: Seed) -> Verdict:
    known = sorted([*EXERCISES, *OPEN_EXERCISES, *LABS])
    if exercise not in known:
        raise ValueError(f"there is no exercise {exercise!r}; choose from {', '.join(known)}")
    if not callable(answer):
        raise TypeError("pass the function itself, with no brackets after its name")
    # A warning is not a mistake, and nbgrader would count it as one.
    with warnings.catch_warnings(action="ignore"):
        if exercise in LABS:
            return replace(run_lab(LABS[exercise], answer), title=f"Lab {exercise}")
        if exercise in OPEN_EXERCISES:
            verdict = OPEN_EXERCISES[exercise].judge(answer, as_rng(rng))
        else:
            verdict = _judge(EXERCISES[exercise], answer, as_rng(rng))
    return replace(verdict, title=f"Exercise {exercise}")


def _judge(exercise: Exercise, answer: Answer, rng: np.random.Generator) -> Verdict:
    cases = list(exercise.cases(rng))
    outcomes = [_call(answer, case) for case in cases]

    def agrees(other: Answer) -> Iterator[bool]:
        for case, (actual, _printed) in zip(cases, outcomes):
            wanted, _ = _call(other, case)
            if isinstance(actual, BaseException) or isinstance(wanted, BaseException):
                yield isinstance(actual, BaseException) and isinstance(wanted, BaseException)
                continue
            try:
                same = wanted(actual) if callable(wanted) else exercise.same(actual, wanted, *case)
                yield bool(same)
            except (TypeError, ValueError, LookupError, OverflowError):
                yield False

    failed = next((n for n, right in enumerate(agrees(exercise.right)) if not right), None)
    if failed is None:
        return _judge_habits(exercise, answer, cases, rng)
    case, (actual, printed) = cases[failed], outcomes[failed]
    if isinstance(actual, NotImplementedError):
        return unfinished(answer)
    lines = [show(name, value) for name, value in zip(exercise.arguments, case)]
    lines += [show("you printed", printed.rstrip())] if printed else []
    error = actual if isinstance(actual, BaseException) else None
    if error is not None:
        lines.append(describe_error(error))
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
        advice = next(likely, _general_advice(exercise, answer))
    return Verdict("not yet", advice, "\n".join(lines), error=error)


def _judge_habits(
    exercise: Exercise, answer: Answer, cases: list[Any], rng: np.random.Generator
) -> Verdict:
    try:
        for case in cases[:3]:
            given = copy.deepcopy(case)
            call(answer, *given)
            for name, before, after in zip(exercise.arguments, case, given):
                check_unchanged(name, before, after)
        if exercise.arguments[-1] == "rng":
            others = cases[0][:-1]
            check_uses_rng(lambda generator: call(answer, *others, generator)[0], rng)
    except Fault as fault:
        return Verdict("not yet", str(fault))
    return Verdict("correct")


def _general_advice(exercise: Exercise, answer: Answer) -> str:
    unused = unused_arguments(answer)
    if not unused:
        return exercise.advice
    names = " or ".join(f"`{name}`" for name in unused)
    return (
        f"Your function never uses {names}. Is a fixed number, or a variable of the notebook, "
        f"in its place?\n{exercise.advice}"
    )


def _call(function: Answer, case: tuple[Any, ...]) -> tuple[Any, str]:
    return call(function, *copy.deepcopy(case))  # it may change its arguments
