"""Queues of buffers, lowered to flags.

No queue call blocks the program: all bookkeeping happens at issue. The flags depend on the
queue's position alone, not on what touched the buffer.
"""

from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from ascendsim.api.fields import field as checked
from ascendsim.api.memory.buffers import (
    EventIds,
    Reservation,
    TPosition,
    local_space,
    space_of,
)
from ascendsim.api.signature import Int
from ascendsim.core.core import Core
from ascendsim.core.state import Piece
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Flag, Pipe
from ascendsim.isa.notes import HandedOut
from ascendsim.isa.operands import BLOCK_BYTES, Pointer, Space
from ascendsim.isa.sync import SetFlag, WaitFlag
from ascendsim.numerics.dtypes import UINT8
from ascendsim.soc import support

_IN_UB = (TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC)
_IN_L1 = (TPosition.A1, TPosition.B1, TPosition.C1, TPosition.TSCM)


@dataclass(eq=False)
class Buffer(Piece):
    queue: "Queue"
    address: int
    size_bytes: int
    in_use: bool = False
    freed: Flag | None = None  # set by free_tensor, and not yet waited for
    user_tag: int = 0
    mutex: int | None = None
    own_flags: dict[tuple[Pipe, Pipe], Flag] = field(default_factory=dict)  # at depth 0


def stages(src: TPosition, dst: TPosition, core: Core) -> tuple[Pipe, Pipe] | None:
    """The pipe that fills a buffer on its way from `src` to `dst`, and the pipe that uses it."""
    if (src, dst) == (TPosition.VECIN, TPosition.VECOUT):
        return Pipe.MTE2, Pipe.MTE3
    position = home(src, dst)
    match space_of(position, core):
        case Space.L1:
            return (Pipe.MTE3 if src in _IN_UB else Pipe.MTE2), Pipe.MTE1
        case Space.L0A | Space.L0B | Space.BIAS:
            return Pipe.MTE1, Pipe.M
        case Space.L0C if position is TPosition.C2:
            return Pipe.V, Pipe.M
        case Space.L0C:
            return Pipe.M, (Pipe.FIX if "l0c_gm" in core.soc.paths else Pipe.V)
        case Space.FIXPIPE:
            return Pipe.MTE1, Pipe.FIX
    if position is TPosition.VECCALC:
        return None
    is_input = position in (TPosition.VECIN, TPosition.C1)
    return (Pipe.MTE2, Pipe.V) if is_input else (Pipe.V, Pipe.MTE3)


def home(src: TPosition, dst: TPosition) -> TPosition:
    """Where the buffers of a queue between two positions lie."""
    if dst in _IN_L1:
        return dst
    return src if dst is TPosition.GM or src in (TPosition.CO1, TPosition.VECIN) else dst


class _InARow(Piece):
    """How many tensors each position has handed out since its last enque or free_tensor."""

    def __init__(self, core: Core):
        self.counts: dict[TPosition, int] = {}


