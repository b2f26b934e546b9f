"""Match a record to its row in a sheet that the instructor may have sorted, tidied or begun.

A row is found by its `file` cell. A row with no file, such as one from `nbgrader export`, is found
by its student and its assignment.
"""

import re
from typing import NamedTuple

from pair_lessons.handins import owner_of, same_student
from pair_lessons.records import Record
from pair_lessons.sheet import BLANK, Row, alike, number_in

LOST_POINT = r"(?:^|;\s)\w+:\s"  # the start of a note such as "score_matrix: not correct"


class Likeness(NamedTuple):
    """How like a record a row is. These compare as tuples, so the assignment matters most."""

    same_assignment: bool  # one path can be used for two lessons
    same_name: bool  # in a grades.csv from release 0.3, two students' rows can have one path


def index_of_row(record: Record, rows: list[Row], all_records: list[Record]) -> int | None:
    """The index of the record's row, or None if the sheet has none."""
    files_written = record.files_written
    if not files_written:
        return None

    candidates = []
    for index, row in enumerate(rows):
        if not row["file"]:
            if _is_row_for(row, record.best):
                candidates.append(index)
        elif row["file"] in files_written and _has_best_claim(record, row, all_records):
            candidates.append(index)
    if not candidates:
        return None
    return max(candidates, key=lambda index: _likeness(rows[index], record))


def _has_best_claim(record: Record, row: Row, all_records: list[Record]) -> bool:
    """Whether the row is more like this record than like any other that has used its file."""
    rivals = [other for other in _records_with(row["file"], all_records) if other is not record]
    return all(_likeness(row, record) > _likeness(row, rival) for rival in rivals)


def _records_with(file: str, all_records: list[Record]) -> list[Record]:
    """The records that have written this value in their `file` cell."""
    if not file:
        return []
    return [record for record in all_records if file in record.files_written]


def _likeness(row: Row, record: Record) -> Likeness:
    last_written = record.written[-1]
    return Likeness(
        same_assignment=row["assignment"] == last_written["assignment"],
        same_name=alike(row["name"], last_written["name"]),
    )


def _is_row_for(row: Row, result: Row) -> bool:
    """Whether a row is for this result's student and lesson, going by its cells alone."""
    is_for_an_unread_file = not row["assignment"] and not row["score"]  # it may be any lesson's
    if row["assignment"] != result["assignment"] and not is_for_an_unread_file:
        return False
    if row["file"]:
        return same_student(result["file"], result["name"], row["file"], row["name"])
    return row["student_id"] == owner_of(result["file"]).student


def new_record(result: Row, rows: list[Row], all_records: list[Record]) -> Record:
    """A record for this result. It takes over a row for that student, if one has no record."""
    for row in rows:
        if _is_row_for(row, result) and not _records_with(row["file"], all_records):
            return _record_taking_over(row)
    return Record()


def _record_taking_over(row: Row) -> Record:
    """A record of as much of the row as the command can be seen to have written."""
    if not row["file"]:  # the row is the instructor's, or nbgrader's
        return Record(written=[BLANK])
    commands_cells = BLANK | {"file": row["file"]} | _mark_written_by_release_0_2(row)
    return Record(files=[commands_cells], written=[commands_cells])


def _mark_written_by_release_0_2(row: Row) -> dict[str, str]:
    """The cells that hold the command's mark, or none if the instructor has changed the score.

    A grades.csv from release 0.2 needs this, as that release kept no records. Without it, a worse
    late file would take over a student's row and feedback, and a better one could not raise their
    score. It also serves a later sheet that has lost its records.

    The command's notes name each lost point. So the score is the command's if it is the maximum
    less one point for each such note.
    """
    if row["score"]:
        max_score = number_in(row["max_score"])
        points_lost = len(re.findall(LOST_POINT, row["notes"]))
        if max_score is None or number_in(row["score"]) != max_score - points_lost:
            return {}
    return {column: row[column] for column in ("student_id", "assignment", "score", "max_score")}
