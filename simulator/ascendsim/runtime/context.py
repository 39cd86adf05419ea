"""The settings of a simulation, and the state that all cores of one launch share."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeVar

from ascendsim.check.checker import LaunchChecker
from ascendsim.check.log import Warnings
from ascendsim.check.operands import OperandChecker
from ascendsim.check.outline import Outline
from ascendsim.isa.instruction import Instruction, Pipe
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag
from ascendsim.report.tally import Tally
from ascendsim.runtime.grid import Grid, Mix
from ascendsim.soc import Soc
from ascendsim.source import Location
from ascendsim.timing.pricing import price
from ascendsim.timing.recording import Detail
from ascendsim.timing.steps import WORK, Step

# Five times a hand-written 8192^3 matmul, which is the longest kernel in the vendor's studies.
DEFAULT_MAX_INSTRUCTIONS = 20_000_000
_MAX_BUNDLES = 8192
_WITHOUT_OPERANDS = (SetFlag, WaitFlag, Barrier)
T = TypeVar("T")


class Progress(NamedTuple):
    kernel: str
    instructions: int
    cycle: int
    blocks_done: int
    blocks: int


@dataclass(frozen=True)
class Settings:
    timing_only: bool = False
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS
    on_progress: Callable[[Progress | None], None] | None = None  # None ends a launch
    overflow: Literal["ieee", "saturate"] | None = None  # of float16; None is the chip's own
    check: bool = True  # look for races, misused flags, stale data and what pyasc would refuse
    detail: Detail = Detail()  # noqa: RUF009


@dataclass(frozen=True)
class Kernel:
    """What a front end hands over. Every core calls `body` once for each of its blocks."""

    name: str
    body: Callable[[], None]
    blocks: int
    mix: Mix
    auto_sync: bool = True
    insert_sync: bool = False


@dataclass(eq=False, slots=True)
class Bundle:
    """Instructions of library code, checked and priced once and then issued any number of times."""

    instructions: list[tuple[Instruction, Pipe]]
    steps: list[Step]
    uses: int = 0
    outline: Outline | None = None


class LaunchContext:
    def __init__(self, kernel: Kernel, soc: Soc, grid: Grid, settings: Settings):
        self.kernel = kernel
        self.soc = soc
        self.grid = grid
        self.settings = settings
        self.warnings = Warnings()
        self.operands = OperandChecker(soc, self.warnings)
        compiler_syncs = kernel.auto_sync or kernel.insert_sync
        self.checker = LaunchChecker(soc, self.warnings, compiler_syncs) if settings.check else None
        # What a front end notes about the running kernel's source, for its own checks.
        self.facts: set[Any] | None = set() if settings.check else None
        self.bundles: dict[Hashable, Bundle] = {}
        self.instructions = 0
        self.blocks_done = 0
        self._tally = Tally()
        self._state: dict[Any, Any] = {}
        self._endings: list[Callable[[], None]] = []

    def prepare(self, instruction: Instruction, pipe: Pipe, site: Location) -> list[Step]:
        """Check, count and price an instruction that is issued once."""
        if type(instruction) not in _WITHOUT_OPERANDS:
            self.operands.check(instruction, site)
            self._tally.add(instruction)
        steps = price(instruction, pipe, site, self.soc)
        for step in steps:
            step.instruction = instruction
        return steps

    def bundle(self, key: Hashable, instructions: Iterable[Instruction], site: Location) -> Bundle:
        if len(self.bundles) >= _MAX_BUNDLES:
            self._retire_bundles()
        bundle = Bundle([], [])
        scalar_cycles = 0  # scalar work needs no step of its own: it delays the next one's issue
        for instruction in instructions:
            pipe = instruction.pipe_on(self.soc)
            self.operands.check(instruction, site)
            bundle.instructions.append((instruction, pipe))
            for step in price(instruction, pipe, site, self.soc):
                step.instruction = instruction
                step.issue_cycles += scalar_cycles
                scalar_cycles = step.issue_cycles if (step.kind, pipe) == (WORK, Pipe.S) else 0
                if not scalar_cycles:
                    bundle.steps.append(step)
        if scalar_cycles:
            bundle.steps.append(Step(WORK, int(Pipe.S), scalar_cycles, site))
        self.bundles[key] = bundle
        return bundle

    def state(self, owner: Callable[["LaunchContext"], T]) -> T:
        """This launch's one instance of a piece of state, made on first use."""
        if owner not in self._state:
            self._state[owner] = owner(self)
        instance: T = self._state[owner]
        return instance

    def at_end(self, action: Callable[[], None]) -> None:
        """Run this when the launch ends, well or not, before its warnings are collected."""
        self._endings.append(action)

    def finish(self) -> None:
        if self.checker is not None:
            self.checker.finish()
        for action in self._endings:
            action()

    def tally(self) -> Tally:
        self._retire_bundles()
        return self._tally

    def _retire_bundles(self) -> None:
        for bundle in self.bundles.values():
            for instruction, _ in bundle.instructions:
                self._tally.add(instruction, bundle.uses)
        self.bundles.clear()

    def report_progress(self, cycle: int) -> None:
        if self.settings.on_progress is not None:
            blocks = self.grid.blocks * self.grid.cores_per_block
            self.settings.on_progress(
                Progress(self.kernel.name, self.instructions, cycle, self.blocks_done, blocks)
            )
