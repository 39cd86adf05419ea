"""`data_copy` and `data_copy_pad`, whose arguments choose among the forms in `api.copy`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from ascendsim.api.copy import data_copy as forms
from ascendsim.api.copy import data_copy_pad as padded
from ascendsim.api.copy import params as structs
from ascendsim.api.copy.params import (
    DataCopyExtParams,
    DataCopyMVType,
    DataCopyPadExtParams,
    DataCopyPadParams,
    DataCopyParams,
    Dn2NzParams,
    LoopModeParams,
    Nd2NzParams,
    Nz2NdParamsFull,
    PaddingMode,
    SliceInfo,
)
from ascendsim.api.cube.params import DataCopyCO12DstParams
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import TPosition, member
from ascendsim.asc.language.core.scalar import Int, Number, data_value
from ascendsim.asc.language.core.tensor import BaseTensor, LocalTensor, pointer_of
from ascendsim.asc.memoised import memoised
from ascendsim.errors import KernelError, Kind
from ascendsim.soc import support

__all__ = [
    "DataCopyEnhancedParams", "DataCopyExtParams", "DataCopyMVType", "DataCopyPadExtParams",
    "DataCopyPadParams", "DataCopyParams", "Dn2NzParams", "LoopModeParams", "Nd2NzParams",
    "NdDmaLoopInfo", "NdDmaParams", "Nz2NdParamsFull", "PaddingMode", "SliceInfo", "data_copy",
    "data_copy_l1_to_ub", "data_copy_pad", "nd_dma_dci", "reset_loop_mode_para",
    "set_loop_mode_para", "set_pad_value",
]  # fmt: skip

Struct = TypeVar("Struct", bound=Any)

_FORMS: dict[type, Any] = {
    DataCopyParams: forms.in_bursts,
    Nd2NzParams: forms.nd_to_nz,
    Dn2NzParams: forms.dn_to_nz,
    Nz2NdParamsFull: forms.nz_to_nd,
    DataCopyCO12DstParams: forms.out_of_l0c,
}


@dataclass
class DataCopyEnhancedParams(structs.DataCopyEnhancedParams):
    deq_tensor_addr: Int | None = None


@dataclass
class NdDmaLoopInfo:
    """One number for each dimension, the innermost first. All are in elements."""

    loop_src_stride: Sequence[Int]
    loop_dst_stride: Sequence[Int]
    loop_size: Sequence[Int]
    loop_lp_size: Sequence[Int] = ()
    loop_rp_size: Sequence[Int] = ()


@dataclass
class NdDmaParams:
    """The padding is `constant_value` or, in nearest value mode, the element next to it."""

    loop_info: NdDmaLoopInfo
    constant_value: Number = 0
    is_nearest_value_mode: object = False


def with_data(params: Struct, name: str, kind: type | None = None) -> Struct:
    """The struct with a plain number in a field that only feeds data, as `kind` if one is given."""
    value = getattr(params, name)
    if type(value) is int or (kind is None and type(value) is float):
        return params
    plain = data_value(value)
    changed: Struct = replace(params, **{name: plain if kind is None else kind(plain)})
    return changed


@memoised
def data_copy(
    dst: BaseTensor,
    src: BaseTensor,
    count: Any = None,
    enhanced_params: Any = None,
    dim_value: Int = 1,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: Any = None,
    slice_list1: list[SliceInfo] | None = None,
    slice_list2: list[SliceInfo] | None = None,
) -> None:
    """The third argument chooses the form: a count, parameters, or the slices of `dst`."""
    core = current_core()
    target, source = pointer_of(dst, "dst"), pointer_of(src, "src")
    how: Any = repeat_params or intri_params or slice_list1 or count
    if hasattr(how, "__index__"):
        forms.counted(core, target, source, how)
    elif isinstance(enhanced_params, DataCopyEnhancedParams) and isinstance(how, DataCopyParams):
        forms.enhanced(core, target, source, how, with_data(enhanced_params, "deq_value_in", int))
    elif (form := _FORMS.get(type(how))) is not None:
        form(core, target, source, how)
    elif isinstance(how, NdDmaParams):
        info, padding = how.loop_info, (data_value(how.constant_value), how.is_nearest_value_mode)
        loops = info.loop_size, info.loop_src_stride, info.loop_dst_stride
        pads = info.loop_lp_size, info.loop_rp_size
        forms.in_dimensions(core, target, source, *loops, *pads, *padding)
    elif isinstance(how, list | tuple):
        others = slice_list2 or enhanced_params or ()
        if not all(isinstance(each, SliceInfo) for each in (*how, *others)):
            raise KernelError(Kind.USAGE, "the lists of a slice copy hold SliceInfo only")
        shapes = dst.shape_info.dims, src.shape_info.dims
        forms.in_slices(core, target, source, how, others, dim_value, *shapes)
    else:
        raise KernelError(
            Kind.USAGE,
            "data_copy takes a count, DataCopyParams, Nd2NzParams, Nz2NdParamsFull or two lists "
            f"of SliceInfo, not {type(how).__name__}",
        )


@memoised
def data_copy_pad(
    dst: BaseTensor,
    src: BaseTensor,
    data_copy_params: DataCopyExtParams | DataCopyParams,
    pad_params: DataCopyPadExtParams | DataCopyPadParams | Nd2NzParams | None = None,
    *,
    nd2nz_params: Nd2NzParams | None = None,
    mode: PaddingMode = PaddingMode.Normal,
) -> None:
    core, bursts, how = current_core(), data_copy_params, pad_params or nd2nz_params
    target, source = pointer_of(dst, "dst"), pointer_of(src, "src")
    if not isinstance(bursts, (DataCopyExtParams, DataCopyParams)):
        support.require(core.soc, "data_copy_pad")
        given = type(bursts).__name__
        message = f"data_copy_pad takes DataCopyExtParams or DataCopyParams, not {given}"
        raise KernelError(Kind.USAGE, message)
    if how is None:
        padded.store_any(core, target, source, bursts, mode)
    elif isinstance(how, (DataCopyPadExtParams, DataCopyPadParams)):
        padded.load_any(core, target, source, bursts, with_data(how, "padding_value"), mode)
    elif isinstance(how, Nd2NzParams):
        padded.to_l1_any(core, target, source, bursts, how)
    else:
        message = f"data_copy_pad takes pad parameters or Nd2NzParams, not {type(how).__name__}"
        raise KernelError(Kind.USAGE, message)


@memoised
def set_pad_value(padding_value: Number, pos: TPosition | None = TPosition.MAX) -> None:
    position = TPosition.MAX if pos is None else pos
    padded.set_pad_value(current_core(), data_value(padding_value), pos=position)


def data_copy_l1_to_ub(
    dst: LocalTensor, src: LocalTensor, count: Int | DataCopyParams, sub_block_id: Int = 0
) -> None:
    operands = current_core(), pointer_of(dst, "dst"), pointer_of(src, "src")
    if isinstance(count, DataCopyParams):
        forms.l1_to_ub(*operands, count, sub_block_id=sub_block_id)
    else:
        forms.l1_to_ub_counted(*operands, count, sub_block_id=sub_block_id)


def set_loop_mode_para(loop_params: LoopModeParams, type: DataCopyMVType) -> None:
    forms.set_loop_mode_para(current_core(), loop_params, member(type, DataCopyMVType, "type"))


def reset_loop_mode_para(type: DataCopyMVType) -> None:
    forms.reset_loop_mode_para(current_core(), member(type, DataCopyMVType, "type"))


def nd_dma_dci() -> None:
    forms.nd_dma_dci(current_core())
