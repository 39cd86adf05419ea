"""The ways to iterate, and to fetch C."""

import numpy as np
import pytest

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.api.cube.support import (
    A2,
    A310B,
    A310P,
    A950,
    BF16,
    CUBE,
    GM,
    KIRIN,
    L1,
    MIXED,
    MODES,
    ND,
    NZ,
    UB,
    in_ub,
    ints,
    matmul,
    product,
    queued,
    refused,
    run,
    tiling,
    to_nz,
    typed,
    word,
)

A, B = ints(64, 80), ints(80, 64)
C = product(A, B)
BLOCKS = np.array([C[top : top + 32, left : left + 32] for left in (0, 32) for top in (0, 32)])
WITH_UB = [mode for mode in MODES if mode[1] != CUBE]


def ready(a, b, c=None, fields=None, **config):
    mm = matmul(tiling(64, 64, 80, **fields or {}), typed(a.dtype), typed(b.dtype), c, **config)
    mm.set_tensor_a(a)
    mm.set_tensor_b(b)
    return mm


def store(c, tensor, elements):
    asc.set_flag(asc.HardEvent.V_MTE3)
    asc.wait_flag(asc.HardEvent.V_MTE3)
    asc.data_copy(c, tensor, elements)


def results(*shape, dtype=np.float32):
    return np.zeros(shape or C.shape, dtype)


@pytest.mark.parametrize(("soc", "options"), MODES)
@pytest.mark.parametrize("order", [0, 1])
def test_sequential_blocks_come_in_the_order_of_the_tiling(soc, options, order):
    c, offsets = results(4, 32, 32), []

    def body(a, b, c):
        mm = ready(a, b, fields={"iterate_order": order})
        for i in mm.iterate():
            offsets.append(tuple(map(int, mm.get_offset_c())))
            mm.get_tensor_c(c[i * 1024 :], en_sequential_write=True)

    run(body, A, B, c, soc=soc, **options)
    np.testing.assert_array_equal(c, BLOCKS[[0, 2, 1, 3]] if order else BLOCKS)
    assert offsets[1] == ((32, 0, 1, 32, 32) if order else (32 * 64, 1, 0, 32, 32))


@pytest.mark.parametrize(("soc", "options"), WITH_UB)
def test_iterate_all_fills_a_tensor_in_the_ub(soc, options):
    c = results()

    def body(a, b, c):
        mm, local = ready(a, b, typed(c.dtype, UB)), in_ub(c.dtype, C.size)
        mm.iterate_all(local)
        store(c, local, C.size)

    run(body, A, B, c, soc=soc, warns=["portability"] * (soc == "Ascend310P3"), **options)
    np.testing.assert_array_equal(c, C)


@pytest.mark.parametrize(("soc", "options"), WITH_UB)
def test_one_block_goes_to_gm_and_to_the_ub(soc, options):
    c, copy = results(), results()

    def body(a, b, c, copy):
        mm, local = ready(a, b), in_ub(c.dtype, C.size)
        for _ in mm.iterate():
            mm.get_tensor_c(c, optional_tensor=local)
        store(copy, local, C.size)

    run(body, A, B, c, copy, soc=soc, **options)
    np.testing.assert_array_equal([c, copy], [C, C])


@pytest.mark.parametrize(("soc", "options"), [*MODES, (A310B, {})])
@pytest.mark.parametrize(("atomic", "combine"), [(1, np.add), (2, np.maximum), (3, np.minimum)])
def test_an_atomic_result_is_combined_with_gm(soc, options, atomic, combine):
    before = ints(64, 64, dtype=np.float32, most=50)
    c = before.copy()
    run(lambda a, b, c: ready(a, b).iterate_all(c, atomic), A, B, c, soc=soc, **options)
    np.testing.assert_array_equal(c, combine(before, C))


