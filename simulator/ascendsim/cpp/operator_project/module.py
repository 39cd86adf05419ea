"""`ascendsim.load_operator`: an operator project, to call from Python."""

import math
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from ascendsim.api.tiling.platform import library_workspace_bytes
from ascendsim.core.arguments import Placeholder
from ascendsim.cpp.addresses import DeviceMemory
from ascendsim.cpp.host import Host
from ascendsim.cpp.launch import launch, mix_of
from ascendsim.cpp.library import Library
from ascendsim.cpp.native import memory_at
from ascendsim.cpp.operator_project import chips, tensors
from ascendsim.cpp.operator_project.call import Call
from ascendsim.cpp.operator_project.definition import Definition, Parameter
from ascendsim.cpp.operator_project.host import HostCode, Tiling
from ascendsim.cpp.operator_project.kernel import BuiltKernel, build_kernel
from ascendsim.cpp.operator_project.project import Project
from ascendsim.cpp.toolchain.build import Target
from ascendsim.cpp.toolchain.sources import Defines, File, Source, sources_of
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.numerics.dtypes import UINT8
from ascendsim.session import current_simulation
from ascendsim.soc import Soc
from ascendsim.source import caller

_SHAPE_WORDS = 9  # a kernel reports a shape as its rank and up to eight sizes
_TILING_SLACK_BYTES = 32  # kernels read tiling data in whole blocks


class Operator:
    """Call it with its inputs and attributes by name. It returns one output, or a tuple of them.

    The host code is compiled at the first call on each architecture, and the kernel once for each
    tiling key and combination of types.
    """

    def __init__(self, project: Project, options: Source, auto_sync: bool | None = None):
        self._project, self._options, self._auto_sync = project, options, auto_sync
        self._hosts: dict[object, HostCode] = {}
        self._kernels: dict[tuple[object, ...], BuiltKernel] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Operator, (self._project, self._options, self._auto_sync)

    def __repr__(self) -> str:
        return f"<operator {self.name} of {self._project.folder}>"

    @property
    def name(self) -> str:
        return self._project.name

    def definition(self) -> Definition:
        """For the chip of the current simulation."""
        defined = self._host().defined
        config = chips.config(current_simulation().chip, self.name, defined["configs"])
        return Definition.from_json(self.name, defined, config)

    def __call__(self, /, *positional: Any, **arguments: Any) -> Any:
        """An output may be given by name too; the kernel then writes into that tensor."""
        soc, host, definition = current_simulation().chip, self._host(), self.definition()
        if positional:
            names = ", ".join(f"{each.name}=..." for each in definition.inputs)
            raise InputError(f"{self.name} takes its inputs by name: {names}")
        if not host.defined["tiles"]:
            raise InputError(
                f"{self.name} has no tiling function for {soc.title}: found neither "
                "IMPL_OP_OPTILING nor AICore().SetTiling"
            )
        call = Call(definition, host, soc, arguments)
        tiling = host.tile(call.node(call.combination), soc)
        if not tiling.blocks:
            raise InputError(f"the tiling function of {self.name} gave SetBlockDim no blocks")
        if not current_simulation().settings.timing_only:
            call.initialise_outputs()
        self._launch(definition, call, tiling)
        results = [
            given if each.dynamic else next(iter(given), None)
            for each in definition.outputs
            for given in [call.tensors[each]]
        ]
        return results[0] if len(results) == 1 else tuple(results) or None

    def _host(self) -> HostCode:
        soc = current_simulation().chip
        if (chip := _identity(soc)) not in self._hosts:
            self._hosts[chip] = HostCode(self._project, self._options, soc)
        return self._hosts[chip]

    def _kernel(self, definition: Definition, call: Call, key: int) -> BuiltKernel:
        soc = current_simulation().chip
        variant = (_identity(soc), key, *call.combination.values())
        if variant not in self._kernels:
            self._kernels[variant] = built = build_kernel(
                self._project,
                self._options,
                definition,
                self._host().defined,
                call.combination,
                key,
                soc,
            )
            if self._auto_sync is not None:
                built.host.auto_sync = self._auto_sync
        return self._kernels[variant]

    def _launch(self, definition: Definition, call: Call, tiling: Tiling) -> None:
        kernel, device = self._kernel(definition, call, tiling.key), DeviceMemory()
        parameters = [*definition.inputs, *definition.outputs]
        addresses = [_address(each, call.tensors[each], device) for each in parameters]
        sized_by_kernel = [each for each in definition.outputs if each.shape_comes_from_kernel]
        shapes = np.zeros((len(sized_by_kernel), _SHAPE_WORDS), np.uint64)
        if sized_by_kernel:
            addresses.append(device.add("the output shapes", shapes))
        addresses.append(device.add("workspace", _workspace(tiling.workspace_bytes)))
        data = bytearray(tiling.data + bytes(_TILING_SLACK_BYTES))
        addresses.append(device.add("tiling", np.frombuffer(data, np.uint8)))

        def find() -> tuple[Host, int, bytes, DeviceMemory]:
            if (count := len(kernel.function.parameters)) != len(addresses):
                names = [*(each.name for each in parameters), *["shapes"] * bool(sized_by_kernel)]
                raise KernelError(
                    Kind.USAGE,
                    f"the kernel has {count} parameters, but the definition gives it "
                    f"{len(addresses)}: `{', '.join(names)}, workspace, tiling`",
                )
            return kernel.host, kernel.function.entry, struct.pack(f"{count}Q", *addresses), device

        mix = mix_of(kernel.kernel_type) if kernel.kernel_type else None
        _share_constants(kernel.host.library, device)
        if mix is None or mix.cube:
            _share_constants(kernel.host.cube_library, device)
        launch(self.name, tiling.blocks, caller(), find, mix)
        if not current_simulation().settings.timing_only:
            for output, (rank, *sizes) in zip(sized_by_kernel, shapes.tolist(), strict=True):
                shape = sizes[: rank & 0xFF]
                call.tensors[output] = [_leading(each, shape) for each in call.tensors[output]]


