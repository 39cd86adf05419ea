"""The calls of a TPipe beyond its buffers: its life, and its event ids."""

from collections.abc import Callable, Hashable

from ascendsim.api.enums import HardEvent
from ascendsim.api.memory.buffers import Arena, EventIds, TPosition
from ascendsim.api.memory.pools import Lender
from ascendsim.api.memory.queues import Buffer, Queue
from ascendsim.api.sync.flags import pipes_of
from ascendsim.core.core import Core
from ascendsim.core.registers.atomics import AtomicMode
from ascendsim.core.registers.vector import Registers
from ascendsim.errors import Kind
from ascendsim.isa.operands import Space
from ascendsim.isa.scalar import MakePipe
from ascendsim.isa.sync import Barrier

MAX_BUFFERS = 64


class InnerObjects:
    """The destructors of what was made after the TPipe, and so ends before it."""

    def __init__(self, core: Core):
        self.destructors: list[Callable[[], None]] = []

    def destroy(self) -> None:
        while self.destructors:
            self.destructors.pop()()


class Pipeline(Lender):
    """The state behind a core's TPipe, of which there is one at a time."""

    def __init__(self, core: Core):
        super().__init__(core, "a TPipe", MAX_BUFFERS)
        self.is_open = True
        self.is_paid_for = False  # only a block's first TPipe takes time
        self._automatic: dict[Hashable, Buffer] = {}
        self.event_ids: set[tuple[HardEvent, int]] = set()  # that the kernel has allocated
        core.at_exit(self.close)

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
        while self.event_ids:
            event, event_id = self.event_ids.pop()
            self._core.state(EventIds).release(*pipes_of(event), event_id)
        self._core.state(Arena).rewind()

    def destroy(self) -> None:
        self.reset()
        self._core.issue(Barrier())

    def close(self) -> None:
        """Its destructor."""
        if self.is_open:
            self._core.state(InnerObjects).destroy()
            self.destroy()
        self.is_open = False

    def _reserve(self, space: Space, size_bytes: int, label: str) -> int:
        return self._core.state(Arena).reserve(space, size_bytes, label)


def open_pipe(core: Core) -> Pipeline:
    """A TPipe's constructor, which restores the normal mask and switches atomics off."""
    pipeline = core.state(Pipeline)
    if not pipeline.is_paid_for and core.soc.scalar.pipe_cycles:
        pipeline.is_paid_for = True
        core.issue(MakePipe(core.soc.scalar.pipe_cycles))
    pipeline.is_open = True
    core.state(Registers).reset()
    core.state(AtomicMode).current = None
    return pipeline


def open_only_pipe(core: Core) -> Pipeline:
    """In C++, where each TPipe is an object of its own. pyasc merges all of a kernel into one."""
    if core.state(Pipeline).has_buffers:
        message = (
            "this TPipe is made while another still has buffers. A device would allocate the same "
            "memory and event ids twice, and may hang. Use the first TPipe here too, or call "
            "destroy on it first"
        )
        core.launch.warnings.add(Kind.STATE, message)
    return open_pipe(core)


def reset_pipe(core: Core) -> None:
    core.state(Pipeline).reset()
    open_pipe(core)


def alloc_event_id(core: Core, event: HardEvent) -> int:
    event_id = core.state(EventIds).take(*pipes_of(event))
    core.state(Pipeline).event_ids.add((event, event_id))
    return event_id


def fetch_event_id(core: Core, event: HardEvent) -> int:
    return core.state(EventIds).lowest_free(*pipes_of(event))


def release_event_id(core: Core, event: HardEvent, event_id: int) -> None:
    allocated = core.state(Pipeline).event_ids
    if (event, event_id) not in allocated:
        message = (
            f"release_event_id releases {HardEvent(event).name} id {event_id}, which "
            "alloc_event_id has not allocated. An id from fetch_event_id needs no release"
        )
        core.launch.warnings.add(Kind.FLAG, message)
        return
    allocated.remove((event, event_id))
    core.state(EventIds).release(*pipes_of(event), event_id)
