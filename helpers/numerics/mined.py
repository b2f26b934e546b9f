"""Mined row numbers that remember which tables they are rows of.

Row numbers that were mined from one table look just as valid for another, where they would pick
the wrong negatives. `PairedDataset.extra_rule` reads `sources` to refuse that mistake.
"""

import hashlib
from typing import Any

import numpy as np

from helpers.numerics.arguments import Array
from helpers.numerics.items import Items

DIGEST_COLUMNS = 4  # a few columns tell two tables apart, and are quick to hash


class Mined(np.ndarray):
    """An ordinary array that also has `sources`: the `digest`s of its anchors and its candidates.

    A slice or a copy keeps the sources. The result of arithmetic is a plain array.
    """

    sources: tuple[str, str] | None

    @classmethod
    def of(cls, rows: Array, items: Items) -> Array:
        """The same `rows`, with a note that they were mined from `items`."""
        anchors = items.spaces[0].points
        candidates = items.spaces[-1].points
        mined = rows.view(cls)
        mined.sources = (digest(anchors), digest(candidates))
        return mined

    def __array_finalize__(self, parent: Any) -> None:
        """NumPy calls this on each new slice, view or copy."""
        self.sources = getattr(parent, "sources", None)

    def __array_wrap__(self, array: Array, context: Any = None, return_scalar: bool = False) -> Any:
        """NumPy calls this on each result of arithmetic, such as `mined + 1` or `mined.max()`."""
        plain = np.asarray(array)
        if return_scalar:
            return plain[()]  # the one number in a 0-D array
        return plain

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def digest(table: Array) -> str:
    """A fingerprint of a table: its shape, and a hash of a few numbers from every row."""
    step = 1 + table.shape[1] // DIGEST_COLUMNS
    columns = table[:, ::step].astype(float)
    checksum = hashlib.sha256(columns.tobytes()).hexdigest()
    return f"{table.shape} {checksum}"
