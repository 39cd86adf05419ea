"""The settings of a simulation, and the state that all cores of one launch share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from ascendsim.allowances import Allowance, marked
from ascendsim.check.checker import LaunchChecker
from ascendsim.check.log import Warnings
from ascendsim.check.operands import OperandChecker
from ascendsim.check.screen import Screen
from ascendsim.core.decode_cache import DecodeCache
from ascendsim.core.endless import FIRST_SEARCH, RepeatSearch
from ascendsim.core.grid import Grid, Mix
from ascendsim.core.l2_history import L2Mode
from ascendsim.core.memo import CallMemo
from ascendsim.core.shortcuts import Shortcuts
from ascendsim.dialect import PLAIN, Dialect
from ascendsim.errors import Finding, KernelError, Kind
from ascendsim.machine.mail import Mail
from ascendsim.report.traffic import Tally
from ascendsim.soc import Soc
from ascendsim.source import Location
from ascendsim.timing.recording import Detail

# Five times a hand-written 8192^3 matmul, which is the longest kernel in the vendor's studies.
DEFAULT_MAX_INSTRUCTIONS = 20_000_000
T = TypeVar("T")


class Progress(NamedTuple):
    kernel: str
    instructions: int
    cycle: int
    blocks_done: int
    blocks: int
    advising: bool = False  # the launch has ended, and changes to it are tried
    expected_instructions: int = 0


@dataclass(frozen=True)
class Settings:
    timing_only: bool = False
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS
    on_progress: Callable[[Progress | None], None] | None = None  # None ends a launch
    overflow: Literal["ieee", "saturate"] | None = None  # of float16; None is the chip's own
    check: bool = (
        True  # look for races, misused flags, uninitialised data and what pyasc would refuse
    )
    detail: Detail = Detail()  # noqa: RUF009
    shortcuts: Shortcuts = Shortcuts()  # noqa: RUF009
    allow: tuple[Allowance, ...] = ()
    l2: L2Mode | None = None  # None: the caller fills L2 itself, as the library's operators do
    expected_instructions: int = 0  # of a launch, if they are known beforehand


@dataclass(frozen=True)
class Kernel:
    """What a front end hands over. Every core calls `body` once for each of its blocks."""

    name: str
    body: Callable[[], None]
    blocks: int
    mix: Mix
    auto_sync: bool = True
    insert_sync: bool = False
    dialect: Dialect = PLAIN
    matmul_cube_only: bool = False


class _Running(Protocol):
    site: Location


class LaunchContext:
    running: _Running  # the core whose turn it is

    def __init__(
        self,
        kernel: Kernel,
        soc: Soc,
        grid: Grid,
        settings: Settings,
        is_tapped: Callable[[], bool],
    ):
        self.is_tapped = is_tapped
        self.kernel = kernel
        self.soc = soc
        self.grid = grid
        self.settings = settings
        self.warnings = Warnings(lambda: self.running.site)
        self.operands = OperandChecker(soc, self.warnings)
        compiler_syncs = kernel.auto_sync or kernel.insert_sync
        self.mail: Mail[None, bool] = Mail(lambda *_: True)  # the checker has its own
        self.checker = self.screen = None
        if settings.check:
            lists = settings.shortcuts.access_lists
            self.checker = LaunchChecker(soc, self.warnings, compiler_syncs, lists)
            if settings.timing_only and settings.shortcuts.screen and not grid.is_mixed:
                self.screen = Screen(self.checker.exempt)
        # What a front end notes about the running kernel's source, for its own checks.
        self.facts: set[Any] | None = set() if settings.check else None
        self.decode_cache = DecodeCache(soc, grid, self.operands, settings.shortcuts.decode_cache)
        self.memo = CallMemo(self.decode_cache, settings.shortcuts.call_memo)
        self.due: dict[int, Any] = {}  # for `RetiringMemory`
        self.next_review = min(FIRST_SEARCH, settings.max_instructions)
        self.search: RepeatSearch | None = None
        self.instructions = 0
        self.blocks_done = 0
        self._state: dict[Any, Any] = {}
        self._endings: list[Callable[[], None]] = []

    def state(self, owner: Callable[["LaunchContext"], T]) -> T:
        """This launch's one instance of a piece of state, made on first use."""
        if owner not in self._state:
            self._state[owner] = owner(self)
        instance: T = self._state[owner]
        return instance

    def at_end(self, action: Callable[[], None]) -> None:
        """Run this when the launch ends, well or not, before its warnings are collected."""
        self._endings.append(action)

    def needs_only_times(self) -> bool:
        """Whether nobody looks at the instructions now, but the screen."""
        is_checked = self.checker is not None and not (self.screen and self.screen.is_on)
        return self.settings.timing_only and not (is_checked or self.is_tapped())

    def check_in_full(self) -> None:
        """Bring the checker up to date, and screen no more."""
        if self.screen is not None:
            self.screen.give_up()

    def review(self, cores: Sequence[Any]) -> None:
        """Stop a kernel that has reached the limit, or else look whether it repeats itself."""
        if self.instructions > self.settings.max_instructions:
            raise KernelError(
                Kind.LIMIT,
                f"the kernel has not ended after {self.settings.max_instructions:,} instructions "
                "and loop steps. If it really is that long, raise the limit with "
                "--max-instructions or max_instructions=",
            )
        self.search = RepeatSearch(self.instructions, self.search, cores)
        self.next_review = min(2 * self.instructions, self.settings.max_instructions)

    def tally(self) -> Tally:
        self.memo.forget()
        self.decode_cache.forget()
        return self.decode_cache.tally

    def finish(self) -> None:
        if self.checker is not None:
            self.checker.finish()
        for action in self._endings:
            action()

    def findings(self) -> list[Finding]:
        spell = self.kernel.dialect.spell_message
        spelt = (replace(each, message=spell(each.message)) for each in self.warnings.findings())
        return marked(spelt, self.settings.allow)

    def report_progress(self, cycle: int) -> None:
        if self.settings.on_progress is not None:
            blocks = self.grid.blocks * self.grid.cores_per_block
            so_far = self.instructions, cycle, self.blocks_done, blocks
            expected = self.settings.expected_instructions
            self.settings.on_progress(Progress(self.kernel.name, *so_far, False, expected))
