"""What every domain provides: rows to train on, hidden labels, and an exam."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from helpers.validate import Array, as_classes

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True, repr=False)
class Exam:
    """Labelled rows that a classifier may consult, and held-out rows that it is marked on."""

    known: Array
    known_labels: Array
    held_out: Array
    held_out_labels: Array
    shots: int = 3  # labels a class, for the few-label score


class Dataset:
    """`labels` are hidden: for diagnosis and oracles only."""

    def __init__(self, inputs: Array, labels: Array, exam: Exam) -> None:
        self.inputs, self.labels, self.exam = inputs, labels, exam

    @property
    def positive_labels(self) -> Array:
        """The hidden label of each row when it serves as a positive."""
        return self.labels

    @cached_property
    def classes(self) -> list[Array]:
        """`labels` and `positive_labels`, as class numbers."""
        return np.split(as_classes(np.append(self.labels, self.positive_labels))[0], 2)
