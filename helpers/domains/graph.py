"""Zachary's karate club: 34 members, 78 friendships, and the two factions it split into."""

import json

import numpy as np

from helpers.domains.dataset import DATA, Dataset, Exam
from helpers.numerics.arguments import Array
from helpers.numerics.plane import principal_plane


class Club(Dataset):
    """A row is a member's friends, as 0/1. `hops` is the length of each shortest path.

    Every member is trained on. The exam knows the even members' factions, and asks for the odd.
    """

    def __init__(self) -> None:
        file = json.loads((DATA / "karate.json").read_text(encoding="utf-8"))
        self.edges, labels = np.array(file["edges"]), np.array(file["factions"])
        friends = np.zeros((len(labels), len(labels)))
        friends[tuple(self.edges.T)] = friends[tuple(self.edges.T[::-1])] = 1
        hops = np.where(friends, 1, len(labels))
        np.fill_diagonal(hops, 0)
        for member in range(len(labels)):  # Floyd-Warshall
            hops = np.minimum(hops, hops[:, [member]] + hops[member])
        self.hops, self.places = hops, _lay_out(hops)
        exam = Exam(friends[::2], labels[::2], friends[1::2], labels[1::2], shots=1)
        super().__init__(friends, labels, exam)


def _lay_out(hops: Array) -> Array:
    """Places to draw the members at, about as far apart as they are in hops."""
    places = np.random.default_rng(0).normal(size=(len(hops), 2))
    weights = np.where(hops > 0, 1 / np.maximum(hops, 1) ** 1.5, 0)[:, :, None]
    for _round in range(300):  # move each member to where the others would like it, on average
        gaps = places[:, None] - places
        away = gaps / np.maximum(np.linalg.norm(gaps, axis=2, keepdims=True), 1e-9)
        places = (weights * (places + hops[:, :, None] * away)).sum(axis=1) / weights.sum(axis=1)
    return principal_plane(places)
