"""Synchronisation in software: vector cores store words in a GM workspace, and poll for them.

The loop itself is not run. A signal stands for the word, and a call pays for its own loads and
stores, with one load after the word has arrived. Those go to a private line of GM, because polling
is a race by design; so the kernel's workspace is checked, but stays zero.
"""

from collections import Counter
from operator import index
from typing import Annotated, TypeAlias

from ascendsim.api.fields import field
from ascendsim.api.signature import I32, U32, Bool, GmAddress, Int, declared
from ascendsim.api.sync.cross_core import numbers, require_one_round
from ascendsim.core.context import LaunchContext
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.move import Copy
from ascendsim.isa.operands import BLOCK_BYTES, Allocation, Pointer, Region, Space, capacity_bytes
from ascendsim.isa.sync import Await, Barrier, Channel, Signal
from ascendsim.numerics.dtypes import INT32
from ascendsim.soc import support

_GROUP_LINE_BYTES = 512
GlobalWords: TypeAlias = Annotated[Pointer, "GlobalTensor<int32_t>"]
LocalWords: TypeAlias = Annotated[Pointer, "LocalTensor<int32_t>"]


@declared("SyncAll")
def sync_all(
    core: Core,
    gm_workspace: GlobalWords,
    ub_workspace: LocalWords,
    used_cores: I32 = 0,
    *,
    is_aiv_only: Bool = True,
) -> None:
    if poller := _poller(core, "sync_all", gm_workspace, ub_workspace):
        poller.sync_all(field("used_cores", used_cores, poller.core_count))


@declared("IBSet")
def ib_set(
    core: Core,
    gm_workspace: GlobalWords,
    ub_workspace: LocalWords,
    block_idx: I32,
    event_id: I32,
    *,
    is_aiv_only: Bool = True,
) -> None:
    if poller := _poller(core, "ib_set", gm_workspace, ub_workspace):
        poller.ib_set(*_word(poller, block_idx, event_id))


@declared("IBWait")
def ib_wait(
    core: Core,
    gm_workspace: GlobalWords,
    ub_workspace: LocalWords,
    block_idx: I32,
    event_id: I32,
    *,
    is_aiv_only: Bool = True,
) -> None:
    if poller := _poller(core, "ib_wait", gm_workspace, ub_workspace):
        poller.ib_wait(*_word(poller, block_idx, event_id))


@declared("InitDetermineComputeWorkspace")
def init_determine_compute_workspace(
    core: Core, gm_workspace: GlobalWords, ub_workspace: LocalWords
) -> None:
    """Clears the words of `wait_pre_block`, so the host need not."""
    if poller := _poller(core, "init_determine_compute_workspace", gm_workspace, ub_workspace):
        poller.clear()


@declared("NotifyNextBlock")
def notify_next_block(core: Core, gm_workspace: GlobalWords, ub_workspace: LocalWords) -> None:
    if poller := _poller(core, "notify_next_block", gm_workspace, ub_workspace):
        poller.notify_next_block()


@declared("WaitPreBlock")
def wait_pre_block(core: Core, gm_workspace: GlobalWords, ub_workspace: LocalWords) -> None:
    if poller := _poller(core, "wait_pre_block", gm_workspace, ub_workspace):
        poller.wait_pre_block()


def arrive(core: Core, workspace: GmAddress, arrive_size: U32, arrive_index: U32) -> None:
    """At a GroupBarrier, where one group of vector cores waits for another."""
    if poller := _group_poller(core, workspace):
        poller.arrive(field("arrive_index", arrive_index, index(arrive_size) - 1))


def wait_for_group(
    core: Core, workspace: GmAddress, arrive_size: U32, wait_size: U32, wait_index: U32
) -> None:
    if poller := _group_poller(core, workspace):
        field("wait_index", wait_index, index(wait_size) - 1)
        poller.wait_for_group(index(arrive_size))


def _group_poller(core: Core, workspace: Pointer) -> "_Poller | None":
    """Its words pass through the last block of the UB."""
    if workspace.address % _GROUP_LINE_BYTES:
        message = f"the workspace of a GroupBarrier must be aligned to {_GROUP_LINE_BYTES} bytes"
        raise KernelError(Kind.ALIGNMENT, message)
    top = capacity_bytes(Space.UB, core.soc)
    return _poller(
        core, "GroupBarrier", workspace, Pointer(Space.UB, top - BLOCK_BYTES, INT32, top)
    )


def _poller(core: Core, call: str, gm: Pointer, ub: Pointer) -> "_Poller | None":
    """None on a cube core, which software syncs pass by."""
    support.require(core.soc, call)
    return None if core.id.kind is CoreKind.CUBE else _Poller(core, call, gm, ub)


def _word(poller: "_Poller", block_idx: Int, event_id: Int) -> tuple[int, int]:
    return field("block_idx", block_idx, poller.core_count - 1), field("event_id", event_id)


class _Progress:
    """How many changes of each word a core has seen."""

    def __init__(self, core: Core):
        size = capacity_bytes(Space.UB, core.soc)
        self.line = core.scratch("the workspace of a software sync", size)
        self.seen: Counter[str] = Counter()
        self.cleared: set[tuple[Allocation | None, int]] = set()


class _Claims(Counter[str]):
    """How many changes of each word some core has acted on."""

    def __init__(self, launch: LaunchContext):
        super().__init__()


