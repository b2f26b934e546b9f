"""House numbers: a thousand classes, built from the handwritten digits."""

import numpy as np

from helpers.domains.dataset import Dataset
from helpers.domains.exams import SearchExam
from helpers.domains.images import SIDE, split_digits
from helpers.numerics.arguments import Array, Seed, as_count, as_rng

HOUSES = 1000
PLACE_VALUES = (100, 10, 1)
PICTURES = 16  # of each house, to train on


class HouseNumbers(Dataset):
    """Row i is the number i, from 000 to 999, as three digit images side by side.

    Its views are in different handwriting, like photos of one door. In the exam, a number written
    with held-out images must find its other picture among one picture of every number.
    With `numbers` of 10 or 100, each of the thousand rows keeps only its last digit, or two.
    """

    def __init__(self, numbers: int = 1000, *, rng: Seed = 0) -> None:
        if as_count(numbers, "numbers") not in (10, 100, 1000):
            raise ValueError(f"numbers must be 10, 100 or 1000, not {numbers}")
        rng = as_rng(rng)
        digits_shown = len(str(numbers - 1))
        digits = split_digits()

        pixels = _write_houses(digits.known, digits.known_labels, PICTURES, digits_shown, rng)
        self.mean = pixels.mean(axis=(0, 1))
        self._views = pixels - self.mean

        def exam_side(half: slice) -> Array:
            """One picture of every house, written with this half of the held-out images."""
            images = digits.held_out[half]
            labels = digits.held_out_labels[half]
            pictures = _write_houses(images, labels, versions=1, digits_shown=digits_shown, rng=rng)
            return pictures[0] - self.mean

        # Each side has its own half, so a query and its answer never share an image.
        queries = exam_side(np.s_[0::2])
        answers = exam_side(np.s_[1::2])
        exam = SearchExam(queries, answers, choices=numbers)
        super().__init__(self._views[0], np.arange(HOUSES) % numbers, exam)

    def views(self) -> Array:
        """16 pictures of every row, each in another handwriting."""
        return self._views

    def image(self, inputs: Array) -> Array:
        """One row of inputs as a picture, 8 pixels high."""
        return np.reshape(inputs + self.mean, (SIDE, -1))

    def card(self, row: int) -> Array:
        """That row's first picture, three digits wide. Any digits that were cut off are blank."""
        row = as_count(row, "row", least=0, most=HOUSES - 1)
        picture = self.image(self.inputs[row])
        blank_columns = len(PLACE_VALUES) * SIDE - picture.shape[1]
        return np.pad(picture, [(0, 0), (blank_columns, 0)])


def _write_houses(
    images: Array, labels: Array, versions: int, digits_shown: int, rng: np.random.Generator
) -> Array:
    """Pictures of every house's last digits, indexed [version, house, pixel]."""
    house_digits = (np.arange(HOUSES)[:, None] // PLACE_VALUES) % 10  # 456 gives [4, 5, 6]
    digits = np.broadcast_to(house_digits, (versions, *house_digits.shape))

    # Images are picked for all three digits, so a shortened number keeps its handwriting.
    image_rows = _pick_images(digits, labels, rng)
    shown_rows = image_rows[:, :, -digits_shown:]

    # To lay the digits side by side, each line of pixels must run through all of them.
    by_digit_then_line = images[shown_rows].reshape(versions, HOUSES, digits_shown, SIDE, SIDE)
    by_line_then_digit = by_digit_then_line.swapaxes(2, 3)
    return by_line_then_digit.reshape(versions, HOUSES, -1)


def _pick_images(digits: Array, labels: Array, rng: np.random.Generator) -> Array:
    """For each entry of `digits`, the row of a random image that has that label."""
    rows_by_label = np.argsort(labels, kind="stable")  # all the zeros, then all the ones, ...
    class_sizes = np.bincount(labels)
    last_of_class = np.cumsum(class_sizes) - 1
    steps_back = rng.integers(class_sizes[digits])
    return rows_by_label[last_of_class[digits] - steps_back]
