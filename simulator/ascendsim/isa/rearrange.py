"""Vector instructions that take elements out of order: broadcast, gather, transpose."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ascendsim.isa.instruction import Memory, Pipe, all_fields
from ascendsim.isa.operands import BLOCK_BYTES, Footprint, Pointer, Region, c0
from ascendsim.isa.vector import REPEAT_BLOCKS, Access, Lanes, VectorCall, Workload, alu_of
from ascendsim.numerics.dtypes import FLOAT16, Array
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc, support

TILE_BLOCKS = 16


@dataclass(slots=True)
class Brcb(VectorCall):
    """Fills each block of `dst` with the next element of `src`. Library code has a way to do so
    even on a chip whose API lacks the call."""

    dst: Lanes
    src: Region
    in_library: bool = False

    @property
    def signature(self) -> Hashable:
        return all_fields(self)

    @property
    def name(self) -> str:
        return "brcb"

    @property
    def reads(self) -> Sequence[Footprint]:
        return (self.src,)

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst,)

    @property
    def workload(self) -> Workload:
        return Workload("brcb", self.dst.loop.repeats, self.dst.base.dtype.bits, (), self.dst)

    def pipe_on(self, soc: Soc) -> Pipe:
        if not self.in_library:
            support.require_types(soc, self.name, self.src.base.dtype, self.dst.base.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        self.dst.store(memory, memory.read(self.src).repeat(c0(self.dst.base.dtype)))


@dataclass(slots=True)
class Indexed(VectorCall):
    """gather, gatherb or scatter: between `lanes` and the places in a table that byte `offsets`
    name, counted from `first_byte`. `touched` and `places` are what they named at issue."""

    title: str
    lanes: Lanes
    offsets: Lanes
    first_byte: int
    touched: Footprint
    places: Array | None = field(default=None, compare=False)

    @property
    def name(self) -> str:
        return self.title

    @property
    def reads(self) -> Sequence[Footprint]:
        return (self.lanes if self.title == "scatter" else self.touched, self.offsets)

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.touched if self.title == "scatter" else self.lanes,)

    @property
    def workload(self) -> Workload:
        cost = "gather_blocks" if self.title == "gatherb" else "gather"
        return Workload(cost, self.lanes.loop.repeats, self.lanes.base.dtype.bits)

    def element_addresses(self) -> tuple[Array, Array] | None:
        if self.places is None or self.title == "gatherb":
            return None
        return self.lanes.loop.numbers()[0], self.touched.base.address + self.places

    def pipe_on(self, soc: Soc) -> Pipe:
        support.require_types(soc, self.title, self.touched.base.dtype, self.lanes.base.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        dtype, table = self.lanes.base.dtype, memory.elements(self.touched.base)
        places = (self.offsets.load(memory).astype(np.int64) + self.first_byte) // dtype.size_bytes
        if self.title == "gatherb":
            places = (places[:, None] + np.arange(c0(dtype))).ravel()
        if self.title == "scatter":
            table.put(places, self.lanes.load(memory).copy(), mode="clip")
        else:
            self.lanes.store(memory, table.take(places, mode="clip"))


@dataclass(slots=True)
class Interpolation(VectorCall):
    """The bilinear instruction of 2002. Each repeat of `dst` is a sum of terms, and each term is
    the blocks at eight `addresses`, times one weight or one for each block. `touched` is what the
    addresses named at issue.

    It is taken to round as the routine that stands in for it on later chips, and to go at the pace
    of its gather.
    """

    dst: Lanes
    touched: Footprint
    addresses: Lanes
    weights: Region

    @property
    def name(self) -> str:
        return "bilinear_interpolation"

    @property
    def reads(self) -> Sequence[Footprint]:
        return (self.touched, self.addresses, self.weights)

    @property
    def writes(self) -> Sequence[Footprint]:
        return (self.dst,)

    @property
    def workload(self) -> Workload:
        return Workload("gather_blocks", self.addresses.loop.running // REPEAT_BLOCKS, FLOAT16.bits)

    def pipe_on(self, soc: Soc) -> Pipe:
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        alu, source, loop = alu_of(soc), self.touched.base, self.dst.loop
        starts = (self.addresses.load(memory) - source.address) // FLOAT16.size_bytes
        blocks = memory.elements(source).take(starts[:, None] + np.arange(c0(FLOAT16)), mode="clip")
        weights = memory.read(self.weights).reshape(-1, 1)
        products = alu.mul(blocks.reshape(len(weights), -1), weights)
        total = np.zeros((loop.repeats, loop.lanes), np.float16)
        for term in products.reshape(loop.repeats, -1, loop.lanes).swapaxes(0, 1):
            total = alu.add(term, total)
        self.dst.store(memory, total[loop.numbers()])


@dataclass(slots=True)
class Transpose(VectorCall):
    """Transposes `matrices` that lie end to end. A `change_of_layout` is the library's routine,
    which takes each tile of 16 blocks through the transposing unit twice."""

    dst: Pointer
    src: Pointer
    rows: int = TILE_BLOCKS
    columns: int = TILE_BLOCKS
    matrices: int = 1
    change_of_layout: bool = False

    @property
    def name(self) -> str:
        return "transpose"

    @property
    def reads(self) -> Sequence[Region]:
        return (self.src.span(self.matrices * self.rows * self.columns),)

    @property
    def writes(self) -> Sequence[Region]:
        return (self.dst.span(self.matrices * self.rows * self.columns),)

    @property
    def workload(self) -> Workload:
        tiles = self.matrices * ceil_div(self.reads[0].size_bytes // self.matrices, 512)
        return Workload("transpose", tiles * (1 + self.change_of_layout), self.src.dtype.bits)

    def pipe_on(self, soc: Soc) -> Pipe:
        row = "transpose between NCHW and NHWC" if self.change_of_layout else self.name
        support.require_types(soc, row, self.src.dtype, self.dst.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        values = memory.read(self.reads[0]).reshape(self.matrices, self.rows, self.columns)
        memory.write(self.writes[0], values.transpose(0, 2, 1).copy())


@dataclass(slots=True)
class TransDataTo5Hd(VectorCall):
    """Transposes 16 listed blocks into 16 others. Each region has one row for each repeat: a
    block or, for bytes, one half of it."""

    dst: tuple[Region, ...]
    src: tuple[Region, ...]

    @property
    def name(self) -> str:
        return "trans_data_to_5hd"

    @property
    def reads(self) -> Sequence[Footprint]:
        return self.src

    @property
    def writes(self) -> Sequence[Footprint]:
        return self.dst

    @property
    def workload(self) -> Workload:
        first = self.src[0]
        reads, write = (_listed(self.src),), _listed(self.dst)
        return Workload("transpose", first.rows, first.base.dtype.bits, reads, write)

    def alignment_bytes(self, operand: Footprint) -> int:
        return self.src[0].row_bytes

    def pipe_on(self, soc: Soc) -> Pipe:
        support.require_types(soc, self.name, self.src[0].base.dtype, self.dst[0].base.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        tiles: Array = np.stack([memory.read(region) for region in self.src], axis=-1)
        tiles = tiles.reshape(len(tiles), TILE_BLOCKS, -1)
        for block, region in enumerate(self.dst):
            memory.write(region, tiles[:, block])


def _listed(regions: Sequence[Region]) -> Access:
    blocks = tuple(region.base.address // BLOCK_BYTES for region in regions)
    return Access(0, 1, regions[0].pitch_bytes // BLOCK_BYTES, blocks, blocks)
