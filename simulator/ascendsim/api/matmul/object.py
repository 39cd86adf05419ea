"""The Matmul object, on the core that calls it: the ways to iterate, and to fetch results."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import Literal, NamedTuple, TypeAlias

from ascendsim.api.matmul import constraints, support
from ascendsim.api.matmul.batch import Batch, check_batch, matmuls, result_elements
from ascendsim.api.matmul.items import Items
from ascendsim.api.matmul.job import Block, Job
from ascendsim.api.matmul.kfc import Cube
from ascendsim.api.matmul.output import Target
from ascendsim.api.matmul.registry import Registry
from ascendsim.api.matmul.setup import Setup, checked
from ascendsim.api.matmul.staging import Staging, register
from ascendsim.api.tiling.spec import Layouts, Spec
from ascendsim.core.core import Core
from ascendsim.core.registers.atomics import AtomicMode
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Atomic, Pointer, Region, Space
from ascendsim.isa.sync import flag_pair
from ascendsim.source import Location

# Whether a call waits for its result: at once, in a later call of the kernel's, or never.
Waiting: TypeAlias = Literal["now", "later", "never"]
_ATOMICS: dict[int, Literal["add", "max", "min"]] = {1: "add", 2: "max", 3: "min"}


class Destination(NamedTuple):
    """A tensor for C. `atomic` is the API's number: 0 for none, then add, max and min."""

    tensor: Pointer
    atomic: int = 0
    sequential: bool = False


class _Piece(NamedTuple):
    """A result of an asynchronous call: on its way to `stored`, or else yet to be asked for."""

    job: Job
    block: Block
    stored: Region | None


