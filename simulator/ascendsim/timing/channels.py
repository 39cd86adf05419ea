"""The counters through which cores signal each other."""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.sync import Channel


class Channels:
    def __init__(self) -> None:
        self._arrived: defaultdict[Channel, Counter[int]] = defaultdict(Counter)
        self._raised: defaultdict[tuple[int, str], deque[int]] = defaultdict(deque)

    def signal(self, channel: Channel, sender: int, cycle: int) -> Sequence[int]:
        """Note a signal's arrival. Returns the cores whose counter went up."""
        arrived = self._arrived[channel]
        arrived[sender] += 1
        if not all(arrived[other] for other in channel.senders):
            return ()
        arrived.subtract(channel.senders)
        for receiver in channel.receivers:
            raised = self._raised[receiver, channel.name]
            raised.append(cycle)
            if channel.capacity is not None and len(raised) > channel.capacity:
                raise KernelError(
                    Kind.USAGE,
                    f"the counter of {channel.name} passes {channel.capacity} at cycle {cycle}, so "
                    "the device would trap. The core that sets it runs too far ahead of the one "
                    "that waits: make it wait for an answer on another flag",
                    [channel.site],
                )
        return channel.receivers

    def take(self, core: int, names: Sequence[str]) -> str | None:
        """Take one off the counter that went up earliest, if any is above zero."""
        raised = [name for name in names if self._raised[core, name]]
        if not raised:
            return None
        name = min(raised, key=lambda name: self._raised[core, name][0])
        self._raised[core, name].popleft()
        return name
