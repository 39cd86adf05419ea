"""The atomic mode of a core, which applies to every later copy to GM."""

from ascendsim.isa.operands import Atomic, Pointer, Space
from ascendsim.runtime.core import Core


class AtomicMode:
    def __init__(self, core: Core):
        self.current: Atomic | None = None

    def applied_to(self, dst: Pointer) -> Pointer:
        if self.current is None or dst.space is not Space.GM:
            return dst
        return dst._replace(atomic=self.current)
