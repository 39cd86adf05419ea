"""Queues, pools and allocators: where buffers lie, and what misuse is caught."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascendsim import asc
from tests.api.copy.support import drain, evaluated, says
from tests.support import SPLIT, gm, kinds, launch, refusal, ub

IN, OUT, CALC = asc.TPosition.VECIN, asc.TPosition.VECOUT, asc.TPosition.VECCALC
F32 = asc.float32


def queue_of(lender, position=IN, depth=1, buffers=1, size=32):
    queue = asc.TQue(position, depth)
    lender.init_buffer(queue, buffers, size)
    return queue


def address_in(lender, size):
    buffer = asc.TBuf(CALC)
    lender.init_buffer(buf=buffer, len=size)
    return buffer.get(F32).get_phy_addr()


def test_pools_lie_in_the_pipes_memory_and_may_share_it():
    def addresses():
        pipe, (outer, inner, twin) = asc.TPipe(), [asc.TBufPool(CALC) for _ in range(3)]
        yield address_in(pipe, 40)
        pipe.init_buf_pool(outer, 1000)
        yield address_in(pipe, 32)
        yield address_in(outer, 64)
        outer.init_buf_pool(inner, 256)
        outer.init_buf_pool(twin, 128, inner)
        yield from (address_in(inner, 32), address_in(inner, 32), address_in(twin, 32))
        yield address_in(outer, 32)
        inner.reset()
        yield address_in(inner, 32)
        yield pipe.get_base_addr(IN)

    assert evaluated(addresses) == [0, 1088, 64, 128, 160, 128, 384, 128, 0]


@pytest.mark.parametrize(
    ("buffers", "size", "text"), [(2, 160, "pool that has 256"), (5, 32, "at most 4")]
)
def test_a_pool_has_limits(buffers, size, text):
    def kernel(buffers, size):
        pool = asc.TBufPool(IN, 4)
        asc.TPipe().init_buf_pool(pool, 256)
        queue_of(pool, buffers=buffers, size=size)

    assert kinds(launch(kernel, 4, 64)) == []
    finding = refusal(kernel, buffers, size)
    assert (finding.kind, text in finding.message) == ("capacity", True)


@pytest.mark.parametrize("soc", SPLIT)
def test_a_kernel_places_a_pools_buffers_itself(soc):
    places = []

    def kernel(x, out):
        pool, queue = asc.TBufPool(IN), asc.TQueBind(IN, OUT, 1)
        asc.TPipe().init_buf_pool(pool, 256)
        queue.init_start_buf_handle(x, 2, 32)
        queue.init_buf_handle(pool, 1, x, 32, 32)
        queue.init_buf_handle(pool, 0, x, 128, 20)
        for i in range(3):
            local = queue.alloc_tensor(F32)
            places.append((local.get_phy_addr().value, local.get_size().value))
            asc.data_copy(local, gm(x + 8 * i), 8)
            queue.enque(local)
            asc.data_copy(gm(out + 8 * i), queue.deque(F32), 8)
            queue.free_tensor(local)

    x, out = np.arange(24, dtype=np.float32), np.zeros(24, np.float32)
    assert kinds(launch(kernel, x, out, soc=soc)) == []
    assert places == [(128, 8), (32, 8), (128, 8)]
    np.testing.assert_array_equal(out, x)


@pytest.mark.parametrize(
    ("count", "number", "address", "kind", "text"),
    [
        (1, 1, 0, "usage", "one of the 1 buffers"),
        (2, 0, 0, "usage", "buffer 1 has no memory"),
        (0, 0, 0, "usage", "at least one buffer"),
        (1, 0, 256, "capacity", "does not fit in its pool"),
    ],
)
def test_buffers_placed_by_hand_are_checked(count, number, address, kind, text):
    def kernel():
        pool, queue = asc.TBufPool(IN), asc.TQue(IN)
        asc.TPipe().init_buf_pool(pool, 256)
        queue.init_start_buf_handle(0, count, 32)
        queue.init_buf_handle(pool, number, 0, address, 32)
        queue.alloc_tensor(F32)

    finding = refusal(kernel)
    assert (finding.kind, text in finding.message) == (kind, True)


def test_a_resized_tensor_and_a_destroyed_pipe():
    def sizes():
        pipe, local = asc.TPipe(), ub(F32, 0, 64)
        local.set_size(10)
        yield from (local.get_size(), local.get_length(), address_in(pipe, 64))
        pipe.destroy()
        yield address_in(asc.TPipe(), 64)

    assert evaluated(sizes) == [10, 40, 0, 0]


@pytest.mark.parametrize(("reset", "found"), [(True, set()), (False, {"race"})])
def test_sharing_pools_take_turns_through_reset(reset, found):
    def kernel(x, out):
        pipe, first, second = asc.TPipe(), asc.TBufPool(IN), asc.TBufPool(IN)
        pipe.init_buf_pool(first, 32)
        pipe.init_buf_pool(second, 32, first)
        for offset, pool in ((0, first), (8, second)):
            queue = asc.TQueBind(IN, OUT, 1)
            pool.init_buffer(queue, 1, 32)
            local = queue.alloc_tensor(F32)
            asc.data_copy(local, gm(x + offset), 8)
            queue.enque(local)
            asc.data_copy(gm(out + offset), queue.deque(F32), 8)
            queue.free_tensor(local)
            if reset:
                pool.reset()

    x, out = np.arange(16, dtype=np.float32), np.zeros(16, np.float32)
    assert set(kinds(launch(kernel, x, out))) == found
    np.testing.assert_array_equal(out, x)


@pytest.mark.parametrize("soc", SPLIT)
def test_in_place_queues(soc):
    def kernel(x, out):
        pipe = asc.TPipe()
        inbox, outbox = queue_of(pipe, IN, 0, 2), queue_of(pipe, OUT, 0, 2)
        a, b = asc.LocalTensor(F32), asc.LocalTensor(F32)
        for i in range(5):
            inbox.alloc_tensor(a)
            asc.data_copy(a, gm(x + 8 * i), 8)
            inbox.enque(a)
            inbox.deque(tensor=a)
            outbox.alloc_tensor(tensor=b)
            asc.muls(b, a, 2.0, 8)
            inbox.free_tensor(a)
            outbox.enque(b)
            outbox.deque(b)
            asc.data_copy(gm(out + 8 * i), b, 8)
            outbox.free_tensor(b)

    x, out = np.arange(40, dtype=np.float32), np.zeros(40, np.float32)
    assert kinds(launch(kernel, x, out, soc=soc)) == []
    np.testing.assert_array_equal(out, 2 * x)


def test_user_positions_let_one_buffer_pass_through_three_pipes():
    def kernel(x):
        queue = asc.TQueBind(IN, OUT, 1)
        asc.TPipe().init_buffer(queue, 1, 32)
        local = queue.alloc_tensor(F32)
        asc.data_copy(local, gm(x), 8)
        queue.enque(local, asc.TPosition.GM, IN)
        local = queue.deque(F32, asc.TPosition.GM, IN)
        asc.adds(local, local, 1.0, 8)
        queue.enque(local, OUT, asc.TPosition.GM)
        asc.data_copy(gm(x), queue.deque(F32, OUT, asc.TPosition.GM), 8)
        queue.free_tensor(local)

    x = np.zeros(8, np.float32)
    assert (kinds(launch(kernel, x)), list(x)) == ([], [1] * 8)


def test_each_freed_buffer_holds_one_of_eight_event_ids():
    def kernel(count, give_back):
        pipe = asc.TPipe()
        queues = [queue_of(pipe) for _ in asc.static_range(int(count))]
        for queue, local in [(queue, queue.alloc_tensor(F32)) for queue in queues]:
            queue.free_tensor(local)
            if give_back:
                queue.free_all_event()

    assert "event ids of V_MTE2" in refusal(kernel, 9, False).message
    assert kinds(launch(kernel, 8, False)) == []
    assert kinds(launch(kernel, 9, True)) == ["queue"]  # nine tensors in a row
    assert kinds(launch(kernel, 9, False, soc="Ascend950PR")) == []  # it has a mutex for each


def test_event_ids_are_reserved_by_alloc_but_not_by_fetch():
    def ids():
        pipe, event = asc.TPipe(), asc.HardEvent.MTE2_V
        yield from (pipe.fetch_event_id(event), pipe.alloc_event_id(event))
        yield asc.get_tpipe_ptr().alloc_event_id(event)
        pipe.release_event_id(0, event)
        yield pipe.fetch_event_id(event)

    assert evaluated(ids) == [0, 0, 1, 0]


def misuse(script):
    def kernel():
        pipe = asc.TPipe()
        queue, other = queue_of(pipe, buffers=2), queue_of(pipe)
        held = []
        steps = {
            "alloc": lambda: held.append(queue.alloc_tensor(F32)),
            "enque": lambda: queue.enque(held[-1]),
            "deque": lambda: queue.deque(F32),
            "free": lambda: queue.free_tensor(held[-1]),
            "elsewhere": lambda: other.free_tensor(held[-1]),
        }
        for step in script.split():
            steps[step]()

    return kernel


@pytest.mark.parametrize(
    ("script", "kind", "text"),
    [
        ("alloc alloc alloc", "deadlock", "free_tensor is missing"),
        ("alloc deque", "usage", "empty queue"),
        ("alloc free free", "usage", "already been freed"),
        ("alloc free enque", "usage", "already been freed"),
        ("alloc elsewhere", "usage", "not from this queue"),
    ],
)
def test_queue_misuse_that_stops_a_kernel(script, kind, text):
    finding = refusal(misuse(script))
    assert (finding.kind, text in finding.message) == (kind, True)


@pytest.mark.parametrize(
    ("script", "found"),
    [
        ("alloc enque deque free " * 3, []),
        ("alloc enque alloc enque deque deque", ["queue"]),
        ("alloc enque free deque", ["queue"]),
        ("alloc enque", ["flag"]),
    ],
)
def test_queue_misuse_that_a_device_lets_pass(script, found):
    assert kinds(launch(misuse(script))) == found


def test_a_queue_knows_its_state_and_a_buffer_its_tag():
    def answers():
        queue = queue_of(asc.TPipe())
        questions = (queue.has_idle_buffer, queue.vacant_in_que, queue.has_tensor_in_que)
        yield from (ask() for ask in questions)
        local = queue.alloc_tensor(F32)
        local.set_user_tag(13)
        queue.enque(local)
        yield from (ask() for ask in (*questions, queue.get_tensor_count_in_que))
        yield queue.deque(F32).get_user_tag()

    assert evaluated(answers) == [1, 1, 0, 0, 0, 1, 1, 13]


def test_views_of_a_buffer():
    def facts():
        buffer = asc.TBuf(CALC)
        asc.TPipe().init_buffer(buffer, 256)
        part, moved = buffer.get_with_offset(16, 64, asc.half), asc.LocalTensor(asc.half)
        yield from (part.get_phy_addr(), part.get_size(), part.get_length(), part.get_position())
        yield from (part.reinterpret_cast(F32).get_size(), buffer.get(F32, 5).get_size())
        moved.set_addr_with_offset(part, 16)
        moved.set_buffer_len(64)
        yield from (moved.get_phy_addr(1), moved.get_size())

    assert evaluated(facts) == [64, 16, 32, CALC, 8, 5, 98, 32]


def test_the_allocator_does_not_round():
    def addresses():
        allocator = asc.LocalMemAllocator(asc.Hardware.UB)
        yield allocator.alloc(IN, F32, 5).get_phy_addr()
        yield allocator.alloc(OUT, asc.half, asc.ConstExpr(16)).get_phy_addr()
        yield allocator.get_cur_addr()

    assert evaluated(addresses) == [0, 20, 52]
    assert refusal(lambda: asc.LocalMemAllocator().alloc(IN, F32, 49153)).kind == "capacity"
    assert refusal(lambda: asc.LocalMemAllocator().alloc(asc.TPosition.A1, F32, 8)).kind == "usage"


def test_an_automatic_tensor_has_one_buffer_for_each_place_in_the_code():
    def fresh():
        return asc.LocalTensorAuto(F32, (2, 4)).get_phy_addr()

    def addresses():
        for _ in asc.range(2):
            yield fresh()
            yield fresh()
        for _ in asc.static_range(2):
            yield fresh()

    assert evaluated(addresses) == [0, 32, 0, 32, 64, 96]


@asc.jit
def scaled_squares(x, out):
    for i in range(4):
        a, b, c = (
            asc.LocalTensorAuto(F32, 64),
            asc.LocalTensorAuto(F32, 64),
            asc.LocalTensorAuto(F32, 64),
        )
        asc.data_copy(a, gm(x + 64 * i), 64)
        asc.wait_flag(asc.HardEvent.MTE2_V, 3)
        asc.mul(b, a, a, 64)
        asc.muls(c, b, a.get_value(1), 64)
        c.set_value(0, b.get_value(2))
        asc.data_copy(gm(out + 64 * i), c, 64)


@pytest.mark.parametrize("soc", [*SPLIT, "Ascend310P3"])
def test_insert_sync_replaces_the_kernels_own(soc):
    x, out = np.arange(256, dtype=np.float32).reshape(4, 64) % 13, np.zeros((4, 64), np.float32)
    expected = x * x * x[:, 1:2]
    expected[:, 0] = x[:, 2] ** 2
    assert kinds(launch(scaled_squares, x, out, soc=soc, auto_sync=False)) == []
    np.testing.assert_array_equal(out, expected)
    assert refusal(scaled_squares, x, out, soc=soc, insert_sync=False).kind == "deadlock"


def test_insert_sync_times_like_a_single_buffered_queue():
    def by_hand(x, y):
        pipe = asc.TPipe()
        inbox, outbox = queue_of(pipe, IN, size=8192), queue_of(pipe, OUT, size=8192)
        for i in range(16):
            a, b = inbox.alloc_tensor(F32), outbox.alloc_tensor(F32)
            asc.data_copy(a, gm(x + 2048 * i), 2048)
            inbox.enque(a)
            asc.exp(b, inbox.deque(F32), 2048)
            outbox.enque(b)
            inbox.free_tensor(a)
            asc.data_copy(gm(y + 2048 * i), outbox.deque(F32), 2048)
            outbox.free_tensor(b)

    def automatic(x, y):
        for i in range(16):
            a, b = asc.LocalTensorAuto(F32, 2048), asc.LocalTensorAuto(F32, 2048)
            asc.data_copy(a, gm(x + 2048 * i), 2048)
            asc.exp(b, a, 2048)
            asc.data_copy(gm(y + 2048 * i), b, 2048)

    def moving(report):
        """From the first load to the last store."""
        mte3 = report.pipes["MTE3"]
        return mte3["busy_cycles"] + mte3["stalled_cycles"]

    x, y = np.zeros((2, 2048 * 16), np.float32)
    reference = launch(by_hand, x, y)
    for report in (launch(automatic, x, y), launch(by_hand, x, y, insert_sync=True)):
        assert kinds(report) == []
        # The queues' bookkeeping is gone, which is the scalar unit's work alone.
        assert moving(report) == pytest.approx(moving(reference), rel=0.01)


def test_insert_sync_does_not_order_gm():
    def kernel(x):
        a, b = asc.LocalTensorAuto(F32, 8), asc.LocalTensorAuto(F32, 8)
        asc.duplicate(a, 1.0, 8)
        asc.data_copy(gm(x), a, 8)
        drain()
        asc.data_copy(b, gm(x), 8)

    assert says(launch(kernel, np.zeros(8, np.float32)), "MTE3")


def test_auto_sync_makes_a_scalar_access_wait_only_for_its_own_data(a2):
    def kernel(x, element):
        local = ub(F32, 0, 16)
        local.set_value(8, 1.0)
        asc.data_copy(local, gm(x), 8)
        local.get_value(element)

    x = np.zeros(8, np.float32)
    assert launch(kernel, x, 0).stalls["flag_wait"] > a2.paths["gm_ub"].latency_cycles
    assert launch(kernel, x, 8).stalls["flag_wait"] == 0
    assert kinds(launch(kernel, x, 0)) == []
    assert kinds(launch(kernel, x, 0, auto_sync=False)) == ["race"]


def test_a_flag_from_v_to_v_is_a_barrier():
    def kernel(sync):
        local = ub(F32, 0, 8)
        asc.duplicate(local, 1.0, 8)
        if sync:
            asc.set_flag(asc.HardEvent.V_V)
            asc.wait_flag(asc.HardEvent.V_V)
        asc.exp(local, local, 8)

    assert kinds(launch(kernel, True, auto_sync=False)) == []
    assert kinds(launch(kernel, False, auto_sync=False)) == ["race"]


STEP = st.tuples(st.sampled_from(["load", "store", "add", "get", "set"]), *[st.integers(0, 3)] * 2)


@given(st.lists(STEP, max_size=25))
def test_insert_sync_leaves_no_race_in_the_ub(steps):
    def kernel(x, out):
        local = ub(F32, 0, 40)
        asc.duplicate(local, 1.0, 40)
        for turn, (step, i, j) in enumerate(steps):
            a, b = local[8 * i :], local[8 * j :]
            if step == "load":
                asc.data_copy(a, gm(x), 16)
            elif step == "store":
                asc.data_copy(gm(out + 16 * turn), a, 16)
            elif step == "add":
                asc.add(a, b, b, 8)
            elif step == "get":
                a.get_value(j)
            else:
                a.set_value(j, 2.0)

    x, out = np.zeros((2, 400), np.float32)
    assert kinds(launch(kernel, x, out, insert_sync=True, auto_sync=False)) == []
