"""The cost of a vector call: its repeats, as the UB can feed them, and the pipeline's depth."""

import math
from functools import lru_cache

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.vector import VectorCall, Workload, access_of
from ascendsim.soc import Soc
from ascendsim.soc.schema import Banks
from ascendsim.timing.banks import Pace, UbCost, sub_bank_conflicts, ub_cost


def vector_cost(call: VectorCall, soc: Soc) -> UbCost:
    """From the start of a call to its last result."""
    unit, workload = soc.vector, call.workload
    if soc.registers is not None:
        from ascendsim.timing.registers.calls import call_cost  # other chips never need it

        total = call_cost(workload, soc.registers, soc.banks.groups)
        if (elements := call.element_addresses()) is not None:
            return total._replace(bank=sub_bank_conflicts(*elements, soc.banks))
        return total
    cost = workload.cost
    if cost not in unit.repeat_cycles or cost not in unit.call_cycles:
        raise KernelError(
            Kind.UNSUPPORTED,
            f"the profile {soc.name} has no vector.repeat_cycles.{cost} or "
            f"vector.call_cycles.{cost}, which {call.name} needs",
        )
    cycles = unit.repeat_cycles[cost][workload.bits > 16]
    passes = unit.read_passes.get(cost, 1)
    if passes > 1 and workload.bits <= 16:  # a pass takes a fixed number of lanes
        passes *= 2
    return _cost(workload, cycles, passes, unit.call_cycles[cost], soc.banks)


def vector_latency(call: VectorCall, cycles: int, soc: Soc) -> int:
    """How many of a call's `cycles` pass after the next call may have started."""
    unit = soc.vector
    return max(min(unit.call_cycles[call.workload.cost], cycles - unit.issue_cycles), 0)


@lru_cache(maxsize=4096)
def _cost(
    workload: Workload, repeat_cycles: float, read_passes: int, call_cycles: int, banks: Banks
) -> UbCost:
    if not workload.reads and workload.write is None:
        return UbCost(math.ceil(workload.repeats * repeat_cycles) + call_cycles, 0, 0)
    reads = tuple(map(access_of, workload.reads))
    write = None if workload.write is None else access_of(workload.write)
    pace = Pace(math.ceil(repeat_cycles), read_passes)
    work, port, bank = ub_cost(reads, write, workload.repeats, pace, banks)
    return UbCost(work + call_cycles, port, bank)
