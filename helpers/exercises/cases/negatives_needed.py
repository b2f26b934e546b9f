"""Exercise 2.2: how many of the hardest negatives it takes to reach a share of the push."""

from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise, random_temperature
from helpers.numerics.arguments import Array

CLEARANCE = 0.002  # A share nearer than this to a running total would leave the answer to rounding.


def cases(rng: Generator) -> Cases:
    yield np.array([0.1, 0.8, 0.0, 0.6, -0.2, 0.3]), 0.2, 0.85
    yield np.zeros(4), 0.5, 0.6
    yield np.zeros(1), 0.5, 0.3
    for size in rng.integers(2, 9, 60):
        scores = rng.uniform(-1, 1, size).round(1)
        temperature = random_temperature(rng)
        share = int(rng.integers(1, 99)) / 100
        for_a_little_less = right(scores, temperature, share - CLEARANCE)
        for_a_little_more = right(scores, temperature, share + CLEARANCE)
        if for_a_little_less == for_a_little_more:
            yield scores, temperature, share


def count_to_reach(share: float, running_totals: Array) -> int:
    """Each total that falls short is one negative, and one more reaches the share."""
    return int(np.sum(running_totals < share)) + 1


def in_the_order_given(scores: Array, temperature: float, share: float) -> int:
    weights = np.exp(scores / temperature)
    return count_to_reach(share, np.cumsum(weights) / weights.sum())


def right(scores: Array, temperature: float, share: float) -> int:
    hardest_first = np.sort(scores)[::-1]
    return in_the_order_given(hardest_first, temperature, share)


def position(scores: Array, temperature: float, share: float) -> int:
    return right(scores, temperature, share) - 1


def easiest_first(scores: Array, temperature: float, share: float) -> int:
    return in_the_order_given(np.sort(scores), temperature, share)


def no_temperature(scores: Array, _temperature: float, share: float) -> int:
    return right(scores, temperature=1, share=share)


def times_temperature(scores: Array, temperature: float, share: float) -> int:
    return right(scores, 1 / temperature, share)


def added_raw_weights(actual: Any, scores: Array, temperature: float, share: float) -> bool:
    """Whether the answer fits weights that were never divided by their sum."""
    hardest_first = np.sort(scores)[::-1]
    for shift in (0, scores.max()):  # A softmax often subtracts the highest score first.
        weights = np.exp((hardest_first - shift) / temperature)
        count = count_to_reach(share, np.cumsum(weights))
        never_reached = count > len(scores)  # Answers differ in what they do then.
        if never_reached or actual == count:
            return True
    return False


EXERCISE = Exercise(
    signature="negatives_needed(scores, temperature, share)",
    cases=cases,
    right=right,
    advice="Turn the scores into shares, then add them up from the largest until you have enough.",
    mistakes={
        "returning a position, which is one less than a count.": [position],
        "adding the shares in the order given. Sort them first.": [in_the_order_given],
        "starting from the easiest.": [easiest_first],
        "leaving out the temperature.": [no_temperature],
        "multiplying by the temperature.": [times_temperature],
    },
    symptoms={"not dividing the weights by their sum. Shares add up to 1.": added_raw_weights},
)
