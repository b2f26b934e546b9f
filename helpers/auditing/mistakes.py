"""How often a pair rule and a negative rule are wrong."""

from dataclasses import dataclass

import numpy as np

from helpers.domains.dataset import Dataset
from helpers.training.rules import Batch, NegativeRule, PairRule, choose_negatives, draw_pairs
from helpers.validate import Seed, as_count, as_rng

BATCHES, SIZE = 500, 32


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
    """The two rates over 500 batches of 32. There is no encoder, so a rule sees scores of zero."""
    rng, others = as_rng(rng), ~np.eye(SIZE, dtype=bool)
    wrong = false = negatives = 0
    for step in range(BATCHES):
        anchors, positives = draw_pairs(pair_rule, SIZE, rng, len(data.labels))
        batch = Batch(anchors, positives, np.zeros((SIZE, SIZE)), others, step, rng)
        keep = choose_negatives(negative_rule, batch)
        same = data.labels[anchors, None] == data.positive_labels[positives]
        wrong += int((~same.diagonal()).sum())
        false, negatives = false + int(same[keep].sum()), negatives + int(keep.sum())
    as_count(negatives, "the number of negatives that the rule keeps")
    return ErrorRates(wrong / (BATCHES * SIZE), false / negatives)
