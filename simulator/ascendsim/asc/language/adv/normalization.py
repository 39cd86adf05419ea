"""Softmax and RMS normalisation, along the last axis."""

import math
from dataclasses import dataclass
from operator import index

from ascendsim.api.adv import rows
from ascendsim.api.adv.rows import Rows
from ascendsim.asc.language.adv.math import library_call, optional_pointer
from ascendsim.asc.language.basic.call_forms import of_type, supported_on, ub_pointer
from ascendsim.asc.language.basic.reductions import SoftmaxMode
from ascendsim.asc.language.core.scalar import Int, Number, data_value
from ascendsim.asc.language.core.struct import Field, Struct
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.legality import FLOATS, SINCE_2002, Legal, on
from ascendsim.isa.operands import c0
from ascendsim.numerics.dtypes import FLOAT16, FLOAT32, INT32, DataType
from ascendsim.numerics.rounding import element
from ascendsim.soc import Arch

__all__ = [
    "RmsNormTiling", "SoftMaxShapeInfo", "SoftmaxConfig", "SoftmaxTiling", "rmsnorm", "softmax",
    "softmax_flash_v2",
]  # fmt: skip

_TYPES = Legal(on(SINCE_2002, *FLOATS))
_NORM_TYPES = Legal(on(SINCE_2002 - {Arch.V3002}, *FLOATS))


class SoftmaxTiling(Struct):
    """The split into pieces follows from the work space here, so only `src_m` and `src_k` are
    read, and only if nothing else gives the shape."""

    src_m = Field(INT32)
    src_k = Field(INT32)
    src_size = Field(INT32)
    out_max_m = Field(INT32)
    out_max_k = Field(INT32)
    out_max_size = Field(INT32)
    split_m = Field(INT32)
    split_k = Field(INT32)
    split_size = Field(INT32)
    reduce_m = Field(INT32)
    reduce_k = Field(INT32)
    reduce_size = Field(INT32)
    range_m = Field(INT32)
    tail_m = Field(INT32)
    tail_split_size = Field(INT32)
    tail_reduce_size = Field(INT32)


class RmsNormTiling(Struct):
    """The first five fields give the shape. The others describe a split, which follows from the
    work space here."""

    b_length = Field(INT32)
    s_length = Field(INT32)
    h_length = Field(INT32)
    original_h_length = Field(INT32)
    reciprocal_of_h_length = Field(FLOAT32)
    main_bsh_length = Field(INT32)
    main_bs_length = Field(INT32)
    main_bs_length_align = Field(INT32)
    loop_round = Field(INT32)
    input_tail_pos = Field(INT32)
    tail_bsh_length = Field(INT32)
    tail_bs_length = Field(INT32)


@dataclass
class SoftMaxShapeInfo:
    src_m: Int = 0
    src_k: Int = 0
    ori_src_m: Int = 0
    ori_src_k: Int = 0


@dataclass
class SoftmaxConfig:
    check_tiling: bool = True
    ori_src_m: int = 0
    ori_src_k: int = 0
    mode: SoftmaxMode = SoftmaxMode.SOFTMAX_NORMAL


def _check_rows(name: str, rows: int, columns: int, valid: int, multiple: int) -> None:
    if not (rows > 0 and 0 < valid <= columns):
        message = f"{name} is given {rows} rows of {columns} elements, of which {valid} count"
        raise KernelError(Kind.TILING, message)
    if columns % multiple:
        message = f"a row of {name} is a multiple of {multiple} elements, not {columns}. Pad it"
        raise KernelError(Kind.ALIGNMENT, message)


def _shape(
    name: str, src: LocalTensor, tiling: SoftmaxTiling, info: SoftMaxShapeInfo | None, is_nz: bool
) -> tuple[int, int, int]:
    """The rows, their length, and their length without padding."""
    dims, original = src.shape_info.dims, src.shape_info.original_dims
    if info is not None and info.src_m and info.src_k:
        m, k, valid = index(info.src_m), index(info.src_k), index(info.ori_src_k)
    elif dims:
        m, k, valid = math.prod(dims[:-1]), dims[-1], (original or dims)[-1]
    elif of_type(tiling, SoftmaxTiling, "tiling").src_k:
        m, k, valid = index(tiling.src_m), index(tiling.src_k), 0
    else:
        raise KernelError(Kind.USAGE, f"{name} needs the shape of src: call its set_shape_info")
    _check_rows(name, m, k, valid or k, c0(FLOAT16 if is_nz else src.dtype))
    return m, k, valid or k


def _statistic_types(src: LocalTensor) -> tuple[DataType, ...]:
    return tuple(dict.fromkeys((src.dtype, FLOAT32)))


