import nbformat
import pytest

from helpers.command.answers import explanation, find_answers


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
        (["T = {}", "T[0] = 10", "def f(x): return T[x]"], 10),
        (["%%time\ndef g(): return 9", "%%capture out\ndef f(x): return g()"], 9),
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


@pytest.mark.parametrize(
    "counts, chosen", [([1, 2, 3], "first"), ([1, 4, 3], "second"), ([1, 2, None], "second")]
)
def test_of_two_attempts_the_one_that_was_checked_counts(counts, chosen):
    sources = "f = first", "check('1.1', f)", "f = second"
    cells = [nbformat.v4.new_code_cell(s, execution_count=n) for s, n in zip(sources, counts)]
    assert find_answers(nbformat.v4.new_notebook(cells=cells), ["f"]) == {"f": [f"f = {chosen}"]}


def test_an_explanation_may_go_on_in_new_cells():
    texts = "Before", "**Your explanation for lab 1.5:** One.", "Two.", "## Recap", "After"
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_markdown_cell, texts)))
    assert explanation(notebook) == "One.\nTwo."
