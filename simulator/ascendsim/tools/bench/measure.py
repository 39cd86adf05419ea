"""Runs one case of a suite."""

import traceback
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ascendsim.core.context import Settings
from ascendsim.errors import AscendsimError, InputError
from ascendsim.host.script import run_script
from ascendsim.operators.estimate import launch_operator
from ascendsim.operators.run import Run
from ascendsim.report.measurement import Measurement, source_files
from ascendsim.report.model import Launch
from ascendsim.session import Simulation
from ascendsim.soc import Soc
from ascendsim.source import last_user_line, user_traceback
from ascendsim.timing.recording import Detail
from ascendsim.tools.bench.digests import model_digest, profile_digest, source_digest
from ascendsim.tools.bench.isolation import isolated
from ascendsim.tools.bench.suite import Case

# A longer launch has its stalls by line, but not its busy cycles, which take a second run.
_RECORDED_STEPS = 200_000


def bench_settings(timing_only: bool, max_instructions: int) -> Settings:
    """Finds the time by line of every launch that is short enough, and gives no advice."""
    return Settings(timing_only, max_instructions, detail=Detail(traced_steps=_RECORDED_STEPS))


def measure(case: Case) -> Measurement:
    settings = bench_settings(case.timing_only, case.max_instructions)
    if case.script is None:
        return _operator(case, replace(settings, timing_only=True, check=False))
    simulation = Simulation(case.soc, settings)
    with isolated(case.folder) as printed:
        error = run_script(case.script, case.args, simulation)
        if isinstance(error, KeyboardInterrupt):
            raise error
        if error is None:
            launches, files = simulation.launches, [str(case.script)]
            result = summed_up(launches, simulation.chip, files, arguments=case.arguments)
        else:
            result = Measurement(error=_ending(error, case.timing_only))
        return replace(result, output=printed()) if result.error else result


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


def _operator(case: Case, settings: Settings) -> Measurement:
    simulation = Simulation(case.soc, settings)
    soc = simulation.chip  # before the operator adds its start-up cost
    try:
        launches = launch_operator(Run(simulation, case.l2), case.op, case.keywords)
    except AscendsimError as error:
        return Measurement(error=str(error))
    return summed_up(launches, soc, (), arguments=case.arguments)


def _ending(error: BaseException, timing_only: bool) -> str:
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
