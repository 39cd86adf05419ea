"""How a Matmul call gets to the Cube: directly, or as a message from a vector core.

In a mixed kernel the cube core turns server when the object is registered. It serves its vector
cores one message at a time, the earliest first, and stays with one from Iterate to GetTensorC.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import Allocation, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.scalar import ScalarWork
from ascendsim.isa.sync import Await, Channel, Signal, hand_over
from ascendsim.runtime.core import BlockEnd, Core
from ascendsim.runtime.grid import CoreKind, Seat
from ascendsim.runtime.matmul.lowering import Lowering
from ascendsim.runtime.matmul.spec import Job
from ascendsim.source import Location, caller

_REPLY = "the cube core's answer to a Matmul call"


class Message(NamedTuple):
    """`action` runs on the cube core. After one that `holds`, only its sender is listened to."""

    job: Job | None
    action: Callable[[Lowering], None] | None
    site: Location
    holds: bool = False
    wants_reply: bool = False
    is_last: bool = False


class Cube:
    """The Cube side of all Matmul objects of a core. They share its buffers, one at a time."""

    def __init__(self, core: Core):
        self._core = core
        self._lowering: Lowering | None = None

    def run(self, message: Message) -> None:
        job, lowering = message.job, self._lowering
        if job is None or message.action is None:
            return
        if lowering is None or (lowering.spec, lowering.tiling) != (job.spec, job.tiling):
            if lowering is not None:
                lowering.close(message.site)
            lowering = self._lowering = Lowering(self._core, job.spec, job.tiling, message.site)
        message.action(lowering)

    def close(self, site: Location) -> None:
        if self._lowering is not None:
            self._lowering.close(site)


class Link:
    """A core's connection to the Cube, made when it registers its first Matmul object."""

    def __init__(self, core: Core):
        assert core.soc.matmul is not None
        self._core = core
        self._message_cycles = core.soc.matmul.message_cycles
        self._workspace: Allocation | None = None
        self._server, *clients = core.launch.grid.group_of(core.seat)
        self._is_client = core.seat.kind is CoreKind.VECTOR
        if self._is_client and not clients:
            raise KernelError(
                Kind.USAGE,
                "a Matmul object needs a cube core, but the kernel runs on vector cores only. "
                "Give it kernel_type=KernelType.MIX_AIC_1_2, or matmul_cube_only=True",
            )
        site = caller()
        core.issue(ScalarWork(core.soc.matmul.startup_cycles))
        if self._is_client:
            core.at_exit(lambda: self.send(Message(None, None, site, is_last=True)))
            return
        core.at_exit(lambda: core.state(Cube).close(site))
        if clients:
            self._serve(clients, site)
            raise BlockEnd

    def send(self, message: Message) -> None:
        core = self._core
        if not self._is_client:
            core.state(Cube).run(message)
            return
        core.outbox.append(message)
        # MTE3 carries the message, so the server sees all that the kernel has stored before it.
        request = Signal(Pipe.MTE3, _channel(_request(core.seat), core.seat, self._server))
        core.issue_all([ScalarWork(self._message_cycles), request], message.site)
        if message.wants_reply:
            core.issue(Await((_REPLY,)), message.site)

    @contextmanager
    def receiving(self, tensor: Pointer, site: Location) -> Iterator[Pointer]:
        """Where the Cube side must write, inside the block, for C to end up in `tensor`."""
        core = self._core
        if tensor.space is Space.GM:
            yield tensor
        elif core.seat.kind is CoreKind.CUBE:
            raise KernelError(Kind.USAGE, "a cube-only kernel has no UB: write C to GM")
        elif not self._is_client:
            pipe = Pipe[core.soc.paths["l0c_ub"].pipe]
            with self._fenced(pipe, site):
                yield tensor
        elif "l0c_ub" in core.soc.paths:
            data = None if core.memory is None else core.memory.local(Space.UB)
            ub = Allocation(f"the UB of {core.seat.name}", capacity_bytes(Space.UB, core.soc), data)
            core.issue_all([*hand_over(Pipe.V, Pipe.MTE3), *hand_over(Pipe.MTE2, Pipe.MTE3)], site)
            yield tensor._replace(allocation=ub)
        else:
            # The library moves the whole tensor from its workspace, whatever the block's size.
            size = tensor.limit - tensor.address
            mirror = Pointer(Space.GM, tensor.address, tensor.dtype, tensor.limit, self._mirror())
            yield mirror
            with self._fenced(Pipe.MTE2, site):
                core.issue(Copy(Region(tensor, size), Region(mirror, size)), site)

    @contextmanager
    def _fenced(self, pipe: Pipe, site: Location) -> Iterator[None]:
        """Order what `pipe` does inside the block after and before all other use of the UB."""
        others = [other for other in (Pipe.V, Pipe.MTE3) if other is not pipe]
        self._core.issue_all([x for other in others for x in hand_over(other, pipe)], site)
        yield
        self._core.issue_all([x for other in others for x in hand_over(pipe, other)], site)

    def _mirror(self) -> Allocation:
        if self._workspace is None:
            size = capacity_bytes(Space.UB, self._core.soc)
            self._workspace = self._core.scratch("the Matmul workspace for C", size)
        return self._workspace

    def _serve(self, clients: list[Seat], site: Location) -> None:
        core = self._core
        active = {_request(client): client for client in clients}
        listening = tuple(active)
        while active:
            core.issue(Await(listening), site)
            name = core.woken_by
            client = active[name]
            message: Message = core.cores[client.number].outbox.popleft()
            core.issue(ScalarWork(self._message_cycles), message.site)
            core.state(Cube).run(message)
            if message.wants_reply:
                core.issue(Signal(Pipe.FIX, _channel(_REPLY, core.seat, client)), message.site)
            if message.is_last:
                del active[name]
            listening = (name,) if message.holds else tuple(active)


def _request(client: Seat) -> str:
    return f"a Matmul call of vector core {client.sub_index}"


def _channel(name: str, sender: Seat, receiver: Seat) -> Channel:
    return Channel(name, (sender.number,), (receiver.number,))


class Registry:
    def __init__(self, core: Core):
        self.client: Any = None
