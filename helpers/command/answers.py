"""Find a student's answers in a notebook, wherever they are, with the code that they rely on."""

import ast
import dis
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from types import CodeType
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

WRAPPER = r"\A\s*%%(time|capture|prun)\b.*\n"  # cell magics that run the rest of their cell
PROMPT = r"\*\*Your explanation for lab.*?\*\*|\*What did you predict.*?\*"


def read(path: Path) -> Any:
    try:
        notebook = nbformat.reads(path.read_text(encoding="utf-8-sig"), 4)
        for cell in notebook.cells:
            cell.source = cell.source.replace("\r\n", "\n")
        return notebook
    except (ValueError, AttributeError, KeyError, TypeError, nbformat.ValidationError):
        raise ValueError(f"{path.name} is not a notebook that can be read") from None


def tagged(cell: Any, tag: str) -> bool:
    return tag in cell.metadata.get("tags", [])


def body_of(function: Any) -> list[str]:
    """A function's statements, after its docstring if it has one."""
    return list(map(ast.unparse, function.body[ast.get_docstring(function) is not None :]))


def is_stub(node: ast.AST) -> bool:
    """Whether this is a function that, after its docstring, only raises NotImplementedError."""
    if not isinstance(node, ast.FunctionDef):
        return False
    return [line.removesuffix("()") for line in body_of(node)] == ["raise NotImplementedError"]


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
            binds, needs = _names(compile(ast.unparse(node), "cell", "exec"))
            for target in getattr(node, "targets", []):  # table[key] = value changes `table`
                binds |= {n.id for n in [getattr(target, "value", 0)] if isinstance(n, ast.Name)}
            binds |= {"*"} if ast.unparse(node).endswith("import *") else set()
            found.append(
                Statement(cell, first, text, frozenset(binds), frozenset(needs), is_stub(node))
            )
        return found
    except (SyntaxError, ValueError, RecursionError):
        return [Statement(cell, 1, source, frozenset(re.findall(r"(?m)^ *def (\w+)", source)))]


def _names(code: CodeType) -> tuple[set[str], set[str]]:
    """The global names that code binds, and those that it or its inner functions read."""
    steps = list(dis.get_instructions(code))
    needs = {step.argval for step in steps if step.opname in ("LOAD_NAME", "LOAD_GLOBAL")}
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            own, read = _names(inner)
            needs |= read - own
    return {step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")}, needs


def needed_by(own: Iterable[Statement], every: list[Statement], at: int) -> list[Statement]:
    """The other statements that `own` rely on when they are used in cell `at`, in order."""
    taken, todo = set(own), [(at, need) for s in own for need in s.needs | {"*"}]
    while todo:
        horizon, need = todo.pop()
        cells = [s.cell for s in every if need in s.binds]
        # The definition in force at that point; failing that, the next one.
        cell = max((n for n in cells if n <= horizon), default=min(cells, default=None))
        for s in {s for s in every if s.cell == cell and need in s.binds} - taken:
            taken.add(s)
            later = s.text.startswith(("def ", "class ", "@"))  # these look names up when called
            # A statement that changes a value, as `x[0] = 1` does, needs the cell that made it.
            todo += [(at if later else s.cell - (name in s.binds), name) for name in s.needs]
    return sorted(taken - set(own))


def find_answers(notebook: Any, names: Iterable[str], given: str = "") -> dict[str, list[str]]:
    """For each function that was attempted: the statements that it needs, then its cell.

    `given` is code that will have run already, so statements that are in it are left out.
    """
    cells = {n: cell for n, cell in enumerate(notebook.cells) if cell.cell_type == "code"}
    code = {n: re.sub(WRAPPER, "", cell.source) for n, cell in cells.items()}
    ran = {n: cell.get("execution_count") for n, cell in cells.items()}
    every = [s for n, source in code.items() for s in statements(source, n) if not s.stub]
    provided, answers = {s.text for s in statements(given)}, {}
    for name in names:
        if homes := [s.cell for s in every if name in s.binds]:
            checks = [n for n in code if re.search(rf"check\(.*\b{name}\b", code[n])]
            home, last_check = homes[-1], max((ran[n] or 0 for n in checks), default=0)
            if all(ran[n] for n in homes):  # of several attempts, the one that was last checked
                home = max(
                    (n for n in homes if ran[n] <= last_check), key=ran.__getitem__, default=home
                )
            checked = next((n for n in checks if n >= home), home)
            needed = needed_by([s for s in every if s.cell == home], every, checked)
            texts = dict.fromkeys(s.text for s in needed if s.text not in provided)
            answers[name] = [*texts, code[home]]
    return answers


def explanation(notebook: Any) -> str:
    """What the student wrote in the lab's text cell, and in text cells that they put below it."""
    texts, inside = [], False
    for cell in notebook.cells:
        follows = inside and cell.cell_type != "code" and not re.match("#+ ", cell.source)
        if inside := follows or tagged(cell, "explanation") or bool(re.match(PROMPT, cell.source)):
            texts.append(re.sub(PROMPT, "", cell.source))
    return "\n".join(texts).strip()
