"""Short model-written documents on four topics, as bags of words."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from helpers.domains.dataset import DATA, Dataset
from helpers.domains.exams import Exam
from helpers.numerics.arguments import Array, Seed, as_number, as_rng

HELD_OUT_DOCUMENTS = 8  # the last ones in the file
VIEWS = 48
COMMON_WORDS = (
    "a an and are as at be before by each every for from had has have he his i if in into is it "
    "its my of on our over that the their them then there they this through to until was we were "
    "while will with you"
)


def bags_of_words(texts: Sequence[str], training: Sequence[str], ignore: str = "") -> Array:
    """A row for each text, and a 0/1 column for each word of the `training` texts.

    The words in `ignore`, which spaces separate, get no column.
    """
    ignored = set(ignore.split())
    vocabulary = sorted(_words_of(" ".join(training), ignored))
    bags = []
    for text in texts:
        words = _words_of(text, ignored)
        bags.append([word in words for word in vocabulary])
    return np.array(bags, float)


def _words_of(text: str, ignored: set[str]) -> set[str]:
    """The words in lower case. A final "s" is dropped, so that a plural matches its singular."""
    words = re.findall("[a-z]+", text.lower())
    return {word.removesuffix("s") for word in words if word not in ignored}


class Sentences(Dataset):
    """A row is a sentence, in reading order, and its label is its topic.

    `text` holds the sentences themselves, and `document` says which document each is from.
    """

    def __init__(self) -> None:
        document_of, topics, texts = _read_sentences()
        document_count = document_of.max() + 1
        is_training = document_of < document_count - HELD_OUT_DOCUMENTS
        self.document = document_of[is_training]
        self.text = texts[is_training].tolist()

        bags = bags_of_words(texts.tolist(), training=self.text, ignore=COMMON_WORDS)
        bags -= bags[is_training].mean(axis=0)
        exam = Exam(
            known=bags[is_training],
            known_labels=topics[is_training],
            held_out=bags[~is_training],
            held_out_labels=topics[~is_training],
        )
        super().__init__(exam.known, exam.known_labels, exam)

    def views(self, drop: float = 0.2, *, rng: Seed = 0) -> Array:
        """48 versions of every input, each word left out with probability `drop`."""
        rng = as_rng(rng)
        drop = as_number(drop, "drop", least=0, most=1)
        is_dropped = rng.random((VIEWS, *self.inputs.shape)) < drop
        # The inputs are centred, so an absent word is not 0, but the least value in its column.
        absent = self.inputs.min(axis=0)
        return np.where(is_dropped, absent, self.inputs)


class SentenceFile(NamedTuple):
    """Each array has an entry for each sentence."""

    document_of: Array
    topics: Array
    texts: Array


def _read_sentences() -> SentenceFile:
    """Each line of the file is "topic | sentence", and a blank line separates two documents."""
    content = (DATA / "sentences.txt").read_text(encoding="utf-8")
    document_of = []
    topics_and_texts = []
    for number, document in enumerate(content.strip().split("\n\n")):
        for line in document.splitlines():
            document_of.append(number)
            topics_and_texts.append(line.split(" | "))
    topics, texts = np.array(topics_and_texts).T
    return SentenceFile(np.array(document_of), topics, texts)
