"""Local tensors that come from no queue of the kernel's."""

import math
import sys
from collections.abc import Hashable, Iterable
from operator import index
from types import FrameType

from ascendsim.api.memory.pipe import Pipeline
from ascendsim.api.tensor import allocate, managed_space
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import Hardware, TPosition, member
from ascendsim.asc.language.core.loops import Unrolling
from ascendsim.asc.language.core.ops import Constant
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.asc.language.core.tensor import data_type as checked_type
from ascendsim.asc.missing import ApiObject
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import UINT32, DataType
from ascendsim.numerics.integers import ceil_div
from ascendsim.source import is_simulator

__all__ = ["LocalMemAllocator", "LocalTensorAuto"]


class LocalTensorAuto(LocalTensor):
    """A UB tensor that the compiler places: one buffer for each place in the compiled code."""

    def __init__(self, dtype: DataType, shape: Int | Iterable[Int]):
        core = current_core()
        self.shape = tuple(map(index, shape if isinstance(shape, Iterable) else [shape]))
        if any(size < 1 for size in self.shape):
            raise KernelError(
                Kind.USAGE, f"every size in a shape must be at least 1, not {self.shape}"
            )
        size = math.prod(self.shape)
        size_bytes = ceil_div(size * checked_type(dtype).bits, 8)
        self.bind(core.state(Pipeline).automatic(_place_in_code(core), size_bytes), dtype)
        self.set_size(size)


def _place_in_code(core: Core) -> Hashable:
    """The same in every turn of a run-time loop, but not of an unrolled one or in another call."""
    calls = []
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        if not is_simulator(frame.f_globals.get("__name__", "")):
            calls.append((id(frame.f_code), frame.f_lasti))
        frame = frame.f_back
    return (*calls, *core.state(Unrolling).turns.values())


class LocalMemAllocator(ApiObject):
    """A bump pointer from address 0. It does not round, and knows nothing of TPipe."""

    def __init__(self, hard: Hardware = Hardware.UB):
        self._hardware = member(hard, Hardware, "hard")
        managed_space(self._hardware)
        self._address = 0

    def get_cur_addr(self) -> Scalar:
        return Scalar(self._address, UINT32)

    def alloc(
        self, pos: TPosition, data_type: DataType, tile_size: Int | Constant[int]
    ) -> LocalTensor:
        pos, size = member(pos, TPosition, "pos"), index(Constant.unwrap(tile_size))
        start, dtype = self._address, checked_type(data_type)
        self._address = allocate(current_core(), self._hardware, pos, dtype, start, size)
        return LocalTensor(dtype, pos, start, size)
