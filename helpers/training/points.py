"""Training with no encoder: the points themselves are the weights. Lesson 1 writes this out.

A pair's score is minus its squared distance. If the learning rate is too high, each step overshoots
by more than the last, and the points fly apart. The functions here then stop and say so.
"""

import math

import numpy as np

from helpers.loss import softmax_loss
from helpers.numerics.arguments import (
    Array,
    ArrayLike,
    Seed,
    as_array,
    as_count,
    as_pairs,
    as_rng,
    plain,
)
from helpers.training.divergence import blew_up
from helpers.training.rules import Batch, NegativeRule, PairRule, choose_negatives, sample_batch

BATCH = 64
RATE = 0.03
MAX_PAIRS = 2048
MAX_NUMBERS_IN_PATH = 10**8  # 800 MB
# Points further out than this have blown up. Up to here, even float32 holds their squared distance.
MAX_COORDINATE = 1e15
RATE_IS_FIXED = f"In move_points it is always {RATE}, so write your own loop with downhill."


def downhill(anchors: ArrayLike, positives: ArrayLike) -> tuple[Array, Array, float]:
    """How the anchors and the positives should move to lower their total loss.

    Returns the anchors' moves, the positives' moves, and the mean loss.
    """
    if _have_blown_up(anchors) or _have_blown_up(positives):
        raise blew_up()
    anchors, positives = as_pairs(anchors, positives)
    as_count(len(anchors), "the number of pairs", most=MAX_PAIRS)

    gaps, scores = _gaps_and_scores(anchors, positives)
    losses, gradient = softmax_loss(scores)
    move_anchors, move_positives = _moves(gaps, gradient)
    return move_anchors, move_positives, float(losses.mean())


def move_points(
    points: ArrayLike,
    pair_rule: PairRule,
    negative_rule: NegativeRule | None = None,
    *,
    steps: int = 100,
    rng: Seed = 0,
) -> Array:
    """Where the points are at the start and after each step, indexed [step, point, coordinate].

    Each step samples 64 pairs, and moves them downhill. Scores are minus squared distances.
    """
    if _have_blown_up(points):
        raise blew_up()
    points = as_array(points, "points", 2).astype(float)
    steps = as_count(steps, "steps", least=0, most=MAX_NUMBERS_IN_PATH // points.size)
    rng = as_rng(rng)
    rule_rng = rng.spawn(1)[0]  # so that changing the negative rule leaves the batches the same
    others = ~np.eye(BATCH, dtype=bool)

    path = np.empty((steps + 1, *points.shape))
    path[0] = points
    for step in range(steps):
        anchors, positives = sample_batch(pair_rule, BATCH, rng, rows=len(points))
        gaps, scores = _gaps_and_scores(points[anchors], points[positives])
        batch = Batch(anchors, positives, scores, others, step, rule_rng)
        keep = choose_negatives(negative_rule, batch)
        _, gradient = softmax_loss(scores, keep)
        move_anchors, move_positives = _moves(gaps, gradient)

        np.add.at(points, anchors, RATE * move_anchors)  # like +=, for rows that may repeat
        np.add.at(points, positives, RATE * move_positives)
        if np.abs(points).max() > MAX_COORDINATE:
            raise blew_up(RATE_IS_FIXED)
        path[step + 1] = points
    return path


def _gaps_and_scores(anchors: Array, positives: Array) -> tuple[Array, Array]:
    """At [i, j]: the vector from anchor i to positive j, and minus its squared length."""
    gaps = positives - anchors[:, None]
    scores = -np.sum(gaps**2, axis=2)
    return gaps, scores


def _moves(gaps: Array, gradient: Array) -> tuple[Array, Array]:
    """The anchors' moves and the positives' moves, given the loss's gradient for the scores."""
    pulls = -2 * gradient[:, :, None] * gaps  # at [i, j]: how positive j pulls on anchor i
    move_anchors = pulls.sum(axis=1)  # anchor i adds up row i
    move_positives = -pulls.sum(axis=0)  # positive j gets minus column j
    return move_anchors, move_positives


def _have_blown_up(points: ArrayLike) -> bool:
    """Whether any coordinate is huge, infinite or NaN."""
    try:
        largest = float(np.abs(np.asarray(plain(points, "points"))).max())
    except (TypeError, ValueError):  # these are not points, as the argument checks will explain
        return False
    return largest > MAX_COORDINATE or math.isnan(largest)
