"""Flags and barriers between cores: each orders the data, and its absence is a race."""

import numpy as np
import pytest

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.api.copy.support import drain, says
from tests.support import SPLIT, gm, kinds, launch, refusal, source_of, ub

MTE2, MTE3, FIX = asc.PipeID.PIPE_MTE2, asc.PipeID.PIPE_MTE3, asc.PipeID.PIPE_FIX
VECTORS = {"kernel_type": KernelType.MIX_AIV_1_0}
MIXED = {"kernel_type": KernelType.MIX_AIC_1_2}


def relay(dst, src, position=asc.TPosition.VECCALC):
    local = asc.LocalTensor(asc.int32, position, 0, 8)
    asc.data_copy(local, src, 8)
    drain()
    asc.data_copy(dst, local, 8)
    drain()


def exchange(sync, partner, blocks=4, workspace=0, **options):
    """Every core stores a row, syncs, and fetches its partner's. Returns whose row each got."""
    rows = np.repeat(np.arange(blocks, dtype=np.int32), 8)
    mail, out = np.full((2, rows.size), -1, np.int32)

    def kernel(rows, mail, out, words):
        me = asc.get_block_idx()
        relay(gm(mail + me * 8), gm(rows + me * 8))
        sync(gm(words), ub(asc.int32, 1024, 8 * blocks + 8))
        relay(gm(out + me * 8), gm(mail + partner(me) % blocks * 8))

    words = np.full(8 * blocks, workspace, np.int32)
    return launch(kernel, rows, mail, out, words, blocks=blocks, **options), list(out[::8])


def flag_pair(mode, flag_id=1):
    def sync(*_):
        asc.cross_core_set_flag(flag_id, mode, MTE3)
        asc.cross_core_wait_flag(flag_id, mode, MTE2)

    return sync


def hardware(*_):
    asc.sync_all()


def following(me):
    return me + 1


@pytest.mark.parametrize("soc", SPLIT)
@pytest.mark.parametrize("sync", [hardware, flag_pair(0), asc.sync_all])
def test_a_barrier_orders_every_core(soc, sync):
    report, got = exchange(sync, following, soc=soc, **VECTORS)
    assert (kinds(report), got) == ([], [1, 2, 3, 0])
    timed, _ = exchange(sync, following, soc=soc, timing_only=True, **VECTORS)
    assert timed.cycles == report.cycles


def test_without_the_barrier_it_is_a_race():
    assert "race" in kinds(exchange(lambda *_: None, following)[0])


@pytest.mark.parametrize("soc", ["Ascend910A", "Ascend310P3"])
def test_older_chips_have_the_software_barrier_only(soc):
    report, got = exchange(asc.sync_all, following, soc=soc)
    assert (kinds(report), got) == ([], [1, 2, 3, 0])
    assert refusal(lambda: asc.sync_all(), soc=soc).kind == "unsupported"


def test_mode_1_orders_the_two_halves_of_a_core_only():
    report, got = exchange(flag_pair(1), lambda me: me ^ 1, **VECTORS)
    assert (kinds(report), got) == ([], [1, 0, 3, 2])
    assert "race" in kinds(exchange(flag_pair(1), lambda me: me ^ 2, **VECTORS)[0])


def test_the_software_barrier_takes_the_first_cores_only():
    def sync(words, local):
        if asc.get_block_idx() < 2:
            asc.sync_all(words, local, 2)
        asc.sync_all(words, local)

    report, got = exchange(sync, following)
    assert (kinds(report), got) == ([], [1, 2, 3, 0])


def test_a_software_workspace_must_be_zero_and_large_enough():
    assert says(exchange(asc.sync_all, following, workspace=1)[0], "is not zero")
    short, _ = exchange(lambda words, local: asc.sync_all(words[8:], local), following)
    assert kinds(short) == ["bounds"]


