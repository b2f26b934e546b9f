"""Do a big job in blocks, on one core or on all."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")


def blocks(rows: int, width: int, cells: int = 2**17) -> list[slice]:
    """Cut a rows x width job into blocks of whole rows, each of about `cells` numbers."""
    step = max(1, cells // max(width, 1))
    return [slice(start, min(start + step, rows)) for start in range(0, rows, step)]


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def one_thread() -> Any:
    """On small matrices a second thread gains little, and costs much on a busy computer."""
    return _blas().limit(limits=1)


def on_all_cores(job: Callable[[slice], T], parts: Sequence[slice]) -> list[T]:
    """Share the blocks among the threads that BLAS would use. NumPy's other work gains too."""
    nested = threading.current_thread().name.startswith("blocks")
    if nested or len(parts) < 3:
        return list(map(job, parts))
    cores = min(8, max((pool["num_threads"] for pool in _blas().info()), default=1))
    with one_thread(), ThreadPoolExecutor(cores, "blocks") as pool:
        return list(pool.map(job, parts))