class MatmulObject:
    def __init__(self, core: Core, spec: Spec):
        self.setup = Setup(core, spec)
        self.layouts = Layouts()
        self.workspace: Pointer | None = None
        self._core = core
        self._items = core.launch.state(Items)
        self._staging: Staging | None = None
        self._number = 0
        self._blocks: Iterator[Block] = iter(())
        self._version = -1  # of the setup, when `_blocks` was started
        self._current: tuple[Job, Block] | None = None  # in L0C
        self._latest: tuple[Job, Block] | None = None
        self._pieces: deque[_Piece] = deque()
        self._unjoined: Counter[str] = Counter()

    def register(self, is_direct: bool) -> None:
        if self._staging is None:
            self._staging = register(self._core, is_direct)
            self._number = self._core.state(Registry).objects

    @property
    def staging(self) -> Staging:
        if self._staging is None:
            raise KernelError(Kind.USAGE, "call register_matmul before using a Matmul object")
        return self._staging

    def iterate(self, partial_sum: bool, sync: bool, l0c: Pointer | None) -> bool:
        """Compute the next base block into L0C. False if there is none."""
        staging, site = self.staging, self._core.site
        job = self._job(partial_sum, site)
        if (job.spec.c.space is Space.L0C) != (l0c is not None):
            message = "iterate takes a local_c_matrix if, and only if, C has the position CO1"
            raise KernelError(Kind.USAGE, message)
        if l0c is not None and staging.link.is_client:
            raise KernelError(Kind.USAGE, "a local_c_matrix needs matmul_cube_only=True")
        into = l0c and checked("C", job.spec.c, l0c)
        if not sync:
            support.require(self._core.soc, "Matmul async", "asynchronous iterate")
        ahead = not (sync or partial_sum or into)
        if self._version != self.setup.version:
            self._version, self._blocks = self.setup.version, job.blocks()
            self._items.begin(job, site)
            if ahead:
                self._run_ahead(job, site)
        if (block := next(self._blocks, None)) is None:
            return False
        if not ahead:
            self._compute(job, block, partial_sum, into, site)
        return True

    def get_tensor_c(self, destinations: Sequence[Destination], sync: bool) -> None:
        staging, site = self.staging, self._core.site
        if not sync:
            support.require(self._core.soc, "Matmul async", "asynchronous get_tensor_c")
        if self._current is None and self._pieces:
            if self._pieces[0].stored is not None:
                self.fetch(destinations[0].tensor)
                self.wait_for_fetch()
                return
            job, block, _ = self._pieces.popleft()
            self._compute(job, block, False, None, site)
            destinations = [
                each._replace(sequential=each.sequential or each.tensor.space is Space.UB)
                for each in destinations
            ]
        if self._current is None:
            raise KernelError(Kind.USAGE, "get_tensor_c has no block to fetch: call iterate first")
        (job, block), self._current = self._current, None
        job = self.setup.for_output(job)
        is_pair = len(destinations) > 1
        with ExitStack() as stack:
            targets = [self._target(each, stack, site, is_pair) for each in destinations]
            waits = sync or any(each.tensor.space is not Space.GM for each in destinations)
            staging.link.holds = False
            staging.link.send(
                lambda cube: cube.lowering(job, site).store(job, block, targets, site), site, waits
            )

    def next_in_workspace(self) -> Region:
        """Wait for the next result of an asynchronous call."""
        if not self._pieces or (stored := self._pieces[0].stored) is None:
            raise KernelError(
                Kind.USAGE,
                "the workspace has no result to fetch: call set_workspace, then iterate with "
                "sync=False and C in the UB, or iterate_n_batch",
            )
        self._latest = self._pieces.popleft()[:2]
        self.staging.link.expect(self._channel("a result in the workspace"), self._core.site)
        return stored

    def fetch(self, tensor: Pointer) -> None:
        """Start to bring the next result of an asynchronous call into the UB."""
        if self._pieces and self._pieces[0].stored is None:
            self.get_tensor_c([Destination(tensor)], sync=False)
            return
        tensor = checked("C", self.setup.spec.c._replace(space=Space.UB), tensor)
        self.staging.fetch(tensor, self.next_in_workspace(), self._core.site)

    def wait_for_fetch(self) -> None:
        self.staging.before_ub_work(Pipe.MTE2, self._core.site)

    def iterate_all(self, destination: Destination | None, waiting: Waiting) -> None:
        """Without a destination, only the message is sent."""
        site = self._core.site
        job = self._job(False, site)
        self._items.begin(job, site, destination and destination.tensor)
        with ExitStack() as stack:
            work = []
            if destination is not None:
                # Only the server of a mixed kernel passes the sequential write on.
                sequential = destination.sequential and self.staging.link.is_client
                destination = destination._replace(sequential=sequential)
                work = [(job, self._target(destination, stack, site))]
                waiting = waiting if destination.tensor.space is Space.GM else "now"
            self._run_all(job, work, False, waiting, "iterate_all", site)

    def iterate_batch(
        self, destination: Destination, batch: Batch, partial_sum: bool, waiting: Waiting
    ) -> None:
        site = self._core.site
        if partial_sum and batch.matmuls > 1:
            raise KernelError(Kind.USAGE, "a partial sum needs a batch of one matmul")
        if destination.tensor.space is not Space.GM and waiting != "now":
            raise KernelError(Kind.USAGE, "an asynchronous iterate_batch writes only to GM")
        with ExitStack() as stack:
            to = self._target(destination, stack, site)
            work = self._batch_work(to, batch, 0, partial_sum, site)
            self._run_all(work[0][0], work, partial_sum, waiting, "iterate_batch", site)

    def iterate_n_batch(self, turns: int, batch: Batch, sequential: bool, waiting: Waiting) -> None:
        site, base = self._core.site, self._workspace_for("iterate_n_batch")
        if turns < 1:
            raise KernelError(Kind.USAGE, f"batch_loop must be above 0, not {turns}")
        if sequential and (layout := self.setup.spec.c.layout) in ("BSNGD", "SBNGD"):
            message = f"C in the layout {layout} has gaps, and takes en_sequential_write=False"
            raise KernelError(Kind.USAGE, message)
        to = Target(base, sequential)
        work = [self._batch_work(to, batch, turn, False, site) for turn in range(turns)]
        job = work[0][0][0]
        size = batch.matmuls * result_elements(job)
        self._store_pieces(
            [_Piece(job, Block(0, 0), base.at(turn * size).span(size)) for turn in range(turns)],
            [[(each, block, to) for each, to in turn for block in each.blocks()] for turn in work],
            site,
        )
        self._run_all(job, [], False, waiting, "iterate_batch", site)

    def join(self, call: str) -> None:
        """Wait for an asynchronous iterate_all or iterate_batch."""
        link = self.staging.link
        if self._unjoined[call]:
            self._unjoined[call] -= 1
        elif link.is_client:
            raise KernelError(
                Kind.DEADLOCK,
                f"wait_{call} would wait for ever: no {call} with sync=False and wait_{call}=True "
                "is running",
            )
        link.expect(self._channel(f"the end of {call}"), self._core.site)

    def latest_block(self) -> tuple[Job, Block]:
        if self._latest is None:
            raise KernelError(Kind.USAGE, "there is no block yet: call iterate first")
        return self._latest

    def end(self) -> None:
        link = self.staging.link
        link.holds, self._current = False, None
        link.send(None, self._core.site)
        self.setup.forget()

    def _job(self, partial_sum: bool, site: Location) -> Job:
        return self.staging.exported(self._own_job(partial_sum), site)

    def _own_job(self, partial_sum: bool) -> Job:
        if partial_sum:
            support.require(self._core.soc, "Matmul partial sum", "partial sum")
            self.setup.disable_bias()
        job = self.setup.job()
        if partial_sum and (job.m > job.tiling.base_m or job.n > job.tiling.base_n):
            message = f"a partial sum needs a single shape of one base block, not {job.m} x {job.n}"
            raise KernelError(Kind.USAGE, message)
        return job

    def _compute(
        self, job: Job, block: Block, partial_sum: bool, into: Pointer | None, site: Location
    ) -> None:
        def compute(cube: Cube) -> None:
            cube.lowering(job, site).compute(job, block, partial_sum, site, into)

        self._latest = job, block
        self._current = None if into else self._latest
        self.staging.link.holds = True
        self.staging.run(job, compute, site, waits=False)

    def _run_all(
        self,
        job: Job,
        work: list[tuple[Job, Target]],
        partial_sum: bool,
        waiting: Waiting,
        call: str,
        site: Location,
    ) -> None:
        if waiting != "now":
            support.require(self._core.soc, "Matmul async", f"asynchronous {call}")
        self._unjoined[call] += waiting == "later"
        link, end = self.staging.link, self._channel(f"the end of {call}")
        is_joint = link.is_client and job.spec.a.is_shared and job.spec.b.is_shared

        def run(cube: Cube) -> None:
            for each, target in work:
                lowering = cube.lowering(each, site)
                for block in each.blocks():
                    lowering.compute(each, block, partial_sum, site)
                    lowering.store(each, block, (target,), site)
            if Pipe.FIX not in cube.core.pipes:  # there the library lets later loads see C
                cube.core.issue_all(flag_pair(Pipe.MTE3, Pipe.MTE2), site)
            if waiting == "later" and not is_joint:
                cube.announce(end, site)

        link.holds, self._current = False, None
        if is_joint:
            awaited = "" if waiting == "never" else end
            link.send(lambda cube: cube.when_all_have_asked(run, awaited, site), site)
            if waiting == "now":
                link.expect(end, site)
        else:
            self.staging.run(job, run, site, waiting == "now")
        self.setup.forget()

    def _batch_work(
        self, to: Target, batch: Batch, turn: int, partial_sum: bool, site: Location
    ) -> list[tuple[Job, Target]]:
        job, c, work = self._own_job(partial_sum), to.base, []
        check_batch(job, self.layouts, batch, self._core.soc)
        complaints = constraints.of_batch(job, batch.bias_per_matmul, self._core.soc)
        constraints.warn(self._core, complaints)
        for each, offset, adds in matmuls(job, self.layouts, batch, turn):
            base = c.at(offset)._replace(atomic=Atomic("add", c.dtype) if adds else c.atomic)
            if adds and self.setup.spec.c.space is not Space.GM:
                raise KernelError(Kind.USAGE, "a sum over the G axis needs C in GM")
            work.append((self.staging.exported(each, site), to._replace(base=base)))
        return work

    def _run_ahead(self, job: Job, site: Location) -> None:
        """An asynchronous iterate. Without a workspace, a block is computed when it is fetched."""
        has_path = "l0c_ub" in self._core.soc.paths
        if job.spec.c.space is not Space.UB or (has_path and self.workspace is None):
            self._drop_pieces(site)
            self._pieces.extend(_Piece(job, block, None) for block in job.blocks())
            return
        base = self._workspace_for("iterate(sync=False)")
        size = job.tiling.base_m * job.tiling.base_n
        work = [
            (job, block, Target(base.at(i * size), True)) for i, block in enumerate(job.blocks())
        ]
        pieces = [
            _Piece(job, block, Region(to.base, to.region(job, block).end - to.base.address))
            for _, block, to in work
        ]
        self._store_pieces(pieces, [[each] for each in work], site)

    def _store_pieces(
        self, pieces: list[_Piece], work: list[list[tuple[Job, Block, Target]]], site: Location
    ) -> None:
        """One message for all of them. The Cube side announces each as it is finished."""

        def run(cube: Cube) -> None:
            for blocks in work:
                for job, block, target in blocks:
                    cube.lowering(job, site).compute(job, block, False, site)
                    cube.lowering(job, site).store(job, block, (target,), site)
                cube.announce(self._channel("a result in the workspace"), site)

        self._drop_pieces(site)
        self._pieces.extend(pieces)
        if self.staging.link.is_client:  # earlier results may still be on their way to the UB
            self.staging.after_ub_work(Pipe.MTE3, site)
        self.staging.link.holds, self._current = False, None
        self.staging.run(pieces[0].job, run, site, waits=False)

    def _drop_pieces(self, site: Location) -> None:
        while self._pieces:
            if self._pieces.popleft().stored is not None:
                self.staging.link.expect(self._channel("a result in the workspace"), site)

    def _workspace_for(self, call: str) -> Pointer:
        if self.workspace is None:
            raise KernelError(
                Kind.USAGE, f"{call} keeps its results in GM: call set_workspace first"
            )
        return self.workspace.as_type(self.setup.spec.c.dtype)

    def _target(
        self, to: Destination, stack: ExitStack, site: Location, is_pair: bool = False
    ) -> Target:
        """Of a pair, one is in GM and one in the UB, whatever the type of C says."""
        operand, soc = self.setup.spec.c, self._core.soc
        if operand.space is Space.L0C:
            raise KernelError(Kind.USAGE, "C has the position CO1: take it out with fixpipe")
        # The overload picks the way out, so an object with C in the UB can write to GM too.
        if is_pair or (operand.space, to.tensor.space) == (Space.UB, Space.GM):
            operand = operand._replace(space=to.tensor.space)
        tensor = checked("C", operand, to.tensor)
        if to.sequential:
            support.require(soc, "Matmul sequential write", "sequential write")
        if to.atomic and (to.atomic not in _ATOMICS or tensor.space is not Space.GM):
            message = (
                "en_atomic must be 0 or, with C in GM, 1 (add), 2 (max) or 3 (min); not "
                f"{to.atomic}"
            )
            raise KernelError(Kind.USAGE, message)
        if to.atomic:
            tensor = tensor._replace(atomic=Atomic(_ATOMICS[to.atomic], tensor.dtype))
        elif not self.staging.link.is_client:
            tensor = self._core.state(AtomicMode).applied_to(tensor)
        return Target(stack.enter_context(self.staging.receiving(tensor, site)), to.sequential)

    def _channel(self, what: str) -> str:
        return f"{what} of Matmul object {self._number}"
