"""One student's feedback on one lesson, as a web page. All that they typed stays text."""

import re

from jinja2 import Template

from pair_lessons.replay import Outcome, Test
from pair_lessons.sheet import Mark
from pair_lessons.writing import PICTURE

PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Feedback on {{ mark.assignment }}</title>
<style>
body { font: 16px/1.5 sans-serif; max-width: 50em; margin: 2em auto; padding: 0 1em }
pre { white-space: pre-wrap } img { max-width: 100% } .words { white-space: pre-wrap }
</style>
<h1>{{ mark.name or mark.student_id }}</h1>
<p>{{ mark.assignment }}: <b>{{ "%g of %g" % (mark.score, mark.max_score) }}</b>,
from {{ mark.file }}
{% for test, outcome in results %}
<h2>{{ test.number }} {{ test.name }}: {{ outcome.status }}</h2>
{% if outcome.advice %}<p class="words">{{ outcome.advice }}</p>{% endif %}
{% if outcome.details %}<pre>{{ outcome.details }}</pre>{% endif %}
{{ outcome.picture | safe }}
{% endfor %}
<h2>Your explanation</h2>
{% for part in written %}
{% if loop.index is even %}<img src="{{ part }}" alt="A picture from your explanation">
{% else %}<p class="words">{{ part }}</p>{% endif %}
{% endfor %}
{% if errors %}<h2>Lines that did not run</h2>{% endif %}
{% for code, error in errors.items() %}
<pre>{{ code | truncate(300) }}</pre><p>{{ error }}</p>{% endfor %}
</html>
"""


def feedback_page(
    mark: Mark, results: list[tuple[Test, Outcome]], written: str, errors: dict[str, str]
) -> bytes:
    bare = re.sub(rf"!\[[^\]]*\]\(({PICTURE})\)|<img [^>]*?({PICTURE})[^>]*>", r"\1\2", written)
    parts = re.split(f"({PICTURE})", bare or "None was found in the lab's section.")
    page = Template(PAGE, autoescape=True, trim_blocks=True)
    return page.render(mark=mark, results=results, written=parts, errors=errors).encode(
        errors="replace"
    )
