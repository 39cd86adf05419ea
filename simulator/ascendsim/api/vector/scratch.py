"""Where library calls keep their intermediate values, and how their steps are issued."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from ascendsim.api.memory.buffers import Arena
from ascendsim.core.core import Core
from ascendsim.core.state import Piece
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Footprint, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.overlap import share_bytes
from ascendsim.isa.sync import Barrier
from ascendsim.numerics.dtypes import UINT8, DataType
from ascendsim.numerics.integers import round_up

# The basic API takes this much at the top of the UB, whatever the kernel keeps there.
RESERVED_BYTES = 8192


@dataclass(slots=True)
class _WholeCall(Instruction):
    """A library call as its caller sees it. It is checked, and never issued."""

    title: str
    dst: Footprint
    sources: Sequence[Footprint]

    @property
    def name(self) -> str:
        return self.title

    @property
    def reads(self) -> Sequence[Footprint]:
        return self.sources

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst,)


def check_operands(core: Core, name: str, dst: Footprint, *sources: Footprint) -> None:
    """Before a call is lowered, so that a finding names the call and not one of its steps."""
    core.launch.operands.check(_WholeCall(name, dst, sources), core.site)


def in_turn(core: Core, steps: Iterable[Instruction]) -> None:
    """Issue vector instructions that each depend on the one before."""
    site, barrier = core.site, Barrier(Pipe.V)
    for step in steps:
        core.issue(step, site)
        core.issue(barrier, site)


def reserved(core: Core) -> Pointer:
    top = capacity_bytes(Space.UB, core.soc)
    return Pointer(Space.UB, top - RESERVED_BYTES, UINT8, top)


def free_ub(core: Core) -> tuple[int, int]:
    """The address and the size of the UB that TPipe has not handed out, for PopStackBuffer."""
    start = core.state(Arena).used_bytes(Space.UB)
    return start, capacity_bytes(Space.UB, core.soc) - start


def leave_undefined(core: Core, used: Region, name: str) -> None:
    core.mark_undefined(used, Pipe.V, f"the work space of {name}")


def use_up(core: Core, used: Region, name: str, result: Footprint) -> None:
    """The same for a temporary buffer, which kernels may let hold the result too."""
    if used.size_bytes and not share_bytes(used, result):
        leave_undefined(core, used, name)


class _Held(Piece):
    """The work space of the calls under way, which the calls that they make must leave alone."""

    def __init__(self, core: Core):
        self.regions: list[Region] = []


def work_space(
    core: Core,
    name: str,
    given: Pointer | None,
    unit_bytes: int,
    units: int = 1,
    fixed_bytes: int = 0,
) -> tuple[Region, int]:
    """Room for `fixed_bytes` and as many of the `units` as fit, and their number.

    That is the caller's tensor if one unit fits, and otherwise the UB that TPipe has not handed
    out. A kernel without TPipe places its tensors by hand, mostly low, and so is given the top.
    """
    least, held = fixed_bytes + unit_bytes, core.state(_Held).regions
    start, end = _past(held, given.address, given.limit) if given else (0, 0)
    if end - start < least:
        top = capacity_bytes(Space.UB, core.soc)
        if used := core.state(Arena).used_bytes(Space.UB):
            start, end = _past(held, used, top)
        else:
            end = top
            for region in held:
                end = region.base.address if end - region.end < RESERVED_BYTES else end
            start = max(end - max(least, RESERVED_BYTES), 0)
    if end - start < least:
        message = (
            f"{name} needs {least} bytes of work space, but only {end - start} bytes of the UB "
            "are free. Leave more of the UB free, or pass a temporary buffer of that size"
        )
        raise KernelError(Kind.CAPACITY, message)
    units = min(units, (end - start - fixed_bytes) // unit_bytes) if unit_bytes else units
    return Pointer(Space.UB, start, UINT8, end).span(fixed_bytes + units * unit_bytes), units


def _past(held: Iterable[Region], start: int, end: int) -> tuple[int, int]:
    return max([start, *(each.end for each in held if start <= each.base.address < end)]), end


class Room:
    """Hands out buffers from the start of a work space."""

    def __init__(self, start: Pointer):
        self.free = start

    def take(self, dtype: DataType, count: int) -> Pointer:
        taken, self.free = self.free, self.free.plus_bytes(buffer_bytes(dtype, count))
        return taken.as_type(dtype)


def buffer_bytes(dtype: DataType, count: int) -> int:
    return round_up(count * dtype.bits, BLOCK_BYTES * 8) // 8


@contextmanager
def buffers(
    core: Core, name: str, given: Pointer | None, *sizes: tuple[DataType, int]
) -> Iterator[list[Pointer]]:
    """Buffers of so many elements each. Calls inside take their own work space beside them."""
    space, _ = work_space(core, name, given, sum(buffer_bytes(*size) for size in sizes))
    room, held = Room(space.base), core.state(_Held).regions
    held.append(space)
    yield [room.take(*size) for size in sizes]
    held.pop()
    if space.size_bytes:
        leave_undefined(core, space, name)


def in_pieces(
    core: Core, name: str, given: Pointer | None, total: int, unit: int, unit_bytes: int
) -> Iterator[tuple[int, int, Room]]:
    """Splits `total` things into as few pieces of whole units as the work space allows: the start
    and the size of each piece, and its room."""
    space, units = work_space(core, name, given, unit_bytes, -(-total // unit))
    for first in range(0, total, unit * units):
        yield first, min(unit * units, total - first), Room(space.base)
    if space.size_bytes:
        leave_undefined(core, space, name)
