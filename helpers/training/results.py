"""What an experiment gives back: each score on each seed."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from helpers.numerics.arguments import ArrayLike, as_array
from helpers.training.plan import Run
from helpers.training.scores import COLLAPSED, NEARLY_COLLAPSED, SCORES, Scores

# The parts of a format such as "*>+12.2f". Any of them may be missing.
FORMAT_PARTS = re.compile(
    r"""
    (?P<alignment> .?[<>^] | )  # with any character to fill with
    (?P<sign> [-+ ]? )
    z?                          # asks for 0.0 in place of -0.0, which we always give
    (?P<width> \d* )
    (?P<digits> .* )
    """,
    re.VERBOSE,
)


class Measure:
    """One number for each seed. Prints as mean ± standard deviation."""

    def __init__(self, values: ArrayLike) -> None:
        self.values = as_array(values, "values", 1)

    @property
    def mean(self) -> float:
        return float(np.mean(self.values))

    def __format__(self, spec: str) -> str:
        """A width applies to the whole text, a sign to the mean, and the digits to both numbers."""
        alignment, sign, width, digits = FORMAT_PARTS.findall(spec)[0]
        alignment = alignment or ">"
        width = width.lstrip("0")
        digits = digits or ".1f"

        text = format(self.mean, f"{sign}z{digits}")
        if len(self.values) > 1:
            deviation = np.std(self.values, ddof=1)
            text += " ± " + format(deviation, digits)
        return format(text, alignment + width)

    def __repr__(self) -> str:
        return format(self)


class Result:
    """One row of a scoreboard. Each of its `measures` is also an attribute, such as `.recall`.

    `scores` and `runs` have an entry for each seed. A baseline is not trained, so it has no runs.
    """

    def __init__(
        self,
        name: str,
        scores: list[Scores],
        runs: Iterable[Run] = (),
        oracle: bool = False,
        recipe: Mapping[str, Any] | None = None,
    ) -> None:
        self.name = name
        self.scores = scores
        self.runs = list(runs)
        self.oracle = oracle  # whether a rule read the hidden labels
        self.recipe = recipe or {}  # the options that it was trained with
        self.encoder: Any = self.runs[0].encoder if self.runs else None  # the first seed's
        self.raw: Result | None = None  # the raw input's scores, which training ought to beat
        self.caveat = ""  # a sentence to show beside the scores
        self.measures: dict[str, Measure] = {}
        for key in scores[0]:
            self.measures[key] = Measure([one_seed[key] for one_seed in scores])

    def __getattr__(self, key: str) -> Measure:
        # A half-made copy has no `measures` yet, and asking for `self.measures` would recurse.
        measures = vars(self).get("measures", {})
        if key not in measures:
            raise AttributeError(f"this result has no {key}; it has {', '.join(measures)}")
        return measures[key]

    @property
    def score_keys(self) -> list[str]:
        """Which of the declared scores this result has. The first is its main score."""
        return [key for key in SCORES if key in self.measures]

    @property
    def collapsed(self) -> bool:
        """Whether even different classes point almost the same way."""
        return self.between.mean < COLLAPSED

    @property
    def warning(self) -> str:
        """What to show beside the scores, if training has collapsed, or nearly so on any seed."""
        if self.collapsed:
            return "collapsed"
        if self.runs and self.between.values.min() < NEARLY_COLLAPSED:
            return "nearly collapsed"
        return ""

    def label(self, separator: str = " ") -> str:
        """The name, with any warning after it."""
        if self.warning:
            return f"{self.name}{separator}({self.warning})"
        return self.name

    def worse_than_raw(self, key: str) -> bool:
        """Whether a score is below the raw input's, by more than about two standard errors."""
        if self.raw is None:
            return False
        values = self.measures[key].values
        noise = 2 * np.std(values) / np.sqrt(len(values))
        return bool(values.mean() + noise < self.raw.measures[key].mean)

    @property
    def took_steps(self) -> bool:
        """False for a baseline, and for a run with `steps=0`."""
        return any(len(run.losses) > 0 for run in self.runs)

    def require_steps(self) -> None:
        """Raise an error that says why, if there is no loss to show."""
        if not self.took_steps:
            raise ValueError(f"{self.name!r} took no training steps, so it has no loss")

    @property
    def loss(self) -> Measure:
        """The mean loss over the last tenth of training."""
        self.require_steps()
        means = []
        for run in self.runs:
            start_of_last_tenth = len(run.losses) * 9 // 10
            means.append(run.losses[start_of_last_tenth:].mean())
        return Measure(means)

    def __repr__(self) -> str:
        parts = [f"{SCORES[key].name} {self.measures[key]}" for key in self.score_keys]
        if self.warning:
            parts.append(self.warning)
        text = f"{self.name}: {', '.join(parts)}"
        if self.caveat:
            text += f". {self.caveat}"
        return text


@dataclass(frozen=True, repr=False)
class Gap:
    """The difference between two results' recall, on the same held-out queries."""

    names: tuple[str, str]
    points: float  # the first result's recall less the second's, in percentage points
    noise: float  # two standard errors of that difference
    queries: int

    def __repr__(self) -> str:
        name, other_name = self.names
        verdict = "larger" if abs(self.points) > self.noise else "not larger, so it may be luck"
        return (
            f"The gap from {other_name!r} to {name!r} is {self.points:+z.1f} points.\n"
            f"These {self.queries:,} held-out queries can show a gap of about {self.noise:.1f}. "
            f"This one is {verdict}."
        )


class Sweep(list[Result]):
    """A list with a result for each of the `values` of one `option`."""

    def __init__(self, name: str, option: str, values: Iterable[Any]) -> None:
        self.name = name
        self.option = option
        self.values = list(values)
