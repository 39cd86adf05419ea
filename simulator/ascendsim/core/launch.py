"""One launch, from the kernel's body to its report. The whole machine is wired here."""

from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

import numpy as np

from ascendsim.check.deadlock import DeadlockError, hints
from ascendsim.core.backlog import RetiringMemory
from ascendsim.core.context import Kernel, LaunchContext, Settings
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind, Grid
from ascendsim.core.l2_history import L2History
from ascendsim.core.runner import Runner
from ascendsim.dialect import Dialect
from ascendsim.errors import Finding, KernelError, Kind
from ascendsim.gc_tuning import rare_collections
from ascendsim.report.accounting import account
from ascendsim.report.accuracy import known_error
from ascendsim.report.model import Launch
from ascendsim.soc import Soc
from ascendsim.timing import engine
from ascendsim.timing.memory import SharedMemory
from ascendsim.timing.recording import Recorder


def run_kernel(
    kernel: Kernel,
    soc: Soc,
    settings: Settings,
    recorder: Recorder,
    history: L2History | None = None,
) -> tuple[Launch, Exception | None]:
    """The report, and the exception that stopped the kernel, if one did."""
    dialect = kernel.dialect
    launch = replace(blank_report(kernel.name, kernel.blocks, soc), dialect=dialect)
    try:
        grid = Grid.plan(kernel.blocks, kernel.mix, soc)
    except KernelError as refusal:
        refusal.respell(dialect.spell_message)
        raise
    context = LaunchContext(kernel, soc, grid, settings, recorder.is_listening)
    is_timed_only = settings.timing_only and not settings.check
    left = history.left_on(soc) if history else ()
    memory = (
        SharedMemory(soc, left)
        if is_timed_only
        else RetiringMemory(soc, left, context.due, context.warnings)
    )
    cores: list[Core] = []
    runners: list[Runner] = []
    try:
        # Overflow is a result here, as on the chip.
        with rare_collections(), np.errstate(all="ignore"), _for_products(context):
            runners += [Runner(context, core_id, cores) for core_id in grid.cores]
            cores += [runner.core for runner in runners]
            programs = [recorder.tap(runner.program()) for runner in runners]
            depth, folding = soc.scalar.queue_depth, settings.shortcuts.folding
            times = engine.run(programs, depth, memory, folding=folding)
    except Exception as error:
        if isinstance(error, DeadlockError) and context.checker is not None:
            context.check_in_full()
            for core in cores:
                with suppress(KernelError):
                    core.retire_to_deadlock()
            error.explain(hints(error.blocked, context.checker))
        context.finish()
        findings = [_as_finding(error, dialect), *context.findings()]
        return replace(launch, findings=findings), error
    finally:
        for runner in runners:
            runner.stop()
        if settings.on_progress is not None:
            settings.on_progress(None)
    context.finish()
    notes = launch.notes + (history.end_launch(soc, memory.contents) if history else [])
    launch = replace(launch, findings=context.findings(), notes=notes + known_error(soc))
    high_water = context.operands.high_water_bytes
    tally = context.tally()
    # The code is known only now. Fetching it delays all cores alike, which changes nothing else.
    delay, library_cycles = soc.launch.code_fetch(
        context.decode_cache.code_size.issue_cycles, grid.groups
    )
    for each in times:
        each.start_cycle += delay
        each.end_cycle += delay
    launch = replace(launch, library_startup_cycles=library_cycles)
    return account(launch, soc, times, memory.traffic, tally, high_water), None


def _for_products(context: LaunchContext) -> AbstractContextManager[None]:
    if context.settings.timing_only or context.grid.cores[0].kind is CoreKind.VECTOR:
        return nullcontext()
    from ascendsim.machine.blas import one_thread  # slow to import

    return one_thread()


def blank_report(kernel: str, blocks: int, soc: Soc) -> Launch:
    notes = [soc.note] if soc.note else []
    if not soc.validated:
        notes.append(f"The profile of {soc.name} is not validated against timings of that chip.")
    return Launch(kernel, soc.name, blocks, notes=notes)


def _as_finding(error: Exception, dialect: Dialect) -> Finding:
    if isinstance(error, KernelError):
        error.respell(dialect.spell_message)
        return error.finding
    message = f"the kernel raised {type(error).__name__}: {error}"
    return Finding(Kind.USAGE, "error", message, dialect.origin(error))
