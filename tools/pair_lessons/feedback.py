"""One student's feedback on one lesson, as a web page. No HTML that they typed is kept as HTML."""

import html
import re

import mistune
from jinja2 import Template

from pair_lessons.handins import owner_of
from pair_lessons.jobs import Outcome, Test
from pair_lessons.sheet import Row
from pair_lessons.writing import PICTURE

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Feedback on {{ result.assignment }}</title>
<style>
body { font: 16px/1.5 sans-serif; max-width: 50em; margin: 2em auto; padding: 0 1em }
pre { white-space: pre-wrap } img { max-width: 100% } .advice { white-space: pre-wrap }
blockquote { margin: 0; padding-left: 1em; border-left: 3px solid #ccc }
</style>
<h1>{{ student }}</h1>
<p>{{ result.assignment }}: <b>{{ result.score }} of {{ result.max_score }} points</b>,
from {{ result.file }}
<p>An exercise or a lab earns its points if any answer in your file passes its check, on new cases.
Your explanation is not part of these points: your instructor reads that.
{% for test, outcome in outcomes %}
{% set earned = test.points if outcome.status == "correct" else 0 %}
<h2>{{ test.number }} {{ test.name }}: {{ outcome.status }}
({{ "%g of %g" % (earned, test.points) }})</h2>
{% if outcome.advice %}<p class="advice">{{ advice_as_html(outcome.advice) | safe }}</p>{% endif %}
{% if outcome.details %}<pre>{{ outcome.details }}</pre>{% endif %}
{{ outcome.picture | safe }}
{% endfor %}
<h2>Your explanation</h2>
<blockquote>{{ explanation | safe }}</blockquote>
</html>
"""


def feedback_page(result: Row, outcomes: list[tuple[Test, Outcome]], explanation: str) -> bytes:
    """The page for one hand-in. `explanation` is Markdown, with its pictures inlined."""
    template = Template(PAGE, autoescape=True, trim_blocks=True)
    page = template.render(
        student=result["name"] or owner_of(result["file"]).student,
        result=result,
        outcomes=outcomes,
        advice_as_html=_advice_as_html,
        explanation=_markdown_as_html(explanation or "None was found in the lab's section."),
    )
    return page.encode(errors="replace")


def _advice_as_html(advice: str) -> str:
    """Advice is plain text, except that words between backticks are code."""
    escaped = html.escape(advice)
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escaped)


def _markdown_as_html(text: str) -> str:
    """HTML tags are shown as text, but a picture that was pasted as a tag is still shown."""
    picture_tag = rf"<img [^>]*?({PICTURE})[^>]*>"
    markdown = re.sub(picture_tag, r"![A picture](\1)", text)
    render = mistune.create_markdown(escape=True, plugins=["table", "strikethrough"])
    return str(render(markdown))
