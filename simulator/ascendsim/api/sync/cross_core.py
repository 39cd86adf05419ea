"""The hardware's flags between cores, and the barrier that is built on them.

Each core has one counter for each id in modes 0 to 2, and another in mode 4. The mode says who must
set the flag for whose counters to go up.
"""

from collections.abc import Iterable, Sequence
from operator import index

from ascendsim.api.enums import PipeID
from ascendsim.api.fields import field
from ascendsim.api.signature import U8, U16, Bool, Int, declared
from ascendsim.api.sync.flags import pipe_of
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreId, CoreKind
from ascendsim.core.state import Piece
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.sync import Await, Barrier, Channel, Signal, flag_pair
from ascendsim.soc import support
from ascendsim.source import Location

FLAG_IDS = 16
_COUNTER_LIMIT = 15
_ALL_CUBES, _TO_CUBE, _TO_VECTORS, _ALL_VECTORS = 11, 12, 13, 14  # the ids of sync_all


class FlagIds:
    """Who uses which ids on a core. Two users of one id release each other's waits."""

    def __init__(self, core: Core):
        self._core = core
        self._matmul_objects = 0
        self._users: dict[int, dict[str, Location]] = {}

    def reserve_for_matmul(self) -> None:
        first = 2 * self._matmul_objects
        self._matmul_objects += 1
        self.use((first, first + 1), "a Matmul object")

    def use(self, flag_ids: Iterable[int], user: str) -> None:
        for flag_id in flag_ids:
            users = self._users.setdefault(flag_id, {})
            if user in users:
                continue
            for other, site in users.items():
                message = (
                    f"cross-core flag {flag_id} is used by both {other} and {user}, so one may "
                    "release the other's wait. N Matmul objects take ids 0 to 2N - 1, and "
                    "sync_all takes 11 to 14: choose another"
                )
                self._core.launch.warnings.add(Kind.FLAG, message, self._core.site, site)
            users[user] = self._core.site


class _PipeWaits(Piece):
    def __init__(self, core: Core):
        self.are_open = False  # whether the scalar unit may have run ahead of one


def require_one_round(core: Core, call: str) -> None:
    grid = core.launch.grid
    if grid.blocks > grid.groups:
        raise KernelError(
            Kind.DEADLOCK,
            f"{call} needs all {grid.blocks} blocks to run at once, but {core.soc.name} runs "
            f"{grid.groups} at a time, so the device would hang. Launch at most {grid.groups}",
        )


def numbers(cores: Iterable[CoreId]) -> tuple[int, ...]:
    return tuple(core_id.number for core_id in cores)


@declared("CrossCoreSetFlag")
def set_flag(core: Core, flag_id: U16, *, mode_id: U8, pipe: PipeID) -> None:
    """Reports once the earlier work of `pipe` is complete."""
    number, mode = _checked(core, "cross_core_set_flag", flag_id, mode_id)
    follows = pipe_of(pipe)
    if follows is None or (follows is Pipe.S and mode != 4):
        message = f"a mode {mode} flag cannot be set on {pipe.name}: name the pipe that it follows"
        raise KernelError(Kind.USAGE, message)
    _use(core, [number] * (mode != 4), "the kernel")
    _set(core, number, mode, follows)


@declared("CrossCoreWaitFlag")
def wait_flag(core: Core, flag_id: U16, *, mode_id: U8 = 0, pipe: PipeID = PipeID.PIPE_S) -> None:
    """Stops issue on every pipe or, on the 950, holds only `pipe`."""
    number, mode = _checked(core, "cross_core_wait_flag", flag_id, mode_id)
    held = pipe_of(pipe)
    if (
        held is None
        or held not in core.pipes
        or not support.has(core.soc, "cross-core wait on one pipe")
    ):
        held = Pipe.S
    _use(core, [number] * (mode != 4), "the kernel")
    core.issue(Await((_name(number, mode),), held))
    if held is not Pipe.S:
        core.state(_PipeWaits).are_open = True


def catch_up_with_waits(core: Core) -> None:
    """Call it before reading, at issue, UB values that may lie behind a wait for another core."""
    waits = core.state(_PipeWaits)
    if waits.are_open:
        waits.are_open = False
        core.issue_all(flag_pair(Pipe.V, Pipe.S))


def send_message(core: Core, pipe: PipeID, message: Int) -> None:
    """The compiler's form of `set_flag`: bits 4 and 5 are the mode, and bits 8 to 11 the id."""
    set_flag(core, index(message) >> 8 & 15, mode_id=index(message) >> 4 & 3, pipe=pipe)


