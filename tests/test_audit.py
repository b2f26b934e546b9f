"""`audit`: its figures against brute force, its handling of ties, and its advice."""

import html
import re
from collections import Counter
from functools import cache

import numpy as np
import pytest
from answers import all_distances

from helpers import Digits, Sentences, audit, make_clusters
from helpers.audits import labelled
from helpers.audits.page import format_number
from helpers.audits.ranking import SPARE_RANKS, rank_neighbours
from helpers.numerics.distances import Space
from helpers.numerics.search import Search

POINTS, LABELS = make_clusters()  # These are 5 classes of 50 points.
SAME_LABEL = LABELS[:, None] == LABELS
EACH_PAIR_ONCE = np.triu(np.ones((250, 250), bool), k=1)

both_metrics = pytest.mark.parametrize("metric", ["euclidean", "cosine"])


@cache
def clusters_report(metric="euclidean"):
    return audit(POINTS, LABELS, metric=metric)


@cache
def distances_to_others(metric="euclidean"):
    """Return every distance between `POINTS`, with infinity from each point to itself."""
    distances = all_distances(POINTS, metric)
    np.fill_diagonal(distances, np.inf)
    return distances


def false_share_at_each_rank(distances, same_label):
    nearest_first = distances.argsort(axis=1)
    return np.take_along_axis(same_label, nearest_first, axis=1).mean(axis=0)


def nearest_labels(metric):
    return LABELS[distances_to_others(metric).argmin(axis=1)]


# The figures, against brute force


@both_metrics
def test_the_threshold_and_the_share_of_grey_pairs(metric):
    distances = distances_to_others(metric)
    threshold = np.percentile(distances[SAME_LABEL & EACH_PAIR_ONCE], 90)
    grey_share = np.mean(distances[~SAME_LABEL] < threshold)
    report = clusters_report(metric)
    assert report.threshold == pytest.approx(threshold, abs=4 * report.threshold_error)
    assert report.grey_zone_rate == pytest.approx(grey_share, abs=4 * report.grey_zone_rate_error)


def test_every_pair_weighs_the_same_when_classes_differ_in_size():
    points, labels = make_clusters(0, sizes=[800, 50, 50, 50, 50], spreads=[0.2, 1, 1, 1, 1])
    distances = all_distances(points)
    same_label = labels[:, None] == labels
    positive_distances = distances[same_label & ~np.eye(1000, dtype=bool)]
    grey_share = np.mean(distances[~same_label] < np.percentile(positive_distances, 90))

    report = audit(points, labels)
    assert np.mean(positive_distances < report.threshold) == pytest.approx(0.9, abs=0.005)
    assert report.grey_zone_rate == pytest.approx(grey_share, abs=4 * report.grey_zone_rate_error)


@both_metrics
def test_the_false_negative_rates(metric):
    report = clusters_report(metric)
    assert report.false_negative_rate == pytest.approx(49 / 249)
    assert report.mined_false_negative_rate == np.mean(nearest_labels(metric) == LABELS)


@both_metrics
def test_a_small_input_is_searched_from_every_row(metric):
    report = clusters_report(metric)
    assert report.mined_false_negative_rate_error == 0
    assert "sampled" not in repr(report)


@both_metrics
def test_the_closest_negatives(metric):
    negative_pairs = np.argwhere(~SAME_LABEL & EACH_PAIR_ONCE)
    first, second = negative_pairs.T
    closest_first = distances_to_others(metric)[first, second].argsort()
    listed = [[pair.row, pair.other_row] for pair in clusters_report(metric).closest_negatives]
    assert listed == negative_pairs[closest_first[:5]].tolist()


def test_a_mislabelled_duplicate_among_many_narrow_rows_is_found():
    points = np.random.default_rng(0).normal(size=(20_000, 8))
    points[12_345] = points[6]
    report = audit(points, np.arange(20_000) % 4)
    assert report.anchors == 20_000
    assert report.closest_negatives[0] == (6, 12_345, 2, 1, 0)


@both_metrics
def test_the_overlapping_classes(metric):
    expected_counts = Counter()
    for label, nearest_label in zip(LABELS, nearest_labels(metric)):
        if label != nearest_label:
            expected_counts[frozenset([label, nearest_label])] += 1

    overlaps = clusters_report(metric).overlapping_classes
    for label, other_label, count in overlaps:
        assert label < other_label
        assert count == expected_counts[frozenset([label, other_label])]
    _, _, first_count = overlaps[0]
    assert first_count == max(expected_counts.values())


