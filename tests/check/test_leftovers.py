"""What is left of a used tile is a finding where a result mixes it with the next one."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.check.shapes import Shape
from ascendsim.check.tiles import Tile, TileMap
from ascendsim.isa.operands import Pointer, Region, Space
from ascendsim.numerics.dtypes import UINT8
from tests.check.support import F32, data, out
from tests.support import COUPLED, SPLIT, gm, kinds, launch, source_of, ub

P, F16 = asc.TPosition, asc.float16
CUBE = {"kernel_type": KernelType.AIC_ONLY}


def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def load(tile, source, count):
    settle()
    asc.data_copy(tile, source, count)
    settle()


def store(target, tile, count):
    settle()
    asc.data_copy(target, tile, count)
    settle()


def zeros(address, count=64):
    tile = ub(F32, address, count)
    asc.duplicate(tile, 0.0, count)
    return tile


@pytest.mark.parametrize("soc", [*SPLIT, COUPLED[1]])
@pytest.mark.parametrize("cure", [None, "count", "clear"])
def test_a_tail_that_is_added_as_a_whole_tile(soc, cure):
    def kernel(x, z):
        tile, total = ub(F32, 0, 64), zeros(256)
        for first, count in ((0, 64), (64, 64), (128, 40)):
            if cure == "clear":
                zeros(0)
            load(tile, gm(x)[first:], count)
            asc.add(total, total, tile, count if cure == "count" else 64)
        store(gm(z), total, 64)

    z = out()
    report = launch(kernel, data(168), z, soc=soc)
    assert kinds(report) == ([] if cure else ["leftover"])
    assert (z.sum() == data(168).sum()) == bool(cure)
    for finding in report.findings:
        assert source_of(finding, 0).startswith("asc.add(total")
        assert source_of(finding, 1) == "asc.data_copy(tile, source, count)"
        assert "bytes 160 to 255 of UB" in finding.message
        assert "duplicate" in finding.message


@pytest.mark.parametrize("buffers", [1, 2])
@pytest.mark.parametrize(
    ("loaded", "computed", "stored", "wrong"),
    [(40, 40, 40, False), (40, 64, 40, False), (40, 64, 64, True), (64, 40, 64, True)],
)
def test_a_tail_through_queues_matters_only_where_it_is_stored(
    buffers, loaded, computed, stored, wrong
):
    def kernel(x, z):
        pipe, inputs, outputs = asc.TPipe(), asc.TQue(P.VECIN, 1), asc.TQue(P.VECOUT, 1)
        pipe.init_buffer(inputs, buffers, 256)
        pipe.init_buffer(outputs, buffers, 256)
        for i, counts in enumerate([(64, 64, 64)] * 3 + [(loaded, computed, stored)]):
            tile = inputs.alloc_tensor(F32)
            asc.data_copy(tile, gm(x)[64 * i :], counts[0])
            inputs.enque(tile)
            tile, result = inputs.deque(F32), outputs.alloc_tensor(F32)
            asc.muls(result, tile, 2.0, counts[1])
            inputs.free_tensor(tile)
            outputs.enque(result)
            result = outputs.deque(F32)
            asc.data_copy(gm(z)[64 * i :], result, counts[2])
            outputs.free_tensor(result)

    assert kinds(launch(kernel, data(256), out(256))) == ["leftover"] * wrong


@pytest.mark.parametrize(("reduce", "wrong"), [("sum", True), ("max", False)])
def test_a_maximum_may_take_an_element_twice_but_a_sum_may_not(reduce, wrong):
    def kernel(x, z):
        tile, part, total = ub(F32, 0, 64), zeros(256, 8), zeros(512, 8)
        for first, count in ((0, 64), (64, 40)):
            load(tile, gm(x)[first:], count)
            asc.abs(tile, tile, count)
            getattr(asc, f"whole_reduce_{reduce}")(part, tile, 64, 1, 1, 1, 8)
            (asc.add if reduce == "sum" else asc.max)(total, total, part, 1)
        store(gm(z), total, 8)

    assert kinds(launch(kernel, data(104)[::-1].copy(), out())) == ["leftover"] * wrong


@pytest.mark.parametrize("source", ["same", "other"])
def test_a_tail_after_the_loop_or_a_second_use_of_the_buffer(source):
    def kernel(x, y, z):
        tile, total = ub(F32, 0, 64), zeros(256)
        load(tile, gm(x), 64)
        asc.add(total, total, tile, 64)
        settle()
        asc.data_copy(tile, gm(x if source == "same" else y)[64:], 40)
        settle()
        asc.add(total, total, tile, 64)
        store(gm(z), total, 64)

    assert kinds(launch(kernel, data(104), data(104), out())) == ["leftover"]


@pytest.mark.parametrize("by_rows", [False, True])
@pytest.mark.parametrize(("taken", "wrong"), [(4, True), (3, False)])
def test_a_tile_with_fewer_rows_than_the_one_before(by_rows, taken, wrong):
    """It is loaded row by row and read as a whole, or the other way round."""

    def kernel(x, z):
        tile, total = ub(F32, 0, 64), zeros(256)
        for first, rows, used in ((0, 4, 4), (64, 3, taken)):
            if by_rows:
                for row in range(rows):
                    load(tile[16 * row :], gm(x)[first + 16 * row :], 16)
                asc.add(total, total, tile, 16 * used)
            else:
                load(tile, gm(x)[first:], 16 * rows)
                for row in range(used):
                    asc.add(total, total, tile[16 * row :], 16)
        store(gm(z), total, 64)

    assert kinds(launch(kernel, data(128), out())) == ["leftover"] * wrong


def test_a_queue_tells_that_all_rows_of_a_buffer_are_used_up():
    def kernel(x, z):
        pipe, queue, total = asc.TPipe(), asc.TQue(P.VECIN, 1), zeros(1024)
        pipe.init_buffer(queue, 1, 256)
        for first, rows in ((0, 4), (64, 3)):
            tile = queue.alloc_tensor(F32)
            for row in range(rows):
                load(tile[16 * row :], gm(x)[first + 16 * row :], 16)
            for row in range(4):
                asc.add(total, total, tile[16 * row :], 16)
            queue.free_tensor(tile)
        store(gm(z), total, 64)

    assert kinds(launch(kernel, data(128), out())) == ["leftover"]


@pytest.mark.parametrize(("stored", "wrong"), [(16, True), (8, False)])
def test_results_that_the_scalar_unit_collects(stored, wrong):
    def kernel(x, z):
        results = ub(F32, 0, 16)
        for first, count in ((0, 16), (16, 8)):
            for i in range(count):
                results.set_value(i, gm(x).get_value(first + i))
            store(gm(z)[first:], results, stored if first else 16)

    assert kinds(launch(kernel, data(), out())) == ["leftover"] * wrong


def constant_padding(x, y, z):
    tile = ub(F32, 0, 64)
    asc.duplicate(tile, 1.0, 64)
    for i in range(4):
        load(tile, gm(x)[64 * i :], 40)
        store(gm(z)[64 * i :], tile, 64)


def zero_padding_that_is_computed_on(x, y, z):
    tile = zeros(0)
    for i, count in enumerate((24, 32, 40, 48)):
        load(tile, gm(x)[64 * i :], count)
        asc.mul(tile, tile, tile, 64)
        store(gm(z)[64 * i :], tile, 64)


def a_vector_beside_each_tile(x, y, z):
    tile = ub(F32, 0, 64)
    load(tile[32:], gm(y), 32)
    for i in range(4):
        load(tile, gm(x)[64 * i :], 32)
        store(gm(z)[64 * i :], tile, 64)


def a_template_with_a_new_head_each_time(x, y, z):
    tile = ub(F32, 0, 64)
    asc.data_copy(tile, gm(y), 64)
    for i in range(4):
        store(gm(z)[64 * i :], tile, 64)
        load(tile, gm(x)[64 * i :], 8)


def an_accumulator_through_a_temporary(x, y, z):
    tile, total, temporary = ub(F32, 0, 64), zeros(256), ub(F32, 512, 64)
    for i, count in enumerate((64, 64, 40)):
        load(tile, gm(x)[64 * i :], count)
        asc.add(temporary, total, tile, count)
        asc.adds(total, temporary, 0.0, count)
        store(gm(z)[64 * i :], total, 64)


def a_sliding_window(x, y, z):
    window = ub(F32, 0, 64)
    load(window, gm(x), 64)
    for i in range(4):
        store(gm(z)[64 * i :], window, 64)
        load(window[16 * i :], gm(x)[64 + 16 * i :], 16)


def a_sliding_window_that_is_filled_slot_by_slot(x, y, z):
    window = ub(F32, 0, 64)
    for i in range(7):
        load(window[16 * (i % 4) :], gm(x)[16 * i :], 16)
        if i >= 3:
            store(gm(z)[64 * (i - 3) :], window, 64)


def a_tile_that_is_partly_rotated(x, y, z):
    tile, cosines, rotated = ub(F32, 0, 64), ub(F32, 256, 32), ub(F32, 512, 32)
    for i in range(2):
        load(tile, gm(x)[64 * i :], 64)
        load(cosines, gm(y)[32 * i :], 32)
        store(gm(z)[128:], tile, 64)
        asc.mul(rotated, tile, cosines, 32)
        asc.adds(tile, rotated, 0.0, 32)
        store(gm(z)[64 * i :], tile, 64)


def a_tail_that_is_masked(x, y, z):
    tile, mask = ub(F32, 0, 64), zeros(256)
    for i, count in enumerate((64, 40)):
        asc.duplicate(zeros(256), 1.0, count)
        load(tile, gm(x)[64 * i :], count)
        asc.muls(tile, tile, -0.01, 64)
        asc.exp(tile, tile, 64)
        asc.mul(tile, tile, mask, 64)
        store(gm(z)[64 * i :], tile, 64)


def a_half_that_stays_while_the_other_is_scratch(x, y, z):
    tile, result = ub(F32, 0, 64), ub(F32, 256, 64)
    load(tile, gm(x), 64)
    store(gm(z), tile, 64)
    asc.data_copy(tile, gm(y), 24)
    settle()
    asc.adds(result, tile, 1.0, 40)
    store(gm(z)[64:], result, 24)
    store(gm(z)[128:], tile[32:], 32)


def a_tile_that_a_queue_keeps(x, y, z):
    pipe, queue = asc.TPipe(), asc.TQue(P.VECIN, 1)
    pipe.init_buffer(queue, 1, 256)
    for i in range(4):
        tile = queue.alloc_tensor(F32)
        if i == 0:
            load(tile, gm(x), 64)
        store(gm(z)[64 * i :], tile, 64)
        queue.free_tensor(tile)


@pytest.mark.parametrize(
    "kernel",
    [
        constant_padding,
        zero_padding_that_is_computed_on,
        a_vector_beside_each_tile,
        a_template_with_a_new_head_each_time,
        an_accumulator_through_a_temporary,
        a_sliding_window,
        a_sliding_window_that_is_filled_slot_by_slot,
        a_tile_that_is_partly_rotated,
        a_tail_that_is_masked,
        a_half_that_stays_while_the_other_is_scratch,
        a_tile_that_a_queue_keeps,
    ],
)
def test_data_that_is_kept_on_purpose_is_clean(kernel):
    assert launch(kernel, data(256), data(256), out(256)).findings == []


def cube_tensors():
    places = (P.A1, 0), (P.B1, 2048), (P.A2, 0), (P.B2, 0)
    inputs = [asc.LocalTensor(F16, position, address, 1024) for position, address in places]
    return *inputs, asc.LocalTensor(F32, P.CO1, 0, 1024)


def to_l1(tile, source, rows, columns, pitch, height=16):
    settle()
    asc.data_copy(tile, source, asc.Nd2NzParams(1, rows, columns, 0, pitch, height, 1, 0))
    settle()


def multiply(total, a2, b2, m, n, k, starts=True):
    settle()
    asc.mmad(total, a2, b2, asc.MmadParams(m, n, k, cmatrix_init_val=starts))
    settle()


@pytest.mark.parametrize(
    ("k", "slip", "kind", "memory"),
    [
        (80, "load", "leftover", "L1"),
        (80, "mmad", "leftover", "L0A"),
        (80, "cleared", None, ""),
        (80, "none", None, ""),
        (48, "load", "uninitialised", "L1"),
    ],
)
def test_a_tail_along_k_in_a_ring_of_two_slots(k, slip, kind, memory):
    def kernel(a, b, c):
        a1, b1, a2, b2, total = cube_tensors()
        for i, first in enumerate(range(0, k, 32)):
            depth, slot = min(32, k - first), i % 2 * 512
            for l1, l0, source in ((a1, a2, a), (b1, b2, b)):
                if slip == "cleared":
                    asc.init_const_value(l1[slot:], asc.InitConstValueParams(1, 32, 0, 0))
                to_l1(l1[slot:], gm(source)[first:], 16, depth, k)
                fractals = 2 if slip in ("load", "cleared") else depth // 16
                asc.load_data(l0, l1[slot:], asc.LoadData2DParams(0, fractals, 1))
            multiply(total, a2, b2, 16, 16, depth if slip == "none" else 32, starts=i == 0)
        asc.fixpipe(gm(c), total, asc.FixpipeParamsV220(16, 16, 16, 16))

    c = out(256)
    report = launch(kernel, *np.ones((2, 16 * k), np.float16), c, **CUBE)
    assert kinds(report) == [kind] * bool(kind)
    assert (c == k).all() == (kind is None)
    for finding in report.findings:
        assert f"of {memory}," in finding.message
        assert "init_const_value" in finding.message


@pytest.mark.parametrize("along", ["m", "n"])
@pytest.mark.parametrize(("computed", "stored"), [(16, 16), (32, 16), (32, 32), (16, 32)])
def test_a_tail_along_m_or_n_matters_only_if_it_is_stored(along, computed, stored):
    def shape(length):
        return (length, 16) if along == "m" else (16, length)

    def kernel(a, b, c):
        a1, b1, a2, b2, total = cube_tensors()
        long, short = ((a1, a2), (b1, b2))[:: 1 if along == "m" else -1]
        to_l1(short[0], gm(b), 16, 16, 16)
        asc.load_data(short[1], short[0], asc.LoadData2DParams(0, 1, 1))
        for i, (rows, product, result) in enumerate([(32, 32, 32), (16, computed, stored)]):
            to_l1(long[0], gm(a)[512 * i :], rows, 16, 16, height=32)
            asc.load_data(long[1], long[0], asc.LoadData2DParams(0, 2, 1))
            multiply(total, a2, b2, *shape(product), 16)
            m, n = shape(result)
            asc.fixpipe(gm(c)[512 * i :], total, asc.FixpipeParamsV220(n, m, m, n))

    report = launch(kernel, *np.ones((2, 768), np.float16), out(1024), **CUBE)
    assert kinds(report) == ["leftover"] * (stored == 32)
    assert all(("of L0C" in each.message) == (computed == 16) for each in report.findings)


@pytest.mark.parametrize(
    ("starts", "kind"),
    [((True, True), None), ((True, False), "leftover"), ((False,), "uninitialised")],
)
def test_a_product_that_is_added_to_what_l0c_held(starts, kind):
    def kernel(a, c):
        pipe, queue, (_, _, a2, b2, _) = asc.TPipe(), asc.TQue(P.CO1, 1), cube_tensors()
        pipe.init_buffer(queue, 1, 1024)
        for i, start in enumerate(starts):
            for l0 in (a2, b2):
                asc.load_data(l0, gm(a), asc.LoadData2DParams(0, 1, 1))
            total = queue.alloc_tensor(F32)
            multiply(total, a2, b2, 16, 16, 16, start)
            asc.fixpipe(gm(c)[256 * i :], total, asc.FixpipeParamsV220(16, 16, 16, 16))
            queue.free_tensor(total)

    report = launch(kernel, np.ones(256, np.float16), out(512), **CUBE)
    assert kinds(report) == [kind] * bool(kind)
    for finding in report.findings:
        assert "cmatrix_init_val" in finding.message
        assert "duplicate" not in finding.message


def shape_at(start, row_bytes, rows, gap):
    return Shape(Region(Pointer(Space.UB, start, UINT8, 256), row_bytes, rows, row_bytes + gap))


shapes = st.builds(
    shape_at, st.integers(0, 40), st.integers(1, 12), st.integers(1, 3), st.integers(0, 4)
)


@settings(max_examples=100)
@given(st.lists(shapes, min_size=1, max_size=7), shapes)
def test_each_byte_shows_the_last_tile_that_covers_it(written, asked):
    tiles, owners = TileMap(), {}
    for shape in written:
        tile = Tile(None, None, shape, None, 0)
        tiles.put(tile, shape)
        owners |= dict.fromkeys(shape.footprint.addresses().ravel().tolist(), tile)
    shown = {
        asked.start + offset: tile
        for tile in tiles.under(asked)
        for offset in np.flatnonzero(tiles.showing(tile, asked)).tolist()
    }
    addresses = asked.footprint.addresses().ravel().tolist()
    assert shown == {address: owners[address] for address in addresses if address in owners}
    assert all(tiles.at(address) is owners.get(address) for address in addresses)
