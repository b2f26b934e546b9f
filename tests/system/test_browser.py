"""The lessons as a student meets them, in JupyterLab and as exported pages."""

import subprocess

import nbformat
import pytest
from lessons import LESSONS, code_cells, read
from playwright.sync_api import expect
from servers import BIN, browser, lab, run_all, wait_for, wait_until_ready

LOADED = (
    "images => images.filter(image => image.naturalWidth > 100 && image.alt.length > 20).length"
)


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

    run_all(page, len(code_cells(read(number))))
    handle, picture = (
        page.locator(".noUi-handle"),
        page.locator(".jp-OutputArea:has(.noUi-handle) img"),
    )
    for key in ("Home", "End"):
        handle.scroll_into_view_if_needed()
        before, track = picture.get_attribute("src"), page.locator(".noUi-base").bounding_box()
        handle.hover()
        page.mouse.down()
        page.mouse.move(track["x"] + track["width"] * (key == "End"), track["y"], steps=5)
        page.mouse.up()
        expect(picture).not_to_have_attribute("src", before, timeout=20_000)
        expect(picture).to_be_visible()
    expect(images).to_have_count(figures)


def test_a_sliders_picture_survives_saving_and_a_new_kernel(open_in_lab, tmp_path):
    picture = "lambda n: draw.bars(f'n is {n}', {'a': {'b': n}})"
    source = f"from helpers import draw\ndraw.slider({picture}, 'n', [1, 2], 1)"
    notebook = read(1)
    notebook.cells[1:] = [nbformat.v4.new_code_cell(source)]
    page = open_in_lab("slider.ipynb", notebook)
    run_all(page, 1)
    page.locator(".noUi-handle").press("ArrowRight")
    expect(page.get_by_alt_text("n is 2")).to_be_visible(timeout=20_000)
    page.keyboard.press("Control+s")
    (saved,) = tmp_path.glob("*/slider.ipynb")
    wait_for(lambda: "n is 2" in saved.read_text())
    page = open_in_lab("reopened.ipynb", nbformat.read(saved, 4))  # still trusted, in a new kernel
    expect(page.get_by_alt_text("n is 2").last).to_be_visible()
    expect(page.locator(".jp-NotebookPanel:visible .noUi-handle")).to_have_count(0)


def test_solving_an_exercise(open_in_lab):
    page = open_in_lab(LESSONS[0].name)
    cells = page.locator(".jp-CodeCell")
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
        cells.nth(2).locator(".cm-content").fill(f"def pick_positive(a, c): return {body}")
        page.keyboard.press("Shift+Enter")
        page.keyboard.press("Control+Enter")
        expect(cells.nth(3).locator(".jp-OutputArea")).to_contain_text(verdict, timeout=60_000)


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
        page.get_by_role("link", name=f"Lesson {number}", exact=True).first.click()
        expect(page.locator("h1")).to_contain_text(f"Lesson {number}")
        page.wait_for_load_state()
        assert page.locator("img").evaluate_all(LOADED) == sum(count_figures_and_formulas(number))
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
    figure = page.locator(".jp-OutputArea img").first
    assert figure.bounding_box()["width"] < 380
    figure.tap()
    assert figure.bounding_box()["width"] > 700
    assert figure.evaluate(
        "image => (image.parentNode.scrollLeft = 200, image.parentNode.scrollLeft)"
    )
