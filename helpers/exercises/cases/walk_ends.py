"""Exercise 1.4: where random walks end.

The answer is random, so a case starts many walks from one node. We compare the share of them that
end at each node with its exact probability.
"""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.linalg import matrix_power
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise
from helpers.numerics.arguments import Array

WALKS = 2000  # from one node
TOLERANCE = 0.065  # for a share of that many walks: about six standard errors
FEWEST_NODES = 4

Shares = dict[str, list[float]]  # for each start: a caption, and a share for each node


def cases(rng: Generator) -> Cases:
    ring = np.array([(0, 1), (1, 2), (2, 3), (3, 0)])
    two_couples = np.array([(0, 1), (2, 3)])
    tree = np.array([(0, 1), (0, 2), (2, 3), (2, 4), (2, 5)])
    yield ring, np.full(WALKS, 0), 2, rng
    yield two_couples, np.array([3, 0, 1, 2]), 3, rng
    yield tree, np.full(WALKS, 0), 2, rng

    possible_edges = list(combinations(range(FEWEST_NODES), 2))
    for steps in (1, 2, 3, 2, 3):
        edges = rng.permutation(possible_edges)[:4]
        two_nodes = rng.choice(FEWEST_NODES, 2, replace=False)
        starts = rng.permutation(two_nodes.repeat(WALKS))
        yield edges, starts, steps, rng


def nodes_of(edges: Array) -> Array:
    return np.arange(max(FEWEST_NODES, edges.max() + 1))


def forward_links(edges: Array) -> Array:
    """A matrix with a 1 at [i, j] for each edge (i, j)."""
    node_count = len(nodes_of(edges))
    links = np.zeros((node_count, node_count))
    links[edges[:, 0], edges[:, 1]] = 1
    return links


def links_both_ways(edges: Array) -> Array:
    links = forward_links(edges)
    return links + links.T


def exact_shares(links: Array, starts: Array, steps: int) -> Shares:
    """Where walks end, if each step follows one of a node's links at random."""
    link_counts = links.sum(axis=1, keepdims=True)
    one_step = links / np.maximum(link_counts, 1)
    probabilities = matrix_power(one_step, steps)[starts]  # [walk, the node where it ends]
    if probabilities.sum(axis=1).min() < 0.99:
        raise ValueError("a walk has come to a dead end")
    return mean_for_each_start(probabilities, starts)


def seen_shares(ends: Any, edges: Array, starts: Array, *_others: Any) -> Shares:
    """Where a student's walks ended."""
    ended_at = np.asarray(ends)[:, None] == nodes_of(edges)  # [walk, node]
    return mean_for_each_start(ended_at, starts)


def mean_for_each_start(walks: Array, starts: Array) -> Shares:
    shares = {}
    for start in np.unique(starts):
        caption = f"from node {start}, the share that end at each node"
        shares[caption] = walks[starts == start].mean(axis=0).round(4).tolist()
    return shares


def as_table(shares: Shares) -> Array:
    """A row for each start, and a column for each node."""
    return np.array(list(shares.values()))


def right(edges: Array, starts: Array, steps: int, _rng: Generator) -> Shares:
    return exact_shares(links_both_ways(edges), starts, steps)


def same_walks(ends: Any, wanted: Shares, edges: Array, starts: Array, *_others: Any) -> bool:
    """Every end must be possible, and each share must be near its probability."""
    seen = as_table(seen_shares(ends, edges, starts))
    probabilities = as_table(wanted)
    if not np.isin(ends, nodes_of(edges)).all() or seen[probabilities == 0].any():
        return False
    return bool(np.abs(seen - probabilities).max() < TOLERANCE)


def one_way(edges: Array, starts: Array, steps: int, _rng: Generator) -> Shares:
    return exact_shares(forward_links(edges), starts, steps)


def by_whole_path(edges: Array, starts: Array, steps: int, _rng: Generator) -> Shares:
    path_counts = matrix_power(links_both_ways(edges), steps)
    return exact_shares(path_counts, starts, steps=1)


def always_one_path(ends: Any, edges: Array, starts: Array, steps: int, rng: Generator) -> bool:
    """Whether all the walks from each start ended at one of its possible ends."""
    is_possible = as_table(right(edges, starts, steps, rng)) > 0
    took_all_walks = as_table(seen_shares(ends, edges, starts)) == 1
    return bool(np.any(is_possible & took_all_walks, axis=1).all())


EXERCISE = Exercise(
    signature="walk_ends(edges, starts, steps, rng)",
    cases=cases,
    right=right,
    same=same_walks,
    describe=seen_shares,
    advice=(
        "Return one end for each start, in order. Each step goes to a neighbour, chosen uniformly."
    ),
    mistakes={
        "following edges one way only.": [one_way],
        "making every whole path as likely as any other. Choose afresh at each step.": [
            by_whole_path
        ],
        "taking the wrong number of steps.": [
            lambda edges, starts, _steps, rng: right(edges, starts, 1, rng),
            lambda edges, starts, steps, rng: right(edges, starts, steps - 1, rng),
            lambda edges, starts, steps, rng: right(edges, starts, steps + 1, rng),
        ],
    },
    symptoms={
        "taking the same path in every walk from a node. Sample each step of each walk, "
        "with the `rng` that is passed in.": always_one_path,
    },
)
