"""`data_copy_pad`: copies whose lengths are in bytes, and need not be whole blocks."""

from operator import index
from typing import TypeAlias

from ascendsim.api.copy.data_copy import nd_to_nz
from ascendsim.api.copy.params import (
    DataCopyExtParams,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    Nd2NzParams,
    PaddingMode,
)
from ascendsim.api.copy.routes import issue_copy, l1_target
from ascendsim.api.fields import check_same_type, field
from ascendsim.api.memory.buffers import TPosition
from ascendsim.api.signature import Global, Local, Value, declared
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.core.registers.copies import CopyRegisters
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.move import PaddedCopy, UnalignedCopy
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, Space
from ascendsim.isa.sync import flag_pair
from ascendsim.numerics.dtypes import DataType
from ascendsim.numerics.integers import round_up
from ascendsim.numerics.rounding import element
from ascendsim.soc import support

Bursts: TypeAlias = DataCopyExtParams | DataCopyParams
Padding: TypeAlias = DataCopyPadExtParams | DataCopyPadParams
_NORMAL = PaddingMode.Normal


@declared("DataCopyPad")
def load(
    core: Core,
    dst: Local,
    src: Global,
    params: DataCopyExtParams,
    pad: DataCopyPadExtParams,
    *,
    mode: PaddingMode = _NORMAL,
) -> None:
    load_any(core, dst, src, params, pad, mode)


@declared("DataCopyPad")
def load_short(
    core: Core,
    dst: Local,
    src: Global,
    params: DataCopyParams,
    pad: DataCopyPadParams,
    *,
    mode: PaddingMode = _NORMAL,
) -> None:
    load_any(core, dst, src, params, pad, mode)


@declared("DataCopyPad")
def store(
    core: Core, dst: Global, src: Local, params: DataCopyExtParams, *, mode: PaddingMode = _NORMAL
) -> None:
    store_any(core, dst, src, params, mode)


@declared("DataCopyPad")
def store_short(
    core: Core, dst: Global, src: Local, params: DataCopyParams, *, mode: PaddingMode = _NORMAL
) -> None:
    store_any(core, dst, src, params, mode)


@declared("DataCopyPad")
def to_l1(
    core: Core, dst: Local, src: Local, params: DataCopyExtParams, layout: Nd2NzParams
) -> None:
    to_l1_any(core, dst, src, params, layout)


@declared("DataCopyPad")
def to_l1_short(
    core: Core, dst: Local, src: Local, params: DataCopyParams, layout: Nd2NzParams
) -> None:
    to_l1_any(core, dst, src, params, layout)


def set_pad_value(core: Core, padding_value: Value, *, pos: TPosition = TPosition.MAX) -> None:
    support.require(core.soc, "set_pad_value")
    if pos not in (TPosition.MAX, TPosition.VECIN, TPosition.VECOUT):
        raise KernelError(Kind.USAGE, "set_pad_value takes pos MAX, VECIN or VECOUT")
    core.operations += 1
    core.state(CopyRegisters).pad_value = padding_value


