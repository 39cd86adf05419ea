"""Times a library operator without its data."""

import inspect
import os
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS, Settings
from ascendsim.core.launch import blank_report
from ascendsim.errors import InputError, KernelError, did_you_mean
from ascendsim.operators import OPERATORS
from ascendsim.operators.l2_state import DEFAULT_L2, L2State, l2_state
from ascendsim.operators.run import Run
from ascendsim.report.accuracy import known_error
from ascendsim.report.model import Launch
from ascendsim.report.series import in_series
from ascendsim.session import Simulation
from ascendsim.soc import DEFAULT_SOC
from ascendsim.timing.recording import Detail


def estimate(
    op: str,
    *,
    soc: str | os.PathLike[str] = DEFAULT_SOC,
    l2: L2State = DEFAULT_L2,
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS,
    explain: bool = False,
    **arguments: Any,
) -> Launch:
    """Simulate the library's kernel for `op`, timing only.

    `l2` says what L2 holds at the launch: "cold", "activations", "warm" or "replay". The other
    keywords are the options of `ascendsim estimate OP`. An operator that takes several kernels
    gives their sum, with each of them in `.parts`. `explain` adds the critical path, advice and
    the timeline.
    """
    op = operator_name(op)
    settings = Settings(True, max_instructions, detail=Detail(explain, timeline=explain))
    return completed(op, try_estimate(op, arguments, soc, settings, l2))


def operator_name(spelling: object) -> str:
    """The operator that `RmsNorm`, `rms-norm` or `rms_norm` means."""
    by_key = {_letters(name): name for name in OPERATORS}
    if name := by_key.get(_letters(str(spelling))):
        return name
    hint = did_you_mean(str(spelling), OPERATORS) or f"; there are {', '.join(OPERATORS)}"
    raise InputError(f"unknown operator {spelling!r}{hint}")


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def completed(op: str, launches: Sequence[Launch]) -> Launch:
    """The launches of an operator as one, or the error that stopped them."""
    if not launches[-1].completed:
        error = launches[-1].findings[0]
        raise KernelError(error.kind, error.message, error.locations)
    if op != "gemm" and len(launches) == 1:
        return launches[0]
    return replace(in_series(op, launches), tiling=launches[0].tiling)


def try_estimate(
    op: str,
    arguments: Mapping[str, Any],
    soc: str | os.PathLike[str] | None,
    settings: Settings,
    l2: str = DEFAULT_L2,
) -> list[Launch]:
    """The operator's launches. What the chip refuses comes back as one that failed."""
    # The tests keep the library's kernels free of races, so an estimate does not look for them.
    run = Run(Simulation(soc, replace(settings, check=False)), l2_state(l2))
    return launch_operator(run, operator_name(op), arguments)


def launch_operator(run: Run, op: str, arguments: Mapping[str, Any]) -> list[Launch]:
    try:
        inspect.signature(OPERATORS[op]).bind(run, **arguments)
    except TypeError as error:
        raise InputError(f"{op}: {error}") from None
    with run.simulation as simulation:
        try:
            OPERATORS[op](run, **arguments)
            launches = simulation.launches
        except KernelError as error:
            # The mistake is in the arguments, so a line of the library's kernel would mislead.
            finding = replace(error.finding, locations=())
            launches = [replace(blank_report(op, 0, run.soc), findings=[finding])]
    of_own_kernels, of_operator = known_error(run.soc), known_error(run.soc, op)
    return [
        replace(
            x,
            tiling=run.tiling,
            notes=[note for note in x.notes if note not in of_own_kernels]
            + (of_operator if x.completed else [])
            + run.notes,
        )
        for x in launches
    ]
