"""The forms of `data_copy` between GM and the UB that are library loops, not one instruction."""

from dataclasses import dataclass
from itertools import product
from operator import index

from ascendsim.asc.language.basic.bursts import issue_copy
from ascendsim.asc.language.basic.cube_copies import Nd2NzParams
from ascendsim.asc.language.basic.fields import SINCE_310P, field, require
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import BaseTensor
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.move import Copy, PaddedCopy
from ascendsim.isa.operands import BLOCK_BYTES, FRACTAL_ROWS, Pointer, Region, Space, c0
from ascendsim.soc.schema import Arch


@dataclass
class Nz2NdParamsFull:
    """Source strides count fractals and 16-element rows; the others count elements."""

    nd_num: Int
    n_value: Int
    d_value: Int
    src_nd_matrix_stride: Int
    src_n_stride: Int
    dst_d_stride: Int
    dst_nd_matrix_stride: Int


@dataclass
class SliceInfo:
    """One dimension, the innermost first. `end_index` is included, and `stride` is a gap.

    In the innermost dimension a piece is `burst_len` blocks; in the others it is one index.
    """

    start_index: Int = 0
    end_index: Int = BLOCK_BYTES - 1
    stride: Int = 0
    burst_len: Int = BLOCK_BYTES
    shape_value: Int = 0


