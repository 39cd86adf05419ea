"""Keeps Python's garbage collector out of the way."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_PER_COLLECTION = 100_000


@contextmanager
def rare_collections() -> Iterator[None]:
    """Imports and launches make a great many objects, and few cycles among them. At its usual
    pace, the collector would take up to a third of their time."""
    usual = gc.get_threshold()
    gc.set_threshold(usual[0] and max(usual[0], _OBJECTS_PER_COLLECTION))
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def skip_last_collection() -> None:
    """At exit, taking all modules apart lasts as long as importing NumPy. This is for commands
    that run none of the user's code, whose files might rely on it to be closed."""
    atexit.register(gc.freeze)
