"""Time the helpers beside the usual libraries, and print a Markdown table.

    python tools/benchmark/speed.py [JOB ...]

A job is one of the functions in `JOBS`. With none named, all of them run. Each job checks that the
answers agree before it times anything. The script needs the `benchmark` extra.
"""

import contextlib
import io
import sys
import time
from functools import partial

import numpy as np
import peers

import helpers
from helpers.training.encoder import Encoder
from helpers.training.scores import score

WIDTH = 384  # This is the width of a small text model's embeddings.
SETTLING_SECONDS = 0.3  # Another library's threads keep spinning for a while after its last call.


def best_seconds(call):
    """Return the best time of at least three calls, and of as many as fit in a second."""
    time.sleep(SETTLING_SECONDS)
    times = []
    while len(times) < 3 or sum(times) < 1:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def milliseconds(seconds):
    return f"{seconds * 1000:,.2f}"


def compare(title, helper_call, peer_calls, assert_agree):
    """Print one row of the table: the helper's time, beside that of the fastest peer.

    `peer_calls` is {peer's name: call}. `assert_agree` takes the helper's answer and a peer's.
    """
    with contextlib.redirect_stdout(io.StringIO()):  # Progress dots would spoil the table.
        answer = helper_call()
        for peer_call in peer_calls.values():
            assert_agree(answer, peer_call())
        helper_time = best_seconds(helper_call)
        peer_times = {name: best_seconds(call) for name, call in peer_calls.items()}

    fastest_peer = min(peer_times, key=peer_times.get)
    peer_time = peer_times[fastest_peer]
    times = f"{milliseconds(helper_time)} | {milliseconds(peer_time)}"
    print(f"| {title} | {times} | {fastest_peer} | {peer_time / helper_time:.1f}x |")


def clustered_points(rng, count, classes):
    """Return float32 points that lie in overlapping clusters, and their labels."""
    labels = rng.integers(classes, size=count)
    centres = rng.standard_normal((classes, WIDTH), dtype=np.float32)
    return with_noise(rng, centres[labels], spread=2), labels


def with_noise(rng, points, spread):
    return points + spread * rng.standard_normal(points.shape, dtype=np.float32)


def experiment(_rng):
    """Train on the digits with five seeds. Each seed makes its own generator."""
    digits = helpers.Digits()
    views = digits.views()

    def same_image(size, rng):
        rows = rng.choice(len(digits.inputs), size, replace=False)
        return rows, rows

    def few_label_scores_in_torch(batch):
        few_label_scores = []
        for seed in range(5):
            rng = np.random.default_rng(seed)
            untrained = Encoder(peers.LAYER_SIZES, rng)
            embed = peers.torch_train(views, same_image, untrained, rng, batch)
            scores = score(embed, digits.exam, seed)[0]
            few_label_scores.append(scores["few_label"])
        return few_label_scores

    def assert_agree(result, peer_scores):
        np.testing.assert_allclose(result.few_label.values, peer_scores, atol=0.1)

    images = helpers.Experiment(digits, same_image, views=views)
    for batch in (8, 128):
        compare(
            f"`Experiment.run`, five seeds, batch {batch}",
            partial(images.run, "", batch=batch),
            {"PyTorch": partial(few_label_scores_in_torch, batch)},
            assert_agree,
        )


def audit_figures(points, labels):
    """Work out all that `audit` shows, and return the figures that its peer also gives."""
    report = helpers.audit(points, labels, metric="cosine")
    report.findings()
    return [report.cap, report.grey_zone_rate, report.false_by_rank[1]]


def audit_pairs_figures(anchors, positives):
    """Work out all that `audit_pairs` shows, and return the figures that its peer also gives."""
    report = helpers.audit_pairs(anchors, positives)
    report.findings()
    margin_trials = [trial for trial in report.trials if trial.option.startswith("margin")]
    relative_ranks = [trial.rank / len(anchors) for trial in margin_trials]
    return [report.recall_at_1, report.recall_at_10, *relative_ranks]


