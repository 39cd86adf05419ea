"""A vector function as it ran: its register instructions in program order, with loops unrolled.

A register is known by its *value*: instruction i makes the values 2i + 2 and 2i + 3, and 0 is a
register that nothing wrote. A set of a register's bytes is an integer with a bit for each. So is a
mask, whose elements obey the lowest of their bits.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from ascendsim.numerics.alu import Alu
from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.source import Location

REGISTER_BYTES = 256
ALL_BYTES = (1 << REGISTER_BYTES) - 1
UNWRITTEN = 0


class Role(Enum):
    """What the analyses have to know of an operation."""

    LANEWISE = auto()  # a lane of the result comes from that lane of each source
    SELECT = auto()  # the same, but the mask chooses between the sources
    REDUCE = auto()  # the lanes under the mask may reach any lane of the result
    SHUFFLE = auto()  # any lane may
    LOAD = auto()
    STORE = auto()
    CONTROL = auto()


class Pattern(NamedTuple):
    """Where a load or a store has each byte of its registers, from its address; -1 is nowhere.

    `mask_bits` says which bit of the mask enables each byte. Without them, it takes no mask.
    """

    offsets: Array
    alignment_bytes: int
    mask_bits: Array | None = None


class Operands(NamedTuple):
    """A batch of instructions of one form. Each register is a row of bytes; a mask's are 0 or 1."""

    form: "Form"
    sources: list[Array]
    old: Array | None
    mask: Array | None  # None if every lane runs
    scalars: Array  # the bits of an element
    counts: Array
    alu: Alu
    heeds_traits: bool  # a cast saturates as its trait says, not as the CTRL register does

    def typed(self, number: int, dtype: DataType | None = None) -> Array:
        return self.sources[number].view((dtype or self.form.source_type).numpy)

    def scalar(self, dtype: DataType) -> Array:
        return self.scalars.astype(f"u{dtype.size_bytes}").view(dtype.numpy)[:, None]

    def lanes(self, width: int) -> Array:
        """Whether each lane of this many bytes runs."""
        if self.mask is None:
            return np.ones((len(self.scalars), REGISTER_BYTES // width), np.bool_)
        return self.mask[:, ::width].view(np.bool_)


@dataclass(frozen=True, eq=False)
class Operation:
    """`cost` is its class in the profile. `results` has an r for a register, an m for a mask and a
    u for an unalign register. A load or a store has a `pattern`, unless its addresses are data."""

    name: str
    role: Role
    cost: str
    results: str = "r"
    compute: Callable[[Operands], Array | Sequence[Array]] | None = None
    pattern: Callable[["Form", int], Pattern] | None = None
    reads_old: bool = False
    kinds: str = "float int uint"


@dataclass(frozen=True, eq=False)
class Form:
    """An operation with its compile-time arguments."""

    operation: Operation
    dtype: DataType
    source_type: DataType
    merges: bool = False  # lanes that do not run keep their value
    options: tuple[int, ...] = ()

    @property
    def width(self) -> int:
        """Bytes in a lane, which holds the wider of the two types; or two elements, if of int4."""
        widest = max(self.dtype.size_bytes, self.source_type.size_bytes)
        return widest * (2 if min(self.dtype.bits, self.source_type.bits) < 8 else 1)


class RegisterInstruction(NamedTuple):
    """`old` has what its destinations held before. `amount` is a stride or a count."""

    form: Form
    site: Location
    sources: tuple[int, ...] = ()
    mask: int | None = None
    old: tuple[int, int] = (UNWRITTEN, UNWRITTEN)
    address: int = 0
    amount: int = 0

    @property
    def inputs(self) -> tuple[int, ...]:
        """The values that it waits for."""
        values = self.sources if self.mask is None else (*self.sources, self.mask)
        reads_old = self.form.merges or self.form.operation.reads_old
        return (*values, self.old[0]) if reads_old else values


Program: TypeAlias = Sequence[RegisterInstruction]


def value_of(index: int) -> int:
    """The first value of an instruction."""
    return 2 * index + 2


def maker_of(value: int) -> int:
    return value // 2 - 1


def as_flags(bits: int, size: int = REGISTER_BYTES) -> Array:
    data = np.frombuffer(bits.to_bytes(-(-size // 8), "little"), np.uint8)
    return np.unpackbits(data, bitorder="little")[:size].view(np.bool_)


def as_bits(flags: Array) -> int:
    return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")


@lru_cache(maxsize=4096)
def whole_lanes(bits: int, width: int) -> int:
    """Every byte of the lanes that have one of these."""
    return as_bits(as_flags(bits).reshape(-1, width).any(axis=1).repeat(width))


@lru_cache(maxsize=4096)
def running_bytes(mask: int, width: int, slot: int = 0) -> int:
    """Every byte of the lanes that a mask enables by the bit of their byte `slot`."""
    return as_bits(as_flags(mask)[slot::width].repeat(width))
