"""Mark hand-ins: each answer gets what the student saw at their last check, on fresh cases."""

import math
import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from traitlets.config.loader import PyFileConfigLoader

from pair_lessons import cells
from pair_lessons.course import course_files, guard_the_sheet
from pair_lessons.feedback import feedback_page
from pair_lessons.files import place, say, write_whole
from pair_lessons.handins import HandIn, may_belong_together, sort_out
from pair_lessons.replay import Outcome, Replay, Test
from pair_lessons.sheet import Mark, record
from pair_lessons.writing import explanation, name_in, without_pictures


def mark(course: Path, folder: Path) -> None:
    handins, strays = sort_out(folder)
    if not handins:
        raise ValueError(f"{folder} holds no notebook")
    if not (course / "source").is_dir():
        print(f"{course} is not a course yet, so it is made from the lessons as they are now")
        place(course_files(), course)
    guard_the_sheet(course)
    lessons = sorted(course.glob("source/*/*.ipynb"))
    sources = {path.parent.name: cells.read(path) for path in lessons}
    timeout, stop, marks = _timeout(course), threading.Event(), {}

    def one(each: HandIn) -> Mark:
        blank = Mark(each.file.as_posix(), each.student, certain=each.certain)
        try:
            return _mark(blank, cells.read(folder / each.file), sources, timeout, stop)
        except Exception as error:  # however odd one file is, the rest must be marked
            return replace(blank, notes=f"not marked: {error}")

    with ThreadPoolExecutor(min(os.cpu_count() or 1, 4)) as pool:
        try:
            for each, result in zip(handins, pool.map(one, handins)):
                marks[each] = result
                say(f"marked {len(marks)} of {len(handins)}: {result.file}")
        finally:
            stop.set()
    best = _best_of_each(marks)
    for m in best.values():
        total = "no mark" if m.score is None else f"{m.score:g} of {m.max_score:g}"
        say(f"{m.student_id}, {m.assignment or m.file}: {total}. {m.notes}")
    for assignment in sources:
        rows = [(each, m.name) for each, m in best.items() if m.assignment == assignment]
        for doubt in may_belong_together(rows):
            say(f"{assignment}: {doubt}")
    for stray in strays:
        say(f"skipped {stray.as_posix()}: not a notebook")

    counted, refusal = record(course, list(best.values()))
    for m in counted:
        # One path can be two students' in two downloads, so a typed name tells their pages apart.
        page = " ".join([m.assignment, *re.findall(r"\w+", "" if m.certain else m.name[:60])])
        if m.feedback:
            write_whole(course / "feedback" / m.student_id / f"{page}.html", m.feedback)
    if refusal:
        raise ValueError(refusal)
    print(f"The marks are in {course / 'grades.csv'}, and the feedback in {course / 'feedback'}")


def _timeout(course: Path) -> float:
    """The seconds that nbgrader's settings allow a cell."""
    config = PyFileConfigLoader("nbgrader_config.py", str(course)).load_config()
    seconds = config.Execute.get("timeout", 60)
    return seconds if seconds and seconds > 0 else math.inf


def _best_of_each(marks: dict[HandIn, Mark]) -> dict[HandIn, Mark]:
    """Of one student's several files for a lesson, the best counts."""
    best: dict[tuple[str, ...], tuple[HandIn, Mark]] = {}
    for each, m in sorted(marks.items(), key=lambda item: -(item[1].score or 0)):
        whose = m.student_id, m.assignment, "" if m.certain else m.name
        _, kept = best.setdefault(whose, (each, m))
        if kept is not m:
            other = m.notes if m.score is None else f"scored {m.score:g}"
            kept.notes = f"{kept.notes}; also handed in {m.file} ({other})".removeprefix("; ")
            if m.explanation not in kept.explanation:
                kept.explanation = f"{kept.explanation}\n\nIn {m.file}: {m.explanation}".strip()
    return dict(best[key] for key in sorted(best))


