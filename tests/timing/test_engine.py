"""The engine's rules by hand calculation, and the engine against the oracle."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim.errors import KernelError
from ascendsim.isa.instruction import Flag, Pipe
from ascendsim.isa.operands import Allocation, Pointer, Region, Space
from ascendsim.isa.sync import Channel
from ascendsim.numerics.dtypes import UINT8
from ascendsim.source import Location
from ascendsim.timing import engine, steps
from ascendsim.timing.memory import SharedMemory
from ascendsim.timing.steps import Cause, Program, Step, Transfer, flag_number
from tests.api.matmul.test_mixed import run_leaky_matmul
from tests.timing import oracle

QUEUED = [pipe for pipe in Pipe if pipe is not Pipe.S]


def program(chunks, start_cycle=0, seen=None):
    remaining = iter(chunks)

    def fetch(cycle, woken_by):
        if seen is not None:
            seen.append((cycle, woken_by))
        return next(remaining, [])

    return Program("core", start_cycle, tuple(Pipe), fetch)


def work(pipe, cycles, latency=0, issue=1):
    return Step(steps.WORK, pipe, issue, cycles=cycles, latency=latency)


def flag_pair(src, dst, latency=0, issue=1, flag_id=0):
    number = flag_number(Flag(src, dst, flag_id))
    return [
        Step(steps.SET, src, issue, latency=latency, flag=number),
        Step(steps.WAIT, dst, issue, flag=number),
    ]


def l1_load(bank, cycles, issue=1):
    return Step(
        steps.L1_LOAD, Pipe.MTE1, issue, cycles=cycles, l1_bank=bank, l1_stall_cycles=cycles // 3
    )


def l1_fill(soc, bank, stall_cycles, flag_id=0):
    base = Pointer(Space.GM, 0, UINT8, 4096, Allocation("a", 4096))
    transfer = Transfer(Region(base, 4096), False, soc.paths["gm_l1"], 0)
    fill = Step(
        steps.TRANSFER, Pipe.MTE2, 1, transfer=transfer, l1_bank=bank, l1_stall_cycles=stall_cycles
    )
    return [fill, *flag_pair(Pipe.MTE2, Pipe.MTE1, flag_id=flag_id)]


def run_one(a2, stream, depth=32):
    return engine.run([program([stream])], depth, SharedMemory(a2))[0]


def stalled(times, pipe, cause):
    return sum(times.pipes[pipe].stalls[cause].values())


def test_pipes_overlap_unless_a_flag_orders_them(a2):
    load, add = work(Pipe.MTE2, 100), work(Pipe.V, 50)
    assert run_one(a2, [load, add]).end_cycle == 1 + 100
    ordered = run_one(a2, [load, *flag_pair(Pipe.MTE2, Pipe.V, latency=7), add])
    assert ordered.end_cycle == 1 + 100 + 7 + 50
    assert stalled(ordered, Pipe.V, Cause.FLAG_WAIT) == 108 - 3  # the wait is issued in cycle 3


def test_latency_delays_the_flag_but_not_the_next_instruction(a2):
    two_loads = [work(Pipe.MTE2, 100, latency=300)] * 2
    assert run_one(a2, two_loads).end_cycle == 1 + 200 + 300
    barrier = Step(steps.BARRIER, Pipe.MTE2, 1)
    assert run_one(a2, [two_loads[0], barrier, two_loads[1]]).end_cycle == 1 + 2 * 400


def test_a_full_queue_stops_all_issue(a2):
    # One Mmad runs and two are queued, so the fourth waits until the second starts, in cycle 101.
    times = run_one(a2, [work(Pipe.M, 100)] * 4 + [work(Pipe.V, 1000)], depth=2)
    assert stalled(times, Pipe.S, Cause.QUEUE_FULL) == 101 - 4
    assert times.end_cycle == 102 + 1000


def test_a_wait_may_be_issued_before_its_set(a2):
    set_flag, wait = flag_pair(Pipe.MTE2, Pipe.V)
    assert run_one(a2, [wait, work(Pipe.V, 5), work(Pipe.MTE2, 50), set_flag]).end_cycle == 58


@pytest.mark.parametrize(("bank", "in_turn", "lost"), [(0, False, 50), (1, False, 0), (0, True, 0)])
def test_a_fill_holds_up_only_loads_from_its_l1_bank_that_run_beside_it(a2, bank, in_turn, lost):
    order = flag_pair(Pipe.MTE1, Pipe.MTE2) if in_turn else []
    stream = [l1_load(0, 5000), *order, *l1_fill(a2, bank, 50), l1_load(0, 90), l1_load(0, 90)]
    assert stalled(run_one(a2, stream), Pipe.MTE1, Cause.L1_BANK) == lost


def test_a_channel_waits_for_every_sender(a2):
    channel = Channel("all", senders=(0, 1), receivers=(0, 1))
    meet = [
        Step(steps.SIGNAL, Pipe.V, 1, latency=20, channel=channel),
        Step(steps.AWAIT, Pipe.S, 1, names=("all",)),
    ]
    programs = [program([[work(Pipe.V, cycles), *meet]]) for cycles in (10, 500)]
    times = engine.run(programs, 32, SharedMemory(a2))
    assert [core.end_cycle for core in times] == [521, 521]


def test_a_wait_for_a_signal_on_a_queued_pipe_holds_only_that_pipe(a2):
    signal = Step(steps.SIGNAL, Pipe.V, 1, latency=20, channel=Channel("go", (0,), (1,)))
    wait = Step(steps.AWAIT, Pipe.V, 1, names=("go",))
    streams = [work(Pipe.V, 500), signal], [wait, work(Pipe.V, 10), work(Pipe.M, 100)]
    _, times = engine.run([program([each]) for each in streams], 32, SharedMemory(a2))
    assert times.end_cycle == 521 + 10
    assert stalled(times, Pipe.V, Cause.CROSS_CORE) == 521 - 1
    assert stalled(times, Pipe.S, Cause.CROSS_CORE) == 0


def random_streams(rng, soc, cores, length, may_deadlock):
    """Every wait follows its set in one global order, so only a dropped step can deadlock."""
    tensor = Allocation("x", 1 << 18)
    streams = [[] for _ in range(cores)]
    later = [[] for _ in range(cores)]  # waits whose sets have been issued
    for _ in range(length):
        core, pipe, issue = rng.randrange(cores), rng.choice(QUEUED), rng.choice([0, 1, 1, 4, 30])
        stream, dice = streams[core], rng.random()
        if dice < 0.06:
            stream.append(l1_load(rng.randrange(2), rng.choice([8, 90, 400]), issue))
        elif dice < 0.1:
            fill, announce, wait = l1_fill(soc, rng.randrange(2), 50, rng.randrange(2))
            stream += fill, announce
            later[core].append(wait)
        elif dice < 0.2:
            stream.append(work(pipe, rng.choice([0, 1, 8, 90]), rng.choice([0, 0, 40]), issue))
        elif dice < 0.25:
            lost = ((Cause.UB_BANK, 7), (Cause.UB_PORT, 3))
            stream.append(Step(steps.STALLED_WORK, Pipe.V, issue, cycles=32, lost=lost))
        elif dice < 0.45:
            base = Pointer(Space.GM, 2048 * rng.randrange(64), UINT8, 1 << 18, tensor)
            region = Region(base, rng.choice([96, 512, 2048]), rng.choice([1, 4, 8]), 4096)
            transfer = Transfer(region, rng.random() < 0.3, soc.paths["gm_ub"], 0)
            stream.append(Step(steps.TRANSFER, pipe, issue, transfer=transfer))
        elif dice < 0.65:
            src, dst = rng.sample(list(Pipe), 2)
            set_flag, wait = flag_pair(src, dst, 7 * (src % 2), issue, rng.randrange(2))
            stream.append(set_flag)
            later[core].append(wait)
        elif dice < 0.85 and later[core]:
            stream.append(later[core].pop(0))
        elif dice < 0.92:
            stream.append(Step(steps.BARRIER, rng.choice(list(Pipe)), issue))
        else:
            senders, receivers = (
                tuple(sorted(rng.sample(range(cores), rng.randint(1, cores)))) for _ in range(2)
            )
            waiter = rng.choice([Pipe.S, Pipe.S, Pipe.V, Pipe.MTE2])
            names = ("a", "b") if waiter is Pipe.S else (waiter.name,)
            channel = Channel(rng.choice(names), senders, receivers)
            for sender in senders:
                on = rng.choice(list(Pipe))
                streams[sender].append(Step(steps.SIGNAL, on, issue, latency=9, channel=channel))
            for receiver in receivers:
                later[receiver].append(Step(steps.AWAIT, waiter, issue, names=names))
    for stream, rest in zip(streams, later, strict=True):
        stream += rest
        if may_deadlock and stream:
            stream.insert(rng.randrange(len(stream)), stream.pop(rng.randrange(len(stream))))
            del stream[rng.randrange(len(stream))]
        for line, step in enumerate(stream):
            step.site = Location("kernel.py", line % 5)
    return streams


def outcome(run, streams, starts, chunk, depth, soc):
    seen = [[] for _ in streams]
    programs = [
        program([stream[i : i + chunk] for i in range(0, len(stream), chunk)], start, log)
        for stream, start, log in zip(streams, starts, seen, strict=True)
    ]
    memory = SharedMemory(soc)
    try:
        times = run(programs, depth, memory)
    except (KernelError, oracle.DeadlockError):
        return "deadlock"
    for pipe in (pipe for core in times for pipe in core.pipes.values()):
        pipe.stalls = {
            (cause, site): cycles
            for cause, by_line in pipe.stalls.items()
            for site, cycles in by_line.items()
            if cycles
        }
    return times, memory.traffic, seen


def cramped(soc):
    """A small L2 and slow HBM make the order of requests matter."""
    l2 = soc.l2.model_copy(update={"size_mib": 0.05, "bytes_per_cycle": 150.0})
    hbm = soc.hbm.model_copy(update={"peak_gb_per_s": 120.0})
    return soc.model_copy(update={"l2": l2, "hbm": hbm})


@settings(max_examples=200)
@given(
    seed=st.integers(0, 2**32),
    cores=st.integers(1, 4),
    depth=st.sampled_from([1, 2, 32]),
    chunk=st.sampled_from([1, 7, 512]),
    may_deadlock=st.booleans(),
)
def test_the_engine_equals_the_oracle_on_random_programs(
    a2, seed, cores, depth, chunk, may_deadlock
):
    rng = random.Random(seed)
    soc = cramped(a2)
    streams = random_streams(rng, soc, cores, 160, may_deadlock)
    case = streams, [rng.choice([0, 0, 13]) for _ in streams], chunk, depth, soc
    fast = outcome(engine.run, *case)
    assert fast == outcome(oracle.run, *case)
    assert may_deadlock or fast != "deadlock"


@pytest.mark.parametrize("soc", ["Ascend910B1", "Ascend950PR", "Ascend310P3", "Ascend910A"])
@pytest.mark.parametrize(
    ("op", "arguments"),
    [("matmul", {"m": 200, "n": 300, "k": 256, "block_dim": 3}), ("add", {"shape": 50_000})],
)
def test_the_engine_equals_the_oracle_on_library_kernels(monkeypatch, soc, op, arguments):
    fast = ascendsim.estimate(op, soc=soc, **arguments)
    monkeypatch.setattr(engine, "run", oracle.run)
    assert fast == ascendsim.estimate(op, soc=soc, **arguments)


def test_the_engine_equals_the_oracle_on_a_mixed_kernel(monkeypatch):
    fast, values = run_leaky_matmul("Ascend910B1")
    monkeypatch.setattr(engine, "run", oracle.run)
    naive, same_values = run_leaky_matmul("Ascend910B1")
    assert fast == naive
    np.testing.assert_array_equal(values, same_values)