class Queue(Piece):
    """Without a `depth` it is a TBuf, which has no flags."""

    def __init__(self, core: Core, src: TPosition, dst: TPosition, depth: int | None):
        if depth is not None and depth < 0:
            raise KernelError(Kind.USAGE, f"a queue's depth must be at least 0, not {depth}")
        self.is_tbuf = depth is None
        self.position = home(src, dst)
        self.space = space_of(self.position, core)
        self.depth = depth or 0
        self.buffers: list[Buffer] = []
        self.waiting: deque[tuple[Buffer, Flag | None]] = deque()
        self._core = core
        self._ids = core.state(EventIds)
        self._in_a_row = core.state(_InARow)
        # insert_sync deletes enque and deque, and orders all accesses itself.
        self._erased = core.launch.kernel.insert_sync and self.space is Space.UB
        self._stages = None if depth is None or self._erased else stages(src, dst, core)
        self._next = 0
        self.by_hand: list[Reservation | None] = []  # buffers that the kernel places one by one
        core.pieces.add(self)

    def place(self, places: Iterable[Reservation]) -> None:
        self.clear()
        add = self._core.pieces.add
        self.buffers = [add(Buffer(self, each.address, each.size_bytes)) for each in places]
        if self._stages is None:
            return
        for buffer in self.buffers:
            if self.space is Space.UB and support.has(self._core.soc, "queue mutexes"):
                buffer.mutex = self._ids.take_mutex()
            elif self.depth == 0:
                for src, dst in (self._stages, self._stages[::-1]):
                    buffer.own_flags[src, dst] = Flag(src, dst, self._ids.take(src, dst))

    def clear(self) -> None:
        """Wait for pending frees, and give back the buffers and their ids."""
        self._in_a_row.counts.pop(self.position, None)
        for buffer in self.buffers:
            self._settle(buffer)
            for flag in buffer.own_flags.values():
                self._ids.release(*flag)
            if buffer.mutex is not None:
                self._ids.release_mutex(buffer.mutex)
        self.buffers, self._next = [], 0
        self.waiting.clear()

    def announce(self, num: Int) -> None:
        """Expect this many buffers, which the kernel places one by one."""
        count = checked("num", num, 255)
        if not count or (count > 1 and self.is_tbuf):
            message = f"a queue must have at least one buffer and a TBuf exactly one, not {count}"
            raise KernelError(Kind.USAGE, message)
        self.clear()
        self.by_hand = [None] * count

    def only_buffer(self, offset: int = 0) -> Buffer:
        """Of a TBuf, for a tensor that starts `offset` bytes into it."""
        if offset % BLOCK_BYTES:
            message = f"buf_offset = {offset} is not a multiple of {BLOCK_BYTES}"
            raise KernelError(Kind.ALIGNMENT, message)
        self._require_buffers("the TBuf has no memory yet: call pipe.init_buffer first")
        return self.buffers[0]

    def name_of(self, buffer: Buffer) -> Hashable:
        """The same on all cores that have made the same buffers."""
        return self._core.pieces.name_of(buffer)

    def count(self) -> int:
        self._require_depth("get_tensor_count_in_que or has_tensor_in_que")
        return len(self.waiting)

    def is_vacant(self) -> bool:
        self._require_depth("vacant_in_que")
        return len(self.waiting) < self.depth

    def has_idle_buffer(self) -> bool:
        self._require_depth("has_idle_buffer")
        return any(not buffer.in_use for buffer in self.buffers)

    def _require_depth(self, call: str) -> None:
        if not (self.depth or self.is_tbuf):
            raise KernelError(Kind.USAGE, f"a queue of depth 0 has no {call}: give it a depth")

    def _check_form(self, call: str, in_place: bool) -> None:
        """The vendor's headers compile only one of the two forms for each depth."""
        if in_place and self.depth:
            message = f"{call} works in place on a tensor only at depth 0, not {self.depth}"
            raise KernelError(Kind.USAGE, message)
        if not in_place:
            self._require_depth(f"{call} that returns a tensor, only the one that works in place")

    def _count_allocation(self) -> None:
        counts = self._in_a_row.counts
        count = counts[self.position] = counts.get(self.position, 0) + 1
        if count == (most := self._core.soc.sync.event_ids) + 1:
            message = (
                f"the queues at {self.position.name} allocate more than {most} tensors in a row, "
                "and have only that many event ids. Use fewer buffers, or a TBuf"
            )
            self._core.launch.warnings.add(Kind.QUEUE, message)

    def _require_buffers(self, complaint: str) -> None:
        if self.buffers:
            return
        if None in self.by_hand:
            complaint = f"buffer {self.by_hand.index(None)} has no memory: call init_buf_handle"
        raise KernelError(Kind.USAGE, complaint)

    def allocate(self, in_place: bool = False) -> Buffer:
        if in_place or not self.depth:
            self._check_form("alloc_tensor", in_place)
        if self.position is TPosition.CO2:
            local_space(self.position, self._core)
        self._require_buffers("the queue has no buffers: call pipe.init_buffer first")
        if self._stages and self.buffers[0].mutex is None:
            self._count_allocation()
        for _ in self.buffers:
            buffer = self.buffers[self._next]
            self._next = (self._next + 1) % len(self.buffers)
            if not buffer.in_use:
                buffer.in_use = True
                self._settle(buffer)
                self._hand_out(buffer)
                return buffer
        raise KernelError(
            Kind.DEADLOCK,
            f"alloc_tensor finds all {len(self.buffers)} buffers of the queue taken, so the device "
            "would wait for ever. A free_tensor is missing, or init_buffer needs more buffers",
        )

    def enqueue(
        self, buffer: Buffer | None, ends: tuple[TPosition, TPosition] | None = None
    ) -> None:
        """`ends` are positions whose pipes get the flag, in place of the queue's own."""
        buffer = self._own(buffer, "enque")
        self._in_a_row.counts.pop(self.position, None)
        if self._erased:
            return
        if len(self.waiting) >= (self.depth or len(self.buffers)):
            message = (
                f"enque on a full queue of depth {self.depth}: the device would lose a tensor. "
                "Deque first, or give the queue more depth"
            )
            self._core.launch.warnings.add(Kind.QUEUE, message)
        pipes = (ends and stages(*ends, self._core)) or self._stages
        self.waiting.append((buffer, self._set(buffer, *pipes) if pipes else None))

    def dequeue(self, wanted: Buffer | None = None, in_place: bool = False) -> Buffer:
        """The oldest buffer. At depth 0, the one that the call names."""
        if in_place or not self.depth:
            self._check_form("deque", in_place)
        if self._erased and self.buffers:
            return self._own(wanted or self.buffers[self._next - 1], "deque")
        for entry in self.waiting:
            if wanted in (None, entry[0]):
                self.waiting.remove(entry)
                self._wait(*entry)
                return entry[0]
        what = "of a tensor that is not in the queue" if self.waiting else "on an empty queue"
        raise KernelError(Kind.USAGE, f"deque {what}: an enque is missing")

    def free(self, buffer: Buffer | None) -> None:
        buffer = self._own(buffer, "free_tensor")
        self._in_a_row.counts.pop(self.position, None)
        if self.waiting and any(queued is buffer for queued, _ in self.waiting):
            message = (
                "free_tensor of a tensor that is still in the queue: a later deque would give a "
                "buffer that is being used for something else. Deque it first"
            )
            self._core.launch.warnings.add(Kind.QUEUE, message)
        buffer.in_use = False
        if self._stages:
            buffer.freed = self._set(buffer, self._stages[1], self._stages[0])

    def free_all_events(self) -> None:
        self._require_depth("free_all_event")
        for buffer in self.buffers:
            self._settle(buffer)

    def _own(self, buffer: Buffer | None, call: str) -> Buffer:
        if buffer is None or buffer.queue is not self:
            raise KernelError(Kind.USAGE, f"{call} got a tensor that is not from this queue")
        if not buffer.in_use:
            raise KernelError(Kind.USAGE, f"{call} got a tensor that has already been freed")
        return buffer

    def _hand_out(self, buffer: Buffer) -> None:
        core = self._core
        if core.has_values and self.space in core.spaces:
            start = Pointer(self.space, buffer.address, UINT8, buffer.address + buffer.size_bytes)
            pipe = self._stages[0] if self._stages else Pipe.V
            core.note(HandedOut(start.span(buffer.size_bytes)), pipe)

    def _settle(self, buffer: Buffer) -> None:
        self._wait(buffer, buffer.freed)
        buffer.freed = None

    def _set(self, buffer: Buffer, src: Pipe, dst: Pipe) -> Flag:
        flag = buffer.own_flags.get((src, dst))
        flag = flag or Flag(src, dst, buffer.mutex or self._ids.take(src, dst))
        self._core.issue(SetFlag(flag, of_queue=True))
        return flag

    def _wait(self, buffer: Buffer, flag: Flag | None) -> None:
        if flag is not None:
            self._core.issue(WaitFlag(flag, of_queue=True))
            if flag not in buffer.own_flags.values():
                self._ids.release(*flag)