def _mark(
    blank: Mark, notebook: Any, sources: dict[str, Any], timeout: float, stop: threading.Event
) -> Mark:
    assignment = _lesson_of(notebook, sources)
    source = sources[assignment]
    given = cells.given_in([source])
    replay = _plan(notebook, source, given)
    replay.run(timeout, stop)
    results = [(test, _outcome(n, replay, notebook)) for n, test in enumerate(replay.tests)]

    editions = {each.metadata.get("edition") for each in (notebook, source)} - {None}
    notes = ["its lesson is another edition than the course folder's"] * (len(editions) > 1)
    for test, outcome in results:
        if outcome.status != "correct":
            reason = outcome.reason or outcome.status.replace("yet", "correct")
            notes.append(f"{test.name}: {reason}")
    written = explanation(notebook, given)
    done = replace(
        blank,
        assignment=assignment,
        name=name_in(notebook, given),
        score=sum(test.points for test, outcome in results if outcome.status == "correct"),
        max_score=sum(test.points for test in replay.tests),
        notes="; ".join(notes),
        explanation=without_pictures(written),
    )
    errors = {s.text: error for s, error in replay.errors.items() if s.cell in replay.own}
    return replace(done, feedback=feedback_page(done, results, written, errors))


def _tests(source: Any) -> list[Test]:
    """A lesson's test cells. Each belongs to the last function of the answer cell before it."""
    tests, name = [], ""
    for cell in cells.code_of(source).values():
        role = cell.metadata.get("nbgrader", {})
        if role.get("solution"):
            name = [role["grade_id"], *cells.functions_in(cell.source)][-1]
        elif role.get("grade"):
            call = cells.check_call(cell.source)
            tests.append(Test(name, call[1] if call else "", cell.source, role.get("points", 1)))
    return tests


def _lesson_of(notebook: Any, sources: dict[str, Any]) -> str:
    """By the exercises in it, since a file's name may be anything."""
    words = {word for cell in notebook.cells for word in re.findall(r"\w+", cell.source)}
    counts = {name: len(words & {t.name for t in _tests(each)}) for name, each in sources.items()}
    if not any(counts.values()):
        raise ValueError("it has none of this course's exercises")
    return max(counts, key=counts.__getitem__)


def _plan(notebook: Any, source: Any, given: set[str]) -> Replay:
    """Top to bottom; then, if that is not how the student ran their cells, in their order too."""
    code, tests = cells.code_of(notebook), _tests(source)
    ran = {n: cell.execution_count for n, cell in code.items() if cell.get("execution_count")}
    for test in tests:
        if test.number:
            test.at.extend(cells.last_checks(notebook, test.number, given))
        else:  # an instructor's own asserts
            shown = cells.visible(test.source).strip()
            test.at.extend(n for n in ran if code[n].source.strip() == shown)
    own = {n for n, cell in code.items() if cells.fingerprint(cell.source) not in given}
    own |= {n for n in code if any(f"def {test.name}(" in code[n].source for test in tests)}
    texts = {n: cell.source for n, cell in code.items()}
    work = {n for n in own if not all(s.stub for s in cells.statements(texts[n]))}
    work = work.union(*(test.at for test in tests))
    as_run = sorted(work & ran.keys(), key=ran.__getitem__)
    orders = [[n for n in code if n <= max(work, default=-1)]]
    orders += [as_run] if as_run and as_run != sorted(work) else []
    set_up = next(iter(cells.code_of(source).values())).source
    return Replay(set_up, texts, own, orders, tests)


def _outcome(n: int, replay: Replay, notebook: Any) -> Outcome:
    """Where the two orders of cells disagree, the verdict that the student saw decides."""
    test, candidates = replay.tests[n], []
    for cell in {cell for m, cell, _ in replay.outcomes if m == n}:
        found = [o for place, o in sorted(replay.outcomes.items()) if place[:2] == (n, cell)]
        saw = cells.verdict_in(notebook.cells[cell], test.number) if cell in test.at else ""
        candidates.append((min if saw == "not yet" else max)(found, key=_merit))
    best = max(candidates, key=_merit)
    if best.status != "not attempted":
        return best
    for statement, error in replay.errors.items():
        if test.name in statement.binds:
            return Outcome("not yet", error, f"Your answer's cell could not run. {error}")
    if cells.in_a_text_cell(notebook, test.name):
        advice = "Your answer is in a Markdown cell, so it never ran. Make that a code cell."
        return Outcome("not yet", "the answer is in a Markdown cell", advice)
    return best


def _merit(outcome: Outcome) -> int:
    return ["not attempted", "not yet", "correct"].index(outcome.status)
