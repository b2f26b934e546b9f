"""Trace an error in a student's answer back to its cause.

If `import scipy` fails, an answer that uses SciPy fails later with a NameError, which tells nobody
what to do. So we remember which statement failed to define each name, and report that instead.
"""

from dataclasses import dataclass

from pair_lessons.cells import ANY_NAME, Statement
from pair_lessons.jobs import Outcome

LONGEST_QUOTE = 600  # characters of a failed statement, which is enough to recognise it by


@dataclass(frozen=True)
class Failure:
    """Why something did not run."""

    reason: str
    package: str = ""  # the package that is not installed, if that is the cause
    statement: str = ""  # the first statement that failed, if the cause is outside the answer

    def as_outcome(self) -> Outcome:
        """The outcome of an answer that this failure has stopped."""
        if self.package:
            reason = f"not marked, as {self.package} is not installed here"
            advice = (
                f"Your answer uses `{self.package}`, which the marking computer did not have. "
                "Ask your instructor to install it, and to mark your work again."
            )
            return Outcome("not marked", reason=reason, advice=advice, package=self.package)
        if self.statement:
            advice = f"Your answer needs the code below, which could not run: {self.reason}"
            quote = self.statement[:LONGEST_QUOTE]
            return Outcome("not yet", reason=self.reason, advice=advice, details=quote)
        return Outcome("not yet", reason=self.reason, advice=self.reason)


class FailureLog:
    """The names that a hand-in's statements have failed to define, and why."""

    def __init__(self) -> None:
        self.by_name: dict[str, Failure] = {}
        # Whether some code has used a name that is missing although no statement failed to define
        # it. A statement that was skipped may define that name.
        self.saw_undefined_name = False

    def note_failure(self, statement: Statement, failure: Failure) -> None:
        for name in statement.binds:
            self.by_name[name] = failure

    def note_success(self, statement: Statement) -> None:
        # One star import that works does not make up for another that failed.
        for name in statement.binds - {ANY_NAME}:
            self.by_name.pop(name, None)

    def cause_of(self, error: BaseException, statement: str = "") -> Failure:
        """The failure behind an error. `statement` is the code that raised it, if that is known."""
        if package := _missing_package(error):
            return Failure(one_line(error), package=package, statement=statement)
        if isinstance(error, NameError):
            for name in (error.name, ANY_NAME):
                if name in self.by_name:
                    return self.by_name[name]
            self.saw_undefined_name = True
        return Failure(one_line(error), statement=statement)


def _missing_package(error: BaseException) -> str:
    """The name of the package that an import could not find, or ""."""
    if not isinstance(error, ModuleNotFoundError) or not error.name:
        return ""
    if "." in error.name:  # the package is there, and the student named a part that it lacks
        return ""
    return error.name


def one_line(error: BaseException) -> str:
    """An error's type, and the first line of its message."""
    message = error.msg if isinstance(error, SyntaxError) else str(error)
    description = f"{type(error).__name__}: {message}"
    first_line = description.partition("\n")[0]
    return first_line.removesuffix(": ")
