"""A core as a kernel sees it: the one door through which instructions are issued.

An instruction is checked, computed and priced as it issues, because `get_value` feeds control flow.
Its steps collect in a chunk for the engine, so a core runs ahead of simulated time. It lets the
engine catch up before anything that another core could notice: an access to shared memory, a
warning or an error. Those therefore happen in the order of simulated time, whatever a chunk's size.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar, TypeVarTuple

import numpy as np
from greenlet import getcurrent

from ascendsim.check.checker import CoreChecker
from ascendsim.core.autosync import AutoSync
from ascendsim.core.context import LaunchContext
from ascendsim.core.decode_cache import InstructionBlock
from ascendsim.core.grid import CoreId, CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.notes import MarkUndefined
from ascendsim.isa.operands import Allocation, Footprint, Space, capacity_bytes
from ascendsim.isa.sync import Await, Barrier
from ascendsim.machine.memory import CoreMemory, remote_name
from ascendsim.machine.sequencer import Executor, Sequencer
from ascendsim.source import UNKNOWN, Called, Location
from ascendsim.timing.steps import WORK, Step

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
        self.cores = cores
        self.pipes = core_id.kind.pipes(launch.soc)
        self.spaces = core_id.kind.spaces()
        self.memory = None if launch.settings.timing_only else CoreMemory(launch.soc)
        self.auto_sync = AutoSync(kernel.auto_sync, kernel.insert_sync, shortcuts.sync_backlog)
        self.outbox: deque[Any] = deque()  # what travels with its signals to another core
        self.block = core_id.group
        self.site = UNKNOWN  # the line being run, which the front end sets before each call
        self.operations = 0.0  # scalar arithmetic that is not yet paid for
        self.cycle = 0  # of the scalar unit, as of the last `flush` or `catch_up`
        self.woken_by = ""
        self._state: dict[Any, Any] = {}
        self._exits: list[tuple[Callable[[], None], Location]] = []
        self.checker = self._sequencer = None
        if launch.checker is not None:
            self.checker = CoreChecker(launch.checker, core_id.name, self.memory)
            self._sequencer = self.checker.sequencer
        elif self.memory is not None:
            self._sequencer = Executor(self.memory, self.soc, launch.mail, core_id.number).sequencer
        # Without values and checks, the cores cannot notice each other's accesses.
        self._keeps_order = self._sequencer is not None and len(launch.grid.cores) > 1
        self._cache = launch.decode_cache
        self._decoded = launch.decode_cache.decoded[core_id.kind]
        self._unlogged = launch.warnings.unlogged
        self._operation_cycles = self.soc.scalar.operation_cycles
        self._steps: list[Step] = []
        self._chunk_left = 0
        self._chunk_steps = shortcuts.chunk_steps
        self._suspend = suspend

    # What kernels and library code use.

    @property
    def block_index(self) -> int:
        return self.block * self.id.ratio + self.id.sub_index

    def state(self, owner: Callable[["Core"], T]) -> T:
        """This block's one instance of a piece of core state, made on first use."""
        if owner not in self._state:
            self._state[owner] = owner(self)
        instance: T = self._state[owner]
        return instance

    def at_exit(self, action: Callable[[], None]) -> None:
        """Run a destructor when the block ends, charged to the user's current line."""
        self._exits.append((action, self.site))

    def scratch(self, name: str, size_bytes: int) -> Allocation:
        """A piece of the system workspace in GM."""
        data = None if self.memory is None else np.zeros(size_bytes, np.uint8)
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
        if self.checker and self._sequencer and pipe in self.pipes:
            self._sequencer.submit(note, pipe, self.site)

    def mark_undefined(self, footprint: Footprint, pipe: Pipe, what: str) -> None:
        """What `pipe` has been given so far leaves these local bytes undefined, as `what`."""
        if footprint.base.space in self.spaces:
            self.note(MarkUndefined(footprint, what), pipe)

    def mark_private(self, space: Space, addresses: range) -> None:
        """For the rest of the block, these local bytes are a buffer of library code alone."""
        if self.checker is not None:
            self.checker.mark_private(space, addresses)

    def issue(self, instruction: Instruction, site: Location | None = None) -> None:
        """Issue one instruction, charged to `site` or else to the user's current line."""
        site = site or self.site
        key = (site, site.callers) if type(site) is Called else site, instruction.signature
        if (decoded := self._decoded.get(key)) is not None:
            decoded.uses += 1
        elif self._can_run(instruction, pipe := instruction.pipe_on(self.soc)):
            decoded = self._cache.decode(key, instruction, pipe, site, self.id.kind)
        else:
            self._skip(instruction)
            return
        pipe, sequencer = decoded.pipe, self._sequencer
        for inserted in self.auto_sync.before(instruction, pipe):
            self.issue(inserted, site)
        self._count_instruction(decoded.is_shared)
        delay = self._pay_for_operations() if self.operations else 0
        if (steps := decoded.steps.get(delay)) is None:
            steps = decoded.steps[delay] = self._cache.steps(instruction, pipe, site, delay)
        self._steps += steps
        if sequencer is not None:
            sequencer.submit(instruction, pipe, site)
            if sequencer.held:
                self._follow_held(sequencer)
        if type(instruction) is Await and pipe is Pipe.S:
            self.flush()
            if self.checker is not None:
                self.checker.woken(instruction, self.woken_by)

    def issue_all(self, instructions: Iterable[Instruction], site: Location | None = None) -> None:
        for instruction in instructions:
            self.issue(instruction, site)

    def replay(
        self, site: Location, build: Callable[[*Args], Iterable[Instruction]], *args: *Args
    ) -> None:
        """Issue what the pure function `build` yields for `args`, checking and pricing it only the
        first time. Library loops run ten times faster this way. It counts as one instruction, and
        gets no automatic sync."""
        key = (site, site.callers) if type(site) is Called else site, build, args
        block = self._cache.blocks.get(key) or self._cache.decode_block(key, build(*args), site)
        block.uses += 1
        self._count_instruction(block.is_shared)
        if self.operations and (cycles := self._pay_for_operations()):
            self._steps.append(Step(WORK, int(Pipe.S), cycles, site))
        self._steps += block.steps
        if (sequencer := self._sequencer) is not None:
            self._retire_block(block, sequencer, site)
            if sequencer.held:
                self._follow_held(sequencer)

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
            self.checker.is_polling = True
        yield
        if self.checker is not None:
            self.checker.is_polling = False

    def loop_step(self) -> None:
        self.operations += 1
        self._count_instruction(is_shared=False)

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
        if self._steps:
            self._suspend()
        if warnings:
            self.launch.warnings.log(warnings)

    # What the runner uses.

    def begin_chunk(self, cycle: int, woken_by: str) -> list[Step]:
        """The list in which steps collect until the core is next suspended."""
        self.cycle, self.woken_by = cycle, woken_by
        self._steps, self._chunk_left = [], self._chunk_steps
        return self._steps

    def begin_block(self, block: int) -> None:
        if block != self.id.group:
            self.issue(Barrier())
            self._steps.append(Step(WORK, int(Pipe.S), self.soc.launch.block_cycles))
        self.block, self._state = block, {}
        if self.memory is not None:
            self.memory.forget()
        if self.checker is not None:
            self.checker.begin_block(self.block_index)

    def end_block(self) -> None:
        while self._exits:
            action, self.site = self._exits.pop()
            action()
        if self.checker is not None:
            self.catch_up()  # its scalar cache is written back
            self.checker.end_block()
        self.launch.blocks_done += 1

    def _count_instruction(self, is_shared: bool) -> None:
        """Before it is carried out, so that no other core runs between it and its caller."""
        launch = self.launch
        launch.instructions += 1
        if launch.instructions > launch.settings.max_instructions:
            raise KernelError(
                Kind.LIMIT,
                f"the kernel has not ended after {launch.settings.max_instructions:,} instructions "
                "and loop steps. If it really is that long, raise the limit with "
                "--max-instructions or max_instructions=",
            )
        self._chunk_left -= 1
        # Pending arithmetic stays pending, or the size of a chunk would decide who pays for it.
        if (
            (is_shared and self._keeps_order)
            or self._unlogged
            or self._chunk_left < 0
            or len(self._steps) >= self._chunk_steps
        ):
            self.catch_up()

    def _follow_held(self, sequencer: Sequencer) -> None:
        """A pipe waits for a flag that is not set yet. If that is a deadlock, the checker must not
        see instructions that the scalar unit never gets to."""
        if Pipe.S in sequencer.held:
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
        if self.id.kind is CoreKind.COUPLED or not self.soc.cores.cube:
            message = (
                f"{self.soc.title} lacks a pipe or a memory that this {instruction.name} needs"
            )
            raise KernelError(Kind.UNSUPPORTED, message)
        here, other, cure = (
            ("vector", "cube", "AIC_ONLY")
            if self.id.kind is CoreKind.VECTOR
            else ("cube", "vector", "AIV_ONLY")
        )
        raise KernelError(
            Kind.USAGE,
            f"this {instruction.name} needs a {other} core, but the kernel runs on {here} cores "
            f"only. Give it kernel_type=KernelType.{cure} or KernelType.MIX_AIC_1_2",
        )

    def _retire_block(self, block: InstructionBlock, sequencer: Sequencer, site: Location) -> None:
        checker = self.checker
        if checker is not None and self.memory is None:
            if block.uses == 2 and self.launch.settings.shortcuts.block_summaries:
                block.summary = checker.summarise(block.instructions)
            if block.summary is not None and checker.retire_summary(block.summary, site):
                return
        for instruction, pipe in block.instructions:
            sequencer.submit(instruction, pipe, site)
