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

from ascendsim.jobs import torch_runtime
from ascendsim.runtime.arguments import remember_address

_NPU = re.compile(r"npu(:\d+)?")


def _is_npu(device: object) -> bool:
    return isinstance(device, str) and _NPU.fullmatch(device) is not None


def _owner(tensor: Any) -> Any:
    return tensor if tensor._base is None else tensor._base


class _NpuMode(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._on_npu = WeakIdKeyDictionary()
        self._device = torch.device("cpu", 0)  # stands for torch.device("npu"), by identity

    def __torch_function__(
        self, func: Callable[..., Any], types: object, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = dict(kwargs or {})
        if func is torch.device:
            is_npu = _is_npu(args[0] if args else kwargs.get("type", kwargs.get("device")))
            return self._device if is_npu else func(*args, **kwargs)
        first: Any = args[0] if args else None
        was_there = isinstance(first, torch.Tensor) and _owner(first) in self._on_npu
        is_move = func in (torch.Tensor.to, torch._C._nn._parse_to)
        device = kwargs.get("device")
        if is_move:
            device = next((x for x in args if isinstance(x, str | torch.device)), device)
        goes_there = was_there and func is not torch.Tensor.cpu
        if device is self._device or _is_npu(device):
            goes_there = True
            args = tuple("cpu" if x is device else x for x in args)
            kwargs.update({"device": "cpu"} if "device" in kwargs else {})
        elif isinstance(device, str):
            goes_there = False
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
