"""A Matmul object that vector cores drive, with its result passing through their UBs."""

import numpy as np
import pytest

from ascendsim import asc
from tests.support import gm, launch, refusal

M, N, K, BASE = 128, 96, 80, 32


@asc.jit
def leaky_matmul(a, b, bias, c, workspace, tiling):
    """Core i takes 32 rows of C, and applies a leaky ReLU to each base block."""
    top = asc.get_block_idx() * BASE
    pipe, queue = asc.TPipe(), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(queue, 1, BASE * BASE * 4)
    mm = asc.adv.Matmul(
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, a.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, b.dtype),
        asc.adv.MatmulType(asc.TPosition.VECIN, asc.CubeFormat.ND, c.dtype),
        asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, bias.dtype),
    )
    asc.adv.register_matmul(pipe, workspace, mm, tiling)
    mm.set_tensor_a(gm(a + top * K))
    mm.set_tensor_b(gm(b))
    mm.set_bias(gm(bias))
    with mm.iterate() as column:
        block = queue.alloc_tensor(c.dtype)
        mm.get_tensor_c(block, en_sequential_write=True)
        asc.leaky_relu(block, block, 0.5, BASE * BASE)
        queue.enque(block)
        block = queue.deque(c.dtype)
        rows = asc.DataCopyParams(BASE, BASE // 8, 0, (N - BASE) // 8)
        asc.data_copy(gm(c + (top * N + column * BASE)), block, rows)
        queue.free_tensor(block)
    mm.end()


def arguments():
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-3, 4, shape).astype(np.float16) for shape in ((M, K), (K, N)))
    bias, c = rng.integers(-9, 9, N).astype(np.float32), np.zeros((M, N), np.float32)
    tiling = asc.adv.TCubeTiling(m=M, n=N, k_a=K, k_b=K, is_bias=1, step_m=1, step_n=1)
    tiling.single_core_m, tiling.single_core_n, tiling.single_core_k = BASE, N, K
    tiling.base_m = tiling.base_n = tiling.base_k = BASE
    tiling.depth_a1 = tiling.depth_b1 = 2
    return a, b, bias, c, np.zeros(1 << 20, np.uint8), tiling


def run_leaky_matmul(soc):
    a, b, bias, c, *rest = arguments()
    blocks = M // BASE // (2 if soc in ("Ascend910B1", "Ascend950PR") else 1)
    report = launch(leaky_matmul, a, b, bias, c, *rest, blocks=blocks, soc=soc)
    product = a.astype(np.float32) @ b.astype(np.float32) + bias
    np.testing.assert_array_equal(c, np.where(product < 0, product / 2, product))
    return report, c


def test_one_cube_core_serves_two_vector_cores_through_gm():
    report, _ = run_leaky_matmul("Ascend910B1")
    names = [core["name"] for core in report.cores]
    assert names == ["aic0", "aiv0", "aiv1", "aic1", "aiv2", "aiv3"]
    assert report.path_bytes["L0C->GM"] == report.path_bytes["GM->UB"] == M * N * 4
    assert report.stalls["cross_core"] > 0


def test_on_the_950_fixpipe_writes_the_ub_directly():
    report, _ = run_leaky_matmul("Ascend950PR")
    assert report.path_bytes["L0C->UB"] == M * N * 4
    assert "L0C->GM" not in report.path_bytes


def test_on_the_310p_the_vector_pipe_empties_l0c():
    report, _ = run_leaky_matmul("Ascend310P3")
    assert report.path_bytes["L0C->UB"] == M * N * 4
    assert report.pipes["FIX"]["total_cycles"] == 0


@pytest.mark.parametrize("soc", ["Ascend910A", "atlas-inference-vector-core"])
def test_a_product_without_the_matmul_object_refuses_it_by_name(soc):
    finding = refusal(leaky_matmul, *arguments(), soc=soc)
    assert finding.kind == "unsupported"
    assert "has no Matmul object" in finding.message
    assert "Atlas" in finding.message
