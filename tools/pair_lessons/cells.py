"""Read a notebook: its cells, their statements, and its checks. No code is run."""

import ast
import re
import symtable
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

# A first line such as `%%time`. These cell magics run the rest of their cell as ordinary Python.
WRAPPING_MAGIC = r"\A\s*%%(time|capture|prun)\b.*\n"
HIDDEN_TESTS = (
    r"(?ims)^[ \t]*#+ *BEGIN HIDDEN TESTS"
    r".*?"
    r"(^[ \t]*#+ *END HIDDEN TESTS[^\n]*\n?|\Z)"  # with no end mark, the rest of the cell is hidden
)
CHECK_CALL = (
    r"(?m)^[^#\n]*"  # the call is not in a comment
    r"""\bcheck\(\s*["']?(?P<number>[\w.]+)["']?\s*,"""
)
STUB_BODIES = (["raise NotImplementedError"], ["raise NotImplementedError()"])
ANY_NAME = "*"  # what `from module import *` is said to bind


# Notebooks and cells


def read(path: Path) -> Any:
    """The notebook in a file, with Windows line endings made plain."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        notebook = nbformat.reads(text, as_version=4)
        for cell in notebook.cells:
            cell.source = cell.source.replace("\r\n", "\n")
        return notebook
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError):
        raise ValueError(f"{path.name} is not a notebook that can be read") from None


def tagged(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def code_of(notebook: Any) -> dict[int, Any]:
    """The code cells, by their index in the notebook."""
    return {index: cell for index, cell in enumerate(notebook.cells) if cell.cell_type == "code"}


def text_cells(notebook: Any) -> list[Any]:
    """The Markdown and raw cells."""
    return [cell for cell in notebook.cells if cell.cell_type != "code"]


def visible(source: str) -> str:
    """A cell as students get it, without an instructor's hidden tests."""
    return re.sub(HIDDEN_TESTS, "", source).rstrip()


def lesson_of(notebook: Any, exercises: dict[str, set[str]]) -> str | None:
    """The lesson whose exercises a notebook mentions most, or None if it mentions none.

    `exercises` has the names of each lesson's exercises. The file's name is no guide, since a
    student may have changed it.
    """
    words = set()
    for cell in notebook.cells:
        words.update(re.findall(r"\w+", cell.source))
    mentions = {lesson: len(words & names) for lesson, names in exercises.items()}
    if not any(mentions.values()):
        return None
    return max(mentions, key=lambda lesson: mentions[lesson])


def is_defined_in_a_text_cell(notebook: Any, function_name: str) -> bool:
    """Whether a Markdown or raw cell defines this function. Such a definition never runs."""
    definition = rf"\bdef {re.escape(function_name)}\("
    return any(re.search(definition, cell.source) for cell in text_cells(notebook))


# Functions and checks


def functions_in(source: str) -> list[str]:
    """The names of a cell's top-level functions. The cell need not be valid Python."""
    return re.findall(r"(?m)^def (\w+)", source)


def body_of(function: Any) -> list[str]:
    """The source of each statement in a parsed function, less its docstring."""
    body = function.body
    if ast.get_docstring(function) is not None:
        body = body[1:]
    return [ast.unparse(node) for node in body]


def checked_exercise(source: str) -> str:
    """The exercise's number in the first call of `check`, such as "3.2", or "" if there is none."""
    call = re.search(CHECK_CALL, source)
    return call["number"] if call else ""


def starts_with_check(source: str) -> bool:
    """Whether the first thing in this code is a call of `check` for an exercise."""
    return source.startswith("check(") and checked_exercise(source) != ""


# Statements


@dataclass(frozen=True, order=True)
class Statement:
    """A top-level statement of a cell. Statements sort in the notebook's order."""

    cell: int
    line: int
    text: str
    binds: frozenset[str] = frozenset()  # the global names that it defines
    needs: frozenset[str] = frozenset()  # the global names that it reads
    stub: bool = False  # whether it defines a function that only raises NotImplementedError

    @property
    def is_definition(self) -> bool:
        """Whether it only defines a function or imports something, and so is quick to run."""
        return self.text.startswith(("def ", "import ", "from "))


def statements(source: str, cell: int = 0) -> list[Statement]:
    """A cell's top-level statements, with IPython's own syntax turned into Python.

    A cell that does not parse is returned as one statement, which binds the functions in it.
    """
    unwrapped = re.sub(WRAPPING_MAGIC, "", source)
    try:
        python = TransformerManager().transform_cell(unwrapped)
        return [_statement(node, python, cell) for node in ast.parse(python).body]
    except (SyntaxError, ValueError, RecursionError):
        return [Statement(cell, line=1, text=source, binds=frozenset(functions_in(source)))]


def _statement(node: ast.stmt, python: str, cell: int) -> Statement:
    """The statement for one node of the parsed cell `python`."""
    text = _text_of(node, python)
    scope = symtable.symtable(text, filename="cell", compile_type="exec")
    binds = _names_bound(scope, text)
    # `total += 1` reads `total`, but the symbol table lists it only as assigned.
    needs = _names_read(scope) | (binds & _names_updated(node))
    is_stub = isinstance(node, ast.FunctionDef) and body_of(node) in STUB_BODIES
    return Statement(
        cell,
        line=node.lineno,
        text=text,
        binds=frozenset(binds),
        needs=frozenset(name for name in needs if not _is_the_compilers(name)),
        stub=is_stub,
    )


def _text_of(node: ast.stmt, python: str) -> str:
    """A node's source with its decorators, which `get_source_segment` leaves out."""
    decorators = getattr(node, "decorator_list", [])
    lines = [f"@{ast.unparse(decorator)}" for decorator in decorators]
    lines.append(ast.get_source_segment(python, node) or "")
    return "\n".join(lines)


def _names_bound(scope: symtable.SymbolTable, text: str) -> set[str]:
    names = set()
    for symbol in scope.get_symbols():
        if symbol.is_assigned() or symbol.is_imported():
            names.add(symbol.get_name())
    if re.fullmatch(r"from \S+ import \*", text):
        names.add(ANY_NAME)
    return names


def _names_read(scope: symtable.SymbolTable) -> set[str]:
    """The global names that a statement reads, at its top level or in any function within it."""
    names = {symbol.get_name() for symbol in scope.get_symbols() if symbol.is_referenced()}
    for inner_scope in _scopes_within(scope):
        for symbol in inner_scope.get_symbols():
            if symbol.is_referenced() and _is_global(symbol):
                names.add(symbol.get_name())
    return names


def _scopes_within(scope: symtable.SymbolTable) -> Iterator[symtable.SymbolTable]:
    for child in scope.get_children():
        yield child
        yield from _scopes_within(child)


def _is_global(symbol: symtable.Symbol) -> bool:
    """Like `Symbol.is_global`, which mistakes a function named `top` for the top level."""
    if symbol.is_declared_global():
        return True
    is_local = symbol.is_parameter() or symbol.is_assigned() or symbol.is_imported()
    return not is_local and not symbol.is_free()


def _names_updated(node: ast.stmt) -> set[str]:
    """The targets of `+=` and its kind."""
    updates = [inner for inner in ast.walk(node) if isinstance(inner, ast.AugAssign)]
    return {ast.unparse(update.target) for update in updates}


def _is_the_compilers(name: str) -> bool:
    """Whether Python itself made up this name, as it does `__class__` and `.0`."""
    return name.startswith(("__", "."))
