"""Host tiling gives valid tilings that honour what was asked, and bad tilings are named."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc
from ascendsim.asc.lib import host
from ascendsim.asc.runtime.config import KernelType
from ascendsim.session import KernelWarning
from tests.api.cube.support import (
    A2,
    A310P,
    A950,
    CUBE,
    GM,
    ND,
    NZ,
    ints,
    matmul,
    product,
    refused,
    run,
    tiling,
    to_nz,
    typed,
)

HOST_TYPES = {
    np.float16: "DT_FLOAT16",
    np.float32: "DT_FLOAT",
    np.int8: "DT_INT8",
    np.int32: "DT_INT32",
}


def request(
    shape, kind=host.MultiCoreMatmulTiling, soc=A2, dtype=np.float16, trans=(0, 0), nz=False
):
    with ascendsim.simulate(soc):
        search = kind(host.get_ascendc_platform())
    place, layout = host.TPosition.GM, host.CubeFormat.NZ if nz else host.CubeFormat.ND
    wide = host.DataType[HOST_TYPES[np.int32 if dtype is np.int8 else np.float32]]
    search.set_a_type(place, layout, host.DataType[HOST_TYPES[dtype]], trans[0])
    search.set_b_type(place, layout, host.DataType[HOST_TYPES[dtype]], trans[1])
    search.set_c_type(place, host.CubeFormat.ND, wide)
    search.set_bias_type(place, host.CubeFormat.ND, wide)
    search.set_shape(*shape)
    return search


def answer(search):
    t = asc.adv.TCubeTiling()
    assert search.get_tiling(t) == 0
    return t


def run_items(t, a, b, soc, trans, nz, mdl):
    """What the manual's kernels do with a tiling: each item finds its offsets and its tails."""
    (m, k), n = a.shape, b.shape[1]
    singles = t.single_core_m, t.single_core_n, t.single_core_k
    c = np.zeros((m, n), np.int32 if a.dtype == np.int8 else np.float32)
    stored = [
        np.ascontiguousarray(x.T if flag else x) for x, flag in zip((a, b), trans, strict=True)
    ]
    strips = [-(-whole // single) for whole, single in zip((m, n, k), singles, strict=True)]
    assert t.used_core_num == np.prod(strips)

    def offset(which, row, column):
        row, column = (column, row) if trans[which] else (row, column)
        (rows, columns), width = stored[which].shape, 32 // a.itemsize
        return column * (rows + -rows % 16) + row * width if nz else row * columns + column

    def body(x, y, c):
        types = (typed(x.dtype, GM, NZ if nz else ND, flag) for flag in trans)
        mm = matmul(t, *types, typed(c.dtype), do_multi_data_load=mdl)
        item = np.unravel_index(int(asc.get_block_idx()), strips, order="F")
        top, left, start = (int(i * size) for i, size in zip(item, singles, strict=True))
        mm.set_tensor_a(x[offset(0, top, start) :], trans[0])
        mm.set_tensor_b(y[offset(1, start, left) :], trans[1])
        mm.set_tail(*map(min, singles, (m - top, n - left, k - start)))
        mm.iterate_all(c[top * n + left :], en_atomic=int(strips[2] > 1))

    run(body, *(to_nz(x) if nz else x for x in stored), c, soc=soc, blocks=t.used_core_num, **CUBE)
    return c


@pytest.mark.parametrize("soc", [A2, A950, A310P])
@settings(max_examples=10)
@given(
    shape=st.tuples(st.integers(1, 200), st.integers(1, 200), st.integers(1, 400)),
    dtype=st.sampled_from([np.float16, np.float32, np.int8]),
    switches=st.tuples(*[st.booleans()] * 5),
    cores=st.integers(1, 6),
)
def test_every_tiling_computes_the_product(soc, shape, dtype, switches, cores):
    (m, n, k), (*trans, nz, mdl, split_k) = shape, switches
    dtype = np.float16 if soc == A310P else dtype
    search = request(shape, soc=soc, dtype=dtype, trans=trans, nz=nz)
    search.set_dim(cores)
    search.enable_multi_core_split_k(split_k)
    t, a, b = answer(search), ints(m, k, dtype=dtype), ints(k, n, dtype=dtype)
    assert t.used_core_num <= cores
    assert split_k or t.single_core_k == k
    np.testing.assert_array_equal(run_items(t, a, b, soc, trans, nz, mdl), product(a, b))


def test_a_large_product_gets_the_recommended_base_block_and_all_cores():
    search = request((6144, 6144, 4096))
    search.set_dim(24)
    t = answer(search)
    assert (search.get_base_m(), search.get_base_n(), search.get_base_k()) == (128, 256, 64)
    assert search.get_core_num() == (24, 6144 // t.single_core_m, 6144 // t.single_core_n)


def test_k_is_split_only_on_request_and_without_a_bias():
    search = request((16, 16, 8192))
    search.set_dim(8)
    assert answer(search).used_core_num == 1
    search.enable_multi_core_split_k(True)
    assert (answer(search).used_core_num, search.get_single_shape()) == (8, (16, 16, 1024))
    search.enable_bias(True)
    with pytest.warns(KernelWarning, match="no bias"):
        assert search.get_tiling(asc.adv.TCubeTiling()) == -1
    assert search.get_single_shape() is None


def test_ranges_alignment_and_budgets_are_honoured():
    search = request((1000, 2000, 512))
    search.set_single_range(max_m=400, min_n=500)
    search.set_align_split(48, 100, -1)
    search.set_split_range(max_base_m=64, max_base_k=32, min_base_n=128)
    search.set_buffer_space(l1_size=65536, l0_c_size=32768)
    search.set_matmul_config_params(host.MatmulConfigParams(traverse=host.MatrixTraverse.FIRSTN))
    search.set_org_shape(1024, 2048, org_ka_in=600, org_kb_in=700)
    t = answer(search)
    assert t.single_core_m in range(48, 401, 48)
    assert t.single_core_n in range(500, 2001, 100)
    assert (t.base_m <= 64, t.base_n >= 128, t.base_k <= 32) == (True, True, True)
    assert (t.share_l1_size <= 65536, t.share_l0c_size <= 32768) == (True, True)
    assert (t.m, t.n, t.k_a, t.k_b, t.iterate_order) == (1024, 2048, 600, 700, 1)


def test_fixed_sizes_come_back():
    search = request((1024, 640, 256))
    search.set_dim(2)
    search.set_fix_split(256, 128)
    t = answer(search)
    assert (t.single_core_m, t.single_core_n, t.base_m, t.base_n, t.step_n) == (
        512,
        640,
        256,
        128,
        1,
    )
    search.set_dim(12)
    search.set_single_shape(300, 250)
    assert (answer(search).used_core_num, search.get_single_shape()) == (12, (300, 250, 256))


@pytest.mark.parametrize("kind", [host.BatchMatmulTiling, host.MultiCoreMatmulTiling])
def test_a_batch_keeps_its_matrices_whole(kind):
    search = request((-1, -1, -1), kind)
    search.set_batch_info_for_normal(2, 6, 64, 96, 32)
    t = answer(search)
    assert (t.single_core_m, t.single_core_n, t.single_core_k, t.batch_num) == (64, 96, 32, 6)
    assert (t.a_layout_info_b, t.b_layout_info_s, t.c_layout_info_s2) == (2, 96, 96)
    assert set(search.get_core_num()) == {1}
    search.set_a_layout(1, 64, 3, 2, 32)
    search.set_batch_num(3)
    assert (answer(search).a_layout_info_n, answer(search).batch_num) == (3, 3)


def test_quantised_output_leaves_room_for_the_scales():
    search = request((64, 4096, 4096), host.MatmulApiTiling, dtype=np.int8)
    search.set_c_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT16)
    assert search.set_dequant_type(host.DequantType.TENSOR) == 0
    assert answer(search).base_n * 8 <= 2048


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("set_shape", (0, 1, 1)),
        ("set_org_shape", (1, -1, 1)),
        ("set_fix_split", (24,)),
        ("set_dim", (0,)),
        ("set_single_range", (16, -1, -1, 32)),
        ("set_b_layout", (1, 1, 0, 1, 1)),
        ("set_batch_num", (0,)),
        ("set_mad_type", (host.MatrixMadType.MXMODE,)),
    ],
)
def test_a_setter_refuses_with_minus_one(method, arguments):
    assert getattr(request((64, 64, 64)), method)(*arguments) == -1


