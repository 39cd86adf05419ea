"""The advice to load the next tile early is followed, and must save what it said."""

import linecache
import re
from pathlib import Path

import numpy as np
import pytest

import ascendsim
from ascendsim import asc
from tests.explain.support import advice_of, advised, timed
from tests.explain.test_advice import confirms
from tests.support import gm, ub

F32, ROWS, WIDTH = asc.float32, 24, 2048
X = np.random.default_rng(0).uniform(1, 2, (ROWS, WIDTH)).astype(np.float32)


@asc.jit
def copy_in(queue, source):
    row = queue.alloc_tensor(F32)
    asc.data_copy(row, source, WIDTH)
    queue.enque(row)


@asc.jit
def by_rows(x, z, body: asc.ConstExpr, buffers: asc.ConstExpr[int], early: asc.ConstExpr[bool]):
    pipe, spare = asc.TPipe(), ub(F32, 1 << 17, 2 * WIDTH)
    rows, results = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(rows, buffers, 4 * WIDTH)
    pipe.init_buffer(results, 2, 4 * WIDTH)
    if early:
        copy_in(rows, gm(x))
    for i in range(ROWS):
        if not early:
            copy_in(rows, gm(x)[i * WIDTH :])
        row, result = rows.deque(F32), results.alloc_tensor(F32)

        def load_next(i=i):
            if early and i + 1 < ROWS:
                copy_in(rows, gm(x)[(i + 1) * WIDTH :])

        body(result, row, spare, load_next, lambda row=row: rows.free_tensor(row))
        results.enque(result)
        result = results.deque(F32)
        asc.data_copy(gm(z)[i * WIDTH :], result, WIDTH)
        results.free_tensor(result)


def holds_the_row(result, row, spare, load_next, free):
    load_next()
    asc.reduce_max(spare, row, spare[WIDTH:], WIDTH)
    asc.muls(result, row, 1 / spare.get_value(0), WIDTH)
    free()


def frees_the_row_early(result, row, spare, load_next, free):
    asc.exp(result, row, WIDTH)
    free()
    load_next()
    asc.reduce_max(spare, result, spare[WIDTH:], WIDTH)
    asc.muls(result, result, 1 / spare.get_value(0), WIDTH)


def fills_the_queue(result, row, spare, load_next, free):
    load_next()
    asc.exp(result, row, WIDTH)
    for at in range(32):
        asc.adds(result[at * 16 :], row[at * 16 :], 1, 8)
    free()


def run(kernel, *args, **options):
    z = np.zeros_like(X)
    launch = timed(kernel, X, z, *args, timing_only=False, check=True, **options)
    assert {each.kind for each in launch.findings} <= {"portability"}
    return launch, z


def text_on(advice, pattern, file=__file__):
    return linecache.getline(str(file), int(re.search(pattern, advice["change"])[1]))


@pytest.mark.parametrize(
    ("body", "buffers", "soc"),
    [
        (holds_the_row, 2, "Ascend910B1"),
        (holds_the_row, 2, "Ascend950PR"),
        (frees_the_row_early, 1, "Ascend910B1"),
    ],
)
def test_the_next_row_is_loaded_early(body, buffers, soc):
    (late, expected), (early, z) = (run(by_rows, body, buffers, x, soc=soc) for x in (False, True))
    advice = advice_of(late, "prefetch")
    assert advice["change"].startswith("Load the next tile early")
    assert "reduce_max" in text_on(advice, r"before line (\d+)")
    assert "assumes that the next copy depends on no value" in advice["change"]
    np.testing.assert_array_equal(z, expected)
    confirms(advice, early)
    assert not any(each["change"].startswith("Load the next") for each in early.advice)


def test_a_full_queue_holds_the_load_back_too(tmp_path):
    chip = tmp_path / "short_queues.toml"
    chip.write_text('extends = "Ascend910B1"\n[scalar]\nqueue_depth = 6\n')
    late, early = (run(by_rows, fills_the_queue, 2, x, soc=chip)[0] for x in (False, True))
    advice = advice_of(late, "prefetch")
    assert advice["change"].endswith("into a full queue first.")
    confirms(advice, early)


def test_one_buffer_that_stays_in_use_needs_a_second_too():
    advice = advice_of(run(by_rows, holds_the_row, 1, False)[0], "prefetch")
    assert advice["change"].startswith("Double-buffer `row`, and load the next tile early")
    assert "get_value" in text_on(advice, r"it waits on line (\d+)")
    confirms(advice, run(by_rows, holds_the_row, 2, True)[0])


def test_a_row_that_the_last_pass_stored_is_not_loaded_early():
    def chain(x, z):
        spare = ub(F32, 1 << 17, 2 * WIDTH)
        for i in range(1, ROWS):
            row = ub(F32, i % 2 * 4 * WIDTH, WIDTH)
            asc.data_copy(row, gm(z)[(i - 1) * WIDTH :], WIDTH)
            asc.set_flag(asc.HardEvent.MTE2_V, 0)
            asc.wait_flag(asc.HardEvent.MTE2_V, 0)
            asc.reduce_max(spare, row, spare[WIDTH:], WIDTH)
            asc.adds(row, row, spare.get_value(0), WIDTH)
            asc.set_flag(asc.HardEvent.V_MTE3, 0)
            asc.wait_flag(asc.HardEvent.V_MTE3, 0)
            asc.data_copy(gm(z)[i * WIDTH :], row, WIDTH)
            asc.set_flag(asc.HardEvent.MTE3_S, 0)
            asc.wait_flag(asc.HardEvent.MTE3_S, 0)

    assert not {"prefetch", "cores", "small_copies"} & set(advised(run(chain)[0]))


def test_a_wait_that_is_issued_before_its_set():
    def kernel(x, z):
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        asc.data_copy(ub(F32, 0, WIDTH), gm(x), WIDTH)
        asc.set_flag(asc.HardEvent.MTE2_V, 0)

    assert advised(timed(kernel, X, X)) == []


def test_in_cpp():
    source = Path(__file__).with_name("prefetch.cpp")
    kernel, launches, z = ascendsim.load(source).normalise, [], np.zeros_like(X)
    for is_early in (0, 1):
        with ascendsim.simulate(explain=True, strict=True) as sim:
            kernel[1](X, z, ROWS, is_early)
        np.testing.assert_allclose(z, X / X.max(1, keepdims=True), rtol=1e-6)
        launches += sim.launches
    advice = advice_of(launches[0], "prefetch")
    assert "ReduceMax" in text_on(advice, r"before line (\d+)", source)
    assert "GetValue" in text_on(advice, r"it waits on line (\d+)", source)
    confirms(advice, launches[1])
