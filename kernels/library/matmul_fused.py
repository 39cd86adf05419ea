"""C = activation(scales * (A B + bias)), with Cube and Vector at work together.

The Cube writes the sums of a work item to a slot of scratch in GM, which stays in L2. The vector
core that asked for them scales, activates and casts them, while the Cube is at its next item.

With int8 operands and scales this is the quantised matmul. The vendor's timings fit one vector
core for each Cube, so that is what `quant_matmul` takes.
"""

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.kernels.library.common import SIDE, in_gm, long, smaller
from ascendsim.kernels.library.epilogue import (
    BLOCK,
    REPEAT,
    Epilogue,
    activate,
    narrow,
    read,
    spread,
    write,
)
from ascendsim.kernels.library.matmul import (
    Form,
    Work,
    aim,
    locate,
    make_matmul,
    padded,
    place_in_c,
)
from ascendsim.kernels.library.matmul_staged import worker, workers

MOST_ROWS, MOST_COLUMNS = 128, 512  # of a chunk


@asc.jit
def matmul_fused(
    a: asc.GlobalAddress,
    b: asc.GlobalAddress,
    bias: asc.GlobalAddress,
    scale: asc.GlobalAddress,
    token_scale: asc.GlobalAddress,
    c: asc.GlobalAddress,
    slots: asc.GlobalAddress,
    workspace: asc.GlobalAddress,
    tiling: asc.adv.TCubeTiling,
    work: Work,
    form: asc.ConstExpr[Form],
    how: asc.ConstExpr[Epilogue],
) -> None:
    """C is row-major. `slots` has two items for each vector core, with rows padded to 16 elements.

    `scale` is one float32, or one for each column, and `token_scale` one for each row.
    """
    a_gm, b_gm, bias_gm, slots_gm = in_gm(a), in_gm(b), in_gm(bias), in_gm(slots)
    pipe = asc.TPipe()
    mm = make_matmul(pipe, a_gm, b_gm, bias_gm, slots_gm, workspace, tiling, form)
    inputs, outputs = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    channels, tokens = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    spare = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(inputs, 2, how.chunk * slots.dtype.sizeof())
    pipe.init_buffer(outputs, 2, how.chunk * c.dtype.sizeof())
    pipe.init_buffer(spare, how.chunk * asc.float32.sizeof())
    pipe.init_buffer(channels, 1, MOST_COLUMNS * asc.float32.sizeof())
    pipe.init_buffer(tokens, 2, MOST_ROWS * asc.float32.sizeof())

    pitch = padded(tiling.single_core_n, SIDE)
    slot_size = long(tiling.single_core_m) * pitch
    mm.set_org_shape(tiling.m, tiling.n, tiling.k_a, tiling.k_b, pitch)
    first, step = worker(), workers()
    lag = 0 if how.is_coupled else 1  # the turns by which the Vector unit follows the Cube
    for item in range(first, work.items + lag * step, step):
        turn = item // step
        if item < work.items:
            layer, top, left = locate(item, tiling, work)
            aim(mm, a_gm, b_gm, bias_gm, layer, top, left, tiling, work, form)
            slot = slots_gm[slot_size * (2 * first + turn % 2) :]
            if how.is_coupled:
                mm.iterate_all(slot)
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            else:
                mm.iterate_all(slot, sync=False, wait_iterate_all=True)
        if turn >= lag:
            if lag == 1:
                mm.wait_iterate_all()
            layer, top, left = locate(item - lag * step, tiling, work)
            finish(
                inputs,
                outputs,
                channels,
                tokens,
                spare.get(asc.float32),
                slots_gm[slot_size * (2 * first + (turn - lag) % 2) :],
                in_gm(scale)[0 if how.scale == "tensor" else left :],
                in_gm(token_scale)[layer * tiling.m + top :],
                in_gm(c)[place_in_c(layer, top, left, tiling, form) :],
                smaller(tiling.m - top, tiling.single_core_m),
                smaller(tiling.n - left, tiling.single_core_n),
                pitch,
                tiling.n,
                how,
            )
    mm.end()


quant_matmul = asc.jit(kernel_type=KernelType.MIX_AIC_1_1)(matmul_fused.fn)


@asc.jit
def finish(
    inputs: asc.TQue,
    outputs: asc.TQue,
    channels: asc.TQue,
    tokens: asc.TQue,
    spare: asc.LocalTensor,
    slot: asc.GlobalTensor,
    scale: asc.GlobalTensor,
    token_scale: asc.GlobalTensor,
    c: asc.GlobalTensor,
    height: int,
    width: int,
    slot_pitch: int,
    c_pitch: int,
    how: asc.ConstExpr[Epilogue],
) -> None:
    """Take one item from its slot to C, chunk by chunk."""
    by_channel = how.scale == "channel" or how.scale == "channel+token"
    nearest = asc.RoundMode.CAST_NONE if how.is_coupled else asc.RoundMode.CAST_RINT
    for left in range(0, width, MOST_COLUMNS):
        columns = smaller(width - left, MOST_COLUMNS)
        pitch = padded(columns, SIDE)
        most_rows = smaller(how.chunk // pitch, MOST_ROWS)
        if by_channel:
            factors = read(channels, scale[left:], columns, how.has_padded_copy)
        for top in range(0, height, most_rows):
            rows = smaller(height - top, most_rows)
            count, sums = rows * pitch, inputs.alloc_tensor(slot.dtype)
            bursts = asc.DataCopyParams(rows, pitch // BLOCK, (slot_pitch - pitch) // BLOCK, 0)
            asc.data_copy(sums, slot[long(top) * slot_pitch + left :], bursts)
            inputs.enque(sums)

            sums = inputs.deque(slot.dtype)
            x = sums.reinterpret_cast(asc.float32)
            if slot.dtype != asc.float32:
                asc.cast(x, sums, nearest, count)
            if how.scale == "tensor":
                asc.muls(x, x, scale.get_value(0), count)
            if by_channel:
                scale_rows(x, factors, rows, columns, pitch, False)
            if how.scale == "channel+token":
                spread(tokens, spare, token_scale[top:], rows, how)
                scale_rows(x, spare, rows, columns, pitch, True)
            activate(x, spare, count, how)
            result = outputs.alloc_tensor(c.dtype)
            narrow(result, x, count)
            inputs.free_tensor(sums)
            target = c[long(top) * c_pitch + left :]
            write(outputs, result, target, rows, columns, pitch, c_pitch, how.has_padded_copy)
        if by_channel:
            channels.free_tensor(factors)


@asc.jit
def scale_rows(
    x: asc.LocalTensor,
    factors: asc.LocalTensor,
    rows: int,
    columns: int,
    pitch: int,
    by_row: int,
) -> None:
    """A repeat is part of one row. There is a factor for each column, or a block for each row."""
    stride = pitch // BLOCK
    strides = asc.BinaryRepeatParams(1, 1, 0 if by_row else 1, stride, stride, 1 if by_row else 0)
    for left in range(0, columns, REPEAT):
        mask = smaller(columns - left, REPEAT)
        asc.mul(x[left:], x[left:], factors[0 if by_row else left :], mask, rows, strides)
