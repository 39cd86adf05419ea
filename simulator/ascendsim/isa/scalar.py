"""Work that the scalar unit does itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from ascendsim.isa.instruction import Instruction, Memory, Pipe
from ascendsim.isa.operands import Footprint, Pointer, Region
from ascendsim.numerics.rounding import element
from ascendsim.soc import Soc


@dataclass(slots=True)
class ScalarWork(Instruction):
    """Bookkeeping of library code, known only by the time it takes."""

    cycles: int

    def pipe_on(self, soc: Soc) -> Pipe:
        return Pipe.S


@dataclass(slots=True)
class MakePipe(ScalarWork):
    """A TPipe's constructor, which each block runs."""


@dataclass(slots=True)
class CacheFlush(ScalarWork):
    """Writes back and drops one line of the data cache or, without `line`, all of them."""

    line: Pointer | None

    @property
    def flushes(self) -> Pointer | bool:
        return self.line or True


@dataclass(slots=True)
class ScalarBarrier(ScalarWork):
    """Waits for the scalar unit's earlier loads and stores."""

    @property
    def settles_scalar(self) -> bool:
        return True


@dataclass(slots=True)
class SetOverflow(ScalarWork):
    """Sets what float16 overflow gives in this core's later instructions."""

    saturates: bool

    def applied_to(self, soc: Soc) -> Soc:
        vector = soc.vector.model_copy(update={"saturates": self.saturates})
        return soc.model_copy(update={"vector": vector})


@dataclass(slots=True)
class Dump(ScalarWork):
    """Reads a tensor in order to show it."""

    region: Region

    @property
    def name(self) -> str:
        return "dump_tensor"

    @property
    def reads(self) -> Sequence[Footprint]:
        return (self.region,)

    def alignment_bytes(self, operand: Footprint) -> int:
        return self.region.base.dtype.size_bytes


@dataclass(slots=True)
class ScalarAccess(Instruction):
    """Stores `value` into one element or, without a value, loads it."""

    element: Pointer
    value: float | None = None
    cache_miss: bool = False
    uncached: bool = False  # it goes past the data cache, straight to GM

    @property
    def name(self) -> str:
        return "get_value" if self.value is None else "set_value"

    @property
    def reads(self) -> Sequence[Footprint]:
        return (self.element.span(1),) if self.value is None else ()

    @property
    def writes(self) -> Sequence[Footprint]:
        return () if self.value is None else (self.element.span(1),)

    def alignment_bytes(self, operand: Footprint) -> int:
        return self.element.dtype.size_bytes

    def pipe_on(self, soc: Soc) -> Pipe:
        return Pipe.S

    def execute(self, memory: Memory, soc: Soc) -> None:
        if self.value is not None:
            memory.write(self.element.span(1), element(self.value, self.element.dtype))
