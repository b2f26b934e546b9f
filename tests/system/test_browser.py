"""The lessons as a student meets them, in JupyterLab and as exported pages."""

import re
import subprocess

import nbformat
import pytest
from lessons import LESSONS, code_cells, read
from playwright.sync_api import expect
from servers import BIN, browser, lab, run_all, wait_for, wait_until_ready

LOADED = (
    "images => images.filter(image => image.naturalWidth > 100 && image.alt.length > 20).length"
)
CLIPPED = """parts => parts.filter(part => {
    for (let box = part.parentElement; box; box = box.parentElement)
        if (part.getBoundingClientRect().right > box.getBoundingClientRect().right + 0.5)
            return true
}).map(part => part.outerHTML.slice(0, 60))"""
BROKEN_NUMBERS = r"""parts => parts.flatMap(part => [...part.childNodes].flatMap(node =>
    [...(node.data || "").matchAll(/\d[\d.,]*\d/g)].filter(found => {
        const range = new Range()
        range.setStart(node, found.index), range.setEnd(node, found.index + found[0].length)
        return range.getClientRects().length > 1
    }).map(found => found[0])))"""


@pytest.fixture(scope="module")
def chromium():
    with browser() as chromium:
        yield chromium


@pytest.fixture
def open_in_lab(chromium, tmp_path):
    folder = tmp_path / "leçons de Zoé"
    with lab([BIN / "pair-lessons", folder], tmp_path / "home") as server:
        page = chromium.new_page(viewport={"width": 1400, "height": 1000})

        def open_notebook(name, notebook=None):
            if notebook:
                nbformat.write(notebook, folder / name)
            page.goto(
                f"http://127.0.0.1:{server['port']}/lab/tree/{name}?reset&token={server['token']}"
            )
            wait_until_ready(page)
            return page

        yield open_notebook
        page.close()


def count_figures_and_formulas(number):
    notebook = read(number)
    figures = sum("image/png" in o.get("data", {}) for c in code_cells(notebook) for o in c.outputs)
    return figures, sum(cell.source.count("$$") for cell in notebook.cells) // 2


@pytest.mark.parametrize("number", [1, 2, 3])
def test_read_then_run_then_move_the_slider(open_in_lab, number):
    page, (figures, formulas) = (
        open_in_lab(LESSONS[number - 1].name),
        count_figures_and_formulas(number),
    )
    cells = page.locator(".jp-Notebook .jp-Cell")
    expect(cells).to_have_count(len(read(number).cells), timeout=30_000)
    for cell in cells.all():
        cell.scroll_into_view_if_needed()
    images = page.locator(".jp-OutputArea img")
    expect(images).to_have_count(figures)
    assert images.evaluate_all(LOADED) == figures
    expect(page.locator(".jp-MarkdownCell mjx-container")).to_have_count(formulas)
    expect(page.locator("mjx-merror")).to_have_count(0)

    assert_the_slider_works(page)  # as stored, before any cell has run

    run_all(page, len(code_cells(read(number))))
    assert_the_slider_works(page)
    expect(images).to_have_count(figures)


def test_a_traceback_shows_the_students_code_with_no_colour_codes(open_in_lab):
    notebook = read(1)
    notebook.cells[1:] = [nbformat.v4.new_code_cell("share = 1 / 0")]
    page = open_in_lab("error.ipynb", notebook)
    page.locator(".jp-CodeCell .cm-content").press("Control+Enter")
    traceback = page.locator(".jp-CodeCell .jp-OutputArea")
    expect(traceback).to_contain_text("ZeroDivisionError", timeout=30_000)
    expect(traceback).to_contain_text("----> 1 share = 1 / 0")


def assert_the_slider_works(page):
    box = page.locator(".pair-slider:visible")
    box.scroll_into_view_if_needed()
    handle, picture, seen = (
        box.get_by_role("slider", name=re.compile("step|size")),
        box.locator("img"),
        [],
    )
    for key in ("End", "Home", "ArrowRight"):
        handle.press(key)
        seen.append((picture.get_attribute("src"), picture.get_attribute("alt")))
    assert all(len(set(each)) == 3 for each in zip(*seen))
    box.get_by_role("button", name="Play").click()
    expect(picture).to_have_attribute("alt", seen[0][1], timeout=20_000)
    expect(box.get_by_role("button", name="Play")).to_be_visible()
    expect(
        page.get_by_text(re.compile("Error displaying|Javascript Error|Run this cell in"))
    ).to_have_count(0)


