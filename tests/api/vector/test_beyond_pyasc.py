"""The calls of Ascend C that pyasc lacks."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import KernelError, asc
from tests.api.vector.bench import A2, A950, assert_same, barrier, result, run

X = np.arange(-64, 64, dtype=np.float32)
UNARY = asc.UnaryRepeatParams()


@pytest.mark.parametrize("soc", [A2, A950, "Ascend310P3"])
@settings(max_examples=8)
@given(
    count=st.integers(1, 400),
    first=st.integers(-500, 500),
    dtype=st.sampled_from(["float16", "float32", "int16", "int32"]),
)
def test_create_vec_index_counts_up_and_writes_nothing_else(soc, count, first, dtype):
    found = result(lambda d: asc.create_vec_index(d, first, count), np.full(400, 7, dtype), soc=soc)
    assert_same(found, np.r_[first + np.arange(count), [7] * (400 - count)])


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize(("mask", "lanes"), [(11, range(11)), ([0x102, 0], [1, 8])])
def test_create_vec_index_counts_the_lanes_that_do_not_run(soc, mask, lanes):
    expected = np.zeros(160, np.int32)
    for repeat in range(2):
        for lane in lanes:
            expected[80 * repeat + lane // 8 * 16 + lane % 8] = 5 + 64 * repeat + lane
    found = result(lambda d: asc.create_vec_index(d, 5, mask, 2, 2, 10), 0 * expected, soc=soc)
    assert_same(found, expected)


def test_without_registers_each_repeat_of_indices_is_an_instruction():
    def cycles(count, soc):
        report = run(
            lambda d: asc.create_vec_index(d, 0, count), np.zeros(1280, np.int32), soc=soc
        )[1]
        return report.pipes["V"]["busy_cycles"]

    assert cycles(1280, A2) - cycles(640, A2) > 10 * 10
    assert cycles(1280, A950) - cycles(640, A950) <= 10 * 2


def test_the_registers_keep_the_last_sum_and_the_last_extreme():
    x, found = np.roll(X, 100), []

    def body(x, d):
        asc.reduce_sum(d, x, d[64:], 128)
        asc.whole_reduce_max(d[8:], x, 64, 2, 1, 1, 8)
        found.extend([asc.get_acc_val(asc.float32), *asc.get_reduce_max_min_count(asc.float32)])

    run(body, x, 0 * x)
    assert [each.value for each in found] == [-64, 63, 99]


def test_a_register_that_nothing_has_set_is_a_warning_and_unknown_without_values():
    run(lambda x: asc.get_acc_val(), X, warns=["state"])
    found = []
    run(lambda x: found.append(asc.get_acc_val()), X, timing_only=True)
    assert found[0].value is None


def test_reduce_sum_can_take_its_count_from_the_mask_register():
    def body(d, x):
        asc.set_mask_count()
        asc.set_vector_mask(0, 100, mode=asc.MaskMode.COUNTER)
        asc.reduce_sum(d, x, d[64:], asc.MASK_PLACEHOLDER, is_set_mask=False)
        asc.set_mask_norm()

    assert result(body, 0 * X, X)[0] == X[:100].sum()


@pytest.mark.parametrize(
    ("call", "kind", "width", "formula"),
    [
        (asc.reduce_pair_elem, asc.ReduceType.SUM, 2, np.sum),
        (asc.reduce_data_block, asc.ReduceType.MAX, 8, np.max),
        (asc.reduce_repeat, asc.ReduceType.SUM, 64, np.sum),
    ],
)
def test_the_newer_reductions_take_their_operation_as_an_argument(call, kind, width, formula):
    found = result(lambda d, x: call(d, x, 64, 2, 1, 1, 8, reduce_type=kind), 0 * X, X)
    assert_same(found[: 128 // width], formula(X.reshape(-1, width), axis=1))


def test_a_rounding_shift_adds_the_last_bit_that_it_drops():
    x = np.array([17, 15, -17, -16] * 4, np.int16)  # the manual's example is the first
    found = result(lambda d, x: asc.shift_right(d, x, 5, 16, 1, UNARY, round_en=True), 0 * x, x)
    assert_same(found, [1, 0, -1, 0] * 4)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (lambda d, x: asc.neg(d, x, 128), -X),
        (lambda d, x: asc.prelu(d, x, x, 128), np.where(X >= 0, X, X * X)),
        (lambda d, x: asc.subs(d, x, 3, 128), X - 3),
        (lambda d, x: asc.subs(d, 3, x, 64, 2, UNARY), 3 - X),
        (lambda d, x: asc.divs(d, x, x[66:], 128), X / 2),
        (lambda d, x: asc.subs(d, x[1:], x, 128, scalar_index=0), -63 - X),
        (lambda d, x: asc.duplicate(d, x[3:], 128), np.full(128, -61)),
        (lambda d, x: asc.copy(d, x, 128), X),
    ],
)
def test_the_950_has_more_element_wise_calls(body, expected):
    assert_same(result(body, 0 * X, X, soc=A950), expected)
    with pytest.raises(KernelError, match=r"unsupported: .* has no "):
        run(body, 0 * X, X)


def test_the_a2_takes_32_bit_tensors_in_bitwise_and_as_twice_as_many_halves():
    x = np.arange(16, dtype=np.int32) * 0x10001
    found = result(lambda d, x: asc.bitwise_and(d, x, x, 16), 0 * x, x, warns=["portability"])
    assert_same(found, np.r_[x[:8], [0] * 8])


def test_brcb_turns_all_lanes_on():
    def body(d, x):
        asc.set_vector_mask(3)
        asc.brcb(d[64:], x, 1, asc.BrcbRepeatParams())
        asc.abs(d, x, asc.MASK_PLACEHOLDER, 1, UNARY, is_set_mask=False)

    assert_same(result(body, 0 * X, X)[:64], abs(X[:64]))


def test_truncate_keeps_the_type():
    x = np.array([2.5, -2.5, 3.5, 0.25] * 4, np.float16)
    found = result(
        lambda d, x: asc.truncate(d, x, 16, asc.RoundMode.CAST_ROUND), 0 * x, x, soc=A950
    )
    assert_same(found, [3, -3, 4, 0] * 4)


def test_each_lane_may_have_its_own_shift():
    x, shifts = np.full(16, 0xF000, np.uint16), np.arange(2, 18, dtype=np.int16)
    found = result(lambda d, x, n: asc.shift_right(d, x, n, 16), 0 * x, x, shifts, soc=A950)
    assert_same(found, [0xF000 >> int(shift) for shift in shifts])


def test_mull_gives_both_words_of_the_product():
    x = np.array([2**31 - 1, -(2**31), -3, 5] * 2, np.int32)
    (low, high, *_), _ = run(lambda *each: asc.mull(*each, 8), 0 * x, 0 * x, x, x[::-1], soc=A950)
    assert_same(high.astype(np.int64) << 32 | low.view(np.uint32), x.astype(np.int64) * x[::-1])


@settings(max_examples=10)
@given(pairs=st.integers(1, 64))
def test_de_interleave_undoes_interleave(pairs):
    def body(a, b, low, high, x, y):
        asc.interleave(low, high, x, y, 2 * pairs)
        barrier()
        asc.de_interleave(a, b, low, high, 2 * pairs)

    (a, b, low, *_), _ = run(body, *[0 * X] * 4, X, X + 0.5, soc=A950)
    assert_same(low[: 2 * pairs], np.arange(2 * pairs) / 2 - 64)
    assert_same(np.c_[a, b][: 2 * pairs], np.c_[X, X + 0.5][: 2 * pairs])


def test_interleaving_refuses_an_odd_count_and_warns_of_an_overlap():
    with pytest.raises(KernelError, match="takes an even count, not 7"):
        run(lambda a, b, x: asc.de_interleave(a, b, x, 7), X, X, X, soc=A950)
    run(lambda a, x: asc.de_interleave(a, x, x, 16), X, X, soc=A950, warns=["overlap"])
