"""Keeps Python's garbage collector out of the way."""

import atexit
import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 100_000
_lock = threading.Lock()
_found: list[tuple[int, int, int]] = []  # the thresholds at each entry, in whichever thread


@contextmanager
def rare_collections() -> Iterator[None]:
    """Imports and launches make a great many objects, and few cycles among them. At its usual
    pace, the collector would take up to a third of their time."""
    with _lock:
        _found.append(usual := gc.get_threshold())
        gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_PER_COLLECTION))
    try:
        yield
    finally:
        with _lock:  # the last thread to leave restores what the first one found
            gc.set_threshold(*_found.pop())


def skip_last_collection() -> None:
    """At exit, taking all modules apart lasts as long as importing NumPy. This is for commands
    that run none of the user's code, whose files might rely on it to be closed."""
    atexit.register(gc.freeze)
