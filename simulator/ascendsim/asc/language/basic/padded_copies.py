"""`data_copy_pad`: copies whose lengths are in bytes, and need not be whole blocks."""

from dataclasses import dataclass
from operator import index

from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.bursts import DataCopyParams, issue_copy
from ascendsim.asc.language.basic.cube_copies import Nd2NzParams, cube_copy
from ascendsim.asc.language.basic.fields import A2_AND_950, check_same_type, field, only_on, require
from ascendsim.asc.language.basic.to_l1 import l1_target
from ascendsim.asc.language.core.enums import TPosition
from ascendsim.asc.language.core.scalar import Int, Number, data_value
from ascendsim.asc.language.core.tensor import BaseTensor, pointer_of
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.move import PaddedCopy, UnalignedCopy
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region, Space
from ascendsim.isa.sync import flag_pair
from ascendsim.numerics.dtypes import DataType
from ascendsim.numerics.integers import round_up
from ascendsim.numerics.rounding import element
from ascendsim.soc.schema import Arch

__all__ = [
    "DataCopyExtParams",
    "DataCopyPadExtParams",
    "DataCopyPadParams",
    "data_copy_pad",
    "set_pad_value",
]


@dataclass
class DataCopyExtParams:
    """The length is in bytes. A stride is a gap: in bytes in GM, and in blocks in the UB."""

    block_count: Int = 1
    block_len: Int = 0
    src_stride: Int = 0
    dst_stride: Int = 0
    rsv: Int = 0


@dataclass
class DataCopyPadParams:
    """Paddings are in elements. It has no type, so an integer `padding_value` is raw bits."""

    is_pad: object = False
    left_padding: Int = 0
    right_padding: Int = 0
    padding_value: Number = 0


@dataclass
class DataCopyPadExtParams:
    dtype: DataType
    is_pad: object = False
    left_padding: Int = 0
    right_padding: Int = 0
    padding_value: Number = 0


class PadRegister:
    """A number, the bytes of an element, or None before anything has set it."""

    def __init__(self, core: Core):
        self.value: float | bytes | None = None

    def as_element(self, dtype: DataType) -> bytes | None:
        if isinstance(self.value, bytes):
            return self.value.ljust(8, b"\0")[: dtype.size_bytes]
        return None if self.value is None else element(self.value, dtype).tobytes()


@only_on(A2_AND_950)
def set_pad_value(padding_value: Number, pos: TPosition | None = TPosition.MAX) -> None:
    if pos not in (None, TPosition.MAX, TPosition.VECIN, TPosition.VECOUT):
        raise KernelError(Kind.USAGE, "set_pad_value takes pos MAX, VECIN or VECOUT")
    core = current_core()
    core.operations += 1
    core.state(PadRegister).value = data_value(padding_value)


@only_on(A2_AND_950 | {Arch.V3002, Arch.V3003})
def data_copy_pad(
    dst: BaseTensor,
    src: BaseTensor,
    data_copy_params: DataCopyExtParams | DataCopyParams,
    pad_params: DataCopyPadExtParams | DataCopyPadParams | Nd2NzParams | None = None,
    *,
    nd2nz_params: Nd2NzParams | None = None,
) -> None:
    core = current_core()
    target, source = pointer_of(dst, "dst"), pointer_of(src, "src")
    check_same_type(target, source)
    if not isinstance(data_copy_params, DataCopyExtParams | DataCopyParams):
        given = type(data_copy_params).__name__
        message = f"data_copy_pad takes DataCopyExtParams or DataCopyParams, not {given}"
        raise KernelError(Kind.USAGE, message)
    match source.space, target.space, pad_params or nd2nz_params:
        case Space.GM, Space.UB | Space.L1, (DataCopyPadExtParams() | DataCopyPadParams()) as pad:
            if target.space is Space.L1:
                require(core, "data_copy_pad from GM to L1", {Arch.V3510})
            _load(core, target, source, data_copy_params, pad)
        case Space.UB, Space.GM, None:
            if copy := _store(target, source, data_copy_params):
                issue_copy(core, copy)
        case Space.UB, Space.L1, Nd2NzParams() as layout:
            _to_l1(core, target, source, data_copy_params, layout)
        case _:
            raise KernelError(
                Kind.USAGE,
                "data_copy_pad goes from GM to the UB with pad parameters, from the UB to GM with "
                "none, or from the UB to L1 with Nd2NzParams; this one is from "
                f"{source.space.name} to {target.space.name} with {pad_params or nd2nz_params}",
            )


