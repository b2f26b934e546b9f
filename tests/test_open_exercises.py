"""The two views and the loop, with the slips that copying the lesson's cells would cause."""

import inspect

import numpy as np
import pytest
from lessons import code_cells, read, run_cell, solutions

from helpers import check, yours_or_ours
from helpers.exercises.checker import MODEL_ANSWERS

S = solutions()
NAMES = {"1.2b": "new_glare", "1.2c": "recolour", "1.2d": "train_clip", "2.4": "mine_with_margin"}
GLARE = "rng.normal(0, 2, (len(inputs), 1))"
VIEW = f"return inputs + {GLARE}"
SHAPE = "(len(images), 1, 1, 3)"
FORMULA = "0.5 + gain * (images - 0.5) + offset"
ROWS = "rows = rng.choice(len(pixels), 64, replace=False)"
LOOP = "for _ in range(steps):"
GENERATOR = "np.random.default_rng(seed)"


@pytest.fixture(scope="module")
def lessons_own():
    """`np`, and the lesson's functions that a student's answer may call."""
    names = {"np": np}
    for cell in code_cells(read(1)):
        if cell.source.startswith(("def row_softmax(", "def downhill(", "def new_noise(")):
            run_cell(cell.source, names)
    return names


def edited(exercise, changes, names):
    """The model answer, with each piece of its code replaced."""
    source = inspect.getsource(S[NAMES[exercise]])
    for old, new in changes.items():
        assert old in source
        source = source.replace(old, new)
    names = dict(names)
    exec(source, names)
    return names[NAMES[exercise]]


RIGHT = {
    "the model glare": ("1.2b", {}),
    "on a copy": ("1.2b", {VIEW: f"view = inputs.copy(); view += {GLARE}; return view"}),
    "subtracted": ("1.2b", {"inputs + ": "inputs - "}),
    "by keywords": ("1.2b", {GLARE: "rng.normal(scale=2, size=len(inputs))[:, None]"}),
    "row by row": ("1.2b", {VIEW: "return [row + rng.normal(0, 2) for row in inputs]"}),
    "the model colour change": ("1.2c", {}),
    "clipped": ("1.2c", {FORMULA: f"np.clip({FORMULA}, 0, 1)"}),
    "in float32": ("1.2c", {FORMULA: f"({FORMULA}).astype(np.float32)"}),
    "as a list": ("1.2c", {FORMULA: f"list({FORMULA})"}),
    "the model loop": ("1.2d", {}),
    "with replacement": ("1.2d", {ROWS: "rows = rng.integers(len(pixels), size=64)"}),
    "by a permutation": ("1.2d", {ROWS: "rows = rng.permutation(len(pixels))[:64]"}),
    "captions as anchors": (
        "1.2d",
        {"images, move_texts, _ = downhill(images, texts)": "texts, move_images, _ = SWAPPED"}
        | {"SWAPPED": "downhill(texts, images)"},
    ),
    "the lesson's start": ("1.2d", {"0, 0.1,": "0, 0.15,"}),
    "another good rate": ("1.2d", {"0.002": "0.004"}),
    "printing its loss": (
        "1.2d",
        {"_ = downhill(images, texts)": "_ = downhill(images, texts); print(_)"},
    ),
}
WRONG = {
    "a seeded generator": (
        "1.2b",
        {"rng.": "np.random.default_rng(0)."},
        "Two calls gave the same",
    ),
    "an unseeded generator": ("1.2b", {"rng.": "np.random.default_rng()."}, "not all come from"),
    "added in place": ("1.2b", {VIEW: f"inputs += {GLARE}; return inputs"}, "wrote over `inputs`"),
    "assigned, as in new_noise": (
        "1.2b",
        {VIEW: f"view = inputs.copy(); view[:] = {GLARE}; return view"},
        "the glare replaced the input",
    ),
    "eight columns, as in new_noise": (
        "1.2b",
        {VIEW: f"view = inputs.copy(); view[:, 2:] += {GLARE}; return view"},
        "leaves 2 of the ten",
    ),
    "new_noise itself": ("1.2b", {VIEW: "return new_noise(inputs, rng)"}, "leaves 2 of the ten"),
    "a copy": ("1.2b", {VIEW: "return inputs"}, "exact copy"),
    "2 as the mean": ("1.2b", {"(0, 2, (": "(2, size=("}, "mean of 2.0"),
    "multiplied": ("1.2b", {"inputs + ": "inputs * "}, "multiplies each row"),
    "the glare alone": ("1.2b", {"inputs + ": ""}, "the glare alone"),
    "a flat shape": ("1.2b", {"(len(inputs), 1)": "len(inputs)"}, "wrong shape"),
    "the shape of new_noise": ("1.2b", {"), 1)": "), 8)"}, "wrong shape"),
    "a glare for each number": ("1.2b", {"), 1)": "), 10)"}, "noise in each column"),
    "one glare for all": ("1.2b", {", (len(inputs), 1)": ""}, "every row alike"),
    "the batch's 64 rows": ("1.2b", {"len(inputs)": "64"}, "expects 64 rows"),
    "too weak": ("1.2b", {"(0, 2,": "(0, 0.15,"}, "too weak"),
    "a variance": ("1.2b", {"(0, 2,": "(0, 4,"}, "too strong"),
    "one number": ("1.2c", {SHAPE: "None"}, "in every channel of every image"),
    "one colour for all": ("1.2c", {SHAPE: "3"}, "Every image got the same gains"),
    "one gain an image": ("1.2c", {SHAPE: "(len(images), 1, 1, 1)"}, "Red, green and blue"),
    "one gain a pixel": ("1.2c", {SHAPE: "images.shape"}, "adds noise"),
    "a shape that does not fit": ("1.2c", {SHAPE: "(len(images), 3)"}, "broadcast"),
    "no offset": ("1.2c", {" + offset": ""}, "The offset was 0.00"),
    "no gain": ("1.2c", {"gain * ": ""}, "The gain was 1.00"),
    "not about 0.5": ("1.2c", {FORMULA: "gain * images + offset"}, "Take 0.5 from the image"),
    "0.5 not added back": ("1.2c", {"return 0.5 + ": "return "}, "offsets run from -0.80"),
    "normal": ("1.2c", {"rng.uniform(0.3": "rng.normal(0.3"}, "rng.uniform"),
    "its own generator": ("1.2c", {"rng.": "np.random.default_rng(0)."}, "Two calls gave the same"),
    "in place": (
        "1.2c",
        {f"return {FORMULA}": f"images[:] = {FORMULA}; return images"},
        "wrote over",
    ),
    "flattened": ("1.2c", {FORMULA: f"({FORMULA}).reshape(-1, 192)"}, "shape (200, 192)"),
    "no return": ("1.2c", {"return ": ""}, "returned nothing"),
    "both signs": ("1.2d", {"+=": "-="}, "W_image moved the wrong way"),
    "one sign": ("1.2d", {"W_text +=": "W_text -="}, "W_text moved the wrong way"),
    "text still": ("1.2d", {"W_text +=": "_ ="}, "W_text stayed still"),
    "image still": ("1.2d", {"W_image +=": "_ ="}, "W_image stayed still"),
    "rows apart": (
        "1.2d",
        {"texts = words[": f"other = {ROWS[7:]}; texts = words[", "words[rows]": "words[other]"},
        "came from different rows",
    ),
    "one batch": ("1.2d", {f"{LOOP}\n        {ROWS}": f"{ROWS}\n    {LOOP}"}, "the same rows"),
    "moves swapped": ("1.2d", {"move_images, move_texts": "move_texts, move_images"}, "other side"),
    "replaced": ("1.2d", {"W_text +=": "W_text ="}, "replaced W_text"),
    "the lesson's rate": ("1.2d", {"0.002": "0.0001"}, "seems to be 0.0001"),
    "a zero short": ("1.2d", {"0.002": "0.02"}, "seems to be 0.02"),
    "too few rows": ("1.2d", {"len(pixels)": "250"}, "Only 250 of 300 rows"),
    "no rate": ("1.2d", {"0.002 * ": ""}, "seems to be 1."),
    "fixed steps": ("1.2d", {"range(steps)": "range(300)"}, "range(steps)"),
    "fixed sizes": ("1.2d", {"pixels.shape[1]": "64"}, "pixels.shape[1]"),
    "two columns": ("1.2d", {", 8))": ", 2))"}, "not ((300, 8), (301, 8))"),
    "a start of zeros": ("1.2d", {"0, 0.1,": "0, 0,"}, "Start it at random"),
    "a fixed seed": ("1.2d", {GENERATOR: "np.random.default_rng(0)"}, "does not follow the seed"),
    "no seed": ("1.2d", {GENERATOR: "np.random.default_rng()"}, "does not follow the seed"),
    "return in the loop": ("1.2d", {"    return W": "        return W"}, "inside the loop"),
    "wrong order": ("1.2d", {"return W_image, W_text": "return W_text, W_image"}, "wrong order"),
    "losses too": (
        "1.2d",
        {"return W_image, W_text": "return W_image, W_text, []"},
        "just the two",
    ),
    "embedded once": (
        "1.2d",
        {
            LOOP: f"A, B = W_image.copy(), W_text.copy()\n    {LOOP}",
            "@ W_image": "@ A",
            "@ W_text": "@ B",
        },
        "as they are now",
    ),
}


