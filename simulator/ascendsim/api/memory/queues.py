"""Queues of buffers, lowered to flags, and the pools that give them memory.

No queue call blocks the program: all bookkeeping happens at issue. The flags depend on the
queue's position alone, not on what touched the buffer.
"""

from collections import deque
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from ascendsim.api.memory.buffers import (
    Arena,
    EventIds,
    Reservation,
    TPosition,
    local_space,
    memory_map,
)
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Flag, Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Space
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag
from ascendsim.numerics.integers import round_up
from ascendsim.soc.schema import Arch

MAX_BUFFERS = 64
_WITH_MUTEXES = frozenset({Arch.V3510})  # one for each UB buffer, in place of event ids
_IN_UB = (TPosition.VECIN, TPosition.VECOUT, TPosition.VECCALC)
_IN_L1 = (TPosition.A1, TPosition.B1, TPosition.C1, TPosition.TSCM)


@dataclass(eq=False, slots=True)
class Buffer:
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
    match local_space(position, core):
        case Space.L1:
            return (Pipe.MTE3 if src in _IN_UB else Pipe.MTE2), Pipe.MTE1
        case Space.L0A | Space.L0B | Space.BIAS:
            return Pipe.MTE1, Pipe.M
        case Space.L0C:
            return Pipe.M, (Pipe.FIX if "l0c_gm" in core.soc.paths else Pipe.V)
        case Space.FIXPIPE:
            return Pipe.MTE1, Pipe.FIX
    if position is TPosition.VECCALC:
        return None
    return (Pipe.MTE2, Pipe.V) if position is TPosition.VECIN else (Pipe.V, Pipe.MTE3)


def home(src: TPosition, dst: TPosition) -> TPosition:
    """Where the buffers of a queue between two positions lie."""
    if dst in _IN_L1:
        return dst
    return src if dst is TPosition.GM or src in (TPosition.CO1, TPosition.VECIN) else dst


