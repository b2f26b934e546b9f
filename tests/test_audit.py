import html
import re
from collections import Counter

import numpy as np
import pytest
from answers import all_distances

from helpers import audit, make_clusters
from helpers.auditing import labelled as auditing

POINTS, LABELS = make_clusters()


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_against_every_pair(metric):
    report, distances = audit(POINTS, LABELS, metric=metric), all_distances(POINTS, metric)
    same, upper = LABELS[:, None] == LABELS, np.triu(np.ones((250, 250), bool), 1)
    threshold = np.percentile(distances[same & upper], 90)
    grey = np.mean(distances[~same] < threshold)
    nearest = LABELS[(distances + np.diag([np.inf] * 250)).argmin(axis=1)]
    assert report.threshold == pytest.approx(threshold, abs=4 * report.threshold_error)
    assert report.grey_zone_rate == pytest.approx(grey, abs=4 * report.grey_zone_rate_error)
    assert report.false_negative_rate == pytest.approx(49 / 249)
    assert report.mined_false_negative_rate == np.mean(nearest == LABELS)
    assert report.mined_false_negative_rate_error == 0 and "partial" not in repr(report)
    closest = sorted(np.argwhere(~same & upper).tolist(), key=lambda p: distances[tuple(p)])[:5]
    assert [[i, j] for i, j, *_ in report.closest_negatives] == closest
    confused = Counter(tuple(sorted(pair)) for pair in zip(LABELS, nearest) if pair[0] != pair[1])
    assert all(confused[a, b] == count for a, b, count in report.overlapping_classes)
    assert report.overlapping_classes[0][2] == max(confused.values())


def test_stated_errors_match_the_spread_over_seeds(monkeypatch):
    monkeypatch.setattr(auditing, "ALL_ROWS_UP_TO", 100)
    monkeypatch.setattr(auditing, "ANCHORS", 100)
    reports = [audit(POINTS, LABELS, rng=seed) for seed in range(60)]
    for name in ("threshold", "grey_zone_rate", "mined_false_negative_rate"):
        stated = np.mean([getattr(report, f"{name}_error") for report in reports])
        assert np.std([getattr(report, name) for report in reports]) == pytest.approx(stated, 0.3)
    assert "partial" in repr(reports[0]) and "hardest_negatives" in repr(reports[0])


@pytest.mark.filterwarnings("error")
def test_labels_stay_text():
    names = np.array(["<img src=x onerror=alert(1)>", r"$\frac{$", "猫 & co", "a\nb", "</table>"])
    report = audit(POINTS, names[LABELS])
    page = report._repr_mimebundle_()["text/html"]
    assert (page.count("<img"), page.count("</table>")) == (1, 3)
    assert "$" not in re.sub("<code>.*?</code>", "", page)
    assert names[0] in html.unescape(page) and names[0] in repr(report)
    assert {report.closest_negatives[0][2], report.closest_negatives[0][3]} <= set(names)


def test_a_collapsed_embedding_still_gets_a_report():
    report = audit(np.ones((6, 2)), list("aabbcc"))
    assert report.threshold == 0 and "image/png" in report._repr_mimebundle_()
