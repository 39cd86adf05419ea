"""Queues of buffers, lowered to flags.

No queue call blocks the program: all bookkeeping happens at issue. The flags depend on the
queue's position alone, not on what touched the buffer.
"""

from collections import deque
from dataclasses import dataclass

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Flag, Pipe
from ascendsim.isa.operands import BLOCK_BYTES, Space
from ascendsim.isa.sync import Barrier, SetFlag, WaitFlag
from ascendsim.numerics.integers import round_up
from ascendsim.runtime.buffers import Arena, EventIds, TPosition, local_space
from ascendsim.runtime.core import Core
from ascendsim.source import caller

MAX_BUFFERS = 64


@dataclass(eq=False, slots=True)
class Buffer:
    queue: "Queue"
    address: int
    size_bytes: int
    in_use: bool = False
    freed: Flag | None = None  # set by free_tensor, and not yet waited for


def stages(src: TPosition, dst: TPosition, core: Core) -> tuple[Pipe, Pipe] | None:
    """The pipe that fills a buffer on its way from `src` to `dst`, and the pipe that uses it."""
    if (src, dst) == (TPosition.VECIN, TPosition.VECOUT):
        return Pipe.MTE2, Pipe.MTE3
    position = home(src, dst)
    match local_space(position, core):
        case Space.L1:
            return (Pipe.MTE3 if src is TPosition.VECOUT else Pipe.MTE2), Pipe.MTE1
        case Space.L0A | Space.L0B | Space.BIAS:
            return Pipe.MTE1, Pipe.M
        case Space.L0C:
            return Pipe.M, (Pipe.FIX if "l0c_gm" in core.soc.paths else Pipe.V)
    if position is TPosition.VECCALC:
        return None
    return (Pipe.MTE2, Pipe.V) if position is TPosition.VECIN else (Pipe.V, Pipe.MTE3)


def home(src: TPosition, dst: TPosition) -> TPosition:
    """Where the buffers of a queue between two positions lie."""
    return src if dst is TPosition.GM or src in (TPosition.CO1, TPosition.VECIN) else dst


class Queue:
    def __init__(self, core: Core, src: TPosition, dst: TPosition, depth: int):
        self.position = home(src, dst)
        self.space = local_space(self.position, core)
        self.depth = depth
        self.buffers: list[Buffer] = []
        self.waiting: deque[tuple[Buffer, Flag | None]] = deque()
        self._core = core
        self._stages = stages(src, dst, core)
        self._next = 0

    def place(self, address: int, count: int, size_bytes: int) -> None:
        self.buffers = [Buffer(self, address + i * size_bytes, size_bytes) for i in range(count)]
        self.waiting.clear()
        self._next = 0

    def allocate(self) -> Buffer:
        if not self.buffers:
            raise KernelError(Kind.USAGE, "the queue has no buffers: call pipe.init_buffer first")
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
        if len(self.waiting) >= max(self.depth, 1):
            message = (
                f"enque on a full queue of depth {self.depth}: the device would lose a tensor. "
                "Deque first, or give the queue more depth"
            )
            self._core.launch.warnings.add(Kind.QUEUE, message)
        pipes = pipes or self._stages
        self.waiting.append((buffer, self._set(*pipes) if pipes else None))

    def dequeue(self) -> Buffer:
        if not self.waiting:
            raise KernelError(Kind.USAGE, "deque on an empty queue: an enque is missing")
        buffer, flag = self.waiting.popleft()
        self._wait(flag)
        return buffer

    def free(self, buffer: Buffer | None) -> None:
        buffer = self._own(buffer, "free_tensor")
        buffer.in_use = False
        if self._stages:
            buffer.freed = self._set(*reversed(self._stages))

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
        self._wait(buffer.freed)
        buffer.freed = None

    def _set(self, src: Pipe, dst: Pipe) -> Flag:
        flag = Flag(src, dst, self._core.state(EventIds).take(src, dst))
        self._core.issue(SetFlag(flag))
        return flag

    def _wait(self, flag: Flag | None) -> None:
        if flag is not None:
            self._core.issue(WaitFlag(flag))
            self._core.state(EventIds).release(*flag)


class Pipeline:
    """The state behind a core's TPipe: which queues have buffers."""

    def __init__(self, core: Core):
        self._core = core
        self._queues: list[Queue] = []
        core.at_exit(self.destroy)

    def init_buffer(self, queue: Queue, count: int, size_bytes: int) -> None:
        if count < 1 or size_bytes < 1:
            raise KernelError(
                Kind.USAGE,
                f"init_buffer needs at least one buffer of at least one byte, "
                f"not {count} of {size_bytes}",
            )
        if count + sum(len(other.buffers) for other in self._queues) > MAX_BUFFERS:
            raise KernelError(Kind.CAPACITY, f"a TPipe holds at most {MAX_BUFFERS} buffers")
        size_bytes = round_up(size_bytes, BLOCK_BYTES)
        label = f"{queue.position.name}, {count} x {size_bytes} bytes, line {caller().line}"
        address = self._core.state(Arena).reserve(queue.space, count * size_bytes, label)
        queue.place(address, count, size_bytes)
        self._queues.append(queue)

    def reset(self) -> None:
        """Wait for all pending frees, and take back every buffer."""
        for queue in self._queues:
            queue.free_all_events()
            queue.place(0, 0, 0)
        self._queues.clear()
        self._core.state(Arena).rewind()

    def destroy(self) -> None:
        self.reset()
        self._core.issue(Barrier())
