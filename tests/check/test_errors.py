"""Reductions of public bug reports that need no ordering to see, each beside its cure."""

import numpy as np
import pytest

from ascendsim import asc
from tests.check.support import F32, data, filled, out
from tests.support import gm, kinds, launch, refusal, ub


def test_two_buffers_of_192000_bytes_do_not_fit():
    def kernel(count):
        asc.TPipe().init_buffer(asc.TQue(asc.TPosition.VECIN, 1), count, 192_000)

    finding = refusal(kernel, 2)
    assert finding.kind == "capacity"
    assert "VECIN, 2 x 192000 bytes" in finding.message
    assert kinds(launch(kernel, 1)) == []


def test_a_128_by_512_tile_does_not_fit_l0b():
    def kernel(columns):
        l1 = asc.LocalTensor(asc.float16, asc.TPosition.B1, 0, 128 * columns)
        l0b = asc.LocalTensor(asc.float16, asc.TPosition.B2, 0, 128 * columns)
        for half in range(2):
            start = half * 64 * columns
            asc.load_data(l0b[start:], l1[start:], asc.LoadData2DParams(0, columns // 4, 1))

    cube_only = asc.runtime.config.KernelType.AIC_ONLY
    assert refusal(kernel, 512, kernel_type=cube_only).kind == "capacity"
    assert kinds(launch(kernel, 256, kernel_type=cube_only)) == []


def test_a_copy_into_the_ub_starts_at_a_block():
    def kernel(x, start):
        asc.data_copy(ub(F32, 0, 64)[start:], gm(x), 8)

    assert refusal(kernel, data(), 1).kind == "alignment"
    assert kinds(launch(kernel, data(), 8)) == []


@pytest.mark.parametrize(("count", "stored"), [(4, 0), (8, 8)])
def test_a_copy_of_less_than_a_block_moves_nothing(count, stored):
    def kernel(z):
        asc.data_copy(gm(z), filled(1.0), count)

    z = out()
    assert kinds(launch(kernel, z)) == ([] if stored else ["truncated_copy"])
    assert z.sum() == stored


def test_nine_queues_run_out_of_event_ids():
    def kernel(count: asc.ConstExpr):
        pipe = asc.TPipe()
        queues = [asc.TQue(asc.TPosition.VECIN, 1) for _ in range(count)]
        for queue in queues:
            pipe.init_buffer(queue, 1, 32)
        for queue, tensor in [(queue, queue.alloc_tensor(F32)) for queue in queues]:
            queue.free_tensor(tensor)

    assert "event ids" in refusal(kernel, 9).message
    assert kinds(launch(kernel, 8)) == []


def test_depth_a1_is_a_multiple_of_the_steps():
    def kernel(a, b, c, workspace, tiling):
        operands = (
            asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, x.dtype) for x in (a, b, c)
        )
        config = asc.adv.MatmulConfig(do_norm=False, do_multi_data_load=True)
        mm = asc.adv.Matmul(*operands, matmul_config=config)
        asc.adv.register_matmul(asc.TPipe(), workspace, mm, tiling)
        mm.set_tensor_a(gm(a))
        mm.set_tensor_b(gm(b))
        mm.iterate_all(gm(c))

    def arguments(depth_a1):
        tiling = asc.adv.TCubeTiling(
            used_core_num=1, m=64, n=32, k_a=128, k_b=128,
            single_core_m=64, single_core_n=32, single_core_k=128, base_m=32, base_n=32, base_k=32,
            depth_a1=depth_a1, depth_b1=4, step_m=2, step_n=1, step_k_a=4, step_k_b=4,
        )  # fmt: skip
        return out(64 * 128, np.float16), out(128 * 32, np.float16), out(64 * 32), out(), tiling

    finding = refusal(kernel, *arguments(10), matmul_cube_only=True)
    assert finding.kind == "tiling"
    assert "8 or 16" in finding.message
    for depth in (8, 16):
        assert kinds(launch(kernel, *arguments(depth), matmul_cube_only=True)) == []
