"""Makes `import asc` mean this package, for a while."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from types import ModuleType

_PACKAGE = "ascendsim.asc"

# pyasc spreads its names over other files than we do. Each of these finds every name of the API.
_PYASC_MODULES = {
    "asc.language.core": "aipp_types array constexpr dtype enums ir_value memory_allocator ops "
    "properties range tensor types utils",
    "asc.language.basic": "block_sync cache common data_copy determine_compute_sync dump_tensor "
    "fixpipe list_tensor mm proposal scalar set_atomic sys_var vec_binary vec_binary_scalar "
    "vec_brcb vec_cmpsel vec_duplicate vec_gather vec_gather_mask vec_reduce vec_scatter "
    "vec_ternary_scalar vec_transpose vec_unary vec_vconv",
    "asc.language.fwk": "tpipe",
    "asc.language.adv": "activation math matmul normalization quantization sort tiling types",
    "asc.lib.runtime": "interface",
}


def _is_asc(name: str) -> bool:
    return name.partition(".")[0] == "asc"


@contextmanager
def as_top_level_asc() -> Iterator[None]:
    """A real pyasc that is already imported is put back afterwards."""
    package = importlib.import_module(_PACKAGE)
    names = [info.name for info in pkgutil.walk_packages(package.__path__, f"{_PACKAGE}.")]
    aliases = {
        name.removeprefix("ascendsim."): importlib.import_module(name)
        for name in (_PACKAGE, *names)
    }
    aliases["asc.adv"] = aliases["asc.language.adv"]
    hidden = {name: sys.modules.pop(name) for name in list(sys.modules) if _is_asc(name)}
    try:
        with ExitStack() as undo:
            _add_pyasc_modules(aliases, undo)
            sys.modules.update(aliases)
            yield
    finally:
        for name in filter(_is_asc, list(sys.modules)):
            del sys.modules[name]
        sys.modules.update(hidden)


def _add_pyasc_modules(aliases: dict[str, ModuleType], undo: ExitStack) -> None:
    def lend(module: ModuleType, name: str, value: object) -> None:
        if name not in vars(module):
            setattr(module, name, value)
            undo.callback(delattr, module, name)

    for parent_name, children in _PYASC_MODULES.items():
        parent = aliases[parent_name]
        is_kernel_api = parent_name.startswith("asc.language") and not parent_name.endswith("adv")
        find = partial(_public_name, aliases["asc"] if is_kernel_api else parent)
        for child in children.split():
            name = f"{parent_name}.{child}"
            lend(aliases.setdefault(name, ModuleType(name)), "__getattr__", find)
            lend(parent, child, aliases[name])
        if is_kernel_api:
            lend(parent, "__getattr__", find)


def _public_name(module: ModuleType, name: str) -> object:
    if name.startswith("_"):
        raise AttributeError(name)
    return getattr(module, name)