def load_any(
    core: Core, dst: Pointer, src: Pointer, params: Bursts, pad: Padding, mode: PaddingMode
) -> None:
    _check(core, dst, src, mode)
    if src.space is not Space.GM or dst.space is not Space.UB:
        if (src.space, dst.space) != (Space.GM, Space.L1):
            raise _wrong_path(dst, src, "pad parameters")
        support.require(core.soc, "data_copy_pad from GM to L1")
    width = dst.dtype.size_bytes
    count, length, src_gap, dst_gap = _bursts(core, params, dst.dtype, is_load=True)
    left = field("left_padding", pad.left_padding, BLOCK_BYTES // width) * width
    right = field("right_padding", pad.right_padding, BLOCK_BYTES // width) * width
    registers = core.state(CopyRegisters)
    if isinstance(pad, DataCopyPadExtParams) and pad.dtype is not dst.dtype:
        message = f"the pad parameters are for {pad.dtype}, but the tensors are {dst.dtype}"
        raise KernelError(Kind.USAGE, message)
    if pad.is_pad:
        registers.pad_value = _pad_value(core, pad, dst.dtype)
    if not (count and length):
        return
    value, data = registers.pad_element(dst.dtype), Region(src, length, count, length + src_gap)
    if mode:
        whole = Region(dst, round_up(count * length, BLOCK_BYTES))
        copy = PaddedCopy(whole, data, filler=value)
    else:
        fills = left or right or support.has(core.soc, "padding value as filler without pads")
        filler = value if pad.is_pad and fills else None
        row_bytes = round_up(left + length + right, BLOCK_BYTES)
        rows = Region(dst, row_bytes, count, row_bytes + dst_gap * BLOCK_BYTES)
        copy = PaddedCopy(rows, data, left, right, value, filler)
    issue_copy(core, copy)
    for margin in copy.unspecified:
        core.mark_undefined(margin, Pipe.MTE2, "the arbitrary padding of data_copy_pad")


def store_any(core: Core, dst: Pointer, src: Pointer, params: Bursts, mode: PaddingMode) -> None:
    _check(core, dst, src, mode)
    if src.space is not Space.UB or dst.space is not Space.GM:
        raise _wrong_path(dst, src, "none")
    if copy := _store(core, dst, src, params, mode):
        issue_copy(core, copy)


def to_l1_any(core: Core, dst: Pointer, src: Pointer, params: Bursts, layout: Nd2NzParams) -> None:
    """Library code: a store to the system workspace, then an ND-to-NZ load from there."""
    _check(core, dst, src, _NORMAL)
    if src.space is not Space.UB or dst.space is not Space.L1:
        raise _wrong_path(dst, src, "Nd2NzParams")
    support.require(core.soc, "data_copy_pad from the UB to L1")
    if index(layout.nd_num) != 1:
        raise KernelError(Kind.USAGE, f"data_copy_pad takes nd_num = 1, not {layout.nd_num}")
    count, length, _, gap = _bursts(core, params, dst.dtype)
    size = count * (length + gap)
    workspace = Pointer(Space.GM, 0, dst.dtype, size, core.scratch("the system workspace", size))
    copy = _store(core, workspace, src, params, _NORMAL)
    if copy is not None and core.kind is not CoreKind.CUBE:
        target = l1_target(core, dst)
        core.issue_all([*flag_pair(Pipe.V, Pipe.MTE3), copy, *flag_pair(Pipe.MTE3, Pipe.MTE2)])
        nd_to_nz(core, target, workspace, layout)
        core.issue_all(flag_pair(Pipe.MTE2, Pipe.MTE3))


def _check(core: Core, dst: Pointer, src: Pointer, mode: PaddingMode) -> None:
    support.require(core.soc, "data_copy_pad")
    if mode:
        support.require(core.soc, "compact mode of data_copy_pad")
    check_same_type(dst, src)
    if src.dtype.bits == 64:
        support.require(core.soc, "data_copy_pad of 64-bit data")


def _wrong_path(dst: Pointer, src: Pointer, given: str) -> KernelError:
    return KernelError(
        Kind.USAGE,
        "data_copy_pad goes from GM to the UB with pad parameters, from the UB to GM with none, or "
        f"from the UB to L1 with Nd2NzParams; this one is from {src.space.name} to "
        f"{dst.space.name} with {given}",
    )


def _bursts(
    core: Core, params: Bursts, dtype: DataType, is_load: bool = False
) -> tuple[int, int, int, int]:
    """The count, the length and both gaps. In a load, some chips take a negative source gap."""
    if isinstance(params, DataCopyParams):
        count, length, src_gap, dst_gap = params.checked()
    else:
        count = field("block_count", params.block_count, 4095)
        length = field("block_len", params.block_len, 2**21 - 1)
        is_wide = support.has(core.soc, "wide and negative gaps in data_copy_pad")
        in_gm, local = (2**40 - 1, 65535) if is_wide else (2**32 - 1, 2**32 - 1)
        src_gap = index(params.src_stride)
        if not (is_wide and is_load and -length <= src_gap < 0):
            field("src_stride", src_gap, in_gm if is_load or count < 2 else local)
        dst_gap = field("dst_stride", params.dst_stride, local if is_load and count > 1 else in_gm)
    if length % dtype.size_bytes:
        message = f"block_len = {length} counts bytes, and is not a whole number of {dtype}s"
        raise KernelError(Kind.USAGE, message)
    return count, length, src_gap, dst_gap


def _pad_value(core: Core, pad: Padding, dtype: DataType) -> bytes:
    value = pad.padding_value
    if value and dtype.bits == 64:
        raise KernelError(Kind.USAGE, f"{dtype} data can be padded only with 0, not {value}")
    if isinstance(pad, DataCopyPadParams):
        if isinstance(value, int):
            return (value % 2**64).to_bytes(8, "little")
        if value:
            message = (
                f"DataCopyPadParams holds raw bits, so the device would not pad with {value:g}. "
                "Use DataCopyPadExtParams, which has a type"
            )
            core.launch.warnings.add(Kind.PORTABILITY, message)
    return element(value, dtype).tobytes()


def _store(
    core: Core, dst: Pointer, src: Pointer, params: Bursts, mode: PaddingMode
) -> UnalignedCopy | None:
    count, length, src_gap, dst_gap = _bursts(core, params, dst.dtype)
    if not (count and length):
        return None
    src_pitch = length if mode else round_up(length, BLOCK_BYTES) + src_gap * BLOCK_BYTES
    return UnalignedCopy(
        Region(dst, length, count, length + dst_gap), Region(src, length, count, src_pitch)
    )
