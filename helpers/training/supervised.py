"""The baseline with no pairs: the same network, trained as a classifier."""

import numpy as np

from helpers.loss import softmax_loss
from helpers.numerics.arguments import ArrayLike, Seed, as_classes, as_count, as_rng
from helpers.numerics.blocks import one_thread
from helpers.training.encoder import Adam, Encoder, decayed_rate
from helpers.training.starts import Layers, new_encoder
from helpers.training.trainer import MAX_STEPS
from helpers.training.views import as_views, pick_views

BATCH = 128
RATE = 0.01
TEMPERATURE = 0.1


def train_on_labels(
    views: ArrayLike,
    labels: ArrayLike,
    *,
    layers: Layers = (64, 32),
    steps: int = 200,
    rng: Seed = 0,
) -> Encoder:
    """An encoder trained by cross-entropy. Number c of an embedding is its score for class c.

    `views` and `layers` are as for `train`. Classes are numbered in sorted order.
    """
    views = as_views(views, "views")
    _, n_rows, width = views.shape
    classes, class_names = as_classes(labels, n_rows)
    n_classes = as_count(len(class_names), "the number of classes", least=2)
    steps = as_count(steps, "steps", least=0, most=MAX_STEPS)
    rng = as_rng(rng)
    encoder = new_encoder(width, layers, rng)
    as_count(encoder.sizes[-1], "the last layer, with a number for each class,", least=n_classes)

    batch = min(BATCH, n_rows)
    adam = Adam(encoder.weights)
    with one_thread():
        for step in range(steps):
            rows = rng.choice(n_rows, batch, replace=False)
            embeddings, backward = encoder.forward(pick_views(views, rows, rng))
            logits = embeddings[:, :n_classes] / TEMPERATURE
            _, grad_logits = softmax_loss(logits, targets=classes[rows])

            # An embedding's further numbers stand for no class, so their gradient is 0.
            grad_embeddings = np.zeros_like(embeddings)
            grad_embeddings[:, :n_classes] = grad_logits / (batch * TEMPERATURE)
            rate = decayed_rate(RATE, step, steps)
            adam.step(backward(grad_embeddings), rate)
    return encoder
