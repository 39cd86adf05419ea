"""`ascendsim.load`: the kernels of C++ files, to launch from Python."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import index
from typing import Any

from ascendsim.core.grid import Mix
from ascendsim.cpp.addresses import DeviceMemory
from ascendsim.cpp.arguments import pack
from ascendsim.cpp.dependencies import note_files
from ascendsim.cpp.host import Host
from ascendsim.cpp.launch import exported, launch
from ascendsim.cpp.toolchain.build import Target
from ascendsim.cpp.toolchain.sources import Defines, File, Source, sources_of
from ascendsim.errors import KernelError, Kind
from ascendsim.session import current_simulation
from ascendsim.source import caller


class Module:
    """`module.name` is a kernel, and so is `module["name<half, 8>"]`.

    The files are compiled at the first launch on each architecture.
    """

    def __init__(self, sources: Sequence[Source], auto_sync: bool = True):
        self._sources = tuple(sources)
        self._auto_sync = auto_sync
        self._hosts: dict[tuple[Target, str], Host] = {}

    def __getattr__(self, name: str) -> "CppKernel":
        if name.startswith("_"):
            raise AttributeError(name)
        return self[name]

    def __getitem__(self, name: str) -> "CppKernel":
        if not isinstance(name, str):
            raise KernelError(
                Kind.USAGE, "name a kernel first, as in kernels.add[blocks](...)", [caller()]
            )
        return CppKernel(self, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Module, (self._sources, self._auto_sync)

    def __repr__(self) -> str:
        return f"<kernels of {', '.join(each.path.name for each in self._sources)}>"

    def _host(self, kernel: str) -> Host:
        """An instance of a template needs a build of its own."""
        chip, instance = current_simulation().chip, kernel if "<" in kernel else ""
        target = Target.of(chip, "")
        if (target, instance) not in self._hosts:
            sources = list(self._sources)
            if instance:
                name = instance.partition("<")[0].rpartition(":")[2].strip().encode()
                home = next((i for i, x in enumerate(sources) if name in x.path.read_bytes()), 0)
                ending = f"{sources[home].ending}\nASCENDSIM_EXPORT(, {instance})"
                sources[home] = replace(sources[home], ending=ending)
            host = Host(sources, chip, export=True, auto_sync=self._auto_sync)
            self._hosts[target, instance] = host.construct()
        return self._hosts[target, instance]


@dataclass(frozen=True)
class CppKernel:
    """`kernel[blocks](...)` launches it. A `mix` overrides the kernel's own type."""

    module: Module
    name: str
    mix: Mix | None = None

    def __getitem__(self, where: Any) -> Callable[..., None]:
        """`[blocks]` or `[blocks, stream]`. Launches are synchronous, so the stream is not used."""
        blocks = where[0] if isinstance(where, tuple) else where
        if not hasattr(blocks, "__index__"):
            raise KernelError(
                Kind.USAGE, f"the number of blocks must be an integer, not {blocks!r}", [caller()]
            )
        return partial(self._launch, index(blocks))

    def __call__(self, *arguments: object, **keywords: object) -> None:
        message = f"{self.name} is a kernel: launch it with {self.name}[blocks](...)"
        raise KernelError(Kind.USAGE, message, [caller()])

    def _launch(self, blocks: int, /, *arguments: Any, **keywords: Any) -> None:
        def find() -> tuple[Host, int, bytes, DeviceMemory]:
            host, device = self.module._host(self.name), DeviceMemory()
            note_files(host.library.build.files)
            kernel = exported(host.library, "".join(self.name.split()))
            named = [each.name for each in kernel.parameters[len(arguments) :]]
            for name in keywords.keys() - set(named):
                raise KernelError(
                    Kind.USAGE, f"`{self.name}` has no parameter `{name}`, or got it twice"
                )
            values = [*arguments, *(keywords[name] for name in named if name in keywords)]
            return host, kernel.entry, pack(self.name, kernel.parameters, values, device), device

        launch(self.name.partition("<")[0], blocks, caller(), find, self.mix)


def load(
    files: File | Iterable[File],
    *,
    defines: Defines | None = None,
    include: File | Iterable[File] = (),
    auto_sync: bool = True,
) -> Module:
    """The `__global__` functions of one or several C++ files.

    `defines` and `include` are the compiler's -D and -I. Without `auto_sync`, the compiler puts no
    flags around the scalar unit's accesses, as with --cce-auto-sync=off.
    """
    return Module(sources_of(files, defines, include), auto_sync)
