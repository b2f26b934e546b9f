"""Measure (anchor, positive) pairs, which need no labels, by searching from each anchor.

Several pairs can share one anchor, so `Pairs` lists each anchor once. An "anchor number" is a place
in that list, and a "row" is a row of the caller's input. A "square" is a squared distance.

paired_report.py puts the results into words.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from helpers.audits.anchors import choose_anchors, sorting_key
from helpers.audits.positive_recall import PositiveRecall
from helpers.audits.ranking import SPARE_RANKS, Ranking, rank_neighbours
from helpers.audits.ties import tie_tolerance
from helpers.audits.trials import Trial, mined_false_share, try_filters
from helpers.negatives import Miner
from helpers.numerics.arguments import Array, ArrayLike, as_classes, as_count
from helpers.numerics.distances import score_of, squared_distances
from helpers.numerics.items import Pairs
from helpers.numerics.search import Search

RECALL_DEPTH = 10  # Recall at 10 needs this many of each anchor's hardest negatives.
SHARE_BELOW_CAP = 0.1  # The suggested cap is the score that all but this share of positives reach.

TRIAL_ANCHORS = 250  # `trials` tries each filter on this many anchors.
POOL_SIZE = 50  # `filters` says how many of this many hardest negatives pass.

SAMPLE_LENGTH = 5  # A sample of mined negatives shows this many pairs.
SAMPLE_ANCHORS = 50  # It mines for more anchors than that, as a filter may leave some with nothing.

BATCH_SIZES = (32, 128)
BATCHES = 2000  # `repeat_chance` samples this many batches of each size.

# These are for the test of whether the positives have been shuffled.
COMPARISONS = 1000
WIN_SPREAD = 0.3  # The standard deviation of a shuffled pair's win rate, which is uniform on 0..1.
MOST_PAIRS_COUNTED = 300  # With more pairs than this, `COMPARISONS` limits the accuracy instead.
CLEAR_WIN_RATE = 0.8  # Pairs that win this often are not called shuffled, however few they are.


class Filter(NamedTuple):
    """What one filter of the miner does."""

    kept: float  # The share of each anchor's `POOL_SIZE` hardest negatives that pass.
    empty: float  # The share of the pairs that get no negative.
    false: float | None  # The share of the mined negatives that are false, if there are labels.


class MinedExample(NamedTuple):
    """A pair, and the negative that was mined for it."""

    pair_row: int
    negative_row: int
    negative_score: float


class PairAudit:
    """The measurements, as attributes. docs/helpers.md lists them.

    Rates run from 0 to 1. Scores are cosines, or minus the Euclidean distances.
    """

    def __init__(self, pairs: Pairs, labels: ArrayLike | None, rng: Generator) -> None:
        self._pairs = pairs
        self.pairs = as_count(len(pairs), "the number of pairs", least=2)
        self.candidates = len(pairs.candidates)
        self.metric = pairs.metric
        self._classes = _class_of_each_pair(pairs, labels)

        anchor_items, positive_items = pairs.items.numbers[:2]  # Copies have the same item number.
        self.repeated_anchors = self.pairs - len(pairs.anchors)
        self.repeated_positives = self.pairs - len(np.unique(positive_items))
        self.unequal_copies = pairs.items.unequal_copies()
        self.passed_twice = np.array_equal(anchor_items, positive_items)
        self.shuffled = _seem_shuffled(pairs, rng)

        # Sort the anchors by their values first, so that the caller's order does not matter.
        sorted_anchors = np.argsort(sorting_key(pairs.anchors))
        chosen_anchors = sorted_anchors[choose_anchors(len(sorted_anchors), rng)]
        self.anchors = len(chosen_anchors)
        self._anchor_numbers = np.sort(chosen_anchors)
        self._anchors_in_random_order = rng.permutation(chosen_anchors)

        self._later_seed = int(rng.integers(2**32))  # For the figures that are worked out later.
        self._measure_search(rng)

    def _measure_search(self, rng: Generator) -> None:
        """Score each anchor's best positive and hardest negative, and work out the recall."""
        positive_squares = self._pairs.to_positive(self._anchor_numbers, np.minimum)
        self.positive_scores = score_of(positive_squares, self.metric)
        self.cap = float(np.quantile(self.positive_scores, SHARE_BELOW_CAP, method="lower"))

        negatives = self._rank_negatives(RECALL_DEPTH, thresholds=[positive_squares], rng=rng)
        hardest_squares = negatives.squares[:, 0]
        has_negative = np.isfinite(hardest_squares)
        if not has_negative.any():
            raise ValueError(
                "no negative exists: each candidate is a copy of the anchor or of its positives. "
                "Have the embeddings collapsed?"
            )
        self.hardest_scores = score_of(hardest_squares[has_negative], self.metric)

        self.mined_false_negative_rate = None
        if self._classes is not None:
            self.mined_false_negative_rate = float(negatives.false_shares[has_negative, 0].mean())

        recall = PositiveRecall(self._pairs, self._anchor_numbers, positive_squares, negatives)
        self.recall_at_1 = recall.at(1)
        self.recall_at_10 = recall.at(10)

    def _rank_negatives(self, depth: int, thresholds: Sequence[Array], rng: Generator) -> Ranking:
        """Rank each anchor's `depth` hardest negatives.

        Their squares may be rough, but can safely be compared with each of `thresholds`.
        """
        pairs = self._pairs
        search = Search(
            queries=pairs.anchors.take(self._anchor_numbers),
            rows=pairs.candidates,
            k=min(depth, self.candidates) + SPARE_RANKS,
            excluded_pairs=pairs.no_negatives(self._anchor_numbers),
            exact_squares=False,
            thresholds=thresholds,
        )
        search.run()

        if self._classes is None:
            # Nothing reads the false shares when there are no labels, so any classes will do.
            anchor_classes = np.zeros(self.anchors, int)
            row_classes = np.zeros(self.candidates, int)
        else:
            anchor_classes = self._classes[pairs.anchor_rows[self._anchor_numbers]]
            row_classes = self._classes[pairs.candidate_rows]
        return rank_neighbours(
            search, anchor_classes=anchor_classes, row_classes=row_classes, rng=rng
        )

    # Each of the figures below is worked out only when it is first read.

    @cached_property
    def trials(self) -> list[Trial]:
        """What the miner does with no filter, and with a few skips and margins."""
        anchor_numbers = np.sort(self._anchors_in_random_order[:TRIAL_ANCHORS])
        return try_filters(self._pairs, anchor_numbers, self._classes)

    @cached_property
    def mined_sample(self) -> list[MinedExample]:
        """A few random pairs, each with its hardest negative."""
        return self._mine_examples(Miner(metric=self.metric))

    def _mine_examples(self, miner: Miner) -> list[MinedExample]:
        """Return a few pairs with their negatives. Every miner starts from the same anchors."""
        pairs = self._pairs
        anchor_numbers = self._anchors_in_random_order[:SAMPLE_ANCHORS]
        mined = miner.mine(pairs, np.sort(anchor_numbers))
        negative_of_row = dict(mined.tolist())

        tried_rows = pairs.anchor_rows[anchor_numbers].tolist()
        rows_with_a_negative = [row for row in tried_rows if row in negative_of_row]
        pair_rows = rows_with_a_negative[:SAMPLE_LENGTH]
        negative_rows = [negative_of_row[row] for row in pair_rows]

        all_anchors = pairs.items.spaces[0]
        all_candidates = pairs.items.spaces[-1]  # This is the corpus, or else the positives.
        squares = squared_distances(
            all_anchors, np.array(pair_rows, int), all_candidates, np.array(negative_rows, int)
        )
        scores = score_of(squares, self.metric).tolist()
        return [MinedExample(*fields) for fields in zip(pair_rows, negative_rows, scores)]

    @cached_property
    def filters(self) -> dict[str, Filter]:
        """What the miner does with no filter, and with a typical skip, cap and margin."""
        pairs = self._pairs
        anchor_numbers = self._anchor_numbers
        miners = {
            "none": Miner(metric=self.metric),
            "skip": Miner(skip=10, metric=self.metric),
            "cap": Miner(cap=min(self.cap, 1), metric=self.metric),
            "margin": Miner(margin=0.05, metric=self.metric),
        }
        floors = {name: miner.floor(pairs, anchor_numbers) for name, miner in miners.items()}

        rng = np.random.default_rng(self._later_seed)
        pool = self._rank_negatives(POOL_SIZE, thresholds=list(floors.values()), rng=rng)
        exists = np.isfinite(pool.squares)
        # A negative that is tied with a floor must not pass, so take the least that it could be.
        tolerances = tie_tolerance(pairs.anchors.take(anchor_numbers), pool.squares)
        lower_bounds = pool.squares - tolerances

        pair_rows, _ = pairs.of(anchor_numbers)
        filters = {}
        for name, miner in miners.items():
            passes = exists & (lower_bounds > floors[name][:, None])
            kept_count = passes[:, miner.skip :].sum()
            mined = miner.mine(pairs, anchor_numbers)
            filters[name] = Filter(
                kept=float(kept_count / exists.sum()),
                empty=1 - len(mined) / len(pair_rows),
                false=mined_false_share(mined, self._classes),
            )
        return filters

    @cached_property
    def repeat_chance(self) -> dict[int, float]:
        """For each batch size, the probability that a batch holds an anchor or a positive twice."""
        if self.repeated_anchors == 0 and self.repeated_positives == 0:
            return dict.fromkeys(BATCH_SIZES, 0.0)

        # Sort the pairs by their values first, so that the caller's order does not matter.
        items = self._pairs.items
        anchors, positives = items.spaces[:2]
        order = np.lexsort((sorting_key(anchors), sorting_key(positives)))
        anchor_items = items.numbers[0][order]
        positive_items = items.numbers[1][order]

        rng = np.random.default_rng(self._later_seed)
        probabilities = {}
        for batch_size in BATCH_SIZES:
            size = min(batch_size, self.pairs)
            batches = np.array(
                [rng.choice(self.pairs, size, replace=False) for _ in range(BATCHES)]
            )
            repeats_an_anchor = _has_repeat(anchor_items[batches])
            repeats_a_positive = _has_repeat(positive_items[batches])
            probabilities[batch_size] = float(np.mean(repeats_an_anchor | repeats_a_positive))
        return probabilities


