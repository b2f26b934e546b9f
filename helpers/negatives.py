"""Find hard negatives: the candidates that are nearest to an anchor, but are not its positives.

Both functions here take the three steps of lesson 2's miner:

1. Score every candidate.
2. Leave out the candidates that must not be negatives.
3. Take the best of the rest.

They differ in step 2. For an anchor a, they keep a candidate c if:

    hardest_negatives, which has labels:    label(c) != label(a)
    mine_negatives, which has only pairs:   c is neither a nor one of its positives,
                                            and score(a, c) < limit(a)

The limit is min(cap, s - margin * |s|), where s is the score of the anchor's weakest positive.

`Search` does the arithmetic, in a way that is fast for large inputs. It works with squared
distances, or "squares". The smaller the square, the higher the score.
"""

from dataclasses import dataclass

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_classes, as_count, as_number
from helpers.numerics.distances import Space, as_metric, in_metric, score_of, squares_at
from helpers.numerics.items import Pairs, read_items
from helpers.numerics.mined import Mined
from helpers.numerics.search import Search, class_ranges
from helpers.numerics.texts import Encode

# Larger jobs would take too much time or memory.
MAX_POINTS = 200_000
MAX_HARDEST_NEGATIVES = 10_000_000
MAX_MINED_NEGATIVES = 20_000_000

# A score that equals a filter's limit must not pass, even if rounding has moved it by this share.
ROUNDING_ALLOWANCE = 1e-9


def hardest_negatives(
    points: ArrayLike, labels: ArrayLike, *, k: int = 1, metric: str = "euclidean"
) -> tuple[Array, Array]:
    """Find each point's `k` nearest points of another class.

    Returns their row numbers and their distances. Each has shape (points, k), nearest first.
    """
    anchors = Space(points, metric)
    as_count(len(anchors), "the number of points", most=MAX_POINTS)
    classes, _ = as_classes(labels, len(anchors))
    k = as_count(k, "k")
    _check_k(k, classes)

    # With the candidates sorted by class, an anchor's own class is one range of rows to leave out.
    by_class = np.argsort(classes, kind="stable")
    candidates = anchors.take(by_class)
    same_class = class_ranges(classes, classes[by_class])
    search = Search(anchors, candidates, k, excluded_ranges=same_class).run()

    rows = by_class[search.found]  # These are row numbers of `points` again.
    distances = in_metric(search.squares, metric)
    return rows, distances


def _check_k(k: int, classes: Array) -> None:
    """Raise an error if some point has fewer than `k` negatives, or if the result is too large."""
    largest_class = np.bincount(classes).max()
    available = len(classes) - largest_class
    if available == 0:
        raise ValueError("no negative exists: all points are in one class")
    if k > available:
        raise ValueError(f"k is {k}, but the largest class has only {available} negatives")
    as_count(len(classes) * k, "points times k", most=MAX_HARDEST_NEGATIVES)


def mine_negatives(
    anchors: ArrayLike,
    positives: ArrayLike,
    *,
    corpus: ArrayLike | None = None,
    encode: Encode | None = None,
    k: int = 1,
    skip: int = 0,
    cap: float | None = None,
    margin: float | None = None,
    metric: str = "cosine",
) -> Array:
    """Find up to `k` negatives for each pair, hardest first.

    Returns an (n, 2) array, in which each row is (anchor's row, candidate's row).

    The candidates are the distinct rows of `corpus`, or of `positives` if there is no corpus. An
    anchor never gets itself, or any positive that it is paired with.

    The hardest candidates are often false negatives. Three filters leave them out, in this order:
        cap: a negative must score below this.
        margin: a negative must score below the anchor's weakest positive, by this share of the
            size of that score. If the positive scores 0.8, a margin of 0.05 sets the limit at 0.76.
        skip: of the candidates that are left, this many of the hardest are left out too.

    With `encode`, the three inputs are texts. It is a function from a list of texts to their
    embeddings, or a model that has `encode_query` and `encode_document`.
    """
    miner = Miner(k=k, skip=skip, cap=cap, margin=margin, metric=metric)
    items = read_items(anchors, positives, corpus, metric, encode)
    mined = miner.mine(Pairs(items))
    return Mined.of(mined, items)  # This array also remembers which inputs its rows refer to.


