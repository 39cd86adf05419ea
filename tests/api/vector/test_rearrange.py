"""Broadcast, gather, scatter, interpolation and transposes."""

import numpy as np
import pytest

from ascendsim import KernelError, asc
from tests.api.vector.bench import A2, A950, assert_same, barrier, result, run

RNG = np.random.default_rng(0)
X = np.arange(512, dtype=np.float16)
PLACES = RNG.permutation(256).astype(np.uint32)


def test_brcb_fills_a_block_with_each_element():
    actual = result(lambda d, x: asc.brcb(d, x, 2, asc.BrcbRepeatParams(2, 1)), X * 0, X)
    assert_same(
        actual[:256].reshape(8, 2, 16), X[:16].reshape(2, 8, 1).swapaxes(0, 1).repeat(16, 2)
    )


def test_gather_counts_bytes_from_its_base():
    def gather(*form):
        return result(lambda d, x, at: asc.gather(d, x, at, 6, *form), X * 0, X, PLACES * 2)

    assert_same(gather(200)[:201], [*(PLACES[:200] + 3), 0])
    masked = gather(2, 2, 16)
    assert_same(masked[[0, 1, 2, 256, 257]], [*(PLACES[:2] + 3), 0, *(PLACES[128:130] + 3)])


def test_gatherb_fetches_blocks():
    x, blocks = X.astype(np.uint16), RNG.integers(0, 32, 16, np.uint32)
    params = asc.GatherRepeatParams()
    actual = result(lambda d, x, at: asc.gatherb(d, x, at, 2, params), x[:256], x, blocks * 32)
    assert_same(actual, x.reshape(32, 16)[blocks].ravel())


def test_scatter_is_the_inverse_of_gather_where_it_exists():
    def body(d, x, at):
        asc.scatter(d, x, at, 0, 256)

    assert_same(result(body, X * 0, X, PLACES * 2, soc=A950)[PLACES], X[:256])
    with pytest.raises(KernelError, match="has no scatter"):
        run(body, X, X, PLACES * 2)


def test_bad_offsets_are_found():
    def body(d, x, at):
        asc.gather(d, x, at, 0, 2)

    run(body, X, X, np.uint32([0, 1024]), warns=["bounds"])
    with pytest.raises(KernelError, match="offset 1 of gather points to byte 3"):
        run(body, X, X, np.uint32([0, 3]))
    with pytest.raises(KernelError, match="capacity"):
        run(body, X, X, np.uint32([0, 2**31]))


@pytest.mark.parametrize("soc", [A2, A950, "Ascend310P3"])
@pytest.mark.parametrize("per_block", [False, True])
def test_bilinear_interpolation_sums_weighted_blocks(soc, per_block):
    blocks, weights = RNG.integers(0, 32, 48, np.uint32), RNG.integers(-2, 3, 48).astype(np.float16)

    def body(d, x, at, weights, work):
        asc.bilinear_interpolation(d, x, at, weights, 100, 3, per_block, 1, 256, 2, work)

    x, work = X % 61, np.zeros(4096, np.uint8)
    actual = result(body, X * 0 + 1, x, blocks * 32, weights, work, soc=soc).reshape(2, 256)
    factors = weights if per_block else weights[:6].repeat(8)
    expected = (x.reshape(32, 16)[blocks] * factors[:, None]).reshape(2, 3, 128).sum(axis=1)
    np.testing.assert_array_equal(actual[:, :100], expected[:, :100])
    assert (actual[:, 100:] == 1).all()


def test_the_rows_of_an_interpolation_are_whole_blocks_apart():
    def body(d, at):
        asc.bilinear_interpolation(d, d[256], at, d[384], 128, 1, False, 1, 130, 2, at)

    with pytest.raises(KernelError, match="alignment: v_r_offset = 130"):
        run(body, X, PLACES * 0, soc="Ascend310P3")


def test_a_tile_transposes_in_place():
    assert_same(result(lambda x: asc.transpose(x, x), X[:256]), X[:256].reshape(16, 16).T.ravel())


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32"])
def test_transpose_between_nchw_and_nhwc(dtype):
    x = RNG.integers(-99, 99, (2, 3, 4, 8)).astype(dtype)

    def body(there, back, x, work):
        kinds = asc.TransposeType
        asc.transpose(there, x, work, asc.TransposeParamsExt(*shape, kinds.TRANSPOSE_NCHW2NHWC))
        barrier()
        asc.transpose(back, there, work, asc.TransposeParamsExt(*shape, kinds.TRANSPOSE_NHWC2NCHW))

    shape = x.shape
    (there, back, *_), _ = run(body, x * 0, x * 0, x, np.zeros(7168, np.uint8))
    assert_same(there.ravel(), x.transpose(0, 2, 3, 1).ravel())
    assert_same(back, x)


@pytest.mark.parametrize("form", ["tensors", "addresses", "table"])
def test_trans_data_to_5hd_makes_nc1hwc0(form):
    def body(d, x, table):
        lists = [d[16 * i] for i in range(16)], [x[32 * i] for i in range(16)]
        if form != "tensors":
            lists = [[each.get_phy_addr() for each in side] for side in lists]
        if form == "table":
            for i, address in enumerate(lists[0] + lists[1]):
                table.set_value(i, address)
            lists = table, table[16]
        asc.trans_data_to_5hd(*lists, asc.TransDataTo5HDParams(False, False, 2, 16, 1))

    assert_same(result(body, X * 0, X, np.zeros(32, np.uint64)), X.reshape(16, 32).T.ravel())


def test_bare_addresses_keep_the_type_of_their_tensor():
    def body(d, x):
        lists = ([each[8 * i].get_phy_addr() for i in range(16)] for each in (d, x))
        asc.trans_data_to_5hd(*lists, asc.TransDataTo5HDParams())

    x = np.arange(128, dtype=np.float32)
    assert_same(result(body, x * 0, x), x.reshape(16, 8).T.ravel())


def test_trans_data_to_5hd_of_bytes_and_of_words():
    def transposed(x, *params):
        def body(d, x):
            width = 32 // x.dtype.sizeof()
            lists = ([each[width * i] for i in range(16)] for each in (d, x))
            asc.trans_data_to_5hd(*lists, asc.TransDataTo5HDParams(*params))

        return result(body, x * 0, x)

    small, large = RNG.integers(1, 99, (16, 32), np.int8), RNG.integers(1, 99, (32, 8), np.int32)
    assert_same(transposed(small, False, True), np.hstack([small[:, 16:].T, small[:, 16:] * 0]))
    # A single repeat starts one stride on.
    assert_same(transposed(large, False, False, 1, 0, 16)[:16].reshape(8, 16), large[16:].T)
