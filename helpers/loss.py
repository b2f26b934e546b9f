"""The InfoNCE loss and its gradient.

For one anchor, let s⁺ be its positive's score, s_j its negatives' scores, and t the temperature:

                           exp(s⁺ / t)
    loss = -ln -----------------------------------
               exp(s⁺ / t) + sum of exp(s_j / t)
"""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_count, as_number, as_pairs
from helpers.numerics.blocks import blocks
from helpers.numerics.vectors import split_length, through_unit

MIN_TEMPERATURE = 0.001
MAX_BATCH = 65_536
SCORES_PER_BLOCK = 2**21  # 16 MB, where the largest batch's whole matrix would take 32 GB
# A temperature outside this range magnifies rounding too much for float32.
MIN_FLOAT32_TEMPERATURE = 0.01
MAX_FLOAT32_TEMPERATURE = 1e6


def softmax_loss(
    logits: Array, keep: Array | None = None, targets: Array | None = None
) -> tuple[Array, Array]:
    """Each row's loss, and its gradient for the logits. A logit is a score over the temperature.

    Row i's positive is in column `targets[i]`, by default column i. `keep` is True at the
    negatives to use, by default all of them.
    """
    rows = np.arange(len(logits))
    if targets is None:
        targets = rows
    if keep is not None:
        is_used = keep.copy()
        is_used[rows, targets] = True
        logits = np.where(is_used, logits, -np.inf)  # exp(-inf) is 0, so the others drop out

    # Shifting a row changes none of its probabilities, and this shift keeps exp from overflowing.
    logits = logits - logits.max(axis=1, keepdims=True)
    probabilities = np.exp(logits)
    totals = probabilities.sum(axis=1)
    probabilities /= totals[:, None]
    losses = np.log(totals) - logits[rows, targets]

    # The gradient is each probability, less 1 at the positive. Lesson 1's force is minus this.
    gradient = probabilities
    gradient[rows, targets] -= 1
    return losses, gradient


def info_nce(
    anchors: ArrayLike, positives: ArrayLike, *, temperature: float
) -> tuple[float, Array, Array]:
    """The mean loss over the anchors, then its gradients for the anchors and for the positives.

    Scores are cosines. Row i of `positives` is anchor i's positive, and a negative for every other
    anchor. The gradients are for the vectors as they were given, whatever their lengths.
    """
    temperature = as_number(temperature, "temperature", least=MIN_TEMPERATURE)
    anchors, positives = as_pairs(anchors, positives)
    batch = as_count(len(anchors), "the batch size", most=MAX_BATCH)
    dtype = _working_type(anchors, positives, temperature)
    anchors = anchors.astype(dtype, copy=False)
    positives = positives.astype(dtype, copy=False)

    # `a` and `p` are unit vectors, so their dot products are cosines.
    a, anchor_lengths = split_length(anchors, "anchors")
    p, positive_lengths = split_length(positives, "positives")

    total_loss = 0.0
    grad_a = np.empty_like(a)
    grad_p = np.zeros_like(p)
    for rows in blocks(batch, batch, cells=SCORES_PER_BLOCK):  # a few anchors at a time
        logits = (a[rows] / temperature) @ p.T
        losses, gradient = softmax_loss(logits, targets=np.arange(batch)[rows])
        total_loss += float(losses.sum(dtype=float))
        grad_a[rows] = gradient @ p
        grad_p += gradient.T @ a[rows]

    # The loss is a mean over the batch, and each score was divided by the temperature.
    grad_a /= batch * temperature
    grad_p /= batch * temperature
    # These are gradients for the unit vectors. Pass them back through the division by length.
    grad_anchors = through_unit(grad_a, a, anchor_lengths)
    grad_positives = through_unit(grad_p, p, positive_lengths)
    return total_loss / batch, grad_anchors, grad_positives


def _working_type(anchors: Array, positives: Array, temperature: float) -> np.dtype:
    """The inputs' type of float, unless the temperature is so extreme that it needs float64."""
    if MIN_FLOAT32_TEMPERATURE <= temperature <= MAX_FLOAT32_TEMPERATURE:
        return np.result_type(anchors, positives)
    return np.dtype(np.float64)
