"""Transposes: of one tile, between NCHW and NHWC, and of 16 listed blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from operator import index
from typing import TypeAlias

from ascendsim.api.fields import field
from ascendsim.api.memory import scalar_access
from ascendsim.api.signature import U8, U16, Bool, Int, Local, LocalBytes, declared
from ascendsim.api.vector import scratch
from ascendsim.api.vector.offsets import AddressTypes
from ascendsim.api.vector.operands import check_room, in_ub, keep_apart, warn_of_overlap
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.overlap import share_bytes
from ascendsim.isa.rearrange import TILE_BLOCKS, TransDataTo5Hd, Transpose
from ascendsim.isa.vector import MAX_REPEATS
from ascendsim.numerics.dtypes import FLOAT16, UINT64, DataType
from ascendsim.soc import support

# 16 tensors, 16 addresses, or a uint64 tensor of addresses.
Blocks: TypeAlias = Pointer | Sequence[Pointer | Int]


@declared("TransposeType")
class TransposeType(IntEnum):
    TRANSPOSE_TYPE_NONE = 0
    TRANSPOSE_NZ2ND_0213 = 1
    TRANSPOSE_NZ2NZ_0213 = 2
    TRANSPOSE_NZ2NZ_012_WITH_N = 3
    TRANSPOSE_NZ2ND_012_WITH_N = 4
    TRANSPOSE_NZ2ND_012_WITHOUT_N = 5
    TRANSPOSE_NZ2NZ_012_WITHOUT_N = 6
    TRANSPOSE_ND2ND_ONLY = 7
    TRANSPOSE_ND_UB_GM = 8
    TRANSPOSE_GRAD_ND_UB_GM = 9
    TRANSPOSE_ND2ND_B16 = 10
    TRANSPOSE_NCHW2NHWC = 11
    TRANSPOSE_NHWC2NCHW = 12
    TRANSPOSE_ND2ND_021 = 13
    TRANSPOSE_ND2ND_102 = 14
    TRANSPOSE_ND2ND_210 = 15
    TRANSPOSE_ND2NZ_WITH_INTLV = 16


@declared("TransposeParamsExt")
@dataclass
class TransposeParamsExt:
    n_size: U16 = 0
    c_size: U16 = 0
    h_size: U16 = 0
    w_size: U16 = 0
    transpose_type: TransposeType = TransposeType.TRANSPOSE_ND2ND_B16


@declared("TransDataTo5HDParams")
@dataclass
class TransDataTo5HDParams:
    """The halves matter only for 8-bit data."""

    dst_high_half: Bool = False
    src_high_half: Bool = False
    repeat_times: U8 = 1
    dst_rep_stride: U16 = 0
    src_rep_stride: U16 = 0


@declared("Transpose")
def transpose(core: Core, dst: Local, src: Local) -> None:
    """One tile of 16 x 16 elements."""
    call = Transpose(in_ub(dst, "dst"), in_ub(src, "src"))
    if dst.address != src.address and share_bytes(call.writes[0], call.reads[0]):
        warn_of_overlap(core, "transpose", "has a dst that overlaps src in part")
    core.issue(call)


@declared("Transpose")
def transpose_layout(
    core: Core, dst: Local, src: Local, shared_tmp_buffer: LocalBytes, params: TransposeParamsExt
) -> None:
    kind = params.transpose_type
    if kind is TransposeType.TRANSPOSE_ND2ND_B16:
        transpose(core, dst, src)
    elif kind in (TransposeType.TRANSPOSE_NCHW2NHWC, TransposeType.TRANSPOSE_NHWC2NCHW):
        images, channels = field("n_size", params.n_size), field("c_size", params.c_size, 4095)
        pixels = field("h_size * w_size", index(params.h_size) * index(params.w_size), 4095)
        if pixels * src.dtype.size_bytes % BLOCK_BYTES:
            message = f"h_size * w_size = {pixels} elements of {src.dtype} are not whole blocks"
            raise KernelError(Kind.ALIGNMENT, message)
        if images * channels * pixels:
            is_planar = kind is TransposeType.TRANSPOSE_NCHW2NHWC
            shape = (channels, pixels) if is_planar else (pixels, channels)
            call = Transpose(
                in_ub(dst, "dst"), in_ub(src, "src"), *shape, images, change_of_layout=True
            )
            keep_apart(core, "transpose", *call.writes, *call.reads)
            core.issue(call)
            if not support.has(core.soc, "transpose between NCHW and NHWC without work space"):
                tiles = channels + 2 if is_planar else 2 * channels + 1
                tile_bytes = TILE_BLOCKS * BLOCK_BYTES * (2 if src.dtype.bits == 8 else 1)
                check_room(core, "transpose", shared_tmp_buffer, tiles * tile_bytes)
    elif kind is not TransposeType.TRANSPOSE_TYPE_NONE:
        raise KernelError(Kind.UNSUPPORTED, f"no chip has a transpose of type {kind.name}")


def trans_data_to_5hd(
    core: Core,
    dst: Blocks,
    src: Blocks,
    params: TransDataTo5HDParams,
    dtype: DataType | None = None,
) -> None:
    """Bare addresses have the type `dtype`, or else that of the tensor that they came from."""
    repeats = field("repeat_times", params.repeat_times, MAX_REPEATS)
    if not repeats:
        return
    sides = []
    for role, listed in (("dst", dst), ("src", src)):
        stride = f"{role}_rep_stride"
        stride_bytes = field(stride, getattr(params, stride)) * BLOCK_BYTES
        is_high = bool(getattr(params, f"{role}_high_half"))
        blocks = _listed_blocks(core, listed, role, dtype)
        sides.append(tuple(_rows(block, repeats, stride_bytes, is_high) for block in blocks))
    core.issue(TransDataTo5Hd(*sides))


def _listed_blocks(core: Core, listed: Blocks, role: str, dtype: DataType | None) -> list[Pointer]:
    top, types = capacity_bytes(Space.UB, core.soc), core.state(AddressTypes)
    if isinstance(listed, Pointer):
        table = in_ub(listed, role, (UINT64,))
        addresses = [scalar_access.load(core, table.at(entry)) for entry in range(TILE_BLOCKS)]
        # Without values, the blocks are taken to lie end to end where the library has its space.
        spare = scratch.reserved(core).address
        listed = [
            spare + i * BLOCK_BYTES if at is None else int(at) for i, at in enumerate(addresses)
        ]
    if len(listed) != TILE_BLOCKS:
        message = (
            f"the {role} list of trans_data_to_5hd has {TILE_BLOCKS} entries, not {len(listed)}"
        )
        raise KernelError(Kind.USAGE, message)

    def block(entry: Pointer | Int) -> Pointer:
        if isinstance(entry, Pointer):
            return in_ub(entry, role)
        address = index(entry) % 2**32  # an address register has 32 bits
        return Pointer(Space.UB, address, dtype or types.get(address, FLOAT16), top)

    return [block(entry) for entry in listed]


def _rows(block: Pointer, repeats: int, stride_bytes: int, is_high: bool) -> Region:
    """A single repeat starts one stride on (API reference, TransDataTo5HDParams)."""
    if block.address % BLOCK_BYTES:
        message = f"trans_data_to_5hd lists byte {block.address}, which is not a multiple of 32"
        raise KernelError(Kind.ALIGNMENT, message)
    row_bytes = BLOCK_BYTES // 2 if block.dtype.bits == 8 else BLOCK_BYTES
    skip = (BLOCK_BYTES - row_bytes) * is_high + (stride_bytes if repeats == 1 else 0)
    return Region(block._replace(address=block.address + skip), row_bytes, repeats, stride_bytes)
