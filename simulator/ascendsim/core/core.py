"""A core as a kernel sees it: the one door through which instructions are issued.

An instruction is checked and priced as it issues. Its steps collect in a chunk for the engine, so
a core runs ahead of simulated time. Its values are computed when it retires, which is at once, or
else from the backlog. A core lets the engine catch up before it looks at a value, and before
anything that another core could notice: a scalar access to GM, a signal, a warning or an error.
Those therefore happen in the order of simulated time, whatever a chunk's size.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, TypeVarTuple

import numpy as np
from greenlet import getcurrent

from ascendsim.check.checker import CoreChecker
from ascendsim.core.autosync import AutoSync
from ascendsim.core.backlog import Backlog, Summarised, place_transfers
from ascendsim.core.context import LaunchContext
from ascendsim.core.decode_cache import (
    AT_ONCE,
    AT_TRANSFER,
    IN_TURN,
    LOCAL,
    Decoded,
    is_self_contained,
)
from ascendsim.core.grid import CoreId, CoreKind
from ascendsim.core.memo import RecordedCall, Recorder, Stretch, key_of_gm
from ascendsim.core.state import State
from ascendsim.core.vector_order import VectorOrder
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.notes import MarkUndefined
from ascendsim.isa.operands import Allocation, Footprint, Pointer, Space, capacity_bytes
from ascendsim.isa.sync import Await, Barrier
from ascendsim.machine.memory import CoreMemory, remote_name
from ascendsim.machine.sequencer import Executor
from ascendsim.source import UNKNOWN, Called, Location
from ascendsim.timing.steps import WORK, Step

_UNKNOWN_BLOCK = None, ()
_BACKLOG_INSTRUCTIONS = 8192  # after so many, a core retires them all and starts afresh
T = TypeVar("T")
Args = TypeVarTuple("Args")


class BlockEnd(BaseException):
    """Leaves the kernel's body early, as a cube core does once it has served its vector cores."""


def running_core() -> "Core | None":
    return getattr(getcurrent(), "core", None)


