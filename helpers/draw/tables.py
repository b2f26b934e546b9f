"""Small tables. Whatever is in a cell is shown as plain text."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Table:
    """A table that shows as HTML in a notebook, and as aligned text anywhere else."""

    rows: list[list[str]]  # The first row is the header.

    def __repr__(self) -> str:
        columns = zip(*self.rows)
        widths = [max(len(cell) for cell in column) for column in columns]
        lines = []
        for row in self.rows:
            padded_cells = [cell.ljust(width) for cell, width in zip(row, widths)]
            lines.append("  ".join(padded_cells).rstrip())
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        header = _html_row(self.rows[0], tag="th")
        body = "".join(_html_row(row, tag="td") for row in self.rows[1:])
        return f"<table><thead>{header}</thead><tbody>{body}</tbody></table>"


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    """Make a table with these column names and rows."""
    text_rows = []
    for row in [header, *rows]:
        cells = [_printable(cell) for cell in row]
        if len(cells) != len(header):
            raise ValueError(f"every row needs {len(header)} cells, as the header has")
        text_rows.append(cells)
    return Table(text_rows)


def as_html(text: str) -> str:
    """Return HTML that shows the text exactly as it is."""
    escaped = html.escape(text)
    if "$" in text or "\\" in text:
        # Jupyter typesets anything that looks like TeX, except inside <code>.
        return f"<code>{escaped}</code>"
    return escaped


def _html_row(row: Sequence[str], *, tag: str) -> str:
    cells = "".join(f'<{tag} style="text-align:left">{as_html(cell)}</{tag}>' for cell in row)
    return f"<tr>{cells}</tr>"


def _printable(cell: Any) -> str:
    r"""Return the cell as text, with escapes such as \n in place of its unprintable characters."""
    characters = []
    for character in str(cell):
        if character.isprintable():
            characters.append(character)
        else:
            characters.append(repr(character).strip("'"))
    return "".join(characters)
