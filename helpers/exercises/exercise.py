"""What the checker knows about one exercise."""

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
