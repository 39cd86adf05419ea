"""What the platform class tells host code about the chip."""

from enum import IntEnum

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Space, capacity_bytes
from ascendsim.soc import Soc, support

_HELD_BACK_BYTES = 256  # of the UB and of L1, on some chips
_HELD_BACK_END_BYTES = 8 * 1024  # of the UB on others, for spilled registers
_GROUP_WORKSPACE_BYTES = 1 << 20


class CoreMemType(IntEnum):
    L0_A = 0
    L0_B = 1
    L0_C = 2
    L1 = 3
    L2 = 4
    UB = 5
    HBM = 6
    FB = 7
    BT = 8


_SPACES = {
    CoreMemType.L0_A: Space.L0A,
    CoreMemType.L0_B: Space.L0B,
    CoreMemType.L0_C: Space.L0C,
    CoreMemType.L1: Space.L1,
    CoreMemType.UB: Space.UB,
    CoreMemType.FB: Space.FIXPIPE,
    CoreMemType.BT: Space.BIAS,
}


def core_mem_size(soc: Soc, memory: CoreMemType) -> int:
    if memory is CoreMemType.L2:
        return int(soc.l2.size_mib * 2**20)
    if memory is CoreMemType.HBM:
        return int(soc.hbm.size_gib * 2**30)
    size_bytes = capacity_bytes(_SPACES[memory], soc)
    if memory in (CoreMemType.UB, CoreMemType.L1) and support.has(soc, "platform holds back bytes"):
        return size_bytes - _HELD_BACK_BYTES
    if memory is CoreMemType.UB and support.has(soc, "platform holds back the UB's end"):
        return size_bytes - _HELD_BACK_END_BYTES
    return size_bytes


def core_mem_bandwidth(soc: Soc, memory: CoreMemType) -> int:
    """One core's share, in bytes per cycle."""
    rates = {CoreMemType.L2: soc.l2.bytes_per_cycle, CoreMemType.HBM: soc.hbm_peak_bytes_per_cycle}
    if memory not in rates:
        message = f"the platform gives the bandwidth of L2 and of HBM, not of {memory.name}"
        raise KernelError(Kind.USAGE, message)
    return round(rates[memory] / (soc.cores.cube or soc.cores.vector))


def library_workspace_bytes(soc: Soc) -> int:
    """What a launch must set aside in GM for library code, before the kernel's own workspace."""
    return (16 if support.has(soc, "platform large workspace") else 2) << 20


def group_workspace_bytes(soc: Soc) -> int:
    """For CubeResGroupHandle, and likewise for GroupBarrier."""
    support.require(soc, "platform group workspace", "workspace for groups of cores")
    return _GROUP_WORKSPACE_BYTES


def blocks_for(slices: int, cube_cores: int, vector_cores: int) -> int:
    """The blocks to launch so that each vector core has one slice; 0 if there are too few."""
    if not 0 < cube_cores <= vector_cores:
        return slices
    ratio = vector_cores // cube_cores
    blocks = -(-slices // ratio)
    return 0 if ratio == 2 and blocks > cube_cores else blocks
