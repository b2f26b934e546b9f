"""The jobs that speed.py times, done in the usual way with the usual libraries."""

from functools import partial

import faiss
import numpy as np
import torch
from pytorch_metric_learning.utils.loss_and_miner_utils import get_random_triplet_indices
from sentence_transformers.util import cos_sim
from sklearn.neighbors import NearestNeighbors
from torch.nn.functional import cross_entropy, normalize

from helpers import sample_pairs

# The course's default recipe, for digits of 64 pixels.
LAYER_SIZES = (64, 128, 32)
STEPS = 400
LEARNING_RATE = 0.01
TEMPERATURE = 0.3

# How much work the audits do.
AUDIT_PAIRS = 50_000
AUDIT_ANCHORS = 3000
AUDIT_RANKS = 100
LISTED_NEGATIVES = 5
TRIAL_ANCHORS = 250
MARGINS = (0.01, 0.05, 0.2)

LIBRARY_QUERIES = 16_384  # By default, `mine_hard_negatives` searches for this many at a time.


# The loss, and training


def contrastive_loss(anchors, positives, temperature):
    logits = (normalize(anchors) / temperature) @ normalize(positives).T
    return cross_entropy(logits, torch.arange(len(anchors)))


def torch_info_nce(anchors, positives, temperature):
    """Return the loss and both gradients, as `info_nce` does."""
    anchors = torch.from_numpy(anchors).requires_grad_()
    positives = torch.from_numpy(positives).requires_grad_()
    loss = contrastive_loss(anchors, positives, temperature)
    loss.backward()
    return loss.item(), anchors.grad.numpy(), positives.grad.numpy()


def torch_layer(matrix, bias):
    """Return a float64 layer that starts from these weights."""
    input_size, output_size = matrix.shape
    layer = torch.nn.Linear(input_size, output_size).double()
    layer.weight.data = torch.tensor(matrix.T.copy())
    layer.bias.data = torch.tensor(bias)
    return layer


def torch_train(views, pair_rule, encoder, rng, batch):
    """Train as the course does, from the same weights and on the same batches.

    Returns a function from inputs to their embeddings.
    """
    hidden_layer, output_layer = [torch_layer(matrix, bias) for matrix, bias in encoder.layers()]
    network = torch.nn.Sequential(hidden_layer, torch.nn.ReLU(), output_layer)
    adam = torch.optim.Adam(network.parameters(), fused=True)

    def random_views(rows):
        return views[rng.integers(len(views), size=batch), rows]

    for step in range(STEPS):
        anchor_rows, positive_rows = pair_rule(batch, rng)
        inputs = np.vstack([random_views(anchor_rows), random_views(positive_rows)])
        anchors, positives = network(torch.from_numpy(inputs)).chunk(2)
        loss = contrastive_loss(anchors, positives, TEMPERATURE)
        adam.param_groups[0]["lr"] = LEARNING_RATE * (1 - step / STEPS)
        adam.zero_grad()
        loss.backward()
        adam.step()

    def embed(inputs):
        outputs = network(torch.from_numpy(inputs))
        return normalize(outputs).detach().numpy()

    return embed


# The hardest negatives, with labels. Each peer returns only the distances.


def faiss_distances(queries, rows, k):
    squared_distances, _ = faiss.knn(queries, rows, k)
    return np.sqrt(squared_distances)


def sklearn_distances(queries, rows, k):
    distances, _ = NearestNeighbors(n_neighbors=k).fit(rows).kneighbors(queries)
    return distances


def class_by_class(nearest_distances, points, labels, k):
    """Search from each class in turn, among the points of all the other classes."""
    distances = np.empty((len(points), k))
    for label in np.unique(labels):
        in_class = labels == label
        distances[in_class] = nearest_distances(points[in_class], points[~in_class], k)
    return distances


