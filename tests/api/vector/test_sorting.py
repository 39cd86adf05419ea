"""Sorting and merging, of records and of region proposals."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import KernelError, asc
from tests.api.vector.bench import A2, assert_same, barrier, result, run

RNG = np.random.default_rng(0)
A310P, A910 = "Ascend310P3", "Ascend910A"
WITH_PROPOSALS = [(A310P, "float16"), (A310P, "float32"), (A910, "float16")]
SCORE = 4


def records_of(array):
    return array[:: 8 // array.itemsize], array.view(np.uint32)[1::2]


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_sort32_is_descending_and_stable(dtype):
    x, index = RNG.integers(0, 9, 64).astype(dtype), np.arange(64, dtype=np.uint32)
    dst = np.zeros(512, np.uint8).view(dtype)
    scores, indices = records_of(result(lambda d, x, i: asc.sort32(d, x, i, 2), dst, x, index))
    assert indices.tolist() == sorted(range(64), key=lambda i: (i // 32, -x[i]))
    assert_same(scores, x[indices])


@settings(max_examples=10)
@given(repeats=st.integers(1, 70), dtype=st.sampled_from(["float16", "float32"]))
def test_concat_full_sort_and_extract(repeats, dtype):
    count = repeats * 32
    x = np.random.default_rng(repeats).integers(-99, 99, count).astype(dtype)

    def body(scores, indices, records, work):
        assert asc.get_sort_len(count, scores.dtype) == records.get_size()
        assert asc.get_sort_offset(3) == 6
        listed = asc.LocalTensor(scores.dtype)
        asc.adv.concat(listed, scores, work, repeats * 2)
        asc.sort(records, listed, indices, work, repeats, is_full_sort=True)
        barrier()
        asc.adv.extract(scores, indices, records, repeats)

    room = np.zeros(count * 8, np.uint8).view(dtype)
    (scores, indices, *_), _ = run(
        body, x, np.arange(count, dtype=np.uint32), room, room, returned=2
    )
    assert indices.tolist() == sorted(range(count), key=lambda i: -x[i])
    assert_same(scores, x[indices])


def merged(call):
    scores = np.float32([9, 5, 1, 8, 5, 7, 6, 0])
    records = np.stack([scores, np.arange(8, dtype=np.uint32).view(np.float32)], axis=1).ravel()

    def body(d, x):
        call(d, asc.MrgSortSrcList(asc.float32, x, x[6], x[10]))

    return records_of(result(body, np.full(16, 99, np.uint32).view(np.float32), records))[
        1
    ].tolist()


def test_mrg_sort_merges_and_prefers_the_earlier_list():
    info = asc.MrgSort4Info([3, 2, 3, 0], False, 7)
    assert merged(lambda d, lists: asc.mrg_sort(d, lists, info)) == [0, 3, 5, 6, 1, 4, 2, 7]


def test_mrg_sort_can_stop_when_a_list_runs_out():
    taken, results = [0] * 4, []

    def call(d, lists):
        asc.mrg_sort(d, lists, [3, 2, 3, 0], taken, 7, 1, is_exhausted_suspension=True)
        results.extend(asc.get_mrg_sort_result())

    assert merged(call) == [0, 3, 5, 6, 1, 4, 99, 99]
    assert [int(n) for n in taken] == [int(n) for n in results] == [2, 2, 2, 0]


def test_the_kirin_sorts_halves():
    x, room = RNG.permutation(96).astype(np.float16), np.zeros(384, np.float16)

    def body(records, x, index, work):
        asc.sort(records, x, index, work, 3, is_full_sort=True)

    records = result(body, room, x, np.arange(96, dtype=np.uint32), room, soc="KirinX90")
    assert records_of(records)[1].tolist() == np.argsort(-x).tolist()


@pytest.mark.parametrize(("soc", "dtype"), WITH_PROPOSALS)
def test_one_field_goes_into_proposals_and_another_comes_out(soc, dtype):
    before, x = RNG.integers(0, 99, (32, 8)).astype(dtype), -np.arange(1, 33, dtype=dtype)

    def body(proposals, x):
        asc.proposal_concat(proposals, x, 2, SCORE)
        barrier()
        asc.proposal_extract(x, proposals, 2, 1)

    (after, taken), _ = run(body, before, x, soc=soc)
    assert_same(after, np.where(np.arange(8) == SCORE, x[:, None], before))
    assert_same(taken, before[:, 1])


@pytest.mark.parametrize(("soc", "dtype"), WITH_PROPOSALS)
def test_proposals_are_sorted_in_runs_of_16_and_merged(soc, dtype):
    proposals = RNG.integers(0, 20, (64, 8)).astype(dtype)

    def body(whole, x):
        asc.rp_sort16(x, x, 4)
        barrier()
        lists = asc.MrgSortSrcList(x.dtype, x, x[128], x[256], x[384])
        asc.mrg_sort4(whole, lists, asc.MrgSort4Info([16] * 4))

    (whole, runs), _ = run(body, proposals * 0, proposals, soc=soc)
    score = proposals[:, SCORE]
    assert_same(runs, proposals[sorted(range(64), key=lambda i: (i // 16, -score[i]))])
    assert_same(whole, proposals[sorted(range(64), key=lambda i: -score[i])])


@settings(max_examples=10)
@given(repeats=st.integers(1, 70), dtype=st.sampled_from(["float16", "float32"]))
def test_the_310p_sorts_by_way_of_proposals(repeats, dtype):
    """The proposals' other fields are never written, and must not reach the results."""
    count, rng = repeats * 16, np.random.default_rng(repeats)
    x, labels = rng.integers(-99, 99, count).astype(dtype), rng.integers(0, 2**32, count, np.uint32)

    def body(scores, indices):
        size = asc.get_sort_len(count, scores.dtype)
        assert size == count * 8
        room, records, work = (
            asc.LocalTensor(scores.dtype, asc.TPosition.VECCALC, 40960 * i, size) for i in (1, 2, 3)
        )
        listed = asc.LocalTensor(scores.dtype)
        asc.adv.concat(listed, scores, room, repeats)
        barrier()
        asc.sort(records, listed, indices, work, repeats, is_full_sort=True)
        barrier()
        asc.adv.extract(scores, indices, records, repeats)

    (scores, indices), _ = run(body, x, labels, soc=A310P)
    order = sorted(range(count), key=lambda i: -x[i])
    assert_same(scores, x[order])
    assert_same(indices, labels[order])


