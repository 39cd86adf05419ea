"""What a core's performance counters would read, from the timeline of a launch."""

from collections import Counter
from dataclasses import astuple, dataclass

from ascendsim.isa.cube import Mmad
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.vector import REPEAT_BYTES, Elementwise, VectorCall
from ascendsim.report.traffic import Tally
from ascendsim.timing.memory import Traffic
from ascendsim.timing.steps import Cause, Step
from ascendsim.timing.timeline import CoreLanes, Lane

_TWO_OPERATIONS = ("fma",)  # cost classes whose lanes multiply and add


@dataclass(frozen=True)
class Counters:
    """The work of the Cube and of the Vector unit is kept by the type of their inputs.

    `vector_repeats` is by that type and the lanes of a repeat. `vector_operations` leaves out
    masked lanes and moves. A multiply-add is two operations.
    """

    tallies: dict[Pipe, Tally]
    traffic: Traffic
    instructions: Counter[Pipe]
    typed_cycles: Counter[tuple[Pipe, str]]
    queue_full: Counter[Pipe]
    cube_operations: Counter[str]
    vector_operations: int
    vector_repeats: Counter[tuple[str, int]]


def count(core: CoreLanes) -> Counters:
    tallies = {pipe: Tally() for pipe in Pipe}
    instructions: Counter[Pipe] = Counter()
    cube: Counter[str] = Counter()
    repeats: Counter[tuple[str, int]] = Counter()
    vector = 0
    for lane in core.lanes.values():
        for step, times in _runs(lane).items():
            instruction = step.instruction
            assert instruction is not None
            tallies[lane.pipe].add(instruction, times)
            instructions[lane.pipe] += times
            if isinstance(instruction, Mmad):
                cube[_type_of(instruction)] += 2 * instruction.padded_macs * times
            elif isinstance(instruction, VectorCall):
                vector += _operations(instruction) * times
                workload = instruction.workload
                lanes = REPEAT_BYTES * 8 // workload.bits
                repeats[_type_of(instruction), lanes] += workload.repeats * times
    logs = (astuple(lane.log.traffic) for lane in core.lanes.values())
    traffic = Traffic(*map(sum, zip(*logs, strict=True)))
    queue_full: Counter[Pipe] = Counter()
    for start, end, place, cause in core.scalar.spans():
        if cause is Cause.QUEUE_FULL:
            queue_full[Pipe(core.scalar.steps[place].pipe)] += end - start
    typed = _typed_cycles(core)
    return Counters(tallies, traffic, instructions, typed, queue_full, cube, vector, repeats)


def _runs(lane: Lane) -> Counter[Step]:
    """How often each instruction ran, by its first step: the unit flag splits an Mmad."""
    runs: Counter[Step] = Counter()
    first: Step | None = None
    for _, step in lane.own():
        if not step.is_work or step.instruction is None:
            continue
        continues = (
            first is not None and step is not first and step.instruction is first.instruction
        )
        if not (continues and lane.pipe is Pipe.M):
            first = step
            runs[step] += 1
    return runs


def _typed_cycles(core: CoreLanes) -> Counter[tuple[Pipe, str]]:
    cycles: Counter[tuple[Pipe, str]] = Counter()
    for lane in (core.lanes[pipe] for pipe in (Pipe.V, Pipe.M) if pipe in core.lanes):
        for start, end, place, cause in lane.spans():
            if cause is None:
                cycles[lane.pipe, _type_of(lane.steps[place].instruction)] += end - start
    return cycles


def _type_of(instruction: Instruction | None) -> str:
    if isinstance(instruction, Mmad):
        return str(instruction.a.dtype)
    if isinstance(instruction, Elementwise):
        return str(instruction.source_type)
    reads = instruction.reads if isinstance(instruction, VectorCall) else ()
    return str(reads[0].base.dtype) if reads else ""


def _operations(call: VectorCall) -> int:
    workload = call.workload
    lanes = workload.repeats * REPEAT_BYTES * 8 // workload.bits
    if isinstance(call, Elementwise):
        lanes = call.dst.loop.running
    return 0 if workload.cost == "move" else lanes * (1 + (workload.cost in _TWO_OPERATIONS))
