import numpy as np
import pytest
from answers import finite_differences, row_loss
from threadpoolctl import threadpool_info, threadpool_limits

from helpers import (
    Club,
    Dataset,
    Digits,
    Experiment,
    HouseNumbers,
    Measure,
    downhill,
    error_rates,
    info_nce,
    move_points,
    one_of,
    train,
    train_on_labels,
)
from helpers.domains.dataset import Exam
from helpers.training.encoder import Adam
from helpers.training.scores import score

INPUTS, WORDS = np.random.default_rng(0).normal(size=(2, 10, 3))
SMALL = {"layers": (5, 3), "batch": 4}


def next_row(size, rng):
    rows = rng.choice(9, size, replace=False)
    return rows, rows + 1


@pytest.mark.parametrize("options", [{}, {"second_views": WORDS}, {"queue": 6}], ids=str)
def test_the_gradient_that_reaches_adam_is_the_losss(monkeypatch, options):
    """Adam only takes notes, so the weights stay put and the last step can be redone by hand."""
    gradients, batches = {}, []
    monkeypatch.setattr(Adam, "step", lambda self, g, rate: gradients.update({id(self.weights): g}))

    def some(batch):
        batches.append((batch, batch.rng.random(batch.scores.shape) < 0.7))
        return batches[-1][1]

    run = train(INPUTS, next_row, some, steps=3, **SMALL, **options)
    batch, keep = batches[-1]
    keep = keep & batch.others
    assert batch.scores.shape == (4, 4 + options.get("queue", 0))

    def loss(encoder, weights):
        saved, encoder.weights[:] = encoder.weights.copy(), weights
        keys = run.second_encoder(options.get("second_views", INPUTS)[batch.candidates])
        logits = run.encoder(INPUTS[batch.anchors]) @ keys.T / 0.3
        encoder.weights[:] = saved
        ways = [(logits, keep)] + [(logits.T, keep.T)] * ("second_views" in options)
        return np.mean([row_loss([x[i, i], *x[i, k[i]]], 0) for x, k in ways for i in range(4)])

    trained = {run.encoder, run.second_encoder} if "queue" not in options else {run.encoder}
    assert len(gradients) == len(trained)
    for encoder in trained:
        assert run.losses[-1] == pytest.approx(loss(encoder, encoder.weights))
        slopes = finite_differences(lambda w, e=encoder: loss(e, w), encoder.weights)
        np.testing.assert_allclose(gradients[id(encoder.weights)], slopes, atol=1e-6)


def test_adam_follows_the_published_update():
    weights, expected, m, v = np.zeros(3), np.zeros(3), 0, 0
    adam = Adam(weights)
    for t, g in enumerate(np.random.default_rng(0).normal(size=(9, 3)), 1):
        adam.step(g.copy(), 0.1)
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g**2
        expected -= 0.1 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
    np.testing.assert_allclose(weights, expected)


def test_the_queue_is_first_in_first_out_and_the_key_encoder_trails():
    seen = []
    train(INPUTS, next_row, lambda b: seen.append(b) or b.others, steps=4, queue=6, **SMALL)
    newest_first = np.concatenate([batch.anchors + 1 for batch in reversed(seen)])
    assert seen[-1].candidates.tolist() == newest_first[:10].tolist()
    start = train(INPUTS, next_row, steps=0, **SMALL).encoder.weights
    run = train(INPUTS, next_row, steps=1, queue=6, momentum=0.9, **SMALL)
    np.testing.assert_allclose(run.second_encoder.weights, 0.9 * start + 0.1 * run.encoder.weights)


def test_the_trainer_and_info_nce_agree():
    encoder = train(INPUTS, next_row, steps=0, **SMALL).encoder
    run = train(INPUTS, lambda size, rng: ([0, 1, 2, 3], [4, 5, 6, 7]), steps=1, **SMALL)
    expected = info_nce(encoder(INPUTS[:4]), encoder(INPUTS[4:8]), temperature=0.3)[0]
    assert run.losses[0] == pytest.approx(expected)


def test_an_interrupted_run_leaves_nothing_behind():
    experiment = Experiment(Club(), next_row, seeds=[1, 2], steps=20, **SMALL)
    before = experiment.run("before")

    def interrupt(*_, **__):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        experiment.run("interrupted", temperature=5, after_step=interrupt)
    assert np.array_equal(experiment.run("after").runs[1].losses, before.runs[1].losses)


def test_training_uses_one_thread_and_gives_the_others_back():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, during = threads(), []
        train(INPUTS, next_row, lambda b: during.append(threads()) or b.others, steps=1, **SMALL)
        assert during == [{1} if before else set()] and threads() == before