@pytest.mark.parametrize("sync", [hardware, flag_pair(0)])
def test_hardware_sync_under_aiv_only_is_a_warning(sync):
    report, got = exchange(sync, following)
    assert (set(kinds(report)), got) == ({"flag"}, [1, 2, 3, 0])
    assert says(report, "MIX_AIV_1_0")


@pytest.mark.parametrize("sync", [hardware, flag_pair(0), asc.sync_all])
def test_a_barrier_hangs_with_more_blocks_than_cores(sync):
    def kernel(words):
        sync(gm(words), ub(asc.int32, 0, 512))

    words = np.zeros(512, np.int32)
    assert kinds(launch(kernel, words, blocks=48, **VECTORS)) == []
    finding = refusal(kernel, words, blocks=49, **VECTORS)
    assert (finding.kind, "at most 48" in finding.message) == ("deadlock", True)


def test_a_barrier_that_one_core_misses_hangs():
    def kernel():
        if asc.get_block_idx() > 0:
            asc.sync_all()

    finding = refusal(kernel, blocks=3, **VECTORS)
    assert (finding.kind, source_of(finding)) == ("deadlock", "asc.sync_all()")


def test_a_barrier_of_both_kinds_hangs_in_a_vector_kernel():
    assert refusal(lambda: asc.sync_all(is_aiv_only=False), **VECTORS).kind == "deadlock"


def there_and_back(to_cube, to_vectors, blocks=2, shift=0):
    """Vector cores store rows, a cube core passes two on, and vector cores fetch them."""
    rows = np.repeat(np.arange(2 * blocks, dtype=np.int32), 8)
    first, second, out = np.full((3, rows.size), -1, np.int32)

    def kernel(rows, first, second, out):
        me = asc.get_block_idx()
        if asc.ascend_is_aiv():
            relay(gm(first + me * 8), gm(rows + me * 8))
        to_cube()
        if asc.ascend_is_aic():
            for row in range(2 * me, 2 * me + 2):
                source = (row ^ 1) + shift
                relay(gm(second + row * 8), gm(first + source % (2 * blocks) * 8), asc.TPosition.A1)
        to_vectors()
        if asc.ascend_is_aiv():
            relay(gm(out + me * 8), gm(second + me * 8))

    return launch(kernel, rows, first, second, out, blocks=blocks, **MIXED), list(out[::8])


def mode_2(sender):
    def sync():
        if sender():
            asc.cross_core_set_flag(5, 2, MTE3)
        else:
            asc.cross_core_wait_flag(5, 2, MTE2)

    return sync


@pytest.mark.parametrize("blocks", [2, 26])
def test_mode_2_joins_a_cube_core_and_its_two_vector_cores(blocks):
    report, got = there_and_back(mode_2(asc.ascend_is_aiv), mode_2(asc.ascend_is_aic), blocks)
    assert (kinds(report), got) == ([], [row ^ 1 for row in range(2 * blocks)])


def test_only_the_mixed_barrier_reaches_across_groups():
    def barrier():
        asc.sync_all(is_aiv_only=False)

    report, got = there_and_back(barrier, barrier, shift=2)
    assert (kinds(report), got) == ([], [3, 2, 1, 0])
    report, _ = there_and_back(mode_2(asc.ascend_is_aiv), mode_2(asc.ascend_is_aic), shift=2)
    assert "race" in kinds(report)


def test_mode_4_addresses_one_vector_core():
    def kernel(offset):
        if asc.ascend_is_aic():
            asc.cross_core_set_flag(2 + offset, 4, FIX)
            asc.cross_core_wait_flag(3 + 16, 4, FIX)
        elif asc.get_sub_block_idx() == 1:
            asc.cross_core_wait_flag(2, 4, MTE3)
            asc.cross_core_set_flag(3, 4, MTE3)

    assert kinds(launch(kernel, 16, soc="Ascend950PR", **MIXED)) == []
    assert refusal(kernel, 0, soc="Ascend950PR", **MIXED).kind == "deadlock"
    assert refusal(kernel, 16, **MIXED).kind == "unsupported"


