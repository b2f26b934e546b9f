"""Short model-written documents on four topics, as bags of words."""

import re
from collections.abc import Sequence

import numpy as np

from helpers.domains.dataset import DATA, Dataset, Exam
from helpers.numerics.arguments import Array, Seed, as_number, as_rng

HELD_OUT_DOCUMENTS = 8
COMMON = (
    "a an and are as at be before by each every for from had has have he his i if in into is it "
    "its my of on our over that the their them then there they this through to until was we were "
    "while will with you"
)


def bags_of_words(texts: Sequence[str], training: int, ignore: str = "") -> Array:
    """A 0/1 column for each word of the first `training` texts. A final "s" is dropped."""
    skip = set(ignore.split())
    bags = [
        {word.removesuffix("s") for word in re.findall("[a-z]+", text.lower()) if word not in skip}
        for text in texts
    ]
    vocabulary = sorted(set().union(*bags[:training]))
    return np.array([[word in bag for word in vocabulary] for bag in bags], float)


class Sentences(Dataset):
    """A row is a sentence, in reading order. `document` says which document each is from."""

    def __init__(self) -> None:
        documents = (DATA / "sentences.txt").read_text(encoding="utf-8").strip().split("\n\n")
        document, topics, text = np.array(
            [(n, *line.split(" | ")) for n, d in enumerate(documents) for line in d.splitlines()]
        ).T
        n = int((document.astype(int) < len(documents) - HELD_OUT_DOCUMENTS).sum())
        self.document, self.text = document[:n].astype(int), text[:n].tolist()
        bags = bags_of_words(text.tolist(), n, ignore=COMMON)
        bags -= bags[:n].mean(axis=0)
        super().__init__(bags[:n], topics[:n], Exam(bags[:n], topics[:n], bags[n:], topics[n:]))

    def views(self, drop: float = 0.2, *, rng: Seed = 0) -> Array:
        """48 versions of every input, each word left out with chance `drop`."""
        dropped = as_rng(rng).random((48, *self.inputs.shape)) < as_number(drop, "drop", 0, 1)
        return np.where(dropped, self.inputs.min(axis=0), self.inputs)
