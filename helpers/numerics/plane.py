"""Principal components, to draw embeddings with."""

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_array, as_count

MAX_COLUMNS = 4096  # the time to find the eigenvectors grows with the cube of this


def principal_plane(embeddings: ArrayLike) -> Array:
    """The embeddings seen along their two directions of greatest variance, for drawing."""
    embeddings = as_array(embeddings, "embeddings", 2)
    as_count(embeddings.shape[1], "the number of columns", least=2, most=MAX_COLUMNS)
    centred = embeddings - embeddings.mean(axis=0, dtype=float)

    # `eigh` gives the directions as columns, from the least variance to the greatest.
    _, directions = np.linalg.eigh(centred.T @ centred)
    greatest_first = directions[:, ::-1]
    axes = greatest_first[:, :2]

    # An eigenvector's sign is arbitrary. Make each one's largest entry positive, so that the
    # picture is not mirrored on another computer.
    largest_entries = [axis[np.abs(axis).argmax()] for axis in axes.T]
    return centred @ (axes * np.sign(largest_entries))
