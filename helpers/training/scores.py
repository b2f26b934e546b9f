"""How good embeddings are, judged by the hidden labels of held-out rows."""

from collections.abc import Callable

import numpy as np

from helpers.domains.dataset import Exam, SearchExam
from helpers.numerics.arguments import Array, Seed, as_classes, as_rng
from helpers.numerics.blocks import blocks
from helpers.numerics.vectors import unit
from helpers.training.trainer import one_thread

DRAWS, NEIGHBOURS = 30, 5
COLLAPSED = 0.05  # the spread between classes below which everything points almost one way
NEARLY_COLLAPSED = 0.3  # and nearly so: training that goes well spreads them to about 1
NAMES = {"few_label": "few-label", "neighbours": "5-NN", "recall": "recall@1"}
# few_label   % right by the nearest class centre, built from a few labels a class
# neighbours  % right by a vote of the 5 nearest, among all labelled rows
# recall      % of queries whose own answer scores highest
# within      mean 1 - cosine between two rows of one class; between: the same for two classes
Scores = dict[str, float]


def by_chance(exam: Exam | SearchExam) -> Scores:
    """Guessing. Random directions have cosine 0, on average."""
    if isinstance(exam, SearchExam):
        return {"recall": 100 / (exam.choices or len(exam.answers)), "within": 1, "between": 1}
    guess = 100 / len(set(exam.known_labels.tolist()))
    return {"few_label": guess, "neighbours": guess, "within": 1, "between": 1}


def score(embed: Callable[[Array], Array], exam: Exam | SearchExam, rng: Seed) -> Scores:
    """Mark an encoder. `rng` picks the few labels."""
    with one_thread():
        return _search(embed, exam) if isinstance(exam, SearchExam) else _classify(embed, exam, rng)


def _search(embed: Callable[[Array], Array], exam: SearchExam) -> Scores:
    queries, answers = unit(embed(exam.queries)), unit(embed(exam.answers))
    cosines = _cosines(queries, answers)
    if exam.choices:
        block = np.arange(len(queries)) // exam.choices
        cosines[block[:, None] != block] = -np.inf
    best = cosines == cosines.max(axis=1, keepdims=True)
    copy, _ = as_classes([row.tobytes() for row in exam.answers])
    found = best & (copy[:, None] == copy)
    recall = 100 * float(np.mean(found.sum(axis=1) / best.sum(axis=1)))  # a tie shares the point
    pair = np.tile(np.arange(len(queries)), 2)
    return {"recall": recall} | spreads(np.vstack([queries, answers]), pair)


def _classify(embed: Callable[[Array], Array], exam: Exam, rng: Seed) -> Scores:
    known, held_out = unit(embed(exam.known)), unit(embed(exam.held_out))
    classes, _ = as_classes(np.concatenate([exam.known_labels, exam.held_out_labels]))
    known_classes, truth = np.split(classes, [len(known)])
    rng, members = as_rng(rng), [known[known_classes == c] for c in range(classes.max() + 1)]

    few_label = []
    for _draw in range(DRAWS):
        centres = unit([rng.choice(m, exam.shots, replace=False).sum(axis=0) for m in members])
        few_label.append(np.mean(_cosines(held_out, centres).argmax(axis=1) == truth))

    winners = []
    for part in blocks(len(held_out), len(known), cells=2**23):
        cosines = _cosines(held_out[part], known)
        rows, votes = np.arange(len(cosines)), np.zeros((len(cosines), len(members)))
        for rank in range(min(NEIGHBOURS, len(known))):
            nearest = cosines.argmax(axis=1)
            votes[rows, known_classes[nearest]] += 1 + 0.1 / 2**rank  # a draw goes to the nearer
            cosines[rows, nearest] = -np.inf
        winners.append(votes.argmax(axis=1))
    neighbours = np.mean(np.concatenate(winners) == truth)
    accuracies = {"few_label": 100 * np.mean(few_label), "neighbours": 100 * neighbours}
    return {key: float(value) for key, value in accuracies.items()} | spreads(held_out, truth)


def _cosines(a: Array, b: Array) -> Array:
    """Rounded, so that exact ties break the same way on every processor."""
    cosines = a @ b.T
    return cosines.round(12, out=cosines)


def spreads(directions: Array, classes: Array) -> Scores:
    """Mean 1 - cosine within classes and between them, from sums of the unit vectors."""
    n, sizes = len(classes), np.bincount(classes)
    sums = np.zeros((len(sizes), directions.shape[1]))
    np.add.at(sums, classes, directions)
    same, every = (sums**2).sum(), (sums.sum(axis=0) ** 2).sum()
    within = 1 - (same - n) / max((sizes * (sizes - 1)).sum(), 1)
    between = 1 - (every - same) / (n**2 - (sizes**2).sum())
    return {"within": max(float(within), 0.0), "between": max(float(between), 0.0)}
