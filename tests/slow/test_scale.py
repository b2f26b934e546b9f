"""Large inputs stay within their memory. Times are the benchmark's business."""

import tracemalloc

import numpy as np
import pytest

from helpers import audit, audit_pairs, hardest_negatives, info_nce, sample_pairs


def with_peak_megabytes(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def test_info_nce():
    a = np.ones((32_768, 16), np.float32)
    (loss, _, _), peak = with_peak_megabytes(lambda: info_nce(a, a, temperature=0.1))
    assert loss == pytest.approx(np.log(32_768), rel=1e-4) and peak < 100


@pytest.mark.parametrize("step", [1, 0], ids=["a line", "all alike"])
def test_hardest_negatives(step):
    rows = np.arange(50_000)
    (_, far), peak = with_peak_megabytes(lambda: hardest_negatives(step * rows[:, None], rows % 2))
    assert (far == step).all() and peak < 200


@pytest.mark.parametrize("classes", [lambda r: r % 100_000, lambda r: r == 0])
@pytest.mark.parametrize("kind", ["positive", "negative"])
def test_sample_pairs(classes, kind):
    labels = classes(np.arange(1_000_000))
    first, second = sample_pairs(labels, 100_000, kind=kind, rng=0).T
    assert ((labels[first] == labels[second]) == (kind == "positive")).all()
    assert (first != second).all()


def test_audit():
    rng = np.random.default_rng(0)
    points, labels = rng.random((100_000, 384), np.float32), rng.integers(4, size=100_000)
    report, peak = with_peak_megabytes(lambda: audit(points, labels, metric="cosine"))
    assert report.mined_false_negative_rate == pytest.approx(0.25, abs=0.04) and peak < 1000


def test_audit_pairs():
    anchors = np.random.default_rng(0).standard_normal((100_000, 384), np.float32)
    positives = np.vstack([anchors[:60_000], -anchors[60_000:]])
    report, peak = with_peak_megabytes(lambda: audit_pairs(anchors, positives))
    assert report.recall_at_1 == pytest.approx(0.6, abs=0.035) and peak < 1200
