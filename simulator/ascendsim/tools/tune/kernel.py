"""Tries the parameters of the user's own kernel, each choice in a simulation of its own."""

import inspect
import os
import sys
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from ascendsim import asc
from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS, Settings
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.host.device import as_device
from ascendsim.session import Simulation
from ascendsim.soc import DEFAULT_SOC, Soc
from ascendsim.tools.cache import Record, digest
from ascendsim.tools.tune.results import KernelTuning, Rejected, Trial
from ascendsim.tools.tune.serialize import ModuleSource, Serialized, imported_sources, pack
from ascendsim.tools.workers import Pool, WorkerTask, deadline_after

Params: TypeAlias = dict[str, Any]
Check: TypeAlias = Callable[[Any], object]

_TOLERATED = (Kind.PORTABILITY, Kind.OVERFLOW)  # they say nothing against one choice
_TOLERANCE = 1e-2  # of the largest value: another tiling may sum float16 in another order
_REASONS_SHOWN = 5
_ONE_AT_A_TIME = (
    threading.RLock()
)  # `as_device` changes the process, and Dask's workers have threads


@dataclass(frozen=True)
class _Bench:
    """`code` is the launch and the check, serialized if they can be. `sources` are the
    caller's modules."""

    code: Serialized | list[Any]
    soc: Soc
    settings: Settings
    strict: bool
    on_device: bool
    sources: Mapping[str, ModuleSource]

    def run(self, params: Params) -> tuple[Record, object]:
        """The outcome, and what the launch returned."""
        simulation, output = Simulation(DEFAULT_SOC, self.settings), None
        simulation.chip, failure = self.soc, None
        is_aliased = self.on_device and sys.modules.get("asc") is not asc
        with _ONE_AT_A_TIME, as_device() if is_aliased else nullcontext(), simulation:
            launch, check = self.code.unpack() if isinstance(self.code, Serialized) else self.code
            try:
                output = launch(**params)
                if check and not self.settings.timing_only and _says_no(check(output)):
                    failure = "values", "check returned False"
            except KernelError as error:
                failure = str(error.finding.kind), str(error)
            except AssertionError as error:
                failure = "values", str(error).strip() or "an assertion failed"
            except Exception as error:
                failure = "exception", f"{type(error).__name__}: {error}"
        findings = [finding for each in simulation.launches for finding in each.findings]
        if bugs := [x for x in findings if self.strict or x.kind not in _TOLERATED]:
            first = min(bugs, key=lambda x: x.severity != "error")
            failure = str(first.kind), str(first)  # it explains wrong values too
        if not simulation.launches:
            failure = failure or ("usage", "no kernel was launched")
        if failure:
            return {"kind": failure[0], "reason": failure[1]}, output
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


def _attempt(bench: _Bench, params: Params | Serialized) -> Record:
    outcome, _ = bench.run(params.unpack() if isinstance(params, Serialized) else params)
    sources = imported_sources()
    for name in sources.keys() & bench.sources.keys():
        if sources[name].digest != bench.sources[name].digest:
            raise InputError(
                f"a worker has another version of the module {name}, so its times would differ. "
                "After an edit, reload the module, and restart the workers of a cluster"
            )
    return {"outcome": outcome, "sources": dict(sources.values())}


