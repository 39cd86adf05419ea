"""Runs the cases of a suite."""

import linecache
import os
import signal
import traceback
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

from ascendsim.core.context import Settings
from ascendsim.errors import AscendsimError, InputError
from ascendsim.host.script import run_script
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

# A longer launch has its stalls by line, but not its busy cycles, which take a second run.
_RECORDED_STEPS = 200_000


def bench_settings(timing_only: bool, max_instructions: int) -> Settings:
    """Finds the time by line of every launch that is short enough, and gives no advice."""
    return Settings(timing_only, max_instructions, detail=Detail(traced_steps=_RECORDED_STEPS))


def measure(
    cases: Sequence[SuiteCase], jobs: int, on_done: Callable[[int], None] = lambda count: None
) -> list[Measurement]:
    """Each case runs in a process of its own, `jobs` at a time."""
    results: dict[int, Measurement] = {}
    runs = [partial(_run, x, bench_settings(x.timing_only, x.max_instructions)) for x in cases]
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
    if case.script is None:
        send(_operator(case, replace(settings, timing_only=True, check=False)))
        return
    simulation = _Reporting(case, settings, send)
    error = run_script(case.script, case.args, simulation)
    if error is None:
        send(_of_script(case, simulation.launches, simulation.chip))
    elif isinstance(error, KeyboardInterrupt):
        send(KeyboardInterrupt())
    else:
        send(Measurement(error=_failure(error, case.timing_only)))


def _result(case: SuiteCase, ending: Ending) -> Measurement:
    match ending.messages:
        case [*_, Measurement() as measurement]:
            return measurement
        case [*_, KeyboardInterrupt() as interrupt]:
            raise interrupt
    if ending.status < 0:
        return Measurement(error=f"its process was killed: {signal.strsignal(-ending.status)}")
    if ending.status > 0:
        return Measurement(error=_failure(SystemExit(ending.status), case.timing_only))
    linecache.checkcache()
    return _of_script(case, ending.messages, load_profile(case.soc).soc)


def _of_script(case: SuiteCase, launches: Sequence[Launch], soc: Soc) -> Measurement:
    return summed_up(launches, soc, [str(case.script)], arguments=case.arguments)


def summed_up(
    launches: Sequence[Launch], soc: Soc, files: Iterable[str], **facts: str
) -> Measurement:
    """`files` are the case's own source, besides the files of its kernels."""
    return Measurement.of(
        launches,
        soc=soc.name,
        clock_mhz=soc.clock_mhz,
        source=source_digest({*files, *source_files(launches)}),
        profile=profile_digest(soc),
        model=model_digest(),
        **facts,
    )


def _operator(case: SuiteCase, settings: Settings) -> Measurement:
    simulation = Simulation(case.soc, settings)
    soc = simulation.chip  # before the operator adds its start-up cost
    try:
        launches = launch_operator(Run(simulation, case.l2), case.op, case.keywords)
    except AscendsimError as error:
        return Measurement(error=str(error))
    return summed_up(launches, soc, (), arguments=case.arguments)


def _failure(error: BaseException, timing_only: bool) -> str:
    if isinstance(error, SystemExit):
        return f"the script exited with {error.code!r}"
    if isinstance(error, InputError):
        return "".join(f"{line}: " for line in last_user_line(error.__traceback__)) + str(error)
    if isinstance(error, AscendsimError):
        return str(error)
    lines = traceback.format_exception(type(error), error, user_traceback(error.__traceback__))
    if timing_only and isinstance(error, AssertionError):
        lines.append("timing_only computes no outputs, so a check of them fails")
    return "".join(lines).rstrip()
