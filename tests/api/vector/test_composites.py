import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings

from ascendsim import KernelError, asc
from tests.api.vector import exact
from tests.api.vector.bench import A2, A950, assert_same, result, run

F16, F32, BF16, S16, S32, S64 = "float16", "float32", "bfloat16", "int16", "int32", "int64"
COUNT, SCALAR = 128, 3


class Reference:
    """The stages of a composite, each rounded as the manual says."""

    def __init__(self, soc, src, dst, saturates):
        self.fuses, self.src, self.dst, self.saturates = soc == A950, src, dst, saturates

    def stage(self, x, dtype=None, clamps=False):
        dtype = dtype or self.src
        if dtype not in exact.FLOATS:
            clamps |= self.saturates and dtype == S16
            return exact.clamp(x, dtype) if clamps else exact.wrap(x, dtype)
        x = exact.rounded(x, dtype)
        return exact.clamp(x, dtype) if self.saturates and dtype == F16 else x

    def mul_add(self, a, b, c, fuses=True):
        is_exact = (self.fuses and fuses) or self.src != self.dst
        return self.stage((a * b if is_exact else self.stage(a * b)) + c, self.dst)

    def cast(self, x):
        return exact.clamp(exact.rounded(x, self.dst), self.dst)

    def relu_cast(self, x):
        return self.cast(max(self.stage(x, clamps=self.src == S16 and not self.fuses), 0))


FORMULAS = {
    "axpy": lambda r, d, a, b: r.mul_add(a, SCALAR, d, fuses=r.src != BF16),
    "mul_add_dst": lambda r, d, a, b: r.mul_add(a, b, d),
    "fused_mul_add": lambda r, d, a, b: r.mul_add(a, d, b),
    "fused_mul_add_relu": lambda r, d, a, b: max(r.mul_add(a, d, b), 0),
    "mul_cast": lambda r, d, a, b: r.cast(r.stage(a * b)),
    "muls_cast": lambda r, d, a, b: r.cast(r.stage(a * SCALAR)),
    "add_relu": lambda r, d, a, b: max(r.stage(a + b), 0),
    "sub_relu": lambda r, d, a, b: max(r.stage(a - b), 0),
    "add_relu_cast": lambda r, d, a, b: r.relu_cast(a + b),
    "sub_relu_cast": lambda r, d, a, b: r.relu_cast(a - b),
    "abs_sub": lambda r, d, a, b: abs(r.stage(a - b)),
}
SAME, LONG = [(F16, F16), (F32, F32)], [(S64, S64), ("uint64", "uint64")]
NARROW, FROM_LONG = [(F16, "int8"), (S16, "int8"), (F32, F16)], [(S64, F32), (S64, S32)]
# The manual's pairs on the A2, and those that the 950 adds.
TYPES = {
    "axpy": ([*SAME, (F16, F32)], [(BF16, BF16), *LONG]),
    "mul_add_dst": ([*SAME, (F16, F32)], LONG),
    "fused_mul_add": (SAME, [(BF16, BF16), *LONG]),
    "fused_mul_add_relu": (SAME, LONG),
    "mul_cast": ([(F16, "int8"), (F16, "uint8")], FROM_LONG),
    "muls_cast": ([], [(F32, F16)]),
    "add_relu": ([*SAME, (S16, S16)], LONG),
    "sub_relu": ([*SAME, (S16, S16)], LONG),
    "add_relu_cast": (NARROW, FROM_LONG),
    "sub_relu_cast": (NARROW, FROM_LONG),
    "abs_sub": ([], SAME),
}
CASES = [
    (name, soc, *pair)
    for name, (both, newest) in TYPES.items()
    for soc, pairs in ((A2, both), (A950, both + newest))
    for pair in pairs
]


def operands(name, d, a, b):
    return (d, a, SCALAR) if name in ("axpy", "muls_cast") else (d, a, b)


@pytest.mark.parametrize(("name", "soc", "src", "dst"), CASES)
@settings(max_examples=3)
@given(seed=exact.SEEDS)
def test_composites_against_exact_arithmetic(name, soc, src, dst, seed):
    rng = np.random.default_rng(seed)
    arrays = [exact.samples(rng, dtype, COUNT, finite=True) for dtype in (dst, src, src)]
    for overflow in (None, "saturate"):
        actual = result(
            lambda *tensors: getattr(asc, name)(*operands(name, *tensors), COUNT),
            *arrays,
            soc=soc,
            overflow=overflow,
        )
        reference = Reference(soc, src, dst, saturates=bool(overflow))
        lanes = zip(*(map(exact.exact, array) for array in arrays), strict=True)
        exact.assert_equal(actual, [FORMULAS[name](reference, *lane) for lane in lanes])


