"""Principal components, to draw embeddings with."""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_array, as_count


def principal_plane(embeddings: ArrayLike) -> Array:
    """The embeddings seen along their two directions of greatest variance, for drawing."""
    embeddings = as_array(embeddings, "embeddings", 2)
    as_count(embeddings.shape[1], "the number of columns", least=2, most=4096)
    centred = embeddings - embeddings.mean(axis=0, dtype=float)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    return centred @ (axes * np.sign(axes[np.abs(axes).argmax(axis=0), [0, 1]]))
