"""Run the lessons and store their outputs: `python run.py refresh [NOTEBOOK ...]`."""

import base64
import io
import sys
from pathlib import Path
from typing import Any

import matplotlib.font_manager  # noqa: F401  (builds the font cache, whose notice would be stored)
import nbformat
from nbclient import NotebookClient
from PIL import Image

from pair_lessons.cells import code_of
from pair_lessons.files import LESSONS, write_whole
from pair_lessons.given import RELEASED, given_in
from pair_lessons.lessons import as_bytes
from pair_lessons.quotes import STAMP, code_stamp, stale_text

README_PICTURE = Path(__file__).resolve().parents[1] / "docs/shortcut.png"
README_FIGURES = "draw.neighbours("  # the cells of lesson 1 whose figures make up that picture
GAP_PIXELS = 40


def main(names: list[str]) -> None:
    for path in [Path(name) for name in names] or LESSONS:
        print(f"running {path.name}", flush=True)
        notebook = refresh(path)
        for remark in stale_text(notebook, path.name):
            print(remark, flush=True)


def refresh(path: Path) -> Any:
    """Run a lesson, save it with its new outputs, and return it."""
    before = path.read_bytes()
    notebook = nbformat.reads(before.decode("utf-8"), as_version=4)
    _run(notebook, path)
    notebook.metadata.language_info.pop("version")
    notebook.metadata[STAMP] = code_stamp(notebook)
    if path.read_bytes() != before:
        sys.exit(f"{path.name} was saved while it ran, so it is left as saved. Refresh it again.")
    write_whole(path, as_bytes(notebook))
    if path.resolve() == LESSONS[0]:
        _save_readme_picture(notebook)

    fingerprints = sorted(given_in([notebook]))
    write_whole(RELEASED, ("\n".join(fingerprints) + "\n").encode())
    return notebook


def _run(notebook: Any, path: Path) -> None:
    """Run every cell in a new kernel."""
    client = NotebookClient(
        notebook,
        coalesce_streams=True,
        record_timing=False,
        resources={"metadata": {"path": path.parent}},
    )
    client.execute()


def _save_readme_picture(lesson_1: Any) -> None:
    """Put the lesson's figures of nearest neighbours side by side, unless they were deleted."""
    figures = []
    for cell in code_of(lesson_1).values():
        if README_FIGURES in cell.source:
            png = base64.b64decode(cell.outputs[-1].data["image/png"])
            figures.append(Image.open(io.BytesIO(png)))
    if not figures:
        return

    spacing = figures[0].width + GAP_PIXELS
    width = len(figures) * spacing - GAP_PIXELS
    picture = Image.new("RGB", (width, figures[0].height), "white")
    for index, figure in enumerate(figures):
        picture.paste(figure, (index * spacing, 0))
    picture.save(README_PICTURE, optimize=True)


if __name__ == "__main__":
    main(sys.argv[1:])
