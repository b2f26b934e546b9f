"""Hard negatives: the nearest rows of other classes, or those not known to be positives.

Both are lesson 2's miner: score every candidate, leave some out, and take the best of the rest.
`Search` does those three steps in blocks, by squared distance, where nearer means a higher score.
"""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_classes, as_count, as_number
from helpers.numerics.copies import Pairs
from helpers.numerics.distances import Space, in_metric, score_of, squares_at
from helpers.numerics.search import Search, own_class


def hardest_negatives(
    points: ArrayLike, labels: ArrayLike, *, k: int = 1, metric: str = "euclidean"
) -> tuple[Array, Array]:
    """The rows and distances of each point's `k` nearest points of another class, nearest first."""
    space = Space(points, metric)
    as_count(len(space), "the number of points", most=200_000)
    classes, _ = as_classes(labels, len(space))
    k, available = as_count(k, "k"), len(space) - np.bincount(classes).max()
    if available == 0:
        raise ValueError("no negative exists: all points are in one class")
    if k > available:
        raise ValueError(f"k is {k}, but the largest class has only {available} negatives")
    as_count(len(space) * k, "points times k", most=10_000_000)
    line = np.argsort(classes, kind="stable")  # class by class, so that each is one stretch
    search = Search(space, space.take(line), k, stretch=own_class(classes, classes[line])).run()
    return line[search.found], in_metric(search.squares, metric)


def mine_negatives(
    anchors: ArrayLike,
    positives: ArrayLike,
    *,
    corpus: ArrayLike | None = None,
    k: int = 1,
    skip: int = 0,
    cap: float | None = None,
    margin: float | None = None,
    metric: str = "cosine",
) -> Array:
    """Up to `k` negatives for each pair, hardest first, as rows of (anchor's row, candidate's row).

    Candidates are the distinct rows of `corpus`, or else of `positives`, but never the anchor
    itself or any positive that it is listed with. They must score below `cap`, and below its
    weakest positive by `margin` of that score's size. The first `skip` that pass are left out.
    """
    k, skip = as_count(k, "k"), as_count(skip, "skip", least=0)
    # Past these limits a filter would do nothing, or leave nothing: as with 5 for a margin of 5%.
    top, widest = (1, 1) if metric == "cosine" else (0, np.inf)
    cap = None if cap is None else as_number(cap, f"cap (a score by {metric})", -np.inf, top)
    margin = None if margin is None else as_number(margin, "margin (a share, as 0.05)", 0, widest)
    pairs = Pairs(anchors, positives, corpus, metric)
    depth = min(skip + k, len(pairs.candidates))
    as_count(len(pairs.anchor_of) * depth, "pairs times (skip + k)", most=20_000_000)

    floor = None if cap is None and margin is None else nearest_allowed(pairs, cap, margin)
    search = Search(pairs.anchors, pairs.candidates, depth, pairs.known, floor=floor, marks=[])
    search.run()
    rows, ranks = np.isfinite(search.squares[pairs.anchor_of, skip:]).nonzero()
    negatives = search.found[pairs.anchor_of[rows], skip + ranks]
    return np.column_stack([rows, pairs.candidate_rows[negatives]])


def nearest_allowed(pairs: Pairs, cap: float | None, margin: float | None) -> Array:
    """For each anchor, the squared distance that a negative must exceed to pass these filters."""
    metric = pairs.anchors.metric
    limit = np.full(len(pairs.anchors), np.inf if cap is None else cap)
    if margin is not None:
        weakest = score_of(pairs.positive(np.maximum), metric)  # its farthest positive
        limit = np.minimum(limit, weakest - margin * np.abs(weakest))
    return squares_at(limit, metric) * (1 + 1e-9)  # a tie with the limit does not pass
