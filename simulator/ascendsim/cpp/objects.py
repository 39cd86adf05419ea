"""The calls of tensor.h and queues.h whose objects C++ holds in another form than `api` does."""

from typing import TypeAlias

from ascendsim.api.memory.buffers import TPosition
from ascendsim.api.memory.pools import Pool
from ascendsim.api.memory.queues import Buffer, Queue
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind

_Address: TypeAlias = tuple[int, int, Buffer, int]  # the fields of a TBuffAddr


def new_queue(core: Core, src: TPosition, dst: TPosition, depth: int) -> Queue:
    return Queue(core, src, dst, None if depth == -1 else depth)


def alloc_tensor(queue: Queue | None, in_place: bool = False) -> _Address:
    return _address(_opened(queue).allocate(in_place))


def enque(queue: Queue | None, buffer: Buffer | None, *ends: TPosition) -> None:
    _opened(queue).enqueue(buffer, (ends[0], ends[1]) if ends else None)


def deque(queue: Queue | None, wanted: Buffer | None = None, in_place: bool = False) -> _Address:
    return _address(_opened(queue).dequeue(wanted, in_place))


def free_tensor(queue: Queue | None, buffer: Buffer | None) -> None:
    _opened(queue).free(buffer)


def get(queue: Queue | None, offset: int) -> _Address:
    return _address(_opened(queue).only_buffer(offset))


def pool_address(pool: Pool) -> int:
    return pool.extent(pool.space).address


def set_user_tag(buffer: Buffer | None, tag: int) -> None:
    _from_queue(buffer).user_tag = tag


def get_user_tag(buffer: Buffer | None) -> int:
    return _from_queue(buffer).user_tag


def save(data: memoryview) -> bytes:
    return bytes(data)


def restore(saved: bytes, into: memoryview) -> None:
    into[:] = saved


def _opened(queue: Queue | None) -> Queue:
    if queue is None:
        raise KernelError(Kind.USAGE, "the queue or TBuf has no memory yet: call init_buffer first")
    return queue


def _from_queue(buffer: Buffer | None) -> Buffer:
    if buffer is None:
        raise KernelError(Kind.USAGE, "only a tensor from a queue or a TBuf has a user tag")
    return buffer


def _address(buffer: Buffer) -> _Address:
    return buffer.size_bytes, buffer.address, buffer, buffer.queue.position
