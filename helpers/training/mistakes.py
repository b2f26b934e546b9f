"""How often a pair rule and a negative rule are wrong."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from helpers.domains.dataset import Dataset
from helpers.numerics.arguments import Seed, as_count, as_rng
from helpers.training.rules import (
    Batch,
    NegativeRule,
    PairRule,
    choose_negatives,
    count_mistakes,
    draw_pairs,
)

BATCHES, SIZE = 500, 32
NEEDS_TRAINING = (
    "this negative rule's answer changes with batch.scores, and "
    "only training has real ones: run it in an Experiment and read the result's .false_share. "
    "If it draws at random, use batch.rng"
)


@dataclass(frozen=True, repr=False)
class ErrorRates:
    wrong_positives: float
    false_negatives: float

    def __repr__(self) -> str:
        return (
            f"wrong positives {self.wrong_positives:.0%}, "
            f"false negatives {self.false_negatives:.0%}"
        )


def error_rates(
    data: Dataset, pair_rule: PairRule, negative_rule: NegativeRule | None = None, *, rng: Seed = 0
) -> ErrorRates:
    """The two rates over 500 batches of 32, for rules that need no encoder."""
    if data.classes is None:
        raise ValueError("these pairs have no labels, so their mistakes cannot be counted")
    rng, size = as_rng(rng), min(SIZE, len(data.labels))
    noise, others = rng.spawn(1)[0], ~np.eye(size, dtype=bool)
    counts = np.zeros((2, 2), int)
    for step in range(BATCHES):
        anchors, positives = draw_pairs(pair_rule, size, rng, len(data.labels))
        batch = Batch(anchors, positives, noise.uniform(-1, 1, others.shape), others, step, rng)
        # Ask twice now and then, with the same draws. A rule that reads the scores answers anew.
        twin = step % 99 == 0 and replace(batch, scores=-batch.scores, rng=copy.deepcopy(rng))
        keep = choose_negatives(negative_rule, batch)
        if twin and not np.array_equal(keep, choose_negatives(negative_rule, twin)):
            raise ValueError(NEEDS_TRAINING)
        counts += count_mistakes(data.classes, batch, keep)
    (false, negatives), (wrong, pairs) = counts.tolist()
    as_count(negatives, "the number of negatives that the rule keeps")
    return ErrorRates(wrong / pairs, false / negatives)
