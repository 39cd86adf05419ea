"""A core as a kernel sees it: the one door through which instructions are issued.

Each core runs the kernel in a greenlet. An instruction is checked, computed and priced as it
issues, because `get_value` feeds control flow. Its steps collect in a chunk, which the engine
fetches when the core's scalar unit gets there, so memory does not grow with the run.
"""

import contextvars
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar, TypeVarTuple

import numpy as np
from greenlet import getcurrent, greenlet

from ascendsim.check.block_summary import outline
from ascendsim.check.checker import CoreChecker, MarkUndefined
from ascendsim.core.autosync import AutoSync
from ascendsim.core.context import LaunchContext
from ascendsim.core.decode_cache import InstructionBlock
from ascendsim.core.grid import CoreId, CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.operands import Allocation, Footprint, Space, capacity_bytes
from ascendsim.isa.sync import Await, Barrier
from ascendsim.machine.memory import CoreMemory, window_name
from ascendsim.machine.sequencer import Executor, Sequencer
from ascendsim.source import UNKNOWN, Location
from ascendsim.timing.steps import WORK, Program, Step

_CHUNK = 512
T = TypeVar("T")
Args = TypeVarTuple("Args")


class BlockEnd(BaseException):
    """Leaves the kernel's body early, as a cube core does once it has served its vector cores."""


def running_core() -> "Core | None":
    return getattr(getcurrent(), "core", None)


