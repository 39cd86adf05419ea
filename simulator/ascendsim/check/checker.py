"""The checker: it sees each core's instructions as they retire, and carries them out.

Its verdicts follow from the order that flags, barriers and signals guarantee, never from the
simulated time, so a bug is found even if the timing happens to hide it.
"""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from ascendsim.check.block_summary import Summary, summarise
from ascendsim.check.counters import Counters
from ascendsim.check.flags import report_left_set, report_set_twice
from ascendsim.check.leftovers import Leftovers
from ascendsim.check.local_history import EVERY_PIPE, LocalHistory, exemptions
from ascendsim.check.log import Warnings
from ascendsim.check.operand_cache import OperandCache, Operands
from ascendsim.check.order import GM_LOADS, Access, Actor, News, Order, Report, combined
from ascendsim.check.races import Races, Side
from ascendsim.check.shapes import Shape
from ascendsim.check.shared import SharedChecker
from ascendsim.check.shared_history import READ, WRITE, SharedHistory
from ascendsim.check.uninitialised import ANYTHING, Origin, Shadows, Tracker
from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Instruction, Pipe
from ascendsim.isa.move import UnalignedCopy
from ascendsim.isa.notes import HandedOut, MarkUndefined
from ascendsim.isa.operands import BLOCK_BYTES, Allocation, Footprint, Pointer, Space
from ascendsim.isa.scalar import CacheFlush, ScalarAccess, SetOverflow
from ascendsim.isa.sync import Await, Barrier, Channel, SetFlag, Signal, WaitFlag
from ascendsim.machine.mail import Mail
from ascendsim.machine.memory import CoreMemory, remote_name
from ascendsim.machine.sequencer import Sequencer
from ascendsim.numerics.dtypes import Array
from ascendsim.soc import Soc
from ascendsim.source import UNKNOWN, Location

_S = int(Pipe.S)
_GM = Space.GM
# Loads from GM are numbered modulo this. Two that share a number can only hide a leftover.
_LOAD_BITS = 1021
_Values: TypeAlias = list[tuple[Leftovers, Shape]]


class LaunchChecker:
    """What the checkers of a launch's cores share."""

    def __init__(self, soc: Soc, warnings: Warnings, compiler_syncs: bool, lists: bool):
        self.soc = soc
        self.warnings = warnings
        self.exempt = exemptions(soc, compiler_syncs)
        self.races = Races(warnings)
        self.shared = SharedChecker(self.races, soc.scalar.cache_kib * 1024, lists)
        self.uninitialised = Tracker(soc, warnings)
        self.mail = Mail(self._combine)
        self.counters = Counters(warnings, lambda number: self.cores[number].name)
        self.cores: list[CoreChecker] = []
        self.remote_views: dict[str, CoreChecker] = {}
        self.operands = OperandCache()

    def finish(self) -> None:
        self.shared.caches.finish()
        self.uninitialised.finish()

    def _combine(self, channel: Channel, signals: list[Report]) -> News:
        news = combined(signals)
        self.counters.raised(channel, signals[0].actor, news.knowledge)
        return news


class _Local:
    """What is known of one local memory during one block."""

    def __init__(self, history: LocalHistory, values: Leftovers | None):
        self.history = history
        self.values = values
        self.remote_history: SharedHistory | None = None  # once another core has reached into it


