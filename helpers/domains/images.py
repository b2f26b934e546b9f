"""Handwritten digits to train on, and three photos to look at."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from helpers.domains.dataset import DATA, Dataset
from helpers.domains.exams import Exam
from helpers.numerics.arguments import Array, Seed, as_number, as_rng

SIDE = 8  # of a digit, in pixels
FULL_INK = 16  # the largest pixel value in the file
TRAINING_DIGITS = 1198  # two thirds of the 1,797 in the file
VIEWS = 48

PIXEL_PLACES = np.indices((SIDE, SIDE)).reshape(2, -1).T  # each pixel's (row, column)
CENTRE = (SIDE - 1) / 2


def split_digits(classes: Iterable[int] = range(10)) -> Exam:
    """These digits, with pixels from 0 to 1: two thirds to train on, and one third held out."""
    classes = list(classes) if np.iterable(classes) else [classes]
    if len(set(classes)) < 2 or not set(classes).issubset(range(10)):
        raise ValueError(f"classes must be two or more of the digits 0 to 9, not {classes}")
    with np.load(DATA / "digits.npz") as file:
        pixels = file["pixels"] / FULL_INK
        labels = file["labels"].astype(int)

    # All ten digits are split first, so an image's side does not depend on `classes`.
    order = np.random.default_rng(0).permutation(len(labels))
    known, held_out = np.split(order, [TRAINING_DIGITS])
    is_wanted = np.isin(labels, classes)
    known = known[is_wanted[known]]
    held_out = held_out[is_wanted[held_out]]
    return Exam(pixels[known], labels[known], pixels[held_out], labels[held_out])


class Digits(Dataset):
    """8 x 8 digits. `pixels` run from 0 to 1, and `inputs` are the pixels less their `mean`."""

    exam: Exam

    def __init__(self, classes: Iterable[int] = range(10)) -> None:
        digits = split_digits(classes)
        self.pixels = digits.known
        self.mean = digits.known.mean(axis=0)
        inputs = digits.known - self.mean
        held_out = digits.held_out - self.mean
        exam = Exam(inputs, digits.known_labels, held_out, digits.held_out_labels)
        super().__init__(inputs, digits.known_labels, exam)

    def views(
        self,
        shift: float = 0.75,
        turn: float = 15,
        zoom: float = 0.1,
        noise: float = 0.1,
        *,
        rng: Seed = 0,
    ) -> Array:
        """48 versions of every input: shifted (pixels), turned (degrees), zoomed and speckled.

        Within one version, every digit is moved in the same way, but has its own noise.
        """
        shift = as_number(shift, "shift", least=0, most=SIDE)
        turn = as_number(turn, "turn", least=0, most=180)
        zoom = as_number(zoom, "zoom", least=0, most=0.9)
        noise = as_number(noise, "noise", least=0, most=10)
        rng = as_rng(rng)

        views = rng.normal(0, noise, (VIEWS, *self.inputs.shape))
        for view in views:
            sources = _random_sources(shift, turn, zoom, rng)
            moved = self.pixels @ _resampler(sources)
            view += moved - self.mean
        return views


def _random_sources(shift: float, turn: float, zoom: float, rng: np.random.Generator) -> Array:
    """For each pixel of a moved image, the (row, column) of the original that it shows."""
    angle = np.radians(rng.uniform(-turn, turn))
    scale = rng.uniform(1 - zoom, 1 + zoom)
    offset = rng.uniform(-shift, shift, size=2)
    rotation = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    from_centre = PIXEL_PLACES - CENTRE
    return from_centre @ rotation / scale + offset + CENTRE


def _resampler(sources: Array) -> Array:
    """The matrix that reads a flat 8 x 8 image at these (row, column) places, bilinearly."""
    gaps = PIXEL_PLACES[:, None] - sources  # [pixel, source, row or column]
    return interpolation_weights(gaps).prod(axis=2)


def interpolation_weights(gaps: Array) -> Array:
    """A pixel's share in a place that is `gaps` away: 1 on the spot, and 0 from one pixel away."""
    return np.maximum(0, 1 - np.abs(gaps))


def load_photos() -> dict[str, Array]:
    """The cat, coffee and rocket photos, 200 x 300, with colours from 0 to 1."""
    photos = {}
    for name in ("cat", "coffee", "rocket"):
        with Image.open(DATA / f"{name}.jpg") as photo:
            photos[name] = np.asarray(photo) / 255
    return photos
