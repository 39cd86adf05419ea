"""Local tensors that come from no queue of the kernel's."""

import math
import sys
from collections.abc import Hashable, Iterable
from operator import index
from types import FrameType

from ascendsim.api.memory.buffers import local_space
from ascendsim.api.memory.queues import Pipeline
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
from ascendsim.isa.operands import Space, capacity_bytes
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
            raise KernelError(Kind.USAGE, f"every size in a shape is at least 1, not {self.shape}")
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
        name = member(hard, Hardware, "hard").name
        if name in ("GM", "MAX"):
            raise KernelError(Kind.USAGE, f"Hardware.{name} is not a local memory")
        self._space = Space.FIXPIPE if name == "FIXBUF" else Space[name]
        self._address = 0

    def get_cur_addr(self) -> Scalar:
        return Scalar(self._address, UINT32)

    def alloc(
        self, pos: TPosition, data_type: DataType, tile_size: Int | Constant[int]
    ) -> LocalTensor:
        core = current_core()
        if local_space(pos, core) is not self._space:
            message = f"{TPosition(pos).name} does not lie in {self._space.name}, which it manages"
            raise KernelError(Kind.USAGE, f"the allocator cannot do this: {message}")
        size = index(Constant.unwrap(tile_size))
        if size < 1:
            raise KernelError(Kind.USAGE, f"alloc needs at least one element, not {size}")
        tensor = LocalTensor(data_type, pos, self._address, size)
        self._address, capacity = tensor.pointer.limit, capacity_bytes(self._space, core.soc)
        if self._address > capacity:
            raise KernelError(
                Kind.CAPACITY,
                f"the allocator's tensors need {self._address} bytes of {self._space.name}, but "
                f"{core.soc.name} has {capacity}",
            )
        return tensor
