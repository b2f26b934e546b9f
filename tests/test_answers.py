import nbformat
import pytest

from helpers.command.answers import find_answers


@pytest.mark.parametrize(
    "cells, expected",
    [
        (["def f(x):\n    raise NotImplementedError"], None),
        (["def f(x): return 1", "def f(x): return 2"], 2),
        (["def f(x): return 3", "def f(x):\n    'Doc.'\n    raise NotImplementedError()"], 3),
        (["import math\n1 / 0", "def g(): return math.isqrt(16)", "f = lambda x: g()"], 4),
        (["def f(x): return g()", "def g(): return K\nK = 5\nboom()"], 5),
        (["%time K = 0\nK = 6", "def f(x): return K", "check('1.1', f)", "K = 0"], 6),
        (["from math import *", "T = {}", "T = {}\nT[0] = 49", "def f(x): return isqrt(T[x])"], 7),
        (["def g(): return 0", "def f(x): return g()", "def g(): return 8", "check('1.1', f)"], 8),
    ],
)
def test_answers_are_found_with_what_they_need(cells, expected):
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    space = {"f": lambda x: None}
    exec("\n".join(find_answers(notebook, ["f"]).get("f", [])), space)
    assert space["f"](0) == expected


def test_an_unfinished_answer_is_carried_as_it_is():
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("def f(x):\n    y = (")])
    assert find_answers(notebook, ["f"]) == {"f": ["def f(x):\n    y = ("]}
