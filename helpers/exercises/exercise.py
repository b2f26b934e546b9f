"""What the checker knows about one exercise, and what it says of an answer."""

import html
import textwrap
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Answer = Callable[..., Any]
Cases = Iterator[tuple[Any, ...]]


def close(actual: Any, wanted: Any, *_arguments: Any) -> bool:
    """Whether `actual` has the wanted shape and values, in any container."""
    if np.asarray(actual).dtype.kind in "USc":
        return False
    actual, wanted = np.asarray(actual, float), np.asarray(wanted, float)
    if actual.shape != wanted.shape:
        return bool(actual.size == wanted.size == 0)
    exact = (wanted == wanted.round()).all()  # counts and row numbers get no relative slack
    return bool(np.allclose(actual, wanted, rtol=0 if exact else 1e-5, atol=1e-4, equal_nan=True))


@dataclass(frozen=True)
class Exercise:
    """`right` and the mistakes are functions of a case. A mistake may return a test instead."""

    signature: str  # as in the lesson's stub
    cases: Callable[[np.random.Generator], Cases]  # small ones to show first, then drawn ones
    right: Answer
    advice: str  # for a wrong answer that is none of the mistakes
    mistakes: Mapping[str, Any]  # a message, and the function or functions that earn it
    same: Callable[..., bool] = close  # same(actual, wanted, *case), where ties allow a choice
    describe: Answer = lambda actual, *_case: actual  # how to show a wrong answer

    @property
    def name(self) -> str:
        return self.signature.split("(")[0]

    @property
    def arguments(self) -> list[str]:
        return self.signature.split("(")[1].rstrip(")").split(", ")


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
        advice = [textwrap.fill(line, 90) for line in self.advice.splitlines()]
        body = textwrap.indent("\n".join(filter(None, [self.details, *advice])), "  ")
        return f"{self.title}: {self.status}.\n{body}".rstrip()

    def __bool__(self) -> bool:
        return self.status == "correct"

    def __repr__(self) -> str:
        return self.message

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        if not self.picture:
            return {}
        style = "white-space:pre-wrap;word-break:normal"  # or Lab would split a number
        text = f'<pre style="{style}">{html.escape(self.message)}</pre>'
        return {"text/html": text + self.picture._repr_mimebundle_()["text/html"]}
