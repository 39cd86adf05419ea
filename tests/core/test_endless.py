"""A kernel that repeats its state is stopped early, and no other is."""

import numpy as np
import pytest

import ascendsim
from ascendsim import asc
from ascendsim.core import context, endless
from ascendsim.core.shortcuts import Shortcuts
from tests.core.test_memo import kernels, outcome
from tests.support import gm, source_of, ub

LIMIT = 12_000


@pytest.fixture(autouse=True)
def search_early(monkeypatch):
    monkeypatch.setattr(context, "FIRST_SEARCH", 256)
    monkeypatch.setattr(endless, "_INSTRUCTIONS_PER_SAMPLE", 16)


def ending(kernel, *args, blocks=1, **settings):
    """The error that stops it, if one does."""
    with ascendsim.simulate(max_instructions=LIMIT, explain=False, **settings):
        try:
            kernel[blocks](*args)
        except ascendsim.KernelError as error:
            return error.finding
    return None


def is_proved(finding):
    return finding.kind == "limit" and finding.message.startswith("the kernel will never end")


def word():
    return np.zeros(16, np.int32)


@pytest.mark.parametrize("timing_only", [False, True])
@pytest.mark.parametrize("blocks", [1, 3])
def test_a_loop_that_forgets_its_step(timing_only, blocks):
    @asc.jit
    def kernel(x, length):
        queue = asc.TQue(asc.TPosition.VECIN, 1)
        asc.TPipe().init_buffer(queue, 2, 64)
        offset, _unset = 0, asc.GlobalTensor()
        while offset < length:
            tile = queue.alloc_tensor(asc.int32)
            asc.data_copy(tile, gm(x)[offset:], 16)
            queue.enque(tile)
            queue.free_tensor(queue.deque(asc.int32))

    finding = ending(kernel, word(), 16, blocks=blocks, timing_only=timing_only)
    assert is_proved(finding)
    assert source_of(finding) == "while offset < length:"


def test_a_range_with_a_step_of_zero():
    @asc.jit
    def kernel(step):
        for _ in range(0, 4, step):
            pass

    assert is_proved(ending(kernel, 0))


def test_a_wait_for_a_word_that_no_block_stores():
    @asc.jit
    def kernel(words):
        while asc.get_block_idx() > 0 and gm(words).get_value(0) == 0:
            pass

    assert is_proved(ending(kernel, word(), blocks=3))


def test_a_wait_for_a_slow_block_ends():
    @asc.jit
    def kernel(words):
        if asc.get_block_idx() == 0:
            for _ in range(6):
                asc.duplicate(ub(asc.float32, 0, 32768), 1.0, 32768)
                asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            gm(words).set_value(0, 1)
        while gm(words).get_value(0) == 0:
            pass

    assert ending(kernel, word(), blocks=4) is None


def test_a_loop_whose_counter_is_in_the_ub_ends():
    @asc.jit
    def kernel():
        counter = ub(asc.int32, 0, 8)
        counter.set_value(0, 0)
        while counter.get_value(0) < 300:
            counter.set_value(0, counter.get_value(0) + 1)

    assert ending(kernel) is None


def test_a_loop_that_waits_for_the_clock_ends():
    @asc.jit
    def kernel():
        end = asc.get_system_cycle() + 40
        while asc.get_system_cycle() < end:
            pass

    assert ending(kernel, timing_only=True) is None


def test_the_same_short_loop_in_each_turn_of_another_ends():
    @asc.jit
    def kernel():
        for _ in range(200):
            for _ in range(2):
                left = 2
                while left:
                    left -= 1

    assert ending(kernel) is None


def test_a_loop_that_counts_for_ever_runs_to_the_limit():
    @asc.jit
    def kernel(count):
        while count >= 0:
            count += 1

    assert f"after {LIMIT:,} instructions" in ending(kernel, 0).message


def test_a_search_leaves_the_queues_of_all_cpp_cores_as_they_are(monkeypatch):
    monkeypatch.setattr(endless, "_INSTRUCTIONS_PER_SAMPLE", 1024)
    shortcuts = Shortcuts(chunk_steps=40)
    report, _ = outcome([(0, 0, 1), (6, 1, 0)], 200, 3, timing_only=True, shortcuts=shortcuts)
    assert report["findings"] == []


def test_in_cpp():
    assert is_proved(ending(kernels.waits, word(), 0, blocks=2))
    assert ending(kernels.waits, word(), 1000) is None
    x = np.zeros(64, np.float32)
    assert is_proved(ending(kernels.stands_still, x, 0, timing_only=True))
    assert ending(kernels.stands_still, x, 1, timing_only=True) is None
