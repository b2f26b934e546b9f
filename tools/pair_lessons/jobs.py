"""What the command and the process that runs a hand-in tell each other.

The command sends a `Job`. The process announces each `Step` before it begins, and sends a `Report`
for each answer that it has tested.
"""

from dataclasses import dataclass, field

from pair_lessons.cells import Statement

STATUSES = ("not attempted", "not yet", "not marked", "correct")  # from worst to best


@dataclass(frozen=True)
class Test:
    """One of the course's test cells."""

    name: str  # the name of the exercise's function
    number: str  # the exercise's number, such as "3.2", or "" if the cell does not call `check`
    source: str
    points: float
    other_names: tuple[str, ...] = ()  # other functions that the student checked for this exercise

    @property
    def answer_names(self) -> tuple[str, ...]:
        """Every name under which the student may have defined an answer."""
        return (self.name, *self.other_names)


@dataclass(frozen=True)
class Outcome:
    """How an answer did in a test."""

    status: str  # one of STATUSES
    reason: str = ""  # a few words for the instructor, if there is more to it than a wrong answer
    advice: str = ""  # for the student
    details: str = ""  # what the test saw, or the code that failed
    picture: str = ""  # an <img> tag
    package: str = ""  # a package that the answer needs, and this computer lacks


@dataclass(frozen=True)
class Attempt:
    """One answer to one test. It is named by where it turned up, which a restart keeps the same."""

    test_index: int
    cell: int
    key: str  # tells apart a cell's attempts: a name and a line, or a position among its checks


Step = Statement | Attempt


@dataclass(frozen=True)
class Report:
    """The outcome of one attempt."""

    test_index: int
    outcome: Outcome


@dataclass
class Job:
    """One hand-in to run, and what has been learnt about it so far.

    A cell is known by its index in the notebook, and a test by its index in `tests`.
    """

    set_up: str  # the course's first code cell, which runs before the student's cells
    cells: dict[int, str]  # the source of each code cell
    students_cells: set[int]  # the cells that the student wrote or changed
    orders: list[list[int]]  # the orders in which to try the cells
    tests: list[Test]
    timeout: float  # the seconds that one step may take
    outcomes: dict[int, Outcome] = field(default_factory=dict)  # each test's best so far
    # The steps that must not run again, each with its reason, such as "crashed Python".
    fatal_steps: dict[Step, str] = field(default_factory=dict)

    def keep_if_best(self, report: Report) -> None:
        """Keep a test's better outcome. Of two that are equally good, keep the later."""
        new_rank = STATUSES.index(report.outcome.status)
        best_rank = STATUSES.index(self.status(report.test_index))
        if new_rank >= best_rank:
            self.outcomes[report.test_index] = report.outcome

    def status(self, test_index: int) -> str:
        """The best status that any answer has reached in this test."""
        if test_index not in self.outcomes:
            return "not attempted"
        return self.outcomes[test_index].status
