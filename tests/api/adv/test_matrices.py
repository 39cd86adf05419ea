"""The calls of `asc.adv` on matrices, against NumPy. The bench runs without auto_sync and allows
no warning, so each test also shows the lowering free of races and of reads of undefined bytes."""

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import KernelError, asc
from ascendsim.api.adv import sizes
from tests.api.vector.bench import A2, A950, assert_same, result, run

RNG = np.random.default_rng(0)
adv = asc.adv
seeded = settings(max_examples=25, derandomize=True, deadline=None)
both_types = pytest.mark.parametrize("dtype", ["f4", "f2"])


def normal(shape, dtype="f4"):
    return RNG.normal(size=shape).astype(dtype)


def blank(shape, dtype="f4"):
    return np.zeros(shape, dtype)


def assert_close(actual, expected):
    tolerance = {2: 4e-3, 4: 2e-5}[actual.itemsize]
    expected = np.broadcast_to(expected, actual.shape)
    np.testing.assert_allclose(actual.astype("f8"), expected, rtol=tolerance, atol=tolerance)


def padded(x, value=99):
    return np.pad(x, [(0, 0), (0, -x.shape[1] % (32 // x.itemsize))], constant_values=value)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))


def faster_gelu_v2(x):
    parabola = -0.1444 * (np.minimum(np.abs(0.7071 * x), 1.769) - 1.769) ** 2 + 0.5
    return x * (np.sign(x) * parabola + 0.5)


ELEMENTWISE = {
    "sigmoid": (lambda y, a, b: adv.sigmoid(y, a), lambda a, b: sigmoid(a)),
    "silu": (lambda y, a, b: adv.silu(y, a), lambda a, b: a * sigmoid(a)),
    "swish": (lambda y, a, b: adv.swish(y, a, 2), lambda a, b: a * sigmoid(2 * a)),
    "gelu": (lambda y, a, b: adv.gelu(y, a), lambda a, b: gelu(a)),
    "faster": (lambda y, a, b: adv.faster_gelu(y, a), lambda a, b: a * sigmoid(1.702 * a)),
    "faster_v2": (lambda y, a, b: adv.faster_gelu_v2(y, a), lambda a, b: faster_gelu_v2(a)),
    "geglu": (adv.geglu, lambda a, b: a * gelu(b)),
    "reglu": (adv.reglu, lambda a, b: a * np.maximum(b, 0)),
    "fmod": (adv.fmod, np.fmod),
    "log2": (lambda y, a, b: adv.log2(y, b), lambda a, b: np.log2(b)),
    "log10": (lambda y, a, b: adv.log10(y, b), lambda a, b: np.log10(b)),
    "clamp_max": (lambda y, a, b: adv.clamp_max(y, a, 0.5), lambda a, b: np.minimum(a, 0.5)),
    "clamp_min": (lambda y, a, b: adv.clamp_min(y, a, 0.5), lambda a, b: np.maximum(a, 0.5)),
    "cube": (lambda y, a, b: adv.power(y, a, 3), lambda a, b: a**3),
    "two_to": (lambda y, a, b: adv.power(y, 2, a), lambda a, b: 2**a),
}


@both_types
@pytest.mark.parametrize("name", ELEMENTWISE)
def test_elementwise_functions(name, dtype):
    call, exact = ELEMENTWISE[name]
    a, b = normal(300, dtype), (np.abs(normal(300)) + 0.25).astype(dtype)
    b = -b * np.sign(a[::-1]) if name.endswith("glu") else b
    assert_close(result(call, a * 0, a, b), exact(a.astype("f8"), b.astype("f8")))


def test_silu_needs_no_work_space():
    x = normal(192 * 1024 // 8)
    assert_close(result(adv.silu, x * 0, x), x * sigmoid(x))


def standardised(x, axis=-1, epsilon=1e-3):
    x = x.astype("f8")
    mean, variance = x.mean(axis, keepdims=True), x.var(axis, keepdims=True)
    return (x - mean) / np.sqrt(variance + epsilon), mean.ravel(), variance.ravel()


@seeded
@given(st.integers(1, 20), st.integers(2, 300), st.sampled_from(["f4", "f2"]), st.booleans())
def test_layernorm_stays_within_the_work_space_that_the_host_is_told(rows, columns, dtype, least):
    x, gamma, beta = normal((rows, columns), dtype), normal(columns, dtype), normal(columns, dtype)
    wide = padded(x)
    work = blank(sizes.of_rows(rows, wide.shape[1], x.itemsize, 2)[least], "u1")
    tiling = adv.LayerNormTiling(1, rows, wide.shape[1], columns)
    arrays = wide * 0, blank(rows, dtype), blank(rows, dtype), wide, gamma, beta, work
    (y, mean, variance, *_), report = run(
        lambda *t: adv.layernorm(*t[:-1], 1e-3, tiling, t[-1]), *arrays, returned=3
    )
    standard, *moments = standardised(x)
    assert_close(y[:, :columns], standard * gamma + beta)
    assert_close(np.stack([mean, variance]), np.stack(moments))
    assert report.buffers["UB"]["used_bytes"] <= sum(-(-each.nbytes // 32) * 32 for each in arrays)


@both_types
def test_deepnorm_in_place(dtype):
    x, gx, gamma, beta = (normal(shape, dtype) for shape in ((6, 96), (6, 96), 96, 96))
    tiling = adv.DeepNormTiling(2, 3, 96, 96)
    y = result(
        lambda x, m, v, gx, b, g: adv.deepnorm(x, m, v, x, gx, b, g, 0.5, 1e-3, tiling),
        *(x, blank(6, dtype), blank(6, dtype), gx, beta, gamma),
    )
    assert_close(y, standardised(x.astype("f8") * 0.5 + gx)[0] * gamma + beta)


def test_layernorm_with_rstd_and_normalize_agree():
    x, gamma, beta, para = normal((5, 72)), normal(72), normal(72), adv.LayerNormPara(5, 72, 72)
    standard, mean, variance = standardised(x)
    tiling, no_beta = adv.LayerNormSeparateTiling(), adv.NormalizeConfig(is_no_beta=True)
    (y, _, rstd, *_), _ = run(
        lambda *t: adv.layernorm_rstd(*t, 1e-3, para, tiling),
        *(x * 0, blank(5), blank(5), x, gamma, beta),
    )
    assert_close(y, standard * gamma + beta)
    assert_close(rstd, (variance + 1e-3) ** -0.5)
    arrays = x * 0, blank(5), mean.astype("f4"), variance.astype("f4"), x, gamma
    y = result(lambda *t: adv.normalize(*t, None, 1e-3, para, config=no_beta), *arrays)
    assert_close(y, standard * gamma)


@both_types
def test_layernorm_gradients(dtype):
    x, dy, gamma = normal((7, 80), dtype), normal((7, 80), dtype), normal(80, dtype)
    standard, mean, variance = standardised(x)
    moments = variance.astype(dtype), mean.astype(dtype)
    tiling = adv.LayerNormGradTiling(0, 1, 7, 80, 80)
    (dx, kept, *_), _ = run(
        lambda *t: adv.layernorm_grad(*t, 1e-3, tiling), x * 0, x * 0, dy, x, *moments, gamma
    )
    g = dy.astype("f8") * gamma
    centred = g - g.mean(1, keepdims=True) - standard * (g * standard).mean(1, keepdims=True)
    assert_close(dx, centred / np.sqrt(variance + 1e-3)[:, None])
    assert_close(kept, standard)
    sums = adv.LayerNormGradBetaTiling(0, 1, 7, 80, 80)
    (d_gamma, d_beta, *_), _ = run(
        lambda *t: adv.layernorm_grad_beta(*t, sums), gamma * 0, gamma * 0, kept, dy
    )
    assert_close(d_gamma, (dy.astype("f8") * kept).sum(0))
    assert_close(d_beta, dy.astype("f8").sum(0))


@both_types
def test_batchnorm_and_groupnorm(dtype):
    x, gamma, beta = normal((6, 160), dtype), normal((6, 1), dtype), normal((6, 1), dtype)
    y = result(
        lambda *t: adv.batchnorm(*t, 1e-3, adv.BatchNormTiling(6, 160)),
        *(x * 0, blank(160, dtype), blank(160, dtype), x, gamma, beta),
    )
    assert_close(y, standardised(x, 0)[0] * gamma + beta)
    y = result(
        lambda *t: adv.groupnorm(*t, 1e-3, adv.GroupNormTiling(2, 6, 80, 3, 2)),
        *(blank((2, 6, 80), dtype), blank(6, dtype), blank(6, dtype), x, gamma, beta),
    )
    assert_close(y, standardised(x)[0].reshape(2, 6, 80) * gamma + beta)


def test_welford_over_tiles_gives_the_mean_and_variance_of_all():
    x = normal(3 * 64 + 24)

    def body(mean, variance, means, squares, x):
        for tile in range(4):
            para = adv.WelfordUpdateParam(1, 64, min(64, 216 - 64 * tile), 1 / (tile + 1))
            adv.welford_update(means, squares, means, squares, x[64 * tile :], para)
        para = adv.WelfordFinalizePara(4, 64, 4, 24, 3, 40, 1 / 64, 1 / 216)
        adv.welford_finalize(mean, variance, means, squares, para)

    (mean, variance, *_), _ = run(body, blank(1), blank(1), blank(64), blank(64), x)
    assert_close(np.hstack([mean, variance]), [x.mean(), x.var()])


@both_types
def test_the_kin_of_softmax(dtype):
    x, dy, block = normal((5, 96), dtype), normal((5, 96), dtype), 32 // np.dtype(dtype).itemsize
    tiling, stat = adv.SoftmaxTiling(src_m=5, src_k=96), blank((5, block), dtype)
    grown = np.exp(x.astype("f8"))
    share = grown / grown.sum(1, keepdims=True)
    y = result(lambda *t: adv.log_softmax(*t, tiling), x * 0, stat, stat, x)
    assert_close(y, np.log10(share))
    y = result(lambda *t: adv.simple_softmax(*t, tiling), x * 0, stat + 2, stat + 1, x)
    assert_close(y, grown / np.e / 2)
    total = (x.astype("f8") * dy).sum(1, keepdims=True)
    assert_close(result(lambda *t: adv.softmax_grad_front(*t, tiling), stat, dy, x), total)
    y = result(lambda x, dy: adv.softmax_grad(x, dy, x, tiling), x, dy)
    assert_close(y, (dy - total) * x)
    (y, _, _, _, earlier), _ = run(
        lambda y, s, m, x, e: adv.softmax_flash(y, s, m, x, e, s, m, tiling, is_update=True),
        *(x * 0, stat + 7, stat, x, stat),
    )
    assert_close(y, grown / (grown.sum(1, keepdims=True) + 7))
    assert_close(earlier, 7 / (grown.sum(1, keepdims=True) + 7))


def test_flash_v3_of_equal_scores_has_their_mean_and_a_flat_result():
    x, stat, params = np.full((8, 512), 3, "f2"), blank((8, 8)), adv.SoftMaxParams(8, 512, 8, 512)
    (y, mean, total, *_), _ = run(
        lambda y, a, s, m, x, e: adv.softmax_flash_v3(
            y, a, s, m, x, e, a, s, m, adv.SoftmaxTiling(), params
        ),
        *(x * 0, stat, stat, stat, x, blank((8, 16), "f2")),
    )
    assert_close(y, 1)
    assert_close(mean, 3)
    assert_close(total, 512)


def test_adjust_softmax_res_fills_the_rows_with_that_maximum():
    x, largest, found = normal((3, 16)), np.repeat(np.float32([[2], [1], [3]]), 8, 1), []
    info = adv.SoftMaxShapeInfo(3, 16, 3, 16)

    def body(x, largest):
        found.extend(adv.adjust_softmax_res(x, largest, bits, 7, info) for bits in (0x3F800000, 0))

    assert_same(result(body, x, largest), np.where(largest[:, :1] == 1, 7, x))
    assert found == [True, False]


@seeded
@given(
    st.integers(1, 40),
    st.integers(1, 200),
    st.sampled_from(["sum", "mean", "max", "min", "prod"]),
    st.integers(0, 1),
    st.booleans(),
)
def test_reductions_by_pattern(rows, columns, name, axis, reuses):
    x, call = 1 + normal((rows, columns)) / 8, getattr(adv, f"reduce_{name}")
    pattern = adv.ReducePattern.AR if axis else adv.ReducePattern.RA
    expected = getattr(x.astype("f8"), name)(axis)
    (y, after), _ = run(
        lambda y, x: call(y, x, (rows, columns), pattern=pattern, is_reuse_source=reuses),
        *(blank(expected.shape), padded(x)),
    )
    assert_close(y, expected)
    assert reuses or (after == padded(x)).all()


@pytest.mark.parametrize("name", ["any", "all"])
def test_any_and_all_of_bytes(name):
    x, call = (RNG.random((9, 3)) < 0.5).astype("u1"), getattr(adv, f"reduce_{name}")
    y = result(lambda y, x: call(y, x, (9, 3)), blank(9, "u1"), padded(x))
    assert_same(y, getattr(x, name)(1))


@both_types
def test_sum_mean_and_cumsum(dtype):
    x, params = RNG.integers(-3, 4, (19, 144)).astype(dtype), adv.SumParams(19, 144, 141)
    assert_same(result(lambda *t: adv.sum(*t, params), blank(19, dtype), x), x[:, :141].sum(1))
    assert_close(result(lambda *t: adv.mean(*t, params), blank(19, dtype), x), x[:, :141].mean(1))
    for axis in range(2):
        config, info = adv.CumSumConfig(axis, output_last_row=True), adv.CumSumInfo(19, 144)
        (y, last, _), _ = run(
            lambda *t, c=config, i=info: adv.cumsum(*t, i, config=c), x * 0, x[0], x
        )
        np.testing.assert_array_equal(y, x.cumsum(axis))
        np.testing.assert_array_equal(last, y[-1])


def test_a_sum_of_xors_saturates():
    a, b = np.int16([5, 30000, 30000] + [0] * 13), np.int16([3] + [0] * 15)
    assert result(lambda *t: adv.reduce_xor_sum(*t, 1), blank(1, "i2"), a, b) == 6
    assert result(adv.reduce_xor_sum, blank(1, "i2"), a, b) == 32767


@seeded
@given(st.integers(1, 70), st.integers(1, 150), st.sampled_from(["f4", "f2", "i1"]), st.booleans())
def test_broadcast(rows, columns, dtype, down):
    columns = columns // 32 * 32 + 32 if down else columns
    x = RNG.integers(-99, 99, (1, columns) if down else (rows, 1)).astype(dtype)
    y = result(
        lambda *t: adv.broadcast(*t, (rows, columns), x.shape), blank((rows, columns), dtype), x
    )
    assert_same(y, np.broadcast_to(x, y.shape))


def test_broadcast_refuses_what_it_cannot_make():
    with pytest.raises(KernelError, match="cannot make the shape"):
        run(lambda *t: adv.broadcast(*t, (4, 8), (2, 8)), blank(32), blank(16))
    with pytest.raises(KernelError, match="multiple of 8 elements"):
        run(lambda *t: adv.broadcast(*t, (4, 3), (1, 3)), blank(12), blank(3))


@pytest.mark.parametrize(("dtype", "count"), [("f4", 5), ("f2", 300), ("i4", 1000), ("i2", 17)])
def test_arange(dtype, count):
    assert_same(
        result(lambda y: adv.arange(y, -4, 3, count), blank(count, dtype)), np.arange(count) * 3 - 4
    )


@both_types
@pytest.mark.parametrize("left", [0, 2])
def test_pad_adds_on_both_sides_and_unpad_drops_on_the_right(dtype, left):
    x, right = normal((16, 27), dtype), 5 - left
    y = result(
        lambda *t: adv.pad(*t, adv.PadParams(left, right, 7), adv.PadTiling(16, 27, 27)),
        *(blank((16, 32), dtype), x),
    )
    assert_same(y, np.pad(x, [(0, 0), (left, right)], constant_values=7))
    back = result(
        lambda *t: adv.unpad(*t, adv.UnPadParams(left, 5), adv.UnPadTiling(16, 32)),
        *(x * 0, y),
        warns=["portability"] if left else [],
    )
    assert_same(back, y[:, :27])


def nz(x):
    return x.reshape(*x.shape[:-1], -1, 16).swapaxes(-2, -3)


@both_types
@pytest.mark.parametrize("scene", range(1, 8))
def test_transposes(scene, dtype):
    x = normal((2, 16, 16, 32), dtype)[: 1 + (dtype == "f2")]
    joined = x.swapaxes(1, 2).reshape(len(x), 16, -1)
    src, expected = [
        (nz(x), x.swapaxes(1, 2)),
        (nz(x), nz(x.swapaxes(1, 2))),
        (nz(joined), nz(x)),
        (nz(joined), x),
        (nz(x), joined),
        (nz(x), nz(joined)),
        (x[0, 0], x[0, 0].T),
    ][scene - 1]
    tiling = adv.ConfusionTransposeTiling(*(src.shape if scene == 7 else x.shape))
    y = result(lambda *t: adv.transpose(*t, asc.TransposeType(scene), tiling), expected * 0, src)
    assert_same(y, expected)


@pytest.mark.parametrize("name", ["NDC1HWC0", "FRACTAL_Z_3D"])
def test_trans_data_there_and_back(name):
    x, plain, cube = normal((3, 20, 2, 21), "f2"), asc.DataFormat.NCDHW, asc.DataFormat[name]
    is_fractal = name == "FRACTAL_Z_3D"
    full = np.pad(x, [(0, 13 * is_fractal), (0, 12), (0, 0), (0, 0)]).reshape(-1, 2, 16, 2, 21)
    expected = full.transpose((3, 1, 4, 0, 2) if is_fractal else (0, 3, 1, 4, 2))
    planes, shape = padded(x.reshape(-1, 21)), (3, 20, 2, 3, 7)
    y = result(lambda *t: adv.trans_data(*t, shape, plain, cube), expected + 1, planes)
    assert_same(y, expected)
    back = result(lambda *t: adv.trans_data(*t, shape, cube, plain), planes * 0, y)
    assert_same(back[:, :21], planes[:, :21])


@both_types
@pytest.mark.parametrize("mask_type", ["u1", "i2", "u4"])
def test_select_by_a_mask_with_longer_rows(dtype, mask_type):
    x, mask = normal((5, 48), dtype), RNG.integers(0, 3, (5, 64)).astype(mask_type)
    info, is_set = adv.MaskShapeInfo(5, 48, 64), mask[:, :48] != 0
    y = result(lambda x, mask: adv.select(x, x, 7, mask, info), x, mask)
    assert_same(y, np.where(is_set, 7, x))
    y = result(lambda x, mask: adv.select(x, 7, x, mask, info), x, mask)
    assert_same(y, np.where(is_set, x, 7))


@pytest.mark.parametrize("mask_columns", [48, 64, 6, 32])
def test_drop_out_by_bytes_and_by_bits(mask_columns):
    x, keep = normal((9, 48)), RNG.integers(0, 2, (9, 256)).astype("u1")
    mask = (keep if mask_columns >= 48 else np.packbits(keep, 1, "little"))[:, :mask_columns]
    info = adv.MaskShapeInfo(9, 48, mask_columns)
    y = result(lambda *t: adv.drop_out(*t, 0.5, info), x * 0, x, mask)
    assert_close(y, x * keep[:, :48] * 2)


def test_quant_for_each_channel():
    x, scale, offset = (RNG.integers(-8, 8, shape).astype("f4") for shape in ((3, 64), 64, 64))
    assert_same(result(adv.quant, blank((3, 64), "i1"), x, scale, offset), x * scale + offset)


@pytest.mark.parametrize(
    ("dtype", "scale_type"), [("f4", "f4"), ("f2", "u8"), (ml_dtypes.bfloat16,) * 2]
)
def test_dequant_pads_the_rows_of_its_result(dtype, scale_type):
    x, scale = RNG.integers(-8, 8, (3, 24)).astype("i4"), RNG.integers(1, 8, 20).astype("f4")
    words = (
        scale.view("u4").astype("u8") | 1 << 46 if scale_type == "u8" else scale.astype(scale_type)
    )
    y = result(
        lambda *t: adv.dequant(*t, adv.DequantParams(3, 24, 20)),
        padded(blank((3, 24), dtype)),
        x,
        words,
    )
    assert_same(y[:, :20], x[:, :20] * scale)


@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize("groups", [1, 2])
def test_antiquant_in_groups(is_transposed, groups):
    x = RNG.integers(-9, 9, (64, 32)).astype("i1")
    offset, scale = (RNG.integers(1, 9, (groups, 32)).astype("f2") for _ in range(2))
    expected = (x + offset.repeat(64 // groups, 0)) * scale.repeat(64 // groups, 0)
    arrays = [each.T if is_transposed else each for each in (expected, x, offset, scale)]

    def body(y, x, offset, scale):
        adv.antiquant(y, x, scale, 64, offset=offset, is_transpose=is_transposed)

    assert_same(result(body, arrays[0] * 0, *arrays[1:]), arrays[0])


@pytest.mark.parametrize("soc", [A2, A950])
@both_types
@pytest.mark.parametrize(("inner", "is_small"), [(32, True), (32, False), (160, False)])
@pytest.mark.parametrize("is_largest", [True, False])
def test_topk(soc, dtype, inner, is_small, is_largest):
    x, k, mode = normal((3, inner), dtype), 5, adv.TopKMode(is_small)
    blanks = (blank((3, k), each) for each in (dtype, "i4"))
    info = adv.TopKInfo(3, inner, inner)

    def body(values, indices, x):
        arguments = values, indices, x, None, None, k, adv.TopkTiling(), info
        adv.topk(*arguments, is_largest=is_largest, mode=mode)

    (values, indices, _), _ = run(body, *(b if is_small else padded(b) for b in blanks), x, soc=soc)
    order = np.argsort(-x if is_largest else x, kind="stable")[:, :k]
    assert_same(indices[:, :k], order)
    assert_same(values[:, :k], np.take_along_axis(x, order, 1))
