"""The random picks of rows that the data sets and the trainer's rules are built from."""

from collections.abc import Callable
from typing import Any

import numpy as np

from helpers.numerics.arguments import Array, as_count

# `rule(anchors, encoder, step, rng)` returns rows to add to a batch as further candidates.
# The encoder's type is left open, because it is defined in `training`, which imports this folder.
ExtraRule = Callable[[Array, Any, int, np.random.Generator], Array]


def rows_with_themselves(
    count: int, size: int, rng: np.random.Generator, *, counted: str
) -> tuple[Array, Array]:
    """Sample `size` different rows out of `count`, and return them as both anchors and positives.

    `counted` is what an error message calls the `count` things, such as "rows".
    """
    size = as_count(size, f"batch (with {count} {counted})", most=count)
    rows = rng.choice(count, size, replace=False)
    return rows, rows


def one_negative_each(anchor_rows: Array, negative_rows: Array) -> ExtraRule:
    """The extra rule by which each anchor brings a random one of its negatives, if it has any.

    `negative_rows[i]` is a negative for the anchor `anchor_rows[i]`.
    """
    # After sorting, each anchor's negatives are one slice of `sorted_negatives`.
    order = np.argsort(anchor_rows, kind="stable")
    sorted_anchors = anchor_rows[order]
    sorted_negatives = negative_rows[order]

    def extra(anchors: Array, _encoder: Any, _step: int, rng: np.random.Generator) -> Array:
        starts = np.searchsorted(sorted_anchors, anchors, side="left")
        ends = np.searchsorted(sorted_anchors, anchors, side="right")
        has_negatives = starts < ends
        picks = rng.integers(starts[has_negatives], ends[has_negatives])
        return sorted_negatives[picks]

    return extra
