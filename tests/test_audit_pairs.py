"""`audit_pairs`: its figures against brute force, its handling of ties, and its advice."""

import re
from functools import cache
from itertools import combinations
from math import comb
from typing import NamedTuple

import numpy as np
import pytest
from answers import searches

from helpers import audit_pairs, mine_negatives, unit
from helpers.audits.trials import rank_in_a_batch

RNG = np.random.default_rng(0)
LABELS = RNG.integers(12, size=200)
ANCHORS = RNG.normal(size=(12, 6))[LABELS] + 0.6 * RNG.normal(size=(200, 6))
POSITIVES = ANCHORS + 0.5 * RNG.normal(size=(200, 6))
POSITIVES[[10, 20, 30]] = POSITIVES[0]  # Three positives repeat an earlier one.
ANCHORS[41] = ANCHORS[40]  # So does one anchor.

both_metrics = pytest.mark.parametrize("metric", ["cosine", "euclidean"])


class Scored(NamedTuple):
    """One anchor's candidates, scored by brute force. The negatives are hardest first."""

    positive_scores: np.ndarray
    negative_scores: np.ndarray
    negative_rows: list[int]


def brute_force(anchors, positives, metric):
    """Return {first row of each distinct anchor: its `Scored` candidates}."""
    results = searches(anchors, positives, positives, metric)  # The positives are the corpus.
    scored = {}
    for row, (positive_scores, negatives) in results.items():
        scored[row] = Scored(
            positive_scores=np.array(positive_scores),
            negative_scores=np.array([score for score, _ in negatives]),
            negative_rows=[negative_row for _, negative_row in negatives],
        )
    return scored


@cache
def report_and_answers(metric):
    report = audit_pairs(ANCHORS, POSITIVES, labels=LABELS, metric=metric)
    return report, brute_force(ANCHORS, POSITIVES, metric)


def false_share(mined, labels):
    anchor_rows, negative_rows = mined.T
    return np.mean(labels[anchor_rows] == labels[negative_rows])


def as_options(typed):
    """Turn a filter as it is typed, such as "skip=10", into keyword arguments."""
    return eval(f"dict({typed})")


# The figures, against brute force


@both_metrics
def test_recall(metric):
    report, answers = report_and_answers(metric)
    ranks = []
    for anchor in answers.values():
        beats_the_positive = anchor.negative_scores > anchor.positive_scores.max()
        ranks.append(1 + beats_the_positive.sum())
    assert report.recall_at_1 == np.mean(np.array(ranks) == 1)
    assert report.recall_at_10 == np.mean(np.array(ranks) <= 10)


@both_metrics
def test_repeats_are_counted(metric):
    report, _ = report_and_answers(metric)
    assert report.repeated_anchors == 1
    assert report.repeated_positives == 3


@both_metrics
def test_the_scores_of_the_hardest_negatives(metric):
    report, answers = report_and_answers(metric)
    hardest_scores = [anchor.negative_scores[0] for anchor in answers.values()]
    np.testing.assert_allclose(np.sort(report.hardest_scores), np.sort(hardest_scores))


@both_metrics
def test_the_scores_of_the_best_positives_and_the_cap_that_most_of_them_reach(metric):
    report, answers = report_and_answers(metric)
    best_scores = np.array([anchor.positive_scores.max() for anchor in answers.values()])
    np.testing.assert_allclose(np.sort(report.positive_scores), np.sort(best_scores))
    assert np.mean(best_scores >= report.cap - 1e-12) == pytest.approx(0.9, abs=0.006)


