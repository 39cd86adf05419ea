"""How a Matmul call gets to the Cube: directly, or as a message from a vector core.

The manual calls such a message a kernel function call (KFC). In a mixed kernel the cube core turns
server when the object is registered. It serves its vector cores one message at a time, the
earliest first, and stays with one from Iterate to GetTensorC.
"""

from collections import defaultdict, deque
from collections.abc import Callable
from typing import NamedTuple

from ascendsim.api.matmul.job import Job
from ascendsim.api.matmul.lowering import Lowering
from ascendsim.api.memory.buffers import Arena
from ascendsim.api.memory.pipe import InnerObjects
from ascendsim.core.core import BlockEnd, Core
from ascendsim.core.grid import CoreId, CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Pointer, Space, capacity_bytes
from ascendsim.isa.scalar import ScalarWork
from ascendsim.isa.sync import Await, Barrier, Channel, Signal
from ascendsim.source import Location

_REPLY = "the cube core's answer to a Matmul call"


class Cube:
    """The Cube side of all Matmul objects of a core. They share its buffers, one at a time."""

    def __init__(self, core: Core):
        self.core = core
        self.client: CoreId | None = None  # whose message is being served
        self._lowering: Lowering | None = None
        self._lent_bytes = 0  # at the top of L1, to the vector cores
        self._asked: dict[CoreId, deque[tuple[Action, str]]] = defaultdict(deque)

    def lowering(self, job: Job, site: Location) -> Lowering:
        lowering = self._lowering
        if lowering is None or (lowering.spec, lowering.tiling) != (job.spec, job.tiling):
            if lowering is not None:
                lowering.close(site)
                self.core.issue(Barrier(), site)
            if self.client is None:
                for tensor in (job.a, job.b, job.bias):
                    if tensor is not None and tensor.base.space is Space.L1:
                        self.keep_clear_of(tensor.base)
            lowering = self._lowering = Lowering(self.core, job.spec, job.tiling, site)
            self._check_l1(site)
        return lowering

    def keep_clear_of(self, tensor: Pointer) -> None:
        """A tensor that was placed in L1 by its address has reserved nothing."""
        arena = self.core.state(Arena)
        if (missing := tensor.limit - arena.used_bytes(Space.L1)) > 0:
            arena.reserve(Space.L1, missing, "an operand of the Matmul object")

    def lend_l1(self, size_bytes: int, site: Location) -> int:
        """The address of a vector core's buffers in L1.

        They lie below the object's own, as in a cube-only kernel, so that a wrong pitch reads wrong
        data and not past the end of L1. If the object's are there already, they go to the top,
        which leaves those room to grow.
        """
        if self._lowering is None:
            return self.core.state(Arena).reserve(Space.L1, size_bytes, "a vector core's buffers")
        self._lent_bytes += size_bytes
        self._check_l1(site)
        return capacity_bytes(Space.L1, self.core.soc) - self._lent_bytes

    def announce(self, name: str, site: Location) -> None:
        """Tell the client when all that has been issued has left L0C."""
        if self.client is not None:
            self.core.issue(Signal(Pipe.FIX, _channel(name, self.core.id, self.client)), site)

    def when_all_have_asked(self, action: "Action", name: str, site: Location) -> None:
        """The vector cores make a call together. It is done once, with the first one's action,
        and then announced to all of them, if it has a `name`."""
        assert self.client is not None
        clients = self.core.launch.grid.group_of(self.core.id)[1:]
        self._asked[self.client].append((action, name))
        if all(self._asked[client] for client in clients):
            calls = [self._asked[client].popleft() for client in clients]
            calls[0][0](self)
            for client, (_, awaited) in zip(clients, calls, strict=True):
                if awaited:
                    self.core.issue(Signal(Pipe.FIX, _channel(awaited, self.core.id, client)), site)

    def close(self, site: Location) -> None:
        if self._lowering is not None:
            self._lowering.close(site)

    def _check_l1(self, site: Location) -> None:
        need = self.core.state(Arena).used_bytes(Space.L1) + self._lent_bytes
        if need > (capacity := capacity_bytes(Space.L1, self.core.soc)):
            message = (
                f"the buffers of the vector cores and of the Matmul object need {need} bytes of "
                f"L1 together, but {self.core.soc.name} has {capacity}"
            )
            raise KernelError(Kind.CAPACITY, message, [site])


Action = Callable[[Cube], None]


class Message(NamedTuple):
    """`action` runs on the cube core. After one that `holds`, only its sender is listened to."""

    action: Action | None
    site: Location
    holds: bool = False
    wants_reply: bool = False
    is_last: bool = False


class KfcLink:
    """A core's connection to the Cube, made when it registers its first Matmul object."""

    def __init__(self, core: Core):
        assert core.soc.matmul is not None
        self.is_client = core.id.kind is CoreKind.VECTOR
        self.holds = False  # L0C has a result of this core
        self._core = core
        self._message_cycles = core.soc.matmul.message_cycles
        self._server, *self._clients = core.launch.grid.group_of(core.id)
        if self.is_client and not self._clients:
            raise KernelError(
                Kind.USAGE,
                "a Matmul object needs a cube core, but the kernel runs on vector cores only. "
                "Give it kernel_type=KernelType.MIX_AIC_1_2, or matmul_cube_only=True",
            )
        site = core.site
        core.issue(ScalarWork(core.soc.matmul.startup_cycles))
        if self.is_client:
            inner = core.state(InnerObjects)
            inner.destructors.append(lambda: self._post(Message(None, site, is_last=True)))
            core.at_exit(inner.destroy)
        else:
            core.at_exit(lambda: core.state(Cube).close(site))

    def serve_clients(self) -> None:
        """A cube core that has vector cores does not return from here."""
        if self._clients and not self.is_client:
            self._serve(self._clients, self._core.site)
            raise BlockEnd

    def send(self, action: Action | None, site: Location, waits: bool = False) -> None:
        if self.is_client:
            self._post(Message(action, site, self.holds, waits))
            if waits:
                self.expect(_REPLY, site)
        elif action is not None:
            action(self._core.state(Cube))

    def expect(self, name: str, site: Location) -> None:
        """Wait for what the Cube side announces under this name."""
        self._core.issue(Await((name,)) if self.is_client else Barrier(), site)

    def _post(self, message: Message) -> None:
        core = self._core
        core.outbox.append(message)
        # MTE3 carries the message, so the server sees all that the kernel has stored before it.
        request = Signal(Pipe.MTE3, _channel(_request(core.id), core.id, self._server))
        core.issue_all([ScalarWork(self._message_cycles), request], message.site)

    def _serve(self, clients: list[CoreId], site: Location) -> None:
        core, cube = self._core, self._core.state(Cube)
        core.state(Arena).rewind()  # it does not return to the kernel that made these buffers
        active = {_request(client): client for client in clients}
        listening = tuple(active)
        while active:
            core.issue(Await(listening), site)
            name = core.woken_by
            cube.client = active[name]
            message: Message = core.cores[cube.client.number].outbox.popleft()
            core.issue(ScalarWork(self._message_cycles), message.site)
            if message.action is not None:
                message.action(cube)
            if message.wants_reply:
                cube.announce(_REPLY, message.site)
            if message.is_last:
                del active[name]
            listening = (name,) if message.holds else tuple(active)


def _request(client: CoreId) -> str:
    return f"a Matmul call of vector core {client.sub_index}"


def _channel(name: str, sender: CoreId, receiver: CoreId) -> Channel:
    return Channel(name, (sender.number,), (receiver.number,))
