"""C = A B + bias in up to three stages, for shapes that the cube cores alone would do badly.

    1. The vector cores rewrite A or B as NZ, if its rows are too ragged to load at full speed.
    2. The cube cores multiply. If C has too few items to go round, each takes a slice of K.
    3. The vector cores add up the slices.

A barrier across the chip separates the stages, so all blocks must run at once.
"""

from typing import NamedTuple

from ascendsim import asc
from ascendsim.kernels.library.common import SIDE, in_gm, long, smaller
from ascendsim.kernels.library.epilogue import BLOCK_BYTES, narrow, read, write
from ascendsim.kernels.library.matmul import (
    Form,
    Work,
    aim,
    locate,
    make_matmul,
    offset,
    padded,
    place_in_c,
)

TILE_ROWS, TILE_GROUPS = 128, 8  # of what is rewritten at once
TILE_BYTES = TILE_ROWS * TILE_GROUPS * BLOCK_BYTES
SUM_ELEMENTS = 4096


class Stages(NamedTuple):
    """The form says NZ for an operand that is rewritten."""

    rewrite_a: bool = False
    rewrite_b: bool = False
    sum_slices: bool = False


@asc.jit
def matmul_staged(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    c: asc.GlobalAddress,
    nz_a: asc.GlobalAddress,
    nz_b: asc.GlobalAddress,
    partials: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    work: Work,
    form: asc.ConstExpr[Form],
    stages: asc.ConstExpr[Stages],
) -> None:
    """`nz_a`, `nz_b` and `partials` are scratch. The last has the type of the Cube's sums."""
    a_gm = in_gm(nz_a if stages.rewrite_a else a)
    b_gm = in_gm(nz_b if stages.rewrite_b else b)
    bias_gm, c_gm = in_gm(bias), in_gm(partials if stages.sum_slices else c)
    pipe = asc.TPipe()
    mm = make_matmul(pipe, a_gm, b_gm, bias_gm, c_gm, workspace, tiling, form)
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(inputs, 2, TILE_BYTES)
    pipe.init_buffer(outputs, 2, TILE_BYTES)
    m, n, k = tiling.m, tiling.n, tiling.k_a
    batch = work.items // (work.slices * work.rows * work.columns)

    if stages.rewrite_a:
        rows, columns = (k, m) if form.trans_a else (m, k)
        to_nz(inputs, outputs, a_gm, in_gm(a), batch, rows, columns)
    if stages.rewrite_b:
        rows, columns = (n, k) if form.trans_b else (k, n)
        to_nz(inputs, outputs, b_gm, in_gm(b), batch, rows, columns)
    if stages.rewrite_a or stages.rewrite_b:
        asc.sync_all()

    for item in range(worker(), work.items, workers()):
        layer, top, left = locate(item, tiling, work)
        aim(mm, a_gm, b_gm, bias_gm, layer, top, left, tiling, work, form)
        mm.iterate_all(c_gm[place_in_c(layer, top, left, tiling, form) :])
    mm.end()

    if stages.sum_slices:
        total = asc.TBuf(asc.TPosition.VECCALC)
        pipe.init_buffer(total, SUM_ELEMENTS * partials.dtype.sizeof())
        asc.sync_all()
        size = place_in_c(long(1), long(0), long(0), tiling, form)
        add_up(inputs, outputs, total.get(partials.dtype), in_gm(c), c_gm, batch, size, work.slices)


@asc.jit
def worker() -> int:
    """Two vector cores share a Cube, so every Cube gets one item before any gets a second."""
    group = asc.get_block_idx() // asc.get_task_ratio()
    return group + asc.get_sub_block_idx() * asc.get_block_num()  # type: ignore[return-value]


@asc.jit
def workers() -> int:
    return asc.get_block_num() * asc.get_task_ratio()  # type: ignore[return-value]


@asc.jit
def to_nz(
    inputs: asc.TQue,
    outputs: asc.TQue,
    nz: asc.GlobalTensor,
    nd: asc.GlobalTensor,
    batch: int,
    rows: int,
    columns: int,
) -> None:
    size = nd.dtype.sizeof()
    group = BLOCK_BYTES // size
    down, across = asc.ceildiv(rows, TILE_ROWS), asc.ceildiv(columns, TILE_GROUPS * group)
    for tile in range(worker(), batch * down * across, workers()):
        matrix = long(tile // (down * across))
        top, left = tile // across % down * TILE_ROWS, tile % across * TILE_GROUPS * group
        height, width = smaller(rows - top, TILE_ROWS), smaller(columns - left, TILE_GROUPS * group)
        groups = asc.ceildiv(width, group)

        rowwise = inputs.alloc_tensor(nd.dtype)
        bursts = asc.DataCopyExtParams(height, width * size, long(columns - width) * size, 0, 0)
        zeros = asc.DataCopyPadExtParams(nd.dtype, True, 0, groups * group - width, 0)
        asc.data_copy_pad(rowwise, nd[offset(matrix, top, left, rows, columns, 0) :], bursts, zeros)
        inputs.enque(rowwise)

        rowwise, grouped = inputs.deque(nd.dtype), outputs.alloc_tensor(nd.dtype)
        for i in range(groups):
            gather = asc.DataCopyParams(height, 1, groups - 1, 0)
            asc.data_copy(grouped[i * height * group :], rowwise[i * group :], gather)
        inputs.free_tensor(rowwise)
        outputs.enque(grouped)

        grouped, gap = outputs.deque(nd.dtype), long(padded(rows, SIDE) - height) * BLOCK_BYTES
        bursts = asc.DataCopyExtParams(groups, height * BLOCK_BYTES, 0, gap, 0)
        asc.data_copy_pad(nz[offset(matrix, top, left, rows, columns, group) :], grouped, bursts)
        outputs.free_tensor(grouped)


@asc.jit
def add_up(
    inputs: asc.TQue,
    outputs: asc.TQue,
    total: asc.LocalTensor,
    c: asc.GlobalTensor,
    partials: asc.GlobalTensor,
    batch: int,
    size: int,
    slices: int,
) -> None:
    """Each matrix of C has `size` elements, and so has each of its slices."""
    chunk = smaller(padded(asc.ceildiv(size, workers()), 256), long(SUM_ELEMENTS))
    chunks = asc.ceildiv(size, chunk)
    for piece in range(worker(), chunks * batch, workers()):
        matrix, first = long(piece) // chunks, long(piece) % chunks * chunk
        count = smaller(size - first, chunk)
        asc.duplicate(total, 0, count)
        for i in range(slices):
            source = partials[(matrix * slices + i) * size + first :]
            part = read(inputs, source, count, True)
            asc.add(total, total, part, count)
            inputs.free_tensor(part)
        result = outputs.alloc_tensor(c.dtype)
        narrow(result, total, count)
        write(outputs, result, c[matrix * size + first :], 1, count, count, count, True)