def _class_of_each_pair(pairs: Pairs, labels: ArrayLike | None) -> Array | None:
    """Return the labels as class numbers, or None if there are no labels."""
    if labels is None:
        return None
    if pairs.has_corpus:
        raise ValueError("labels has one for each pair, so rows of a corpus would have none")
    class_numbers, _ = as_classes(labels, len(pairs))
    return class_numbers


def _has_repeat(batches: Array) -> Array:
    """Return, for each row of `batches`, whether it holds some number twice."""
    steps = np.diff(np.sort(batches, axis=1), axis=1)
    return (steps == 0).any(axis=1)


def _seem_shuffled(pairs: Pairs, rng: Generator) -> bool:
    """Return whether the positives seem unrelated to their anchors.

    A pair "wins" if its anchor is nearer to its own positive than to that of another, random pair.
    Shuffled pairs win half of the time, give or take three standard errors.
    """
    pair_count = len(pairs)
    rows = rng.integers(pair_count, size=COMPARISONS)
    offsets = rng.integers(1, pair_count, size=COMPARISONS)
    other_rows = (rows + offsets) % pair_count

    positive_items = pairs.items.numbers[1]
    positives_differ = positive_items[rows] != positive_items[other_rows]
    if not positives_differ.any():
        return False

    anchors, positives = pairs.items.spaces[:2]
    to_paired_positive = pairs.squares_within(rows)
    to_other_positive = squared_distances(anchors, rows, positives, other_rows)
    wins = to_paired_positive < to_other_positive
    win_rate = wins[positives_differ].mean()

    standard_error = WIN_SPREAD / math.sqrt(min(pair_count, MOST_PAIRS_COUNTED))
    needed_win_rate = min(0.5 + 3 * standard_error, CLEAR_WIN_RATE)
    return bool(win_rate < needed_win_rate)
