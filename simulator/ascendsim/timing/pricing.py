"""Turns an instruction into the steps that the engine runs, at the profile's rates."""

import math
from collections import Counter
from typing import TYPE_CHECKING

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import Fixpipe, Mmad, UnitFlags
from ascendsim.isa.cube_loads import Fill
from ascendsim.isa.instruction import Flag, Instruction, Move, Pipe
from ascendsim.isa.operands import FRACTAL_ROWS, Space
from ascendsim.isa.scalar import ScalarAccess, ScalarWork
from ascendsim.isa.sync import Await, Barrier, SetFlag, Signal, WaitFlag
from ascendsim.isa.vector import VectorCall, loop_in
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc
from ascendsim.soc.schema import Path
from ascendsim.source import Location
from ascendsim.timing import steps
from ascendsim.timing.steps import Cause, Step, flag_number
from ascendsim.timing.transfers import transfer_of
from ascendsim.timing.vector import vector_cost, vector_latency

if TYPE_CHECKING:
    from ascendsim.timing.registers.functions import FunctionCost


def price(instruction: Instruction, pipe: Pipe, site: Location, soc: Soc) -> list[Step]:
    """The steps of one instruction. Only the unit flag makes it more than one."""
    on, quick = int(pipe), soc.scalar.flag_issue_cycles
    if isinstance(instruction, SetFlag | WaitFlag) and instruction.of_queue:
        quick = soc.scalar.queue_call_cycles or quick
    match instruction:
        case SetFlag(flag):
            return [Step(steps.SET, on, quick, site, 0, soc.sync.flag_cycles, flag_number(flag))]
        case WaitFlag(flag):
            return [Step(steps.WAIT, on, quick, site, 0, 0, flag_number(flag))]
        case Fixpipe():
            return _follow_mmad(instruction, _move(instruction, on, site, soc))
        case Fill(dst):
            return [_local_move(dst.size_bytes, soc.paths[instruction.port], on, site, soc)]
        case Move():
            return [_move(instruction, on, site, soc)]
        case VectorCall():
            return [_vector_call(instruction, site, soc)]
        case Mmad():
            return _mmad(instruction, site, soc)
        case Barrier():
            return [Step(steps.BARRIER, on, quick, site)]
        case ScalarWork(cycles):
            return [Step(steps.WORK, on, cycles, site)]
        case ScalarAccess(cache_miss=miss):
            cycles = soc.scalar.access_cycles + miss * soc.scalar.cache_miss_cycles
            return [Step(steps.WORK, on, cycles, site)]
        case Signal(channel=channel, through_gm=True):
            return [Step(steps.SIGNAL, on, quick, site, latency=1, channel=channel)]
        case Signal(channel=channel):
            if soc.sync.cross_core_cycles is None:
                raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no flags between cores")
            latency = soc.sync.cross_core_cycles
            return [Step(steps.SIGNAL, on, quick, site, latency=latency, channel=channel)]
        case Await(names):
            return [Step(steps.AWAIT, on, quick, site, names=names)]
    # Few kernels have a vector function, and the register language is slow to import.
    from ascendsim.isa.reg.function import VectorFunction
    from ascendsim.timing.registers.functions import function_cost

    if isinstance(instruction, VectorFunction):
        cost = function_cost(instruction.body, instruction.addresses, soc)
        return [function_step(cost, site, soc)]
    raise KernelError(Kind.UNSUPPORTED, f"the time of {instruction.name} is not modelled")


def _vector_call(call: VectorCall, site: Location, soc: Soc) -> Step:
    """The count form ends by changing the mask, so it holds the pipe past its last result."""
    work, port, bank = vector_cost(call, soc)
    step = Step(steps.STALLED_WORK, int(Pipe.V), soc.scalar.issue_cycles, site, work + port + bank)
    step.lost = ((Cause.UB_PORT, port), (Cause.UB_BANK, bank))
    if soc.registers is not None:
        return step
    if (loop := loop_in(call)) and loop.is_count_form:
        step.issue_cycles = soc.scalar.count_form_cycles or step.issue_cycles
        step.cycles += soc.vector.mask_cycles
        step.latency = -soc.vector.mask_cycles
    else:
        step.latency = vector_latency(call, step.cycles, soc)
        step.cycles -= step.latency
    return step


