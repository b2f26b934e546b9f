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
LABEL_WIDTH = 13
LONGEST_VALUE = 600  # characters
HELPERS_FOLDER = str(Path(__file__).parents[1]) + os.sep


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
        as_lists = np.asarray(plain(value, "your answer")).tolist()
        return np.array(as_lists)  # By way of lists, a column of objects becomes one of numbers.
    if isinstance(value, tuple):
        return tuple(_unwrapped(part) for part in value)
    if isinstance(value, list | Iterator):
        return [_unwrapped(part) for part in value]
    return value


def show(name: str, value: Any) -> str:
    """A labelled value. If it takes several lines, they are indented to line up."""
    text = _as_text(value)
    if len(text) > LONGEST_VALUE:
        text = text[:LONGEST_VALUE] + " ..."
    label = f"{name}: ".ljust(LABEL_WIDTH)
    return label + text.replace("\n", "\n" + " " * LABEL_WIDTH)


def _as_text(value: Any) -> str:
    if isinstance(value, np.random.Generator):
        return "a NumPy Generator"
    if isinstance(value, np.ndarray):
        return np.array2string(
            value, precision=4, separator=", ", threshold=60, suppress_small=True
        )
    if isinstance(value, float):
        return f"{value:.5g}"
    with np.printoptions(legacy="1.25"):  # 3, not np.int64(3)
        return str(value)


def unfinished(answer: Answer) -> Verdict:
    """For a function that raises NotImplementedError: is it a stub, or work left beside one?"""
    if _statement_count(answer) > 1:
        advice = "Delete the line `raise NotImplementedError`: your code stops there."
        return Verdict("not yet", advice)
    return Verdict("not attempted")


def _statement_count(answer: Answer) -> int:
    """The statements in a function, less its docstring. It is 0 if the source cannot be read."""
    try:
        source = textwrap.dedent(inspect.getsource(answer))
        function = ast.parse(source).body[0]
    except (OSError, TypeError, SyntaxError):
        return 0
    if not isinstance(function, ast.FunctionDef):
        return 0
    if ast.get_docstring(function) is None:
        return len(function.body)
    return len(function.body) - 1


def describe_error(error: BaseException) -> str:
    """The error, with the last of the student's lines that ran."""
    all_frames = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in all_frames if not frame.filename.startswith(HELPERS_FOLDER)]
    summary = f"Your code raised {type(error).__name__}: {error}"
    if not frames and "argument" in str(error):
        return f"{summary}\nKeep the arguments that the exercise's `def` line has."
    if not frames:
        return f"Training could not use your answer: {error}"

    # The first frame is the student's function. Later ones may be a library's, such as NumPy's.
    students_file = frames[0].filename
    last = [frame for frame in frames if frame.filename == students_file][-1]
    return f"{summary}\nin {last.name}, line {last.lineno}:  {last.line}"
