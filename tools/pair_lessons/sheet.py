"""Read and write grades.csv, keeping every cell in its place.

The command `pair-lessons --mark` writes this file, and an instructor opens it in a spreadsheet.
They may add a title above the header, columns of their own, and totals below the students, and may
save it with another delimiter. So a `Sheet` holds the whole table as it was read, and changes
single cells in it. The rest of the command sees only `Sheet.rows`, which has the command's columns
for each row below the header.
"""

import csv
import io
import re
from decimal import Decimal
from typing import NamedTuple

# The command's columns. Any that a sheet lacks are added at its right.
COLUMNS = (
    "file",
    "student_id",
    "name",
    "assignment",
    "score",
    "max_score",
    "notes",
    "explanation",
    "platform_id",
)
REQUIRED_COLUMNS = ("student_id", "assignment", "score")  # the header is the first row with these
DELIMITERS = (",", ";", "\t")
LONGEST_CELL = 2**31 - 1  # the most that `csv` allows on Windows; a cell may hold a whole picture
FORMULA_START = r"\s*[=+\-@]"  # a spreadsheet would run text that starts like this
SPREADSHEET_NUMBER = r"\d+([.,]\d+)?([eE][+-]\d\d)?"  # such as 3, 3.5, 3,5 or 3.50E+00

Row = dict[str, str]  # a value for each of COLUMNS
BLANK: Row = dict.fromkeys(COLUMNS, "")


class Table(NamedTuple):
    """Every cell of a CSV file."""

    delimiter: str
    above_header: list[list[str]]
    header: list[str]
    body: list[list[str]]


class Sheet:
    """A table of marks. `rows[index]` has the command's columns of `table.body[index]`."""

    def __init__(self, content: bytes) -> None:
        """Empty `content` gives a new sheet. Content that cannot be read raises a ValueError."""
        text = _decode(content)
        if not text:
            text = ",".join(COLUMNS)
        self.table = _parse(text)
        _add_missing_columns(self.table)

        # If several columns have one name, the first is the command's.
        names = _column_names(self.table.header)
        self.position_of = {column: names.index(column) for column in COLUMNS}
        self.rows = [self._row_in(cells) for cells in self.table.body]

    def _row_in(self, cells: list[str]) -> Row:
        row = BLANK.copy()
        for column, position in self.position_of.items():
            if position < len(cells):
                row[column] = value_of(cells[position])
        return row

    def has_instructors_entries(self, index: int) -> bool:
        """Whether this row has anything in a column that the instructor added."""
        our_positions = self.position_of.values()
        for position, cell in enumerate(self.table.body[index]):
            if position not in our_positions and cell.strip():
                return True
        return False

    def write(self, index: int, column: str, value: str) -> None:
        """Change one cell."""
        cells = self.table.body[index]
        _pad(cells, width=len(self.table.header))
        cells[self.position_of[column]] = _cell_for(value)
        self.rows[index][column] = value.strip()

    def add(self, row: Row) -> None:
        """Add a row below the last student's, and so above any totals."""
        index = self._end_of_students()
        self.table.body.insert(index, [])
        self.rows.insert(index, BLANK.copy())
        for column in COLUMNS:
            self.write(index, column, row[column])

    def _end_of_students(self) -> int:
        """The index after the last student's row. Rows below it, such as totals, are not ours."""
        for index in reversed(range(len(self.rows))):
            row = self.rows[index]
            # A student's row has an assignment. The row for an unreadable hand-in has none, but it
            # does have a file and a student id.
            has_file_and_student = row["file"] and row["student_id"]
            if row["assignment"] or has_file_and_student:
                return index + 1
        return 0

    def as_bytes(self) -> bytes:
        """The file's new content."""
        table = self.table
        text = io.StringIO()
        # All text is quoted, or a spreadsheet that also splits at semicolons would cut it up.
        writer = csv.writer(text, delimiter=table.delimiter, quoting=csv.QUOTE_NONNUMERIC)
        for cells in [*table.above_header, table.header, *table.body]:
            writer.writerow(_number_or_text(cell) for cell in cells)
        # "utf-8-sig" starts with a byte order mark, without which Excel garbles accents.
        return text.getvalue().encode("utf-8-sig", errors="replace")


# Reading the table


def _decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError('it is not UTF-8: save it as "CSV UTF-8"') from None


def _parse(text: str) -> Table:
    """Try each delimiter, and use the first that gives a row with the required column names."""
    csv.field_size_limit(LONGEST_CELL)
    for delimiter in DELIMITERS:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
        try:
            rows = list(reader)
        except csv.Error:
            continue
        for index, cells in enumerate(rows):
            if _is_header(cells):
                return Table(
                    delimiter, above_header=rows[:index], header=cells, body=rows[index + 1 :]
                )
    required = ", ".join(REQUIRED_COLUMNS)
    raise ValueError(f"no row names the columns {required}, or a quote is not closed")


def _is_header(cells: list[str]) -> bool:
    names = _column_names(cells)
    return all(column in names for column in REQUIRED_COLUMNS)


def _column_names(header: list[str]) -> list[str]:
    """The headings, spelt as in COLUMNS: "Student ID" becomes "student_id"."""
    return ["_".join(heading.casefold().split()) for heading in header]


def _add_missing_columns(table: Table) -> None:
    """Add the headings of the command's columns that the table lacks.

    They go beyond the widest row, because the instructor may have typed in a column that has no
    heading.
    """
    all_rows = [*table.above_header, table.header, *table.body]
    _pad(table.header, width=max(len(cells) for cells in all_rows))
    names = _column_names(table.header)
    table.header.extend(column for column in COLUMNS if column not in names)


def _pad(cells: list[str], width: int) -> None:
    while len(cells) < width:
        cells.append("")


# Single cells


def _cell_for(value: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a student's text as a formula."""
    if re.match(FORMULA_START, value):
        return f"'{value}"
    return value


def value_of(cell: str) -> str:
    """A cell's text, less surrounding spaces and any apostrophe that `_cell_for` added."""
    if re.match(f"'{FORMULA_START}", cell):
        cell = cell.removeprefix("'")
    return cell.strip()


def _number_or_text(cell: str) -> Decimal | str:
    """Turn a plain number into a Decimal, which `csv` leaves unquoted. One like 007 stays text."""
    if not re.fullmatch(r"\d+(\.\d+)?", cell):
        return cell
    number = Decimal(cell)
    return number if str(number) == cell else cell


def number_in(cell: str) -> float | None:
    """The score in a cell, in any form that SPREADSHEET_NUMBER allows, or None."""
    if not re.fullmatch(SPREADSHEET_NUMBER, cell):
        return None
    return float(cell.replace(",", "."))


def alike(cell: str, other: str) -> bool:
    """Whether two cells are the same, apart from what a spreadsheet changes when it saves.

    That is the format of a number, leading apostrophes, and white space.
    """
    cell = cell.lstrip("'")
    other = other.lstrip("'")
    number = number_in(cell)
    if number is not None:
        return number == number_in(other)
    return cell.split() == other.split()
