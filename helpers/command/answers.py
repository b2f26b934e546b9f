"""Find a student's answers in a notebook, wherever they are, with the code that they rely on."""

import ast
import re
import symtable
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager


def read(path: Path) -> Any:
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), 4)
        for cell in notebook.cells:
            cell.source = cell.source.replace("\r\n", "\n")
        return notebook
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError) as error:
        raise ValueError(f"{path.name} is not a notebook that can be read: {error}") from None


def tagged(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def is_stub(node: ast.AST) -> bool:
    """Whether this is a function that, after its docstring, only raises NotImplementedError."""
    if not isinstance(node, ast.FunctionDef):
        return False
    body = node.body[ast.get_docstring(node) is not None :]
    return [ast.unparse(line).removesuffix("()") for line in body] == ["raise NotImplementedError"]


@dataclass(frozen=True, order=True)
class Statement:
    cell: int
    line: int
    text: str
    binds: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    stub: bool = False


def statements(source: str, cell: int = 0) -> list[Statement]:
    """A cell's top-level statements. If it does not parse, it is one that binds its `def`s."""
    try:
        python, found = TransformerManager().transform_cell(source), []
        for node in ast.parse(python).body:
            first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
            text = "\n".join(python.split("\n")[first - 1 : node.end_lineno])
            binds, needs = _names(symtable.symtable(ast.unparse(node), "cell", "exec"))
            for target in getattr(node, "targets", []):  # table[key] = value changes `table`
                binds |= {n.id for n in [getattr(target, "value", 0)] if isinstance(n, ast.Name)}
            binds |= {"*"} if ast.unparse(node).endswith("import *") else set()
            found.append(
                Statement(cell, first, text, frozenset(binds), frozenset(needs), is_stub(node))
            )
        return found
    except (SyntaxError, ValueError):
        return [Statement(cell, 1, source, frozenset(re.findall(r"(?m)^ *def (\w+)", source)))]


def _names(scope: symtable.SymbolTable) -> tuple[set[str], set[str]]:
    """The names that a scope binds, and the global ones that it or its inner scopes read."""
    symbols = scope.get_symbols()
    needs = {s.get_name() for s in symbols if s.is_referenced() and s.is_global()}
    needs = needs.union(*(_names(inner)[1] for inner in scope.get_children()))
    return {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}, needs


def find_answers(notebook: Any, names: Iterable[str], given: str = "") -> dict[str, str]:
    """For each function that was attempted: its last cell, below the statements that it needs.

    `given` is code that will have run already, so statements that are in it are left out.
    """
    code = {n: cell.source for n, cell in enumerate(notebook.cells) if cell.cell_type == "code"}
    every = [s for n, source in code.items() for s in statements(source, n) if not s.stub]
    provided, answers = {s.text for s in statements(given)}, {}
    for name in names:
        home = max((s.cell for s in every if name in s.binds), default=None)
        if home is None:
            continue
        checks = (n for n in code if n >= home and re.search(rf"check\(.*\b{name}\b", code[n]))
        checked = next(checks, home)
        own = {s for s in every if s.cell == home}
        taken, todo = set(own), [(checked, need) for s in own for need in s.needs | {"*"}]
        while todo:
            horizon, need = todo.pop()
            cells = [s.cell for s in every if need in s.binds]
            # The definition in force at that point; failing that, the next one.
            cell = max((n for n in cells if n <= horizon), default=min(cells, default=None))
            for s in {s for s in every if s.cell == cell and need in s.binds} - taken:
                taken.add(s)
                at = checked if s.text.startswith(("def ", "class ", "@")) else s.cell
                todo += [(at, further) for further in s.needs]
        needed = dict.fromkeys(s.text for s in sorted(taken - own) if s.text not in provided)
        answers[name] = "\n\n\n".join([*needed, code[home]])
    return answers
