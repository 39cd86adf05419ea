"""`load_data` in three dimensions.

A load first writes its feature map and its padding to their registers, unless it is told not to.
"""

from collections.abc import Sequence
from operator import index

from ascendsim.api.cube.loads import check_operands
from ascendsim.api.cube.params import LoadData3DParamsV1, LoadData3DParamsV2, LoadData3DParamsV2Pro
from ascendsim.api.cube.registers import feature_map
from ascendsim.api.fields import field, forbidden
from ascendsim.api.signature import Local, declared
from ascendsim.core.core import Core
from ascendsim.core.registers.cube import FeatureMap, Img2ColRegisters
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
from ascendsim.numerics.integers import round_up
from ascendsim.soc import support

# With the greatest value of each.
_FILTER = dict.fromkeys(("stride_w", "stride_h"), 63) | dict.fromkeys(
    ("filter_w", "filter_h", "dilation_filter_w", "dilation_filter_h"), 255
)
_LEAST_BOUNDARY_BYTES = 1024
_WINDOW = ("k_extension", "m_extension", "k_start_pt", "m_start_pt")


def load_v1(
    core: Core,
    dst: Local,
    src: Local,
    params: LoadData3DParamsV1,
    *,
    sets_map: bool = True,
    sets_padding: bool = True,
) -> None:
    _check(core, dst, src, "load_data with LoadData3DParamsV1")
    sliding = _prepare(core, params, sets_map, sets_padding)
    registers, width, transpose = (
        core.state(Img2ColRegisters),
        c0(src.dtype),
        dst.space is Space.L0B,
    )
    if transpose and width != FRACTAL_ROWS:
        raise KernelError(Kind.UNSUPPORTED, "the 3D V1 load takes only 16-bit data into L0B")
    down, across = _axes(registers.maps[0], sliding)
    top = down.pad_before + index(params.left_top_h)
    left = across.pad_before + index(params.left_top_w)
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
        wrap = _wrap(src, registers.boundary * BLOCK_BYTES)
        how = Unrolling(down, across, channels, width, (rows,), (columns,), transpose, True, wrap)
        jump = field("jump_stride", params.jump_stride, 127) * FRACTAL_BYTES
        core.issue(
            Img2Col.of(Region(dst, FRACTAL_BYTES, repeats, jump), src, how, registers.padding)
        )


def load_v2(
    core: Core,
    dst: Local,
    src: Local,
    params: LoadData3DParamsV2,
    *,
    sets_map: bool = True,
    sets_padding: bool = True,
) -> None:
    _check(core, dst, src, "load_data with LoadData3DParamsV2")
    sliding = _prepare(core, params, sets_map, sets_padding)
    window = [field(name, getattr(params, name)) for name in _WINDOW]
    _load_window(core, dst, src, params, window, sliding)


def load_with_stride(
    core: Core,
    dst: Local,
    src: Local,
    params: LoadData3DParamsV2,
    *,
    sets_map: bool = True,
    sets_padding: bool = True,
) -> None:
    support.require(core.soc, "load_data_with_stride")
    if not core.state(Img2ColRegisters).dst_stride:
        message = "load_data_with_stride needs a dst_stride: call set_load_data_repeat_with_stride"
        raise KernelError(Kind.USAGE, message)
    load_v2(core, dst, src, params, sets_map=sets_map, sets_padding=sets_padding)


@declared("LoadData")
def load_packed(core: Core, dst: Local, src: Local, params: LoadData3DParamsV2Pro) -> None:
    _check(core, dst, src, "load_data with LoadData3DParamsV2")
    window = _unpack(field("ext_config", params.ext_config, 2**64 - 1), 16, 4)
    sliding = _unpack(field("filter_config", params.filter_config, 2**48 - 1), 8, 6)
    _load_window(core, dst, src, params, window, sliding)


def _check(core: Core, dst: Pointer, src: Pointer, form: str) -> None:
    check_operands(core, dst, src)
    if src.space is not Space.L1 or dst.space is Space.L1:
        raise KernelError(Kind.USAGE, "the 3D load goes from L1 to L0A or L0B")
    support.require(core.soc, form)


def _prepare(
    core: Core, params: LoadData3DParamsV1 | LoadData3DParamsV2, sets_map: bool, sets_padding: bool
) -> list[int]:
    """Writes the registers, and returns how the filter slides."""
    registers = core.state(Img2ColRegisters)
    if sets_map:
        registers.maps[0] = feature_map(params.l1_h, params.l1_w, params.pad_list)
    if sets_padding:
        registers.padding = params.pad_value
    return [field(name, getattr(params, name), most) for name, most in _FILTER.items()]


