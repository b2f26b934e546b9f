"""Judge an answer by comparing its outputs with the right ones, and with those of usual mistakes.

A mistake is named only if it explains the answer's output on every case.
"""

import contextlib
import copy
from collections.abc import Callable
from typing import Any, NamedTuple

from numpy.random import Generator

from helpers.exercises.exercise import Answer, Case, Exercise, Verdict
from helpers.exercises.habits import check_uses_rng, unused_arguments
from helpers.exercises.messages import NOTHING, call, describe_error, show, unfinished
from helpers.exercises.watching import Fault

# What a comparison raises if the output is the wrong kind of thing altogether.
CANNOT_COMPARE = (TypeError, ValueError, LookupError, OverflowError)


class Attempt(NamedTuple):
    """What an answer did with one case."""

    case: Case
    output: Any  # what it returned, or the error that it raised
    printed: str

    @property
    def raised(self) -> bool:
        return isinstance(self.output, BaseException)


def judge(exercise: Exercise, answer: Answer, rng: Generator) -> Verdict:
    """Try every case. The verdict on a wrong answer shows the first case that it failed."""
    cases = list(exercise.cases(rng))
    attempts = [_attempt(answer, case) for case in cases]
    failures = (each for each in attempts if not _agrees(exercise, each, exercise.right))
    failure = next(failures, None)
    if failure is None and exercise.arguments[-1] == "rng":
        return _judge_use_of_rng(answer, cases[0], rng)
    if failure is None:
        return Verdict("correct")
    if isinstance(failure.output, NotImplementedError):
        return unfinished(answer)

    if failure.output is None:
        advice = NOTHING
    else:
        advice = _likely_mistake(exercise, attempts) or _general_advice(exercise, answer)
    error = failure.output if failure.raised else None
    return Verdict("not yet", advice, details=_details(exercise, failure), error=error)


def _attempt(function: Answer, case: Case) -> Attempt:
    arguments = copy.deepcopy(case)  # The function may change them.
    output, printed = call(function, *arguments)
    return Attempt(case, output, printed)


def _agrees(exercise: Exercise, attempt: Attempt, other_answer: Answer) -> bool:
    """Whether another answer gives the same output on this attempt's case, or both raise."""
    other = _attempt(other_answer, attempt.case)
    if attempt.raised or other.raised:
        return attempt.raised and other.raised
    return _holds(exercise.same, attempt.output, other.output, *attempt.case)


def _holds(test: Callable[..., bool], *arguments: Any) -> bool:
    try:
        return bool(test(*arguments))
    except CANNOT_COMPARE:
        return False


def _likely_mistake(exercise: Exercise, attempts: list[Attempt]) -> str:
    """The message for the first mistake that explains all the attempts, or ""."""
    for message, imitations in exercise.mistakes.items():
        for imitation in imitations:
            if all(_agrees(exercise, attempt, imitation) for attempt in attempts):
                return f"Likely mistake: {message}"
    if any(attempt.raised for attempt in attempts):
        return ""
    for message, shows_it in exercise.symptoms.items():
        if all(_holds(shows_it, attempt.output, *attempt.case) for attempt in attempts):
            return f"Likely mistake: {message}"
    return ""


def _general_advice(exercise: Exercise, answer: Answer) -> str:
    unused = unused_arguments(answer)
    if not unused:
        return exercise.advice
    names = " or ".join(f"`{name}`" for name in unused)
    return (
        f"Your function never uses {names}. Is a fixed number, or a variable of the notebook, "
        f"in its place?\n{exercise.advice}"
    )


def _details(exercise: Exercise, failure: Attempt) -> str:
    """The case's arguments, and then what went wrong with it."""
    lines = [show(name, value) for name, value in zip(exercise.arguments, failure.case)]
    if failure.printed:
        lines.append(show("you printed", failure.printed.rstrip()))
    if failure.raised:
        lines.append(describe_error(failure.output))
        return "\n".join(lines)

    given = failure.output
    with contextlib.suppress(*CANNOT_COMPARE):
        given = exercise.describe(failure.output, *failure.case)
    expected = _attempt(exercise.right, failure.case).output
    lines.append(show("expected", expected))
    lines.append(show("you gave", given))
    return "\n".join(lines)


def _judge_use_of_rng(answer: Answer, case: Case, rng: Generator) -> Verdict:
    """For a case whose last argument is a generator: the answer must sample with that one."""

    def output_with(generator: Generator) -> Any:
        output, _printed = call(answer, *copy.deepcopy(case[:-1]), generator)
        return output

    try:
        check_uses_rng(output_with, rng)
    except Fault as fault:
        return Verdict("not yet", str(fault))
    return Verdict("correct")
