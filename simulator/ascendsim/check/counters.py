"""Whether anything keeps a counter between cores from overflowing.

A set is safe only if its sender knows, through flags, that enough of the earlier sets have been
waited for. Who was faster in this run plays no part.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from dataclasses import dataclass, field

from ascendsim.check.log import Warnings
from ascendsim.check.order import Access, Actor, Knowledge
from ascendsim.errors import Kind
from ascendsim.isa.sync import Channel


@dataclass(slots=True)
class _Counter:
    lead: int = 0  # the most that it can hold
    waits: deque[Access] = field(default_factory=deque)  # that no sender has heard of yet


class Counters:
    """Each round of blocks starts with its own, since nothing orders two blocks."""

    def __init__(self, warnings: Warnings, name_of: Callable[[int], str]):
        self._warnings = warnings
        self._name_of = name_of
        self._counters: defaultdict[tuple[int, str, int], _Counter] = defaultdict(_Counter)

    def raised(self, channel: Channel, sender: Actor, known: Knowledge) -> None:
        """All senders have set a flag, and together they know this much."""
        for receiver in channel.receivers:
            counter = self._counters[receiver, channel.name, sender.round]
            counter.lead += 1
            while counter.waits and counter.waits[0].is_known(known):
                counter.waits.popleft()
                counter.lead -= 1
            if channel.capacity is not None and counter.lead > channel.capacity:
                self._report(channel, receiver)

    def lowered(self, core: int, name: str, wait: Access) -> None:
        self._counters[core, name, wait.actor.round].waits.append(wait)

    def _report(self, channel: Channel, receiver: int) -> None:
        if not self._warnings.repeat(Kind.FLAG, channel.site, subject="lead"):
            most = channel.capacity
            message = (
                f"{channel.name} is set more than {most} times and nothing guarantees that "
                f"{self._name_of(receiver)} has waited for any of them. If that core falls "
                f"behind, the counter passes {most} and the device traps or hangs. Let it answer "
                f"on another flag, and wait for that at least every {most} sets"
            )
            self._warnings.add(Kind.FLAG, message, channel.site, subject="lead")