class Queue:
    """Without a `depth` it is a TBuf, which has no flags."""

    def __init__(self, core: Core, src: TPosition, dst: TPosition, depth: int | None):
        self.position = home(src, dst)
        self.space = local_space(self.position, core)
        self.depth = depth or 0
        self.buffers: list[Buffer] = []
        self.waiting: deque[tuple[Buffer, Flag | None]] = deque()
        self._core = core
        self._ids = core.state(EventIds)
        # insert_sync deletes enque and deque, and orders all accesses itself.
        self._erased = core.launch.kernel.insert_sync and self.space is Space.UB
        self._stages = None if depth is None or self._erased else stages(src, dst, core)
        self._next = 0
        self.by_hand: list[Reservation | None] = []  # buffers that the kernel places one by one

    def place(self, places: Iterable[Reservation]) -> None:
        self.clear()
        self.buffers = [Buffer(self, each.address, each.size_bytes) for each in places]
        if self._stages is None:
            return
        for buffer in self.buffers:
            if self.space is Space.UB and self._core.soc.arch in _WITH_MUTEXES:
                buffer.mutex = self._ids.take_mutex()
            elif self.depth == 0:
                for src, dst in (self._stages, self._stages[::-1]):
                    buffer.own_flags[src, dst] = Flag(src, dst, self._ids.take(src, dst))

    def clear(self) -> None:
        """Wait for pending frees, and give back the buffers and their ids."""
        self.free_all_events()
        for buffer in self.buffers:
            for flag in buffer.own_flags.values():
                self._ids.release(*flag)
            if buffer.mutex is not None:
                self._ids.release_mutex(buffer.mutex)
        self.buffers, self._next = [], 0
        self.waiting.clear()

    def require_buffers(self, complaint: str) -> None:
        if self.buffers:
            return
        if None in self.by_hand:
            complaint = f"buffer {self.by_hand.index(None)} has no memory: call init_buf_handle"
        raise KernelError(Kind.USAGE, complaint)

    def allocate(self) -> Buffer:
        self.require_buffers("the queue has no buffers: call pipe.init_buffer first")
        for _ in self.buffers:
            buffer = self.buffers[self._next]
            self._next = (self._next + 1) % len(self.buffers)
            if not buffer.in_use:
                buffer.in_use = True
                self._settle(buffer)
                return buffer
        raise KernelError(
            Kind.DEADLOCK,
            f"alloc_tensor finds all {len(self.buffers)} buffers of the queue taken, so the device "
            "would wait for ever. A free_tensor is missing, or init_buffer needs more buffers",
        )

    def enqueue(self, buffer: Buffer | None, pipes: tuple[Pipe, Pipe] | None = None) -> None:
        buffer = self._own(buffer, "enque")
        if self._erased:
            return
        if len(self.waiting) >= (self.depth or len(self.buffers)):
            message = (
                f"enque on a full queue of depth {self.depth}: the device would lose a tensor. "
                "Deque first, or give the queue more depth"
            )
            self._core.launch.warnings.add(Kind.QUEUE, message)
        pipes = pipes or self._stages
        self.waiting.append((buffer, self._set(buffer, *pipes) if pipes else None))

    def dequeue(self, wanted: Buffer | None = None) -> Buffer:
        """The oldest buffer. An in-place call names the one that it wants."""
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
        if self.waiting and any(queued is buffer for queued, _ in self.waiting):
            message = (
                "free_tensor of a tensor that is still in the queue: a later deque would give a "
                "buffer that is in other use. Deque it first"
            )
            self._core.launch.warnings.add(Kind.QUEUE, message)
        buffer.in_use = False
        if self._stages:
            buffer.freed = self._set(buffer, self._stages[1], self._stages[0])

    def free_all_events(self) -> None:
        for buffer in self.buffers:
            self._settle(buffer)

    def _own(self, buffer: Buffer | None, call: str) -> Buffer:
        if buffer is None or buffer.queue is not self:
            raise KernelError(Kind.USAGE, f"{call} got a tensor that is not from this queue")
        if not buffer.in_use:
            raise KernelError(Kind.USAGE, f"{call} got a tensor that has already been freed")
        return buffer

    def _settle(self, buffer: Buffer) -> None:
        self._wait(buffer, buffer.freed)
        buffer.freed = None

    def _set(self, buffer: Buffer, src: Pipe, dst: Pipe) -> Flag:
        flag = buffer.own_flags.get((src, dst))
        flag = flag or Flag(src, dst, buffer.mutex or self._ids.take(src, dst))
        self._core.issue(SetFlag(flag))
        return flag

    def _wait(self, buffer: Buffer, flag: Flag | None) -> None:
        if flag is not None:
            self._core.issue(WaitFlag(flag))
            if flag not in buffer.own_flags.values():
                self._ids.release(*flag)


class Lender:
    """What a TPipe and a TBufPool have in common: they give memory to queues and to pools."""

    def __init__(self, core: Core, name: str, most_buffers: int):
        self._core = core
        self._name = name
        self._most_buffers = most_buffers
        self._buffer_count = 0
        self._queues: list[Queue] = []
        self._pools: list[Pool] = []

    def init_buffer(self, queue: Queue, count: int, size_bytes: int) -> None:
        if count < 1 or size_bytes < 1:
            raise KernelError(
                Kind.USAGE,
                f"init_buffer needs at least one buffer of at least one byte, "
                f"not {count} of {size_bytes}",
            )
        self._count_buffers(count)
        size_bytes = round_up(size_bytes, BLOCK_BYTES)
        label = f"{queue.position.name}, {count} x {size_bytes} bytes, line {self._core.site.line}"
        address = self._reserve(queue.space, count * size_bytes, label)
        queue.place(Reservation(address + i * size_bytes, size_bytes, label) for i in range(count))
        self._queues.append(queue)

    def init_pool(self, pool: "Pool", size_bytes: int, shared: "Pool | None") -> None:
        """A pool that shares another starts at the same address, and takes no more memory."""
        if size_bytes < 1:
            raise KernelError(Kind.USAGE, f"a pool needs at least one byte, not {size_bytes}")
        size_bytes = round_up(size_bytes, BLOCK_BYTES)
        if shared is None:
            label = f"a pool of {size_bytes} bytes, line {self._core.site.line}"
            address = self._reserve(pool.space, size_bytes, label)
        else:
            address, room, _ = shared.extent(pool.space)
            if size_bytes > room:
                message = f"a pool of {size_bytes} bytes cannot share one of {room}"
                raise KernelError(Kind.CAPACITY, message)
        pool.reset()
        pool.memory = Reservation(address, size_bytes, "")
        self._pools.append(pool)

    def reset(self) -> None:
        """Wait for all pending frees, and take back every buffer."""
        for queue in self._queues:
            queue.clear()
        for pool in self._pools:
            pool.reset()
        self._queues, self._pools, self._buffer_count = [], [], 0

    def _count_buffers(self, more: int) -> None:
        self._buffer_count += more
        if self._buffer_count > self._most_buffers:
            message = f"{self._name} holds at most {self._most_buffers} buffers"
            raise KernelError(Kind.CAPACITY, message)

    def _reserve(self, space: Space, size_bytes: int, label: str) -> int:
        raise NotImplementedError


