"""`mmad`, dense and with 4:2 sparsity."""

from typing import Annotated

from ascendsim.api.cube.loads import index_buffer
from ascendsim.api.cube.params import MmadParams
from ascendsim.api.cube.products import check_product
from ascendsim.api.cube.unit_flags import UnitFlagBits, unit_flag_mode
from ascendsim.api.fields import field, forbidden, located
from ascendsim.api.signature import Local, LocalU, LocalV, declared
from ascendsim.core.core import Core
from ascendsim.core.registers.cube import CubeRegisters
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import Mmad, Start
from ascendsim.isa.operands import FRACTAL_ROWS, Pointer, Space, capacity_bytes
from ascendsim.isa.sparse import SparseMmad
from ascendsim.numerics.dtypes import FLOAT32
from ascendsim.soc import support


@declared("Mmad")
def mmad(core: Core, dst: Local, fm: LocalU, filter: LocalV, params: MmadParams) -> None:
    _multiply(core, dst, fm, filter, None, params)


@declared("Mmad", "typename T, typename U, typename V, typename W")
def mmad_with_bias(
    core: Core,
    dst: Local,
    fm: LocalU,
    filter: LocalV,
    bias: Annotated[Pointer, "LocalTensor<W>"],
    params: MmadParams,
) -> None:
    _multiply(core, dst, fm, filter, bias, params)


@declared("MmadWithSparse")
def mmad_with_sparse(
    core: Core, dst: Local, fm: LocalU, filter: LocalU, params: MmadParams
) -> None:
    """`filter` and its indices are what `load_data_with_sparse` has loaded."""
    support.require_types(core.soc, "mmad_with_sparse", fm.dtype, dst.dtype)
    m, n, k = _sizes(core, dst, fm, filter, params)
    if m == 1:
        forbidden(core, "mmad_with_sparse has no GEMV mode, which m = 1 selects. Pad m to 16")
    if m and n and k:
        start, buffer = _start(core, dst, None, params), core.state(index_buffer)
        _issue(core, SparseMmad(dst, fm, filter, m, n, k, *start, buffer=buffer), params)


def _multiply(
    core: Core, c: Pointer, a: Pointer, b: Pointer, bias: Pointer | None, params: MmadParams
) -> None:
    support.require(core.soc, "mmad")
    if params.disable_gemv:
        support.require(core.soc, "disable_gemv")
    if c.dtype is FLOAT32:
        support.require(core.soc, "mmad into float32")
    aligns_k = bool(params.k_direction_align) and a.dtype is FLOAT32
    if aligns_k and not support.has(core.soc, "k_direction_align"):
        forbidden(core, f"k_direction_align has no effect on {core.soc.title}: leave it False")
        aligns_k = False
    m, n, k = _sizes(core, c, a, b, params)
    if not (m and n and k):
        return
    registers = core.state(CubeRegisters)
    instruction = Mmad(
        c,
        a,
        b,
        m,
        n,
        k,
        *_start(core, c, bias, params),
        hf32=registers.hf32_rounding if registers.hf32 and a.dtype is FLOAT32 else None,
        gemv=m == 1 and not params.disable_gemv,
        k_alignment=FRACTAL_ROWS if aligns_k else 1,
    )
    _issue(core, instruction, params)


def _sizes(
    core: Core, c: Pointer, a: Pointer, b: Pointer, params: MmadParams
) -> tuple[int, int, int]:
    """M, N and K, once the operands are checked."""
    located(c, "dst", Space.L0C)
    located(a, "fm", Space.L0A)
    located(b, "filter", Space.L0B)
    check_product(a.dtype, b.dtype, c.dtype, core.soc)
    return field("m", params.m, 4095), field("n", params.n, 4095), field("k", params.k, 4095)


def _issue(core: Core, instruction: Mmad, params: MmadParams) -> None:
    if unit_flag := unit_flag_mode(core, params.unit_flag):
        core.state(UnitFlagBits).mmad(instruction, unit_flag)
    else:
        core.issue(instruction)


def _start(
    core: Core, c: Pointer, bias: Pointer | None, params: MmadParams
) -> tuple[Start, Pointer | None]:
    """What the products are added to."""
    table = None
    if bias is not None:
        support.require(core.soc, "mmad with a bias")
        if located(bias, "bias", Space.BIAS, Space.L0C).dtype is not c.dtype:
            raise KernelError(Kind.USAGE, f"the bias is {bias.dtype}, but dst is {c.dtype}")
        table = bias if bias.space is Space.BIAS else None  # one in L0C means what dst holds
    elif params.cmatrix_source:
        support.require(core.soc, "cmatrix_source")
        table = Pointer(Space.BIAS, 0, c.dtype, capacity_bytes(Space.BIAS, core.soc))
    if params.is_bias and table is None:
        return Start.L0C, None
    if params.cmatrix_init_val:
        if bias is not None:
            message = "mmad starts from zero, not from its bias, while cmatrix_init_val is True"
            core.launch.warnings.add(Kind.PORTABILITY, message)
        return Start.ZERO, None
    return (Start.L0C, None) if table is None else (Start.BIAS, table)
