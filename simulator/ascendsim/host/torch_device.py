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
from torch.utils.weak import WeakIdKeyDictionary

from ascendsim.core.arguments import remember_address
from ascendsim.host import torch_runtime

_NPU = re.compile(r"npu(:\d+)?")


def _is_npu(device: object) -> bool:
    """A bare index means the accelerator."""
    return type(device) is int or (isinstance(device, str) and _NPU.fullmatch(device) is not None)


def _on_host(place: object) -> object:
    is_cpu = isinstance(place, torch.device) and place.type == "cpu"  # with any index
    return "cpu" if is_cpu or _is_npu(place) else place


def _owner(tensor: Any) -> Any:
    return tensor if tensor._base is None else tensor._base


class _NpuMode(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._on_npu = WeakIdKeyDictionary()
        # These stand for the NPU by identity: as a script names it, and as its tensors report it.
        self._named, self._reported = torch.device("cpu", 0), torch.device("cpu")

    def _is_there(self, place: object) -> bool:
        """Whether a tensor is on the NPU, or a device is the NPU."""
        if isinstance(place, torch.Tensor):
            return _owner(place) in self._on_npu
        return place is self._named or place is self._reported or _is_npu(place)

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if func is torch.device:
            is_npu = _is_npu(args[0] if args else kwargs.get("type", kwargs.get("device")))
            return self._named if is_npu else func(*args, **kwargs)
        first: Any = args[0] if args else None
        was_there = isinstance(first, torch.Tensor) and self._is_there(first)
        if was_there and func == torch.Tensor.device.__get__:
            return self._reported
        if func is torch.Tensor.pin_memory:
            return first
        goes_there = was_there and func is not torch.Tensor.cpu
        at = {torch.Tensor.to: 1, torch._C._nn._parse_to: 0}.get(func, len(args))
        if at < len(args) and not isinstance(args[at], torch.dtype | None):
            goes_there = self._is_there(args[at])
            args = (*args[:at], _on_host(args[at]), *args[at + 1 :])
        elif kwargs.get("device") is not None:
            goes_there = self._is_there(kwargs["device"])
            kwargs["device"] = _on_host(kwargs["device"])
        result: Any = func(*args, **kwargs)
        if func is torch.Tensor.data_ptr:
            remember_address(first)
        if isinstance(result, torch.Tensor):
            may_alias = result is first or func in (torch.as_tensor, torch.asarray)
            if may_alias and goes_there != was_there:
                result = result.clone()
            if goes_there:
                self._on_npu[_owner(result)] = True
        return result


def _to_npu(self: Any, device: object = None, non_blocking: bool = False) -> Any:
    return self.to("npu")


@contextmanager
def npu_device() -> Iterator[None]:
    additions = [
        (torch, "npu", torch_runtime),
        (torch.Tensor, "npu", _to_npu),
        (torch.Tensor, "is_npu", True),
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
        undo.enter_context(_NpuMode())
        yield
