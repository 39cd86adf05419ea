"""Kernels as users write them, for benchmarks/kernel_speed.py. user_kernels.asc has their twins.

    python benchmarks/user_kernels.py KERNEL {timing,checked,c++} [WORK]

prints the processor time of one launch. It uses only what the release c939d27 has too, apart from
C++. Every shape leaves a ragged tail.
"""

import json
import resource
import sys
import time
from pathlib import Path

import numpy as np

import ascendsim
from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType

TILE, WIDTH, BASE = 2048, 1000, 128


@asc.jit
def smaller(one: int, other: int) -> int:
    return one if one < other else other


@asc.jit
def in_gm(address: asc.GlobalAddress) -> asc.GlobalTensor:
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def add(x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, length: int) -> None:
    """The vendor's three stages, each a subroutine."""
    x_gm, y_gm, z_gm = in_gm(x), in_gm(y), in_gm(z)
    pipe = asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    z_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, TILE * 2)
    pipe.init_buffer(y_queue, 2, TILE * 2)
    pipe.init_buffer(z_queue, 2, TILE * 2)
    for offset in range(asc.get_block_idx() * TILE, length, asc.get_block_num() * TILE):
        count = smaller(length - offset, TILE)
        copy_in(x_queue, x_gm[offset:], count)
        copy_in(y_queue, y_gm[offset:], count)
        compute(x_queue, y_queue, z_queue, count)
        copy_out(z_queue, z_gm[offset:], count)


@asc.jit
def copy_in(queue: asc.TQue, source: asc.GlobalTensor, count: int) -> None:
    tile = queue.alloc_tensor(asc.float16)
    asc.data_copy(tile, source, count)
    queue.enque(tile)


@asc.jit
def compute(x_queue: asc.TQue, y_queue: asc.TQue, z_queue: asc.TQue, count: int) -> None:
    x, y = x_queue.deque(asc.float16), y_queue.deque(asc.float16)
    z = z_queue.alloc_tensor(asc.float16)
    asc.add(z, x, y, count)
    z_queue.enque(z)
    x_queue.free_tensor(x)
    y_queue.free_tensor(y)


@asc.jit
def copy_out(queue: asc.TQue, target: asc.GlobalTensor, count: int) -> None:
    tile = queue.deque(asc.float16)
    asc.data_copy(target, tile, count)
    queue.free_tensor(tile)


