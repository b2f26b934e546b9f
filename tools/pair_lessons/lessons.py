"""The lessons as they go out: never solved, and stamped with their edition."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import nbformat

from pair_lessons.cells import code_of, read, tagged, visible
from pair_lessons.faults import faults
from pair_lessons.files import LESSONS, NAMES, PROJECT
from pair_lessons.given import FOLD, NAME
from pair_lessons.quotes import stale_text

# The start of a Markdown link's target, where that is one of the lessons.
LINK = rf"\((?P<lesson>{'|'.join(NAMES)})\.ipynb"


def load(hidden_tests: bool = False) -> dict[Path, Any]:
    """The source notebooks, stamped with their edition, and linked to a project beside them."""
    lessons = {path: read(path) for path in LESSONS}
    for path, notebook in lessons.items():
        for fault in faults(notebook):
            raise ValueError(f"{path} {fault}")

    edition = _edition(lessons.values())
    for notebook in lessons.values():
        notebook.metadata.edition = edition
        for cell in notebook.cells:
            cell.source = cell.source.replace(f"(../docs/{PROJECT.name})", f"({PROJECT.name})")
        if not hidden_tests:
            _remove_hidden_tests(notebook)
    return lessons


def _edition(notebooks: Iterable[Any]) -> str:
    """A short hash, which changes when any cell of any lesson does."""
    sources = []
    for notebook in notebooks:
        sources += [cell.source for cell in notebook.cells]
    return hashlib.sha256(repr(sources).encode()).hexdigest()[:6]


def _remove_hidden_tests(notebook: Any) -> None:
    for cell in code_of(notebook).values():
        shown = visible(cell.source)
        if shown != cell.source.rstrip():
            cell.source = shown
            cell.outputs = []  # a stored error could quote the tests


def remarks_on_source() -> list[str]:
    """What to tell someone who hands out lessons whose text may no longer fit their code."""
    remarks = []
    for path in LESSONS:
        remarks += stale_text(read(path), path.name)
    return remarks


def mark_as_not_run(notebook: Any) -> None:
    """Remove the execution counts, which would make a new copy look as if it had been run."""
    for cell in code_of(notebook).values():
        cell.execution_count = None
        for output in cell.outputs:
            if "execution_count" in output:
                output.execution_count = None


def for_a_class(notebook: Any) -> Any:
    """Remove the outputs and the word on answers, fold each conclusion, and ask for a name."""
    notebook.cells = [cell for cell in notebook.cells if not tagged(cell, "answers")]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
        elif tagged(cell, "conclusion"):
            cell.source = f"{FOLD}\n\n{cell.source}\n\n</details>"
    mark_as_not_run(notebook)
    notebook.cells.insert(1, nbformat.v4.new_markdown_cell(f"{NAME} ", id="name"))
    return notebook


def as_bytes(notebook: Any) -> bytes:
    return (nbformat.writes(notebook) + "\n").encode()
