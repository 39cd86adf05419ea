"""Where simulations run: in this process, on the local cores, or on a Dask cluster.

Results come back in the order of the tasks wherever they ran, so a search that stops on what it
has seen so far gives the same answer on one core as on a thousand.
"""

import math
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, Self

from ascendsim.errors import InputError
from ascendsim.operators.sizes import positive
from ascendsim.tools.cache import Cache, Record, model_version

CONNECT_SECONDS = 10.0
_POLL_SECONDS = 1.0
_BLAS_THREADS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS")


class WorkerTask(NamedTuple):
    """`key` names all that the result depends on. Without one, or if its `transient` is true,
    a record is not cached. `here` keeps `run` in this process."""

    key: str | None
    run: Callable[[], Record]
    here: bool = False


@dataclass
class _Entry:
    task: WorkerTask
    record: Record | None = None


def local_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def deadline_after(budget: float | None) -> float:
    if budget is None:
        return math.inf
    if isinstance(budget, bool) or not isinstance(budget, int | float) or not budget >= 0:
        raise InputError(f"the budget must be a number of seconds, not {budget!r}")
    return time.monotonic() + budget


class Pool:
    """A `with` block that owns the workers. Local ones start when they are first needed.
    `on_progress` hears of (done, all) from `all_results`."""

    def __init__(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        cache: bool | str | os.PathLike[str] = True,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ):
        if jobs is not None and scheduler is not None:
            raise InputError("give jobs or a scheduler, not both: a cluster has its own workers")
        self.cache = Cache(cache)
        self.cached = 0  # results that were not simulated anew
        self._jobs = local_cores() if jobs is None else positive("jobs", jobs)
        self._scheduler = scheduler
        self._on_progress = on_progress
        self._client: Any = None
        self._executor: Any = None
        self._closing = ExitStack()
        self._closing.callback(self.cache.close)

    def __enter__(self) -> Self:
        if self._scheduler is not None:
            self._client = self._closing.enter_context(_connect(self._scheduler))
            self._executor = self._client.get_executor(pure=False)
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.close()

    def all_results(self, tasks: Sequence[WorkerTask]) -> list[Record]:
        if len(tasks) == 1 and self._client is None:  # not worth starting a worker
            tasks = [tasks[0]._replace(here=True)]
        self._on_progress(0, len(tasks))
        return list(self.results(tasks, on_done=lambda done: self._on_progress(done, len(tasks))))

    def results(
        self,
        tasks: Iterable[WorkerTask],
        deadline: float = math.inf,
        on_done: Callable[[int], None] = lambda count: None,
    ) -> Iterator[Record]:
        """Tasks are drawn only as workers fall idle. At the deadline the results end, but never
        before the first. `on_done` hears how many have ended, in whatever order."""
        source, entries = iter(tasks), deque[_Entry]()
        running: dict[Future[Record], _Entry] = {}
        limit, width = math.inf, self._width()
        ended = count(1)

        def finish(entry: _Entry, record: Record) -> None:
            entry.record = record
            if not record.get("transient"):
                self.cache.put(entry.task.key, record)
            on_done(next(ended))

        def draw() -> bool:
            if (task := next(source, None)) is None:
                return False
            entries.append(entry := _Entry(task, self.cache.get(task.key)))
            if entry.record is not None:
                self.cached += 1
                on_done(next(ended))
            elif task.here or (self._jobs == 1 and self._client is None):
                finish(entry, task.run())
            else:
                running[self._submit(task)] = entry
            return True

        try:
            while entries or (time.monotonic() < limit and draw()):
                if (record := entries[0].record) is not None:
                    entries.popleft()
                    limit = deadline
                    yield record
                    continue
                if (left := limit - time.monotonic()) <= 0:
                    return
                while len(running) < width and draw():
                    pass
                done, _ = wait(running, min(left, _POLL_SECONDS), FIRST_COMPLETED)
                for future in done:
                    finish(running.pop(future), future.result())
                if not done:
                    width = self._width()
        except BrokenExecutor:
            message = "a worker process was killed, perhaps for lack of memory; try fewer jobs"
            raise InputError(message) from None
        except _cluster_errors(self._client) as error:
            message = (
                f"the cluster at {self._scheduler} failed: {str(error) or 'its scheduler is gone'}"
            )
            raise InputError(message) from None
        finally:
            for future in running:
                future.cancel()

    def _width(self) -> int:
        """Workers may join and leave a cluster at any time. With none left, wait for new ones."""
        if self._client is None:
            return self._jobs
        try:
            self._client.wait_for_workers(1, timeout=CONNECT_SECONDS)
            return max(int(sum(self._client.nthreads().values())), 1)
        except (OSError, RuntimeError):
            raise InputError(f"the cluster at {self._scheduler} has no workers") from None

    def _submit(self, task: WorkerTask) -> Future[Record]:
        if self._executor is None:
            # Unlike those of the standard library, loky's workers do not run the user's script.
            import loky

            # They fill the cores already, and BLAS threads that spin while they wait for one
            # would make a run several times slower.
            threads = {name: os.environ.get(name, "1") for name in _BLAS_THREADS}
            self._executor = loky.ProcessPoolExecutor(
                self._jobs, initializer=_follow, initargs=(os.getpid(),), env=threads
            )
            self._closing.callback(self._executor.shutdown, kill_workers=True)
        future: Future[Record] = self._executor.submit(_work, task.run, model_version())
        return future


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask: pip install 'ascendsim[distributed]'") from None
    try:
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address!r}: {error}") from None


def _cluster_errors(client: object) -> tuple[type[Exception], ...]:
    if client is None:
        return ()
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    return CancelledError, KilledWorker, ClosedClientError, ImportError, OSError


def _work(run: Callable[[], Record], version: str) -> Record:
    if model_version() != version:
        raise InputError("a worker has another version of ascendsim, so its times would differ")
    return run()


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_POLL_SECONDS)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
