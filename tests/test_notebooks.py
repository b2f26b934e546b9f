"""The stored lessons: nbval has something to compare, and the prose agrees with it."""

import ast
import re
import sys

import nbformat
import pytest
from lessons import LESSONS, code_cells, read
from prose import count_figures, count_words

from pair_lessons.cells import functions_in, statements
from pair_lessons.faults import exercises
from pair_lessons.quotes import NUMBER, sections, shown, stale_sentences, stale_text

each_lesson = pytest.mark.parametrize("number", [1, 2, 3])
REFRESH = "store clean outputs with `python run.py refresh`"


@each_lesson
def test_numbers_in_the_prose_are_computed(number):
    assert stale_text(read(number), f"lesson {number}") == []


@pytest.mark.parametrize("wrong", ["{b} against {a}", "36.0 against {b}", "{a} against 2.17"])
def test_a_swapped_borrowed_or_drifted_number_is_noticed(wrong):
    notebook = read(1)
    (cell,) = [cell for cell in notebook.cells if "the shortcut is gone" in cell.source]
    quoted = re.search(r"(?P<a>[\d.]+) against (?P<b>\d+\.\d+)", cell.source)
    cell.source = cell.source.replace(quoted[0], wrong.format(**quoted.groupdict()))
    stale = stale_sentences(notebook)
    assert stale and all("the shortcut is gone" in sentence for sentence in stale)


def cut_at(heading, cells):
    place = [cell.source.startswith(heading) for cell in cells].index(True)
    return cells[:place], cells[place:]


def test_each_part_of_lesson_1_fits_a_class():
    main, further = cut_at("## Going further", read(1).cells)
    for part in cut_at("## Part two", main):
        assert count_words(part) <= 1700
        assert count_figures(part) <= 10
    assert count_words(further) <= 600


@pytest.mark.parametrize("number", [2, 3])
def test_a_later_lesson_fits_a_class(number):
    cells = read(number).cells
    main, _ = cut_at("## Going further", cells)
    assert count_words(main) <= 2000
    assert count_figures(main) <= 10
    assert count_words(cells) <= 2600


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
    for cell in cells:
        assert not re.search("(?i)nbval|pytest_validate|sys\\.path", cell.source)
        assert set(cell.metadata.get("tags", [])) <= {
            "exercise",
            "check",
            "live",
            "raises-exception",
        }
        assert all(o.output_type != "error" and o.get("name") != "stderr" for o in cell.outputs)


@each_lesson
def test_every_figure_is_stored_with_alt_text(number):
    bundles = [o.data for cell in code_cells(read(number)) for o in cell.outputs if "data" in o]
    figures = [bundle for bundle in bundles if "image/png" in bundle]
    assert len(figures) >= 5
    assert all(re.search(r'<img src="data:[^"]+" alt="[^"]{40}', f["text/html"]) for f in figures)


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
def test_a_function_has_a_name_that_a_student_will_not_reuse(number):
    """A loop variable such as `step` would replace a function of that name."""
    names = {name for cell in code_cells(read(number)) for name in functions_in(cell.source)}
    one_word = {name for name in names if "_" not in name}
    assert one_word <= {"downhill", "recolour"}


@each_lesson
def test_trying_an_exercises_arguments_breaks_no_later_cell(number):
    """A student will type `labels = np.array([0, 1, 1, 2])` to try out `possible_positives`."""
    notebook = read(number)
    stubs = list(exercises(notebook).values())
    tried = set()
    for cell in code_cells(notebook):
        for statement in statements(cell.source):
            assert not statement.needs & tried - loop_variables(statement), statement.text
            tried -= statement.binds
        if cell in stubs:
            arguments = ast.parse(cell.source).body[0].args.args
            tried |= {argument.arg for argument in arguments}


def loop_variables(statement):
    """The names that a `for` statement both sets and reads."""
    return statement.binds if statement.text.startswith("for ") else set()


def secret_oracles(source):
    """The rules in a cell that read hidden labels, and are not named for it."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.FunctionDef | ast.Lambda):
            arguments = {argument.arg for argument in node.args.args}
            is_rule = "batch" in arguments or {"size", "rng"} <= arguments
            words = [getattr(n, "attr", getattr(n, "id", "")) for n in ast.walk(node)]
            name = getattr(node, "name", "a lambda")
            if is_rule and any("labels" in w for w in words) and not name.startswith("oracle"):
                yield name


@each_lesson
def test_only_oracles_read_the_hidden_labels(number):
    assert [name for c in code_cells(read(number)) for name in secret_oracles(c.source)] == []


def test_an_oracle_under_another_name_is_noticed():
    code = "\n".join(cell.source for n in (1, 2) for cell in code_cells(read(n)))
    found = set(secret_oracles(code.replace("oracle_", "")))
    assert found == {"other_topic", "drop_false", "hardest_true", "classmates"}


@each_lesson
def test_exercises_come_in_order_and_next_comes_last(number):
    cells = read(number).cells
    numbers = re.findall(r'(?m)^check\("(.*?)"', "\n".join(cell.source for cell in cells))
    assert numbers == sorted(numbers) and {f"{number}.{n}" for n in range(1, 6)} <= set(numbers)
    assert cells[-1].source.splitlines()[-1].startswith("**Next:**")


@each_lesson
def test_a_main_paths_cells_are_plain(number):
    cells = read(number).cells
    for cell in cells[: [cell.source for cell in cells].index("## Going further")]:
        assert not re.search(r"getattr|baselines\[|Panel|dict\(zip|def same_row", cell.source)


@each_lesson
def test_links_between_lessons_lead_somewhere(number):
    prose = "\n".join(cell.source for cell in read(number).cells)
    targets = set(re.findall(r"\]\((\w+\.ipynb)", prose))
    assert targets and targets <= {path.name for path in LESSONS}


def test_the_stored_outputs_hold_the_reference_results():
    expected = {
        1: "0.815 0.720 2.940 2.968",
        2: "0.088 0.479 0.545 0.628 0.631 1.448 32 6.4 1.008 1.422 1.205 19.7 31,125 92 "
        "1.602 2.6 2,016 7,528",
        3: "7 56 31 992 255 65,280 4,095 16,773,120 78.9 99.9",
    }
    for number, results in expected.items():
        outputs = "\n".join(map(shown, code_cells(read(number))))
        assert set(results.split()) <= set(re.findall(NUMBER, outputs))