@pytest.mark.parametrize(
    ("method", "arguments", "reason"),
    [
        ("set_fix_split", (256, 256), "262144 bytes of L0C"),
        ("set_fix_split", (512, 16), "above the padded shape's 304"),
        ("set_single_shape", (16, 16), "with 48 cores"),
        ("set_buffer_space", (512,), "budgets"),
    ],
)
def test_an_impossible_request_fails_and_says_why(method, arguments, reason):
    search = request((300, 300, 300))
    getattr(search, method)(*arguments)
    with pytest.warns(KernelWarning, match=reason):
        assert search.get_tiling(asc.adv.TCubeTiling()) == -1


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"base_m": 24}, "base_m = 24 is not a multiple of 16"),
        ({"base_k": 0}, "base_k = 0, but each must be above 0"),
        ({"base_m": 256, "base_k": 128}, "need 131072 bytes of L0A, but Ascend910B1 has 65536"),
        ({"base_m": 256, "base_n": 256}, "need 262144 bytes of L0C"),
        ({"base_n": 512, "is_bias": 1}, "need 2048 bytes of BIAS"),
        ({"is_bias": 2}, "is_bias = 2, but it must be 0 or 1"),
        ({"depth_a1": 3}, "depth_a1 = 3 must be once or twice"),
        ({"step_k_a": 256, "depth_a1": 512}, "bytes of L1"),
        ({"step_n": 2}, "MDL needs step_n <= 1, not 2"),
        ({"single_core_m": 100}, "single_core_m = 100 is not a multiple of 16"),
    ],
)
def test_a_broken_rule_is_named_with_its_numbers(fields, complaint):
    def body():
        matmul(tiling(512, 512, 512, **fields), typed(asc.half, GM, NZ), do_multi_data_load=True)

    error = refused(body)
    assert error.startswith("tiling: ")
    assert complaint in error