@pytest.mark.parametrize(("soc", "options"), MODES)
@pytest.mark.parametrize("unit_flag", [False, True])
def test_partial_sums_add_up_in_l0c_with_one_bias(soc, options, unit_flag):
    bias, c = ints(64, dtype=np.float32), results(2, 64, 64)

    def body(a, b, bias, c):
        t = tiling(64, 64, 80, (64, 64, 16), is_bias=1, single_core_k=40, db_l0c=2)
        mm = matmul(t, en_unit_flag=unit_flag)
        mm.set_bias(bias)
        for i, start in enumerate((0, 40, 0, 40)):
            mm.set_tensor_a(a[start:])
            mm.set_tensor_b(b[start * 64 :])
            mm.iterate_once(i > 0)
            if start:
                mm.get_tensor_c(c[i // 2 * C.size :])

    run(body, A, B, bias, c, soc=soc, **options)
    np.testing.assert_array_equal(c, [C + bias, 2 * C + bias])


def test_disable_bias_and_set_tail():
    bias, c = ints(64, dtype=np.float32), results()

    def body(a, b, bias, c):
        mm = ready(a, b, fields={"is_bias": 1})
        mm.set_bias(bias)
        mm.iterate_all(c)
        mm.disable_bias()
        mm.set_tail(tail_m=5, tail_k=3)
        mm.iterate_all(c)

    run(body, A, B, bias, c)
    np.testing.assert_array_equal(c, np.vstack([product(A[:5, :3], B[:3]), C[5:] + bias]))


def test_partial_output_gives_one_result_for_each_step_of_k():
    c = results(12, 32, 32)

    def body(a, b, c):
        mm = ready(a, b, do_multi_data_load=True, is_partial_output=True)
        for i in mm.iterate():
            mm.get_tensor_c(c[i * 1024 :], 0, True)

    run(body, A, B, c)
    np.testing.assert_array_equal(c[1], product(A[:32, 32:64], B[32:64, :32]))
    np.testing.assert_array_equal(c.reshape(4, 3, 32, 32).sum(1), BLOCKS)


def test_the_kernel_may_bring_its_own_l0c():
    c = results()

    def body(a, b, c):
        mm = matmul(tiling(64, 64, 80, (64, 64, 32)), c=typed(c.dtype, asc.TPosition.CO1, NZ))
        total = asc.LocalTensor(c.dtype, asc.TPosition.CO1, 2048, C.size)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_once(local_c_matrix=total)
        asc.set_flag(asc.HardEvent.M_FIX)
        asc.wait_flag(asc.HardEvent.M_FIX)
        asc.fixpipe(c, total, asc.FixpipeParamsV220(64, 64, 64, 64))

    run(body, A, B, c, **CUBE)
    np.testing.assert_array_equal(c, C)


def fetch_by_get_tensor_c(mm, local):
    mm.get_tensor_c(local, sync=False)


def fetch_the_older_way(mm, local):
    mm.async_get_tensor_c(local)
    mm.wait_get_tensor_c()


def fetch_by_hand(mm, local):
    block = mm.get_tensor_c(sync=False)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(local, block, 1024)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("fetch", [fetch_by_get_tensor_c, fetch_the_older_way, fetch_by_hand])
def test_an_asynchronous_iterate_leaves_its_blocks_in_the_workspace(soc, fetch):
    c, workspace = results(2, 4, 32, 32), results(4, 32, 32)

    def body(a, b, c, workspace):
        mm, local = ready(a, b, typed(c.dtype, UB)), in_ub(c.dtype, 1024)
        mm.set_workspace(workspace)
        for turn in range(2):
            mm.set_tensor_a(a)
            mm.iterate_once(sync=False)
            for i in range(4):
                fetch(mm, local)
                store(c[(4 * turn + i) * 1024 :], local, 1024)

    run(body, A, B, c, workspace, soc=soc)
    np.testing.assert_array_equal([*c, workspace], [BLOCKS] * 3)


def test_using_a_block_before_wait_get_tensor_c_is_a_race():
    def body(a, b, workspace):
        mm, local = ready(a, b, typed(asc.float32, UB)), in_ub(asc.float32, 1024)
        mm.set_workspace(workspace)
        mm.iterate_once(sync=False)
        mm.async_get_tensor_c(local)
        asc.relu(local, local, 1024)

    assert run(body, A, B, results(), warns=["race"]).findings


def test_an_asynchronous_iterate_overlaps_the_vector_core():
    def cycles(sync):
        def body(a, b, workspace):
            mm, local = ready(a, b, typed(asc.float32, UB)), in_ub(asc.float32, 1024)
            mm.set_workspace(workspace.get_phy_addr(), 4 * 4096)
            for _ in mm.iterate(sync=sync):
                mm.get_tensor_c(local, 0, True, sync)

        return run(body, A, B, results()).cycles

    assert cycles(sync=False) < cycles(sync=True) - 3 * 2 * 400  # the later blocks' messages


def test_only_the_950_iterates_asynchronously_without_a_workspace():
    c = results(4, 32, 32)

    def body(a, b, c):
        mm, local = ready(a, b, typed(c.dtype, UB)), in_ub(c.dtype, 1024)
        for i in mm.iterate(sync=False):
            mm.get_tensor_c(local, sync=False)
            store(c[i * 1024 :], local, 1024)

    run(body, A, B, c, soc=A950)
    np.testing.assert_array_equal(c, BLOCKS)
    assert "call set_workspace" in refused(body, A, B, c)
    assert "unsupported" in refused(body, A, B, c, soc=A310P)


@pytest.mark.parametrize(("soc", "options"), [*MIXED, (KIRIN, {})])
def test_wait_iterate_all_makes_the_result_readable(soc, options):
    c, copy = results(), results()

    def body(a, b, c, copy):
        mm = ready(a, b)
        mm.iterate_all(c, sync=False, wait_iterate_all=True)
        mm.wait_iterate_all()
        local = queued(asc.TPosition.VECIN, c, elements=C.size)
        store(copy, local, C.size)

    run(body, A, B, c, copy, soc=soc, **options)
    np.testing.assert_array_equal(copy, C)


def test_a_fake_message_computes_nothing():
    c = results()
    run(lambda a, b, c: ready(a, b).iterate_all(c, fake_msg=True), A, B, c)
    assert not c.any()


@pytest.mark.parametrize(("soc", "options"), [*MODES, (A310B, {})])
@pytest.mark.parametrize("by_column", [False, True])
def test_int8_sums_are_scaled_to_half(soc, options, by_column):
    scales = np.linspace(-1, 1, 64, dtype=np.float32) if by_column else np.float32([0.3])
    c = results(dtype=np.float16)

    def body(a, b, words, c):
        mm = ready(a, b, typed(c.dtype))
        mm.set_quant_vector(words) if by_column else mm.set_quant_scalar(int(word(scales[0])))
        mm.iterate_all(c)

    run(body, A.astype(np.int8), B.astype(np.int8), word(scales), c, soc=soc, **options)
    cut = (scales.view(np.uint32) & 0xFFFFE000).view(np.float32)
    np.testing.assert_array_equal(c, (C * cut).astype(np.float16))


@pytest.mark.parametrize(
    ("soc", "dtype"), [(A2, np.int8), (A2, BF16), (A950, np.float16), (A310P, np.int8)]
)
@pytest.mark.parametrize("layout", [ND, NZ])
def test_an_int8_result_is_rounded_offset_and_saturated(soc, dtype, layout):
    offsets, c = np.arange(-32, 32), results(dtype=np.int8)

    def body(a, b, words, c):
        mm = ready(a, b, typed(c.dtype, GM, layout))
        mm.set_quant_vector(words)
        mm.iterate_all(c)

    run(body, A.astype(dtype), B.astype(dtype), word(np.full(64, 1.5), offsets), c, soc=soc)
    expected = (np.rint(C * 1.5) + offsets).clip(-128, 127).astype(np.int8)
    assert {-128, 127} <= set(expected.flat)
    np.testing.assert_array_equal(
        c.ravel(), (to_nz(expected) if layout == NZ else expected).ravel()
    )


def test_channel_split_halves_the_groups():
    c = results(8, 64, 8)

    def body(a, b, c):
        ready(a, b, typed(c.dtype, GM, NZ), is_enable_channel_split=True).iterate_all(c)

    run(body, A, B, c)
    np.testing.assert_array_equal(c, to_nz(C, 8))


def test_nd_align_pads_the_rows_of_c():
    c = results(64, 24)

    def body(a, b, c):
        mm = matmul(tiling(64, 19, 80), c=typed(c.dtype, GM, asc.CubeFormat.ND_ALIGN))
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    run(body, A, B[:, :19].copy(), c)
    np.testing.assert_array_equal(c, np.pad(C[:, :19], ((0, 0), (0, 5))))


@pytest.mark.parametrize(
    ("soc", "misuse", "complaint"),
    [
        (A2, lambda mm, c: mm.get_tensor_c(c), "usage: get_tensor_c has no block"),
        (A2, lambda mm, c: mm.get_tensor_c(), "usage: the workspace has no result"),
        (A2, lambda mm, c: mm.iterate_once(True), "usage: a partial sum needs"),
        (A2, lambda mm, c: mm.iterate_all(c, 4), "usage: en_atomic must be"),
        (A2, lambda mm, c: mm.wait_iterate_all(), "deadlock: wait_iterate_all"),
        (A2, lambda mm, c: mm.set_bias(c), "tiling: set_bias needs"),
        (A2, lambda mm, c: mm.set_tensor_a(c), "usage: the MatmulType of A says float16"),
        (A2, lambda mm, c: mm.set_quant_scalar(1), "takes no quantisation scale"),
        (A2, lambda mm, c: mm.set_hf32(True, 2), "usage: the HF32 rounding mode"),
        (A2, lambda mm, c: mm.set_sparse_index(c), "unsupported: 4:2 sparsity"),
        (A2, lambda mm, c: mm.set_user_def_info(c), "unsupported: data for C++"),
        (A2, lambda mm, c: [matmul(None) for _ in range(4)], "at most 4 Matmul objects"),
        (A310B, lambda mm, c: mm.iterate_once(True), "has no partial sum"),
        (A310B, lambda mm, c: mm.Iterate() and mm.get_tensor_c(c, 0, True), "no sequential write"),
        (A310P, lambda mm, c: mm.set_hf32(True), "has no set_hf32"),
    ],
)
def test_misuse_is_named(soc, misuse, complaint):
    assert complaint in refused(lambda a, b, c: misuse(ready(a, b), c), A, B, results(), soc=soc)


def test_a_quantised_result_needs_a_scale():
    def body(a, b, c):
        ready(a, b, typed(c.dtype)).iterate_all(c)

    assert "needs a scale" in refused(body, A, B, results(dtype=np.int8))


@pytest.mark.parametrize("alike", [False, True])
def test_a_second_object_must_not_cut_in(alike):
    def body(a, b, c):
        first, second = ready(a, b), ready(a, b, en_unit_flag=alike)
        first.iterate_once()
        second.iterate_once()
        first.get_tensor_c(c)

    assert "another Matmul object has used L0C" in refused(body, A, B, results())


@pytest.mark.parametrize(
    ("soc", "options"), [(A2, {"kernel_type": KernelType.MIX_AIC_1_2}), (A950, {}), (A2, CUBE)]
)
def test_a_result_in_l1_feeds_the_next_product(soc, options):
    def body(a, b, c):
        between = asc.LocalTensor(asc.half, L1, 0, 64 * 64)
        first = ready(a, b, typed(asc.half, L1, NZ))
        first.iterate_all(between)
        if options == CUBE:
            asc.set_flag(asc.HardEvent.FIX_MTE1)
            asc.wait_flag(asc.HardEvent.FIX_MTE1)
        second = matmul(tiling(64, 64, 64), typed(asc.half, L1, NZ))
        second.set_tensor_a(between)
        second.set_tensor_b(b)
        second.iterate_all(c)

    c = results()
    run(body, A, B, c, soc=soc, **options)
    np.testing.assert_array_equal(c, product(C, B[:64]))


def test_on_the_310p_a_load_after_iterate_all_sees_its_result():
    def body(a, b, c, d):
        mm = matmul(tiling(64, 64, 64), c=typed(asc.half))
        mm.set_tensor_b(b)
        for source, target in ((a, c), (c, d)):
            mm.set_tensor_a(source)
            mm.iterate_all(target)

    a, c, d = ints(64, 64, most=1), results(dtype=np.float16), results(dtype=np.float16)
    run(body, a, a, c, d, soc=A310P)
    np.testing.assert_array_equal(d, product(product(a, a), a))
