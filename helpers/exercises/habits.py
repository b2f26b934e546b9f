"""Checks that several exercises share: leave the arguments alone, and use the given generator."""

import dis
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Answer
from helpers.exercises.watching import Fault


def check_unchanged(name: str, before: Any, after: Any) -> None:
    """Raise a Fault if an answer wrote into the array that it was given as `name`."""
    if isinstance(before, np.ndarray) and not np.array_equal(before, after):
        raise Fault(
            f"Your function wrote over `{name}`, which its caller still needs. Work on a new "
            f"array, such as `{name}.copy()`: `+=`, `[...] =` and the like change the old one."
        )


def check_uses_rng(sample: Callable[[Generator], Any], rng: Generator) -> None:
    """Raise a Fault unless the result of `sample(generator)` depends on that generator alone.

    A second call with one generator must give a new result. A new generator with the same seed
    must give the first result again.
    """
    seed = rng.integers(10**6)
    generator = np.random.default_rng(seed)
    first = sample(generator)
    second = sample(generator)
    if np.array_equal(first, second):
        raise Fault(
            "Two calls gave the same result. Use the `rng` that is passed in: a generator of "
            "your own, made with a seed inside your function, starts again at every call."
        )
    repeated = sample(np.random.default_rng(seed))
    if not np.array_equal(first, repeated):
        raise Fault(
            "Your random numbers do not all come from the `rng` that is passed in, so a run "
            "could not be repeated. Use it, and not `np.random` or a generator of your own."
        )


def unused_arguments(answer: Answer) -> list[str]:
    """The arguments that a function never reads, as when it uses a notebook's variable instead."""
    code = getattr(answer, "__code__", None)
    if code is None:
        return []
    read = set(code.co_cellvars)  # These are read by an inner function.
    for instruction in dis.get_instructions(code):
        if "LOAD_FAST" not in instruction.opname:
            continue
        # Since Python 3.13, one instruction may name two variables.
        names = instruction.argval
        read.update(names if isinstance(names, tuple) else [names])
    arguments = code.co_varnames[: code.co_argcount]
    return [name for name in arguments if name not in read and not name.startswith("_")]
