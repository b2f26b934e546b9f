"""A small ReLU network with unit-length output, and the Adam optimiser."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_array
from helpers.numerics.vectors import split_length, through_unit


class Encoder:
    """Call it on rows of inputs to get their embeddings. `weights` is one flat array.

    It starts at random. With no `rng` it starts as the identity, and has no bias.
    """

    def __init__(self, sizes: Sequence[int], rng: np.random.Generator | None) -> None:
        self.sizes, self.biased = tuple(sizes), rng is not None
        self.weights = np.zeros(sum((m + 1) * n for m, n in pairwise(sizes)))
        for matrix, bias in self.layers():
            if rng is None:
                np.fill_diagonal(matrix, 1)
            else:
                matrix[:] = rng.normal(0, np.sqrt(2 / len(matrix)), matrix.shape)
                bias[:] = rng.normal(0, 0.01, bias.shape)  # so that a blank input has a direction

    def layers(self) -> list[tuple[Array, Array]]:
        """Each layer's matrix and bias, which share their memory with `weights`."""
        layers, start = [], 0
        for m, n in pairwise(self.sizes):
            block = self.weights[start : start + (m + 1) * n].reshape(m + 1, n)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def __call__(self, inputs: ArrayLike) -> Array:
        inputs = as_array(inputs, "inputs", 2)
        if inputs.shape[1] != self.sizes[0]:
            raise ValueError(f"inputs must have {self.sizes[0]} columns, not {inputs.shape[1]}")
        return self.forward(inputs)[0]

    def forward(self, inputs: Array) -> tuple[Array, Callable[[Array], Array]]:
        """The embeddings, and a function from their gradient to the weights' gradient."""
        layers, x = self.layers(), [inputs]  # x[i] is what layer i takes in
        for matrix, bias in layers[:-1]:
            x.append(np.maximum(x[-1] @ matrix + bias, 0))
        matrix, bias = layers[-1]
        embeddings, lengths = split_length(x[-1] @ matrix + bias, "the encoder's output")

        def backward(gradient: Array) -> Array:
            gradient = through_unit(gradient, embeddings, lengths)
            parts: list[Array] = []
            for i in reversed(range(len(layers))):
                parts = [x[i].T @ gradient, gradient.sum(axis=0) * self.biased, *parts]
                if i > 0:
                    gradient = gradient @ layers[i][0].T * (x[i] > 0)
            return np.concatenate(parts, axis=None)

        return embeddings, backward


class Adam:
    """Updates one flat array of weights in place (Kingma and Ba, 2015, algorithm 1)."""

    def __init__(self, weights: Array) -> None:
        self.weights, self.t = weights, 0
        self.m, self.v = np.zeros_like(weights), np.zeros_like(weights)

    def step(self, gradient: Array, rate: float) -> None:
        self.t += 1
        self.m = 0.9 * self.m + 0.1 * gradient
        self.v = 0.999 * self.v + 0.001 * gradient**2
        # Both averages start at zero, which makes them too small by these factors.
        m, v = self.m / (1 - 0.9**self.t), self.v / (1 - 0.999**self.t)
        self.weights -= rate * m / (np.sqrt(v) + 1e-8)
