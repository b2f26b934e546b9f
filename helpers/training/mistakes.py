"""How often a pair rule and a negative rule are wrong, judged by the hidden labels."""

import copy
from dataclasses import dataclass, replace

import numpy as np

from helpers.domains.dataset import Dataset
from helpers.numerics.arguments import Array, Seed, as_count, as_rng
from helpers.training.rules import Batch, NegativeRule, PairRule, choose_negatives, sample_batch

BATCHES = 500
BATCH_SIZE = 32
# Every so many steps, we test whether the negative rule reads the scores. A rule may start to read
# them only after a warm-up, so one test at the start would not be enough.
STEPS_BETWEEN_TESTS = 99
NEEDS_TRAINING = (
    "this negative rule's answer changes with batch.scores, and "
    "only training has real ones: run it in an Experiment and read the result's .false_share. "
    "If it draws at random, use batch.rng"
)


class MistakeCounter:
    """Running totals over batches.

    `classes` holds two arrays: each row's class when it is an anchor, and when it is a candidate.
    """

    def __init__(self, classes: list[Array]) -> None:
        self.anchor_classes, self.candidate_classes = classes
        self.positives = 0
        self.wrong_positives = 0  # positives of another class than their anchor's
        self.negatives = 0
        self.false_negatives = 0  # negatives of their anchor's class

    def add(self, batch: Batch, keep: Array) -> None:
        """Count one batch, in which `keep` is True at the negatives that were used."""
        anchor_classes = self.anchor_classes[batch.anchors]
        candidate_classes = self.candidate_classes[batch.candidates]
        same_class = anchor_classes[:, None] == candidate_classes
        self.positives += len(batch.anchors)
        self.wrong_positives += int(np.count_nonzero(~same_class.diagonal()))
        self.negatives += int(np.count_nonzero(keep))
        self.false_negatives += int(np.count_nonzero(keep & same_class))

    def percentages(self) -> dict[str, float]:
        """The two shares as an experiment reports them. With nothing counted, they are 0."""
        return {
            "false_share": 100 * self.false_negatives / max(self.negatives, 1),
            "wrong_share": 100 * self.wrong_positives / max(self.positives, 1),
        }


@dataclass(frozen=True, repr=False)
class ErrorRates:
    """Two shares, each from 0 to 1."""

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
    """The shares of wrong positives and of false negatives, over 500 batches of 32.

    Nothing is trained, so there are no real scores. A rule that reads the scores is refused.
    """
    if data.classes is None:
        raise ValueError("these pairs have no labels, so their mistakes cannot be counted")
    rng = as_rng(rng)
    score_rng = rng.spawn(1)[0]
    rows = len(data.labels)
    size = min(BATCH_SIZE, rows)
    others = ~np.eye(size, dtype=bool)

    counter = MistakeCounter(data.classes)
    for step in range(BATCHES):
        anchors, positives = sample_batch(pair_rule, size, rng, rows=rows)
        random_scores = score_rng.uniform(-1, 1, size=others.shape)
        batch = Batch(anchors, positives, random_scores, others, step, rng)
        if step % STEPS_BETWEEN_TESTS == 0:
            keep = _choose_without_scores(negative_rule, batch)
        else:
            keep = choose_negatives(negative_rule, batch)
        counter.add(batch, keep)

    as_count(counter.negatives, "the number of negatives that the rule keeps")
    return ErrorRates(
        wrong_positives=counter.wrong_positives / counter.positives,
        false_negatives=counter.false_negatives / counter.negatives,
    )


def _choose_without_scores(rule: NegativeRule | None, batch: Batch) -> Array:
    """The rule's negatives, or an error if it reads the scores.

    We ask twice, with the same random numbers but opposite scores. The answers must be the same.
    """
    opposite = replace(batch, scores=-batch.scores, rng=copy.deepcopy(batch.rng))
    keep = choose_negatives(rule, batch)
    if not np.array_equal(keep, choose_negatives(rule, opposite)):
        raise ValueError(NEEDS_TRAINING)
    return keep
