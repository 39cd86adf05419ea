"""How vector instructions loop: repeats, blocks, strides and masks.

An element-wise instruction itself is only a formula on arrays of lanes; see `elementwise.py`.
"""

import inspect
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from ascendsim.isa.instruction import Instruction, Memory, Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Footprint, Pointer, Region, c0
from ascendsim.numerics.alu import Alu
from ascendsim.numerics.dtypes import INT4, Array, DataType
from ascendsim.numerics.integers import ceil_div
from ascendsim.numerics.packing import pack_int4, unpack_int4
from ascendsim.numerics.rounding import element, saturate_half
from ascendsim.soc import Soc, support

REPEAT_BYTES = 256
REPEAT_BLOCKS = REPEAT_BYTES // BLOCK_BYTES
MAX_REPEATS = 255
EVEN_LANES = int("01" * 64, 2)  # as a mask

Formula: TypeAlias = Callable[..., Array]
Half: TypeAlias = Literal["low", "high"]


@cache
def lanes_of(*dtypes: DataType) -> int:
    """A repeat is 256 bytes of the widest operand."""
    return REPEAT_BYTES * 8 // max(dtype.bits for dtype in dtypes)


def works_in_registers(soc: Soc) -> bool:
    """Whether the vector API is a library of loops over register instructions."""
    return support.has(soc, "vector registers")


def alu_of(soc: Soc, ieee_casts: bool = False) -> Alu:
    return Alu(soc.vector.saturates, not ieee_casts, works_in_registers(soc))


class Loop(NamedTuple):
    """Which lanes run. A mask has one bit per lane; only a count has another for its end.

    The count form of a call also switches the mask to counter mode, and back afterwards.
    """

    lanes: int
    repeats: int
    mask: int
    last_mask: int
    is_count_form: bool = False

    @classmethod
    @lru_cache(maxsize=1024)
    def counted(cls, lanes: int, count: int, is_count_form: bool = False) -> "Loop":
        repeats = ceil_div(count, lanes)
        last_mask = (1 << count - (repeats - 1) * lanes) - 1
        mask = (1 << lanes) - 1 if repeats > 1 else last_mask
        return cls(lanes, repeats, mask, last_mask, is_count_form)

    @classmethod
    def masked(cls, lanes: int, repeats: int, mask: int = -1) -> "Loop":
        mask &= (1 << lanes) - 1
        return cls(lanes, repeats, mask, mask)

    @property
    def running(self) -> int:
        """Lanes that run, in all repeats together."""
        return (self.repeats - 1) * self.mask.bit_count() + self.last_mask.bit_count()

    def numbers(self) -> tuple[Array, Array]:
        """The repeat and the lane of each running lane, in order."""
        lanes = _lane_numbers(self.mask)
        repeats = np.arange(self.repeats).repeat(len(lanes))
        return repeats[: self.running], np.tile(lanes, self.repeats)[: self.running]

    def part(self, first: int, most: int) -> "Loop":
        """At most so many repeats, from repeat `first` on."""
        repeats = min(most, self.repeats - first)
        last_mask = self.last_mask if first + repeats == self.repeats else self.mask
        return Loop(self.lanes, repeats, self.mask if repeats > 1 else last_mask, last_mask)


@lru_cache(maxsize=1024)
def _lane_numbers(mask: int) -> Array:
    packed = np.frombuffer(mask.to_bytes(ceil_div(mask.bit_length(), 8), "little"), np.uint8)
    return np.flatnonzero(np.unpackbits(packed, bitorder="little"))


class Access(NamedTuple):
    """The blocks of one operand. `used` lists which of a repeat's blocks have a running lane."""

    first_block: int
    block_stride: int
    repeat_stride: int
    used: tuple[int, ...]
    used_last: tuple[int, ...]

    def blocks(self, repeat: int, repeats: int) -> list[int]:
        start = self.first_block + repeat * self.repeat_stride
        used = self.used_last if repeat == repeats - 1 else self.used
        return [start + block * self.block_stride for block in used]


class _Layout(NamedTuple):
    positions: slice | Array
    extent_bytes: int
    size_bytes: int


