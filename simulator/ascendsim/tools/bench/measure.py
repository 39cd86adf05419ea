"""Runs the cases of a suite."""

import linecache
import os
import signal
import traceback
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

from ascendsim.allowances import Allowance
from ascendsim.core.context import Settings
from ascendsim.core.l2_history import L2Mode
from ascendsim.cpp.dependencies import compiled_files
from ascendsim.errors import AscendsimError, InputError
from ascendsim.operators.estimate import launch_operator
from ascendsim.operators.run import Run
from ascendsim.report.model import Launch
from ascendsim.session import Simulation
from ascendsim.soc import Soc, load_profile
from ascendsim.source import last_user_line, user_traceback
from ascendsim.timing.recording import Detail
from ascendsim.tools.bench.digests import model_digest, profile_digest, source_digest
from ascendsim.tools.bench.isolation import Ending, Send, run_isolated
from ascendsim.tools.bench.measurement import Measurement, source_files
from ascendsim.tools.bench.suite import SuiteCase
from ascendsim.tools.bench.workloads import LibraryOperator, Script

# A longer launch has its stalls by line, but not its busy cycles, which take a second run.
_RECORDED_STEPS = 200_000
_NO_OUTPUTS = "timing_only computes no outputs, so a check of them fails"


def bench_settings(
    timing_only: bool, max_instructions: int, allow: tuple[Allowance, ...], l2: L2Mode | None
) -> Settings:
    """Finds the time by line of every launch that is short enough, and gives no advice."""
    detail = Detail(traced_steps=_RECORDED_STEPS)
    return Settings(timing_only, max_instructions, detail=detail, allow=allow, l2=l2)


def with_l2(arguments: str, l2: L2Mode | None) -> str:
    """A case's arguments, by which a baseline sees that its L2 has changed too."""
    return arguments if l2 in (None, "cold") else f"{arguments} l2={l2}".lstrip()


def measure(
    cases: Sequence[SuiteCase], jobs: int, on_done: Callable[[int], None] = lambda count: None
) -> list[Measurement]:
    """Each case runs in a process of its own, `jobs` at a time."""
    results: dict[int, Measurement] = {}
    runs = [
        partial(_run, x, bench_settings(x.timing_only, x.max_instructions, x.allow, x.l2))
        for x in cases
    ]
    with closing(run_isolated(runs, jobs)) as endings:
        for index, ending in endings:
            result = _result(cases[index], ending)
            results[index] = replace(result, output=ending.output) if result.error else result
            on_done(len(results))
    return [results[index] for index in range(len(cases))]


class _Reporting(Simulation):
    """Sends each launch as it ends, since a script may leave through `os._exit`."""

    def __init__(self, case: SuiteCase, settings: Settings, send: Send):
        super().__init__(case.soc, settings)
        self._send = send

    def _keep(self, report: Launch) -> None:
        super()._keep(report)
        self._send(report)


def _run(case: SuiteCase, settings: Settings, send: Send) -> None:
    """In the case's own process. The last message is its measurement, or an interrupt."""
    os.chdir(case.folder)
    if isinstance(case.workload, LibraryOperator):
        send(_estimated(case.workload, case.soc, replace(settings, timing_only=True, check=False)))
        return
    simulation = _Reporting(case, settings, send)
    with compiled_files() as compiled:
        error = case.workload.run(simulation)
    if error is None:
        send(_of_case(case, simulation.launches, simulation.chip, compiled))
    elif isinstance(error, KeyboardInterrupt):
        send(KeyboardInterrupt())
    else:
        send(Measurement(error=_failure(error, case)))


def _result(case: SuiteCase, ending: Ending) -> Measurement:
    match ending.messages:
        case [*_, Measurement() as measurement]:
            return measurement
        case [*_, KeyboardInterrupt() as interrupt]:
            raise interrupt
    if ending.status < 0:
        return Measurement(error=f"its process was killed: {signal.strsignal(-ending.status)}")
    if ending.status > 0:
        return Measurement(error=_failure(SystemExit(ending.status), case))
    linecache.checkcache()
    return _of_case(case, ending.messages, load_profile(case.soc).soc, {})


def _of_case(
    case: SuiteCase, launches: Sequence[Launch], soc: Soc, compiled: Mapping[Path, bytes]
) -> Measurement:
    files = [str(case.workload.path)] if isinstance(case.workload, Script) else []
    return summed_up(
        launches, soc, files, compiled, arguments=with_l2(case.workload.arguments, case.l2)
    )


def summed_up(
    launches: Sequence[Launch],
    soc: Soc,
    files: Iterable[str],
    compiled: Mapping[Path, bytes],
    **facts: str,
) -> Measurement:
    """`files` are the case's own source, besides the files of its kernels and the C++ that was
    `compiled`."""
    return Measurement.of(
        launches,
        soc=soc.name,
        clock_mhz=soc.clock_mhz,
        source=source_digest({*files, *source_files(launches)}, compiled),
        profile=profile_digest(soc),
        model=model_digest(),
        **facts,
    )


def _estimated(call: LibraryOperator, chip: str, settings: Settings) -> Measurement:
    simulation = Simulation(chip, settings)
    soc = simulation.chip  # before the operator adds its start-up cost
    try:
        launches = launch_operator(Run(simulation, call.l2), call.op, call.keywords)
    except AscendsimError as error:
        return Measurement(error=str(error))
    return summed_up(launches, soc, (), {}, arguments=call.arguments)


def _failure(error: BaseException, case: SuiteCase) -> str:
    if isinstance(error, SystemExit):
        if isinstance(case.workload, Script):
            return f"the script exited with {error.code!r}"
        return f"the program exited with {error.code!r}" + f"\n{_NO_OUTPUTS}" * case.timing_only
    if isinstance(error, InputError):
        return "".join(f"{line}: " for line in last_user_line(error.__traceback__)) + str(error)
    if isinstance(error, AscendsimError):
        return str(error)
    lines = traceback.format_exception(type(error), error, user_traceback(error.__traceback__))
    if case.timing_only and isinstance(error, AssertionError):
        lines.append(_NO_OUTPUTS)
    return "".join(lines).rstrip()
