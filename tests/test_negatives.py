"""`hardest_negatives` and the exact search behind it, against brute force."""

import numpy as np
import pytest
from answers import all_distances, assert_hardest

from helpers import hardest_negatives
from helpers.numerics.distances import Space
from helpers.numerics.search import Search, class_ranges, run_together
from helpers.numerics.smallest import smallest_columns

# Each of these turns ordinary random points into points that are awkward in one way.
KINDS = {
    "plain": lambda x, rng: x,
    "float32": lambda x, rng: x.astype(np.float32),
    "float16": lambda x, rng: x.astype(np.float16),
    "unsigned pixels": lambda x, rng: rng.integers(1, 256, size=x.shape, dtype=np.uint8),
    "far from the origin": lambda x, rng: x + 1e9,
    "far apart clumps": lambda x, rng: x + 1e11 * rng.integers(-3, 4, size=(len(x), 1)),
    "one outlier": lambda x, rng: np.vstack([x[1:], x[:1] * 1e40]),
    "tiny": lambda x, rng: x * 1e-60,
    "huge": lambda x, rng: x * 1e60,
    "duplicates": lambda x, rng: x[rng.integers(6, size=len(x))],
    "near duplicates": lambda x, rng: x[rng.integers(6, size=len(x))] + 1e-10 * x,
    "all alike": lambda x, rng: np.ones_like(x),
    "ties": lambda x, rng: rng.integers(1, 3, size=x.shape),
}


def make_points(kind, count, width, rng):
    ordinary_points = rng.normal(size=(count, width))
    return KINDS[kind](ordinary_points, rng)


def assert_matches_brute_force(points, labels, k, metric="euclidean"):
    result = hardest_negatives(points, labels, k=k, metric=metric)
    assert_hardest(result, points, labels, k, metric)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("count, width, k", [(11, 2, 1), (331, 3, 10), (601, 12, 1)])
def test_exact_against_brute_force(kind, metric, count, width, k):
    rng = np.random.default_rng(count)
    points = make_points(kind, count, width, rng)
    labels = rng.integers(4, size=count)
    assert_matches_brute_force(points, labels, k, metric)


@pytest.mark.parametrize(
    "labels, k",
    [
        pytest.param(np.arange(300), 299, id="a class for each point"),
        pytest.param(np.arange(300) == 5, 1, id="one odd point"),
        pytest.param(np.arange(300) % 2, 150, id="two equal classes"),
        pytest.param([0, 1], 1, id="two points"),
    ],
)
def test_every_available_negative_can_be_asked_for(labels, k):
    points = np.random.default_rng(0).normal(size=(len(labels), 3))
    assert_matches_brute_force(points, labels, k)


@pytest.mark.parametrize("kind", ["plain", "ties", "near duplicates"])
@pytest.mark.parametrize("count, k, classes", [(1501, 15, 3), (1203, 3, 500)])
def test_inputs_large_enough_for_several_blocks(kind, count, k, classes):
    rng = np.random.default_rng(count)
    points = make_points(kind, count, width=3, rng=rng)
    labels = rng.integers(classes, size=count)
    assert_matches_brute_force(points, labels, k)


SEEDS_THAT_NEED_A_THIRD_SEARCH = [75, 121, 140]


@pytest.mark.parametrize("seed", [*range(20), *SEEDS_THAT_NEED_A_THIRD_SEARCH])
def test_clumps_within_clumps(seed):
    rng = np.random.default_rng(seed)
    points = np.zeros((400, 3))
    for clump_count in (3, 5, 400):
        centres = rng.normal(size=(clump_count, 3))
        clump_of_point = rng.integers(clump_count, size=400)
        scale = 10.0 ** rng.integers(-14, 14)
        points += centres[clump_of_point] * scale
    labels = rng.integers(3, size=400)
    assert_matches_brute_force(points, labels, k=2)


@pytest.mark.parametrize("kind", KINDS)
def test_one_set_of_rows_against_another(kind):
    rng = np.random.default_rng(0)
    points = make_points(kind, count=300, width=4, rng=rng)
    queries, rows = np.split(points, [90])
    query_classes = rng.integers(5, size=len(queries))
    query_classes[:20] = 9  # No row has this class, so these queries leave nothing out.
    row_classes = np.sort(rng.integers(5, size=len(rows)))

    search = Search(
        queries=Space(queries, "euclidean"),
        rows=Space(rows, "euclidean"),
        k=4,
        excluded_ranges=class_ranges(query_classes, row_classes),
    ).run()

    expected = all_distances(points)[:90, 90:]
    expected[query_classes[:, None] == row_classes] = np.inf
    distances = np.sqrt(search.squares)
    np.testing.assert_allclose(distances, np.sort(expected, axis=1)[:, :4], rtol=1e-9)
    to_found_rows = np.take_along_axis(expected, search.found, axis=1)
    np.testing.assert_allclose(distances, to_found_rows, rtol=1e-9)


def search_from_zero(k, **options):
    """Return a search from the point 0 among the points 0, 1, 2, 3 and 4 on a line."""
    rows = Space(np.arange(5.0)[:, None], "euclidean")
    return Search(queries=rows.take([0]), rows=rows, k=k, **options)


def test_a_list_that_runs_out_of_rows_ends_in_infinity():
    search = search_from_zero(k=2, excluded_ranges=np.array([[0, 4]])).run()
    assert search.squares.tolist() == [[16, np.inf]]


def test_excluded_pairs_are_left_out():
    search = search_from_zero(k=2, excluded_pairs=np.array([[0, 0], [0, 2]])).run()
    assert search.found.tolist() == [[1, 3]]


def test_a_row_exactly_at_the_floor_is_left_out():
    search = search_from_zero(k=2, floor=np.array([2.0**2])).run()
    assert search.found.tolist() == [[3, 4]]


def test_searches_that_run_together_each_count_the_further_rows_that_their_floor_hides():
    lower = search_from_zero(k=1, floor=np.array([1.5**2]))
    higher = search_from_zero(k=1, floor=np.array([2.5**2]))
    run_together([lower, higher])
    assert lower.found.item() == 2
    assert lower.hidden_by_floor.item() == 2
    assert higher.found.item() == 3
    assert higher.hidden_by_floor.item() == 1


@pytest.mark.parametrize("width", [3, 64, 1009])
def test_the_smallest_columns_are_those_that_a_full_sort_finds(width):
    matrix = np.random.default_rng(0).normal(size=(200, width))
    expected = np.argsort(matrix, axis=1)[:, :5]
    np.testing.assert_array_equal(smallest_columns(matrix, 5), expected)
