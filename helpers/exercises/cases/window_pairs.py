"""Exercise 1.3: pair the sentences that are within a window of each other."""

from collections.abc import Container
from itertools import product
from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise
from helpers.numerics.arguments import Array

PairList = list[tuple[int, int]]


def cases(rng: Generator) -> Cases:
    yield np.array([0, 0, 0, 1, 1]), 2
    for sentence_count, window in rng.integers(1, [10, 5], (50, 2)).tolist():
        document_numbers = rng.permutation(10)
        starts_a_document = rng.random(sentence_count) < 0.3
        yield document_numbers[np.cumsum(starts_a_document)], window


def pairs_with_gaps(document: Array, gaps: Container[int]) -> PairList:
    """Every (i, j) within one document for which j - i is one of the gaps."""
    every_pair = product(range(len(document)), repeat=2)
    return [(i, j) for i, j in every_pair if j - i in gaps and document[i] == document[j]]


def right(document: Array, window: int) -> PairList:
    return pairs_with_gaps(document, range(1, window + 1))


def same_pairs(actual: Any, wanted: PairList, *_case: Any) -> bool:
    """The pairs may come in any order."""
    return sorted(tuple(pair) for pair in actual) == sorted(wanted)


def across_documents(document: Array, window: int) -> PairList:
    return right(np.zeros_like(document), window)


def one_short(document: Array, window: int) -> PairList:
    return right(document, window - 1)


def one_too_far(document: Array, window: int) -> PairList:
    return right(document, window + 1)


def any_gap(document: Array, _window: int) -> PairList:
    return right(document, window=len(document))


def exact_gap(document: Array, window: int) -> PairList:
    return pairs_with_gaps(document, [window])


def with_itself(document: Array, window: int) -> PairList:
    return pairs_with_gaps(document, range(window + 1))


def both_orders(document: Array, window: int) -> PairList:
    pairs = right(document, window)
    return pairs + [(j, i) for i, j in pairs]


EXERCISE = Exercise(
    signature="window_pairs(document, window)",
    cases=cases,
    right=right,
    same=same_pairs,
    advice="Return each pair (i, j) once, with i < j <= i + window, both in one document.",
    mistakes={
        "pairing across the end of a document.": [across_documents],
        "stopping one short: a gap equal to the window counts.": [one_short],
        "going one too far: the largest gap is the window.": [one_too_far],
        "ignoring the window.": [any_gap],
        "taking only gaps of exactly the window.": [exact_gap],
        "pairing a sentence with itself.": [with_itself],
        "listing both orders.": [both_orders],
    },
)
