"""Decide whether two rows are near enough to be copies of one item.

Each column is measured in units of its own spread, so that neither a large column nor a few
outliers set the scale. Two rows are copies if the gap between them is a tiny share of a typical
row's length. That share is the tolerance, and it depends on what can have rounded the rows.
"""

from collections.abc import Sequence

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.blocks import blocks
from helpers.numerics.distances import Space

# One text, encoded twice, differs by up to 0.4% if the model runs in float16, and by up to 3.5% in
# bfloat16. Whole numbers and narrow rows do not come from such a model.
FLOAT16_TOLERANCE = 0.01
BFLOAT16_TOLERANCE = 0.06
STRICT_TOLERANCE = 1e-6
MIN_EMBEDDING_WIDTH = 32  # narrower rows are often close to each other without being copies

ROWS_FOR_SPREAD = 200  # a sample of this size shows each column's spread
ROWS_FOR_PRECISION = 50  # and one of this size shows how the numbers were rounded
NEGLIGIBLE_SPREAD = 1e-9  # as a share of a column's median: a smaller spread is only rounding

FLOAT32_ROUNDING = 1e-7  # the relative error of a float32
HARMLESS_ERROR = 0.01  # in scaled units, where copies may be 1 apart
MAX_FLOAT32_WEIGHT = 1e30  # a larger weight could overflow a float32


class ScaledRows:
    """The rows of several spaces as one list, in units in which copies are at most 1 apart.

    Multiplying a row by `weights` puts it in those units. That is done only for the rows that are
    asked for, so a large input is never copied.
    """

    def __init__(self, spaces: Sequence[Space]) -> None:
        self.spaces = spaces
        sample = _sample_rows(spaces)
        self.centre = _column_medians(sample)
        spreads = _column_spreads(sample, self.centre)

        lengths = np.linalg.norm((sample - self.centre) / spreads, axis=1)
        typical_length = np.median(lengths)
        if typical_length == 0:  # most of the rows are equal
            typical_length = 1
        tolerance = max(_tolerance(space) for space in spaces)
        self.weights = 1 / (spreads * typical_length * tolerance)

    def are_copies(self, rows: Array, partners: Array) -> Array:
        """For each i, whether rows[i] and partners[i] are copies."""
        are_copies = np.empty(len(rows), bool)
        for part in blocks(len(rows), len(self.weights)):
            gaps = rows_across(self.spaces, rows[part]) - rows_across(self.spaces, partners[part])
            gaps *= self.weights
            are_copies[part] = np.vecdot(gaps, gaps) <= 1
        return are_copies

    def project(self, axes: Array) -> Array:
        """Each scaled row's coordinate along each column of `axes`, from some common origin."""
        scaled_axes = axes * self.weights[:, None]
        if self._float32_is_enough():
            return np.vstack([space.project(scaled_axes) for space in self.spaces])

        # The slower way works in float64, and centres the rows so that less is lost to rounding.
        projections = []
        for space in self.spaces:
            for part in blocks(len(space), space.width):
                projections.append((space[part] - self.centre) @ scaled_axes)
        return np.vstack(projections)

    def _float32_is_enough(self) -> bool:
        """Whether projecting in float32 would neither separate two copies nor overflow."""
        error = FLOAT32_ROUNDING * np.linalg.norm(self.centre * self.weights)
        return bool(error < HARMLESS_ERROR and self.weights.max() < MAX_FLOAT32_WEIGHT)


def rows_across(tables: Sequence[Space | Array], rows: Array) -> Array:
    """These rows of the tables, which are numbered as if the tables were stacked."""
    width = tables[0][:1].shape[1]
    values = np.empty((len(rows), width))
    start = 0
    for table in tables:
        end = start + len(table)
        in_table = (start <= rows) & (rows < end)
        values[in_table] = table[rows[in_table] - start]
        start = end
    return values


def _sample_rows(spaces: Sequence[Space]) -> Array:
    total = sum(len(space) for space in spaces)
    rng = np.random.default_rng(0)
    rows = rng.choice(total, min(ROWS_FOR_SPREAD, total), replace=False)
    return rows_across(spaces, rows)


def _column_medians(sample: Array) -> Array:
    """Of two middle values this takes the upper, which is quicker to find than their mean."""
    return np.sort(sample, axis=0)[len(sample) // 2]


def _column_spreads(sample: Array, centre: Array) -> Array:
    """Each column's median absolute deviation from `centre`, or a stand-in where that is 0."""
    deviations = sample - centre
    negligible = NEGLIGIBLE_SPREAD * np.abs(centre)
    spreads = _column_medians(np.abs(deviations))

    # If most of a column's values are equal, use its standard deviation.
    spreads = np.where(spreads > negligible, spreads, deviations.std(axis=0))

    # A column that is constant in the sample may still differ in a rare row, so it needs a unit.
    varies = spreads > negligible
    if varies.any():
        spreads[~varies] = spreads[varies].min()
    elif sample.any():
        spreads[:] = np.abs(sample).max()
    else:
        spreads[:] = 1
    return spreads


def _tolerance(space: Space) -> float:
    """The share of a typical row's length by which two copies in this space may differ."""
    step = 1 + len(space.points) // ROWS_FOR_PRECISION
    values = space.points[::step]
    are_whole_numbers = np.array_equal(values, values.round())
    if are_whole_numbers or space.width < MIN_EMBEDDING_WIDTH:
        return STRICT_TOLERANCE
    if _look_like_bfloat16(values):
        return BFLOAT16_TOLERANCE
    return FLOAT16_TOLERANCE


def _look_like_bfloat16(values: Array) -> bool:
    """Whether the values use exactly the bits of a bfloat16, which is the upper half of a float32.

    Round numbers such as 3/16 also leave the lower half empty. But they leave the last bit of the
    upper half empty too, and a model's outputs do not.
    """
    with np.errstate(over="ignore"):
        bits = values.astype(np.float32).view(np.uint32)
        bits_in_use = np.bitwise_or.reduce(bits, axis=None)
    uses_lower_half = (bits_in_use & 0x0000FFFF) != 0
    uses_last_bit_of_upper_half = (bits_in_use & 0x00010000) != 0
    return bool(uses_last_bit_of_upper_half and not uses_lower_half)
