"""C = A B + bias with the Matmul object, on the cube cores alone, for one matrix or a batch.

C is cut into work items of the tiling's single shape, which are dealt to the cores in turn. They
are visited super-tile by super-tile, so that what a super-tile needs of A and B stays in L2, and
along its diagonals, so that cores at work together read different rows and columns.
"""

from math import lcm
from typing import NamedTuple

from ascendsim import asc
from ascendsim.asc.language.core.struct import Field, Struct
from ascendsim.kernels.library.common import SIDE, in_gm, long, smaller

BLOCK_BITS = 256


class Form(NamedTuple):
    """What is fixed when a kernel is compiled."""

    trans_a: bool = False
    trans_b: bool = False
    nz_a: bool = False
    nz_b: bool = False
    nz_c: bool = False
    bias: bool = False
    mdl: bool = False
    unit_flag: bool = True
    hf32: bool = False
    long_rows: bool = False  # of more than 65535 elements


class Work(Struct):
    """Each matrix of a batch has `slices` along K, of `rows` x `columns` items each.

    A super-tile is `band` x `span` items. Its diagonals return to their start after a period,
    which differs for the smaller super-tiles at the edges.
    """

    items = Field(asc.int32)
    slices = Field(asc.int32)
    rows = Field(asc.int32)
    columns = Field(asc.int32)
    band = Field(asc.int32)
    span = Field(asc.int32)
    period = Field(asc.int32)
    right_period = Field(asc.int32)
    bottom_period = Field(asc.int32)
    corner_period = Field(asc.int32)


def share_out(
    rows: int, columns: int, band: int, span: int = 1, batch: int = 1, slices: int = 1
) -> Work:
    """On the host."""
    work = Work(rows=rows, columns=columns, band=band, span=span, slices=slices)
    work.items = batch * slices * rows * columns
    last_band, last_span = rows % band or band, columns % span or span
    work.period, work.right_period = lcm(band, span), lcm(band, last_span)
    work.bottom_period, work.corner_period = lcm(last_band, span), lcm(last_band, last_span)
    return work


@asc.jit(matmul_cube_only=True)
def matmul(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    c: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    work: Work,
    form: asc.ConstExpr[Form],
) -> None:
    """Each matrix of a batch follows the one before, and all share the bias."""
    a_gm, b_gm, bias_gm, c_gm = in_gm(a), in_gm(b), in_gm(bias), in_gm(c)
    mm = make_matmul(asc.TPipe(), a_gm, b_gm, bias_gm, c_gm, workspace, tiling, form)
    for item in range(asc.get_block_idx(), work.items, asc.get_block_num()):
        layer, top, left = locate(item, tiling, work)
        aim(mm, a_gm, b_gm, bias_gm, layer, top, left, tiling, work, form)
        mm.iterate_all(c_gm[place_in_c(layer, top, left, tiling, form) :])
    mm.end()


@asc.jit
def make_matmul(
    pipe: asc.TPipe,
    a: asc.GlobalTensor,
    b: asc.GlobalTensor,
    bias: asc.GlobalTensor,
    c: asc.GlobalTensor,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    form: asc.ConstExpr[Form],
) -> asc.adv.Matmul:
    gm, nd, nz = asc.TPosition.GM, asc.CubeFormat.ND, asc.CubeFormat.NZ
    mm = asc.adv.Matmul(
        asc.adv.MatmulType(gm, nz if form.nz_a else nd, a.dtype, form.trans_a),
        asc.adv.MatmulType(gm, nz if form.nz_b else nd, b.dtype, form.trans_b),
        asc.adv.MatmulType(gm, nz if form.nz_c else nd, c.dtype),
        asc.adv.MatmulType(gm, nd, bias.dtype) if form.bias else None,
        asc.adv.MatmulConfig(
            do_norm=not form.mdl,
            do_multi_data_load=form.mdl,
            en_unit_flag=form.unit_flag,
            intrinsics_check=form.long_rows,
        ),
    )
    asc.adv.register_matmul(pipe, workspace, mm, tiling)
    if form.hf32:
        mm.set_hf32(True, 1)
    return mm


@asc.jit
def locate(item: int, tiling: asc.adv.TCubeTiling, work: Work) -> tuple[int, int, int]:
    """An item's layer, which counts matrices and their slices, and its first row and column."""
    layer, place = item // (work.rows * work.columns), item % (work.rows * work.columns)
    bands, place = place // (work.band * work.columns), place % (work.band * work.columns)
    height = smaller(work.rows - bands * work.band, work.band)
    spans, place = place // (height * work.span), place % (height * work.span)
    width = smaller(work.columns - spans * work.span, work.span)
    period = work.period if width == work.span else work.right_period
    if height < work.band:
        period = work.bottom_period if width == work.span else work.corner_period
    column = spans * work.span + (place + place // period) % width
    if bands % 2 == 1:  # turn back, to the columns of B that L2 still holds
        column = work.columns - 1 - column
    row = bands * work.band + place % height
    return long(layer), long(row) * tiling.single_core_m, long(column) * tiling.single_core_n


@asc.jit
def aim(
    mm: asc.adv.Matmul,
    a: asc.GlobalTensor,
    b: asc.GlobalTensor,
    bias: asc.GlobalTensor,
    layer: int,
    top: int,
    left: int,
    tiling: asc.adv.TCubeTiling,
    work: Work,
    form: asc.ConstExpr[Form],
) -> None:
    """Give the Matmul object the operands and the shape of one item."""
    m, n, k = tiling.m, tiling.n, tiling.k_a
    matrix, start = layer // work.slices, layer % work.slices * tiling.single_core_k
    group_a = BLOCK_BITS // a.dtype.bits if form.nz_a else 0
    group_b = BLOCK_BITS // b.dtype.bits if form.nz_b else 0
    if form.trans_a:
        mm.set_tensor_a(a[offset(matrix, start, top, k, m, group_a) :], True)
    else:
        mm.set_tensor_a(a[offset(matrix, top, start, m, k, group_a) :])
    if form.trans_b:
        mm.set_tensor_b(b[offset(matrix, left, start, n, k, group_b) :], True)
    else:
        mm.set_tensor_b(b[offset(matrix, start, left, k, n, group_b) :])
    if form.bias:
        if start == 0:
            mm.set_bias(bias[left:])
        else:
            mm.disable_bias()
    mm.set_tail(
        smaller(m - top, tiling.single_core_m),
        smaller(n - left, tiling.single_core_n),
        smaller(k - start, tiling.single_core_k),
    )


@asc.jit
def place_in_c(
    layer: int, top: int, left: int, tiling: asc.adv.TCubeTiling, form: asc.ConstExpr[Form]
) -> int:
    return offset(layer, top, left, tiling.m, tiling.n, SIDE if form.nz_c else 0)  # type: ignore[no-any-return]


@asc.jit
def offset(matrix: int, row: int, column: int, rows: int, columns: int, group: int) -> int:
    """Of an element in a batch. An NZ matrix has `group` columns in a fractal, an ND one 0."""
    place = (matrix * rows + row) * columns + column
    if group > 0:
        place = (matrix * padded(columns, group) + column) * padded(rows, SIDE) + row * group
    return place


@asc.jit
def padded(size: int, unit: int) -> int:
    return (size + unit - 1) // unit * unit
