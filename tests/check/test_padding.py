"""Each burst of a padded copy takes whole blocks of the UB."""

import numpy as np
import pytest

from ascendsim import asc
from tests.check.support import F32, data, flag_pair, out
from tests.support import SPLIT, gm, kinds, launch, source_of, ub


def load(tile, x, rows, length, right=0):
    padding = asc.DataCopyPadExtParams(F32, bool(right), 0, right, 0.0)
    asc.data_copy_pad(tile, gm(x), asc.DataCopyExtParams(rows, 4 * length, 0, 0, 0), padding)
    flag_pair("MTE2_V")


def store(z, tile, rows, length):
    flag_pair("V_MTE3")
    asc.data_copy_pad(gm(z), tile, asc.DataCopyExtParams(rows, 4 * length, 0, 0, 0))


@pytest.mark.parametrize("soc", SPLIT)
@pytest.mark.parametrize(
    ("loads", "count", "stores", "phrases"),
    [
        (1, 10, 1, []),
        (2, 16, 2, []),
        (2, 13, 2, []),
        (2, 10, 1, ["covers filler and skips data", "depends on the filler"]),
        (2, 16, 1, ["depends on the filler"]),
        (2, 10, 2, ["covers filler and skips data"]),
        (1, 10, 2, ["has left them packed", "depends on the filler"]),
    ],
)
def test_two_rows_of_five_are_packed_or_padded_throughout(soc, loads, count, stores, phrases):
    def kernel(x, z):
        tile = ub(F32, 0, 16)
        load(tile, x, loads, 10 // loads)
        asc.adds(tile, tile, 100.0, count)
        store(z, tile, stores, 10 // stores)

    z = out(10)
    report = launch(kernel, data(10), z, soc=soc)
    assert kinds(report) == ["padding"] * len(phrases)
    assert np.array_equal(z, data(10) + 100) == (not phrases)
    for finding, phrase in zip(report.findings, phrases, strict=True):
        assert phrase in finding.message
    assert not phrases or "rows of 5 elements at a pitch of 8" in report.findings[0].message


def test_computed_rows_that_are_packed_cannot_be_stored_one_by_one():
    def kernel(x, z):
        tile, result = ub(F32, 0, 24), ub(F32, 256, 32)
        asc.duplicate(result, 0.0, 32)
        load(tile, x, 1, 24)
        asc.adds(result, tile, 1.0, 24)
        store(z, result, 4, 6)

    [finding] = launch(kernel, data(), out()).findings
    assert finding.kind == "padding"
    assert source_of(finding, 1) == "asc.adds(result, tile, 1.0, 24)"


@pytest.mark.parametrize(
    ("reduce", "count", "right", "wrong"),
    [("sum", 16, 0, True), ("sum", 13, 0, False), ("sum", 16, 3, False), ("max", 16, 0, False)],
)
def test_filler_repeats_an_element_and_so_spoils_a_sum_but_no_maximum(reduce, count, right, wrong):
    def kernel(x, z):
        tile, total = ub(F32, 0, 16), ub(F32, 256, 8)
        load(tile, x, 1, 13, right)
        getattr(asc, f"whole_reduce_{reduce}")(total, tile, count, 1, 1, 1, 8)
        store(z, total, 1, 1)

    z = out(1)
    assert kinds(launch(kernel, data(13), z)) == ["padding"] * wrong
    assert (z[0] != getattr(data(13), reduce)()) == wrong


def test_filler_that_is_overwritten_is_gone():
    def kernel(x, z):
        tile = ub(F32, 0, 16)
        load(tile, x, 2, 5)
        asc.duplicate(tile, 0.0, [0b11100000, 0], 2, 1, 1)
        store(z, tile, 1, 16)

    assert launch(kernel, data(), out()).findings == []


def test_padded_rows_may_be_taken_in_pieces_of_any_size():
    def kernel(x, z):
        tile = ub(F32, 0, 32)
        load(tile, x, 4, 4)
        for first in (0, 16):  # the first piece is as long as all rows would be, if packed
            asc.adds(tile[first:], tile[first:], 1.0, 16)
        store(z, tile, 4, 4)

    assert launch(kernel, data(), out()).findings == []
