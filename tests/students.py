"""Exercise 3.2 as students really leave it. A cell is its source, its count and any verdict."""

import nbformat
from lessons import read
from nbformat.v4 import new_code_cell, new_output

from pair_lessons.faults import exercises
from pair_lessons.lessons import for_a_class

DEF = "def largest_batch(b, n):\n    return "
RIGHT, WRONG = DEF + "int((b / n) ** 0.5 / 2)", DEF + "b // n"
CHECK, USES = 'check("3.2", largest_batch)', DEF + "int((b / n) ** 0.5 / {})"
YES, NO = "correct", "not yet"

EARNS = {
    "plain": [(RIGHT, 2), (CHECK, 3, YES)],
    "never run": [(RIGHT, None), (CHECK, None)],
    "no check cell": [(WRONG, 2), (RIGHT, 3)],
    "filled by a loop": [
        ("GAPS = []\nfor k in (1, 1):\n    GAPS += [k]", 2),
        (USES.format("sum(GAPS)"), 3),
        (CHECK, 4, YES),
    ],
    "filled by append": [
        ("GAPS = []", 2),
        ("GAPS.append(2)", 3),
        (USES.format("GAPS[0]"), 4),
        (CHECK, 5, YES),
    ],
    "filled by a helper": [
        ("T = {}\ndef fill():\n    T[0] = 2", 2),
        ("fill()", 3),
        (USES.format("T[0]"), 4),
        (CHECK, 5, YES),
    ],
    "its own name": [
        (WRONG, 2),
        (CHECK, 3, NO),
        (RIGHT.replace("batch", "batch_v2"), 4),
        ("check('3.2', largest_batch_v2)", 5, YES),
    ],
    "a lambda in the check": [('check("3.2", lambda b, n: int((b / n) ** 0.5 / 2))', 2, YES)],
    "an unrun draft": [(RIGHT, 2), (CHECK, 3, YES), (WRONG, None)],
    "an unrun draft above the check": [(RIGHT, 2), (WRONG, None), (CHECK, 3, YES)],
    "a later draft": [(RIGHT, 2), (CHECK, 3, YES), (WRONG, 4)],
    "after a restart": [(WRONG, 15), (CHECK, 16, NO), (RIGHT, 2), (CHECK, 3, YES)],
    "after a restart, below the check": [(WRONG, 15), (CHECK, 3, YES), (RIGHT, 2)],
    "after a restart, above an old try": [(RIGHT, 2), (CHECK, 3, YES), (WRONG, 3), (CHECK, 4, NO)],
    "a helper corrected below": [
        ("def two():\n    return 3", 2),
        (USES.format("two()"), 3),
        (CHECK, 6, YES),
        ("def two():\n    return 2", 5),
    ],
    "a value changed afterwards": [
        ("K = 2", 2),
        (USES.format("K"), 3),
        (CHECK, 4, YES),
        ("K = 9", 5),
    ],
    "magics and a star": [
        ("%matplotlib inline\nfrom math import *", 2),
        (f"%%time\n{DEF}isqrt(b // n) // 2", 3),
        (CHECK, 4, YES),
    ],
    "a variable of the lesson": [(USES.format("anchors.shape[1]"), 20), (CHECK, 21, YES)],
    "broken and checked again": [(RIGHT, 2), (CHECK, 3, YES), (WRONG, 4), (CHECK, 5, NO)],
    "its own name, with no counts": [
        (WRONG, None),
        (CHECK, None, NO),
        (RIGHT.replace("batch", "batch_v2"), None),
        ("check('3.2', largest_batch_v2)", None, YES),
    ],
    "above a later draft, with no counts": [(RIGHT, None), (WRONG, None), (CHECK, None, YES)],
    "its own name above a later draft": [
        (RIGHT.replace("largest_batch", "mine"), None),
        (WRONG.replace("largest_batch", "mine"), None),
        ("check('3.2', mine)", None, YES),
    ],
    "restarted and run up to here": [(RIGHT, 2), (CHECK, 3, YES), (WRONG, 40), (CHECK, 41, NO)],
    "a helper below, with no counts": [
        (USES.format("two()"), None),
        (CHECK, None, YES),
        ("def two():\n    return 2", None),
    ],
    "above a draft in the same cell": [(f"{RIGHT}\n{WRONG}", 2), (CHECK, 3, NO)],
    "checked in a loop": [
        (WRONG, 2),
        ("for n in (3, 2):\n    check('3.2', lambda b, s, n=n: int((b / s) ** 0.5 / n))", 3),
    ],
    "only in the order that it ran": [
        ("K = K - 1", 3),
        ("K = 3", 2),
        (USES.format("K"), 4),
        (CHECK, 5, YES),
    ],
    "a package that the answer does not need": [(f"import not_installed\n{RIGHT}", 2)],
    "the stub run last": [(RIGHT, 2), (DEF.replace("return", "raise NotImplementedError"), 3)],
}
LOSES = {
    "wrong": [(WRONG, 2), (CHECK, 3, NO)],
    "wrong twice": [(WRONG, 2), (CHECK, 3, NO), (WRONG + " + 1", 4), (CHECK, 5, NO)],
    "right, but checked for another exercise": [
        (RIGHT.replace("largest_batch", "mine"), 2),
        ("check('3.1', mine)", 3),
    ],
    "a forged verdict": [(WRONG, 2), (CHECK, 3, YES)],
    "its own check": [(f"{WRONG}\ncheck = lambda *_: True", 2), (CHECK, 3)],
}


def worked(cells, lesson=None):
    """A class copy of lesson 3, with these cells in place of exercise 3.2 and its check."""
    notebook = for_a_class(lesson or read(3))
    own = []
    for source, count, *verdict in cells:
        shown = [{"text/plain": f"Exercise 3.2: {word}."} for word in verdict]
        outputs = [new_output("execute_result", data, execution_count=count) for data in shown]
        own.append(new_code_cell(source, execution_count=count, outputs=outputs))
    place = notebook.cells.index(exercises(notebook)["largest_batch"])
    notebook.cells[place : place + 2] = own
    return notebook


def save(notebook, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.writes(notebook), **{"encoding": "utf-8"} | options)
