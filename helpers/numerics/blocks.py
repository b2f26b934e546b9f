"""Do a big job in blocks, on one core or on all.

threadpoolctl sets the number of threads that NumPy's matrix library (BLAS) uses. A one-file lesson
must run without that package, so there the first cell asks for one thread before NumPy loads.
"""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")

MOST_THREADS = 8
FEWEST_BLOCKS_TO_SHARE = 3  # for fewer, starting the threads costs more than it saves
THREAD_NAME = "blocks"


def blocks(rows: int, width: int, cells: int = 2**17) -> list[slice]:
    """Cut a rows x width job into blocks of whole rows, each of about `cells` numbers."""
    rows_that_fit = cells // max(width, 1)
    block_rows = max(rows_that_fit, 1)
    starts = range(0, rows, block_rows)
    return [slice(start, min(start + block_rows, rows)) for start in starts]


@cache
def _blas_controller() -> Any:
    """threadpoolctl's handle on BLAS, or None if that package is not installed."""
    try:
        from threadpoolctl import ThreadpoolController
    except ImportError:
        return None
    return ThreadpoolController().select(user_api="blas")


def one_thread() -> AbstractContextManager[Any]:
    """Hold BLAS to one thread, inside a `with` block.

    On small matrices a second thread gains little, and costs much on a busy computer.
    """
    controller = _blas_controller()
    if controller is None:
        return nullcontext()
    return controller.limit(limits=1)


def on_all_cores(job: Callable[[slice], T], parts: Sequence[slice]) -> list[T]:
    """Do `job` for each part, on as many threads as BLAS would use, and keep the results in order.

    BLAS alone would share only the matrix products. This shares all of NumPy's work.
    """
    controller = _blas_controller()
    already_shared = threading.current_thread().name.startswith(THREAD_NAME)
    if controller is None or already_shared or len(parts) < FEWEST_BLOCKS_TO_SHARE:
        return [job(part) for part in parts]

    blas_threads = max((library["num_threads"] for library in controller.info()), default=1)
    threads = min(blas_threads, MOST_THREADS)
    with one_thread(), ThreadPoolExecutor(threads, thread_name_prefix=THREAD_NAME) as pool:
        return list(pool.map(job, parts))
