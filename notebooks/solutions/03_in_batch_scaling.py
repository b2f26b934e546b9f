"""Answers to lesson 3. Paste one over its stub to try it."""

import numpy as np


def score_matrix(anchors, positives):
    """3.1: For unit vectors the dot product is the cosine, and one matrix
    product gives every dot product. That single product is why in-batch
    negatives are almost free.
    """
    anchors = anchors / np.linalg.norm(anchors, axis=1, keepdims=True)
    positives = positives / np.linalg.norm(positives, axis=1, keepdims=True)
    return anchors @ positives.T


def largest_batch(budget, bytes_per_score):
    """3.2: Solve (2B)² x bytes <= budget for B, and round down. Because of the
    square root, twice the batch takes four times the memory.
    """
    return int(np.sqrt(budget / bytes_per_score) / 2)


def simclr_loss(first, second, temperature):
    """3.3: Stack the views, so that row i's positive is B columns along,
    wrapping round. Set the diagonal to -inf, whose exp is 0; a score of 0
    would stay in the sum as exp(0) = 1. When all the views are alike the loss
    is ln(2B - 1), which is the chance level.
    """
    views = np.vstack([first, second])
    logits = views @ views.T / temperature
    np.fill_diagonal(logits, -np.inf)
    rows = np.arange(len(views))
    return np.mean(
        np.logaddexp.reduce(logits, axis=1)
        - logits[rows, np.roll(rows, len(first))]
    )


def own_copies(batches, size):
    """3.4: Count before adding, because a step is scored against earlier
    batches. With n items an anchor meets about size / n copies of itself, so a
    queue as long as the data holds about one.
    """
    queue, counts = [], []
    for batch in batches:
        counts.append(sum(queue.count(item) for item in batch))
        queue = [*queue, *batch][-size:]
    return counts


def choose_batch(memory, size, rng):
    """Lab 3.5, one sound idea: start from a random row, and sample the batch
    from its 20 nearest. The rows are then hard negatives for each other, and
    every row still gets its turn.
    """
    nearest = np.argsort(-memory @ memory[rng.integers(len(memory))])[:20]
    return rng.choice(nearest, size, replace=False)