def test_the_310p_sorts_without_indices_if_their_tensor_is_empty():
    x, room = RNG.permutation(16).astype(np.float32), np.zeros(128, np.float32)

    def body(x, proposals, records):
        none = asc.LocalTensor(asc.uint32)
        asc.proposal_concat(proposals, x, 1, SCORE)
        barrier()
        asc.sort(records, proposals, none, proposals, 1)
        barrier()
        asc.adv.extract(x, none, records, 1)

    assert result(body, x, room, room, soc=A310P).tolist() == list(range(15, -1, -1))


def test_a_merge_of_proposals_can_stop_when_a_list_runs_out():
    proposals, taken = np.float16([9, 5, 1, 8, 6, 0]).repeat(8), [0] * 4

    def body(d, x):
        lists = asc.MrgSortSrcList(asc.float16, x, x[asc.get_sort_offset(3, asc.float16)])
        asc.mrg_sort(d, lists, [3, 2, 0, 0], taken, 3, 1, is_exhausted_suspension=True)

    assert result(body, proposals * 0, proposals, soc=A310P)[::8].tolist() == [9, 8, 6, 0, 0, 0]
    assert [int(n) for n in taken] == [1, 2, 0, 0]


@pytest.mark.parametrize(
    ("soc", "call", "complaint"),
    [
        (A2, lambda x: asc.rp_sort16(x, x, 1), "has no rp_sort16"),
        (A2, lambda x: asc.proposal_concat(x, x, 1, 4), "has no proposal_concat"),
        (A2, lambda x: asc.mrg_sort4(x, None, None), "has no mrg_sort4"),
        (A310P, lambda x: asc.sort32(x, x, x, 1), "has no sort32"),
        (A310P, lambda x: asc.proposal_extract(x, x, 1, 6), "mode_number = 6 is outside"),
        (A910, lambda x: asc.rp_sort16(x, x, 1), "takes float16; not float32"),
    ],
)
def test_each_generation_has_its_own_sorting_calls(soc, call, complaint):
    with pytest.raises(KernelError, match=complaint):
        run(call, np.zeros(128, np.float32), soc=soc)
