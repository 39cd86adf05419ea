"""Calls that keep or replace elements as a mask of bytes or of bits says."""

from collections.abc import Callable
from dataclasses import dataclass

from ascendsim.api.adv import rows
from ascendsim.api.adv.calls import Float, GivenWork, Work, check_rows, enter, size, typed
from ascendsim.api.adv.lowering import evaluate_vector
from ascendsim.api.adv.programs import Value as Vector
from ascendsim.api.adv.rows import Rows
from ascendsim.api.fields import field
from ascendsim.api.signature import U32, Bool, Local, LocalBytes, LocalU, Value, declared
from ascendsim.api.vector.scratch import buffers
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, c0
from ascendsim.numerics.dtypes import BFLOAT16, BIT, FLOAT16, FLOAT32, INT16, INT32, UINT8

_PADDED_BYTES, _BYTES, _BITS, _PADDED_BITS = 1, 2, 3, 4  # the modes of drop_out


@declared("SelectWithBytesMaskShapeInfo")
@declared("DropOutShapeInfo")
@dataclass
class MaskShapeInfo:
    """The rows of the mask may be longer than those of the source."""

    first_axis: U32 = 0
    src_last_axis: U32 = 0
    mask_last_axis: U32 = 0


def _filter(
    core: Core,
    name: str,
    formula: Callable[[Vector, Vector], Vector],
    dst: Pointer,
    src: Pointer,
    mask: Pointer,
    info: MaskShapeInfo,
    pitch: int,
    work: Pointer | None,
) -> None:
    """The padding of the mask is dropped first, so that the rest is one long vector."""
    height, width = size("first_axis", info.first_axis), size("src_last_axis", info.src_last_axis)
    is_padded = height > 1 and pitch != width
    check_rows(f"the mask of {name}", height, pitch, width, c0(mask.dtype) if is_padded else 1)
    with buffers(core, name, work, (mask.dtype, height * width * is_padded)) as (packed,):
        if is_padded:
            rows.pack(core, packed, Rows(mask, height, width, pitch))
        sources = [src, packed if is_padded else mask]
        evaluate_vector(core, name, formula, dst, sources, height * width, work)


def _select(
    core: Core,
    keeps: Callable[[Vector, float], Vector],
    dst: Pointer,
    src: Pointer,
    scalar: float,
    mask: Pointer,
    work: Pointer | None,
    info: MaskShapeInfo,
) -> None:
    enter(core, name := "adv.select", dst, src, mask, work)
    mask = mask.as_type({8: UINT8, 16: INT16}.get(mask.dtype.bits, INT32))

    def formula(x: Vector, mask: Vector) -> Vector:
        return x.where(keeps(mask.cast(FLOAT32 if mask.dtype is INT32 else FLOAT16), 0), scalar)

    pitch = size("mask_last_axis", info.mask_last_axis)
    _filter(core, name, formula, dst, src, mask, info, pitch, work)


@declared("SelectWithBytesMask")
@declared("Select")
def select(
    core: Core,
    dst: Local,
    src0: Local,
    src1: Value,
    mask: LocalU,
    temp_buffer: GivenWork,
    info: MaskShapeInfo,
    *,
    is_reuse_mask: Bool = True,
) -> None:
    """src0 where the mask is 0, and src1 elsewhere."""
    _select(core, Vector.equals, dst, src0, src1, mask, temp_buffer, info)


@declared("SelectWithBytesMask")
@declared("Select")
def select_scalar_first(
    core: Core,
    dst: Local,
    src0: Value,
    src1: Local,
    mask: LocalU,
    temp_buffer: GivenWork,
    info: MaskShapeInfo,
    *,
    is_reuse_mask: Bool = True,
) -> None:
    _select(core, Vector.differs, dst, src1, src0, mask, temp_buffer, info)


@declared("DropOut")
def drop_out(
    core: Core,
    dst: Local,
    src: Local,
    mask: LocalBytes,
    temp_buffer: Work,
    keep_prob: Float,
    info: MaskShapeInfo,
    *,
    is_init_bit_mode: Bool = False,
    drop_out_mode: U32 = 0,
) -> None:
    """src / keep_prob where the mask is set, and 0 elsewhere. A mask whose rows are shorter than
    those of src has a bit for each element, and any other a byte."""
    enter(core, name := "adv.drop_out", dst, src, typed(mask, "mask", UINT8), temp_buffer)
    if not 0 < keep_prob <= 1:
        raise KernelError(Kind.USAGE, f"keep_prob must be above 0 and at most 1, not {keep_prob}")
    width, pitch = (size("a last axis", x) for x in (info.src_last_axis, info.mask_last_axis))
    mode = field("drop_out_mode", drop_out_mode, _PADDED_BITS)
    if mode in (_BITS, _PADDED_BITS) or (not mode and pitch < width):
        mask, pitch = mask.as_type(BIT), pitch * 8

    def formula(x: Vector, mask: Vector) -> Vector:
        x = x.cast(FLOAT32) if x.dtype is BFLOAT16 else x
        kept = x.where(mask, 0) if mask.dtype is BIT else x * mask.cast(FLOAT16).cast(x.dtype)
        return kept * (1 / keep_prob)

    pitch = width if mode in (_BYTES, _BITS) else pitch
    _filter(core, name, formula, dst, src, mask, info, pitch, temp_buffer)