def test_a_fixed_base_k_is_whole_blocks_of_the_type_and_is_known_at_once():
    assert request((64, 64, 64), dtype=np.int8).set_fix_split(base_k_in=16) == -1
    search = request((32, 16, 8), dtype=np.float32)
    assert search.set_fix_split(32, -1, 8) == 0
    assert (search.get_base_m(), search.get_base_n(), search.get_base_k()) == (32, -1, 8)
    t, a, b = answer(search), ints(32, 8, dtype=np.float32), ints(8, 16, dtype=np.float32)
    assert (t.base_k, search.get_base_n()) == (8, 16)
    np.testing.assert_array_equal(run_items(t, a, b, A2, (0, 0), False, False), product(a, b))


def test_a_fixed_single_k_comes_back_and_takes_no_more_cores():
    search = request((32, 32, 256))
    search.set_dim(2)
    search.set_single_shape(32, 16, 64)
    assert (answer(search).used_core_num, search.get_single_shape()) == (2, (32, 16, 64))


def test_a_static_tiling_of_no_sizes_leaves_all_to_run_time():
    a, c = ints(32, 32), np.zeros((32, 32), np.float32)

    def body(a, c):
        half, wide = typed(asc.half), typed(asc.float32)
        static = asc.adv.get_matmul_api_tiling(asc.adv.MatmulConfig(), half, half, wide, wide)
        mm = matmul(tiling(32, 32, 32), config=static)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        mm.iterate_all(c)

    run(body, a, c)
    np.testing.assert_array_equal(c, product(a, a))


def test_a_single_k_beyond_the_matrices_is_refused_unless_the_kernel_shortens_it():
    def body(a, c, k=-1):
        mm = matmul(tiling(32, 32, 32, single_core_k=64))
        mm.set_tail(tail_k=k)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        mm.iterate_all(c)

    a, c = ints(32, 32), np.zeros((32, 32), np.float32)
    assert refused(body, a, c).startswith("tiling: single_core_k = 64 must not be above k_a = 32")
    run(lambda a, c: body(a, c, 32), a, c)
    np.testing.assert_array_equal(c, product(a, a))


def test_what_is_not_set_follows_from_what_is():
    with ascendsim.simulate(A2):
        search = host.MatmulApiTiling()
    search.set_b_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_INT8)
    search.set_org_shape(64, 64, 128, 96)
    assert (answer(search).single_core_k, search.get_base_k() % 32) == (96, 0)


def test_the_enums_of_host_and_kernel_are_not_mistaken_for_each_other():
    with pytest.raises(ascendsim.InputError, match="set_traverse takes a host"):
        request((64, 64, 64)).set_traverse(asc.IterateOrder.ORDER_N)
    error = refused(lambda: matmul(tiling(32, 32, 32), typed(asc.half, GM, host.CubeFormat.NZ)))
    assert error.startswith("usage: the format of a MatmulType must be a CubeFormat")


def strips(a, c, turns=1, tail=32, used_core_num=3):
    """Three strips of 32 rows, of which each core takes `turns`."""
    t = tiling(96, 32, 32, single_core_m=32)
    t.used_core_num = used_core_num
    mm = matmul(t)
    for turn in range(turns):
        first = (asc.get_block_idx() * turns + turn) * 1024
        if first < 3 * 1024:
            mm.set_tail(tail)
            mm.set_tensor_a(a[first:])
            mm.set_tensor_b(a)
            mm.iterate_all(c[first:])