def _unpack(word: int, bits: int, count: int) -> list[int]:
    return [word >> i * bits & (1 << bits) - 1 for i in range(count)]


def _axes(shape: FeatureMap | None, sliding: Sequence[int]) -> tuple[Axis, Axis]:
    if shape is None:
        raise KernelError(Kind.USAGE, "this load_data needs a feature map: call set_fmatrix")
    stride_w, stride_h, taps_w, taps_h, dilation_w, dilation_h = sliding
    if not (stride_w and stride_h):
        raise KernelError(Kind.USAGE, "stride_w and stride_h must be at least 1")
    return (
        Axis(shape.height, shape.pad_top, shape.pad_bottom, taps_h, stride_h, dilation_h),
        Axis(shape.width, shape.pad_left, shape.pad_right, taps_w, stride_w, dilation_w),
    )


def _wrap(src: Pointer, boundary_bytes: int) -> tuple[int, int] | None:
    if not boundary_bytes:
        return None
    bits = src.dtype.bits
    return (boundary_bytes - src.address) * 8 // bits, boundary_bytes * 8 // bits


def _check_extension(core: Core, axis: str, start: int, size: int, unit: int, whole: int) -> None:
    if size % unit and round_up(start + size, unit) < whole:
        message = f"{axis}_extension = {size} must be a multiple of {unit}, unless the window"
        forbidden(core, f"{message} reaches the last fractal, which ends at {whole}")


def _load_window(
    core: Core,
    dst: Pointer,
    src: Pointer,
    params: LoadData3DParamsV2 | LoadData3DParamsV2Pro,
    window: list[int],
    sliding: list[int],
) -> None:
    if params.en_small_k:
        raise KernelError(Kind.UNSUPPORTED, "no chip has en_small_k")
    registers, width = core.state(Img2ColRegisters), c0(src.dtype)
    transpose = bool(params.en_transpose) or dst.space is Space.L0B
    is_narrow = width > FRACTAL_ROWS
    if transpose and is_narrow and not support.has(core.soc, "transposing 3D load of narrow types"):
        message = f"the 3D load of {core.soc.title} does not transpose {src.dtype}, and into L0B "
        raise KernelError(Kind.UNSUPPORTED, message + "it always transposes")
    sliding[2] += 256 * bool(params.filter_size_w)
    sliding[3] += 256 * bool(params.filter_size_h)
    down, across = _axes(registers.maps[bool(params.f_matrix_ctrl)], sliding)
    channels = field("channel_size", params.channel_size)
    length, height, left, top = window
    sizes = length, height, channels, registers.repeats, down.size, across.size
    if not all((*sizes, down.taps, across.taps)):
        return
    if (rest := channels % width) and (rest < 4 or rest & rest - 1):
        message = (
            f"channel_size = {channels} must be a multiple of {width}, or leave a remainder of 4, "
            "8 or a greater power of two"
        )
        raise KernelError(Kind.USAGE, message)
    if left % width:
        raise KernelError(Kind.ALIGNMENT, f"k_start_pt = {left} is not a multiple of {width}")
    _check_extension(core, "k", left, length, width, channels * down.taps * across.taps)
    if src.dtype.bits < 32:
        _check_extension(core, "m", top, height, FRACTAL_ROWS, down.places * across.places)
    if registers.boundary and not max(src.address + 1, _LEAST_BOUNDARY_BYTES) <= registers.boundary:
        message = f"the boundary of {registers.boundary} bytes must lie past the start of src"
        forbidden(core, f"{message}, and be at least {_LEAST_BOUNDARY_BYTES}")
    is_wide = support.has(core.soc, "repeat stride of 64 bytes in LoadDataRepeatParam")

    def repeated(start: int, size: int, unit: int, is_repeated: bool) -> tuple[range, ...]:
        step = registers.repeat_stride * unit
        starts = (start + i * step for i in range(registers.repeats if is_repeated else 1))
        return tuple(range(first, first + size) for first in starts)

    rows = repeated(top, height, FRACTAL_ROWS, not registers.repeats_along_k)
    columns = repeated(left, length, width * (1 + is_wide), registers.repeats_along_k)
    zz, wrap = is_zz(dst.space, core.soc), _wrap(src, registers.boundary)
    how = Unrolling(down, across, channels, width, rows, columns, transpose, zz, wrap)
    target = layouts.fractals(dst, *how.shape)
    if registers.dst_stride:
        target = layouts.nz_window(dst, *how.shape, registers.dst_stride * FRACTAL_ROWS)
    core.issue(Img2Col.of(target, src, how, registers.padding))
