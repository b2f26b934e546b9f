"""What every data set provides: rows to train on, hidden labels, and an exam."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from helpers.numerics.arguments import (
    Array,
    ArrayLike,
    Seed,
    as_array,
    as_classes,
    as_count,
    as_rng,
)
from helpers.numerics.copies import find_copies
from helpers.numerics.distances import Space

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
    """Held-out pairs: query i must find answer i, or another of its own, among the answers."""

    queries: Array
    answers: Array
    choices: int = 0  # if given, a query chooses only within its own block of so many answers

    @cached_property
    def roles(self) -> tuple[Array, Array]:
        """For each distinct query: which answers it chooses among, and which of those are right."""
        n = len(self.queries)
        block = np.arange(n) // (self.choices or n)
        items = item_numbers(self.queries, self.answers).reshape(2, n)
        query, answer = items + 2 * n * block  # so that no two blocks share an item
        _, asked, query_of = np.unique(query, return_index=True, return_inverse=True)
        _, listed, answer_of = np.unique(answer, return_index=True, return_inverse=True)
        right = np.zeros((n, n), bool)
        right[asked[query_of], listed[answer_of]] = True
        offered = np.isin(np.arange(n), listed) & (block[:, None] == block)
        return right | (offered & (query[:, None] != answer)), right


def item_numbers(*tables: Array) -> Array:
    """For each row of the tables, taken as one list: the first row that it is a copy of.

    Every score is a cosine, so rows are compared by their directions.
    """
    blank = not all(table.any(axis=1).all() for table in tables)  # such a row has no direction
    return find_copies(*(Space(table, "euclidean" if blank else "cosine") for table in tables))


class Dataset:
    """Labelled rows, with a third of each class held out. `rows` are the ones that it trains on.

    The labels are hidden: for diagnosis and oracles only. The course's own data bring an `exam`.
    """

    caveat = ""  # to show beside its scores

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
        if not isinstance(exam, Exam | SearchExam | None):
            raise TypeError(f"the third argument is an exam, not {exam!r}. For a seed, write rng=")
        self.users_own = exam is None  # so its inputs may be good embeddings already
        held = np.zeros(n, bool) if exam else _hold_out(inputs, classes, names, as_rng(rng))
        self.rows, labels = np.flatnonzero(~held), names[classes]
        self.inputs, self.labels = inputs[~held], labels[~held]
        self.anchors = self.inputs  # the rows that may be anchors
        shots = min(3, np.bincount(classes[~held]).min())
        self.exam = exam or Exam(self.inputs, self.labels, inputs[held], labels[held], shots)

    def pair_rule(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Random anchors, each with its own positive: itself, unless positives follow them."""
        n = len(self.anchors)
        size = as_count(size, f"batch (with {n} pairs to train on)", most=n)
        anchors = rng.choice(n, size, replace=False)
        return anchors, anchors + len(self.inputs) - n

    @property
    def positive_labels(self) -> Array:
        """The hidden label of each row when it serves as a positive."""
        return self.labels

    @cached_property
    def classes(self) -> list[Array] | None:
        """`labels` and `positive_labels` as class numbers; None if the classes are not known."""
        return np.split(as_classes(np.append(self.labels, self.positive_labels))[0], 2)


def _hold_out(inputs: Array, classes: Array, names: Array, rng: np.random.Generator) -> Array:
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
    item = find_copies(Space(inputs, "euclidean"))
    held = (place < wanted[classes])[item]  # copies go to one side
    emptied = ~np.isin(classes, classes[~held])  # but a class needs rows to train on
    held &= ~np.isin(item, item[emptied])
    if len(set(classes[held].tolist())) < 2:
        raise ValueError("too few distinct rows to hold any out: most of them are copies")
    return held
