"""The Cube instructions for hand-written kernels."""

from dataclasses import dataclass

from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.core.scalar import Int
from ascendsim.asc.language.core.tensor import BaseTensor, LocalTensor, pointer_of
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import LoadFractals, Mmad, Start, accumulator
from ascendsim.isa.operands import FRACTAL_BYTES, Region, Space
from ascendsim.runtime.core import current_core

__all__ = ["LoadData2DParams", "MmadParams", "load_data", "mmad"]


@dataclass
class LoadData2DParams:
    """Repeat i copies fractal start_index + i * src_stride to fractal i * (1 + dst_gap)."""

    start_index: Int = 0
    repeat_times: Int = 1
    src_stride: Int = 0
    sid: Int = 0
    dst_gap: Int = 0
    if_transpose: bool = False
    addr_mode: Int = 0


@dataclass
class MmadParams:
    m: Int = 0
    n: Int = 0
    k: Int = 0
    cmatrix_init_val: object = True


def load_data(dst: LocalTensor, src: BaseTensor, params: LoadData2DParams) -> None:
    target, source = pointer_of(dst, "dst"), pointer_of(src, "src")
    if params.if_transpose and (source.dtype.bits != 16 or source.space is not Space.L1):
        raise KernelError(Kind.USAGE, "load_data transposes only 16-bit data, and only from L1")
    if params.addr_mode:
        raise KernelError(Kind.UNSUPPORTED, "load_data with a falling address is not modelled")
    repeats = field("repeat_times", params.repeat_times, 255)
    first = source.address + field("start_index", params.start_index) * FRACTAL_BYTES
    src_pitch = field("src_stride", params.src_stride) * FRACTAL_BYTES
    dst_pitch = (1 + field("dst_gap", params.dst_gap)) * FRACTAL_BYTES
    if repeats:
        fractals = Region(source._replace(address=first), FRACTAL_BYTES, repeats, src_pitch)
        places = Region(target, FRACTAL_BYTES, repeats, dst_pitch)
        current_core().issue(LoadFractals(places, fractals, bool(params.if_transpose)))


def mmad(dst: LocalTensor, fm: LocalTensor, filter: LocalTensor, params: MmadParams) -> None:
    c, a, b = pointer_of(dst, "dst"), pointer_of(fm, "fm"), pointer_of(filter, "filter")
    if (c.space, a.space, b.space) != (Space.L0C, Space.L0A, Space.L0B):
        raise KernelError(Kind.USAGE, "mmad takes dst in CO1, fm in A2 and filter in B2")
    if a.dtype is not b.dtype or c.dtype is not accumulator(a.dtype):
        message = f"mmad has no form that sums {a.dtype} times {b.dtype} into {c.dtype}"
        raise KernelError(Kind.UNSUPPORTED, message)
    m, n, k = (field(name, getattr(params, name), 4095) for name in "mnk")
    if m == 1:
        raise KernelError(Kind.UNSUPPORTED, "mmad with m = 1 is GEMV, which is not modelled")
    if m and n and k:
        start = Start.ZERO if params.cmatrix_init_val else Start.L0C
        current_core().issue(Mmad(c, a, b, m, n, k, start))