def _bursts(
    params: DataCopyExtParams | DataCopyParams, dtype: DataType, sources_may_overlap: bool = False
) -> tuple[int, int, int, int]:
    if isinstance(params, DataCopyParams):
        count, length, src_gap, dst_gap = params.checked()
    else:
        count = field("block_count", params.block_count, 4095)
        length = field("block_len", params.block_len, 2**21 - 1)
        src_gap = index(params.src_stride)
        if not (sources_may_overlap and -length <= src_gap < 0):
            field("src_stride", src_gap, 2**32 - 1)
        dst_gap = field("dst_stride", params.dst_stride, 2**32 - 1)
    if length % dtype.size_bytes:
        message = f"block_len = {length} counts bytes, and is not a whole number of {dtype}s"
        raise KernelError(Kind.USAGE, message)
    return count, length, src_gap, dst_gap


def _load(
    core: Core,
    dst: Pointer,
    src: Pointer,
    params: DataCopyExtParams | DataCopyParams,
    pad: DataCopyPadExtParams | DataCopyPadParams,
) -> None:
    width = dst.dtype.size_bytes
    count, length, src_gap, dst_gap = _bursts(params, dst.dtype, core.soc.arch is Arch.V3510)
    left = field("left_padding", pad.left_padding, BLOCK_BYTES // width) * width
    right = field("right_padding", pad.right_padding, BLOCK_BYTES // width) * width
    register = core.state(PadRegister)
    if isinstance(pad, DataCopyPadExtParams) and pad.dtype is not dst.dtype:
        message = f"the pad parameters are for {pad.dtype}, but the tensors are {dst.dtype}"
        raise KernelError(Kind.USAGE, message)
    if pad.is_pad:
        register.value = _pad_value(core, pad, dst.dtype)
    value = register.as_element(dst.dtype)
    filler = value if pad.is_pad and (left or right) else None
    row_bytes = round_up(left + length + right, BLOCK_BYTES)
    if count and length:
        rows = Region(dst, row_bytes, count, row_bytes + dst_gap * BLOCK_BYTES)
        data = Region(src, length, count, length + src_gap)
        copy = PaddedCopy(rows, data, left, right, value, filler)
        core.issue(copy)
        for margin in copy.unspecified:
            core.mark_undefined(margin, Pipe.MTE2, "the arbitrary padding of data_copy_pad")


def _pad_value(core: Core, pad: DataCopyPadExtParams | DataCopyPadParams, dtype: DataType) -> bytes:
    value = data_value(pad.padding_value)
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
    dst: Pointer, src: Pointer, params: DataCopyExtParams | DataCopyParams
) -> UnalignedCopy | None:
    count, length, src_gap, dst_gap = _bursts(params, dst.dtype)
    if not (count and length):
        return None
    src_pitch = round_up(length, BLOCK_BYTES) + src_gap * BLOCK_BYTES
    return UnalignedCopy(
        Region(dst, length, count, length + dst_gap), Region(src, length, count, src_pitch)
    )


def _to_l1(
    core: Core,
    dst: Pointer,
    src: Pointer,
    params: DataCopyExtParams | DataCopyParams,
    layout: Nd2NzParams,
) -> None:
    """Library code: a store to the system workspace, then an ND-to-NZ load from there."""
    require(core, "data_copy_pad from the UB to L1", A2_AND_950)
    if index(layout.nd_num) != 1:
        raise KernelError(Kind.USAGE, f"data_copy_pad takes nd_num = 1, not {layout.nd_num}")
    count, length, _, gap = _bursts(params, dst.dtype)
    size = count * (length + gap)
    workspace = Pointer(Space.GM, 0, dst.dtype, size, core.scratch("the system workspace", size))
    store = _store(workspace, src, params)
    if store is not None and core.id.kind is not CoreKind.CUBE:
        target = l1_target(core, dst, src)
        core.issue_all([*flag_pair(Pipe.V, Pipe.MTE3), store, *flag_pair(Pipe.MTE3, Pipe.MTE2)])
        cube_copy(core, target, workspace, layout, None)
        core.issue_all(flag_pair(Pipe.MTE2, Pipe.MTE3))
