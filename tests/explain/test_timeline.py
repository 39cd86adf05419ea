"""The timeline against the engine's totals, and the critical path by hand and by its invariants."""

import random
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendsim
from ascendsim import asc, session
from ascendsim.core.context import Settings
from ascendsim.isa.instruction import Pipe
from ascendsim.timing import engine
from ascendsim.timing.critical_path import Part, critical_path
from ascendsim.timing.memory import SharedMemory
from ascendsim.timing.recording import Detail, Recorder, Recording, Stream
from ascendsim.timing.steps import AWAIT, WHILE_ACTIVE
from ascendsim.timing.timeline import Timeline
from tests.api.matmul.test_mixed import arguments, leaky_matmul
from tests.explain.support import Style, add, halves, stream, streamed, text_at, timed
from tests.timing.test_engine import flag_pair, program, random_streams, work


def path_of(soc, steps):
    timeline = Timeline(Recording(soc, [Stream("core", 0, tuple(Pipe), steps)]))
    return [(x.lane.pipe, x.part, x.end - x.start) for x in critical_path(timeline)]


def test_the_path_follows_a_flag_and_leaves_out_what_overlaps(a2):
    load, store = work(Pipe.MTE2, 100, latency=30), work(Pipe.MTE3, 120)
    steps = [load, store, *flag_pair(Pipe.MTE2, Pipe.V, latency=7), work(Pipe.V, 50)]
    assert path_of(a2, steps) == [
        (Pipe.S, Part.WORK, 1),
        (Pipe.MTE2, Part.WORK, 100),
        (Pipe.MTE2, Part.LATENCY, 30),
        (Pipe.MTE2, Part.LATENCY, 7),
        (Pipe.V, Part.WORK, 50),
    ]


def test_the_path_goes_through_a_full_queue(a2):
    # The last Mmad gets its place when the second starts, and only then is the long call issued.
    steps = [work(Pipe.M, 100)] * (a2.scalar.queue_depth + 2) + [work(Pipe.V, 10_000)]
    pipes = [(pipe, cycles) for pipe, _, cycles in path_of(a2, steps)]
    assert pipes == [(Pipe.S, 1), (Pipe.M, 100), (Pipe.S, 1), (Pipe.V, 10_000)]


@settings(max_examples=80)
@given(seed=st.integers(0, 2**32), cores=st.integers(1, 4), depth=st.sampled_from([1, 2, 32]))
def test_a_replay_is_the_run_and_its_path_has_no_gap(a2, seed, cores, depth):
    rng = random.Random(seed)
    soc = a2.model_copy(update={"scalar": a2.scalar.model_copy(update={"queue_depth": depth})})
    recorder, programs = Recorder(1e9), []
    for steps in random_streams(rng, soc, cores, 160, may_deadlock=False):
        cuts = [0, *(i + 1 for i, step in enumerate(steps) if step.kind == AWAIT), len(steps)]
        chunks = [steps[a:b] for a, b in pairwise(cuts) if b > a]
        programs.append(recorder.tap(program(chunks, rng.choice([0, 13]))))
    live = engine.run(programs, depth, SharedMemory(soc))
    timeline = Timeline(recorder.recording(soc, [x.start_cycle for x in programs], (), False))

    for core, times in zip(timeline.cores, live, strict=True):
        assert core.end_cycle == times.end_cycle
        for pipe, lane in core.lanes.items():
            spans, totals = list(lane.spans()), Counter()
            assert all(one.end <= other.start for one, other in pairwise(spans))
            for span in spans:
                totals[span.cause] += span.end - span.start
            expected = Counter({None: times.pipes[pipe].active_cycles})
            for cause, by_line in times.pipes[pipe].stalls.items():
                expected[cause] = 0 if cause in WHILE_ACTIVE else sum(by_line.values())
            assert +totals == +expected

    links = critical_path(timeline)
    assert all(one.end == other.start for one, other in pairwise(links))
    assert links[-1].end == max(times.end_cycle for times in live)
    assert links[0].start in {times.start_cycle for times in live}


