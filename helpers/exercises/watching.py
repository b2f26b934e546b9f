"""Judge an answer by what it does, where no one output is the right one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from helpers.exercises.exercise import Answer, Verdict
from helpers.exercises.messages import NOTHING, call, describe_error, show, unfinished


class Fault(Exception):
    """Something is wrong with an answer. The message tells its author what."""

    def __init__(self, advice: str, details: str = "") -> None:
        super().__init__(advice)
        self.details = details


class Watched:
    """A student's function, with a record of what it first printed."""

    def __init__(self, answer: Answer, if_nothing: str = NOTHING) -> None:
        self.answer = answer
        self.if_nothing = if_nothing
        self.printed = ""

    def __call__(self, *arguments: Any) -> Any:
        value, printed = call(self.answer, *arguments)
        self.printed = self.printed or printed
        if isinstance(value, BaseException):
            raise value
        if value is None:
            raise Fault(self.if_nothing)
        return value

    def verdict_of(self, trial: Callable[[], Verdict]) -> Verdict:
        """Run a trial that calls this function. Whatever it raises becomes the verdict."""
        try:
            verdict = trial()
        except NotImplementedError:
            return unfinished(self.answer)
        except Fault as fault:
            verdict = Verdict("not yet", str(fault), fault.details)
        except (Exception, SystemExit) as error:
            verdict = Verdict("not yet", details=describe_error(error), error=error)
        if not self.printed:
            return verdict
        printed = show("you printed", self.printed.rstrip())
        return replace(verdict, details=f"{verdict.details}\n{printed}".strip())


@dataclass(frozen=True)
class OpenExercise:
    """`inspect(answer, rng)` tries an answer out, and raises a Fault if it is wrong."""

    right: Answer
    inspect: Callable[[Answer, np.random.Generator], None]
    if_nothing: str = NOTHING

    def judge(self, answer: Answer, rng: np.random.Generator) -> Verdict:
        watched = Watched(answer, self.if_nothing)

        def trial() -> Verdict:
            self.inspect(watched, rng)
            return Verdict("correct")

        return watched.verdict_of(trial)


def numbers_in(value: Any, wanted: str) -> np.ndarray:
    """An answer as an array of floats. `wanted` says what to return, if it is something else."""
    try:
        array = np.asarray(value)
    except ValueError:  # its parts have unequal lengths
        raise Fault(wanted) from None
    if array.dtype.kind not in "biuf":
        raise Fault(wanted)
    return array.astype(float)
