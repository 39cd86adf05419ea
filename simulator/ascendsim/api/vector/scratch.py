"""Where library calls keep their intermediate values, and how their steps are issued."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ascendsim.api.memory.buffers import Arena
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Footprint, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.sync import Barrier
from ascendsim.numerics.dtypes import UINT8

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


def leave_undefined(core: Core, used: Region, name: str) -> None:
    core.mark_undefined(used, Pipe.V, f"the work space of {name}")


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
    least = fixed_bytes + unit_bytes
    if given is not None and given.limit - given.address >= least:
        start, end = given.address, given.limit
    else:
        start, end = core.state(Arena).used_bytes(Space.UB), capacity_bytes(Space.UB, core.soc)
        start = start or max(end - max(least, RESERVED_BYTES), 0)
    if end - start < least:
        message = (
            f"{name} needs {least} bytes of work space, but only {end - start} bytes of the UB are "
            "free. Leave it more, or pass a temporary buffer of that size"
        )
        raise KernelError(Kind.CAPACITY, message)
    units = min(units, (end - start - fixed_bytes) // unit_bytes)
    return Pointer(Space.UB, start, UINT8, end).span(fixed_bytes + units * unit_bytes), units
