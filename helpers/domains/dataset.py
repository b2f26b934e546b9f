"""What every data set provides: rows to train on, hidden labels, and an exam."""

from functools import cached_property
from pathlib import Path

import numpy as np

from helpers.domains.exams import SHOTS, Exam, SearchExam
from helpers.domains.picks import rows_with_themselves
from helpers.domains.splits import hold_out_by_class
from helpers.numerics.arguments import (
    Array,
    ArrayLike,
    Seed,
    as_array,
    as_classes,
    as_count,
    as_rng,
)

DATA = Path(__file__).parent / "data"
MAX_ROWS = 200_000


class Dataset:
    """Labelled rows, with a third of each class held out for the `exam`.

    `inputs` and `labels` are the part to train on, and `rows` gives their rows in what was passed.
    The labels are hidden: they are for diagnosis and oracles only.
    The course's own data sets pass a ready `exam`, and then every row is trained on.
    """

    caveat = ""  # a note to show beside this data set's scores

    def __init__(
        self,
        inputs: ArrayLike,
        labels: ArrayLike,
        exam: Exam | SearchExam | None = None,
        *,
        rng: Seed = 0,
    ) -> None:
        inputs = as_array(inputs, "inputs", 2)
        count = as_count(len(inputs), "the number of rows", most=MAX_ROWS)
        classes, names = as_classes(labels, count)
        labels = names[classes]
        if not isinstance(exam, Exam | SearchExam | None):
            raise TypeError(f"the third argument is an exam, not {exam!r}. For a seed, write rng=")

        # A user's inputs may be good embeddings already, so experiments train them gently.
        self.users_own = exam is None

        if exam is None:
            is_held_out = hold_out_by_class(inputs, classes, names, as_rng(rng))
        else:
            is_held_out = np.zeros(count, bool)
        self.rows = np.flatnonzero(~is_held_out)
        self.inputs = inputs[self.rows]
        self.labels = labels[self.rows]
        self.anchors = self.inputs  # the rows that may be anchors

        if exam is None:
            smallest_class = np.bincount(classes[self.rows]).min()
            exam = Exam(
                known=self.inputs,
                known_labels=self.labels,
                held_out=inputs[is_held_out],
                held_out_labels=labels[is_held_out],
                shots=min(SHOTS, smallest_class),
            )
        self.exam = exam

    def pair_rule(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Random anchors, each paired with itself."""
        return rows_with_themselves(len(self.anchors), size, rng, counted="pairs to train on")

    @property
    def positive_labels(self) -> Array:
        """The hidden label of each row when it serves as a positive."""
        return self.labels

    @cached_property
    def classes(self) -> list[Array] | None:
        """`labels` and `positive_labels` as two arrays of class numbers, numbered alike.

        A data set that has no labels sets this to None.
        """
        both = np.append(self.labels, self.positive_labels)
        numbers, _ = as_classes(both)
        return np.split(numbers, 2)
