import numpy as np
import pytest

from ascendsim import KernelError, asc
from tests.api.vector.bench import A2, A950, assert_same, barrier, result, run

RNG = np.random.default_rng(0)
A, B = RNG.integers(-2, 3, (2, 256)).astype(np.float32)
BITS = RNG.integers(0, 256, 32, np.uint8)
PICKS = np.unpackbits(BITS, bitorder="little").astype(bool)
BINARY, MODE = asc.BinaryRepeatParams, asc.SelMode
TESTS = {"LT": A < B, "GT": A > B, "EQ": A == B, "LE": A <= B, "GE": A >= B, "NE": A != B}


def packed(bits):
    return np.packbits(bits, bitorder="little")


@pytest.mark.parametrize("mode", TESTS)
def test_compare_makes_one_bit_for_each_lane(mode):
    actual = result(lambda d, a, b: asc.compare(d, a, b, asc.CMPMODE[mode], 256), BITS, A, B)
    assert_same(actual, packed(TESTS[mode]))


def test_compare_scalar_follows_the_strides():
    params = asc.UnaryRepeatParams(1, 1, 8, 16)
    actual = result(
        lambda d, a: asc.compare_scalar(d, a, 1, asc.CMPMODE.LT, 64, 2, params), BITS, A
    )
    assert_same(actual, [*packed(A[:64] < 1), *packed(A[128:192] < 1), *BITS[16:]])


def test_a_count_is_cut_to_whole_repeats_with_a_warning():
    actual = result(
        lambda d, a, b: asc.compare(d, a, b, asc.CMPMODE.LT, 100), BITS, A, B, warns=["bounds"]
    )
    assert_same(actual, [*packed(TESTS["LT"][:64]), *BITS[8:]])


@pytest.mark.parametrize(("soc", "lanes"), [(A2, 64), (A950, 12)])
def test_only_some_chips_honour_the_mask_of_a_compare(soc, lanes):
    actual = result(
        lambda d, a: asc.compare(d, a, a, asc.CMPMODE.EQ, 12, 1, BINARY()), BITS * 0, A, soc=soc
    )
    assert np.unpackbits(actual).sum() == lanes


@pytest.mark.parametrize(("soc", "byte"), [(A2, 0), (A950, 255)])
def test_nan_is_unequal_only_on_the_950(soc, byte):
    nan = np.full(64, np.nan, np.float32)
    assert (
        result(lambda d, a: asc.compare(d, a, a, asc.CMPMODE.NE, 64), BITS, nan, soc=soc)[0] == byte
    )


def test_int32_compares_only_for_equality():
    with pytest.raises(KernelError, match="only for EQ"):
        run(lambda d, a: asc.compare(d, a, a, asc.CMPMODE.LT, 64), BITS, A.astype(np.int32))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        (MODE.VSEL_CMPMASK_SPR, np.where(np.tile(PICKS[:64], 4), A, B)),
        (MODE.VSEL_TENSOR_SCALAR_MODE, np.where(PICKS, A, 7)),
        (MODE.VSEL_TENSOR_TENSOR_MODE, np.where(PICKS, A, B)),
    ],
)
def test_select_in_each_mode_and_form(mode, expected):
    def select(*form):
        def body(d, bits, a, b):
            asc.select(d, bits, a, 7.0 if mode == 1 else b, mode, *form)

        return result(body, np.full_like(A, 9), BITS, A, B)

    assert_same(select(250), [*expected[:250], *[9] * 6])
    assert_same(select(20, 4, BINARY()), np.where(np.arange(256) % 64 < 20, expected, 9))


def test_the_compare_register_feeds_select_and_can_be_read():
    def body(d, bits, a, b):
        asc.compare(a, b, asc.CMPMODE.GT, 64, BINARY())
        barrier()
        asc.select(d, a, b, 1, BINARY(), MODE.VSEL_CMPMASK_SPR)
        asc.get_cmp_mask(bits)

    (d, bits, *_), _ = run(body, np.zeros(64, np.float32), BITS, A, B)
    assert_same(d, np.maximum(A, B)[:64])
    assert_same(bits[:8], packed(TESTS["GT"][:64]))


def test_the_compare_register_can_hold_the_scalar_or_the_address_of_the_bits():
    def body(by_scalar, by_address, bits, a, b, word):
        asc.set_cmp_mask(b)
        asc.select(by_scalar, bits, a, 4, BINARY())
        word.set_value(0, bits.get_phy_addr())
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.set_cmp_mask(word)
        asc.select(by_address, a, b, 4, BINARY(), MODE.VSEL_TENSOR_TENSOR_MODE)

    (by_scalar, by_address, *_), _ = run(body, A, A, BITS, A, B, np.zeros(8, np.uint32))
    assert_same(by_scalar, np.where(PICKS, A, B[0]))
    assert_same(by_address, np.where(PICKS, A, B))


def test_select_refuses_a_second_source_of_the_wrong_kind():
    with pytest.raises(KernelError, match="must be a tensor"):
        run(lambda d, bits: asc.select(d, bits, d, 0.0, MODE.VSEL_TENSOR_TENSOR_MODE, 8), A, BITS)


def gathered(pattern, reduce_mode, mask, params, **options):
    counts, x = [], np.arange(256, dtype=np.float32)

    def body(d, x, bits):
        strides = asc.GatherMaskParams(*params)
        counts.append(asc.gather_mask(d, x, pattern or bits, reduce_mode, mask, strides).value)
        assert asc.get_gather_mask_remain_count().value == counts[0]

    values = result(body, np.full_like(x, -1), x, BITS.view(np.uint32), **options)
    assert counts[0] is None or (values[counts[0] :] == -1).all()
    return None if counts[0] is None else values[: counts[0]].tolist()


@pytest.mark.parametrize(
    ("pattern", "first", "step"),
    [(1, 0, 2), (2, 1, 2), (3, 0, 4), (4, 1, 4), (5, 2, 4), (6, 3, 4), (7, 0, 1)],
)
def test_gather_mask_with_a_built_in_pattern(pattern, first, step):
    assert gathered(pattern, False, 0, (1, 2, 8, 0)) == list(range(first, 128, step))


def test_gather_mask_with_its_own_bits_and_counted_repeats():
    kept = np.flatnonzero(PICKS[:70])
    assert gathered(None, True, 70, (1, 2, 16, 0)) == [*kept, *(kept + 128)]
    assert gathered(None, True, 70, (1, 2, 16, 0), timing_only=True) is None
    assert gathered(1, True, 70, (1, 9, 8, 0), soc="Ascend310P3") == list(range(0, 70, 2))
