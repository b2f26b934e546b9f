"""Exercise 3.2: the largest batch whose SimCLR score matrix fits in a budget of bytes."""

from math import ceil, isqrt, sqrt

from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise


def cases(rng: Generator) -> Cases:
    yield 1900, 4
    yield 1600, 4
    for batch, power, spare_bytes in rng.integers([2, 0, -1], [2000, 4, 2], (50, 3)).tolist():
        bytes_per_score = 2**power
        exact_fit = (2 * batch) ** 2 * bytes_per_score
        yield exact_fit + spare_bytes, bytes_per_score
        yield int(rng.integers(100, 10**8)), bytes_per_score


def right(budget: int, bytes_per_score: int) -> int:
    return isqrt(budget // bytes_per_score) // 2


def b_by_b(budget: int, bytes_per_score: int) -> int:
    return isqrt(budget // bytes_per_score)


def b_by_2b(budget: int, bytes_per_score: int) -> int:
    return isqrt(budget // bytes_per_score // 2)


def without_the_diagonal(budget: int, bytes_per_score: int) -> int:
    """Solves 2B(2B - 1) = scores for B."""
    scores = budget // bytes_per_score
    return (1 + isqrt(1 + 4 * scores)) // 4


def one_byte_per_score(budget: int, _bytes_per_score: int) -> int:
    return right(budget, bytes_per_score=1)


def unrounded(budget: int, bytes_per_score: int) -> float:
    return sqrt(budget / bytes_per_score) / 2


def one_byte_to_spare(budget: int, bytes_per_score: int) -> int:
    return right(budget - 1, bytes_per_score)


EXERCISE = Exercise(
    signature="largest_batch(budget, bytes_per_score)",
    cases=cases,
    right=right,
    advice="SimCLR's matrix has 2B rows and 2B columns. Return the largest whole B that fits.",
    mistakes={
        "sizing a B x B matrix. SimCLR's is 2B x 2B.": [b_by_b],
        "doubling only one side of the matrix.": [b_by_2b],
        "leaving out the unused cells. They take memory too.": [without_the_diagonal],
        "leaving out `bytes_per_score`.": [one_byte_per_score],
        "letting memory grow with B. It grows with B squared.": [
            lambda budget, bytes_per_score: budget // bytes_per_score,
            lambda budget, bytes_per_score: budget // bytes_per_score // 2,
            lambda budget, bytes_per_score: budget // bytes_per_score // 4,
        ],
        "rounding up, which does not fit.": [
            lambda *case: ceil(unrounded(*case)),
            lambda *case: round(unrounded(*case)),
        ],
        "not rounding down to a whole number.": [unrounded],
        "refusing a matrix that fits exactly.": [one_byte_to_spare],
    },
)
