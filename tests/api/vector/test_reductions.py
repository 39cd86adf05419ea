import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import KernelError, asc
from tests.api.vector.bench import A2, A950, assert_same, result, run

X = np.random.default_rng(0).integers(-99, 100, 256).astype(np.float32)
UNSET = np.full(256, 777, np.float32)
ORDER = asc.ReduceOrder


def tree(values):
    half = len(values) // 2
    return tree(values[:half]) + tree(values[half:]) if half else values[0]


@pytest.mark.parametrize("operation", ["sum", "max", "min"])
def test_blocks_reduce_to_eight_results_a_repeat(operation):
    function = getattr(asc, f"block_reduce_{operation}")
    actual = result(lambda d, x: function(d, x, 4, 64, 2, 1, 8), UNSET, X)[:64].reshape(4, 2, 8)
    assert_same(actual[:, 0], getattr(X.reshape(4, 8, 8), operation)(axis=2))
    assert (actual[:, 1] == 777).all()


@pytest.mark.parametrize(("soc", "rest"), [(A2, 777), (A950, -np.inf)])
def test_a_block_with_no_lane_is_skipped_or_filled(soc, rest):
    actual = result(lambda d, x: asc.block_reduce_max(d, x, 1, 10, 1, 1, 8), UNSET, X, soc=soc)
    assert_same(actual[:9], [X[:8].max(), X[8:10].max(), *[rest] * 6, 777])


def test_pairs():
    actual = result(lambda d, x: asc.pair_reduce_sum(d, x, 4, 64, 1, 1, 8), UNSET, X)
    assert_same(actual[:129], [*(X[0::2] + X[1::2]), 777])


def test_a_repeat_sums_as_a_tree_of_neighbours_in_its_own_type():
    x = np.random.default_rng(1).uniform(0, 99, (3, 128)).astype(np.float16)

    def body(d, x):
        asc.whole_reduce_sum(d[1], x, 128, 3, 1, 1, 8)
        asc.repeat_reduce_sum(d[8], x, 3, 128, 0, 1, 2, 8)

    actual, sums = result(body, np.zeros(16, np.float16), x), [tree(row) for row in x]
    assert_same(actual[1:4], sums)
    assert_same(actual[8:14:2], sums)
    assert sums != list(x.astype(float).sum(axis=1).astype(np.float16))


def test_each_level_of_a_sum_saturates():
    x = np.float16([60000, 60000, -30000, 100])
    actual = result(lambda x: asc.whole_reduce_sum(x, x, 4, 1, 1, 1, 8), x, overflow="saturate")
    assert actual[0] == np.float16(65504) + np.float16(-29900)


@pytest.mark.parametrize(("name", "lane"), [("whole_reduce_max", 5), ("whole_reduce_min", 0)])
@pytest.mark.parametrize("order", ORDER)
def test_the_lowest_index_wins_and_is_stored_as_raw_bits(name, lane, order):
    x = np.zeros(128, np.float16)
    x[[5, 9, 100]] = 3, 3, 8
    actual = result(
        lambda d, x: getattr(asc, name)(d, x, 64, 1, 1, 1, 8, order), np.full(16, 9, np.float16), x
    )
    value, unset = x.view(np.uint16)[lane], np.float16(9).view(np.uint16)
    expected = [[value, lane], [lane, value], [value, unset], [lane, 0]][order]
    assert actual.view(np.uint16)[:3].tolist() == [*expected, unset]


def test_how_repeats_are_added_depends_on_chip_and_form():
    x = np.zeros((4, 128), np.float16)
    x[:, 0] = 2048, 1, 1, 1
    x[3, 1] = 1

    def total(soc, *form):
        return result(lambda d, x, t: asc.reduce_sum(d, x, t, *form), x[0], x, x[0], soc=soc)[0]

    assert total(A2, 512) == ((x[0, 0] + 1) + 1) + 2 == 2050
    assert total(A2, 128, 4, 8) == total("Ascend310P3", 512) == (x[0, 0] + 1) + 3 == 2052
    assert total(A950, 512) == (((x[0, 0] + 1) + 1) + 1) + 1 == 2048


@settings(max_examples=12)
@given(
    count=st.integers(1, 20000),
    dtype=st.sampled_from(["float16", "float32"]),
    soc=st.sampled_from([A2, A950, "Ascend310P3"]),
)
def test_reductions_of_a_whole_tensor(count, dtype, soc):
    x = np.random.default_rng(count).standard_normal(count).astype(dtype)

    def body(d, x, work):
        for i, call in enumerate([asc.reduce_max, asc.reduce_min]):
            call(d[2 * i], x, work, count, cal_index=True)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
            call(d[4 + i], x, work, count)
            asc.pipe_barrier(asc.PipeID.PIPE_V)
        asc.reduce_sum(d[6], x, work, count)

    d = result(body, np.zeros(8, dtype), x, np.zeros(1024, dtype), soc=soc)
    assert_same(d[[0, 2, 4, 5]], [x.max(), x.min()] * 2)
    assert d.view(f"u{x.itemsize}")[[1, 3]].tolist() == [x.argmax(), x.argmin()]
    assert d[6] == pytest.approx(
        x.astype(float).sum(), abs=count**0.5 * float(np.finfo(dtype).eps) * 9
    )


@pytest.mark.parametrize("soc", [A2, A950])
def test_the_index_of_a_strided_maximum_counts_from_the_start_of_the_tensor(soc):
    x = X.copy()
    x[[70, 130]] = 500, 400
    d = result(lambda d, x, t: asc.reduce_max(d, x, t, 64, 2, 16, True), UNSET, x, UNSET, soc=soc)
    assert (d[0], d.view(np.uint32)[1]) == (400, 130)


def test_the_950_sums_int16_into_int32():
    x = np.full(128, 30000, np.int16)
    d = result(lambda d, x: asc.whole_reduce_sum(d, x, 128, 1, 1, 1, 8), np.int32([0]), x, soc=A950)
    assert d[0] == 128 * 30000


@pytest.mark.parametrize(
    ("body", "soc", "words"),
    [
        (lambda d, x: asc.whole_reduce_max(d[1], x, 64, 1, 1, 1, 8), A2, "multiple of 8"),
        (lambda d, x: asc.whole_reduce_sum(d, x, 64, 1, 1, 1, 8), "Ascend910A", "takes float16"),
        (
            lambda d, x: asc.whole_reduce_max(d, x, 64, 1, 1, 1, 8, ORDER.ORDER_ONLY_INDEX),
            "Ascend310P3",
            "has no ORDER_ONLY_INDEX",
        ),
    ],
)
def test_refusals(body, soc, words):
    with pytest.raises(KernelError, match=words):
        run(body, UNSET, X, soc=soc)
