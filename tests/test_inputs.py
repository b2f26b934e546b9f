"""Real inputs give the right answer, and bad ones an error that names the cause."""

import numpy as np
import pytest
from answers import Tensor

import helpers as h

POINTS = np.random.default_rng(0).integers(1, 200, (12, 3))
LABELS = np.arange(12) % 3
POINT_USERS = {
    "hardest_negatives": lambda x: h.hardest_negatives(x, LABELS, k=2)[1],
    "cosine": lambda x: h.hardest_negatives(x, LABELS, metric="cosine")[1],
    "info_nce": lambda x: h.info_nce(x, POINTS[::-1], temperature=0.1)[1],
    "audit": lambda x: h.audit(x, LABELS).threshold,
    "audit_pairs": lambda x: h.audit_pairs(x, POINTS[::-1]).cap,
    "mine_negatives": lambda x: h.mine_negatives(x, POINTS[::-1], corpus=x, k=2),
    "PairedDataset": lambda x: h.PairedDataset(x, POINTS + 9).inputs,
    "Dataset": lambda x: h.Dataset(x, LABELS).inputs,
    "pair_distances": lambda x: h.pair_distances(x, [[0, 1], [5, 2]]),
    "unit": h.unit,
    "principal_plane": h.principal_plane,
    "train": lambda x: h.train(x, first_rows, batch=4, steps=2).losses,
}
LABEL_USERS = {
    "sample_pairs": lambda y: h.sample_pairs(y, 2000, kind="positive", rng=0),
    "hardest_negatives": lambda y: h.hardest_negatives(POINTS, y)[0],
    "audit": lambda y: h.audit(POINTS, y).grey_zone_rate,
    "audit_pairs": lambda y: h.audit_pairs(POINTS, POINTS + 9, labels=y).mined_false_negative_rate,
    "Dataset": lambda y: h.Dataset(POINTS, y).rows,
    "false_negative_rate": h.false_negative_rate,
    "chance_of_false_negative": lambda y: h.chance_of_false_negative(y, 3),
}


def first_rows(size, rng):
    return np.arange(size), np.arange(size) + 1


@pytest.fixture(autouse=True)
def small_samples(monkeypatch):
    """The audits run here hundreds of times, and their precision is tested elsewhere."""
    monkeypatch.setattr("helpers.audits.labelled.PAIRS", 400)
    monkeypatch.setattr("helpers.audits.labelled.ANCHORS_PER_BATCH_SIZE", 128)
    monkeypatch.setattr("helpers.audits.paired.BATCHES", 10)


def pandas():
    return pytest.importorskip("pandas")


def with_value(value):
    points = POINTS.astype(float)
    points[7, 1] = value
    return points


@pytest.mark.parametrize("use", POINT_USERS)
@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.tolist(),
        lambda x: x.astype(np.uint8),
        lambda x: x.astype(np.float16),
        lambda x: x.astype(">f8"),
        lambda x: np.broadcast_to(x.astype(float), x.shape),
        lambda x: np.repeat(x.astype(float), 2, axis=1)[:, ::2],
        lambda x: np.asfortranarray(x, float),
        lambda x: pandas().Series(list(x)),
        Tensor,
        lambda x: list(map(Tensor, x)),
        lambda x: pandas().DataFrame(x, index=range(50, 38, -1)).convert_dtypes(),
    ],
)
def test_points_in_any_form(use, form):
    points, expected = form(POINTS), POINT_USERS[use](POINTS.astype(float))
    np.testing.assert_allclose(POINT_USERS[use](points), expected, rtol=1e-4, atol=1e-7)


@pytest.mark.parametrize("use", POINT_USERS)
@pytest.mark.parametrize("dtype", [np.float32, float])
def test_points_are_left_as_they_were(use, dtype):
    points = POINTS.astype(dtype)
    POINT_USERS[use](points)
    assert np.array_equal(points, POINTS)


@pytest.mark.parametrize("use", LABEL_USERS)
@pytest.mark.parametrize(
    "form",
    [
        lambda y: y.tolist(),
        lambda y: y - 5,
        lambda y: y[:, None],
        lambda y: y[:, None].tolist(),
        lambda y: list(map(Tensor, y)),
        lambda y: list(map(np.array, y)),
        lambda y: y / 2,
        lambda y: y * 10**17,
        lambda y: (y * 127 - 127).astype(np.int8),
        lambda y: y.astype(np.uint64) + np.uint64(2**64 - 3),
        lambda y: [(-1, 2**63, 2**63 + 1)[c] for c in y],
        lambda y: [(1, "1", "nan")[c] for c in y],
        lambda y: np.array(list("abc"))[y],
        lambda y: pandas().Series(np.array(list("abc"))[y], range(50, 38, -1), "category"),
    ],
)
def test_labels_in_any_form(use, form):
    assert np.array_equal(LABEL_USERS[use](form(LABELS)), LABEL_USERS[use](LABELS))


