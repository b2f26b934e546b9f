"""How each score is worked out from the embeddings of an exam's rows.

A labelled exam asks for the class of each held-out row. A search exam asks for each query's answer.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from helpers.domains.dataset import Exam, SearchExam
from helpers.numerics.arguments import Array, as_classes
from helpers.numerics.blocks import blocks
from helpers.numerics.vectors import unit

Embed = Callable[[Array], Array]  # from rows of inputs to their embeddings

LABEL_SAMPLES = 30  # the few labels are sampled this many times, to average out their luck
NEIGHBOURS = 5
TIE_BREAK = 0.1  # the nearest neighbour's bonus in a vote; all the bonuses add up to under a vote
COSINE_DECIMALS = 12
# The most cosines to hold in memory at once.
COSINES_PER_VOTE_BLOCK = 2**23
COSINES_PER_SEARCH_BLOCK = 2**22


# Labelled exams.


@dataclass(frozen=True)
class EmbeddedExam:
    """A labelled exam, with unit vectors for its rows and class numbers for its labels."""

    known: Array
    known_classes: Array
    held_out: Array
    held_out_classes: Array
    shots: int  # how many labels of each class the few-label score may use

    def spreads(self) -> dict[str, float]:
        return spreads(self.held_out, self.held_out_classes)


def embed_exam(embed: Embed, exam: Exam) -> EmbeddedExam:
    classes, _ = as_classes(np.concatenate([exam.known_labels, exam.held_out_labels]))
    return EmbeddedExam(
        known=unit(embed(exam.known)),
        known_classes=classes[: len(exam.known)],
        held_out=unit(embed(exam.held_out)),
        held_out_classes=classes[len(exam.known) :],
        shots=exam.shots,
    )


def few_label_accuracy(exam: EmbeddedExam, seeds: Sequence[int]) -> list[float]:
    """For each seed: the percentage of held-out rows whose nearest class centre is the right one.

    Each centre is built from only a few labelled rows, which the seed picks.
    """
    last_class = max(exam.known_classes.max(), exam.held_out_classes.max())
    members = [exam.known[exam.known_classes == number] for number in range(last_class + 1)]
    percentages = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        accuracies = []
        for _sample in range(LABEL_SAMPLES):
            centres = _sample_centres(members, exam.shots, rng)
            guesses = _cosines(exam.held_out, centres).argmax(axis=1)
            accuracies.append(np.mean(guesses == exam.held_out_classes))
        percentages.append(100 * float(np.mean(accuracies)))
    return percentages


def _sample_centres(members: list[Array], shots: int, rng: np.random.Generator) -> Array:
    """For each class, the mean direction of `shots` random members."""
    sums = np.array([rng.choice(rows, shots, replace=False).sum(axis=0) for rows in members])
    # Opposite embeddings cancel, as +1 and -1 do in one dimension. Any direction will then do.
    have_cancelled = ~sums.any(axis=1)
    sums[have_cancelled] = 1
    return unit(sums)


def neighbour_accuracy(exam: EmbeddedExam, seeds: Sequence[int]) -> list[float]:
    """The percentage of held-out rows whose class wins a vote of the 5 nearest labelled rows.

    Nothing here is random, so every seed gets the same figure.
    """
    parts = blocks(len(exam.held_out), len(exam.known), cells=COSINES_PER_VOTE_BLOCK)
    guesses = np.concatenate([_vote(exam.held_out[part], exam) for part in parts])
    percentage = 100 * float(np.mean(guesses == exam.held_out_classes))
    return [percentage for _seed in seeds]


def _vote(embeddings: Array, exam: EmbeddedExam) -> Array:
    """The class that each embedding's nearest known rows vote for. A tie goes to the nearer."""
    cosines = _cosines(embeddings, exam.known)
    rows = np.arange(len(embeddings))
    votes = np.zeros((len(embeddings), exam.known_classes.max() + 1))
    for rank in range(min(NEIGHBOURS, len(exam.known))):
        nearest = cosines.argmax(axis=1)
        bonus = TIE_BREAK / 2**rank  # more than all the later bonuses together
        votes[rows, exam.known_classes[nearest]] += 1 + bonus
        cosines[rows, nearest] = -np.inf  # so that the next round finds the next nearest
    return votes.argmax(axis=1)


