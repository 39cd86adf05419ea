"""Flags, barriers and the signals between cores: all that orders one pipe after another."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag, Instruction, Pipe
from ascendsim.soc import Soc
from ascendsim.source import UNKNOWN, Location


@dataclass(slots=True)
class SetFlag(Instruction):
    """Fires once all earlier work of its pipe is complete. It does not hold up later work."""

    flag: Flag
    of_queue: bool = False

    @property
    def signature(self) -> Hashable:
        return SetFlag, self.flag, self.of_queue

    @property
    def name(self) -> str:
        return "set_flag"

    @property
    def sets(self) -> Sequence[Flag]:
        return (self.flag,)

    def pipe_on(self, soc: Soc) -> Pipe:
        return self.flag.src


@dataclass(slots=True)
class WaitFlag(Instruction):
    """Holds its pipe until the flag is set, then clears it."""

    flag: Flag
    of_queue: bool = False

    @property
    def signature(self) -> Hashable:
        return WaitFlag, self.flag, self.of_queue

    @property
    def name(self) -> str:
        return "wait_flag"

    @property
    def waits(self) -> Sequence[Flag]:
        return (self.flag,)

    def pipe_on(self, soc: Soc) -> Pipe:
        return self.flag.dst


def flag_pair(src: Pipe, dst: Pipe, flag_id: int = FIRST_PRIVATE_ID) -> tuple[SetFlag, WaitFlag]:
    """The pair that makes later work on `dst` wait for earlier work on `src`."""
    flag = Flag(src, dst, flag_id)
    return SetFlag(flag), WaitFlag(flag)


@dataclass(slots=True)
class Barrier(Instruction):
    """Later work on a pipe waits for earlier work on it. Without a pipe, S waits for them all."""

    pipe: Pipe | None = None

    @property
    def signature(self) -> Hashable:
        return Barrier, self.pipe

    def pipe_on(self, soc: Soc) -> Pipe:
        return Pipe.S if self.pipe is None else self.pipe


@dataclass(frozen=True, slots=True)
class Channel:
    """A counter on each receiving core, which goes up once every sender has signalled.

    Cores are numbered within the launch. Channels with one name share the receiver's counter.
    A counter that passes `capacity` is a fault, which is charged to `site`.
    """

    name: str
    senders: tuple[int, ...]
    receivers: tuple[int, ...]
    capacity: int | None = field(default=None, compare=False)
    site: Location = field(default=UNKNOWN, compare=False)


@dataclass(slots=True)
class Signal(Instruction):
    """Reports on a channel once all earlier work of `pipe` is complete.

    One that goes `through_gm` stands for a word that its receivers poll. It needs no hardware,
    and its time is that of the copies around it.
    """

    pipe: Pipe
    channel: Channel
    through_gm: bool = False

    @property
    def name(self) -> str:
        return "cross-core signal"

    def pipe_on(self, soc: Soc) -> Pipe:
        return self.pipe


@dataclass(slots=True)
class Await(Instruction):
    """Holds a pipe until one of this core's named counters is above zero, then takes one off.

    On S it stops issue, and work that is already queued carries on. Another pipe has one name.
    """

    names: tuple[str, ...]
    pipe: Pipe = Pipe.S

    def pipe_on(self, soc: Soc) -> Pipe:
        return self.pipe