class Lanes(NamedTuple):
    """One operand. Strides are in 32-byte blocks, from start to start.

    With `half`, the lanes fill only that half of each block.
    """

    base: Pointer
    loop: Loop
    block_stride: int
    repeat_stride: int
    half: Half | None = None

    @classmethod
    def packed(cls, base: Pointer, loop: Loop, half: Half | None = None) -> "Lanes":
        return cls(base, loop, 1, loop.lanes // _width(base.dtype, half), half)

    @property
    def end(self) -> int:
        return self.base.address + _layout(self.base.dtype, self[1:]).extent_bytes

    @property
    def size_bytes(self) -> int:
        return _layout(self.base.dtype, self[1:]).size_bytes

    @property
    def is_contiguous(self) -> bool:
        return isinstance(self.positions(), slice)

    def positions(self) -> slice | Array:
        """Where the running lanes are, in order, in elements from the pointer; int4 in bytes."""
        return _layout(self.base.dtype, self[1:]).positions

    def addresses(self) -> Array:
        index, size = self.positions(), self.base.dtype.size_bytes
        elements = np.arange(index.stop) if isinstance(index, slice) else index
        addresses: Array = self.base.address + elements[:, None] * size + np.arange(size)
        return addresses

    def access(self) -> Access:
        width = _width(self.base.dtype, self.half)
        used, used_last = (_used_blocks(mask, width) for mask in self.loop[2:4])
        first_block = self.base.address // BLOCK_BYTES
        return Access(first_block, self.block_stride, self.repeat_stride, used, used_last)

    def part(self, first: int, most: int) -> "Lanes":
        base = self.base.at(first * self.repeat_stride * c0(self.base.dtype))
        return self._replace(base=base, loop=self.loop.part(first, most))

    def load(self, memory: Memory) -> Array:
        values = memory.elements(self.base)[self.positions()]
        return unpack_int4(values) if self.base.dtype is INT4 else values

    def store(self, memory: Memory, values: Array) -> None:
        packed = pack_int4(values) if self.base.dtype is INT4 else values
        memory.elements(self.base)[self.positions()] = packed


def _width(dtype: DataType, half: Half | None) -> int:
    """Lanes in a block."""
    return c0(dtype) // 2 if half else c0(dtype)


@lru_cache(maxsize=1024)
def _used_blocks(mask: int, width: int) -> tuple[int, ...]:
    blocks = range(ceil_div(mask.bit_length(), width))
    return tuple(block for block in blocks if mask >> block * width & (1 << width) - 1)


@lru_cache(maxsize=1024)
def _layout(dtype: DataType, shape: tuple[Loop, int, int, Half | None]) -> _Layout:
    loop, block_stride, repeat_stride, half = shape
    width, size_bytes = _width(dtype, half), loop.running * dtype.bits // 8
    per_repeat = loop.mask.bit_length()
    if (
        not (half or loop.mask & loop.mask + 1)
        and (block_stride == 1 or per_repeat <= width)
        and (loop.repeats == 1 or per_repeat == repeat_stride * width)
    ):
        return _Layout(slice(size_bytes // dtype.size_bytes), size_bytes, size_bytes)
    repeats, lanes = loop.numbers()
    blocks = repeats * repeat_stride + lanes // width * block_stride
    positions = blocks * c0(dtype) + lanes % width + (width if half == "high" else 0)
    if dtype is INT4:
        positions = positions[::2] // 2
    return _Layout(positions, (int(positions.max()) + 1) * dtype.size_bytes, size_bytes)


class Workload(NamedTuple):
    """What the time of a call depends on. `cost` is a class in the profile's vector tables.

    `reads` and `write` are the operands whose blocks are known in advance.
    """

    cost: str
    repeats: int
    bits: int  # of the widest element
    reads: tuple[Lanes | Access, ...] = ()
    write: Lanes | Access | None = None
    call: str = ""  # of an element-wise one, which may be a loop over registers of its own
    on_integers: bool = False


def access_of(operand: Lanes | Access) -> Access:
    return operand.access() if isinstance(operand, Lanes) else operand


def loop_in(instruction: Instruction) -> Loop | None:
    """None for an instruction that takes no mask."""
    operands = (*instruction.reads, *instruction.writes)
    return next((each.loop for each in operands if isinstance(each, Lanes)), None)


class VectorCall(Instruction):
    """An instruction of the Vector unit, whose time depends on the UB's banks and ports."""

    __slots__ = ()

    @property
    def workload(self) -> Workload:
        raise NotImplementedError

    def element_addresses(self) -> tuple[Array, Array] | None:
        """For a call that addresses single elements by data: the repeat and address of each."""
        return None


@dataclass(frozen=True, slots=True, eq=False)
class VectorOp:
    """An element-wise instruction. The formula's parameters name what it reads.

    `row` has its types in the support table. A cast has none: `cast_op` checks its pair and mode.
    """

    name: str
    formula: Formula
    parameters: tuple[str, ...]
    sources: tuple[str, ...]
    cost: str
    integer_cost: str
    row: str | None
    accumulates: bool

    def require(self, soc: Soc, src: DataType, dst: DataType | None = None) -> None:
        if self.row is not None:
            support.require_types(soc, self.row, src, dst)


def vector_op(
    cost: str,
    *,
    integer_cost: str = "",
    accumulates: bool = False,
    name: str = "",
    row: str | None = "",
) -> Callable[[Formula], VectorOp]:
    """Define an instruction from a formula over `dst`, `src`, `src0`, `src1` and `scalar`.

    It may also ask for the `alu`, for the type that it converts `to`, for each lane's `position` in
    the call, and for each lane's word of the `deq` register. `cost` is its class in the profile's
    vector tables. One that `accumulates` may read as `src1` what its last repeat wrote. Its `row`
    in the support table is that of its name, unless another is given.
    """

    def define(formula: Formula) -> VectorOp:
        parameters = tuple(inspect.signature(formula).parameters)
        sources = tuple(each for each in parameters if each.startswith("src"))
        title = name or formula.__name__.rstrip("_")
        costs = (cost, integer_cost or cost)
        types = title if row == "" else row
        return VectorOp(title, formula, parameters, sources, *costs, types, accumulates)

    return define


@dataclass(slots=True)
class Elementwise(VectorCall):
    """One call of a `VectorOp`. All sources are read before anything is written, unless repeats
    run `in_order`. The scalar may be a table in the UB, which the lanes go round."""

    op: VectorOp
    dst: Lanes
    sources: tuple[Lanes, ...]
    scalar: float | Region = 0
    in_order: bool = False
    ieee_casts: bool = False

    @property
    def signature(self) -> Hashable:
        table = self.scalar if isinstance(self.scalar, Region) else None
        return self.op, self.dst, self.sources, table

    @property
    def name(self) -> str:
        return self.op.name

    @property
    def inputs(self) -> tuple[Lanes, ...]:
        return (*self.sources, self.dst) if "dst" in self.op.parameters else self.sources

    @property
    def reads(self) -> Sequence[Footprint]:
        return (*self.inputs, self.scalar) if isinstance(self.scalar, Region) else self.inputs

    @property
    def writes(self) -> Sequence[Lanes]:
        return (self.dst,)

    @property
    def source_type(self) -> DataType:
        return (self.sources[0] if self.sources else self.dst).base.dtype

    @property
    def workload(self) -> Workload:
        on_floats = self.source_type.kind == self.dst.base.dtype.kind == "float"
        cost, loop = self.op.cost if on_floats else self.op.integer_cost, self.dst.loop
        bits = REPEAT_BYTES * 8 // loop.lanes
        return Workload(cost, loop.repeats, bits, self.inputs, self.dst, self.name, not on_floats)

    def alignment_bytes(self, operand: Footprint) -> int | None:
        """A scalar may be any element of a tensor."""
        return operand.base.dtype.size_bytes if operand is self.scalar else None

    def pipe_on(self, soc: Soc) -> Pipe:
        self.op.require(soc, self.source_type, self.dst.base.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        alu = alu_of(soc, self.ieee_casts)
        for dst, *sources in self._steps():
            unread = iter(sources)
            arguments = [
                next(unread).load(memory)
                if name in self.op.sources
                else self._argument(name, dst, memory, alu)
                for name in self.op.parameters
            ]
            result = self.op.formula(*arguments)
            if dst.base.dtype is not INT4:
                result = result.astype(dst.base.dtype.numpy, copy=False)
            if alu.saturates and self.op.cost != "move":
                result = saturate_half(result)
            dst.store(memory, result)

    def _steps(self) -> Iterator[Sequence[Lanes]]:
        operands = (self.dst, *self.sources)
        if self.in_order:
            for repeat in range(self.dst.loop.repeats):
                yield [operand.part(repeat, 1) for operand in operands]
        else:
            yield operands

    def _argument(self, name: str, dst: Lanes, memory: Memory, alu: Alu) -> object:
        if name == "alu":
            return alu
        if name == "dst":
            return dst.load(memory)
        if name == "to":
            return dst.base.dtype
        if name == "position":
            repeats, lanes = dst.loop.numbers()
            return repeats * dst.loop.lanes + lanes
        if isinstance(self.scalar, Region):
            table = memory.read(self.scalar)[0]
            return table[dst.loop.numbers()[1] % len(table)]
        if name == "deq":
            return np.array([self.scalar], np.uint64)
        return element(self.scalar, self.source_type)
