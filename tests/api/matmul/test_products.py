"""The Matmul object gives the product, for every shape, type, format and place of its inputs."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.api.cube.support import (
    A2,
    A310B,
    A310P,
    A950,
    BF16,
    CUBE,
    E4M3,
    E5M2,
    GM,
    L1,
    MODES,
    ND,
    NZ,
    UB,
    ints,
    matmul,
    pack4,
    product,
    queued,
    refused,
    run,
    tiling,
    to_nz,
    typed,
)

RAGGED = st.sampled_from([1, 2, 7, 15, 16, 17, 31, 33, 47, 63, 64, 65, 97])
TYPES = {A2: [np.float16, BF16, np.float32, np.int8], A310P: [np.float16, np.int8]}
TYPES |= {A950: [*TYPES[A2], E4M3], A310B: TYPES[A2]}
STEPS = [
    {},
    {"depth_a1": 1, "depth_b1": 1, "db_l0a": 1, "db_l0c": 2},
    {"step_k_a": 4, "depth_a1": 8, "step_k_b": 2, "iterate_order": 1},
    {"step_k_a": 4, "step_k_b": 4, "step_m": 2, "step_n": 2, "depth_a1": 8, "depth_b1": 16},
]


def multiply(a, b, c, t, trans=(False, False), formats=(ND, ND, ND), config=None, **options):
    def body(a, b, c):
        types = [
            typed(x.dtype, GM, *y) for x, *y in zip((a, b, c), formats, (*trans, 0), strict=True)
        ]
        mm = matmul(t, *types, **config or {})
        mm.set_tensor_a(a, trans[0])
        mm.set_tensor_b(b, trans[1])
        mm.iterate_all(c)

    return run(body, a, b, c, **options)


@pytest.mark.parametrize("soc", TYPES)
@settings(max_examples=30)
@given(
    shape=st.tuples(RAGGED, RAGGED, RAGGED),
    slack=st.tuples(*[st.sampled_from([0, 1, 16, 21])] * 5),
    switches=st.tuples(*[st.booleans()] * 7),
    base=st.sampled_from([(32, 32, 32), (64, 32, 64), (32, 96, 32)]),
    steps=st.sampled_from(STEPS),
    data=st.data(),
)
def test_ragged_windows_match_float64(soc, shape, slack, switches, base, steps, data):
    (m, n, k), dtype = shape, data.draw(st.sampled_from(TYPES[soc]))
    trans_a, trans_b, nz_a, nz_b, mdl, unit_flag, has_bias = switches
    trans_a &= (soc, dtype) != (A310P, np.int8)
    org = [size + more for size, more in zip((m, n, k, k, n), slack, strict=True)]
    rng, wide = np.random.default_rng(shape), np.int32 if dtype is np.int8 else np.float32
    a, b, bias = (
        (rng.standard_normal(size) * 20).clip(-127, 127).astype(kind)
        for size, kind in (((org[0], org[2]), dtype), ((org[3], org[1]), dtype), (n, wide))
    )
    stored_a, stored_b = np.ascontiguousarray(a.T if trans_a else a), (b.T if trans_b else b).copy()
    c = np.full((m, org[4]), 7, wide)

    def body(a, b, bias, c):
        type_a = typed(a.dtype, GM, NZ if nz_a else ND, trans_a)
        type_b = typed(b.dtype, GM, NZ if nz_b else ND, trans_b)
        config = {"do_multi_data_load": mdl and soc != A310B, "en_unit_flag": unit_flag}
        t = tiling(m, n, k, base, is_bias=has_bias, **steps)
        mm = matmul(t, type_a, type_b, typed(c.dtype), **config)
        mm.set_org_shape(*org)
        mm.set_tensor_a(a, trans_a)
        mm.set_tensor_b(b, trans_b)
        if has_bias:
            mm.set_bias(bias)
        mm.iterate_all(c)
        mm.end()

    inputs = to_nz(stored_a) if nz_a else stored_a, to_nz(stored_b) if nz_b else stored_b
    run(body, *inputs, bias, c, soc=soc)
    a, b, bias = a[:m, :k], b[:k, :n], bias * has_bias
    magnitude = product(np.abs(a), np.abs(b)) + np.abs(bias)
    error = np.abs(c[:, :n] - (product(a, b) + bias))
    assert (error <= (wide is np.float32) * (k + 1) * 2.0**-24 * magnitude).all()
    assert (c[:, n:] == 7).all()


@pytest.mark.parametrize(
    ("soc", "a_type", "b_type", "c_type"),
    [
        (A2, np.float16, np.float16, np.float16),
        (A2, np.float32, np.float32, BF16),
        (A310B, BF16, BF16, np.float16),
        (A310P, np.float16, np.float16, np.float16),
        (A950, E4M3, E5M2, BF16),
        (A950, E5M2, E4M3, np.float32),
    ],
)
def test_a_narrow_result_is_rounded_once(soc, a_type, b_type, c_type):
    a, b = ints(40, 300, dtype=a_type, most=8), ints(300, 24, dtype=b_type, most=8)
    c = np.zeros((40, 24), c_type)
    multiply(a, b, c, tiling(40, 24, 300), soc=soc)
    np.testing.assert_array_equal(c, product(a, b).astype(c_type))


@pytest.mark.parametrize(
    ("soc", "a_type", "c_type", "complaint"),
    [
        (A310P, np.float32, np.float32, "but not float32"),
        (A310P, np.float16, BF16, "gives float32 or float16, not bfloat16"),
        (A2, E4M3, np.float32, "but not float8_e4m3fn"),
        (A2, np.int8, BF16, "not bfloat16"),
        (A310B, np.int8, np.int8, "gives int32 or float16, not int8"),
        (A2, np.float16, np.int32, "not int32"),
    ],
)
def test_a_type_that_the_product_lacks_is_refused(soc, a_type, c_type, complaint):
    def body(a, c):
        matmul(tiling(32, 32, 32), typed(a.dtype), typed(a.dtype), typed(c.dtype))

    error = refused(body, np.zeros(1, a_type), np.zeros(1, c_type), soc=soc)
    assert error.startswith("unsupported")
    assert complaint in error


@pytest.mark.parametrize("trans_b", [False, True])
@pytest.mark.parametrize("nz", [False, True])
def test_int4_is_read_from_packed_bytes(trans_b, nz):
    a, b = ints(37, 150, dtype=np.int8, most=7) - 1, ints(150, 74, dtype=np.int8, most=7)
    c = np.zeros((37, 74), np.int32)

    def body(a, b, c):
        types = (
            typed(asc.int4, GM, NZ if nz else ND),
            typed(asc.int4, GM, NZ if nz else ND, trans_b),
        )
        mm = matmul(tiling(37, 74, 150, (32, 64, 64)), *types, typed(asc.int32))
        mm.set_tensor_a(a)
        mm.set_tensor_b(b.reinterpret_cast(asc.int4), trans_b)
        mm.iterate_all(c)

    packed = [pack4(x) for x in (a, np.ascontiguousarray(b.T if trans_b else b))]
    run(body, *(to_nz(x) if nz else x for x in packed), c)
    np.testing.assert_array_equal(c, product(a, b))
    assert "unsupported" in refused(body, *packed, c, soc=A950)


@pytest.mark.parametrize(("soc", "bits"), [(A2, 11), (A950, 10)])
@pytest.mark.parametrize(("mode", "steps"), [(0, [0, 2, 1, 0]), (1, [1, 2, 1, 0])])
def test_hf32_rounds_the_operands_and_is_faster(soc, bits, mode, steps):
    a, c = np.zeros((64, 64), np.float32), np.zeros((64, 64), np.float32)
    a[0, :4] = 1 + np.array([0.5, 1.5, 0.75, 0.25]) * 2.0**-bits

    def busy_cycles(enable):
        def body(a, b, c):
            mm = matmul(tiling(64, 64, 64), *[typed(asc.float32)] * 3)
            mm.set_hf32(enable, mode)
            mm.set_tensor_a(a)
            mm.set_tensor_b(b)
            mm.iterate_all(c)

        return run(body, a, -np.eye(64, dtype=np.float32), c, soc=soc).pipes["M"]["busy_cycles"]

    exact = busy_cycles(False)
    np.testing.assert_array_equal(c, -a)
    assert busy_cycles(True) < exact
    np.testing.assert_array_equal(c[0, :4], -1 - np.array(steps) * 2.0**-bits)


@pytest.mark.parametrize(("soc", "options"), [mode for mode in MODES if mode[1] != CUBE])
@pytest.mark.parametrize("mdl", [False, True])
def test_inputs_in_the_ub_have_the_single_shape(soc, options, mdl):
    a, b, bias = ints(48, 80), ints(48, 80)[::-1].copy(), ints(48, dtype=np.float32)
    c = np.zeros((48, 48), np.float32)

    def body(a, b, bias, c):
        types = typed(a.dtype, UB), typed(b.dtype, UB, ND, True), None, typed(bias.dtype, UB)
        t = tiling(48, 48, 80, is_bias=1)
        mm = matmul(t, *types, do_multi_data_load=mdl)
        mm.set_org_shape(48, 48, 999)
        local = [
            queued(asc.TPosition.VECIN, x, elements=n)
            for x, n in ((a, 3840), (b, 3840), (bias, 48))
        ]
        mm.set_tensor_a(local[0])
        mm.set_tensor_b(local[1], True)
        mm.set_bias(local[2])
        while mm.Iterate():
            mm.get_tensor_c(c)
        asc.duplicate(local[0], 0, 3840)

    run(body, a, b, bias, c, soc=soc, **options)
    np.testing.assert_array_equal(c, product(a, b.T) + bias)


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("through_ub", [False, True])
def test_each_vector_core_has_its_own_buffers_in_l1(soc, through_ub):
    a, b, c = ints(2, 48, 64), ints(64, 48), np.zeros((2, 48, 48), np.float32)

    def body(a, b, c):
        mm = matmul(tiling(48, 48, 64), typed(a.dtype, L1, NZ), typed(b.dtype, L1, NZ))
        mine, tiles = asc.get_block_idx(), asc.TBuf(L1)
        asc.TPipe().init_buffer(tiles, 2 * 2 * 48 * 64)
        tile_a, tile_b, source = (
            tiles.get(a.dtype),
            tiles.get(a.dtype)[48 * 64 :],
            a[mine * 48 * 64 :],
        )
        if through_ub:
            source = queued(asc.TPosition.VECIN, source, elements=48 * 64)
        asc.data_copy(tile_a, source, asc.Nd2NzParams(1, 48, 64, 0, 64, 48, 1, 0))
        asc.data_copy(tile_b, b, 48 * 64)
        mm.set_tensor_a(tile_a)
        mm.set_tensor_b(tile_b)
        mm.iterate_all(c[mine * 48 * 48 :])

    run(body, a, to_nz(b), c, soc=soc, kernel_type=KernelType.MIX_AIC_1_2)
    np.testing.assert_array_equal(c, product(a, b))


def test_the_950_takes_its_bias_from_l1():
    a, b, bias, c = ints(32, 32), ints(32, 64), ints(64, dtype=BF16), np.zeros((32, 64), np.float32)

    def body(a, b, bias, c):
        mm = matmul(tiling(32, 64, 32, is_bias=1), None, None, None, typed(bias.dtype, L1))
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.set_bias(queued(L1, bias, elements=64))
        mm.iterate_all(c)

    run(body, a, b, bias, c, soc=A950, **CUBE)
    np.testing.assert_array_equal(c, product(a, b) + bias.astype(np.float32))
    assert "bias in L1" in refused(body, a, b, bias, c, **CUBE)


def test_a_scalar_input_sums_the_other():
    x, columns, rows = ints(70, 70), np.zeros(70, np.float32), np.zeros(70, np.float32)

    def body(x, columns, rows):
        mm = matmul(tiling(1, 70, 70))
        mm.set_tensor_a(2)
        mm.set_tensor_b(x)
        mm.iterate_all(columns)
        mm.init(tiling(70, 1, 70))
        mm.set_tensor_a(x)
        mm.set_tensor_b(scalar=0.5)
        mm.iterate_all(rows)

    run(body, x, columns, rows)
    np.testing.assert_array_equal([columns, rows], [2 * x.sum(0), x.sum(1) / 2])


def test_mdl_copies_less_often_than_norm_and_a_deep_l1_copies_less():
    a, b, c = ints(64, 256), ints(256, 64), np.zeros((64, 64), np.float32)
    deep = {"step_k_a": 8, "step_k_b": 8, "depth_a1": 8, "depth_b1": 8}
    shallow = multiply(a, b, c, tiling(64, 64, 256), **CUBE)
    norm = multiply(a, b, c, tiling(64, 64, 256, **deep), **CUBE)
    mdl = multiply(a, b, c, tiling(64, 64, 256, **deep), config={"do_multi_data_load": 1}, **CUBE)
    # Four blocks of C each read half of A and half of B. M first, B's half stays for two of them.
    assert shallow.path_bytes["GM->L1"] == 2 * (a.nbytes + b.nbytes)
    assert norm.path_bytes["GM->L1"] == 2 * a.nbytes + b.nbytes
    assert mdl.pipes["MTE2"]["busy_cycles"] < norm.pipes["MTE2"]["busy_cycles"]


@pytest.mark.parametrize(
    ("make", "template"),
    [
        (asc.adv.get_normal_config, "norm"),
        (asc.adv.get_mdl_config, "mdl"),
        (asc.adv.get_ib_share_norm_config, "norm"),
        (asc.adv.get_special_mdl_config, "mdl"),
        (lambda: asc.adv.get_basic_config(32, 32, 32), "norm"),
        (lambda: asc.adv.get_special_basic_config(32, 32, 32, 64, 64, 64, 1, 1), "norm"),
        (
            lambda: asc.adv.get_mm_config(
                asc.MatmulConfigMode.CONFIG_MDL, asc.adv.MatmulQuantParams()
            ),
            "mdl",
        ),
        (
            lambda: asc.adv.get_mm_config(asc.adv.MatmulFuncParams(), asc.adv.MatmulBatchParams()),
            "norm",
        ),
    ],
)
def test_each_helper_gives_the_template_of_its_name(make, template):
    a, b, c, config = ints(64, 64), ints(64, 64).T.copy(), np.zeros((64, 64), np.float32), make()
    warns = ["portability"] * (config.do_special_mdl or config.do_ib_share_norm)
    multiply(a, b, c, tiling(64, 64, 64), config={"config": config}, warns=warns, **CUBE)
    assert config.template == template
    np.testing.assert_array_equal(c, product(a, b))


def test_a_static_tiling_needs_none_from_the_host():
    a, b, c = ints(48, 96), ints(96, 80), np.zeros((48, 80), np.float32)

    def body(a, b, c):
        config = asc.adv.get_mm_config(asc.adv.MatmulShapeParams(48, 80, 96, 32, 48, 32))
        static = asc.adv.get_matmul_api_tiling(
            config, typed(a.dtype), typed(b.dtype), typed(c.dtype)
        )
        mm = matmul(None, config=static)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    run(body, a, b, c)
    np.testing.assert_array_equal(c, product(a, b))


@pytest.mark.parametrize(("policy", "triangle"), [(1, np.triu), (2, np.tril)])
def test_a_triangular_policy_skips_the_other_blocks(policy, triangle):
    a, c = ints(96, 96), np.zeros((96, 96), np.float32)

    def body(a, c):
        mm = matmul(
            tiling(96, 96, 96, (48, 32, 32)), None, None, None, None, asc.MatmulPolicy(policy)
        )
        mm.set_tensor_a(a)
        mm.set_tensor_b(a)
        mm.iterate_all(c)

    run(body, a, c)
    np.testing.assert_array_equal(
        c, product(a, a) * np.kron(triangle(np.ones((2, 3))), np.ones((48, 32)))
    )


@pytest.mark.parametrize(("soc", "options"), MODES)
def test_two_objects_take_turns(soc, options):
    a, b = ints(40, 48), ints(48, 48)
    middle, c = np.zeros((40, 48), np.float16), np.zeros((40, 48), np.float32)

    def body(a, b, middle, c):
        half = typed(asc.float16)
        first, second = asc.adv.Matmul(half, half, half), asc.adv.Matmul(half, half, typed(c.dtype))
        tilings = tiling(40, 48, 48), tiling(40, 48, 48, (48, 16, 48))
        asc.adv.REGIST_MATMUL_OBJ(asc.TPipe(), None, first, tilings[0], second, tilings[1])
        for mm, left, result in ((first, a, middle), (second, middle, c)):
            mm.set_tensor_a(left)
            mm.set_tensor_b(b)
            mm.iterate_all(result)
            mm.end()

    run(body, a, b, middle, c, soc=soc, **options)
    np.testing.assert_array_equal(c, product(product(a, b), b))


def test_messages_cost_time():
    a, c = ints(64, 64), np.zeros((64, 64), np.float32)
    mixed, direct = (multiply(a, a, c, tiling(64, 64, 64), **options) for options in ({}, CUBE))
    assert mixed.cycles > direct.cycles + 800  # to write a message, and to read it


@pytest.mark.parametrize("soc", [A2, A950])
def test_two_vector_cores_keep_their_sums_apart_in_every_round(soc):
    """More blocks than cores, each vector core with a tiling of its own and A in L1."""
    a, b, c = ints(68, 32, 64), ints(64, 32), np.zeros((68, 32, 32), np.float32)

    def body(a, b, c):
        mine = int(asc.get_block_idx())
        t = tiling(32, 32, 64, (32, 32, 16 << mine % 2))
        mm, tile = matmul(t, typed(a.dtype, L1, NZ), do_multi_data_load=True), asc.TBuf(L1)
        asc.TPipe().init_buffer(tile, 32 * 32 * 2)
        for start in (0, 32):
            as_nz = asc.Nd2NzParams(1, 32, 32, 0, 64, 32, 1, 0)
            asc.data_copy(tile.get(a.dtype), a[mine * 2048 + start :], as_nz)
            mm.SetOrgShape(32, 32, 32, 64, 32)
            mm.SetSingleShape(32, 32, 32)
            mm.SetTensorA(tile.get(a.dtype))
            mm.SetTensorB(b[start * 32 :])
            mm.Iterate(start != 0)
        mm.GetTensorC(c[mine * 1024 :])

    options = {"soc": soc, "blocks": 34, "kernel_type": KernelType.MIX_AIC_1_2}
    cycles = run(body, a, b, c, **options).cycles
    np.testing.assert_array_equal(c, product(a, b))
    assert run(body, a, b, c, timing_only=True, **options).cycles == cycles
