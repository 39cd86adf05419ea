"""Makes `import asc` mean this package, for a while."""

import pkgutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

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
    hidden = {name: sys.modules.pop(name) for name in list(sys.modules) if _is_asc(name)}
    try:
        with ExitStack() as undo:
            aliases = _Aliases(undo)
            sys.meta_path.insert(0, aliases)
            undo.callback(sys.meta_path.remove, aliases)
            aliases.add_pyasc_modules()
            yield
    finally:
        for name in filter(_is_asc, list(sys.modules)):
            del sys.modules[name]
        sys.modules.update(hidden)


class _Aliases(MetaPathFinder, Loader):
    """Gives one of our modules its name below `asc` when a script imports it."""

    def __init__(self, undo: ExitStack):
        self._undo = undo
        self._lenders: dict[str, ModuleType] = {}  # where a module finds the names that it lacks

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self) if _is_asc(name) and find_spec(f"ascendsim.{name}") else None

    def exec_module(self, module: ModuleType) -> None:
        name = module.__name__
        sys.modules[name] = import_module(f"ascendsim.{name}")
        if name in self._lenders:
            self._borrow(sys.modules[name], self._lenders[name])

    def add_pyasc_modules(self) -> None:
        asc = import_module("asc")
        sys.modules["asc.adv"] = asc.adv
        for parent_name, children in _PYASC_MODULES.items():
            parent = import_module(parent_name)
            is_kernel_api = parent_name.startswith("asc.language") and parent is not asc.adv
            lender = asc if is_kernel_api else parent
            own = {each.name for each in pkgutil.iter_modules(vars(parent).get("__path__", ()))}
            for child in children.split():
                name = f"{parent_name}.{child}"
                if child in own:
                    self._lenders[name] = lender
                    continue
                sys.modules[name] = ModuleType(name)
                self._borrow(sys.modules[name], lender)
                if child not in vars(parent):
                    self._set(parent, child, sys.modules[name])
            if is_kernel_api:
                self._borrow(parent, lender)

    def _borrow(self, module: ModuleType, lender: ModuleType) -> None:
        find_own = vars(module).get("__getattr__")

        def find(name: str) -> object:
            if find_own is not None:
                with suppress(AttributeError):
                    return find_own(name)
            if name.startswith("_"):
                raise AttributeError(name)
            return getattr(lender, name)

        self._set(module, "__getattr__", find)

    def _set(self, module: ModuleType, name: str, value: object) -> None:
        if name in vars(module):
            self._undo.callback(setattr, module, name, vars(module)[name])
        else:
            self._undo.callback(delattr, module, name)
        setattr(module, name, value)
