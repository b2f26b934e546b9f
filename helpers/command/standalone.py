"""Each lesson as one file that carries the helpers, for a hosted notebook."""

import base64
import io
import re
import textwrap
import zipfile

import nbformat

from helpers.command.files import HELPERS
from helpers.command.lessons import as_bytes, for_a_class, load

SET_UP = '''\
#@title Run this cell first. It unpacks the course's helpers, and needs no network.
def _unpack(packed):
    import atexit, base64, io, shutil, sys, tempfile, zipfile

    folder = tempfile.mkdtemp(prefix="pair-lessons-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))).extractall(folder)
    sys.path.insert(0, folder)


_unpack("""
{}
""")'''


def standalone_files() -> dict[str, bytes]:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for path in sorted([*HELPERS.rglob("*.py"), *HELPERS.glob("domains/data/*.*")]):
            name = path.relative_to(HELPERS)
            if name.parts[0] not in ("command", "notebooks"):
                entry = zipfile.ZipInfo(f"helpers/{name.as_posix()}")  # undated, so exports agree
                archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)
    source = SET_UP.format(textwrap.fill(base64.b64encode(packed.getvalue()).decode(), 4000))
    folded = {"cellView": "form", "jupyter": {"source_hidden": True}}  # for Colab, and for Jupyter
    files = {}
    for path, notebook in load().items():
        for cell in for_a_class(notebook).cells:  # the other lessons will not be beside it
            cell.source = re.sub(r"\[([^]]+)\]\(0\d_\w+\.ipynb\)", r"\1", cell.source)
        notebook.cells.insert(0, nbformat.v4.new_code_cell(source, id="helpers", metadata=folded))
        files[path.name] = as_bytes(notebook)
    return files
