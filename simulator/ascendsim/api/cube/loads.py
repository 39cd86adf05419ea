"""`load_data` in two dimensions, its transposing and sparse forms, and `init_const_value`."""

from ascendsim.api.cube.params import (
    InitConstValueParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
)
from ascendsim.api.fields import check_same_type, field, located
from ascendsim.api.signature import Local, LocalU, Tensor, declared
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube_loads import Fill, LoadFractals, LoadSquares, LoadWindow
from ascendsim.isa.operands import (
    BLOCK_BYTES,
    FRACTAL_BYTES,
    FRACTAL_ROWS,
    Pointer,
    Region,
    Space,
    c0,
)
from ascendsim.isa.sparse import INDICES_IN_A_BYTE, IndexBuffer, LoadSparse
from ascendsim.numerics.dtypes import INT8, UINT8
from ascendsim.soc import support


def check_operands(core: Core, dst: Pointer, src: Pointer) -> None:
    support.require(core.soc, "load_data")
    located(dst, "dst", Space.L0A, Space.L0B, Space.L1)
    located(src, "src", Space.L1, Space.GM)
    check_same_type(dst, src)


@declared("LoadData")
def load_fractals(core: Core, dst: Local, src: Tensor, params: LoadData2DParams) -> None:
    check_operands(core, dst, src)
    if params.if_transpose and (src.dtype.bits != 16 or src.space is not Space.L1):
        raise KernelError(Kind.USAGE, "load_data transposes only 16-bit data, and only from L1")
    gap = field("dst_gap", params.dst_gap)
    if gap and not support.has(core.soc, "dst_gap in LoadData2DParams"):
        message = f"dst_gap has no effect on {core.soc.name}: use LoadData2DParamsV2"
        core.launch.warnings.add(Kind.PORTABILITY, message)
        gap = 0
    for places, fractals in _repeats(dst, 1 + gap, src, 1, params):
        core.issue(LoadFractals(places, fractals, bool(params.if_transpose)))


@declared("LoadData")
def load_window(core: Core, dst: Local, src: Tensor, params: LoadData2DParamsV2) -> None:
    check_operands(core, dst, src)
    support.require(core.soc, "load_data with LoadData2DParamsV2")
    top = field("m_start_position", params.m_start_position)
    left = field("k_start_position", params.k_start_position)
    height, length = field("m_step", params.m_step, 255), field("k_step", params.k_step, 255)
    src_stride = field("src_stride", params.src_stride)
    dst_stride = field("dst_stride", params.dst_stride)
    if not (height and length):
        return
    width = c0(src.dtype)
    if params.if_transpose:
        if src.space is not Space.L1:
            raise KernelError(Kind.USAGE, "load_data transposes only from L1")
        if height * FRACTAL_ROWS % width or length * width % FRACTAL_ROWS:
            name = "m_step" if width > FRACTAL_ROWS else "k_step"
            unit = LoadSquares.fractals_in_square(width)
            message = f"to transpose {src.dtype}, {name} must be a multiple of {unit}"
            raise KernelError(Kind.USAGE, message)
    rows = range(top * FRACTAL_ROWS, (top + height) * FRACTAL_ROWS)
    columns = range(left * width, (left + length) * width)
    pitch, transpose = src_stride * FRACTAL_ROWS, bool(params.if_transpose)
    core.issue(LoadWindow.of(dst, src, pitch, rows, columns, transpose, dst_stride * FRACTAL_ROWS))


@declared("LoadDataWithTranspose")
def load_squares(core: Core, dst: Local, src: Local, params: LoadData2dTransposeParams) -> None:
    _transpose(core, dst, src, params, LoadSquares.fractals_in_square(c0(src.dtype)), 1)


@declared("LoadDataWithTranspose")
def load_squares_v2(
    core: Core, dst: Local, src: Local, params: LoadData2dTransposeParamsV2
) -> None:
    support.require(core.soc, "LoadData2dTransposeParamsV2")
    _transpose(core, dst, src, params, 1, 1 + field("src_frac_gap", params.src_frac_gap))


