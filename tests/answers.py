"""Slow, plain, independent answers to test the helpers against."""

import math

import numpy as np


def all_distances(points, metric="euclidean"):
    points = np.asarray(points, float)
    if metric == "cosine":
        lengths = np.array([math.hypot(*point) for point in points])
        return 1 - points @ points.T / np.outer(lengths, lengths)
    return np.array([np.sqrt(((points - point) ** 2).sum(axis=1)) for point in points])


def assert_hardest(result, points, labels, k, metric="euclidean"):
    indices, distances = result
    labels = np.asarray(labels)
    truth = np.where(labels[:, None] == labels, np.inf, all_distances(points, metric))
    close = {"rtol": 1e-9, "atol": 1e-12 if metric == "cosine" else 0}
    np.testing.assert_allclose(distances, np.sort(truth, axis=1)[:, :k], **close)
    np.testing.assert_allclose(np.take_along_axis(truth, indices, axis=1), distances, **close)
    assert all(len(set(row)) == k for row in indices.tolist())


def row_loss(logits, positive):
    top = max(logits)
    return top + math.log(math.fsum(math.exp(logit - top) for logit in logits)) - logits[positive]


def loop_loss(anchors, positives, temperature):
    anchors, positives = np.asarray(anchors, float), np.asarray(positives, float)
    rows = [[a @ p / math.hypot(*a) / math.hypot(*p) for p in positives] for a in anchors]
    return np.mean([row_loss([s / temperature for s in row], i) for i, row in enumerate(rows)])


def finite_differences(function, at, step=1e-6):
    at, slopes = np.array(at, float), np.zeros(np.shape(at))
    for place in np.ndindex(at.shape):
        nudge = np.zeros(at.shape)
        nudge[place] = step
        slopes[place] = (function(at + nudge) - function(at - nudge)) / (2 * step)
    return slopes


class Tensor:
    """What matters of a bfloat16 tensor that needs a gradient. tests/libraries has real ones."""

    dtype = "torch.bfloat16"

    def __init__(self, values):
        self.detach = self.cpu = lambda: self
        self.float = lambda: np.array(values, float)

    detach = None

    def __array__(self, *_, **__):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad")


def searches(anchors, positives, corpus, metric):
    """For each distinct anchor's first row: its positives' scores, and (score, row) of the rest."""
    anchors, positives, corpus = ([*map(tuple, x.tolist())] for x in (anchors, positives, corpus))

    def score(a, b):
        return (
            np.dot(a, b) / math.hypot(*a) / math.hypot(*b)
            if metric == "cosine"
            else -math.dist(a, b)
        )

    found, first_row = {}, {item: corpus.index(item) for item in set(corpus)}
    for anchor in dict.fromkeys(anchors):
        own = {p for a, p in zip(anchors, positives) if a == anchor}
        rest = [(score(anchor, c), row) for c, row in first_row.items() if c not in {anchor, *own}]
        found[anchors.index(anchor)] = [score(anchor, p) for p in own], sorted(rest, reverse=True)
    return found
