"""Carry a student's work from an earlier copy of a lesson into the new one. No code is run."""

import ast
import math
import re
from typing import Any

import nbformat

from pair_lessons import cells
from pair_lessons.cells import Statement
from pair_lessons.writing import explanation


def carry_over(old: Any, new: Any, names: dict[str, str], given: set[str]) -> list[str]:
    """Change `new`, whose exercises have `names` by their cells' ids. Says what was carried."""
    carried, code = [], list(cells.code_of(new).values())
    set_up = {s.text for s in cells.statements(code[0].source)}
    for stub, check in zip(code, code[1:]):
        if stub.id not in names:
            continue
        name, call = names[stub.id], cells.check_call(check.source)
        answer, parts = _work_for(old, name, call[1] if call else name, given)
        if parts or answer != name:
            stub.source = "\n\n\n".join(part for part in parts if part not in set_up) or stub.source
            check.source = f'check("{call[1]}", {answer})' if call else check.source
            check.outputs, check.execution_count = [], None  # it still says "not attempted"
            carried.append(name)
        for text in cells.in_a_text_cell(old, name):
            new.cells.insert(new.cells.index(stub), nbformat.v4.new_markdown_cell(text.source))
            carried.append(f"a Markdown cell with {name}, which must become a code cell to run,")
    if written := explanation(old, given):
        for cell in new.cells:
            if cells.tagged(cell, "explanation") and written not in cell.source:
                cell.source = f"{cell.source.removesuffix('Write here.').rstrip()}\n\n{written}"
        carried.append("your explanation")
    return carried


def _work_for(old: Any, name: str, number: str, given: set[str]) -> tuple[str, list[str]]:
    """What the student last checked for an exercise, and the code that it relies on, in order."""
    code = cells.code_of(old)
    every = [s for n, cell in code.items() for s in cells.statements(cell.source, n) if not s.stub]
    own = {s for s in every if cells.fingerprint(code[s.cell].source) not in given}
    checks = cells.last_checks(old, number, given)
    passed = [n for n in checks if cells.verdict_in(code[n], number) == "correct"]
    last = max(passed or checks, default=None)
    answer = name if last is None else _checked_in(code[last].source, number) or name
    limit = math.inf if last is None else code[last].execution_count

    def lateness(s: Statement) -> tuple[bool, int, int]:
        """Of several definitions, the one in force is the last that ran before the check."""
        count = code[s.cell].get("execution_count") or 0
        before = 0 < count < limit or s.cell == last
        return before, count if before else 0, s.cell

    def makers(need: str) -> set[Statement]:
        found = [s for s in every if need in s.binds and (need not in s.needs or _defines(s))]
        home = max(own.intersection(found) or found, key=lateness, default=None)
        return {s for s in found if home and s.cell == home.cell}

    wanted = cells.statements(answer)[0].needs
    taken = homes = {s for need in wanted for s in makers(need) & own}
    if not homes:
        return answer, []
    taken = taken | {s for s in every if s.cell in {home.cell for home in homes}}
    work = {s for s in own if not cells.check_call(s.text)}
    while True:
        more = {s for need in {"*"}.union(*(s.needs for s in taken)) for s in makers(need)}
        # Any use of the student's own variable may fill it, as a loop or `.append` does.
        data = {b for s in taken & own if not _defines(s) for b in s.binds} - wanted
        users = {s for s in work if s.needs & data}
        helpers = {b for s in users if _defines(s) for b in s.binds} - wanted
        more |= {s for s in users if not _defines(s)}
        more |= {s for s in work if s.needs & helpers and not s.binds}
        if more <= taken:
            break
        taken |= more
    whole = {home.cell for home in homes}  # the answer's cell keeps its comments
    parts = [
        re.sub(cells.WRAPPER, "", code[s.cell].source) if s.cell in whole else s.text
        for s in sorted(taken)
    ]
    return answer, list(dict.fromkeys(parts))


def _defines(statement: Statement) -> bool:
    return statement.text.startswith(("def ", "class ", "@", "import ", "from "))


def _checked_in(source: str, number: str) -> str:
    """The second argument of the cell's last `check` of this exercise."""
    try:
        tree = ast.parse("\n".join(statement.text for statement in cells.statements(source)))
    except SyntaxError:
        return ""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call) and len(node.args) > 1]
    calls = [call for call in calls if ast.unparse(call.args[0]).strip("'") == number]
    return ast.unparse(max(calls, key=lambda call: call.lineno).args[1]) if calls else ""
