"""Given labelled embeddings, measure how hard the negatives are, and how often they are false.

The audit takes two kinds of measurement:

1. It samples positive and negative pairs. The "threshold" is the distance that most positive pairs
   are within. A negative pair that is also within it is "grey": it looks like a positive.
2. It finds each anchor's nearest rows, which a miner with no labels would choose as negatives.
   Those that have the anchor's label are false negatives.

As in the search, a "square" is a squared distance. labelled_report.py puts the results into words.
"""

import math
from collections import Counter
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from helpers.audits.anchors import can_search_from_every_row, choose_anchors, sorting_key
from helpers.audits.page import FEW_FALSE
from helpers.audits.ranking import SPARE_RANKS, rank_neighbours
from helpers.audits.ties import tie_tolerance
from helpers.audits.within_batches import false_shares_in_batches
from helpers.batches import false_negative_rate
from helpers.numerics.arguments import Array, ArrayLike, Seed, as_classes, as_count, as_rng
from helpers.numerics.copies import MAX_ROWS
from helpers.numerics.distances import Space, in_metric, squared_distances
from helpers.numerics.search import Search, class_ranges, run_together
from helpers.pairs import NO_PAIR, choose_partners
from helpers.training.scores import COLLAPSED

# The threshold covers this share of the positive pairs, so a few distant pairs cannot inflate it.
THRESHOLD_SHARE = 0.9

# If more than this share of the rows have at most one classmate, the labels are really pair ids.
JUST_PAIRS_SHARE = 0.9

# The embeddings have collapsed if this share of the negative pairs coincide. A few pairs that
# coincide are only duplicates with different labels.
COINCIDING_SHARE = 0.9

# The classes are mixed if more than this share of the negative pairs are grey.
MIXED_SHARE = 0.5

PAIRS = 50_000  # How many positive pairs are sampled, and how many negative pairs.
ERROR_GROUPS = 20  # The sample is split into this many groups to estimate its standard errors.
TOLERANCE_ROWS = 200  # About this many rows are enough to find a typical rounding error.

RANKS = (1, 2, 5, 10, 20, 40, 100)  # The ranks at which the share of false negatives is given.
LISTED_NEGATIVES = 5  # The length of `closest_negatives`.
LISTED_OVERLAPS = 3  # The length of `overlapping_classes`.
HARD_NEGATIVES = 8  # How many of each anchor's negatives `hard_negatives_lost` counts as hard.

BATCH_SIZES = (128, 32)
ANCHORS_PER_BATCH_SIZE = 4096  # The random batches of each size have this many anchors in all.
LAST_RANK_IN_BATCH = 20


class ClosePair(NamedTuple):
    """Two rows that are close together, but have different labels."""

    row: int
    other_row: int
    label: Any
    other_label: Any
    distance: float