@dataclass(frozen=True)
class Miner:
    """The options of `mine_negatives`, and its steps.

    Several pairs can share one anchor, so `pairs.anchors` lists each anchor once. In the methods
    below, `anchor_numbers` says which of those to mine for, in rising order.
    """

    k: int = 1
    skip: int = 0
    cap: float | None = None
    margin: float | None = None
    metric: str = "cosine"

    def __post_init__(self) -> None:
        """Check the options. This catches slips such as a margin of 5 for 5%."""
        as_count(self.k, "k")
        as_count(self.skip, "skip", least=0)
        as_metric(self.metric)
        if self.metric == "cosine":
            highest_score = 1.0
            largest_margin = 1.0
        else:
            highest_score = 0.0  # The score is minus the distance.
            largest_margin = np.inf
        if self.cap is not None:
            name = f"cap (a score by {self.metric})"
            as_number(self.cap, name, least=-np.inf, most=highest_score)
        if self.margin is not None:
            as_number(self.margin, "margin (a share, as 0.05)", least=0, most=largest_margin)

    def mine(self, pairs: Pairs, anchor_numbers: Array | None = None) -> Array:
        """Return rows of (anchor's row, candidate's row), by default for every anchor."""
        if anchor_numbers is None:
            anchor_numbers = pairs.every_anchor
        search = self.prepare_search(pairs, anchor_numbers)
        search.run()
        return self.pick(pairs, anchor_numbers, search)

    def prepare_search(self, pairs: Pairs, anchor_numbers: Array) -> Search:
        """Return a search for the hardest candidates that pass the cap and the margin."""
        needed = min(self.skip + self.k, len(pairs.candidates))
        pair_rows, _ = pairs.of(anchor_numbers)
        as_count(len(pair_rows) * needed, "pairs times (skip + k)", most=MAX_MINED_NEGATIVES)

        floor = None
        if self.cap is not None or self.margin is not None:
            floor = self.floor(pairs, anchor_numbers)
        return Search(
            queries=pairs.anchors.take(anchor_numbers),
            rows=pairs.candidates,
            k=needed,
            excluded_pairs=pairs.no_negatives(anchor_numbers),  # Itself and its positives.
            floor=floor,
            exact_squares=False,  # Mining needs only the order of the candidates.
        )

    def score_limits(self, pairs: Pairs, anchor_numbers: Array) -> Array:
        """Return, for each anchor, the score that its negatives must stay below."""
        limits = np.full(len(anchor_numbers), np.inf)
        if self.cap is not None:
            limits[:] = self.cap
        if self.margin is not None:
            to_farthest_positive = pairs.to_positive(anchor_numbers, np.maximum)
            weakest_scores = score_of(to_farthest_positive, self.metric)
            margin_limits = weakest_scores - self.margin * np.abs(weakest_scores)
            limits = np.minimum(limits, margin_limits)
        return limits

    def floor(self, pairs: Pairs, anchor_numbers: Array) -> Array:
        """Return the same limits as squares. An anchor's negatives must be farther than this."""
        limits = self.score_limits(pairs, anchor_numbers)
        return squares_at(limits, self.metric) * (1 + ROUNDING_ALLOWANCE)

    def pick(self, pairs: Pairs, anchor_numbers: Array, search: Search) -> Array:
        """Skip the hardest candidates that the search found, and give each pair the next `k`.

        Returns rows of (anchor's row, candidate's row).
        """
        # The search has one query for each anchor, and each pair reads the results of its anchor.
        pair_rows, query_of_pair = pairs.of(anchor_numbers)
        ranks = slice(self.skip, self.skip + self.k)

        # An infinite square means that the anchor ran out of candidates.
        is_found = np.isfinite(search.squares[query_of_pair, ranks])
        negatives = search.found[query_of_pair, ranks][is_found]

        negatives_per_pair = is_found.sum(axis=1)
        anchor_rows = np.repeat(pair_rows, negatives_per_pair)
        negative_rows = pairs.candidate_rows[negatives]
        return np.column_stack([anchor_rows, negative_rows])
