"""GroupBarrier, the cleared workspace of turns, and the 950's mutexes."""

import numpy as np
import pytest

from ascendsim import asc
from tests.api.sync.test_cross_core import MTE2, MTE3, VECTORS, exchange
from tests.support import gm, kinds, launch, refusal, ub

V = asc.PipeID.PIPE_V


def first_two_arrive(words, _):
    me, barrier = asc.get_block_idx(), asc.GroupBarrier(words.get_phy_addr(), 2, 2)
    barrier.arrive(me) if me < 2 else barrier.wait(me - 2)


def test_a_group_barrier_orders_the_waiting_group_after_the_arriving_one():
    report, got = exchange(first_two_arrive, lambda me: me % 2)
    assert (kinds(report), got) == ([], [0, 1, 0, 1])


def test_a_group_barrier_does_not_order_the_cores_of_one_group():
    report, _ = exchange(first_two_arrive, lambda me: me ^ 1)
    assert set(kinds(report)) == {"race"}


def test_the_workspace_of_turns_need_not_be_zero_once_it_is_initialised():
    def take_turns(words, local):
        asc.init_determine_compute_workspace(words, local)
        asc.wait_pre_block(words, local)
        asc.notify_next_block(words, local)

    report, got = exchange(take_turns, lambda me: max(me - 1, 0), workspace=7, **VECTORS)
    assert (kinds(report), got) == ([], [0, 0, 1, 2])


def doubled(buffers, locks=True):
    def held(mutex, pipe, call, *arguments):
        locks and asc.Mutex.lock(mutex, pipe)
        call(*arguments)
        locks and asc.Mutex.unlock(mutex, pipe)

    def kernel(x, y):
        mutexes = [asc.alloc_mutex_id() for _ in range(buffers)]
        for tile in range(8):
            mutex, local = mutexes[tile % buffers], ub(asc.float32, tile % buffers * 8192, 2048)
            held(mutex, MTE2, asc.data_copy, local, gm(x + tile * 2048), 2048)
            held(mutex, V, asc.muls, local, local, 2.0, 2048)
            held(mutex, MTE3, asc.data_copy, gm(y + tile * 2048), local, 2048)

    x = np.arange(8 * 2048, dtype=np.float32)
    y = np.zeros_like(x)
    return launch(kernel, x, y, soc="Ascend950PR"), np.array_equal(y, 2 * x)


def test_mutexes_order_a_buffer_and_let_two_buffers_overlap():
    (single, single_is_right), (double, double_is_right) = doubled(1), doubled(2)
    assert (kinds(single), kinds(double), single_is_right, double_is_right) == ([], [], True, True)
    assert double.cycles < 0.75 * single.cycles
    assert "race" in kinds(doubled(2, locks=False)[0])


@pytest.mark.parametrize(
    ("call", "soc", "kind"),
    [
        (lambda: (asc.Mutex.lock(0, V), asc.Mutex.lock(0, MTE3)), "Ascend950PR", "deadlock"),
        (lambda: asc.Mutex.unlock(0, V), "Ascend950PR", "usage"),
        (lambda: asc.Mutex.lock(32, V), "Ascend950PR", "usage"),
        (lambda: [asc.alloc_mutex_id() for _ in range(29)], "Ascend950PR", "capacity"),
        (lambda: asc.Mutex.lock(0, V), "Ascend910B1", "unsupported"),
    ],
)
def test_misuse_of_a_mutex(call, soc, kind):
    assert refusal(call, soc=soc).kind == kind
