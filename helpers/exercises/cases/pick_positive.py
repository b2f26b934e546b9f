"""Exercise 1.1: find the candidate with the largest cosine."""

from typing import Any

import numpy as np
from numpy.linalg import norm
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise, close
from helpers.numerics.arguments import Array

TIE = 1e-9  # Cosines that differ by less than this are equal.


def cases(rng: Generator) -> Cases:
    yield np.array([1.0, 0]), np.array([[3, 4], [0.9, 0.4], [2, 0.1], [-1, 0]])
    yield np.array([0, 2.0]), np.array([[0, -1], [1, -1], [3, -1.0], [6, -2]])
    yield np.array([2.0, 1]), np.array([[1.0, 0], [1, 1]])
    for candidate_count, width in rng.integers(2, 6, (40, 2)):
        rows = 1 + candidate_count
        vectors = rng.normal(size=(rows, width))
        vectors *= rng.uniform(0.5, 5, (rows, 1))
        vectors = vectors.round(2) + 0.005  # short to print, and never 0
        yield vectors[0], vectors[1:]


def cosines(anchor: Array, candidates: Array) -> Array:
    return candidates @ anchor / norm(candidates, axis=1) / norm(anchor)


def right(anchor: Array, candidates: Array) -> Any:
    return cosines(anchor, candidates).argmax()


def same_pick(actual: Any, wanted: int, anchor: Array, candidates: Array) -> bool:
    """Any row that ties with the wanted one will do."""
    scores = cosines(anchor, candidates)
    tied_rows = np.flatnonzero(abs(scores - scores[wanted]) < TIE)
    return any(close(actual, row) for row in tied_rows)


def by_dot_product(anchor: Array, candidates: Array) -> Any:
    return np.argmax(candidates @ anchor)


def over_sum_of_sizes(anchor: Array, candidates: Array) -> Any:
    return np.argmax(candidates @ anchor / abs(candidates).sum(axis=1))


def over_squared_length(anchor: Array, candidates: Array) -> Any:
    return np.argmax(candidates @ anchor / (candidates**2).sum(axis=1))


def by_distance(anchor: Array, candidates: Array) -> Any:
    return norm(candidates - anchor, axis=1).argmin()


def smallest_cosine(anchor: Array, candidates: Array) -> Any:
    return cosines(anchor, candidates).argmin()


def without_sign(anchor: Array, candidates: Array) -> Any:
    return abs(cosines(anchor, candidates)).argmax()


EXERCISE = Exercise(
    signature="pick_positive(anchor, candidates)",
    cases=cases,
    right=right,
    same=same_pick,
    advice="Return the row number of the candidate with the largest cosine.",
    mistakes={
        "ranking by dot product. Divide by each row's own length (`axis=1`).": [by_dot_product],
        "another kind of length. Take the root of the sum of squares.": [
            over_sum_of_sizes,
            over_squared_length,
        ],
        "ranking by distance. Use direction only.": [by_distance],
        "taking the smallest cosine, not the largest.": [smallest_cosine],
        "dropping the sign. Opposite is not similar.": [without_sign],
    },
)
