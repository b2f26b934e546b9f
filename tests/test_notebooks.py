"""The stored lessons: nbval has something to compare, and the prose agrees with it."""

import ast
import re
import sys

import nbformat
import pytest
from lessons import LESSONS, code_cells, read
from prose import NUMBER, sections, shown, unsupported_numbers

from helpers.command.answers import statements

each_lesson = pytest.mark.parametrize("number", [1, 2, 3])
REFRESH = "store clean outputs with `python run.py refresh`"


@each_lesson
def test_numbers_in_the_prose_are_computed(number):
    assert unsupported_numbers(read(number)) == []


@pytest.mark.parametrize("wrong", ["{b} against {a}", "65.8 against {b}", "{a} against 80.2"])
def test_a_swapped_borrowed_or_drifted_number_is_noticed(wrong):
    notebook = read(1)
    (cell,) = [cell for cell in notebook.cells if "Only mild views beat" in cell.source]
    quoted = re.search(r"(?P<a>[\d.]+) against (?P<b>\d+\.\d)", cell.source)
    cell.source = cell.source.replace(quoted[0], wrong.format(**quoted.groupdict()))
    assert unsupported_numbers(notebook)


@each_lesson
def test_a_lesson_fits_a_class(number):
    def words(cells):
        return sum(len(cell.source.split()) for cell in cells if cell.cell_type == "markdown")

    cells = read(number).cells
    main = cells[: [cell.source for cell in cells].index("## Going further")]
    figures = sum("image/png" in o.get("data", {}) for c in main for o in c.get("outputs", []))
    assert words(main) <= 1800 and words(cells) <= 3000 and figures <= 10


@each_lesson
def test_each_heading_has_its_own_cell_and_each_prediction_a_conclusion_to_fold(number):
    for cell in read(number).cells:
        if cell.cell_type == "markdown" and re.search("(?m)^#", cell.source):
            assert len(cell.source.splitlines()) == 1
        assert "quotes" not in cell.metadata or "conclusion" in cell.metadata.tags
    for section in sections(read(number)):
        kinds = "".join(
            "c"
            if "conclusion" in cell.metadata.get("tags", [])
            else "p" * ("**Predict:**" in cell.source)
            for cell in section
        )
        assert "pp" not in kinds and not kinds.endswith("p"), section[0].source


@each_lesson
def test_every_cell_was_run_in_order_and_none_is_exempt(number):
    notebook = read(number)
    nbformat.validate(notebook)
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1)), REFRESH
    assert "widgets" not in notebook.metadata, REFRESH
    for cell in cells:
        assert not re.search("(?i)nbval|pytest_validate|sys\\.path", cell.source)
        assert set(cell.metadata.get("tags", [])) <= {"exercise", "check", "raises-exception"}
        assert all(o.output_type != "error" and o.get("name") != "stderr" for o in cell.outputs)


@each_lesson
def test_every_figure_is_stored_with_alt_text_and_no_dead_widget(number):
    bundles = [o.data for cell in code_cells(read(number)) for o in cell.outputs if "data" in o]
    figures = [bundle for bundle in bundles if "image/png" in bundle]
    assert len(figures) >= 5
    assert all(re.search(r'<img src="data:[^"]+" alt="[^"]{40}', f["text/html"]) for f in figures)
    assert not any("widget" in kind for bundle in bundles for kind in bundle), REFRESH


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
        1: "0.815 0.720 2.940 2.968",
        2: "0.088 0.479 0.545 0.628 0.631 1.448 32 6.4 1.008 1.422 1.205 19.7 31,125 92 "
        "1.602 2.6 2,016 7,528 9.1 5.2 14.0",
        3: "7 56 31 992 255 65,280 4,095 16,773,120 78.9 99.9 0.7437 0.3133",
    }
    for number, results in expected.items():
        outputs = "\n".join(map(shown, code_cells(read(number))))
        assert set(results.split()) <= set(re.findall(NUMBER, outputs))
