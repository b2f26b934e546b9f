"""Exercise 1.2: count each point's possible partners."""

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise
from helpers.numerics.arguments import Array


def cases(rng: Generator) -> Cases:
    yield (np.array([0, 1, 1, 2]),)
    for size in rng.integers(1, 9, 40):
        classes = rng.integers(0, 20, 4)
        yield (rng.choice(classes, size),)


def right(labels: Array) -> Array:
    return with_itself(labels) - 1


def with_itself(labels: Array) -> Array:
    return np.sum(labels[:, None] == labels, axis=1)


def other_classes(labels: Array) -> Array:
    return np.sum(labels[:, None] != labels, axis=1)


EXERCISE = Exercise(
    signature="possible_positives(labels)",
    cases=cases,
    right=right,
    advice="Return one count for each point: how many other points share its label.",
    mistakes={
        "counting a point as its own partner.": [with_itself],
        "counting the points of other classes.": [other_classes],
        "returning one count a class. Each point needs its own.": [
            lambda labels: np.bincount(labels),
            lambda labels: np.bincount(labels) - 1,
            lambda labels: np.unique_counts(labels).counts,
            lambda labels: np.unique_counts(labels).counts - 1,
        ],
    },
)
