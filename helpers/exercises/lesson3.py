"""Cases, right answers and usual mistakes for lesson 3."""

from functools import partial
from math import ceil, isqrt, sqrt

import numpy as np
from numpy import array
from numpy.linalg import norm
from numpy.random import Generator

from helpers.exercises.exercise import Answer, Cases, Exercise
from helpers.numerics.arguments import Array
from helpers.numerics.vectors import unit


def matrix_cases(rng: Generator) -> Cases:
    yield array([[2.0, 0], [0, 1]]), array([[4.0, 3], [-3, 4]])
    for batch, width in rng.integers([1, 2], 5, (30, 2)):
        yield tuple(rng.normal(size=(2, batch, width)).round(1) + 0.05)


def budget_cases(rng: Generator) -> Cases:
    yield from [(1900, 4), (1600, 4)]
    for batch, each, spare in rng.integers([2, 0, -1], [2000, 4, 2], (50, 3)).tolist():
        yield (2 * batch) ** 2 * 2**each + spare, 2**each
        yield int(rng.integers(100, 10**8)), 2**each


def view_cases(rng: Generator) -> Cases:
    yield array([[1.0, 0], [0, 1]]), array([[0.6, 0.8], [-0.8, 0.6]]), 0.5
    yield np.tile([0.6, 0.8], (4, 1)), np.tile([0.6, 0.8], (4, 1)), 0.1
    for batch, width in rng.integers(2, 6, (30, 2)):
        first, second = map(unit, rng.normal(size=(2, batch, width)))
        yield first, second, rng.choice([0.1, 0.2, 0.5, 2]).item()


def simclr(
    first: Array, second: Array, t: float, change: Answer = lambda w, own, mate: w * ~own
) -> Array:
    """Each view's loss. `change` turns all the weights into the ones that are summed."""
    views = np.vstack([first, second])
    weights, own = np.exp(views @ views.T / t), np.eye(len(views), dtype=bool)
    mate = np.roll(own, len(first), axis=1)
    return -np.log(weights[mate] / change(weights, own, mate).sum(axis=1))


def summing(change: Answer) -> Answer:
    return lambda first, second, t: simclr(first, second, t, change).mean()


def queue_cases(rng: Generator) -> Cases:
    yield array([[0, 1], [2, 0], [0, 1], [0, 3], [1, 2]]), 4
    for steps, batch, size in rng.integers(1, [7, 4, 9], (50, 3)).tolist():
        yield rng.integers(4, size=(steps, batch)), size


def copies(
    batches: Array, size: int, count: Answer = np.sum, ahead: int = 0, oldest: bool = False
) -> list[int]:
    seen = [batches[: step + ahead].ravel() for step in range(len(batches))]
    return [count(b[:, None] == (q[:size] if oldest else q[-size:])) for b, q in zip(batches, seen)]


