"""An extreme setting ends in a result or in one clear sentence. RuntimeWarnings fail any test."""

import numpy as np
import pytest
from lessons import code_cells, read, run_cell

from helpers import Club, Dataset, Experiment, downhill, draw, move_points, same_row

BLEW_UP = "Training blew up.*Lower the learning rate"
POINTS = np.random.default_rng(0).normal(size=(70, 2))


def run_with(**settings):
    club = Club()
    experiment = Experiment(club, club.pair_rule, seeds=[0, 1], layers=(8, 4), batch=8, steps=20)
    return experiment.run("mine", **settings)


@pytest.fixture(scope="module")
def lesson_1():
    """The lesson's variables, up to the cell that defines `train_encoder`."""
    names = {}
    for cell in code_cells(read(1)):
        run_cell(cell.source, names)
        if "train_encoder" in names:
            return names


@pytest.mark.parametrize("rate", [0.003, 0.01, 1, 1000])
def test_the_lessons_own_loop_says_to_lower_the_rate(lesson_1, rate):
    with pytest.raises(ValueError, match=BLEW_UP):
        lesson_1["train_encoder"](lesson_1["train_inputs"], lesson_1["new_noise"], 0, rate=rate)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rate", [0.1, 1, 1e6])
def test_a_students_loop_with_too_high_a_rate_is_told_to_lower_it(rate, dtype):
    rng = np.random.default_rng(0)
    first, second = rng.normal(size=(2, 64, 10)).astype(dtype)
    W = rng.normal(size=(10, 2)).astype(dtype)
    with pytest.raises(ValueError, match=BLEW_UP):
        for _ in range(2000):
            move_first, move_second, _ = downhill(first @ W, second @ W)
            W += rate * (first.T @ move_first + second.T @ move_second)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e200, 1.7e308])
def test_points_that_have_already_blown_up(value):
    points = np.sign(POINTS) * value
    with pytest.raises(ValueError, match=BLEW_UP):
        downhill(points, POINTS)
    with pytest.raises(ValueError, match=BLEW_UP):
        downhill(POINTS, points.tolist())
    with pytest.raises(ValueError, match=BLEW_UP):
        move_points(points, same_row(POINTS))


def test_a_loss_that_overflows_only_when_it_is_added_up():
    anchors = np.array([[0], [1.2e154]])
    with pytest.raises(ValueError, match=BLEW_UP):
        downhill(anchors, anchors[::-1])


def test_two_points_overshoot_each_other_until_they_blow_up():
    def each_other(size, rng):
        anchors = np.arange(size) % 2
        return anchors, 1 - anchors

    with pytest.raises(ValueError, match=f"{BLEW_UP}.*your own loop"):
        move_points([[0, 0], [1, 0]], each_other, steps=1000)


def test_points_that_are_not_numbers_are_not_blamed_on_the_rate():
    with pytest.raises(ValueError, match="equally long"):
        downhill([[1, 2], [3]], [[1, 2], [3, 4]])


@pytest.mark.parametrize(
    "settings",
    [
        {"rate": 1},
        {"rate": 10},
        {"temperature": 0.001},
        {"rate": 10, "temperature": 0.001},
        {"layers": (1,)},
        {"queue": 0},
        {"queue": 4, "momentum": 1},
        {"queue": 4, "batch": 1},
        {"steps": 1},
    ],
    ids=str,
)
def test_extreme_settings_that_train(settings):
    result = run_with(**settings)
    assert "few-label" in repr(result)
    assert np.isfinite(result.loss.mean)
    assert "final loss" in draw.scoreboard("T", [result], "few_label", "spread", "loss").alt
    assert "loss against step" in draw.losses("T", [result]).alt


@pytest.mark.parametrize(
    "settings, sentence",
    [
        ({"rate": 100}, "rate must be .* to 10, not 100"),
        ({"temperature": 0}, "temperature must be .* at least 0.001, not 0"),
        ({"batch": 1}, "no anchor ever had a negative.*raise batch"),
        ({"batch": 5000}, "batch is 5,000, past the limit"),
    ],
    ids=str,
)
def test_extreme_settings_that_are_refused(settings, sentence):
    with pytest.raises(ValueError, match=sentence):
        run_with(**settings)


def test_no_steps_give_scores_but_no_loss():
    result = run_with(steps=0)
    assert "few-label" in repr(result)
    assert "final loss" not in draw.scoreboard("T", [result], "few_label", "loss").alt
    with pytest.raises(ValueError, match="'mine' took no training steps"):
        print(result.loss)
    with pytest.raises(ValueError, match="'mine' took no training steps"):
        draw.losses("T", [result])
    with pytest.raises(ValueError, match="'raw input' took no training steps"):
        print(result.raw.loss)


def test_one_dimension_is_scored_even_if_a_classs_labelled_rows_cancel():
    data = Dataset(POINTS[:30], np.arange(30) % 10)  # two rows of each class are left to label
    experiment = Experiment(data, data.pair_rule, layers=(1,), batch=8, steps=5)
    assert 0 <= experiment.run("").few_label.mean <= 100
