"""Turn texts into rows, with the user's own model."""

from collections.abc import Callable, Mapping, Set
from itertools import chain
from typing import Any

import numpy as np

from helpers.numerics.arguments import Array, as_array

# A function from a list of texts to rows, or a model with `encode_query` and `encode_document`.
Encode = Any


def as_texts(values: Any, name: str) -> list[str]:
    """A list, an array or a column of texts, as a plain list."""
    if not _is_list_like(values):
        raise TypeError(f"with encode, {name} must be a list of texts, not {type(values).__name__}")
    texts = list(values)
    if not texts:
        raise ValueError(f"{name} is empty")
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise TypeError(f"with encode, {name} must be texts, but row {row} is {text!r:.40}")
    return list(map(str, texts))  # NumPy's strings become Python's


def _is_list_like(values: Any) -> bool:
    """Whether a loop over `values` gives its entries in a fixed order.

    A string would give its letters, a dict its keys, and a data frame its column names.
    A set has no fixed order.
    """
    is_data_frame = hasattr(values, "columns")
    if is_data_frame or isinstance(values, str | bytes | Mapping | Set):
        return False
    return np.iterable(values)


def encode_all(encode: Encode, anchors: list[str], *documents: list[str]) -> list[Array]:
    """A table of embeddings for the anchors, and one for each list of documents.

    Each distinct text is encoded once. If the model treats queries and documents differently,
    a text that is both is encoded once as each.
    """
    if hasattr(encode, "encode_query") and hasattr(encode, "encode_document"):
        query_tables = _encode_once(encode.encode_query, anchors)
        document_tables = _encode_once(encode.encode_document, *documents)
        return [*query_tables, *document_tables]
    # A whole model may be callable too, but calling it does not encode texts.
    if hasattr(encode, "encode") or not callable(encode):
        raise TypeError(
            "encode must be a function such as model.encode, or a model that has encode_query "
            f"and encode_document, not {type(encode).__name__}"
        )
    return _encode_once(encode, anchors, *documents)


def _encode_once(encode: Callable[[list[str]], Any], *text_lists: list[str]) -> list[Array]:
    """A table for each list, from one call of `encode` on the distinct texts."""
    distinct = list(dict.fromkeys(chain(*text_lists)))
    answer = encode(distinct.copy())  # it may change the list that it is given
    embeddings = as_array(answer, "what encode returned", 2)
    if len(embeddings) != len(distinct):
        raise ValueError(
            f"encode was given {len(distinct)} texts, but returned {len(embeddings)} rows"
        )

    row_of = {text: row for row, text in enumerate(distinct)}
    tables = []
    for texts in text_lists:
        rows = [row_of[text] for text in texts]
        tables.append(embeddings[rows])
    return tables


def first_equal(*text_lists: list[str]) -> Array:
    """For each text of the lists, taken as one list: the row of the first text that equals it."""
    first_row_of: dict[str, int] = {}
    first_rows = []
    for row, text in enumerate(chain(*text_lists)):
        first_row = first_row_of.setdefault(text, row)
        first_rows.append(first_row)
    return np.array(first_rows)
