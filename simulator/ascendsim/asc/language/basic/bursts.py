"""The parameters of a copy in bursts, and the door through which copies are issued."""

from dataclasses import dataclass

from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.core.scalar import Int
from ascendsim.core.core import Core
from ascendsim.core.registers.atomics import AtomicMode
from ascendsim.isa.instruction import Move
from ascendsim.isa.operands import Space


@dataclass
class DataCopyParams:
    """All in 32-byte blocks. A stride is the gap from the end of one burst to the next."""

    block_count: Int = 1
    block_len: Int = 0
    src_stride: Int = 0
    dst_stride: Int = 0

    def checked(self) -> tuple[int, int, int, int]:
        return (
            field("block_count", self.block_count, 4095),
            field("block_len", self.block_len),
            field("src_stride", self.src_stride),
            field("dst_stride", self.dst_stride),
        )


def issue_copy(core: Core, copy: Move) -> None:
    """A copy to GM obeys the core's atomic mode."""
    if copy.dst.base.space is Space.GM:
        copy.dst = core.state(AtomicMode).covering(copy.dst)
    core.issue(copy)