def test_the_false_share_by_rank():
    shares = false_share_at_each_rank(distances_to_others("cosine"), SAME_LABEL)
    expected = {rank: shares[rank - 1] for rank in (1, 2, 5, 10, 20, 40, 100)}
    assert clusters_report("cosine").false_by_rank == pytest.approx(expected)


@pytest.mark.parametrize("batch_size", [128, 32])
def test_the_false_share_by_rank_within_batches(batch_size):
    rng = np.random.default_rng(1)
    distances = distances_to_others("cosine")
    shares_in_each_batch = []
    for _ in range(1500):
        rows = rng.permutation(250)[:batch_size]
        batch = np.ix_(rows, rows)
        shares_in_each_batch.append(false_share_at_each_rank(distances[batch], SAME_LABEL[batch]))
    shares = np.mean(shares_in_each_batch, axis=0)

    reported = clusters_report("cosine").false_by_rank_in_batch[batch_size]
    expected = {rank: shares[rank - 1] for rank in reported}
    assert reported == pytest.approx(expected, abs=0.04)


def test_the_share_of_hard_negatives_that_a_cap_would_lose():
    to_negatives = np.where(SAME_LABEL, np.inf, distances_to_others("cosine"))
    to_hardest = np.sort(to_negatives, axis=1)[:, :8]
    report = clusters_report("cosine")
    expected = np.mean(to_hardest < report.threshold)
    assert report.hard_negatives_lost == pytest.approx(expected, abs=0.001)


def test_the_cap_is_the_threshold_as_a_cosine():
    report = clusters_report("cosine")
    assert report.cap == 1 - report.threshold
    assert clusters_report("euclidean").cap is None


def test_stated_errors_match_the_spread_over_seeds(monkeypatch):
    def sample_100_anchors(row_count, rng):
        return np.sort(rng.choice(row_count, 100, replace=False))

    monkeypatch.setattr(labelled, "PAIRS", 8000)
    monkeypatch.setattr(labelled, "can_search_from_every_row", lambda space: False)
    monkeypatch.setattr(labelled, "choose_anchors", sample_100_anchors)
    reports = [audit(POINTS, LABELS, rng=seed) for seed in range(60)]

    for name in ("threshold", "grey_zone_rate", "mined_false_negative_rate"):
        spread = np.std([getattr(report, name) for report in reports])
        stated_error = np.mean([getattr(report, f"{name}_error") for report in reports])
        assert spread == pytest.approx(stated_error, rel=0.3), name
    unwrapped_text = " ".join(repr(reports[0]).split())
    assert "100 sampled rows" in unwrapped_text


def test_figures_that_no_report_shows_are_worked_out_only_when_read(monkeypatch):
    def refuse(*arguments, **options):
        raise RuntimeError("the batches were sampled")

    monkeypatch.setattr(labelled, "false_shares_in_batches", refuse)
    report = audit(POINTS, LABELS)
    assert "Next step" in repr(report)
    with pytest.raises(RuntimeError, match="the batches were sampled"):
        _ = report.false_by_rank_in_batch


# Ties, order and scale


@pytest.mark.parametrize("seed", range(12))
def test_ties_in_rank_count_as_if_broken_at_random(seed):
    grid_size = 2 + seed // 2
    dtype = [np.float32, np.float64][seed % 2]
    k = [1, 7, 79][seed % 3]
    rng = np.random.default_rng(seed)
    grid = rng.integers(0, grid_size, size=(80, 3))
    labels = rng.integers(3, size=80)

    # Between whole numbers, ties are exact. Each rank gets the share of classmates in its tie.
    distances = all_distances(grid)
    np.fill_diagonal(distances, np.inf)
    expected = []
    for label, from_anchor in zip(labels, distances):
        nearest = np.sort(from_anchor)[:k]
        expected.append([np.mean(labels[from_anchor == distance] == label) for distance in nearest])

    rows = Space((0.1 * grid + 3).astype(dtype), "euclidean")  # Rounding now hides the ties.
    each_row_itself = np.column_stack([np.arange(80), np.arange(80)])
    search = Search(
        rows, rows, k + SPARE_RANKS, excluded_pairs=each_row_itself, exact_squares=False
    ).run()
    ranking = rank_neighbours(search, anchor_classes=labels, row_classes=labels, rng=rng)
    np.testing.assert_allclose(ranking.false_shares, expected)


