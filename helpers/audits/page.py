"""What the two audits' reports share: each shows itself in Jupyter, and prints as text.

`helpers.draw` is imported inside the methods, so that `import helpers` does not load Matplotlib.
"""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from helpers.draw.picture import Picture

FEW_FALSE = 0.25  # The reports advise mining only if less than this share of negatives are false.
TEXT_WIDTH = 100

USE_THE_LABELS = (
    "you have labels, so train with rows of the same label as positives, and do not mine. To get "
    "such pairs of row numbers, add .classmates(1000) to this call."
)

Rows = Sequence[Sequence[Any]]  # A table, with its header as the first row.


class Parts:
    """Paragraphs and tables, one below the other. Any HTML in them is shown as plain text."""

    def __init__(self, *parts: str | Rows) -> None:
        self.parts = parts

    def __repr__(self) -> str:
        from helpers.draw.tables import table

        texts = []
        for part in self.parts:
            if isinstance(part, str):
                texts.append(textwrap.fill(part, width=TEXT_WIDTH, break_on_hyphens=False))
            else:
                texts.append(repr(table(header=part[0], rows=part[1:])))
        return "\n\n".join(texts)

    def _repr_html_(self) -> str:
        from helpers.draw.tables import as_html, table

        elements = []
        for part in self.parts:
            if isinstance(part, str):
                elements.append(f"<p>{as_html(part)}</p>")
            else:
                elements.append(table(header=part[0], rows=part[1:])._repr_html_())
        return "".join(elements)


class Page(ABC):
    """A picture, some findings and a next step. The plain text version has no picture."""

    @abstractmethod
    def picture(self) -> "Picture":
        """Return the figure at the top of the page."""

    @abstractmethod
    def findings(self) -> list[str | Rows]:
        """Return the paragraphs and tables, in order."""

    @abstractmethod
    def next_step(self) -> str:
        """Return the advice that follows the words "Next step:".

        Any code in it is a method of the report, because we do not know the reader's variables.
        """

    def __repr__(self) -> str:
        next_step = f"Next step: {self.next_step()}"
        return repr(Parts(*self.findings(), next_step))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """Return the page in each format that Jupyter may show."""
        from helpers.draw.tables import as_html

        picture_formats = self.picture()._repr_mimebundle_()
        findings = Parts(*self.findings())._repr_html_()
        next_step = f"<p><strong>Next step:</strong> {as_html(self.next_step())}</p>"
        html = picture_formats["text/html"] + findings + next_step
        return picture_formats | {"text/html": html, "text/plain": repr(self)}


def format_number(value: float) -> str:
    """Write three significant digits, or all the whole ones: 0.0439, 139 or 11,037."""
    if 100 <= abs(value) < 1e12:  # A larger number is easier to read with an exponent.
        return f"{value:,.0f}"
    return f"{value:z.3g}"  # The "z" writes -0 as 0.
