"""Train one recipe on several seeds, changing one thing at a time."""

from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from helpers.domains.dataset import Dataset, SearchExam
from helpers.numerics.arguments import Array, as_count
from helpers.numerics.vectors import unit
from helpers.training.encoder import Encoder
from helpers.training.measuring import Embed, found_first
from helpers.training.mistakes import MistakeCounter
from helpers.training.plan import Run
from helpers.training.results import Gap, Measure, Result, Sweep
from helpers.training.rules import Batch, PairRule
from helpers.training.scores import Scores, by_chance, score
from helpers.training.trainer import train
from helpers.training.views import as_views, pick_views

Recipe = dict[str, Any]  # options for `train`, by name

LARGE_DATA = 3_000_000  # with more input numbers than this, even the baselines show their progress
RANKED_BATCHES = 10
RANKED_BATCH_SIZE = 128


class RankedNegatives(NamedTuple):
    """Anchors, each with the negatives of its batch, the hardest first."""

    anchors: Array  # row numbers, indexed [seed, anchor]
    negatives: Array  # row numbers, indexed [seed, anchor, rank]
    cosines: Array  # indexed like `negatives`


class Experiment:
    """A data set, and a recipe of options for `train`. With no `views`, it trains on the inputs.

    It starts by scoring three `baselines`: chance, the `raw` input, and the `untrained` encoder.
    """

    def __init__(
        self, data: Dataset, pair_rule: PairRule, *, seeds: Iterable[int] = range(5), **recipe: Any
    ) -> None:
        if not isinstance(data, Dataset):
            raise TypeError("data must be a data set: wrap arrays in Dataset(inputs, labels)")
        if not np.iterable(seeds):
            raise TypeError(f"seeds must list the seeds: write seeds=range({seeds}) or [{seeds}]")
        self.data = data
        self.seeds = [as_count(seed, "each seed", least=0) for seed in seeds]
        as_count(len(self.seeds), "the number of seeds")
        self.recipe = {"views": data.inputs, "pair_rule": pair_rule, **recipe}

        self._show_if_large("scoring the baselines ")
        self.raw = Result("raw input", score(np.asarray, data.exam, *self.seeds))
        self.untrained = self._score_before_training()
        self._show_if_large("\n")
        self.start = self.untrained  # a better name for it, when the recipe has a `start`
        chance = Result("chance", [by_chance(data.exam)])
        self.baselines = [chance, self.raw, self.untrained]

    def run(self, name: str, *, oracle: bool = False, **changes: Any) -> Result:
        """Train the recipe with these changes, printing a dot as each seed finishes.

        `oracle` says that a rule reads the hidden labels, which scoreboards then mark.
        """
        _show(f"training {name} ")
        result = self._train_each_seed(name, self.recipe | changes, oracle=oracle)
        print()
        return result

    def sweep(self, name: str, *, oracle: bool = False, **changes: Any) -> Sweep:
        """Like `run`, but the first change is a list, and there is a run for each of its values.

        For values that are not numbers, such as rules, give a dict of {number: value} instead.
        A figure then shows each run at its number.
        """
        option = next(iter(changes), "")
        given: Any = changes.get(option)
        if not np.iterable(given):
            raise TypeError("sweep's first change must be a list, such as temperature=[0.1, 0.3]")
        numbers = list(given)
        values = list(given.values()) if isinstance(given, Mapping) else numbers

        results = Sweep(name, option, numbers)
        _show(f"training {name}")
        for number, value in zip(numbers, values):
            _show(" ")
            run_name = f"{name}, {option} {number}" if isinstance(number, Real) else name
            recipe = self.recipe | changes | {option: value}
            results.append(self._train_each_seed(run_name, recipe, oracle=oracle))
        print()
        return results

    def _score_before_training(self) -> Result:
        """The scores of the encoders that each seed's training starts from."""
        has_start = self.recipe.get("start") is not None
        encoders = []
        scores = []
        for seed, raw_scores in zip(self.seeds, self.raw.scores):
            run, _ = self._train_one_seed(self.recipe | {"steps": 0}, seed)
            encoders.append(run.encoder)
            is_identity = not has_start and not run.encoder.has_bias
            if is_identity:  # it changes nothing, so we know its scores already
                scores.append(raw_scores)
            else:
                scores.extend(score(run.encoder, self.data.exam, seed))
            self._show_if_large(".")

        result = Result("the start" if has_start else "untrained", scores)
        result.encoder = encoders[0]
        result.raw = self.raw
        return result

    def _train_each_seed(self, name: str, recipe: Recipe, *, oracle: bool) -> Result:
        runs = []
        scores = []
        for seed in self.seeds:
            run, mistakes = self._train_one_seed(recipe, seed)
            [exam_scores] = score(run.encoder, self.data.exam, seed)
            runs.append(run)
            scores.append(exam_scores | mistakes)
            _show(".")

        result = Result(name, scores, runs, oracle=oracle, recipe=recipe)
        result.raw = self.raw
        result.caveat = self.data.caveat
        if result.warning:
            _show(f" ({result.warning})")
        return result

    def _train_one_seed(self, recipe: Recipe, seed: int) -> tuple[Run, Scores]:
        """One run, and the percentages of false negatives and wrong positives in it, if known."""
        self._check_rows(recipe["views"])
        if self.data.users_own and "layers" not in recipe:
            recipe = _with_gentle_defaults(recipe, len(self.data.anchors))
        if self.data.classes is None:
            return train(**recipe, rng=seed), {}

        counter = MistakeCounter(self.data.classes)
        callers_after_step = recipe.get("after_step")

        def after_step(batch: Batch, keep: Array, encoder: Encoder) -> None:
            counter.add(batch, keep)
            if callers_after_step:
                callers_after_step(batch, keep, encoder)

        counting_recipe: Recipe = recipe | {"after_step": after_step}
        run = train(**counting_recipe, rng=seed)
        return run, counter.percentages()

    def _check_rows(self, views: Any) -> None:
        """Raise an error unless the views have a row for each row of the data."""
        shape = np.shape(views)
        if len(shape) < 2:  # these are no views at all, as `train` will explain
            return
        if shape[-2] != len(self.data.labels):
            raise ValueError(
                f"views has {shape[-2]} rows, but the data has {len(self.data.labels)}"
            )

    def _show_if_large(self, text: str) -> None:
        if self.data.inputs.size > LARGE_DATA:
            _show(text)

    # The rest looks more closely at results that are already trained.

    def recall_among(self, candidates: int, result: Result) -> Measure:
        """A result's recall@1 when each query chooses among only so many random answers."""
        exam = self._search_exam()
        _require_runs(result)
        candidates = as_count(candidates, "candidates", least=2, most=len(exam.queries))
        easier_exam = _in_random_groups(exam, candidates)
        recalls = []
        for run in result.runs:
            [scores] = score(run.encoder, easier_exam, 0)  # any seed gives the same recall
            recalls.append(scores["recall"])
        return Measure(recalls)

    def gap(self, result: Result, other: Result) -> Gap:
        """How much higher one search's recall is than another's, and how large a gap could be luck.

        There is luck in the seeds, and in which queries were held out. Both count.
        """
        differences = self._found_first(result) - self._found_first(other)
        by_query = differences.mean(axis=0)
        by_seed = differences.mean(axis=1)
        standard_error = np.sqrt(_variance_of_mean(by_query) + _variance_of_mean(by_seed))
        return Gap(
            names=(result.name, other.name),
            points=100 * float(differences.mean()),
            noise=100 * 2 * float(standard_error),
            queries=len(by_query),
        )

    def _found_first(self, result: Result) -> Array:
        """At [seed, query]: 1 if the result's encoder finds a right answer first, or else 0."""
        if not isinstance(result, Result):
            raise TypeError("pass the results that .run returned, or .raw, and not their names")
        exam = self._search_exam()
        encoders: list[Embed]
        if result is self.raw:
            encoders = [unit for _seed in self.seeds]
        else:
            _require_runs(result)
            encoders = [run.encoder for run in result.runs]
        found = [found_first(embed(exam.queries), embed(exam.answers), exam) for embed in encoders]
        return np.array(found)

    def _search_exam(self) -> SearchExam:
        if not isinstance(self.data.exam, SearchExam):
            raise ValueError("this data set is scored by accuracy, so it has no recall")
        return self.data.exam

    def rank_negatives(self, result: Result) -> RankedNegatives:
        """Score ten fresh batches of 128 rows with each of the result's encoders, on its views.

        Returns the anchors' rows, indexed [seed, anchor], then their negatives' rows and cosines,
        indexed [seed, anchor, rank] with the hardest first.
        """
        _require_runs(result)
        views = as_views(result.recipe["views"], "views")
        second_views = views
        if result.recipe.get("second_views") is not None:
            second_views = as_views(result.recipe["second_views"], "second_views")
        size = min(RANKED_BATCH_SIZE, len(self.data.anchors))

        anchors = []
        negatives = []
        cosines = []
        for run, seed in zip(result.runs, self.seeds, strict=True):
            rng = np.random.default_rng(seed)
            for _batch in range(RANKED_BATCHES):
                anchor_rows, positive_rows = self.data.pair_rule(size, rng)
                a = run.encoder(pick_views(views, anchor_rows, rng))
                p = run.second_encoder(pick_views(second_views, positive_rows, rng))
                scores = a @ p.T
                columns = _hardest_first(scores)
                anchors.append(anchor_rows)
                negatives.append(positive_rows[columns])
                cosines.append(np.take_along_axis(scores, columns, axis=1))

        shape = (len(result.runs), RANKED_BATCHES * size)  # each seed's batches are joined
        return RankedNegatives(
            anchors=np.reshape(anchors, shape),
            negatives=np.reshape(negatives, (*shape, size - 1)),
            cosines=np.reshape(cosines, (*shape, size - 1)),
        )


