"""Advice that was tried: each module proposes changes, and the engine says what they save."""

import os
from collections.abc import Callable, Hashable, Iterable
from typing import TypeAlias

from ascendsim.errors import KernelError
from ascendsim.explain.advice import (
    banks,
    barriers,
    buffering,
    copies,
    fusion,
    loops,
    prefetch,
    vector_barriers,
)
from ascendsim.explain.advice.change import Change, Subject
from ascendsim.report.model import Advice, Launch
from ascendsim.timing.recording import Recording

_Adviser: TypeAlias = Callable[[Subject], Iterable[Change]]
_ADVISERS: tuple[_Adviser, ...] = (
    loops.main_loop,
    barriers.barriers,
    buffering.double_buffering,
    prefetch.prefetch,
    copies.row_by_row,
    copies.misalignment,
    copies.l2_use,
    banks.bank_conflicts,
    fusion.composites,
    fusion.short_calls,
    vector_barriers.vector_barriers,
    banks.port_stalls,
)
_MOST = 4
# Any change reorders the requests to L2 and HBM, which alone moves the time by up to a per cent.
_KERNEL_GAIN = 0.02
# A change that the kernel does not feel is named if it spares much of a pipe that is in real use.
_PIPE_GAIN, _PIPE_USE = 0.2, 0.05


def advise(
    launch: Launch, recording: Recording, on_trial: Callable[[], None]
) -> tuple[list[Advice], list[str]]:
    """The changes that are worth most, best first. Each was tried on its own.

    An adviser that fails must not cost the user a launch that ran well, so it leaves a note.
    """
    subject = Subject(launch, recording)
    best: dict[Hashable, Advice] = {}
    notes = []
    for adviser in _ADVISERS + (_register_advisers() if recording.soc.registers else ()):
        try:
            for change in adviser(subject):
                on_trial()
                key = change.kind, tuple(change.sites)
                if advice := _tried(change, launch):
                    best[key] = min(best.get(key, advice), advice, key=_rank)
        except Exception as error:
            if os.environ.get("ASCENDSIM_DEBUG"):
                raise
            topic = adviser.__name__.replace("_", " ")
            notes.append(f"Advice on {topic} is missing, through a fault of ascendsim: {error!r}")
    # Two lines may ask for the same change.
    distinct = {(each["kind"], _rank(each)): each for each in reversed(best.values())}
    return sorted(distinct.values(), key=_rank)[:_MOST], notes


def _register_advisers() -> tuple[_Adviser, ...]:
    """Other chips are spared the import of the register language."""
    from ascendsim.explain.advice import registers

    return (
        registers.spills,
        registers.software_loops,
        registers.local_barriers,
        registers.function_banks,
        registers.idle_lanes,
    )


def _rank(advice: Advice) -> tuple[int, int]:
    return advice["cycles"], advice["pipe_cycles"] or 0


def _tried(change: Change, launch: Launch) -> Advice | None:
    try:
        cores = change.recording.play()
    except KernelError:  # the changed kernel hangs, so the change does not apply
        return None
    cycles = max(core.end_cycle for core in cores)
    gain = 1 - cycles / launch.cycles
    effect = f"The kernel takes {'at best ' * change.ideal}{gain:.0%} less time."
    before = after = None
    if (pipe := change.pipe) is not None:
        before = launch.pipes[pipe.name]["active_cycles"]
        after = sum(core.pipes[pipe].active_cycles for core in cores if pipe in core.pipes)
        spared = 1 - after / before
        if gain < _KERNEL_GAIN:
            in_use = before >= _PIPE_USE * launch.pipes[pipe.name]["total_cycles"]
            if spared < _PIPE_GAIN or not in_use or gain < -_KERNEL_GAIN:
                return None
            effect = f"The kernel as a whole gains less than {_KERNEL_GAIN:.0%}."
        effect = f"Vector time {-spared:+.0%}. {effect}"
    elif gain < _KERNEL_GAIN:
        return None
    caveat = f" This assumes that {change.assumes}." * bool(change.assumes)
    return Advice(
        kind=change.kind,
        change=launch.dialect.spell_message(change.text + caveat),
        effect=effect,
        locations=list(change.sites),
        cycles=cycles,
        saved_cycles=launch.cycles - cycles,
        pipe=None if pipe is None else pipe.name,
        pipe_cycles_before=before,
        pipe_cycles=after,
    )
