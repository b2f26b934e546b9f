"""The three kinds of rule: what the trainer gives each, and what it wants back.

A pair rule is `rule(size, rng)`. It returns two arrays of row numbers: anchors and positives.
A negative rule is `rule(batch)`. It returns a True/False matrix: the negatives to keep.
An extra rule is `rule(anchors, encoder, step, rng)`. It returns rows to add as further candidates.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from helpers.domains.dataset import MAX_ROWS, Dataset
from helpers.domains.picks import ExtraRule, rows_with_themselves
from helpers.numerics.arguments import Array, ArrayLike, as_array, as_count, as_rows
from helpers.training.encoder import Encoder

MAX_EXTRA_ROWS = 8192
TRANSPOSE_HINT = "It gave a row for each pair: add .T"


@dataclass(frozen=True)
class Batch:
    """One step's score matrix, with a row for each anchor and a column for each candidate."""

    anchors: Array  # the data's row number for each row of the matrix
    candidates: Array  # the same for each column: the positives, any extra rows, then the queue
    scores: Array  # cosines; anchor i's positive is in column i
    others: Array  # True everywhere but at each anchor's positive
    step: int
    rng: np.random.Generator  # for a rule that chooses at random


PairRule = Callable[[int, np.random.Generator], tuple[Array, Array]]
NegativeRule = Callable[[Batch], Array]


# Two ready-made rules.


def same_row(data: Dataset | Array) -> PairRule:
    """The rule that picks rows at random and pairs each with itself. Views make the two differ."""
    inputs = data.inputs if isinstance(data, Dataset) else as_array(data, "data", 2)

    def rule(size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        return rows_with_themselves(len(inputs), size, rng, counted="rows")

    return rule


def one_of(table: ArrayLike) -> ExtraRule:
    """The extra rule by which anchor i brings one row number, picked at random from `table[i]`."""
    table = as_rows(table, "table", MAX_ROWS)
    if table.ndim != 2:
        raise ValueError(f"table needs a row for each anchor, but its shape is {table.shape}")

    def rule(anchors: Array, _encoder: Encoder, _step: int, rng: np.random.Generator) -> Array:
        if anchors.max() >= len(table):
            raise ValueError(f"table has {len(table)} rows, so none for anchor {anchors.max()}")
        columns = rng.integers(table.shape[1], size=len(anchors))
        return table[anchors, columns]

    return rule


# Calling a rule, and checking its answer.


def sample_batch(rule: PairRule, size: int, rng: np.random.Generator, *, rows: int) -> Array:
    """Ask a pair rule for `size` pairs, from data with so many `rows`.

    Returns an array of shape (2, size): the anchors' row numbers, and then the positives'.
    """
    answer = rule(size, rng)
    shapes = [np.shape(part) for part in answer] if np.iterable(answer) else []
    if shapes == [(size,), (size,)]:
        return as_rows(answer, "the pair rule's answer", rows)

    message = f"the pair rule must return two arrays of {size} row numbers each"
    is_transposed = len(shapes) == size and set(shapes) == {(2,)}
    if is_transposed:
        message += f". {TRANSPOSE_HINT}"
    raise ValueError(message)


def choose_negatives(rule: NegativeRule | None, batch: Batch) -> Array:
    """Ask a negative rule which negatives to keep. With no rule, all of them are kept."""
    if rule is None:
        return batch.others
    for array in (batch.anchors, batch.candidates, batch.scores, batch.others):
        array.setflags(write=False)  # a rule that wrote to these would corrupt the step
    keep = np.asarray(rule(batch))
    if keep.dtype != bool or keep.shape != batch.scores.shape:
        raise ValueError(
            f"the negative rule must return True/False values of shape {batch.scores.shape}, "
            f"not {keep.dtype} of shape {keep.shape}"
        )
    return keep & batch.others  # an anchor's positive is never its negative


def as_extra_rows(answer: Array, *, rows: int) -> Array:
    """An extra rule's answer as a flat array of row numbers. It may be empty."""
    count = as_count(np.size(answer), "the number of extra rows", least=0, most=MAX_EXTRA_ROWS)
    if count == 0:
        return np.empty(0, dtype=int)
    extra_rows = as_rows(answer, "the extra rule's answer", rows)
    return extra_rows.ravel().astype(int)


# Two mistakes that are caught before training starts.


def refuse_transposed_pairs(rule: PairRule) -> None:
    """Raise an error if the rule returns a row for each pair.

    In a batch of two, the right shape and the wrong one are both (2, 2). So we ask for one pair.
    """
    one_pair = rule(1, np.random.default_rng(0))
    if np.shape(one_pair) == (1, 2):
        raise ValueError(
            f"the pair rule must return the anchors, then the positives. {TRANSPOSE_HINT}"
        )


def require_an_extra_rule(extra: ExtraRule) -> None:
    """Raise an error unless `extra` can be called with an extra rule's four arguments."""
    try:
        inspect.signature(extra).bind("anchors", "encoder", "step", "rng")
    except TypeError:
        raise TypeError(
            "extra must be a function of (anchors, encoder, step, rng). To get one, call "
            "one_of(table), data.mined() or data.random(), with their brackets"
        ) from None
