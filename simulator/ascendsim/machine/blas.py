"""Keeps BLAS to one thread while a launch computes the Cube's products.

They are too small to gain from more. Where other processes keep the cores busy, as in a parallel
test run, threads that wait for each other make a matmul five times slower.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits: list[Any] = []  # of each entry, in whichever thread
_controller = cache(ThreadpoolController)


@contextmanager
def one_thread() -> Iterator[None]:
    with _lock:
        _limits.append(_controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:  # the last thread to leave restores what the first one found
            _limits.pop().restore_original_limits()
