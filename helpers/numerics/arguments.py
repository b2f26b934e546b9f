"""Turn what a caller passes into clean arrays and numbers, or say what is wrong with it."""

import math
from collections.abc import Sized
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray
ArrayLike: TypeAlias = Any  # a list, an array, a tensor or a pandas column
Seed = int | np.random.Generator


def as_count(value: Any, name: str, least: int = 1, most: float = math.inf) -> int:
    """A whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if int(value) > most:
        raise ValueError(f"{name} is {int(value):,}, past the limit of {most:,}")
    return int(value)


def as_number(value: Any, name: str, least: float = 0, most: float = math.inf) -> float:
    """A finite number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not (least <= float(value) <= most and math.isfinite(value)):
        span = f"from {least:g} to {most:g}" if most < math.inf else f"at least {least:g}"
        raise ValueError(f"{name} must be finite and {span}, not {value}")
    return float(value)


def as_rng(rng: Seed) -> np.random.Generator:
    """The caller's generator, or a new one from the caller's seed."""
    if isinstance(rng, np.random.Generator):
        return rng
    return np.random.default_rng(as_count(rng, "rng (a seed or a numpy Generator)", least=0))


def plain(values: Any, name: str) -> Any:
    """Something that NumPy can read. Other libraries' types are known by their methods."""
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked (missing) values")
    if hasattr(type(values), "toarray"):
        raise TypeError(f"{name} is a sparse matrix: pass {name}.toarray()")
    if hasattr(type(values), "detach"):  # a tensor
        values = values.detach().cpu()
        return values.float() if "bfloat16" in str(values.dtype) else values
    if isinstance(values, list | tuple) and values and hasattr(type(values[0]), "detach"):
        return [np.asarray(plain(value, name)).tolist() for value in values]
    return values


def as_array(values: ArrayLike, name: str, *dimensions: int) -> Array:
    """Finite real numbers. float32 and float64 are kept uncopied; other types become floats."""
    values = plain(values, name)
    try:
        array = np.asarray(values)
        if array.dtype == object:  # as from a pandas column that holds a vector in each cell
            array = np.array([plain(row, name) for row in np.atleast_1d(array)], np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        rows = values if np.iterable(values) else ()
        lengths = [len(row) if isinstance(row, Sized) else None for row in rows]
        odd = [f"row {i} differs from row 0" for i, n in enumerate(lengths) if n != lengths[0]]
        cause = odd[0] if odd else error
        raise ValueError(f"{name} must be rows of numbers, equally long: {cause}") from None
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    if array.ndim not in dimensions:
        wanted = " or ".join(f"{n}-D" for n in dimensions)
        raise ValueError(f"{name} must be {wanted}, but its shape is {array.shape}")
    if array.dtype.kind in "iu" and max(int(array.max()), -int(array.min())) > 2**53:
        raise ValueError(f"{name} has integers too large for a float to hold: subtract an offset")
    if array.dtype not in (np.float32, np.float64):
        array = array.astype(np.float32 if array.itemsize <= 2 else np.float64)
    if not np.isfinite(array).all():
        row = np.argwhere(~np.isfinite(array))[0, -min(2, array.ndim)]
        raise ValueError(f"{name} has NaN or infinity in row {row}")
    return array


def as_pairs(anchors: ArrayLike, positives: ArrayLike) -> tuple[Array, Array]:
    """Two tables of one shape, whose rows match."""
    a, p = as_array(anchors, "anchors", 2), as_array(positives, "positives", 2)
    if a.shape != p.shape:
        raise ValueError(f"anchors and positives differ in shape: {a.shape} and {p.shape}")
    return a, p


def as_classes(labels: Any, rows: int | None = None) -> tuple[Array, Array]:
    """Number the distinct labels 0, 1, 2, ... in sorted order. Returns (numbers, names)."""
    labels = plain(labels, "labels")
    # A list is read as objects, or NumPy would turn ["a", nan] into the text "nan".
    array = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
    if array.shape[1:] == (1,):
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"labels must be 1-D, one label a point, but its shape is {array.shape}")
    if len(array) == 0:
        raise ValueError("labels is empty")
    if rows is not None and len(array) != rows:
        raise ValueError(
            f"each row needs one label, but there are {rows} rows, {len(array)} labels"
        )
    if array.dtype.kind in "OT":
        return _number_objects(
            [x.item() if type(x) is np.ndarray and x.ndim == 0 else x for x in array.tolist()]
        )
    if (array != array).any():
        raise ValueError(f"labels has a missing value (NaN) in row {np.argmax(array != array)}")
    names, numbers = np.unique(array, return_inverse=True)
    return numbers, names


def _number_objects(labels: list[Any]) -> tuple[Array, Array]:
    try:
        distinct = set(labels)
        for label in distinct:
            # NaN differs from itself, and pandas' NA answers every comparison with NA.
            if label is None or not isinstance(label == label, bool | np.bool_) or label != label:
                row = next(row for row, other in enumerate(labels) if other is label)
                raise ValueError(f"labels has a missing value ({label}) in row {row}")
        names = sorted(distinct, key=lambda label: (isinstance(label, str), label))
    except TypeError as error:
        raise TypeError(f"each label must be one number or string: {error}") from None
    number = {name: position for position, name in enumerate(names)}
    return np.array([number[label] for label in labels]), np.fromiter(names, object)


def as_rows(values: ArrayLike, name: str, length: int) -> Array:
    """Row numbers into a table of `length` rows."""
    rows = np.asarray(plain(values, name))
    if rows.size == 0:
        raise ValueError(f"{name} is empty")
    if rows.dtype.kind not in "iu":
        raise TypeError(f"{name} must be whole row numbers, not {rows.dtype}")
    if rows.min() < 0 or rows.max() >= length:
        raise ValueError(
            f"{name} must be rows 0 to {length - 1}, but runs from {rows.min()} to {rows.max()}"
        )
    return rows
