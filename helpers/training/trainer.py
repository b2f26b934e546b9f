"""The course's one trainer.

Start with `train_one_encoder`. It is lesson 1's loop, with a network in place of the matrix and
cosines in place of distances. `train` checks its options, and then calls that loop. With a queue or
a second encoder, it calls one of the loops in `variants` instead.
"""

from helpers.domains.picks import ExtraRule
from helpers.loss import MIN_TEMPERATURE, softmax_loss
from helpers.numerics.arguments import Array, ArrayLike, Seed, as_count, as_number, as_rng
from helpers.numerics.blocks import one_thread
from helpers.training.encoder import Adam, Encoder, decayed_rate
from helpers.training.plan import (
    AfterStep,
    Loss,
    Plan,
    Run,
    batch_loss,
    empty_run,
    make_batch,
    record_step,
    sample_rows,
)
from helpers.training.rules import (
    NegativeRule,
    PairRule,
    choose_negatives,
    refuse_transposed_pairs,
    require_an_extra_rule,
)
from helpers.training.starts import Layers, copy_of, new_encoder
from helpers.training.variants import train_two_encoders, train_with_queue
from helpers.training.views import as_views, pick_views

# These limits turn a slip of the finger into a message, where it would have filled the memory.
MAX_BATCH = 2048
MAX_QUEUE = 8192
MAX_STEPS = 10**6
# Adam moves each weight by about the rate in a step, and the weights start at around 0.1.
MIN_RATE = 1e-9
MAX_RATE = 10


class NoNegatives(ValueError):
    """A whole run had nothing to push against."""


def train_one_encoder(encoder: Encoder, plan: Plan) -> Run:
    """The plain case: one encoder embeds both the anchors and their candidates."""
    adam = Adam(encoder.weights)
    run = empty_run(encoder, encoder, plan)

    for step in range(plan.steps):
        # 1. Sample a batch of pairs. Each anchor's candidates are all the batch's positives.
        anchors, candidates = sample_rows(encoder, step, plan)

        # 2. Embed a view of each: `a` for the anchors, and `c` for the candidates.
        a, backward_a = encoder.forward(pick_views(plan.views, anchors, plan.rng))
        c, backward_c = encoder.forward(pick_views(plan.views, candidates, plan.rng))

        # 3. Score each anchor against each candidate, and choose the negatives to keep.
        scores = a @ c.T
        batch = make_batch(anchors, candidates, scores, step, plan)
        keep = choose_negatives(plan.negative_rule, batch)

        # 4. Take the loss, and pass its gradient back: to the embeddings, then to the weights.
        loss, grad_scores = batch_loss(scores, keep, plan)
        grad_a = grad_scores @ c
        grad_c = grad_scores.T @ a
        grad_weights = backward_a(grad_a) + backward_c(grad_c)

        # 5. Move the weights downhill.
        rate = decayed_rate(plan.rate, step, plan.steps)
        adam.step(grad_weights, rate)
        record_step(run, batch, keep, loss, plan)
    return run


def train(
    views: ArrayLike,
    pair_rule: PairRule,
    negative_rule: NegativeRule | None = None,
    *,
    second_views: ArrayLike | None = None,
    layers: Layers | None = None,
    start: Encoder | None = None,
    batch: int = 128,
    steps: int = 400,
    temperature: float = 0.3,
    rate: float = 0.01,
    queue: int = 0,
    momentum: float = 0.99,
    extra: ExtraRule | None = None,
    loss: Loss | None = None,
    after_step: AfterStep | None = None,
    rng: Seed = 0,
) -> Run:
    """Train an encoder on the pairs that the two rules choose. It never sees a label.

    The plain case:

    - `views` has the shape (rows, features), or (versions, rows, features) to use a random version
      of a row each time.
    - `layers` gives the widths of the network's layers, by default (128, 32). "identity" means one
      layer that starts by changing nothing.
    - `start` is a trained encoder to go on from. Training works on a copy of it.
    - `batch` is the number of pairs in each of the `steps`.
    - `temperature` divides the cosines before the loss is taken.
    - `rate` is the first step's learning rate. It then falls in a straight line towards 0.

    Two variants:

    - With a `queue`, that many earlier positives are candidates too. Candidates are then embedded
      by a copy of the encoder, which gets no gradient and follows the encoder with `momentum`.
    - With `second_views`, the positives come from there, through a second, linear encoder. The
      loss then runs both ways.

    Functions that you can add:

    - `extra(anchors, encoder, step, rng)` returns more rows, as candidates for every anchor.
    - `loss(logits, keep)` replaces InfoNCE. It returns each row's loss, and their gradient.
    - `after_step(batch, keep, encoder)` may take notes on each step.
    """
    views = as_views(views, "views")
    rng = as_rng(rng)
    plan = Plan(
        views=views,
        pair_rule=pair_rule,
        negative_rule=negative_rule,
        extra=extra,
        loss=loss or softmax_loss,
        after_step=after_step,
        batch=as_count(batch, "batch", most=MAX_BATCH),
        steps=as_count(steps, "steps", least=0, most=MAX_STEPS),
        temperature=as_number(temperature, "temperature", least=MIN_TEMPERATURE),
        rate=as_number(rate, "rate", least=MIN_RATE, most=MAX_RATE),
        rng=rng,
        rule_rng=rng.spawn(1)[0],
    )
    queue = as_count(queue, "queue", least=0, most=MAX_QUEUE)
    momentum = as_number(momentum, "momentum", least=0, most=1)
    if second_views is not None:
        second_views = as_views(second_views, "second_views")
        _check_second_views(second_views, plan, queue, start)
    if extra is not None:
        require_an_extra_rule(extra)
    if plan.batch == 2:
        refuse_transposed_pairs(pair_rule)

    width = views.shape[2]
    encoder = new_encoder(width, layers, rng) if start is None else copy_of(start, width, layers)
    with one_thread():
        if second_views is not None:
            run = train_two_encoders(encoder, plan, second_views)
        elif queue > 0:
            run = train_with_queue(encoder, plan, queue, momentum)
        else:
            run = train_one_encoder(encoder, plan)

    if plan.steps > 0 and not run.negatives.any():
        raise NoNegatives("no anchor ever had a negative: loosen the negative rule or raise batch")
    return run


def _check_second_views(second_views: Array, plan: Plan, queue: int, start: Encoder | None) -> None:
    """Raise an error if `second_views` does not fit the other options."""
    rows = plan.views.shape[1]
    second_rows = second_views.shape[1]
    if rows != second_rows:
        raise ValueError(f"views has {rows} rows, but second_views {second_rows}")
    if queue > 0 or plan.extra is not None:
        raise ValueError("second_views needs a square matrix, so it cannot go with queue or extra")
    if start is not None:
        raise ValueError("start is one encoder, so it cannot go with second_views, which needs two")