@both_metrics
@pytest.mark.parametrize("name", ["none", "skip", "cap", "margin"])
def test_what_each_filter_keeps(metric, name):
    report, answers = report_and_answers(metric)
    pool = np.array([anchor.negative_scores[:50] for anchor in answers.values()])
    weakest = np.array([anchor.positive_scores.min() for anchor in answers.values()])[:, None]
    options_and_share_kept = {
        "none": ({}, 1),
        "skip": ({"skip": 10}, 40 / 50),
        "cap": ({"cap": report.cap}, np.mean(pool < report.cap - 1e-12)),
        "margin": ({"margin": 0.05}, np.mean(pool < weakest - 0.05 * abs(weakest))),
    }
    options, share_kept = options_and_share_kept[name]
    mined = mine_negatives(ANCHORS, POSITIVES, metric=metric, **options)

    reported = report.filters[name]
    assert reported.kept == pytest.approx(share_kept)
    assert reported.empty == pytest.approx(1 - len(mined) / 200)
    assert reported.false == pytest.approx(false_share(mined, LABELS))


@both_metrics
def test_the_sample_shows_each_anchors_hardest_negative(metric):
    report, answers = report_and_answers(metric)
    assert len(report.mined_sample) == 5
    for pair_row, negative_row, score in report.mined_sample:
        assert negative_row == answers[pair_row].negative_rows[0]
        assert score == pytest.approx(answers[pair_row].negative_scores[0])


def test_a_sample_under_a_filter_is_what_that_filter_mines():
    report = audit_pairs(ANCHORS, POSITIVES)
    negative_of_pair = dict(mine_negatives(ANCHORS, POSITIVES, skip=7).tolist())
    _header, *lines = repr(report.sample(skip=7)).splitlines()
    assert len(lines) == len(report.mined_sample)
    for line, unfiltered in zip(lines, report.mined_sample):
        pair_row, _, negative_row, _ = line.split()
        assert int(pair_row) == unfiltered.pair_row
        assert int(negative_row) == negative_of_pair[unfiltered.pair_row]


def test_a_sample_says_so_if_its_filter_leaves_nothing():
    assert "none of the pairs" in repr(audit_pairs(ANCHORS, POSITIVES).sample(cap=-1))


@both_metrics
@pytest.mark.parametrize("count", [60, 200])
def test_the_table_of_filters_is_what_the_miner_does(metric, count):
    anchors = ANCHORS[:count]
    positives = POSITIVES[:count]
    report = audit_pairs(anchors, positives, labels=LABELS[:count], metric=metric)
    answers = brute_force(anchors, positives, metric)
    answers[41] = answers[40]  # That anchor repeats the one before.

    assert len(report.trials) == 8
    for trial in report.trials:
        assert f"{trial.option or 'none'} " in repr(report)
        mined = mine_negatives(anchors, positives, metric=metric, **as_options(trial.option))
        assert trial.share == len(mined) / count
        if len(mined) > 0:
            ranks = [1 + answers[row].negative_rows.index(negative) for row, negative in mined]
            assert trial.rank == np.median(ranks)
            assert trial.false == false_share(mined, LABELS)


@pytest.mark.parametrize("candidates", [10, 33, 200, 3000])
def test_the_rank_of_a_batchs_hardest_negative(candidates):
    rng = np.random.default_rng(0)
    ranks = np.arange(1, candidates)  # One candidate is the positive.
    negatives_in_batch = min(31, len(ranks))
    hardest = [rng.choice(ranks, negatives_in_batch, replace=False).min() for _ in range(3000)]
    assert rank_in_a_batch(candidates) == pytest.approx(np.median(hardest), rel=0.08)


def test_the_probability_of_a_repeat_in_a_batch():
    anchors, positives = np.random.default_rng(0).normal(size=(2, 34, 3))
    positives[1] = positives[0]
    holds_both = [0 in batch and 1 in batch for batch in combinations(range(34), 32)]
    expected = {32: np.mean(holds_both), 128: 1}
    assert audit_pairs(anchors, positives).repeat_chance == pytest.approx(expected, abs=0.03)


def test_without_labels_it_gives_no_false_share():
    report = audit_pairs(ANCHORS, POSITIVES)
    assert report.mined_false_negative_rate is None
    assert [trial.false for trial in report.trials] == [None] * 8


