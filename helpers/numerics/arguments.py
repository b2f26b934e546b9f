"""Turn what a caller passes into clean arrays and numbers, or say what is wrong with it.

Wherever a function takes a `name`, that is what its error messages call the value.
"""

import math
from collections.abc import Sized
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray
ArrayLike: TypeAlias = Any  # a list, an array, a tensor or a pandas column
Seed = int | np.random.Generator

# NumPy's letters for the kinds of dtype.
INTEGER_KINDS = "iu"  # signed and unsigned
REAL_KINDS = "biuf"  # those, booleans and floats
OBJECT_KINDS = "OT"  # Python objects, and strings of any length

MAX_EXACT_INTEGER = 2**53  # past this, a float64 cannot hold every whole number


def as_count(value: Any, name: str, least: int = 1, most: float = math.inf) -> int:
    """A whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    count = int(value)
    if count < least:
        raise ValueError(f"{name} must be at least {least}, not {value}")
    if count > most:
        raise ValueError(f"{name} is {count:,}, past the limit of {most:,}")
    return count


def as_number(value: Any, name: str, least: float = 0, most: float = math.inf) -> float:
    """A finite number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    number = float(value)
    if least <= number <= most and math.isfinite(number):
        return number
    allowed = f"from {least:g} to {most:g}" if most < math.inf else f"at least {least:g}"
    raise ValueError(f"{name} must be finite and {allowed}, not {value}")


def as_rng(rng: Seed) -> np.random.Generator:
    """The caller's generator, or a new one from the caller's seed."""
    if isinstance(rng, np.random.Generator):
        return rng
    seed = as_count(rng, "rng (a seed or a numpy Generator)", least=0)
    return np.random.default_rng(seed)


def plain(values: Any, name: str) -> Any:
    """The values in a form that NumPy can read.

    Tensors and sparse matrices are recognised by their methods, so no other library is imported.
    """
    if np.ma.isMaskedArray(values) and np.ma.is_masked(values):
        raise ValueError(f"{name} has masked (missing) values")
    if hasattr(type(values), "toarray"):
        raise TypeError(f"{name} is a sparse matrix: pass {name}.toarray()")
    if _is_tensor(values):
        tensor = values.detach().cpu()
        if "bfloat16" in str(tensor.dtype):  # NumPy has no such type
            return tensor.float()
        return tensor
    if isinstance(values, list | tuple) and values and _is_tensor(values[0]):
        return [np.asarray(plain(tensor, name)).tolist() for tensor in values]
    return values


def _is_tensor(value: Any) -> bool:
    return hasattr(type(value), "detach")


def as_array(values: ArrayLike, name: str, *dimensions: int) -> Array:
    """An array of finite floats, whose number of dimensions is one of `dimensions`.

    A float32 or float64 array is not copied.
    """
    array = _read_array(plain(values, name), name)
    if array.dtype.kind not in REAL_KINDS:
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.size == 0:
        raise ValueError(f"{name} is empty")
    if array.ndim not in dimensions:
        wanted = " or ".join(f"{count}-D" for count in dimensions)
        raise ValueError(f"{name} must be {wanted}, but its shape is {array.shape}")
    if array.dtype not in (np.float32, np.float64):
        array = _to_floats(array, name)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} has NaN or infinity in row {_first_non_finite_row(array)}")
    return array


