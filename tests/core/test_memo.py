"""What the memo records, and that it leaves all else to the plain path."""

import ctypes
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc
from ascendsim.asc.entry import current_core
from ascendsim.asc.memoised import memoised
from ascendsim.core import memo
from ascendsim.core.context import Settings
from ascendsim.core.shortcuts import NO_SHORTCUTS, Shortcuts
from ascendsim.core.state import Piece
from ascendsim.cpp.bridge import Bridge
from ascendsim.errors import Kind
from ascendsim.isa.scalar import ScalarWork
from ascendsim.session import Simulation
from ascendsim.timing.recording import Detail
from tests.support import gm, kinds, launch, ub

kernels = ascendsim.load(Path(__file__).with_name("scripted.cpp"))


class Toggle(Piece):
    def __init__(self, core):
        self.cycles = [10]


class Unmarked:
    def __init__(self, core):
        self.cycles = [10]


class Opaque(Piece):
    def __init__(self, core):
        self.cycles = np.array([10])


def run_new_call(body, turns=8, blocks=3):
    """The scalar unit's cycles for each block beyond an empty call's, and how often `body` ran."""
    runs = []

    def busy_cycles(cycles_of):
        @memoised
        def call():
            core = current_core()
            runs.append(None)
            core.issue(ScalarWork(1))
            core.issue(ScalarWork(cycles_of(core)))

        def kernel():
            for _ in asc.static_range(turns):
                call()

        runs.clear()
        return launch(kernel, blocks=blocks).pipes["S"]["busy_cycles"]

    idle = busy_cycles(lambda core: 0)
    return (busy_cycles(body) - idle) / blocks, len(runs)


def toggling(owner):
    def body(core):
        cycles = core.state(owner).cycles
        cycles[0] = 30 - cycles[0]
        return int(cycles[0])

    return body


def test_a_new_call_runs_once_for_each_state_on_all_cores_together():
    assert run_new_call(toggling(Toggle)) == (4 * (20 + 10), 3)  # before the piece, and in 2 states


@pytest.mark.parametrize("owner", [Unmarked, Opaque])
def test_a_call_that_uses_state_outside_the_node_always_runs(owner):
    assert run_new_call(toggling(owner)) == (4 * (20 + 10), 3 * 8)


def test_a_call_that_asks_where_it_runs_always_runs():
    assert run_new_call(lambda core: 10 * core.block_index) == (8 * 10, 3 * 8)


def test_state_that_is_added_to_the_core_itself_is_noticed():
    def body(core):
        core.neighbours = getattr(core, "neighbours", 0) + 1
        return core.neighbours

    assert run_new_call(body) == (sum(range(9)), 3 * 8)


def test_a_call_that_warns_always_runs():
    def body(core):
        core.launch.warnings.add(Kind.STATE, "again")
        return 5

    assert run_new_call(body) == (8 * 5, 3 * 8)


def test_a_queue_is_up_to_date_when_it_is_asked():
    counts = []

    def kernel():
        queue = asc.TQue(asc.TPosition.VECIN, 3)
        asc.TPipe().init_buffer(queue, 3, 64)
        for turn in asc.static_range(9):
            for _ in asc.static_range(1 + turn % 3):
                queue.enque(queue.alloc_tensor(asc.float32))
            counts.append(int(queue.get_tensor_count_in_que()))
            for _ in asc.static_range(1 + turn % 3):
                queue.free_tensor(queue.deque(asc.float32))

    assert not launch(kernel).findings
    assert counts == [1, 2, 3] * 3


def test_a_copy_from_the_memo_goes_to_its_own_address_and_no_further_than_its_tensor():
    def kernel(x, z):
        tile = ub(asc.float32, 0, 128)
        for i in range(6):
            asc.data_copy(tile, gm(x)[i * 128 :], 128)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)
            asc.data_copy(gm(z)[(4 - i) * 128 :], tile, 128)
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)

    x, z = np.arange(6 * 128, dtype=np.float32), np.zeros(5 * 128, np.float32)
    report = launch(kernel, x, z)
    assert (z.reshape(5, -1) == x.reshape(6, -1)[4::-1]).all()
    assert (kinds(report), report.findings[0].count) == (["bounds"], 1)
    assert report.memory["GM"]["read_bytes"] == 6 * 512


def test_a_later_block_of_a_core_starts_from_fresh_registers():
    def kernel(z):
        tile = ub(asc.float32, 0, 64)
        asc.duplicate(tile, 1.0, asc.MASK_PLACEHOLDER, 1, 1, 8, is_set_mask=False)
        asc.set_vector_mask(8, dtype=asc.float32)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gm(z)[asc.get_block_idx() * 64 :], tile, 64)

    z = np.zeros(3 * 64, np.float32)
    launch(kernel, z, blocks=3, soc="Ascend310B1")
    assert (z == 1).all()


ACTIONS = 14


class Script(ctypes.Structure):
    _fields_ = [
        ("turns", ctypes.c_int32),
        ("count", ctypes.c_int32),
        ("actions", ctypes.c_int32 * 3 * 16),
    ]


def outcome(actions, turns, blocks, **options):
    script = Script(turns, len(actions), tuple(actions))
    x, y = np.arange(2048, dtype=np.float32), np.zeros(2048, np.float32)
    simulation = Simulation("Ascend910B1", Settings(**options))
    with simulation, suppress(ascendsim.KernelError):
        kernels.scripted[blocks](x, y, script)
    [report] = simulation.launches
    return report.to_dict(), report.completed and y.tobytes()


@settings(max_examples=60)
@given(
    st.lists(
        st.tuples(st.integers(0, ACTIONS - 1), st.integers(0, 3), st.integers(0, 3)),
        min_size=2,
        max_size=10,
    ),
    st.sampled_from([6, 1, 20]),
    st.sampled_from([3, 1]),
    st.fixed_dictionaries({"timing_only": st.booleans(), "check": st.booleans()}),
    st.sampled_from([512, 3, 40]),
    st.sampled_from([memo._MOST_KEPT, 12]),
)
def test_no_shortcut_changes_the_report_of_a_cpp_kernel(actions, turns, blocks, mode, chunk, kept):
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(memo, "_MOST_KEPT", kept)
        fast, plain = (
            outcome(actions, turns, blocks, shortcuts=each, detail=Detail(turns == 6), **mode)
            for each in (Shortcuts(chunk_steps=chunk), NO_SHORTCUTS)
        )
    assert fast == plain


def test_more_turns_of_a_cpp_loop_make_no_more_calls_in_python(monkeypatch):
    made, make = [], Bridge._make
    monkeypatch.setattr(Bridge, "_make", lambda *args: made.append(None) or make(*args))
    counts, loads = [], []
    for turns in (1, 20, 400):  # the first also loads the library
        made.clear()
        report, _ = outcome([(0, 0, 1), (1, 1, 0)], turns, 1, timing_only=True)
        counts.append(len(made))
        loads.append(report["memory"]["GM"]["read_bytes"])
    assert counts[1] == counts[2]
    assert loads == [256, 20 * 256, 400 * 256]