@declared("LoadDataWithSparse")
def load_data_with_sparse(
    core: Core, dst: Local, src: Local, idx: LocalU, params: LoadData2DParams
) -> None:
    """Consecutive fractals of B with their indices. Only the start and the repeats count."""
    support.require(core.soc, "load_data_with_sparse")
    dst, src = located(dst, "dst", Space.L0B), located(src, "src", Space.L1)
    if (dst.dtype, src.dtype, located(idx, "idx", Space.L1).dtype) != (INT8, INT8, UINT8):
        raise KernelError(Kind.UNSUPPORTED, "load_data_with_sparse takes int8, with uint8 indices")
    start = field("start_index", params.start_index) * FRACTAL_BYTES
    if size := field("repeat_times", params.repeat_times, 255) * FRACTAL_BYTES:
        indices = idx.at(start // INDICES_IN_A_BYTE).span(size // INDICES_IN_A_BYTE)
        buffer = core.state(index_buffer)
        core.issue(LoadSparse(dst.span(size), src.at(start).span(size), indices, buffer))


def index_buffer(core: Core) -> IndexBuffer:
    return IndexBuffer(core.soc)


@declared("Fill")
@declared("InitConstValue")
def init_const_value(core: Core, dst: Local, params: InitConstValueParams) -> None:
    support.require(core.soc, "init_const_value")
    located(dst, "dst", Space.L1, Space.L0A, Space.L0B)
    if dst.dtype.bits not in (16, 32):
        message = f"init_const_value fills 16-bit and 32-bit tensors, not {dst.dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
    unit = BLOCK_BYTES if dst.space is Space.L1 else FRACTAL_BYTES
    repeats, length, gap = (
        field(name, getattr(params, name), 32767)
        for name in ("repeat_times", "block_num", "dst_gap")
    )
    if repeats and length:
        region = Region(dst, length * unit, repeats, (length + gap) * unit)
        core.issue(Fill(region, params.init_value))


def _transpose(
    core: Core,
    dst: Pointer,
    src: Pointer,
    params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2,
    src_unit: int,
    src_step: int,
) -> None:
    support.require(core.soc, "load_data_with_transpose")
    check_same_type(located(dst, "dst", Space.L0A, Space.L0B), located(src, "src", Space.L1))
    reaches_l0a = src.dtype.bits != 4 and support.has(core.soc, "transposing load into L0A")
    if dst.space is Space.L0A and not reaches_l0a:
        message = f"{core.soc.title} transposes {src.dtype} squares only into L0B"
        raise KernelError(Kind.UNSUPPORTED, message)
    dst_step = 1 + field("dst_frac_gap", params.dst_frac_gap)
    dst_stride = 1 + field("dst_gap", params.dst_gap)
    for places, squares in _repeats(dst, dst_stride, src, src_unit, params):
        core.issue(LoadSquares(places, squares, src_step * FRACTAL_BYTES, dst_step * FRACTAL_BYTES))


def _repeats(
    dst: Pointer,
    dst_stride: int,
    src: Pointer,
    src_unit: int,
    params: LoadData2DParams | LoadData2dTransposeParams | LoadData2dTransposeParamsV2,
) -> list[tuple[Region, Region]]:
    """Destination and source, with a fractal for each repeat. A region cannot run backwards, so
    with falling addresses each repeat has its own."""

    def fractals(base: Pointer, first: int, count: int, stride: int) -> Region:
        start = base.plus_bytes(first * FRACTAL_BYTES)
        return Region(start, FRACTAL_BYTES, count, stride * FRACTAL_BYTES)

    count = field("repeat_times", params.repeat_times, 255)
    first = field("start_index", params.start_index) * src_unit
    stride = field("src_stride", params.src_stride) * src_unit
    if params.addr_mode or not count:
        return [
            (fractals(dst, i * dst_stride, 1, 1), fractals(src, first - i * stride, 1, 1))
            for i in range(count)
        ]
    return [(fractals(dst, 0, count, dst_stride), fractals(src, first, count, stride))]
