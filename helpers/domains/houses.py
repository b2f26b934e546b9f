"""House numbers: a thousand classes, built from the handwritten digits."""

import numpy as np

from helpers.domains.dataset import Dataset, SearchExam
from helpers.domains.images import split_digits
from helpers.validate import Array, Seed, as_rng

WRITINGS = 16


class HouseNumbers(Dataset):
    """Row i is the number i, from 000 to 999, as three digit images side by side.

    Its views are in different handwriting, like photos of one door. In the exam, a number written
    with held-out images must find its other writing among all thousand.
    """

    def __init__(self, *, rng: Seed = 0) -> None:
        digits, rng = split_digits(), as_rng(rng)
        pixels = _write(digits.known, digits.known_labels, WRITINGS, rng)
        self.mean = pixels.mean(axis=(0, 1))
        self._views = pixels - self.mean
        # Each side has its own half of the held-out images, so a match never shares one.
        queries, answers = (
            _write(digits.held_out[side::2], digits.held_out_labels[side::2], 1, rng)[0] - self.mean
            for side in (0, 1)
        )
        super().__init__(self._views[0], np.arange(1000), SearchExam(queries, answers))

    def views(self) -> Array:
        """16 writings of every number."""
        return self._views

    def image(self, inputs: Array) -> Array:
        """One row of inputs as an 8 x 24 picture."""
        return np.reshape(inputs + self.mean, (8, 24))


def _write(images: Array, labels: Array, times: int, rng: np.random.Generator) -> Array:
    """Every number, `times` over, each digit by a random image of it."""
    digits: Array = np.broadcast_to(np.arange(1000)[:, None] // [100, 10, 1] % 10, (times, 1000, 3))
    sizes: Array = np.bincount(labels)
    chosen = np.argsort(labels, kind="stable")[
        np.cumsum(sizes)[digits] - 1 - rng.integers(sizes[digits])
    ]
    return images[chosen].reshape(times, 1000, 3, 8, 8).swapaxes(2, 3).reshape(times, 1000, 192)
