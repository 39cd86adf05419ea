"""What a script written for a device finds installed: `asc` and `torch_npu`."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

from ascendsim.asc.alias import as_top_level_asc


@contextmanager
def as_device() -> Iterator[None]:
    """torch gains its "npu" device when the script imports it, and not before."""
    with as_top_level_asc(), ExitStack() as undo:
        hidden = {name: sys.modules.pop(name) for name in _torch_npu_modules()}
        undo.callback(sys.modules.update, hidden)
        undo.callback(lambda: [sys.modules.pop(name) for name in _torch_npu_modules()])
        finder = _Finder(undo)
        sys.meta_path.insert(0, finder)
        undo.callback(sys.meta_path.remove, finder)
        if sys.modules.get("torch") is not None:
            finder.extend_torch()
        yield


def _torch_npu_modules() -> list[str]:
    return [name for name in sys.modules if name.partition(".")[0] == "torch_npu"]


class _Finder(MetaPathFinder, Loader):
    """Supplies `torch_npu`, and stands between the import system and torch's own loader."""

    def __init__(self, undo: ExitStack):
        self._undo = undo
        self._searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name == "torch_npu":
            return ModuleSpec(name, self, is_package=True)
        if name != "torch" or self._searching:
            return None
        self._searching = True
        try:
            spec = find_spec(name)
        finally:
            self._searching = False
        if spec is not None:
            spec.loader_state, spec.loader = spec.loader, self
        return spec

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        assert spec is not None
        if spec.name == "torch":
            module.__loader__ = spec.loader = spec.loader_state
            spec.loader_state.exec_module(module)
            self.extend_torch()
        else:
            from ascendsim.host.torch_runtime import fill_torch_npu

            fill_torch_npu(module)
            import_module("torch")

    def extend_torch(self) -> None:
        from ascendsim.host.torch_device import npu_device

        self._undo.enter_context(npu_device())
