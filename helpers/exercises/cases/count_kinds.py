"""Exercise 2.1: count an anchor's false, hard and easy negatives.

Each function of `same` and `near` below gives the three masks to count. `same` is True where a
negative is of the anchor's class, and `near` where it is closer than the threshold.
"""

import operator
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Answer, Cases, Exercise
from helpers.numerics.arguments import Array

Masks = tuple[Array, Array, Array]  # false, hard, easy


def cases(rng: Generator) -> Cases:
    yield 1, np.array([1, 1, 1, 0, 2, 0]), np.array([0.2, 0.5, 3.0, 0.4, 2.0, 2.5]), 1.0
    for label, size, threshold in rng.integers(1, [4, 9, 4], (50, 3)).tolist():
        labels = rng.integers(4, size=size)
        distances = rng.integers(1, 8, size) / 2  # Halves are exact, so some equal the threshold.
        yield label, labels, distances, float(threshold)


def counting(split: Callable[[Array, Array], Masks], *, is_near: Answer = operator.lt) -> Answer:
    """An answer that counts the masks which `split(same, near)` gives."""

    def count_kinds(label: int, labels: Array, distances: Array, threshold: float) -> tuple:
        masks = split(labels == label, is_near(distances, threshold))
        return tuple(int(mask.sum()) for mask in masks)

    return count_kinds


def right_split(same: Array, near: Array) -> Masks:
    return same, ~same & near, ~same & ~near


EXERCISE = Exercise(
    signature="count_kinds(label, labels, distances, threshold)",
    cases=cases,
    right=counting(right_split),
    advice="Return (false, hard, easy). Each negative is in exactly one of the three.",
    mistakes={
        "counting close classmates as hard too. A hard negative is of another class.": [
            counting(lambda same, near: (same, near, ~near)),
            counting(lambda same, near: (same, near, ~same & ~near)),
        ],
        "requiring a false negative to be close. A far classmate is false too.": [
            counting(lambda same, near: (same & near, ~same & near, ~near)),
            counting(lambda same, near: (same & near, ~same & near, ~same & ~near)),
        ],
        "counting far classmates as easy too.": [
            counting(lambda same, near: (same, ~same & near, ~near))
        ],
        "swapping hard and easy. Hard means close.": [
            counting(lambda same, near: right_split(same, ~near))
        ],
        "using <=. At the threshold is not closer.": [counting(right_split, is_near=operator.le)],
    },
)
