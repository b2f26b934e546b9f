"""Lab 2.5: choose which of a batch's negatives to keep, without labels."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.domains.images import Digits
from helpers.exercises.exercise import Answer
from helpers.exercises.lab import Condition, Lab, Review, Setting, Trial, beside_limit
from helpers.numerics.arguments import Array
from helpers.numerics.vectors import unit
from helpers.training.experiment import Experiment
from helpers.training.rules import Batch

BATCH = 128
CLASSES = 4
TARGET = 94.5
MOST_FALSE = 20  # percent; a rule that ignores the scores keeps 25
FEW_FALSE = 10  # percent; a rule that gets below this and still fails has dropped too much
HARD_RANK = 50  # Kept negatives with a lower mean rank are hard ones. Random ones average 63.

INVERTED = "True means keep. If your mask marks the negatives to drop, it is inverted: use `~mask`."
NONE_KEPT = f"Your rule never kept a negative. {INVERTED}"


def example(rng: Generator) -> dict[str, Any]:
    """A batch of the real size, so that a rule which skips 32 negatives has that many to skip."""
    first_views, second_views = Digits(range(CLASSES)).views()[:2, :BATCH]
    rows = np.arange(BATCH)
    batch = Batch(
        anchors=rows,
        candidates=rows,
        scores=unit(first_views) @ unit(second_views).T,
        others=~np.eye(BATCH, dtype=bool),
        step=0,
        rng=rng,
    )
    return {"batch": batch}


def prepare() -> Setting:
    """The experiment, in which a student's rule is the negative rule."""

    def options_for(rule: Answer) -> dict[str, Any]:
        return {"negative_rule": lambda batch: rule(_for_a_student(batch))}

    digits = Digits(range(CLASSES))
    experiment = Experiment(
        digits,
        digits.pair_rule,
        views=digits.views(),
        layers=(64, 32),
        batch=BATCH,
        steps=150,
        temperature=0.3,
    )
    return Setting(experiment, options_for)


def _for_a_student(batch: Batch) -> Batch:
    """A copy of the batch without its row numbers, which could be looked up in the labels."""
    places = np.arange(len(batch.anchors))
    return replace(
        batch,
        anchors=places,
        candidates=places,
        scores=batch.scores.copy(),
        others=batch.others.copy(),
    )


def review(trial: Trial) -> Review:
    """Check the share of false negatives, and say whether to drop more or fewer."""
    false = trial.result.false_share.mean
    few_false = Condition(
        f"at most {MOST_FALSE}% of the kept negatives false",
        met=false <= MOST_FALSE,
        seen=f"{beside_limit(false, MOST_FALSE)}%",
    )
    if not few_false.met:
        advice = [_advice_on_false_negatives(trial.last_input, trial.answers[-1])]
    elif trial.score > TARGET:
        advice = []
    elif false < FEW_FALSE:
        advice = ["Few of your negatives are false, but they are too easy. Drop fewer of them."]
    else:
        advice = ["You are on the way. Drop more of the highest scores."]
    return Review([few_false], advice)


def _advice_on_false_negatives(scores: Array, keep: Array) -> str:
    """Why too many negatives are false, judging by where the kept ones rank in one batch."""
    negatives = ~np.eye(BATCH, dtype=bool)
    kept = keep.astype(bool) & negatives
    hardest_first = np.argsort(np.where(negatives, -scores, np.inf), axis=1)
    rank = np.argsort(hardest_first, axis=1)  # An anchor's hardest negative has rank 0.
    if not kept.any() or rank[kept].mean() > HARD_RANK:
        return (
            "Too many of your negatives are false, and dropping some blindly is no cure. Use "
            "`batch.scores` to drop more of the highest."
        )

    first_kept_rank = np.where(kept, rank, BATCH).min(axis=1)
    skipped = int(np.median(first_kept_rank[kept.any(axis=1)]))
    if skipped == 0:
        return (
            "You keep the highest scores, where the classmates are. Drop those, with a skip or "
            f"a wider margin. {INVERTED}"
        )
    return (
        f"You skip about {skipped} of each anchor's highest scores, but many of the next ones are "
        "classmates too. Try a longer skip, or keep more of the negatives below it."
    )


LAB = Lab(
    example=example,
    prepare=prepare,
    returns="True or False for each cell of `batch.scores`",
    shape=(BATCH, BATCH),
    measure="few_label",
    target=TARGET,
    input_to_review=lambda batch: batch.scores.copy(),  # The rule may write into its own copy.
    review=review,
    lazy_name="all negatives",
    lazy=lambda batch: batch.others,
)
