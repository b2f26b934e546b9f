"""What a lab is: a student's rule trains an encoder, with no labels and a score to beat."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Answer
from helpers.numerics.arguments import Array
from helpers.training.experiment import Experiment
from helpers.training.results import Result

EARLY_STEPS = 90  # No lab gives its rule new arguments in this many steps.


class Setting(NamedTuple):
    """A lab's experiment, and how to put a rule into it."""

    experiment: Experiment
    options_for: Callable[[Answer], dict[str, Any]]  # the keywords for `experiment.run`


@dataclass(frozen=True)
class Trial:
    """What was seen while a student's rule trained."""

    result: Result
    score: float
    answers: Array  # what the rule returned at each step, seed after seed
    first_input: Array  # what `Lab.input_to_review` took from the rule's first call
    last_input: Array  # the same for its last call
    used_rng: bool  # whether the rule ever sampled from a generator among its arguments


class Condition(NamedTuple):
    """One thing that a rule must do to pass."""

    wanted: str
    met: bool
    seen: str = ""  # the rule's own figure, if there is one

    def __str__(self) -> str:
        status = "met:" if self.met else "not met:"
        seen = f" (yours: {self.seen})" if self.seen else ""
        return f"{status:<9}{self.wanted}{seen}"


class Review(NamedTuple):
    """A lab's conditions other than its score, and what the student might try next."""

    conditions: list[Condition]
    advice: list[str]


class Challenge(NamedTuple):
    """A higher score, for a student who has passed."""

    score: float
    hint: str


class Surprise(NamedTuple):
    """For a rule that passes with many wrong positives: a control with none, and why it loses."""

    name: str
    control: Answer
    explanation: str


@dataclass(frozen=True)
class Lab:
    """Everything that differs from one lab to the next."""

    example: Callable[[Generator], dict[str, Any]]  # small arguments for the rule, by name
    prepare: Callable[[], Setting]
    returns: str  # what the rule must return, in words
    shape: tuple[int, ...]  # and its shape
    measure: str  # the name of the score to beat
    target: float  # above the lazy rules and below the sound ones, which the tests both try
    input_to_review: Callable[..., Array]  # picks what `review` needs from the rule's arguments
    review: Callable[[Trial], Review]
    lazy_name: str
    lazy: Answer  # the rule to compare with
    challenge: Challenge | None = None
    surprise: Surprise | None = None


def read_only(array: Array) -> Array:
    """A view of the array that a rule cannot write into."""
    view = array.view()
    view.flags.writeable = False
    return view


def beside_limit(value: float, limit: float) -> str:
    """The value to one decimal place, or to three if it would otherwise look equal to the limit."""
    if value != limit and round(value, 1) == limit:
        return f"{value:.3f}"
    return f"{value:.1f}"


def review_sampling(trial: Trial) -> Review:
    """Whether a rule that chooses batches samples them with the generator that it is given."""
    wanted = "new batches, sampled with the `rng` that is passed in"
    if np.all(trial.answers[:EARLY_STEPS] == trial.answers[0]):
        advice = (
            "The same batch came at every step. Sample with the `rng` that is passed in: a "
            "generator that is made inside your rule, with a seed, starts again at every call."
        )
        return Review([Condition(wanted, met=False)], [advice])
    if not trial.used_rng:
        advice = (
            "Your rule never used the `rng` that is passed in, so its runs could not be repeated. "
            "Sample with it, and not with `np.random` or a generator of your own."
        )
        return Review([Condition(wanted, met=False)], [advice])
    return Review([Condition(wanted, met=True)], [])
