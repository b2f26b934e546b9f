"""What the checker knows about one exercise, and what it says of an answer."""

import html
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Answer = Callable[..., Any]
Case = tuple[Any, ...]  # the arguments of one call
Cases = Iterator[Case]

ABSOLUTE_TOLERANCE = 1e-4
RELATIVE_TOLERANCE = 1e-5
TEXT_WIDTH = 90


def close(actual: Any, wanted: Any, *_case: Any) -> bool:
    """Whether `actual` has the wanted shape and values, in any container."""
    is_text_or_complex = np.asarray(actual).dtype.kind in "USc"
    if is_text_or_complex:
        return False
    actual = np.asarray(actual, float)
    wanted = np.asarray(wanted, float)
    if actual.shape != wanted.shape:
        return bool(actual.size == 0 and wanted.size == 0)

    # Counts and row numbers must be exact, however large they are.
    is_whole = np.all(wanted == wanted.round())
    relative = 0 if is_whole else RELATIVE_TOLERANCE
    return bool(np.allclose(actual, wanted, rtol=relative, atol=ABSOLUTE_TOLERANCE, equal_nan=True))


def as_it_is(actual: Any, *_case: Any) -> Any:
    return actual


def random_temperature(rng: np.random.Generator) -> float:
    return rng.choice([0.1, 0.2, 0.5, 2]).item()


@dataclass(frozen=True)
class Exercise:
    """An exercise that has one right output for each case."""

    signature: str  # as in the lesson's stub
    cases: Callable[[np.random.Generator], Cases]  # small ones to show first, then random ones
    right: Answer
    advice: str  # for a wrong answer that is none of the usual mistakes
    # For each usual mistake: its message, and functions that make it.
    mistakes: Mapping[str, Sequence[Answer]]
    # For a mistake with no one output: its message, and `shows_it(actual, *case)`.
    symptoms: Mapping[str, Callable[..., bool]] = field(default_factory=dict)
    same: Callable[..., bool] = close  # `same(actual, wanted, *case)`, if ties allow a choice
    describe: Answer = as_it_is  # `describe(actual, *case)` is what to show of a wrong output

    @property
    def name(self) -> str:
        return self.signature.partition("(")[0]

    @property
    def arguments(self) -> list[str]:
        in_brackets = self.signature.partition("(")[2].removesuffix(")")
        return in_brackets.split(", ")


@dataclass(frozen=True, repr=False)
class Verdict:
    """True only for a correct answer. Shows as its message."""

    status: str  # "not attempted", "correct" or "not yet"
    advice: str = ""  # a line for each thing to try
    details: str = ""  # what was seen
    picture: Any = None  # a lab's scoreboard
    title: str = ""
    error: BaseException | None = None  # what the answer raised

    @property
    def message(self) -> str:
        paragraphs = [self.details]
        paragraphs += [textwrap.fill(line, TEXT_WIDTH) for line in self.advice.splitlines()]
        body = "\n".join(paragraph for paragraph in paragraphs if paragraph)
        heading = f"{self.title}: {self.status}."
        return f"{heading}\n{textwrap.indent(body, '  ')}".rstrip()

    def __bool__(self) -> bool:
        return self.status == "correct"

    def __repr__(self) -> str:
        return self.message

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """In a notebook, show a lab's scoreboard below the message."""
        if not self.picture:
            return {}
        style = "white-space:pre-wrap;word-break:normal"  # or Lab would split a number
        text = f'<pre style="{style}">{html.escape(self.message)}</pre>'
        scoreboard = self.picture._repr_mimebundle_()["text/html"]
        return {"text/html": text + scoreboard}
