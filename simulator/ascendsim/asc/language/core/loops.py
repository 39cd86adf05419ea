"""`range` as a run-time loop, and `static_range` as an unrolled one."""

import builtins
import sys
from collections.abc import Iterator
from functools import partial
from operator import index
from types import FrameType

from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.core.core import Core, running_core
from ascendsim.errors import Kind
from ascendsim.numerics.dtypes import INT32

__all__ = ["range", "static_range"]


def range(first: Int, stop: Int | None = None, step: Int = 1, /) -> Iterator[Scalar]:
    """A C loop that runs while its variable is below `stop`, whatever the sign of the step."""
    core = current_core()
    types = (bound.dtype for bound in (first, stop) if isinstance(bound, Scalar))
    dtype = max((INT32, *types), key=lambda each: each.bits)
    value, end = (0, index(first)) if stop is None else (index(first), index(stop))
    stride, site = index(step), core.site
    if stride < 0 and value > end:
        message = "a run-time range tests with <, so with a negative step this loop never runs"
        core.launch.warnings.add(Kind.PORTABILITY, message)
    while value < end:
        core.site = site
        core.loop_step()
        if not stride:
            _sample(core, sys._getframe(1), site.line)
        yield Scalar(value, dtype)
        value += stride


def enter(line: int) -> None:
    """A `while` loop starts."""
    core = current_core()
    if core.launch.search is not None:
        core.launch.search.leave(core, (id(sys._getframe(1)), line))


def turn(line: int) -> None:
    core = current_core()
    core.loop_step()
    _sample(core, sys._getframe(1), line)


def _sample(core: Core, frame: FrameType, line: int) -> None:
    if (search := core.launch.search) is not None and not search.is_over:
        search.sample(core, (id(frame), line), partial(_variables, frame))


def _variables(frame: FrameType) -> object:
    return dict(frame.f_locals), [frame.f_globals.get(name) for name in frame.f_code.co_names]


class Unrolling:
    """The turn that each enclosing `static_range` is in. Each turn is code of its own."""

    def __init__(self, core: Core):
        self.turns: dict[object, int] = {}


class static_range:
    def __init__(self, *bounds: int):
        self._values = builtins.range(*bounds)

    def __len__(self) -> int:
        return len(self._values)

    def __iter__(self) -> Iterator[int]:
        core = running_core()
        turns = core.state(Unrolling).turns if core else {}
        try:
            for value in self._values:
                turns[self] = value
                yield value
        finally:
            turns.pop(self, None)
