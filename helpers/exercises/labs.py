"""The labs: a student's rule trains an encoder, with no labels and a score to beat."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.domains.houses import HouseNumbers
from helpers.domains.images import Digits
from helpers.domains.video import Video
from helpers.exercises import reviews
from helpers.exercises.exercise import Answer
from helpers.numerics.arguments import Array, as_rows
from helpers.numerics.vectors import unit
from helpers.training.encoder import Encoder
from helpers.training.experiment import Experiment
from helpers.training.rules import Batch

Setting = tuple[Experiment, Callable[[Answer], dict[str, Any]]]


@dataclass(frozen=True)
class Lab:
    example: Callable[[Generator], dict[str, Any]]  # small arguments for the rule, by name
    prepare: Callable[[], Setting]  # the experiment, and the changes that an answer makes
    returns: str
    shape: tuple[int, ...]
    score: str
    target: float  # well above the idle answers and below the sound ones, which the tests both try
    review: Callable[[reviews.Trial], reviews.Review]
    lazy_name: str
    lazy: Answer
    challenge: tuple[float, str] | None = None  # a higher score, and a hint for it
    # For a rule that passes with many wrong positives: a control that has none, and the reason.
    surprise: tuple[str, Answer, str] | None = None


def _read_only(array: Array) -> Array:
    view = array.view()
    view.flags.writeable = False
    return view


def pairs() -> Setting:
    video = Video(rng=15)  # not the lesson's clips, whose labels are in the notebook
    given = [_read_only(array) for array in (video.clip, video.time, video.pixels)]
    task = Experiment(video, video.pair_rule, batch=64, steps=400, temperature=0.2)
    return task, lambda answer: {"pair_rule": lambda size, rng: answer(*given, size, rng)}


def next_frame(_clip: Array, time: Array, _frames: Array, size: int, rng: Generator) -> Any:
    rows = rng.choice(np.flatnonzero(time < time.max()), size, replace=False)
    return rows, rows + 1


def careful(_clip: Array, time: Array, _frames: Array, size: int, rng: Generator) -> Any:
    """The next frame, but never across a cut, which comes after every eighth."""
    rows = rng.choice(np.flatnonzero(time % 8 < 7), size, replace=False)
    return rows, rows + 1


def two_clips(rng: Generator) -> dict[str, Any]:
    video = Video()
    given = {"clip": video.clip, "time": video.time, "frames": video.pixels}
    return {name: array[:48].copy() for name, array in given.items()} | {"size": 4, "rng": rng}


def one_batch(rng: Generator) -> dict[str, Any]:
    """Of the real size, so that a rule which skips 32 negatives has that many to skip."""
    views, rows = Digits(range(4)).views()[:2, :128], np.arange(128)
    scores = (unit(views[0]) @ unit(views[1]).T).round(2)
    return {"batch": Batch(rows, rows, scores, ~np.eye(128, dtype=bool), 0, rng)}


def flat_memory(rng: Generator) -> dict[str, Any]:
    return {"memory": unit(rng.normal(size=(1000, 2))), "size": 4, "rng": rng}


def negatives() -> Setting:
    def without_rows(batch: Batch) -> Batch:  # row numbers could be looked up in the labels
        places = np.arange(len(batch.anchors))
        return replace(batch, anchors=places, candidates=places, scores=batch.scores.copy())

    digits = Digits(range(4))
    recipe: dict[str, Any] = {"layers": (64, 32), "batch": 128, "steps": 150, "temperature": 0.3}
    task = Experiment(digits, digits.pair_rule, views=digits.views(), **recipe)
    return task, lambda answer: {"negative_rule": lambda batch: answer(without_rows(batch))}


def batches() -> Setting:
    houses, steps = HouseNumbers(), 1000
    order = np.random.default_rng(35).permutation(1000)  # or row 123 would be known to resemble 124
    start = _read_only(unit(houses.inputs[order]))

    def changes(answer: Answer) -> dict[str, Any]:
        memory = [start]

        def pair_rule(size: int, rng: Generator) -> tuple[Array, Array]:
            rows = as_rows(answer(memory[0], size, rng), "your answer", 1000)
            return order[rows], order[rows]

        def remember(batch: Batch, _keep: Array, encoder: Encoder) -> None:
            if batch.step == steps - 1:  # the next seed starts again from the pixels
                memory[0] = start
            elif batch.step % 100 == 99:
                memory[0] = _read_only(encoder(houses.inputs[order]))

        return {"pair_rule": pair_rule, "after_step": remember}

    recipe: dict[str, Any] = {"layers": (64, 32), "batch": 4, "steps": steps, "temperature": 0.1}
    return Experiment(houses, houses.pair_rule, views=houses.views(), **recipe), changes


def any_rows(memory: Array, size: int, rng: Generator) -> Array:
    return rng.choice(len(memory), size, replace=False)


LABS = {
    "1.5": Lab(
        two_clips,
        pairs,
        returns="the anchors' rows, then their positives'",
        shape=(2, 64),
        score="few_label",
        target=34,
        review=reviews.review_pairs,
        lazy_name="the next frame",
        lazy=next_frame,
        challenge=(58, "The pixels change much more at a cut than between other frames."),
        surprise=("careful: the next, but no cuts", careful, reviews.SURPRISE),
    ),
    "2.5": Lab(
        one_batch,
        negatives,
        returns="True or False for each cell of `batch.scores`",
        shape=(128, 128),
        score="few_label",
        target=94.5,
        review=reviews.review_negatives,
        lazy_name="all negatives",
        lazy=lambda batch: batch.others,
    ),
    "3.5": Lab(
        flat_memory,
        batches,
        returns="`size` row numbers",
        shape=(4,),
        score="recall",
        target=29,
        review=reviews.review_batches,
        lazy_name="random rows",
        lazy=any_rows,
        challenge=(36, "Make the rows of a batch still more alike."),
    ),
}