@declared("SyncAll")
def sync_all(core: Core, *, is_aiv_only: Bool = True) -> None:
    """Every step is a flag, so the cost is one trip between cores for each."""
    support.require(core.soc, "sync_all")
    support.require(core.soc, "sync_all without workspaces")
    require_one_round(core, "sync_all")
    is_cube, grid = core.id.kind is CoreKind.CUBE, core.launch.grid
    core.issue(Barrier())
    if core.id.kind is CoreKind.COUPLED and len(grid.cores) == 1:
        return
    if is_aiv_only:
        if not (is_cube and grid.is_mixed):
            _use(core, [_ALL_VECTORS], "sync_all")
            _set(core, _ALL_VECTORS, 0, Pipe.MTE2)
            core.issue(Await((_name(_ALL_VECTORS),)))
        return
    if not grid.is_mixed:
        raise KernelError(
            Kind.DEADLOCK,
            "sync_all(is_aiv_only=False) waits for both cube and vector cores, but the kernel "
            "runs on one kind only, so the device would hang. Leave is_aiv_only at True",
        )
    _use(core, [_ALL_CUBES, _TO_CUBE, _TO_VECTORS], "sync_all")
    if is_cube:
        core.issue(Await((_name(_TO_CUBE),)))
        _set(core, _ALL_CUBES, 0, Pipe.FIX)
        core.issue(Await((_name(_ALL_CUBES),)))
        _set(core, _TO_VECTORS, 2, Pipe.FIX)
    else:
        _set(core, _TO_CUBE, 2, Pipe.MTE3)
        core.issue(Await((_name(_TO_VECTORS),)))


def _checked(core: Core, call: str, flag_id: Int, mode_id: Int) -> tuple[int, int]:
    support.require(core.soc, call)
    mode, modes = index(mode_id), (0, 1, 2, 4)[: 3 + support.has(core.soc, "cross-core mode 4")]
    if mode not in modes:
        message = f"{core.soc.title} has the cross-core modes {modes}, not {mode}"
        raise KernelError(Kind.UNSUPPORTED, message)
    number = field("flag_id", flag_id)
    ids = FLAG_IDS * (2 if mode == 4 and core.id.kind is CoreKind.CUBE else 1)
    if number >= ids:
        message = (
            f"flag_id = {number} is above {ids - 1}, and the device takes it as {number % ids}"
        )
        core.launch.warnings.add(Kind.FLAG, message)
    return number % ids, mode


def _name(flag_id: int, mode: int = 0) -> str:
    return f"cross-core flag {flag_id}" + " of mode 4" * (mode == 4)


def _use(core: Core, flag_ids: Sequence[int], user: str) -> None:
    core.state(FlagIds).use(flag_ids, user)
    mix = core.launch.kernel.mix
    if not (mix.scheduler or (mix.allows_sync_all and user == "sync_all")):
        cure = "MIX_AIC_1_0" if core.id.kind is CoreKind.CUBE else "MIX_AIV_1_0"
        message = (
            "under AIV_ONLY and AIC_ONLY the hardware that carries flags between cores is off, so "
            f"the device may hang here or continue too early. Pass kernel_type=KernelType.{cure}"
        )
        core.launch.warnings.add(Kind.FLAG, message)


def _set(core: Core, flag_id: int, mode: int, pipe: Pipe) -> None:
    grid, me = core.launch.grid, core.id
    is_cube = me.kind is CoreKind.CUBE
    group = grid.group_of(me)
    senders = [core_id for core_id in group if core_id.kind is me.kind]
    receivers = [core_id for core_id in group if core_id.kind is not me.kind]
    if mode == 0:
        require_one_round(core, "a flag in mode 0")
        senders = receivers = [core_id for core_id in grid.cores if core_id.kind is me.kind]
    elif mode == 1:
        if not grid.is_mixed:  # blocks 2i and 2i + 1 run on the two halves of one AI Core
            senders = [core_id for core_id in grid.cores if core_id.number // 2 == me.number // 2]
        receivers = [] if is_cube else senders
    elif mode == 4:  # the cube core knows the flags of its second vector core as id + 16
        senders = [me]
        if is_cube:
            half, flag_id = divmod(flag_id, FLAG_IDS)
            receivers = receivers[half : half + 1]
        else:
            flag_id += FLAG_IDS * me.sub_index
    if not receivers:
        message = f"in this kind of kernel, no core receives a mode {mode} flag from {me.name}"
        core.launch.warnings.add(Kind.FLAG, message)
    channel = Channel(
        _name(flag_id, mode), numbers(senders), numbers(receivers), _COUNTER_LIMIT, core.site
    )
    core.issue(Signal(pipe, channel))