class Core:
    def __init__(self, launch: LaunchContext, core_id: CoreId, cores: Sequence["Core"]):
        self.launch = launch
        self.soc = launch.soc
        self.id = core_id
        self.cores = cores
        self.pipes = core_id.kind.pipes(launch.soc)
        self.spaces = core_id.kind.spaces()
        self.memory = None if launch.settings.timing_only else CoreMemory(launch.soc)
        self.auto_sync = AutoSync(launch.kernel.auto_sync, launch.kernel.insert_sync)
        self.outbox: deque[Any] = deque()  # what travels with its signals to another core
        self.block = core_id.group
        self.site = UNKNOWN  # the line being run, which the front end sets before each call
        self.operations = 0.0  # scalar arithmetic that is not yet paid for
        self.cycle = 0  # of the scalar unit, as of the last hand-over
        self.woken_by = ""
        self._state: dict[Any, Any] = {}
        self._exits: list[tuple[Callable[[], None], Location]] = []
        self.checker = self._sequencer = None
        if launch.checker is not None:
            self.checker = CoreChecker(launch.checker, core_id.name, self.memory)
            self._sequencer = self.checker.sequencer
        elif self.memory is not None:
            self._sequencer = Sequencer(Executor(self.memory, self.soc).retire)
        self._preparation = launch.preparation
        self._known = launch.preparation.known[core_id.kind]
        self._operation_cycles = self.soc.scalar.operation_cycles
        self._steps: list[Step] = []
        self._chunk_left = 0
        self._greenlet = greenlet(self._run_blocks)
        self._greenlet.gr_context = contextvars.copy_context()
        self._greenlet.core = self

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
            self.launch.checker.stale.private.add(allocation)
        return allocation

    def remote_view(self, space: Space) -> Allocation:
        """One of this core's memories, for another core to reach into."""
        data = None if self.memory is None else self.memory.local(space)
        return Allocation(window_name(space, self.id.name), capacity_bytes(space, self.soc), data)

    def mark_undefined(self, footprint: Footprint, pipe: Pipe, what: str) -> None:
        """What `pipe` has been given so far leaves these local bytes undefined, as `what`."""
        if self.checker and self._sequencer and footprint.base.space in self.spaces:
            self._sequencer.submit(MarkUndefined(footprint, what), pipe, self.site)

    def issue(self, instruction: Instruction, site: Location | None = None) -> None:
        """Issue one instruction, charged to `site` or else to the user's current line."""
        site = site or self.site
        known = self._known.get((site, instruction.signature))
        if known is not None:
            known.uses += 1
            pipe = known.pipe
        elif self._can_run(instruction, pipe := instruction.pipe_on(self.soc)):
            self._preparation.admit(instruction, pipe, site, self.id.kind)
        else:
            self._skip(instruction)
            return
        for inserted in self.auto_sync.before(instruction, pipe):
            self.issue(inserted, site)
        delay = self._pay_for_operations() if self.operations else 0
        if known is None:
            steps = self._preparation.steps(instruction, pipe, site, delay)
        elif not (steps := known.steps.get(delay, [])):
            steps = known.steps[delay] = self._preparation.steps(instruction, pipe, site, delay)
        self._steps += steps
        if (sequencer := self._sequencer) is not None:
            sequencer.submit(instruction, pipe, site)
            if sequencer.held and Pipe.S in sequencer.held:  # the engine will explain the deadlock
                self.flush()
        if type(instruction) is Await:
            self.flush()
            if self.checker is not None:
                self.checker.woken(self.woken_by)
        self._count_instruction()

    def issue_all(self, instructions: Iterable[Instruction], site: Location | None = None) -> None:
        for instruction in instructions:
            self.issue(instruction, site)

    def replay(
        self, site: Location, build: Callable[[*Args], Iterable[Instruction]], *args: *Args
    ) -> None:
        """Issue what the pure function `build` yields for `args`, checking and pricing it only the
        first time. Library loops run ten times faster this way. It counts as one instruction."""
        key = (site, build, args)
        preparation = self._preparation
        bundle = preparation.bundles.get(key) or preparation.bundle(key, build(*args), site)
        bundle.uses += 1
        if self.operations and (cycles := self._pay_for_operations()):
            self._steps.append(Step(WORK, int(Pipe.S), cycles, site))
        self._steps += bundle.steps
        if self._sequencer is not None:
            self._retire_bundle(bundle, self._sequencer, site)
        self._count_instruction()

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """Scalar arithmetic inside takes no time and gives no warnings: it is the checker's own."""
        self._greenlet.core = None
        try:
            yield
        finally:
            self._greenlet.core = self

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
        self._count_instruction()

    def flush(self) -> None:
        """Let the engine run all that has been issued. Afterwards `cycle` is current."""
        if cycles := self._pay_for_operations():
            self._steps.append(Step(WORK, int(Pipe.S), cycles))
        if self._steps:
            self._greenlet.parent.switch()

    def _count_instruction(self) -> None:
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
        if self._steps and (self._chunk_left <= 0 or len(self._steps) >= _CHUNK):
            self._greenlet.parent.switch()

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

    def _retire_bundle(
        self, bundle: InstructionBlock, sequencer: Sequencer, site: Location
    ) -> None:
        if self.checker is not None and self.memory is None:
            if bundle.uses == 2:
                bundle.outline = outline(bundle.instructions)
            if bundle.outline is not None and self.checker.skim(bundle.outline, site):
                return
        for instruction, pipe in bundle.instructions:
            sequencer.submit(instruction, pipe, site)

    # What the launcher uses.

    def program(self) -> Program:
        cost = self.soc.launch
        start_cycle = cost.base_cycles + (self.id.group + 1) * cost.block_cycles
        return Program(self.id.name, start_cycle, self.pipes, self._fetch)

    def stop(self) -> None:
        """Unwind the kernel, if it has not ended."""
        if self._greenlet:
            self._greenlet.throw()
        self._greenlet.core = None

    def _fetch(self, cycle: int, woken_by: str) -> list[Step]:
        self.cycle, self.woken_by = cycle, woken_by
        self._steps, self._chunk_left = [], _CHUNK
        self.launch.report_progress(cycle)
        if not self._greenlet.dead:
            self.launch.running = self
            try:
                self._greenlet.switch()
            except KernelError as error:
                error.place(self.site)
                raise
        return self._steps

    def _run_blocks(self) -> None:
        grid = self.launch.grid
        for block in range(self.id.group, grid.blocks, grid.groups):
            if block != self.id.group:
                self.issue(Barrier())
                self._steps.append(Step(WORK, int(Pipe.S), self.soc.launch.block_cycles))
            self.block, self._state = block, {}
            if self.memory is not None:
                self.memory.forget()
            if self.checker is not None:
                self.checker.begin_block(self.block_index)
            with suppress(BlockEnd):
                self.launch.kernel.body()
            while self._exits:
                action, self.site = self._exits.pop()
                action()
            if self.checker is not None:
                self.checker.end_block()
            self.launch.blocks_done += 1
        self.flush()
