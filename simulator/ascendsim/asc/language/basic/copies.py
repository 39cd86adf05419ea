"""`data_copy` and its parameters."""

from ascendsim.asc.language.basic.bursts import DataCopyParams
from ascendsim.asc.language.basic.cube_copies import (
    DataCopyEnhancedParams,
    Nd2NzParams,
    cube_copy,
    is_cube_copy,
)
from ascendsim.asc.language.basic.fields import check_same_type, count_of
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import BaseTensor, pointer_of
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Region
from ascendsim.runtime.core import Core, current_core

__all__ = ["DataCopyParams", "data_copy"]


def data_copy(
    dst: BaseTensor,
    src: BaseTensor,
    count: Int | DataCopyParams | Nd2NzParams | None = None,
    enhanced_params: DataCopyEnhancedParams | None = None,
    *,
    repeat_params: DataCopyParams | None = None,
    intri_params: DataCopyParams | Nd2NzParams | None = None,
) -> None:
    core = current_core()
    target, source = pointer_of(dst, "dst"), pointer_of(src, "src")
    how = repeat_params or intri_params or count
    if how is None:
        raise KernelError(Kind.USAGE, "data_copy needs a count, or DataCopyParams or Nd2NzParams")
    if is_cube_copy(target, source, how):
        cube_copy(core, target, source, how, enhanced_params)
        return
    check_same_type(target, source)
    if isinstance(how, DataCopyParams):
        _in_bursts(core, target, source, how)
    elif not isinstance(how, Nd2NzParams):
        _counted(core, target, source, count_of(how))


def _counted(core: Core, dst: Pointer, src: Pointer, count: int) -> None:
    wanted = count * src.dtype.bits // 8
    moved = wanted - wanted % BLOCK_BYTES
    if moved != wanted:
        core.launch.warnings.add(
            Kind.TRUNCATED_COPY,
            f"data_copy moves whole blocks of {BLOCK_BYTES} bytes, so of {count} {src.dtype} "
            f"elements ({wanted} bytes) the last {wanted - moved} bytes are not copied. Round the "
            "count up, or use data_copy_pad",
        )
    if moved:
        core.issue(Copy(Region(dst, moved), Region(src, moved)))


def _in_bursts(core: Core, dst: Pointer, src: Pointer, params: DataCopyParams) -> None:
    bursts, length, src_gap, dst_gap = params.checked()

    def region(base: Pointer, gap: int) -> Region:
        return Region(base, length * BLOCK_BYTES, bursts, (length + gap) * BLOCK_BYTES)

    if bursts and length:
        core.issue(Copy(region(dst, dst_gap), region(src, src_gap)))
