"""The overloads of the Vector calls reach the right function of `api`, with the right arguments."""

import numpy as np
import pytest

import ascendsim
from tests.cpp.support import HERE, launch, refusal, text_at

kernels = ascendsim.load(HERE / "vector_calls.cpp")
A950 = "Ascend950PR"
X = np.arange(1, 257, dtype=np.float32)
Y = X[::-1] / 2


def image(*arrays):
    rows = np.zeros((8, 1024), np.uint8)
    for row, array in zip(rows, arrays, strict=False):
        row[: array.nbytes] = np.frombuffer(array.tobytes(), np.uint8)
    return rows


def rows_after(name, *arrays, **options):
    rows = image(*arrays)
    assert not launch(kernels[name], rows, **options).findings
    return rows


def same(actual, expected):
    np.testing.assert_array_equal(actual[: len(expected)], expected)


def test_a_count_a_length_bits_and_the_register_choose_the_lanes():
    rows, lane = rows_after("masks", X, Y).view(np.float32), np.arange(256)
    same(rows[2], (X + Y) * (lane < 70))
    same(rows[3], (X - Y) * np.isin(lane, [0, 1, 2, 64, 65, 66]))
    same(rows[4], X * Y * np.isin(lane, [0, 2, 64, 66]))
    same(rows[5], 3 * X * (lane < 100))
    same(rows[6], (X + 0.5) * (lane < 100))


def test_operators_work_on_whole_tensors():
    rows = rows_after("operators", X, Y)
    same(rows[2].view(np.float32), X * Y)
    same(np.unpackbits(rows[3], bitorder="little"), X < Y)


def test_the_composites_give_their_formulas():
    x, y = (np.arange(128) % 11 - 5).astype(np.float16), (np.arange(128) % 7 - 3).astype(np.float16)
    twos = np.full(256, 2, np.float32)
    rows = rows_after("composites", x, y, x, twos.astype(np.float16), twos)
    same(rows[2].view(np.float16), np.r_[x + y, x - y].clip(0))
    same(rows[3].view(np.float16), np.r_[2 * x + y, (2 * x + y).clip(0)])
    same(rows[4].view(np.float32), np.r_[x * y + 2, 2 * x + 2])
    same(rows[5].view(np.int8), np.r_[x * y, (x + y).clip(0), (x - y).clip(0)])


def test_each_form_of_the_deq_scale_serves_its_cast():
    words, halves = np.arange(-32, 32, dtype=np.int32), np.arange(-8, 8, dtype=np.int16)
    rows = rows_after("dequantise", words, halves)
    same(rows[2].view(np.float16), words / 2)
    same(rows[3].view(np.float16), words.clip(0))
    same(rows[4].view(np.int8), np.r_[2 * halves + 1, halves * np.arange(16)])


def test_results_come_back_from_registers():
    x = np.roll(X, 150)
    rows = rows_after("registers", x).view(np.float32)
    same(rows[7], [x[:200].sum(), x[:200].sum(), 256, 149, 64])
    same(rows[4], x[1:128:2])
    same(rows[5], x[:64].reshape(8, 8).sum(axis=1))
    same(rows[6], x.reshape(4, 64).min(axis=1))


def test_a_merge_tells_how_much_it_took_of_each_list():
    scores = np.r_[X[:32] + 10.5, X[:32]]
    rows = rows_after("sorts", scores).view(np.uint32)
    order = np.argsort(-scores)
    same(rows[3][1::2], order)
    # The first list ends at 11.5, when the second has given 32 down to 12.
    same(rows[6], [32, 21, 0, 0])
    same(rows[5][1::2], order[:53])


def test_blocks_are_listed_as_tensors_as_addresses_or_in_a_tensor():
    tile = X.astype(np.float16)
    for row in rows_after("transposes", tile).view(np.float16)[1:5]:
        same(row, tile.reshape(16, 16).T.ravel())


def test_the_950_takes_a_scalar_on_either_side_or_from_a_tensor():
    rows, x = rows_after("flexible", X, Y, soc=A950), X[:64]
    floats = rows.view(np.float32)
    same(floats[2], np.r_[x - 1, 1 - x, x * Y[3], Y[3] / x])
    same(floats[4], np.where(x > 10, -1, x))
    same(rows[5].view(np.float16), x / 2)
    same(floats[6], abs(x - Y[:64]))
    same(floats[7], np.ones(64))


@pytest.mark.parametrize(
    ("name", "soc", "message", "line"),
    [
        ("flexible", "Ascend910B1", "has no Subs", "Subs(Row<float>(2), x,"),
        ("software_division", A950, "Div by a software algorithm", "Div<float, kExact>"),
        ("wrong_type", "Ascend910B1", "takes half, float; not int32_t", "Exp(Row<int32_t>"),
    ],
)
def test_what_a_chip_lacks_is_refused_on_its_line(name, soc, message, line):
    finding = refusal(kernels[name], image(X, Y), soc=soc)
    assert finding.kind == "unsupported"
    assert message in finding.message
    assert line in text_at(finding.locations[0])
