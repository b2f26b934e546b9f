"""The lessons as linked web pages, which need neither Jupyter nor a network."""

import base64
import html
import io
import re
from pathlib import Path
from typing import Any

import nbformat
from jinja2 import DictLoader
from matplotlib import rc_context
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from nbconvert import HTMLExporter

from pair_lessons.cells import tagged
from pair_lessons.files import PACKAGE, PROJECT
from pair_lessons.lessons import LINK, load

NEED_JUPYTER = "check", "live", "answers", "explanation"  # the tags of cells that pages leave out
NOTE = "*Tap a figure to enlarge it. To run cells and do the exercises, use Jupyter.*"
# Jupyter's page, with our style, and without the scripts that it loads from other sites. It turns
# only a code cell's tags into classes, so a conclusion gets its class here.
TEMPLATE = """
{%- extends "lab/index.html.j2" -%}
{%- block html_head_js -%}{%- endblock -%}
{%- block html_head_js_mathjax -%}{%- endblock -%}
{%- block html_head_js_mermaidjs -%}{%- endblock -%}
{%- block html_head_css -%}{{ super() }}<style>{% include "page.css" %}</style>{%- endblock -%}
{%- block markdowncell scoped -%}
{%- if "conclusion" in cell.metadata.get("tags", []) -%}
<div class="celltag_conclusion">{{ super() }}</div>
{%- else -%}{{ super() }}{%- endif -%}
{%- endblock -%}
"""
BAR = """<nav id="bar">
<details id="contents"><summary>Contents</summary><ul>{items}</ul></details>
<label id="switch" hidden><input type="checkbox" role="switch"> Hide the answers</label>
</nav>"""
SECTION_HEADING = r'<h2 id="(?P<id>[^"]*)">(?P<title>.*?)<a class="anchor-link"'


def page_files() -> dict[str, bytes]:
    """The content of each page, by its name. The index is the first lesson again."""
    templates = {"page": TEMPLATE, "page.css": _beside_this_file("page.css")}
    exporter = HTMLExporter(
        extra_loaders=[DictLoader(templates)],
        template_file="page",
        anchor_link_text="#",
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    lessons = load()
    menu = _menu(lessons)
    documents = lessons | {PROJECT: _project_as_notebook()}

    pages = {}
    for path, notebook in documents.items():
        title = _title(notebook)
        _prepare(notebook, menu)
        page, _ = exporter.from_notebook_node(notebook, {"metadata": {"name": title}})
        pages[f"{path.stem}.html"] = _add_controls(page).encode()
    first_page, *_ = pages.values()
    return pages | {"index.html": first_page}


def _beside_this_file(name: str) -> str:
    return (PACKAGE / name).read_text(encoding="utf-8")


def _title(notebook: Any) -> str:
    first_line = notebook.cells[0].source.splitlines()[0]
    return first_line.lstrip("# ")


def _menu(lessons: dict[Path, Any]) -> str:
    """Markdown with a link to each lesson, by its title."""
    links = [f"- [{_title(notebook)}]({path.stem}.html)" for path, notebook in lessons.items()]
    return "\n".join([*links, "", NOTE])


def _project_as_notebook() -> Any:
    cell = nbformat.v4.new_markdown_cell(PROJECT.read_text(encoding="utf-8"), id="project")
    return nbformat.v4.new_notebook(cells=[cell])


def _prepare(notebook: Any, menu: str) -> None:
    """Turn a notebook's cells into those of its page."""
    notebook.cells = [cell for cell in notebook.cells if not _needs_jupyter(cell)]
    _tag_predicted_cells(notebook)
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            text = re.sub(LINK, r"(\g<lesson>.html", cell.source)
            text = text.replace(f"({PROJECT.name})", f"({PROJECT.stem}.html)")
            cell.source = re.sub(r"\$\$(.+?)\$\$", _formula_as_picture, text, flags=re.DOTALL)
    notebook.cells.insert(0, nbformat.v4.new_markdown_cell(menu, id="menu"))


def _needs_jupyter(cell: Any) -> bool:
    return any(tagged(cell, tag) for tag in NEED_JUPYTER)


def _tag_predicted_cells(notebook: Any) -> None:
    """Tag the code between each Predict and its conclusion. page.js can hide those outputs."""
    predicting = False
    for cell in notebook.cells:
        if cell.cell_type == "code":
            if predicting:
                cell.metadata.setdefault("tags", []).append("predicted")
        elif "**Predict:**" in cell.source:
            predicting = True
        elif tagged(cell, "conclusion") or cell.source.startswith("#"):
            predicting = False


def _add_controls(page: str) -> str:
    """Add the bar with the contents and the switch, and the script that works them."""
    items = []
    for heading in re.finditer(SECTION_HEADING, page):
        title = re.sub("<.*?>", "", heading["title"])
        items.append(f'<li><a href="#{heading["id"]}">{title}</a></li>')
    items.append('<li><a href="#top">Top of the page, and other lessons</a></li>')
    bar = BAR.format(items="".join(items))
    script = f"<script>{{\n{_beside_this_file('page.js')}}}</script>"

    # With a tabindex, the keyboard can reach a figure to enlarge it.
    page = re.sub(r'<img(?=[^>]* src="data:image/png)', '<img tabindex="0"', page)
    page = page.replace("<main>", f"{bar}\n<main>", 1)
    before, end_of_body, after = page.rpartition("</body>")
    return before + script + end_of_body + after


def _formula_as_picture(formula: re.Match[str]) -> str:
    """A displayed formula as an HTML picture, with its TeX as the alt text."""
    tex = " ".join(formula[1].split())
    with_large_fractions = tex.replace(r"\frac", r"\dfrac")
    font = FontProperties(size=14, math_fontfamily="cm")
    file = io.BytesIO()
    # With a fixed salt and no date, every export is the same.
    with rc_context({"svg.hashsalt": "fixed"}):
        math_to_image(f"${with_large_fractions}$", file, font, format="svg")
    drawing = re.sub(rb"<dc:date>.*?</dc:date>", b"", file.getvalue())
    source = "data:image/svg+xml;base64," + base64.b64encode(drawing).decode()
    return f'<p style="text-align:center"><img src="{source}" alt="{html.escape(tex)}"></p>'
