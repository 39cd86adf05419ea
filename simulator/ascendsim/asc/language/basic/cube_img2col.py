"""`load_data` in three dimensions, and the registers that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass

from ascendsim.api.matmul.support import WITH_MATMUL
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.cube_support import write_register
from ascendsim.asc.language.basic.fields import A2_AND_950, field, only_on, require
from ascendsim.asc.language.core.scalar import Int, Number, data_value
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa import layouts
from ascendsim.isa.cube import is_zz
from ascendsim.isa.img2col import Axis, Img2Col, Unrolling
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

_WITH_V1 = frozenset({Arch.V1001, Arch.V2002})
_FILTER = ("stride_w", "stride_h", "filter_w", "filter_h", "dilation_filter_w", "dilation_filter_h")


@dataclass
class LoadData3DParamsV1:
    """One fractal a repeat. `pad_list` is left, right, top, bottom."""

    pad_list: Sequence[Int] = (0, 0, 0, 0)
    l1_h: Int = 1
    l1_w: Int = 1
    c1_index: Int = 0
    fetch_filter_w: Int = 0
    fetch_filter_h: Int = 0
    left_top_w: Int = 0
    left_top_h: Int = 0
    stride_w: Int = 1
    stride_h: Int = 1
    filter_w: Int = 1
    filter_h: Int = 1
    dilation_filter_w: Int = 1
    dilation_filter_h: Int = 1
    jump_stride: Int = 1
    repeat_mode: Int = 0
    repeat_time: Int = 1
    c_size: Int = 0
    pad_value: Number = 0


@dataclass
class LoadData3DParamsV2:
    """A window of m_extension x k_extension elements of the unrolled matrix."""

    pad_list: Sequence[Int] = (0, 0, 0, 0)
    l1_h: Int = 1
    l1_w: Int = 1
    channel_size: Int = 1
    k_extension: Int = 1
    m_extension: Int = 1
    k_start_pt: Int = 0
    m_start_pt: Int = 0
    stride_w: Int = 1
    stride_h: Int = 1
    filter_w: Int = 1
    filter_h: Int = 1
    dilation_filter_w: Int = 1
    dilation_filter_h: Int = 1
    en_transpose: object = False
    pad_value: Number = 0
    filter_size_w: object = False
    filter_size_h: object = False
    f_matrix_ctrl: object = False


@dataclass
class LoadData3DParamsV2Pro:
    """V2 with its numbers packed. The map and the padding are those that were last set."""

    channel_size: Int = 0
    en_transpose: object = False
    en_small_k: object = False
    filter_size_w: object = False
    filter_size_h: object = False
    f_matrix_ctrl: object = False
    ext_config: Int = 0
    filter_config: Int = 0x10101010101


@dataclass
class LoadDataRepeatParam:
    """Mode 0 repeats down the rows and 1 along them. `dst_stride` is the manual's, for the 950."""

    repeat_time: Int = 1
    repeat_stride: Int = 0
    repeat_mode: Int = 0
    dst_stride: Int = 0


