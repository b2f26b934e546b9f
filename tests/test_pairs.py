from itertools import combinations

import numpy as np
import pytest

from helpers import (
    chance_loss,
    chance_of_false_negative,
    false_negative_rate,
    make_clusters,
    negatives_per_anchor,
    pair_distances,
    pairs_compared,
    sample_pairs,
    score_bytes,
)


def test_the_reference_experiment():
    rng = np.random.default_rng(42)
    points, labels = make_clusters(rng)
    near, far = (
        pair_distances(points, sample_pairs(labels, 500, kind=kind, rng=rng))
        for kind in ("positive", "negative")
    )
    summary = [near.mean(), np.median(near), far.mean(), np.median(far), np.percentile(near, 90)]
    assert np.round(summary, 3).tolist() == [0.815, 0.720, 2.940, 2.968, 1.448]
    assert np.sort(far)[:5].round(3).tolist() == [0.088, 0.479, 0.545, 0.628, 0.631]
    assert (far < summary[-1]).sum() == 32


@pytest.mark.parametrize("kind", ["positive", "negative", "blind"])
@pytest.mark.parametrize(
    "labels", [[2, 0, 1, 0, 2, 2, 2], [0] * 15 + [1], np.arange(17) // 2], ids=["redrawn", "a", "b"]
)
def test_every_pair_has_the_promised_chance(kind, labels):
    """With the last two sets of labels, redrawing gives up on many negatives, or positives."""
    labels, rng = np.array(labels), np.random.default_rng(0)
    same = labels[:, None] == labels
    valid = {"positive": same, "negative": ~same, "blind": True}[kind] & ~np.eye(
        len(labels), dtype=bool
    )
    chance = valid / np.maximum(valid.sum(axis=1, keepdims=True), 1) / valid.any(axis=1).sum()
    pairs = sample_pairs(labels, 100_000, kind=kind, rng=rng)
    seen = np.zeros(same.shape)
    np.add.at(seen, tuple(pairs.T[::-1] if kind == "positive" else pairs.T), 1 / len(pairs))
    assert np.array_equal(seen > 0, valid)
    assert (np.abs(seen - chance) <= 4.5 * np.sqrt(chance / len(pairs))).all()


def test_rare_partners_are_found_when_redrawing_gives_up():
    labels = np.arange(100_000) == 7
    assert labels[sample_pairs(labels, 500, kind="negative", rng=0)].any(axis=1).all()


def test_batch_arithmetic():
    assert [negatives_per_anchor(b) for b in (1, 8, 4096)] == [0, 7, 4095]
    assert [pairs_compared(b) for b in (8, 32, 256, 4096)] == [56, 992, 65_280, 16_773_120]
    assert pairs_compared(np.uint8(200)) == 39_800
    assert (score_bytes(4096, 4096), score_bytes(32_768, 32_768)) == (64 * 2**20, 4 * 2**30)
    assert chance_loss(6) == pytest.approx(1.9459, abs=1e-4)


@pytest.mark.parametrize("batch", range(1, 8))
def test_false_negative_chances_against_every_possible_batch(batch):
    labels = [0, 0, 0, 1, 1, 2, 3]
    batches = [
        labels[anchor] in others
        for anchor in range(7)
        for others in combinations(labels[:anchor] + labels[anchor + 1 :], batch - 1)
    ]
    assert chance_of_false_negative(labels, batch) == pytest.approx(np.mean(batches))
    assert false_negative_rate(labels) == pytest.approx(4 / 21)
