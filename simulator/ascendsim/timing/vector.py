"""The cost of a vector call: its repeats, as the UB can feed them, and a fixed part."""

import math
from functools import lru_cache

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.vector import Access, Lanes, VectorCall, Workload
from ascendsim.soc import Soc
from ascendsim.soc.schema import Banks
from ascendsim.timing.banks import Pace, UbCost, sub_bank_conflicts, ub_cost


def vector_cost(call: VectorCall, soc: Soc) -> UbCost:
    """The fixed part is paid by every call, even back to back (vendor's bank study)."""
    unit, workload = soc.vector, call.workload
    cost = workload.cost
    if cost not in unit.repeat_cycles or cost not in unit.call_cycles:
        raise KernelError(
            Kind.UNSUPPORTED,
            f"the profile {soc.name} has no vector.repeat_cycles.{cost} or "
            f"vector.call_cycles.{cost}, which {call.name} needs",
        )
    cycles = unit.repeat_cycles[cost][workload.bits > 16]
    passes = unit.read_passes.get(cost, 1)
    total = _cost(workload, cycles, passes, unit.call_cycles[cost], soc.banks)
    if soc.banks.shared_ports and (elements := call.element_addresses()) is not None:
        return total._replace(bank=sub_bank_conflicts(*elements, soc.banks))
    return total


@lru_cache(maxsize=4096)
def _cost(
    workload: Workload, repeat_cycles: float, read_passes: int, call_cycles: int, banks: Banks
) -> UbCost:
    if not workload.reads and workload.write is None:
        return UbCost(math.ceil(workload.repeats * repeat_cycles) + call_cycles, 0, 0)
    reads = tuple(map(_access, workload.reads))
    write = None if workload.write is None else _access(workload.write)
    pace = Pace(math.ceil(repeat_cycles), read_passes)
    work, port, bank = ub_cost(reads, write, workload.repeats, pace, banks)
    return UbCost(work + call_cycles, port, bank)


def _access(operand: Lanes | Access) -> Access:
    return operand.access() if isinstance(operand, Lanes) else operand
