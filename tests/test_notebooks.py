"""The stored lessons: nbval has something to compare, and the prose agrees with it."""

import ast
import re
import shutil
import subprocess
import sys
from subprocess import PIPE

import nbformat
import pytest
from lessons import LESSONS, ROOT, code_cells, read

from helpers.command.answers import statements

each_lesson = pytest.mark.parametrize("number", [1, 2, 3])
REFRESH = "store clean outputs with `python run.py refresh`"
NUMBER = r"(?<![\w.])(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?%?"
NOT_A_RESULT = r"(?is)\$\$.*?\$\$|`.*?`|\]\(.*?\)|exercise \d\.\d|CC BY 4\.0|19\d\d\)|## \d\."


def shown(cell):
    return "\n".join(o.get("text") or o.data["text/plain"] for o in cell.outputs)


def unsupported_numbers(notebook):
    """Numbers in the prose that are nowhere in their own section's outputs or settings.

    The recap may quote any section. Whole numbers under 10 pass, and so do the published figures
    and the examples that a cell's metadata lists under "given".
    """
    sections, missing = [[]], []
    for cell in notebook.cells:
        if cell.cell_type == "code":
            sections[-1].append(cell)
            continue
        first, *later = re.split(r"(?m)^(?=## )", cell.source)
        for index, text in enumerate([first, *later]):
            sections += [[]] * bool(index)
            sections[-1].append(nbformat.v4.new_markdown_cell(text, metadata=cell.metadata))
    for section in sections:
        code = [cell for cell in section if cell.cell_type == "code"]
        if section[0].source.startswith("## Recap"):
            code = code_cells(notebook)
        known = set(re.findall(NUMBER, "\n".join(f"{c.source}\n{shown(c)}" for c in code)))
        for cell in section:
            if cell.cell_type == "markdown":
                quoted = set(re.findall(NUMBER, re.sub(NOT_A_RESULT, " ", cell.source)))
                missing += quoted - known - set("0123456789") - set(cell.metadata.get("given", []))
    return missing


@each_lesson
def test_numbers_in_the_prose_are_computed(number):
    assert unsupported_numbers(read(number)) == []


def test_a_drifted_number_is_noticed():
    notebook = read(2)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = cell.source.replace("84.7 to 80.8", "84.7 to 80.9")
    assert unsupported_numbers(notebook) == ["80.9"]


@each_lesson
def test_every_cell_was_run_in_order_and_none_is_exempt(number):
    notebook = read(number)
    nbformat.validate(notebook)
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1)), REFRESH
    assert "widgets" not in notebook.metadata, REFRESH
    for cell in cells:
        assert not re.search("(?i)nbval|pytest_validate|sys\\.path", cell.source)
        assert set(cell.metadata.get("tags", [])) <= {"exercise", "check"}
        assert all(o.output_type != "error" and o.get("name") != "stderr" for o in cell.outputs)


@each_lesson
def test_every_figure_is_stored_with_alt_text_and_no_dead_widget(number):
    bundles = [o.data for cell in code_cells(read(number)) for o in cell.outputs if "data" in o]
    figures = [bundle for bundle in bundles if "image/png" in bundle]
    assert len(figures) >= 10
    assert all(re.search(r'<img src="data:[^"]+" alt="[^"]{40}', f["text/html"]) for f in figures)
    assert not any("widget" in kind for bundle in bundles for kind in bundle), REFRESH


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


def test_each_lesson_is_small_enough_for_github_to_show():
    assert max(path.stat().st_size for path in LESSONS) < 2_000_000


@each_lesson
def test_no_variable_has_a_name_that_a_student_might_import(number):
    modules = {*sys.stdlib_module_names, "norm", "exp", "log", "sqrt", "isqrt", "inf", "choice"}
    modules |= {"product", "combinations", "deque", "softmax", "mean", "sample", "shuffle", "count"}
    bound = {
        name for c in code_cells(read(number)) for s in statements(c.source) for name in s.binds
    }
    assert bound & modules == set()


@each_lesson
def test_only_oracles_read_the_hidden_labels(number):
    for cell in code_cells(read(number)):
        for function in ast.parse(cell.source).body:
            arguments = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
            is_rule = "batch" in arguments or {"size", "rng"} <= arguments
            reads = any(
                isinstance(node, ast.Attribute) and "labels" in node.attr
                for node in ast.walk(function)
            )
            assert not (is_rule and reads) or function.name.startswith("oracle")


@each_lesson
def test_links_between_lessons_lead_somewhere(number):
    prose = "\n".join(cell.source for cell in read(number).cells)
    targets = set(re.findall(r"\]\((\w+\.ipynb)", prose))
    assert targets and targets <= {path.name for path in LESSONS}


def test_the_stored_outputs_hold_the_reference_results():
    expected = {
        1: "0.815 0.720 2.940 2.968 6.2% 12% 69%",
        2: "0.088 0.479 0.545 0.628 0.631 1.448 6.4% 1.008 1.422 1.205 19.7% 31,125 92% 90.4% "
        "1.602 6,125 2.6% 2,016 7,528 27% 9.1% 5.2% 14.0% 0.050 13%",
        3: "56 992 65,280 4,095 16,773,120 78.9% 99.9% 0.7437 0.3133 0.6931",
    }
    for number, results in expected.items():
        outputs = "\n".join(map(shown, code_cells(read(number))))
        assert set(results.split()) <= set(re.findall(NUMBER, outputs))
