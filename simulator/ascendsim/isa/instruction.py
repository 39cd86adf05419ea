"""What all instructions share: a pipe, footprints, and an effect on memory."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cache
from operator import attrgetter
from typing import NamedTuple, Protocol

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Footprint, Pointer, Region, Space
from ascendsim.numerics.dtypes import Array
from ascendsim.soc import Soc


class Pipe(IntEnum):
    """An execution unit with its in-order queue. S runs the program and feeds the others."""

    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIX = 6


_PIPES = dict(Pipe.__members__)
_PATHS = {(src, dst): f"{src}_{dst}" for src in Space for dst in Space}

# Flags of the simulator's own library code start here, so they never collide with a kernel's.
FIRST_PRIVATE_ID = 16


class Flag(NamedTuple):
    """A flag that `src` sets and `dst` waits for."""

    src: Pipe
    dst: Pipe
    id: int

    def __str__(self) -> str:
        event = f"{self.src.name}_{self.dst.name}"
        return f"{event} id {self.id}" if self.id < FIRST_PRIVATE_ID else f"a library {event} flag"


class ResultRegisters:
    """What reductions leave for the scalar unit: ACC_VAL, the last sum across repeats, and
    MAX_MIN_CNT, the last extreme of all repeats with its index. Few kernels read the second, so it
    is worked out on demand."""

    def __init__(self) -> None:
        self.total: Array | None = None
        self.extreme: Callable[[], Array] | None = None


class Memory(Protocol):
    """The bytes that one core can reach."""

    results: ResultRegisters

    def read(self, region: Region) -> Array:
        """The region as rows of the pointer's type. Do not write to the result."""
        ...

    def write(self, region: Region, values: Array) -> None:
        """Store the bytes of `values`, which has the region's size and any shape."""
        ...

    def elements(self, base: Pointer) -> Array:
        """A writable view of a local memory from the pointer on, in the pointer's type."""
        ...


class Instruction:
    """Subclasses are dataclasses that nothing changes once they are built.

    They are not `frozen` only because that triples the cost of building one.
    """

    __slots__ = ()

    @property
    def name(self) -> str:
        """What messages call it."""
        return type(self).__name__

    @property
    def signature(self) -> Hashable | None:
        """Equal for instructions that differ at most in the values that they compute: their names,
        operands, flags and time are the same. None for one that seldom recurs."""
        return None

    @property
    def reads(self) -> Sequence[Footprint]:
        return ()

    @property
    def writes(self) -> Sequence[Footprint]:
        return ()

    @property
    def waits(self) -> Sequence[Flag]:
        """Flags that it needs, and clears."""
        return ()

    @property
    def sets(self) -> Sequence[Flag]:
        return ()

    @property
    def settles_scalar(self) -> bool:
        """Whether it waits for the scalar unit's earlier accesses to complete."""
        return False

    def alignment_bytes(self, operand: Footprint) -> int | None:
        """For an operand that need not be aligned as its memory otherwise asks."""
        return None

    def pipe_on(self, soc: Soc) -> Pipe:
        """The pipe that runs it. Raises if the chip cannot."""
        raise NotImplementedError

    def execute(self, memory: Memory, soc: Soc) -> None:
        """Compute its values. Synchronisation has none."""


def all_fields(instruction: Instruction) -> Hashable:
    """The signature of an instruction whose every field counts."""
    kind: type = type(instruction)
    return _fields_getter(kind)(instruction)


@cache
def _fields_getter(kind: type) -> Callable[[Instruction], Hashable]:
    return attrgetter("__class__", *(each.name for each in fields(kind)))


@dataclass(slots=True)
class Move(Instruction):
    """An instruction that carries bytes along one of the chip's paths."""

    dst: Region
    src: Region

    @property
    def reads(self) -> Sequence[Footprint]:
        return (self.src,)

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst,)

    @property
    def path(self) -> str:
        return _PATHS[self.src.base.space, self.dst.base.space]

    def pipe_on(self, soc: Soc) -> Pipe:
        path = soc.paths.get(self.path)
        if path is None:
            src, dst = self.src.base.space.name, self.dst.base.space.name
            raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no path from {src} to {dst}")
        return _PIPES[path.pipe]
