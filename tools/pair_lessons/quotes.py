"""Find the sentences of a lesson that quote numbers which its outputs no longer give.

A Markdown cell lists a label for each result that it quotes, in order, under "quotes" in its
metadata. The result is the first number after that label in the outputs of the cell's section. In a
label, "…" skips along a line, and a final "#2" takes the second number.

Any other number in the text must be a setting in the section's code or the set-up, a whole number
under 10, or listed under "given" in the cell's metadata.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Any, NamedTuple

from pair_lessons.cells import code_of, visible
from pair_lessons.given import fingerprint

NUMBER = r"(?<![\w.@])(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?"  # such as 7, 0.25 or 32,768
NOT_A_RESULT = "|".join(
    [
        r"^#+ \d+",  # a section's number
        r"\$\$.*?\$\$",  # a formula
        r"`.*?`",  # code
        r"\]\(.*?\)",  # a link's target
        r"(exercise|lab) \d\.\d",
        r"CC BY 4\.0",
        r"19\d\d\)",  # the year of a source
    ]
)
SENTENCE = r"\S.*?(?:[.?!]\**(?=\s)|$)"  # up to a full stop and a space, or the end of its line
STAMP = "refreshed_code"  # the notebook's metadata holds the `code_stamp` of its last refresh


class Mention(NamedTuple):
    """A number in the text, and the sentence that it is in."""

    number: str
    sentence: str


def stale_text(notebook: Any, name: str) -> list[str]:
    """Lines to print about the lesson called `name`. There are none if its text is up to date."""
    remarks = []
    if notebook.metadata.get(STAMP) != code_stamp(notebook):
        remarks.append(
            f"{name}: its code has changed since the last refresh, so its text may quote old "
            "results. To find out, run `python3 run.py refresh`."
        )
    for sentence, reasons in stale_sentences(notebook).items():
        remarks.append(f'{name}: "{sentence}"')
        remarks.append(f"    {'; '.join(reasons)}")
    return remarks


def code_stamp(notebook: Any) -> str:
    """A short hash of all the code that students see."""
    sources = [visible(cell.source) for cell in code_of(notebook).values()]
    return fingerprint("\n".join(sources))


def stale_sentences(notebook: Any) -> dict[str, list[str]]:
    """Each sentence with a number that its section does not give, and what is wrong with it."""
    stale = defaultdict(list)
    parts = sections(notebook)
    set_up = parts[0]
    for section in parts:
        outputs = "\n".join(shown(cell) for cell in section)
        code = "\n".join(cell.source for cell in set_up + section if cell.cell_type == "code")
        settings = set(re.findall(NUMBER, code))
        for cell in section:
            if cell.cell_type == "markdown":
                for sentence, reason in _stale_in_cell(cell, outputs, settings):
                    stale[sentence].append(reason)
    return dict(stale)


def _stale_in_cell(cell: Any, outputs: str, settings: set[str]) -> Iterator[tuple[str, str]]:
    """Line up the cell's numbers with the results that it should quote, as a diff lines up text.

    Between the numbers that agree lie the stale ones, opposite the results that replace them.
    """
    mentions = _mentions(cell.source)
    written = [mention.number for mention in mentions]
    labels = cell.metadata.get("quotes", [])
    results = [look_up(label, outputs) for label in labels]
    needs_no_output = {*settings, *"0123456789", *cell.metadata.get("given", [])}

    diff = SequenceMatcher(a=results, b=written, autojunk=False)
    for kind, result_start, result_stop, start, stop in diff.get_opcodes():
        if kind == "equal":
            continue
        unquoted = results[result_start:result_stop]
        unmatched = mentions[start:stop]
        suspects = [mention for mention in unmatched if mention.number not in needs_no_output]
        if len(suspects) < len(unquoted):  # an old result looks like a setting or a small number
            suspects = unmatched

        if len(suspects) == len(unquoted) and all(unquoted):
            for mention, result in zip(suspects, unquoted):
                yield mention.sentence, f"{mention.number} is now {result}"
            continue
        for mention in suspects:
            yield mention.sentence, f"{mention.number} does not match this section's outputs"
        if not suspects:
            for label in labels[result_start:result_stop]:
                first_line = cell.source.partition("\n")[0]
                yield first_line, f"this cell does not quote the result after {label!r}"


def _mentions(text: str) -> list[Mention]:
    """The numbers in some Markdown that could be results."""
    # Blanks of the same length leave every sentence in its place.
    prose = re.sub(NOT_A_RESULT, lambda found: " " * len(found[0]), text, flags=re.I | re.S)
    mentions = []
    for found in re.finditer(SENTENCE, text, flags=re.MULTILINE):
        for number in re.findall(NUMBER, prose[found.start() : found.end()]):
            mentions.append(Mention(number, sentence=found[0]))
    return mentions


def look_up(label: str, outputs: str) -> str | None:
    """The number that follows this label in the outputs, or None if there is none."""
    words, _, place = label.partition("#")
    position = int(place or 1)
    start_of_line = ".*?".join(re.escape(piece) for piece in words.split("…"))
    for rest_of_line in re.findall(start_of_line + r"(?!\d)(.*)", outputs):
        means_only = re.sub(r" ± [\d.]+", "", rest_of_line)
        numbers = re.findall(NUMBER, means_only)
        if len(numbers) >= position:
            return numbers[position - 1]
    return None


def shown(cell: Any) -> str:
    """A cell's stored outputs as text. For a figure, that is its alt text."""
    texts = []
    for output in cell.get("outputs", []):
        if "data" in output:
            texts.append(output.data.get("text/plain", ""))
        else:
            texts.append(output.get("text", ""))
    return "\n".join(texts)


def sections(notebook: Any) -> list[list[Any]]:
    """The cells, cut before each `##` heading. The first part is the lesson's set-up."""
    parts: list[list[Any]] = [[]]
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("## "):
            parts.append([])
        parts[-1].append(cell)
    return parts