@pytest.mark.parametrize(
    ("options", "needed"), [({"kernel_type": KernelType.MIX_AIC_1_2}, 2), (CUBE, 3)]
)
def test_a_launch_that_leaves_items_out_is_reported(options, needed):
    a, c = ints(96, 32), np.zeros((96, 32), np.float32)
    report = run(strips, a, c, blocks=needed - 1, warns=["launch"], **options)
    assert any(f"Launch {needed} blocks" in each.message for each in report.findings)
    assert not c[64:].any()
    run(strips, a, c, blocks=needed, **options)
    np.testing.assert_array_equal(c, product(a, a[:32]))


@pytest.mark.parametrize(
    ("shape", "blocks", "turns", "missing", "cure"),
    [
        ((32, 160), 2, 1, "96 of C's 160 columns", "let each core loop"),
        ((160, 32), 2, 2, "32 of C's 160 rows", "do not divide evenly"),
        ((80, 80), 1, 4, "2304 of C's 80 x 80 elements", "call set_tail"),
    ],
)
def test_a_tiling_may_have_more_items_than_cores(shape, blocks, turns, missing, cure):
    def kernel(a, c):
        t = tiling(*shape, 32, single_core_m=32, single_core_n=32, base_m=32, base_n=32)
        t.used_core_num = blocks
        mm = matmul(t)
        for turn in range(turns):
            row, column = divmod(int(asc.get_block_idx()) * turns + turn, shape[1] // 32)
            mm.set_tensor_a(a[row * 1024 :])
            mm.set_tensor_b(a[column * 32 :])
            mm.iterate_all(c[(row * shape[1] + column) * 32 :])

    a, c = ints(160, 32), np.zeros(shape, np.float32)
    [finding] = [
        each
        for each in run(kernel, a, c, blocks=blocks, warns=["launch"], **CUBE).findings
        if each.kind == "launch"
    ]
    assert f"{missing} are never written" in finding.message
    assert cure in finding.message


@pytest.mark.parametrize("share", [{"turns": 3}, {"tail": 96}])
def test_one_core_may_take_all_items(share):
    a, c = ints(96, 32), np.zeros((96, 32), np.float32)
    run(lambda a, c: strips(a, c, **share), a, c, **CUBE)
    np.testing.assert_array_equal(c, product(a, a[:32]))


def test_one_item_that_covers_c_needs_no_more_cores():
    def body(a, c):
        t = tiling(32, 32, 32)
        t.used_core_num = 4
        mm = matmul(t)
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        mm.iterate_all(c)

    a, c = ints(32, 32), np.zeros((32, 32), np.float32)
    run(body, a, c, **CUBE)
    np.testing.assert_array_equal(c, product(a, a))


def test_a_tiling_cannot_use_more_cores_than_there_are():
    error = refused(lambda: strips(None, None, used_core_num=49))
    assert error.startswith("tiling: used_core_num = 49 must not be above the 48 cores")


def test_the_layout_of_c_reaches_the_tiling():
    search = request((64, 96, 32), host.BatchMatmulTiling)
    assert search.set_c_layout(2, 64, 3, 5, 96) == 0
    t = answer(search)
    axes = [getattr(t, f"c_layout_info_{axis}") for axis in ("b", "s1", "n", "g", "s2")]
    assert axes == [2, 64, 3, 5, 96]


def test_calls_that_the_manual_calls_ineffective_change_nothing():
    search = request((512, 512, 512))
    before = answer(search)
    assert search.set_double_buffer(False, False, False, False) == search.set_sparse(False) == 0
    after = answer(search)
    assert (after.db_l0a, after.db_l0b, after.depth_a1) == (2, 2, before.depth_a1)
    with pytest.raises(ascendsim.KernelError, match="sparsity"):
        search.set_sparse(True)


def test_the_platform_is_the_simulated_chip_whatever_its_name():
    with ascendsim.simulate(A310P):
        search = host.MultiCoreMatmulTiling(host.PlatformAscendCManager.get_instance(A2))
    search.set_shape(4096, 4096, 256)
    assert answer(search).used_core_num == 8


@pytest.mark.parametrize("shape", [(4096, 4096, 1024), (3000, 1024, 768), (64, 4096, 4096)])
def test_the_rows_of_b_are_cut_between_the_sectors_of_l2(shape):
    search = request(shape)
    search.set_dim(24)
    t = answer(search)
    assert (t.single_core_n % 64, t.base_n % 64, t.used_core_num > 20) == (0, 0, True)