class Core:
    def __init__(
        self,
        launch: LaunchContext,
        core_id: CoreId,
        cores: Sequence["Core"],
        suspend: Callable[[], object],
    ):
        """`suspend` returns once the engine has taken the chunk and wants the next."""
        shortcuts, kernel = launch.settings.shortcuts, launch.kernel
        self.launch = launch
        self.soc = launch.soc
        self.id = core_id
        self.kind = core_id.kind
        self.cores = cores
        self.pipes = core_id.kind.pipes(launch.soc)
        self.spaces = core_id.kind.spaces()
        self.has_values = not launch.settings.timing_only
        self.outbox: deque[Any] = deque()  # what travels with its signals to another core
        self.block = core_id.group
        self.site = UNKNOWN  # the line being run, which the front end sets before each call
        self.operations = 0.0  # scalar arithmetic that is not yet paid for
        self.cycle = 0  # of the scalar unit, as of the last `flush` or `catch_up`
        self.woken_by = ""
        self.awaits = 0  # odd while the scalar unit waits for another core
        self.has_ended = False
        self.memo = launch.memo
        self.recorder: Recorder | None = None
        self.watch: Callable[[Instruction, Pipe], None] | None = None  # sees every instruction
        self._all_pipes = kernel.insert_sync if kernel.auto_sync or kernel.insert_sync else None
        self._auto_sync = AutoSync(kernel.insert_sync)
        self._vector_order = VectorOrder()
        self.pieces = State(self, None, self.kind)
        self.exits: list[tuple[Callable[[], None], Location]] = []
        self._memory = CoreMemory(launch.soc) if self.has_values else None
        self._checker = sequencer = None
        if launch.checker is not None:
            self._checker = CoreChecker(launch.checker, core_id.name, self._memory)
            sequencer = self._checker.sequencer
        elif self._memory is not None:
            executor = Executor(self._memory, self.soc, launch.mail, core_id.number)
            sequencer = executor.sequencer
        self._backlog = Backlog(sequencer, self._checker, launch.screen) if sequencer else None
        self._backlog_room = 0  # instructions; 0 while they retire at once
        # Without values and checks, the cores cannot notice each other's accesses.
        self._keeps_order = sequencer is not None and len(launch.grid.cores) > 1
        self._cache = launch.decode_cache
        self._decoded = launch.decode_cache.decoded[core_id.kind]
        self._unlogged = launch.warnings.unlogged
        self._operation_cycles = self.soc.scalar.operation_cycles
        self._turn_operations = 1 + self.soc.scalar.operations_in(self.soc.scalar.turn_cycles)
        self._steps: list[Step] = []
        self._is_brief = False
        self._chunk_left = 0
        self._chunk_steps = shortcuts.chunk_steps
        self._suspend = suspend

    # What kernels and library code use.

    @property
    def block_index(self) -> int:
        return self.block * self.id.ratio + self.id.sub_index

    @property
    def memory(self) -> CoreMemory | None:
        """Its bytes, after all that has been issued. None if only time is simulated."""
        if self._backlog_room and self._memory is not None:
            self.catch_up()
        return self._memory

    @property
    def checker(self) -> CoreChecker | None:
        """After it has seen all that has been issued."""
        if self._backlog_room and self._checker is not None:
            self.catch_up()
        return self._checker

    def state(self, owner: Callable[["Core"], T]) -> T:
        """This block's one instance of some state, made on first use. Unless it is a `Piece`, a
        call that uses it is never memoised."""
        instance: T = self.pieces.get(owner)
        return instance

    def at_exit(self, action: Callable[[], None]) -> None:
        """Run a destructor when the block ends, charged to the user's current line."""
        self.exits.append((action, self.site))

    def scratch(self, name: str, size_bytes: int) -> Allocation:
        """A piece of the system workspace in GM."""
        data = np.zeros(size_bytes, np.uint8) if self.has_values else None
        allocation = Allocation(name, size_bytes, data)
        if self.launch.checker is not None:
            self.launch.checker.uninitialised.private.add(allocation)
        return allocation

    def remote_view(self, space: Space) -> Allocation:
        """One of this core's memories, for another core to reach into."""
        data = None if self.memory is None else self.memory.local(space)
        return Allocation(remote_name(space, self.id.name), capacity_bytes(space, self.soc), data)

    def note(self, note: Instruction, pipe: Pipe) -> None:
        """Tell the checker something, after what `pipe` has been given so far."""
        if self.launch.settings.check and pipe in self.pipes:
            issued = ((note, pipe, self.site),)
            decoded = Decoded(issued, [], LOCAL if is_self_contained(note) else AT_ONCE, count=0)
            if self.recorder is not None and decoded.retires == LOCAL:
                self.recorder.take(decoded, issued)
            else:
                self.run(decoded, issued)

    def mark_undefined(self, footprint: Footprint, pipe: Pipe, what: str) -> None:
        """What `pipe` has been given so far leaves these local bytes undefined, as `what`."""
        if footprint.base.space in self.spaces:
            self.note(MarkUndefined(footprint, what), pipe)

    def mark_private(self, space: Space, addresses: range) -> None:
        """For the rest of the block, these local bytes are a buffer of library code alone."""
        if self.checker is not None:
            self.launch.check_in_full()
            self.checker.mark_private(space, addresses)

    def issue(self, instruction: Instruction, site: Location | None = None) -> None:
        """Issue one instruction, charged to `site` or else to the user's current line.

        Whatever depends on earlier instructions is worked out here, from a `Piece`, as the
        automatic sync is. The memo records the outcome, and on a hit calls only `run`.
        """
        site, signature = site or self.site, instruction.signature
        key = signature and ((site, site.callers) if type(site) is Called else site, signature)
        if (decoded := self._decoded.get(key)) is not None:
            decoded.uses += 1
            pipe = decoded.issued[0][1]
        elif self._can_run(instruction, pipe := instruction.pipe_on(self.soc)):
            decoded = self._cache.decode(self.kind, key, (instruction, pipe, site), self._all_pipes)
        else:
            self._skip(instruction)
            return
        if self.watch is not None:
            self.watch(instruction, pipe)
        if decoded.blocks is not None:
            for inserted in self._auto_sync.before(instruction, pipe, decoded.blocks):
                self.issue(inserted, site)
        if decoded.vector_use is not None and self._vector_order.waits(decoded.vector_use):
            decoded = decoded.drained or decoded.after_drain()
        issued = ((instruction, pipe, site),)
        if self.recorder is not None and (
            decoded.retires <= AT_TRANSFER or is_self_contained(instruction)
        ):
            self.recorder.take(decoded, issued)
            return
        self.run(decoded, issued)
        if type(instruction) is Await and pipe is Pipe.S:
            self.awaits += 1
            self.flush()
            self.awaits += 1
            if self._checker is not None:
                self._checker.woken(instruction, self.woken_by)

    def issue_all(self, instructions: Iterable[Instruction], site: Location | None = None) -> None:
        for instruction in instructions:
            self.issue(instruction, site)

    def replay(
        self, site: Location, build: Callable[[*Args], Iterable[Instruction]], *args: *Args
    ) -> None:
        """Issue what the pure function `build` yields for `args`, as a call in the memo that needs
        no state. Only its first argument may point into GM. It counts as one instruction, and gets
        no automatic sync."""
        rest: Any = args
        pointer, address = None, 0
        if type(first := rest[0]) is Pointer and first[0] is Space.GM:
            pointer, address, rest = first, first[1], (key_of_gm(first), *rest[1:])
        key = (site, site.callers) if type(site) is Called else site, build, rest
        call, entries = self.memo.library.get(key, _UNKNOWN_BLOCK)
        if call is not None and address in call.reach:
            call.whole.uses += 1
        else:
            call, entries = self._record_block(key, build(*args), site, pointer)
        self.run(call.whole, entries, address - call.address, site)

    def play(self, call: RecordedCall, shift: int) -> None:
        """Issue a recorded call, with its argument in GM `shift` bytes from where it was."""
        whole = call.whole
        if call.is_indivisible or self._takes_together(whole.count, whole.retires):
            self.run(whole, whole.issued, shift)
        else:
            for part in call.parts:
                self.run(part, part.issued, shift)

    def play_stretch(self, stretch: Stretch, shift: int) -> None:
        if self._takes_together(stretch.count, stretch.retires):
            pending, self.operations, self.site = self.operations, 0, stretch.calls[-1][0].site
            joined, pending = stretch.joined.get(pending) or stretch.join(
                pending, self._operation_cycles
            )
            self.run(joined, joined.issued, shift)
            self.operations = pending
            return
        for call, operations in stretch.calls:
            self.site = call.site
            self.operations += operations
            self.play(call, shift)

    def run(
        self,
        decoded: Decoded,
        entries: Sequence[Any],
        shift: int = 0,
        block_site: Location | None = None,
    ) -> None:
        """Pay for decoded instructions, and hand them to the engine and to the backlog."""
        if count := decoded.count:
            launch = self.launch
            launch.instructions += count
            self._chunk_left -= len(decoded.steps)
            if self._unlogged or launch.instructions > launch.next_review:
                self._pause()
            elif self._chunk_left < 0:
                self._end_chunk()
            if (retires := decoded.retires) and self._keeps_order:
                self._keep_order(retires)
            steps = decoded.steps
            if (operations := self.operations) and (
                delay := int(operations * self._operation_cycles)
            ):
                self.operations = operations - delay / self._operation_cycles
                if block_site is None:
                    steps = decoded.delayed.get(delay) or decoded.after(delay)
                else:
                    self._steps.append(Step(WORK, int(Pipe.S), delay, block_site))
            if retires:
                waiting = self._backlog if self._backlog_room else None
                steps, entries = place_transfers(
                    decoded, steps, entries, shift, self._is_brief, waiting, launch.due
                )
            self._steps += steps
        if (backlog := self._backlog) is None:
            return
        if self._backlog_room:
            backlog.entries += entries
            if self._backlog_room == count:
                self.catch_up()
            else:
                self._backlog_room -= count
        else:
            backlog.retire(entries)
            if count and backlog.held:
                self._follow_held()

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """Scalar arithmetic inside takes no time and gives no warnings: it is the checker's own."""
        current = getcurrent()
        outer, current.core = current.core, None
        try:
            yield
        finally:
            current.core = outer

    @contextmanager
    def polling(self) -> Iterator[None]:
        """Scalar loads from GM inside wait for another core's store, and so are ordered by it."""
        if self.checker is not None:
            self.launch.check_in_full()
            self.checker.is_polling = True
        yield
        if self.checker is not None:
            self.checker.is_polling = False

    def loop_step(self) -> None:
        self.operations += self._turn_operations
        self.launch.instructions += 1
        self._chunk_left -= 1
        if self._unlogged or self.launch.instructions > self.launch.next_review:
            self._pause()
        elif self._chunk_left < 0:
            self._end_chunk()

    def flush(self) -> None:
        """Pay for pending arithmetic, and let the engine run all that has been issued."""
        if cycles := self._pay_for_operations():
            self._steps.append(Step(WORK, int(Pipe.S), cycles))
        self.catch_up()

    def catch_up(self) -> None:
        """Wait until no other core is behind this one in simulated time. It costs no cycles.

        Call it before touching anything that cores share, where their order matters.
        """
        warnings = self.launch.warnings.take_unlogged() if self._unlogged else ()
        self._end_chunk()
        if self._backlog_room and (backlog := self._backlog) is not None:
            self._backlog_room = 0
            backlog.retire_first(len(backlog.entries))
            warnings = [*self.launch.warnings.take_unlogged(), *warnings]
            self._chunk_left *= not backlog.held
        if warnings:
            self.launch.warnings.log(warnings)

    # What the runner uses.

    def begin_chunk(self, cycle: int, woken_by: str) -> list[Step]:
        """The list in which steps collect until the core is next suspended."""
        self.cycle, self.woken_by = cycle, woken_by
        self._steps, self._chunk_left = [], self._chunk_steps
        self._is_brief = self.launch.needs_only_times()
        return self._steps

    def begin_block(self, block: int) -> None:
        if block != self.id.group:
            self.issue(Barrier())
            self._steps.append(Step(WORK, int(Pipe.S), self.soc.launch.dispatch_cycles))
        self.block, self.pieces = block, State(self, self.memo.nodes, self.kind)
        self.watch = None
        self._auto_sync = self.pieces.add(AutoSync(self.launch.kernel.insert_sync))
        self._vector_order = self.pieces.add(VectorOrder())
        if self.memory is not None:
            self.memory.forget()
        if self.checker is not None and self._backlog is not None:
            self._backlog.between_blocks(partial(self.checker.begin_block, self.block_index))

    def end_block(self) -> None:
        while self.exits:
            action, self.site = self.exits.pop()
            action()
        if self._checker is not None or self._backlog_room:
            self.catch_up()  # its scalar cache is written back
        if self._checker is not None and self._backlog is not None:
            self._backlog.between_blocks(self._checker.end_block)
        self.launch.blocks_done += 1

    def retire_to_deadlock(self) -> None:
        if self._backlog is not None:
            self._backlog.retire_to_deadlock(self.soc.scalar.queue_depth)

    def _takes_together(self, count: int, retires: int) -> bool:
        """Whether it is all the same if so many instructions are issued as one."""
        if self._unlogged or self.launch.instructions + count > self.launch.next_review:
            return False
        return self._backlog is None or (count < self._backlog_room and retires < AT_ONCE)

    def _pause(self) -> None:
        """Before an instruction is carried out, so that no other core runs between it and its
        caller."""
        if self.launch.instructions > self.launch.next_review:
            self.launch.review(self.cores)
        if self._unlogged:
            self.catch_up()

    def _end_chunk(self) -> None:
        """Pending arithmetic stays pending, or the size of a chunk would decide who pays for it."""
        if self._steps:
            self._suspend()

    def _keep_order(self, retires: int) -> None:
        assert self._backlog is not None
        if retires != AT_TRANSFER:
            if retires == IN_TURN or self._backlog_room:
                self.catch_up()
        elif not self._backlog_room:
            if self._backlog.held:
                self.catch_up()
            else:
                self._backlog_room = _BACKLOG_INSTRUCTIONS

    def _record_block(
        self,
        key: object,
        instructions: Iterable[Instruction],
        site: Location,
        pointer: Pointer | None,
    ) -> tuple[RecordedCall, Sequence[Any]]:
        block, passes = self._cache.decode_block(instructions, site)
        call, block.uses = RecordedCall(block, (), site, None), 1
        entries: Sequence[Any] = block.issued
        if passes and self.memo.nodes is not None and call.anchor(pointer):
            settings = self.launch.settings
            summarises = (
                settings.check and settings.timing_only and settings.shortcuts.block_summaries
            )
            if summarises and not block.copies:
                entries = ((Summarised(block), None, site),)
            self.memo.make_room()
            self.memo.library[key] = call, entries
            self.memo.keep(None, call)
        else:
            self._cache.count(block)
        return call, entries

    def _follow_held(self) -> None:
        """A pipe waits for a flag that is not set yet. If that is a deadlock, the checker must not
        see instructions that the scalar unit never gets to."""
        if self._backlog is not None and Pipe.S in self._backlog.held:
            self.flush()
        else:
            self._chunk_left = 0

    def _pay_for_operations(self) -> int:
        price = self._operation_cycles
        cycles = int(self.operations * price)
        self.operations -= cycles / price if price else self.operations
        return cycles

    def _can_run(self, instruction: Instruction, pipe: Pipe) -> bool:
        for footprint in (*instruction.reads, *instruction.writes):
            base = footprint.base
            if base.allocation is None and base.space not in self.spaces:
                return False
        for flag in (*instruction.waits, *instruction.sets):
            if flag.src not in self.pipes or flag.dst not in self.pipes:
                return False
        return pipe in self.pipes

    def _skip(self, instruction: Instruction) -> None:
        """All cores of a mixed kernel run one body, and skip what is meant for the other kind."""
        if self.launch.grid.is_mixed:
            return
        if self.kind is CoreKind.COUPLED or not self.soc.cores.cube:
            message = (
                f"{self.soc.title} lacks a pipe or a memory that this {instruction.name} needs"
            )
            raise KernelError(Kind.UNSUPPORTED, message)
        here, other, cure = (
            ("vector", "cube", "AIC_ONLY")
            if self.kind is CoreKind.VECTOR
            else ("cube", "vector", "AIV_ONLY")
        )
        raise KernelError(
            Kind.USAGE,
            f"this {instruction.name} needs a {other} core, but the kernel runs on {here} cores "
            f"only. Give it kernel_type=KernelType.{cure} or KernelType.MIX_AIC_1_2",
        )