def tune(
    launch: Callable[..., object],
    space: Mapping[str, Iterable[Any]] | Iterable[Mapping[str, Any]],
    *,
    soc: str | os.PathLike[str] = DEFAULT_SOC,
    check: Check | None = None,
    timing_only: bool = False,
    strict: bool = False,
    budget: float | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool | str | os.PathLike[str] = True,
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS,
) -> KernelTuning:
    """Call `launch(**params)` for each choice in `space`, and rank the times of its kernels.

    `space` maps names to values, all combinations of which are tried, or lists the choices. One
    that raises, or has an error, a race or the like, is set aside; with `strict`, any finding
    counts. `check` gets what `launch` returns, and raises or returns False if that is wrong.
    Without it, the winner must return what the first sound choice does. With `timing_only`,
    values are computed for the winner alone.

    `budget` is in seconds. `jobs` local processes simulate, by default one for each core, or else
    the Dask cluster at `scheduler`. `cache` is a folder or a switch.
    """
    choices, deadline = _choices(launch, space), deadline_after(budget)
    settings = Settings(timing_only, max_instructions)
    chip, on_device = Simulation(soc, settings).chip, sys.modules.get("asc") is asc
    bench = _Bench([launch, check], chip, settings, strict, on_device, imported_sources())
    notes = []
    try:
        code, serialized = pack(bench.code), [pack(params) for params in choices]
    except Exception as error:
        cause = f"launch, check or a parameter cannot be pickled ({error})"
        if scheduler is not None:
            raise InputError(f"{cause}, so it cannot go to a cluster") from None
        notes.append(f"Tuned in this process and without the cache, because {cause}.")
        tasks = [
            WorkerTask(None, partial(_attempt, bench, params), here=True) for params in choices
        ]
    else:
        bench = replace(bench, code=code)
        common = digest(code.data) + chip.model_dump_json() + repr((settings, strict))
        tasks = [
            WorkerTask(digest(common.encode() + x.data), partial(_attempt, bench, x))
            for x in serialized
        ]

    with Pool(jobs, scheduler, cache) as pool:
        outcomes = [record["outcome"] for record in pool.results(tasks, deadline)]
    tried = list(zip(choices, outcomes, strict=False))
    sound = [Trial(params, **x) for params, x in tried if "cycles" in x]
    rejected = [Rejected(params, **x) for params, x in tried if "cycles" not in x]
    with_values = replace(bench, settings=replace(settings, timing_only=False))
    ranked, output, checked = _confirm(with_values, sound, rejected, check is not None)
    if not ranked:
        reasons = "".join(f"\n  {x.params}: {x.reason}" for x in rejected[:_REASONS_SHOWN])
        raise InputError(f"none of the {len(tried)} choices that were tried is sound:{reasons}")
    notes += [pool.cache.trouble] * bool(pool.cache.trouble)
    untried = len(choices) - len(tried)
    return KernelTuning(chip.name, ranked, rejected, untried, checked, notes, output, pool.cached)


def _confirm(
    bench: _Bench, sound: list[Trial], rejected: list[Rejected], has_check: bool
) -> tuple[list[Trial], object, str]:
    """Run the fastest again with values, and set it aside if they are wrong, until one passes.

    Returns the ranking, the winner's output, and what that was held against.
    """
    ranked, reference, source = sorted(sound, key=lambda x: x.cycles), None, None
    for trial in () if has_check else sound:
        outcome, reference = bench.run(trial.params)
        if "cycles" in outcome:
            source = trial if reference is not None else None
            break
    while ranked:
        outcome, output = bench.run(ranked[0].params)
        if "cycles" not in outcome:
            rejected.append(Rejected(ranked.pop(0).params, **outcome))
        elif source is not None and not _agree(output, reference):
            reason = f"its values differ from those of {source.params}"
            rejected.append(Rejected(ranked.pop(0).params, "values", reason))
        elif source is not None and source is not ranked[0]:
            return ranked, output, f"the values of {source.params}"
        else:
            return ranked, output, "check" if has_check else "only the assertions of launch"
    return [], None, ""


def _agree(output: Any, reference: Any) -> bool:
    if isinstance(reference, Mapping) and isinstance(output, Mapping):
        output, reference = list(output.items()), list(reference.items())
    if isinstance(reference, tuple | list) and isinstance(output, tuple | list):
        return len(output) == len(reference) and all(map(_agree, output, reference))
    ours, theirs = (
        np.asarray(x.double() if hasattr(x, "double") and x.is_floating_point() else x)
        for x in (output, reference)
    )
    if ours.shape != theirs.shape or theirs.dtype.kind not in "fV":  # V: bfloat16
        return np.array_equal(ours, theirs)
    ours, theirs = ours.astype(np.float64), theirs.astype(np.float64)
    largest = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
    return np.allclose(ours, theirs, rtol=0, atol=_TOLERANCE * largest, equal_nan=True)


def _choices(launch: object, space: Any) -> list[Params]:
    if not callable(launch) or isinstance(launch, JitFunction):
        raise InputError("launch is a plain function that calls kernel[blocks](...)")
    if isinstance(space, Mapping):
        for name, values in space.items():
            if isinstance(values, str) or not isinstance(values, Iterable):
                raise InputError(f"the space gives {name} as {values!r}, not as a list of values")
        choices = [dict(zip(space, x, strict=True)) for x in product(*space.values())]
    else:
        choices = list(space) if isinstance(space, Iterable) else [space]
        if not all(isinstance(each, Mapping) for each in choices):
            raise InputError("the space is a dict of lists of values, or a list of dicts")
    if not choices:
        raise InputError("the space is empty")
    for each in choices:
        try:
            inspect.signature(launch).bind(**each)
        except TypeError as error:
            raise InputError(f"launch cannot be called with {dict(each)}: {error}") from None
    return [dict(each) for each in choices]
