import re
from itertools import combinations
from math import comb

import numpy as np
import pytest
from answers import searches

from helpers import audit_pairs, mine_negatives

RNG = np.random.default_rng(0)
LABELS = RNG.integers(12, size=200)
ANCHORS = RNG.normal(size=(12, 6))[LABELS] + 0.6 * RNG.normal(size=(200, 6))
POSITIVES = ANCHORS + 0.5 * RNG.normal(size=(200, 6))
POSITIVES[[10, 20, 30]], ANCHORS[41] = POSITIVES[0], ANCHORS[40]


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_against_brute_force(metric):
    report = audit_pairs(ANCHORS, POSITIVES, labels=LABELS, metric=metric)
    lists = list(searches(ANCHORS, POSITIVES, POSITIVES, metric).items())
    own = np.array([max(positives) for _, (positives, _) in lists])
    better = np.array([sum(s > o for s, _ in found) for o, (_, (_, found)) in zip(own, lists)])
    assert (report.recall_at_1, report.recall_at_10) == (np.mean(better < 1), np.mean(better < 10))
    assert (report.repeated_anchors, report.repeated_positives) == (1, 3)
    hardest = {row: found[0] for row, (_, found) in lists}
    np.testing.assert_allclose(
        np.sort(report.hardest_scores), sorted(s for s, _ in hardest.values())
    )
    np.testing.assert_allclose(np.sort(report.positive_scores), np.sort(own))
    assert np.mean(own >= report.cap - 1e-12) == pytest.approx(0.9, abs=0.006)

    pool, rows = np.array([found[:50] for _, (_, found) in lists]).transpose(2, 0, 1)
    same = LABELS[rows.astype(int)] == LABELS[list(hardest), None]
    weakest = np.array([[min(positives)] for _, (positives, _) in lists])
    keeps = {"none": pool < 9, "skip": (pool < 9) & (np.arange(50) >= 10)}
    keeps |= {"cap": pool < report.cap - 1e-12, "margin": pool < weakest - 0.05 * abs(weakest)}
    for name, keep in keeps.items():
        some = keep.any(axis=1)
        false = same[some, keep[some].argmax(axis=1)].mean()
        assert report.filters[name] == pytest.approx((keep.mean(), 1 - some.mean(), false))
    for anchor, row, score in report.mined_sample:
        assert hardest[anchor] == pytest.approx((score, row))


@pytest.mark.parametrize("seed", range(8))
def test_recall_counts_ties_as_if_broken_at_random(seed):
    anchors, positives = np.random.default_rng(seed).integers(0, 2 + seed % 2, (2, 120, 3 + seed))
    report = audit_pairs(0.1 * anchors, 0.1 * positives, metric="euclidean")
    for k, recall in [(1, report.recall_at_1), (10, report.recall_at_10)]:
        chances = []
        for own, found in searches(anchors, positives, positives, "euclidean").values():
            scores, right = np.array([s for s, _ in found]), own.count(max(own))
            tied, places = np.sum(scores == max(own)), max(0, k - np.sum(scores > max(own)))
            places = min(places, tied + right)
            chances.append(1 - comb(tied, places) / comb(tied + right, places))
        assert recall == pytest.approx(np.mean(chances))


@pytest.mark.parametrize("seed", range(4))
def test_a_tie_with_the_cap_does_not_pass(seed):
    anchors = np.random.default_rng(seed).integers(0, 6, (400, 4))
    positives = anchors + np.random.default_rng(seed + 9).integers(-1, 2, anchors.shape)
    report = audit_pairs(0.1 * anchors + 3, 0.1 * positives + 3, metric="euclidean")
    lists = searches(anchors, positives, positives, "euclidean").values()
    pool = np.array([[score for score, _ in found[:50]] for _, found in lists])
    cap = -np.sqrt(round((10 * report.cap) ** 2))  # in whole numbers, ties are exact
    assert (pool == cap).any() and report.filters["cap"].kept == pytest.approx(np.mean(pool < cap))