def drain_step(site: Location) -> Step:
    """A vector call's wait for the earlier ones, which the kernel does not spell out."""
    return Step(steps.BARRIER, int(Pipe.V), 0, site)


def function_step(cost: "FunctionCost", site: Location, soc: Soc) -> Step:
    lost: Counter[Cause] = Counter()
    for cause, _, cycles in cost.losses:
        lost[cause] += cycles
    step = Step(steps.STALLED_WORK, int(Pipe.V), soc.scalar.issue_cycles, site, cost.cycles)
    step.lost, step.lost_inside = tuple(lost.items()), cost.losses
    return step


def _local_move(size_bytes: int, path: Path, pipe: int, site: Location, soc: Soc) -> Step:
    cycles = max(path.setup_cycles + math.ceil(size_bytes / path.bytes_per_cycle), path.min_cycles)
    return Step(steps.WORK, pipe, soc.scalar.issue_cycles, site, cycles, path.latency_cycles)


def _move(move: Move, pipe: int, site: Location, soc: Soc) -> Step:
    dst, src = move.dst.base, move.src.base
    if Space.GM in (dst.space, src.space):
        transfer = transfer_of(move, soc)
        step = Step(steps.TRANSFER, pipe, soc.scalar.issue_cycles, site, transfer=transfer)
        if soc.l1 and dst.space is Space.L1 and pipe == Pipe.MTE2:
            step.l1_bank = soc.l1.bank_of(dst.address)
            step.l1_stall_cycles = int(move.src.size_bytes / 1024 * soc.l1.stall_cycles_per_kib)
        return step
    size_bytes = sum(each.size_bytes for each in move.writes)
    step = _local_move(size_bytes, soc.paths[move.path], pipe, site, soc)
    if soc.l1 and src.space is Space.L1 and pipe == Pipe.MTE1:
        step.kind, step.l1_bank = steps.L1_LOAD, soc.l1.bank_of(src.address)
        step.l1_stall_cycles = step.cycles // soc.l1.load_cycles_per_stall
    return step


def _unit_flag(kind: int, flag: Flag, site: Location) -> Step:
    pipe = flag.src if kind == steps.SET else flag.dst
    return Step(kind, int(pipe), 0, site, flag=flag_number(flag))


def _mmad(mmad: Mmad, site: Location, soc: Soc) -> list[Step]:
    """Under the unit flag, Mmad and Fixpipe work on one buffer a column of fractals apart.

    So an Mmad after a Fixpipe cannot do its last column until that Fixpipe has finished, and a
    Fixpipe may start once the Mmad before it has done its first.
    """
    assert soc.cube is not None
    rate = soc.cube.macs_per_cycle[mmad.rate_class]
    fractals = ceil_div(mmad.m, FRACTAL_ROWS) * ceil_div(mmad.n, FRACTAL_ROWS)
    # The fractals of C take turns, and a lone one has to wait for its own last sum.
    macs = mmad.padded_macs // max(fractals, 1) * max(fractals, soc.cube.accumulate_cycles)
    cycles = ceil_div(macs, rate) + soc.cube.issue_cycles
    column = cycles // ceil_div(mmad.n, FRACTAL_ROWS)

    def work(cycles: int, latency: int = 0) -> Step:
        return Step(steps.WORK, int(Pipe.M), 0, site, cycles, latency)

    begun, finished, emptied = UnitFlags.of(mmad.c)
    result = []
    if mmad.after_fixpipe:
        result += [work(cycles - column), _unit_flag(steps.WAIT, emptied, site)]
        cycles = column
    elif mmad.before_fixpipe:
        result.append(work(column))
        cycles -= column
    if mmad.before_fixpipe:
        result.append(_unit_flag(steps.SET, begun, site))
    result.append(work(cycles, soc.cube.latency_cycles))
    if mmad.before_fixpipe:
        result.append(_unit_flag(steps.SET, finished, site))
    result[0].issue_cycles = soc.scalar.issue_cycles
    return result


def _follow_mmad(fixpipe: Fixpipe, work: Step) -> list[Step]:
    """It starts once the Mmad has begun, and ends no sooner than the Mmad."""
    waits = [_unit_flag(steps.WAIT, flag, work.site) for flag in fixpipe.waits]
    sets = [_unit_flag(steps.SET, flag, work.site) for flag in fixpipe.sets]
    return [*waits[:1], work, *waits[1:], *sets]