def _show(text: str) -> None:
    """Print at once, and stay on the same line."""
    print(text, end="", flush=True)


def _with_gentle_defaults(recipe: Recipe, anchors: int) -> Recipe:
    """The recipe for a user's data, which may be good embeddings that hard training would spoil.

    Unless the recipe says otherwise, we start from the inputs as they are, at a low rate. We see
    each anchor about 20 times, but stop after 150 steps.
    """
    batch = min(128, anchors)
    steps = min(150, 20 * anchors // batch)
    defaults: Recipe = {"rate": 0.001, "temperature": 0.1, "batch": batch, "steps": steps}
    if recipe.get("start") is None:  # a start brings its layers with it
        defaults["layers"] = "identity"
    return defaults | recipe


def _require_runs(result: Result) -> None:
    as_count(len(result.runs), f"the number of encoders trained for {result.name!r}")


def _in_random_groups(exam: SearchExam, group_size: int) -> SearchExam:
    """The exam's pairs in random groups, where a query searches only among its group's answers."""
    pairs = len(exam.queries)
    left_over = pairs % group_size  # too few for another group
    shuffled = np.random.default_rng(0).permutation(pairs)
    chosen = shuffled[: pairs - left_over]
    items = None
    if exam.items is not None:  # it lists all the queries' items, and then the answers'
        items = np.concatenate([exam.items[chosen], exam.items[pairs + chosen]])
    return SearchExam(exam.queries[chosen], exam.answers[chosen], choices=group_size, items=items)


def _variance_of_mean(values: Array) -> float:
    """The squared standard error of the values' mean. For a single value, we take it as 0."""
    if len(values) < 2:
        return 0.0
    return values.var(ddof=1) / len(values)


def _hardest_first(scores: Array) -> Array:
    """For each row of a square score matrix, its negatives' columns from the highest score down."""
    is_positive = np.eye(len(scores), dtype=bool)
    positives_last = np.where(is_positive, -np.inf, scores)
    columns = np.argsort(-positives_last, axis=1)
    return columns[:, :-1]
