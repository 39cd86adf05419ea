"""Runs a vector function from its record: checks it, and issues it as one instruction."""

import pkgutil
from collections.abc import Iterator
from functools import cache

from ascendsim.api.reg.operands import only_zeroes, wrong_type
from ascendsim.api.sync.cross_core import catch_up_with_waits
from ascendsim.check.registers import Suspicion, review, unordered
from ascendsim.core.core import Core
from ascendsim.core.registers.control import Control
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Space
from ascendsim.isa.reg import accesses, arithmetic, lanes
from ascendsim.isa.reg.analysis import Span
from ascendsim.isa.reg.batches import Machine as Machine
from ascendsim.isa.reg.function import Body, VectorFunction, span_of
from ascendsim.isa.reg.modes import MemType
from ascendsim.isa.reg.program import Form as Form
from ascendsim.isa.reg.program import (
    Program,
    Role,
    value_of,
)
from ascendsim.isa.reg.program import RegisterInstruction as RegisterInstruction
from ascendsim.numerics.dtypes import Array, DataType
from ascendsim.soc import Soc

_UNALIGN_REGISTERS = 4


@cache
def form_of(
    name: str, dtype: DataType, source: DataType, merges: bool, options: tuple[int, ...]
) -> Form:
    """`name` is that of an operation below `isa.reg`, such as `arithmetic:add`."""
    return Form(pkgutil.resolve_name(f"ascendsim.isa.reg.{name}"), dtype, source, merges, options)


class CheckedFunction:
    """A function's body with what is wrong with it. Calls with the same record share one."""

    def __init__(self, program: Program, soc: Soc):
        if soc.registers is None:
            raise KernelError(
                Kind.UNSUPPORTED, f"{soc.title} has no register-level vector language"
            )
        for form, each in {each.form: each for each in program}.items():
            if problem := _illegal(form):
                raise KernelError(Kind.UNSUPPORTED, f"{form.operation.name} {problem}", [each.site])
        self.body = Body(list(_with_squeezes(program)), soc)
        for index, span in self.body.spans.items():
            _check_address(program[index], span, self.body.ub.limit)
        _check_unalign_registers(program)
        self._suspicions: list[Suspicion] | None = None

    def issue(self, core: Core, scalars: Array) -> None:
        body, control = self.body, core.state(Control)
        function = self._instruction(core, scalars)
        found = list(self._review()) if core.checker is not None else []
        if body.addresses_are_data:
            found += self._follow_data(core, function, control)
        for kind, message, sites in found:
            core.launch.warnings.add(kind, message, *sites)
        core.issue(function)

    def rehearse(self, core: Core, scalars: Array) -> Machine | None:
        """The UB and the registers as they would be after it; None if only time is simulated."""
        catch_up_with_waits(core)
        if core.memory is None:
            return None
        return self._instruction(core, scalars).run(core.memory.local(Space.UB).copy(), core.soc)

    def _instruction(self, core: Core, scalars: Array) -> VectorFunction:
        control = core.state(Control)
        return VectorFunction(
            self.body, scalars, self.body.footprints, control.heeds_traits, control.offset or 0
        )

    def _review(self) -> list[Suspicion]:
        if self._suspicions is None:
            self._suspicions = review(self.body)
        return self._suspicions

    def _follow_data(
        self, core: Core, function: VectorFunction, control: Control
    ) -> Iterator[Suspicion]:
        """Without values, such an access is taken to touch the register's worth at its base."""
        body, program = self.body, self.body.program
        using_offset = [
            x
            for x in program
            if x.form.operation in (accesses.store_squeezed, accesses.clear_offset)
        ]
        if (
            using_offset
            and using_offset[0].form.operation is accesses.store_squeezed
            and not control.has_offset
        ):
            message = (
                "this store starts at the offset in AR, which nothing has set. Call "
                "`ClearSpr<SpecialPurposeReg::AR>()` first"
            )
            yield Suspicion(Kind.STATE, message, (using_offset[0].site,))
        control.has_offset |= bool(using_offset)
        if (rehearsal := self.rehearse(core, function.scalars)) is None:
            control.offset = None if using_offset else control.offset
            function.footprints = body.footprints_with(
                {i: Span(program[i].address, 1) for i in body.addresses_are_data}
            )
            return
        outcome = rehearsal.outcome
        control.offset, function.addresses = outcome.offset_register, outcome.addresses
        spans = {index: span_of(addresses) for index, addresses in outcome.addresses.items()}
        function.footprints = body.footprints_with(spans)
        if core.checker is None:
            return
        known = {each.sites for each in self._review()}
        yield from (x for x in unordered(body, body.spans | spans) if x.sites not in known)
        clashing = (i for i, x in outcome.addresses.items() if x.size > spans[i].bits.bit_count())
        for site in {
            program[i].site for i in clashing if program[i].form.operation is accesses.scatter
        }:
            message = (
                "scatter has the same index twice, and which element is stored there is not defined"
            )
            yield Suspicion(Kind.OVERLAP, message, (site,))


