"""Cases, right answers and usual mistakes for lesson 1."""

from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy import array
from numpy.linalg import matrix_power, norm
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise, close
from helpers.numerics.arguments import Array


def vector_cases(rng: Generator) -> Cases:
    yield array([1.0, 0]), array([[3, 4], [0.9, 0.4], [2, 0.1], [-1, 0]])
    yield array([0, 2.0]), array([[0, -1], [1, -1], [3, -1.0], [6, -2]])
    yield array([2.0, 1]), array([[1.0, 0], [1, 1]])
    for n, width in rng.integers(2, 6, (40, 2)):
        vectors = rng.normal(size=(n + 1, width)) * rng.uniform(0.5, 5, (n + 1, 1))
        yield vectors[0].round(2) + 0.005, vectors[1:].round(2) + 0.005


def cosines(anchor: Array, candidates: Array) -> Array:
    return candidates @ anchor / norm(candidates, axis=1) / norm(anchor)


def same_pick(actual: Any, wanted: Any, *case: Array) -> bool:
    scores = cosines(*case)
    return any(close(actual, row) for row in np.flatnonzero(abs(scores - scores[wanted]) < 1e-9))


def loss_cases(rng: Generator) -> Cases:
    yield 0.8, array([0.5, -0.2]), 0.5
    yield 0.3, array([0.3, 0.3, 0.3]), 1.0
    for n in rng.integers(1, 7, 30):
        positive, *negatives = rng.uniform(-1, 1, n + 1).round(2).tolist()
        yield positive, array(negatives), rng.choice([0.1, 0.2, 0.5, 2]).item()


def loss(positive: float, negatives: Array, t: float) -> float:
    return float(np.logaddexp.reduce(np.append(negatives, positive) / t) - positive / t)


def label_cases(rng: Generator) -> Cases:
    yield (array([0, 1, 1, 2]),)
    for n in rng.integers(1, 9, 40):
        yield (rng.choice(rng.integers(0, 20, 4), n),)


def window_cases(rng: Generator) -> Cases:
    yield array([0, 0, 0, 1, 1]), 2
    for n, window in rng.integers(1, [10, 5], (50, 2)).tolist():
        yield rng.permutation(10)[np.cumsum(rng.random(n) < 0.3)], window


def window(document: Array, most: int, least: int = 1) -> list[tuple[int, int]]:
    every = product(range(len(document)), repeat=2)
    return [(i, j) for i, j in every if least <= j - i <= most and document[i] == document[j]]


def walk_cases(rng: Generator) -> Cases:
    yield array([(0, 1), (1, 2), (2, 3), (3, 0)]), np.full(2000, 0), 2, rng
    yield array([(0, 1), (2, 3)]), array([3, 0, 1, 2]), 3, rng
    yield array([(0, 1), (0, 2), (2, 3), (2, 4), (2, 5)]), np.full(2000, 0), 2, rng
    for steps in (1, 2, 3, 2, 3):
        edges = rng.permutation(list(combinations(range(4), 2)))[:4]
        yield edges, rng.permutation(rng.choice(4, 2, replace=False).repeat(2000)), steps, rng


def nodes(edges: Array) -> Array:
    return np.arange(max(4, edges.max() + 1))


def walk_chances(
    edges: Array, starts: Array, steps: int, _rng: Any, back: int = 1, by_path: bool = False
) -> Any:
    links = np.zeros((len(nodes(edges)),) * 2)
    links[tuple(edges.T)], links[tuple(edges.T[::-1])] = 1, back
    if by_path:
        links, steps = matrix_power(links, steps), 1
    chances = matrix_power(links / np.maximum(links.sum(axis=1, keepdims=True), 1), steps)
    if chances[starts].sum(axis=1).min() < 0.99:
        raise ValueError("a walk has come to a dead end")
    return shares(starts, chances[starts])


def shares(starts: Array, ends: Array) -> dict[str, list[float]]:
    name = "from node {}, the share that end at each node"
    return {name.format(s): ends[starts == s].mean(axis=0).round(4).tolist() for s in set(starts)}


def walked(ends: Any, edges: Array, starts: Array, *_: Any) -> Any:
    return shares(starts, np.asarray(ends)[:, None] == nodes(edges))


def same_walks(ends: Any, wanted: Any, *case: Any) -> bool:
    seen, chance = (array(list(d.values())) for d in (walked(ends, *case), wanted))
    allowed = np.isin(ends, nodes(case[0])).all() and not seen[chance == 0].any()
    return bool(allowed and np.abs(seen - chance).max() < 0.065)  # about six standard errors


