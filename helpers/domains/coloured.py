"""The handwritten digits, each painted in colours that say nothing about it."""

from collections.abc import Callable

import numpy as np

from helpers.domains.dataset import Dataset
from helpers.domains.exams import Exam
from helpers.domains.images import SIDE, split_digits
from helpers.numerics.arguments import Array, Seed, as_array, as_count, as_rng

VIEWS = 24
DARKEST_PAPER = 0.4  # in each of red, green and blue
LIGHTEST_INK = 0.6  # as a share of the paper's brightness, so that the digit can always be read

Augmentation = Callable[[Array, np.random.Generator], Array]


class ColouredDigits(Dataset):
    """Digits in random dark ink on random light paper.

    `images` and `held_out_images` have shape (n, 8, 8, 3), with red, green and blue from 0 to 1.
    `inputs` are the images' 192 numbers, less their mean.
    """

    exam: Exam

    def __init__(self, *, rng: Seed = 0) -> None:
        rng = as_rng(rng)
        grey = split_digits()
        self.images = _paint(grey.known, rng)
        self.held_out_images = _paint(grey.held_out, rng)
        self.mean = self.images.mean(axis=0)
        inputs = self._as_inputs(self.images)
        held_out = self._as_inputs(self.held_out_images)
        exam = Exam(inputs, grey.known_labels, held_out, grey.held_out_labels)
        super().__init__(inputs, grey.known_labels, exam)

    def views(self, *augmentations: Augmentation, rng: Seed = 0) -> Array:
        """24 versions of every input. Each goes through every `augmentation(images, rng)`."""
        rng = as_rng(rng)
        if not all(callable(augmentation) for augmentation in augmentations):
            raise TypeError("pass the functions themselves, as in views(crop, recolour)")
        views = np.empty((VIEWS, *self.inputs.shape))
        for view in views:
            images = self.images
            for augmentation in augmentations:
                images = _augmented(images, augmentation, rng)
            view[:] = self._as_inputs(images)
        return views

    def labelled_rows(self, per_digit: int, *, rng: Seed = 0) -> Array:
        """`per_digit` random rows of each digit, to use as if only their labels were known."""
        rng = as_rng(rng)
        smallest_class = int(np.bincount(self.labels).min())
        per_digit = as_count(per_digit, "per_digit", most=smallest_class)
        picked = []
        for digit in range(10):
            rows = np.flatnonzero(self.labels == digit)
            picked.append(rng.choice(rows, per_digit, replace=False))
        return np.concatenate(picked)

    def image(self, inputs: Array) -> Array:
        """One row of inputs as a picture."""
        colours = np.reshape(inputs, self.mean.shape) + self.mean
        return np.clip(colours, 0, 1)

    def _as_inputs(self, images: Array) -> Array:
        return (images - self.mean).reshape(len(images), -1)


def _paint(pixels: Array, rng: np.random.Generator) -> Array:
    """Give each grey digit a random paper, and an ink that is darker in every channel."""
    one_colour_each = (len(pixels), 1, 1, 3)
    paper = rng.uniform(DARKEST_PAPER, 1, size=one_colour_each)
    ink = paper * rng.uniform(0, LIGHTEST_INK, size=one_colour_each)
    coverage = pixels.reshape(-1, SIDE, SIDE, 1)
    return coverage * ink + (1 - coverage) * paper


def _augmented(images: Array, augmentation: Augmentation, rng: np.random.Generator) -> Array:
    """Call one of the user's augmentations, and check its answer."""
    name = getattr(augmentation, "__name__", "the augmentation")
    answer = augmentation(images.copy(), rng)  # it may write to what it is given
    if answer is None:
        raise ValueError(f"{name} returned nothing. Is a `return` missing?")
    changed = as_array(answer, f"what {name} returned", 4)
    if changed.shape != images.shape:
        raise ValueError(f"{name} must keep the shape {images.shape}, but gave {changed.shape}")
    return changed
