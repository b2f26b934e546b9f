"""Batch arithmetic: what a batch of B pairs gives, and what it costs."""

import math

import numpy as np

from helpers.numerics.arguments import ArrayLike, as_classes, as_count

BYTES_PER_FLOAT32 = 4


def negatives_per_anchor(batch: int) -> int:
    """B - 1, since every other pair's positive is a negative."""
    return as_count(batch, "batch") - 1


def pairs_compared(batch: int) -> int:
    """B(B - 1): the number of times that an anchor meets a negative in one batch."""
    batch = as_count(batch, "batch")
    return batch * negatives_per_anchor(batch)


def score_bytes(rows: int, columns: int) -> int:
    """How many bytes a float32 score matrix would take. No matrix is made."""
    return BYTES_PER_FLOAT32 * as_count(rows, "rows") * as_count(columns, "columns")


def false_negative_rate(labels: ArrayLike) -> float:
    """The exact probability that two different points share a label."""
    classes, _ = as_classes(labels)
    n = as_count(len(classes), "the number of labels", least=2)
    class_sizes = np.bincount(classes)
    pairs_of_classmates = int(np.sum(class_sizes * (class_sizes - 1)))
    all_pairs = n * (n - 1)
    return pairs_of_classmates / all_pairs


def chance_of_false_negative(labels: ArrayLike, batch: int) -> float:
    """The exact probability that a batch holds a classmate of a given anchor.

    The anchor is a random point, and the rest of the batch is sampled without replacement.
    """
    classes, _ = as_classes(labels)
    n = len(classes)
    if as_count(batch, "batch") > n:
        raise ValueError(f"a batch of {batch} cannot be drawn from {n} points")

    # Only the size of the anchor's class matters, so classes of one size are handled together.
    sizes, classes_of_size = np.unique(np.bincount(classes), return_counts=True)
    probability = 0.0
    for size, count in zip(sizes, classes_of_size):
        share_of_anchors = size * count / n
        probability += share_of_anchors * (1 - _probability_of_no_classmate(n, size, batch))
    return min(float(probability), 1.0)  # rounding may have taken the sum just past 1


def _probability_of_no_classmate(n: int, class_size: int, batch: int) -> float:
    """Sample the anchor's B - 1 negatives one by one. Each must come from outside its class."""
    already_sampled = np.arange(batch - 1)
    outsiders_left = np.maximum(n - class_size - already_sampled, 0)
    points_left = n - 1 - already_sampled
    return float(np.prod(outsiders_left / points_left))


def chance_loss(negatives: int) -> float:
    """ln(N + 1): the loss of an encoder that gives every candidate the same score."""
    negatives = as_count(negatives, "negatives", least=0)
    return math.log(negatives + 1)
