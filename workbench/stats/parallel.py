"""A thread pool map over blocks of rows, with progress reporting and cancellation."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

lazy from threadpoolctl import ThreadpoolController

from workbench.progress import report_progress

_MAX_THREADS = 4
_THREAD_COUNT = min(os.cpu_count() or 1, _MAX_THREADS)
_BUFFERED_BLOCK_COUNT = 2 * _THREAD_COUNT  # bounds the memory held by unconsumed results
_thread_state = threading.local()
_blas_limits_lock = threading.Lock()
_blas_limits: list[Any] = []


@cache
def _get_threadpool_controller() -> Any:
    return ThreadpoolController()


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread, for small products or where a thread pool is parallel.

    Jobs can overlap, so the limits form a stack and the last job to exit restores the original.
    """
    with _blas_limits_lock:
        _blas_limits.append(_get_threadpool_controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _blas_limits_lock:
            _blas_limits.pop().restore_original_limits()


def _mark_worker_thread() -> None:
    _thread_state.is_worker = True


def map_blocks[T](
    row_count: int, block_row_count: int, process_block: Callable[[slice], T]
) -> Iterator[T]:
    """Yield `process_block(row_slice)` for consecutive slices of `range(row_count)`.

    Results are yielded in row order, so floating-point sums over them are deterministic. Each
    call has its own threads, so a block that waits for another job's result cannot starve that
    job. A call from inside `process_block` runs in the calling thread.
    """

    def iter_row_slices() -> Iterator[slice]:
        """Runs in the calling thread, whose context has the progress state."""
        for start in range(0, max(row_count, 1), block_row_count):
            report_progress(start / row_count if row_count > block_row_count else None)
            yield slice(start, min(start + block_row_count, row_count))

    if row_count <= block_row_count or getattr(_thread_state, "is_worker", False):
        yield from map(process_block, iter_row_slices())
        return
    with (
        limit_blas_threads(),
        ThreadPoolExecutor(_THREAD_COUNT, "blocks", _mark_worker_thread) as executor,
    ):
        yield from executor.map(process_block, iter_row_slices(), buffersize=_BUFFERED_BLOCK_COUNT)
