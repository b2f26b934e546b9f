"""Training with no encoder: the points themselves are the weights. Lesson 1 writes this out."""

import numpy as np
from numpy.typing import ArrayLike

from helpers.loss import softmax_loss
from helpers.numerics.arguments import Array, Seed, as_array, as_count, as_rng
from helpers.training.rules import Batch, NegativeRule, PairRule, choose_negatives, draw_pairs

BATCH, RATE = 64, 0.03


def move_points(
    points: ArrayLike,
    pair_rule: PairRule,
    negative_rule: NegativeRule | None = None,
    *,
    steps: int = 100,
    rng: Seed = 0,
) -> Array:
    """Where the points are at the start and after each step. Scores are minus squared distances."""
    path, rng = [as_array(points, "points", 2).astype(float)], as_rng(rng)
    rule_rng, others = rng.spawn(1)[0], ~np.eye(BATCH, dtype=bool)
    for step in range(as_count(steps, "steps", 0, 10**8 // path[0].size)):
        now = path[-1].copy()
        anchors, positives = draw_pairs(pair_rule, BATCH, rng, len(now))
        gaps = now[anchors, None] - now[positives]
        batch = Batch(
            anchors, positives, -np.einsum("ijk,ijk->ij", gaps, gaps), others, step, rule_rng
        )
        _, gradient = softmax_loss(batch.scores, choose_negatives(negative_rule, batch))
        np.add.at(now, anchors, 2 * RATE * np.einsum("ij,ijk->ik", gradient, gaps))
        np.add.at(now, positives, -2 * RATE * np.einsum("ij,ijk->jk", gradient, gaps))
        path.append(now)
    return np.array(path)
