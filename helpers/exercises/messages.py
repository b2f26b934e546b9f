"""Call a student's function, and put what it did into words."""

import ast
import contextlib
import inspect
import io
import os
import textwrap
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from helpers.exercises.exercise import Answer, Verdict
from helpers.numerics.arguments import plain

NOTHING = "Your function returned nothing. Is a `return` missing?"


def call(function: Answer, *arguments: Any) -> tuple[Any, str]:
    """What the function returns or raises, and what it prints."""
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(printed):
        try:
            value = _unwrapped(function(*arguments))
        except (Exception, SystemExit) as error:
            value = error
    return value, printed.getvalue()


def _unwrapped(value: Any) -> Any:
    """Tensors, DataFrames and iterators as arrays and lists, however they are nested."""
    if hasattr(type(value), "detach") or hasattr(type(value), "to_numpy"):
        return np.array(np.asarray(plain(value, "your answer")).tolist())
    if isinstance(value, tuple | list | Iterator):
        return (tuple if isinstance(value, tuple) else list)(map(_unwrapped, value))
    return value


def show(name: str, value: Any) -> str:
    if isinstance(value, np.random.Generator):
        value = "a NumPy Generator"
    elif isinstance(value, np.ndarray):
        value = np.array2string(
            value, precision=4, separator=", ", threshold=60, suppress_small=True
        )
    with np.printoptions(legacy="1.25"):  # 3, not np.int64(3)
        text = f"{value:.5g}" if isinstance(value, float) else str(value)
    text = text if len(text) <= 600 else text[:600] + " ..."
    return f"{name + ': ':<13}" + text.replace("\n", "\n" + " " * 13)


def unfinished(answer: Answer) -> Verdict:
    """For a function that raises NotImplementedError: is it a stub, or work left beside one?"""
    try:
        function: Any = ast.parse(textwrap.dedent(inspect.getsource(answer))).body[0]
        begun = len(function.body) > 1 + (ast.get_docstring(function) is not None)
    except (OSError, TypeError, SyntaxError, AttributeError):  # it has no source that we can read
        begun = False
    if begun:
        return Verdict(
            "not yet", "Delete the line `raise NotImplementedError`: your code stops there."
        )
    return Verdict("not attempted")


def describe_error(error: BaseException) -> str:
    """The error, with the last line of the student's own that ran."""
    package = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    frames[:] = [frame for frame in frames if not frame.filename.startswith(package + os.sep)]
    told = f"Your code raised {type(error).__name__}: {error}"
    if not frames and "argument" in str(error):
        return f"{told}\nKeep the arguments that the exercise's `def` line has."
    if not frames:
        return f"Training could not use your answer: {error}"
    last = [frame for frame in frames if frame.filename == frames[0].filename][-1]
    return f"{told}\nin {last.name}, line {last.lineno}:  {last.line}"
