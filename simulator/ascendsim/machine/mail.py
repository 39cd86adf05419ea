"""The counters between cores, in the order in which signals retire."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from ascendsim.isa.sync import Channel

Sent = TypeVar("Sent")
Received = TypeVar("Received")


class Mail(Generic[Sent, Received]):
    """The n-th signals of a channel's senders go together: `combine` makes one message of them."""

    def __init__(self, combine: Callable[[Channel, list[Sent]], Received]):
        self._retries: dict[int, Callable[[], None]] = {}
        self._combine = combine
        self._sent: defaultdict[Channel, dict[int, deque[Sent]]] = defaultdict(dict)
        self._delivered: defaultdict[tuple[int, str], deque[Received]] = defaultdict(deque)

    def send(self, channel: Channel, sender: int, signal: Sent) -> None:
        sent = self._sent[channel]
        sent.setdefault(sender, deque()).append(signal)
        if len(sent) < len(channel.senders):
            return
        message = self._combine(channel, [signals.popleft() for signals in sent.values()])
        self._sent[channel] = {each: signals for each, signals in sent.items() if signals}
        for receiver in channel.receivers:
            self._delivered[receiver, channel.name].append(message)
        for receiver in channel.receivers if self._retries else ():
            if retry := self._retries.pop(receiver, None):
                retry()

    def receive(self, core: int, name: str, retry: Callable[[], None]) -> Received | None:
        """None if the counter is zero. The core's next message then calls `retry`."""
        if delivered := self._delivered[core, name]:
            return delivered.popleft()
        self._retries[core] = retry
        return None

    def incomplete(self) -> Iterator[tuple[Channel, list[int]]]:
        """Each channel on which only some senders have signalled, with those that have not."""
        for channel, sent in self._sent.items():
            if sent:
                yield channel, [sender for sender in channel.senders if sender not in sent]

    def unread(self) -> list[tuple[int, str]]:
        """The counters that are above zero, by core and name."""
        return [counter for counter, delivered in self._delivered.items() if delivered]