@asc.jit
def rms_norm(
    x: asc.GlobalAddress, gamma: asc.GlobalAddress, y: asc.GlobalAddress, rows: int
) -> None:
    """RMS norm of float16 rows in float32. The scale of each row goes through the scalar unit."""
    x_gm, gamma_gm, y_gm = in_gm(x), in_gm(gamma), in_gm(y)
    pipe = asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    gamma_queue = asc.TQue(asc.TPosition.VECIN, 1)
    floats = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(x_queue, 2, 2048)
    pipe.init_buffer(y_queue, 2, 2048)
    pipe.init_buffer(gamma_queue, 1, 4096)
    pipe.init_buffer(floats, 3 * 4096)
    weights = gamma_queue.alloc_tensor(asc.float32)
    asc.data_copy(weights, gamma_gm, WIDTH)
    gamma_queue.enque(weights)
    weights = gamma_queue.deque(asc.float32)
    for row in range(asc.get_block_idx(), rows, asc.get_block_num()):
        tile = x_queue.alloc_tensor(asc.float16)
        extent = asc.DataCopyExtParams(1, WIDTH * 2, 0, 0, 0)
        padding = asc.DataCopyPadExtParams(asc.float16, False, 0, 0, 0)
        asc.data_copy_pad(tile, x_gm[row * WIDTH :], extent, padding)
        x_queue.enque(tile)

        tile, result = x_queue.deque(asc.float16), y_queue.alloc_tensor(asc.float16)
        wide = floats.get(asc.float32)
        squares, work = wide[1024:], wide[2048:]
        asc.cast(wide, tile, asc.RoundMode.CAST_NONE, WIDTH)
        x_queue.free_tensor(tile)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.mul(squares, wide, wide, WIDTH)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.reduce_sum(squares, squares, work, WIDTH)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.muls(squares, squares, 1 / WIDTH, 1)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.adds(squares, squares, 1e-6, 1)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.sqrt(squares, squares, 1)
        asc.set_flag(asc.HardEvent.V_S, 0)
        asc.wait_flag(asc.HardEvent.V_S, 0)
        scale = 1.0 / squares.get_value(0)
        asc.set_flag(asc.HardEvent.S_V, 0)
        asc.wait_flag(asc.HardEvent.S_V, 0)
        asc.muls(wide, wide, scale, WIDTH)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.mul(wide, wide, weights, WIDTH)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.cast(result, wide, asc.RoundMode.CAST_RINT, WIDTH)
        y_queue.enque(result)

        result = y_queue.deque(asc.float16)
        asc.data_copy_pad(y_gm[row * WIDTH :], result, extent)
        y_queue.free_tensor(result)
    gamma_queue.free_tensor(weights)


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def matmul_by_hand(
    a: asc.GlobalAddress, b: asc.GlobalAddress, c: asc.GlobalAddress, m: int, n: int, k: int
) -> None:
    """From the Cube instructions, with two halves in L1, L0A and L0B, and flags by hand."""
    a_gm, b_gm, c_gm = in_gm(a), in_gm(b), in_gm(c)
    a1 = asc.LocalTensor(asc.float16, asc.TPosition.A1, 0, 2 * BASE * BASE)
    b1 = asc.LocalTensor(asc.float16, asc.TPosition.B1, 4 * BASE * BASE, 2 * BASE * BASE)
    a2 = asc.LocalTensor(asc.float16, asc.TPosition.A2, 0, 2 * BASE * BASE)
    b2 = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 2 * BASE * BASE)
    total = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, BASE * BASE)
    for i in range(2):
        asc.set_flag(asc.HardEvent.MTE1_MTE2, i)
        asc.set_flag(asc.HardEvent.M_MTE1, i)
    rows = (m + BASE - 1) // BASE
    for item in range(asc.get_block_idx(), rows * ((n + BASE - 1) // BASE), asc.get_block_num()):
        top, left = item % rows * BASE, item // rows * BASE
        height, width = smaller(m - top, BASE), smaller(n - left, BASE)
        for start in range(0, k, BASE):
            half, depth = start // BASE % 2, smaller(k - start, BASE)
            place = half * BASE * BASE
            asc.wait_flag(asc.HardEvent.MTE1_MTE2, half)
            of_a = asc.Nd2NzParams(1, height, depth, 0, k, height, 1, 0)
            asc.data_copy(a1[place:], a_gm[top * k + start :], of_a)
            of_b = asc.Nd2NzParams(1, depth, width, 0, n, depth, 1, 0)
            asc.data_copy(b1[place:], b_gm[start * n + left :], of_b)
            asc.set_flag(asc.HardEvent.MTE2_MTE1, half)

            asc.wait_flag(asc.HardEvent.MTE2_MTE1, half)
            asc.wait_flag(asc.HardEvent.M_MTE1, half)
            asc.load_data(a2[place:], a1[place:], whole_tile(height, depth))
            asc.load_data(b2[place:], b1[place:], whole_tile(depth, width))
            asc.set_flag(asc.HardEvent.MTE1_MTE2, half)
            asc.set_flag(asc.HardEvent.MTE1_M, half)

            asc.wait_flag(asc.HardEvent.MTE1_M, half)
            size = asc.MmadParams(height, width, depth, cmatrix_init_val=start == 0)
            asc.mmad(total, a2[place:], b2[place:], size)
            asc.pipe_barrier(asc.PipeID.PIPE_M)
            asc.set_flag(asc.HardEvent.M_MTE1, half)
        asc.set_flag(asc.HardEvent.M_FIX, 0)
        asc.wait_flag(asc.HardEvent.M_FIX, 0)
        asc.fixpipe(c_gm[top * n + left :], total, asc.FixpipeParamsV220(width, height, height, n))
        asc.set_flag(asc.HardEvent.FIX_M, 0)
        asc.wait_flag(asc.HardEvent.FIX_M, 0)
    for i in range(2):
        asc.wait_flag(asc.HardEvent.MTE1_MTE2, i)
        asc.wait_flag(asc.HardEvent.M_MTE1, i)


@asc.jit
def whole_tile(rows: int, columns: int) -> asc.LoadData3DParamsV2:
    return asc.LoadData3DParamsV2(
        l1_h=1, l1_w=rows, channel_size=columns, k_extension=columns, m_extension=rows
    )


def arguments_of(kernel, work, tensor):
    """The number of blocks, and the arguments."""
    if kernel == "add":
        length = int(work * 8000) * TILE + 496
        return 48, [*(tensor(length, np.float16) for _ in "xyz"), length]
    if kernel == "rms_norm":
        rows = int(work * 4000) + 7
        x, y = (tensor(rows * WIDTH, np.float16) for _ in "xy")
        return 48, [x, tensor(WIDTH, np.float32), y, rows]
    m, n, k = int(work * 16) * BASE + 48, 2000, 3024
    a, b = tensor(m * k, np.float16), tensor(k * n, np.float16)
    return 24, [a, b, tensor(m * n, np.float32), m, n, k]


def launch(kernel, mode, work):
    """The processor time of one launch, and its report."""
    tensor = np.ones if mode == "checked" else ascendsim.placeholder
    blocks, arguments = arguments_of(kernel, work, tensor)
    function = globals()[kernel]
    with ascendsim.simulate(timing_only=mode != "checked", explain=False) as simulation:
        if mode == "c++":
            function = ascendsim.load(Path(__file__).with_suffix(".asc"))[kernel]
            function[1](*arguments_of(kernel, 0, tensor)[1])  # compiles it
        began = time.process_time()
        function[blocks](*arguments)
        return time.process_time() - began, simulation.launches[-1]


if __name__ == "__main__":
    seconds, report = launch(sys.argv[1], sys.argv[2], float([*sys.argv, 1][3]))
    assert not report.findings, report.findings
    kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(json.dumps({"seconds": seconds, "kib": kib, "cycles": report.cycles}))
