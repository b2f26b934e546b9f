"""The one-file lessons, alone in a folder, with only Colab's packages or a bare JupyterLab."""

import json
import os
import subprocess
import sys

import nbformat
import pytest
import threadpoolctl
from lessons import LESSONS, ROOT, code_cells, read, solutions
from nbclient import NotebookClient
from servers import BIN

from pair_lessons.quotes import shown

COLAB = (
    "numpy==2.1.3 matplotlib==3.10.0 ipywidgets==7.7.1 widgetsnbextension==3.6.10 ipython==7.34.0 "
    "ipykernel==6.17.1 jupyter_client==7.4.9 traitlets==5.7.1 pillow==11.3.0"
)


def add_kernel(home, name, packages):
    """A kernel in a new environment, which has these packages and not the course."""
    env = home / name
    subprocess.run([sys.executable, "-m", "venv", env], check=True)
    subprocess.run([env / "bin/pip", "install", "-q", *packages.split()], check=True)
    command = [str(env / "bin/python"), "-I", "-m", "ipykernel", "-f", "{connection_file}"]
    (home / "kernels" / name).mkdir(parents=True)
    specification = json.dumps({"argv": command, "display_name": name})
    (home / "kernels" / name / "kernel.json").write_text(specification)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """It holds the exported lessons in `out`, and the kernels "colab" and "bare"."""
    home = tmp_path_factory.mktemp("standalone")
    subprocess.run([BIN / "pair-lessons", home / "out", "--standalone"], check=True)
    add_kernel(home, "colab", COLAB)
    add_kernel(home, "bare", "jupyterlab numpy matplotlib")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "JUPYTER_PATH", str(home))
        yield home


def exported(home, number):
    return nbformat.read(home / "out" / LESSONS[number - 1].name, 4)


def run(kernel, notebook, empty, **options):
    resources = {"metadata": {"path": empty}}
    NotebookClient(notebook, kernel_name=kernel, resources=resources, **options).execute()
    assert not any(o.get("name") == "stderr" for cell in code_cells(notebook) for o in cell.outputs)
    return code_cells(notebook)


@pytest.mark.parametrize("kernel, number", [("bare", 1), ("colab", 1), ("colab", 2), ("colab", 3)])
def test_a_lesson_runs_alone_from_one_first_step(home, kernel, number, tmp_path):
    notebook = exported(home, number)
    lab = [name for name in solutions() if name.startswith("choose_")][number - 1]
    answer = (ROOT / f"notebooks/solutions/{LESSONS[number - 1].stem}.py").read_text(
        encoding="utf-8"
    )
    notebook.cells.append(nbformat.v4.new_code_cell(f"{answer}\ncheck('{number}.5', {lab})"))
    first, *cells, verdict = run(kernel, notebook, tmp_path)
    assert shown(first).startswith("Ready.") and len(first.source.splitlines()) < 30
    for cell, stored in zip(cells, code_cells(read(number))[1:], strict=True):
        assert shown(cell).replace("\n", "") == shown(stored).replace("\n", ""), cell.source
        assert ("draw.slider" in cell.source) == ("<script>" in str(cell.outputs))
    assert "correct" in shown(verdict) and "<img" in verdict.outputs[-1].data["text/html"]


def test_without_threadpoolctl_numpy_still_works_on_one_thread(home, tmp_path):
    """On a busy computer, a second thread makes a lesson several times slower."""
    notebook = exported(home, 1)
    notebook.cells = code_cells(notebook)[:1]
    source = f"import runpy\nrunpy.run_path({threadpoolctl.__file__!r})['threadpool_info']()"
    notebook.cells.append(nbformat.v4.new_code_cell(source))
    _, libraries = run("bare", notebook, tmp_path)
    assert "'num_threads': 1," in shown(libraries)


DAMAGE = {
    "a missing package": ("import numpy as np", "import absent as np", "ModuleNotFoundError"),
    "a missing helper": ("from helpers import ", "from helpers import absent, ", "ImportError"),
    "damaged data": ('_packed = """\n', '_packed = """\né', "ValueError"),
}


@pytest.mark.parametrize("kernel", ["bare", "colab"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_an_error_in_the_first_cell_does_not_show_the_packed_data(home, kernel, damage, tmp_path):
    old, new, error_name = DAMAGE[damage]
    notebook = exported(home, 1)
    notebook.cells = code_cells(notebook)[:1]
    notebook.cells[0].source = notebook.cells[0].source.replace(old, new, 1)
    (first,) = run(kernel, notebook, tmp_path, allow_errors=True)
    (error,) = first.outputs
    assert error_name in error.ename
    assert len("".join(error.traceback)) < 10_000


def test_installing_in_colab_keeps_numpy_and_matplotlib(home):
    pip = [home / "colab/bin/pip", "install", "--dry-run", "-q", "--report", "-", ROOT]
    added = {p["metadata"]["name"] for p in json.loads(subprocess.check_output(pip))["install"]}
    assert "pair-lessons" in added and not added & {"numpy", "matplotlib"}
