"""Lab 3.5: choose the four rows of a tiny batch, from a memory of old embeddings."""

from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.domains.houses import HouseNumbers
from helpers.exercises.exercise import Answer
from helpers.exercises.lab import (
    EARLY_STEPS,
    Challenge,
    Condition,
    Lab,
    Review,
    Setting,
    Trial,
    beside_limit,
    read_only,
    review_sampling,
)
from helpers.numerics.arguments import Array, as_rows
from helpers.numerics.vectors import unit
from helpers.training.encoder import Encoder
from helpers.training.experiment import Experiment
from helpers.training.rules import Batch

ROWS = 1000
BATCH = 4
STEPS = 1000
RENEWAL = 100  # the number of steps between two renewals of the memory
TARGET = 29
SHUFFLE_SEED = 35
MOST_REPEATS = 5  # percent of the batches; a rule that samples twice may meet a row by accident
ENOUGH_ROWS = 900  # A rule that uses fewer is told so.


def example(rng: Generator) -> dict[str, Any]:
    """Arguments for a rule, with a memory of only two columns."""
    memory = unit(rng.normal(size=(ROWS, 2)))
    return {"memory": memory, "size": BATCH, "rng": rng}


def prepare() -> Setting:
    """The experiment, in which a student's rule picks the rows of each batch."""
    houses = HouseNumbers()
    # The memory is shuffled, or a rule would know that row 123 resembles row 124.
    house_of_row = np.random.default_rng(SHUFFLE_SEED).permutation(ROWS)
    shuffled_inputs = houses.inputs[house_of_row]
    first_memory = read_only(unit(shuffled_inputs))

    def options_for(rule: Answer) -> dict[str, Any]:
        memory = first_memory

        def pair_rule(size: int, rng: Generator) -> tuple[Array, Array]:
            rows = as_rows(rule(memory, size, rng), "your answer", ROWS)
            return house_of_row[rows], house_of_row[rows]

        def renew_memory(batch: Batch, _keep: Array, encoder: Encoder) -> None:
            nonlocal memory
            steps_done = batch.step + 1
            if steps_done == STEPS:  # The next seed starts again from the pixels.
                memory = first_memory
            elif steps_done % RENEWAL == 0:
                memory = read_only(encoder(shuffled_inputs))

        return {"pair_rule": pair_rule, "after_step": renew_memory}

    experiment = Experiment(
        houses,
        houses.pair_rule,
        views=houses.views(),
        layers=(64, 32),
        batch=BATCH,
        steps=STEPS,
        temperature=0.1,
    )
    return Setting(experiment, options_for)


def random_rows(memory: Array, size: int, rng: Generator) -> Array:
    """The lazy rule."""
    return rng.choice(len(memory), size, replace=False)


def review(trial: Trial) -> Review:
    """Check that the rows of a batch differ, and say why a rule fell short."""
    sorted_batches = np.sort(trial.answers, axis=1)
    has_repeat = np.any(np.diff(sorted_batches, axis=1) == 0, axis=1)
    repeats = 100 * has_repeat.mean()
    rows_differ = Condition(
        f"a repeated row in at most {MOST_REPEATS}% of the batches",
        met=repeats <= MOST_REPEATS,
        seen=f"{beside_limit(repeats, MOST_REPEATS)}%",
    )
    sampling = review_sampling(trial)
    conditions = [rows_differ, *sampling.conditions]
    if sampling.advice:
        return Review(conditions, sampling.advice)
    if not rows_differ.met:
        advice = (
            f"The rows must differ, but {repeats:.0f}% of your batches hold one row twice, and it "
            "is then its own negative. A row is the nearest to itself: is it in your list again?"
        )
        return Review(conditions, [advice])
    if trial.score > TARGET:
        return Review(conditions, [])
    return Review(conditions, [_advice_on_rows(trial)])


def _advice_on_rows(trial: Trial) -> str:
    """Either too few rows had a turn, or the rows of a batch were not alike."""
    rows_used = len(np.unique(trial.answers))
    if rows_used < ENOUGH_ROWS:
        return f"Only {rows_used} of the {ROWS} rows ever had a turn. Start from a random row."

    memory = trial.first_input
    batches = memory[trial.answers[:EARLY_STEPS].astype(int)]  # [step, row, column]
    cosines = batches @ batches.swapaxes(1, 2)
    in_batches = cosines[:, ~np.eye(BATCH, dtype=bool)].mean()
    # A row's highest cosine is with itself, so its nearest is the second highest.
    with_nearest = np.sort(memory @ memory.T, axis=1)[:, -2].mean()
    return (
        f"The rows of your batches have a mean cosine of {in_batches:z.2f}, where a row and its "
        f"nearest have {with_nearest:.2f}. Use `memory` to put the most similar rows together, so "
        "that they are hard negatives. Note that `np.argsort` puts the lowest cosine first."
    )


LAB = Lab(
    example=example,
    prepare=prepare,
    returns="`size` row numbers",
    shape=(BATCH,),
    measure="recall",
    target=TARGET,
    input_to_review=lambda memory, *_others: memory,
    review=review,
    lazy_name="random rows",
    lazy=random_rows,
    challenge=Challenge(36, "Make the rows of a batch still more alike."),
)
