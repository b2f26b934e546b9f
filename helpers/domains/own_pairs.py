"""A user's own (anchor, positive) pairs, as a data set to train on."""

from typing import Any

import numpy as np

from helpers.domains.dataset import MAX_ROWS, Dataset
from helpers.domains.exams import SearchExam
from helpers.domains.picks import ExtraRule, one_negative_each
from helpers.domains.splits import split_corpus, split_pairs
from helpers.negatives import Miner
from helpers.numerics.arguments import Array, ArrayLike, Seed, as_rng, as_rows
from helpers.numerics.distances import Space
from helpers.numerics.items import Items, Pairs, read_items
from helpers.numerics.mined import digest
from helpers.numerics.texts import Encode


class PairedDataset(Dataset):
    """Pairs with no labels, about a third of them held out and scored by recall@1.

    A third of any `corpus` is held out too, for the held-out queries to search among. No item is on
    both sides: the pairs that would join the two are `dropped`. `encode` is as for the miner.

    `inputs` is one table: the training `anchors`, then their `positives`, then the training
    `corpus`. The rules return rows of that table. `rows` gives each one's row in what was passed.
    """

    classes = None

    def __init__(
        self,
        anchors: ArrayLike,
        positives: ArrayLike,
        *,
        corpus: ArrayLike | None = None,
        encode: Encode | None = None,
        rng: Seed = 0,
    ) -> None:
        rng = as_rng(rng)
        items = read_items(anchors, positives, corpus, "cosine", encode, most=MAX_ROWS)

        # Choose each side's rows of the anchors, of the positives, and of any corpus.
        pair_items = np.column_stack(items.numbers[:2])
        pairs = split_pairs(pair_items, rng)
        training_rows = [pairs.training, pairs.training]
        exam_rows = [pairs.held_out, pairs.held_out]
        if corpus is not None:
            corpus_split = split_corpus(items.numbers[2], pair_items, pairs, rng)
            training_rows.append(corpus_split.training)
            exam_rows.append(corpus_split.held_out)

        # There are no labels, so row numbers stand in for them.
        inputs = np.vstack(_embeddings_at(items, training_rows))
        rows = np.concatenate(training_rows)
        super().__init__(inputs, labels=rows, exam=_search_exam(items, exam_rows))
        self.rows = rows
        self.users_own = True

        pair_count = len(pairs.training)
        self._positives_start = pair_count
        self._corpus_start = 2 * pair_count
        self.anchors = self.inputs[: self._positives_start]
        self.positives = self.inputs[self._positives_start : self._corpus_start]
        self.corpus = None if corpus is None else self.inputs[self._corpus_start :]
        self._item_numbers = _item_numbers_at(items, training_rows)

        used_pairs = np.append(pairs.held_out, pairs.training)
        self.dropped = np.setdiff1d(np.arange(len(pair_items)), used_pairs)
        distinct_queries = np.unique(pair_items[pairs.held_out, 0])
        self.caveat = _caveat(len(distinct_queries))

    def pair_rule(self, size: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Random anchors, each with its own positive."""
        anchors, _ = super().pair_rule(size, rng)
        return anchors, self._positives_start + anchors

    def mined(
        self, *, k: int = 5, skip: int = 0, cap: float | None = None, margin: float | None = None
    ) -> ExtraRule:
        """For `extra=`: each anchor brings one of its `k` mined negatives.

        They come from the training part of the corpus, or with no corpus from the positives.
        """
        miner = Miner(k=k, skip=skip, cap=cap, margin=margin)
        mined = miner.mine(self._training_pairs())
        if len(mined) == 0:
            raise ValueError("no negative passes this filter: loosen it")
        anchor_rows, candidate_rows = mined.T
        return one_negative_each(anchor_rows, self._candidates_start() + candidate_rows)

    def random(self) -> ExtraRule:
        """The control for `mined`: each anchor brings any row that could have been mined for it.

        If an anchor happens to pick itself or one of its positives, it brings nothing that time.
        """
        pairs = self._training_pairs()
        candidate_count = len(pairs.candidates)

        def as_cells(anchors: Array, candidates: Array) -> Array:
            """Each (anchor, candidate) as one number: its cell in the matrix of all of them."""
            return anchors * candidate_count + candidates

        left_out = pairs.no_negatives(pairs.every_anchor)
        forbidden_cells = as_cells(left_out[:, 0], left_out[:, 1])

        def extra(anchors: Array, _encoder: Any, _step: int, rng: np.random.Generator) -> Array:
            picks = rng.integers(candidate_count, size=len(anchors))
            picked_cells = as_cells(pairs.anchor_of[anchors], picks)
            is_negative = ~np.isin(picked_cells, forbidden_cells)
            return self._candidates_start() + pairs.candidate_rows[picks[is_negative]]

        return extra

    def extra_rule(self, mined: ArrayLike) -> ExtraRule:
        """Like `mined`, but from what `mine_negatives` returned for this data set's own rows."""
        if self._was_mined_from(self.positives, mined):
            candidates = self.positives
            start = self._positives_start
        elif self.corpus is not None and self._was_mined_from(self.corpus, mined):
            candidates = self.corpus
            start = self._corpus_start
        else:
            raise ValueError(
                "these row numbers are not known to be from this data set's anchors, and its "
                "positives or corpus. Give PairedDataset any corpus, and train with "
                "extra=data.mined(...)"
            )
        rows = as_rows(mined, "mined", max(len(self.anchors), len(candidates)))
        return one_negative_each(rows[:, 0], start + rows[:, 1])

    def _was_mined_from(self, candidates: Array, mined: ArrayLike) -> bool:
        """Whether `mined` says that it is for our anchors, among these candidates."""
        sources = getattr(mined, "sources", None)
        return sources == (digest(self.anchors), digest(candidates))

    def _training_pairs(self) -> Pairs:
        tables = [self.anchors, self.positives]
        if self.corpus is not None:
            tables.append(self.corpus)
        spaces = [Space(table, "cosine") for table in tables]
        return Pairs(Items(spaces, self._item_numbers))

    def _candidates_start(self) -> int:
        """The row of `inputs` at which the rows to mine from begin."""
        return self._positives_start if self.corpus is None else self._corpus_start


def _embeddings_at(items: Items, rows_by_table: list[Array]) -> list[Array]:
    """These rows of the anchors, of the positives, and of any corpus."""
    return [space.points[rows] for space, rows in zip(items.spaces, rows_by_table)]


def _item_numbers_at(items: Items, rows_by_table: list[Array]) -> list[Array]:
    """The item numbers of the same rows."""
    return [numbers[rows] for numbers, rows in zip(items.numbers, rows_by_table)]


def _search_exam(items: Items, rows_by_table: list[Array]) -> SearchExam:
    """The exam in which these anchors search among these positives and rows of the corpus."""
    queries, *answer_tables = _embeddings_at(items, rows_by_table)
    item_numbers = np.concatenate(_item_numbers_at(items, rows_by_table))
    return SearchExam(queries, np.vstack(answer_tables), items=item_numbers)


def _caveat(query_count: int) -> str:
    """How far to trust a recall that was measured on so many queries."""
    # A percentage's standard error is largest at 50%, where it is 50 / sqrt(n).
    two_standard_errors = 2 * 50 / np.sqrt(query_count)
    return (
        f"± is over seeds. Another {query_count:,} queries could move all rows together, by up to "
        f"{two_standard_errors:.0f} points.\n"
        "If the pairs hide other matches, recall cannot see the harm of false negatives."
    )
