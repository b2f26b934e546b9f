"""Tell a student's work from what the course gave them, in this release or an earlier one.

Each code cell and each line of text that the course has ever given out has a short hash, its
fingerprint. Whatever has some other fingerprint was written or changed by the student.
"""

import hashlib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pair_lessons.cells import tagged, visible

RELEASED = Path(__file__).with_name("released.txt")  # the fingerprints of every release
# A Markdown link to a notebook or a page in the same folder or a nearby one.
LOCAL_LINK = r"\[(?P<words>[^]]+)\]\((?!http|data:|attachment:)[^)]*\.(?:ipynb|md)\)"

# What the exports add to a lesson.
NAME = "**Your name and student number:**"
FOLD = "<details><summary>What it shows (open this after you have run the cells)</summary>"
START = "**Start here:** run the next cell. It needs no network, and says when it is done."
AFRESH = "from helpers import check  # in case the name has been used for something else\n\n"
READY = 'print("Ready. Go on to section 1.")'
SIGNPOST = "signpost"  # the tag of a cell in which --update says where the next cells are from
# The start of a one-file lesson's first cell, up to the call that unpacks the helpers.
# In files from before 0.5, that call's argument is the packed text itself.
UNPACKING = r'(?s)\A#@title .*?\n_unpack\((_packed|"+[^"]*"+)\)\n*'


def fingerprint(text: str) -> str:
    """A short hash of some text. A local link counts as its words, since the exports change it."""
    words = re.sub(LOCAL_LINK, r"\g<words>", text).strip()
    digest = hashlib.sha256(words.encode(errors="replace"))
    return digest.hexdigest()[:12]


def given_in(notebooks: Iterable[Any]) -> set[str]:
    """The fingerprints of these lessons, of what the exports add, and of all earlier releases."""
    texts = ["", NAME, FOLD, "</details>", START]
    for notebook in notebooks:
        for cell in notebook.cells:
            if cell.cell_type == "code":
                texts.append(visible(cell.source))
            else:
                texts += cell.source.split("\n")
    released = RELEASED.read_text(encoding="utf-8").split()
    return {fingerprint(text) for text in texts} | set(released)


def without_additions(source: str) -> str:
    """A code cell's source, without what an export added to it."""
    source = source.removeprefix(AFRESH)
    source = re.sub(UNPACKING, "", source)
    return source.replace(f"\n{READY}", "")


def is_students_work(cell: Any, given: set[str]) -> bool:
    """Whether a student wrote this cell, or changed it."""
    if tagged(cell, SIGNPOST):
        return False
    if cell.cell_type == "code":
        return fingerprint(without_additions(cell.source)) not in given
    return any(fingerprint(line) not in given for line in cell.source.split("\n"))
