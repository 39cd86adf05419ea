"""Where the cycles of one core went, in a form that is quick to add to."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeAlias

from ascendsim.isa.instruction import Pipe
from ascendsim.source import Location
from ascendsim.timing import steps
from ascendsim.timing.steps import Cause, PipeTimes, Step

# A pipe has its active cycles. A step has the cycles that it lost on its own pipe, whose cause
# follows from its kind; STALLED_WORK always loses the same, and has its number of runs. A cause
# with a step has the cycles that S waited to issue that step.
Account: TypeAlias = Pipe | Step | tuple[Cause, Step]
Ledger: TypeAlias = defaultdict[Account, int]

_CAUSES = {
    steps.WAIT: Cause.FLAG_WAIT,
    steps.TRANSFER: Cause.MEMORY_CONTENTION,
    steps.L1_LOAD: Cause.L1_BANK,
    steps.BARRIER: Cause.BARRIER,
    steps.AWAIT: Cause.CROSS_CORE,
}


def pipe_times(ledger: Ledger, pipes: Iterable[Pipe]) -> dict[Pipe, PipeTimes]:
    stalls: defaultdict[int, list[tuple[Cause, Location, int]]] = defaultdict(list)
    for account, amount in ledger.items():
        if isinstance(account, tuple):
            cause, step = account
            stalls[Pipe.S].append((cause, step.site, amount))
        elif isinstance(account, Step) and account.kind == steps.STALLED_WORK:
            losses = account.lost_inside or [(why, account.site, n) for why, n in account.lost]
            stalls[account.pipe] += [(why, site, n * amount) for why, site, n in losses]
        elif isinstance(account, Step):
            stalls[account.pipe].append((_CAUSES[account.kind], account.site, amount))
    times = {pipe: PipeTimes(ledger.get(pipe, 0)) for pipe in pipes}
    for pipe, each in times.items():
        each.add_stalls(stalls[pipe])
    return times
