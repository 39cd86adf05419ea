"""The checker: it sees each core's instructions as they retire, and carries them out.

Its verdicts follow from the order that flags, barriers and signals guarantee, never from the
simulated time, so a bug is found even if the timing happens to hide it.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascendsim.check.block_summary import Summary
from ascendsim.check.flags import report_left_set, report_set_twice
from ascendsim.check.local_history import LONG_MMADS, LocalHistory, race_group
from ascendsim.check.log import Warnings
from ascendsim.check.order import GM_LOADS, Actor, Mail, Order
from ascendsim.check.races import Races, Side
from ascendsim.check.shapes import Shape, ShapeIndex
from ascendsim.check.shared import SharedChecker
from ascendsim.check.shared_history import READ, WRITE, SharedHistory
from ascendsim.check.uninitialised import Operand, Origin, Shadows, Tracker
from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Instruction, Pipe
from ascendsim.isa.operands import Footprint, Pointer, Space
from ascendsim.isa.scalar import CacheFlush, Dump, ScalarAccess, SetOverflow
from ascendsim.isa.sync import Barrier, SetFlag, Signal, WaitFlag
from ascendsim.machine.memory import CoreMemory, remote_name
from ascendsim.machine.sequencer import Sequencer
from ascendsim.numerics.dtypes import Array
from ascendsim.soc import Soc, support
from ascendsim.source import Location

_S, _V, _M = int(Pipe.S), int(Pipe.V), int(Pipe.M)
_NO_PIPE, _EVERY_PIPE = -1, -2
_GM = Space.GM


@dataclass(slots=True)
class MarkUndefined(Instruction):
    """Says that the device leaves these bytes undefined. Only the checker sees it."""

    footprint: Footprint
    what: str


class LaunchChecker:
    """What the checkers of a launch's cores share."""

    def __init__(self, soc: Soc, warnings: Warnings, compiler_syncs: bool, lists: bool):
        self.soc = soc
        self.warnings = warnings
        self.compiler_syncs = compiler_syncs
        self.races = Races(warnings)
        self.shared = SharedChecker(self.races, soc.scalar.cache_kib * 1024, lists)
        self.uninitialised = Tracker(soc, warnings)
        self.mail = Mail()
        self.cores: list[CoreChecker] = []
        self.remote_views: dict[str, CoreChecker] = {}
        self.indexes: defaultdict[Space, ShapeIndex] = defaultdict(ShapeIndex)
        self.shapes: dict[Footprint, Shape] = {}

    def shape_of(self, footprint: Footprint) -> Shape:
        """Local memories are alike on all cores, which so share the work on their geometry."""
        try:
            return self.shapes[footprint]
        except KeyError:
            index = self.indexes[footprint.base.space]
            return self.shapes.setdefault(footprint, index.enter(Shape(footprint)))
        except TypeError:  # it holds an array of offsets, and cannot be hashed
            return self.indexes[footprint.base.space].enter(Shape(footprint))

    def finish(self) -> None:
        self.shared.caches.finish()


class _Local:
    """What is known of one local memory during one block."""

    def __init__(self, history: LocalHistory, data: Array | None):
        self.history = history
        self.shadows = None if data is None else Shadows(data)
        self.remote_history: SharedHistory | None = None  # once another core has reached into it