@pytest.mark.parametrize(
    "label, attribute", [("positive", "positive_scores"), ("hardest negative", "hardest_scores")]
)
def test_the_picture_has_a_histogram_of_the_scores(label, attribute):
    report = audit_pairs(ANCHORS, POSITIVES)
    patches = report.picture().figure.axes[0].patches
    histograms = {patch.get_label(): patch.get_data() for patch in patches}
    expected_counts, _ = np.histogram(getattr(report, attribute), bins=histograms[label].edges)
    np.testing.assert_array_equal(histograms[label].values, expected_counts)


# Ties, copies and order


def probability_of_a_positive_in_top(k, anchor):
    """Count the ways in which the rows tied with the best positive can fill the top `k`."""
    best = anchor.positive_scores.max()
    better_negatives = np.sum(anchor.negative_scores > best)
    tied_negatives = np.sum(anchor.negative_scores == best)
    tied_positives = np.sum(anchor.positive_scores == best)
    tied_rows = tied_negatives + tied_positives
    places = np.clip(k - better_negatives, 0, tied_rows)
    return 1 - comb(tied_negatives, places) / comb(tied_rows, places)


@pytest.mark.parametrize("seed", range(8))
def test_recall_counts_ties_as_if_broken_at_random(seed):
    grid_size = 2 + seed % 2
    width = 3 + seed
    anchors, positives = np.random.default_rng(seed).integers(0, grid_size, size=(2, 120, width))
    # Between whole numbers, ties are exact. Multiplying by 0.1 hides them in rounding errors.
    answers = brute_force(anchors, positives, "euclidean")
    report = audit_pairs(0.1 * anchors, 0.1 * positives, metric="euclidean")
    for k, recall in [(1, report.recall_at_1), (10, report.recall_at_10)]:
        probabilities = [probability_of_a_positive_in_top(k, anchor) for anchor in answers.values()]
        assert recall == pytest.approx(np.mean(probabilities))


@pytest.mark.parametrize("seed", range(4))
def test_a_tie_with_the_cap_does_not_pass(seed):
    anchors = np.random.default_rng(seed).integers(0, 6, size=(400, 4))
    positives = anchors + np.random.default_rng(seed + 9).integers(-1, 2, size=anchors.shape)
    report = audit_pairs(0.1 * anchors + 3, 0.1 * positives + 3, metric="euclidean")

    # Go back to the whole numbers, where ties are exact and a squared distance is whole.
    answers = brute_force(anchors, positives, "euclidean")
    pool = np.array([anchor.negative_scores[:50] for anchor in answers.values()])
    squared_distance_at_cap = round((10 * report.cap) ** 2)
    cap = -np.sqrt(squared_distance_at_cap)
    assert (pool == cap).any()
    assert report.filters["cap"].kept == pytest.approx(np.mean(pool < cap))


def test_copies_that_differ_by_rounding_or_length_are_copies():
    anchors = ANCHORS.astype(np.float32)
    positives = POSITIVES.astype(np.float32)
    positives[10] = np.nextafter(positives[10], np.inf)
    positives[20] *= 3
    assert audit_pairs(anchors, positives).repeated_positives == 3


def test_the_order_of_pairs_does_not_matter():
    forwards = audit_pairs(ANCHORS, POSITIVES)
    backwards = audit_pairs(ANCHORS[::-1], POSITIVES[::-1])
    assert backwards.filters == forwards.filters
    assert backwards.recall_at_1 == forwards.recall_at_1
    assert backwards.repeat_chance == forwards.repeat_chance


# The advice


@pytest.mark.parametrize("count", [20, 100, 200])
@pytest.mark.parametrize(
    "positives, words",
    [
        pytest.param(POSITIVES[::-1], "line up", id="out of line"),
        pytest.param(ANCHORS, "twice", id="passed twice"),
        pytest.param(POSITIVES, "mine", id="in good order"),
    ],
)
def test_rows_out_of_line_or_passed_twice_are_pointed_out(count, positives, words):
    assert words in audit_pairs(ANCHORS[:count], positives[:count]).next_step()


