import numpy as np
import pytest
from answers import all_distances, assert_hardest

from helpers import hardest_negatives
from helpers.numerics.distances import Space
from helpers.numerics.search import Search, own_class

SHAPES = {
    "plain": lambda x, rng: x,
    "float32": lambda x, rng: x.astype(np.float32),
    "float16": lambda x, rng: x.astype(np.float16),
    "unsigned pixels": lambda x, rng: rng.integers(1, 256, x.shape, np.uint8),
    "far from the origin": lambda x, rng: x + 1e9,
    "far apart clumps": lambda x, rng: x + 1e11 * rng.integers(-3, 4, (len(x), 1)),
    "one outlier": lambda x, rng: np.vstack([x[1:], x[:1] * 1e40]),
    "tiny": lambda x, rng: x * 1e-60,
    "huge": lambda x, rng: x * 1e60,
    "duplicates": lambda x, rng: x[rng.integers(6, size=len(x))],
    "near duplicates": lambda x, rng: x[rng.integers(6, size=len(x))] + 1e-10 * x,
    "all alike": lambda x, rng: np.ones_like(x),
    "ties": lambda x, rng: rng.integers(1, 3, x.shape),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("n, d, k", [(11, 2, 1), (331, 3, 10), (601, 12, 1)])
def test_exact_against_brute_force(shape, metric, n, d, k):
    rng = np.random.default_rng(n)
    points, labels = SHAPES[shape](rng.normal(size=(n, d)), rng), rng.integers(4, size=n)
    assert_hardest(hardest_negatives(points, labels, k=k, metric=metric), points, labels, k, metric)


@pytest.mark.parametrize(
    "labels, k",
    [(np.arange(300), 299), (np.arange(300) == 5, 1), (np.arange(300) % 2, 150), ([0, 1], 1)],
)
def test_every_available_negative_can_be_asked_for(labels, k):
    points = np.random.default_rng(0).normal(size=(len(labels), 3))
    assert_hardest(hardest_negatives(points, labels, k=k), points, labels, k)


@pytest.mark.parametrize("shape", ["plain", "ties", "near duplicates"])
@pytest.mark.parametrize("n, k, classes", [(1501, 15, 3), (1203, 3, 500)])
def test_inputs_large_enough_for_several_blocks(shape, n, k, classes):
    rng = np.random.default_rng(n)
    points, labels = SHAPES[shape](rng.normal(size=(n, 3)), rng), rng.integers(classes, size=n)
    assert_hardest(hardest_negatives(points, labels, k=k), points, labels, k)


@pytest.mark.parametrize("seed", [*range(20), 75, 121, 140])  # the last three need a third look
def test_clumps_within_clumps(seed):
    rng = np.random.default_rng(seed)
    points = sum(
        rng.normal(size=(clumps, 3))[rng.integers(clumps, size=400)] * 10.0 ** rng.integers(-14, 14)
        for clumps in (3, 5, 400)
    )
    labels = rng.integers(3, size=400)
    assert_hardest(hardest_negatives(points, labels, k=2), points, labels, 2)


@pytest.mark.parametrize("shape", SHAPES)
def test_one_set_of_rows_against_another(shape):
    rng = np.random.default_rng(0)
    points, groups = SHAPES[shape](rng.normal(size=(300, 4)), rng), rng.integers(5, size=300)
    groups[:20] = 9  # these queries skip nothing
    line = 90 + np.argsort(groups[90:])
    points[90:], groups[90:] = points[line], groups[line]
    spaces = Space(points[:90], "euclidean"), Space(points[90:], "euclidean")
    search = Search(*spaces, 4, stretch=own_class(groups[:90], groups[90:])).run()
    found, squares = search.found, search.squares
    truth = np.where(groups[:, None] == groups, np.inf, all_distances(points))[:90, 90:]
    np.testing.assert_allclose(np.sqrt(squares), np.sort(truth)[:, :4], rtol=1e-9)
    np.testing.assert_allclose(np.take_along_axis(truth, found, 1), np.sqrt(squares), rtol=1e-9)


def test_a_list_that_runs_out_of_rows_ends_in_infinity():
    rows = Space(np.arange(4.0)[:, None], "euclidean")
    search = Search(rows.take([0]), rows, 2, stretch=np.array([[0, 3]])).run()
    assert search.squares.tolist() == [[9, np.inf]]
