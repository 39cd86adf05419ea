"""Times a library operator without its data."""

import inspect
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ascendsim.errors import InputError, KernelError, did_you_mean
from ascendsim.jobs.operators import OPERATORS
from ascendsim.jobs.operators.run import Run
from ascendsim.report.model import Launch
from ascendsim.report.series import in_series
from ascendsim.runtime.context import DEFAULT_MAX_INSTRUCTIONS, Settings
from ascendsim.runtime.launch import blank_report
from ascendsim.runtime.session import Simulation
from ascendsim.soc import DEFAULT_SOC


def estimate(
    op: str,
    *,
    soc: str | os.PathLike[str] = DEFAULT_SOC,
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS,
    **arguments: Any,
) -> Launch:
    """Simulate the library's kernel for `op`, timing only.

    The other keywords are the options of `ascendsim estimate OP`. An operator that may take
    several kernels gives their sum, with each of them in `.parts`.
    """
    launches = try_estimate(op, arguments, soc, Settings(True, max_instructions))
    if not launches[-1].completed:
        error = launches[-1].findings[0]
        raise KernelError(error.kind, error.message, error.locations)
    return in_series(op, launches) if op == "gemm" else launches[0]


def try_estimate(
    op: str, arguments: Mapping[str, Any], soc: str | os.PathLike[str] | None, settings: Settings
) -> list[Launch]:
    """The operator's launches. What the chip refuses comes back as one that failed."""
    if op not in OPERATORS:
        hint = did_you_mean(str(op), OPERATORS) or f"; there are {', '.join(OPERATORS)}"
        raise InputError(f"unknown operator {op!r}{hint}")
    # The tests keep the library's kernels free of races, so an estimate does not look for them.
    with Simulation(soc, replace(settings, check=False)) as simulation:
        run = Run(simulation)
        try:
            inspect.signature(OPERATORS[op]).bind(run, **arguments)
        except TypeError as error:
            raise InputError(f"{op}: {error}") from None
        try:
            OPERATORS[op](run, **arguments)
            launches = simulation.launches
        except KernelError as error:
            # The mistake is in the arguments, so a line of the library's kernel would mislead.
            finding = replace(error.finding, locations=())
            launches = [replace(blank_report(op, 0, simulation.chip), findings=[finding])]
    return [replace(x, tiling=run.tiling, notes=x.notes + run.notes) for x in launches]
