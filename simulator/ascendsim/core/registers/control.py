"""The special-purpose registers CTRL and AR."""

from ascendsim.core.core import Core
from ascendsim.core.state import Piece
from ascendsim.isa.scalar import SetOverflow
from ascendsim.soc import Soc, support

IEEE_OVERFLOW = 1 << 48
GLOBAL_SATURATION = 1 << 60  # 0 leaves it to each instruction of the register language


def bits_at_launch(soc: Soc) -> int:
    is_global = support.has(soc, "saturation set by instruction")
    return IEEE_OVERFLOW * (not soc.vector.saturates) | GLOBAL_SATURATION * is_global


class Control(Piece):
    def __init__(self, core: Core):
        self.bits = bits_at_launch(core.soc)
        self.offset: int | None = 0  # AR; None if only time is simulated
        self.has_offset = False  # the kernel has cleared it
        self._core = core
        core.at_exit(lambda: self.switch(bits_at_launch(core.soc)))

    def switch(self, bits: int) -> None:
        if (bits ^ self.bits) & IEEE_OVERFLOW:
            cycles = self._core.soc.scalar.flag_issue_cycles
            self._core.issue(SetOverflow(cycles, saturates=not bits & IEEE_OVERFLOW))
        self.bits = bits

    @property
    def heeds_traits(self) -> bool:
        return not self.bits & GLOBAL_SATURATION