class Pool(Lender):
    """A piece of a memory with a bump pointer of its own."""

    def __init__(self, core: Core, position: TPosition, most_buffers: int):
        super().__init__(core, f"a TBufPool with buf_id_size {most_buffers}", most_buffers)
        self.space = local_space(position, core)
        self.memory: Reservation | None = None
        self._taken: list[Reservation] = []

    def extent(self, space: Space) -> Reservation:
        if self.memory is None:
            raise KernelError(Kind.USAGE, "the pool has no memory yet: call init_buf_pool first")
        if space is not self.space:
            message = f"a pool in {self.space.name} cannot hold a buffer of {space.name}"
            raise KernelError(Kind.USAGE, message)
        return self.memory

    def place_buffer(self, queue: Queue, number: int, address: int, size_bytes: int) -> None:
        """One buffer at an address of the kernel's choice. The queue works once it has them all."""
        if not 0 <= number < len(queue.by_hand) or size_bytes < 1:
            raise KernelError(
                Kind.USAGE,
                f"init_buf_handle takes one of the {len(queue.by_hand)} buffers that "
                f"init_start_buf_handle announced, and at least one byte; not buffer {number} of "
                f"{size_bytes} bytes",
            )
        memory = self.extent(queue.space)
        place = Reservation(address, round_up(size_bytes, BLOCK_BYTES), "")
        if place.address < memory.address or place.end > memory.end:
            raise KernelError(
                Kind.CAPACITY,
                f"a buffer from byte {place.address} to {place.end} leaves its pool, which lies "
                f"from {memory.address} to {memory.end}",
            )
        self._count_buffers(queue.by_hand[number] is None)
        queue.by_hand[number] = place
        if all(queue.by_hand):
            queue.place(filter(None, queue.by_hand))
            self._queues.append(queue)

    def reset(self) -> None:
        super().reset()
        self._taken.clear()

    def _reserve(self, space: Space, size_bytes: int, label: str) -> int:
        memory = self.extent(space)
        address = self._taken[-1].end if self._taken else memory.address
        self._taken.append(Reservation(address, size_bytes, label))
        if address + size_bytes > memory.end:
            raise KernelError(
                Kind.CAPACITY,
                f"the buffers need {address + size_bytes - memory.address} bytes of a pool that "
                f"has {memory.size_bytes}{memory_map(self._taken)}",
            )
        return address


class Pipeline(Lender):
    """The state behind a core's TPipe."""

    def __init__(self, core: Core):
        super().__init__(core, "a TPipe", MAX_BUFFERS)
        self._automatic: dict[Hashable, Buffer] = {}
        core.at_exit(self.destroy)

    def automatic(self, site: Hashable, size_bytes: int) -> Buffer:
        """The one UB buffer of a place in the kernel's code, however often that is run."""
        if site not in self._automatic or self._automatic[site].size_bytes < size_bytes:
            queue = Queue(self._core, TPosition.VECCALC, TPosition.VECCALC, None)
            self.init_buffer(queue, 1, size_bytes)
            self._automatic[site] = queue.buffers[0]
        return self._automatic[site]

    def reset(self) -> None:
        super().reset()
        self._automatic.clear()
        self._core.state(Arena).rewind()

    def destroy(self) -> None:
        self.reset()
        self._core.issue(Barrier())

    def _reserve(self, space: Space, size_bytes: int, label: str) -> int:
        return self._core.state(Arena).reserve(space, size_bytes, label)
