"""The atomic modes of a core: one for every later copy to GM, and one for scalar stores."""

from ascendsim.core.core import Core
from ascendsim.core.state import Piece
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Atomic, Pointer, Region, Space
from ascendsim.source import Location


class AtomicMode(Piece):
    def __init__(self, core: Core):
        self.current: Atomic | None = None
        self._core = core
        self._site: Location | None = None

    def switch(self, mode: Atomic | None) -> None:
        """A kernel's own change of mode, which it has to undo before it ends."""
        if self._site is None:
            self._core.at_exit(self._check_off)
        self.current, self._site = mode, self._core.site

    def applied_to(self, dst: Pointer) -> Pointer:
        if self.current is None or dst.space is not Space.GM:
            return dst
        if dst.dtype is not self.current.dtype:
            message = (
                f"a copy of {dst.dtype} runs while the atomic type is {self.current.dtype}, so "
                f"its bytes are combined as {self.current.dtype}. Set the mode for {dst.dtype}, "
                "or call set_atomic_none first"
            )
            self._core.launch.warnings.add(Kind.STATE, message)
        return dst._replace(atomic=self.current)

    def covering(self, dst: Region) -> Region:
        if self.current is None:
            return dst
        if dst.row_bytes % self.current.dtype.size_bytes:
            message = f"an atomic copy of {dst.row_bytes} bytes is not whole {self.current.dtype}s"
            raise KernelError(Kind.USAGE, message)
        return dst._replace(base=self.applied_to(dst.base))

    def _check_off(self) -> None:
        if self.current is not None and self._site is not None:
            message = (
                f"atomic {self.current.operation} is still on when the kernel ends, so the next "
                "kernel on this core may combine its stores with what GM holds. Call "
                "set_atomic_none after the last atomic copy"
            )
            self._core.launch.warnings.add(Kind.STATE, message, self._site)


class StoreAtomicConfig:
    """The numbers of the type and the operation of scalar stores. Type 0 means plain stores."""

    def __init__(self, core: Core):
        self.atomic_type = self.atomic_op = 0
