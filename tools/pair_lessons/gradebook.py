"""Put marks into grades.csv, without changing anything that the instructor typed.

Each result is added to the record of its student and lesson. Each of those records then gives the
row as it should be. A cell of the sheet takes its new value only if it is empty, or if the record
shows that the command wrote it.
"""

from pathlib import Path

from pair_lessons import records
from pair_lessons.files import say, write_whole
from pair_lessons.handins import owner_of
from pair_lessons.matching import index_of_row, new_record
from pair_lessons.records import Record, joined, score_of
from pair_lessons.sheet import COLUMNS, Row, Sheet, alike

RECORDS = ".grades-as-written.json"


def enter_results(course: Path, results: list[Row]) -> tuple[list[Record], str]:
    """Enter the results in the course's grades.csv, or in a new sheet if that cannot be done.

    Returns the record of each result, and the reason if grades.csv had to be left as it was.
    """
    path = course / "grades.csv"
    try:
        old_content = path.read_bytes() if path.exists() else b""
        book = Gradebook(Sheet(old_content), records.load(course / RECORDS))
        entered = book.enter(results)
        _save_with_backup(path, old_content, book.sheet.as_bytes())
    except (OSError, ValueError) as error:
        return _enter_in_a_spare_sheet(path, results, error)
    write_whole(course / RECORDS, records.as_bytes(book.records), like=path)
    return entered, ""


def _save_with_backup(path: Path, old_content: bytes, new_content: bytes) -> None:
    if old_content and old_content != new_content:
        backup = _unused_path(path, "grades-before")
        write_whole(backup, old_content, like=path)
        print(f"kept the earlier sheet as {backup.name}")
    write_whole(path, new_content)


def _enter_in_a_spare_sheet(
    path: Path, results: list[Row], error: Exception
) -> tuple[list[Record], str]:
    """Save the results beside the sheet at `path`, which `error` kept us from changing."""
    book = Gradebook(Sheet(b""), known_records=[])
    entered = book.enter(results)
    spare = _unused_path(path, "grades-new")
    write_whole(spare, book.sheet.as_bytes(), like=path)
    reason = f"{path} is left as it was, because {error}. The new marks are in {spare.name}"
    return entered, reason


def _unused_path(path: Path, stem: str) -> Path:
    """The first of stem-1.csv, stem-2.csv and so on that is not yet beside `path`."""
    number = 1
    while path.with_stem(f"{stem}-{number}").exists():
        number += 1
    return path.with_stem(f"{stem}-{number}")


