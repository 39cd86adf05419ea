"""C = activation(scales * (A B + bias)) with the Cube instructions, for first-generation chips.

These have no Matmul object, and cannot reorder data on its way into L1. So A, B and C are all in
the NZ layout, padded to whole fractals, as in the vendor's library. Results leave L0C through the
UB, where the Vector unit adds the bias, scales and activates.

An operand whose L1 tile covers all of K stays there while the other goes by: A if the tiling's
order is N first, and else B.
"""

from typing import Any

import numpy as np
import numpy.typing as npt

from ascendsim import asc
from ascendsim.kernels.library.common import SIDE, in_gm, long, smaller
from ascendsim.kernels.library.epilogue import (
    BLOCK,
    BLOCK_BYTES,
    REPEAT,
    Epilogue,
    activate,
    narrow,
    read,
    spread,
    write,
)
from ascendsim.kernels.library.matmul import Form, Work, locate

FRACTAL = SIDE * SIDE  # elements of C
FRACTAL_BYTES = SIDE * BLOCK_BYTES  # of A and B
L0_FLAGS = 4  # 0 and 1 guard the buffers of L0A, and 2 and 3 those of L0B


@asc.jit
def matmul_nz(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    scale: asc.GlobalAddress,
    token_scale: asc.GlobalAddress,
    c: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    work: Work,
    form: asc.ConstExpr[Form],
    how: asc.ConstExpr[Epilogue],
    held: asc.ConstExpr[str] = "",
) -> None:
    """`held` is "a", "b" or nothing. The smaller K step serves the operands that are not held.

    The load cannot transpose 8-bit data, so there the rows of both operands run along K.
    Sizes count fractals.
    """
    a_gm, b_gm, c_gm = in_gm(a), in_gm(b), in_gm(c)
    group, fractal = BLOCK_BYTES // a.dtype.sizeof(), FRACTAL_BYTES // a.dtype.sizeof()
    wide = asc.float32 if a.dtype == asc.float16 else asc.int32
    all_m, all_n, all_k = tiling.m.ceildiv(SIDE), tiling.n.ceildiv(SIDE), tiling.k_a.ceildiv(group)
    base_m, base_n, base_k = tiling.base_m // SIDE, tiling.base_n // SIDE, tiling.base_k // group
    tile_k = base_k * smaller(tiling.step_k_a, tiling.step_k_b)
    a_k, b_k = all_k if held == "a" else tile_k, all_k if held == "b" else tile_k

    pipe, spare = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    a1, b1 = asc.TQue(asc.TPosition.A1, 1), asc.TQue(asc.TPosition.B1, 1)
    co1, co2 = asc.TQue(asc.TPosition.CO1, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    vectors = asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(
        a1, tiling.depth_a1 // (tiling.step_m * tiling.step_k_a), base_m * a_k * FRACTAL_BYTES
    )
    pipe.init_buffer(
        b1, tiling.depth_b1 // (tiling.step_n * tiling.step_k_b), base_n * b_k * FRACTAL_BYTES
    )
    pipe.init_buffer(co1, tiling.db_l0c, base_m * base_n * FRACTAL * wide.sizeof())
    pipe.init_buffer(co2, 2, how.chunk * c.dtype.sizeof())
    pipe.init_buffer(vectors, 2, tiling.base_n * wide.sizeof())
    pipe.init_buffer(spare, (2 * how.chunk + tiling.base_m * BLOCK) * wide.sizeof())
    l0a = asc.LocalTensor(a.dtype, asc.TPosition.A2, 0, tiling.db_l0a * base_m * base_k * fractal)
    l0b = asc.LocalTensor(b.dtype, asc.TPosition.B2, 0, tiling.db_l0b * base_n * base_k * fractal)
    turn = asc.number(0, asc.int32)  # the parity of the K steps so far

    for i in asc.static_range(L0_FLAGS):
        asc.set_flag(asc.HardEvent.M_MTE1, i)
    for item in range(asc.get_block_idx(), work.items, asc.get_block_num()):
        matrix, first_row, first_column = locate(item, tiling, work)
        a_matrix = a_gm[matrix * all_m * all_k * fractal :]
        b_matrix = b_gm[matrix * all_n * all_k * fractal :]
        first_row, first_column = first_row // SIDE, first_column // SIDE
        height = smaller(all_m - first_row, tiling.single_core_m.ceildiv(SIDE))
        width = smaller(all_n - first_column, tiling.single_core_n.ceildiv(SIDE))
        down, across = asc.ceildiv(height, base_m), asc.ceildiv(width, base_n)
        for outer in range(down if held == "a" else across):
            if held == "a":
                top = first_row + outer * base_m
                m = smaller(first_row + height - top, base_m)
                tile_a = fetch(a1, a_matrix, top, m, all_m, 0, all_k, all_k, not form.trans_a)
            else:
                left = first_column + outer * base_n
                n = smaller(first_column + width - left, base_n)
            if held == "b":
                tile_b = fetch(b1, b_matrix, left, n, all_n, 0, all_k, all_k, form.trans_b)

            for inner in range(across if held == "a" else down):
                if held == "a":
                    left = first_column + inner * base_n
                    n = smaller(first_column + width - left, base_n)
                else:
                    top = first_row + inner * base_m
                    m = smaller(first_row + height - top, base_m)
                total = co1.alloc_tensor(wide)
                for start in range(0, all_k, tile_k):
                    length = smaller(all_k - start, tile_k)
                    if held != "a":
                        tile_a = fetch(
                            a1, a_matrix, top, m, all_m, start, length, all_k, not form.trans_a
                        )
                    if held != "b":
                        tile_b = fetch(
                            b1, b_matrix, left, n, all_n, start, length, all_k, form.trans_b
                        )
                    a_first, a_length = (start, all_k) if held == "a" else (0, length)
                    b_first, b_length = (start, all_k) if held == "b" else (0, length)
                    depth = smaller(tiling.k_a - start * group, length * group)
                    multiply(
                        total,
                        l0a, tiling.db_l0a, tile_a, m, a_first, a_length,
                        l0b, tiling.db_l0b, tile_b, n, b_first, b_length,
                        depth, base_k, turn, start == 0, form,
                    )  # fmt: skip
                    turn = (turn + asc.ceildiv(length, base_k)) % 2
                    if held != "a":
                        a1.free_tensor(tile_a)
                    if held != "b":
                        b1.free_tensor(tile_b)
                co1.enque(total)

                total = co1.deque(wide)
                drain(
                    co2,
                    vectors,
                    spare.get(wide),
                    total,
                    in_gm(bias)[left * SIDE :],
                    in_gm(scale)[0 if how.scale == "tensor" else left * SIDE :],
                    in_gm(token_scale)[(matrix * all_m + top) * SIDE :],
                    c_gm[((matrix * all_n + left) * all_m + top) * FRACTAL :],
                    m,
                    n,
                    all_m,
                    form.bias,
                    how,
                )
                co1.free_tensor(total)
            if held == "a":
                a1.free_tensor(tile_a)
            if held == "b":
                b1.free_tensor(tile_b)
    for i in asc.static_range(L0_FLAGS):
        asc.wait_flag(asc.HardEvent.M_MTE1, i)


@asc.jit
def fetch(
    queue: asc.TQue,
    matrix: asc.GlobalTensor,
    outer_start: int,
    outer: int,
    all_outer: int,
    k_start: int,
    k: int,
    all_k: int,
    k_major: int,
) -> asc.LocalTensor:
    """Copy a tile into L1. *Outer* is M or N; a matrix is `k_major` if its rows run along K."""
    top, rows, all_rows, left, columns = k_start, k, all_k, outer_start, outer
    if k_major:
        top, rows, all_rows, left, columns = outer_start, outer, all_outer, k_start, k
    tile, fractal = queue.alloc_tensor(matrix.dtype), FRACTAL_BYTES // matrix.dtype.sizeof()
    corner = matrix[(long(left) * all_rows + top) * fractal :]
    gap = (all_rows - rows) * SIDE
    if gap < 1 << 16:
        asc.data_copy(tile, corner, asc.DataCopyParams(columns, rows * SIDE, gap, 0))
    else:  # too long for the instruction's field
        for i in range(columns):
            source = corner[long(i) * all_rows * fractal :]
            asc.data_copy(tile[i * rows * fractal :], source, rows * fractal)
    queue.enque(tile)
    return queue.deque(matrix.dtype)


@asc.jit
def multiply(
    total: asc.LocalTensor,
    l0a: asc.LocalTensor, buffers_a: int, a: asc.LocalTensor, m: int, a_first: int, a_length: int,
    l0b: asc.LocalTensor, buffers_b: int, b: asc.LocalTensor, n: int, b_first: int, b_length: int,
    depth: int, base_k: int, turn: int, is_first: int, form: asc.ConstExpr[Form],
) -> None:  # fmt: skip
    """Add the product of two tiles of L1, over `depth` elements of K, which leaves out the padding.

    Along K, tile `a` has `a_length` fractals, and the product starts at `a_first`.
    """
    group = BLOCK_BYTES // a.dtype.sizeof()
    size_a, size_b = l0a.get_size() // buffers_a, l0b.get_size() // buffers_b
    for done in range(0, asc.ceildiv(depth, group), base_k):
        elements = smaller(depth - done * group, base_k * group)
        k, step = asc.ceildiv(elements, group), turn + done // base_k
        slot_a, slot_b = step % buffers_a, step % buffers_b
        block_a, block_b = l0a[slot_a * size_a :], l0b[slot_b * size_b :]
        load(block_a, slot_a, a, m, a_first + done, k, a_length, not form.trans_a, True)
        load(block_b, 2 + slot_b, b, n, b_first + done, k, b_length, form.trans_b, False)
        starts = is_first and done == 0
        shape = asc.MmadParams(m * SIDE, n * SIDE, elements, cmatrix_init_val=starts)
        asc.mmad(total, block_a, block_b, shape)
        if m * n < 10:  # so short that the next would overtake it
            asc.pipe_barrier(asc.PipeID.PIPE_M)
        asc.set_flag(asc.HardEvent.M_MTE1, slot_a)
        asc.set_flag(asc.HardEvent.M_MTE1, 2 + slot_b)


@asc.jit
def load(
    block: asc.LocalTensor,
    flag: int,
    tile: asc.LocalTensor,
    outer: int,
    k_start: int,
    k: int,
    tile_k: int,
    k_major: int,
    is_a: int,
) -> None:
    """Load a base block. In L0A fractals run along K first, and in L0B along N first. Each call
    follows that order, since Atlas training has no `dst_gap`."""
    fractal = FRACTAL_BYTES // block.dtype.sizeof()
    outer_step, k_step = 1 if k_major else tile_k, outer if k_major else 1
    to_outer, to_k = k if is_a else 1, 1 if is_a else outer
    first = k_start * k_step
    asc.wait_flag(asc.HardEvent.M_MTE1, flag)
    if (k_major and not is_a) and (outer * k < 256):  # L1 has it in that very order
        asc.load_data(block, tile, asc.LoadData2DParams(first, outer * k, 1))
    elif to_outer == 1 and outer > 1:
        for i in range(k):
            params = asc.LoadData2DParams(first + i * k_step, outer, outer_step, 0, 0, not k_major)
            asc.load_data(block[i * to_k * fractal :], tile, params)
    else:
        for i in range(outer):
            params = asc.LoadData2DParams(first + i * outer_step, k, k_step, 0, 0, not k_major)
            asc.load_data(block[i * to_outer * fractal :], tile, params)
    asc.set_flag(asc.HardEvent.MTE1_M, flag)
    asc.wait_flag(asc.HardEvent.MTE1_M, flag)


@asc.jit
def drain(
    outputs: asc.TQue,
    vectors: asc.TQue,
    sums: asc.LocalTensor,
    total: asc.LocalTensor,
    bias: asc.GlobalTensor,
    scale: asc.GlobalTensor,
    token_scale: asc.GlobalTensor,
    c: asc.GlobalTensor,
    m: int,
    n: int,
    all_m: int,
    has_bias: asc.ConstExpr[bool],
    how: asc.ConstExpr[Epilogue],
) -> None:
    """Take a base block from L0C to C, as many columns of fractals at once as a chunk holds."""
    x = sums.reinterpret_cast(asc.float32)
    spare, tokens = x[how.chunk :], x[2 * how.chunk :]
    as_matrix = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX)
    is_plain = (how.scale == "" and how.activation == "") and not has_bias
    by_channel = how.scale == "channel" or how.scale == "channel+token"
    if has_bias:
        terms = read(vectors, bias, n * SIDE, False)
    if by_channel:
        factors = read(vectors, scale, n * SIDE, False)
    if how.scale == "channel+token":
        spread(vectors, tokens, token_scale, m * SIDE, how)

    strip, most = m * FRACTAL, how.chunk // (m * FRACTAL)
    for left in range(0, n, most):
        strips, result = smaller(n - left, most), outputs.alloc_tensor(c.dtype)
        fractals = asc.DataCopyParams(1, strips * m)
        asc.data_copy(result if is_plain else sums, total[left * strip :], fractals, as_matrix)
        if not is_plain:
            if has_bias:
                across_strips(sums, terms[left * SIDE :], m, strips, False, True)
            if how.scale != "":
                asc.cast(x, sums, asc.RoundMode.CAST_NONE, strips * strip)
            if how.scale == "tensor":
                asc.muls(x, x, scale.get_value(0), strips * strip)
            if by_channel:
                across_strips(x, factors[left * SIDE :], m, strips, False, False)
            if how.scale == "channel+token":
                across_strips(x, tokens, m, strips, True, False)
            activate(x, spare, strips * strip, how)
            narrow(result, sums if how.scale == "" else x, strips * strip)
        pitch = long(all_m) * FRACTAL
        write(outputs, result, c[pitch * left :], strips, strip, strip, pitch, False)

    if has_bias:
        vectors.free_tensor(terms)
    if by_channel:
        vectors.free_tensor(factors)


