"""`asc.adv`. The bench runs without auto_sync, so each test also shows the lowering race-free."""

import math

import ml_dtypes
import numpy as np
import pytest

from ascendsim import KernelError, asc
from tests.api.vector.bench import A2, A950, assert_same, barrier, result, run
from tests.support import ub

RNG = np.random.default_rng(0)
CHIPS = [A2, A950, "Ascend310P3"]
adv = asc.adv


def digamma(x, step=1e-6):
    return (math.lgamma(x + step) - math.lgamma(x - step)) / (2 * step)


FUNCTIONS = {
    "acos": (math.acos, -1, 1),
    "acosh": (math.acosh, 1, 6e4),
    "asin": (math.asin, -1, 1),
    "asinh": (math.asinh, -6e4, 6e4),
    "atan": (math.atan, -6e4, 6e4),
    "atanh": (math.atanh, -0.999, 0.999),
    "ceil": (math.ceil, -99, 99),
    "cos": (math.cos, -6e4, 6e4),
    "cosh": (math.cosh, -11, 11),
    "digamma": (digamma, -0.95, 99),
    "erf": (math.erf, -99, 99),
    "erfc": (math.erfc, -99, 99),
    "floor": (math.floor, -99, 99),
    "frac": (lambda x: math.modf(x)[0], -99, 99),
    "lgamma": (math.lgamma, -0.95, 999),
    "log": (math.log, 1e-3, 6e4),
    "round": (round, -99, 99),
    "sign": (np.sign, -99, 99),
    "sin": (math.sin, -6e4, 6e4),
    "sinh": (math.sinh, -11, 11),
    "tan": (math.tan, -99, 99),
    "tanh": (math.tanh, -99, 99),
    "trunc": (math.trunc, -99, 99),
}


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize(
    ("soc", "dtype", "tolerance"),
    [(A2, "f4", 5e-6), (A2, "f2", 1e-3), (A950, "f4", 5e-6), ("Ascend310P3", "f4", 5e-6)],
)
def test_functions_over_their_domain(name, soc, dtype, tolerance):
    function, low, high = FUNCTIONS[name]
    x = np.sinh(np.linspace(np.arcsinh(low), np.arcsinh(high), 300)).clip(low, high).astype(dtype)
    actual = result(lambda y, x: getattr(adv, name)(y, x), x * 0, x, soc=soc)
    expected = [function(float(value)) for value in x]
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("tanh", [np.inf, -np.inf, 0, np.nan], [1, -1, 0, np.nan]),
        ("erf", [np.inf, -np.inf, 0, 1e-20, np.nan], [1, -1, 0, 1.1283792e-20, np.nan]),
        ("erfc", [np.inf, -np.inf, 5], [0, 2, math.erfc(5)]),
        ("atan", [np.inf, 0], [math.pi / 2, 0]),
        ("asin", [2], [np.nan]),
        ("asinh", [1e30], [math.asinh(1e30)]),
        ("cosh", [89], [math.cosh(89)]),
        ("lgamma", [0, -3, -2.5, 1e20], [np.inf, np.inf, math.lgamma(-2.5), math.lgamma(1e20)]),
        ("digamma", [-2, -2.25], [np.nan, digamma(-2.25)]),
        ("round", [2.5, 3.5, 1e20], [2, 4, 1e20]),
    ],
)
def test_edges(name, x, expected):
    actual = result(getattr(adv, name), np.float32(x), np.float32(x))
    np.testing.assert_allclose(actual, expected, rtol=2e-5)


@pytest.mark.parametrize("terms", [0, 1, 10])
def test_exp_with_a_taylor_series_for_the_fraction(terms):
    x = np.linspace(-9, 9, 100, dtype=np.float32)
    actual = result(lambda y, x: adv.exp(y, x, 100, terms), x, x)
    expected = np.exp(np.floor(x)) * (1 + x % 1) if terms == 1 else np.exp(x)
    np.testing.assert_allclose(actual, expected, rtol=1e-6)


def test_functions_of_two_operands():
    def of(function, a, b):
        return result(lambda d, a, b: function(d, a, b), a * 0, a, b)

    a, b = np.float32([2, -2, -2, -2, 0, 0, 1, 9]), np.float32([10, 3, 2, 0.5, 0, 2, np.inf, -0.5])
    np.testing.assert_allclose(
        of(adv.power, a, b), [1024, -8, 4, np.nan, 1, 0, 1, 1 / 3], rtol=1e-6
    )
    assert_same(of(adv.power, np.int32([3, -2, 7]), np.int32([19, 5, 0])), [3**19, -32, 1])
    i, j = RNG.integers(-(2**15), 2**15, (2, 200), np.int16)
    assert_same(of(adv.xor, i, j), i ^ j)
    x, y = RNG.standard_normal((2, 200), np.float32)
    np.testing.assert_allclose(of(adv.swiglu, x, y), x * y / (1 + np.exp(-y)), rtol=1e-6)


