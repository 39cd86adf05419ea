"""The door through which copies are issued, and how a vector core reaches L1."""

from dataclasses import replace

from ascendsim.api.matmul.registry import Registry
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.core.registers.atomics import AtomicMode
from ascendsim.core.registers.copies import CopyRegisters
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Move
from ascendsim.isa.operands import Pointer, Space

_GM, _UB, _L1 = Space.GM, Space.UB, Space.L1


def issue_copy(core: Core, copy: Move) -> None:
    """A copy obeys the core's atomic mode and loop mode."""
    source, target = copy.src.base.space, copy.dst.base.space
    if target is _GM:
        copy.dst = core.state(AtomicMode).covering(copy.dst)
    elif target is _L1:
        _into_l1(core, copy)
        return
    elif source is _L1 and target is _UB and not core.soc.cores.coupled:
        message = f"on {core.soc.title}, data_copy does not go from L1 to the UB"
        raise KernelError(Kind.UNSUPPORTED, message)
    loops = core.state(CopyRegisters).loops
    if not loops or (source, target) not in loops:
        core.issue(copy)
        return
    for src_offset, dst_offset in loops[source, target]:
        dst = copy.dst._replace(base=copy.dst.base.plus_bytes(dst_offset))
        src = copy.src._replace(base=copy.src.base.plus_bytes(src_offset))
        core.issue(replace(copy, dst=dst, src=src))


def _into_l1(core: Core, copy: Move) -> None:
    """A vector core has no L1. With a Matmul object, it asks the cube core that serves it."""
    if (client := core.state(Registry).client) is not None:
        client.copy_into_l1(copy)
        return
    if copy.src.base.space is _UB:
        if core.kind is CoreKind.CUBE and core.launch.grid.is_mixed:
            return  # the vector cores make this copy
        copy.dst = copy.dst._replace(base=l1_target(core, copy.dst.base))
    core.issue(copy)


def l1_target(core: Core, dst: Pointer) -> Pointer:
    """The pointer that a copy from the UB must write to.

    Without a Matmul object to carry it, the copy needs a chip with a path between the two cores.
    """
    if core.kind is not CoreKind.VECTOR or core.state(Registry).client is not None:
        return dst
    if not core.launch.grid.is_mixed:
        message = "a copy to L1 needs a cube core: give the kernel a MIX kernel_type"
        raise KernelError(Kind.USAGE, message)
    if "ub_l1" not in core.soc.paths:
        raise KernelError(
            Kind.USAGE,
            f"{core.soc.title} has no path from the UB to L1, so the copy goes through the GM "
            "workspace of a Matmul object. Call register_matmul first",
        )
    cube = core.cores[core.launch.grid.group_of(core.id)[0].number]
    return dst._replace(allocation=cube.remote_view(_L1))


def ub_target(core: Core, dst: Pointer, sub_block: int = 0) -> Pointer:
    """The pointer by which a cube core writes to the UB of one of its vector cores."""
    if dst.space is not _UB or core.kind is not CoreKind.CUBE or not core.launch.grid.is_mixed:
        return dst
    group = core.launch.grid.group_of(core.id)
    if sub_block >= len(group) - 1:
        message = f"this writes to the UB of vector core {sub_block}, but a block has only one"
        raise KernelError(Kind.USAGE, message)
    return dst._replace(allocation=core.cores[group[1 + sub_block].number].remote_view(_UB))
