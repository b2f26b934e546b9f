"""Each lesson as one file that carries the helpers, for a hosted notebook."""

import base64
import io
import re
import zipfile
from typing import Any

import nbformat

from pair_lessons.files import HELPERS, PROJECT
from pair_lessons.given import LOCAL_LINK, READY, START
from pair_lessons.lessons import LINK, as_bytes, for_a_class, load

# A traceback quotes the lines around an error. So the packed helpers come first, and the function
# keeps them far from every line that can fail. They are one line, which editors do not wrap.
# Without threadpoolctl, only a variable that is set before NumPy loads can hold it to one thread.
FIRST_CELL = '''\
#@title Start here: run this cell
_packed = """
{packed}
"""


def _unpack(packed):  # the course's helpers travel inside this file
    import atexit, base64, io, os, shutil, sys, tempfile, zipfile
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # more are slower here
    folder = tempfile.mkdtemp(prefix="pair-lessons-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))).extractall(folder)
    sys.path.insert(0, folder)


_unpack(_packed)
{imports}
{ready}'''


def standalone_files() -> dict[str, bytes]:
    """The content of each file to write, by its name."""
    packed = _packed_helpers()
    files = {PROJECT.name: PROJECT.read_bytes()}
    for path, notebook in load().items():
        for_a_class(notebook)
        for cell in notebook.cells:
            cell.source = re.sub(LOCAL_LINK, _unlink_course_file, cell.source)
        _put_helpers_in_first_cell(notebook, packed)
        files[path.name] = as_bytes(notebook)
    return files


def _packed_helpers() -> str:
    """The helpers' code and data, zipped and written as base64."""
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        for path in sorted(HELPERS.rglob("*.*")):
            if path.suffix in (".py", ".js") or path.parent.name == "data":
                name = path.relative_to(HELPERS.parent).as_posix()
                entry = zipfile.ZipInfo(name)  # it has no date, so every export is the same
                archive.writestr(entry, path.read_bytes(), compress_type=zipfile.ZIP_DEFLATED)
    return base64.b64encode(zipped.getvalue()).decode()


def _unlink_course_file(link: re.Match[str]) -> str:
    """Only the words of a link to another file of the course, which will not be beside this one.

    An instructor's link to some other file stays.
    """
    whole_link = link[0]
    if re.search(LINK, whole_link) or whole_link.endswith(f"({PROJECT.name})"):
        return link["words"]
    return whole_link


def _put_helpers_in_first_cell(notebook: Any, packed: str) -> None:
    first = next(cell for cell in notebook.cells if cell.cell_type == "code")
    first.source = FIRST_CELL.format(packed=packed, imports=first.source, ready=READY)
    first.metadata.cellView = "form"  # Colab then shows only its title
    instruction = nbformat.v4.new_markdown_cell(START, id="start")
    notebook.cells.insert(notebook.cells.index(first), instruction)
