"""The forms of `data_copy` that serve the Cube: ND to NZ, and out of L0C."""

from dataclasses import dataclass

from ascendsim.asc.language.basic.bursts import DataCopyParams
from ascendsim.asc.language.basic.fields import check_same_type, field
from ascendsim.asc.language.core.cube_enums import BlockMode
from ascendsim.asc.language.core.scalar import Int
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import Fixpipe
from ascendsim.isa.move import Nd2Nz
from ascendsim.isa.operands import BLOCK_BYTES, FRACTAL_ROWS, Pointer, Region, Space
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32
from ascendsim.runtime.core import Core

__all__ = ["DataCopyEnhancedParams", "Nd2NzParams"]


@dataclass
class DataCopyEnhancedParams:
    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL


@dataclass
class Nd2NzParams:
    """In elements, except the c0 and n strides, which are in blocks. Strides are start to start."""

    nd_num: Int
    n_value: Int
    d_value: Int
    src_nd_matrix_stride: Int
    src_d_value: Int
    dst_nz_c0_stride: Int
    dst_nz_n_stride: Int
    dst_nz_matrix_stride: Int


def is_cube_copy(dst: Pointer, src: Pointer, how: object) -> bool:
    return src.space is Space.L0C or isinstance(how, Nd2NzParams)


def cube_copy(
    core: Core, dst: Pointer, src: Pointer, how: object, mode: DataCopyEnhancedParams | None
) -> None:
    if isinstance(how, Nd2NzParams):
        check_same_type(dst, src)
        _nd_to_nz(core, dst, src, how)
    else:
        _out_of_l0c(core, dst, src, how, mode)


def _nd_to_nz(core: Core, dst: Pointer, src: Pointer, params: Nd2NzParams) -> None:
    if core.soc.cube is None or not core.soc.cube.nd2nz:
        raise KernelError(Kind.UNSUPPORTED, f"{core.soc.title} has no ND-to-NZ copy")
    rows, columns = field("n_value", params.n_value, 16384), field("d_value", params.d_value)
    pitch = field("src_d_value", params.src_d_value)
    group_stride = field("dst_nz_c0_stride", params.dst_nz_c0_stride, 16384)
    row_stride = field("dst_nz_n_stride", params.dst_nz_n_stride, 16384)
    src_step = field("src_nd_matrix_stride", params.src_nd_matrix_stride)
    dst_step = field("dst_nz_matrix_stride", params.dst_nz_matrix_stride)
    for i in range(field("nd_num", params.nd_num, 4095) if rows and columns else 0):
        matrix = src.at(i * src_step).matrix(rows, columns, pitch)
        core.issue(Nd2Nz.of(dst.at(i * dst_step), matrix, group_stride, row_stride))


def _out_of_l0c(
    core: Core, dst: Pointer, src: Pointer, params: object, mode: DataCopyEnhancedParams | None
) -> None:
    """Matrix mode: lengths and the source gap count fractals; the destination gap counts blocks."""
    as_matrix = mode is not None and mode.block_mode == BlockMode.BLOCK_MODE_MATRIX
    converts = dst.dtype is src.dtype or (src.dtype, dst.dtype) == (FLOAT32, FLOAT16)
    if not (
        as_matrix and converts and isinstance(params, DataCopyParams) and dst.space is Space.UB
    ):
        raise KernelError(
            Kind.UNSUPPORTED,
            "of the copies out of L0C, only BLOCK_MODE_MATRIX into the UB is modelled, "
            "with the type kept or float32 to float16",
        )
    bursts, length, src_gap, dst_gap = params.checked()
    fractal = FRACTAL_ROWS * FRACTAL_ROWS
    burst_bytes = length * fractal * dst.dtype.size_bytes
    target = Region(dst, burst_bytes, bursts, burst_bytes + dst_gap * BLOCK_BYTES)
    source = src.matrix(bursts, length * fractal, (length + src_gap) * fractal)
    if bursts and length:
        core.issue(Fixpipe(target, source, length * FRACTAL_ROWS, bursts * FRACTAL_ROWS, False))