def test_scores_against_loops():
    rng = np.random.default_rng(0)
    known_labels, labels = np.arange(12) % 2, np.arange(40) % 2
    known, held = (rng.normal(size=(len(y), 3)) + y[:, None] for y in (known_labels, labels))
    scores = score(np.asarray, Exam(known, known_labels, held, labels, shots=6), 0)[0]
    known, held = (x / np.linalg.norm(x, axis=1, keepdims=True) for x in (known, held))
    centres = [known[known_labels == c].mean(axis=0) for c in (0, 1)]
    by_centre = [np.argmax([x @ c / np.linalg.norm(c) for c in centres]) for x in held]
    by_vote = [known_labels[np.argsort(-known @ x)[:5]].sum() >= 3 for x in held]
    gaps = [(labels[i] == labels[j], 1 - held[i] @ held[j]) for i in range(40) for j in range(i)]
    spreads = [np.mean([gap for same, gap in gaps if same == kind]) for kind in (True, False)]
    accuracies = [100 * np.mean(guess == labels) for guess in (by_centre, by_vote)]
    assert list(scores.values()) == pytest.approx((*accuracies, *spreads))


def test_a_measure_prints_its_mean_and_sample_deviation():
    assert f"{Measure([1, 2, 3]):.2f} and {Measure([4])}" == "2.00 ± 1.00 and 4.0"
    specs = ">12.1f", "12", "*<12.0f", "+.2f", ">8.1f"
    expected = ["  84.7 ± 0.8", "  84.7 ± 0.8", "85 ± 1******", "+84.70 ± 0.85", "84.7 ± 0.8"]
    assert [format(Measure([85.3, 84.1]), spec) for spec in specs] == expected


def test_one_number_is_one_layer_and_classes_may_be_a_set():
    assert train(INPUTS, next_row, layers=32, batch=4, steps=1).encoder.sizes == (3, 32)
    assert np.array_equal(Digits({0, 1, 2}).inputs, Digits([0, 1, 2]).inputs)


def test_a_result_knows_the_false_share_that_training_met():
    club, met = Club(), []

    def hardest(batch):
        keep = batch.others & (batch.scores > 0.5)
        met.extend((club.labels[batch.anchors, None] == club.labels[batch.candidates])[keep])
        return keep

    experiment = Experiment(club, next_row, seeds=[0], steps=20, **SMALL)
    assert experiment.run("", negative_rule=hardest).false_share.mean == 100 * sum(met) / len(met)


def test_negatives_are_ranked_on_the_results_own_views_and_towers():
    club, (views, second) = Club(), np.random.default_rng(0).normal(size=(2, 34, 34))
    experiment = Experiment(club, next_row, seeds=[3], steps=5, **SMALL)
    result = experiment.run("", views=views, second_views=second)
    (anchors,), (negatives,), (cosines,) = experiment.rank_negatives(result)
    scores = result.runs[0].encoder(views) @ result.runs[0].second_encoder(second).T
    np.testing.assert_allclose(cosines, scores[anchors[:, None], negatives])
    assert (np.diff(cosines) <= 0).all() and (negatives != anchors[:, None]).all()


def test_error_rates_takes_a_rule_that_draws_at_random():
    def some(batch):
        return batch.rng.random(batch.scores.shape) < 0.3

    rates = error_rates(Club(), lambda size, rng: rng.integers(34, size=(2, size)), some)
    assert rates.false_negatives == pytest.approx(0.5, abs=0.01)


def test_error_rates_against_exact_counts():
    club = Club()
    crossing = club.labels[club.edges[:, 0]] != club.labels[club.edges[:, 1]]
    far = np.triu(club.hops >= 3)
    assert (crossing.sum(), len(crossing)) == (11, 78)
    assert ((club.labels[:, None] == club.labels)[far].sum(), far.sum()) == (28, 218)
    rates = error_rates(club, lambda size, rng: rng.choice(club.edges, size).T)
    first, second = club.labels[club.edges].mean(axis=0)
    assert rates.wrong_positives == pytest.approx(11 / 78, abs=0.01)
    assert rates.false_negatives == pytest.approx(
        first * second + (1 - first) * (1 - second), abs=0.01
    )


def test_extra_rows_are_further_columns_and_get_a_gradient(monkeypatch):
    gradients = []
    monkeypatch.setattr(Adam, "step", lambda self, g, rate: gradients.append(g))
    rows = {"pair_rule": lambda size, rng: ([0, 1], [2, 3]), "extra": lambda *_: [7, 8, 9]}
    encoder = train(INPUTS, **rows, steps=1, layers=3, batch=2).encoder

    def loss(weights):
        encoder.weights[:] = weights
        logits = encoder(INPUTS[:2]) @ encoder(INPUTS[[2, 3, 7, 8, 9]]).T / 0.3
        return np.mean([row_loss(row, i) for i, row in enumerate(logits)])

    np.testing.assert_allclose(gradients[0], finite_differences(loss, encoder.weights), atol=1e-6)


def test_points_move_against_the_gradient_of_the_summed_loss():
    points, (anchors, positives) = (
        INPUTS[:, :2],
        np.random.default_rng(0).integers(10, size=(2, 64)),
    )

    def loss(points):
        scores = -((points[anchors, None] - points[positives]) ** 2).sum(axis=2)
        return np.sum(np.logaddexp.reduce(scores, axis=1) - scores.diagonal())

    start, end = move_points(points, lambda size, rng: (anchors, positives), steps=1)
    np.testing.assert_allclose(end, start - 0.03 * finite_differences(loss, points), atol=1e-7)