class Gradebook:
    """A sheet, and the command's records of its rows."""

    def __init__(self, sheet: Sheet, known_records: list[Record]) -> None:
        self.sheet = sheet
        self.records = known_records

    def enter(self, results: list[Row]) -> list[Record]:
        """Put the results in the sheet. Returns the record that each of them went to."""
        # A file that could not be read has no assignment. Such files go last, so that their rows
        # are not taken over by other files of this same marking.
        readable = [index for index, result in enumerate(results) if result["assignment"]]
        unreadable = [index for index, result in enumerate(results) if not result["assignment"]]
        record_at = {}
        for index in readable + unreadable:
            record_at[index] = self._add_to_its_record(results[index], all_results=results)

        for record in dict.fromkeys(record_at.values()):  # each record once, in order
            self._write(record)

        entered = [record_at[index] for index in range(len(results))]
        for result, record in zip(results, entered):
            best = record.best
            if score_of(result) < score_of(best):
                say(f"kept {best['score']} from {best['file']}, since {result['file']} scores less")
        return entered

    # From results to records

    def _add_to_its_record(self, result: Row, all_results: list[Row]) -> Record:
        record = self._existing_record_for(result)
        if record is None:
            record = new_record(result, self.sheet.rows, self.records)
            self.records.append(record)
        record.drop_classmates_words(result, all_results)
        record.add(result)
        return record

    def _existing_record_for(self, result: Row) -> Record | None:
        students_records = [record for record in self.records if record.is_of(result)]
        for record in students_records:
            if any(known["assignment"] == result["assignment"] for known in record.files):
                return record
        # The row of a file that could not be read is free, unless the instructor has marked it.
        for record in students_records:
            if not record.best["assignment"] and not self._typed_score(record):
                return record
        return None

    def _index_of(self, record: Record) -> int | None:
        return index_of_row(record, self.sheet.rows, self.records)

    def _typed_score(self, record: Record) -> str:
        """The score in the record's row if the instructor typed it, and otherwise ""."""
        index = self._index_of(record)
        if index is None:
            return ""
        row = self.sheet.rows[index]
        return "" if record.wrote(row, "score") else row["score"]

    # From records to rows

    def _write(self, record: Record) -> None:
        """Bring the record's row up to date, and remember that version of it."""
        index = self._index_of(record)
        record.typed_score = self._typed_score(record)
        if index is None:
            self._say_which_rows_are_related(record.row())
            record.suffix = self._unused_suffix(record.best)
            new = record.row()
            self.sheet.add(new)
        else:
            new = record.row()
            self._say_if_the_score_differs(record, index, new)
            self._say_if_a_marked_explanation_changed(record, index, new)
            self._update_row(record, index, new)
        if not record.written or record.written[-1] != new:
            record.written.append(new)

    def _unused_suffix(self, result: Row) -> str:
        """What makes a new row's `file` differ from that of every other row of its lesson."""
        lesson = result["assignment"]
        taken = {row["file"] for row in self.sheet.rows if row["assignment"] == lesson}
        suffix = ""
        number = 1
        while result["file"] + suffix in taken:
            number += 1
            suffix = f" ({number})"
        return suffix

    def _update_row(self, record: Record, index: int, new: Row) -> None:
        row = self.sheet.rows[index]
        last_written = record.written[-1]
        for column in COLUMNS:
            if alike(row[column], new[column]):
                continue
            if not row[column] or record.wrote(row, column):
                self.sheet.write(index, column, new[column])
            elif column in ("notes", "explanation") and new[column] != last_written[column]:
                # The instructor has typed in this cell, so the new text goes below theirs.
                kept = _text_to_keep(row, column, last_written)
                self.sheet.write(index, column, joined(kept, new[column]))

    # What the instructor should look at

    def _say_if_the_score_differs(self, record: Record, index: int, new: Row) -> None:
        sheets_score = self.sheet.rows[index]["score"]
        if not sheets_score or alike(sheets_score, new["score"]):
            return
        new_score = new["score"] or "no mark"
        difference = f"{_title(new)}: the checks give {new_score}. The sheet's {sheets_score}"
        if record.typed_score:
            say(f"{difference} stays, as it was not written by this command")
        else:
            say(f"{difference} is replaced")

    def _say_if_a_marked_explanation_changed(self, record: Record, index: int, new: Row) -> None:
        if alike(new["explanation"], record.written[-1]["explanation"]):
            return
        if alike(new["explanation"], self.sheet.rows[index]["explanation"]):
            return  # the instructor has already seen it
        if record.typed_score or self.sheet.has_instructors_entries(index):
            say(f"{_title(new)}: you have typed in this row, and its explanation has changed since")

    def _say_which_rows_are_related(self, new: Row) -> None:
        """Point out the rows that may be by the same student as a new row."""
        student = new["student_id"]
        account = owner_of(new["file"]).account
        for row in self.sheet.rows:
            same_name = new["name"] != "" and row["name"] == new["name"]
            if same_name and row["assignment"] == new["assignment"]:
                say(f"{student} has a new row, but gives the name in {row['student_id']}'s")

            same_account = account != "" and owner_of(row["file"]).account == account
            same_file = row["file"] == new["file"]
            marked_by_hand = row["score"] and not row["max_score"]  # the command writes both
            if marked_by_hand and (same_account or same_file):
                say(f"{student} now has a second row. You typed {row['score']} for {row['file']}")


def _text_to_keep(row: Row, column: str, last_written: Row) -> str:
    """What stays of a cell in which the instructor has typed: all but the command's old notes."""
    text = row[column]
    if column == "notes":
        text = text.replace(last_written["notes"], "")
    return text.strip("; \n")


def _title(row: Row) -> str:
    return f"{row['student_id']}, {row['assignment']}"