def _identity(soc: Soc) -> object:
    """Host code may keep what it learnt of a chip in statics, so each chip has its own copy."""
    return soc.name, Target.of(soc, "VEC"), repr(soc.cores)


def _address(parameter: Parameter, given: list[Any], device: DeviceMemory) -> int:
    if not given:
        return 0
    if not parameter.dynamic:
        return device.add(parameter.name, given[0])
    each = [device.add(f"{parameter.name}[{index}]", x) for index, x in enumerate(given)]
    return device.add(parameter.name, tensors.list_table(given, each))


def _share_constants(library: Library, device: DeviceMemory) -> None:
    """A kernel's binary lies in GM, so it can copy from a table that it defines as `__gm__`."""
    start, end = memory_at(library.ranges, 16).cast("Q")
    image = np.frombuffer(memory_at(start, end - start).toreadonly(), np.uint8)
    device.share("the kernel's constants", image)


def _workspace(size_bytes: int) -> Any:
    """A tiling function asks for the system's part as well as its own, unless it asks for less."""
    simulation = current_simulation()
    if size_bytes >= (reserved := library_workspace_bytes(simulation.chip)):
        size_bytes -= reserved
    if simulation.settings.timing_only or size_bytes > simulation.chip.hbm.size_gib * 2**30:
        return Placeholder((size_bytes,), UINT8)
    return np.zeros(size_bytes, np.uint8)


def _leading(tensor: Any, shape: list[int]) -> Any:
    flat, count = tensor.reshape(-1), math.prod(shape)
    return flat[:count].reshape(shape) if count <= len(flat) else tensor


def load_operator(
    folder: File,
    *,
    defines: Defines | None = None,
    include: File | Iterable[File] = (),
    name: str | None = None,
    auto_sync: bool | None = None,
) -> Operator:
    """The operator of a folder that has op_host and op_kernel.

    `defines` and `include` are the compiler's -D and -I, for the host code and the kernel. `name`
    chooses among several operators. `auto_sync` overrides what the project's build files say.
    """
    project = Project(Path(folder), name)
    (options,) = sources_of(project.definition_source, defines, include)
    return Operator(project, options, auto_sync)
