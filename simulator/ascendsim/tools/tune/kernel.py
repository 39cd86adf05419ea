"""Tries the parameters of the user's own kernel, each choice in a simulation of its own."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ascendsim import asc
from ascendsim.allowances import parse_allowances
from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS, Settings
from ascendsim.core.l2_history import L2Mode, l2_mode
from ascendsim.errors import InputError
from ascendsim.session import Simulation
from ascendsim.soc import DEFAULT_SOC
from ascendsim.tools.cache import digest
from ascendsim.tools.tune.attempt import Check, Params, Setup, attempt, outcome_of
from ascendsim.tools.tune.results import KernelTuning, Rejected, Trial
from ascendsim.tools.tune.serialize import imported_sources, pack
from ascendsim.tools.workers import Pool, WorkerTask, deadline_after

_TOLERANCE = 1e-2  # of the largest value: another tiling may sum float16 in another order
_REASONS_SHOWN = 5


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
    allow: Iterable[str] = (),
    l2: L2Mode = "cold",
) -> KernelTuning:
    """Call `launch(**params)` for each choice in `space`, and rank the times of its kernels.

    `space` maps names to values, all combinations of which are tried, or lists the choices. One
    that raises, or has an error, a race or the like, is rejected; with `strict`, any finding
    counts, other than the warnings in `allow`. `check` gets what `launch` returns, and raises or
    returns False if that is wrong.
    Without it, the winner must return what the first valid choice does. With `timing_only`,
    values are computed for the winner alone. `l2` is that of `simulate`; each choice starts afresh.

    `budget` is in seconds. `jobs` local processes simulate, by default one for each core, or else
    the Dask cluster at `scheduler`. `cache` is a folder or a switch.
    """
    choices, deadline = _choices(launch, space), deadline_after(budget)
    settings = Settings(
        timing_only, max_instructions, allow=parse_allowances(allow), l2=l2_mode(l2)
    )
    chip, on_device = Simulation(soc, settings).chip, sys.modules.get("asc") is asc
    setup = Setup(
        [launch, check], chip, settings, strict, on_device, imported_sources(), Path.cwd()
    )
    notes = []
    try:
        code, serialized = pack(setup.code), [pack(params) for params in choices]
    except Exception as error:
        cause = f"launch, check or a parameter cannot be pickled ({error})"
        if scheduler is not None:
            raise InputError(f"{cause}, so it cannot go to a cluster") from None
        notes.append(f"Tuned in this process and without the cache, because {cause}.")
        tasks = [WorkerTask(None, partial(attempt, setup, params), here=True) for params in choices]
    else:
        setup = replace(setup, code=code)
        common = digest(code.data) + chip.model_dump_json() + repr((settings, strict, Path.cwd()))
        tasks = [
            WorkerTask(digest(common.encode() + x.data), partial(attempt, setup, x))
            for x in serialized
        ]

    with Pool(jobs, scheduler, cache) as pool:
        outcomes = list(map(outcome_of, pool.results(tasks, deadline)))
    tried = list(zip(choices, outcomes, strict=False))
    sound = [Trial(params, **x) for params, x in tried if "cycles" in x]
    rejected = [Rejected(params, **x) for params, x in tried if "cycles" not in x]
    with_values = replace(setup, settings=replace(settings, timing_only=False))
    ranked, output, checked = _confirm(with_values, sound, rejected, check is not None)
    if not ranked:
        reasons = "".join(f"\n  {x.params}: {x.reason}" for x in rejected[:_REASONS_SHOWN])
        raise InputError(f"none of the {len(tried)} choices that were tried is sound:{reasons}")
    notes += [pool.cache.trouble] * bool(pool.cache.trouble)
    untried = len(choices) - len(tried)
    return KernelTuning(chip.name, ranked, rejected, untried, checked, notes, output, pool.cached)


def _confirm(
    setup: Setup, sound: list[Trial], rejected: list[Rejected], has_check: bool
) -> tuple[list[Trial], object, str]:
    """Run the fastest again with values, and set it aside if they are wrong, until one passes.

    Returns the ranking, the winner's output, and what that was held against.
    """
    ranked, reference, source = sorted(sound, key=lambda x: x.cycles), None, None
    for trial in () if has_check else sound:
        outcome, reference = setup.run(trial.params)
        if "cycles" in outcome:
            source = trial if reference is not None else None
            break
    while ranked:
        outcome, output = setup.run(ranked[0].params)
        if "cycles" not in outcome:
            rejected.append(Rejected(ranked.pop(0).params, outcome["kind"], outcome["reason"]))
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