@supported_on(_TYPES)
def softmax(
    dst: LocalTensor,
    sum: LocalTensor,
    max: LocalTensor,
    src: LocalTensor,
    tiling: SoftmaxTiling,
    temp_buffer: LocalTensor | None = None,
    reuse_source: bool = False,
    basic_block: bool = False,
    data_format_nz: bool = False,
) -> None:
    """`sum` and `max` get one block for each row, filled with that row's value."""
    target, source = ub_pointer(dst, "dst"), ub_pointer(src, "src")
    core, types = library_call("softmax", _TYPES, target, source), _statistic_types(src)
    statistics = ub_pointer(sum, "sum", types), ub_pointer(max, "max", types)
    shape = _shape("adv.softmax", src, tiling, None, data_format_nz)
    call = rows.Softmax("adv.softmax", target, source, *statistics, *shape, bool(data_format_nz))
    rows.softmax(core, call, optional_pointer(temp_buffer, "temp_buffer"))


@supported_on(_TYPES)
def softmax_flash_v2(
    dst_tensor: LocalTensor,
    exp_sum_tensor: LocalTensor,
    max_tensor: LocalTensor,
    src_tensor: LocalTensor,
    exp_max_tensor: LocalTensor,
    in_exp_sum_tensor: LocalTensor,
    in_max_tensor: LocalTensor,
    tiling: SoftmaxTiling,
    softmax_shape_info: SoftMaxShapeInfo | None = None,
    shared_tmp_buffer: LocalTensor | None = None,
    out_reduce_max: LocalTensor | None = None,
    is_update: bool = False,
    is_reuse_source: bool = False,
    is_basic_block: bool = False,
    is_data_format_nz: bool = False,
    config: SoftmaxConfig | None = None,
) -> None:
    """One tile of an online softmax: dst is exp(src - max), not yet divided by the sum."""
    name, config = "adv.softmax_flash_v2", config or SoftmaxConfig()
    target, source = ub_pointer(dst_tensor, "dst_tensor"), ub_pointer(src_tensor, "src_tensor")
    core = library_call("softmax_flash_v2", _TYPES, target, source)
    types = _statistic_types(src_tensor)
    m, k, valid = _shape(name, src_tensor, tiling, softmax_shape_info, is_data_format_nz)
    update = rows.Update(
        ub_pointer(in_exp_sum_tensor, "in_exp_sum_tensor", types),
        ub_pointer(in_max_tensor, "in_max_tensor", types),
        ub_pointer(exp_max_tensor, "exp_max_tensor", types),
        optional_pointer(out_reduce_max, "out_reduce_max"),
    ) if is_update else None  # fmt: skip
    call = rows.Softmax(
        name,
        target,
        source,
        ub_pointer(exp_sum_tensor, "exp_sum_tensor", types),
        ub_pointer(max_tensor, "max_tensor", types),
        m,
        k,
        min(index(config.ori_src_k) or valid, k),
        bool(is_data_format_nz),
        divides=False,
        is_compact=config.mode == SoftmaxMode.SOFTMAX_OUTPUT_WITHOUT_BRC,
        update=update,
    )
    rows.softmax(core, call, optional_pointer(shared_tmp_buffer, "shared_tmp_buffer"))


@supported_on(_NORM_TYPES)
def rmsnorm(
    dst: LocalTensor,
    src: LocalTensor,
    gamma: LocalTensor,
    epsilon: Number,
    tiling: RmsNormTiling,
    temp_buffer: LocalTensor | None = None,
    basic_block: bool = False,
) -> None:
    """src / sqrt(mean(src^2) + epsilon) * gamma. The padding of each row is left as it is."""
    target, source = ub_pointer(dst, "dst"), ub_pointer(src, "src")
    core = library_call("rmsnorm", _NORM_TYPES, target, source)
    tiling = of_type(tiling, RmsNormTiling, "tiling")
    count, pitch = index(tiling.b_length) * index(tiling.s_length), index(tiling.h_length)
    valid = index(tiling.original_h_length) or pitch
    _check_rows("adv.rmsnorm", count, pitch, valid, c0(source.dtype))
    if not tiling.reciprocal_of_h_length:
        raise KernelError(Kind.TILING, f"reciprocal_of_h_length is 0; set it to 1 / {valid}")
    call = rows.RmsNorm(
        Rows(target, count, valid, pitch),
        Rows(source, count, valid, pitch),
        ub_pointer(gamma, "gamma", (source.dtype,)),
        float(element(data_value(epsilon), source.dtype)),
        float(tiling.reciprocal_of_h_length),
    )
    rows.rmsnorm(core, call, optional_pointer(temp_buffer, "temp_buffer"))
