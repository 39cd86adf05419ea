"""`torch.npu`: one device, on which a launch returns when it is done."""

import sys
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

from ascendsim.asc.lib.runtime import current_device, device_count, is_available
from ascendsim.errors import MissingApiError
from ascendsim.host.torch_streams import (
    Event,
    Stream,
    SyncLaunchStream,
    current_stream,
    default_stream,
    set_stream,
    stream,
)
from ascendsim.session import current_simulation

__all__ = [
    "Event",
    "Stream",
    "SyncLaunchStream",
    "current_device",
    "current_stream",
    "default_stream",
    "device_count",
    "is_available",
    "set_stream",
    "stream",
]


def _nothing_to_do(*args: object, **kwargs: object) -> None:
    """No work is ever pending, no memory is cached, and no operator is compiled."""


synchronize = set_device = empty_cache = init = set_compile_mode = _nothing_to_do
is_initialized = is_available
config = SimpleNamespace(allow_internal_format=False)  # tensors are always in ND here


def device(device: object) -> AbstractContextManager[None]:
    return nullcontext()


def manual_seed(seed: int) -> None:
    import_module("torch").manual_seed(seed)


manual_seed_all = manual_seed


def get_device_name(device: object = None) -> str:
    return current_simulation().chip.name


def get_device_properties(device: object = None) -> SimpleNamespace:
    chip = current_simulation().chip
    return SimpleNamespace(
        name=chip.name,
        total_memory=int(chip.hbm.size_gib * 2**30),
        cube_core_num=chip.cores.cube,
        vector_core_num=chip.cores.with_vector_unit,
        L2_cache_size=int(chip.l2.size_mib * 2**20),
    )


def fill_torch_npu(module: ModuleType) -> None:
    """The operators of `torch_npu` itself are not simulated, and are refused by name."""

    def refuse(name: str) -> NoReturn:
        raise MissingApiError("torch_npu", name, ["npu"])

    sys.modules["torch_npu.npu"] = npu = sys.modules[__name__]
    # Where the real package is installed, importing torch calls its `_autoload`.
    vars(module).update(npu=npu, _autoload=_nothing_to_do, __getattr__=refuse)


def __getattr__(name: str) -> Any:
    raise MissingApiError("torch.npu", name, globals())
