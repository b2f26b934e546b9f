from pair_lessons import jobs
from pair_lessons.feedback import feedback_page
from pair_lessons.sheet import BLANK

RESULT = BLANK | {"file": "ana.ipynb", "assignment": "lesson3", "score": "0", "max_score": "2"}


def page(explanation="", advice=""):
    outcomes = [(jobs.Test("f", "3.2", "", 2), jobs.Outcome("not yet", advice=advice))]
    return feedback_page(RESULT, outcomes, explanation).decode()


def test_it_says_what_the_points_are_for():
    assert "earns its points if" in page() and "(0 of 2)" in page()


def test_markdown_is_rendered():
    shown = page("It **rose**.\n\n- one\n- two", advice="Use `a < b`.")
    assert "<strong>rose</strong>" in shown and "<li>two</li>" in shown
    assert "<code>a &lt; b</code>" in shown


def test_typed_html_and_scripts_stay_text():
    shown = page("<script>1</script>\n\n[x](javascript:alert(1))", advice="<i>")
    assert "<script>" not in shown and "&lt;script&gt;" in shown
    assert 'href="javascript:' not in shown and "<i>" not in shown


def test_a_pasted_picture_is_shown_in_either_form():
    shown = page('![a](data:image/png;base64,AAAA) <img width=9 src="data:image/png;base64,BBBB">')
    assert shown.count('<img src="data:image/png;base64,') == 2
