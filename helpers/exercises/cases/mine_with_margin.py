"""Exercise 2.4: mine the hardest candidates that score below the positive by a margin."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Answer, Cases, Exercise, close
from helpers.numerics.arguments import Array


def cases(rng: Generator) -> Cases:
    yield 0.8, np.array([0.3, 0.78, 0.74, 0.9, 0.755, -0.1]), 0.05, 2
    yield -0.4, np.array([-0.39, -0.7, -0.41, -0.45]), 0.05, 2
    yield 0.5, np.array([0.25, 0.125, 0.375, 0.125]), 0.5, 3
    for size, k in rng.integers(1, [9, 5], (60, 2)).tolist():
        # These fractions are exact in a float, so some scores equal the limit.
        positive = rng.choice([-0.5, -0.25, 0.5, 1]).item()
        margin = rng.choice([0, 0.25, 0.5]).item()
        scores = rng.integers(-8, 9, size) / 8
        yield positive, scores, margin, k


def limit_of(positive: float, margin: float) -> float:
    return positive - margin * abs(positive)


def hardest_kept(scores: Array, keep: Array, k: int) -> list[int]:
    """The positions of the k highest scores among those kept, hardest first."""
    hardest_first = np.argsort(-scores)
    return hardest_first[keep[hardest_first]][:k].tolist()


def right(positive: float, scores: Array, margin: float, k: int) -> list[int]:
    return hardest_kept(scores, scores < limit_of(positive, margin), k)


def same_mined(actual: Any, wanted: Any, _positive: float, scores: Array, *_others: Any) -> bool:
    """Equal scores may come in any order."""
    has_no_repeat = len(set(actual)) == len(actual)
    score_at = dict(enumerate(scores))  # Unlike an array, this refuses a position of -1.
    return has_no_repeat and [score_at[position] for position in actual] == list(scores[wanted])


def with_limit(wrong_limit: Callable[[float, float], float]) -> Answer:
    """An answer whose only mistake is its limit, `wrong_limit(positive, margin)`."""

    def mine(positive: float, scores: Array, margin: float, k: int) -> list[int]:
        return hardest_kept(scores, scores < wrong_limit(positive, margin), k)

    return mine


def at_the_limit_too(positive: float, scores: Array, margin: float, k: int) -> list[int]:
    return hardest_kept(scores, scores <= limit_of(positive, margin), k)


def top_k_then_filter(positive: float, scores: Array, margin: float, k: int) -> list[int]:
    top_k = np.argsort(-scores)[:k]
    return top_k[scores[top_k] < limit_of(positive, margin)].tolist()


def hardest_last(positive: float, scores: Array, margin: float, k: int) -> list[int]:
    return right(positive, scores, margin, k)[::-1]


def easiest(positive: float, scores: Array, margin: float, k: int) -> list[int]:
    return hardest_kept(-scores, scores < limit_of(positive, margin), k)


def among_survivors(positive: float, scores: Array, margin: float, k: int) -> Array:
    survivors = scores[scores < limit_of(positive, margin)]
    return np.argsort(-survivors)[:k]


def among_survivors_reversed(positive: float, scores: Array, margin: float, k: int) -> Array:
    """The same, but sorted the other way and then reversed, which changes the order of ties."""
    survivors = scores[scores < limit_of(positive, margin)]
    return np.argsort(survivors)[::-1][:k]


def gave_scores(actual: Any, positive: float, scores: Array, margin: float, k: int) -> bool:
    return close(actual, scores[right(positive, scores, margin, k)])


EXERCISE = Exercise(
    signature="mine_with_margin(positive, scores, margin, k)",
    cases=cases,
    right=right,
    same=same_mined,
    advice="Drop what is not below the positive by the margin. List where the k hardest left are.",
    mistakes={
        "keeping a score that equals the limit. It must be below.": [at_the_limit_too],
        "treating the margin as a fixed amount.": [
            with_limit(lambda positive, margin: positive - margin)
        ],
        "mining without the margin.": [
            with_limit(lambda positive, _margin: positive),
            with_limit(lambda _positive, _margin: np.inf),
        ],
        "multiplying by 1 - margin. That does not lower a `positive` below 0.": [
            with_limit(lambda positive, margin: positive * (1 - margin)),
            with_limit(lambda positive, margin: min(positive, positive * (1 - margin))),
        ],
        "taking the top k before filtering, which leaves too few.": [top_k_then_filter],
        "listing them in the wrong order. The hardest is first.": [hardest_last],
        "taking the easiest. The hardest have the highest scores.": [easiest],
        "numbering the survivors. Return positions in `scores`.": [
            among_survivors,
            among_survivors_reversed,
        ],
    },
    symptoms={"returning scores. Return their positions.": gave_scores},
)
