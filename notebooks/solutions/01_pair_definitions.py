"""Answers to lesson 1. Paste one over its stub to try it."""

import numpy as np

from helpers import downhill  # the same as the lesson's


def pick_positive(anchor, candidates):
    """1.1: The cosine is the dot product over both lengths. The anchor's
    length is the same for every candidate, so it cannot change the order. The
    candidates' lengths can: without them, a long vector wins whichever way it
    points.
    """
    return np.argmax(candidates @ anchor / np.linalg.norm(candidates, axis=1))


def info_nce_loss(positive, negatives, temperature):
    """1.1b: The positive's weight is in the sum below the line too, so its
    probability is at most 1 and the loss is never below 0. When all the scores
    are equal the loss is ln(N + 1), for N negatives.
    """
    weights = np.exp(np.append(positive, negatives) / temperature)
    return -np.log(weights[0] / weights.sum())


def possible_positives(labels):
    """1.2: A point's partners are its class, less itself. A class of one
    leaves none, so a loop that samples until it finds a partner for that
    point never stops.
    """
    _, classes, sizes = np.unique(
        labels, return_inverse=True, return_counts=True
    )
    return sizes[classes] - 1


def new_glare(inputs, rng):
    """1.2b: One number for each row, in a column, is added to all ten of that
    row. Two views then differ only in their glare, so they can match only if
    the encoder ignores it. It learns to subtract the other eight numbers from
    x and y.
    """
    return inputs + rng.normal(0, 2, (len(inputs), 1))


def recolour(images, rng):
    """1.2c: The shape (n, 1, 1, 3) gives one number to each channel of each
    image, and NumPy repeats it over the pixels. Two views of an image then
    have unrelated colours, so the encoder must match them by their shape.
    """
    shape = (len(images), 1, 1, 3)
    gain = rng.uniform(0.3, 1.7, shape)
    offset = rng.uniform(-0.3, 0.3, shape)
    return 0.5 + gain * (images - 0.5) + offset


def train_clip(pixels, words, seed, steps):
    """1.2d: This is `train_encoder`, with a matrix for each side. One list of
    rows serves both sides, which is what makes them pairs. Each matrix gets
    its own side's inputs times its own side's moves.
    """
    rng = np.random.default_rng(seed)
    W_image = rng.normal(0, 0.1, (pixels.shape[1], 8))
    W_text = rng.normal(0, 0.1, (words.shape[1], 8))
    for _ in range(steps):
        rows = rng.choice(len(pixels), 64, replace=False)
        images = pixels[rows] @ W_image
        texts = words[rows] @ W_text
        move_images, move_texts, _ = downhill(images, texts)
        W_image += 0.002 * (pixels[rows].T @ move_images)
        W_text += 0.002 * (words[rows].T @ move_texts)
    return W_image, W_text


def window_pairs(document, window):
    """1.3: Look forward only, so that each pair comes once, and stop at the
    document's end. A wider window gives more pairs and more varied ones, and
    more of them span a change of topic.
    """
    return [
        (i, j)
        for i in range(len(document))
        for j in range(i + 1, min(i + window + 1, len(document)))
        if document[i] == document[j]
    ]


def walk_ends(edges, starts, steps, rng):
    """1.4: List each edge both ways and sort by its first node, so that a
    node's neighbours are one stretch of the list. A step picks a place in that
    stretch, for all walks at once. A walk may turn back, and so may end where
    it began.
    """
    both = np.vstack([edges, edges[:, ::-1]])
    sources, targets = both[np.argsort(both[:, 0])].T
    here = starts
    for _ in range(steps):
        stretch = (
            np.searchsorted(sources, here),
            np.searchsorted(sources, here, side="right"),
        )
        here = targets[rng.integers(*stretch)]
    return here


def choose_pairs(clip, time, frames, size, rng):
    """Lab 1.5, one sound idea: a gap of four frames. The digit has moved by
    then, so the encoder learns to ignore position. A third of these pairs
    cross a cut, and that has a cost: the same gap scores higher when it stays
    between cuts.
    """
    rows = rng.choice(
        np.flatnonzero(time + 4 <= time.max()), size, replace=False
    )
    return rows, rows + 4
