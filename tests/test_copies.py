"""With arrays alone: which rows are taken for one item."""

from types import SimpleNamespace

import numpy as np
import pytest

from helpers import Dataset, Digits, audit_pairs, mine_negatives, unit
from helpers.numerics.copies import Lineup, find_copies
from helpers.numerics.distances import Space


def as_bfloat16(values):
    bits = np.asarray(values, np.float32).view(np.uint32)
    return ((bits + 0x8000) & 0xFFFF0000).view(np.float32)


def exact_recall(anchors, positives, metric):
    if metric == "cosine":
        anchors, positives = unit(anchors), unit(positives)
    nearest = [np.linalg.norm(positives - anchor, axis=1).argmin() for anchor in anchors]
    return np.mean(nearest == np.arange(len(anchors)))


def people(rng):
    income = rng.lognormal(10.5, 0.6, 2000).round()
    table = [income, rng.integers(18, 80, 2000), rng.integers(2, size=2000), rng.random(2000)]
    rows = np.column_stack(table)
    return rows, rows + rng.normal(size=rows.shape) * [5, 1, 0, 0.05]


def in_the_plane(rng):
    rows = rng.normal(size=(1000, 2))
    return rows, rows + rng.normal(0, 0.03, rows.shape)


def a_few_giants(rng):
    rows = rng.normal(size=(1000, 64))
    rows[::33] *= 300
    return rows, rows + rng.normal(0, 2, rows.shape)


def wide_with_an_income(rng):
    rows = rng.normal(size=(1000, 80)) * [30_000, *[1] * 79]
    return rows, rows + rng.normal(0, 1, rows.shape)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("make", [people, in_the_plane, a_few_giants, wide_with_an_income])
def test_distinct_rows_stay_distinct(make, metric):
    anchors, positives = make(np.random.default_rng(0))
    report = audit_pairs(anchors, positives, metric=metric)
    # By cosine, a few rows of the plane point the same way to six digits.
    allowed = 3 if make is in_the_plane else 0
    assert min(report.anchors, report.candidates) >= len(anchors) - allowed
    assert report.recall_at_1 == pytest.approx(exact_recall(anchors, positives, metric), abs=0.004)


@pytest.mark.parametrize("shared", [0, 3], ids=["spread out", "with a common direction"])
def test_a_bfloat16_models_second_encoding_is_a_copy_and_a_near_text_is_not(shared):
    rng = np.random.default_rng(0)
    answers = rng.normal(size=(3000, 384)) + shared * rng.normal(size=384)
    again = answers + rng.normal(0, 0.03, answers.shape)
    alike = answers + rng.normal(0, 0.2, answers.shape)
    queries = answers + rng.normal(size=answers.shape)
    queries, answers, corpus = map(as_bfloat16, (queries, answers, np.vstack([again, alike])))
    mined = mine_negatives(queries, answers, corpus=corpus)
    assert mined.tolist() == [[row, 3000 + row] for row in range(3000)]


def test_such_copies_are_found_among_many_texts_of_one_template():
    rng = np.random.default_rng(0)
    texts = rng.normal(size=(3, 128))[np.arange(3000) % 3] + rng.normal(0, 0.15, (3000, 128))
    twice = as_bfloat16(np.vstack([texts, texts + rng.normal(0, 0.02, texts.shape)]))
    assert find_copies(Space(twice, "cosine")).tolist() == [*range(3000)] * 2


@pytest.mark.parametrize("scale", [1, 1 / 16], ids=["counts", "sixteenths"])
def test_round_numbers_are_not_taken_for_bfloat16s(scale):
    rows = np.random.default_rng(0).integers(0, 16, (300, 400))
    nearly = rows + 4 * np.eye(300, 400)  # 4% of a row's length away
    assert len(set(find_copies(Space(scale * np.vstack([rows, nearly]), "euclidean")))) == 600


def test_a_chain_of_near_rows_is_not_one_item():
    rng = np.random.default_rng(0)
    chain = rng.normal(size=64) + np.linspace(0, 0.5, 200)[:, None] * rng.normal(size=64)
    rows = np.vstack([chain, rng.normal(size=(800, 64))])
    first = find_copies(Space(rows, "euclidean"))[:200]
    assert (np.arange(200) - first).max() < 25  # each step is a quarter of the tolerance


def test_the_report_says_how_many_unequal_rows_it_took_for_copies():
    anchors, positives = np.random.default_rng(0).normal(size=(2, 100, 64))
    assert "counted as one: 0." in " ".join(repr(audit_pairs(anchors, positives)).split())
    positives[1] = positives[0]
    positives[[3, 4]] = positives[2] + [[1e-4], [2e-4]]
    assert "counted as one: 2." in " ".join(repr(audit_pairs(anchors, positives)).split())


def test_a_code_for_missing_values_does_not_spoil_the_split():
    rows = np.random.default_rng(0).normal(size=(900, 12))
    rows[::50, 3] = -9999
    assert len(Dataset(rows, np.arange(900) % 3).exam.held_out) == pytest.approx(300, abs=15)


@pytest.mark.parametrize("blank", [False, True])
def test_a_count_vector_and_its_double_stay_on_one_side(blank):
    counts = (16 * Digits().pixels[:300]).round()
    counts[0] *= not blank
    data = Dataset(np.vstack([counts, 2 * counts]), np.arange(600) % 3)
    held, kept = (unit(rows[rows.any(axis=1)]) for rows in (data.exam.held_out, data.inputs))
    assert (held @ kept.T).max() < 0.999 and len(held) > 150


def test_equal_rows_stay_together_if_they_are_near_two_rows_that_are_not_copies():
    values = np.array([-0.8, 0.8, 50, 0, 0])
    scaled = SimpleNamespace(are_copies=lambda i, j: abs(values[i] - values[j]) <= 1)
    lineup = Lineup(np.arange(5), np.zeros(5), np.zeros((5, 1)), scaled)
    assert lineup.new_leaders().tolist() == [0, 1, 2, 1, 1]
