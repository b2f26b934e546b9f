"""Answers to lesson 2. Paste one over its stub to try it."""

import numpy as np


def count_kinds(label, labels, distances, threshold):
    """2.1: The label alone decides whether a negative is false, at any
    distance. Distance then splits the true negatives into hard and easy.
    """
    false, close = labels == label, distances < threshold
    return false.sum(), (~false & close).sum(), (~false & ~close).sum()


def negatives_needed(scores, temperature, share):
    """2.2: The shares are a softmax of score over temperature. Add them from
    the largest down. Every running total that falls short is one negative
    needed, and one more reaches the share.
    """
    weights = np.exp((np.sort(scores)[::-1] - scores.max()) / temperature)
    return (np.cumsum(weights) / weights.sum() < share).sum() + 1


def flag_suspects(scores, k, cap):
    """2.3: Hide the diagonal with -inf, so that the positive takes none of the
    k places. The top k limits how much one anchor can lose; the cap spares an
    anchor that has no close negative.
    """
    others = np.where(np.eye(len(scores), dtype=bool), -np.inf, scores)
    rank = np.argsort(np.argsort(-others, axis=1), axis=1)
    return (rank < k) & (others > cap)


def mine_with_margin(positive, scores, margin, k):
    """2.4: Subtract a share of the positive's absolute value: 95% of -0.40 is
    -0.38, which lies above the positive. Filter before taking k, or the
    dropped candidates use up the places.
    """
    hardest_first = np.argsort(-scores)
    return hardest_first[
        scores[hardest_first] < positive - margin * abs(positive)
    ][:k]


def choose_negatives(batch):
    """Lab 2.5, one sound idea: a quarter of the batch are classmates, and they
    mostly rank first. So skip the 32 hardest, and keep the rest.
    """
    scores = np.where(batch.others, batch.scores, -np.inf)
    return batch.others & (scores < np.sort(scores, axis=1)[:, [-32]])
