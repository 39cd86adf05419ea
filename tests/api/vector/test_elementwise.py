"""Plain arithmetic, and what all element-wise calls share: masks, strides, overlap."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim import KernelError, asc
from tests.api.vector.bench import A2, A950, assert_same, barrier, result, run

X, Y = np.float32([4, -2.25, 0.5, 9]), np.float32([2, 0.5, -4, 9])
BITS = np.int16([0b1100, -1, 0x4001, -0x5556])
UNARY, BINARY = asc.UnaryRepeatParams, asc.BinaryRepeatParams


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize(
    ("name", "x", "second", "expected"),
    [
        ("add", X, Y, [6, -1.75, -3.5, 18]),
        ("sub", X, Y, [2, -2.75, 4.5, 0]),
        ("mul", X, Y, [8, -1.125, -2, 81]),
        ("div", X, Y, [2, -4.5, -0.125, 1]),
        ("max", X, Y, [4, 0.5, 0.5, 9]),
        ("min", X, Y, [2, -2.25, -4, 9]),
        ("max", np.float16([0, -0.0, np.nan]), np.float16([-0.0, 0, 1]), [0, 0, np.nan]),
        ("min", np.float16([0, -0.0, 1]), np.float16([-0.0, 0, np.nan]), [-0.0, -0.0, np.nan]),
        ("adds", X, 1, [5, -1.25, 1.5, 10]),
        ("muls", X, -2, [-8, 4.5, -1, -18]),
        ("maxs", X, 1, [4, 1, 1, 9]),
        ("mins", X, 1, [1, -2.25, 0.5, 1]),
        ("leaky_relu", X, 0.5, [4, -1.125, 0.5, 9]),
        ("abs", X, None, [4, 2.25, 0.5, 9]),
        ("relu", np.float32([-0.0, -1, np.nan, 2]), None, [0, 0, np.nan, 2]),
        ("sqrt", X, None, [2, np.nan, 0.5**0.5, 3]),
        ("exp", np.float32([0, 1, -np.inf]), None, [1, np.e, 0]),
        ("ln", np.float32([1, 2, 0]), None, [0, 0.6931471805599453, -np.inf]),
        ("bitwise_and", BITS, np.int16([0b1010] * 4), [0b1000, 0b1010, 0, 0b1010]),
        ("bitwise_or", BITS, np.int16([2] * 4), [0b1110, -1, 0x4003, -0x5556]),
        ("bitwise_not", BITS, None, [-13, 0, -0x4002, 0x5555]),
        ("shift_left", BITS, 1, [0b11000, -2, 2, -0x2AAC]),
        ("shift_left", BITS.view(np.uint16), 1, [0b11000, 0xFFFE, 0x8002, 0x5554]),
        ("shift_right", BITS, 2, [0b11, -1, 0x1000, -0x1556]),
        ("shift_right", BITS.view(np.uint16), 16, [0, 0, 0, 0]),
    ],
)
def test_values(soc, name, x, second, expected):
    arrays = (x, second) if isinstance(second, np.ndarray) else (x,)
    scalar = [second] if isinstance(second, int | float) else []

    def body(*tensors):
        getattr(asc, name)(*tensors, *scalar, len(x))

    assert_same(result(body, np.zeros_like(x), *arrays, soc=soc), expected)


@pytest.mark.parametrize(("name", "power"), [("reciprocal", -1), ("rsqrt", -0.5)])
def test_estimates_have_nine_bits_except_on_the_950(name, power):
    x = np.geomspace(1e-3, 1e3, 512).astype(np.float32)
    coarse, fine = (
        result(lambda y, x: getattr(asc, name)(y, x, 512), x * 0, x, soc=soc) for soc in (A2, A950)
    )
    assert 1e-3 < np.abs(coarse / x**power - 1).max() < 2**-8
    assert (np.frexp(coarse)[0] * 512 % 1 == 0).all()
    np.testing.assert_allclose(fine, x**power, rtol=3e-7)


@pytest.mark.parametrize(("overflow", "expected"), [(None, [-2, 0]), ("saturate", [32767, -32768])])
def test_integers_wrap_or_clamp(overflow, expected):
    x = np.int16([32767, -32768])
    assert_same(result(lambda x: asc.add(x, x, x, 2), x, overflow=overflow), expected)


def test_the_950_divides_integers_toward_zero():
    a, b = np.int32([7, -7, 7]), np.int32([2, 2, -2])
    assert_same(result(lambda a, b: asc.div(a, a, b, 3), a, b, soc=A950), [3, -3, -3])


def test_moving_data_never_saturates():
    def body(y, x):
        asc.copy(y, x, 1, 1, asc.CopyRepeatParams(1, 1, 8, 8))
        asc.duplicate(y[16], -np.inf, 1, 1, 1, 8)

    y = result(body, np.zeros(32, np.float16), np.float16([np.inf]), overflow="saturate")
    assert_same(y[[0, 1, 16, 17]], [np.inf, 0, -np.inf, 0])


@given(
    mask=st.integers(0, 2**128 - 1),
    repeats=st.integers(0, 3),
    blocks=st.tuples(st.integers(1, 2), st.integers(0, 3)),
    src_repeat_stride=st.integers(0, 9),
    dtype=st.sampled_from(["int16", "int32"]),
)
def test_each_lane_is_where_the_manual_s_formula_puts_it(
    mask, repeats, blocks, src_repeat_stride, dtype
):
    x, width = np.arange(1024, dtype=dtype), 32 // np.dtype(dtype).itemsize
    expected = np.full_like(x, -1)
    for r in range(repeats):
        for k in (k for k in range(8 * width) if mask >> k & 1):
            dst = (r * 16 + k // width * blocks[0]) * width + k % width
            expected[dst] = (r * src_repeat_stride + k // width * blocks[1]) * width + k % width + 1
    words, params = [mask % 2**64, mask >> 64], UNARY(*blocks, 16, src_repeat_stride)
    actual = result(lambda y, x: asc.adds(y, x, 1, words, repeats, params), np.full_like(x, -1), x)
    assert_same(actual, expected)


def filled(prepare, dtype="float32", **options):
    """Which elements a call with two repeats writes if it takes its mask from the register."""

    def body(y):
        prepare(y)
        barrier()
        asc.duplicate(y, 1, asc.MASK_PLACEHOLDER, 2, 1, 8, is_set_mask=False)
        asc.set_mask_norm()

    return np.flatnonzero(result(body, np.zeros(512, dtype), **options)).tolist()


def counter(length):
    asc.set_mask_count()
    asc.set_vector_mask(length, dtype=asc.float32, mode=asc.MaskMode.COUNTER)


def test_the_mask_register():
    every, normal = list(range(128)), {"dtype": asc.float16, "mode": asc.MaskMode.NORMAL}
    assert filled(lambda y: None) == every
    assert filled(lambda y: asc.set_vector_mask(2, **normal)) == [0, 1, 64, 65]
    assert filled(lambda y: asc.set_vector_mask(1, 2, **normal), "float16") == [1, 64, 129, 192]
    assert filled(lambda y: (asc.set_vector_mask(2, **normal), asc.reset_mask())) == every
    assert filled(lambda y: asc.abs(y, y, 1, 1, UNARY())) == [0, 64]
    assert filled(lambda y: counter(300)) == list(range(300))
    assert filled(lambda y: (counter(300), asc.abs(y, y, 8)), warns=["state"]) == every
    assert filled(lambda y: (counter(300), asc.init_soc_state())) == every
    assert filled(lambda y: (counter(300), asc.abs(y, y, 70, 1, UNARY()))) == list(range(70))


def test_a_count_form_with_a_scalar_can_leave_the_mask_alone():
    def body(y):
        counter(70)
        asc.adds(y, y, 1, 0, is_set_mask=False)
        asc.set_mask_norm()

    assert result(body, np.zeros(128, np.float32)).sum() == 70


def test_counter_mode_left_on_is_a_warning():
    _, report = run(lambda y: counter(8), X, warns=["state"])
    (finding,) = (each for each in report.findings if each.kind == "state")
    assert finding.locations[0].line == counter.__code__.co_firstlineno + 1


def test_accumulation_into_src1_runs_repeat_by_repeat():
    x = np.arange(256, dtype=np.float32)
    params = BINARY(1, 1, 1, 0, 8, 0)
    total = result(lambda t, x: asc.add(t, x, t, 64, 4, params), np.ones(64, np.float32), x)
    assert_same(total, x.reshape(4, 64).sum(axis=0) + 1)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (lambda x: asc.adds(x[8], x, 1, 64), "overlaps src in part"),
        (lambda x: asc.adds(x[64], x, 1, 128), "reads as src what an earlier repeat wrote"),
        (lambda x: asc.add(x, x, x[64], 64, 2, BINARY(1, 1, 1, 0, 0, 8)), "reads as src0"),
        (lambda x: asc.axpy(x, x[64], 1, 64, 2, UNARY(1, 1, 0, 8)), "reads from dst"),
        (lambda x: asc.axpy(x, x.reinterpret_cast(asc.half), 1, 64), "widens"),
        (lambda x: asc.cast(x, x.reinterpret_cast(asc.half), 0, 128), "earlier repeat"),
        (lambda x: asc.abs(x, x[64], 64, 1, UNARY(0, 1, 8, 8)), "block stride is 0"),
        (lambda x: asc.brcb(x, x, 1, asc.BrcbRepeatParams()), "does not allow"),
    ],
)
def test_an_illegal_overlap_is_a_warning_on_the_line_of_the_call(body, words):
    _, report = run(body, np.zeros(256, np.float32), warns=["overlap"])
    (finding,) = (each for each in report.findings if each.kind == "overlap")
    assert words in finding.message
    assert finding.locations[0].line == body.__code__.co_firstlineno


def test_after_an_illegal_overlap_the_sources_were_read_first():
    x = np.arange(192, dtype=np.float32)
    assert_same(
        result(lambda x: asc.adds(x[64], x, 1, 128), x, warns=["overlap"])[64:], x[:128] + 1
    )


def test_overlaps_that_kernels_rely_on_are_legal():
    def body(x):
        asc.adds(x, x[64], 1, 128)  # reads run ahead of writes
        barrier()
        asc.abs(x, x[8], 32, 2, UNARY(2, 2, 8, 8))  # interleaved blocks
        barrier()
        asc.cast(x.reinterpret_cast(asc.half), x, asc.RoundMode.CAST_NONE, 128)

    x = np.arange(192, dtype=np.float32)
    assert_same(result(body, x).view(np.float16)[:16], [*x[73:81]] * 2)


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (lambda x: asc.add(x, x, x, 64, 256, BINARY()), "usage", "repeat_times = 256"),
        (lambda x: asc.add(x, x, x, 64, 1, UNARY()), "usage", "must be a BinaryRepeatParams"),
        (lambda x: asc.add(x, x, x), "usage", r"add takes \(dst, src0, src1, count"),
        (lambda x: asc.add(x, x, x, 8, count=8), "usage", "add takes"),
        (lambda x: asc.add(x, x, 1.0, 8), "usage", "src1 must be a tensor"),
        (lambda x: asc.add(x, x, x.reinterpret_cast(asc.int32), 8), "usage", "the same type"),
        (lambda x: asc.add(x[1], x[1], x[1], 8), "alignment", "multiple of 32"),
        (lambda x: asc.bitwise_not(x, x, 8), "unsupported", "takes int16, uint16; not float32"),
        (lambda x: asc.shift_left(x, x, 33, 8), "usage", "0 to 32"),
        (lambda x: asc.add(x, x[8], x, 2**32 - 1), "capacity", "far more than the UB holds"),
        (lambda x: (asc.set_mask_count(), asc.adds(x, x, 1, 8, False)), "capacity", "counter mode"),
        (lambda x: asc.cast(x, x, "rint", 8), "usage", "must be a RoundMode"),
    ],
)
def test_mistakes_are_refused_with_the_rule_and_the_line(body, kind, words):
    with pytest.raises(KernelError, match=words) as raised:
        run(body, np.zeros(64, np.float32))
    assert raised.value.finding.kind == kind
    assert raised.value.finding.locations[0].line == body.__code__.co_firstlineno