class CoreChecker:
    def __init__(self, launch: LaunchChecker, name: str, memory: CoreMemory | None):
        self.name = name
        self.order = Order(Actor(name, 0))
        self.sequencer = Sequencer(self.retire)
        self.is_polling = False
        self.scalar_origin = 0  # of an uninitialised scalar on its way into an instruction
        self.private: list[tuple[Space, range]] = []  # the buffers of library code
        self._launch = launch
        self._memory = memory
        self._soc = launch.soc  # in the overflow mode that the kernel has set
        self._number = len(launch.cores)
        self._locals: dict[Space, _Local] = {}
        # With whom each pipe cannot race in a local memory, thanks to the hardware or the compiler.
        self._exempt = [_NO_PIPE] * len(Pipe)
        self._exempt[_M] = LONG_MMADS
        self._exempt[_S], self._exempt[_V] = (
            (_EVERY_PIPE, _V) if launch.compiler_syncs else (_S, _NO_PIPE)
        )
        if support.has(launch.soc, "vector calls that need no barrier"):
            self._exempt[_V] = _V
        launch.cores.append(self)
        launch.remote_views |= {remote_name(space, name): self for space in Space}

    def begin_block(self, block: int) -> None:
        self.order.actor = Actor(self.name, block)
        self._locals, self.private = {}, []

    def end_block(self) -> None:
        self._launch.shared.caches.flush(self.order.actor)
        report_left_set(self.order, self._launch.warnings)

    def woken(self, counter: str) -> None:
        """An Await has taken one off this counter."""
        self._launch.shared.caches.waits(self.order.actor)
        self.order.learn(self._launch.mail.receive(self._number, counter))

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
        if type(instruction) is ScalarAccess and instruction.element.space is _GM:
            self._scalar_in_gm(instruction, site)
            return True
        if waits := instruction.waits:
            if not all(order.raised[flag] for flag in waits):
                return False
            for flag in waits:
                order.wait(flag)
        reads, writes = instruction.reads, instruction.writes
        if writes or (reads and type(instruction) is not Dump):  # looking on is no race
            self._run(instruction, reads, writes, int(pipe), site)
        else:
            self._control(instruction, pipe, site)
        for flag in instruction.sets:
            order.set(flag, site)
        return True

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
            elif touch and touch.loads:
                access = order.access(touch.pipe, touch.pipe, touch.name, site)
                shared.touch(access, touch.reads[0], False)
            elif touch:
                self._touch(touch.reads, touch.writes, touch.pipe, touch.name, touch.group, site)
                shared.settle()
        return True

    def shadows_of(self, element: Pointer, site: Location) -> tuple[Array, int] | None:
        """What the shadow memories hold in an element and its origin, if it is uninitialised."""
        if self._memory is None or element.allocation is not None:
            return None
        shadows, start = self._local(element.space).shadows, element.address
        end = start + element.dtype.size_bytes
        if shadows is None or shadows.marks.find(1, start, end) < 0:
            return None
        held = (shadows.difference[:, start:end] ^ shadows.data[start:end]).view(
            element.dtype.numpy
        )
        operand = shadows, Shape(element.span(1)), element.space
        return held[:, 0], self._launch.uninitialised.origin_of(
            operand, self.name, "get_value", site
        )

    def _control(self, instruction: Instruction, pipe: Pipe, site: Location) -> None:
        order, launch = self.order, self._launch
        if type(instruction) is Barrier:
            if instruction.pipe is None:
                order.drain()
            else:
                order.barrier(pipe)
        elif isinstance(instruction, Signal):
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
        if instruction.value is None:
            load = self.order.access(_S, GM_LOADS, "get_value", site)
            shared.touch(load, element, False, self.is_polling, instruction.uncached)
            return
        store = self.order.access(_S, _S, "set_value", site)
        shared.touch(store, element, True, uncached=instruction.uncached)
        if self._memory is not None:
            instruction.execute(self._memory, self._soc)
            if self.scalar_origin:
                self._spread_scalar([element], [], "set_value", site)
        if shared.doubts:
            shared.settle()

    def _run(
        self,
        instruction: Instruction,
        reads: Sequence[Footprint],
        writes: Sequence[Footprint],
        pipe: int,
        site: Location,
    ) -> None:
        launch, name = self._launch, instruction.name
        group = race_group(instruction, pipe) if pipe == _M else pipe
        sources, targets = self._touch(reads, writes, pipe, name, group, site)
        if self._memory is not None:
            for source in sources:
                if source[0].touches(source[1]):
                    origin = launch.uninitialised.origin_of(source, self.name, name, site)
                    launch.uninitialised.execute(
                        instruction, self._memory, self._soc, (sources, targets), origin, site
                    )
                    break
            else:
                instruction.execute(self._memory, self._soc)
                for shadows, shape, _ in targets:
                    shadows.clear(shape)
            if self.scalar_origin and writes:
                self._spread_scalar(writes, targets, name, site)
        if launch.shared.doubts:
            launch.shared.settle()

    def _touch(
        self,
        reads: Sequence[Footprint],
        writes: Sequence[Footprint],
        pipe: int,
        name: str,
        group: int,
        site: Location,
    ) -> tuple[list[Operand], list[Operand]]:
        """Look for races, and note the accesses. Returns the local operands that have values."""
        launch = self._launch
        access = self.order.access(pipe, pipe, name, site)
        exempt = self._exempt[pipe]
        operands: tuple[list[Operand], list[Operand]] = [], []
        # Writes go first, so that reading in place does not hide the reader before.
        for is_write, footprints in ((True, writes), (False, reads)):
            for footprint in footprints:
                base = footprint.base
                space = base.space
                if space is _GM:
                    launch.shared.touch(access, footprint, is_write)
                    continue
                if base.allocation is None:
                    local = self._locals.get(space) or self._local(space)
                    shape = launch.shape_of(footprint)
                    if exempt != _EVERY_PIPE:
                        local.history.touch(access, shape, is_write, group, exempt)
                    if local.remote_history is not None:
                        self._share(Side(access, shape, is_write))
                else:
                    owner, shape = launch.remote_views[base.allocation.name], Shape(footprint)
                    local = owner._share(Side(access, shape, is_write))
                if local.shadows is not None:
                    operands[is_write].append((local.shadows, shape, space))
        return operands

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
            data = None if self._memory is None else self._memory.local(space)
            history = LocalHistory(space.name, self._launch.indexes[space], self._launch.races)
            self._locals[space] = _Local(history, data)
        return self._locals[space]

    def _mark_undefined(self, footprint: Footprint, what: str, site: Location) -> None:
        shadows, tracker = self._local(footprint.base.space).shadows, self._launch.uninitialised
        if shadows is not None:
            cure = "Keep the values that matter out of those bytes"
            story = f"bytes that are {what}"
            origin = tracker.number((self.name, story, site), lambda: Origin(story, site, cure))
            shadows.mark_undefined(self._launch.shape_of(footprint), origin)

    def _spread_scalar(
        self, writes: Sequence[Footprint], targets: list[Operand], name: str, site: Location
    ) -> None:
        origin, self.scalar_origin = self.scalar_origin, 0
        for shadows, shape, _ in targets:
            shadows.mark_undefined(shape, origin)
        for store in writes:
            if store.base.space is _GM:
                everything = np.ones(store.size_bytes, np.bool_)
                self._launch.uninitialised.reach(name, store, everything, origin, site)