class _Registers:
    def __init__(self, core: Core):
        self.map: tuple[int, ...] | None = None  # height, width, and the four paddings
        self.padding = 0.0
        self.boundary = 0
        self.repeats, self.repeat_stride, self.repeats_along_k, self.dst_stride = 1, 0, 0, 0

    def set_map(self, height: Int, width: Int, pad_list: Sequence[Int]) -> None:
        if len(pad_list) != 4:
            raise KernelError(Kind.USAGE, "pad_list has four numbers: left, right, top and bottom")
        pads = (field("pad_list", pad, 255) for pad in pad_list)
        self.map = field("l1_h", height, 32767), field("l1_w", width, 32767), *pads

    def axes(self, sliding: Sequence[int]) -> tuple[Axis, Axis]:
        if self.map is None:
            raise KernelError(Kind.USAGE, "this load_data needs a feature map: call set_fmatrix")
        height, width, left, right, top, bottom = self.map
        stride_w, stride_h, taps_w, taps_h, dilation_w, dilation_h = sliding
        if not (stride_w and stride_h):
            raise KernelError(Kind.USAGE, "stride_w and stride_h must be at least 1")
        return (
            Axis(height, top, bottom, taps_h, stride_h, dilation_h),
            Axis(width, left, right, taps_w, stride_w, dilation_w),
        )

    def wrap(self, src: Pointer, unit_bytes: int) -> tuple[int, int] | None:
        boundary, bits = self.boundary * unit_bytes, src.dtype.bits
        return ((boundary - src.address) * 8 // bits, boundary * 8 // bits) if boundary else None


@only_on(WITH_MATMUL)
def set_fmatrix(l1_h: Int, l1_w: Int, pad_list: Sequence[Int] = (0, 0, 0, 0)) -> None:
    current_core().state(_Registers).set_map(l1_h, l1_w, pad_list)
    write_register()


@only_on(WITH_MATMUL)
def set_load_data_padding_value(pad_value: Number) -> None:
    current_core().state(_Registers).padding = data_value(pad_value)
    write_register()


@only_on(frozenset({Arch.V2002, Arch.V2201}))
def set_load_data_boundary(boundary: Int) -> None:
    """Reads at or past this address of L1 go on from its start. 0 means no boundary."""
    current_core().state(_Registers).boundary = field("boundary", boundary, 2**32 - 1)
    write_register()


@only_on(A2_AND_950 | {Arch.V3002})
def set_load_data_repeat(param: LoadDataRepeatParam) -> None:
    registers = current_core().state(_Registers)
    if param.dst_stride:
        require(current_core(), "dst_stride in LoadDataRepeatParam", frozenset({Arch.V3510}))
    registers.repeats = field("repeat_time", param.repeat_time, 255)
    registers.repeat_stride = field("repeat_stride", param.repeat_stride)
    registers.repeats_along_k = field("repeat_mode", param.repeat_mode, 1)
    registers.dst_stride = field("dst_stride", param.dst_stride)
    write_register()


def load(core: Core, dst: Pointer, src: Pointer, params: object) -> None:
    if not isinstance(params, LoadData3DParamsV1 | LoadData3DParamsV2 | LoadData3DParamsV2Pro):
        message = f"load_data takes LoadData2DParams or one of its kin, not {type(params).__name__}"
        raise KernelError(Kind.USAGE, message)
    if src.space is not Space.L1 or dst.space is Space.L1:
        raise KernelError(Kind.USAGE, "the 3D load goes from L1 to L0A or L0B")
    registers = core.state(_Registers)
    if isinstance(params, LoadData3DParamsV2Pro):
        window = _unpack(field("ext_config", params.ext_config, 2**64 - 1), 16, 4)
        sliding = _unpack(field("filter_config", params.filter_config, 2**48 - 1), 8, 6)
        _load_v2(core, dst, src, params, window, sliding)
        return
    registers.set_map(params.l1_h, params.l1_w, params.pad_list)
    registers.padding = data_value(params.pad_value)
    sliding = [field(name, getattr(params, name), 255) for name in _FILTER]
    if isinstance(params, LoadData3DParamsV1):
        _load_v1(core, dst, src, params, sliding)
    else:
        names = "k_extension", "m_extension", "k_start_pt", "m_start_pt"
        _load_v2(core, dst, src, params, [field(x, getattr(params, x)) for x in names], sliding)


def _unpack(word: int, bits: int, count: int) -> list[int]:
    return [word >> i * bits & (1 << bits) - 1 for i in range(count)]


def _load_v1(
    core: Core, dst: Pointer, src: Pointer, params: LoadData3DParamsV1, sliding: list[int]
) -> None:
    require(core, "load_data with LoadData3DParamsV1", _WITH_V1)
    registers, width, transpose = core.state(_Registers), c0(src.dtype), dst.space is Space.L0B
    if transpose and width != FRACTAL_ROWS:
        raise KernelError(Kind.UNSUPPORTED, "the 3D V1 load takes only 16-bit data into L0B")
    down, across = registers.axes(sliding)
    top = down.pad_before + int(params.left_top_h)
    left = across.pad_before + int(params.left_top_w)
    if min(top, left) < 0 or top % down.stride or left % across.stride:
        message = "left_top_w and left_top_h are not a place of the filter in the padded map"
        raise KernelError(Kind.USAGE, message)
    m = top // down.stride * across.places + left // across.stride
    group, repeats = (
        field("c1_index", params.c1_index, 4095),
        field("repeat_time", params.repeat_time, 255),
    )
    tap = field("fetch_filter_h", params.fetch_filter_h, 254) * across.taps
    tap += field("fetch_filter_w", params.fetch_filter_w, 254)
    depth = width // 4 if params.c_size else width
    k = (group * down.taps * across.taps + tap) * depth
    channels = depth if params.c_size else (group + repeats) * width
    downwards = field("repeat_mode", params.repeat_mode, 1)
    rows = range(m, m + FRACTAL_ROWS * (repeats if downwards else 1))
    columns = range(k, k + width * (1 if downwards else repeats))
    if repeats and down.taps and across.taps:
        wrap = registers.wrap(src, BLOCK_BYTES)
        how = Unrolling(down, across, channels, width, (rows,), (columns,), transpose, True, wrap)
        jump = field("jump_stride", params.jump_stride, 127) * FRACTAL_BYTES
        core.issue(
            Img2Col.of(Region(dst, FRACTAL_BYTES, repeats, jump), src, how, registers.padding)
        )


def _load_v2(
    core: Core,
    dst: Pointer,
    src: Pointer,
    params: LoadData3DParamsV2 | LoadData3DParamsV2Pro,
    window: list[int],
    sliding: list[int],
) -> None:
    require(core, "load_data with LoadData3DParamsV2", WITH_MATMUL)
    if params.f_matrix_ctrl or getattr(params, "en_small_k", False):
        raise KernelError(Kind.UNSUPPORTED, "no product has f_matrix_ctrl or en_small_k")
    registers, width = core.state(_Registers), c0(src.dtype)
    transpose = bool(params.en_transpose) or dst.space is Space.L0B
    if transpose and width > FRACTAL_ROWS and core.soc.arch in (Arch.V2201, Arch.V3002):
        message = f"the 3D load of {core.soc.title} does not transpose {src.dtype}, and into L0B "
        raise KernelError(Kind.UNSUPPORTED, message + "it always transposes")
    sliding[2] += 256 * bool(params.filter_size_w)
    sliding[3] += 256 * bool(params.filter_size_h)
    down, across = registers.axes(sliding)
    channels = field("channel_size", params.channel_size)
    length, height, left, top = window
    sizes = length, height, channels, registers.repeats, down.size, across.size
    if not all((*sizes, down.taps, across.taps)):
        return
    if (rest := channels % width) and (rest < 4 or rest & rest - 1):
        message = f"channel_size = {channels} must be a multiple of {width}, plus perhaps 4, 8 or "
        raise KernelError(Kind.USAGE, message + "a greater power of two")
    if left % width:
        raise KernelError(Kind.ALIGNMENT, f"k_start_pt = {left} is not a multiple of {width}")

    def repeated(start: int, size: int, unit: int, is_repeated: bool) -> tuple[range, ...]:
        step = registers.repeat_stride * unit
        starts = (start + i * step for i in range(registers.repeats if is_repeated else 1))
        return tuple(range(first, first + size) for first in starts)

    rows = repeated(top, height, FRACTAL_ROWS, not registers.repeats_along_k)
    columns = repeated(left, length, width, bool(registers.repeats_along_k))
    zz, wrap = is_zz(dst.space, core.soc), registers.wrap(src, 1)
    how = Unrolling(down, across, channels, width, rows, columns, transpose, zz, wrap)
    target = layouts.fractals(dst, *how.shape)
    if registers.dst_stride:
        target = layouts.nz_window(dst, *how.shape, registers.dst_stride * FRACTAL_ROWS)
    core.issue(Img2Col.of(target, src, how, registers.padding))
