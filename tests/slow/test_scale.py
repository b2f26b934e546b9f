"""Large inputs give the right answers, and stay within their memory. The benchmark times them."""

import tracemalloc

import numpy as np
import pytest

from helpers import audit, audit_pairs, hardest_negatives, info_nce, sample_pairs


def with_peak_megabytes(function, *arguments, **options):
    """Call the function. Return its result, and the most memory that it held at once."""
    tracemalloc.start()
    try:
        result = function(*arguments, **options)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    return result, peak_bytes / 1e6


def test_info_nce():
    batch = 32_768
    vectors = np.ones((batch, 16), np.float32)
    (loss, _, _), megabytes = with_peak_megabytes(info_nce, vectors, vectors, temperature=0.1)
    assert loss == pytest.approx(np.log(batch), rel=1e-4)
    assert megabytes < 100


@pytest.mark.parametrize("spacing", [1, 0], ids=["a line", "all alike"])
def test_hardest_negatives(spacing):
    rows = np.arange(50_000)
    points = spacing * rows[:, None]
    labels = rows % 2
    (_, distances), megabytes = with_peak_megabytes(hardest_negatives, points, labels)
    assert (distances == spacing).all()
    assert megabytes < 200


@pytest.mark.parametrize(
    "label_of",
    [
        pytest.param(lambda rows: rows % 100_000, id="many small classes"),
        pytest.param(lambda rows: rows == 0, id="one odd row"),
    ],
)
@pytest.mark.parametrize("kind, labels_match", [("positive", True), ("negative", False)])
def test_sample_pairs(label_of, kind, labels_match):
    labels = label_of(np.arange(1_000_000))
    first, second = sample_pairs(labels, 100_000, kind=kind, rng=0).T
    has_same_label = labels[first] == labels[second]
    assert (has_same_label == labels_match).all()
    assert (first != second).all()


def test_audit():
    rng = np.random.default_rng(0)
    points = rng.random((100_000, 384), dtype=np.float32)
    labels = rng.integers(4, size=100_000)
    report, megabytes = with_peak_megabytes(audit, points, labels, metric="cosine")
    assert report.mined_false_negative_rate == pytest.approx(1 / 4, abs=0.04)
    assert megabytes < 1000


def test_audit_pairs():
    anchors = np.random.default_rng(0).standard_normal((100_000, 384), dtype=np.float32)
    # Of the positives, 60% equal their anchors, and the rest point the opposite way.
    positives = np.vstack([anchors[:60_000], -anchors[60_000:]])
    report, megabytes = with_peak_megabytes(audit_pairs, anchors, positives)
    assert report.recall_at_1 == pytest.approx(0.6, abs=0.035)
    assert megabytes < 1200