def one_path(edges: Array, starts: Array, *others: Any) -> Any:
    possible = array(list(walk_chances(edges, starts, *others).values())) > 0

    def test(ends: Any) -> bool:
        seen = array(list(walked(ends, edges, starts).values()))
        return bool((seen[possible] == 1).sum() == len(seen))

    return test


EXERCISES = {
    "1.1": Exercise(
        "pick_positive(anchor, candidates)",
        vector_cases,
        lambda a, c: cosines(a, c).argmax(),
        "Return the row number of the candidate with the largest cosine.",
        {
            "ranking by dot product. Divide by each row's own length (`axis=1`).": lambda a, c: (
                c @ a
            ).argmax(),
            "another kind of length. Take the root of the sum of squares.": (
                lambda a, c: (c @ a / abs(c).sum(axis=1)).argmax(),
                lambda a, c: (c @ a / (c**2).sum(axis=1)).argmax(),
            ),
            "ranking by distance. Use direction only.": lambda a, c: norm(c - a, axis=1).argmin(),
            "taking the smallest cosine, not the largest.": lambda a, c: cosines(a, c).argmin(),
            "dropping the sign. Opposite is not similar.": lambda a, c: abs(cosines(a, c)).argmax(),
        },
        same_pick,
    ),
    "1.1b": Exercise(
        "info_nce_loss(positive, negatives, temperature)",
        loss_cases,
        loss,
        "Return minus the natural log of the positive's share of all the exp(score / temperature).",
        {
            "the sign. The loss is minus the log of a probability.": lambda *case: -loss(*case),
            "returning the probability. The loss is minus its log.": lambda *c: np.exp(-loss(*c)),
            "leaving the positive out of the sum below the line.": (
                lambda p, n, t: np.logaddexp.reduce(n / t) - p / t
            ),
            "leaving out the temperature.": lambda p, n, t: loss(p, n, 1),
            "multiplying by the temperature. Divide by it.": lambda p, n, t: loss(p, n, 1 / t),
            "adding the scores before taking exp. Take the exp of each, then add.": (
                lambda p, n, t: loss(p, n.sum(keepdims=True), t)
            ),
            "another base. Use `np.log`, the natural log.": [
                lambda *case, base=base: loss(*case) / np.log(base) for base in (2, 10)
            ],
        },
    ),
    "1.2": Exercise(
        "possible_positives(labels)",
        label_cases,
        lambda y: (y[:, None] == y).sum(axis=1) - 1,
        "Return one count for each point: how many other points share its label.",
        {
            "counting a point as its own partner.": lambda y: (y[:, None] == y).sum(axis=1),
            "counting the points of other classes.": lambda y: (y[:, None] != y).sum(axis=1),
            "returning one count a class. Each point needs its own.": (
                lambda y: np.bincount(y),
                lambda y: np.bincount(y) - 1,
                lambda y: np.unique_counts(y).counts,
                lambda y: np.unique_counts(y).counts - 1,
            ),
        },
    ),
    "1.3": Exercise(
        "window_pairs(document, window)",
        window_cases,
        window,
        "Return each pair (i, j) once, with i < j <= i + window, both in one document.",
        {
            "pairing across the end of a document.": lambda d, w: window(0 * d, w),
            "stopping one short: a gap equal to the window counts.": lambda d, w: window(d, w - 1),
            "going one too far: the largest gap is the window.": lambda d, w: window(d, w + 1),
            "ignoring the window.": lambda d, w: window(d, len(d)),
            "taking only gaps of exactly the window.": lambda d, w: window(d, w, w),
            "pairing a sentence with itself.": partial(window, least=0),
            "listing both orders.": lambda d, w: window(d, w) + window(d, -1, -w),
        },
        lambda actual, wanted, *_: sorted(map(tuple, actual)) == sorted(wanted),
    ),
    "1.4": Exercise(
        "walk_ends(edges, starts, steps, rng)",
        walk_cases,
        walk_chances,
        "Return one end for each start, in order. Each step goes to a neighbour, chosen uniformly.",
        {
            "following edges one way only.": partial(walk_chances, back=0),
            "making every whole path as likely as any other. Choose afresh at each step.": (
                partial(walk_chances, by_path=True)
            ),
            "taking the wrong number of steps.": (
                lambda e, s, steps, rng: walk_chances(e, s, 1, rng),
                lambda e, s, steps, rng: walk_chances(e, s, steps - 1, rng),
                lambda e, s, steps, rng: walk_chances(e, s, steps + 1, rng),
            ),
            "taking the same path in every walk from a node. Sample each step of each walk, "
            "with the `rng` that is passed in.": one_path,
        },
        same_walks,
        walked,
    ),
}
