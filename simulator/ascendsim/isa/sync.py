"""Flags, barriers and the signals between cores: all that orders one pipe after another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ascendsim.isa.instruction import FIRST_PRIVATE_ID, Flag, Instruction, Pipe
from ascendsim.soc import Soc


@dataclass(slots=True)
class SetFlag(Instruction):
    """Fires once all earlier work of its pipe is complete. It does not hold up later work."""

    flag: Flag

    @property
    def sets(self) -> Sequence[Flag]:
        return (self.flag,)

    def pipe_on(self, soc: Soc) -> Pipe:
        return self.flag.src


@dataclass(slots=True)
class WaitFlag(Instruction):
    """Holds its pipe until the flag is set, then clears it."""

    flag: Flag

    @property
    def waits(self) -> Sequence[Flag]:
        return (self.flag,)

    def pipe_on(self, soc: Soc) -> Pipe:
        return self.flag.dst


def hand_over(src: Pipe, dst: Pipe, flag_id: int = FIRST_PRIVATE_ID) -> tuple[SetFlag, WaitFlag]:
    """The pair that makes later work on `dst` wait for earlier work on `src`."""
    flag = Flag(src, dst, flag_id)
    return SetFlag(flag), WaitFlag(flag)


@dataclass(slots=True)
class Barrier(Instruction):
    """Later work on a pipe waits for earlier work on it. Without a pipe, S waits for them all."""

    pipe: Pipe | None = None

    def pipe_on(self, soc: Soc) -> Pipe:
        return Pipe.S if self.pipe is None else self.pipe


class Channel(NamedTuple):
    """A counter on each receiving core, which goes up once every sender has signalled.

    Cores are numbered within the launch. Channels with one name share the receiver's counter.
    """

    name: str
    senders: tuple[int, ...]
    receivers: tuple[int, ...]


@dataclass(slots=True)
class Signal(Instruction):
    """Reports on a channel once all earlier work of `pipe` is complete."""

    pipe: Pipe
    channel: Channel

    def pipe_on(self, soc: Soc) -> Pipe:
        return self.pipe


@dataclass(slots=True)
class Await(Instruction):
    """Stops issue until one of this core's named counters is above zero, then takes one off.

    Work that is already queued carries on.
    """

    names: tuple[str, ...]

    def pipe_on(self, soc: Soc) -> Pipe:
        return Pipe.S
