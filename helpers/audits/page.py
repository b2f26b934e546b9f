"""A report that shows itself in Jupyter, and prints as text."""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from helpers.draw.picture import Picture

FEW = 0.25  # a share of false negatives that the advice accepts


class Page(ABC):
    @abstractmethod
    def findings(self) -> list[str]:
        """A few figures, each in a sentence. The last introduces the `examples`."""

    @abstractmethod
    def examples(self) -> Sequence[Sequence[Any]]:
        """A table of pairs to read, with its header first."""

    @abstractmethod
    def next_step(self) -> str: ...

    @abstractmethod
    def picture(self) -> "Picture": ...

    def __repr__(self) -> str:
        from helpers.draw.tables import table

        header, *rows = self.examples()
        findings = "\n".join(textwrap.fill(text, 100) for text in self.findings())
        step = textwrap.fill(f"Next step: {self.next_step()}", 100)
        return f"{findings}\n\n{table(header, rows)!r}\n\n{step}"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from helpers.draw.tables import as_html, table

        bundle, (header, *rows) = self.picture()._repr_mimebundle_(), self.examples()
        findings = "".join(f"<li>{as_html(text)}</li>" for text in self.findings())
        page = (
            f"<ul>{findings}</ul>{table(header, rows)._repr_html_()}{bundle['text/html']}"
            f"<p><strong>Next step:</strong> {as_html(self.next_step())}</p>"
        )
        return bundle | {"text/html": page, "text/plain": repr(self)}


def number(value: float) -> str:
    """139, 11,037 or 0.0439: three digits, or all the whole ones."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:z.3g}"