@pytest.mark.parametrize(("name", "src", "dst"), [(n, s, d) for n, soc, s, d in CASES if soc == A2])
def test_masks_and_strides_pick_the_lanes_that_the_count_form_computes(name, src, dst):
    rng, function = np.random.default_rng(1), getattr(asc, name)
    d, a, b = (exact.samples(rng, dtype, 256, finite=True) for dtype in (dst, src, src))
    lanes = 256 // max(d.itemsize, a.itemsize)
    strides = [lanes * array.itemsize // 32 for array in (d, a, b)]
    kind, tensors = (asc.UnaryRepeatParams, 2) if name == "axpy" else (asc.BinaryRepeatParams, 3)
    params = kind(*[1] * tensors, *strides[:tensors])
    full = result(lambda *t: function(*operands(name, *t), count=256), d, a, b)
    lane = np.arange(256) % lanes
    for mask, runs in ((37, lane < 37), ([0x5555555555555555, 0], (lane % 2 == 0) & (lane < 64))):
        masked = result(
            lambda *t, mask=mask: function(*operands(name, *t), mask, 256 // lanes, params), d, a, b
        )
        assert_same(masked, np.where(runs, full, d))


def test_only_the_950_fuses_a_multiply_add():
    def body(d, a, b):
        asc.mul_add_dst(d, a, b, 2)

    d, a = np.float16([-1, -np.inf]), np.float16([1 + 2**-10, 65504])
    b = np.float16([1 - 2**-10, 65504])
    assert_same(result(body, d, a, b), [0, np.nan])
    assert_same(result(body, d, a, b, soc=A950), [-(2**-20), -np.inf])
    assert_same(result(body, d.astype(F32), a, b), [-(2**-20), -np.inf])


def test_a_fused_multiply_add_is_not_rounded_twice():
    """The sum lies 2^-70 below a tie of float32, which float64 cannot see."""
    a, b, d = np.float32([1 + 2**-23]), np.float32([2**-24 - 2**-47]), np.float32([1 + 2**-23])
    assert result(lambda d, a, b: asc.mul_add_dst(d, a, b, 1), d, a, b, soc=A950) == d


@pytest.mark.parametrize(("overflow", "largest"), [(None, 65504), ("ieee", np.inf)])
def test_the_cast_of_a_composite_saturates_unless_ieee_is_forced(overflow, largest):
    x, y = np.float32([6e4]), np.zeros(1, F16)
    assert result(lambda y, x: asc.add_relu_cast(y, x, x, 1), y, x, overflow=overflow) == largest


@pytest.mark.parametrize("src", [F16, F32])
def test_exp_sub_subtracts_in_float_and_flushes_subnormals(src):
    a, b = np.array([2049, 1, -95], src), np.array([2048, 1e-4, 0], src)
    actual = result(lambda d, a, b: asc.exp_sub(d, a, b, 3), np.ones(3, F32), a, b, soc=A950)
    differences = a.astype(F32) - b.astype(F32)
    assert_same(actual, [math.exp(differences[0]), math.exp(differences[1]), 0])


def test_muls_cast_takes_its_scalar_on_either_side_or_from_a_tensor():
    def body(d, x, factor):
        asc.muls_cast(d, 2.0, x, 2)
        asc.muls_cast(d[16], x, factor, 2)

    actual = result(body, np.zeros(32, F16), np.float32([1, 4e4]), np.float32([-1, 7]), soc=A950)
    assert_same(actual[[0, 1, 16, 17]], [2, 65504, -1, -4e4])


def dequantised(value, scale, offset, is_signed):
    cut = (np.float32(scale).view(np.uint32) >> 13 << 13).view(np.float32)
    product = round(exact.rounded(int(value) * exact.exact(cut), F32))
    total = min(max(product, -256), 255) + offset
    return exact.clamp(total, "int8" if is_signed else "uint8")


@pytest.mark.parametrize("soc", [A2, A950, "Ascend310P3"])
@pytest.mark.parametrize("dst", ["int8", "uint8"])
@settings(max_examples=4)
@given(seed=exact.SEEDS)
def test_cast_deq_packs_two_calls_into_the_halves_of_each_block(soc, dst, seed):
    rng, is_signed = np.random.default_rng(seed), dst == "int8"
    x = exact.samples(rng, S16, 160)
    scales, offsets = rng.uniform(-2, 2, 16).tolist(), rng.integers(-256, 256, 16).tolist()

    def body(y, x, table):
        asc.set_deq_scale(scales[0], offsets[0], is_signed)
        asc.cast_deq(y, x, 160)
        asc.set_deq_scale(table, asc.VdeqInfo(scales, offsets, [is_signed] * 16))
        asc.cast_deq(y, x, 80, 2, asc.UnaryRepeatParams(1, 1, 5, 5), True, True, True)

    y = result(body, np.zeros(320, dst), x, np.zeros(16, np.uint64), soc=soc).reshape(-1, 2, 16)
    low = [dequantised(value, scales[0], offsets[0], is_signed) for value in x]
    high = [dequantised(v, scales[i % 16], offsets[i % 16], is_signed) for i, v in enumerate(x)]
    assert (y[:, 0].ravel().tolist(), y[:, 1].ravel().tolist()) == (low, high)


def test_cast_deq_reads_its_table_when_it_runs():
    def body(y, x, table):
        asc.set_deq_scale(table, asc.VdeqInfo([1.0] * 16, [0] * 16, [True] * 16))
        table.set_value(1, table.get_value(1) + (5 << 37))
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.cast_deq(y, x, 2)

    arrays = np.zeros(32, np.int8), np.int16([7, 7]), np.zeros(16, np.uint64)
    assert result(body, *arrays, warns=["portability"])[16:18].tolist() == [7, 12]


@pytest.mark.parametrize("soc", [A2, A950])
@settings(max_examples=3)
@given(seed=exact.SEEDS)
def test_int32_scaling_against_exact_arithmetic(soc, seed):
    rng, count = np.random.default_rng(seed), 2100  # more than one piece of the library's
    a, b = (exact.samples(rng, S32, count) for _ in range(2))
    scale = rng.uniform(-1, 1) / 64

    def body(cast, summed, a, b):
        asc.set_deq_scale(scale)
        asc.cast_deq(cast, a, count)
        asc.add_deq_relu(summed, a, b, count)

    def deq(value):
        product = exact.rounded(value, F32) * exact.rounded(Fraction(scale), F16)
        return exact.clamp(exact.rounded(exact.rounded(product, F32), F16), F16)

    (cast, summed, *_), _ = run(body, np.zeros(count, F16), np.zeros(count, F16), a, b, soc=soc)
    some = slice(None, None, 7)
    exact.assert_equal(cast[some], [deq(int(x)) for x in a[some]])
    sums = [exact.wrap(int(x) + int(y), S32) for x, y in zip(a[some], b[some], strict=True)]
    exact.assert_equal(summed[some], [max(deq(x), 0) for x in sums])


def test_add_deq_relu_keeps_the_lanes_outside_its_mask():
    def body(y, a):
        asc.set_deq_scale(0.5)
        asc.add_deq_relu(y, a, a, 3, 2, asc.BinaryRepeatParams(1, 1, 1, 4, 8, 8))

    a = np.arange(-1, 127, dtype=S32)
    expected = np.where(np.arange(128) % 64 < 3, a.clip(0), 9)
    assert_same(result(body, np.full(128, 9, F16), a), expected)


@pytest.mark.parametrize("setting", [(), (1.0, 0, True)])
def test_a_scale_that_is_unset_or_of_the_wrong_form_is_a_warning(setting):
    def body(y, x):
        if setting:
            asc.set_deq_scale(*setting)
        asc.cast_deq(y, x, 8)

    _, report = run(body, np.zeros(8, F16), np.zeros(8, S32), warns=["state"])
    assert any("Call set_deq_scale(scale) first" in each.message for each in report.findings)


@pytest.mark.parametrize(
    ("name", "soc", "src", "dst", "words"),
    [
        ("abs_sub", A2, F32, F32, "has no abs_sub"),
        ("exp_sub", A2, F32, F32, "has no exp_sub"),
        ("exp_sub", A950, F16, F16, "not float16$"),
        ("muls_cast", A2, F32, F16, "has no muls_cast"),
        ("mul_add_dst", "Ascend910A", F16, F16, "has no mul_add_dst"),
        ("mul_add_dst", "Ascend310B1", F16, F32, "not float16 to float32"),
        ("add_relu", "Ascend310B1", S16, S16, "not int16"),
        ("add_relu_cast", A2, S64, F32, "not int64 to float32"),
        ("add_relu_cast", A2, F16, F16, "not float16$"),
        ("axpy", A2, BF16, BF16, "not bfloat16"),
        ("axpy", "Ascend310P3-VectorCore", F16, F16, "has no axpy"),
        ("add_deq_relu", "Ascend310B1", S32, F16, "has no add_deq_relu"),
    ],
)
def test_what_a_product_lacks_is_refused(name, soc, src, dst, words):
    arrays = [np.zeros(16, asc.DataType(dtype).numpy) for dtype in (dst, src, src)]
    with pytest.raises(KernelError, match=words) as raised:
        run(lambda *tensors: getattr(asc, name)(*operands(name, *tensors), 16), *arrays, soc=soc)
    assert raised.value.finding.kind == "unsupported"


def test_int64_has_only_the_count_form():
    with pytest.raises(KernelError, match="only in its count form"):
        run(
            lambda x: asc.add_relu(x, x, x, 32, 1, asc.BinaryRepeatParams()),
            np.zeros(32, S64),
            soc=A950,
        )
