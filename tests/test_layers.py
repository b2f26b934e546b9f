"""Imports inside the package run one way, from later layers to earlier ones."""

import ast
import subprocess
import sys
from importlib.util import resolve_name

import pytest
from lessons import ROOT

IDEAS = ["clusters", "overlap", "pairs", "negatives", "loss", "batches"]
LAYERS = ["numerics", *IDEAS, "domains", "training", "draw", "exercises", "audits"]
PACKAGE = ROOT / "helpers"


def upward_imports(source, module):
    """What `module` imports from later layers. The package's own names count as the last."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            names += [f"{base}.{alias.name}" for alias in node.names]
    allowed = LAYERS[: LAYERS.index(module.split(".")[1]) + 1]
    parts = {name: f"{name}.".split(".") for name in names}
    return [name for name, p in parts.items() if p[0] == "helpers" and p[1] not in allowed]


def test_everything_in_the_package_is_a_listed_layer():
    found = {path.relative_to(PACKAGE).parts[0] for path in PACKAGE.rglob("*.py")}
    assert {name.removesuffix(".py") for name in found} == {*LAYERS, "__init__"}


def test_no_two_modules_share_a_name():
    names = [path.name for path in PACKAGE.rglob("*.py") if path.name != "__init__.py"]
    assert len(names) == len(set(names))


def test_no_module_imports_from_a_later_layer():
    for path in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
        assert upward_imports(path.read_text(encoding="utf-8"), module) == [], module


@pytest.mark.parametrize(
    "source",
    [
        "from helpers import training",
        "from helpers import Experiment",
        "import helpers",
        "import helpers.draw.charts as c",
        "from ..training.trainer import train",
        "def f():\n    from helpers.draw import table",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert upward_imports(source, "helpers.domains.graph")


def test_importing_helpers_loads_no_presentation_library():
    code = "import helpers, sys; print({'matplotlib', 'IPython'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
