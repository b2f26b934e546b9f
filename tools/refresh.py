"""Run the lessons and store their outputs: `python run.py refresh [NOTEBOOK ...]`."""

import base64
import sys
from pathlib import Path

import matplotlib.font_manager  # noqa: F401  (builds the font cache, whose notice would be stored)
import nbformat
from nbclient import NotebookClient

from helpers.command.files import LESSONS

ROOT = Path(__file__).resolve().parents[1]


def signature_figure():
    """The README's picture: the first figure of lesson 2, as stored."""
    cells = nbformat.read(LESSONS[1], 4).cells
    bundles = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    return base64.b64decode(next(b["image/png"] for b in bundles if "image/png" in b))


def refresh(path):
    before = path.read_bytes()
    notebook = nbformat.reads(before.decode("utf-8"), 4)
    NotebookClient(
        notebook,
        coalesce_streams=True,
        record_timing=False,
        store_widget_state=False,
        resources={"metadata": {"path": path.parent}},
    ).execute()
    # A stored widget has no kernel behind it, and would hide its still picture.
    notebook.metadata.pop("widgets", None)
    notebook.metadata.language_info.pop("version")
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    if path.read_bytes() != before:
        sys.exit(f"{path.name} was saved while it ran, so it is left as saved. Refresh it again.")
    draft = path.with_suffix(".tmp")
    nbformat.write(notebook, draft)
    draft.replace(path)


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or LESSONS:
        print(f"running {path.name}", flush=True)
        refresh(path)
    (ROOT / "docs/overlap-zone.png").write_bytes(signature_figure())
