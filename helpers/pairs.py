"""Random pairs of points: of one class, of two, or drawn blind."""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, Seed, as_classes, as_count, as_rng, as_rows
from helpers.numerics.distances import Space, in_metric, squared_distances

NO_PAIR = {
    "positive": "no positive pair exists: no class has two members",
    "negative": "no negative pair exists: all points are in one class",
    "blind": "no pair exists: there are fewer than two points",
}


def sample_pairs(labels: ArrayLike, n: int, *, kind: str, rng: Seed) -> Array:
    """`n` independent pairs of row numbers, as an (n, 2) array.

    `kind` is "positive" (one class), "negative" (two classes) or "blind" (any two different
    points). The anchor is uniform over the points that have a partner, and the other end over its
    partners. The anchor is in column 1 of a positive pair, and in column 0 of the other kinds.
    """
    if not isinstance(kind, str) or kind not in NO_PAIR:
        raise ValueError(f'kind must be "positive", "negative" or "blind", not {kind!r}')
    n, rng = as_count(n, "n", most=10_000_000), as_rng(rng)
    classes, _ = as_classes(labels)
    if kind == "blind":  # when each point is its own class, any other point is a negative
        classes = np.arange(len(classes))
    sizes, positive = np.bincount(classes), kind == "positive"
    if (sizes.max() if positive else len(sizes)) < 2:
        raise ValueError(NO_PAIR[kind])

    pool = np.flatnonzero(sizes[classes] > 1) if positive else np.arange(len(classes))
    first, second = pool[rng.integers(0, len(pool), (2, n))]
    anchors, partners = (second, first) if positive else (first, second)

    # Draw each bad partner again. Where good ones are rare that would take for ever, so after 100
    # rounds, or 8 tries a pair, choose the rest directly. Both ways give the same chances.
    bad, tries = np.arange(n), 0
    for _round in range(100):
        same_class = classes[anchors[bad]] == classes[partners[bad]]
        same_point = anchors[bad] == partners[bad]
        bad = bad[same_point | (same_class != positive)]
        tries += len(bad)
        if len(bad) == 0 or tries > 8 * n:
            break
        partners[bad] = pool[rng.integers(0, len(pool), len(bad))]
    if len(bad):
        partners[bad] = choose_partners(anchors[bad], classes, positive, rng)
    return np.column_stack([partners, anchors] if positive else [anchors, partners])


def choose_partners(
    anchors: Array, classes: Array, positive: bool, rng: np.random.Generator
) -> Array:
    """Line the points up class by class, then pick inside or outside each anchor's stretch."""
    line, sizes = np.argsort(classes, kind="stable"), np.bincount(classes)
    size, end = sizes[classes[anchors]], np.cumsum(sizes)[classes[anchors]]
    if not positive:
        return line[(end + rng.integers(0, len(line) - size)) % len(line)]
    # Pick among all but the class's last point, which stands in if the anchor picks itself.
    picked = line[end - size + rng.integers(0, size - 1)]
    return np.where(picked == anchors, line[end - 1], picked)


def pair_distances(points: ArrayLike, pairs: ArrayLike, *, metric: str = "euclidean") -> Array:
    """The distance within each pair of row numbers. "cosine" is 1 - cosine."""
    space = Space(points, metric)
    pairs = as_rows(pairs, "pairs", len(space))
    if pairs.ndim != 2 or pairs.shape[1] != 2:
        raise ValueError(f"pairs must have shape (n, 2), not {pairs.shape}")
    return in_metric(squared_distances(space, pairs[:, 0], space, pairs[:, 1]), metric)
