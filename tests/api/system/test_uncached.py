"""Scalar accesses past the cache, the CTRL register, and the user's part of a workspace."""

import numpy as np
import pytest

import ascendsim
from ascendsim import asc
from tests.support import gm, kinds, launch, refusal, ub

THE_950 = {"soc": "Ascend950PR"}


def test_cores_may_store_into_one_line_only_past_the_cache():
    def uncached(words):
        asc.write_gm_by_pass_dcache(words + asc.get_block_idx(), asc.get_block_idx() + 1)

    def cached(words):
        gm(words).set_value(asc.get_block_idx(), 1)

    words = np.zeros(8, np.int32)
    assert (kinds(launch(uncached, words, blocks=4)), list(words[:4])) == ([], [1, 2, 3, 4])
    assert "race" in kinds(launch(cached, words, blocks=4))


def test_a_core_waits_for_a_word_that_another_stores():
    def kernel(words):
        if asc.get_block_idx() == 1:
            asc.write_gm_by_pass_dcache(words + 1, 21)
            asc.write_gm_by_pass_dcache(words, 1)
        else:
            while asc.read_gm_by_pass_dcache(words) == 0:
                pass
            asc.write_gm_by_pass_dcache(words + 2, 2 * asc.read_gm_by_pass_dcache(words + 1))

    words = np.zeros(8, np.int32)
    assert (kinds(launch(kernel, words, blocks=2)), words[2]) == ([], 42)


def test_an_atomic_add_gives_each_core_its_own_ticket():
    def kernel(counter, tickets):
        asc.write_gm_by_pass_dcache(tickets + asc.get_block_idx(), asc.atomic_add(counter, 1))

    counter, tickets = np.zeros((2, 8), np.int32)
    report = launch(kernel, counter, tickets, blocks=8, **THE_950)
    assert (kinds(report), counter[0], sorted(tickets)) == ([], 8, list(range(8)))


@pytest.mark.parametrize(
    ("call", "operands", "left"),
    [
        (asc.atomic_add, [2**32 - 1], 4),
        (asc.atomic_max, [9], 9),
        (asc.atomic_min, [9], 5),
        (asc.atomic_exch, [9], 9),
        (asc.atomic_cas, [5, 9], 9),
        (asc.atomic_cas, [6, 9], 5),
    ],
)
def test_an_atomic_returns_the_old_value(call, operands, left):
    words = np.array([5, 0], np.uint32)
    launch(lambda x: asc.write_gm_by_pass_dcache(x + 1, call(x, *operands)), words, **THE_950)
    assert list(words) == [left, 5]
    assert refusal(lambda x: call(x, *operands), words).kind == "unsupported"


@pytest.mark.parametrize("check", [True, False])
def test_ctrl_switches_the_overflow_mode_until_the_block_ends(check):
    @asc.jit
    def kernel(y):
        local = ub(asc.half, 0, 48)
        asc.duplicate(local, 65504, 48)
        asc.adds(local, local, 100, 16)
        asc.set_ctrl_spr(0, 48, 48)
        asc.adds(local[16], local[16], 100, 16)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(y + 32 * asc.get_block_idx()), local, 32)

    y = np.zeros((50, 32), np.float16)  # two blocks more than there are cores
    with ascendsim.simulate("Ascend910B1", check=check):
        kernel[50](y)
    assert (y[:, ::16] == [np.inf, 65504]).all()


def test_another_mode_of_ctrl_is_refused():
    assert "bit 53" in refusal(lambda: asc.set_ctrl_spr(1, 53, 53), **THE_950).message


@pytest.mark.parametrize(
    ("soc", "size", "start"),
    [
        ("Ascend910B1", 17 << 20, 16 << 20),
        ("Ascend310P3", 3 << 20, 2 << 20),
        ("Ascend910B1", 64, 0),
    ],
)
def test_the_users_workspace_follows_the_systems(soc, size, start):
    workspace = np.zeros(size, np.uint8)
    launch(lambda x: gm(asc.get_user_workspace(x)).set_value(0, 1), workspace, soc=soc)
    assert workspace[start] == 1


def test_a_nop_idles_for_its_count():
    short, long = launch(lambda: asc.nop(1), **THE_950), launch(lambda: asc.nop(101), **THE_950)
    assert long.cycles - short.cycles == 100
