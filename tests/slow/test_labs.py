"""Sound ideas reach each lab's target, and lazy ones do not. The guide quotes these scores."""

import re
from dataclasses import fields

import numpy as np
import pytest
from lessons import ROOT, read, solutions

from helpers import Digits, check
from helpers.exercises.labs import LABS

S = solutions()
GUIDE = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")


def gap(frames_apart):
    def rule(clip, time, frames, size, rng):
        rows = rng.choice(np.flatnonzero(time + frames_apart <= time.max()), size)
        return rows, rows + frames_apart

    return rule


def within(length):
    def rule(clip, time, frames, size, rng):
        return length * rng.integers(len(clip) // length, size=size) + rng.integers(
            length, size=(2, size)
        )

    return rule


def ranks(batch):
    return np.argsort(np.argsort(-np.where(batch.others, batch.scores, -9)))


def near(pool, groups=1):
    def rule(memory, size, rng):
        nearest = np.argsort(-memory[rng.integers(len(memory), size=groups)] @ memory.T)[:, :pool]
        return rng.permuted(nearest, axis=1)[:, : size // groups].ravel()

    return rule


ATTEMPTS = [
    ("1.5", "the next frame", LABS["1.5"].lazy, False),
    ("1.5", "eight frames later", gap(8), False),
    ("1.5", "any frame of the clip", within(24), True),
    ("1.5", "two frames later", gap(2), True),
    ("1.5", "four frames later", S["choose_pairs"], True),
    ("1.5", "any frame between the same cuts", within(8), True),
    ("2.5", "all negatives", LABS["2.5"].lazy, False),
    ("2.5", "the 8 hardest", lambda b: ranks(b) < 8, False),
    ("2.5", "eight or so at random", lambda b: b.rng.random(b.scores.shape) < 0.07, False),
    (
        "2.5",
        "the lesson's skip of 13, unchanged",
        lambda b: (ranks(b) >= 13) & (ranks(b) < 29),
        False,
    ),
    ("2.5", "a margin of 30%", lambda b: b.scores < 0.7 * b.scores.diagonal()[:, None], True),
    ("2.5", "a cap at 0.5", lambda b: b.scores < 0.5, True),
    ("2.5", "skip 32", S["choose_negatives"], True),
    ("3.5", "random rows", LABS["3.5"].lazy, False),
    ("3.5", "consecutive rows", lambda m, size, rng: rng.integers(996) + np.arange(size), False),
    ("3.5", "two rows, each with its nearest", near(2, groups=2), True),
    ("3.5", "a row and its three nearest", near(4), True),
    ("3.5", "four of a row's 20 nearest", S["choose_batch"], True),
]


@pytest.mark.parametrize("lab, name, rule, sound", ATTEMPTS, ids=[a[1] for a in ATTEMPTS])
def test_attempts(lab, name, rule, sound):
    experiment, changes = LABS[lab].prepare()
    score = experiment.run(name, **changes(rule)).measures[LABS[lab].score].mean
    assert (score > LABS[lab].target) == sound
    assert f"{name} ({score:.0f})" in GUIDE
    if rule is LABS[lab].lazy:
        lesson = " ".join(cell.source for cell in read(int(lab[0])).cells)
        told = re.search(
            r"scores about (\d+)\. Write a better one, and beat .*? of (\d+)\.", lesson
        )
        assert told.groups() == (f"{score:.0f}", f"{LABS[lab].target}")


def test_the_verdict_shows_the_students_row_and_names_errors():
    verdict = check("2.5", S["choose_negatives"])
    assert verdict and "yours: few-label" in verdict._repr_mimebundle_()["text/html"]
    assert check("2.5", lambda batch: batch.others).status == "not yet"
    assert "ZeroDivisionError" in check("2.5", lambda batch: 1 / 0).message
    assert "True/False" in check("2.5", lambda batch: batch.scores).message
    assert "budget is 4" in check("3.5", lambda memory, size, rng: np.arange(64)).message


def test_a_rule_cannot_look_its_rows_up_in_the_labels():
    labels = Digits(range(4)).labels

    def oracle(batch):
        assert not any("label" in field.name for field in fields(batch))
        return labels[batch.anchors, None] != labels[batch.candidates]

    assert "Your code raised" not in (verdict := check("2.5", oracle)).message and not verdict
