"""The time of a vector function, on a pipeline that runs out of order.

The instructions are walked once, in program order, and each gets the earliest cycle that its
operands, a rename register, a unit or a UB port and its banks, and the barriers allow.
"""

import heapq
import math
from collections import Counter, defaultdict
from functools import lru_cache

from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.reg import accesses
from ascendsim.isa.reg.analysis import Analysis
from ascendsim.isa.reg.modes import MemType
from ascendsim.isa.reg.program import Form, RegisterInstruction, Role, maker_of, value_of
from ascendsim.soc import Soc
from ascendsim.soc.schema import RegisterPipeline

_SLOW = ("exp", "div", "ln")  # these hold only the slow part of their unit
_PORTS = _BANKS_IN_GROUP = 2


def schedule(function: Analysis, soc: Soc) -> int:
    pipeline, program = soc.registers, function.program
    assert pipeline is not None
    last_reader = {value: index for index, each in enumerate(program) for value in each.inputs}
    units, ports = _Units(), _Ports(soc.banks.groups)
    costs = {
        form: pipeline.cycles.get(_cost_class(form, pipeline)) for form in {x.form for x in program}
    }
    ready, read = [0] * value_of(len(program)), [0] * value_of(len(program))
    free, finished, held = [0] * pipeline.rename_registers, [0] * 4, [0] * 4
    dispatch, loop_start, end = 0.0, -math.inf, 0
    for index, each in enumerate(program):
        operation, value, cost = each.form.operation, value_of(index), costs[each.form]
        if operation is accesses.loop:
            dispatch = loop_start = max(dispatch, loop_start + pipeline.loop_cycles)
        elif operation is accesses.barrier:
            first, second = (MemType(x).kinds for x in each.form.options[:2])
            for kind in second:
                held[kind] = max(held[kind], *(finished[x] for x in first))
        if cost is None:
            continue
        latency, distance, interval, width = cost
        results = [value + k for k, kind in enumerate(operation.results) if kind == "r"]
        dispatch = max(
            [
                dispatch + 1 / pipeline.dispatch_width,
                *(heapq.heappop(free) for _ in results if free),
            ]
        )
        start = max([int(dispatch) + pipeline.dispatch_cycles, *(ready[x] for x in each.inputs)])
        if operation.role in (Role.LOAD, Role.STORE):
            kind, source = accesses.kind_of(operation), each.sources[0] if each.sources else 0
            if (
                operation.role is Role.STORE
                and source
                and program[maker_of(source)].form.operation.role is not Role.LOAD
            ):
                start = max(start, ready[source] + pipeline.store_forward_cycles)
            start, cycles = ports.take(max(start, held[kind]), each, interval)
            latency, distance = latency + cycles - 1, distance + cycles - 1
            finished[kind] = max(finished[kind], start + latency)
        else:
            start = units.take(start, latency, interval, width, operation.cost in _SLOW)
        ready[value] = ready[value + 1] = start + distance
        end = max(end, start + latency)
        for source in set(each.inputs):
            read[source] = max(read[source], start)
            if (
                source
                and last_reader[source] == index
                and program[maker_of(source)].form.operation.results[source % 2 : source % 2 + 1]
                == "r"
            ):
                heapq.heappush(free, read[source] + pipeline.release_cycles)
        for result in results:
            if result not in last_reader:
                heapq.heappush(free, start + latency)
    return end + pipeline.call_cycles


def _cost_class(form: Form, pipeline: RegisterPipeline) -> str:
    name = form.operation.cost
    if name == "reduce":
        variant = "" if form.options[0] else "_sum"
    elif not (form.dtype.is_float() and form.source_type.is_float()):
        variant = "_integer"
    else:
        variant = "_half" * (form.width == 2)
    return name + variant if name + variant in pipeline.cycles else name


class _Units:
    """Each starts one instruction a cycle, and finishes one."""

    def __init__(self) -> None:
        self._busy: list[tuple[set[int], set[int], set[int]]] = [
            (set(), set(), set()) for _ in range(2)
        ]

    def take(self, start: int, latency: int, interval: int, width: int, is_slow: bool) -> int:
        while True:
            for starts, ends, slow in reversed(self._busy[:width]):
                cycles = range(start, start + interval)
                if (
                    start not in starts
                    and start + latency not in ends
                    and (slow if is_slow else starts).isdisjoint(cycles)
                ):
                    (slow if is_slow else starts).update(cycles)
                    starts.add(start)
                    ends.add(start + latency)
                    return start
            start += 1


class _Ports:
    """An access lasts as many cycles as its fullest bank group has blocks."""

    def __init__(self, groups: int):
        self._groups = groups
        self._users: defaultdict[int, list[tuple[int, bool, int]]] = defaultdict(list)

    def take(self, start: int, access: RegisterInstruction, interval: int) -> tuple[int, int]:
        is_store, address = access.form.operation.role is Role.STORE, access.address
        period = self._groups * _BANKS_IN_GROUP * BLOCK_BYTES
        banks, cycles = _banks(access.form, access.amount, address % period, self._groups)
        cycles = max(cycles, interval)
        users = [(banks, is_store, address)] * (_PORTS if cycles > 2 else 1)
        while not all(self._fits(self._users[start + i], users) for i in range(cycles)):
            start += 1
        for i in range(cycles):
            self._users[start + i] += users
        return start, cycles

    @staticmethod
    def _fits(present: list[tuple[int, bool, int]], new: list[tuple[int, bool, int]]) -> bool:
        if not present or len(present) + len(new) > _PORTS:
            return not present
        (banks, is_store, address), (other_banks, other_stores, other_address) = new[0], present[0]
        if is_store or other_stores:
            return not (is_store and other_stores) and not banks & other_banks
        return address == other_address or not banks & other_banks


@lru_cache(maxsize=4096)
def _banks(form: Form, count: int, address: int, groups: int) -> tuple[int, int]:
    """The banks of an access, as bits; and the blocks in its fullest group."""
    if form.operation.pattern is None:
        return 0, 1
    offsets = form.operation.pattern(form, count).offsets
    blocks = set(((address + offsets[offsets >= 0]) // BLOCK_BYTES).tolist())
    banks = sum({1 << block % (groups * _BANKS_IN_GROUP) for block in blocks})
    return banks, max(Counter(block % groups for block in blocks).values(), default=1)
