"""Exercise 1.2c, the colour change.

A right answer is a straight line for each channel of each image. So we fit those lines, and look at
their slopes (the gains) and their heights (the offsets).
"""

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Answer
from helpers.exercises.habits import check_unchanged, check_uses_rng
from helpers.exercises.watching import Fault, OpenExercise, numbers_in
from helpers.numerics.arguments import Array

GAINS = (0.3, 1.7)
OFFSETS = (-0.3, 0.3)
PIXELS = (1, 2)  # the axes of an image's rows and columns
ROUNDING = 1e-4
SHAPE_HINT = "Ask `rng` for the shape (len(images), 1, 1, 3)."
FORMULA = "Take 0.5 from the image, multiply by the gain, then add 0.5 and the offset."


def recolour(images: Array, rng: Generator) -> Array:
    shape = (len(images), 1, 1, 3)
    gain = rng.uniform(*GAINS, shape)
    offset = rng.uniform(*OFFSETS, shape)
    return 0.5 + gain * (images - 0.5) + offset


def inspect(answer: Answer, rng: Generator) -> None:
    # Values near 0.5 stay between 0 and 1, so an answer that clips is right too.
    images = rng.uniform(0.4, 0.6, (200, 8, 8, 3))
    view = _view(answer, images, rng)
    gains, offsets = _fitted_lines(images, view)
    _check_samples("gain", gains, GAINS)
    _check_samples("offset", offsets, OFFSETS)
    check_uses_rng(lambda generator: _view(answer, images[:2], generator), rng)


def _view(answer: Answer, images: Array, rng: Generator) -> Array:
    wanted = f"Return images of the shape that came in, here {images.shape}."
    given = images.copy()
    view = numbers_in(answer(given, rng), wanted)
    if view.shape != images.shape:
        raise Fault(f"You gave the shape {view.shape}. {wanted}")
    if not np.isfinite(view).all():
        raise Fault(f"Your images hold NaN or infinity. {FORMULA}")
    check_unchanged("images", images, given)
    return view


def _fitted_lines(images: Array, view: Array) -> tuple[Array, Array]:
    """The gain and the offset that the view gave to each [image, channel]."""
    before = images - images.mean(axis=PIXELS, keepdims=True)
    after = view - view.mean(axis=PIXELS, keepdims=True)
    gains = (before * after).sum(axis=PIXELS) / (before**2).sum(axis=PIXELS)
    unexplained = after - gains[:, None, None] * before
    if np.abs(unexplained).max() > ROUNDING:
        raise Fault(
            "The pixels of one channel changed in different ways, which adds noise. All 64 need "
            f"the same gain and offset. {SHAPE_HINT}"
        )
    mean_before = images.mean(axis=PIXELS)
    mean_after = view.mean(axis=PIXELS)
    offsets = mean_after - 0.5 - gains * (mean_before - 0.5)
    return gains, offsets


def _check_samples(name: str, samples: Array, limits: tuple[float, float]) -> None:
    """`samples[image, channel]` must vary both ways, and fill the range between the limits."""
    low, high = limits
    if np.ptp(samples) < ROUNDING:
        raise Fault(
            f"The {name} was {samples.mean():z.2f} in every channel of every image. Each needs its "
            f"own, from {low} to {high}. {SHAPE_HINT}"
        )
    if np.ptp(samples, axis=0).max() < ROUNDING:
        raise Fault(f"Every image got the same {name}s. Each needs its own. {SHAPE_HINT}")
    if np.ptp(samples, axis=1).max() < ROUNDING:
        raise Fault(
            f"Red, green and blue got the same {name}, so two views still share much of their "
            f"colour. {SHAPE_HINT}"
        )
    slack = (high - low) / 10
    if abs(samples.min() - low) > slack or abs(samples.max() - high) > slack:
        raise Fault(
            f"Measured from your images, the {name}s run from {samples.min():z.2f} to "
            f"{samples.max():z.2f}. They should come from `rng.uniform({low}, {high}, shape)`. "
            f"If they do, look at your formula. {FORMULA}"
        )


EXERCISE = OpenExercise(recolour, inspect)
