"""TPipe, queues, buffers and pools."""

from collections.abc import Iterable
from operator import index
from typing import Any, overload

from ascendsim.api.memory import pipe
from ascendsim.api.memory.buffers import local_space
from ascendsim.api.memory.pools import Lender, Pool
from ascendsim.api.memory.queues import Buffer, Queue
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.core.enums import HardEvent, TPosition, member
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.asc.memoised import Argument, memoised
from ascendsim.asc.missing import ApiObject
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import BIT, INT32, UINT8, DataType

__all__ = ["TBuf", "TBufPool", "TPipe", "TQue", "TQueBind", "get_tpipe_ptr"]


class TQueBind(ApiObject, Argument):
    """`alloc_tensor` and `deque` return a tensor of a type, or else work in place on a tensor."""

    def __init__(
        self,
        src: TPosition = TPosition.VECIN,
        dst: TPosition = TPosition.VECIN,
        depth: Int = 0,
        mask: Int = 0,
    ):
        src, dst = (member(end, TPosition, "the position") for end in (src, dst))
        self._open(src, dst, index(depth))

    def _open(self, src: TPosition, dst: TPosition, depth: int | None) -> None:
        core = current_core()
        self._queue = Queue(core, src, dst, depth)
        self.memo_key = core.pieces.name_of(self._queue)

    @property
    def queue(self) -> Queue:
        current_core()
        return self._queue

    @overload
    def alloc_tensor(self, dtype: DataType) -> LocalTensor: ...
    @overload
    def alloc_tensor(self, dtype: LocalTensor = ..., *, tensor: LocalTensor = ...) -> None: ...
    @memoised
    def alloc_tensor(self, dtype: Any = None, *, tensor: LocalTensor | None = None) -> Any:
        target = tensor or dtype
        return _tensor_over(self.queue.allocate(isinstance(target, LocalTensor)), target)

    @memoised
    def enque(
        self,
        tensor: LocalTensor,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
    ) -> None:
        ends = None
        if src_user_pos is not None and dst_user_pos is not None:
            ends = src_user_pos, dst_user_pos
        self.queue.enqueue(_buffer_of(tensor), ends)

    @overload
    def deque(
        self, dtype: DataType, src_user_pos: TPosition = ..., dst_user_pos: TPosition = ...
    ) -> LocalTensor: ...
    @overload
    def deque(self, dtype: LocalTensor = ..., *, tensor: LocalTensor = ...) -> None: ...
    @memoised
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
        in_place = isinstance(target, LocalTensor)
        return _tensor_over(self.queue.dequeue(_buffer_of(target), in_place), target)

    @memoised
    def free_tensor(self, tensor: LocalTensor) -> None:
        self.queue.free(_buffer_of(tensor))

    def free_all_event(self) -> None:
        self.queue.free_all_events()

    def init_start_buf_handle(self, start_buf_handle: object, num: Int, len: Int) -> None:
        """Announce `num` buffers for `init_buf_handle`.

        A handle tells a device where to keep its record of a buffer, so any value will do here.
        """
        self.queue.announce(num)

    def init_buf_handle(
        self, buf_pool: "TBufPool", index: Int, buf_handle: object, cur_pool_addr: Int, len: Int
    ) -> None:
        """Put buffer `index` at a byte address of the local memory, inside the pool."""
        if not isinstance(buf_pool, TBufPool):
            message = f"buf_pool must be a TBufPool, not {type(buf_pool).__name__}"
            raise KernelError(Kind.USAGE, message)
        buf_pool.pool.place_buffer(self.queue, index, cur_pool_addr, len)

    def get_tensor_count_in_que(self) -> Scalar:
        return Scalar(self.queue.count(), INT32)

    def has_tensor_in_que(self) -> Scalar:
        return self.get_tensor_count_in_que().cast(BIT)

    def vacant_in_que(self) -> Scalar:
        return Scalar(int(self.queue.is_vacant()), BIT)

    def has_idle_buffer(self) -> Scalar:
        return Scalar(int(self.queue.has_idle_buffer()), BIT)


class TQue(TQueBind):
    def __init__(self, pos: TPosition = TPosition.VECIN, depth: Int = 1, mask: Int = 0):
        super().__init__(pos, pos, depth)


class TBuf(TQueBind):
    """One buffer, with no flags."""

    def __init__(self, pos: TPosition = TPosition.VECCALC):
        pos = member(pos, TPosition, "pos")
        self._open(pos, pos, None)

    @memoised
    def get(
        self, dtype: DataType, len: Int | None = None, shape: Iterable[Int] | None = None
    ) -> LocalTensor:
        tensor = LocalTensor.over(self.queue.only_buffer(), dtype)
        if len:
            tensor.set_size(len)
        if shape is not None:
            tensor.shape = tuple(map(index, shape))
        return tensor

    @memoised
    def get_with_offset(self, size: Int, buf_offset: Int, dtype: DataType) -> LocalTensor:
        """`size` is in elements and `buf_offset` in bytes."""
        whole = LocalTensor.over(self.queue.only_buffer(index(buf_offset)), UINT8)
        tensor = whole[buf_offset].reinterpret_cast(dtype)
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
        current_core()
        self._lender.init_pool(buf_pool.pool, index(len), share_buf.pool if share_buf else None)

    def reset(self) -> None:
        current_core()
        self._lender.reset()


class TBufPool(_Lending):
    """A piece of a TPipe's memory, for at most `buf_id_size` buffers."""

    def __init__(self, pos: TPosition = TPosition.VECCALC, buf_id_size: Int = 4):
        self._lender = self.pool = Pool(current_core(), pos, index(buf_id_size))


class TPipe(_Lending, Argument):
    """A handle on the core's one allocator and its event ids."""

    memo_key = None

    def __init__(self) -> None:
        self._lender = pipe.open_pipe(current_core())

    def reset(self) -> None:
        """Take back all buffers, restore the normal mask, and switch atomics off."""
        pipe.reset_pipe(current_core())

    init = reset

    def destroy(self) -> None:
        current_core().state(pipe.Pipeline).destroy()

    def get_base_addr(self, logic_pos: TPosition) -> Scalar:
        """Every local memory starts at 0."""
        local_space(logic_pos, current_core())
        return Scalar(0, INT32)

    @memoised
    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(pipe.alloc_event_id(current_core(), member(event, HardEvent, "event")), INT32)

    @memoised
    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(pipe.fetch_event_id(current_core(), member(event, HardEvent, "event")), INT32)

    @memoised
    def release_event_id(self, id: Int, event: HardEvent = HardEvent.V_S) -> None:
        pipe.release_event_id(current_core(), member(event, HardEvent, "event"), index(id))


def get_tpipe_ptr() -> TPipe:
    handle = object.__new__(TPipe)
    handle._lender = current_core().state(pipe.Pipeline)
    return handle


def _tensor_over(buffer: Buffer, target: DataType | LocalTensor) -> LocalTensor | None:
    if not isinstance(target, LocalTensor):
        return LocalTensor.over(buffer, target)
    target.bind(buffer, target.dtype)
    return None


def _buffer_of(tensor: object) -> Buffer | None:
    return tensor.buffer if isinstance(tensor, LocalTensor) else None
