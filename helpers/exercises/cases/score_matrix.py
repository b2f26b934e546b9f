"""Exercise 3.1: the cosine of every anchor with every positive."""

import numpy as np
from numpy.linalg import norm
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise
from helpers.numerics.arguments import Array
from helpers.numerics.vectors import unit


def cases(rng: Generator) -> Cases:
    yield np.array([[2.0, 0], [0, 1]]), np.array([[4.0, 3], [-3, 4]])
    for batch, width in rng.integers([1, 2], 5, (30, 2)):
        vectors = rng.normal(size=(2, batch, width))
        anchors, positives = vectors.round(1) + 0.05  # short to print, and never 0
        yield anchors, positives


def right(anchors: Array, positives: Array) -> Array:
    return unit(anchors) @ unit(positives).T


def dot_products(anchors: Array, positives: Array) -> Array:
    return anchors @ positives.T


def by_distance(anchors: Array, positives: Array) -> Array:
    gaps = positives - anchors[:, None]
    return -np.sum(gaps**2, axis=2)


def only_anchors_scaled(anchors: Array, positives: Array) -> Array:
    return unit(anchors) @ positives.T


def only_positives_scaled(anchors: Array, positives: Array) -> Array:
    return anchors @ unit(positives).T


def vectors_columns_scaled(anchors: Array, positives: Array) -> Array:
    return dot_products(anchors / norm(anchors, axis=1), positives / norm(positives, axis=1))


def scores_columns_scaled(anchors: Array, positives: Array) -> Array:
    return dot_products(anchors, positives) / norm(anchors, axis=1) / norm(positives, axis=1)


def not_transposed(anchors: Array, positives: Array) -> Array:
    return unit(anchors) @ unit(positives)


def positives_as_rows(anchors: Array, positives: Array) -> Array:
    return right(anchors, positives).T


def only_the_diagonal(anchors: Array, positives: Array) -> Array:
    return right(anchors, positives).diagonal()


EXERCISE = Exercise(
    signature="score_matrix(anchors, positives)",
    cases=cases,
    right=right,
    advice="Entry [i, j] is the cosine of anchor i with positive j. Each row has its own length.",
    mistakes={
        "using dot products. Scale every row to length 1 first.": [dot_products],
        "scoring by squared distance, as for points in the plane. Use the cosine.": [by_distance],
        "scaling only the anchors.": [only_anchors_scaled],
        "scaling only the positives.": [only_positives_scaled],
        "dividing along the wrong axis. Use `keepdims=True`.": [
            vectors_columns_scaled,
            scores_columns_scaled,
        ],
        "leaving out `.T` on the positives.": [not_transposed],
        "transposing. Anchors are the rows.": [positives_as_rows],
        "scoring only each anchor's own positive.": [only_the_diagonal],
    },
)
