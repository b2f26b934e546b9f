"""How good embeddings are, judged by the hidden labels of held-out rows."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from helpers.domains.dataset import Exam
from helpers.ideas.geometry import unit
from helpers.training.trainer import one_thread
from helpers.validate import Array, Seed, as_classes, as_rng

DRAWS, NEIGHBOURS = 30, 5


class Scores(NamedTuple):
    few_label: float  # % right by the nearest class centre, built from a few labels a class
    neighbours: float  # % right by a vote of the 5 nearest, among all labelled rows
    within: float  # mean 1 - cosine between two rows of one class
    between: float  # the same for rows of different classes


def score(embed: Callable[[Array], Array], exam: Exam, rng: Seed) -> Scores:
    """Mark an encoder. `rng` picks the few labels."""
    with one_thread():
        return _classify(embed, exam, rng)


def _classify(embed: Callable[[Array], Array], exam: Exam, rng: Seed) -> Scores:
    known, held_out = unit(embed(exam.known)), unit(embed(exam.held_out))
    classes, _ = as_classes(np.concatenate([exam.known_labels, exam.held_out_labels]))
    known_classes, truth = np.split(classes, [len(known)])
    rng, members = as_rng(rng), [known[known_classes == c] for c in range(classes.max() + 1)]

    few_label = []
    for _draw in range(DRAWS):
        centres = unit([rng.choice(m, exam.shots, replace=False).sum(axis=0) for m in members])
        few_label.append(np.mean(_cosines(held_out, centres).argmax(axis=1) == truth))

    cosines, rows = _cosines(held_out, known), np.arange(len(held_out))
    votes = np.zeros((len(held_out), len(members)))
    for rank in range(NEIGHBOURS):
        nearest = cosines.argmax(axis=1)
        votes[rows, known_classes[nearest]] += 1 + 0.1 / 2**rank  # a draw goes to the nearer
        cosines[rows, nearest] = -np.inf
    neighbours = np.mean(votes.argmax(axis=1) == truth)
    return Scores(
        100 * float(np.mean(few_label)), 100 * float(neighbours), *spreads(held_out, truth)
    )


def _cosines(a: Array, b: Array) -> Array:
    """Rounded, so that exact ties break the same way on every processor."""
    return np.round(a @ b.T, 12)


def spreads(directions: Array, classes: Array) -> tuple[float, float]:
    """Mean 1 - cosine within classes and between them, from sums of the unit vectors."""
    n, sizes = len(classes), np.bincount(classes)
    sums = np.eye(len(sizes))[classes].T @ directions
    same, every = (sums**2).sum(), (sums.sum(axis=0) ** 2).sum()
    within = 1 - (same - n) / (sizes * (sizes - 1)).sum()
    between = 1 - (every - same) / (n**2 - (sizes**2).sum())
    return max(float(within), 0.0), max(float(between), 0.0)
