"""The thread pool that runs kernels.

Work is estimated in cells. A cell is one row of one column, or work that takes about as long.
"""

import os
from bisect import bisect
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from itertools import pairwise
from numbers import Integral
from threading import Thread, current_thread
from typing import Any, Self, TypeVar

from treecraft.errors import TreecraftError

T = TypeVar("T")
R = TypeVar("R")

# With fewer cells, dispatching to a thread takes longer than the work.
MIN_CELLS_PER_THREAD = 16_000
# A kernel delays Ctrl-C on the thread that runs it. With fewer cells, the delay is not noticeable.
MAX_CELLS_ON_CALLING_THREAD = 3_000_000
# The tasks of run_node_ranges process this many rows in the time of one cell.
ROWS_PER_CELL = 4
MIN_ROWS_FOR_TWO_THREADS = 2 * MIN_CELLS_PER_THREAD * ROWS_PER_CELL
# On some platforms, Ctrl-C cannot interrupt a wait that has no timeout.
WAIT_TIMEOUT_SECONDS = 0.2


class ThreadPool:
    """A context manager that starts threads on demand and joins them on exit.

    No thread outlives the `with` block, so the process can safely fork afterwards.
    """

    def __init__(self, threads: int | None = None) -> None:
        """Use at most `threads` threads; None means one per available CPU core."""
        if threads is not None and (not isinstance(threads, Integral) or threads < 1):
            raise TreecraftError(
                f"threads is {threads!r}. Pass a positive integer, or None to use every CPU core."
            )
        self.max_thread_count = _count_available_cores() if threads is None else int(threads)
        self._executor: ThreadPoolExecutor | None = None
        self._started_threads: list[Thread] = []
        self._is_shut_down = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._is_shut_down = True
        if self._executor:
            self._executor.shutdown()
        # The executor does not join a thread if Ctrl-C interrupted the call that started it.
        for thread in self._started_threads:
            thread.join()

    def get_thread_count(self, cell_count: float) -> int:
        """Return the number of threads to use for `cell_count` cells, which may be infinite."""
        capped_cell_count = min(cell_count, MIN_CELLS_PER_THREAD * self.max_thread_count)
        return max(1, int(capped_cell_count // MIN_CELLS_PER_THREAD))

    def run_tasks(self, task: Callable[[int], object], indices: range, cell_count: float) -> None:
        """Call `task(index)` for each of `indices`; `cell_count` estimates the total work.

        From MAX_CELLS_ON_CALLING_THREAD cells, the calling thread only waits, to handle Ctrl-C.
        """
        pending_indices = iter(indices)  # Shared, so that an idle thread takes the next index.

        def run_worker() -> None:
            for index in pending_indices:
                if self._is_shut_down:
                    return
                task(index)

        uses_calling_thread = cell_count < MAX_CELLS_ON_CALLING_THREAD
        background_thread_count = (
            min(self.get_thread_count(cell_count), len(indices)) - uses_calling_thread
        )
        futures = [self._submit_worker(run_worker) for _ in range(background_thread_count)]
        if uses_calling_thread:
            run_worker()
        while futures and wait(futures, timeout=WAIT_TIMEOUT_SECONDS).not_done:
            pass
        for future in futures:
            future.result()  # Raises the worker's exception, if any.

    def map_tasks(self, task: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Return `task` of each item. A task should be worth a thread, and its kernels be short."""
        results: dict[int, R] = {}
        indices = range(len(items))
        self.run_tasks(
            lambda index: results.update({index: task(items[index])}),
            indices,
            min(MIN_CELLS_PER_THREAD * len(items), MAX_CELLS_ON_CALLING_THREAD - 1),
        )
        return [results[index] for index in indices]

    def run_node_ranges(
        self, task: Callable[..., object], row_offsets: Any, *arguments: Any
    ) -> None:
        """Call `task(start_node, stop_node, *arguments)` on node ranges of similar row counts.

        `row_offsets` is an array of each node's first row index, followed by the total row count.
        """
        node_count, row_count = len(row_offsets) - 1, int(row_offsets[-1])
        if row_count < MIN_ROWS_FOR_TWO_THREADS or node_count == 1:
            task(0, node_count, *arguments)
            return
        cell_count = row_count / ROWS_PER_CELL
        thread_count = self.get_thread_count(cell_count)
        # Each node goes to the thread whose equal part of the rows contains the node's middle row.
        middle_rows = (row_offsets[:-1] + row_offsets[1:]) // 2
        boundaries = [
            bisect(middle_rows, row_count * thread_index // thread_count)
            for thread_index in range(1, thread_count)
        ]
        node_ranges = list(pairwise([0, *boundaries, node_count]))
        self.run_tasks(
            lambda index: task(*node_ranges[index], *arguments), range(thread_count), cell_count
        )

    def _submit_worker(self, worker: Callable[[], None]) -> Future[None]:
        """Run `worker` on a pool thread, with a copy of the caller's context variables."""
        started_threads = self._started_threads  # Capturing self would create a reference cycle.
        self._executor = self._executor or ThreadPoolExecutor(
            self.max_thread_count, initializer=lambda: started_threads.append(current_thread())
        )
        return self._executor.submit(copy_context().run, worker)


def _count_available_cores() -> int:
    """Return the number of CPU cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
