"""The one-file lessons, alone in a folder, with only the packages that Colab publishes."""

import json
import os
import subprocess
import sys

import nbformat
import pytest
from lessons import LESSONS, ROOT, code_cells, read, solutions
from nbclient import NotebookClient
from prose import shown
from servers import BIN

COLAB = (
    "numpy==2.1.3 matplotlib==3.10.0 ipywidgets==7.7.1 widgetsnbextension==3.6.10 ipython==7.34.0 "
    "ipykernel==6.17.1 jupyter_client==7.4.9 traitlets==5.7.1 pillow==11.3.0 threadpoolctl"
)
MOVE = """
import gc
from helpers.draw.sliders import Slider
(slider,) = [thing for thing in gc.get_objects() if isinstance(thing, Slider)]
slider.control.index = 0
"""


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    home = tmp_path_factory.mktemp("colab")
    subprocess.run([BIN / "pair-lessons", home / "out", "--standalone"], check=True)
    subprocess.run([sys.executable, "-m", "venv", home / "env"], check=True)
    subprocess.run([home / "env/bin/pip", "install", "-q", *COLAB.split()], check=True)
    command = [str(home / "env/bin/python"), "-I", "-m", "ipykernel", "-f", "{connection_file}"]
    (home / "kernels/colab").mkdir(parents=True)
    (home / "kernels/colab/kernel.json").write_text(
        json.dumps({"argv": command, "display_name": ""})
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "JUPYTER_PATH", str(home))
        yield home


def run(colab, notebook, empty):
    NotebookClient(notebook, kernel_name="colab", resources={"metadata": {"path": empty}}).execute()
    assert not any(o.get("name") == "stderr" for cell in code_cells(notebook) for o in cell.outputs)
    return code_cells(notebook)[1:]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_lesson_runs_alone_and_its_slider_moves(colab, number, tmp_path):
    notebook = nbformat.read(colab / "out" / LESSONS[number - 1].name, 4)
    lab = [name for name in solutions() if name.startswith("choose_")][number - 1]
    answer = (ROOT / f"notebooks/solutions/{LESSONS[number - 1].stem}.py").read_text()
    notebook.cells += map(
        nbformat.v4.new_code_cell, [MOVE, f"{answer}\ncheck('{number}.5', {lab})"]
    )
    *cells, _, verdict = run(colab, notebook, tmp_path)
    for cell, stored in zip(cells, code_cells(read(number)), strict=True):
        same = shown(cell).replace("\n", "") == shown(stored).replace("\n", "")
        assert same == ("draw.slider" not in cell.source), cell.source
    assert "correct" in shown(verdict) and "<img" in verdict.outputs[-1].data["text/html"]


def test_without_ipywidgets_a_slider_is_a_still(colab, tmp_path):
    notebook = nbformat.read(colab / "out" / LESSONS[2].name, 4)
    unpack, setup, *rest = code_cells(notebook)
    setup.source = f"import sys\nsys.modules['ipywidgets'] = None\n{setup.source}"
    notebook.cells = [unpack, setup, *(cell for cell in rest if "draw.slider" in cell.source)]
    (still,) = run(colab, notebook, tmp_path)[-1].outputs
    assert "image/png" in still.data


def test_installing_there_keeps_numpy_and_matplotlib(colab):
    pip = [colab / "env/bin/pip", "install", "--dry-run", "-q", "--report", "-", ROOT]
    added = {p["metadata"]["name"] for p in json.loads(subprocess.check_output(pip))["install"]}
    assert "pair-lessons" in added and not added & {"numpy", "matplotlib"}