class Audit:
    """The measurements, as attributes. docs/helpers.md lists them.

    Rates run from 0 to 1. A name that ends in `_error` is one standard error of the sampling.
    `rows` is the number of rows given. `anchors` is the number whose nearest rows were looked up.
    """

    def __init__(self, points: ArrayLike, labels: ArrayLike, metric: str, rng: Seed) -> None:
        space = Space(points, metric)
        rng = as_rng(rng)
        self.metric = metric
        self.rows = as_count(len(space), "the number of points", most=MAX_ROWS)

        class_numbers, class_labels = as_classes(labels, self.rows)
        class_sizes = np.bincount(class_numbers)
        _check_both_kinds_of_pair_exist(class_sizes)
        self.classes = class_labels.tolist()
        has_at_most_one_classmate = class_sizes[class_numbers] <= 2
        self.just_pairs = bool(has_at_most_one_classmate.mean() > JUST_PAIRS_SHARE)
        self.false_negative_rate = false_negative_rate(class_numbers)

        # Sort the rows by class, and within a class by their values, so that the caller's order
        # does not matter. `self._space.order` leads back to the caller's row numbers.
        order = np.lexsort((sorting_key(space), class_numbers))
        self._space = space.take(order)
        self._class_numbers = class_numbers[order]

        self._measure_random_pairs(rng)
        self._measure_nearest_rows(rng)
        self._later_seed = int(rng.integers(2**32))  # For the figures that are worked out later.

    def _measure_random_pairs(self, rng: Generator) -> None:
        """Sample pairs, and find the threshold, the share of grey pairs and any collapse."""
        self._positive_squares = self._sample_squares(rng, positive=True)
        self._negative_squares = self._sample_squares(rng, positive=False)
        self.positive_distances = in_metric(self._positive_squares, self.metric)
        self.negative_distances = in_metric(self._negative_squares, self.metric)

        threshold_square = _threshold_square(self._positive_squares)
        self.threshold = float(in_metric(threshold_square, self.metric))
        # `cap` is the threshold as a cosine similarity. A miner skips rows that are more similar.
        self.cap = 1 - self.threshold if self.metric == "cosine" else None

        tolerances = _typical_tolerances(self._space, np.array([threshold_square, 0]))
        self._tolerance_at_threshold, tolerance_at_zero = tolerances
        self.grey_zone_rate = self._grey_share(self._positive_squares, self._negative_squares)
        self.collapsed = self._has_collapsed(tolerance_at_zero)

    def _sample_squares(self, rng: Generator, *, positive: bool) -> Array:
        """Return the squares of random positive or negative pairs. Each pair is equally likely."""
        classes = self._class_numbers
        class_size_of_row = np.bincount(classes)[classes]
        partner_counts = class_size_of_row - 1 if positive else self.rows - class_size_of_row

        # A row with more partners is in more pairs, so it must be the anchor more often.
        anchors = rng.choice(self.rows, PAIRS, p=partner_counts / partner_counts.sum())
        partners = choose_partners(anchors, classes, positive=positive, rng=rng)
        return squared_distances(self._space, anchors, self._space, partners)

    def _grey_share(self, positive_squares: Array, negative_squares: Array) -> float:
        """Return the share of these negatives that are within the threshold of these positives.

        Many pairs may be tied with the threshold. We count just enough of the tied positives to
        make up `THRESHOLD_SHARE`, and then count the same fraction of the tied negatives.
        """
        threshold_square = _threshold_square(positive_squares)
        tie_start = threshold_square - self._tolerance_at_threshold
        tie_end = threshold_square + self._tolerance_at_threshold

        positives_below = np.mean(positive_squares < tie_start)
        positives_tied = np.mean(positive_squares <= tie_end) - positives_below
        fraction_counted = (THRESHOLD_SHARE - positives_below) / positives_tied

        negatives_below = np.mean(negative_squares < tie_start)
        negatives_tied = np.mean(negative_squares <= tie_end) - negatives_below
        return float(negatives_below + fraction_counted * negatives_tied)

    def _has_collapsed(self, tolerance_at_zero: float) -> bool:
        """Look for two kinds of collapse.

        1. Most negative pairs coincide.
        2. By cosine only: all rows point almost the same way, and the classes are mixed.
        """
        if np.quantile(self._negative_squares, COINCIDING_SHARE) <= tolerance_at_zero:
            return True
        if self.metric != "cosine":
            return False  # A Euclidean distance has no natural scale on which to be small.
        point_the_same_way = self.negative_distances.mean() < COLLAPSED
        return bool(point_the_same_way and self.grey_zone_rate > MIXED_SHARE)

    def _measure_nearest_rows(self, rng: Generator) -> None:
        """Measure what a miner finds among all rows, and what it finds among the true negatives."""
        if can_search_from_every_row(self._space):
            self._anchor_rows = np.arange(self.rows)
        else:
            self._anchor_rows = choose_anchors(self.rows, rng)
        self.anchors = len(self._anchor_rows)

        among_all = self._prepare_search_among_all_rows()
        among_negatives = self._prepare_search_among_negatives(LISTED_NEGATIVES, exact=False)
        run_together([among_all, among_negatives])

        ranking = rank_neighbours(
            among_all,
            anchor_classes=self._class_numbers[self._anchor_rows],
            row_classes=self._class_numbers,
            rng=rng,
        )
        self._nearest_rows = ranking.nearest_rows
        # For each anchor, this is 1 if its nearest row is a false negative, and 0 if not. If
        # several rows tie for nearest, it is the share of them that are false negatives.
        self._nearest_false_shares = ranking.false_shares[:, 0]

        false_share_at_each_rank = ranking.false_shares.mean(axis=0)
        self.false_by_rank = _at_listed_ranks(false_share_at_each_rank)
        self.mined_false_negative_rate = self.false_by_rank[1]
        self.skip = _ranks_to_skip(false_share_at_each_rank)
        self.closest_negatives = self._closest_pairs(among_negatives)

    def _prepare_search_among_all_rows(self) -> Search:
        """Return a search for each anchor's nearest rows, of any class, apart from itself."""
        last_rank = min(RANKS[-1], self.rows - 1)
        each_anchor_itself = np.column_stack([np.arange(self.anchors), self._anchor_rows])
        return Search(
            queries=self._space.take(self._anchor_rows),
            rows=self._space,
            k=last_rank + SPARE_RANKS,
            excluded_pairs=each_anchor_itself,
            exact_squares=False,
        )

    def _prepare_search_among_negatives(self, k: int, *, exact: bool) -> Search:
        """Return a search for up to `k` of each anchor's nearest rows in other classes."""
        classes = self._class_numbers
        fewest_negatives = self.rows - np.bincount(classes).max()  # for a row of the largest class
        return Search(
            queries=self._space.take(self._anchor_rows),
            rows=self._space,
            k=min(k, fewest_negatives),
            excluded_ranges=class_ranges(classes[self._anchor_rows], classes),
            exact_squares=exact,
        )

    def _closest_pairs(self, search: Search) -> list[ClosePair]:
        """Return the closest pairs that a finished search among the negatives found."""
        # A pair may have been found from both of its ends, so start with twice as many as we need.
        smallest = np.argsort(search.squares, axis=None)[: 2 * LISTED_NEGATIVES]
        queries, ranks = np.unravel_index(smallest, search.squares.shape)
        anchors = self._anchor_rows[queries]
        negatives = search.found[queries, ranks]

        # The search's squares may be approximate, so work them out again exactly.
        squares = squared_distances(self._space, anchors, self._space, negatives)
        pairs_by_rows = {}
        for i in np.argsort(squares, kind="stable"):
            pair = self._describe_pair(anchors[i], negatives[i], squares[i])
            pairs_by_rows[pair.row, pair.other_row] = pair
        return list(pairs_by_rows.values())[:LISTED_NEGATIVES]

    def _describe_pair(self, first: int, second: int, square: Array) -> ClosePair:
        """Describe two rows of `self._space` by the caller's row numbers, the lower one first."""
        callers_rows = self._space.order
        if callers_rows[first] > callers_rows[second]:
            first, second = second, first
        return ClosePair(
            row=int(callers_rows[first]),
            other_row=int(callers_rows[second]),
            label=self.classes[self._class_numbers[first]],
            other_label=self.classes[self._class_numbers[second]],
            distance=float(in_metric(square, self.metric)),
        )

    # No report shows the figures below, so each is worked out only when it is read.

    @cached_property
    def hard_negatives_lost(self) -> float:
        """The share of the hardest true negatives that a cap at the threshold would leave out."""
        search = self._prepare_search_among_negatives(HARD_NEGATIVES, exact=True)
        search.run()
        # The cap leaves out exactly the negatives that are grey.
        return self._grey_share(self._positive_squares, search.squares)

    @cached_property
    def false_by_rank_in_batch(self) -> dict[int, dict[int, float]]:
        """The same as `false_by_rank`, but within random batches: {batch size: {rank: share}}."""
        rng = np.random.default_rng(self._later_seed)
        by_batch_size = {}
        for size in BATCH_SIZES:
            false_shares = false_shares_in_batches(
                self._space,
                self._class_numbers,
                batch_size=size,
                batch_count=ANCHORS_PER_BATCH_SIZE // size,
                rng=rng,
            )
            last_rank = min(LAST_RANK_IN_BATCH, size // 3)  # Only the nearest third count as hard.
            by_batch_size[size] = _at_listed_ranks(false_shares[:last_rank])
        return by_batch_size

    @cached_property
    def overlapping_classes(self) -> list[tuple[Any, Any, int]]:
        """The pairs of classes that overlap most, worst first, as (label, label, count).

        The count is of the anchors in either class whose nearest row is in the other.
        """
        anchor_classes = self._class_numbers[self._anchor_rows]
        nearest_classes = self._class_numbers[self._nearest_rows]
        differ = anchor_classes != nearest_classes
        lower_classes = np.minimum(anchor_classes, nearest_classes)[differ]
        higher_classes = np.maximum(anchor_classes, nearest_classes)[differ]
        counts = Counter(zip(lower_classes.tolist(), higher_classes.tolist()))

        overlaps = []
        for (lower, higher), count in counts.most_common(LISTED_OVERLAPS):
            overlaps.append((self.classes[lower], self.classes[higher], count))
        return overlaps

    @cached_property
    def mined_false_negative_rate_error(self) -> float:
        """The standard error from sampling the anchors. It is 0 if every row is an anchor."""
        variance = self._nearest_false_shares.var()
        # No row is sampled twice, so the error falls to 0 as the sample grows to all the rows.
        share_left_out = 1 - self.anchors / self.rows
        return math.sqrt(variance / self.anchors * share_left_out)

    @cached_property
    def threshold_error(self) -> float:
        """The standard error of the threshold, from how it varies between groups of the sample."""
        squares = [_threshold_square(group) for group in _in_groups(self._positive_squares)]
        return _standard_error(in_metric(np.array(squares), self.metric))

    @cached_property
    def grey_zone_rate_error(self) -> float:
        """The standard error of the rate. Each group finds its own threshold, which varies too."""
        groups = zip(_in_groups(self._positive_squares), _in_groups(self._negative_squares))
        rates = [self._grey_share(positives, negatives) for positives, negatives in groups]
        return _standard_error(np.array(rates))


def _check_both_kinds_of_pair_exist(class_sizes: Array) -> None:
    if class_sizes.max() < 2:
        raise ValueError(f"{NO_PAIR['positive']}. For pairs with no labels, use audit_pairs")
    if len(class_sizes) < 2:
        raise ValueError(NO_PAIR["negative"])


def _threshold_square(positive_squares: Array) -> Array:
    """Return the smallest of these squares that has `THRESHOLD_SHARE` of them at or below it."""
    return np.asarray(np.quantile(positive_squares, THRESHOLD_SHARE, method="inverted_cdf"))


def _typical_tolerances(space: Space, squares: Array) -> Array:
    """Return each square's typical rounding error. Squares that differ by less are tied."""
    step = 1 + len(space) // TOLERANCE_ROWS
    some_rows = space.take(np.arange(0, len(space), step))
    return np.median(tie_tolerance(some_rows, squares), axis=0)


def _at_listed_ranks(false_shares: Array) -> dict[int, float]:
    """Return {rank: share} for those of `RANKS` that exist. Rank 1 is at index 0."""
    return {rank: float(false_shares[rank - 1]) for rank in RANKS if rank <= len(false_shares)}


def _ranks_to_skip(false_shares: Array) -> int | None:
    """Return how many ranks to skip, to reach one with few false negatives.

    Return None if there is no such rank.
    """
    for skipped, share in enumerate(false_shares):
        if share < FEW_FALSE:
            return skipped
    return None


def _in_groups(sample: Array) -> list[Array]:
    """Split a random sample into `ERROR_GROUPS` smaller ones."""
    return [sample[start::ERROR_GROUPS] for start in range(ERROR_GROUPS)]


def _standard_error(values: Array) -> float:
    """Return the standard error of the mean of these values."""
    return float(np.std(values, ddof=1) / math.sqrt(len(values)))
