"""`load_data` in two dimensions, its transposing form, and `init_const_value`."""

from dataclasses import dataclass

from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic import cube_img2col
from ascendsim.asc.language.basic.cube_support import WITH_CUBE, WITH_FIXPIPE, located
from ascendsim.asc.language.basic.fields import check_same_type, field, only_on, require
from ascendsim.asc.language.core.scalar import Int, Number, data_value
from ascendsim.asc.language.core.tensor import BaseTensor, LocalTensor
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
from ascendsim.soc import Arch

_WITH_V2 = frozenset({Arch.V3510})


@dataclass
class LoadData2DParams:
    """Repeat i copies fractal start_index + i * src_stride to fractal i * (1 + dst_gap)."""

    start_index: Int = 0
    repeat_times: Int = 1
    src_stride: Int = 0
    sid: Int = 0
    dst_gap: Int = 0
    if_transpose: object = False
    addr_mode: Int = 0


@dataclass
class LoadData2DParamsV2:
    """A window of an NZ matrix, all in fractals. A stride is from one column group to the next."""

    m_start_position: Int = 0
    k_start_position: Int = 0
    m_step: Int = 0
    k_step: Int = 0
    src_stride: Int = 0
    dst_stride: Int = 0
    if_transpose: object = False
    sid: Int = 0


@dataclass
class LoadData2dTransposeParams:
    """The source counts in squares and the destination in fractals."""

    start_index: Int = 0
    repeat_times: Int = 1
    src_stride: Int = 0
    dst_gap: Int = 0
    dst_frac_gap: Int = 0
    addr_mode: Int = 0


@dataclass
class LoadData2dTransposeParamsV2:
    """All in fractals. A repeat turns one square, as in the first version.

    The manual's table gives four fractals a repeat for 32-bit data, but its text and the vendor's
    own use of the call both have two.
    """

    start_index: Int = 0
    repeat_times: Int = 0
    src_stride: Int = 0
    dst_gap: Int = 0
    dst_frac_gap: Int = 0
    src_frac_gap: Int = 0
    addr_mode: Int = 0


@dataclass
class InitConstValueParams:
    """In blocks of 32 bytes for L1, and in fractals for L0A and L0B."""

    repeat_times: Int = 0
    block_num: Int = 0
    dst_gap: Int = 0
    init_value: Number = 0


@only_on(WITH_CUBE)
def load_data(dst: LocalTensor, src: BaseTensor, params: object) -> None:
    core = current_core()
    target = located(dst, "dst", Space.L0A, Space.L0B, Space.L1)
    source = located(src, "src", Space.L1, Space.GM)
    check_same_type(target, source)
    if isinstance(params, LoadData2DParams):
        _load_fractals(core, target, source, params)
    elif isinstance(params, LoadData2DParamsV2):
        require(core, "load_data with LoadData2DParamsV2", _WITH_V2)
        _load_window(core, target, source, params)
    else:
        cube_img2col.load(core, target, source, params)


def _load_fractals(core: Core, dst: Pointer, src: Pointer, params: LoadData2DParams) -> None:
    if params.if_transpose and (src.dtype.bits != 16 or src.space is not Space.L1):
        raise KernelError(Kind.USAGE, "load_data transposes only 16-bit data, and only from L1")
    gap = field("dst_gap", params.dst_gap)
    if gap and core.soc.arch in _WITH_V2:
        message = f"dst_gap has no effect on {core.soc.name}: use LoadData2DParamsV2"
        core.launch.warnings.add(Kind.PORTABILITY, message)
        gap = 0
    for places, fractals in _repeats(dst, 1 + gap, src, 1, params):
        core.issue(LoadFractals(places, fractals, bool(params.if_transpose)))


def _load_window(core: Core, dst: Pointer, src: Pointer, params: LoadData2DParamsV2) -> None:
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


@only_on(WITH_FIXPIPE)
def load_data_with_transpose(
    dst: LocalTensor,
    src: LocalTensor,
    params: LoadData2dTransposeParams | LoadData2dTransposeParamsV2,
) -> None:
    core = current_core()
    target, source = located(dst, "dst", Space.L0A, Space.L0B), located(src, "src", Space.L1)
    check_same_type(target, source)
    if target.space is Space.L0A and (core.soc.arch in _WITH_V2 or source.dtype.bits == 4):
        message = f"{core.soc.title} transposes {source.dtype} squares only into L0B"
        raise KernelError(Kind.UNSUPPORTED, message)
    if isinstance(params, LoadData2dTransposeParamsV2):
        require(core, "LoadData2dTransposeParamsV2", _WITH_V2)
        unit, src_step = 1, 1 + field("src_frac_gap", params.src_frac_gap)
    elif isinstance(params, LoadData2dTransposeParams):
        unit, src_step = LoadSquares.fractals_in_square(c0(source.dtype)), 1
    else:
        raise KernelError(Kind.USAGE, "load_data_with_transpose takes LoadData2dTransposeParams")
    dst_step = 1 + field("dst_frac_gap", params.dst_frac_gap)
    dst_stride = 1 + field("dst_gap", params.dst_gap)
    for places, squares in _repeats(target, dst_stride, source, unit, params):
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


@only_on(WITH_CUBE)
def init_const_value(dst: LocalTensor, init_const_value_params: InitConstValueParams) -> None:
    target, params = located(dst, "dst", Space.L1, Space.L0A, Space.L0B), init_const_value_params
    if target.dtype.bits not in (16, 32):
        message = f"init_const_value fills 16-bit and 32-bit tensors, not {target.dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
    unit = BLOCK_BYTES if target.space is Space.L1 else FRACTAL_BYTES
    repeats, length, gap = (
        field(name, getattr(params, name), 32767)
        for name in ("repeat_times", "block_num", "dst_gap")
    )
    if repeats and length:
        region = Region(target, length * unit, repeats, (length + gap) * unit)
        current_core().issue(Fill(region, data_value(params.init_value)))
