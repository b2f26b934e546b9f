"""Exercise 1.2b, the view that adds a glare.

A right view adds one random number to all ten numbers of a row. So we subtract the inputs from the
view, and look at what was added: first at its pattern, and then at its mean and its spread.
"""

import re

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Answer
from helpers.exercises.habits import check_unchanged, check_uses_rng
from helpers.exercises.messages import describe_error
from helpers.exercises.watching import Fault, OpenExercise, numbers_in
from helpers.numerics.arguments import Array

COLUMNS = 10
MANY_ROWS = 10_000  # enough to measure a standard deviation to within 1%
FEW_ROWS = 7
STRENGTH = 2  # the standard deviation that the lesson asks for
WEAKEST = 1  # The encoder learns to ignore any glare from this strength to the next.
STRONGEST = 2.6
SAMPLING_SLACK = 0.04  # a share of the strength: over five standard errors
LARGEST_MEAN = 0.2  # over seven standard errors
ROUNDING = 0.02  # Smaller differences count as none, so a view may be rounded to two places.

SHAPE_HINT = "Ask `rng` for the shape (len(inputs), 1): one number for each row."
ROWS_HINT = (
    "Training passes in any number of rows. Take it from `len(inputs)`, and not from a fixed "
    "number or a variable of the notebook."
)


def new_glare(inputs: Array, rng: Generator) -> Array:
    """The model answer."""
    return inputs + rng.normal(0, STRENGTH, (len(inputs), 1))


def inspect(answer: Answer, rng: Generator) -> None:
    """Raise a Fault that says what is wrong with the view, if anything is."""
    inputs = rng.uniform(1, 3, (MANY_ROWS, COLUMNS))  # None is near 0, so we can divide by them.
    view = _view(answer, inputs, rng)
    added = view - inputs
    _check_is_a_sum(inputs, view)
    _check_all_changed(added)
    _check_one_number_for_each_row(added)
    check_uses_rng(lambda generator: _view(answer, inputs[:FEW_ROWS], generator), rng)
    _check_distribution(glares=added.mean(axis=1))


def _view(answer: Answer, inputs: Array, rng: Generator) -> Array:
    """Call the answer, and check that it gave a new array of the right shape."""
    given = inputs.copy()
    try:
        returned = answer(given, rng)
    except ValueError as error:
        if "broadcast" not in str(error):
            raise
        advice = _advice_on_broadcasting(error, len(inputs))
        raise Fault(advice, details=describe_error(error)) from None

    wanted = f"Return an array of the shape that came in, here {inputs.shape}."
    view = numbers_in(returned, wanted)
    if view.shape == (len(inputs), 1):
        raise Fault(f"You gave the shape {view.shape}. Is that the glare alone? {wanted}")
    if view.shape[1:] == (COLUMNS,) and len(view) != len(inputs):
        raise Fault(f"You gave {len(view)} rows for {len(inputs)} inputs. {ROWS_HINT}")
    if view.shape != inputs.shape:
        raise Fault(f"You gave the shape {view.shape}. {wanted}")
    if not np.isfinite(view).all():
        raise Fault("Your view holds NaN or infinity. Add a glare to `inputs`, and return the sum.")
    check_unchanged("inputs", inputs, given)
    return view


def _advice_on_broadcasting(error: ValueError, rows: int) -> str:
    """Explain NumPy's complaint, which quotes the shapes that did not fit, such as (64,1)."""
    for quoted_rows in re.findall(r"\((\d+),(?:1|10)\)", str(error)):
        if int(quoted_rows) not in (1, rows):
            return f"Your code expects {quoted_rows} rows, but {rows} came in. {ROWS_HINT}"
    return f"Your glare has the wrong shape to be added to the inputs. {SHAPE_HINT}"


def _is_constant(values: Array, axis: int) -> bool:
    return bool(np.ptp(values, axis=axis).max() < ROUNDING)


def _check_is_a_sum(inputs: Array, view: Array) -> None:
    if np.abs(view - inputs).max() < ROUNDING:
        raise Fault("Your view is an exact copy of its input. Add a glare, and return the sum.")
    if _is_constant(view, axis=1):
        raise Fault(
            "All ten numbers of a row came out equal, so the glare replaced the input. Add it to "
            "the input, with `+`."
        )
    if _is_constant(view / inputs, axis=1):
        raise Fault("Your view multiplies each row by a number. A glare is added, with `+`.")


def _check_all_changed(added: Array) -> None:
    """A glare reaches every column and every row."""
    changed = added != 0
    unchanged_columns = np.sum(~changed.any(axis=0))
    if unchanged_columns > 0:
        raise Fault(
            f"Your view leaves {unchanged_columns} of the ten numbers unchanged, as the lesson's "
            f"views with new noise do. A glare is added to all ten, x and y too. {SHAPE_HINT}"
        )
    rows_reached = np.flatnonzero(changed.any(axis=1)).max() + 1
    if rows_reached < len(added) / 2:
        raise Fault(f"Only the first {rows_reached} of {len(added)} rows changed. {ROWS_HINT}")


def _check_one_number_for_each_row(added: Array) -> None:
    if _is_constant(added, axis=0):
        raise Fault(f"Your view changes every row alike. Each needs its own glare. {SHAPE_HINT}")
    if not _is_constant(added, axis=1):
        raise Fault(
            "The ten numbers of a row changed by different amounts, which is noise in each "
            f"column. A glare adds the same number to all ten. {SHAPE_HINT}"
        )


def _check_distribution(glares: Array) -> None:
    mean = glares.mean()
    if abs(mean) > LARGEST_MEAN:
        raise Fault(
            f"Your glare has a mean of {mean:.1f}, and it should be 0. `rng.normal` takes the mean "
            "first, then the standard deviation, then the shape."
        )
    strength = glares.std()
    seen = f"Your glare has a standard deviation of {strength:.1f}, and it should be {STRENGTH}."
    if strength < WEAKEST * (1 - SAMPLING_SLACK):
        raise Fault(f"{seen} That is too weak: the encoder can afford to keep it.")
    if strength > STRONGEST * (1 + SAMPLING_SLACK):
        raise Fault(f"{seen} That is too strong: the steps would overshoot at our rate.")


EXERCISE = OpenExercise(new_glare, inspect)
