"""The time of a call on tensors, where the vendor's library makes it a loop over registers.

A turn of the loop takes one repeat: it sets the mask, loads each distinct operand once, runs the
instructions that the profile lists for the call, and stores the result.
"""

from functools import lru_cache
from typing import NamedTuple

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.vector import Access, Workload, access_of
from ascendsim.soc.schema import RegisterPipeline
from ascendsim.timing.banks import READ_PORTS, UbCost
from ascendsim.timing.registers.assembler import BANKS_IN_GROUP, Assembler, banks_of, cost_of
from ascendsim.timing.registers.pipeline import STORE, schedule

_VARIANTS = {16: "half", 64: "pair"}


class _Loop(NamedTuple):
    """An operand that uses no blocks meets no other in the banks."""

    body: tuple[str, ...]
    variant: str
    repeats: int
    reads: tuple[Access, ...]
    write: Access


def call_cost(workload: Workload, pipeline: RegisterPipeline, groups: int) -> UbCost:
    body = pipeline.loops.get(workload.call, pipeline.loops.get(workload.cost))
    if body is None:
        raise KernelError(
            Kind.UNSUPPORTED, f"the chip's profile has no registers.loops.{workload.cost}"
        )
    variant = _VARIANTS.get(workload.bits, "")
    variant = "integer" if workload.on_integers and variant != "pair" else variant
    reads = list(dict.fromkeys(map(access_of, workload.reads)))
    write = _unplaced(1) if workload.write is None else access_of(workload.write)
    origin = (*reads, write)[0].first_block

    def placed(operand: Access) -> Access:
        """Only the distances between operands count, and those only within a row of banks."""
        first = (operand.first_block - origin) % (groups * BANKS_IN_GROUP)
        return operand._replace(first_block=first, used_last=operand.used)

    real = _Loop(body, variant, workload.repeats, tuple(map(placed, reads)), placed(write))
    ideal = real._replace(
        reads=tuple(_unplaced(each.block_stride) for each in reads),
        write=_unplaced(write.block_stride),
    )
    total, has_conflicts = _cycles(real, pipeline, groups)
    work = floor = min(total, _cycles(ideal, pipeline, groups)[0]) if has_conflicts else total
    if len(reads) > READ_PORTS:
        two_reads = ideal._replace(reads=ideal.reads[:READ_PORTS])
        work = min(floor, _cycles(two_reads, pipeline, groups)[0])
    return UbCost(work, floor - work, total - floor)


def _unplaced(block_stride: int) -> Access:
    return Access(0, 1 if block_stride == 1 else 0, 0, (), ())


@lru_cache(maxsize=4096)
def _cycles(loop: _Loop, pipeline: RegisterPipeline, groups: int) -> tuple[int, bool]:
    """And whether any access waited for its banks."""

    def cost(name: str, operand: Access) -> str:
        return name if operand.block_stride == 1 else f"{name}_blocks"

    def banks(operand: Access, repeat: int) -> tuple[int, ...]:
        first = (operand.first_block + repeat * operand.repeat_stride) % (groups * BANKS_IN_GROUP)
        return _banks(first, operand.block_stride, operand.used, groups)

    set_mask = cost_of("move", "", pipeline)
    loads = [(cost_of(cost("load", each), "", pipeline), each) for each in loop.reads]
    body = [cost_of(name, loop.variant, pipeline) for name in loop.body]
    store = cost_of(cost("store", loop.write), "", pipeline)
    # Successive repeats lie in a group's two banks by turns. A lone source conflicts with a dst in
    # its own bank (BANK), so the stores run an even number of cycles behind its loads.
    behind = sum(each.distance for each, _ in loads) + sum(each.distance for each in body)
    delay = (behind + pipeline.store_forward_cycles * bool(body)) % 2 if len(loads) == 1 else 0
    code = Assembler(pipeline)
    for repeat in range(loop.repeats):
        code.turn()
        mask = code.add(set_mask, (), "m")
        values = [code.add(load, banks=banks(each, repeat))[0] for load, each in loads]
        for each in body:
            values = code.add(each, values + mask, "" if each.place == STORE else "r")
        if values or not body:
            code.add(store, values + mask, "", banks(loop.write, repeat), delay=delay)
    run = schedule(code.ops, pipeline)
    return run.cycles, bool(run.conflicts)


@lru_cache(maxsize=4096)
def _banks(first: int, stride: int, used: tuple[int, ...], groups: int) -> tuple[int, ...]:
    return banks_of((first + block * stride for block in used), groups)