def test_a_slider_works_after_a_run_a_save_a_reload_and_a_restart(open_in_lab, tmp_path):
    picture = "lambda n: draw.bars(f'n is {n}', {'a': {'b': n}})"
    source = f"from helpers import draw\ndraw.slider({picture}, 'step', [1, 2, 3], 1)"
    notebook = read(1)
    notebook.cells[1:] = [nbformat.v4.new_code_cell(source)]
    page = open_in_lab("slider.ipynb", notebook)
    run_all(page, 1)
    assert_the_slider_works(page)
    page.locator(".jp-CodeCell .cm-content").click()
    page.keyboard.press("Control+s")
    (saved,) = tmp_path.glob("*/slider.ipynb")
    wait_for(lambda: "n is 3" in saved.read_text(encoding="utf-8"))
    page.reload()
    wait_until_ready(page)
    assert_the_slider_works(page)
    page.get_by_role("menuitem", name="Kernel", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Restart Kernel…", exact=True).click()
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    wait_until_ready(page)
    assert_the_slider_works(page)

    untrusted = nbformat.read(saved, 4)
    untrusted.cells[0].source += ", from a stranger"
    page = open_in_lab("untrusted.ipynb", untrusted)
    expect(page.locator("img[alt^='n is 1']:visible")).to_have_count(1)
    expect(page.locator(".jp-NotebookPanel:visible input[type=range]")).to_have_count(0)


def test_a_standalone_file_has_one_first_step_and_a_slider(open_in_lab, tmp_path):
    subprocess.run([BIN / "pair-lessons", tmp_path / "one", "--standalone"], check=True)
    notebook = nbformat.read(tmp_path / "one" / LESSONS[2].name, 4)
    del notebook.cells[["draw.slider" in cell.source for cell in notebook.cells].index(True) + 1 :]
    page = open_in_lab("alone.ipynb", notebook)
    first = page.locator(".jp-CodeCell").first
    assert first.bounding_box()["height"] < 500
    first.locator(".cm-line").first.click(position={"x": 5, "y": 5})
    page.keyboard.press("Control+Enter")
    expect(first.locator(".jp-OutputArea")).to_contain_text("Ready.", timeout=60_000)
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
    page.locator(".jp-CodeCell").last.scroll_into_view_if_needed()
    expect(page.locator(".pair-slider input")).to_have_count(1, timeout=120_000)
    assert_the_slider_works(page)


def test_solving_an_exercise(open_in_lab):
    page = open_in_lab(LESSONS[0].name)
    cells = page.locator(".jp-CodeCell")
    stub = [c.source for c in code_cells(read(1))].index('check("1.1", pick_positive)') - 1
    cells.first.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    hint = page.locator("details").first
    expect(hint.locator("p")).to_be_hidden()
    hint.locator("summary").click()
    expect(hint.locator("p")).to_be_visible()
    for body, verdict in [
        ("np.argmax(c @ missing)", "line 1:  def pick_positive"),
        ("np.argmax(c @ a)", "ranking by dot product"),
        ("np.argmax(c @ a / np.hypot.reduce(c, axis=1))", "Exercise 1.1: correct."),
    ]:
        cells.nth(stub).locator(".cm-content").fill(f"def pick_positive(a, c): return {body}")
        page.keyboard.press("Shift+Enter")
        page.keyboard.press("Control+Enter")
        expect(cells.nth(stub + 1).locator(".jp-OutputArea")).to_contain_text(
            verdict, timeout=60_000
        )


def test_part_two_starts_from_a_new_kernel_and_its_link_opens_the_project(open_in_lab):
    page = open_in_lab(LESSONS[0].name)
    page.locator(".jp-Cell", has_text="a good place for a break").click(
        position={"x": 300, "y": 15}
    )
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Above Selected Cell", exact=True).click()
    sources = [cell.source for cell in code_cells(read(1))]
    first = [source.startswith("def random_crop(") for source in sources].index(True)
    cell = page.locator(".jp-CodeCell").nth(first)
    cell.locator(".cm-line").first.click()
    page.keyboard.press("Control+Enter")
    expect(cell.locator(".jp-InputPrompt")).to_have_text("[*]:")
    expect(cell.locator(".jp-InputPrompt")).to_have_text(f"[{first + 1}]:", timeout=120_000)
    expect(cell.locator("img[alt^='Crops of']")).to_be_visible()

    page.locator(".jp-Cell", has_text="trains a small convolutional").scroll_into_view_if_needed()
    page.get_by_role("link", name="The PyTorch project").click()
    expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text("A project in PyTorch")


def test_an_audits_labels_stay_text(open_in_lab):
    labels = ["<b>bold</b> $x^2$", r"\(y\) \begin{a}b\end{a}"]
    source = f"from helpers import audit\naudit([[0], [1], [2], [4], [7], [9]], {labels} * 3)"
    notebook = read(1)
    notebook.cells[1:] = [nbformat.v4.new_code_cell(source)]
    page = open_in_lab("audit.ipynb", notebook)
    run_all(page, 1)
    page.wait_for_timeout(2000)  # time for MathJax to do its worst
    for label in labels:
        expect(page.locator(".jp-OutputArea")).to_contain_text(label)
    expect(page.locator(".jp-OutputArea mjx-container, .jp-OutputArea b")).to_have_count(0)


def test_exported_pages_read_offline(chromium, tmp_path):
    subprocess.run([BIN / "pair-lessons", tmp_path, "--html"], check=True)
    page, requests = chromium.new_page(offline=True), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "index.html").as_uri())
    for number in (1, 2, 3):
        page.get_by_role("link", name=f"Lesson {number}: ").first.click()
        expect(page.locator("h1")).to_contain_text(f"Lesson {number}")
        page.wait_for_load_state()
        assert page.locator("img").evaluate_all(LOADED) == sum(count_figures_and_formulas(number))
        assert_the_slider_works(page)
    assert all(url.startswith(("file:", "data:")) for url in requests)


