"""The encoder that a run starts from: a new one, or a copy of a trained one."""

import copy
from collections.abc import Sequence

import numpy as np

from helpers.numerics.arguments import as_count
from helpers.training.encoder import Encoder

Layers = int | Sequence[int] | str  # one width, a width for each layer, or "identity"
DEFAULT_LAYERS = (128, 32)
MAX_WIDTH = 4096


def new_encoder(width: int, layers: Layers | None, rng: np.random.Generator) -> Encoder:
    """An untrained encoder for inputs of `width` numbers."""
    if layers is None:
        layers = DEFAULT_LAYERS
    sizes = (width, *_layer_sizes(width, layers))
    if _is_identity(layers):
        return Encoder(sizes, rng=None)
    return Encoder(sizes, rng)


def copy_of(start: Encoder, width: int, layers: Layers | None) -> Encoder:
    """A copy of `start` to train. It must fit inputs of `width` numbers, and any `layers` given."""
    if not isinstance(start, Encoder):
        raise TypeError("start must be an encoder, such as the .encoder of an earlier run")
    if start.sizes[0] != width:
        raise ValueError(f"start takes inputs of {start.sizes[0]} numbers, but these have {width}")
    if layers is not None and _layer_sizes(width, layers) != start.sizes[1:]:
        raise ValueError(f"start has the layers {start.sizes[1:]}, not {layers!r}")
    return copy.deepcopy(start)


def _is_identity(layers: Layers) -> bool:
    return isinstance(layers, str) and layers == "identity"


def _layer_sizes(width: int, layers: Layers) -> tuple[int, ...]:
    """The width of each layer. The identity is one layer, as wide as the inputs."""
    if _is_identity(layers):
        as_count(width, "the inputs' width, with no layers given,", most=MAX_WIDTH)
        return (width,)
    sizes = tuple(as_count(size, "each layer's size", most=MAX_WIDTH) for size in np.ravel(layers))
    if not sizes:
        raise ValueError("layers is empty: it needs at least the embedding's size")
    return sizes
