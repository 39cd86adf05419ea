"""Times a library operator without its data."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ascendsim.errors import InputError, KernelError, did_you_mean
from ascendsim.jobs import operators
from ascendsim.report.model import Launch
from ascendsim.runtime.context import DEFAULT_MAX_INSTRUCTIONS, Settings
from ascendsim.runtime.launch import blank_report
from ascendsim.runtime.session import Simulation
from ascendsim.soc import DEFAULT_SOC

OPERATORS: dict[str, Callable[..., None]] = {"add": operators.add, "matmul": operators.matmul}


def estimate(
    op: str,
    *,
    soc: str | os.PathLike[str] = DEFAULT_SOC,
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS,
    **arguments: Any,
) -> Launch:
    """Simulate the library's kernel for `op`, timing only.

    matmul takes m, n, k, dtype, out_dtype, trans_a, trans_b, tiling and block_dim.
    add takes shape, dtype and block_dim.
    """
    launch = try_estimate(op, arguments, soc, Settings(True, max_instructions))
    if not launch.completed:
        error = launch.findings[0]
        raise KernelError(error.kind, error.message, error.locations)
    return launch


def try_estimate(
    op: str, arguments: Mapping[str, Any], soc: str | os.PathLike[str] | None, settings: Settings
) -> Launch:
    """Like `estimate`, but what the chip refuses comes back as a launch that failed."""
    if op not in OPERATORS:
        hint = did_you_mean(str(op), OPERATORS) or f"; there are {', '.join(OPERATORS)}"
        raise InputError(f"unknown operator {op!r}{hint}")
    with Simulation(soc, settings) as simulation:
        run = operators.Run(simulation.chip, settings.max_instructions)
        try:
            inspect.signature(OPERATORS[op]).bind(run, **arguments)
        except TypeError as error:
            raise InputError(f"{op}: {error}") from None
        try:
            OPERATORS[op](run, **arguments)
            launch = simulation.launches[-1]
        except KernelError as error:
            # The mistake is in the arguments, so a line of the library's kernel would mislead.
            finding = replace(error.finding, locations=())
            launch = replace(blank_report(op, 0, simulation.chip), findings=[finding])
    return replace(launch, kernel=op, tiling=run.tiling, notes=launch.notes + run.notes)
