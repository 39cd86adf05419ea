"""Advice on the inside of vector functions, which are scheduled again with the change."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace

from ascendsim.check.registers import unordered
from ascendsim.explain.advice.change import NEW_LAYOUT, Change, Subject, lines_of
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.reg import accesses
from ascendsim.isa.reg.analysis import Analysis
from ascendsim.isa.reg.function import VectorFunction
from ascendsim.isa.reg.program import (
    REGISTER_BYTES,
    Form,
    Operation,
    RegisterInstruction,
    Role,
    maker_of,
)
from ascendsim.numerics.dtypes import UINT8
from ascendsim.source import Location
from ascendsim.timing.recording import Recording
from ascendsim.timing.registers.functions import function_cost
from ascendsim.timing.steps import Cause, Step

_NOTABLE = 0.04  # of the Vector unit's time
_IDLE = 0.4  # of the lanes of a function's arithmetic
_LEAST_MASKED = 8  # instructions; fewer are the tail of a loop, which is short by nature
_NOTHING = Form(Operation("nothing", Role.CONTROL, "", ""), UINT8, UINT8)
_STRIDED = (accesses.load_blocks, accesses.store_blocks)


def spills(subject: Subject) -> Iterator[Change]:
    if sites := _losing(subject, Cause.SPILL):
        pipeline = subject.soc.registers
        assert pipeline is not None
        text = (
            f"Split the loop, or unroll it less: on {lines_of(sites)} more values are in use than "
            f"the {pipeline.data_registers} registers and {pipeline.mask_registers} masks hold, so "
            "some go through the UB."
        )
        yield Change("spill", text, sites, _spared(subject, Cause.SPILL, sites), Pipe.V)


def software_loops(subject: Subject) -> Iterator[Change]:
    turns = {x.site for x in _instructions(subject) if x.form.operation is accesses.turn}
    if sites := [site for site in _losing(subject, Cause.LOOP_CONTROL) if site in turns]:
        text = (
            f"Count the loop{'s' * (len(sites) > 1)} on {lines_of(sites)} with a `uint16_t`, from "
            "0 in steps of 1: the hardware runs only such a loop by itself."
        )
        recording = _edited(subject, sites, lambda each: _dropped(each, accesses.turn))
        assumes = "a loop never has more than 65,535 iterations"
        yield Change("software_loop", text, sites, recording, Pipe.V, assumes=assumes)


def local_barriers(subject: Subject) -> Iterator[Change]:
    """A barrier is needless if no two accesses race without it and without those named before."""

    def without(each: RegisterInstruction) -> RegisterInstruction:
        return _dropped(each, accesses.barrier)

    def is_needless(sites: list[Location]) -> bool:
        bodies = {function.body for _, function in _calls(subject)}
        return not any(
            body.addresses_are_data or any(unordered(_changed(body, sites, without), body.spans))
            for body in bodies
            if any(each.site == sites[-1] for each in body.program)
        )

    sites: list[Location] = []
    for site in _losing(subject, Cause.LOCAL_BARRIER):
        sites += [site] * is_needless([*sites, site])
    if sites:
        text = f"Delete `LocalMemBar` on {lines_of(sites)}: no two accesses to the UB need it."
        yield Change("local_barrier", text, sites, _edited(subject, sites, without), Pipe.V)


def function_banks(subject: Subject) -> Iterator[Change]:
    def widened(each: RegisterInstruction) -> RegisterInstruction:
        return each._replace(amount=each.amount + 1) if _has_even_stride(each) else each

    sites = _losing(subject, Cause.UB_BANK)
    strides = {x.site: x.amount for x in _instructions(subject) if _has_even_stride(x)}
    if strided := [site for site in sites if site in strides]:
        stride = strides[strided[0]]
        text = (
            f"Use an odd block stride on {lines_of(strided)}, such as {stride + 1}, by padding the "
            f"rows with {BLOCK_BYTES} B: at {stride}, the blocks of a register share bank groups."
        )
        recording = _edited(subject, strided, widened)
        yield Change("bank_conflict", text, strided, recording, Pipe.V, assumes=NEW_LAYOUT)
    elif sites:
        text = (
            f"Move the data of {lines_of(sites)} apart. Accesses a multiple of 512 B apart use "
            "the same banks of the UB, and so do such elements of one gather or scatter."
        )
        recording = _spared(subject, Cause.UB_BANK, sites)
        yield Change("bank_conflict", text, sites, recording, Pipe.V, True, NEW_LAYOUT)


def idle_lanes(subject: Subject) -> Iterator[Change]:
    """With every lane in use, a function would be done after that share of its instructions."""
    lanes = {body: _lanes(body) for body in {function.body for _, function in _calls(subject)}}
    shares = {body: share for body, (share, _) in lanes.items() if share <= 1 - _IDLE}
    if not shares:
        return
    sites = sorted({lanes[body][1] for body in shares})
    text = (
        f"Fill the registers: under the mask of {lines_of(sites)}, as few as "
        f"{min(shares.values()):.0%} of the lanes run, and an instruction takes as long as with "
        f"all. Take {REGISTER_BYTES} B in each iteration, from several rows if they are short."
    )

    def cycles(step: Step, function: VectorFunction) -> int:
        if (share := shares.get(function.body)) is None:
            return step.cycles
        program = function.body.program
        shortened = Analysis(program[: round(share * len(program))])
        return function_cost(shortened, function.addresses, subject.soc).cycles

    assumes = "no iteration needs the result of another, and that reductions keep the rows apart"
    yield Change("idle_lanes", text, sites, _retimed(subject, cycles), Pipe.V, True, assumes)


def _lanes(body: Analysis) -> tuple[float, Location]:
    """The share of its arithmetic's lanes that run, and the line of the mask that stops most."""
    idle: Counter[Location] = Counter()
    total = masked = 0
    for each in body.program:
        if each.form.operation.role is Role.LANEWISE:
            total += REGISTER_BYTES
            stopped = REGISTER_BYTES - body.running(each).bit_count()
            if stopped and each.mask and each.mask in body.constants:
                idle[body.program[maker_of(each.mask)].site] += stopped
                masked += 1
    if masked < _LEAST_MASKED:
        return 1, body.program[0].site
    return 1 - idle.total() / total, idle.most_common(1)[0][0]


