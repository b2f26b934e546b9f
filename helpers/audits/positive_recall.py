"""Measure how often an anchor finds its positive, counting ties as if they were broken at random.

As in the search, a "square" is a squared distance.
"""

import numpy as np

from helpers.audits.ranking import Ranking
from helpers.audits.ties import tie_tolerance
from helpers.numerics.arguments import Array
from helpers.numerics.items import Pairs


class PositiveRecall:
    """Where each anchor's nearest positive stands among the anchor's negatives."""

    def __init__(
        self, pairs: Pairs, anchor_numbers: Array, positive_squares: Array, negatives: Ranking
    ) -> None:
        """The last two arguments give each anchor's nearest positive and its hardest negatives."""
        anchors = pairs.anchors.take(anchor_numbers)
        tolerances = tie_tolerance(anchors, positive_squares[:, None])
        gaps = negatives.squares - positive_squares[:, None]
        is_nearer = gaps < -tolerances
        is_tied = np.abs(gaps) <= tolerances

        # Each of these has one count for each anchor.
        self.nearer_negatives = is_nearer.sum(axis=1)
        self.tied_negatives = np.where(is_tied, negatives.tie_sizes, 0).max(axis=1)
        tie_ends = positive_squares + tolerances[:, 0]
        self.tied_positives = _count_positives_within(pairs, anchor_numbers, tie_ends)

    def at(self, k: int) -> float:
        """Return the mean probability that a positive is among an anchor's `k` nearest candidates.

        The nearer negatives take the first places. The tied rows fill the other places in random
        order, and the anchor misses if every one of those places goes to a negative.
        """
        open_places = k - self.nearer_negatives
        probability_of_miss = np.ones(len(open_places))
        for filled in range(k):
            negatives_left = np.maximum(self.tied_negatives - filled, 0)
            probability_of_negative = negatives_left / (negatives_left + self.tied_positives)
            has_a_place = filled < open_places
            probability_of_miss *= np.where(has_a_place, probability_of_negative, 1)
        return float(np.mean(1 - probability_of_miss))


def _count_positives_within(pairs: Pairs, anchor_numbers: Array, squares: Array) -> Array:
    """Return how many distinct positives of each anchor are within its entry of `squares`."""
    pair_rows, anchor_of_pair = pairs.of(anchor_numbers)
    positive_of_pair = pairs.items.numbers[1][pair_rows]
    is_within = pairs.squares_within(pair_rows) <= squares[anchor_of_pair]

    # The same pair may be listed twice, and must count once.
    close_pairs = np.array([anchor_of_pair[is_within], positive_of_pair[is_within]])
    anchor_of_distinct_pair, _ = np.unique(close_pairs, axis=1)
    return np.bincount(anchor_of_distinct_pair, minlength=len(anchor_numbers))
