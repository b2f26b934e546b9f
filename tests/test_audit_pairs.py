from itertools import combinations
from math import comb

import numpy as np
import pytest
from answers import all_distances

from helpers import audit_pairs

RNG = np.random.default_rng(0)
LABELS = RNG.integers(12, size=200)
ANCHORS = RNG.normal(size=(12, 6))[LABELS] + 0.6 * RNG.normal(size=(200, 6))
POSITIVES = ANCHORS + 0.5 * RNG.normal(size=(200, 6))
POSITIVES[[10, 20, 30]], ANCHORS[41] = POSITIVES[0], ANCHORS[40]


def brute_force(anchors, positives, metric):
    """The scores, and which positives are copies of each other."""
    far = all_distances(np.vstack([anchors, positives]), metric)[: len(anchors), len(anchors) :]
    return (metric == "cosine") - far, (positives[:, None] == positives).all(axis=2)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_against_brute_force(metric):
    report = audit_pairs(ANCHORS, POSITIVES, labels=LABELS, metric=metric)
    scores, copies = brute_force(ANCHORS, POSITIVES, metric)
    own, negatives = scores.diagonal()[:, None], np.where(copies, -np.inf, scores)
    better = (negatives > own).sum(axis=1)
    assert (report.recall_at_1, report.recall_at_10) == (np.mean(better < 1), np.mean(better < 10))
    assert (report.repeated_anchors, report.repeated_positives) == (1, 3)
    np.testing.assert_allclose(np.sort(report.hardest_scores), np.sort(negatives.max(axis=1)))
    np.testing.assert_allclose(np.sort(report.positive_scores), np.sort(own[:, 0]))
    assert np.mean(own >= report.cap - 1e-12) == pytest.approx(0.9, abs=0.006)

    pool, same = np.sort(negatives)[:, :-51:-1], LABELS[:, None] == LABELS
    keeps = {"none": pool < 9, "skip": (pool < 9) & (np.arange(50) >= 10)}
    keeps |= {"cap": pool < report.cap - 1e-12, "margin": pool < own - 0.05 * abs(own)}
    for name, keep in keeps.items():
        rows = np.flatnonzero(keep.any(axis=1))
        false = [same[i, negatives[i] == pool[i, keep[i].argmax()]].mean() for i in rows]
        expected = keep.mean(), 1 - len(rows) / 200, np.mean(false)
        assert report.filters[name] == pytest.approx(expected, abs=0.003)
    for anchor, row, score in report.mined_sample:
        assert negatives[anchor, row] == pytest.approx(score) == negatives[anchor].max()


@pytest.mark.parametrize("seed", range(8))
def test_recall_counts_ties_as_if_broken_at_random(seed):
    anchors, positives = np.random.default_rng(seed).integers(0, 2 + seed % 2, (2, 120, 2 + seed))
    scores, copies = brute_force(anchors, positives, "euclidean")
    report, own = audit_pairs(0.1 * anchors, 0.1 * positives, metric="euclidean"), scores.diagonal()
    for k, recall in [(1, report.recall_at_1), (10, report.recall_at_10)]:
        chances = []
        for row, copy, score in zip(scores, copies, own):
            tied, places = np.sum((row == score) & ~copy), max(0, k - np.sum(row > score))
            places = min(places, tied + copy.sum())
            chances.append(1 - comb(tied, places) / comb(tied + copy.sum(), places))
        assert recall == pytest.approx(np.mean(chances))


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
    report, turned = audit_pairs(ANCHORS, POSITIVES), audit_pairs(ANCHORS[::-1], POSITIVES[::-1])
    assert report.filters == turned.filters and report.repeat_chance == turned.repeat_chance


def test_without_labels_it_says_that_it_cannot_know():
    report = audit_pairs(ANCHORS, POSITIVES)
    assert report.mined_false_negative_rate is None and "cannot know" in repr(report)
    assert "cannot know" not in repr(audit_pairs(ANCHORS, POSITIVES, labels=LABELS))
    drawn = {p.get_label(): p.get_data() for p in report.picture().figure.axes[0].patches}
    for name, scores in [
        ("positive", report.positive_scores),
        ("hardest negative", report.hardest_scores),
    ]:
        assert np.array_equal(drawn[name].values, np.histogram(scores, drawn[name].edges)[0])


def test_rows_out_of_line_or_passed_twice_are_pointed_out():
    for positives, words in [
        (POSITIVES[::-1], "line up"),
        (ANCHORS, "twice"),
        (POSITIVES, "read again"),
    ]:
        assert words in " ".join(audit_pairs(ANCHORS, positives).notes())


def test_two_pairs_are_enough_and_one_positive_is_not():
    assert "image/png" in audit_pairs(np.eye(2), np.eye(2))._repr_mimebundle_()
    with pytest.raises(ValueError, match="collapsed"):
        audit_pairs(ANCHORS, np.ones((200, 6)))
    with pytest.raises(ValueError, match="differ in shape"):
        audit_pairs(ANCHORS, POSITIVES[1:])
