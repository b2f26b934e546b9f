"""The lessons as they go out: never solved, stamped with their edition, and with answers kept."""

import builtins
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from nbformat.sign import NotebookNotary

from helpers.command.answers import explanation, find_answers, read, statements, tagged
from helpers.command.files import LESSONS

LINK = r"\((0\d_\w+)\.ipynb"  # from one lesson to another


def exercises(notebook: Any) -> dict[str, Any]:
    """Each exercise's cell, by the name of the last function in it."""
    cells = [cell for cell in notebook.cells if tagged(cell, "exercise")]
    return {name: c for c in cells for name in re.findall(r"(?m)^def (\w+)", c.source)[-1:]}


def load() -> dict[Path, Any]:
    """The source notebooks, stamped with their edition."""
    lessons = {path: read(path) for path in LESSONS}
    for path, notebook in lessons.items():
        if fault := next(_faults(notebook), None):
            raise ValueError(f"{path} {fault}")
    sources = [cell.source for notebook in lessons.values() for cell in notebook.cells]
    for notebook in lessons.values():
        notebook.metadata.edition = hashlib.sha256(repr(sources).encode()).hexdigest()[:6]
    return lessons


def _faults(notebook: Any) -> Iterator[str]:
    """Why a lesson that has been worked in, or edited, may not go out."""
    code, names = [c for c in notebook.cells if c.cell_type == "code"], exercises(notebook)
    checked = re.findall(r'(?m)^check\("[\d.]+", (\w+)', "\n".join(c.source for c in code))
    for name, parts in find_answers(notebook, sorted({*names, *checked})).items():
        if not re.search(rf"def {name}\(|{name} *= *lambda", parts[-1]):
            yield f"has a variable called {name}, so no exercise can have that name"
        yield (
            f"is the course's source, but holds an answer ({name}). Save a copy in a folder of "
            "your own, then take the answer out. `git restore` would undo all your changes to it"
        )
    if explanation(notebook):
        yield "holds a written answer to its lab. Copy that out, then put the question back"
    every = [s for n, cell in enumerate(code) for s in statements(cell.source, n)]
    known = {name for s in every for name in s.binds} | {*dir(builtins), "display", "get_ipython"}
    for s in every:
        if s.needs - known and "*" not in known:
            yield f"uses {min(s.needs - known)}, which no cell defines: was its section dropped?"
        if s.stub and not (tagged(code[s.cell], "exercise") and min(s.binds) in names):
            yield f'has the exercise {min(s.binds)}, which needs its own cell tagged "exercise"'
    kinds = "".join("e" if tagged(c, "exercise") else "c" * tagged(c, "check") for c in code)
    if not re.fullmatch("(ec+)*", kinds):
        yield 'needs a cell tagged "check" after each one tagged "exercise", and none before'


def for_a_class(notebook: Any) -> Any:
    """Give nothing away: no outputs, each conclusion folded, and no word of the answers."""
    notebook.cells = [cell for cell in notebook.cells if not tagged(cell, "answers")]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
        elif tagged(cell, "conclusion"):
            summary = "<summary>What it shows (open this after you have run the cells)</summary>"
            cell.source = f"<details>{summary}\n\n{cell.source}\n\n</details>"
    return notebook


def as_bytes(notebook: Any) -> bytes:
    return (nbformat.writes(notebook) + "\n").encode()


def copies(folder: Path, update: bool) -> tuple[dict[str, bytes], str]:
    """The files that `folder` lacks, and the one to open. `update` adds successors to old ones."""
    lessons, names, files = load(), {}, {}
    for path, notebook in lessons.items():
        edition, own = notebook.metadata.edition, folder / path.name
        successor = own.with_stem(f"{path.stem}-{edition}")
        old = own.exists() and _edition(own) != edition
        names[path.stem] = successor.name if (old and update) or successor.exists() else own.name
        if old and names[path.stem] == path.name:
            print(f"{path.name} is from another release: --update puts the new one beside it")
    for path, notebook in lessons.items():
        if (folder / names[path.stem]).exists():
            print(f"kept   {names[path.stem]}")
            continue
        for cell in notebook.cells:
            cell.source = re.sub(LINK, lambda link: f"({names[link[1]]}", cell.source)
        earlier = list(folder.glob(f"{path.stem}*.ipynb")) if update else []
        for file in sorted(earlier, key=os.path.getmtime):  # the latest attempt wins
            _carry_over(file, notebook)
        files[names[path.stem]] = as_bytes(notebook)
    return files, names[LESSONS[0].stem]


def trust(files: dict[str, bytes]) -> None:
    """Do as `jupyter trust` does for our new copies, so that their stored sliders work unrun."""
    notary = NotebookNotary()
    for name, content in files.items():
        if name.endswith(".ipynb"):
            notary.sign(nbformat.reads(content.decode(), 4))


def _edition(path: Path) -> str | None:
    try:
        return read(path).metadata.get("edition")
    except (OSError, ValueError):
        return None


def _carry_over(earlier: Path, notebook: Any) -> None:
    try:
        old = read(earlier)
    except ValueError as error:
        print(f"carried no answers over, because {error}")
        return
    cells, first = exercises(notebook), next(c for c in notebook.cells if c.cell_type == "code")
    for name, parts in find_answers(old, cells, first.source).items():
        cells[name].source = "\n\n\n".join(parts)
        print(f"carried {name} over from {earlier.name}")
        for cell in notebook.cells:
            if tagged(cell, "check") and name in cell.source:  # it still says "not attempted"
                cell.outputs, cell.execution_count = [], None
    for cell in notebook.cells:
        if tagged(cell, "explanation") and explanation(old):
            cell.source = f"{cell.source.split(':** ')[0]}:** {explanation(old)}"
