"""What every training loop shares: its options, three of its steps, and its record."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from helpers.domains.picks import ExtraRule
from helpers.numerics.arguments import Array
from helpers.training.encoder import Encoder
from helpers.training.rules import (
    Batch,
    NegativeRule,
    PairRule,
    as_extra_rows,
    sample_batch,
)

Loss = Callable[[Array, Array], tuple[Array, Array]]  # (logits, keep) -> (row losses, gradient)
AfterStep = Callable[[Batch, Array, Encoder], None]


@dataclass(frozen=True)
class Plan:
    """The options of one run, after they were checked. `train` explains each."""

    views: Array  # of shape (versions, rows, features)
    pair_rule: PairRule
    negative_rule: NegativeRule | None
    extra: ExtraRule | None
    loss: Loss
    after_step: AfterStep | None
    batch: int
    steps: int
    temperature: float
    rate: float
    rng: np.random.Generator  # picks the pairs and their views
    # The other rules have a generator apart, so that changing them leaves the batches the same.
    rule_rng: np.random.Generator


@dataclass(frozen=True)
class Run:
    """What `train` returns."""

    encoder: Encoder
    second_encoder: Encoder  # what embedded the positives; usually `encoder` itself
    losses: Array  # one for each step
    negatives: Array  # for each step, how many an anchor had on average


def empty_run(encoder: Encoder, second_encoder: Encoder, plan: Plan) -> Run:
    """A run with room for each step's figures, which `record_step` fills in."""
    losses = np.zeros(plan.steps)
    negatives = np.zeros(plan.steps)
    return Run(encoder, second_encoder, losses, negatives)


def record_step(run: Run, batch: Batch, keep: Array, loss: float, plan: Plan) -> None:
    """Note a finished step's figures, and show the step to the caller's `after_step`."""
    run.losses[batch.step] = loss
    run.negatives[batch.step] = np.count_nonzero(keep) / plan.batch
    if plan.after_step:
        plan.after_step(batch, keep, run.encoder)


def sample_rows(encoder: Encoder, step: int, plan: Plan) -> tuple[Array, Array]:
    """The row numbers of a step's anchors, and of its candidates.

    The candidates are the anchors' positives, followed by whatever an extra rule adds.
    """
    rows = plan.views.shape[1]
    anchors, positives = sample_batch(plan.pair_rule, plan.batch, plan.rng, rows=rows)
    positives = positives.astype(int)
    if plan.extra is None:
        return anchors, positives
    answer = plan.extra(anchors.copy(), encoder, step, plan.rule_rng)
    extra_rows = as_extra_rows(answer, rows=rows)
    return anchors, np.concatenate([positives, extra_rows])


def make_batch(anchors: Array, candidates: Array, scores: Array, step: int, plan: Plan) -> Batch:
    """A step's score matrix, in the form in which a negative rule sees it."""
    is_positive = np.eye(len(anchors), len(candidates), dtype=bool)
    return Batch(anchors, candidates, scores, others=~is_positive, step=step, rng=plan.rule_rng)


def batch_loss(scores: Array, keep: Array, plan: Plan) -> tuple[float, Array]:
    """The mean loss of a score matrix, and its gradient for the scores."""
    losses, grad_logits = row_losses(scores, keep, plan)
    return mean_loss(losses, grad_logits, plan)


def row_losses(scores: Array, keep: Array, plan: Plan) -> tuple[Array, Array]:
    """Each row's loss, and its gradient for the logits. The loss function may be a student's."""
    logits = scores / plan.temperature
    losses, grad_logits = plan.loss(logits, keep)
    if np.shape(losses) != (len(scores),) or np.shape(grad_logits) != scores.shape:
        raise ValueError(
            f"the loss must return a value for each row (not their mean) and a gradient of shape "
            f"{scores.shape}, but gave shapes {np.shape(losses)} and {np.shape(grad_logits)}"
        )
    return losses, grad_logits


def mean_loss(losses: Array, grad_logits: Array, plan: Plan) -> tuple[float, Array]:
    """The mean of the rows' losses, and the gradient of that mean for the scores."""
    total = losses.sum()
    if not np.isfinite(total + grad_logits.sum()):
        raise ValueError("the loss function returned NaN or infinity")
    grad_scores = grad_logits / (plan.batch * plan.temperature)
    return total / plan.batch, grad_scores
