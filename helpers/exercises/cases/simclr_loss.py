"""Exercise 3.3: SimCLR's loss, in which each of the 2B views is an anchor."""

from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise, random_temperature
from helpers.numerics.arguments import Array
from helpers.numerics.vectors import unit

HUGE = 1000  # No case has a loss anywhere near this.


def cases(rng: Generator) -> Cases:
    yield np.array([[1.0, 0], [0, 1]]), np.array([[0.6, 0.8], [-0.8, 0.6]]), 0.5
    all_alike = np.tile([0.6, 0.8], (4, 1))
    yield all_alike, all_alike.copy(), 0.1
    for batch, width in rng.integers(2, 6, (30, 2)):
        first, second = rng.normal(size=(2, batch, width))
        yield unit(first), unit(second), random_temperature(rng)


def view_losses(first: Array, second: Array, temperature: float, self_weight: float = 0) -> Array:
    """Each view's loss. Its score with itself adds `self_weight` to the sum below the line."""
    views = np.vstack([first, second])
    weights = np.exp(views @ views.T / temperature)
    np.fill_diagonal(weights, self_weight)
    rows = np.arange(len(views))
    positive_columns = (rows + len(first)) % len(views)
    return -np.log(weights[rows, positive_columns] / weights.sum(axis=1))


def right(first: Array, second: Array, temperature: float) -> float:
    return view_losses(first, second, temperature).mean()


def self_score_of_0(first: Array, second: Array, temperature: float) -> float:
    return view_losses(first, second, temperature, self_weight=np.exp(0)).mean()


def self_score_of_1(first: Array, second: Array, temperature: float) -> float:
    return view_losses(first, second, temperature, self_weight=np.exp(1 / temperature)).mean()


def only_negatives_below(first: Array, second: Array, temperature: float) -> float:
    # exp(loss) is the whole sum over the positive's weight, so the positive's part of it is 1.
    whole_sums = np.exp(view_losses(first, second, temperature))
    return np.log(whole_sums - 1).mean()


def b_by_b(first: Array, second: Array, temperature: float) -> float:
    weights = np.exp(first @ second.T / temperature)
    return -np.log(weights.diagonal() / weights.sum(axis=1)).mean()


def only_first_views(first: Array, second: Array, temperature: float) -> float:
    return view_losses(first, second, temperature)[: len(first)].mean()


def wrong_sign(first: Array, second: Array, temperature: float) -> float:
    return -right(first, second, temperature)


def no_temperature(first: Array, second: Array, _temperature: float) -> float:
    return right(first, second, temperature=1)


def summed(first: Array, second: Array, temperature: float) -> float:
    return view_losses(first, second, temperature).sum()


def is_huge(actual: Any, *_case: Any) -> bool:
    return bool(actual > HUGE)


def is_nan(actual: Any, *_case: Any) -> bool:
    return bool(np.isnan(actual))


EXERCISE = Exercise(
    signature="simclr_loss(first, second, temperature)",
    cases=cases,
    right=right,
    advice="Each of the 2B rows has one positive and 2(B - 1) negatives. Average their losses.",
    mistakes={
        "zeroing the self-score. exp(0) = 1 stays in the sum; use -inf.": [self_score_of_0],
        "leaving each view's score with itself in the sum.": [self_score_of_1],
        "leaving the positive out of the sum.": [only_negatives_below],
        "using B - 1 negatives. Both views of the others count.": [b_by_b],
        "using only the first views as anchors.": [only_first_views],
        "the sign. The loss is minus the log of a probability.": [wrong_sign],
        "leaving out the temperature.": [no_temperature],
        "adding the rows' losses. Take their mean.": [summed],
    },
    symptoms={
        "one of two, which both make the loss huge. The diagonal must be minus infinity, not "
        "plus. And it must not be the target: row i's is column (i + B) mod 2B.": is_huge,
        "a NaN, as from `eye * inf` or `inf - inf`. Put minus infinity on the diagonal with "
        "`np.fill_diagonal`.": is_nan,
    },
)
