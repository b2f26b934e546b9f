"""Figures, tables and sliders. Each draws what it is given, and computes no statistics."""

from helpers.draw.charts import Panel, bars, chart
from helpers.draw.cluster_figures import clusters, clusters_and_distances, pushes
from helpers.draw.curves import lines, losses, sweeps
from helpers.draw.digits import corpus, neighbours, views
from helpers.draw.examples import examples
from helpers.draw.graphs import graph
from helpers.draw.matrices import batch_and_scores, roles
from helpers.draw.overview import machine
from helpers.draw.planes import embeddings, moving
from helpers.draw.scoreboards import scoreboard
from helpers.draw.sliders import slider
from helpers.draw.tables import table

__all__ = [
    "Panel",
    "bars",
    "batch_and_scores",
    "chart",
    "clusters",
    "clusters_and_distances",
    "corpus",
    "embeddings",
    "examples",
    "graph",
    "lines",
    "losses",
    "machine",
    "moving",
    "neighbours",
    "pushes",
    "roles",
    "scoreboard",
    "slider",
    "sweeps",
    "table",
    "views",
]