def _read_array(values: Any, name: str) -> Array:
    """`np.asarray`, with an error that names the row at fault if there is one."""
    try:
        array = np.asarray(values)
        if array.dtype == object:  # as from a pandas column that holds a vector in each cell
            rows = [plain(row, name) for row in np.atleast_1d(array)]
            array = np.array(rows, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        odd_row = _first_row_of_another_length(values)
        cause = error if odd_row is None else f"row {odd_row} differs from row 0"
        raise ValueError(f"{name} must be rows of numbers, equally long: {cause}") from None
    return array


def _first_row_of_another_length(rows: Any) -> int | None:
    if not np.iterable(rows):
        return None
    lengths = [len(row) if isinstance(row, Sized) else None for row in rows]
    for row, length in enumerate(lengths):
        if length != lengths[0]:
            return row
    return None


def _to_floats(array: Array, name: str) -> Array:
    """Types of one or two bytes fit in a float32. The others become float64."""
    if array.dtype.kind in INTEGER_KINDS:
        largest = max(int(array.max()), -int(array.min()))
        if largest > MAX_EXACT_INTEGER:
            raise ValueError(
                f"{name} has integers too large for a float to hold: subtract an offset"
            )
    return array.astype(np.float32 if array.itemsize <= 2 else np.float64)


def _first_non_finite_row(array: Array) -> int:
    """In an array of several tables, such as views, this is the row within its table."""
    index = np.argwhere(~np.isfinite(array))[0]
    row_axis = -2 if array.ndim >= 2 else 0
    return int(index[row_axis])


def as_pairs(anchors: ArrayLike, positives: ArrayLike) -> tuple[Array, Array]:
    """Two tables of one shape, in which row i of each makes pair i."""
    anchors = as_array(anchors, "anchors", 2)
    positives = as_array(positives, "positives", 2)
    if anchors.shape != positives.shape:
        raise ValueError(
            f"anchors and positives differ in shape: {anchors.shape} and {positives.shape}"
        )
    return anchors, positives


def as_rows(values: ArrayLike, name: str, length: int) -> Array:
    """Row numbers into a table of `length` rows."""
    rows = np.asarray(plain(values, name))
    if rows.size == 0:
        raise ValueError(f"{name} is empty")
    if rows.dtype.kind not in INTEGER_KINDS:
        raise TypeError(f"{name} must be whole row numbers, not {rows.dtype}")
    if rows.min() < 0 or rows.max() >= length:
        raise ValueError(
            f"{name} must be rows 0 to {length - 1}, but runs from {rows.min()} to {rows.max()}"
        )
    return rows


def as_classes(labels: Any, rows: int | None = None) -> tuple[Array, Array]:
    """Number the distinct labels 0, 1, 2, ... in sorted order.

    Returns each row's class number, and each class's label. If `rows` is given, there must be
    that many labels.
    """
    array = _read_labels(labels)
    if rows is not None and len(array) != rows:
        raise ValueError(
            f"each row needs one label, but there are {rows} rows, {len(array)} labels"
        )
    if array.dtype.kind in OBJECT_KINDS:
        return _number_objects(array)
    is_nan = array != array  # only NaN differs from itself
    if is_nan.any():
        raise ValueError(f"labels has a missing value (NaN) in row {is_nan.argmax()}")
    names, numbers = np.unique(array, return_inverse=True)
    return numbers, names


def _read_labels(labels: Any) -> Array:
    """The labels as a 1-D array that is not empty."""
    labels = plain(labels, "labels")
    # A list is read as objects, or NumPy would turn the NaN in ["a", nan] into the text "nan".
    dtype = object if isinstance(labels, list | tuple) else None
    array = np.asarray(labels, dtype=dtype)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise ValueError(f"labels must be 1-D, one label a point, but its shape is {array.shape}")
    if len(array) == 0:
        raise ValueError("labels is empty")
    return array


def _number_objects(array: Array) -> tuple[Array, Array]:
    """`as_classes` for Python objects, which may mix numbers with strings."""
    labels = array.tolist()
    for row, label in enumerate(labels):
        if type(label) is np.ndarray and label.ndim == 0:  # one value, wrapped in an array
            labels[row] = label.item()

    try:
        distinct = set(labels)
        for label in distinct:
            if _is_missing(label):
                row = next(row for row, other in enumerate(labels) if other is label)
                raise ValueError(f"labels has a missing value ({label}) in row {row}")
        names = sorted(distinct, key=_numbers_before_strings)
    except TypeError as error:
        raise TypeError(f"each label must be one number or string: {error}") from None

    number_of = {name: number for number, name in enumerate(names)}
    numbers = np.array([number_of[label] for label in labels])
    return numbers, np.fromiter(names, object)


def _is_missing(label: Any) -> bool:
    """Whether the label is None, NaN or pandas' NA."""
    if label is None:
        return True
    equals_itself = label == label
    if not isinstance(equals_itself, bool | np.bool_):  # NA answers every comparison with NA
        return True
    return not equals_itself


def _numbers_before_strings(label: Any) -> tuple[bool, Any]:
    return isinstance(label, str), label
