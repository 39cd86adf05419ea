"""How element-wise vector instructions loop: repeats, blocks, strides and masks.

An instruction itself is only a formula on arrays of lanes; see `elementwise.py`.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction, Memory, Pipe
from ascendsim.isa.operands import Pointer, c0
from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.numerics.integers import ceil_div
from ascendsim.numerics.rounding import element, saturate_half
from ascendsim.soc import Arch, Soc

REPEAT_BYTES = 256
MAX_REPEATS = 255

# The type of the sources, and that of the destination.
Types: TypeAlias = tuple[DataType, DataType]
Formula: TypeAlias = Callable[..., Array]


@dataclass(frozen=True, slots=True)
class VectorOp:
    """An element-wise instruction. The formula's parameters name what it reads."""

    name: str
    formula: Formula
    parameters: tuple[str, ...]
    cost: str
    types: Mapping[Arch, Sequence[Types]]

    @property
    def sources(self) -> tuple[str, ...]:
        return tuple(name for name in self.parameters if name.startswith("src"))


def vector_op(
    cost: str, types: Mapping[Arch, Sequence[DataType | Types]]
) -> Callable[[Formula], VectorOp]:
    """Define an instruction from a formula over `dst`, `src`, `src0`, `src1` and `scalar`.

    `cost` is its class in the profile's vector tables.
    """

    def define(formula: Formula) -> VectorOp:
        pairs = {
            arch: [entry if isinstance(entry, tuple) else (entry, entry) for entry in entries]
            for arch, entries in types.items()
        }
        parameters = tuple(inspect.signature(formula).parameters)
        return VectorOp(formula.__name__.rstrip("_"), formula, parameters, cost, pairs)

    return define


class Loop(NamedTuple):
    """Which lanes run. A mask has one bit per lane; only the count form has another for its end."""

    lanes: int
    repeats: int
    mask: int
    last_mask: int

    @classmethod
    def counted(cls, lanes: int, count: int) -> "Loop":
        repeats = ceil_div(count, lanes)
        return cls(lanes, repeats, (1 << lanes) - 1, (1 << count - (repeats - 1) * lanes) - 1)

    @classmethod
    def masked(cls, lanes: int, repeats: int, mask: int) -> "Loop":
        mask &= (1 << lanes) - 1
        return cls(lanes, repeats, mask, mask)

    @property
    def running(self) -> int:
        """Lanes that run, in all repeats together."""
        return (self.repeats - 1) * self.mask.bit_count() + self.last_mask.bit_count()


@lru_cache(maxsize=1024)
def _lane_numbers(mask: int) -> Array:
    return np.array([lane for lane in range(mask.bit_length()) if mask >> lane & 1], np.intp)


class Lanes(NamedTuple):
    """One operand. Strides are in 32-byte blocks, from start to start."""

    base: Pointer
    loop: Loop
    block_stride: int
    repeat_stride: int

    @classmethod
    def packed(cls, base: Pointer, loop: Loop) -> "Lanes":
        return cls(base, loop, 1, loop.lanes // c0(base.dtype))

    @property
    def end(self) -> int:
        loop, width = self.loop, c0(self.base.dtype)
        if self.is_contiguous:
            return self.base.address + self.size_bytes
        last = max(
            (repeat * self.repeat_stride + (mask.bit_length() - 1) // width * self.block_stride)
            * width
            + (mask.bit_length() - 1) % width
            for repeat, mask in (
                (max(loop.repeats - 2, 0), loop.mask),
                (loop.repeats - 1, loop.last_mask),
            )
        )
        return self.base.address + (last + 1) * self.base.dtype.bits // 8

    @property
    def size_bytes(self) -> int:
        return self.loop.running * self.base.dtype.bits // 8

    @property
    def is_contiguous(self) -> bool:
        lanes, repeats, mask, last_mask = self.loop
        if self.block_stride != 1 or last_mask & last_mask + 1:
            return False
        return repeats == 1 or mask + 1 == 1 << lanes == 1 << self.repeat_stride * c0(
            self.base.dtype
        )

    def positions(self) -> slice | Array:
        """Where the running lanes are, in order, in elements from the pointer."""
        loop, width = self.loop, c0(self.base.dtype)
        if self.is_contiguous:
            return slice(loop.running)
        lanes = _lane_numbers(loop.mask)
        in_repeat = lanes // width * self.block_stride * width + lanes % width
        starts = np.arange(loop.repeats) * self.repeat_stride * width
        positions: Array = (starts[:, None] + in_repeat).ravel()
        return positions[: loop.running]

    def addresses(self) -> Array:
        index, size = self.positions(), self.base.dtype.size_bytes
        elements = np.arange(index.stop) if isinstance(index, slice) else index
        addresses: Array = self.base.address + elements[:, None] * size + np.arange(size)
        return addresses


class VectorCall(Instruction):
    """An instruction of the Vector unit, whose time depends on the UB's banks and ports."""

    __slots__ = ()


@dataclass(slots=True)
class Elementwise(VectorCall):
    """One call of a `VectorOp`. All sources are read before anything is written."""

    op: VectorOp
    dst: Lanes
    sources: tuple[Lanes, ...]
    scalar: float = 0

    @property
    def name(self) -> str:
        return self.op.name

    @property
    def reads(self) -> Sequence[Lanes]:
        return (*self.sources, self.dst) if "dst" in self.op.parameters else self.sources

    @property
    def writes(self) -> Sequence[Lanes]:
        return (self.dst,)

    @property
    def source_type(self) -> DataType:
        return (self.sources[0] if self.sources else self.dst).base.dtype

    def pipe_on(self, soc: Soc) -> Pipe:
        legal = self.op.types.get(soc.arch, ())
        if (self.source_type, self.dst.base.dtype) not in legal:
            if not legal:
                raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no {self.name}")
            raise KernelError(
                Kind.UNSUPPORTED,
                f"{self.name} on {soc.title} takes {', '.join(map(_describe, legal))}; "
                f"not {_describe((self.source_type, self.dst.base.dtype))}",
            )
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        operands = dict(zip(self.op.sources, self.sources, strict=True), dst=self.dst)
        arguments = [
            element(self.scalar, self.source_type)
            if name == "scalar"
            else memory.elements(operands[name].base)[operands[name].positions()]
            for name in self.op.parameters
        ]
        result = self.op.formula(*arguments).astype(self.dst.base.dtype.numpy, copy=False)
        if soc.vector.saturates and self.op.cost != "move":
            result = saturate_half(result)
        memory.elements(self.dst.base)[self.dst.positions()] = result


def _describe(types: Types) -> str:
    src, dst = types
    return str(src) if src is dst else f"{src} to {dst}"