def follow_advice(report):
    """Run each method call in the next step, such as ".mine()". Return {call: its result}."""
    calls = re.findall(r"\.\w+\(.*?\)", report.next_step())
    return {call: eval(f"report{call}", {"report": report}) for call in calls}


def pairs_on_topics(topic_count, offset=0, noise=1):
    """Return 2,000 anchors, their positives and their topics. An offset makes all cosines high."""
    rng = np.random.default_rng(0)
    topics = np.arange(2000) % topic_count
    centres = 2 * rng.normal(size=(topic_count, 16))
    anchors = centres[topics] + rng.normal(size=(2000, 16)) + offset
    positives = anchors + noise * rng.normal(size=anchors.shape)
    return anchors, positives, topics


@pytest.mark.parametrize("offset", [0, 6, 100], ids="offset {}".format)
@pytest.mark.parametrize("noise", [0.1, 1, 3], ids="noise {}".format)
def test_an_advised_filter_leaves_enough_negatives_that_are_harder_than_a_batchs(offset, noise):
    anchors, positives, _ = pairs_on_topics(200, offset=offset, noise=noise)
    report = audit_pairs(anchors, positives)
    (option,) = re.findall(r"\.sample\((.*?)\)", report.next_step())
    assert list(follow_advice(report)) == [".mine()", f".sample({option})"]

    rows, negatives = report.mine(**as_options(option)).T
    assert len(rows) > 1500

    scores = unit(anchors) @ unit(positives).T
    rest_of_batch = (rows[:, None] + np.arange(1, 32)) % 2000
    hardest_in_batch = scores[rows[:, None], rest_of_batch].max(axis=1)
    assert np.mean(scores[rows, negatives] > hardest_in_batch) > 0.5

    unfiltered_negatives = report.mine()[rows, 1]
    assert np.mean(negatives != unfiltered_negatives) > 0.5


def test_where_a_batch_holds_most_of_the_candidates_mining_is_not_advised():
    assert audit_pairs(ANCHORS[:40], POSITIVES[:40]).next_step().startswith("do not mine")


@pytest.mark.parametrize("topic_count, can_mine", [(2, False), (100, True), (1000, True)])
def test_with_labels_classmates_come_first_and_any_advised_mining_is_mostly_true(
    topic_count, can_mine
):
    anchors, positives, topics = pairs_on_topics(topic_count)
    results = follow_advice(audit_pairs(anchors, positives, labels=topics))
    first_call, *mining_calls = results

    assert first_call == ".classmates(1000)"
    anchor_rows, positive_rows = results[first_call].T
    assert (topics[anchor_rows] == topics[positive_rows]).all()

    assert bool(mining_calls) == can_mine
    for call in mining_calls:
        assert false_share(results[call], topics) < 0.25


# Small, large and faulty inputs


def test_two_pairs_are_enough():
    assert "image/png" in audit_pairs(np.eye(2), np.eye(2))._repr_mimebundle_()


def test_one_distinct_positive_is_not_enough():
    with pytest.raises(ValueError, match="collapsed"):
        audit_pairs(ANCHORS, np.ones((200, 6)))


def test_a_missing_positive_is_refused():
    with pytest.raises(ValueError, match="differ in shape"):
        audit_pairs(ANCHORS, POSITIVES[1:])


def test_many_anchors_are_sampled_and_the_report_says_so():
    anchors = np.random.default_rng(0).normal(size=(6000, 8))
    # A quarter of the positives point the same way as their anchors, and the rest the opposite way.
    positives = np.vstack([2 * anchors[:1500], -anchors[1500:]])
    report = audit_pairs(anchors, positives)
    assert "searched from 3,000" in repr(report)
    assert report.recall_at_1 == pytest.approx(0.25, abs=0.02)  # That is over 3 standard errors.