def chunked_cdist(points, labels, k):
    """Measure every distance, a chunk of rows at a time, and mask out the classmates."""
    points = torch.from_numpy(points)
    labels = torch.from_numpy(labels)
    chunk_size = max(64, 2**22 // len(points))  # A chunk holds about four million distances.
    nearest = []
    for rows in torch.arange(len(points)).split(chunk_size):
        distances = torch.cdist(points[rows], points)
        is_classmate = labels[rows, None] == labels
        distances.masked_fill_(is_classmate, np.inf)
        nearest.append(distances.topk(k, largest=False).values)
    return torch.cat(nearest).numpy()


HARDEST = {
    "faiss": partial(class_by_class, faiss_distances),
    "torch.cdist": chunked_cdist,
    "scikit-learn": partial(class_by_class, sklearn_distances),
}


# Mining, with only pairs. Each peer returns the rows of each anchor's k negatives.


def unit_vectors(points):
    points = points.copy()
    faiss.normalize_L2(points)
    return points


def faiss_best(queries, rows, k):
    """Return each query's k highest dot products, and the rows that give them."""
    return faiss.knn(queries, rows, k, metric=faiss.METRIC_INNER_PRODUCT)


def without_the_positive(best_rows, k):
    """From each anchor's k + 1 best rows, return the first k that are not its positive."""
    is_positive = best_rows == np.arange(len(best_rows))[:, None]
    negatives_first = np.argsort(is_positive, axis=1, kind="stable")
    return np.take_along_axis(best_rows, negatives_first[:, :k], axis=1)


def library_mine(anchors, positives, k):
    """Run the search that is inside sentence-transformers' `mine_hard_negatives`."""
    candidates = torch.from_numpy(positives)
    chunks = torch.from_numpy(anchors).split(LIBRARY_QUERIES)
    best_rows = [cos_sim(chunk, candidates).topk(k + 1).indices for chunk in chunks]
    return without_the_positive(torch.cat(best_rows).numpy(), k)


def faiss_mine(anchors, positives, k):
    _, best_rows = faiss_best(unit_vectors(anchors), unit_vectors(positives), k + 1)
    return without_the_positive(best_rows, k)


MINERS = {"sentence-transformers": library_mine, "faiss": faiss_mine}


# Random pairs


def random_triplets(labels, per_anchor):
    """Sample triplets, and return them as positive pairs and negative pairs."""
    triplets = get_random_triplet_indices(torch.from_numpy(labels), t_per_anchor=per_anchor)
    anchors, positives, negatives = (rows.numpy() for rows in triplets)
    return np.column_stack([anchors, positives]), np.column_stack([anchors, negatives])


# The audits, by cosine. They take no care over ties.


def sampled_cosines(points, labels, kind, rng):
    first, second = sample_pairs(labels, AUDIT_PAIRS, kind=kind, rng=rng).T
    return np.vecdot(points[first], points[second])


def sample_anchors(row_count, rng):
    return rng.choice(row_count, min(row_count, AUDIT_ANCHORS), replace=False)


def faiss_audit(points, labels):
    """Return the cap, the share of grey pairs, and the share of false nearest rows."""
    points = unit_vectors(points)
    rng = np.random.default_rng(0)

    positive_cosines = sampled_cosines(points, labels, "positive", rng)
    negative_cosines = sampled_cosines(points, labels, "negative", rng)
    cap = np.quantile(positive_cosines, 0.1)
    grey_share = np.mean(negative_cosines > cap)

    anchors = sample_anchors(len(points), rng)
    cosines, neighbours = faiss_best(points[anchors], points, AUDIT_RANKS + 1)
    cosines = cosines[:, 1:]  # The best row is the anchor itself.
    neighbours = neighbours[:, 1:]
    is_classmate = labels[neighbours] == labels[anchors, None]

    # The audit also lists the closest true negatives. An anchor that found only classmates needs a
    # second search for those. Only the time that this takes matters here.
    closest_negatives = np.where(is_classmate, -np.inf, cosines).max(axis=1)
    unanswered = anchors[np.isinf(closest_negatives)]
    for label in np.unique(labels[unanswered]):
        queries = unanswered[labels[unanswered] == label]
        faiss_best(points[queries], points[labels != label], LISTED_NEGATIVES)

    return [cap, grey_share, is_classmate[:, 0].mean()]


def item_numbers(points):
    """Number the rows so that exact copies, and only those, have the same number."""
    rows_as_bytes = points.view(f"V{points[0].nbytes}").ravel()
    _, numbers = np.unique(rows_as_bytes, return_inverse=True)
    return numbers


def faiss_audit_pairs(anchors, positives):
    """Return the recall at 1 and at 10, and each margin's median rank as a share of the rows."""
    anchors = unit_vectors(anchors)
    positives = unit_vectors(positives)
    item_numbers(anchors)  # The audit counts repeated anchors too. Only the time matters here.
    positive_items = item_numbers(positives)

    sampled = sample_anchors(len(anchors), np.random.default_rng(0))
    _, best_rows = faiss_best(anchors[sampled], positives, AUDIT_RANKS + 1)
    is_positive = positive_items[best_rows] == positive_items[sampled, None]
    recall_at_1 = is_positive[:, 0].mean()
    recall_at_10 = is_positive[:, :10].any(axis=1).mean()

    # A margin's negative may lie at any rank, so the table of filters needs every score.
    tried = sampled[:TRIAL_ANCHORS]
    scores = anchors[tried] @ positives.T
    positive_scores = np.vecdot(anchors[tried], positives[tried])[:, None]
    relative_ranks = []
    for margin in MARGINS:
        limits = positive_scores - margin * np.abs(positive_scores)
        ranks = (scores >= limits).sum(axis=1)
        relative_ranks.append(np.median(ranks) / len(anchors))
    return [recall_at_1, recall_at_10, *relative_ranks]