def nd_to_nz(core: Core, dst: Pointer, src: Pointer, params: Nd2NzParams) -> None:
    """GM to the UB: one padded copy for each column group."""
    require(core, "ND-to-NZ copy into the UB", SINCE_310P)
    matrices = field("nd_num", params.nd_num, 4095)
    rows, columns = field("n_value", params.n_value, 16384), field("d_value", params.d_value)
    width, pitch = c0(dst.dtype), field("src_d_value", params.src_d_value)
    group_step = field("dst_nz_c0_stride", params.dst_nz_c0_stride, 16384) * width
    row_step = field("dst_nz_n_stride", params.dst_nz_n_stride, 16384) * width
    src_step = field("src_nd_matrix_stride", params.src_nd_matrix_stride)
    dst_step = field("dst_nz_matrix_stride", params.dst_nz_matrix_stride)
    if core.soc.arch is Arch.V2201 and (matrices > 1 or dst.dtype.bits != 16):
        message = (
            "into the UB, this chip's library follows the manual's ND-to-NZ layout only for "
            "16-bit data and nd_num = 1. The simulator follows the manual"
        )
        core.launch.warnings.add(Kind.PORTABILITY, message)
    zero = bytes(dst.dtype.size_bytes)
    for matrix, column in product(range(matrices if rows else 0), range(0, columns, width)):
        group = dst.at(matrix * dst_step + column // width * group_step)
        data = src.at(matrix * src_step + column).matrix(rows, min(width, columns - column), pitch)
        core.issue(PaddedCopy(group.matrix(rows, width, row_step), data, filler=zero))


def nz_to_nd(core: Core, dst: Pointer, src: Pointer, params: Nz2NdParamsFull) -> None:
    """The UB to GM: one copy for each group of 16 columns."""
    require(core, "NZ-to-ND copy out of the UB", SINCE_310P)
    if (src.space, dst.space) != (Space.UB, Space.GM) or src.dtype.bits < 16:
        message = "Nz2NdParamsFull is for copies from the UB to GM, of 16-bit or wider data"
        raise KernelError(Kind.USAGE, message)
    width = FRACTAL_ROWS
    rows, columns = field("n_value", params.n_value, 8192), field("d_value", params.d_value, 8192)
    if columns % width:
        raise KernelError(Kind.USAGE, f"d_value = {columns} is not a multiple of {width}")
    matrices = field("nd_num", params.nd_num, 4095)
    src_step = field("src_nd_matrix_stride", params.src_nd_matrix_stride, 512) * width * width
    group_rows = field("src_n_stride", params.src_n_stride, 4096)
    pitch = field("dst_d_stride", params.dst_d_stride)
    dst_step = field("dst_nd_matrix_stride", params.dst_nd_matrix_stride)
    for matrix, column in product(range(matrices if rows else 0), range(0, columns, width)):
        group = src.at(matrix * src_step + column * group_rows).matrix(rows, width, width)
        issue_copy(core, Copy(dst.at(matrix * dst_step + column).matrix(rows, width, pitch), group))


def slices(
    core: Core,
    dst: BaseTensor,
    src: BaseTensor,
    dst_slices: list[SliceInfo],
    src_slices: list[SliceInfo],
    dim_value: Int,
) -> None:
    """One copy for each index of the outer dimensions."""
    require(core, "copy of slices", SINCE_310P)
    if {dst.pointer.space, src.pointer.space} != {Space.GM, Space.UB}:
        raise KernelError(Kind.USAGE, "slices are copied between GM and the UB only")
    dims = field("dim_value", dim_value, 8)
    if not 1 <= dims == len(dst_slices) == len(src_slices):
        raise KernelError(
            Kind.USAGE,
            f"dim_value = {dims} needs as many SliceInfo on each side, not {len(dst_slices)} "
            f"and {len(src_slices)}",
        )
    if not all(isinstance(each, SliceInfo) for each in (*dst_slices, *src_slices)):
        raise KernelError(Kind.USAGE, "the lists of a slice copy hold SliceInfo only")
    targets, sources = _rows(dst, dst_slices), _rows(src, src_slices)
    shapes = [(len(rows), rows[0].rows, rows[0].row_bytes) for rows in (targets, sources)]
    if shapes[0] != shapes[1]:
        raise KernelError(
            Kind.USAGE,
            "the two sides of a slice copy differ: in rows, pieces in a row and bytes in a piece, "
            f"dst has {shapes[0]} and src has {shapes[1]}",
        )
    for target, source in zip(targets, sources, strict=True):
        issue_copy(core, Copy(target, source))


def _rows(tensor: BaseTensor, dims: list[SliceInfo]) -> list[Region]:
    """Sizes come from `shape_value` or, where that is 0, from the tensor's ShapeInfo."""
    base = tensor.pointer
    sizes = [index(dim.shape_value) for dim in dims]
    sizes = sizes if sizes[0] else list(tensor.shape_info.dims)
    if len(dims) > 1 and len(sizes) < len(dims):
        raise KernelError(Kind.USAGE, "a slice copy needs shape_value, or else set_shape_info")
    piece = field("burst_len", dims[0].burst_len) * c0(base.dtype)
    starts = _starts(dims[0], piece)
    if base.space is Space.UB and len(starts) > 1 and starts.step % c0(base.dtype):
        message = f"in the UB a slice's stride is whole blocks, not {dims[0].stride} elements"
        raise KernelError(Kind.ALIGNMENT, message)
    offsets, step = [starts.start], 1
    for dim, inner_size in zip(dims[1:], sizes, strict=False):
        if index(dim.burst_len) != 1:
            message = f"beyond the first dimension burst_len is 1, not {dim.burst_len}"
            raise KernelError(Kind.USAGE, message)
        step *= inner_size
        offsets = [i * step + offset for i in _starts(dim, 1) for offset in offsets]
    return [base.at(offset).matrix(len(starts), piece, starts.step) for offset in offsets]


def _starts(dim: SliceInfo, piece: int) -> range:
    """Where the whole pieces between the two indices begin."""
    first, last, gap = (
        field(name, getattr(dim, name), 2**32 - 1)
        for name in ("start_index", "end_index", "stride")
    )
    if not 0 < piece <= last - first + 1:
        message = f"a slice from {first} to {last} holds no piece of {piece} elements"
        raise KernelError(Kind.USAGE, message)
    return range(first, last - piece + 2, piece + gap)
