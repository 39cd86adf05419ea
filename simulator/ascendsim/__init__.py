"""A cycle-approximate simulator of the Ascend AI Core.

Names are imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "AscendsimError",
    "Finding",
    "InputError",
    "KernelError",
    "Launch",
    "Simulation",
    "aclnn",
    "asc",
    "estimate",
    "gemm",
    "placeholder",
    "simulate",
    "tune",
    "tune_matmul",
]

if TYPE_CHECKING:
    from ascendsim import aclnn, asc
    from ascendsim.aclnn import gemm
    from ascendsim.errors import AscendsimError, Finding, InputError, KernelError
    from ascendsim.jobs.estimate import estimate
    from ascendsim.jobs.tune.kernel import tune
    from ascendsim.jobs.tune.matmul import tune_matmul
    from ascendsim.report.model import Launch
    from ascendsim.runtime.arguments import placeholder
    from ascendsim.runtime.session import Simulation, simulate

_HOMES = {
    "AscendsimError": "errors",
    "Finding": "errors",
    "InputError": "errors",
    "KernelError": "errors",
    "Launch": "report.model",
    "Simulation": "runtime.session",
    "estimate": "jobs.estimate",
    "gemm": "aclnn",
    "placeholder": "runtime.arguments",
    "simulate": "runtime.session",
    "tune": "jobs.tune.kernel",
    "tune_matmul": "jobs.tune.matmul",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    if name in ("aclnn", "asc"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
