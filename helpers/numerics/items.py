"""A user's anchors, positives and corpus, and which of their rows are the same item.

An item is one text, image or other thing. It can fill several rows, in one table or in several.
`read_items` checks the input and gives each row its item's number. `Pairs` then leaves out the
repeats, so that a search sees each anchor and each candidate once.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_count, as_pairs
from helpers.numerics.blocks import blocks
from helpers.numerics.copies import MAX_ROWS, find_copies
from helpers.numerics.distances import Space, squared_distances
from helpers.numerics.known_positives import find_known_positives
from helpers.numerics.scaled_rows import rows_across
from helpers.numerics.texts import Encode, as_texts, encode_all, first_equal

TABLE_NAMES = ("anchors", "positives", "corpus")


@dataclass(frozen=True)
class Items:
    """Each list has one entry for the anchors, one for the positives, and one for any corpus.

    So the last entry always holds the candidates, which are the rows to search among.
    An item's number is the first row that holds it, counting as if the tables were stacked.
    """

    spaces: list[Space]  # the embeddings
    numbers: list[Array]  # each row's item number
    texts: list[list[str]] | None = None  # each row's text, if the user passed texts

    def unequal_copies(self) -> int:
        """How many rows were taken for a copy of an earlier row that they do not equal."""
        if self.texts is not None:
            return 0
        first_row_of = np.concatenate(self.numbers)
        repeats = np.flatnonzero(first_row_of != np.arange(len(first_row_of)))
        tables = [space.points for space in self.spaces]
        count = 0
        for part in blocks(len(repeats), self.spaces[0].width):
            copies = rows_across(tables, repeats[part])
            originals = rows_across(tables, first_row_of[repeats[part]])
            differs = (copies != originals).any(axis=1)
            count += int(differs.sum())
        return count


def read_items(
    anchors: ArrayLike,
    positives: ArrayLike,
    corpus: ArrayLike | None,
    metric: str,
    encode: Encode | None,
    most: int = MAX_ROWS,
) -> Items:
    """Check a user's input, encode it if it is texts, and number its items.

    Equal texts are one item. With no `encode`, rows are one item if they are copies.
    `most` limits the rows of the corpus, and those of the anchors and positives together.
    """
    inputs = [anchors, positives]
    if corpus is not None:
        inputs.append(corpus)
    if encode is None:
        return _read_embeddings(inputs, metric, most)
    return _read_texts(inputs, metric, encode, most)


def _read_embeddings(tables: list[ArrayLike], metric: str, most: int) -> Items:
    if _starts_with_a_text(tables[0]):
        raise TypeError("anchors holds texts, so pass your model as encode=")
    spaces = _as_spaces(tables, metric, most)
    numbers = find_copies(*spaces)
    return Items(spaces, _split_by_table(numbers, spaces))


def _read_texts(inputs: list[ArrayLike], metric: str, encode: Encode, most: int) -> Items:
    text_lists = [as_texts(values, name) for values, name in zip(inputs, TABLE_NAMES)]
    _check_sizes([len(texts) for texts in text_lists], most)  # before encoding, which is slow
    tables = encode_all(encode, *text_lists)
    if metric == "cosine":
        for table, texts, name in zip(tables, text_lists, TABLE_NAMES):
            _refuse_zero_rows(table, texts, name)
    spaces = _as_spaces(tables, metric, most)
    numbers = first_equal(*text_lists)
    return Items(spaces, _split_by_table(numbers, spaces), text_lists)


def _starts_with_a_text(values: ArrayLike) -> bool:
    if not np.iterable(values):
        return False
    first_value = next(iter(values), None)
    return isinstance(first_value, str)


def _refuse_zero_rows(table: Array, texts: list[str], name: str) -> None:
    """A row of zeros has no cosine. The message shows the text that gave it."""
    is_zero = ~table.any(axis=1)
    if is_zero.any():
        row = is_zero.argmax()
        raise ValueError(f"row {row} of {name}, {texts[row]!r:.40}, encodes to all zeros")


def _as_spaces(tables: list[ArrayLike], metric: str, most: int) -> list[Space]:
    """A space for each table, once the tables are known to fit together."""
    anchors, positives = as_pairs(tables[0], tables[1])
    tables = [anchors, positives, *tables[2:]]
    spaces = [Space(table, metric, name) for table, name in zip(tables, TABLE_NAMES)]
    _check_sizes([len(space) for space in spaces], most)
    if spaces[-1].width != spaces[0].width:
        raise ValueError(f"corpus has {spaces[-1].width} columns, but anchors {spaces[0].width}")
    return spaces


def _check_sizes(sizes: list[int], most: int) -> None:
    anchor_count, positive_count = sizes[:2]
    if anchor_count != positive_count:
        raise ValueError(f"there are {anchor_count} anchors, but {positive_count} positives")
    as_count(anchor_count, "the number of pairs", most=most // 2)
    as_count(sizes[-1], "the number of rows of corpus", most=most)


def _split_by_table(numbers: Array, spaces: list[Space]) -> list[Array]:
    """Cut the numbers of all the rows into one array for each space."""
    ends = np.cumsum([len(space) for space in spaces])
    return np.split(numbers, ends[:-1])


class Pairs:
    """The pairs as a search, from the distinct `anchors` among the distinct `candidates`.

    The candidates come from the corpus, or from the positives if there is no corpus.

    Several methods take `asked`: the anchors to search from, as sorted indices into `anchors`.
    An anchor's place is its index in `asked`.
    """

    def __init__(self, items: Items) -> None:
        self.items = items
        self.metric = items.spaces[0].metric
        self.has_corpus = len(items.spaces) > 2

        known = find_known_positives(
            anchor_items=items.numbers[0],
            positive_items=items.numbers[1],
            candidate_items=items.numbers[-1],
        )
        self.anchor_rows = known.anchor_rows  # each anchor's first row in the user's table
        self.candidate_rows = known.candidate_rows  # the same for each candidate
        self.anchor_of = known.anchor_of  # for each pair, the index of its anchor
        self.answers = known.positives  # (anchor, candidate), if the candidate is its positive
        self.itself = known.itself  # (anchor, candidate), if the two are one item

        self.anchors = items.spaces[0].take(self.anchor_rows)
        self.candidates = items.spaces[-1].take(self.candidate_rows)

    def __len__(self) -> int:
        """The number of pairs, counting any repeats."""
        return len(self.anchor_of)

    @cached_property
    def every_anchor(self) -> Array:
        """The `asked` that searches from all the anchors."""
        return np.arange(len(self.anchors))

    def of(self, asked: Array) -> tuple[Array, Array]:
        """The rows of the pairs that have an `asked` anchor, and the place of each one's anchor."""
        rows = np.flatnonzero(np.isin(self.anchor_of, asked))
        places = np.searchsorted(asked, self.anchor_of[rows])
        return rows, places

    def no_negatives(self, asked: Array) -> Array:
        """What a search for negatives must leave out: each anchor itself, and its positives.

        The result has rows of (anchor's place, candidate), sorted by place.
        """
        anchors, candidates = np.vstack([self.itself, self.answers]).T
        is_asked = np.isin(anchors, asked)
        places = np.searchsorted(asked, anchors[is_asked])
        left_out = np.column_stack([places, candidates[is_asked]])
        return left_out[np.argsort(places)]

    def squares_within(self, rows: Array) -> Array:
        """The squared distance from anchor to positive, for the pairs in these rows."""
        anchors, positives = self.items.spaces[:2]
        return squared_distances(anchors, rows, positives, rows)

    def to_positive(self, asked: Array, which: np.ufunc) -> Array:
        """The squared distance from each `asked` anchor to one of its positives.

        `which` is `np.minimum` for its nearest positive, or `np.maximum` for its furthest.
        """
        rows, places = self.of(asked)
        squares = self.squares_within(rows)
        # Start each anchor at any one of its positives, and then compare that with all of them.
        chosen = np.empty(len(asked))
        chosen[places] = squares
        which.at(chosen, places, squares)
        return chosen
