"""Two variants of the loop in `trainer`. Read that one first: here, comments mark what differs."""

import copy

import numpy as np

from helpers.numerics.arguments import Array
from helpers.training.encoder import Adam, Encoder, decayed_rate
from helpers.training.plan import (
    Plan,
    Run,
    batch_loss,
    empty_run,
    make_batch,
    mean_loss,
    record_step,
    row_losses,
    sample_rows,
)
from helpers.training.rules import choose_negatives
from helpers.training.views import pick_views


def train_with_queue(encoder: Encoder, plan: Plan, queue: int, momentum: float) -> Run:
    """As in MoCo: the latest `queue` candidates of earlier steps are candidates again.

    A candidate's embedding is called its key. Old keys are not embedded again, so they must stay
    comparable with new ones. That is why all keys come from a copy of the encoder that changes
    only slowly.
    """
    key_encoder = copy.deepcopy(encoder)
    queued_rows = np.empty(0, dtype=int)
    queued_keys = np.empty((0, encoder.sizes[-1]))
    adam = Adam(encoder.weights)
    run = empty_run(encoder, key_encoder, plan)

    for step in range(plan.steps):
        anchors, new_rows = sample_rows(encoder, step, plan)
        a, backward_a = encoder.forward(pick_views(plan.views, anchors, plan.rng))
        new_keys, _ = key_encoder.forward(pick_views(plan.views, new_rows, plan.rng))

        # The queue's entries are further columns of the score matrix.
        candidates = np.concatenate([new_rows, queued_rows])
        keys = np.concatenate([new_keys, queued_keys])
        scores = a @ keys.T
        batch = make_batch(anchors, candidates, scores, step, plan)
        keep = choose_negatives(plan.negative_rule, batch)

        # Only the anchors pass a gradient back.
        loss, grad_scores = batch_loss(scores, keep, plan)
        grad_weights = backward_a(grad_scores @ keys)
        rate = decayed_rate(plan.rate, step, plan.steps)
        adam.step(grad_weights, rate)

        # The key encoder moves a little towards the encoder, and the oldest keys leave the queue.
        key_encoder.weights += (1 - momentum) * (encoder.weights - key_encoder.weights)
        queued_rows = candidates[:queue]
        queued_keys = keys[:queue]
        record_step(run, batch, keep, loss, plan)
    return run


def train_two_encoders(encoder: Encoder, plan: Plan, second_views: Array) -> Run:
    """As in CLIP: the positives are of another kind, such as captions, and have their own encoder.

    That second encoder is one linear layer, with embeddings as wide as the first one's.
    """
    second_encoder = Encoder([second_views.shape[2], encoder.sizes[-1]], plan.rng)
    adam = Adam(encoder.weights)
    second_adam = Adam(second_encoder.weights)
    run = empty_run(encoder, second_encoder, plan)

    for step in range(plan.steps):
        anchors, positives = sample_rows(encoder, step, plan)
        a, backward_a = encoder.forward(pick_views(plan.views, anchors, plan.rng))
        p, backward_p = second_encoder.forward(pick_views(second_views, positives, plan.rng))

        scores = a @ p.T
        batch = make_batch(anchors, positives, scores, step, plan)
        keep = choose_negatives(plan.negative_rule, batch)

        # The loss runs both ways, and each encoder gets the gradient of its own side.
        loss, grad_scores = _loss_both_ways(scores, keep, plan)
        grad_weights = backward_a(grad_scores @ p)
        grad_second_weights = backward_p(grad_scores.T @ a)

        rate = decayed_rate(plan.rate, step, plan.steps)
        adam.step(grad_weights, rate)
        second_adam.step(grad_second_weights, rate)
        record_step(run, batch, keep, loss, plan)
    return run


def _loss_both_ways(scores: Array, keep: Array, plan: Plan) -> tuple[float, Array]:
    """The average of two losses: anchors choosing among positives, and positives among anchors."""
    anchor_losses, grad_by_row = row_losses(scores, keep, plan)
    positive_losses, grad_by_column = row_losses(scores.T, keep.T, plan)
    losses = (anchor_losses + positive_losses) / 2
    grad_logits = (grad_by_row + grad_by_column.T) / 2
    return mean_loss(losses, grad_logits, plan)