class _Poller:
    """One call of a software sync."""

    def __init__(self, core: Core, call: str, gm: Pointer, ub: Pointer):
        if (gm.space, ub.space) != (Space.GM, Space.UB):
            raise KernelError(Kind.USAGE, f"{call} takes a GlobalTensor and a tensor in the UB")
        require_one_round(core, call)
        self._core, self._call, self._gm, self._ub = core, call, gm, ub
        self._cores = numbers(x for x in core.launch.grid.cores if x.kind is not CoreKind.CUBE)
        self._progress = core.state(_Progress)

    @property
    def core_count(self) -> int:
        return len(self._cores)

    def sync_all(self, used_cores: int) -> None:
        """The first `used_cores` take part; any other that calls just waits for them."""
        members = self._cores[: used_cores or None]
        name = f"the first {len(members)} cores to reach sync_all"
        if self._core.id.number in members:
            self._publish(Channel(name, members, self._cores))
        self._await(name)
        self._poll(len(members))
        self._check_workspace(0, len(members))

    def ib_set(self, block: int, event_id: int) -> None:
        """It waits until the word's last value has been taken."""
        raised, lowered = _ib_names(block, event_id)
        self._claim(lowered, free=1)
        self._publish(Channel(raised, (self._core.id.number,), self._cores))
        self._check_workspace(event_id * self.core_count + block, 1)

    def ib_wait(self, block: int, event_id: int) -> None:
        raised, lowered = _ib_names(block, event_id)
        self._claim(raised, free=0)
        self._publish(Channel(lowered, (self._core.id.number,), self._cores))
        self._check_workspace(event_id * self.core_count + block, 1)

    def clear(self) -> None:
        self._progress.cleared.add((self._gm.allocation, self._gm.address))
        ub, gm = self._words(1)
        self._core.issue_all([Barrier(), Copy(ub, gm), Barrier(), Copy(gm, ub), Barrier()])
        self._check_workspace(0, self.core_count)

    def arrive(self, arriver: int) -> None:
        """A core of the first group of a GroupBarrier tells every core."""
        self._publish(Channel(self._arrival(arriver), (self._core.id.number,), self._cores))

    def wait_for_group(self, arrivers: int) -> None:
        self._core.issue(Barrier())
        for arriver in range(arrivers):
            self._await(self._arrival(arriver))
        self._poll(1)

    def _arrival(self, arriver: int) -> str:
        return f"arrival {arriver} at the GroupBarrier at byte {self._gm.address} of its workspace"

    def notify_next_block(self) -> None:
        """The last block's word lets the first one start its next turn."""
        following = self._cores[(self._core.block_index + 1) % self.core_count]
        self._publish(Channel(_TURN, (self._core.id.number,), (following,)))
        self._progress.seen[_TURN] += 1

    def wait_pre_block(self) -> None:
        if self._core.block_index or self._progress.seen[_TURN]:
            self._await(_TURN)
        self._poll(self.core_count)
        self._check_workspace(0, self.core_count)

    def _claim(self, name: str, free: int) -> None:
        """Every core sees each change of the word, but only one may act on it."""
        seen = self._progress.seen
        claimed = self._core.launch.state(_Claims)
        self._core.issue(Barrier())
        self._core.flush()  # so that cores get here in the order of simulated time
        while seen[name] + free <= claimed[name]:
            self._await(name)
            seen[name] += 1
        claimed[name] += 1

    def _await(self, name: str) -> None:
        self._core.issue(Await((name,)))

    def _words(self, count: int) -> tuple[Region, Region]:
        line = self._progress.line
        gm = Pointer(Space.GM, 0, self._ub.dtype, line.size_bytes, line)
        return Region(self._ub, count * BLOCK_BYTES), Region(gm, count * BLOCK_BYTES)

    def _poll(self, count: int) -> None:
        self._core.issue_all([Barrier(), Copy(*self._words(count)), Barrier()])

    def _publish(self, channel: Channel) -> None:
        self._poll(1)
        ub, gm = self._words(1)
        self._core.issue_all([Copy(gm, ub), Signal(Pipe.MTE3, channel, through_gm=True), Barrier()])

    def _check_workspace(self, first: int, count: int) -> None:
        core, gm = self._core, self._gm
        start = gm.plus_bytes(first * BLOCK_BYTES)
        words = Region(start, gm.dtype.size_bytes, count, BLOCK_BYTES)
        needed = (first + count) * BLOCK_BYTES
        if gm.address + needed > gm.limit:
            message = (
                f"{self._call} needs {needed} bytes of gm_workspace, {BLOCK_BYTES} for each core, "
                f"but it has {gm.limit - gm.address}"
            )
            core.launch.warnings.add(Kind.BOUNDS, message)
        elif (gm.allocation, gm.address) in self._progress.cleared:
            return
        elif core.memory is not None and core.memory.read(words).any():
            message = (
                f"the gm_workspace of {self._call} is not zero, so on a device a core may "
                "continue too early or hang. Clear it before the launch"
            )
            core.launch.warnings.add(Kind.FLAG, message)


_TURN = "notify_next_block of the block before"


def _ib_names(block: int, event_id: int) -> tuple[str, str]:
    word = f"of block {block}, event {event_id}"
    return f"the ib_set {word}", f"the ib_wait {word}"
