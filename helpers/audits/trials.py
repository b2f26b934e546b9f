"""Try the miner with a few filters, to see which are worth training with."""

from typing import NamedTuple

import numpy as np

from helpers.audits.page import FEW_FALSE
from helpers.negatives import Miner
from helpers.numerics.arguments import Array
from helpers.numerics.items import Pairs
from helpers.numerics.search import run_together

SKIPS = (0, 3, 10, 30, 100)
MARGINS = (0.01, 0.05, 0.2)  # These must rise, so that their searches can run together.

BATCH_SIZE = 32  # Mining is worth it only if it finds harder negatives than such a batch holds.
ENOUGH_PAIRS = 0.8  # A filter must leave a negative for at least this share of the pairs.


class Trial(NamedTuple):
    """What `mine_negatives` does with one filter. If it mines nothing, `rank` is None."""

    option: str  # The filter as it is typed, such as "skip=10". It is empty for no filter.
    share: float  # The share of the pairs that get a negative.
    rank: float | None  # The negatives' median rank, where 1 is an anchor's hardest negative.
    false: float | None  # The share of the negatives that are false, if there are labels.
    fault: str  # Why the filter is not worth training with. It is empty if the filter is.


def try_filters(pairs: Pairs, anchor_numbers: Array, classes: Array | None) -> list[Trial]:
    """Mine for these anchors with each skip and each margin. `classes` has each pair's class."""
    # One search, deep enough for the longest skip, serves every skip. Each margin needs its own.
    deepest_miner = Miner(skip=max(SKIPS), metric=pairs.metric)
    skip_search = deepest_miner.prepare_search(pairs, anchor_numbers)
    margin_miners = [Miner(margin=margin, metric=pairs.metric) for margin in MARGINS]
    margin_searches = [miner.prepare_search(pairs, anchor_numbers) for miner in margin_miners]
    run_together([skip_search, *margin_searches])

    judge = _Judge(pairs, anchor_numbers, classes)
    trials = []
    for skip in SKIPS:
        mined = Miner(skip=skip, metric=pairs.metric).pick(pairs, anchor_numbers, skip_search)
        option = f"skip={skip}" if skip > 0 else ""
        ranks = np.full(len(anchor_numbers), skip + 1)
        trials.append(judge.trial(option, mined, ranks))

    # A negative ranks just after all the rows that its margin hid. Each search counts only the rows
    # that the smaller margins had not already hidden, so the counts add up.
    hidden = np.zeros(len(anchor_numbers), int)
    for miner, search in zip(margin_miners, margin_searches):
        mined = miner.pick(pairs, anchor_numbers, search)
        hidden += search.hidden_by_floor
        trials.append(judge.trial(f"margin={miner.margin}", mined, ranks=hidden + 1))
    return trials


class _Judge:
    """Sums up what a filter mined for some anchors, and decides whether it is worth using."""

    def __init__(self, pairs: Pairs, anchor_numbers: Array, classes: Array | None) -> None:
        self.pair_rows, self.anchor_of_pair = pairs.of(anchor_numbers)
        self.classes = classes
        self.rank_without_mining = rank_in_a_batch(len(pairs.candidates))

    def trial(self, option: str, mined: Array, ranks: Array) -> Trial:
        """`mined` has up to one row for each pair. `ranks` has each anchor's negative's rank."""
        if len(mined) == 0:
            return Trial(option, share=0.0, rank=None, false=None, fault="too few")
        share = len(mined) / len(self.pair_rows)

        pairs_with_a_negative = np.searchsorted(self.pair_rows, mined[:, 0])
        their_anchors = self.anchor_of_pair[pairs_with_a_negative]
        rank = float(np.median(ranks[their_anchors]))

        false_share = mined_false_share(mined, self.classes)
        fault = self._fault(share, rank, false_share)
        return Trial(option, share=share, rank=rank, false=false_share, fault=fault)

    def _fault(self, share: float, rank: float, false_share: float | None) -> str:
        if share < ENOUGH_PAIRS:
            return "too few"
        if rank >= self.rank_without_mining:
            return "too easy"
        if false_share is not None and false_share >= FEW_FALSE:
            return "too many false"
        return ""


def mined_false_share(mined: Array, classes: Array | None) -> float | None:
    """Return the share of mined negatives that have their anchor's class, if that can be known."""
    if classes is None or len(mined) == 0:
        return None
    anchor_rows, negative_rows = mined.T
    return float(np.mean(classes[anchor_rows] == classes[negative_rows]))


def rank_in_a_batch(candidates: int) -> int:
    """Return the median rank, among all an anchor's negatives, of the hardest in a random batch."""
    negatives = candidates - 1  # One candidate is the positive.
    negatives_in_batch = BATCH_SIZE - 1
    if negatives <= negatives_in_batch:
        return 1

    # Go down the ranks from the hardest. If the batch has missed every negative so far, then its
    # negatives are a random choice from those that remain.
    remaining = np.arange(negatives, 0, -1)
    probability_of_missing = np.maximum(1 - negatives_in_batch / remaining, 0)
    probability_of_missing_all_so_far = np.cumprod(probability_of_missing)
    median_index = np.flatnonzero(probability_of_missing_all_so_far <= 0.5)[0]
    return int(median_index) + 1
