"""Train one recipe on several seeds, changing one thing at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from helpers.domains.dataset import Dataset
from helpers.training.rules import PairRule
from helpers.training.scores import Scores, score
from helpers.training.trainer import Run, as_views, pick_views, train
from helpers.validate import Array, as_array, as_count


class Measure:
    """One number for each seed. Prints as mean ± standard deviation."""

    def __init__(self, values: ArrayLike) -> None:
        self.values = as_array(values, "values", 1)

    @property
    def mean(self) -> float:
        return float(np.mean(self.values))

    def __format__(self, spec: str) -> str:
        spec = spec or ".1f"
        if len(self.values) == 1:
            return f"{self.mean:z{spec}}"
        return f"{self.mean:z{spec}} ± {np.std(self.values, ddof=1):{spec}}"

    def __repr__(self) -> str:
        return format(self)


class Result:
    """One row of a scoreboard. Baselines have no runs."""

    def __init__(
        self, name: str, scores: list[Scores], runs: Iterable[Run] = (), oracle: bool = False
    ) -> None:
        self.name, self.runs, self.oracle = name, list(runs), oracle
        self.few_label, self.neighbours, self.within, self.between = map(
            Measure, np.transpose(scores)
        )

    @property
    def collapsed(self) -> bool:
        """Whether even different classes point almost the same way."""
        return self.between.mean < 0.05

    @property
    def loss(self) -> Measure:
        """The mean loss over the last tenth of training."""
        return Measure(np.array([r.losses[len(r.losses) * 9 // 10 :].mean() for r in self.runs]))

    def __repr__(self) -> str:
        return f"{self.name}: few-label {self.few_label}, 5-NN {self.neighbours}"


class Experiment:
    """A dataset, and a recipe of options for `train`. With no `views`, it trains on the inputs."""

    def __init__(
        self, data: Dataset, pair_rule: PairRule, *, seeds: Iterable[int] = range(5), **recipe: Any
    ) -> None:
        self.data, self.seeds = data, [as_count(seed, "each seed", least=0) for seed in seeds]
        as_count(len(self.seeds), "the number of seeds")
        self.recipe = {"views": data.inputs, "pair_rule": pair_rule, **recipe}
        guess = 100 / len(np.unique(data.labels))  # and random directions have cosine 0, on average
        idle: dict[str, Any] = self.recipe | {"steps": 0}
        untrained = [train(**idle, rng=s).encoder for s in self.seeds]
        self.baselines = [
            Result("chance", [Scores(guess, guess, 1, 1)]),
            Result("raw input", [score(np.asarray, data.exam, s) for s in self.seeds]),
            Result("untrained", [score(e, data.exam, s) for e, s in zip(untrained, self.seeds)]),
        ]

    def run(self, name: str, *, oracle: bool = False, **changes: Any) -> Result:
        """Train the recipe with these changes, printing a dot as each seed finishes.

        `oracle` says that a rule reads the hidden labels, which scoreboards then mark.
        """
        print(f"training {name} ", end="", flush=True)
        runs, scores = [], []
        for seed in self.seeds:
            runs.append(train(**self.recipe | changes, rng=seed))
            scores.append(score(runs[-1].encoder, self.data.exam, seed))
            print(".", end="", flush=True)
        print()
        return Result(name, scores, runs, oracle)

    def rank_negatives(self, result: Result) -> tuple[Array, Array, Array]:
        """Score ten fresh batches of 128 rows with each seed's encoder.

        Returns the anchors' rows, indexed [seed, anchor], then their negatives' rows and cosines,
        indexed [seed, anchor, rank] with the hardest first.
        """
        views = as_views(self.recipe["views"], "views")
        as_count(len(result.runs), f"the number of encoders trained for {result.name!r}")
        size, ranked = min(128, views.shape[1]), []
        for run, rng in zip(result.runs, map(np.random.default_rng, self.seeds)):
            for _batch in range(10):
                rows = rng.choice(views.shape[1], size, replace=False)
                a, p = (run.encoder(pick_views(views, rows, rng)) for _end in range(2))
                scores = np.where(np.eye(size), -np.inf, a @ p.T)
                order = np.argsort(-scores, axis=1)[:, :-1]
                ranked.append((rows, rows[order], np.take_along_axis(scores, order, axis=1)))
        anchors, negatives, cosines = (
            np.reshape(part, (len(result.runs), 10 * size, -1)) for part in zip(*ranked)
        )
        return anchors[:, :, 0], negatives, cosines
