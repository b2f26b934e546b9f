"""Helpers for three lessons on how pairs are built for contrastive learning.

Each folder is a layer, and imports only from those above it here. Read them in this order; the
lessons' mathematics is all in `ideas` and `training`.

    validate    a caller's arguments, cleaned or refused
    ideas       clusters, pairs, loss, batches, negatives; then geometry, overlap and search
    domains     the data sets
    training    rules, points, encoder, trainer, scores, results, experiment
    auditing    a rule's mistakes, and measurements of a user's own embeddings
    draw        figures, tables and sliders; `from helpers import draw` loads Matplotlib
    reports     the audits, in words and pictures
    exercises   the checker and the labs
"""

from helpers.auditing.mistakes import error_rates
from helpers.domains.captions import Captions
from helpers.domains.dataset import Dataset, PairedDataset
from helpers.domains.graph import Club
from helpers.domains.houses import HouseNumbers
from helpers.domains.images import Digits, load_photos
from helpers.domains.sentences import Sentences
from helpers.domains.video import Video
from helpers.exercises.checker import check
from helpers.exercises.coach import lab_example
from helpers.ideas.batches import (
    chance_loss,
    chance_of_false_negative,
    false_negative_rate,
    negatives_per_anchor,
    pairs_compared,
    score_bytes,
)
from helpers.ideas.clusters import make_clusters
from helpers.ideas.geometry import principal_plane, unit
from helpers.ideas.loss import info_nce
from helpers.ideas.negatives import hardest_negatives
from helpers.ideas.overlap import overlap_zone
from helpers.ideas.pairs import pair_distances, sample_pairs
from helpers.reports.labelled import audit
from helpers.reports.paired import audit_pairs
from helpers.training.experiment import Experiment
from helpers.training.points import move_points
from helpers.training.results import Measure
from helpers.training.rules import same_row
from helpers.training.trainer import train

__all__ = [
    "Captions",
    "Club",
    "Dataset",
    "Digits",
    "Experiment",
    "HouseNumbers",
    "Measure",
    "PairedDataset",
    "Sentences",
    "Video",
    "audit",
    "audit_pairs",
    "chance_loss",
    "chance_of_false_negative",
    "check",
    "error_rates",
    "false_negative_rate",
    "hardest_negatives",
    "info_nce",
    "lab_example",
    "load_photos",
    "make_clusters",
    "move_points",
    "negatives_per_anchor",
    "overlap_zone",
    "pair_distances",
    "pairs_compared",
    "principal_plane",
    "same_row",
    "sample_pairs",
    "score_bytes",
    "train",
    "unit",
]
