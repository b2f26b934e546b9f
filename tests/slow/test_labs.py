"""Sound ideas reach each lab's target, and lazy ones do not. The guide quotes these scores."""

import re
from dataclasses import fields

import numpy as np
import pytest
from lessons import ROOT, read, solutions

from helpers import Digits, check, lab_example
from helpers.exercises.coach import LABS
from helpers.exercises.video_lab import careful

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
    ("1.5", "the next frame, never across a cut", careful, False),
    ("1.5", "eight frames later", gap(8), False),
    ("1.5", "any frame of the clip", within(24), True),
    ("1.5", "two frames later", gap(2), True),
    ("1.5", "four frames later", S["choose_pairs"], True),
    ("1.5", "any frame between the same cuts", within(8), True),
    ("2.5", "all negatives", LABS["2.5"].lazy, False),
    ("2.5", "the 8 hardest", lambda b: ranks(b) < 8, False),
    ("2.5", "eight or so at random", lambda b: b.rng.random(b.scores.shape) < 0.07, False),
    ("2.5", "two at random", lambda b: b.rng.random(b.scores.shape).argsort() < 2, False),
    ("2.5", "only column 0", lambda b: b.others & (np.arange(128) == 0), False),
    ("2.5", "the easier half", lambda b: ranks(b) >= 64, False),
    (
        "2.5",
        "the lesson's skip of 13, unchanged",
        lambda b: (ranks(b) >= 13) & (ranks(b) < 21),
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


def said(verdict):
    return " ".join(verdict.message.split())


@pytest.mark.parametrize("lab, name, rule, sound", ATTEMPTS, ids=[a[1] for a in ATTEMPTS])
def test_attempts(lab, name, rule, sound):
    verdict = check(lab, rule)
    score = float(re.search(r"yours.*?: \S+ ([\d.]+)", verdict.message)[1])
    assert bool(verdict) == sound
    assert f"| {name} | {score:.1f} | {'yes' if sound else 'no'}" in GUIDE
    assert sound or len(verdict.advice.split()) > 8  # a miss gets advice
    if rule is LABS[lab].lazy:
        lesson = " ".join(cell.source for cell in read(int(lab[0])).cells)
        told = re.search(r"scores about (\d+).*?, and beat .*? of ([\d.]+)\.", lesson)
        assert abs(int(told[1]) - score) <= 0.5 and float(told[2]) == LABS[lab].target


def own_generator(memory, size, rng):
    return np.random.default_rng(0).choice(1000, size, replace=False)


def itself_and_nearest(memory, size, rng):
    row = rng.integers(1000)
    return [row, *np.argsort(-memory @ memory[row])[:3]]


def across_clips(clip, time, frames, size, rng):
    rows = rng.integers(len(clip) - 4, size=size)
    return rows, rows + 4


@pytest.mark.parametrize(
    "lab, rule, passes, words",
    [
        ("1.5", across_clips, True, "% of your pairs join two different clips"),
        ("1.5", within(24), True, "60% of your positives show another digit"),
        ("1.5", S["choose_pairs"], True, "A surprise"),
        ("1.5", within(8), True, "You reached the challenge of 58"),
        ("1.5", lambda *given: gap(4)(*given[:4], np.random.default_rng(0)), False, "same batch"),
        ("1.5", lambda *given: np.transpose(gap(4)(*given)), False, "shape (2, 64). Add `.T`"),
        ("1.5", lambda *given: ([0, 1], [2]), False, "unequal lengths"),
        ("2.5", lambda b: ~S["choose_negatives"](b), False, "it is inverted"),
        ("2.5", lambda b: (ranks(b) >= 13) & (ranks(b) < 21), False, "Try a longer skip"),
        ("2.5", lambda b: ~b.others, False, "it is inverted"),
        ("2.5", lambda b: None, False, "returned nothing"),
        ("2.5", lambda b: 1 / 0, False, "ZeroDivisionError"),
        ("2.5", lambda b: b.scores, False, "True/False"),
        ("3.5", itself_and_nearest, False, "The rows must differ"),
        ("3.5", own_generator, False, "same batch"),
        ("3.5", lambda m, size, rng: rng.permutation(50)[:4], False, "Only 50 of the 1000"),
        ("3.5", lambda *_: np.arange(64), False, "You gave shape (64,), but training wants"),
    ],
)
def test_a_lab_says_what_it_saw(lab, rule, passes, words):
    verdict = check(lab, rule)
    assert bool(verdict) == passes and words in said(verdict)


def test_a_high_score_that_fails_shows_the_condition_that_it_missed():
    def next_frame_of_a_moved_digit(clip, time, frames, size, rng):
        rows, later_rows = gap(4)(clip, time, frames, size, rng)
        return rows, np.where(np.arange(size) < size // 4, later_rows, rows)

    lines = check("1.5", next_frame_of_a_moved_digit).details.splitlines()
    assert "not met: frames more than 1 apart, on average (yours: 1.0)" in lines


@pytest.mark.parametrize("frames_apart, advice", [(1, "wider"), (2, "wider"), (8, "shorter")])
def test_the_advice_on_a_gap_leads_towards_the_best_one(frames_apart, advice):
    assert f"Try a {advice} gap" in said(check("1.5", gap(frames_apart)))


def test_a_skip_that_is_too_short_is_not_called_inverted():
    assert "inverted" not in check("2.5", lambda b: (ranks(b) >= 13) & (ranks(b) < 21)).message


def test_a_rule_that_keeps_8_by_their_scores_keeps_8_on_the_example():
    (batch,) = lab_example("2.5")
    scores = np.where(batch.others, batch.scores, -np.inf)
    kept = scores >= np.sort(scores)[:, [-8]]
    assert set(kept.sum(axis=1)) == {8}


def test_what_a_rule_prints_is_shown_once_and_stays_text(capsys):
    def noisy(batch):
        print(f"<b>step {batch.step}")
        return S["choose_negatives"](batch)

    page = check("2.5", noisy)._repr_mimebundle_()["text/html"]
    assert page.count("&lt;b&gt;step") == 1 and "<img" in page
    assert "step" not in capsys.readouterr().out


@pytest.mark.parametrize(
    "lab, name, shape",
    [
        ("1.5", "choose_pairs", (2, 4)),
        ("2.5", "choose_negatives", (128, 128)),
        ("3.5", "choose_batch", (4,)),
    ],
)
def test_the_model_answer_runs_on_the_small_input(lab, name, shape):
    assert np.shape(S[name](*lab_example(lab))) == shape


def test_a_rule_cannot_look_its_rows_up_in_the_labels():
    labels = Digits(range(4)).labels

    def oracle(batch):
        assert not any("label" in field.name for field in fields(batch))
        return labels[batch.anchors, None] != labels[batch.candidates]

    assert "Your code raised" not in (verdict := check("2.5", oracle)).message and not verdict