@pytest.mark.parametrize(("soc", "blocks"), [("Ascend910B1", 2), ("Ascend310P3", 4)])
def test_a_matmul_object_is_charged_to_the_users_calls(soc, blocks):
    launch = timed(leaky_matmul, *arguments(), blocks=blocks, soc=soc)
    path = launch.critical_path
    assert path["launch_cycles"] + sum(x["cycles"] for x in path["lines"]) == launch.cycles
    assert all(sum(x["parts"].values()) == x["cycles"] for x in path["lines"])
    for name, pipe in launch.pipes.items():
        by_line = [x["active_cycles"] for x in launch.line_times if x["pipe"] == name]
        assert sum(by_line) == pipe["active_cycles"]
    assert {text_at(x) for x in launch.line_times if x["pipe"] == "M"} == {
        "with mm.iterate() as column:"
    }
    if soc == "Ascend910B1":
        assert {name[:3] for name in path["cores"]} == {"aic", "aiv"}


def test_with_one_buffer_the_vector_call_is_on_the_path_and_with_two_it_is_not():
    def share(launch):
        lines = launch.critical_path["lines"]
        return sum(x["cycles"] for x in lines if x["pipe"] == "V") * launch.blocks

    single, double = streamed(buffers=1), streamed()
    assert share(single) >= single.pipes["V"]["active_cycles"]
    assert share(double) < double.pipes["V"]["active_cycles"] / 8


def test_only_small_launches_are_explained_unasked(monkeypatch):
    monkeypatch.setattr(session, "CHEAP_STEPS", 100)

    def run(length, **options):
        with ascendsim.simulate(timing_only=True, **options) as sim:
            stream[1](*(halves(length) for _ in "xyz"), length, Style(), add)
        return sim.launches[0]

    small, large = run(8192), run(1 << 17)
    assert small.critical_path
    assert small.timeline is None
    assert (large.critical_path, large.advice, large.line_times) == (None, None, None)
    assert run(8192, explain=False).advice is None
    assert run(1 << 17, explain=True).cycles == large.cycles


def test_long_launches_share_the_spare_steps(monkeypatch):
    monkeypatch.setattr(session, "CHEAP_STEPS", 100)
    steps = streamed(1 << 17, blocks=1).timeline.recording.length
    detail = Detail(None, spare_steps=2 * steps)
    with session.Simulation(None, Settings(True, detail=detail)) as sim:
        for length in (1 << 17, 1 << 17, 1 << 17, 8192):
            stream[1](*(halves(length) for _ in "xyz"), length, Style(), add)
    assert [launch.advice is not None for launch in sim.launches] == [True, True, False, True]


def test_an_interrupt_during_advice_keeps_the_launch():
    calls = []

    def interrupt(progress):
        calls.extend([progress] if progress and progress.advising else [])
        if progress and len(calls) == 2:
            raise KeyboardInterrupt

    simulation = session.Simulation(
        None, Settings(True, on_progress=interrupt, detail=Detail(True))
    )
    with simulation, pytest.raises(KeyboardInterrupt):
        stream[1](*(halves(1 << 16) for _ in "xyz"), 1 << 16, Style(), add)
    [launch] = simulation.launches
    assert launch.critical_path
    assert launch.advice is None


def test_the_verdict_names_idle_cores_and_a_held_scalar_unit():
    def peek(rounds: asc.ConstExpr[tuple]):
        tile = asc.LocalTensor(asc.float16, asc.TPosition.VECCALC, 0, 64)
        for _ in range(rounds[0] if asc.get_block_idx() else rounds[1]):
            asc.relu(tile, tile, 64)
            asc.set_flag(asc.HardEvent.V_S, 0)
            asc.wait_flag(asc.HardEvent.V_S, 0)

    def verdict(blocks, *rounds):
        return timed(peek, rounds, blocks=blocks, soc="Ascend310P3", explain=False).verdict

    assert "It uses 2 of the chip's 8 cores" in verdict(2, 900, 900)
    assert "cores run 25% as long as core0" in verdict(8, 200, 1400)
    assert "cores" not in verdict(8, 900, 900)
    assert "S waits for other pipes" in verdict(8, 900, 900)


def test_a_kernel_that_does_nothing_has_only_its_launch():
    launch = timed(lambda: None, blocks=3)
    assert launch.critical_path["launch_cycles"] == launch.cycles
    assert launch.advice == []
    assert timed(lambda: asc.pipe_barrier(asc.PipeID.PIPE_ALL)).advice == []