def main_figures(report):
    in_batch = report.false_by_rank_in_batch[32].values()
    return [report.grey_zone_rate, report.mined_false_negative_rate, *in_batch]


def test_the_order_of_rows_does_not_matter():
    backwards = audit(POINTS[::-1], LABELS[::-1])
    assert main_figures(backwards) == main_figures(clusters_report())


def test_the_order_of_tied_rows_does_not_matter():
    points = np.random.default_rng(0).integers(0, 2, size=(1000, 4))
    labels = np.arange(1000) >= 100
    forwards = audit(points, labels)
    backwards = audit(points[::-1], labels[::-1])
    assert forwards.mined_false_negative_rate == pytest.approx(0.1**2 + 0.9**2, abs=0.005)
    assert main_figures(backwards) == main_figures(forwards)
    assert backwards.overlapping_classes == forwards.overlapping_classes


@both_metrics
@pytest.mark.parametrize("scale, dtype", [(3, "float64"), (1e-7, "float64"), (0.1, "float32")])
def test_scale_and_rounding_do_not_matter(metric, scale, dtype, monkeypatch):
    # Smaller samples keep this test quick, although it has many ties.
    monkeypatch.setattr(labelled, "ANCHORS_PER_BATCH_SIZE", 128)
    monkeypatch.setattr(labelled, "PAIRS", 10_000)
    sentences = Sentences()
    has_word = (sentences.inputs > 0).astype(float)
    original = audit(has_word, sentences.labels, metric=metric)
    scaled = audit((scale * has_word).astype(dtype), sentences.labels, metric=metric)
    assert main_figures(scaled) == pytest.approx(main_figures(original))


# Collapse


@both_metrics
def test_a_collapsed_embedding_is_called_so(metric):
    report = audit(np.ones((400, 8)), np.arange(400) % 4, metric=metric)
    assert report.grey_zone_rate == pytest.approx(0.9)
    assert report.mined_false_negative_rate == pytest.approx(99 / 399)
    assert "collapsed" in repr(report)
    assert "collapsed" in report._repr_mimebundle_()["text/html"]


@pytest.mark.parametrize(
    "rows_at_origin, percent_coinciding, collapsed",
    [(40, 1, False), (376, 88, False), (384, 92, True)],
)
def test_it_is_a_collapse_once_nine_in_ten_negative_pairs_coincide(
    rows_at_origin, percent_coinciding, collapsed
):
    points = np.random.default_rng(0).normal(size=(400, 8))
    points[:rows_at_origin] = 0
    labels = np.arange(400) % 4
    negative_distances = all_distances(points)[labels[:, None] != labels]
    assert round(100 * np.mean(negative_distances == 0)) == percent_coinciding

    assert audit(points, labels).collapsed == collapsed


def test_mixed_classes_that_point_almost_one_way_have_collapsed():
    points = 1 + 1e-3 * np.random.default_rng(0).normal(size=(300, 16))
    assert audit(points, np.arange(300) % 10, metric="cosine").collapsed


@both_metrics
def test_tiny_numbers_are_no_collapse(metric):
    assert "collapsed" not in repr(audit(POINTS * 1e-30, LABELS, metric=metric))


def with_constant_column(points):
    timestamps = np.full(len(points), 1.7e9)
    return np.column_stack([points, timestamps]).astype(np.float32)


@both_metrics
@pytest.mark.parametrize(
    "move",
    [
        pytest.param(lambda points: points + 50, id="offset"),
        pytest.param(lambda points: (points + 1000).astype(np.float32), id="offset in float32"),
        pytest.param(with_constant_column, id="constant column"),
    ],
)
def test_an_offset_or_a_constant_column_is_no_collapse(metric, move):
    rng = np.random.default_rng(0)
    labels = np.arange(300) % 10
    centres = rng.normal(size=(10, 16))
    points = centres[labels] + 0.1 * rng.normal(size=(300, 16))
    report = audit(move(points), labels, metric=metric)
    assert not report.collapsed
    assert report.mined_false_negative_rate == 1


