"""A simulation: the chip, the settings, and the launches so far."""

import math
import os
import threading
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextvars import ContextVar, Token
from dataclasses import replace
from functools import cache
from typing import Literal, Self

from ascendsim.allowances import marked, parse_allowances
from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS, Kernel, Progress, Settings
from ascendsim.core.l2_history import L2History, L2Mode, l2_mode
from ascendsim.core.launch import blank_report, run_kernel
from ascendsim.core.uncomputed import Uncomputed
from ascendsim.errors import Finding, InputError, KernelError
from ascendsim.report.model import Launch, to_json
from ascendsim.soc import DEFAULT_SOC, Soc, load_profile
from ascendsim.source import UNKNOWN, Location
from ascendsim.timing.recording import CHEAP_STEPS, Detail, Recorder, Recording

# Unasked, a long run explains its first launches, and then only the first of each kernel.
_EXPLAINED_LAUNCHES = 8
_UNPACKED_LAUNCHES = 200  # a report of 48 cores takes 200 KB
# Of the Cube's peak. A long launch that reaches it has little to gain, and is not held up for that.
_NEAR_PEAK = 0.7
_active: ContextVar["Simulation | None"] = ContextVar("simulation", default=None)
_open: list[tuple[int, "Simulation"]] = []  # each with the thread that opened it


class KernelWarning(UserWarning):
    """A finding of a launch that no `simulate` block collects."""


class Simulation:
    """Collects the launches made inside its `with` block. `ascendsim.simulate` makes one."""

    def __init__(
        self, soc: str | os.PathLike[str] | None, settings: Settings, strict: bool = False
    ):
        if type(settings.max_instructions) is not int or settings.max_instructions < 1:
            limit = settings.max_instructions
            raise InputError(f"max_instructions must be a whole number above 0, not {limit!r}")
        self.launches: list[Launch] = []
        self.settings = settings
        self.uncomputed = Uncomputed() if settings.timing_only else None
        self.l2_history = L2History(settings.l2) if settings.l2 else None
        self.chip = self._load(DEFAULT_SOC if soc is None else soc)
        self._chip_is_fixed = soc is not None
        self._strict = strict
        self._kernels: set[str] = set()
        self._spare_steps = settings.detail.spare_steps
        self._tokens: defaultdict[int, list[Token[Simulation | None]]] = defaultdict(list)

    def __enter__(self) -> Self:
        thread = threading.get_ident()
        self._tokens[thread].append(_active.set(self))
        _open.append((thread, self))
        return self

    def __exit__(self, *exception: object) -> None:
        thread = threading.get_ident()
        _open.remove((thread, self))
        _active.reset(self._tokens[thread].pop())

    def to_json(self) -> str:
        """The report that `--json` writes."""
        return to_json(self.launches)

    def choose_chip(self, name: str) -> None:
        """A script's `set_platform`. It gives way to a chip that the user named."""
        if not self._chip_is_fixed:
            self.chip = self._load(name)

    def launch(
        self, name: str, blocks: int, prepare: Callable[[], Kernel], site: Location = UNKNOWN
    ) -> None:
        """Run a kernel that is launched at `site`. Keep its report, whether it ends well or not."""
        detail, advised_steps = self.settings.detail, self._steps_to_advise_on(name)
        most_steps = max(advised_steps, detail.traced_steps or -1)
        recorder = Recorder(math.inf if detail.timeline else most_steps)
        history, chip = self.l2_history, self.chip
        left = history.left_on(chip) if history else ()
        if history and history.has_code(name, chip):
            chip = chip.with_cached_code()
        try:
            kernel = prepare()
            report, error = run_kernel(kernel, chip, self.settings, recorder, history)
        except KernelError as refusal:
            refusal.place(site)
            self.record_refusal(name, blocks, refusal)
            raise refusal.with_traceback(None) from None
        syncs = kernel.auto_sync or kernel.insert_sync
        starts = [core["start_cycle"] for core in report.cores]
        if report.completed and (recording := recorder.recording(chip, starts, left, syncs)):
            self._keep_explained(report, recording, advised_steps)
        else:
            self._keep(report)
        if error is not None:
            raise error
        self._be_strict(report.open_findings)

    def add_warning(self, warning: Finding) -> None:
        """Add to the last launch what the operator that made it has to say."""
        (warning,) = marked([warning], self.settings.allow)
        self._amend(warning)
        self._be_strict([] if warning.allowed else [warning])

    def record_refusal(self, name: str, blocks: int, refusal: KernelError) -> None:
        """Keep a report of a kernel that was refused before it could start."""
        self._keep(replace(blank_report(name, blocks, self.chip), findings=[refusal.finding]))

    def _be_strict(self, findings: list[Finding]) -> None:
        if self._strict and findings:
            first = findings[0]
            raise KernelError(
                first.kind, f"{first.message} (a warning, but strict)", first.locations
            )

    def _steps_to_advise_on(self, kernel: str) -> float:
        if (explain := self.settings.detail.explain) is not None:
            return math.inf if explain else -1
        is_news = len(self.launches) < _EXPLAINED_LAUNCHES or kernel not in self._kernels
        self._kernels.add(kernel)
        return max(CHEAP_STEPS, self._spare_steps) if is_news else -1

    def _keep_explained(self, report: Launch, recording: Recording, advised_steps: float) -> None:
        """An interrupt loses only what was not worked out yet."""
        from ascendsim.explain.second_run import advised, traced  # long launches need neither

        detail, steps = self.settings.detail, recording.length
        advises = steps <= advised_steps
        if advises and not detail.explain and steps > CHEAP_STEPS:
            advises = report.cube_peak_share < _NEAR_PEAK
            self._spare_steps -= steps * advises
        tell = self.settings.on_progress or (lambda progress: None)
        progress = Progress(report.kernel, steps, report.cycles, 0, 0, advising=True)
        try:
            tell(progress)
            if advises or detail.timeline or steps <= detail.traced_steps:
                report = traced(report, recording, detail.timeline)
            if advises:
                report = advised(report, recording, lambda: tell(progress))
        finally:
            tell(None)
            self._keep(report)

    def _load(self, soc: str | os.PathLike[str]) -> Soc:
        chip, overflow = load_profile(soc).soc, self.settings.overflow
        if overflow is None:
            return chip
        if overflow not in ("ieee", "saturate"):
            raise InputError(f"overflow must be 'ieee' or 'saturate', not {overflow!r}")
        vector = chip.vector.model_copy(update={"saturates": overflow == "saturate"})
        return chip.model_copy(update={"vector": vector})

    def _keep(self, report: Launch) -> None:
        self.launches.append(report if len(self.launches) < _UNPACKED_LAUNCHES else report.packed())

    def _amend(self, warning: Finding) -> None:
        last = self.launches[-1]
        self.launches[-1] = replace(last, findings=[*last.findings, warning])


