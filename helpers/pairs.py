"""Random pairs of points: from one class, from two classes, or blind to the classes."""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, Seed, as_classes, as_count, as_rng, as_rows
from helpers.numerics.distances import Space, in_metric, squared_distances

MAX_PAIRS = 10_000_000
# Where valid partners are rare, sampling until we meet one would take too long. So it has limits.
MAX_ROUNDS = 100
MAX_TRIES_PER_PAIR = 8
NO_PAIR = {
    "positive": "no positive pair exists: no class has two members",
    "negative": "no negative pair exists: all points are in one class",
    "blind": "no pair exists: there are fewer than two points",
}


def sample_pairs(labels: ArrayLike, n: int, *, kind: str, rng: Seed) -> Array:
    """`n` independent pairs of row numbers, as an (n, 2) array.

    `kind` is "positive" (one class), "negative" (two classes) or "blind" (any two different
    points). Each pair starts from an anchor. Every point that has a possible partner is equally
    likely to be the anchor, and each of its possible partners is equally likely to join it.
    The anchor is in column 1 of a positive pair, and in column 0 of the other kinds.
    """
    if not isinstance(kind, str) or kind not in NO_PAIR:
        raise ValueError(f'kind must be "positive", "negative" or "blind", not {kind!r}')
    n = as_count(n, "n", most=MAX_PAIRS)
    rng = as_rng(rng)
    classes, _ = as_classes(labels)
    if kind == "blind":  # when each point is a class by itself, any other point is a negative
        classes = np.arange(len(classes))

    positive = kind == "positive"
    pool = _points_with_a_partner(classes, positive=positive)
    if len(pool) == 0:
        raise ValueError(NO_PAIR[kind])

    # Start with any two points of the pool. Keep the anchors, and replace the invalid partners.
    first, second = pool[rng.integers(0, len(pool), size=(2, n))]
    if positive:
        first = _valid_partners(second, first, pool, classes, positive=True, rng=rng)
    else:
        second = _valid_partners(first, second, pool, classes, positive=False, rng=rng)
    return np.column_stack([first, second])


def _points_with_a_partner(classes: Array, *, positive: bool) -> Array:
    """The row numbers of the points that can be in a positive pair, or else in a negative one."""
    class_sizes = np.bincount(classes)
    if positive:
        return np.flatnonzero(class_sizes[classes] > 1)
    if len(class_sizes) > 1:
        return np.arange(len(classes))
    return np.empty(0, dtype=int)


def _valid_partners(
    anchors: Array,
    proposed: Array,
    pool: Array,
    classes: Array,
    *,
    positive: bool,
    rng: np.random.Generator,
) -> Array:
    """A valid partner for each anchor: the proposed one, or else a new sample from the pool.

    If too many samples fail, the rest are chosen directly. Both ways give the same probabilities.
    """
    partners = proposed.copy()
    pending = np.arange(len(anchors))  # the pairs that are not yet known to be valid
    tries = 0
    for _round in range(MAX_ROUNDS):
        same_class = classes[anchors[pending]] == classes[partners[pending]]
        if positive:
            is_valid = same_class & (anchors[pending] != partners[pending])
        else:
            is_valid = ~same_class
        pending = pending[~is_valid]
        if len(pending) == 0:
            return partners
        tries += len(pending)
        if tries > MAX_TRIES_PER_PAIR * len(anchors):
            break
        partners[pending] = pool[rng.integers(0, len(pool), size=len(pending))]

    partners[pending] = choose_partners(anchors[pending], classes, positive=positive, rng=rng)
    return partners


def choose_partners(
    anchors: Array, classes: Array, positive: bool, rng: np.random.Generator
) -> Array:
    """For each anchor, a random classmate if `positive`, or else a random point of another class.

    When the points are sorted by class, each class fills one stretch of the list. A positive comes
    from inside the anchor's stretch, and a negative from outside it.
    """
    by_class = np.argsort(classes, kind="stable")
    class_sizes = np.bincount(classes)
    # For each anchor: the length of its stretch, and the place just after that stretch.
    size = class_sizes[classes[anchors]]
    end = np.cumsum(class_sizes)[classes[anchors]]

    if positive:
        # Pick among all but the stretch's last point, which stands in if the anchor picks itself.
        start = end - size
        picked = by_class[start + rng.integers(0, size - 1)]
        last = by_class[end - 1]
        return np.where(picked == anchors, last, picked)

    # Count on from the stretch's end, and wrap round to the start of the list.
    outsiders = len(classes) - size
    places = (end + rng.integers(0, outsiders)) % len(classes)
    return by_class[places]


def pair_distances(points: ArrayLike, pairs: ArrayLike, *, metric: str = "euclidean") -> Array:
    """The distance within each pair of row numbers. For "cosine", that is 1 - cosine."""
    space = Space(points, metric)
    pairs = as_rows(pairs, "pairs", len(space))
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"pairs must have shape (n, 2), not {pairs.shape}")
    squares = squared_distances(space, pairs[:, 0], space, pairs[:, 1])
    return in_metric(squares, metric)
