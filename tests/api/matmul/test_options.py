"""IBShare, static tilings, and rules that a device lets pass."""

import numpy as np
import pytest

from ascendsim import asc
from ascendsim.api.tiling.spec import CubeFormat
from ascendsim.asc.runtime.config import KernelType
from tests.api.cube.support import (
    A310P,
    A950,
    CUBE,
    GM,
    ND,
    in_ub,
    ints,
    matmul,
    product,
    queued,
    refused,
    run,
    tiling,
    typed,
)


@pytest.mark.parametrize("sync", [True, False])
@pytest.mark.parametrize(("shared", "times"), [(True, 1), (False, 2)])
def test_vector_cores_that_share_a_and_b_have_the_matmul_done_once(shared, times, sync):
    def body(a, c):
        half = typed(asc.half, GM, ND, False, asc.LayoutMode.NONE, shared)
        mm = matmul(tiling(32, 32, 32), half, half)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        mm.iterate_all(c, en_atomic=1, sync=sync, wait_iterate_all=not sync)
        if not sync:
            mm.wait_iterate_all()

    a, c = ints(32, 32), np.zeros((32, 32), np.float32)
    run(body, a, c, kernel_type=KernelType.MIX_AIC_1_2)
    np.testing.assert_array_equal(c, times * product(a, a))


def test_a_static_tiling_that_fills_l1_fails_only_if_it_is_given_a_bias():
    def body(a, c, has_bias=False):
        half, wide = typed(asc.half), typed(asc.float32)
        shapes = asc.adv.MatmulShapeParams(128, 256, 1024, 128, 256, 64)
        config = asc.adv.get_mm_config(asc.MatmulConfigMode.CONFIG_MDL, shapes)
        static = asc.adv.get_matmul_api_tiling(config, half, half, wide, wide)
        static.step_k_a, static.depth_a1, static.step_k_b, static.depth_b1 = 8, 16, 4, 8
        mm = matmul(None, config=static)
        mm.set_org_shape(32, 32, 32)
        mm.set_tail(32, 32, 32)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        if has_bias:
            mm.set_bias(c)
        mm.iterate_all(c)

    a, c = ints(32, 32), np.zeros((32, 32), np.float32)
    run(body, a, c, **CUBE)
    np.testing.assert_array_equal(c, product(a, a))
    assert "need 525312 bytes of L1" in refused(lambda a, c: body(a, c, True), a, c, **CUBE)


def test_a_transpose_that_the_type_does_not_allow_is_a_warning_only_for_16_bits():
    def body(a, c):
        mm = matmul(tiling(32, 32, 32), typed(a.dtype), typed(a.dtype))
        mm.set_tensor_a(a)
        mm.set_tensor_b(a, True)
        mm.iterate_all(c)

    a, c = ints(32, 32), np.zeros((32, 32), np.float32)
    run(body, a, c, warns=["usage"], **CUBE)
    np.testing.assert_array_equal(c, product(a, a.T))
    assert refused(body, a.astype(np.float32), c, **CUBE).startswith("usage: B is passed as trans")


def test_the_310p_stages_c_in_the_local_workspace():
    def body(a, c, lends=True):
        mm, everything = matmul(tiling(32, 32, 32)), in_ub(asc.uint8, 240 * 1024)
        if lends:
            mm.set_local_workspace(everything)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        mm.iterate_all(c)

    a, c = ints(32, 32), np.zeros((32, 32), np.float32)
    run(body, a, c, soc=A310P)
    np.testing.assert_array_equal(c, product(a, a))
    assert refused(lambda a, c: body(a, c, False), a, c, soc=A310P).startswith("capacity")


@pytest.mark.parametrize("dtype", [np.float16, np.int8])
@pytest.mark.parametrize("transposed", [False, True])
def test_the_950_reads_and_writes_matrices_by_column(dtype, transposed):
    def body(a, b, c):
        types = [
            typed(x.dtype, GM, CubeFormat.COLUMN_MAJOR, transposed and x is b) for x in (a, b, c)
        ]
        mm = matmul(tiling(40, 70, 50, (32, 32, 32)), *types)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b, transposed)
        mm.iterate_all(c)

    a, b = ints(40, 50).astype(dtype), ints(50, 70).astype(dtype)
    c = np.zeros((70, 40), np.int32 if dtype is np.int8 else np.float32)
    stored = a.T.copy(), b if transposed else b.T.copy(), c
    run(body, *stored, soc=A950, **CUBE)
    np.testing.assert_array_equal(c.T, product(a, b))
    assert "has no format COLUMN_MAJOR" in refused(body, *stored, **CUBE)


def test_the_950_applies_relu_on_the_way_out():
    def body(a, c):
        mm = matmul(tiling(32, 32, 32), enable_relu=True)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        mm.iterate_all(c)

    a, c = ints(32, 32), np.zeros((32, 32), np.float32)
    run(body, a, c, soc=A950, **CUBE)
    assert product(a, a).min() < 0
    np.testing.assert_array_equal(c, np.maximum(product(a, a), 0))
    assert "has no enable_relu" in refused(body, a, c, **CUBE)


def test_the_950_reads_rows_in_the_ub_as_padded_to_32_bytes():
    def body(a, b, c):
        mm = matmul(tiling(16, 32, 20), typed(asc.half, asc.TPosition.VECOUT))
        mm.set_tensor_a(queued(asc.TPosition.VECIN, a, elements=16 * 32))
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    a, b, c = ints(16, 32), ints(20, 32), np.zeros((16, 32), np.float32)
    run(body, a, b, c, soc=A950, kernel_type=KernelType.MIX_AIC_1_1)
    np.testing.assert_array_equal(c, product(a[:, :20], b))
