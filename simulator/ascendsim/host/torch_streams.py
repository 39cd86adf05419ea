"""The streams and events of `torch.npu`. A launch returns when it is done, so nothing waits."""

import ctypes
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from importlib import import_module
from itertools import count
from typing import Any, Self

from ascendsim.errors import InputError
from ascendsim.session import current_simulation

_handles = count()


class _Finished:
    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        """All work that was submitted has ended."""


class Stream(_Finished):
    def __init__(self, device: object = None, priority: int = 0, **options: object):
        self.npu_stream = self.stream_id = next(_handles)
        self.priority, self.device_index = priority, 0
        self._as_parameter_ = ctypes.c_void_p(self.npu_stream)
        self._entered: list[AbstractContextManager[None]] = []

    @property
    def device(self) -> Any:
        return import_module("torch").device("npu", 0)

    def record_event(self, event: "Event | None" = None) -> "Event":
        event = event or Event()
        event.record(self)
        return event

    def wait_event(self, event: "Event") -> None:
        event.wait(self)

    def wait_stream(self, stream: "Stream") -> None:
        self.wait_event(stream.record_event())

    def set_data_preprocess_stream(self, is_data_preprocess_stream: bool = False) -> None:
        """It changes only which thread of the host submits the work."""

    def __enter__(self) -> Self:
        self._entered.append(stream(self))
        self._entered[-1].__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._entered.pop().__exit__(None, None, None)

    def __repr__(self) -> str:
        return f"<torch_npu.npu.Stream device=npu:0 npu_stream={self.npu_stream:#x}>"


SyncLaunchStream = Stream
_DEFAULT = Stream()
_current = ContextVar("stream", default=_DEFAULT)


def default_stream(device: object = None) -> Stream:
    return _DEFAULT


def current_stream(device: object = None) -> Stream:
    return _current.get()


def set_stream(stream: Stream | None) -> None:
    _current.set(stream or current_stream())


@contextmanager
def stream(stream: Stream | None) -> Iterator[None]:
    before = current_stream()
    set_stream(stream)
    try:
        yield
    finally:
        set_stream(before)


class Event(_Finished):
    """Its clock is simulated time: the sum of the launches so far."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ):
        self.npu_event = 0
        self.device: Any = None
        self._time_us = 0.0

    def record(self, stream: Stream | None = None) -> None:
        self.npu_event, self.device = self.npu_event or next(_handles), _DEFAULT.device
        self._time_us = sum(launch.time_us or 0 for launch in current_simulation().launches)

    def wait(self, stream: Stream | None = None) -> None:
        """What it recorded has ended."""

    def elapsed_time(self, end_event: "Event") -> float:
        """In milliseconds."""
        if not (self.npu_event and end_event.npu_event):
            raise InputError("elapsed_time needs two events that have been recorded")
        return (end_event._time_us - self._time_us) / 1000

    @property
    def _as_parameter_(self) -> ctypes.c_void_p:
        return ctypes.c_void_p(self.npu_event)
