"""The lessons as they go out: never solved, stamped with their edition, and with answers kept."""

import hashlib
import re
from pathlib import Path
from typing import Any

import nbformat

from helpers.command.answers import find_answers, read, tagged
from helpers.command.files import LESSONS

LINK = r"\((0\d_\w+)\.ipynb"  # from one lesson to another


def exercises(notebook: Any) -> dict[str, Any]:
    """Each exercise's cell, by the name of its function."""
    cells = [cell for cell in notebook.cells if tagged(cell, "exercise")]
    return {
        name: cell for cell in cells for name in re.findall(r"(?m)^def (\w+)", cell.source)[-1:]
    }


def load() -> dict[Path, Any]:
    """The source notebooks. One that has been worked in is refused, so no answer gets out."""
    lessons = {path: read(path) for path in LESSONS}
    for path, notebook in lessons.items():
        checked = re.findall(
            r'(?m)^check\("[\d.]+", (\w+)', "\n".join(c.source for c in notebook.cells)
        )
        if solved := find_answers(notebook, sorted({*exercises(notebook), *checked})):
            raise ValueError(
                f"{path} is the course's source, but holds an answer ({', '.join(solved)}). Copy "
                "it to a folder of your own, then restore it with `git restore notebooks`"
            )
    sources = [cell.source for notebook in lessons.values() for cell in notebook.cells]
    for notebook in lessons.values():
        notebook.metadata.edition = hashlib.sha256(repr(sources).encode()).hexdigest()[:6]
    return lessons


def as_bytes(notebook: Any) -> bytes:
    return (nbformat.writes(notebook) + "\n").encode()


def copies(folder: Path, update: bool) -> tuple[dict[str, bytes], str]:
    """The files that `folder` lacks, and the one to open. `update` adds successors to old ones."""
    lessons, names, files = load(), {}, {}
    for path, notebook in lessons.items():
        successor = f"{path.stem}-{notebook.metadata.edition}.ipynb"
        old = (folder / path.name).exists() and _edition(
            folder / path.name
        ) != notebook.metadata.edition
        names[path.stem] = (
            successor if old and update or (folder / successor).exists() else path.name
        )
        if old and names[path.stem] == path.name:
            print(f"{path.name} is from another release: --update puts the new one beside it")
    for path, notebook in lessons.items():
        if (folder / names[path.stem]).exists():
            print(f"kept   {names[path.stem]}")
            continue
        for cell in notebook.cells:
            cell.source = re.sub(LINK, lambda link: f"({names[link[1]]}", cell.source)
        if update:
            for earlier in sorted(
                folder.glob(f"{path.stem}*.ipynb"), key=lambda p: p.stat().st_mtime
            ):
                _carry_over(earlier, notebook)
        files[names[path.stem]] = as_bytes(notebook)
    return files, names[LESSONS[0].stem]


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
    for name, source in find_answers(old, cells, first.source).items():
        cells[name].source = source
        print(f"carried {name} over from {earlier.name}")
        for cell in notebook.cells:
            if tagged(cell, "check") and name in cell.source:  # it still says "not attempted"
                cell.outputs, cell.execution_count = [], None
