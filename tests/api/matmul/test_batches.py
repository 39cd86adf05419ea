"""Batches, in each layout."""

import numpy as np
import pytest

from ascendsim import asc
from tests.api.cube.support import (
    A2,
    A310B,
    A310P,
    A950,
    GM,
    MODES,
    ND,
    NZ,
    UB,
    in_ub,
    ints,
    matmul,
    product,
    queued,
    refused,
    run,
    tiling,
    to_nz,
    typed,
)

M, N, K = 20, 40, 48
NORMAL = asc.LayoutMode.NORMAL
# From B, N, G, S, D to the order in memory.
ORDERS = {"BSNGD": (0, 3, 1, 2, 4), "SBNGD": (3, 0, 1, 2, 4), "BNGS1S2": (0, 1, 2, 3, 4)}


def batched(a, b, t=None, layouts=(NORMAL,) * 3, trans=False, c_place=GM, form=ND, **config):
    types = (
        typed(a.dtype, GM, form, trans, layouts[0]),
        typed(b.dtype, GM, form, trans, layouts[1]),
        typed(asc.float32, c_place, ND, False, layouts[2]),
    )
    mm = matmul(t or tiling(M, N, K, is_bias=1), *types, typed(asc.float32), **config)
    mm.set_tensor_a(a, trans)
    mm.set_tensor_b(b, trans)
    return mm


def with_axes(a, b, c):
    fields = {}
    for name, array, names in (
        ("a", a, "bngsd"),
        ("b", b, "bngsd"),
        ("c", c, ["b", "n", "g", "s1", "s2"]),
    ):
        fields |= {f"{name}_layout_info_{x}": y for x, y in zip(names, array.shape, strict=True)}
    return tiling(M, N, K, **fields)


