"""Gives torch an "npu" device, whose tensors are CPU tensors.

A move between the host and the NPU copies, as it does on a device: scripts keep the host's tensor
as the reference for what the kernel does to the other. So it is remembered which side a tensor
is on, although its `device` says "cpu".
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves
from torch.utils.weak import WeakIdKeyDictionary

from ascendsim.core.arguments import remember_address
from ascendsim.host import torch_runtime

_NPU = re.compile(r"npu(:\d+)?")
# The position of the argument that says where the result goes.
_PLACE_ARGUMENT = {torch.Tensor.to: 1, torch.Tensor.type_as: 1, torch._C._nn._parse_to: 0}


def _is_npu(device: object) -> bool:
    """A bare index means the accelerator."""
    return type(device) is int or (isinstance(device, str) and _NPU.fullmatch(device) is not None)


def _on_host(place: object) -> object:
    is_cpu = isinstance(place, torch.device) and place.type == "cpu"  # with any index
    return "cpu" if is_cpu or _is_npu(place) else place


def _storages(*values: object) -> list[Any]:
    """Of all tensors among them, however they are nested. Views and parameters share one."""
    tensors = (x for x in tree_leaves(values) if isinstance(x, torch.Tensor))
    return [x.untyped_storage() for x in tensors if x.layout is torch.strided]


class _NpuMode(TorchFunctionMode):  # type: ignore[misc]
    """What a function makes is on the NPU if it is sent there, or else if any argument is there."""

    def __init__(self) -> None:
        super().__init__()
        self._on_npu = WeakIdKeyDictionary()
        # These stand for the NPU by identity: as a script names it, and as its tensors report it.
        self._named, self._reported = torch.device("cpu", 0), torch.device("cpu")

    def is_there(self, place: object) -> bool:
        """Whether a tensor is on the NPU, or a device is the NPU."""
        if isinstance(place, torch.Tensor):
            return any(storage in self._on_npu for storage in _storages(place))
        return place is self._named or place is self._reported or _is_npu(place)

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if func is torch.device:
            is_npu = _is_npu(args[0] if args else kwargs.get("type", kwargs.get("device")))
            return self._named if is_npu else func(*args, **kwargs)
        first: Any = args[0] if args else None
        if func == torch.Tensor.device.__get__ and self.is_there(first):
            return self._reported
        if func == torch.Tensor.is_cpu.__get__:
            return not self.is_there(first)
        if func is torch.Tensor.pin_memory:
            return first
        given, place = _storages(args, kwargs), None
        at = _PLACE_ARGUMENT.get(func, len(args))
        if at < len(args) and not isinstance(args[at], torch.dtype | None):
            place = args[at]
            args = (*args[:at], _on_host(place), *args[at + 1 :])
        elif func is torch.Tensor.cpu:
            place = "cpu"
        elif kwargs.get("device") is not None:
            place, kwargs["device"] = kwargs["device"], _on_host(kwargs["device"])
        result: Any = func(*args, **kwargs)
        if func is torch.Tensor.data_ptr:
            remember_address(first)
        if place is None:
            goes_there = any(storage in self._on_npu for storage in given)
        else:
            goes_there = self.is_there(place)
            if goes_there and func is torch._C._nn._parse_to:  # a module asks where its weights go
                return self._reported, *result[1:]
            may_alias = result is first or func in (torch.as_tensor, torch.asarray)
            if may_alias and goes_there != self.is_there(result):
                result = result.clone()
        for storage in _storages(result) if goes_there else ():
            if not any(storage is each for each in given):
                self._on_npu[storage] = True
        return result


def _to_npu(self: Any, device: object = None, non_blocking: bool = False) -> Any:
    return self.to("npu")


@contextmanager
def npu_device() -> Iterator[None]:
    mode = _NpuMode()
    additions = [
        (torch, "npu", torch_runtime),
        (torch.Tensor, "npu", _to_npu),
        (torch.Tensor, "is_npu", property(mode.is_there)),
        (torch.nn.Module, "npu", _to_npu),
    ]
    with ExitStack() as undo:
        for owner, name, value in additions:
            if name in vars(owner):
                undo.callback(setattr, owner, name, vars(owner)[name])
            else:
                undo.callback(delattr, owner, name)
            setattr(owner, name, value)
        sys.modules["torch.npu"] = torch_runtime
        undo.callback(sys.modules.pop, "torch.npu", None)
        undo.enter_context(mode)
        yield
