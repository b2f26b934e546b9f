"""Exercise 3.4: count how often a batch's items meet themselves in the queue."""

import numpy as np
from numpy.random import Generator

from helpers.exercises.exercise import Cases, Exercise
from helpers.numerics.arguments import Array


def cases(rng: Generator) -> Cases:
    yield np.array([[0, 1], [2, 0], [0, 1], [0, 3], [1, 2]]), 4
    for steps, batch, size in rng.integers(1, [7, 4, 9], (50, 3)).tolist():
        yield rng.integers(4, size=(steps, batch)), size


def keys_before(step: int, batches: Array) -> Array:
    """The items of all the earlier batches, oldest first."""
    return batches[:step].ravel()


def queues(batches: Array, size: int) -> list[Array]:
    """The queue that each batch meets."""
    return [keys_before(step, batches)[-size:] for step in range(len(batches))]


def count_matches(batches: Array, queue_at_each_step: list[Array]) -> list[int]:
    return [np.sum(batch[:, None] == queue) for batch, queue in zip(batches, queue_at_each_step)]


def right(batches: Array, size: int) -> list[int]:
    return count_matches(batches, queues(batches, size))


def size_in_batches(batches: Array, size: int) -> list[int]:
    return right(batches, size * batches.shape[1])


def nothing_dropped(batches: Array, _size: int) -> list[int]:
    return right(batches, batches.size)


def added_first(batches: Array, size: int) -> list[int]:
    with_own_batch = [keys_before(step + 1, batches)[-size:] for step in range(len(batches))]
    return count_matches(batches, with_own_batch)


def oldest_kept(batches: Array, size: int) -> list[int]:
    oldest = [keys_before(step, batches)[:size] for step in range(len(batches))]
    return count_matches(batches, oldest)


def each_key_once(batches: Array, size: int) -> list[int]:
    return [np.isin(queue, batch).sum() for batch, queue in zip(batches, queues(batches, size))]


def each_anchor_once(batches: Array, size: int) -> list[int]:
    return [np.isin(batch, queue).sum() for batch, queue in zip(batches, queues(batches, size))]


EXERCISE = Exercise(
    signature="own_copies(batches, size)",
    cases=cases,
    right=right,
    advice=(
        "Count, then add the batch and keep the newest `size` keys. In a batch, later is newer."
    ),
    mistakes={
        "keeping too many keys. `size` counts keys, not batches.": [
            size_in_batches,
            nothing_dropped,
        ],
        "adding the batch to the queue before counting.": [added_first],
        "dropping the newest keys. The oldest go first.": [oldest_kept],
        "counting with `isin` or a set. An item can repeat, in the queue and in the batch.": [
            each_key_once,
            each_anchor_once,
        ],
    },
)
