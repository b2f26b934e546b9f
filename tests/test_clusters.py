import math

import numpy as np
import pytest

from helpers import make_clusters, overlap_zone


def test_points_are_drawn_cluster_by_cluster():
    rng = np.random.default_rng(42)
    settings = [((0, 0), 0.4), ((3, 0), 0.4), ((0, 3), 0.4), ((3, 3), 0.4), ((1.5, 1.5), 0.9)]
    expected = np.vstack([c + s * rng.standard_normal((50, 2)) for c, s in settings])
    points, labels = make_clusters()
    assert np.array_equal(points, expected)
    assert labels.tolist() == [c for c in range(5) for _ in range(50)]


@pytest.mark.parametrize("gap, spread, start", [(2, 1, 0), (3, 0.5, 0), (0.001, 0.001, 1000)])
def test_two_equal_clusters_have_the_closed_form_error(gap, spread, start):
    zone = overlap_zone(centres=[(start, 0), (start + gap, 0)], spreads=spread)
    assert zone.error == pytest.approx(math.erfc(gap / spread / 2 / 2**0.5) / 2, rel=0.01)
    assert zone.contains([(start + gap / 2, 0), (start - 5 * spread, 0)]).tolist() == [True, False]


@pytest.mark.parametrize("wide", [0.5, 0.9, 2, 20])
def test_zone_and_fringe_hold_their_shares_of_a_perfect_classifiers_mistakes(wide):
    spreads, sizes = np.array([0.4, 0.4, 0.4, 0.4, wide]), np.array([2, 1, 1, 1, 3]) * 100_000
    points, labels = make_clusters(1, spreads=spreads, sizes=sizes)
    zone = overlap_zone(spreads=spreads, sizes=sizes)
    squares = ((points[:, None] - zone.settings[0]) ** 2).sum(axis=2)
    wrong = (np.log(sizes / spreads**2) - squares / 2 / spreads**2).argmax(axis=1) != labels
    assert wrong.mean() == pytest.approx(zone.error, rel=0.06)
    assert zone.contains(points[wrong]).mean() == pytest.approx(0.5, abs=0.03)
    assert zone.contains(points[wrong], fringe=True).mean() == pytest.approx(0.9, abs=0.02)


@pytest.mark.parametrize("centres", [[(0, 0)], [(0, 0), (1000, 0)]])
def test_clusters_that_do_not_meet_have_no_zone(centres):
    assert not overlap_zone(centres=centres, spreads=1).contains([(0, 0), (500, 0)]).any()