def test_a_sweep_is_a_run_for_each_value():
    experiment = Experiment(Club(), next_row, seeds=[1], steps=5, **SMALL)
    _, second = experiment.sweep("t", temperature=[0.1, 2], rate=0.5)
    alone = experiment.run("", temperature=2, rate=0.5)
    assert second.name == "t, temperature 2" and second.loss.mean == alone.loss.mean


@pytest.mark.parametrize("options", [{}, {"queue": 6}], ids=str)
def test_training_goes_on_from_a_start_and_leaves_it_as_it_was(options):
    start = train(INPUTS, next_row, steps=5, **SMALL).encoder
    before = start.weights.copy()
    fixed_pairs = ([0, 1, 2, 3], [4, 5, 6, 7])
    run = train(INPUTS, lambda *_: fixed_pairs, start=start, batch=4, steps=3, **options)
    loss_of_start = info_nce(start(INPUTS[:4]), start(INPUTS[4:8]), temperature=0.3)[0]
    assert run.losses[0] == pytest.approx(loss_of_start)
    assert np.array_equal(start.weights, before)
    assert not np.allclose(run.encoder.weights, before)


@pytest.mark.parametrize("layers", ["identity", (5, 3)], ids=str)
def test_an_experiments_baseline_is_its_start(layers):
    data = Dataset(np.random.default_rng(0).normal(size=(90, 4)), np.arange(90) % 3)
    earlier = Experiment(data, data.pair_rule, seeds=[0], layers=layers, batch=8, steps=50)
    trained = earlier.run("", rate=0.1)
    further = Experiment(data, data.pair_rule, seeds=[0], start=trained.encoder)
    assert further.start.name == "the start"
    assert further.start.few_label.mean == trained.few_label.mean != further.raw.few_label.mean


def test_one_of_picks_evenly_from_each_anchors_own_row():
    rule = one_of([[10, 11], [20, 21], [30, 31]])
    anchors = np.tile([2, 0], 500)
    picked = rule(anchors, None, 0, np.random.default_rng(0))
    assert np.array_equal(picked // 10, anchors + 1)
    assert np.mean(picked % 10) == pytest.approx(0.5, abs=0.05)


def test_downhill_is_minus_the_gradient_of_the_total_loss():
    def total_loss(ends):
        scores = -((ends[0][:, None] - ends[1]) ** 2).sum(axis=2)
        return sum(row_loss(row, i) for i, row in enumerate(scores))

    *moves, loss = downhill(INPUTS, WORDS)
    assert loss == pytest.approx(total_loss([INPUTS, WORDS]) / 10)
    np.testing.assert_allclose(moves, -finite_differences(total_loss, [INPUTS, WORDS]), atol=1e-6)


def test_training_on_labels_follows_the_gradient_of_cross_entropy(monkeypatch):
    gradients = []
    monkeypatch.setattr(Adam, "step", lambda self, g, rate: gradients.append(g))
    encoder = train_on_labels(INPUTS, list("bacbacbacb"), layers=(5, 4), steps=1)

    def loss(weights):
        encoder.weights[:] = weights
        logits = encoder(INPUTS)[:, :3] / 0.1
        return np.mean([row_loss(row, [1, 0, 2][i % 3]) for i, row in enumerate(logits)])

    np.testing.assert_allclose(gradients[0], finite_differences(loss, encoder.weights), atol=1e-5)


def test_recall_among_fewer_candidates_against_the_exact_expectation():
    houses = HouseNumbers()
    experiment = Experiment(houses, houses.pair_rule, seeds=[0], layers=32, steps=0)
    result = experiment.run("")
    assert experiment.recall_among(1000, result).mean == pytest.approx(result.recall.mean)
    scores = result.encoder(houses.exam.queries) @ result.encoder(houses.exam.answers).T
    beaten = (scores < scores.diagonal()[:, None]).sum(axis=1) / 999
    expected = 100 * np.mean(beaten**6)  # the answer beats six random others
    assert experiment.recall_among(7, result).mean == pytest.approx(expected, abs=3)


@pytest.mark.parametrize(
    "variant", [{}, {"queue": 4}, {"second_views": WORDS}], ids=["plain", "queue", "two encoders"]
)
def test_the_rate_falls_in_a_straight_line(variant, monkeypatch):
    rates = {}  # for each encoder's optimiser
    monkeypatch.setattr(Adam, "step", lambda adam, _, rate: rates.setdefault(adam, []).append(rate))
    train(INPUTS, next_row, steps=4, rate=0.08, **SMALL, **variant)
    assert len(rates) == 1 + ("second_views" in variant)
    for each in rates.values():
        assert each == pytest.approx([0.08, 0.06, 0.04, 0.02])
