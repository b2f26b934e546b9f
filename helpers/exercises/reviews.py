"""What each lab looks for beyond the score. A review returns faults, which fail, and remarks."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from helpers.numerics.arguments import Array
from helpers.training.results import Result

Review = tuple[list[str], list[str]]
MOST_FALSE = 20  # percent; any rule that ignores the scores keeps 25
EARLY = 90  # steps, before a lab gives its rule anything new
INVERTED = "True means keep. If your mask marks the negatives to drop, it is inverted: use `~mask`."
NONE_KEPT = f"Your rule never kept a negative. {INVERTED}"
SURPRISE = (
    "A surprise: you have more wrong positives than the careful rule, which has none, and you "
    "still win. Neighbouring frames are almost exact copies, so they teach little. In frames "
    "further apart the digit has moved, and the encoder must learn to ignore its position."
)


@dataclass(frozen=True)
class Trial:
    result: Result
    beat: bool  # whether the score passed the lab's target
    first: tuple[Any, ...]  # the arguments of the rule's first call
    answers: Array  # what it returned at each step, seed after seed


def _same_every_time(trial: Trial) -> list[str]:
    if (trial.answers[:EARLY] != trial.answers[0]).any():
        return []
    return [
        "The same batch came at every step. Draw with the `rng` that is passed in: a generator "
        "that is made inside your rule starts again at every call."
    ]


def review_pairs(trial: Trial) -> Review:
    if faults := _same_every_time(trial):
        return faults, []
    (clip, *_), (anchors, positives) = trial.first, trial.answers.astype(int).swapaxes(0, 1)
    across, wrong = np.mean(clip[anchors] != clip[positives]), trial.result.wrong_share.mean
    gap, remarks = np.abs(anchors - positives).mean(), []
    if gap <= 1:
        return [
            "Your positive is the anchor's own frame or the next, so the digit has hardly moved "
            "between them. The encoder has no reason to ignore its position. Try a wider gap."
        ], []
    if across > 0.01:
        remarks.append(
            f"{across:.0%} of your pairs join two different clips, which have nothing in common. "
            "Use `time` or `clip` to stay inside one."
        )
    if wrong > 15:
        remarks.append(
            f"{wrong:.0f}% of your positives show another digit, and each of those teaches "
            "something false. A shorter gap crosses fewer cuts; or find the cuts in `frames`."
        )
    elif not trial.beat:
        remarks.append(f"Your two frames are {gap:.1f} apart on average. Try a wider gap.")
    return [], remarks


def review_negatives(trial: Trial) -> Review:
    false = trial.result.false_share.mean
    seen = f"{false:.0f}% of your negatives are false, and the limit is {MOST_FALSE}%."
    if false > 40:
        return [f"{seen} You keep the highest scores, where the classmates are. {INVERTED}"], []
    if false > MOST_FALSE:
        advice = "Fewer negatives are no cure. Use `batch.scores` to drop more of the highest."
        return [f"{seen} {advice}"], []
    if trial.beat:
        return [], []
    if false < 10:
        return [], ["Few of your negatives are false, but they are too easy. Drop fewer of them."]
    return [], ["You are on the way. Drop more of the highest scores."]


def review_batches(trial: Trial) -> Review:
    if faults := _same_every_time(trial):
        return faults, []
    repeats = np.mean((np.diff(np.sort(trial.answers)) == 0).any(axis=1))
    if repeats > 0.05:  # a rule that draws twice may meet a row again by chance
        return [
            f"The rows must differ, but {repeats:.0%} of your batches hold one row twice, and it "
            "is then its own negative. A row is the nearest to itself: is it in your list again?"
        ], []
    if trial.beat:
        return [], []
    used, early = len(np.unique(trial.answers)), trial.first[0][trial.answers[:EARLY]]
    if used < 900:
        return [], [f"Only {used} of the 1000 rows ever had a turn. Start from a random row."]
    alike = np.mean((early @ early.swapaxes(1, 2))[:, ~np.eye(early.shape[1], dtype=bool)])
    nearest = np.sort(trial.first[0] @ trial.first[0].T)[:, -2].mean()
    return [], [
        f"The rows of your batches have a mean cosine of {alike:z.2f}, where a row and its nearest "
        f"have {nearest:.2f}. Use `memory` to put the most similar rows together, so that they are "
        "hard negatives. Note that `np.argsort` puts the lowest cosine first."
    ]
