"""Zachary's karate club: 34 members, 78 friendships, and the two factions it split into."""

import json

import numpy as np

from helpers.domains.dataset import DATA, Dataset
from helpers.domains.exams import Exam
from helpers.numerics.arguments import Array
from helpers.numerics.plane import principal_plane

LAYOUT_ROUNDS = 300  # enough for the drawing to settle
LAYOUT_FALLOFF = 1.5  # a member's say in another's place falls with this power of their hops
MIN_DISTANCE = 1e-9  # keeps a member's distance to itself from being a division by 0


class Club(Dataset):
    """A row is a member's friends, as 0/1. `edges` lists the friendships.

    `hops` is the length of the shortest path between each two members, and `places` says where to
    draw each member. Every member is trained on. The exam knows the factions of the members with
    even numbers, and asks for those with odd numbers.
    """

    def __init__(self) -> None:
        club = json.loads((DATA / "karate.json").read_text(encoding="utf-8"))
        self.edges = np.array(club["edges"])
        factions = np.array(club["factions"])

        friends = np.zeros((len(factions), len(factions)))
        first, second = self.edges.T
        friends[first, second] = 1
        friends[second, first] = 1
        self.hops = _shortest_paths(friends)
        self.places = _lay_out(self.hops)

        exam = Exam(
            known=friends[::2],
            known_labels=factions[::2],
            held_out=friends[1::2],
            held_out_labels=factions[1::2],
            shots=1,
        )
        super().__init__(friends, factions, exam)


def _shortest_paths(friends: Array) -> Array:
    """The fewest hops between each two members, by the Floyd-Warshall algorithm."""
    count = len(friends)
    hops = np.where(friends, 1, count)  # no path is as long as `count`, so it means "none yet"
    np.fill_diagonal(hops, 0)
    for member in range(count):
        through_member = hops[:, member, None] + hops[member]
        hops = np.minimum(hops, through_member)
    return hops


def _lay_out(hops: Array) -> Array:
    """Places to draw the members at, about as far apart as they are in hops.

    The members start at random places. In each round, every member j proposes a place for member
    i: in i's present direction from j, but at the right distance. Then i moves to a weighted mean
    of the proposals, in which near members count most. This is called stress majorisation.
    """
    hops = hops[:, :, None]  # the arrays below are indexed [i, j, x or y]
    weights = np.where(hops > 0, 1 / np.maximum(hops, 1) ** LAYOUT_FALLOFF, 0)
    places = np.random.default_rng(0).normal(size=(len(hops), 2))
    for _round in range(LAYOUT_ROUNDS):
        gaps = places[:, None] - places
        distances = np.linalg.norm(gaps, axis=2, keepdims=True)
        directions = gaps / np.maximum(distances, MIN_DISTANCE)
        proposals = places + hops * directions
        places = (weights * proposals).sum(axis=1) / weights.sum(axis=1)
    return principal_plane(places)  # which turns the drawing so that it is wider than it is high
