"""Run one of the course's test cells on one answer, with fresh random cases."""

from typing import Any

import numpy as np

import helpers
from helpers import check as real_check
from pair_lessons.cells import statements
from pair_lessons.failures import FailureLog, one_line
from pair_lessons.jobs import Outcome, Test


def judge(test: Test, answer: Any, variables: dict[str, Any], failures: FailureLog) -> Outcome:
    """Run the test cell among the student's `variables`, with `answer` as the exercise's function.

    A test cell calls `check`, or has plain asserts, or both. This replaces `helpers.check`, and the
    caller must put its own back.
    """
    verdicts = []

    def check_afresh(exercise: str, answer: Any, **_: Any) -> Any:
        verdict = real_check(exercise, answer, rng=np.random.default_rng())
        verdicts.append(verdict)
        return verdict

    namespace = variables | {"check": check_afresh, test.name: answer}
    helpers.check = check_afresh  # the cell may import `check` again
    try:
        exec(_as_plain_python(test.source), namespace)
    except NotImplementedError:
        return Outcome("not attempted")
    except BaseException as error:
        # If a check has already failed, its verdict says more than the error that followed it.
        if all(verdicts):
            return _outcome_of_error(error, failures)

    if not verdicts:  # the cell has only asserts, and they all held
        return Outcome("correct")
    failed_verdicts = [verdict for verdict in verdicts if not verdict]
    deciding_verdict = failed_verdicts[0] if failed_verdicts else verdicts[0]
    return _outcome_of_verdict(deciding_verdict, failures)


def _as_plain_python(source: str) -> str:
    """A cell with IPython's own syntax, such as `%time`, turned into Python."""
    return "\n".join(statement.text for statement in statements(source))


def _outcome_of_error(error: BaseException, failures: FailureLog) -> Outcome:
    """The student gets one line of the error, since its traceback could show a hidden test."""
    if isinstance(error, AssertionError):
        return Outcome("not yet", advice=one_line(error))
    return failures.cause_of(error).as_outcome()


def _outcome_of_verdict(verdict: Any, failures: FailureLog) -> Outcome:
    """What `check` said, unless the answer was stopped by something outside itself."""
    reason = ""
    if verdict.error is not None:
        failure = failures.cause_of(verdict.error)
        if failure.package or failure.statement:
            return failure.as_outcome()
        reason = failure.reason

    picture = ""
    if verdict.picture:
        picture = verdict.picture._repr_mimebundle_()["text/html"]
    return Outcome(
        verdict.status,
        reason=reason,
        advice=verdict.advice,
        details=verdict.details,
        picture=picture,
    )