# The advice


def test_labels_that_are_unrelated_to_the_rows_are_pointed_out():
    assert "line up" in audit(POINTS, np.arange(250) % 50).next_step()


def test_a_broad_class_is_not_taken_for_unrelated_labels():
    digits = Digits()
    three_to_nine_as_one_class = np.minimum(digits.labels, 3)
    report = audit(digits.inputs, three_to_nine_as_one_class, metric="cosine")
    assert "line up" not in report.next_step()


def test_no_skip_is_advised_if_classmates_are_near_but_never_the_nearest():
    # Each class is a column of three points, 2 apart. The columns are only 1 apart.
    points = [(x, y) for x in range(30) for y in (0, 2, 4)]
    labels = [x for x, _ in points]
    assert "needs no skip" in audit(points, labels).next_step()


def test_mining_is_not_advised_if_one_class_fills_the_first_hundred_ranks():
    corners = [(0, 0), (9, 0), (0, 9), (9, 9)]
    points, labels = make_clusters(0, centres=corners, spreads=1, sizes=[900, 60, 30, 10])
    assert "do not mine either" in audit(points, labels).next_step()


def test_the_advised_skip_is_the_shortest_that_leaves_few_false():
    shares = false_share_at_each_rank(distances_to_others(), SAME_LABEL)
    report = clusters_report()
    assert shares[report.skip] < 0.25
    assert (shares[: report.skip] >= 0.25).all()
    assert f"skip the {report.skip} nearest" in report.next_step()


def test_with_labels_the_first_step_is_to_make_classmates_positives():
    order = np.random.default_rng(0).permutation(250)
    labels = LABELS[order]
    report = audit(POINTS[order], labels)
    assert re.findall(r"\.\w+\(.*?\)", report.next_step()) == [".classmates(1000)"]
    first, second = report.classmates(1000).T
    assert (labels[first] == labels[second]).all()
    assert (first != second).all()


def test_classes_that_are_just_pairs_are_sent_to_audit_pairs():
    text = repr(audit(POINTS, np.arange(250) // 2))
    assert "audit_pairs" in text
    assert "are false" not in text


@pytest.mark.parametrize(
    "rows_in_pairs, just_pairs", [(2, False), (178, False), (180, False), (182, True)]
)
def test_labels_are_just_pairs_once_over_nine_in_ten_rows_are_in_pairs(rows_in_pairs, just_pairs):
    # Of 200 rows, the first ones are in classes of two. All the others are in one large class.
    labels = [f"pair {row // 2}" for row in range(rows_in_pairs)]
    labels += ["large class"] * (200 - rows_in_pairs)
    advice = audit(POINTS[:200], labels).next_step()
    assert ("audit_pairs" in advice) == just_pairs


def test_rows_that_each_have_their_own_label_are_sent_to_audit_pairs():
    with pytest.raises(ValueError, match="audit_pairs"):
        audit(POINTS, np.arange(250))


# The page


def test_the_report_is_short():
    assert len(repr(clusters_report("cosine")).splitlines()) <= 20


def test_minus_one_is_said_to_be_a_class():
    assert "-1 is counted as a class" in repr(audit(POINTS, LABELS - 1))
    assert "counted as a class" not in repr(clusters_report())


@pytest.mark.filterwarnings("error")
def test_labels_stay_text():
    names = np.array(["<img src=x onerror=alert(1)>", r"$\frac{$", "猫 & co", "a\nb", "</table>"])
    report = audit(POINTS, names[LABELS])
    page = report._repr_mimebundle_()["text/html"]
    assert page.count("<img") == 1
    assert page.count("</table>") == 1
    outside_code = re.sub("<code>.*?</code>", "", page)
    assert "$" not in outside_code
    assert names[0] in html.unescape(page)
    assert names[0] in repr(report)
    closest = report.closest_negatives[0]
    assert {closest.label, closest.other_label} <= set(names)


@pytest.mark.parametrize(
    "value, text",
    [
        (139.2, "139"),
        (11_037.4, "11,037"),
        (99.97, "100"),
        (0.04391, "0.0439"),
        (0, "0"),
        (2e-9, "2e-09"),
    ],
)
def test_numbers_print_plainly(value, text):
    assert format_number(value) == text
