"""The time of a vector function, and why it is longer than the work of its busiest resource.

A cause's cycles are those that the function gains when it is scheduled again without that cause.
The causes are taken away one after another, and what is left over is the wait for results.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.isa.reg import accesses, arithmetic, lanes
from ascendsim.isa.reg.analysis import Analysis
from ascendsim.isa.reg.modes import LoadDist, MemType
from ascendsim.isa.reg.program import (
    REGISTER_BYTES,
    Form,
    RegisterInstruction,
    Role,
    as_flags,
    maker_of,
    value_of,
)
from ascendsim.numerics.dtypes import Array
from ascendsim.soc import Soc
from ascendsim.soc.schema import RegisterPipeline
from ascendsim.source import Location, callers_of
from ascendsim.timing.banks import sub_bank_rows
from ascendsim.timing.registers.assembler import (
    BANKS_IN_GROUP,
    Assembler,
    Cost,
    Value,
    banks_of,
    cost_of,
)
from ascendsim.timing.registers.pipeline import (
    BARRIER,
    LOOP,
    SCALAR,
    MicroOp,
    Schedule,
    least_cycles,
    schedule,
)
from ascendsim.timing.registers.spills import Spill, spills
from ascendsim.timing.steps import Cause, Loss

_REMOVABLE = (Cause.UB_BANK, Cause.SPILL, Cause.LOCAL_BARRIER, Cause.LOOP_CONTROL)
_MERGE_IN_HARDWARE = (arithmetic.move, arithmetic.duplicate, lanes.broadcast, lanes.mask_move)
_NOTHING = MicroOp(SCALAR)
_HALVING_LOADS = (LoadDist.DIST_DS_B8, LoadDist.DIST_DS_B16)


class FunctionCost(NamedTuple):
    cycles: int
    losses: tuple[Loss, ...]


class _Outline(NamedTuple):
    """All that the time of a function depends on, so that its calls on other buffers share it."""

    program: tuple[RegisterInstruction, ...]
    banks: tuple[tuple[int, ...], ...]
    callers: tuple[Sequence[Location], ...]  # equal lines may be reached through other calls


def function_cost(function: Analysis, addresses: Mapping[int, Array], soc: Soc) -> FunctionCost:
    """`addresses` has the bytes of each access whose addresses are data, if they are known."""
    assert soc.registers is not None
    groups = soc.banks.groups
    rows: dict[int, int] = {}  # of the UB, numbered as they are first used
    program, banks = [], []
    for index, each in enumerate(function.program):
        form = each.form
        own: tuple[int, ...] = ()
        row, within = divmod(each.address, groups * BANKS_IN_GROUP * BLOCK_BYTES)
        if form.operation.pattern is not None:
            own = _banks(form, each.amount, within, function.bound(each.mask), groups)
            each = each._replace(address=rows.setdefault(row, len(rows) + 1) << 20 | within)
        elif form.operation.role is not Role.CONTROL and (each.address or each.amount):
            each = each._replace(address=0, amount=0)
        if form.operation.cost in ("gather", "scatter"):  # taken to need every bank
            depth = sub_bank_rows(addresses[index], soc.banks) if index in addresses else 1
            own = (-1,) * (cost_of(form.operation.cost, "", soc.registers).interval + depth - 1)
        program.append(each)
        banks.append(own)
    callers = tuple(callers_of(each.site) for each in program)
    return _cost(_Outline(tuple(program), tuple(banks), callers), soc.registers)


@lru_cache(maxsize=4096)
def _banks(form: Form, count: int, address: int, mask: int, groups: int) -> tuple[int, ...]:
    assert form.operation.pattern is not None
    offsets, _, mask_bits = form.operation.pattern(form, count)
    moves = offsets >= 0 if mask_bits is None else (offsets >= 0) & as_flags(mask)[mask_bits]
    if offsets.max() < REGISTER_BYTES:  # an unalign register keeps the block that is left over
        address -= address % BLOCK_BYTES
    return banks_of(((address + offsets[moves]) // BLOCK_BYTES).tolist(), groups)


@lru_cache(maxsize=64)
def _cost(outline: _Outline, pipeline: RegisterPipeline) -> FunctionCost:
    spilled: defaultdict[int, list[Spill]] = defaultdict(list)
    capacities = {"r": pipeline.data_registers, "m": pipeline.mask_registers}
    for spill in spills(outline.program, capacities):
        spilled[spill.before].append(spill)
    code = _Code(outline, spilled, pipeline)
    ops, run = code.ops, schedule(code.ops, pipeline)
    total = left = run.cycles
    losses: list[Loss] = []
    for cause in _REMOVABLE:
        if weights := code.weights(cause, run):
            if cause is Cause.SPILL:
                code = _Code(outline, spilled, pipeline, spills_are_free=True)
                ops = _without(Cause.UB_BANK, code.ops)
            else:
                ops = _without(cause, ops)
            run = schedule(ops, pipeline)
            losses += _shares(cause, left - run.cycles, weights)
            left = min(left, run.cycles)
    waits = left - least_cycles(ops, pipeline)
    losses += _shares(Cause.DEPENDENCY, waits, code.weights(Cause.DEPENDENCY, run))
    return FunctionCost(total, tuple(losses))


def _without(cause: Cause, ops: list[MicroOp]) -> list[MicroOp]:
    if cause is Cause.UB_BANK:
        return [op._replace(banks=(0,) * op.interval) if op.banks else op for op in ops]
    places = (BARRIER,) if cause is Cause.LOCAL_BARRIER else (LOOP, SCALAR)
    return [_NOTHING if op.place in places else op for op in ops]


def _shares(cause: Cause, cycles: int, weights: Counter[Location]) -> Iterator[Loss]:
    whole = weights.total()
    for site, weight in weights.most_common()[::-1]:
        if (share := cycles * weight // whole) > 0:
            yield Loss(cause, site, share)
            cycles -= share
        whole -= weight


class _Code(Assembler):
    """A function as the compiler leaves it, with the line of each instruction."""

    def __init__(
        self,
        outline: _Outline,
        spilled: Mapping[int, list[Spill]],
        pipeline: RegisterPipeline,
        spills_are_free: bool = False,
    ):
        super().__init__(pipeline)
        self._program, self._spills_are_free = outline.program, spills_are_free
        self._costs: dict[tuple[Form, bool], Cost] = {}
        self._values: dict[int, Value] = {}
        self._in_ub: dict[int, Location] = {}  # each spilled value, and the line that drove it out
        self._spills_are_done = True
        self._software_loops: list[Location] = []
        self._computes_addresses = False
        self._loop_gap = 0  # the first loop follows no other
        self._sites: list[Location] = []  # of each instruction
        self._blame: defaultdict[Cause, Counter[Location]] = defaultdict(Counter)
        for index, (each, banks) in enumerate(zip(outline.program, outline.banks, strict=True)):
            for spill in spilled.get(index, ()):
                self._spill(spill, each.site)
            if each.form.operation.cost:
                self._instruction(index, each, banks)
            else:
                self._control(each)
            self._sites += [each.site] * (len(self.ops) - len(self._sites))

    def weights(self, cause: Cause, run: Schedule) -> Counter[Location]:
        """How the cycles of a cause are shared among the lines."""
        weights = self._blame[cause].copy()
        if cause is Cause.UB_BANK:
            for index, cycles in run.conflicts.items():
                weights[self._sites[index]] += cycles
        if cause is Cause.DEPENDENCY:  # the line whose result came last, by the time that it takes
            for op in self.ops:
                if op.waits and op.place != BARRIER:
                    _, maker, distance = max([(run.starts[x] + n, x, n) for x, n in op.waits])
                    weights[self._sites[maker]] += distance * (self.ops[maker].place != BARRIER)
        return +weights

    def _instruction(self, index: int, each: RegisterInstruction, banks: tuple[int, ...]) -> None:
        form, operation = each.form, each.form.operation
        sources = [self._values[x] for x in dict.fromkeys(each.inputs) if x in self._values]
        is_half_of_pair = bool(each.sources) and self._is_regrouped(each.sources[0])
        if (cost := self._costs.get(key := (form, is_half_of_pair))) is None:
            cost = self._costs[key] = cost_of(_class(form), _variant(*key), self._pipeline)
        if operation.role in (Role.LOAD, Role.STORE):
            if self._computes_addresses:
                self._branch(self._software_loops[-1], self._pipeline.address_cycles)
            if self._continues_stream(each):
                sources.append(self._values[each.old[1]])
            kind = accesses.kind_of(operation)
            made = self.add(cost, sources, operation.results, banks, each.address or None, kind)
        elif form.merges and operation not in _MERGE_IN_HARDWARE:
            fresh = [self._values[x] for x in (*each.sources, each.mask) if x in self._values]
            made = self.add(cost, fresh, operation.results)
            kept = [self._values[x] for x in (each.old[0], each.mask) if x in self._values]
            made[:1] = self.add(cost_of("move", "", self._pipeline), [made[0], *kept])
        else:
            made = self.add(cost, sources, operation.results)
        self._values.update(enumerate(made, value_of(index)))

    def _continues_stream(self, access: RegisterInstruction) -> bool:
        """The first of a stream of unaligned loads waits for the load that fills its register."""
        stream = access.old[1]
        return (
            access.form.operation is accesses.load_unaligned
            and stream in self._values
            and self._program[maker_of(stream)].form.operation is accesses.prime
        )

    def _is_regrouped(self, value: int) -> bool:
        return bool(value) and self._program[maker_of(value)].form.operation is lanes.split_pair

    def _control(self, each: RegisterInstruction) -> None:
        operation, loops, site = each.form.operation, self._software_loops, each.site
        if operation is accesses.barrier:
            self.barrier(*map(MemType, each.form.options[:2]))
            self._blame[Cause.LOCAL_BARRIER][site] += 1
        elif operation is accesses.loop:
            self.loop()
            self._blame[Cause.LOOP_CONTROL][site] += self._loop_gap
            self._computes_addresses, self._loop_gap = False, round(self._pipeline.loop_cycles)
        elif operation is accesses.turn:
            if loops[-1:] == [site]:
                loops.pop()
            loops += [site] * each.amount
            self._computes_addresses = bool(loops)
            pipeline = self._pipeline
            self._branch(site, pipeline.turn_cycles if each.amount else pipeline.exit_cycles)

    def _branch(self, site: Location, cycles: int) -> None:
        self.scalar(cycles)
        self._blame[Cause.LOOP_CONTROL][site] += cycles

    def _spill(self, spill: Spill, site: Location) -> None:
        value, pipeline = self._values[spill.value], self._pipeline
        if self._spills_are_free:  # the value still gives up its register
            self._values[spill.value] = value._replace(register=None)
            return
        if spill.is_reload:
            if not self._spills_are_done:
                self.barrier(MemType.VEC_STORE, MemType.VEC_LOAD)
                self._spills_are_done = True
            result = "m" if value.register is None else "r"
            (self._values[spill.value],) = self.add(cost_of("load", "", pipeline), (), result)
        elif spill.value not in self._in_ub:
            self.add(cost_of("store", "", pipeline), [value], "")
            self._in_ub[spill.value], self._spills_are_done = site, False
        self._blame[Cause.SPILL][self._in_ub[spill.value]] += 1


def _class(form: Form) -> str:
    operation = form.operation
    if operation is accesses.load and form.options[0] in _HALVING_LOADS:
        return "load_wide"
    if operation.cost == "reduce" and operation is not lanes.histogram and not form.options[0]:
        return "reduce_sum"
    return operation.cost


def _variant(form: Form, is_half_of_pair: bool) -> str:
    """The headers expand 64-bit arithmetic, and the algorithms that keep subnormal results."""
    if form.width == 8 and form.operation.role is Role.LANEWISE and form.operation.cost != "move":
        return "pair" if is_half_of_pair else "64"
    if not (form.dtype.is_float() and form.source_type.is_float()):
        return "integer"
    is_slow = form.operation.cost in arithmetic.PRECISE and form.operation is not arithmetic.exp_sub
    if is_slow and any(form.options[:1]):
        return "precise"
    return "half" if form.width == 2 else ""
