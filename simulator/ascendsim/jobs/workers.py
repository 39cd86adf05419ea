"""Runs independent simulations on all local cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Self, TypeVar

from ascendsim.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def one_blas_thread() -> dict[str, str]:
    """For a worker's environment. The processes already fill the cores, and BLAS threads that
    spin while they wait for one make a run several times slower."""
    names = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")
    return {name: os.environ.get(name, "1") for name in names}


class Workers:
    """A `with` block that owns the processes. `on_progress` hears of (done, all)."""

    def __init__(
        self, jobs: int | None = None, on_progress: Callable[[int, int], None] | None = None
    ):
        self._jobs = jobs or local_cores()
        self._on_progress = on_progress or (lambda done, total: None)
        self._pool: ProcessPoolExecutor | None = None
        self._others = set(multiprocessing.active_children())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        if self._pool is not None:
            if kind is not None:  # do not wait for a long simulation after Ctrl-C
                for process in set(multiprocessing.active_children()) - self._others:
                    process.terminate()
            self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The results, in the order of the items, which is also the order in which they start."""
        results: dict[int, Result] = {}
        self._on_progress(0, len(items))
        if self._jobs == 1 or len(items) < 2:
            for index, item in enumerate(items):
                results[index] = function(item)
                self._on_progress(len(results), len(items))
            return list(results.values())
        if self._pool is None:  # forking is unsafe once BLAS has started its threads
            context = multiprocessing.get_context("spawn")
            self._pool = ProcessPoolExecutor(self._jobs, context, _serve_parent)
        try:
            futures = {self._pool.submit(function, item): i for i, item in enumerate(items)}
            for future in as_completed(futures):
                results[futures[future]] = future.result()
                self._on_progress(len(results), len(items))
        except BrokenProcessPool:
            raise InputError(
                "a worker process was killed, perhaps for lack of memory; try fewer --jobs"
            ) from None
        return [results[index] for index in range(len(items))]


def _serve_parent() -> None:
    """Ctrl-C is the parent's to handle, and a worker does not outlive it."""
    os.environ.update(one_blas_thread())  # NumPy is not loaded yet
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
