"""Small tables. Whatever is in a cell is shown as plain text."""

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, repr=False)
class Table:
    rows: list[list[str]]  # the header first

    def __repr__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.rows)]
        return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in self.rows)

    def _repr_html_(self) -> str:
        lines = (
            "".join(f'<{tag} style="text-align:left">{as_html(cell)}</{tag}>' for cell in row)
            for tag, row in zip(["th"] + ["td"] * len(self.rows), self.rows)
        )
        header, *body = (f"<tr>{line}</tr>" for line in lines)
        return f"<table><thead>{header}</thead><tbody>{''.join(body)}</tbody></table>"


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> Table:
    """A table with these column names and rows."""
    cells = [[_printable(cell) for cell in row] for row in [header, *rows]]
    if any(len(row) != len(header) for row in cells):
        raise ValueError(f"every row needs {len(header)} cells, as the header has")
    return Table(cells)


def _printable(cell: Any) -> str:
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(cell))


def as_html(text: str) -> str:
    # Jupyter typesets anything that looks like TeX, except inside <code>.
    return f"<code>{html.escape(text)}</code>" if set(text) & set("$\\") else html.escape(text)
