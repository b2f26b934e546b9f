import math

import numpy as np
import pytest
from answers import finite_differences, loop_loss, row_loss

from helpers import info_nce
from helpers.loss import softmax_loss


@pytest.mark.parametrize("temperature", [0.001, 0.01, 0.034, 0.3, 1000])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble, np.int8])
def test_loss_and_gradients_at_any_temperature_and_type(temperature, dtype):
    a, p = (20 * np.random.default_rng(0).normal(size=(2, 6, 4))).astype(dtype)
    loss, grad_a, grad_p = info_nce(a, p, temperature=temperature)
    assert loss == pytest.approx(loop_loss(a, p, temperature), rel=1e-5)
    for gradient, slopes in [
        (grad_a, finite_differences(lambda x: loop_loss(x, p, temperature), a, 1e-4)),
        (grad_p, finite_differences(lambda x: loop_loss(a, x, temperature), p, 1e-4)),
    ]:
        np.testing.assert_allclose(gradient, slopes, atol=1e-4 * np.abs(slopes).max())


def test_closed_forms():
    assert info_nce(np.eye(4), np.eye(4), temperature=1)[0] == pytest.approx(math.log1p(3 / math.e))
    assert info_nce(np.ones((7, 3)), np.ones((7, 3)), temperature=0.001)[0] == pytest.approx(
        math.log(7)
    )
    loss, grad_a, grad_p = info_nce([[1, 2]], [[3, -1]], temperature=0.1)
    assert info_nce(*np.ones((2, 3, 2), "f"), temperature=1e300)[0] == pytest.approx(math.log(3))
    assert loss == 0 and not grad_a.any() and not grad_p.any()


@pytest.mark.parametrize("scale, dtype", [(1e25, "f"), (1e-25, "f"), (1e200, "d"), (1e-200, "d")])
def test_length_does_not_matter(scale, dtype):
    a, p = np.random.default_rng(0).normal(size=(2, 5, 3))
    loss, gradient, _ = info_nce(a, p, temperature=0.2)
    scaled = info_nce((a * scale).astype(dtype), p.astype(dtype), temperature=0.2)
    assert scaled[0] == pytest.approx(loss, rel=1e-5)
    np.testing.assert_allclose(scaled[1] * scale, gradient, atol=1e-5)


@pytest.mark.parametrize("temperature", [0.005, 0.2])
def test_a_batch_of_several_blocks(temperature):
    def whole(a, p):
        a, p = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (a, p))
        logits = a @ p.T / temperature
        return np.mean(np.logaddexp.reduce(logits, axis=1) - logits.diagonal())

    a, p, da, dp = np.random.default_rng(0).normal(size=(4, 1501, 5))
    loss, grad_a, grad_p = info_nce(a, p, temperature=temperature)
    slope = finite_differences(lambda h: whole(a + h * da, p + h * dp), 0.0)
    assert loss == pytest.approx(whole(a, p))
    assert (grad_a * da).sum() + (grad_p * dp).sum() == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("size", [5, 1000])
def test_masked_rows_with_extra_columns(size):
    rng = np.random.default_rng(0)
    logits, keep = rng.uniform(-size, size, (4, 9)), rng.random((4, 9)) < 0.5
    keep[2] = False

    def expected(logits):
        negatives = keep & ~np.eye(4, 9, dtype=bool)
        return [row_loss([row[i], *row[negatives[i]]], 0) for i, row in enumerate(logits)]

    losses, gradient = softmax_loss(logits, keep)
    np.testing.assert_allclose(losses, expected(logits), atol=1e-12)
    np.testing.assert_allclose(
        gradient, finite_differences(lambda x: sum(expected(x)), logits), atol=1e-6
    )
    assert losses[2] == 0 and not gradient[2].any()
