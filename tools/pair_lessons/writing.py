"""Find what a student wrote: their name, and their explanation of the lab.

In both, `given` has the fingerprint of each line that the course wrote.
"""

import re
from typing import Any

from pair_lessons.cells import tagged, text_cells
from pair_lessons.given import SIGNPOST, fingerprint

NAME_LINE = r"(?s)Your name and student number:(?P<typed>.*)"
LAB_HEADING = r"(?i)#+ .*\blab \d\.\d"
# The lab's prompt is a label, a question, and a placeholder.
LABEL = r"\*\*Your explanation for lab.*?\*\*"
QUESTION = r"What did you predict, what happened, and why\?"
PLACEHOLDER = r"Write here\."
PICTURE = r"data:image/[\w.+-]+;base64,[\w+/=]+"


def name_in(notebook: Any, given: set[str]) -> str:
    """The name typed after the name line's label, or else in a text cell added below it."""
    texts = [cell.source for cell in text_cells(notebook)]
    for index, text in enumerate(texts):
        name_line = re.search(NAME_LINE, text)
        if not name_line:
            continue
        name = name_line["typed"].strip("* \n")
        if not name and index + 1 < len(texts):
            name = _unless_given(texts[index + 1], given)
        words = name.replace("**", "").split()
        return " ".join(words)
    return ""


def _unless_given(text: str, given: set[str]) -> str:
    """A cell's text, or "" if it starts with a line of the lesson's."""
    first_line = text.partition("\n")[0]
    return "" if fingerprint(first_line) in given else text


def explanation(notebook: Any, given: set[str]) -> str:
    """All the text that the student added in the lab's section, with its pictures inlined.

    That section begins at the lab's prompt, or at any heading that names the lab. It ends at the
    lesson's next section heading. A student's own headings do not end it.
    """
    texts = []
    in_lab = False
    for cell in notebook.cells:
        lines = _lines_of_text(cell)
        if lines and is_prompt(cell):
            in_lab = True

        students_lines = []
        for line in lines:
            is_the_lessons = line.strip() != "" and fingerprint(line) in given
            if re.match(LAB_HEADING, line):
                in_lab = True
            elif is_the_lessons and line.startswith("## "):
                in_lab = False
            if in_lab and not is_the_lessons:
                students_lines.append(line)

        text = _without_prompt("\n".join(students_lines))
        if text:
            texts.append(_with_pictures_inlined(text, cell.get("attachments", {})))
    return "\n\n".join(texts)


def is_prompt(cell: Any) -> bool:
    """Whether this is the cell that asks for the explanation."""
    return tagged(cell, "explanation") or re.search(LABEL, cell.source) is not None


def _lines_of_text(cell: Any) -> list[str]:
    """A cell's lines, if it is text. Code counts if it is all comments, or holds the prompt."""
    if tagged(cell, SIGNPOST):
        return []
    lines = cell.source.split("\n")
    if cell.cell_type != "code" or is_prompt(cell) or _are_all_comments(lines):
        return lines
    return []


def _are_all_comments(lines: list[str]) -> bool:
    return all(line.lstrip().startswith("#") for line in lines if line.strip())


def _without_prompt(text: str) -> str:
    text = _without_italics_of_release_0_2(text)
    question = rf"\*?{QUESTION}"  # a student may have deleted the star that closed the italics
    return re.sub(f"{LABEL}|{question}|{PLACEHOLDER}", "", text).strip()


def _without_italics_of_release_0_2(text: str) -> str:
    """Turn "*QUESTION My words.*" into " My words.".

    A student's copy of a lesson from release 0.2 needs this. Its question and placeholder share one
    pair of stars, and students type between them. The closing star would be left in their words.
    """
    closing_star = r"(?<!\s)\*(?!\S)"  # it ends a word, unlike the star in "2 * 3"
    return re.sub(rf"(?s)\*{QUESTION}(?P<words>.*?){closing_star}", r"\g<words>", text)


def _with_pictures_inlined(text: str, attachments: dict[str, dict[str, Any]]) -> str:
    """Replace each link to one of the cell's attachments by a URL that holds the picture."""
    for name, formats in attachments.items():
        for media_type, data in formats.items():
            wrapped = "".join(data)  # a notebook may store it as a list of lines
            base64 = "".join(wrapped.split())
            text = text.replace(f"attachment:{name}", f"data:{media_type};base64,{base64}")
    return text


def without_pictures(text: str) -> str:
    """An explanation for the sheet, where an inlined picture would be pages of noise."""
    return re.sub(PICTURE, "picture: see the feedback", text)
