"""How a kernel's local tensors get to the Cube side, and results back.

A coupled core shares its UB with the Cube. On a split chip the cube core reaches the UB of a vector
core if the profile has a path for it; otherwise the data takes a detour through the workspace in
GM. The buffers that a vector core has "in L1" lie in the cube core's.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ascendsim.api.matmul import constraints
from ascendsim.api.matmul.job import Input, Job, matrix_elements
from ascendsim.api.matmul.kfc import Action, Cube, KfcLink
from ascendsim.api.matmul.registry import Registry
from ascendsim.api.memory.buffers import Arena
from ascendsim.api.memory.pipe import Pipeline
from ascendsim.api.sync.cross_core import FlagIds
from ascendsim.api.tiling.spec import Operand
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Move, Pipe
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import Allocation, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.sync import Barrier, flag_pair
from ascendsim.source import Location

_MAX_OBJECTS = 4
# The manual says so of every buffer, but the vendor's own tutorials make their queues first.
_REGISTERS_LATE = "in a mixed kernel, call register_matmul before init_buffer of a TBuf"
_USERS_OF_UB = (Pipe.V, Pipe.MTE2, Pipe.MTE3)


def register(core: Core, is_direct: bool) -> "Staging":
    """A direct object is called on the core that has the Cube, and needs no messages."""
    if is_direct:
        return core.state(Staging)
    registry = core.state(Registry)
    registry.objects += 1
    if registry.objects > _MAX_OBJECTS:
        raise KernelError(Kind.USAGE, f"a kernel can have at most {_MAX_OBJECTS} Matmul objects")
    if core.launch.grid.is_mixed:
        core.state(FlagIds).reserve_for_matmul()
        if registry.objects == 1 and core.state(Pipeline).has_tbufs:
            constraints.warn(core, [_REGISTERS_LATE])
    staging = core.state(Staging)
    staging.link.serve_clients()
    registry.client = staging if staging.link.is_client else None
    return staging


class Staging:
    def __init__(self, core: Core):
        self.link = core.state(KfcLink)
        self._core = core
        self._detours_in = self.link.is_client and "ub_l1" not in core.soc.paths
        self._workspace: Allocation | None = None
        self._l1_share = self._l1_start = 0  # of the cube core's L1, in bytes

    def exported(self, job: Job, site: Location) -> Job:
        """The job as the Cube side sees it."""
        spec = job.spec
        if spec.a.space is spec.b.space is spec.bias.space is Space.GM:
            return job
        a = self._export(job.a, matrix_elements(spec.a, *job.a_shape, job.a_pitch), site)
        b = self._export(job.b, matrix_elements(spec.b, *job.b_shape, job.b_pitch), site)
        bias = job.bias and self._export(job.bias, job.n, site)
        if self._detours_in:
            spec = spec._replace(a=_via_gm(spec.a), b=_via_gm(spec.b), bias=_via_gm(spec.bias))
        return job._replace(spec=spec, a=a, b=b, bias=bias)

    def run(self, job: Job, action: Action, site: Location, waits: bool) -> None:
        """Send an action that reads the inputs of an exported job."""
        if any(each and each.base.space is Space.UB for each in (job.a, job.b, job.bias)):
            self._lend_ub(action, site)
        else:
            self.link.send(action, site, waits)

    def copy_into_l1(self, move: Move) -> None:
        """The cube core makes the copy, between its loads from L1."""
        site = self._core.site
        src = self._reachable(move.src, site) if move.src.base.space is Space.UB else move.src.base
        dst = move.dst._replace(base=self._in_servers_l1(move.dst.base, site))
        moved = replace(move, dst=dst, src=move.src._replace(base=src))
        pipe = moved.pipe_on(self._core.soc)

        def copy(cube: Cube) -> None:
            before, after = flag_pair(Pipe.MTE1, pipe), flag_pair(pipe, Pipe.MTE1)
            cube.core.issue_all([*before, moved, *after], site)

        if src.space is Space.UB:
            self._lend_ub(copy, site)
        else:
            self.link.send(copy, site)

    @contextmanager
    def receiving(self, tensor: Pointer, site: Location) -> Iterator[Pointer]:
        """Where the Cube side must write, inside the block, for C to end up in `tensor`."""
        core = self._core
        if tensor.space is Space.GM:
            yield tensor
        elif tensor.space is Space.L1 and self.link.is_client:
            yield self._in_servers_l1(tensor, site)
        elif tensor.space is Space.L1:
            core.state(Cube).keep_clear_of(tensor)
            yield tensor
        elif core.id.kind is CoreKind.CUBE:
            raise KernelError(Kind.USAGE, "a cube-only kernel has no UB: write C to GM")
        elif not self.link.is_client:
            pipe = Pipe[core.soc.paths["l0c_ub"].pipe]
            self.after_ub_work(pipe, site)
            yield tensor
            self.before_ub_work(pipe, site, (Pipe.V, Pipe.MTE3))
        elif "l0c_ub" in core.soc.paths:
            self.after_ub_work(Pipe.MTE3, site)
            yield tensor._replace(allocation=core.remote_view(Space.UB))
        else:
            # The library moves the whole tensor from its workspace, whatever the block's size.
            mirror = Pointer(Space.GM, tensor.address, tensor.dtype, tensor.limit, self._mirror())
            yield mirror
            self.fetch(tensor, Region(mirror, tensor.limit - tensor.address), site)
            self.before_ub_work(Pipe.MTE2, site)

    def fetch(self, tensor: Pointer, result: Region, site: Location) -> None:
        """Start copying a result from GM into the UB."""
        self.after_ub_work(Pipe.MTE2, site)
        self._core.issue_all([Barrier(Pipe.MTE2), Copy(result._replace(base=tensor), result)], site)

    def after_ub_work(self, pipe: Pipe, site: Location) -> None:
        """Order what `pipe` does next after all earlier use of the UB."""
        others = (other for other in _USERS_OF_UB if other is not pipe)
        self._core.issue_all((x for other in others for x in flag_pair(other, pipe)), site)

    def before_ub_work(
        self, pipe: Pipe, site: Location, users: tuple[Pipe, ...] = _USERS_OF_UB
    ) -> None:
        others = (other for other in users if other is not pipe)
        self._core.issue_all((x for other in others for x in flag_pair(pipe, other)), site)

    def _lend_ub(self, action: Action, site: Location) -> None:
        """The Cube side reads the UB on MTE3, and the kernel goes on when it has."""

        def read(cube: Cube) -> None:
            action(cube)
            if cube.client is not None:
                cube.core.issue_all(flag_pair(Pipe.MTE3, Pipe.FIX), site)

        if self._core.id.kind is CoreKind.CUBE:
            raise KernelError(Kind.USAGE, "a cube-only kernel has no UB: take inputs from GM or L1")
        self.after_ub_work(Pipe.MTE3, site)
        self.link.send(read, site, waits=True)
        self.before_ub_work(Pipe.MTE3, site)

    def _export(self, tensor: Input, elements: int, site: Location) -> Input:
        base = tensor.base
        if base.space is Space.GM or tensor.constant is not None or not self.link.is_client:
            return tensor
        if elements not in tensor.exported:
            if base.space is Space.L1:
                base = self._in_servers_l1(base, site)
            else:
                base = self._reachable(base.span(elements), site)
            tensor.exported[elements] = Input(base, tensor.transposed)
        return tensor.exported[elements]

    def _reachable(self, data: Region, site: Location) -> Pointer:
        """Where the cube core finds data of this core's UB."""
        core = self._core
        if not self._detours_in:
            return data.base._replace(allocation=core.remote_view(Space.UB))
        size = data.end - data.base.address
        workspace = core.scratch("the Matmul workspace for an input", size)
        copy = data._replace(base=Pointer(Space.GM, 0, data.base.dtype, size, workspace))
        self.after_ub_work(Pipe.MTE3, site)
        core.issue(Copy(copy, data), site)
        self.before_ub_work(Pipe.MTE3, site)
        return copy.base

    def _in_servers_l1(self, base: Pointer, site: Location) -> Pointer:
        def borrow(cube: Cube) -> None:
            self._l1_start = cube.lend_l1(self._l1_share, site)

        if not self._l1_share:
            self._l1_share = max(self._core.state(Arena).used_bytes(Space.L1), base.limit)
            self.link.send(borrow, site, waits=True)
        if base.limit > self._l1_share:
            message = "in a mixed kernel, make all buffers in L1 before using the first of them"
            raise KernelError(Kind.USAGE, message)
        shift = self._l1_start
        return base._replace(address=base.address + shift, limit=base.limit + shift)

    def _mirror(self) -> Allocation:
        if self._workspace is None:
            size = capacity_bytes(Space.UB, self._core.soc)
            self._workspace = self._core.scratch("the Matmul workspace for C", size)
        return self._workspace


def _via_gm(operand: Operand) -> Operand:
    return operand._replace(space=Space.GM) if operand.space is Space.UB else operand
