"""Find the few smallest numbers in each row of a wide matrix, without sorting the rows.

Deal a row into piles, as you would deal cards, and find the minimum of each pile. The row's n
smallest numbers must be in the n piles with the smallest minima, or among the few numbers that
were left over from the deal. So only those numbers need to be sorted.
"""

import math

import numpy as np

from helpers.numerics.arguments import Array


def smallest_columns(matrix: Array, n: int) -> Array:
    """Return the columns of each row's `n` smallest numbers, smallest first.

    The result has shape (rows, n), or the shape of the matrix if that has fewer than `n` columns.
    """
    n = min(n, matrix.shape[1])
    columns = _columns_worth_sorting(matrix, n)
    values = np.take_along_axis(matrix, columns, axis=1)
    smallest = np.argsort(values)[:, :n]
    return np.take_along_axis(columns, smallest, axis=1)


def _columns_worth_sorting(matrix: Array, n: int) -> Array:
    """Return, for each row, the columns in its `n` best piles, and the columns left over."""
    row_count, width = matrix.shape
    # Larger piles leave fewer minima to compare, but more numbers to sort. This size balances them.
    pile_size = max(1, math.isqrt(width // n) // 2)
    pile_count = width // pile_size
    dealt = pile_count * pile_size

    # Pile p holds the columns p, p + pile_count, p + 2 * pile_count, and so on.
    piles = matrix[:, :dealt].reshape(row_count, pile_size, pile_count)
    minima = piles.min(axis=1)
    best_piles = np.argpartition(minima, n - 1)[:, :n]
    offsets = pile_count * np.arange(pile_size)
    in_best_piles = best_piles[:, :, None] + offsets

    left_over = np.tile(np.arange(dealt, width), (row_count, 1))
    return np.hstack([in_best_piles.reshape(row_count, -1), left_over])
