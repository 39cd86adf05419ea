"""TPipe, queues, buffers and pools."""

from collections.abc import Iterable
from operator import index
from typing import Any, overload

from ascendsim.api.memory.buffers import EventIds, local_space
from ascendsim.api.memory.queues import Buffer, Lender, Pipeline, Pool, Queue, stages
from ascendsim.api.sync.flags import pipes_of
from ascendsim.api.vector.registers import Registers
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.basic.call_forms import of_type
from ascendsim.asc.language.basic.fields import field
from ascendsim.asc.language.core.enums import HardEvent, TPosition, member
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.asc.missing import ApiObject
from ascendsim.core.core import Core
from ascendsim.core.registers.atomics import AtomicMode
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import BLOCK_BYTES
from ascendsim.numerics.dtypes import BIT, INT32, UINT8, DataType

__all__ = ["TBuf", "TBufPool", "TPipe", "TQue", "TQueBind", "get_tpipe_ptr"]


class TQueBind(ApiObject):
    """`alloc_tensor` and `deque` return a tensor of a type, or else work in place on a tensor."""

    def __init__(
        self,
        src: TPosition = TPosition.VECIN,
        dst: TPosition = TPosition.VECIN,
        depth: Int = 0,
        mask: Int = 0,
    ):
        if index(depth) < 0:
            raise KernelError(Kind.USAGE, f"a queue's depth is at least 0, not {depth}")
        src, dst = (member(end, TPosition, "the position") for end in (src, dst))
        self.queue = Queue(current_core(), src, dst, index(depth))

    @overload
    def alloc_tensor(self, dtype: DataType) -> LocalTensor: ...
    @overload
    def alloc_tensor(self, dtype: LocalTensor = ..., *, tensor: LocalTensor = ...) -> None: ...
    def alloc_tensor(self, dtype: Any = None, *, tensor: LocalTensor | None = None) -> Any:
        return _tensor_over(self.queue.allocate(), tensor or dtype)

    def enque(
        self,
        tensor: LocalTensor,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
    ) -> None:
        pipes = None
        if src_user_pos is not None and dst_user_pos is not None:
            pipes = stages(src_user_pos, dst_user_pos, current_core())
        self.queue.enqueue(_buffer_of(tensor), pipes)

    @overload
    def deque(
        self, dtype: DataType, src_user_pos: TPosition = ..., dst_user_pos: TPosition = ...
    ) -> LocalTensor: ...
    @overload
    def deque(self, dtype: LocalTensor = ..., *, tensor: LocalTensor = ...) -> None: ...
    def deque(
        self,
        dtype: Any = None,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
        *,
        tensor: LocalTensor | None = None,
    ) -> Any:
        """It waits for the flag that the matching `enque` set, whatever the positions."""
        target = tensor or dtype
        wanted = _buffer_of(target) if self.queue.depth == 0 else None
        return _tensor_over(self.queue.dequeue(wanted), target)

    def free_tensor(self, tensor: LocalTensor) -> None:
        self.queue.free(_buffer_of(tensor))

    def free_all_event(self) -> None:
        self.queue.free_all_events()

    def init_start_buf_handle(self, start_buf_handle: object, num: Int, len: Int) -> None:
        """Announce `num` buffers for `init_buf_handle`.

        A handle tells a device where to keep its record of a buffer, so any value will do here.
        """
        count = field("num", num, 255)
        if not count or (count > 1 and isinstance(self, TBuf)):
            message = f"a queue has at least one buffer and a TBuf exactly one, not {count}"
            raise KernelError(Kind.USAGE, message)
        self.queue.clear()
        self.queue.by_hand = [None] * count

    def init_buf_handle(
        self, buf_pool: "TBufPool", index: Int, buf_handle: object, cur_pool_addr: Int, len: Int
    ) -> None:
        """Put buffer `index` at a byte address of the local memory, inside the pool."""
        numbers = {"index": index, "cur_pool_addr": cur_pool_addr, "len": len}
        pool = of_type(buf_pool, TBufPool, "buf_pool").pool
        pool.place_buffer(self.queue, *(field(*each, 2**32 - 1) for each in numbers.items()))

    def get_tensor_count_in_que(self) -> Scalar:
        return Scalar(len(self.queue.waiting), INT32)

    def has_tensor_in_que(self) -> Scalar:
        return self.get_tensor_count_in_que().cast(BIT)

    def vacant_in_que(self) -> Scalar:
        return Scalar(int(len(self.queue.waiting) < self.queue.depth), BIT)

    def has_idle_buffer(self) -> Scalar:
        return Scalar(int(any(not buffer.in_use for buffer in self.queue.buffers)), BIT)


