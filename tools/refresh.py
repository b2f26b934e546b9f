"""Run the lessons and store their outputs: `python run.py refresh [NOTEBOOK ...]`."""

import sys
from pathlib import Path
from typing import Any

import matplotlib.font_manager  # noqa: F401  (builds the font cache, whose notice would be stored)
import nbformat
from nbclient import NotebookClient

from pair_lessons.files import LESSONS, write_whole
from pair_lessons.given import RELEASED, given_in
from pair_lessons.lessons import as_bytes
from pair_lessons.quotes import STAMP, code_stamp, stale_text

FILM = Path(__file__).resolve().parents[1] / "docs/moving-points.gif"

# Run after lesson 1, in its kernel: the README's moving picture is that lesson's slider, playing.
RECORD_FILM = """
import io
from PIL import Image

frames = []
for n in [*range(0, 60, 3), *range(60, 201, 10)]:
    still = Image.open(io.BytesIO(at_step(n).png))
    frames.append(still.convert("RGB").resize((800, 495)))

palette = frames[10].quantize(colors=48, method=Image.Quantize.MAXCOVERAGE, kmeans=3)
first, *rest = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
milliseconds = [120] * len(frames)
milliseconds[0] = 1200
milliseconds[-1] = 2500
first.save({path!r}, save_all=True, append_images=rest, duration=milliseconds, loop=0)
"""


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

    fingerprints = sorted(given_in([notebook]))
    write_whole(RELEASED, ("\n".join(fingerprints) + "\n").encode())
    return notebook


def _run(notebook: Any, path: Path) -> None:
    """Run every cell in a new kernel. After lesson 1, record the film too."""
    lesson_cells = list(notebook.cells)
    has_slider = any("def at_step(" in cell.source for cell in lesson_cells)
    if path.resolve() == LESSONS[0] and has_slider:
        notebook.cells.append(nbformat.v4.new_code_cell(RECORD_FILM.format(path=str(FILM))))
    client = NotebookClient(
        notebook,
        coalesce_streams=True,
        record_timing=False,
        resources={"metadata": {"path": path.parent}},
    )
    client.execute()
    del notebook.cells[len(lesson_cells) :]


if __name__ == "__main__":
    main(sys.argv[1:])
