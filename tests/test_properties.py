"""Seeded Hypothesis tests against brute force. They need the `test` extra."""

from itertools import permutations

import numpy as np
import pytest
from answers import assert_hardest, loop_loss

from helpers import hardest_negatives, info_nce, sample_pairs

hypothesis = pytest.importorskip("hypothesis")
st = pytest.importorskip("hypothesis.strategies")
arrays = pytest.importorskip("hypothesis.extra.numpy").arrays
seeded = hypothesis.settings(derandomize=True, database=None, deadline=None, max_examples=200)

# Small whole numbers make ties, and floats of very different sizes make rounding errors.
NUMBERS = st.integers(-3, 3) | st.floats(-1e9, 1e9).filter(lambda x: abs(x) > 1e-9)
NONZERO_NUMBERS = NUMBERS.filter(lambda x: x != 0)
LABELS = st.integers(-2, 5) | st.sampled_from("ab")


@seeded
@hypothesis.given(
    data=st.data(),
    count=st.integers(2, 60),
    width=st.integers(1, 4),
    metric=st.sampled_from(["euclidean", "cosine"]),
)
def test_hardest_negatives(data, count, width, metric):
    points = data.draw(arrays(float, (count, width), elements=NUMBERS))
    labels = data.draw(arrays(int, count - 2, elements=st.integers(0, 4)))
    labels = np.append(labels, [0, 1])  # There must be at least two classes.
    available = count - np.bincount(labels).max()
    k = data.draw(st.integers(1, available))
    is_zero_vector = (points == 0).all(axis=1)
    if is_zero_vector.any():
        metric = "euclidean"  # A zero vector has no cosine.

    result = hardest_negatives(points, labels, k=k, metric=metric)
    assert_hardest(result, points, labels, k, metric)


@seeded
@hypothesis.given(
    data=st.data(),
    batch=st.integers(1, 8),
    width=st.integers(1, 4),
    temperature=st.floats(0.001, 100),
)
def test_info_nce(data, batch, width, temperature):
    anchors, positives = data.draw(arrays(float, (2, batch, width), elements=NONZERO_NUMBERS))
    loss, anchor_gradients, _ = info_nce(anchors, positives, temperature=temperature)
    assert loss == pytest.approx(loop_loss(anchors, positives, temperature), abs=1e-9)

    # Lengthening an anchor does not change the loss, so its gradient is at right angles to it.
    along_the_anchors = (anchor_gradients * anchors).sum(axis=1)
    assert np.abs(along_the_anchors).max() < 1e-9


def all_pairs(labels, kind):
    """Return the set of every pair of this kind."""
    pairs = set(permutations(range(len(labels)), 2))
    positives = {(i, j) for i, j in pairs if labels[i] == labels[j]}
    pairs_by_kind = {"blind": pairs, "positive": positives, "negative": pairs - positives}
    return pairs_by_kind[kind]


@seeded
@hypothesis.given(
    labels=st.lists(LABELS, min_size=1, max_size=12),
    kind=st.sampled_from(["positive", "negative", "blind"]),
    seed=st.integers(0, 2**32),
)
def test_sample_pairs(labels, kind, seed):
    valid_pairs = all_pairs(labels, kind)
    if not valid_pairs:
        with pytest.raises(ValueError, match="pair exists"):
            sample_pairs(labels, 50, kind=kind, rng=seed)
        return

    pairs = sample_pairs(labels, 50, kind=kind, rng=seed)
    assert pairs.shape == (50, 2)
    assert {(i, j) for i, j in pairs.tolist()} <= valid_pairs
