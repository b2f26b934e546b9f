"""Exercise 2.3: flag the negatives that are among a row's top k, and above a cap."""

from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise, close
from helpers.numerics.arguments import Array


def cases(rng: Generator) -> Cases:
    yield np.array([[0.9, 0.8, 0.7], [0.2, 0.95, 0.1], [0.6, 0.75, 0.85]]), 1, 0.5
    yield np.array([[0.9, 0.6, 0.6], [0.2, 0.95, 0.1], [0.7, 0.7, 0.85]]), 1, 0.5
    for size in rng.integers(3, 6, 60):
        cells = size * size
        distinct_numbers = rng.permutation(cells) - cells // 2
        scores = distinct_numbers.reshape(size, size) / 16  # Sixteenths are exact in a float.
        k = int(rng.integers(1, size))
        cap = rng.choice(scores.ravel()).item()
        yield scores, k, cap


def off_diagonal(scores: Array) -> Array:
    return ~np.eye(len(scores), dtype=bool)


def top_k(scores: Array, k: int) -> Array:
    """True at each row's k highest scores, and at any that tie with them."""
    kth_highest = np.sort(scores, axis=1)[:, [-k]]
    return scores >= kth_highest


def top_negatives(scores: Array, k: int, *, diagonal: Any = -np.inf) -> Array:
    """The negatives among each row's top k, when its positive is ranked as `diagonal`."""
    is_negative = off_diagonal(scores)
    return is_negative & top_k(np.where(is_negative, scores, diagonal), k)


def right(scores: Array, k: int, cap: float) -> Array:
    return top_negatives(scores, k) & (scores > cap)


def same_suspects(actual: Any, wanted: Array, scores: Array, k: int, _cap: float) -> bool:
    """Of negatives that tie for the last place, any may be flagged."""
    flags = np.equal(actual, 1)
    if not close(actual, flags):  # It holds something other than True and False, or 1 and 0.
        return False
    for row, actual_flags, wanted_flags in zip(scores, flags, wanted, strict=True):
        same_scores = set(row[actual_flags]) == set(row[wanted_flags])
        same_count = min(actual_flags.sum(), k) == min(wanted_flags.sum(), k)
        if not (same_scores and same_count):
            return False
    return True


def at_the_cap_too(scores: Array, k: int, cap: float) -> Array:
    return top_negatives(scores, k) & (scores >= cap)


def positive_flagged(scores: Array, k: int, cap: float) -> Array:
    return top_k(scores, k) & (scores > cap)


def positive_ranked(scores: Array, k: int, cap: float) -> Array:
    return positive_flagged(scores, k, cap) & off_diagonal(scores)


def one_more_place(scores: Array, k: int, cap: float) -> Array:
    return positive_ranked(scores, k + 1, cap)


def zero_diagonal(scores: Array, k: int, cap: float) -> Array:
    return top_negatives(scores, k, diagonal=0) & (scores > cap)


def lowest_negatives(scores: Array, k: int, cap: float) -> Array:
    return top_negatives(-scores, k) & (scores > cap)


def lowest_with_hidden_positive(scores: Array, k: int, cap: float) -> Array:
    """A positive that was hidden as minus infinity is the lowest, and takes one of the places."""
    return top_negatives(-scores, k, diagonal=np.inf) & (scores > cap)


def lowest_with_positive(scores: Array, k: int, cap: float) -> Array:
    return top_negatives(-scores, k, diagonal=-scores) & (scores > cap)


def cap_alone(scores: Array, _k: int, cap: float) -> Array:
    return off_diagonal(scores) & (scores > cap)


def top_k_alone(scores: Array, k: int, _cap: float) -> Array:
    return top_negatives(scores, k)


def by_column(scores: Array, k: int, cap: float) -> Array:
    return right(scores.T, k, cap).T


EXERCISE = Exercise(
    signature="flag_suspects(scores, k, cap)",
    cases=cases,
    right=right,
    same=same_suspects,
    advice="True means suspect: off the diagonal, in its row's top k, and above the cap.",
    mistakes={
        "flagging a score that equals the cap. It must be above.": [at_the_cap_too],
        "letting the positive take one of the k places.": [positive_ranked, positive_flagged],
        "taking k + 1 with the diagonal in. The positive need not be among them.": [one_more_place],
        "zeroing the diagonal. Zero outranks scores below zero.": [zero_diagonal],
        "taking the lowest k. Suspects have the highest scores.": [
            lowest_negatives,
            lowest_with_hidden_positive,
            lowest_with_positive,
        ],
        "using the cap alone.": [cap_alone],
        "using the top k alone, without the cap.": [top_k_alone],
        "ranking down the columns. An anchor is a row.": [by_column],
    },
)
