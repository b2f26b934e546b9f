"""Digits with generated captions, some of them wrong."""

from collections.abc import Iterable

import numpy as np

from helpers.domains.images import Digits
from helpers.domains.sentences import bags_of_words
from helpers.numerics.arguments import Array, Seed, as_number, as_rng

NAMES = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
TEMPLATES = ("a handwritten {}", "the digit {}", "someone wrote {}", "a small {}", "{} in ink")


class Captions(Digits):
    """Image i has the caption `text[i]`, and `words[i]` is that caption as a bag of words.

    A share `wrong` of the captions name another digit.
    """

    names = NAMES

    def __init__(self, wrong: float = 0.1, *, rng: Seed = 0) -> None:
        super().__init__()
        rng = as_rng(rng)
        wrong = as_number(wrong, "wrong", least=0, most=1)

        count = len(self.labels)
        is_wrong = rng.permutation(count) < wrong * count
        # Adding 1 to 9, modulo 10, can give any digit except the right one.
        other_digits = (self.labels + rng.integers(1, 10, size=count)) % 10
        self._named_digits = np.where(is_wrong, other_digits, self.labels)

        self.text = [_random_caption(digit, rng) for digit in self._named_digits]
        self.words = self.words_of(self.text)

    def words_of(self, texts: Iterable[str]) -> Array:
        """New captions as rows like those of `words`. A word that no caption has is left out."""
        if isinstance(texts, str):
            raise TypeError(f"texts must be a list of captions, such as [{texts!r}]")
        return bags_of_words(list(texts), training=self.text)

    @property
    def positive_labels(self) -> Array:
        """The digit that each caption names."""
        return self._named_digits


def _random_caption(digit: int, rng: np.random.Generator) -> str:
    template = str(rng.choice(TEMPLATES))
    return template.format(NAMES[digit])
