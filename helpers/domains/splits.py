"""Choose which of a user's rows to hold out for the exam.

About a third are held out. An item must not be on both sides, or the exam would reward an encoder
for remembering its training rows. So copies of one item always go to the same side.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from helpers.numerics.arguments import Array, as_count
from helpers.numerics.copies import find_copies_by_direction

# More held-out rows than these would only make scoring slow.
MAX_HELD_OUT = 2000
MAX_HELD_OUT_CORPUS = 10_000

MIN_CLASS_SIZE = 3  # two rows to train on, and one to hold out
MIN_PAIRS = 6  # a third of them must be enough for a search to have a choice
MAX_CLASSES_NAMED = 5  # in an error message


class Split(NamedTuple):
    """Row numbers for each side."""

    training: Array
    held_out: Array


def hold_out_by_class(
    inputs: Array, classes: Array, names: Array, rng: np.random.Generator
) -> Array:
    """True for each row to hold out: about a third of each class. `names` are the labels."""
    class_sizes = np.bincount(classes)
    as_count(len(class_sizes), "the number of classes", least=2)
    _refuse_small_classes(class_sizes, names)

    share = min(1 / 3, MAX_HELD_OUT / len(classes))
    wanted_per_class = np.maximum(1, np.round(class_sizes * share))
    is_held_out = _random_rank_in_class(classes, rng) < wanted_per_class[classes]

    # Each row goes to the side that its first copy is on.
    first_copy = find_copies_by_direction(inputs)
    is_held_out = is_held_out[first_copy]

    # That can leave a class with nothing to train on. Its rows and their copies then come back.
    in_emptied_class = ~np.isin(classes, classes[~is_held_out])
    comes_back = np.isin(first_copy, first_copy[in_emptied_class])
    is_held_out[comes_back] = False

    if len(np.unique(classes[is_held_out])) < 2:
        raise ValueError("too few distinct rows to hold any out: most of them are copies")
    return is_held_out


def _refuse_small_classes(class_sizes: Array, names: Array) -> None:
    too_small = names[class_sizes < MIN_CLASS_SIZE].tolist()
    if not too_small:
        return
    listed = ", ".join(repr(name) for name in too_small[:MAX_CLASSES_NAMED])
    if len(too_small) > MAX_CLASSES_NAMED:
        listed += f" and {len(too_small) - MAX_CLASSES_NAMED} more"
    raise ValueError(
        f"too small to split, with under {MIN_CLASS_SIZE} rows: class {listed}. "
        "Drop or merge those; if each class is just a pair, use PairedDataset"
    )


def _random_rank_in_class(classes: Array, rng: np.random.Generator) -> Array:
    """Number the rows of each class 0, 1, 2, ... in a random order."""
    tie_breakers = rng.random(len(classes))
    order = np.lexsort((tie_breakers, classes))  # by class, and at random within each class
    rank_overall = np.argsort(order)
    class_sizes = np.bincount(classes)
    class_starts = np.cumsum(class_sizes) - class_sizes
    return rank_overall - class_starts[classes]


def split_pairs(pair_items: Array, rng: np.random.Generator) -> Split:
    """Split the pairs, given as a row of (anchor's item, positive's item) for each.

    A pair that is not held out, but shares an item with one that is, goes to neither side.
    """
    count = as_count(len(pair_items), "the number of pairs", least=MIN_PAIRS)
    wanted = min(count // 3, MAX_HELD_OUT)
    held_out = _hold_out_groups(pair_items, wanted, rng)
    has_held_out_item = np.isin(pair_items, pair_items[held_out]).any(axis=1)
    split = Split(training=np.flatnonzero(~has_held_out_item), held_out=held_out)

    positive_items = pair_items[:, 1]
    for side in split:
        if len(np.unique(positive_items[side])) < 2:
            raise ValueError("these pairs share too many anchors or positives to be split")
    return split


def _hold_out_groups(pair_items: Array, wanted: int, rng: np.random.Generator) -> Array:
    """Up to `wanted` pairs, in whole linked groups if possible, since then no pair is dropped."""
    held_out: list[int] = []
    largest_left: list[int] = []
    for group in _linked_groups(pair_items, rng):
        if len(held_out) + len(group) <= wanted:
            held_out += group
        elif len(group) > len(largest_left):
            largest_left = group
        if len(held_out) == wanted:
            break

    # If the groups that fit gave too few pairs, fill up with a connected piece of a larger group.
    if len(held_out) <= wanted / 2:
        missing = wanted - len(held_out)
        held_out += largest_left[:missing]
    return np.array(held_out)


def _linked_groups(pair_items: Array, rng: np.random.Generator) -> Iterator[list[int]]:
    """The groups of pairs that shared items link, directly or through other pairs.

    They come in a random order. Each is found by a breadth-first search from a random pair, and
    lists its pairs from that one outwards.
    """
    anchor_items, positive_items = pair_items.T.tolist()
    pairs_with_item = defaultdict(list)  # an item is removed once a search has passed through it
    for pair, (anchor, positive) in enumerate(zip(anchor_items, positive_items)):
        pairs_with_item[anchor].append(pair)
        pairs_with_item[positive].append(pair)

    is_in_a_group = [False] * len(pair_items)
    for start in rng.permutation(len(pair_items)).tolist():
        if is_in_a_group[start]:
            continue
        group = [start]
        is_in_a_group[start] = True
        for pair in group:  # the loop also visits the pairs that it appends
            neighbours = pairs_with_item.pop(anchor_items[pair], [])
            neighbours += pairs_with_item.pop(positive_items[pair], [])
            for neighbour in neighbours:
                if not is_in_a_group[neighbour]:
                    is_in_a_group[neighbour] = True
                    group.append(neighbour)
        yield group


def split_corpus(
    corpus_items: Array, pair_items: Array, pairs: Split, rng: np.random.Generator
) -> Split:
    """Split a corpus, keeping only the first row of each item.

    An item that is in a pair goes to that pair's side. A third of the others are held out.
    """
    distinct_items, first_rows = np.unique(corpus_items, return_index=True)
    in_held_out_pair = np.isin(distinct_items, pair_items[pairs.held_out])
    in_training_pair = np.isin(distinct_items, pair_items[pairs.training])
    unpaired = np.flatnonzero(~in_held_out_pair & ~in_training_pair)
    wanted = min(len(unpaired) // 3, MAX_HELD_OUT_CORPUS)

    is_held_out = in_held_out_pair.copy()
    is_held_out[rng.choice(unpaired, wanted, replace=False)] = True
    if is_held_out.all():
        raise ValueError("every row of corpus is in a held-out pair, so none is left to train on")
    return Split(
        training=np.sort(first_rows[~is_held_out]),
        held_out=np.sort(first_rows[is_held_out]),
    )
