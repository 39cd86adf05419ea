"""Simulates one choice of parameters for the user's kernel, in whichever process."""

import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import chdir, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ascendsim import asc
from ascendsim.core.context import Settings
from ascendsim.cpp.dependencies import compiled_files
from ascendsim.cpp.toolchain.diagnostics import CompileError
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.host.device import as_device
from ascendsim.session import Simulation
from ascendsim.soc import DEFAULT_SOC, Soc
from ascendsim.tools.cache import Record, file_digest, text_digest
from ascendsim.tools.tune.serialize import ModuleSource, Serialized, imported_sources

Params: TypeAlias = dict[str, Any]
Check: TypeAlias = Callable[[Any], object]

_TOLERATED = (Kind.PORTABILITY, Kind.OVERFLOW)  # they say nothing against one choice
# `as_device` and `chdir` change the process, and Dask's workers have threads.
_ONE_AT_A_TIME = threading.RLock()


@dataclass(frozen=True)
class Setup:
    """`code` is the launch and the check, serialized if they can be. `sources` are the
    caller's modules, and `folder` is its working folder."""

    code: Serialized | list[Any]
    soc: Soc
    settings: Settings
    strict: bool
    on_device: bool
    sources: Mapping[str, ModuleSource]
    folder: Path

    def run(self, params: Params) -> tuple[Record, object]:
        """The outcome, and what the launch returned."""
        simulation, output = Simulation(DEFAULT_SOC, self.settings), None
        simulation.chip, failure = self.soc, None
        is_aliased = self.on_device and sys.modules.get("asc") is not asc
        device = as_device() if is_aliased else nullcontext()
        folder = chdir(self.folder) if self.folder.is_dir() else nullcontext()
        is_transient = False  # the cure may be in a file that is not known to be needed
        with _ONE_AT_A_TIME, folder, device, simulation:
            launch, check = self.code.unpack() if isinstance(self.code, Serialized) else self.code
            try:
                output = launch(**params)
                if check and not self.settings.timing_only and _says_no(check(output)):
                    failure = "values", "check returned False"
            except KernelError as error:
                failure = str(error.finding.kind), str(error)
                is_transient = isinstance(error, CompileError)
            except AssertionError as error:
                failure = "values", str(error).strip() or "an assertion failed"
            except Exception as error:
                failure = "exception", f"{type(error).__name__}: {error}"
                is_transient = isinstance(error, InputError | OSError | MemoryError)
        findings = [finding for each in simulation.launches for finding in each.findings]
        tolerated = () if self.strict else _TOLERATED
        if bugs := [x for x in findings if not x.allowed and x.kind not in tolerated]:
            first = min(bugs, key=lambda x: x.severity != "error")
            failure = str(first.kind), str(first)  # it explains wrong values too
        if not simulation.launches:
            failure = failure or ("usage", "no kernel was launched")
        if failure:
            return {"kind": failure[0], "reason": failure[1], "transient": is_transient}, output
        cycles = sum(each.cycles for each in simulation.launches)
        longest = max(simulation.launches, key=lambda each: each.cycles)
        return {
            "time_us": round(cycles / self.soc.clock_mhz, 6) if self.soc.clock_mhz else None,
            "cycles": cycles,
            "bound_by": longest.bound_by,
            "verdict": longest.verdict,
            "warnings": list(map(str, findings)),
        }, output


def _says_no(answer: Any) -> bool:
    return answer is not None and not np.all(np.asarray(answer))


def attempt(setup: Setup, params: Params | Serialized) -> Record:
    """The outcome, with the digests of the user's modules and C++ files that it depends on."""
    with compiled_files() as compiled:
        outcome, _ = setup.run(params.unpack() if isinstance(params, Serialized) else params)
    sources = imported_sources()
    for name in sources.keys() & setup.sources.keys():
        if sources[name].digest != setup.sources[name].digest:
            raise InputError(
                f"a worker has another version of the module {name}, so its times would differ. "
                "After an edit, reload the module, and restart the workers of a cluster"
            )
    digests = {str(path): text_digest(text) for path, text in compiled.items()}
    return {
        "outcome": outcome,
        "sources": dict(sources.values()) | digests,
        "compiled": list(digests),
        "transient": outcome.pop("transient", False),
    }


def outcome_of(record: Record) -> Record:
    """In the calling process, whose C++ files must be those that were compiled."""
    for file in record["compiled"]:
        if file_digest(file) != record["sources"][file]:
            raise InputError(
                f"another version of {file} was compiled, so the times would differ. After an "
                "edit, call ascendsim.load again, and give all workers the same files"
            )
    outcome: Record = record["outcome"]
    return outcome