@pytest.mark.parametrize(("soc", "options"), MODES)
@pytest.mark.parametrize(
    ("count_a", "count_b", "trans", "form"), [(3, 3, 0, ND), (2, 6, 1, ND), (4, 1, 0, NZ)]
)
def test_the_shorter_batch_is_broadcast(soc, options, count_a, count_b, trans, form):
    count = max(count_a, count_b)
    a, b, bias = ints(count_a, M, K), ints(count_b, K, N), ints(count, 1, N, dtype=np.float32)
    c = np.zeros((count, M, N), np.float32)

    def body(a, b, bias, c):
        mm = batched(a, b, trans=trans, form=form)
        mm.set_bias(bias)
        if options:
            mm.set_batch_num(count_a, count_b)
            mm.iterate_batch(c, False, 0, False)
        else:
            mm.iterate_batch(c, count_a, count_b, False)

    stored = ([to_nz(x) if form == NZ else x.T if trans else x for x in each] for each in (a, b))
    run(body, *(np.array(x, order="C") for x in stored), bias, c, soc=soc, **options)
    expected = product(a.repeat(count // count_a, 0), b.repeat(count // count_b, 0)) + bias
    np.testing.assert_array_equal(c, expected)


@pytest.mark.parametrize("layout_in", ORDERS)
@pytest.mark.parametrize(
    ("layout_out", "groups"), [("BSNGD", (2, 2, 2)), ("SBNGD", (2, 1, 2)), ("BNGS1S2", (1, 2, 1))]
)
def test_heads_are_sliced_broadcast_and_summed_over_g(layout_in, layout_out, groups):
    a, b = ints(2, 3, groups[0], M, K), ints(2, 3, groups[1], K, N)
    expected = product(a, b) if groups[2] == 2 else product(a, b).sum(2, keepdims=True)
    c = np.zeros_like(expected.transpose(ORDERS[layout_out]), np.float32, order="C")

    def body(x, y, c, workspace):
        layouts = [asc.LayoutMode[name] for name in (layout_in, layout_in, layout_out)]
        mm = batched(x, y, with_axes(a, b, expected), layouts, is_n_batch=True)
        mm.set_workspace(c)
        mm.iterate_n_batch(2, 3 * groups[0], 3 * groups[1], False)

    run(body, *(x.transpose(ORDERS[layout_in]).copy() for x in (a, b)), c, np.zeros(1))
    np.testing.assert_array_equal(c, expected.transpose(ORDERS[layout_out]))


def test_a_sequential_write_puts_each_block_at_the_start_of_its_matrix():
    a, b, c = ints(4, M, K), ints(4, K, N), np.zeros((4, M * N), np.float32)

    def body(a, b, c):
        mm = batched(a, b, is_n_batch=True)
        mm.set_workspace(c)
        mm.iterate_n_batch(2, 2, 2, True)

    run(body, a, b, c)
    expected = np.zeros_like(c)
    for block in np.split(product(a, b), [32], axis=2):  # 32 columns, then the last 8 over them
        expected[:, : block[0].size] = block.reshape(4, -1)
    np.testing.assert_array_equal(c, expected)


def test_a_sliced_c_is_not_written_sequentially():
    def body(a, c):
        mm = batched(a, a, layouts=[asc.LayoutMode.BSNGD] * 3, is_n_batch=True)
        mm.set_workspace(c)
        mm.iterate_n_batch(2, 2, 2, True)

    error = refused(body, ints(8), np.zeros(8, np.float32))
    assert error.startswith("usage: C in the layout BSNGD has gaps")


def test_strides_a_shared_bias_and_a_later_wait():
    a, b, bias = ints(6, M, K), ints(3, K, N), ints(N, dtype=np.float32)
    c = np.ones((3, M, N), np.float32)

    def body(a, b, bias, c):
        mm = batched(a, b, is_bias_batch=False)
        mm.set_bias(bias)
        mm.iterate_batch(
            c, 3, 3, False, 2 * M * K, en_atomic=1, sync=False, wait_iterate_batch=True
        )
        mm.wait_iterate_batch()

    run(body, a, b, bias, c)
    np.testing.assert_array_equal(c, product(a[::2], b) + bias + 1)


@pytest.mark.parametrize("soc", [A2, A950])
@pytest.mark.parametrize("how", ["batch", "pieces", "pieces by hand"])
def test_batches_come_into_the_ub(soc, how):
    a, b, c, size = ints(4, M, K), ints(4, K, N), np.zeros((4, M, N), np.float32), 2 * M * N

    def body(a, b, c, workspace):
        mm, local = batched(a, b, c_place=UB, is_n_batch=True), in_ub(c.dtype, size)
        if how != "batch":
            mm.set_workspace(workspace)
            mm.iterate_n_batch(2, 2, 2, False, sync=False)
        for turn in range(2):
            if how == "batch":
                mm.set_tensor_a(a[turn * 2 * M * K :])
                mm.set_tensor_b(b[turn * 2 * K * N :])
                mm.iterate_batch(local, 2, 2, True)
            elif how == "pieces":
                mm.get_batch_tensor_c(local, 2, 2, sync=False)
            else:
                asc.data_copy(local, mm.GetBatchC(2, 2, sync=False), size)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(c[turn * size :], local, size)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    run(body, a, b, c, np.zeros_like(c), soc=soc)
    np.testing.assert_array_equal(c, product(a, b))


def test_a_piece_is_fetched_with_the_counts_that_made_it():
    def body(a, b, workspace):
        mm = batched(a, b, c_place=UB, is_n_batch=True)
        mm.set_workspace(workspace)
        mm.iterate_n_batch(2, 2, 2, False, sync=False)
        mm.get_batch_tensor_c(batch_a=1, batch_b=1)

    error = refused(body, ints(4, M, K), ints(4, K, N), np.zeros((4, M, N), np.float32))
    assert error == "usage: iterate_n_batch gives 2 results at a time, not 1"


@pytest.mark.parametrize(
    ("soc", "counts", "options", "complaint"),
    [
        (A2, (2, 3), {}, "usage: one batch count must be a multiple"),
        (A2, (2, 2), {"layouts": [asc.LayoutMode.NONE] * 3}, "usage: a batch needs one LayoutMode"),
        (A2, (2, 2), {"do_multi_data_load": True}, "unsupported: a batch needs the Norm"),
        (A2, (2, 2), {"layouts": [asc.LayoutMode.BSNGD] * 3}, "tiling: the layout BSNGD needs"),
        (A310P, (2, 2), {"layouts": [asc.LayoutMode.BSNGD] * 3}, "has no layout BSNGD"),
        (A310B, (2, 2), {}, "has no iterate_batch"),
    ],
)
def test_a_bad_batch_is_refused(soc, counts, options, complaint):
    def body(a, c):
        batched(a, a, **options).iterate_batch(c, *counts, False)

    assert complaint in refused(body, ints(8), np.zeros(8, np.float32), soc=soc)


def test_heads_are_sliced_out_of_the_ub():
    a, b, c = ints(1, 2, 1, M, K), ints(1, 2, 1, K, N), np.zeros((1, 2, 1, M, N), np.float32)
    sliced = asc.LayoutMode.BSNGD

    def body(x, y, result):
        types = typed(x.dtype, UB, ND, False, sliced), typed(y.dtype, GM, ND, False, sliced)
        mm = matmul(with_axes(a, b, c), *types)
        mm.set_tensor_a(queued(asc.TPosition.VECIN, x, elements=a.size))
        mm.set_tensor_b(y)
        mm.iterate_batch(result, 2, 2, False)

    run(body, *(x.transpose(ORDERS["BSNGD"]).copy() for x in (a, b)), c)
    np.testing.assert_array_equal(c, product(a, b))
