"""A report that shows itself in Jupyter, and prints as text."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from helpers.draw.picture import Picture

Rows = Sequence[Sequence[Any]]  # a table, with its header first
TEMPERATURE_FIRST = "Try first: tune the temperature, with all the batch's negatives."


class Page(ABC):
    @abstractmethod
    def tables(self) -> list[Rows]: ...

    @abstractmethod
    def notes(self) -> list[str]: ...

    @abstractmethod
    def picture(self) -> "Picture": ...

    def __repr__(self) -> str:
        from helpers.draw.tables import table

        tables = [repr(table(header, rows)) for header, *rows in self.tables() if rows]
        return "\n\n".join([*tables, *(textwrap.fill(note, 100) for note in self.notes())])

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from helpers.draw.tables import as_html, table

        bundle = self.picture()._repr_mimebundle_()
        tables = [table(header, rows)._repr_html_() for header, *rows in self.tables() if rows]
        parts = "".join(f"<div>{part}</div>" for part in [*tables, bundle["text/html"]])
        notes = "".join(f"<p>{as_html(note)}</p>" for note in self.notes())
        page = f'<div style="display:flex;flex-wrap:wrap;gap:0 2em">{parts}</div>{notes}'
        return bundle | {"text/html": page, "text/plain": repr(self)}


def number(value: float, digits: int = 3) -> str:
    """139, 11,037 or 0.0439: that many digits, or all the whole ones."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e12 else f"{value:z.{digits}g}"


def rate(value: float, error: float = 0, sampled: bool = False) -> str:
    return f"{value:.1%} ± {error:.1%}" if sampled else f"{value:.1%} (exact)"
