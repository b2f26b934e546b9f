"""The course's one trainer."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from helpers.loss import MIN_TEMPERATURE, softmax_loss
from helpers.numerics.arguments import Array, Seed, as_array, as_count, as_number, as_rng
from helpers.training.encoder import Adam, Encoder
from helpers.training.rules import (
    Batch,
    ExtraRule,
    NegativeRule,
    PairRule,
    choose_negatives,
    draw_extra,
    draw_pairs,
    refuse_a_list_of_pairs,
)

Loss = Callable[[Array, Array], tuple[Array, Array]]


class NoNegatives(ValueError):
    """A whole run had nothing to push against."""


def training_step(
    towers: tuple[Encoder, Encoder],
    inputs: tuple[Array, Array],
    queued: Array,
    objective: Callable[[Array], tuple[float, Array]],
    optimisers: Mapping[Encoder, Adam],
    rate: float,
) -> tuple[float, Array]:
    """Embed, score, take the loss and move the weights. Returns the loss and the keys.

    The first tower embeds the anchors, and the second their positives. The two may be one encoder.
    """
    a, backward_a = towers[0].forward(inputs[0])
    p, backward_p = towers[1].forward(inputs[1])
    keys = np.concatenate([p, queued])
    loss, gradient = objective(a @ keys.T)

    gradients = {towers[0]: backward_a(gradient @ keys)}
    if towers[1] in optimisers:  # a queue's key encoder gets no gradient
        gradients[towers[1]] = gradients.get(towers[1], 0) + backward_p(gradient.T @ a)
    for tower, optimiser in optimisers.items():
        optimiser.step(gradients[tower], rate)
    return loss, keys


def batch_loss(
    loss: Loss, scores: Array, keep: Array, temperature: float, both_ways: bool
) -> tuple[float, Array]:
    """The mean loss of a score matrix, and its gradient for the scores."""
    losses, gradient = loss(scores / temperature, keep)
    if np.shape(losses) != (len(scores),) or np.shape(gradient) != scores.shape:
        raise ValueError(
            f"the loss must return a value for each row (not their mean) and a gradient of shape "
            f"{scores.shape}, but gave shapes {np.shape(losses)} and {np.shape(gradient)}"
        )
    if both_ways:
        more_losses, more = loss(scores.T / temperature, keep.T)
        losses, gradient = (losses + more_losses) / 2, (gradient + more.T) / 2
    if not np.isfinite(losses.sum() + gradient.sum()):
        raise ValueError("the loss function returned NaN or infinity")
    return losses.sum() / len(scores), gradient / (len(scores) * temperature)


@dataclass(frozen=True)
class Run:
    encoder: Encoder
    second_encoder: Encoder  # what embedded the positives; with one tower, `encoder` itself
    losses: Array  # one for each step
    negatives: Array  # for each step, how many an anchor had on average


def train(
    views: ArrayLike,
    pair_rule: PairRule,
    negative_rule: NegativeRule | None = None,
    *,
    second_views: ArrayLike | None = None,
    layers: int | Sequence[int] = (128, 32),
    batch: int = 128,
    steps: int = 400,
    temperature: float = 0.3,
    rate: float = 0.01,
    queue: int = 0,
    momentum: float = 0.99,
    extra: ExtraRule | None = None,
    loss: Loss | None = None,
    rng: Seed = 0,
) -> Run:
    """Train an encoder on the pairs that the two rules choose. It never sees a label.

    `views` is (rows, features), or (versions, rows, features) to use a random version each time.
    With `second_views`, positives come from there through a second, linear tower, and the loss
    runs both ways. With a `queue`, that many earlier positives are candidates too, and positives
    are embedded by a copy of the encoder that follows it with `momentum` and gets no gradient.
    `extra(anchors, encoder, step, rng)` returns more rows, to embed as candidates for every anchor.
    `loss(logits, keep)` replaces InfoNCE; it returns each row's loss and their gradient.
    """
    first, two_towers = as_views(views, "views"), second_views is not None
    second = first if second_views is None else as_views(second_views, "second_views")
    batch, steps = as_count(batch, "batch", most=2048), as_count(steps, "steps", 0, 10**6)
    queue, momentum = as_count(queue, "queue", 0, 8192), as_number(momentum, "momentum", 0, 1)
    temperature = as_number(temperature, "temperature", least=MIN_TEMPERATURE)
    rate, rng = as_number(rate, "rate", 1e-9, 10), as_rng(rng)
    layers = [as_count(size, "each layer's size", most=4096) for size in np.ravel(layers)]
    if not layers:
        raise ValueError("layers is empty: it needs at least the embedding's size")
    if first.shape[1] != second.shape[1]:
        raise ValueError(f"views has {first.shape[1]} rows, but second_views {second.shape[1]}")
    if batch == 2:
        refuse_a_list_of_pairs(pair_rule)
    if two_towers and (queue or extra):
        raise ValueError("second_views needs a square matrix, so it cannot go with queue or extra")

    encoder = Encoder([first.shape[2], *layers], rng)
    partner = Encoder([second.shape[2], layers[-1]], rng) if two_towers else encoder
    optimisers = {tower: Adam(tower.weights) for tower in {encoder, partner}}
    if queue:
        partner = copy.deepcopy(encoder)
    rule_rng = rng.spawn(1)[0]  # so that a rule's own draws leave the batches as they were
    candidates, keys = np.empty(0, int), np.empty((0, layers[-1]))
    losses, negatives = np.empty(steps), np.empty(steps)

    def objective(scores: Array) -> tuple[float, Array]:
        others = ~np.eye(batch, len(candidates), dtype=bool)
        seen = Batch(anchors, candidates, scores, others, step, rule_rng)
        keep = choose_negatives(negative_rule, seen)
        negatives[step] = np.count_nonzero(keep) / batch
        return batch_loss(loss or softmax_loss, scores, keep, temperature, two_towers)

    with one_thread():
        for step in range(steps):
            anchors, positives = draw_pairs(pair_rule, batch, rng, first.shape[1])
            if extra:
                more = draw_extra(extra(anchors.copy(), encoder, step, rule_rng), first.shape[1])
                positives = np.concatenate([positives, more])
            candidates = np.concatenate([positives, candidates[:queue]])
            inputs = pick_views(first, anchors, rng), pick_views(second, positives, rng)
            slowing = rate * (1 - step / steps)
            losses[step], keys = training_step(
                (encoder, partner), inputs, keys[:queue], objective, optimisers, slowing
            )
            if queue:
                partner.weights += (1 - momentum) * (encoder.weights - partner.weights)
    if steps and not negatives.any():
        raise NoNegatives("no anchor ever had a negative: loosen the negative rule or raise batch")
    return Run(encoder, partner, losses, negatives)


def one_thread() -> threadpool_limits:
    """On matrices this small a second thread gains little, and costs much on a busy computer."""
    return threadpool_limits(1, "blas")


def as_views(views: ArrayLike, name: str) -> Array:
    """A (versions, rows, features) array; a plain table is one version."""
    array = as_array(views, name, 2, 3)
    return array.reshape(-1, *array.shape[-2:])


def pick_views(views: Array, rows: Array, rng: np.random.Generator) -> Array:
    """A random version of each of these rows."""
    return views[rng.integers(len(views), size=len(rows)), rows]