class CoreChecker:
    def __init__(self, launch: LaunchChecker, name: str, memory: CoreMemory | None):
        self.name = name
        self.order = Order(Actor(name, 0, -1))
        self.sequencer = Sequencer(self.retire)
        self.is_polling = False
        self.scalar_origin = 0  # of an uninitialised scalar on its way into an instruction
        self._private: list[tuple[Space, range]] = []  # the buffers of library code
        self._launch = launch
        self._memory = memory
        self._soc = launch.soc  # in the overflow mode that the kernel has set
        self._number = len(launch.cores)
        self._locals: dict[Space, _Local] = {}
        self._stray = launch.uninitialised.stray
        self._known = launch.operands.known
        self._has_ended = False  # but its pipes may still wait for another core
        self._load_count = 0
        self._scalar_loads = 0  # behind what the scalar unit has read since its last store
        self._exempt = launch.exempt
        launch.cores.append(self)
        launch.remote_views |= {remote_name(space, name): self for space in Space}

    def begin_block(self, block: int) -> None:
        self.order.begin(Actor(self.name, block, self.order.actor.round + 1))
        self._locals, self._private = {}, []

    def end_block(self) -> None:
        self._launch.shared.caches.flush(self.order.actor)
        self._has_ended = True
        self._resume()

    def mark_private(self, space: Space, addresses: range) -> None:
        self._private.append((space, addresses))
        if values := self._local(space).values:
            values.private.append(addresses)

    def woken(self, wait: Await, counter: str) -> None:
        """The scalar unit has taken one off this counter."""
        self._launch.shared.caches.waits(self.order.actor)
        if len(wait.names) > 1:  # only the engine knows which comes first
            self._receive(counter, _S, UNKNOWN)

    def retire(self, instruction: Instruction, pipe: Pipe, site: Location) -> bool:
        """Check an instruction and carry it out, unless a flag that it waits for is not set."""
        order = self.order
        if type(instruction) is WaitFlag:
            return order.wait(instruction.flag)
        if type(instruction) is SetFlag:
            flag = instruction.flag
            if order.set(flag, site) > 1 and flag.id < FIRST_PRIVATE_ID:
                report_set_twice(flag, order, self._launch.warnings)
            return True
        if type(instruction) is Barrier:
            if instruction.pipe is None:
                order.drain()
            else:
                order.barrier(pipe)
            return True
        if type(instruction) is HandedOut:
            if values := self._local(instruction.buffer.base.space).values:
                values.hand_out(self._launch.operands.shape_of(instruction.buffer))
            return True
        if type(instruction) is ScalarAccess and instruction.element.space is _GM:
            self._scalar_in_gm(instruction, site)
            return True
        operands = self._known.get(id(instruction)) or self._launch.operands.add(instruction, pipe)
        if waits := operands.waits:
            if not all(order.raised[flag] for flag in waits):
                return False
            for flag in waits:
                order.wait(flag)
        if operands.touched:
            self._run(operands, site)
        elif type(instruction) is Await:
            return len(instruction.names) > 1 or self._receive(instruction.names[0], pipe, site)
        else:
            self._control(instruction, pipe, site)
        for flag in operands.sets:
            order.set(flag, site)
        return True

    def summarise(self, instructions: Iterable[tuple[Instruction, Pipe]]) -> Summary | None:
        return summarise(instructions, self._private, self._launch.operands)

    def retire_summary(self, summary: Summary, site: Location) -> bool:
        """Retire a block of library code, unless some of it would have to be held back."""
        order, shared = self.order, self._launch.shared
        for flag, count in summary.needs:
            if len(order.raised[flag]) < count:
                return False
        if self.sequencer.held:
            return False
        for waits, sets, touch in summary.steps:
            if waits:
                order.wait(waits)
            elif sets:
                order.set(sets, site)
            elif touch:
                self._touch(touch, order.access(touch.pipe, touch.pipe, touch.name, site))
                if shared.doubts:
                    shared.settle()
        return True

    def shadows_of(self, element: Pointer, site: Location) -> tuple[Array, int] | None:
        """What the shadow memories hold in an element and its origin, if it is uninitialised."""
        if self._memory is None or element.allocation is not None:
            return None
        values, start = self._local(element.space).values, element.address
        assert values is not None
        shadows, end = values.shadows, start + element.dtype.size_bytes
        if shadows.marks.find(1, start, end) < 0:
            return None
        held = (shadows.difference[:, start:end] ^ shadows.data[start:end]).view(
            element.dtype.numpy
        )
        operand = shadows, Shape(element.span(1))
        return held[:, 0], self._launch.uninitialised.origin_of(
            operand, self.name, "get_value", site
        )

    def _receive(self, counter: str, pipe: int, site: Location) -> bool:
        news = self._launch.mail.receive(self._number, counter, self._resume)
        if news is not None:
            self.order.learn(news, pipe)
            wait = self.order.access(pipe, pipe or GM_LOADS, "cross_core_wait_flag", site)
            self._launch.counters.lowered(self._number, counter, wait)
        return news is not None

    def _resume(self) -> None:
        self.sequencer.resume()
        if self._has_ended and not self.sequencer.held:
            self._has_ended = False
            report_left_set(self.order, self._launch.warnings)

    def _control(self, instruction: Instruction, pipe: Pipe, site: Location) -> None:
        order, launch = self.order, self._launch
        if isinstance(instruction, Signal):
            launch.mail.send(instruction.channel, self._number, order.signal(pipe))
        elif type(instruction) is MarkUndefined:
            self._mark_undefined(instruction.footprint, instruction.what, site)
        elif isinstance(instruction, CacheFlush):
            launch.shared.caches.flush(order.actor, instruction.line)
            order.barrier(_S)
        elif type(instruction) is SetOverflow:
            self._soc = instruction.applied_to(self._soc)
        elif instruction.settles_scalar:
            order.barrier(_S)
        elif self._memory is not None:
            instruction.execute(self._memory, self._soc)

    def _scalar_in_gm(self, instruction: ScalarAccess, site: Location) -> None:
        shared, element = self._launch.shared, instruction.element.span(1)
        for store in shared.poll(self.order.actor, element) if self.is_polling else ():
            self.order.observe(store)
        if self._stray.marks:
            self._stray.touch(element, instruction.value is not None)
        if instruction.value is None:
            load = self.order.access(_S, GM_LOADS, "get_value", site)
            shared.touch(load, element, False, self.is_polling, instruction.uncached)
            self._scalar_loads = self._new_load()
            return
        store = self.order.access(_S, _S, "set_value", site)
        shared.touch(store, element, True, uncached=instruction.uncached)
        if self._memory is not None:
            instruction.execute(self._memory, self._soc)
            if self.scalar_origin:
                self._spread_scalar([element], [], "set_value", site)
        if shared.doubts:
            shared.settle()

    def _run(self, operands: Operands, site: Location) -> None:
        instruction, name, pipe, _, touched, _, _ = operands
        access = self.order.access(pipe, pipe, name, site)
        sources, targets = self._touch(operands, access)
        if self._memory is not None:
            # An instruction that reads GM reads nothing else, so that is its last operand.
            footprint, space, is_write, _ = touched[-1]
            tensor = footprint.base.allocation if space is _GM and not is_write else None
            self._compute(instruction, self._memory, access, tensor, sources, targets)
        if self._launch.shared.doubts:
            self._launch.shared.settle()

    def _compute(
        self,
        instruction: Instruction,
        memory: CoreMemory,
        access: Access,
        tensor: Allocation | None,
        sources: _Values,
        targets: _Values,
    ) -> None:
        """Carry an instruction out, and follow where its values come from."""
        tracker, loads, doubtful = self._launch.uninitialised, 0, None
        if type(instruction) is UnalignedCopy and sources:
            rows = instruction.src
            if rows.rows > 1 and 0 < rows.pitch_bytes - rows.row_bytes < BLOCK_BYTES:
                sources[0][0].padding.store(rows, access)
        for values, shape in sources:
            loads |= values.read(shape, access)
            if doubtful is None and values.shadows.touches(shape):
                doubtful = values.shadows, shape
        if doubtful is None:
            instruction.execute(memory, self._soc)
            for values, shape in targets:
                values.shadows.clear(shape)
        else:
            origin = tracker.origin_of(doubtful, self.name, access.name, access.site)
            reads, writes = ([(x.shadows, y) for x, y in each] for each in (sources, targets))
            tracker.execute(instruction, memory, self._soc, (reads, writes), origin, access.site)
            for values, _ in sources:
                values.acquit([shape for each, shape in targets if each is values])
        if tensor is not None:
            loads = self._new_load()
        elif not access.lane and targets:
            loads, self._scalar_loads = self._scalar_loads, 0
        elif not access.lane:
            self._scalar_loads |= loads
        for target in targets:
            if target in sources:
                target[0].update(target[1], loads)
            else:
                target[0].write(instruction, target[1], access, tensor, loads)
        if self.scalar_origin and (stores := instruction.writes):
            self._spread_scalar(stores, targets, access.name, access.site)

    def _new_load(self) -> int:
        self._load_count += 1
        return 1 << self._load_count % _LOAD_BITS

    def _touch(self, operands: Operands, access: Access) -> tuple[_Values, _Values]:
        """Look for races, and note the accesses. Returns the local reads and writes with values."""
        _, _, pipe, group, touched, _, _ = operands
        exempt = self._exempt[pipe]
        found: tuple[_Values, _Values] = [], []
        for footprint, space, is_write, shape in touched:
            if shape is not None:
                local = self._locals.get(space) or self._local(space)
                if exempt != EVERY_PIPE:
                    local.history.touch(access, shape, is_write, group, exempt)
                if local.remote_history is not None:
                    self._share(Side(access, shape, is_write))
            elif space is _GM:
                self._launch.shared.touch(access, footprint, is_write)
                if self._stray.marks:
                    self._stray.touch(footprint, is_write)
                continue
            else:
                assert footprint.base.allocation is not None
                owner = self._launch.remote_views[footprint.base.allocation.name]
                shape = Shape(footprint)
                local = owner._share(Side(access, shape, is_write))
            if local.values is not None:
                found[is_write].append((local.values, shape))
        return found

    def _share(self, side: Side) -> _Local:
        """An access, by any core, to a memory of this one that another reaches."""
        space = side.shape.footprint.base.space
        local = self._local(space)
        if local.remote_history is None:
            local.remote_history = SharedHistory()
            for access, shape, wrote in local.history.sides():
                local.remote_history.record(access, shape, WRITE if wrote else READ)
        name = remote_name(space, self.name)
        self._launch.shared.touch_remote(local.remote_history, name, side)
        return local

    def _local(self, space: Space) -> _Local:
        if space not in self._locals:
            launch, values = self._launch, None
            if self._memory is not None:
                shadows = Shadows(space, self._memory.local(space))
                values = Leftovers(shadows, launch.uninitialised, self.name)
            history = LocalHistory(space.name, launch.operands.indexes[space], launch.races)
            self._locals[space] = _Local(history, values)
        return self._locals[space]

    def _mark_undefined(self, footprint: Footprint, what: str, site: Location) -> None:
        values, tracker = self._local(footprint.base.space).values, self._launch.uninitialised
        if values is not None:
            cure = f"{ANYTHING}. Keep the values that matter out of those bytes"
            story = f"bytes that are {what}"
            origin = tracker.number((self.name, story, site), lambda: Origin(story, (site,), cure))
            values.shadows.mark_undefined(self._launch.operands.shape_of(footprint), origin)

    def _spread_scalar(
        self, writes: Sequence[Footprint], targets: _Values, name: str, site: Location
    ) -> None:
        origin, self.scalar_origin = self.scalar_origin, 0
        for values, shape in targets:
            values.shadows.mark_undefined(shape, origin)
        for store in writes:
            if store.base.space is _GM:
                everything = np.ones(store.size_bytes, np.bool_)
                self._launch.uninitialised.reach(name, store, everything, origin, site)