@pytest.mark.parametrize(
    ("soc", "dtype"),
    [(soc, "int32") for soc in ("Ascend910B1", "Ascend310P3")]
    + [("Ascend950PR", name) for name in ("int8", "uint8", "int16", "uint16", "uint32")],
)
def test_whole_powers(soc, dtype):
    """A negative exponent gives 1 / x ** n cut toward zero, and 0 for a base of 0."""
    limits = np.iinfo(dtype)
    pairs = [(x, n) for x in (-3, -2, -1, 0, 1, 2, 3) for n in range(-3, 5)]
    pairs += [(x, n) for x in (-1, 0, 1) for n in (limits.min, limits.min + 1, limits.max)]
    pairs += [(limits.min, 1), (limits.max, 1), (limits.max, -1)] + [(7, 13)] * ("310P" not in soc)
    pairs = [pair for pair in pairs if min(pair) >= limits.min]
    exact = [pow(x, n, 2**32) if n >= 0 else x ** (n % 2) * (abs(x) == 1) for x, n in pairs]
    a, b = np.array(pairs, dtype).T
    assert_same(result(lambda d, a, b: adv.power(d, a, b), a * 0, a, b, soc=soc), exact)


def test_the_950_has_more_types():
    def of(function, *arrays):
        count = len(arrays[0])
        return result(lambda d, *x: function(d, *x, count), arrays[0], *arrays, soc="Ascend950PR")

    longs = np.int64([-(2**40), -1, 1, 2, 2**40] * 20)
    assert_same(of(adv.sign, longs), np.sign(longs))
    assert_same(of(asc.reciprocal, longs), [0, -1, 1, 0, 0] * 20)
    assert_same(of(lambda d, x, n: asc.adds(d, x, 100, n), np.int8([-7, 28])), [93, -128])
    assert of(asc.bitwise_not, np.float32([1])).view(np.uint32) == 0xC07FFFFF
    assert_same(of(adv.power, *np.array([[2, 9], [10, 0.5]], ml_dtypes.bfloat16)), [1024, 3])


def test_axpy_computes_halves_in_float():
    y, x = np.float16([-1]), np.float16([1 + 2**-10])
    assert result(lambda y, x: adv.axpy(y, x, 1 - 2**-10), y, x) == -(2**-20)


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_quant_scales_in_half(soc, dtype):
    x, work = RNG.uniform(-80, 80, 700).astype(dtype), np.zeros(512, np.uint8)
    actual = result(
        lambda d, x, w: adv.quant(d, x, 2.0, 0.9, 700, w), np.zeros(700, "i1"), x, work, soc=soc
    )
    assert_same(actual, np.rint(x.astype(np.float16) * 2 + np.float16(0.9)).clip(-128, 127))


def test_quant_takes_its_count_from_a_config():
    def body(d, x):
        adv.quant(d, x, 1.0, 0.0, config=adv.QuantConfig(calc_count=32))

    assert result(body, np.zeros(64, np.int8), np.ones(64, np.float16)).sum() == 32


def test_a_function_costs_its_instructions_and_more_in_small_pieces(a2):
    def cycles(work_bytes, **options):
        x, work = np.zeros(4096, np.float32), np.zeros(work_bytes, np.uint8)
        _, report = run(
            lambda y, x, work: adv.tanh(y, x, 4096, work), x, x, work, returned=1, **options
        )
        return report.pipes["V"]["busy_cycles"]

    classes = ["simple", "simple", "mul", "exp", "add", "add", "div"]
    fixed = sum(a2.vector.call_cycles[name] for name in classes)
    repeats = sum(a2.vector.repeat_cycles[name][1] for name in classes) * 64
    assert cycles(32768) == cycles(32768, timing_only=True) == repeats + fixed
    assert cycles(4096) == repeats + 4 * fixed  # dst holds one of its two buffers


def test_a_full_ub_leaves_no_work_space():
    def body(x):
        asc.TPipe().init_buffer(asc.TBuf(asc.TPosition.VECCALC), 192 * 1024)
        adv.tanh(x, x)

    with pytest.raises(KernelError, match=r"capacity: adv\.tanh needs 256 bytes of work space"):
        run(body, np.zeros(8, np.float32))


def test_a_temporary_buffer_on_top_of_an_operand_is_a_warning():
    x = np.zeros(256, np.float32)
    run(lambda y, x: adv.tanh(y, x, 256, x), x, x, returned=1, warns=["overlap"])


def test_data_left_in_the_temporary_buffer_is_not_to_be_trusted():
    def body(y, x):
        work = ub(asc.float32, 4096, 256)
        adv.tanh(y, x, 8, work)
        barrier()
        asc.abs(y, work, 8)

    run(body, np.ones(8, np.float32), np.ones(8, np.float32), warns=["uninitialised"])


def softmax_of(x):
    shifted = np.exp(x.astype(float) - x.max(axis=1, keepdims=True))
    return shifted / shifted.sum(axis=1, keepdims=True), shifted.sum(axis=1)