@pytest.mark.parametrize("use", POINT_USERS)
@pytest.mark.parametrize(
    "points, cause",
    [
        (with_value(np.nan), "NaN or infinity in row 7"),
        (with_value(-np.inf), "NaN or infinity in row 7"),
        (np.ma.masked_invalid(with_value(np.nan)), "missing"),
        (POINTS[:, 0], "2-D"),
        (POINTS[:0], "empty"),
        (POINTS + 2**60, "too large"),
        (POINTS * 1j, "real numbers"),
        (POINTS.astype(str), "real numbers"),
        ([[1, 2], [3]], "equally long"),
        (type("Sparse", (), {"toarray": None})(), r"sparse matrix: pass \w+\.toarray"),
    ],
)
def test_bad_points(use, points, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        POINT_USERS[use](points)


@pytest.mark.parametrize("use", LABEL_USERS)
@pytest.mark.parametrize(
    "labels, cause",
    [
        (lambda: np.append(LABELS[1:], np.nan), "missing value.*row 11"),
        (lambda: [*"abcabcabcab", float("nan")], "missing value.*row 11"),
        (lambda: [*"abcabcabcab", None], "missing value.*row 11"),
        (lambda: pandas().Series([*"abcabcabcab", None], dtype="string"), "missing value.*row 11"),
        (lambda: POINTS, "1-D"),
        (lambda: [], "empty"),
    ],
)
def test_bad_labels(use, labels, cause):
    with pytest.raises(ValueError, match=cause):
        LABEL_USERS[use](labels())


def pairs(labels=LABELS, n=5, kind="blind", rng=0):
    return h.sample_pairs(labels, n, kind=kind, rng=rng)


def train(rule=first_rows, negatives=None, **options):
    return h.train(POINTS, rule, negatives, **{"batch": 4, "steps": 3} | options)


REFUSED = [
    (lambda: pairs([1, 1], kind="negative"), "one class"),
    (lambda: pairs([1, 2], kind="positive"), "no class has two"),
    (lambda: pairs([1]), "fewer than two"),
    (lambda: pairs(kind="hard"), "kind must be"),
    (lambda: pairs(n=0), "n must be at least 1"),
    (lambda: pairs(n=2.5), "whole number"),
    (lambda: pairs(n=10**12), "limit"),
    (lambda: pairs(rng=-1), "rng"),
    (lambda: h.hardest_negatives(POINTS, LABELS[1:]), "12 rows, 11 labels"),
    (lambda: h.hardest_negatives(POINTS, LABELS, k=9), "only 8 negatives"),
    (lambda: h.hardest_negatives(POINTS, LABELS, k=0), "k must be at least"),
    (lambda: h.hardest_negatives(POINTS, LABELS * 0), "one class"),
    (lambda: h.hardest_negatives(POINTS, LABELS, metric="dot"), "metric"),
    (lambda: h.hardest_negatives(POINTS * 1e200, LABELS), "rescale"),
    (lambda: h.hardest_negatives([[1], [0]], [0, 1], metric="cosine"), "zero vector in row 1"),
    (lambda: h.hardest_negatives(np.ones((200_001, 1)), np.arange(200_001)), "limit"),
    (lambda: h.hardest_negatives(np.ones((9000, 1)), np.arange(9000), k=8000), "limit"),
    (lambda: h.info_nce(POINTS, POINTS[1:], temperature=1), "differ in shape"),
    (lambda: h.info_nce([[1], [0]], [[1], [1]], temperature=1), "anchors has a zero vector"),
    (lambda: h.info_nce(POINTS, POINTS, temperature=0), "temperature"),
    (lambda: h.info_nce(POINTS, POINTS, temperature=np.nan), "temperature"),
    (lambda: h.info_nce(*np.ones((2, 65_537, 1)), temperature=1), "limit"),
    (lambda: h.audit(POINTS, np.arange(12)), "no class has two"),
    (lambda: h.audit(POINTS, LABELS * 0), "one class"),
    (lambda: h.mine_negatives(POINTS, POINTS, corpus=POINTS[:, :2]), "corpus has 2 columns"),
    (lambda: h.mine_negatives(POINTS, POINTS, margin=-1), "margin"),
    (lambda: h.mine_negatives(POINTS, POINTS, margin=5), "margin .a share"),
    (lambda: h.mine_negatives(POINTS, POINTS, cap=80), "cap .a score by cosine"),
    (lambda: h.mine_negatives(POINTS, POINTS, cap=0.8, metric="euclidean"), "cap .* to 0,"),
    (lambda: h.unit(np.array([[1, 2], [3, 4], np.nan], object)), "row 2 differs"),
    (lambda: h.Digits(3), "two or more"),
    (lambda: h.mine_negatives(POINTS, POINTS, skip=-1), "skip"),
    (lambda: h.audit_pairs(POINTS, POINTS, corpus=POINTS, labels=LABELS), "a corpus would have"),
    (lambda: h.Dataset(POINTS, LABELS, 1), "For a seed, write rng="),
    (lambda: h.PairedDataset(POINTS, np.ones((12, 3))), "to be split"),
    (lambda: h.HouseNumbers(50), "10, 100 or 1000"),
    (lambda: h.pair_distances(POINTS, [[0, -1]]), "rows 0 to 11"),
    (lambda: h.make_clusters(spreads=0), "spreads must be positive"),
    (lambda: h.make_clusters(sizes=[5, 5]), "2 values for 5 centres"),
    (lambda: h.make_clusters(sizes=-1), "sizes must be at least 1"),
    (lambda: h.make_clusters(sizes=10**7), "limit"),
    (lambda: h.overlap_zone(spreads=-1), "spreads must be positive"),
    (lambda: h.chance_of_false_negative(LABELS, 13), "cannot be drawn"),
    (lambda: h.false_negative_rate([1]), "at least 2"),
    (lambda: h.pairs_compared(0), "batch"),
    (lambda: h.Digits(classes=[3]), "two or more"),
    (lambda: h.Measure([]), "empty"),
    (lambda: h.Experiment(h.Club(), first_rows, seeds=[]), "seeds"),
    (lambda: train(lambda size, rng: np.arange(size)), "two arrays of 4"),
    (lambda: train(lambda size, rng: None), "two arrays of 4"),
    (lambda: train(lambda size, rng: ([0, 1, 2, 3], [0, 1, 2, 12])), "rows 0 to 11"),
    (lambda: train(negatives=lambda batch: batch.scores), "True/False"),
    (lambda: train(negatives=lambda batch: batch.scores > 2), "no anchor ever had a negative"),
    (lambda: train(negatives=lambda batch: batch.scores.fill(0)), "read-only"),
    (lambda: train(loss=lambda x, keep: (x[0] * np.nan, x)), "NaN"),
    (lambda: train(loss=lambda x, keep: (x[0], x * np.nan)), "NaN"),
    (lambda: train(loss=lambda x, keep: (x.mean(), x)), "not their mean"),
    (lambda: train(loss=lambda x, keep: (x[0], x[0])), "gradient of shape"),
    (lambda: train(lambda n, rng: pairs(n=n, rng=rng)), r"add \.T"),
    (lambda: train(lambda n, rng: pairs(n=n, rng=rng), batch=2), r"add \.T"),
    (lambda: h.Experiment(h.Club(), first_rows, seeds=3), r"seeds=range\(3\)"),
    (lambda: h.Experiment(h.Club(), first_rows, views=np.eye(34)[1:]), "33 rows.*has 34"),
    (lambda: h.Experiment(h.Club(), first_rows).run("", views=np.eye(35, 34)), "35 rows.*has 34"),
    (lambda: h.error_rates(h.Club(), first_rows, lambda b: b.scores > 0.9), "false_share"),
    (lambda: h.Experiment(POINTS, first_rows), "wrap arrays in Dataset"),
    (lambda: train(batch=1), "no anchor ever had a negative"),
    (lambda: train(temperature=-1), "temperature"),
    (lambda: train(second_views=POINTS[1:]), "second_views 11"),
    (lambda: train(second_views=POINTS, queue=4), "queue"),
    (lambda: train(start=train()), "start must be an encoder"),
    (lambda: train(start=train().encoder, layers=(5, 2)), r"start has the layers \(128, 32\)"),
    (lambda: train(start=train().encoder, second_views=POINTS), "second_views"),
    (lambda: h.train(POINTS[:, :2], first_rows, start=train().encoder), "these have 2"),
    (lambda: train(extra=h.one_of), "with their brackets"),
    (lambda: train(extra=[[1], [2]]), "one_of"),
    (lambda: h.one_of([1, 2, 3]), "a row for each anchor"),
    (lambda: train(extra=h.one_of([[1], [2]])), "table has 2 rows"),
    (lambda: h.downhill(POINTS, POINTS[1:]), "differ in shape"),
    (lambda: h.train_on_labels(POINTS, LABELS[1:]), "12 rows, 11 labels"),
    (lambda: h.train_on_labels(POINTS, LABELS, layers=2), "a number for each class"),
    (lambda: h.Captions().words_of("the digit one"), "a list of captions"),
    (lambda: h.ColouredDigits().views(POINTS), "the functions themselves"),
    (lambda: h.ColouredDigits().views(lambda images, rng: None), "returned nothing"),
    (lambda: h.ColouredDigits().views(lambda images, rng: images[:, 1:]), "keep the shape"),
    (lambda: h.ColouredDigits().labelled_rows(500), "per_digit is 500"),
    (lambda: h.yours_or_ours("1.5", print), "no answer can stand in"),
]


@pytest.mark.parametrize("call, cause", REFUSED)
def test_impossible_requests(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()
