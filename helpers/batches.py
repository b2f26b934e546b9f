"""Batch arithmetic: what a batch of B pairs gives, and what it costs."""

import math

import numpy as np

from helpers.numerics.arguments import ArrayLike, as_classes, as_count


def negatives_per_anchor(batch: int) -> int:
    """Every other pair's positive: B - 1."""
    return as_count(batch, "batch") - 1


def pairs_compared(batch: int) -> int:
    """Ordered anchor-negative pairs in one batch: B(B - 1)."""
    return negatives_per_anchor(batch) * int(batch)


def score_bytes(rows: int, columns: int) -> int:
    """The size of a float32 score matrix, computed and not allocated."""
    return 4 * as_count(rows, "rows") * as_count(columns, "columns")


def false_negative_rate(labels: ArrayLike) -> float:
    """The exact chance that two different points share a label."""
    sizes = np.bincount(as_classes(labels)[0])
    n = as_count(sizes.sum(), "the number of labels", least=2)
    return int((sizes * (sizes - 1)).sum()) / (n * (n - 1))


def chance_of_false_negative(labels: ArrayLike, batch: int) -> float:
    """The exact chance that a batch, drawn without replacement, holds a classmate of its anchor."""
    classes, _ = as_classes(labels)
    n = len(classes)
    if as_count(batch, "batch") > n:
        raise ValueError(f"a batch of {batch} cannot be drawn from {n} points")
    drawn = np.arange(batch - 1)
    chance = 0.0
    for size, how_many in zip(*np.unique(np.bincount(classes), return_counts=True)):
        all_miss = np.prod(np.maximum(n - size - drawn, 0) / (n - 1 - drawn))
        chance += size * how_many / n * (1 - all_miss)
    return min(float(chance), 1.0)


def chance_loss(negatives: int) -> float:
    """The loss of an encoder that scores every candidate alike: ln(N + 1)."""
    return math.log(as_count(negatives, "negatives", least=0) + 1)