def _has_even_stride(access: RegisterInstruction) -> bool:
    return access.form.operation in _STRIDED and access.amount > 0 and access.amount % 2 == 0


def _calls(subject: Subject) -> Iterator[tuple[Step, VectorFunction]]:
    for step in subject.recording.distinct_steps if subject.soc.registers else ():
        if isinstance(step.instruction, VectorFunction) and step.instruction.body.program:
            yield step, step.instruction


def _instructions(subject: Subject) -> Iterator[RegisterInstruction]:
    for body in dict.fromkeys(function.body for _, function in _calls(subject)):
        yield from body.program


def _losing(subject: Subject, cause: Cause) -> list[Location]:
    """The lines inside functions that lose cycles to a cause, if together they matter."""
    lost = subject.launch.stalls[cause]
    if not lost or lost < _NOTABLE * subject.launch.pipes["V"]["active_cycles"]:
        return []
    return sorted(
        {x.site for step, _ in _calls(subject) for x in step.lost_inside if x.cause is cause}
    )


def _dropped(each: RegisterInstruction, operation: Operation) -> RegisterInstruction:
    """Its place stays, because values are known by their places."""
    if each.form.operation is not operation:
        return each
    return each._replace(form=_NOTHING)


def _changed(
    body: Analysis,
    sites: list[Location],
    edit: Callable[[RegisterInstruction], RegisterInstruction],
) -> Analysis:
    return Analysis([edit(each) if each.site in sites else each for each in body.program])


def _edited(
    subject: Subject,
    sites: list[Location],
    edit: Callable[[RegisterInstruction], RegisterInstruction],
) -> Recording:
    def cycles(step: Step, function: VectorFunction) -> int:
        body = _changed(function.body, sites, edit)
        return function_cost(body, function.addresses, subject.soc).cycles

    return _retimed(subject, cycles)


def _spared(subject: Subject, cause: Cause, sites: list[Location]) -> Recording:
    def cycles(step: Step, function: VectorFunction) -> int:
        lost = (x.cycles for x in step.lost_inside if x.cause is cause and x.site in sites)
        return step.cycles - sum(lost)

    return _retimed(subject, cycles)


def _retimed(subject: Subject, cycles: Callable[[Step, VectorFunction], int]) -> Recording:
    """Calls of one function that take equally long are asked only once."""
    known: dict[tuple[Analysis, int], int] = {}
    edited = {}
    for step, function in _calls(subject):
        if (key := (function.body, step.cycles)) not in known:
            known[key] = cycles(step, function)
        edited[step] = replace(step, cycles=known[key], lost=(), lost_inside=())
    return subject.with_streams(lambda steps: [edited.get(step, step) for step in steps])
