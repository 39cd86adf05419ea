"""Branch and bound over the tilings of a matmul.

The default is simulated first, then the others in the order of their lower bounds, until the next
bound is no better than the best time. The winner's neighbours follow in the same way, among them
the other traversals, which the bound cannot tell apart. A second, small search finds the best
tiling for a kernel that takes nothing but the TCubeTiling.
"""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS
from ascendsim.errors import KernelError, Kind
from ascendsim.operators.l2_state import DEFAULT_L2, L2State, l2_state
from ascendsim.soc import DEFAULT_SOC, load_profile
from ascendsim.tools.cache import Record
from ascendsim.tools.tune.candidates import Candidates, Legal, MatmulCase
from ascendsim.tools.tune.results import Candidate, MatmulTuning, OwnKernel, Skipped
from ascendsim.tools.workers import Pool, deadline_after

DEFAULT_BUDGET_SECONDS = 60.0
_PLAIN_TOLERANCE = 0.02  # a plain tiling that could gain less than this is not simulated
# Plain tilings are only for comparison, so a large matmul tries few of them.
_FEWEST_PLAIN, _PLAIN_MACS = 10, 2**39


class Progress(NamedTuple):
    """`left` could still win."""

    simulated: int
    left: int
    speedup: float


def tune_matmul(
    *,
    soc: str | os.PathLike[str] = DEFAULT_SOC,
    l2: L2State = DEFAULT_L2,
    budget: float | None = DEFAULT_BUDGET_SECONDS,
    exhaustive: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    cache: bool | str | os.PathLike[str] = True,
    max_instructions: int = DEFAULT_MAX_INSTRUCTIONS,
    **arguments: Any,
) -> MatmulTuning:
    """Find the fastest tiling for `estimate("matmul", **arguments)`, or with `batch` for
    `batch_matmul`. The keys that `tiling` gives are held fixed.

    `budget` is in seconds, or None for no limit. `jobs` local processes simulate, by default one
    for each core, or else the Dask cluster at `scheduler`. `cache` is a folder or a switch.
    """
    op = "batch_matmul" if "batch" in arguments else "matmul"
    candidates = prepare(op, arguments, soc, l2, max_instructions)
    with Pool(jobs, scheduler, cache) as pool:
        return search(candidates, pool, budget, exhaustive)


def prepare(
    op: str,
    arguments: Mapping[str, Any],
    soc: str | os.PathLike[str],
    l2: str,
    max_instructions: int,
) -> Candidates:
    """Refuses what `estimate` would, before anything is simulated."""
    return Candidates(
        MatmulCase(op, arguments, load_profile(soc).soc, l2_state(l2), max_instructions)
    )


def search(
    candidates: Candidates,
    pool: Pool,
    budget: float | None = None,
    exhaustive: bool = False,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> MatmulTuning:
    began, cached = time.monotonic(), pool.cached
    deadline, case = deadline_after(budget), candidates.case
    timed: list[tuple[Legal, Record]] = []
    skipped: list[Skipped] = []
    best, fastest = candidates.default, float("inf")

    def can_win(each: Legal) -> bool:
        return exhaustive or each.bound.cycles < fastest

    def work_through(queue: Sequence[Legal]) -> None:
        nonlocal best, fastest
        done, tasks = 0, (case.task(x.tiling) for x in takewhile(can_win, queue))
        is_late = timed and time.monotonic() >= deadline
        records = pool.results(() if is_late else tasks, deadline)
        for each, record in zip(takewhile(can_win, queue), records, strict=False):
            done += 1
            if "error" not in record:
                timed.append((each, record))
                if record["cycles"] < fastest:
                    best, fastest = each, record["cycles"]
            elif not timed:
                raise KernelError(Kind(record["kind"]), record["error"], ())
            else:
                reason = f"{record['kind']}: {record['error']}"
                skipped.append(Skipped(each.tiling, each.bound.cycles, reason))
            left = sum(map(can_win, queue[done:]))
            on_progress(Progress(len(timed), left, timed[0][1]["cycles"] / fastest))
        skipped.extend(
            Skipped(x.tiling, x.bound.cycles, "out of time" if can_win(x) else "pruned")
            for x in queue[done:]
        )

    space = [candidates.default, *candidates.all()]
    work_through(space)
    work_through(candidates.around(best))
    from_cache = min(pool.cached - cached, len(timed))
    emitted = candidates.in_own_kernel(*min(timed, key=lambda x: x[1]["cycles"]))
    plain = _best_plain(candidates, [best, *space], pool, deadline)

    ranked = [
        Candidate(
            each.tiling,
            speedup=round(timed[0][1]["cycles"] / record["cycles"], 6),
            lower_bound_cycles=each.bound.cycles,
            **{name: x for name, x in record.items() if name != "library_startup_cycles"},
        )
        for each, record in timed
    ]
    unseen = [x.lower_bound_cycles for x in skipped if x.reason == "out of time"]
    return MatmulTuning(
        op=case.op,
        soc=case.soc.name,
        arguments={**case.arguments, "l2": case.l2},
        complete=not unseen,
        lower_bound_cycles=int(min([fastest, *unseen])),
        legal=len(timed) + len(skipped),
        illegal=dict(candidates.illegal.most_common()),
        default=ranked[0],
        tcube_tiling=emitted.tcube_tiling,
        emitted=emitted,
        plain=plain,
        candidates=sorted(ranked, key=lambda x: x.cycles),
        notes=candidates.notes + [pool.cache.trouble] * bool(pool.cache.trouble),
        skipped=skipped,
        cached=from_cache,
        seconds=round(time.monotonic() - began, 2),
    )


def _best_plain(
    candidates: Candidates, tilings: Sequence[Legal], pool: Pool, deadline: float
) -> OwnKernel | None:
    """The first is simulated even if the time is up."""
    queue, best, fastest = candidates.plain(tilings), None, float("inf")
    if queue:
        plan = queue[0].plan
        macs = plan.batch * plan.tiling.m * plan.tiling.n * plan.tiling.k_a
        del queue[max(_FEWEST_PLAIN, _PLAIN_MACS // macs) :]

    def can_win(each: Legal) -> bool:
        return each.bound.cycles < (1 - _PLAIN_TOLERANCE) * fastest

    tasks = (candidates.case.task(x.tiling) for x in takewhile(can_win, queue))
    records = pool.results(tasks, deadline)
    for each, record in zip(takewhile(can_win, queue), records, strict=False):
        if "error" not in record and record["cycles"] < fastest:
            best, fastest = (
                candidates.in_own_kernel(each, record, each.plan.items),
                record["cycles"],
            )
    return best
