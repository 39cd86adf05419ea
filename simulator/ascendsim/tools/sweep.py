"""Operator calls on the local cores or on a cluster, each kept in the cache as it ends."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import cache, partial

from ascendsim.errors import InputError
from ascendsim.soc import Soc, load_profile
from ascendsim.tools.cache import Record, digest
from ascendsim.tools.cases import FAULT, OperatorCase, Outcome, simulate_on
from ascendsim.tools.workers import Pool, WorkerTask


def sweep(pool: Pool, cases: Sequence[OperatorCase]) -> list[Outcome]:
    """The outcome of each case. The chip's values go with a task, so a worker needs no file."""
    profile_of, tasks, outcomes = cache(load_profile), {}, {}
    # Equal cases run once, and the longest first so that the workers end together.
    for case in sorted(dict.fromkeys(cases), key=lambda case: -case.work):
        try:
            soc = profile_of(case.soc).soc
        except InputError as error:
            outcomes[case] = Outcome.of_error(error)
            continue
        key = digest((repr(replace(case, soc="")) + soc.model_dump_json()).encode())
        tasks[case] = WorkerTask(key, partial(_record, case, soc))
    records = pool.all_results([*tasks.values()])
    outcomes |= zip(tasks, map(_outcome, records), strict=True)
    return [outcomes[case] for case in cases]


def _record(case: OperatorCase, soc: Soc) -> Record:
    """A fault, such as a lack of memory, may not come again."""
    outcome = simulate_on(case, soc)
    plain = asdict(replace(outcome, charges=dict(outcome.charges)))
    plain["paths"] = sorted(outcome.paths)
    return {"outcome": plain, "transient": outcome.error.startswith(FAULT)}


def _outcome(record: Record) -> Outcome:
    return Outcome(**record["outcome"] | {"paths": frozenset(record["outcome"]["paths"])})