def audits(rng):
    """Run both audits. For scale, also time the matrix product that any search of theirs needs."""

    def assert_agree(figures, peer_figures):
        np.testing.assert_allclose(figures, peer_figures, atol=0.04)  # The samples differ.

    for count, classes in [(3000, 77), (100_000, 100)]:
        points, labels = clustered_points(rng, count, classes)
        positives = with_noise(rng, points, spread=9)
        size = f"{count:,} × {WIDTH}"
        compare(
            f"`audit`, {size}",
            partial(audit_figures, points, labels),
            {"faiss and NumPy": partial(peers.faiss_audit, points, labels)},
            assert_agree,
        )
        compare(
            f"`audit_pairs`, {size}",
            partial(audit_pairs_figures, points, positives),
            {"faiss and NumPy": partial(peers.faiss_audit_pairs, points, positives)},
            assert_agree,
        )
        queries = positives[: peers.AUDIT_ANCHORS]
        product_time = best_seconds(partial(np.matmul, queries, points.T))
        title = f"their bare product, {len(queries):,} × {size}"
        print(f"| {title} | | {milliseconds(product_time)} | NumPy | |")


def mine_negatives(rng):
    """Mine without labels. Each peer gets a row of its own."""
    k = 5

    def assert_agree(mined, peer_negatives):
        is_same_row = mined[:, 1] == peer_negatives.ravel()
        assert is_same_row.mean() > 0.999  # The peers round in float32.

    for count in (3000, 20_000):
        anchors, _ = clustered_points(rng, count, classes=100)
        positives = with_noise(rng, anchors, spread=3)
        for name, mine in peers.MINERS.items():
            compare(
                f"`mine_negatives`, {count:,} × {WIDTH}, k = {k}",
                partial(helpers.mine_negatives, anchors, positives, k=k),
                {name: partial(mine, anchors, positives, k)},
                assert_agree,
            )


def info_nce(rng):
    """Work out the loss and both of its gradients."""

    def assert_agree(results, peer_results):
        for result, peer_result in zip(results, peer_results):
            tolerance = 1e-3 * np.abs(peer_result).max()
            np.testing.assert_allclose(result, peer_result, atol=tolerance)

    for batch in (64, 4096):
        anchors, positives = rng.standard_normal((2, batch, WIDTH), dtype=np.float32)
        compare(
            f"`info_nce`, {batch:,} × {WIDTH}",
            partial(helpers.info_nce, anchors, positives, temperature=0.1),
            {"PyTorch": partial(peers.torch_info_nce, anchors, positives, temperature=0.1)},
            assert_agree,
        )


def hardest_negatives(rng):
    """Find each point's nearest points of another class."""
    k = 10

    def assert_agree(result, peer_distances):
        _, distances = result
        np.testing.assert_allclose(distances, peer_distances, rtol=1e-4)  # Peers use float32.

    points, labels = clustered_points(rng, 10_000, classes=10)
    compare(
        f"`hardest_negatives`, {len(points):,} × {WIDTH}, k = {k}",
        partial(helpers.hardest_negatives, points, labels, k=k),
        {name: partial(search, points, labels, k) for name, search in peers.HARDEST.items()},
        assert_agree,
    )


def sample_pairs(rng):
    """Sample pairs of both kinds. The peer samples triplets, which each hold one of each kind."""
    labels = rng.permutation(10_000) % 100
    triplets_per_anchor = 2
    count = triplets_per_anchor * len(labels)

    def sample_both_kinds():
        positives = helpers.sample_pairs(labels, count, kind="positive", rng=rng)
        negatives = helpers.sample_pairs(labels, count, kind="negative", rng=rng)
        return positives, negatives

    def assert_both_valid(answer, peer_answer):
        for positives, negatives in (answer, peer_answer):
            assert len(positives) == len(negatives) == count
            assert (positives[:, 0] != positives[:, 1]).all()
            assert (labels[positives[:, 0]] == labels[positives[:, 1]]).all()
            assert (labels[negatives[:, 0]] != labels[negatives[:, 1]]).all()

    compare(
        f"`sample_pairs`, {2 * count:,} pairs, 100 classes",
        sample_both_kinds,
        {"pytorch-metric-learning": partial(peers.random_triplets, labels, triplets_per_anchor)},
        assert_both_valid,
    )


JOBS = (experiment, audits, mine_negatives, info_nce, hardest_negatives, sample_pairs)


def main(job_names):
    print("| Job | Ours (ms) | Fastest peer (ms) | Peer | Speed-up |")
    print("|---|--:|--:|---|--:|")
    for job in JOBS:
        if not job_names or job.__name__ in job_names:
            job(np.random.default_rng(0))


if __name__ == "__main__":
    main(sys.argv[1:])