class _Implicit(Simulation):
    """Runs launches outside any `simulate` block, for their values. Findings become warnings."""

    def _keep(self, report: Launch) -> None:
        for finding in report.findings:
            if finding.severity == "warning":
                self._amend(finding)

    def _amend(self, warning: Finding) -> None:
        file, line = warning.locations[0]
        warnings.warn_explicit(f"{warning.kind}: {warning.message}", KernelWarning, file, line)


@cache
def _implicit() -> Simulation:
    return _Implicit(None, Settings())


def current_simulation() -> Simulation:
    return _active.get() or _of_another_thread() or _implicit()


def _of_another_thread() -> Simulation | None:
    """A worker thread inherits no context, yet works for the `with` block that is open."""
    if threading.current_thread() is threading.main_thread():
        return None
    innermost = set(dict(_open.copy()).values())
    if len(innermost) > 1:
        raise InputError(
            "several threads have a simulation open, and this thread has none. To choose one, put "
            "this thread's launches inside `with sim:`"
        )
    return innermost.pop() if innermost else None


def simulate(
    soc: str | os.PathLike[str] | None = None,
    *,
    timing_only: bool = False,
    strict: bool = False,
    check: bool = True,
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS,
    overflow: Literal["ieee", "saturate"] | None = None,
    explain: bool | None = None,
    timeline: bool = False,
    allow: Iterable[str] = (),
    l2: L2Mode = "cold",
) -> Simulation:
    """Run the kernels launched inside a `with` block on a simulated chip.

    `soc` is a SoC name, an alias or the path of a profile. Without it, the script's
    `set_platform` chooses, or else it is the Ascend910B1. With `timing_only`, no values are
    computed and tensors are left as they are. With `strict`, a launch that has a warning raises
    `KernelError` when it ends. Without `check`, races and uninitialised data are not looked for.
    `overflow` forces what float16 overflow gives: inf, or 65504. `allow` accepts reviewed
    warnings, each given as KIND, KIND:FILE or KIND:FILE:LINE. With `l2`, a launch finds nothing in
    L2 ("cold"), all its arguments ("warm"), or what earlier launches left there ("kept").

    Small launches get their time by line, critical path and advice; `explain` turns that on or
    off for all. With `timeline`, each launch keeps the times of all its instructions, which
    traces, msprof tables and the HTML page's timeline are made from.
    """
    settings = Settings(
        timing_only, max_instructions, overflow=overflow, check=check, l2=l2_mode(l2)
    )
    settings = replace(settings, detail=Detail(explain, timeline), allow=parse_allowances(allow))
    return Simulation(soc, settings, strict)
