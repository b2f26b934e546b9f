"""A user's own (anchor, positive) pairs, as a data set to train on."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from helpers.domains.dataset import MAX_HELD_OUT, MAX_ROWS, Dataset, SearchExam, item_numbers
from helpers.numerics.arguments import Array, ArrayLike, Seed, as_count, as_pairs, as_rng, as_rows


class PairedDataset(Dataset):
    """Pairs with no labels, about a third of them held out and scored by recall@1.

    `inputs` are the training `anchors`, then their `positives`. `rows` gives each one's original
    pair. No item is on both sides: the pairs that would join the two are `dropped`.
    """

    classes = None
    caveat = "If the pairs hide other matches, recall cannot see the harm of false negatives."

    def __init__(self, anchors: ArrayLike, positives: ArrayLike, *, rng: Seed = 0) -> None:
        anchors, positives = as_pairs(anchors, positives)
        n = as_count(len(anchors), "the number of pairs", 6, MAX_ROWS // 2)
        items = item_numbers(anchors, positives).reshape(2, n)
        held = _hold_out(items, min(n // 3, MAX_HELD_OUT), as_rng(rng))
        kept = np.flatnonzero(~np.isin(items, items[:, held]).any(axis=0))
        if min(len(set(items[1, side].tolist())) for side in (held, kept)) < 2:
            raise ValueError("these pairs share too many anchors or positives to be split")
        rows, exam = np.tile(kept, 2), SearchExam(anchors[held], positives[held])
        super().__init__(np.vstack([anchors[kept], positives[kept]]), rows, exam)
        self.rows, self.dropped = rows, np.setdiff1d(np.arange(n), np.append(held, kept))
        self.anchors, self.positives = np.split(self.inputs, 2)
        self.users_own = True

    def extra_rule(self, mined: ArrayLike) -> Callable[..., Array]:
        """For `extra=`: each anchor brings one of its `mine_negatives(anchors, positives)`.

        Mine with no `corpus`, since training can use only this data set's own rows.
        """
        n = len(self.anchors)
        mined = as_rows(mined, "mined (from this data set's anchors and positives)", n)
        owners, negatives = mined[np.argsort(mined[:, 0], kind="stable")].T

        def extra(anchors: Array, _encoder: Any, _step: int, rng: np.random.Generator) -> Array:
            start, end = np.searchsorted(owners, [anchors, anchors + 1])
            return n + negatives[rng.integers(start[start < end], end[start < end])]

        return extra


def _hold_out(items: Array, wanted: int, rng: np.random.Generator) -> Array:
    """Whole groups of pairs that share items. If those are too few, a piece of a larger group."""
    pairs_of, ends = defaultdict(list), items.T.tolist()
    for pair, (anchor, positive) in enumerate(ends):
        pairs_of[anchor].append(pair)
        pairs_of[positive].append(pair)
    held: list[int] = []
    largest: list[int] = []
    for start in rng.permutation(len(ends)).tolist():
        reached, group = [start], {}
        for pair in reached:  # it grows as we go, outwards from `start`
            group[pair] = True
            for item in ends[pair]:
                reached += pairs_of.pop(item, [])
        if len(reached) > 1 and len(held) + len(group) <= wanted:
            held += group
        elif len(group) > len(largest):
            largest = list(group)
        if len(held) == wanted:
            break
    return np.array(held if len(held) > wanted / 2 else held + largest[: wanted - len(held)])