@asc.jit
def across_strips(
    x: asc.LocalTensor,
    values: asc.LocalTensor,
    m: int,
    strips: int,
    by_row: int,
    adds: int,
) -> None:
    """Add to NZ sums, or multiply them by, a value for each column or a block for each row.

    A row of a strip is two blocks, so a repeat takes the same half of eight rows.
    """
    strides = asc.BinaryRepeatParams(2, 2, 1 if by_row else 0, 16, 16, 8 if by_row else 0)
    for half in range(2 * strips):
        part = x[half // 2 * m * FRACTAL + half % 2 * BLOCK :]
        other = values[0 if by_row else half * BLOCK :]
        if adds:
            asc.add(part, part, other, REPEAT, 2 * m, strides)
        else:
            asc.mul(part, part, other, REPEAT, 2 * m, strides)


def to_nz(matrices: npt.NDArray[Any], group: int = SIDE) -> npt.NDArray[Any]:
    """On the host: pad the last two axes to whole fractals, `group` columns wide, and reorder."""
    *batch, rows, columns = matrices.shape
    padding = [(0, 0)] * len(batch) + [(0, -rows % SIDE), (0, -columns % group)]
    whole = np.pad(matrices, padding)
    return np.ascontiguousarray(whole.reshape(*whole.shape[:-1], -1, group).swapaxes(-2, -3))
