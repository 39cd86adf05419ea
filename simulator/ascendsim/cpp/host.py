"""Runs the host's side of a library: its constructors, its `main`, or any other function."""

import sys
from collections.abc import Sequence

from ascendsim.cpp.addresses import Addresses, DeviceMemory
from ascendsim.cpp.bridge import Bridge
from ascendsim.cpp.dependencies import note_files
from ascendsim.cpp.dialect import CPP
from ascendsim.cpp.library import Library
from ascendsim.cpp.native import Coroutine
from ascendsim.cpp.toolchain.build import Target, build
from ascendsim.cpp.toolchain.sources import Source
from ascendsim.errors import KernelError
from ascendsim.soc import Soc


class Host(Bridge):
    """The build for the vector cores is the host's too. That for the cube cores is made when a
    kernel needs it, and only if the source asks which core it is on."""

    def __init__(
        self,
        sources: Sequence[Source],
        soc: Soc,
        export: bool = False,
        auto_sync: bool = True,
        core: str = "VEC",
        target: Target | None = None,
    ):
        self.auto_sync = auto_sync
        self._sources, self._soc, self._export = sources, soc, export
        self._cube: Library | None = None
        target = target or Target.of(soc, core)
        super().__init__(Library(build(sources, target, export)), Addresses(DeviceMemory()))

    def construct(self) -> "Host":
        for constructor in self.library.constructors:
            self.call(constructor)
        return self

    @property
    def cube_library(self) -> Library:
        if self._soc.cores.coupled or not self.library.build.depends_on_core:
            return self.library
        if self._cube is None:
            self._cube = (
                Host(self._sources, self._soc, self._export, core="CUBE").construct().library
            )
        return self._cube

    def call(self, function: int, first: int = 0, second: int = 0) -> int:
        """A fault is a KernelError. `library.symbols` has `@main` and `@ascendsim_host_*`."""
        note_files(self.library.build.files)
        sys.stdout.flush()
        with Coroutine() as coroutine:
            coroutine.prepare(function, first, second)
            try:
                return self.run(coroutine)
            except KernelError as error:
                error.respell(CPP.spell_message)
                raise
