"""Run a hand-in's cells, and test every answer that turns up in them.

An answer is any function that has the exercise's name, or that the student gave to `check`. A
notebook may hold several drafts of one, and the exercise earns its points if any of them passes.

1. The cells run one statement at a time, so an error costs only the answers that need that
   statement. While they run, `check` tests nothing, and only collects what it is given.
2. New answers are tested after each cell, and before any statement that would replace one.
3. After the last cell, each exercise's function is tested again, since it may use a helper that is
   defined below it.
4. If an answer is still wrong, all this is repeated in the order in which the student ran the
   cells. As in the student's own kernel, the variables from before are still there.

The lesson's experiments take long, so at first they are skipped. If an answer is still wrong, and
some code has used an undefined name, steps 1 to 4 are repeated with the experiments.
"""

import faulthandler
import math
from typing import Any

import helpers
from pair_lessons.cells import Statement, starts_with_check, statements
from pair_lessons.failures import Failure, FailureLog
from pair_lessons.jobs import Attempt, Job, Outcome, Report, Step
from pair_lessons.judging import judge

GRACE_SECONDS = 30  # how long after the time limit this process ends itself
AFTER_THE_LAST_CELL = -1  # stands in for a cell's index


class Runner:
    """Carries out a job in an IPython shell, and reports to the parent process through a pipe."""

    def __init__(self, job: Job, pipe: Any, shell: Any) -> None:
        self.job = job
        self.pipe = pipe
        self.shell = shell
        self.failures = FailureLog()
        self.answer_names = {name for test in job.tests for name in test.answer_names}
        # The exercise's number and the answer, for each call of `check` in the current cell.
        self.checks_in_cell: list[tuple[str, Any]] = []
        # Each answer seen so far, with its `Attempt`: a label that says where it was first seen.
        self.known_answers: list[tuple[Any, Attempt]] = []
        # Attempts whose outcome is still current. A student's statement or an experiment clears it.
        self.up_to_date: set[Attempt] = set()

    def run(self) -> None:
        self._set_up()
        self._try_each_order(with_experiments=False)
        # A skipped experiment may define a name that some answer was missing.
        if self.failures.saw_undefined_name and self._has_a_wrong_answer():
            self._try_each_order(with_experiments=True)

    def _set_up(self) -> None:
        """Give each exercise a stub, in case its cell was deleted, and run the course's imports."""
        self._intercept_checks()
        for test in self.job.tests:
            if test.name.isidentifier():
                self.shell.run_cell(f"def {test.name}(*_):\n    raise NotImplementedError")
        self.shell.run_cell(self.job.set_up)

    def _intercept_checks(self) -> None:
        helpers.check = self._collect_check  # type: ignore[assignment]

    def _collect_check(self, exercise: str, answer: Any, **_: Any) -> bool:
        """Stands in for `check`. It returns False, so that `if check(...):` runs no experiment."""
        self.checks_in_cell.append((str(exercise), answer))
        return False

    def _has_a_wrong_answer(self) -> bool:
        return any(outcome.status == "not yet" for outcome in self.job.outcomes.values())

    # Running the cells

    def _try_each_order(self, *, with_experiments: bool) -> None:
        for order in self.job.orders:
            for cell in order:
                in_full = with_experiments or cell in self.job.students_cells
                self._run_cell(cell, in_full=in_full)
                self._try_answers(cell)
            self._try_answers(AFTER_THE_LAST_CELL, retest=True)
            if not self._has_a_wrong_answer():
                return

    def _run_cell(self, cell: int, *, in_full: bool) -> None:
        """Run a cell's definitions and checks. If `in_full`, run its other statements too.

        The student's own cells always run in full. The lesson's do so only with the experiments.
        """
        self.checks_in_cell.clear()
        for statement in statements(self.job.cells[cell], cell):
            if statement.stub:
                continue  # running a stub could overwrite a real answer
            is_check = starts_with_check(statement.text)
            if not (in_full or is_check or statement.is_definition):
                continue
            if statement.binds & self.answer_names:
                # This statement may overwrite an earlier draft, so test that draft first.
                self._try_answers(cell, line=statement.line)
            self._run_statement(statement)
            # A student's statement, or an experiment, may change a value that an answer reads.
            if in_full and not is_check:
                self.up_to_date.clear()

    def _run_statement(self, statement: Statement) -> None:
        if statement in self.job.fatal_steps:
            # It hung or crashed an earlier process, so do not run it again.
            reason = self.job.fatal_steps[statement]
            self.failures.note_failure(statement, Failure(reason, statement=statement.text))
            return

        self._announce(statement)
        result = self.shell.run_cell(statement.text)
        error = result.error_before_exec or result.error_in_exec
        if error is None:
            self.failures.note_success(statement)
        else:
            failure = self.failures.cause_of(error, statement.text)
            self.failures.note_failure(statement, failure)

    # Testing the answers

    def _try_answers(self, cell: int, *, line: int = 0, retest: bool = False) -> None:
        """Test the answers that this cell has passed to `check`, and any newly defined ones.

        `line` is the line that is about to run, or 0 after the cell. It goes into each `Attempt`,
        to tell apart two drafts in one cell.

        With `retest`, answers that were defined earlier are tested too.
        """
        for test_index in range(len(self.job.tests)):
            self._try_checked_answers(test_index, cell)
            self._try_named_answers(test_index, cell, line, retest=retest)

    def _try_checked_answers(self, test_index: int, cell: int) -> None:
        test = self.job.tests[test_index]
        for position, (exercise, answer) in enumerate(self.checks_in_cell):
            if exercise == test.number:
                attempt = Attempt(test_index, cell, key=f"check {position}")
                self._test_if_needed(attempt, answer, retest=True)

    def _try_named_answers(self, test_index: int, cell: int, line: int, *, retest: bool) -> None:
        variables = self.shell.user_ns
        for name in self.job.tests[test_index].answer_names:
            if name in self.failures.by_name:
                # The statement that defines this answer has failed, so report its error.
                self._report(test_index, self.failures.by_name[name].as_outcome())
            elif name in variables:
                attempt = Attempt(test_index, cell, key=f"{name} {line}")
                self._test_if_needed(attempt, variables[name], retest=retest)

    def _test_if_needed(self, attempt: Attempt, answer: Any, *, retest: bool) -> None:
        """Test a new answer. Test a known one only with `retest`, and if something has changed."""
        first_attempt = self._first_attempt_with(answer, attempt.test_index)
        if first_attempt is None:
            self.known_answers.append((answer, attempt))
            self._test(attempt, answer)
        elif retest and first_attempt not in self.up_to_date:
            self._test(first_attempt, answer)

    def _first_attempt_with(self, answer: Any, test_index: int) -> Attempt | None:
        for known_answer, attempt in self.known_answers:
            if known_answer is answer and attempt.test_index == test_index:
                return attempt
        return None

    def _test(self, attempt: Attempt, answer: Any) -> None:
        """Judge an answer and report its outcome, unless another has already passed this test."""
        if self.job.status(attempt.test_index) == "correct":
            return
        self.up_to_date.add(attempt)

        if attempt in self.job.fatal_steps:
            reason = self.job.fatal_steps[attempt]
            outcome = Outcome("not yet", reason=reason, advice=f"Your code {reason}.")
        else:
            self._announce(attempt)
            test = self.job.tests[attempt.test_index]
            outcome = judge(test, answer, self.shell.user_ns, self.failures)
            self._intercept_checks()  # `judge` has replaced `check`
        self._report(attempt.test_index, outcome)

    # Talking to the parent process

    def _announce(self, step: Step) -> None:
        """Say which step is about to run. If it hangs or crashes, the parent knows which it was."""
        self.pipe.send(step)
        if self.job.timeout < math.inf:
            # If the parent is killed, it cannot stop us. So set a timer that ends this process.
            # faulthandler's timer works even during a long call into C.
            seconds = self.job.timeout + GRACE_SECONDS
            faulthandler.dump_traceback_later(seconds, exit=True, file=2)  # 2 is standard error

    def _report(self, test_index: int, outcome: Outcome) -> None:
        report = Report(test_index, outcome)
        self.job.keep_if_best(report)
        self.pipe.send(report)