def test_a_counter_holds_15():
    def kernel(sets):
        if asc.ascend_is_aic():
            for _ in range(sets):
                asc.cross_core_set_flag(0, 2, FIX)
            asc.cross_core_set_flag(1, 2, FIX)
        else:
            asc.cross_core_wait_flag(1, 2, MTE2)
            for _ in range(100):
                asc.data_sync_barrier(asc.MemDsbT.ALL)
            for _ in range(sets):
                asc.cross_core_wait_flag(0, 2, MTE2)

    assert kinds(launch(kernel, 15, **MIXED)) == []
    finding = refusal(kernel, 16, **MIXED)
    assert "passes 15" in finding.message
    assert source_of(finding) == "asc.cross_core_set_flag(0, 2, FIX)"


@pytest.mark.parametrize(("flag_id", "found"), [(14, ["flag"]), (10, []), (17, ["flag"] * 2)])
def test_ids_that_sync_all_takes_or_that_do_not_fit(flag_id, found):
    def kernel():
        asc.sync_all()
        flag_pair(0, flag_id)()

    assert kinds(launch(kernel, blocks=2, **VECTORS)) == found


@pytest.mark.parametrize(("flag_id", "found"), [(1, ["flag"]), (2, [])])
def test_ids_that_a_matmul_object_takes(flag_id, found):
    def kernel(workspace):
        kind = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
        asc.adv.register_matmul(asc.TPipe(), workspace, asc.adv.Matmul(kind, kind, kind))
        flag_pair(0, flag_id)()

    assert kinds(launch(kernel, np.zeros(1024, np.uint8))) == found


def test_a_flag_cannot_follow_all_pipes():
    finding = refusal(lambda: asc.cross_core_set_flag(0, 0, asc.PipeID.PIPE_ALL), **VECTORS)
    assert "PIPE_ALL" in finding.message


def take_turns(before, after, rounds, blocks=4, **options):
    """In its turn each core appends its digit to a number in GM."""
    number = np.zeros(8, np.int32)

    def kernel(number, words):
        local, scratch = ub(asc.int32, 0, 8), ub(asc.int32, 1024, 64)
        for _ in range(rounds):
            before(gm(words), scratch)
            asc.data_copy(local, gm(number), 8)
            local.set_value(0, local.get_value(0) * 10 + asc.get_block_idx() + 1)
            asc.data_copy(gm(number), local, 8)
            after(gm(words), scratch)

    report = launch(kernel, number, np.zeros(128, np.int32), blocks=blocks, **options)
    return kinds(report), number[0]


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend310P3"])
def test_blocks_take_turns_in_order(soc):
    assert take_turns(asc.wait_pre_block, asc.notify_next_block, 2, soc=soc) == ([], 12341234)


def test_ib_set_passes_the_turn_against_the_order_of_launch():
    def before(words, scratch):
        if asc.get_block_idx() < 3:
            asc.ib_wait(words, scratch, asc.get_block_idx() + 1, 1)

    def after(words, scratch):
        asc.ib_set(words, scratch, asc.get_block_idx(), 1)

    assert take_turns(before, after, 1) == ([], 4321)


def test_one_ib_set_releases_one_wait():
    def kernel(words, sets):
        scratch = ub(asc.int32, 0, 8)
        if asc.get_block_idx() == 0:
            for _ in range(sets):
                asc.ib_set(gm(words), scratch, 0, 0)
        else:
            asc.ib_wait(gm(words), scratch, 0, 0)

    words = np.zeros(32, np.int32)
    assert kinds(launch(kernel, words, 2, blocks=3)) == []
    assert refusal(kernel, words, 1, blocks=3).kind == "deadlock"
    assert refusal(kernel, words, 4, blocks=3).kind == "deadlock"
