"""What every data set provides: rows to train on, hidden labels, and an exam."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from helpers.numerics.arguments import Array, Seed, as_array, as_classes, as_count, as_pairs, as_rng

DATA = Path(__file__).parent / "data"
MAX_ROWS, MAX_HELD_OUT = 200_000, 2000  # more held-out rows would only make scoring slow


@dataclass(frozen=True, repr=False)
class Exam:
    """Labelled rows that a classifier may consult, and held-out rows that it is marked on."""

    known: Array
    known_labels: Array
    held_out: Array
    held_out_labels: Array
    shots: int = 3  # labels a class, for the few-label score


@dataclass(frozen=True, repr=False)
class SearchExam:
    """Held-out pairs: query i must find answer i, or a copy of it, among all the answers."""

    queries: Array
    answers: Array
    choices: int = 0  # if given, a query chooses only within its own block of so many answers


class Dataset:
    """Labelled rows, with a third of each class held out. `rows` are the ones that it trains on.

    The labels are hidden: for diagnosis and oracles only. The course's own data bring an `exam`.
    """

    def __init__(
        self,
        inputs: ArrayLike,
        labels: ArrayLike,
        exam: Exam | SearchExam | None = None,
        *,
        rng: Seed = 0,
    ) -> None:
        inputs = as_array(inputs, "inputs", 2)
        n = as_count(len(inputs), "the number of rows", most=MAX_ROWS)
        classes, names = as_classes(labels, n)
        held = np.zeros(n, bool) if exam else _hold_out(classes, names, as_rng(rng))
        self.rows, labels = np.flatnonzero(~held), names[classes]
        self.inputs, self.labels = inputs[~held], labels[~held]
        shots = min(3, np.bincount(classes[~held]).min())
        self.exam = exam or Exam(self.inputs, self.labels, inputs[held], labels[held], shots)

    @property
    def positive_labels(self) -> Array:
        """The hidden label of each row when it serves as a positive."""
        return self.labels

    @cached_property
    def classes(self) -> list[Array] | None:
        """`labels` and `positive_labels` as class numbers; None if the classes are not known."""
        return np.split(as_classes(np.append(self.labels, self.positive_labels))[0], 2)


def _hold_out(classes: Array, names: Array, rng: np.random.Generator) -> Array:
    sizes = np.bincount(classes)
    as_count(len(sizes), "the number of classes", least=2)
    if sizes.min() < 3:
        small = names[sizes < 3].tolist()
        raise ValueError(
            f"too small to split, with under 3 rows: class {', '.join(map(repr, small[:5]))}"
            f"{f' and {len(small) - 5} more' if len(small) > 5 else ''}. Drop or merge those; "
            "if each class is just a pair, use PairedDataset"
        )
    line = np.lexsort((rng.random(len(classes)), classes))  # class by class, shuffled within each
    place = np.argsort(line) - (np.cumsum(sizes) - sizes)[classes]
    wanted = np.maximum(1, np.round(sizes * min(1 / 3, MAX_HELD_OUT / len(classes))))
    return place < wanted[classes]


class PairedDataset(Dataset):
    """(anchor, positive) pairs with no labels, a third of them held out and scored by recall@1.

    `inputs` are the training anchors, then their positives. `rows` gives each one's original pair.
    """

    classes = None

    def __init__(self, anchors: ArrayLike, positives: ArrayLike, *, rng: Seed = 0) -> None:
        anchors, positives = as_pairs(anchors, positives)
        n = as_count(len(anchors), "the number of pairs", 6, MAX_ROWS // 2)
        held, kept = np.split(as_rng(rng).permutation(n), [min(n // 3, MAX_HELD_OUT)])
        rows, exam = np.tile(np.sort(kept), 2), SearchExam(anchors[held], positives[held])
        super().__init__(np.vstack([anchors[np.sort(kept)], positives[np.sort(kept)]]), rows, exam)
        self.rows = rows

    def pair_rule(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Each anchor with its own positive."""
        n = len(self.inputs) // 2
        as_count(size, f"batch (with {n} pairs to train on)", most=n)
        anchors = rng.choice(n, size, replace=False)
        return anchors, anchors + n
