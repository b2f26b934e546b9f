"""Lab 1.5: choose pairs of frames from video clips."""

from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.domains.video import Video
from helpers.exercises.exercise import Answer
from helpers.exercises.lab import (
    Challenge,
    Condition,
    Lab,
    Review,
    Setting,
    Surprise,
    Trial,
    beside_limit,
    read_only,
    review_sampling,
)
from helpers.numerics.arguments import Array
from helpers.training.experiment import Experiment

BATCH = 64
TARGET = 34
CHALLENGE = 58
SHOT = 8  # the number of frames from one cut to the next
CLIPS_SEED = 15  # not the lesson's clips, whose labels are in the notebook
EXAMPLE_FRAMES = 48  # two clips

# The advice follows the scores of fixed gaps. They rise up to a gap of 3, are level from 3 to 5,
# and fall from 6, which is the first gap that makes most of the positives wrong.
GOOD_GAP = 3
TOO_MANY_WRONG = 50  # percent
FEW_WRONG = 15  # percent; below this, there is little to gain from avoiding cuts
FEW_ACROSS_CLIPS = 0.01  # a share of the pairs

SURPRISE = (
    "A surprise: you have more wrong positives than the careful rule, which has none, and you "
    "still win. Neighbouring frames are almost exact copies, so they teach little. In frames "
    "further apart the digit has moved, and the encoder must learn to ignore its position."
)


def example(rng: Generator) -> dict[str, Any]:
    """Arguments for a rule to pick four pairs from two clips."""
    video = Video()
    return {
        "clip": video.clip[:EXAMPLE_FRAMES].copy(),
        "time": video.time[:EXAMPLE_FRAMES].copy(),
        "frames": video.pixels[:EXAMPLE_FRAMES].copy(),
        "size": 4,
        "rng": rng,
    }


def prepare() -> Setting:
    """The experiment, in which a student's rule is the pair rule."""
    video = Video(rng=CLIPS_SEED)
    clip = read_only(video.clip)
    time = read_only(video.time)
    frames = read_only(video.pixels)

    def options_for(rule: Answer) -> dict[str, Any]:
        return {"pair_rule": lambda size, rng: rule(clip, time, frames, size, rng)}

    experiment = Experiment(video, video.pair_rule, batch=BATCH, steps=400, temperature=0.2)
    return Setting(experiment, options_for)


def next_frame(_clip: Array, time: Array, _frames: Array, size: int, rng: Generator) -> Any:
    """The lazy rule: pair each frame with the next."""
    has_next = np.flatnonzero(time < time.max())
    rows = rng.choice(has_next, size, replace=False)
    return rows, rows + 1


def careful(_clip: Array, time: Array, _frames: Array, size: int, rng: Generator) -> Any:
    """Pair each frame with the next, but never across a cut."""
    has_next_in_shot = np.flatnonzero(time % SHOT < SHOT - 1)
    rows = rng.choice(has_next_in_shot, size, replace=False)
    return rows, rows + 1


def review(trial: Trial) -> Review:
    """Check that the frames of a pair are not neighbours, and advise on the gap between them."""
    anchors = trial.answers[:, 0].astype(int)
    positives = trial.answers[:, 1].astype(int)
    gap = np.abs(anchors - positives).mean()
    apart = Condition("frames more than 1 apart, on average", gap > 1, beside_limit(gap, 1))
    sampling = review_sampling(trial)
    conditions = [apart, *sampling.conditions]
    if sampling.advice:
        return Review(conditions, sampling.advice)

    advice = []
    clip = trial.first_input
    across_clips = np.mean(clip[anchors] != clip[positives])
    if across_clips > FEW_ACROSS_CLIPS:
        advice.append(
            f"{across_clips:.0%} of your pairs join two different clips, which have nothing in "
            "common. Use `time` or `clip` to stay inside one."
        )
    if trial.score < CHALLENGE or not apart.met:
        advice.append(_advice_on_gap(gap, wrong=trial.result.wrong_share.mean))
    return Review(conditions, advice)


def _advice_on_gap(gap: float, wrong: float) -> str:
    """What to try, given the mean gap in frames and the percentage of wrong positives."""
    if gap <= 1:
        return (
            "Your positive is the anchor's own frame or the next, so the digit has hardly moved "
            "between them. The encoder has no reason to ignore its position. Try a wider gap."
        )
    wrong_positives = (
        f"{wrong:.0f}% of your positives show another digit, and each of those teaches something "
        "false."
    )
    if wrong > TOO_MANY_WRONG:
        return f"{wrong_positives} Try a shorter gap, which crosses fewer cuts."
    seen = f"Your two frames are {gap:.1f} apart on average"
    if gap < GOOD_GAP:
        return f"{seen}, so the digit has moved only a little. Try a wider gap."
    if wrong > FEW_WRONG:
        return f"{seen}, which is a good gap. But {wrong_positives} Look for the cuts in `frames`."
    return f"{seen}, and few pairs cross a cut. Try varying the gap, and use all the clips."


LAB = Lab(
    example=example,
    prepare=prepare,
    returns="the anchors' rows, then their positives'",
    shape=(2, BATCH),
    measure="few_label",
    target=TARGET,
    input_to_review=lambda clip, *_others: clip,
    review=review,
    lazy_name="the next frame",
    lazy=next_frame,
    challenge=Challenge(
        CHALLENGE, "The pixels change much more at a cut than between other frames."
    ),
    surprise=Surprise("careful: the next, but no cuts", careful, SURPRISE),
)
