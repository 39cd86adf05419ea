"""Operator calls on the local cores or on a cluster, each kept in the cache as it ends."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cache, partial

from ascendsim.errors import InputError
from ascendsim.jobs.cases import FAULT, Case, Outcome, longest_first, simulate_on
from ascendsim.jobs.tune.cache import Record, digest
from ascendsim.jobs.tune.pool import Pool, Task
from ascendsim.soc import Soc, load_profile


def sweep(
    pool: Pool, on_progress: Callable[[int, int], None], cases: Sequence[Case]
) -> list[Outcome]:
    """The outcome of each case. The chip's values go with a task, so a worker needs no file."""
    profile_of, tasks, outcomes = cache(load_profile), {}, {}
    for case in longest_first(cases):
        try:
            soc = profile_of(case.soc).soc
        except InputError as error:
            outcomes[case] = Outcome.of_error(error)
            continue
        key = digest((repr(replace(case, soc="")) + soc.model_dump_json()).encode())
        tasks[case] = Task(key, partial(_record, case, soc))
    records = pool.results(tasks.values(), on_done=lambda done: on_progress(done, len(tasks)))
    on_progress(0, len(tasks))
    outcomes |= zip(tasks, map(_outcome, records), strict=True)
    return [outcomes[case] for case in cases]


def _record(case: Case, soc: Soc) -> Record:
    """A fault, such as a lack of memory, may not come again."""
    outcome = simulate_on(case, soc)
    plain = asdict(replace(outcome, charges=dict(outcome.charges)))
    plain["paths"] = sorted(outcome.paths)
    return {"outcome": plain, "transient": outcome.error.startswith(FAULT)}


def _outcome(record: Record) -> Outcome:
    return Outcome(**record["outcome"] | {"paths": frozenset(record["outcome"]["paths"])})
