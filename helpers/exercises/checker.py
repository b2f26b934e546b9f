"""Check a student's function, in whichever way suits its exercise or lab."""

import os
import warnings
from dataclasses import replace

import numpy as np

from helpers.exercises import comparing, glare, loop, recolouring
from helpers.exercises.cases import EXERCISES
from helpers.exercises.coach import LABS, run_lab
from helpers.exercises.exercise import Answer, Verdict
from helpers.numerics.arguments import Seed, as_rng

OPEN_EXERCISES = {"1.2b": glare.EXERCISE, "1.2c": recolouring.EXERCISE, "1.2d": loop.EXERCISE}
# For the exercises that a lesson trains with, so that it runs before they are solved.
MODEL_ANSWERS = {
    "1.2b": glare.EXERCISE.right,
    "1.2c": recolouring.EXERCISE.right,
    "1.2d": loop.EXERCISE.right,
    "2.4": EXERCISES["2.4"].right,
}


def check(exercise: str, answer: Answer, *, rng: Seed = 0) -> Verdict:
    """Try `answer` on the cases of an exercise, such as "1.2". `rng` samples most of them.

    It only reports, except under nbgrader: there a failure is raised, and the cases are new.
    """
    grader = os.environ.get("NBGRADER_EXECUTION")
    if grader == "autograde":
        rng = np.random.default_rng()
    verdict = _verdict(str(exercise), answer, rng)
    if grader and not verdict:
        raise AssertionError(verdict.message)
    return verdict


def yours_or_ours(exercise: str, answer: Answer) -> Answer:
    """`answer` if it solves the exercise, and otherwise the course's own. It prints which."""
    exercise = str(exercise)
    if exercise not in MODEL_ANSWERS:
        raise ValueError(f"no answer can stand in for {exercise!r}; only for {list(MODEL_ANSWERS)}")
    if _verdict(exercise, answer, rng=0):
        print(f"Using your answer to exercise {exercise}.")
        return answer
    print(f"Using our answer to exercise {exercise}, until yours is right.")
    return MODEL_ANSWERS[exercise]


def _verdict(exercise: str, answer: Answer, rng: Seed) -> Verdict:
    known = sorted([*EXERCISES, *OPEN_EXERCISES, *LABS])
    if exercise not in known:
        raise ValueError(f"there is no exercise {exercise!r}; choose from {', '.join(known)}")
    if not callable(answer):
        raise TypeError("pass the function itself, with no brackets after its name")
    # A warning is not a mistake, and nbgrader would count it as one.
    with warnings.catch_warnings(action="ignore"):
        if exercise in LABS:
            return replace(run_lab(LABS[exercise], answer), title=f"Lab {exercise}")
        if exercise in OPEN_EXERCISES:
            verdict = OPEN_EXERCISES[exercise].judge(answer, as_rng(rng))
        else:
            verdict = comparing.judge(EXERCISES[exercise], answer, as_rng(rng))
    return replace(verdict, title=f"Exercise {exercise}")