def test_pages_fit_a_phone(chromium, tmp_path):
    subprocess.run([BIN / "pair-lessons", tmp_path, "--html"], check=True)
    page = chromium.new_page(viewport={"width": 380, "height": 800}, has_touch=True)
    page.goto((tmp_path / f"{LESSONS[1].stem}.html").as_uri() + "#Recap")
    expect(page.locator("h2", has_text="Recap")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    reachable = """boxes => boxes.map(box => {
        box.scrollLeft = 9999; return box.firstElementChild.getBoundingClientRect().right })"""
    assert max(page.locator(".highlight").evaluate_all(reachable)) <= 381
    parts = page.locator(".jp-OutputArea img, .jp-OutputArea-output, .jp-RenderedMarkdown > p")
    assert parts.evaluate_all(CLIPPED) == []
    assert page.locator("td, .jp-RenderedText pre").evaluate_all(BROKEN_NUMBERS) == []
    figure = page.locator(".jp-OutputArea img").first
    assert figure.bounding_box()["width"] < 380
    figure.tap()
    assert figure.bounding_box()["width"] > 700
    assert figure.evaluate(
        "image => (image.parentNode.scrollLeft = 200, image.parentNode.scrollLeft)"
    )
    figure.tap(position={"x": 250, "y": 50})
    assert figure.bounding_box()["width"] < 380


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """The address of each lesson's page."""
    folder = tmp_path_factory.mktemp("pages")
    subprocess.run([BIN / "pair-lessons", folder, "--html"], check=True)
    return [(folder / f"{lesson.stem}.html").as_uri() for lesson in LESSONS]


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_contents_lead_to_every_section(chromium, pages, number):
    page = chromium.new_page(viewport={"width": 380, "height": 800})
    page.goto(pages[number - 1])
    headings = [cell.source for cell in read(number).cells if cell.source.startswith("## ")]
    for index, heading in reversed(list(enumerate(headings))):
        page.get_by_text("Contents", exact=True).click()
        page.locator("#contents").get_by_role("link", name=heading.removeprefix("## ")).click()
        expect(page.locator("h2").nth(index)).to_be_in_viewport(ratio=1)
        expect(page.locator("#contents ul")).to_be_hidden()


def test_one_switch_hides_each_answer_until_it_is_opened(chromium, pages):
    page = chromium.new_page()
    page.goto(pages[0])
    question = page.get_by_text("does the loss ignore us or obey?")
    result = page.get_by_text("force on cat", exact=True)
    conclusion = page.get_by_text("It obeys.")
    expect(result).to_be_visible()
    expect(conclusion).to_be_visible()

    page.get_by_role("switch").check()
    expect(question).to_be_visible()
    expect(page.locator("img[alt^='The whole machine']")).to_be_visible()  # no Predict asks for it
    expect(result).to_be_hidden()
    page.get_by_text("Show the result").first.click()
    expect(result).to_be_visible()
    expect(conclusion).to_be_hidden()
    page.get_by_text("What it shows").first.click()
    expect(conclusion).to_be_visible()

    page.goto(pages[1])
    expect(page.get_by_role("switch")).to_be_checked()
    expect(page.get_by_text("Mining makes it far worse")).to_be_hidden()
    page.get_by_role("switch").uncheck()
    expect(page.get_by_text("Mining makes it far worse")).to_be_visible()
