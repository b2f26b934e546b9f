"""The held-out rows that an encoder is scored on: by classifying them, or by searching."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.copies import find_copies_by_direction
from helpers.numerics.known_positives import find_known_positives

SHOTS = 3  # how many labels of each class the few-label score usually gets


@dataclass(frozen=True, repr=False)
class Exam:
    """Labelled rows that a classifier may consult, and held-out rows that it is scored on."""

    known: Array
    known_labels: Array
    held_out: Array
    held_out_labels: Array
    shots: int = SHOTS  # how many labels of each class the few-label score gets


@dataclass(frozen=True, repr=False)
class SearchExam:
    """Held-out pairs: query i must find answer i among the answers.

    If one query fills several rows, the answer of any of those rows is right. There may be more
    answers than queries. The further ones are right for no query, and make the search harder.
    """

    queries: Array
    answers: Array
    choices: int = 0  # if not 0, the rows form blocks of this size, and a query searches its own
    items: Array | None = None  # the item number of each query and then each answer, if known

    @cached_property
    def roles(self) -> tuple[Array, Array]:
        """Two True/False matrices, indexed [query, answer]: what is offered, and what is right.

        A query is offered each distinct answer in its block, except for a copy of itself that is
        not a right answer. An item that fills several rows counts once, in its first row. So the
        later rows of a repeated query have no right answer, and the scores leave them out.
        """
        query_count = len(self.queries)
        block_size = self.choices or len(self.answers)
        answer_blocks = np.arange(len(self.answers)) // block_size
        query_blocks = answer_blocks[:query_count]
        query_items, answer_items = self._items_by_block(query_blocks, answer_blocks)
        known = find_known_positives(
            anchor_items=query_items,
            positive_items=answer_items[:query_count],
            candidate_items=answer_items,
        )

        def as_matrix(matches: Array) -> Array:
            """True for each (distinct query, distinct answer), at the first row of both."""
            queries, answers = matches.T
            matrix = np.zeros((query_count, len(self.answers)), bool)
            matrix[known.anchor_rows[queries], known.candidate_rows[answers]] = True
            return matrix

        right = as_matrix(known.positives)
        first_row_of_query = known.anchor_rows[known.anchor_of]
        is_itself = as_matrix(known.itself)[first_row_of_query]
        is_first_of_its_item = np.isin(np.arange(len(self.answers)), known.candidate_rows)
        in_same_block = query_blocks[:, None] == answer_blocks
        offered = right | (in_same_block & is_first_of_its_item & ~is_itself)
        return offered, right

    def _items_by_block(self, query_blocks: Array, answer_blocks: Array) -> tuple[Array, Array]:
        """The queries' and the answers' item numbers, changed so that no two blocks share one."""
        items = self.items
        if items is None:
            # Every score is a cosine, so rows that point the same way are one item.
            items = find_copies_by_direction(np.vstack([self.queries, self.answers]))
        query_items, answer_items = np.split(items, [len(self.queries)])
        numbers_per_block = items.max() + 1
        return (
            query_items + numbers_per_block * query_blocks,
            answer_items + numbers_per_block * answer_blocks,
        )