@pytest.mark.parametrize("case", RIGHT)
def test_a_right_answer_passes_on_any_seed(case, lessons_own):
    exercise, changes = RIGHT[case]
    answer = edited(exercise, changes, lessons_own)
    for seed in range(3):
        assert check(exercise, answer, rng=seed)


@pytest.mark.parametrize("case", WRONG)
def test_a_slip_is_named(case, lessons_own):
    exercise, changes, words = WRONG[case]
    verdict = check(exercise, edited(exercise, changes, lessons_own))
    assert verdict.status == "not yet"
    assert words in " ".join(verdict.message.split())


@pytest.mark.parametrize("exercise", ["1.2b", "1.2c", "1.2d"])
@pytest.mark.parametrize("junk", ["2", np.nan, [], [[1], [2, 3]], {"a": 1}, len, (None, None)])
def test_junk_is_a_wrong_answer_with_advice(exercise, junk):
    verdict = check(exercise, lambda *_: junk)
    assert verdict.status == "not yet"
    assert verdict.advice and verdict.error is None


@pytest.mark.parametrize("exercise", NAMES)
def test_our_answer_stands_in_only_until_theirs_is_right(exercise, capsys, monkeypatch):
    def stub(*_):
        raise NotImplementedError

    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")  # where `check` would raise
    right = S[NAMES[exercise]]
    assert yours_or_ours(exercise, right) is right
    assert "Using your answer" in capsys.readouterr().out
    for unsolved in (stub, lambda *_: 0):
        assert yours_or_ours(exercise, unsolved) is MODEL_ANSWERS[exercise]
        assert "Using our answer" in capsys.readouterr().out
    assert check(exercise, MODEL_ANSWERS[exercise])