def test_with_labels_the_margins_false_share_is_that_of_what_it_mines():
    rows, mined = mine_negatives(ANCHORS, POSITIVES, margin=0.05).T
    false = (LABELS[rows] == LABELS[mined])[rows != 41]  # that anchor repeats the one before
    assert audit_pairs(ANCHORS, POSITIVES, labels=LABELS).margin_false == false.mean()


def test_the_chance_of_a_repeat_in_a_batch():
    anchors, positives = np.random.default_rng(0).normal(size=(2, 34, 3))
    positives[1] = positives[0]
    chance = np.mean([{0, 1} <= set(batch) for batch in combinations(range(34), 32)])
    assert audit_pairs(anchors, positives).repeat_chance == pytest.approx(
        {32: chance, 128: 1}, abs=0.03
    )


def test_copies_that_differ_by_rounding_or_length_are_copies():
    anchors, positives = ANCHORS.astype("f"), POSITIVES.astype("f")
    positives[10], positives[20] = np.nextafter(positives[10], 9), 3 * positives[20]
    assert audit_pairs(anchors, positives).repeated_positives == 3


def test_the_order_of_pairs_does_not_matter():
    report, turned = (audit_pairs(ANCHORS[::way], POSITIVES[::way]) for way in (1, -1))
    assert (report.filters, report.recall_at_1) == (turned.filters, turned.recall_at_1)
    assert report.repeat_chance == turned.repeat_chance


def test_without_labels_it_says_that_it_cannot_know():
    report = audit_pairs(ANCHORS, POSITIVES)
    assert report.mined_false_negative_rate is None and "Without labels" in repr(report)
    assert "Without labels" not in repr(audit_pairs(ANCHORS, POSITIVES, labels=LABELS))
    drawn = {p.get_label(): p.get_data() for p in report.picture().figure.axes[0].patches}
    for name, scores in [
        ("positive", report.positive_scores),
        ("hardest negative", report.hardest_scores),
    ]:
        assert np.array_equal(drawn[name].values, np.histogram(scores, drawn[name].edges)[0])


@pytest.mark.parametrize("n", [20, 100, 200])
def test_rows_out_of_line_or_passed_twice_are_pointed_out(n):
    for positives, words in [(POSITIVES[::-1], "line up"), (ANCHORS, "twice"), (POSITIVES, "read")]:
        assert words in audit_pairs(ANCHORS[:n], positives[:n]).next_step()


def test_a_margin_that_drops_nothing_is_not_advised():
    anchors = np.random.default_rng(0).normal(size=(200, 50))
    assert "skip=10" in audit_pairs(anchors, anchors + 0.1).next_step()
    assert "margin=0.05" in audit_pairs(ANCHORS, POSITIVES).next_step()


@pytest.mark.parametrize("classes", [2, 12, 20, 100])
def test_with_labels_the_advised_call_gives_few_false_negatives(classes):
    rng, labels = np.random.default_rng(0), np.arange(200) % classes
    anchors = 2 * rng.normal(size=(classes, 8))[labels] + rng.normal(size=(200, 8))
    positives = anchors + rng.normal(size=(200, 8))
    advice = audit_pairs(anchors, positives, labels=labels).next_step()
    call = re.search(r"mine_negatives\(.*?\)", advice)
    assert bool(call) == (classes >= 20)
    if call:
        mined = eval(call[0], {"mine_negatives": mine_negatives} | locals())
        assert np.equal(*labels[mined.T]).mean() < 0.25


def test_two_pairs_are_enough_and_one_positive_is_not():
    assert "image/png" in audit_pairs(np.eye(2), np.eye(2))._repr_mimebundle_()
    with pytest.raises(ValueError, match="collapsed"):
        audit_pairs(ANCHORS, np.ones((200, 6)))
    with pytest.raises(ValueError, match="differ in shape"):
        audit_pairs(ANCHORS, POSITIVES[1:])


def test_many_anchors_are_sampled_and_the_report_says_so():
    anchors = np.random.default_rng(0).normal(size=(6000, 8))
    report = audit_pairs(anchors, anchors * np.where(np.arange(6000) < 1500, 2, -1)[:, None])
    assert "searched from 3,000" in repr(report)
    assert report.recall_at_1 == pytest.approx(0.25, abs=0.02)  # over three standard errors
