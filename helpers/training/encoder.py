"""A small ReLU network whose outputs have length 1, and the Adam optimiser that trains it."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from helpers.numerics.arguments import Array, ArrayLike, as_array
from helpers.numerics.vectors import split_length, through_unit
from helpers.training.divergence import blew_up

# Takes the loss's gradient for the embeddings, and returns its gradient for the weights.
Backward = Callable[[Array], Array]

BIAS_SPREAD = 0.01  # the first biases are not quite 0, so that a blank input has a direction
MAX_SQUARED_GRADIENT = 1e300  # Adam squares the gradient, and floats end near 1e308
IF_NOT_THE_RATE = "If it is already low, or fixed, use smaller inputs or fewer layers."


class Encoder:
    """Call it on rows of inputs to get their embeddings.

    `sizes` gives the width of the inputs, and then of each layer. The weights start at random.
    If `rng` is None, each matrix starts as the identity instead, and the biases stay at 0.
    All the matrices and biases are stored in one flat array, `weights`.
    """

    def __init__(self, sizes: Sequence[int], rng: np.random.Generator | None) -> None:
        self.sizes = tuple(sizes)
        self.has_bias = rng is not None
        self.weights = np.zeros(sum((n_in + 1) * n_out for n_in, n_out in pairwise(sizes)))
        for matrix, bias in self.layers():
            if rng is None:
                np.fill_diagonal(matrix, 1)
            else:
                # With this spread, a ReLU layer's outputs are about as large as its inputs.
                spread = np.sqrt(2 / len(matrix))
                matrix[:] = rng.normal(0, spread, size=matrix.shape)
                bias[:] = rng.normal(0, BIAS_SPREAD, size=bias.shape)

    def layers(self) -> list[tuple[Array, Array]]:
        """Each layer's matrix and bias. They share their memory with `weights`."""
        layers = []
        start = 0
        for n_in, n_out in pairwise(self.sizes):
            matrix_end = start + n_in * n_out
            bias_end = matrix_end + n_out
            matrix = self.weights[start:matrix_end].reshape(n_in, n_out)
            bias = self.weights[matrix_end:bias_end]
            layers.append((matrix, bias))
            start = bias_end
        return layers

    def __call__(self, inputs: ArrayLike) -> Array:
        inputs = as_array(inputs, "inputs", 2)
        if inputs.shape[1] != self.sizes[0]:
            raise ValueError(f"inputs must have {self.sizes[0]} columns, not {inputs.shape[1]}")
        embeddings, _ = self.forward(inputs)
        return embeddings

    @np.errstate(over="ignore", invalid="ignore")  # an overflow is reported in words instead
    def forward(self, inputs: Array) -> tuple[Array, Backward]:
        """The embeddings, and a function that turns their gradient into the weights' gradient."""
        layers = self.layers()
        layer_inputs = [inputs]
        for matrix, bias in layers[:-1]:
            hidden = np.maximum(layer_inputs[-1] @ matrix + bias, 0)
            layer_inputs.append(hidden)
        matrix, bias = layers[-1]
        outputs = layer_inputs[-1] @ matrix + bias  # the last layer has no ReLU
        if not np.isfinite(outputs).all():
            raise blew_up(IF_NOT_THE_RATE)
        embeddings, lengths = split_length(outputs, "the encoder's output")

        def backward(grad_embeddings: Array) -> Array:
            grad_outputs = through_unit(grad_embeddings, embeddings, lengths)
            return self._backpropagate(grad_outputs, layers, layer_inputs)

        return embeddings, backward

    @np.errstate(over="ignore", invalid="ignore")
    def _backpropagate(
        self, gradient: Array, layers: list[tuple[Array, Array]], layer_inputs: list[Array]
    ) -> Array:
        """Pass the outputs' gradient back through the layers, to get one for each weight."""
        parts: list[Array] = []  # in the same order as in `weights`
        for i in reversed(range(len(layers))):
            matrix, bias = layers[i]
            grad_matrix = layer_inputs[i].T @ gradient
            grad_bias = gradient.sum(axis=0) if self.has_bias else np.zeros_like(bias)
            parts = [grad_matrix.ravel(), grad_bias, *parts]
            if i > 0:
                gradient = gradient @ matrix.T
                gradient *= layer_inputs[i] > 0  # a ReLU that gave 0 passes no gradient back

        grad_weights = np.concatenate(parts)
        is_usable = grad_weights @ grad_weights < MAX_SQUARED_GRADIENT  # False for NaN too
        if not is_usable:
            raise blew_up(IF_NOT_THE_RATE)
        return grad_weights


class Adam:
    """Updates one flat array of weights in place (Kingma and Ba, 2015, algorithm 1).

    It keeps running averages of each weight's gradient and of that gradient's square. A weight
    moves by the first average over the root of the second, so the gradient's scale does not matter.
    The constants are the paper's.
    """

    def __init__(self, weights: Array) -> None:
        self.weights = weights
        self.steps = 0
        self.mean = np.zeros_like(weights)
        self.mean_square = np.zeros_like(weights)

    def step(self, gradient: Array, rate: float) -> None:
        self.steps += 1
        self.mean *= 0.9
        self.mean += 0.1 * gradient
        self.mean_square *= 0.999
        self.mean_square += 0.001 * gradient**2

        # Both averages started at 0, which makes them too small by these factors.
        mean = self.mean / (1 - 0.9**self.steps)
        mean_square = self.mean_square / (1 - 0.999**self.steps)
        self.weights -= rate * mean / (np.sqrt(mean_square) + 1e-8)


def decayed_rate(first_rate: float, step: int, steps: int) -> float:
    """The learning rate at a step. It falls in a straight line from `first_rate` towards 0."""
    return first_rate * (1 - step / steps)
