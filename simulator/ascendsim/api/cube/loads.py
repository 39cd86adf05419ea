"""`load_data` in two dimensions, its transposing and sparse forms, and `init_const_value`."""

from dataclasses import replace

from ascendsim.api.cube.params import (
    InitConstValueParams,
    LoadData2DParams,
    LoadData2DParamsV2,
    LoadData2dTransposeParams,
    LoadData2dTransposeParamsV2,
)
from ascendsim.api.fields import check_same_type, field, forbidden, located
from ascendsim.api.signature import Bool, Local, LocalU, Tensor, declared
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
    _check_width(core, src)


def _check_width(core: Core, src: Pointer) -> None:
    bits = src.dtype.bits
    if bits == 64 or (bits == 4 and src.space is Space.GM):
        raise KernelError(Kind.UNSUPPORTED, f"load_data takes no {src.dtype} from {src.space.name}")
    if bits in (4, 32):
        support.require(core.soc, f"load_data of {'int4' if bits == 4 else '32-bit data'}")


def _transposes(core: Core, src: Pointer, is_asked: Bool) -> bool:
    if is_asked and src.space is Space.GM:
        forbidden(core, "load_data transposes only from L1, so if_transpose has no effect here")
    return bool(is_asked) and src.space is Space.L1


@declared("LoadData")
def load_fractals(core: Core, dst: Local, src: Tensor, params: LoadData2DParams) -> None:
    check_operands(core, dst, src)
    transpose = _transposes(core, src, params.if_transpose)
    if transpose and src.dtype.bits != 16:
        raise KernelError(Kind.USAGE, "load_data transposes only 16-bit data")
    gap = field("dst_gap", params.dst_gap)
    if gap and not support.has(core.soc, "dst_gap in LoadData2DParams"):
        cure = "load each fractal with a call of its own"
        forbidden(core, f"dst_gap has no effect on {core.soc.name}: {cure}")
        gap = 0
    if params.addr_mode and not (
        dst.space is Space.L1 and support.has(core.soc, "addr_mode in LoadData2DParams")
    ):
        forbidden(
            core,
            f"addr_mode has no effect on a load into {dst.space.name}: the addresses always "
            "increase",
        )
        params = replace(params, addr_mode=0)
    for places, fractals in _repeats(dst, 1 + gap, src, 1, params):
        core.issue(LoadFractals(places, fractals, transpose))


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
    width, transpose = c0(src.dtype), _transposes(core, src, params.if_transpose)
    if transpose and (height * FRACTAL_ROWS % width or length * width % FRACTAL_ROWS):
        name = "m_step" if width > FRACTAL_ROWS else "k_step"
        unit = LoadSquares.fractals_in_square(width)
        message = f"to transpose {src.dtype}, {name} must be a multiple of {unit}"
        raise KernelError(Kind.USAGE, message)
    rows = range(top * FRACTAL_ROWS, (top + height) * FRACTAL_ROWS)
    columns = range(left * width, (left + length) * width)
    pitch = src_stride * FRACTAL_ROWS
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
    """The first two generations heed only the repeats, each of which fills a fractal."""
    support.require_types(core.soc, "init_const_value", dst.dtype)
    in_l1 = located(dst, "dst", Space.L1, Space.L0A, Space.L0B).space is Space.L1
    support.require(core.soc, f"init_const_value in {'L1' if in_l1 else 'L0A and L0B'}")
    unit = BLOCK_BYTES if dst.space is Space.L1 else FRACTAL_BYTES
    repeats, length, gap = (
        field(name, getattr(params, name), 32767)
        for name in ("repeat_times", "block_num", "dst_gap")
    )
    if not support.has(core.soc, "init_const_value with a length and a gap"):
        if gap or length * unit not in (0, FRACTAL_BYTES):
            message = f"on {core.soc.title} each repeat fills {FRACTAL_BYTES} bytes without a gap"
            forbidden(core, f"{message}, whatever block_num and dst_gap say")
        repeats, length, gap, unit = field("repeat_times", repeats, 255), 1, 0, FRACTAL_BYTES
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
    _check_width(core, src)
    reaches_l0a = src.dtype.bits != 4 and support.has(core.soc, "transposing load into L0A")
    if dst.space is Space.L0A and not reaches_l0a:
        message = f"{core.soc.title} transposes {src.dtype} squares only into L0B"
        raise KernelError(Kind.UNSUPPORTED, message)
    if params.addr_mode and not support.has(core.soc, "addr_mode in load_data_with_transpose"):
        forbidden(
            core, f"addr_mode has no effect on {core.soc.title}: the addresses always increase"
        )
        params = replace(params, addr_mode=0)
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
