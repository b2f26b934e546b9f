"""Exercise 1.1b: the InfoNCE loss of one anchor."""

from functools import partial

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise, random_temperature
from helpers.numerics.arguments import Array


def cases(rng: Generator) -> Cases:
    yield 0.8, np.array([0.5, -0.2]), 0.5
    yield 0.3, np.array([0.3, 0.3, 0.3]), 1.0
    for negative_count in rng.integers(1, 7, 30):
        scores = rng.uniform(-1, 1, 1 + negative_count).round(2)
        yield float(scores[0]), scores[1:], random_temperature(rng)


def log_sum_exp(values: Array) -> float:
    return float(np.logaddexp.reduce(values))


def right(positive: float, negatives: Array, temperature: float) -> float:
    scores = np.append(negatives, positive)
    return log_sum_exp(scores / temperature) - positive / temperature


def wrong_sign(positive: float, negatives: Array, temperature: float) -> float:
    return -right(positive, negatives, temperature)


def probability(positive: float, negatives: Array, temperature: float) -> float:
    return np.exp(-right(positive, negatives, temperature))


def only_negatives_below(positive: float, negatives: Array, temperature: float) -> float:
    return log_sum_exp(negatives / temperature) - positive / temperature


def no_temperature(positive: float, negatives: Array, _temperature: float) -> float:
    return right(positive, negatives, temperature=1)


def times_temperature(positive: float, negatives: Array, temperature: float) -> float:
    return right(positive, negatives, 1 / temperature)


def exp_of_sum(positive: float, negatives: Array, temperature: float) -> float:
    return right(positive, negatives.sum(keepdims=True), temperature)


def other_log(positive: float, negatives: Array, temperature: float, *, base: int) -> float:
    return right(positive, negatives, temperature) / np.log(base)


EXERCISE = Exercise(
    signature="info_nce_loss(positive, negatives, temperature)",
    cases=cases,
    right=right,
    advice=(
        "Return minus the natural log of the positive's share of all the exp(score / temperature)."
    ),
    mistakes={
        "the sign. The loss is minus the log of a probability.": [wrong_sign],
        "returning the probability. The loss is minus its log.": [probability],
        "leaving the positive out of the sum below the line.": [only_negatives_below],
        "leaving out the temperature.": [no_temperature],
        "multiplying by the temperature. Divide by it.": [times_temperature],
        "adding the scores before taking exp. Take the exp of each, then add.": [exp_of_sum],
        "another base. Use `np.log`, the natural log.": [
            partial(other_log, base=2),
            partial(other_log, base=10),
        ],
    },
)