class TQue(TQueBind):
    def __init__(self, pos: TPosition = TPosition.VECIN, depth: Int = 1, mask: Int = 0):
        super().__init__(pos, pos, depth)


class TBuf(TQueBind):
    """One buffer, with no flags."""

    def __init__(self, pos: TPosition = TPosition.VECCALC):
        pos = member(pos, TPosition, "pos")
        self.queue = Queue(current_core(), pos, pos, None)

    def get(
        self, dtype: DataType, len: Int | None = None, shape: Iterable[Int] | None = None
    ) -> LocalTensor:
        self.queue.require_buffers("the TBuf has no memory yet: call pipe.init_buffer first")
        tensor = LocalTensor.over(self.queue.buffers[0], dtype)
        if len:
            tensor.set_size(len)
        if shape is not None:
            tensor.shape = tuple(map(index, shape))
        return tensor

    def get_with_offset(self, size: Int, buf_offset: Int, dtype: DataType) -> LocalTensor:
        """`size` is in elements and `buf_offset` in bytes."""
        if index(buf_offset) % BLOCK_BYTES:
            message = f"buf_offset = {buf_offset} is not a multiple of {BLOCK_BYTES}"
            raise KernelError(Kind.ALIGNMENT, message)
        tensor = self.get(UINT8)[buf_offset].reinterpret_cast(dtype)
        tensor.set_size(size)
        return tensor


class _Lending(ApiObject):
    _lender: Lender

    def init_buffer(
        self,
        que: TQueBind | None = None,
        num: Int | None = None,
        len: Int | None = None,
        *,
        buf: TBuf | None = None,
    ) -> None:
        """`num` buffers of `len` bytes for a queue. A TBuf takes its size under either name."""
        target = que or buf
        sizes = [index(size) for size in (num, len) if size is not None]
        match target, sizes:
            case TBuf(), [size] | [1, size]:
                self._lender.init_buffer(target.queue, 1, size)
            case TQueBind(), [count, size] if not isinstance(target, TBuf):
                self._lender.init_buffer(target.queue, count, size)
            case _:
                raise KernelError(Kind.USAGE, "init_buffer takes (que, num, len) or (buf, len)")

    def init_buf_pool(
        self, buf_pool: "TBufPool", len: Int = 0, share_buf: "TBufPool | None" = None
    ) -> None:
        if not (isinstance(buf_pool, TBufPool) and isinstance(share_buf, TBufPool | None)):
            raise KernelError(Kind.USAGE, "init_buf_pool takes (pool, len) or (pool, len, pool)")
        self._lender.init_pool(buf_pool.pool, index(len), share_buf.pool if share_buf else None)

    def reset(self) -> None:
        self._lender.reset()


class TBufPool(_Lending):
    """A piece of a TPipe's memory, for at most `buf_id_size` buffers."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: Int = 4):
        self._lender = self.pool = Pool(current_core(), pos, index(buf_id_size))


class TPipe(_Lending):
    """A handle on the core's one allocator and its event ids."""

    def __init__(self) -> None:
        self._attach()
        self._restore_modes()

    def _attach(self) -> None:
        self._lender = self._pipeline = self._core.state(Pipeline)

    @property
    def _core(self) -> Core:
        return current_core()

    def _restore_modes(self) -> None:
        self._core.state(Registers).reset()
        self._core.state(AtomicMode).current = None

    def reset(self) -> None:
        """Take back all buffers, restore the normal mask, and switch atomics off."""
        self._pipeline.reset()
        self._restore_modes()

    init = reset

    def destroy(self) -> None:
        self._pipeline.destroy()

    def get_base_addr(self, logic_pos: TPosition) -> Scalar:
        """Every local memory starts at 0."""
        local_space(logic_pos, self._core)
        return Scalar(0, INT32)

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(
            self._core.state(EventIds).take(*pipes_of(member(event, HardEvent, "event"))), INT32
        )

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(
            self._core.state(EventIds).lowest_free(*pipes_of(member(event, HardEvent, "event"))),
            INT32,
        )

    def release_event_id(self, id: Int, event: HardEvent = HardEvent.V_S) -> None:
        self._core.state(EventIds).release(*pipes_of(member(event, HardEvent, "event")), index(id))


def get_tpipe_ptr() -> TPipe:
    pipe = object.__new__(TPipe)
    pipe._attach()
    return pipe


def _tensor_over(buffer: Buffer, target: DataType | LocalTensor) -> LocalTensor | None:
    if not isinstance(target, LocalTensor):
        return LocalTensor.over(buffer, target)
    target.bind(buffer, target.dtype)
    return None


def _buffer_of(tensor: object) -> Buffer | None:
    return tensor.buffer if isinstance(tensor, LocalTensor) else None
