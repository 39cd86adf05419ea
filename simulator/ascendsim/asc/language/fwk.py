"""TPipe, queues and buffers."""

from operator import index

from ascendsim.asc.language.basic.sync import pipes_of
from ascendsim.asc.language.core.enums import HardEvent, TPosition
from ascendsim.asc.language.core.scalar import Int, Scalar
from ascendsim.asc.language.core.tensor import LocalTensor
from ascendsim.asc.missing import ApiObject
from ascendsim.errors import KernelError, Kind
from ascendsim.numerics.dtypes import BIT, INT32, DataType
from ascendsim.runtime.buffers import EventIds
from ascendsim.runtime.core import current_core
from ascendsim.runtime.queues import Buffer, Pipeline, Queue, stages

__all__ = ["TBuf", "TPipe", "TQue", "TQueBind", "get_tpipe_ptr"]


class TQueBind(ApiObject):
    def __init__(
        self,
        src: TPosition = TPosition.VECIN,
        dst: TPosition = TPosition.VECIN,
        depth: Int = 0,
        mask: Int = 0,
    ):
        self.queue = Queue(current_core(), TPosition(src), TPosition(dst), index(depth))

    def alloc_tensor(self, dtype: DataType) -> LocalTensor:
        return LocalTensor.over(self.queue.allocate(), _data_type(dtype))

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

    def deque(
        self,
        dtype: DataType,
        src_user_pos: TPosition | None = None,
        dst_user_pos: TPosition | None = None,
    ) -> LocalTensor:
        return LocalTensor.over(self.queue.dequeue(), _data_type(dtype))

    def free_tensor(self, tensor: LocalTensor) -> None:
        self.queue.free(_buffer_of(tensor))

    def free_all_event(self) -> None:
        self.queue.free_all_events()

    def get_tensor_count_in_que(self) -> Scalar:
        return Scalar(len(self.queue.waiting), INT32)

    def has_tensor_in_que(self) -> Scalar:
        return self.get_tensor_count_in_que().cast(BIT)

    def vacant_in_que(self) -> Scalar:
        return Scalar(int(len(self.queue.waiting) < self.queue.depth), BIT)

    def has_idle_buffer(self) -> Scalar:
        return Scalar(int(any(not buffer.in_use for buffer in self.queue.buffers)), BIT)


class TQue(TQueBind):
    def __init__(self, pos: TPosition = TPosition.VECIN, depth: Int = 1):
        super().__init__(pos, pos, depth)


class TBuf(TQueBind):
    """One buffer, with no flags."""

    def __init__(self, pos: TPosition = TPosition.VECCALC):
        super().__init__(pos, pos)

    def get(self, dtype: DataType, len: Int | None = None, shape: object = None) -> LocalTensor:
        if not self.queue.buffers:
            raise KernelError(Kind.USAGE, "the TBuf has no memory yet: call pipe.init_buffer first")
        tensor = LocalTensor.over(self.queue.buffers[0], dtype)
        if len is not None:
            tensor.set_size(len)
        return tensor

    def get_with_offset(self, size: Int, buf_offset: Int, dtype: DataType) -> LocalTensor:
        """`size` is in elements and `buf_offset` in bytes."""
        tensor = self.get(DataType("uint8"))[buf_offset].reinterpret_cast(dtype)
        tensor.set_size(size)
        return tensor


class TPipe(ApiObject):
    """A handle on the core's one allocator and its event ids."""

    def __init__(self) -> None:
        self._core = current_core()
        self._pipeline = self._core.state(Pipeline)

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
                self._pipeline.init_buffer(target.queue, 1, size)
            case TQueBind(), [count, size] if not isinstance(target, TBuf):
                self._pipeline.init_buffer(target.queue, count, size)
            case _:
                raise KernelError(Kind.USAGE, "init_buffer takes (que, num, len) or (buf, len)")

    def init(self) -> None:
        self._pipeline.reset()

    def reset(self) -> None:
        self._pipeline.reset()

    def destroy(self) -> None:
        self._pipeline.destroy()

    def alloc_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(self._core.state(EventIds).take(*pipes_of(event)), INT32)

    def fetch_event_id(self, event: HardEvent = HardEvent.V_S) -> Scalar:
        return Scalar(self._core.state(EventIds).lowest_free(*pipes_of(event)), INT32)

    def release_event_id(self, id: Int, event: HardEvent = HardEvent.V_S) -> None:
        self._core.state(EventIds).release(*pipes_of(event), index(id))


def get_tpipe_ptr() -> TPipe:
    return TPipe()


def _data_type(dtype: object) -> DataType:
    if not isinstance(dtype, DataType):
        message = f"expected a data type such as asc.float16 or x.dtype, not {dtype!r}"
        raise KernelError(Kind.USAGE, message)
    return dtype


def _buffer_of(tensor: object) -> Buffer | None:
    return tensor.buffer if isinstance(tensor, LocalTensor) else None