def shape_of(*shapes):
    return asc.ShapeInfo(*(asc.array(asc.int32, list(shape)) for shape in shapes))


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(
    ("m", "k", "valid", "is_nz"),
    [(37, 16, 16, 0), (2, 1008, 1001, 0), (19, 144, 130, 0), (16, 80, 80, 1)],
)
def test_softmax(soc, dtype, m, k, valid, is_nz):
    x = RNG.uniform(-5, 5, (m, k)).astype(dtype)
    x[:, valid:] = 9
    blocks = np.zeros((m, 32 // x.itemsize), dtype)

    def body(x, sums, maxima):
        x.set_shape_info(shape_of((m, k), (m, valid)))
        adv.softmax(x, sums, maxima, x, adv.SoftmaxTiling(), data_format_nz=is_nz)

    given = x.reshape(m, -1, 16).swapaxes(0, 1) if is_nz else x
    (y, sums, maxima), _ = run(body, given, blocks, blocks, soc=soc)
    y = y.swapaxes(0, 1).reshape(m, k) if is_nz else y
    (expected, total), tolerance = softmax_of(x[:, :valid]), np.finfo(dtype).eps * 9
    np.testing.assert_allclose(y[:, :valid], expected, rtol=tolerance, atol=1e-7)
    np.testing.assert_allclose(sums, total[:, None] + blocks, rtol=tolerance)
    assert_same(maxima, x[:, :valid].max(axis=1, keepdims=True) + blocks)


@pytest.mark.parametrize(
    ("dtype", "state", "width"),
    [("f4", "f4", 8), ("f2", "f4", 8), ("f2", "f2", 16), ("f2", "f2", 1)],
)
def test_two_tiles_of_an_online_softmax_make_the_whole(dtype, state, width):
    x = RNG.uniform(-5, 5, (2, 20, 96)).astype(dtype)
    config = adv.SoftmaxConfig(mode=asc.SoftmaxMode(width == 1))

    def body(x, sums, maxima, factors, tile_maxima):
        for tile in range(2):
            part, shape = x[tile * 20 * 96], adv.SoftMaxShapeInfo(20, 96, 20, 96)
            tensors = part, sums, maxima, part, factors, sums, maxima
            adv.softmax_flash_v2(
                *tensors, adv.SoftmaxTiling(), shape, None, tile_maxima, tile == 1, config=config
            )

    states, warns = [np.zeros((20, width), state)] * 4, ["portability"] * (width > 1)
    (y, sums, _, factors, tile_maxima), _ = run(body, x, *states, warns=warns)
    whole = np.hstack([y[0] * factors[:, -1:].astype(float), y[1]]) / sums[:, :1]
    np.testing.assert_allclose(whole, softmax_of(np.hstack(x))[0], rtol=np.finfo(dtype).eps * 9)
    assert_same(tile_maxima[:, 0], x[1].max(axis=1))


@pytest.mark.parametrize("soc", CHIPS)
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize(("s", "h", "valid"), [(9, 32, 32), (1, 2048, 2048), (5, 208, 200)])
def test_rmsnorm(soc, dtype, s, h, valid):
    x, gamma = RNG.standard_normal((2 * s, h)).astype(dtype), RNG.standard_normal(h).astype(dtype)
    lengths = {"b_length": 2, "s_length": s, "h_length": h, "original_h_length": valid}
    tiling = adv.RmsNormTiling(**lengths, reciprocal_of_h_length=1 / valid)
    y = result(lambda x, gamma: adv.rmsnorm(x, x, gamma, 0.125, tiling), x, gamma, soc=soc)
    kept = x[:, :valid].astype(float)
    expected = kept / np.sqrt((kept**2).mean(axis=1, keepdims=True) + 0.125) * gamma[:valid]
    np.testing.assert_allclose(y[:, :valid], expected, rtol=np.finfo(dtype).eps * 4, atol=1e-7)


def test_shapes_that_the_library_cannot_take_are_refused():
    def softmax(x, *shapes):
        if shapes:
            x.set_shape_info(shape_of(*shapes))
        adv.softmax(x, x, x, x, adv.SoftmaxTiling())

    x = np.zeros(64, np.float32)
    with pytest.raises(KernelError, match="call its set_shape_info"):
        run(softmax, x)
    with pytest.raises(KernelError, match="multiple of 8 elements, not 12"):
        run(lambda x: softmax(x, (2, 12)), x)
    with pytest.raises(KernelError, match=r"tiling: adv\.rmsnorm is given 0 rows"):
        run(lambda x: adv.rmsnorm(x, x, x, 0, adv.RmsNormTiling()), x)
    with pytest.raises(KernelError, match=r"has no adv\.exp"):
        run(lambda x: adv.exp(x, x, 8, 0), x, soc="Ascend310P3")
    with pytest.raises(KernelError, match=r"has no adv\.sin"):
        run(lambda x: adv.sin(x, x), x, soc="Ascend910A")
