"""Launches a compiled kernel: finds which cores it needs, and gives each a native stack."""

import ctypes
import sys
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

from ascendsim.api.kernel_types import MIXES, KernelType
from ascendsim.core.arguments import GlobalMemory
from ascendsim.core.context import Kernel
from ascendsim.core.core import running_core
from ascendsim.core.grid import CoreKind, Mix
from ascendsim.cpp.addresses import Addresses, DeviceMemory
from ascendsim.cpp.arguments import pack_from_stub
from ascendsim.cpp.bridge import Bridge
from ascendsim.cpp.dialect import CPP
from ascendsim.cpp.host import Host
from ascendsim.cpp.library import Exported, Library, Parameter
from ascendsim.cpp.native import Coroutine
from ascendsim.errors import KernelError, Kind, did_you_mean
from ascendsim.numerics.dtypes import DataType
from ascendsim.session import current_simulation
from ascendsim.source import Location

# The calls that tell which cores a kernel needs, by the start of their names on the bridge.
_NEED_CUBE = ("cube.", "matmul.", ".matmul")
_NEED_VECTOR = ("vector.", "adv.", "sync.cross_core", "ascendsim needs vector")


def export(
    bridge: Bridge, name: str, names: str, entry: int, parameters: tuple[tuple[str, str, int], ...]
) -> None:
    """A kernel announces itself, when its library is loaded."""
    given = names.split() if len(names.split()) == len(parameters) else None
    described = [
        Parameter(
            given[i] if given else f"argument {i + 1}",
            kind,
            DataType.by_name.get(dtype) or DataType("uint8"),
            size,
        )
        for i, (kind, dtype, size) in enumerate(parameters)
    ]
    bridge.library.kernels["".join(name.split())] = Exported(entry, described)


def exported(library: Library, name: str) -> Exported:
    if name not in library.kernels:
        hint = (
            did_you_mean(name, library.kernels)
            or f"; it has {', '.join(library.kernels) or 'none'}"
        )
        raise KernelError(Kind.USAGE, f"the source has no kernel `{name}`{hint}")
    return library.kernels[name]


def from_host(bridge: Host, name: str, entry: int, blocks: int, closure: memoryview) -> None:
    """`kernel<<<blocks>>>(...)`."""
    name = name.partition("<")[0].strip(" ()")
    launch(
        name, blocks, bridge.site, lambda: (bridge, entry, bytes(closure), bridge.addresses.device)
    )


def from_stub(bridge: Host, name: str, blocks: int, *arguments: object) -> None:
    """`ACLRT_LAUNCH_KERNEL(kernel)(blocks, stream, ...)`."""
    kernel = exported(bridge.library, name)
    packed = pack_from_stub(name, kernel.parameters, arguments)
    launch(
        name, blocks, bridge.site, lambda: (bridge, kernel.entry, packed, bridge.addresses.device)
    )


def launch(
    name: str,
    blocks: int,
    site: Location,
    find: Callable[[], tuple[Host, int, bytes, DeviceMemory]],
    mix: Mix | None = None,
) -> None:
    """`find` gives the host, the entry, its arguments' bytes and the memory that they point into.
    What it refuses is reported as a failed launch. Without `mix`, the kernel's code decides."""
    if running_core() is not None:
        raise KernelError(Kind.USAGE, "a kernel cannot launch another")
    simulation = current_simulation()
    memory = GlobalMemory(simulation.chip, simulation.uncomputed, simulation.l2_history)

    def prepare(cleanup: ExitStack) -> Kernel:
        host, entry, arguments, device = find()
        addresses, data = Addresses(device, memory), ctypes.create_string_buffer(arguments)
        cores = mix or _mix(host, entry)
        bridge = Bridge(host.library, addresses, site)
        builds = dict.fromkeys(CoreKind, (bridge, entry))
        if cores.cube and host.cube_library is not host.library:
            builds[CoreKind.CUBE] = (
                Bridge(host.cube_library, addresses, site),
                _for_cube(host, entry),
            )
        stacks: dict[int, Coroutine] = {}

        def body() -> None:
            core = running_core()
            assert core is not None
            bridge, entry = builds[core.id.kind]
            if core.id.number not in stacks:
                stacks[core.id.number] = cleanup.enter_context(Coroutine())
            stack, place = (
                stacks[core.id.number],
                (core.block, blocks, core.id.sub_index, core.id.ratio),
            )
            stack.prepare(
                entry, ctypes.addressof(data), len(arguments), place, bridge.library.ranges
            )
            bridge.run(stack, core)

        return Kernel(name, body, blocks, cores, host.auto_sync, dialect=CPP)

    try:
        with ExitStack() as cleanup:
            simulation.launch(name, blocks, partial(prepare, cleanup), site)
    finally:
        memory.write_back()
        sys.stdout.flush()


def _for_cube(host: Host, entry: int) -> int:
    if (twin := host.library.twin_of(entry, host.cube_library)) is None:
        raise KernelError(Kind.USAGE, "this launch is left out of the build for cube cores")
    return twin


def _mix(host: Host, entry: int) -> Mix:
    """As the kernel is marked, or else by the calls that it can make."""
    facts = host.library.facts(entry)
    for word in ("type", "mix", "default"):
        for fact in sorted(facts):
            if fact.startswith(f"ascendsim {word} "):
                return mix_of(fact.split(maxsplit=2)[2])
    on_cube = host.cube_library.facts(_for_cube(host, entry))
    if not any(fact.startswith(_NEED_CUBE) for fact in on_cube):
        return Mix(0, 1)
    return Mix(1, 2 if any(fact.startswith(_NEED_VECTOR) for fact in facts) else 0)


def mix_of(mark: str) -> Mix:
    """From `KERNEL_TYPE_MIX_AIC_1_2`, or from the `1 2` of `__mix__(1, 2)`."""
    if mark == "__vector__":  # the vendor's own examples call SyncAll under it
        return MIXES[KernelType.AIV_ONLY]._replace(allows_sync_all=True)
    name = mark.rpartition("KERNEL_TYPE_")[2]
    if name in KernelType.__members__:
        return MIXES[KernelType[name]]
    if name in ("AICORE", "MIX_AICORE"):  # of chips whose cores are not split
        return Mix(1, 2)
    mixes = {f"{each.cube} {each.vector}": each for each in MIXES.values() if each.scheduler}
    if mark not in mixes:
        raise KernelError(Kind.UNSUPPORTED, f"the kernel type `{mark}` is not modelled")
    return mixes[mark]