def accuracy_by_chance(exam: Exam) -> float:
    """The percentage that is right if we always guess the commonest class."""
    classes, _ = as_classes(exam.held_out_labels)
    return 100 * np.bincount(classes).max() / len(classes)


# Search exams.


@dataclass(frozen=True)
class EmbeddedSearch:
    """A search exam, with unit vectors for its queries and answers."""

    queries: Array
    answers: Array
    exam: SearchExam

    def spreads(self) -> dict[str, float]:
        """The spreads when each pair of a query and its answer counts as a class."""
        pairs = np.arange(len(self.queries))
        both_ends = np.vstack([self.queries, self.answers[pairs]])
        return spreads(both_ends, np.concatenate([pairs, pairs]))


def embed_search(embed: Embed, exam: SearchExam) -> EmbeddedSearch:
    queries = unit(embed(exam.queries))
    answers = unit(embed(exam.answers))
    return EmbeddedSearch(queries, answers, exam)


def recall_at_1(search: EmbeddedSearch, seeds: Sequence[int]) -> list[float]:
    """The percentage of queries that score a right answer highest. It is the same on every seed."""
    found = found_first(search.queries, search.answers, search.exam)
    percentage = 100 * float(found.mean())
    return [percentage for _seed in seeds]


def found_first(queries: Array, answers: Array, exam: SearchExam) -> Array:
    """For each distinct query: 1 if it scores a right answer highest, and 0 if a wrong one.

    If several answers tie for the highest score, it gets the share of them that are right.
    """
    is_offered, is_right = exam.roles
    found = np.empty(len(queries))
    for part in blocks(len(queries), len(answers), cells=COSINES_PER_SEARCH_BLOCK):
        cosines = np.where(is_offered[part], _cosines(queries[part], answers), -np.inf)
        is_best = cosines == cosines.max(axis=1, keepdims=True)
        found[part] = np.sum(is_best & is_right[part], axis=1) / is_best.sum(axis=1)
    is_distinct = is_right.any(axis=1)  # a query's right answers are listed only at its first copy
    return found[is_distinct]


def recall_by_chance(exam: SearchExam) -> float:
    """The percentage that is right if each query picks among its answers at random."""
    is_offered, is_right = exam.roles
    probabilities = is_right.sum(axis=1) / is_offered.sum(axis=1)
    is_distinct = is_right.any(axis=1)
    return 100 * probabilities[is_distinct].mean()


# Both kinds of exam.


def spreads(directions: Array, classes: Array) -> dict[str, float]:
    """The mean of 1 - cosine for two rows of one class ("within"), and of two ("between").

    We need not look at every pair. Add up some unit vectors: the squared length of their sum is the
    total of all their cosines, each with each. That includes each one's cosine of 1 with itself.
    """
    n = len(classes)
    sizes = np.bincount(classes)
    class_sums = np.zeros((len(sizes), directions.shape[1]))
    np.add.at(class_sums, classes, directions)
    total_in_classes = np.sum(class_sums**2)
    total_of_all = np.sum(class_sums.sum(axis=0) ** 2)

    pairs_within = np.sum(sizes * (sizes - 1))
    pairs_between = n**2 - np.sum(sizes**2)
    cosine_within = (total_in_classes - n) / max(pairs_within, 1)
    cosine_between = (total_of_all - total_in_classes) / pairs_between
    return {  # rounding can take a mean cosine just past 1
        "within": max(float(1 - cosine_within), 0.0),
        "between": max(float(1 - cosine_between), 0.0),
    }


def _cosines(first: Array, second: Array) -> Array:
    """The cosines of unit vectors, rounded so that ties break the same way on every processor."""
    cosines = first @ second.T
    return cosines.round(COSINE_DECIMALS, out=cosines)