EXERCISES = {
    "3.1": Exercise(
        "score_matrix(anchors, positives)",
        matrix_cases,
        lambda a, p: unit(a) @ unit(p).T,
        "Entry [i, j] is the cosine of anchor i with positive j. Each row has its own length.",
        {
            "using dot products. Scale every row to length 1 first.": lambda a, p: a @ p.T,
            "scoring by squared distance, as for points in the plane. Use the cosine.": (
                lambda a, p: -np.sum((a[:, None] - p) ** 2, axis=2)
            ),
            "scaling only the anchors.": lambda a, p: unit(a) @ p.T,
            "scaling only the positives.": lambda a, p: a @ unit(p).T,
            "dividing along the wrong axis. Use `keepdims=True`.": (
                lambda a, p: (a / norm(a, axis=1)) @ (p / norm(p, axis=1)).T,
                lambda a, p: a @ p.T / norm(a, axis=1) / norm(p, axis=1),
            ),
            "leaving out `.T` on the positives.": lambda a, p: unit(a) @ unit(p),
            "transposing. Anchors are the rows.": lambda a, p: unit(p) @ unit(a).T,
            "scoring only each anchor's own positive.": lambda a, p: np.vecdot(unit(a), unit(p)),
        },
    ),
    "3.2": Exercise(
        "largest_batch(budget, bytes_per_score)",
        budget_cases,
        lambda budget, each: isqrt(budget // each) // 2,
        "SimCLR's matrix has 2B rows and 2B columns. Return the largest whole B that fits.",
        {
            "sizing a B x B matrix. SimCLR's is 2B x 2B.": lambda b, each: isqrt(b // each),
            "doubling only one side of the matrix.": lambda b, each: isqrt(b // each // 2),
            "leaving out the unused cells. They take memory too.": (
                lambda b, each: (1 + isqrt(1 + 4 * (b // each))) // 4
            ),
            "leaving out `bytes_per_score`.": lambda b, each: isqrt(b) // 2,
            "letting memory grow with B. It grows with B squared.": (
                lambda b, each: b // each,
                lambda b, each: b // each // 2,
                lambda b, each: b // each // 4,
            ),
            "rounding up, which does not fit.": (
                lambda b, each: ceil(sqrt(b / each) / 2),
                lambda b, each: round(sqrt(b / each) / 2),
            ),
            "not rounding down to a whole number.": lambda b, each: sqrt(b / each) / 2,
            "refusing a matrix that fits exactly.": lambda b, each: isqrt((b - 1) // each) // 2,
        },
    ),
    "3.3": Exercise(
        "simclr_loss(first, second, temperature)",
        view_cases,
        lambda *case: simclr(*case).mean(),
        "Each of the 2B rows has one positive and 2(B - 1) negatives. Average their losses.",
        {
            "zeroing the self-score. exp(0) = 1 stays in the sum; use -inf.": (
                summing(lambda w, own, mate: np.where(own, 1, w))
            ),
            "leaving each view's score with itself in the sum.": summing(lambda w, own, mate: w),
            "leaving the positive out of the sum.": summing(lambda w, own, mate: w * ~own * ~mate),
            "using B - 1 negatives. Both views of the others count.": (
                lambda a, p, t: np.mean(np.log(np.exp(a @ p.T / t).sum(1)) - np.vecdot(a, p) / t)
            ),
            "using only the first views as anchors.": lambda a, *c: simclr(a, *c)[: len(a)].mean(),
            "one of two, which both make the loss huge. The diagonal must be minus infinity, not "
            "plus. And it must not be the target: row i's is column (i + B) mod 2B.": (
                lambda a, p, t: partial(np.less, 1e3)
            ),
            "a NaN, as from `eye * inf` or `inf - inf`. Put minus infinity on the diagonal with "
            "`np.fill_diagonal`.": (lambda *_: np.nan),
            "the sign. The loss is minus the log of a probability.": lambda *c: -simclr(*c).mean(),
            "leaving out the temperature.": lambda a, p, t: simclr(a, p, 1).mean(),
            "adding the rows' losses. Take their mean.": lambda *case: simclr(*case).sum(),
        },
    ),
    "3.4": Exercise(
        "own_copies(batches, size)",
        queue_cases,
        copies,
        "Count, then add the batch and keep the newest `size` keys. In a batch, later is newer.",
        {
            "keeping too many keys. `size` counts keys, not batches.": (
                lambda batches, size: copies(batches, size * batches.shape[1]),
                lambda batches, size: copies(batches, batches.size),
            ),
            "adding the batch to the queue before counting.": partial(copies, ahead=1),
            "dropping the newest keys. The oldest go first.": partial(copies, oldest=True),
            "counting with `isin` or a set. An item can repeat, in the queue and in the batch.": [
                partial(copies, count=lambda same: same.any(axis=0).sum()),
                partial(copies, count=lambda same: same.any(axis=1).sum()),
            ],
        },
    ),
}