def _with_squeezes(program: Program) -> Iterator[RegisterInstruction]:
    """A store by AR takes its length from the second value of the last storing squeeze."""
    length = 0
    for index, each in enumerate(program):
        if each.form.operation is lanes.squeeze and each.form.options[0]:
            length = value_of(index) + 1
        is_store = each.form.operation is accesses.store_squeezed
        yield each._replace(sources=(*each.sources, length)) if is_store else each


def _illegal(form: Form) -> str:
    operation, dtype, source = form.operation, form.dtype, form.source_type
    if dtype.kind not in operation.kinds.split():
        return f"does not take {dtype}"
    if operation is accesses.barrier:
        first, second = map(MemType, form.options[:2])
        is_scalar = all(each.kinds[0] >= MemType.SCALAR_STORE for each in (first, second))
        if is_scalar or (first.kinds, second.kinds) == ((MemType.VEC_LOAD,),) * 2:
            return f"has no form from {first.name} to {second.name}"
    if form.merges and (only_zeroes(form) or operation.role is Role.REDUCE):
        return "takes only MaskMergeMode::ZEROING"
    if operation is arithmetic.cast and dtype.bits != source.bits:
        slots = form.width // min(dtype.size_bytes, source.size_bytes)
        if form.options[0] >= slots or (form.options[0] < 0 and slots > 1):
            return f"from {source} to {dtype} needs a RegLayout among the first {slots}"
    return wrong_type(form)


def _check_address(instruction: RegisterInstruction, span: Span, capacity: int) -> None:
    form, site = instruction.form, [instruction.site]
    assert form.operation.pattern is not None
    alignment = form.operation.pattern(form, instruction.amount).alignment_bytes
    if span.bits and instruction.address % alignment:
        message = (
            f"{form.operation.name} is at UB byte {instruction.address}, which is not a multiple "
            f"of {alignment}. Use the unaligned loads and stores there"
        )
        raise KernelError(Kind.ALIGNMENT, message, site)
    if span.bits and not 0 <= span.address < span.end <= capacity:
        message = (
            f"{form.operation.name} touches bytes {span.address} to {span.end - 1} of the UB, "
            f"which has {capacity}"
        )
        raise KernelError(Kind.CAPACITY, message, site)


def _check_unalign_registers(program: Program) -> None:
    """Loads and stores have four each. One is in use from its first access to its last."""
    uses = (each for each in program if each.form.operation is not accesses.prime)
    continued = {each.old[1] for each in uses if "u" in each.form.operation.results}
    live: dict[Role, set[int]] = {Role.LOAD: set(), Role.STORE: set()}
    for index, each in enumerate(program):
        if "u" in each.form.operation.results:
            own = live[each.form.operation.role]
            own.discard(each.old[1])
            if len(own) >= _UNALIGN_REGISTERS:
                message = (
                    "this is a fifth unalign register in use at once; there are "
                    f"{_UNALIGN_REGISTERS}"
                )
                raise KernelError(Kind.CAPACITY, message, [each.site])
            if each.form.operation is not accesses.drain and value_of(index) + 1 in continued:
                own.add(value_of(index) + 1)
