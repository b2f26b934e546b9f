"""Write the marks down: grades.csv, each student's feedback, and a closing summary."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from helpers.command.files import write_whole

COLUMNS = "file", "student_id", "assignment", "score", "max_score", "notes", "explanation"


@dataclass
class Mark:
    file: str
    student_id: str
    assignment: str = ""
    score: float | None = None
    max_score: float | None = None
    notes: str = ""
    explanation: str = ""
    feedback: bytes = b""


def record(course: Path, marks: list[Mark], strays: list[Path]) -> None:
    """Of a student's several files for one lesson, the best counts."""
    best: dict[tuple[str, str], Mark] = {}
    for mark in sorted(
        marks, key=lambda mark: -1 if mark.score is None else mark.score, reverse=True
    ):
        kept = best.setdefault((mark.student_id, mark.assignment), mark)
        if kept is not mark:
            other = mark.notes if mark.score is None else f"scored {mark.score:g}"
            kept.notes = f"{kept.notes}; also handed in {mark.file} ({other})".removeprefix("; ")
    for (student, assignment), mark in sorted(best.items()):
        if mark.feedback:
            folder = re.sub(r"[/\\]", "_", student)
            write_whole(course / "feedback" / folder / f"{assignment}.html", mark.feedback)
        result = "no mark" if mark.score is None else f"{mark.score:g} of {mark.max_score:g}"
        print(_one_line(f"{student}, {assignment or mark.file}: {result}. {mark.notes}"))
    for stray in strays:
        print(_one_line(f"skipped {stray.as_posix()}: not a notebook"))
    _save(
        course / "grades.csv",
        [{c: _as_text(getattr(m, c)) for c in COLUMNS} for m in best.values()],
    )
    print(f"The marks are in {course / 'grades.csv'}, and the feedback in {course / 'feedback'}")


def _save(path: Path, new: list[dict[str, str]]) -> None:
    """Other hand-ins' rows and added columns stay. The sheet as it was is kept beside it."""
    before = path.read_bytes() if path.exists() else b""
    text = before.decode("utf-8-sig", "replace")
    old = csv.DictReader(io.StringIO(text, newline=""))
    ours = set(COLUMNS) <= set(old.fieldnames or ()) and "\ufffd" not in text
    if before and not ours:
        print(f"began a new {path.name}: the old one was not UTF-8 with commas and these columns")
    rows = {(row["student_id"], row["assignment"]): row for row in old} if ours else {}
    for row in new:
        rows.pop((row["student_id"], ""), None)  # an unreadable file that has since been replaced
    for row in new:
        kept = rows.setdefault((row["student_id"], row["assignment"]), {})
        if kept.get("score", row["score"]) != row["score"]:
            was, now = kept["score"] or "unmarked", row["score"] or "unmarked"
            print(_one_line(f"{row['student_id']}, {row['assignment']}: was {was}, now {now}"))
        kept.update(row)
    writer = csv.DictWriter(
        sheet := io.StringIO(), ours and old.fieldnames or COLUMNS, extrasaction="ignore"
    )
    writer.writeheader()
    writer.writerows(rows[key] for key in sorted(rows, key=str))
    after = sheet.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to read accents
    if before and before != after:
        copy = next(p for n in count(1) if not (p := path.with_stem(f"grades-before-{n}")).exists())
        write_whole(copy, before)
        print(f"kept the earlier sheet as {copy.name}")
    write_whole(path, after)


def _as_text(value: str | float | None) -> str:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return "" if value is None else f"{value:g}"
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value


def _one_line(text: str) -> str:
    return "".join(c if c.isprintable() else "?" for c in text).strip()
