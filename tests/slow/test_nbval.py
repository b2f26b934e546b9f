import shutil
import subprocess
import sys
from subprocess import PIPE

import nbformat
from lessons import ROOT


def test_plain_pytest_compares_text_and_the_numbers_in_figures(tmp_path, pytestconfig):
    """Three cells with stale outputs must fail under this project's settings, in any folder."""
    assert "notebooks" in pytestconfig.getini("testpaths")
    v4, image = nbformat.v4, '<img src="data:image/png;base64,{}" alt="score {}">'

    def html(source, stored):
        source = f"display({{'text/html': {source!r}}}, raw=True)"
        return source, v4.new_output("display_data", {"text/html": stored})

    cells = [
        ("print('6.4%')", v4.new_output("stream", text="6.5%\n")),
        ("print(32)", None),
        html(image.format("AAAA", 85.3), image.format("AAAA", 85.4)),
        html(image.format("AAAA", 85.3), image.format("BBBB", 85.3)),
    ]
    cells = [v4.new_code_cell(s, execution_count=1, outputs=[o] if o else []) for s, o in cells]
    for name in ("pyproject.toml", "conftest.py", "tests/nbval.cfg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    nbformat.write(v4.new_notebook(cells=cells), tmp_path / "tests/stale.ipynb")
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path / "tests", stdout=PIPE)
    assert b"3 failed, 1 passed" in done.stdout
