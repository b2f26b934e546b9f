"""Line charts made straight from an experiment's results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from helpers.draw.charts import Panel, chart
from helpers.draw.picture import Picture
from helpers.training.results import Measure, Result, Sweep
from helpers.training.scores import SCORES

LOSS_POINTS = 20  # a loss curve has this many points, each the mean of a stretch of steps
HEADROOM = 1.05  # the loss axis ends a little above the highest value


def sweeps(title: str, results: Sequence[Sweep], xlabel: str = "") -> Picture:
    """A panel for each sweep, all on one scale: its main score, and that of its raw input."""
    if not results or not all(isinstance(sweep, Sweep) and len(sweep) > 0 for sweep in results):
        raise TypeError("results must be a list of sweeps, such as [experiment.sweep(...)]")
    first_result = results[0][0]
    main_score = first_result.score_keys[0]
    panels = [_sweep_panel(sweep, main_score, xlabel) for sweep in results]
    return chart(title, *panels)


def _sweep_panel(sweep: Sweep, key: str, xlabel: str) -> Panel:
    if not all(isinstance(value, Real) for value in sweep.values):
        raise TypeError(f"{sweep.option} has no number to draw it at: use draw.scoreboard")
    title_lines = [sweep.name]
    raw_levels = {}
    for value, result in zip(sweep.values, sweep):
        if result.warning:
            title_lines.append(f"{result.warning} at {value}")
        if result.raw:
            raw_levels[result.raw.name] = result.raw.measures[key].mean
    return Panel(
        xlabel=xlabel or sweep.option,
        x=sweep.values,
        ylabel=SCORES[key].axis_label,
        lines={"trained": [result.measures[key] for result in sweep]},
        title="\n".join(title_lines),
        log=_log_axis(sweep.values),
        ylim=(0, 100),
        levels=raw_levels,
    )


def lines(
    title: str, records: Iterable[tuple[str, float, float]], xlabel: str, ylabel: str
) -> Picture:
    """Lines from records of (name, x, y). Records that share a name and an x are seeds."""
    ys_at: dict[tuple[str, float], list[float]] = {}
    for name, x, y in records:
        ys_at.setdefault((name, x), []).append(y)
    if not ys_at:
        raise ValueError("records is empty: it needs a (name, x, y) for each point")
    names = dict.fromkeys(name for name, _ in ys_at)  # each once, in the order of the records
    xs = sorted({x for _, x in ys_at})

    measures = {}
    for name in names:
        ys_along_line = [ys_at.get((name, x), []) for x in xs]
        counts = [len(ys) for ys in ys_along_line]
        if len(set(counts)) > 1:
            raise ValueError(f"{name} needs equally many records at {xs}, but has {counts}")
        measures[name] = [Measure(ys) for ys in ys_along_line]
    return chart(title, Panel(xlabel, xs, ylabel, measures, log=_log_axis(xs)))


def _log_axis(xs: Sequence[float]) -> str:
    """A panel's `log` option: the x axis is logarithmic whenever its values allow that."""
    return "x" if min(xs) > 0 else ""


def losses(title: str, results: Sequence[Result]) -> Picture:
    """A panel for each result, all on one scale: its loss in training, and its chance level."""
    if not results or not all(isinstance(result, Result) and result.runs for result in results):
        raise TypeError("results must be a list of what experiment.run returned")
    panels = []
    highest = 0.0
    for result in results:
        steps, curve = _loss_curve(result)
        chance = _chance_level(result)
        levels = {f"chance: {chance:.2f}": chance}
        panel = Panel("step", steps, "loss", {"loss": curve}, title=result.label(), levels=levels)
        panels.append(panel)
        highest_loss = max(point.values.max() for point in curve)
        highest = max(highest, chance, highest_loss)

    on_one_scale = [replace(panel, ylim=(0, HEADROOM * highest)) for panel in panels]
    return chart(title, *on_one_scale)


def _loss_curve(result: Result) -> tuple[list[int], list[Measure]]:
    """Cut training into stretches. Returns the step at which each ends, and its mean loss."""
    result.require_steps()
    losses_by_seed = np.array([run.losses for run in result.runs])
    steps = losses_by_seed.shape[1]
    stretches = np.array_split(np.arange(steps), min(LOSS_POINTS, steps))
    ends = [int(stretch[-1]) + 1 for stretch in stretches]
    means = [Measure(losses_by_seed[:, stretch].mean(axis=1)) for stretch in stretches]
    return ends, means


def _chance_level(result: Result) -> float:
    """ln(N + 1), where an anchor had N negatives in the last step. It is averaged over seeds."""
    return float(np.mean([np.log(run.negatives[-1] + 1) for run in result.runs]))
