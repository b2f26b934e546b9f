import base64
import doctest
import io
import re

import numpy as np
from lessons import ROOT, code_cells, read
from PIL import Image

import helpers
from helpers import draw


def test_the_references_examples_run():
    page = str(ROOT / "docs/helpers.md")
    failed, attempted = doctest.testfile(page, module_relative=False, encoding="utf-8")
    assert attempted > 10 and failed == 0


def test_the_reference_names_every_public_helper():
    page = (ROOT / "docs/helpers.md").read_text(encoding="utf-8")
    assert [name for name in helpers.__all__ + draw.__all__ if f"`{name}" not in page] == []


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)


def test_the_readmes_picture_is_lesson_1s_two_figures_of_neighbours():
    assert "docs/shortcut.png" in (ROOT / "README.md").read_text(encoding="utf-8")[:400]
    cells = [cell for cell in code_cells(read(1)) if "draw.neighbours(" in cell.source]
    left, right = (pixels(base64.b64decode(cell.outputs[-1].data["image/png"])) for cell in cells)
    picture = pixels((ROOT / "docs/shortcut.png").read_bytes())
    assert np.array_equal(picture[:, : left.shape[1]], left)
    assert np.array_equal(picture[:, -right.shape[1] :], right)


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def test_the_exam_answers_figures():
    guide = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
    false_share = helpers.false_negative_rate(list(range(20)) * 5000)
    for figure in [
        f"ln 3 = {helpers.chance_loss(2):.2f}",
        f"settles at {helpers.chance_loss(63):.2f}",
        f"stays at {false_share:.0%}",
        f"from about {63 * false_share:.0f} to about {1023 * false_share:.0f}",
        f"{helpers.negatives_per_anchor(32)}, not {helpers.negatives_per_anchor(256)}",
    ]:
        assert figure in guide
