"""Find the distinct items among rows that may repeat, and what is known about each anchor."""

from functools import cached_property

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_count, as_pairs
from helpers.numerics.distances import Space, squared_distances

# Rows are copies within this share of the data's spread. Rounding to float16 moves a row by a few
# times 1e-4, and running a whole model in float16 by up to 3e-3. Narrow rows cannot allow for that,
# since distinct points lie so close by chance.
TOLERANCE, WIDE_TOLERANCE, WIDE = 1e-3, 5e-3, 64
GRIDS, AXES, CELL = 8, 8, 25  # a cell is this many tolerances wide
MAX_ROWS = 2_000_000


def places(*spaces: Space) -> tuple[Array, float]:
    """Each row's place along some random directions, and the distance within which copies lie."""
    sample = np.vstack([space.sample() for space in spaces])
    spread = np.quantile(np.linalg.norm(sample - np.median(sample[::7], axis=0), axis=1), 0.99)
    directions = np.random.default_rng(0).normal(size=(sample.shape[1], AXES))
    directions[np.ptp(sample, axis=0) == 0] *= 1e-9  # a large constant column would drown the rest
    near = float(spread) * (WIDE_TOLERANCE if spaces[0].width >= WIDE else TOLERANCE)
    return np.vstack([space.project(directions) for space in spaces]), near


def find_copies(*spaces: Space) -> Array:
    """For each row of the spaces, taken as one list: the first row that is the same item.

    Copies share a cell of a coarse grid, unless a line falls between them. So we sort by cell,
    compare neighbours, and do so again on other grids.
    """
    (where, near), starts = places(*spaces), np.cumsum([0, *map(len, spaces)])
    leader, rng = np.arange(len(where)), np.random.default_rng(0)

    def same(a: Array, b: Array) -> Array:
        result, sides = np.empty(len(a), bool), np.searchsorted(starts, [a, b], "right") - 1
        for i, j in np.ndindex(len(spaces), len(spaces)):
            here = (sides[0] == i) & (sides[1] == j)
            rows = a[here] - starts[i], b[here] - starts[j]
            result[here] = squared_distances(spaces[i], rows[0], spaces[j], rows[1]) <= near**2
        return result

    for grid in range(GRIDS):
        cells = where / (CELL * near or 1) + rng.random(AXES)
        cell = np.vecdot(np.floor(cells), rng.integers(1, 2**20, AXES)) % 2**36
        line = np.argsort(cell + cells[:, grid] % 1)
        line = line[leader[line] == line]
        follows = np.append(False, np.diff(cell[line]) == 0)
        follows[follows] = same(line[follows], line[np.roll(follows, -1)])
        first = line[np.flatnonzero(~follows)[np.cumsum(~follows) - 1]][follows]
        rest = line[follows]
        joins = same(first, rest)  # or a chain of near rows could reach any distance
        leader[rest[joins]] = first[joins]
        leader = leader[leader]
    earliest = np.full(len(leader), len(leader))
    np.minimum.at(earliest, leader, np.arange(len(leader)))
    return earliest[leader]


class Pairs:
    """(anchor, positive) pairs, as distinct anchors that are searched among distinct candidates.

    `anchor_rows` and `candidate_rows` give each one's first row. Pair i has anchor `anchor_of[i]`.
    """

    def __init__(
        self, anchors: ArrayLike, positives: ArrayLike, corpus: ArrayLike | None, metric: str
    ) -> None:
        anchors, positives = as_pairs(anchors, positives)
        n = as_count(len(anchors), "the number of pairs", most=MAX_ROWS // 2)
        spaces = [Space(anchors, metric, "anchors"), Space(positives, metric, "positives")]
        if corpus is not None:
            spaces.append(Space(corpus, metric, "corpus"))
            as_count(len(spaces[2]), "the number of rows of corpus", most=MAX_ROWS)
            if (width := spaces[2].width) != spaces[0].width:
                raise ValueError(f"corpus has {width} columns, but anchors {spaces[0].width}")
        item = find_copies(*spaces)
        self.items, self.spaces = item[: 2 * n].reshape(2, n), spaces
        _, self.anchor_rows, self.anchor_of = np.unique(self.items[0], True, True)
        entries, self.candidate_rows = np.unique(item[-len(spaces[-1]) :], True)
        self.anchors = spaces[0].take(self.anchor_rows)
        self.candidates = spaces[-1].take(self.candidate_rows)

        # An anchor's own text is no negative, and nor is any of its positives.
        candidate = np.full(len(item), -1)
        candidate[entries] = np.arange(len(entries))
        side, pair = (candidate[self.items] >= 0).nonzero()
        known = np.column_stack([self.anchor_of[pair], candidate[self.items[side, pair]]])
        self.known = known[np.argsort(known[:, 0])]

    @cached_property
    def own(self) -> Array:
        """The squared distance within each pair."""
        rows = np.arange(len(self.anchor_of))
        return squared_distances(self.spaces[0], rows, self.spaces[1], rows)

    def positive(self, which: np.ufunc) -> Array:
        """For each anchor, the squared distance to its `np.minimum` or `np.maximum` positive."""
        squares = self.own[self.anchor_rows]
        which.at(squares, self.anchor_of, self.own)
        return squares
