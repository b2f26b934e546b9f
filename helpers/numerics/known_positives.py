"""Work out, from item numbers alone, which candidates are not negatives for which anchors.

One anchor can be listed in several pairs, and then each of those pairs' positives is right for it.
An anchor can also be among the candidates itself. Mining and recall both have to allow for these.
"""

from typing import NamedTuple

import numpy as np

from helpers.numerics.arguments import Array


class KnownPositives(NamedTuple):
    """The distinct anchors are numbered 0, 1, 2, ..., and so are the distinct candidates.

    `positives` and `itself` are tables whose rows are (anchor, candidate), in those numbers.
    """

    anchor_rows: Array  # the first row of each distinct anchor
    candidate_rows: Array  # the first row of each distinct candidate
    anchor_of: Array  # for each pair, which distinct anchor it has
    positives: Array  # a row for each pair whose positive is among the candidates
    itself: Array  # a row for each pair whose anchor is among the candidates


def find_known_positives(
    anchor_items: Array, positive_items: Array, candidate_items: Array
) -> KnownPositives:
    """Pair i is (anchor_items[i], positive_items[i]). Equal numbers mean the same item."""
    _, anchor_rows, anchor_of = np.unique(anchor_items, return_index=True, return_inverse=True)
    distinct_candidates, candidate_rows = np.unique(candidate_items, return_index=True)

    def look_up(item_of_pair: Array) -> Array:
        """An (anchor, candidate) row for each pair whose item is among the candidates."""
        is_candidate = np.isin(item_of_pair, distinct_candidates)
        candidates = np.searchsorted(distinct_candidates, item_of_pair[is_candidate])
        return np.column_stack([anchor_of[is_candidate], candidates])

    return KnownPositives(
        anchor_rows=anchor_rows,
        candidate_rows=candidate_rows,
        anchor_of=anchor_of,
        positives=look_up(positive_items),
        itself=look_up(anchor_items),
    )
