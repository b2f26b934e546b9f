"""Put marks into grades.csv. A cell is changed only while it holds what we last wrote there."""

import csv
import io
import json
import re
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from pair_lessons.files import say, write_whole

KEYS = "student_id", "assignment", "score"  # a sheet must have these; other columns are added
COLUMNS = "file", "student_id", "name", "assignment", "score", "max_score", "notes", "explanation"
WRITTEN = ".grades-as-written.json"  # our own rows, to tell them from what an instructor typed
Row = dict[str, str]


@dataclass
class Mark:
    file: str
    student_id: str
    assignment: str = ""
    score: float | None = None
    max_score: float | None = None
    notes: str = ""
    explanation: str = ""
    name: str = ""  # as the student typed it
    certain: bool = False  # whether `student_id` is a platform's id
    feedback: bytes = b""

    def row(self) -> Row:
        return {column: _as_text(getattr(self, column)) for column in COLUMNS}


class Sheet:
    """Every cell of a CSV file, in its place. Of columns with one name, the first is ours."""

    def __init__(self, content: bytes) -> None:
        try:
            text = content.decode("utf-8-sig") or ",".join(COLUMNS)
        except UnicodeDecodeError:
            raise ValueError('it is not UTF-8: save it as "CSV UTF-8"') from None
        csv.field_size_limit(2**31 - 1)
        for self.delimiter in ",;\t":
            if self._find_header(text):
                break
        else:
            raise ValueError(
                f"no row names the columns {', '.join(KEYS)}, or a quote is not closed"
            )
        header = self.rows[self.top]
        header += [""] * (max(map(len, self.rows)) - len(header))
        header += [column for column in COLUMNS if column not in _names(header)]
        self.places = {column: _names(header).index(column) for column in COLUMNS}

    def _find_header(self, text: str) -> bool:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=self.delimiter, strict=True)
        try:
            self.rows = list(reader)
        except csv.Error:
            return False
        self.top = next((n for n, row in enumerate(self.rows) if {*KEYS} <= {*_names(row)}), -1)
        return self.top >= 0

    def __getitem__(self, line: int) -> Row:
        cells = dict(enumerate(self.rows[line]))
        return {column: cells.get(place, "").strip() for column, place in self.places.items()}

    def __setitem__(self, line: int, row: Row) -> None:
        self.rows[line] += [""] * (len(self.rows[self.top]) - len(self.rows[line]))
        for column, value in row.items():
            self.rows[line][self.places[column]] = value

    def lines(self) -> range:
        return range(self.top + 1, len(self.rows))

    def add(self, row: Row) -> None:
        """Below the last student's row, and so above any totals."""
        students = [n for n in self.lines() if self[n]["file"] or self[n]["assignment"]]
        line = max(students, default=self.top) + 1
        self.rows.insert(line, [])
        self[line] = row

    def as_bytes(self) -> bytes:
        csv.writer(text := io.StringIO(), delimiter=self.delimiter).writerows(self.rows)
        return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark for accents


def record(course: Path, marks: list[Mark]) -> tuple[list[Mark], str]:
    """Returns the marks that now count, and the reason if the sheet had to be left as it was."""
    path, log = course / "grades.csv", course / WRITTEN
    try:
        before = path.read_bytes() if path.exists() else b""
        sheet, written = Sheet(before), json.loads(log.read_bytes()) if log.exists() else []
        counted = [mark for mark in marks if _enter(mark, sheet, written)]
        if before and before != sheet.as_bytes():
            write_whole(copy := _unused(path, "grades-before"), before)
            print(f"kept the earlier sheet as {copy.name}")
        write_whole(path, sheet.as_bytes())
    except (OSError, ValueError) as error:
        sheet = Sheet(b"")
        for mark in marks:
            sheet.add(mark.row())
        write_whole(spare := _unused(path, "grades-new"), sheet.as_bytes())
        reason = f"{path} is left as it was, because {error}. The new marks are in {spare.name}"
        return marks, reason
    write_whole(log, json.dumps(written).encode())
    return counted, ""


def _enter(mark: Mark, sheet: Sheet, written: list[Row]) -> bool:
    """Enter one mark. Returns False if an earlier file of the student's is better."""
    new = mark.row()
    ours = next((row for row in written if _same_student(row, new, mark.certain)), {})
    if ours:
        written.remove(ours)
    known = [new, ours | {"assignment": new["assignment"]}] if ours else [new]
    lines = (
        n for n in sheet.lines() for row in known if _same_student(sheet[n], row, mark.certain)
    )
    if (line := next(lines, None)) is None:
        for row in map(sheet.__getitem__, sheet.lines()):
            if new["name"] and (row["name"], row["assignment"]) == (new["name"], new["assignment"]):
                say(f"{mark.student_id} has a new row, but gives the name in {row['student_id']}'s")
        sheet.add(new)
        written.append(new)
        return True

    row, who = sheet[line], f"{mark.student_id}, {mark.assignment}"
    ours = ours or _as_release_2_wrote(row)
    words = _joined(ours["explanation"], new["explanation"])  # from every file of the student's
    counts = _number(new["score"]) >= _number(ours["score"])
    if not counts:
        say(f"{who}: kept {row['score']} from {ours['file']}, since {mark.file} scores less")
    new = (new if counts else ours) | {"explanation": words}
    for column, value in new.items():
        if _equal(row[column], value):
            continue
        typed = row[column] and not _equal(row[column], ours[column])
        if not typed:
            sheet[line] = {column: value}
        elif column in ("notes", "explanation") and value != ours[column]:
            sheet[line] = {column: _joined(row[column], value)}
        if column == "score" and row[column] and counts:
            outcome = "stays, as it was not written by this command" if typed else "is replaced"
            say(f"{who}: the checks give {value or 'no mark'}. The sheet's {row[column]} {outcome}")
    written.append(new)
    return counts


def _joined(old: str, new: str) -> str:
    return new if old in new else old if new in old else f"{old}\n\n{new}"


def _same_student(row: Row, new: Row, certain: bool) -> bool:
    """A row with no assignment and no score is a file that could not be read. Any may fill it."""
    names = {each["name"].casefold() for each in (row, new)} - {""}
    fits = row["assignment"] == new["assignment"] or not (row["assignment"] or row["score"])
    if not fits or (len(names) > 1 and not certain):
        return False
    # A spreadsheet may rewrite an id, as from 007 to 7, so the file's name finds a row too.
    return any(row[key].lstrip("'") == new[key].lstrip("'") for key in ("file", "student_id"))


def _as_release_2_wrote(row: Row) -> Row:
    """Release 0.2 kept no record. A score is its own if the notes name each point that it lacks."""
    lost = len(re.findall(r"(?:^|;\s)\w+:\s", row["notes"]))
    adds_up = not row["score"] or _number(row["score"]) == _number(row["max_score"]) - lost
    own = {*KEYS, "file", "max_score"} if row["file"] and adds_up else set()
    return {column: row[column] if column in own else "" for column in COLUMNS}


def _names(row: list[str]) -> list[str]:
    return ["_".join(cell.casefold().split()) for cell in row]


def _number(text: str) -> float:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", text) else -1


def _equal(a: str, b: str) -> bool:
    """Whether two cells are the same, but for what saving in a spreadsheet changes."""
    return a.lstrip("'").split() == b.lstrip("'").split() or _number(a) == _number(b) >= 0


def _unused(path: Path, stem: str) -> Path:
    return next(p for n in count(1) if not (p := path.with_stem(f"{stem}-{n}")).exists())


def _as_text(value: str | float | None) -> str:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(value, str):
        return "" if value is None else f"{value:g}"
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
