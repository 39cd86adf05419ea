"""What gives queues their memory: a TPipe, or a TBufPool that has a piece of a TPipe's."""

from ascendsim.api.fields import field, forbidden
from ascendsim.api.memory.buffers import Reservation, TPosition, local_space, memory_map
from ascendsim.api.memory.queues import Queue
from ascendsim.api.signature import Int
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES, Space
from ascendsim.numerics.integers import round_up

_MOST_IN_A_POOL = 16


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

    @property
    def has_buffers(self) -> bool:
        return bool(self._queues or self._pools)

    @property
    def has_tbufs(self) -> bool:
        return any(queue.is_tbuf for queue in self._queues)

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
        if most_buffers > _MOST_IN_A_POOL:
            forbidden(core, f"buf_id_size must be at most {_MOST_IN_A_POOL}, not {most_buffers}")
        if self.space not in (Space.UB, Space.L1):
            forbidden(core, f"a TBufPool must lie in the UB or in L1, not in {self.space.name}")
        self.memory: Reservation | None = None
        self._taken: list[Reservation] = []

    def extent(self, space: Space) -> Reservation:
        if self.memory is None:
            raise KernelError(Kind.USAGE, "the pool has no memory yet: call init_buf_pool first")
        if space is not self.space:
            message = f"a pool in {self.space.name} cannot hold a buffer of {space.name}"
            raise KernelError(Kind.USAGE, message)
        return self.memory

    def place_buffer(self, queue: Queue, index: Int, cur_pool_addr: Int, length: Int) -> None:
        """One buffer at an address of the kernel's choice. The queue works once it has them all."""
        given = {"index": index, "cur_pool_addr": cur_pool_addr, "len": length}
        number, address, size_bytes = (field(*each, 2**32 - 1) for each in given.items())
        if number >= len(queue.by_hand) or size_bytes < 1:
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
                f"a buffer from byte {place.address} to {place.end} does not fit in its pool, "
                f"which lies from {memory.address} to {memory.end}",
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
