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
    "load",
    "load_operator",
    "placeholder",
    "simulate",
    "tune",
    "tune_matmul",
]

if TYPE_CHECKING:
    from ascendsim import aclnn, asc
    from ascendsim.aclnn import gemm
    from ascendsim.core.arguments import placeholder
    from ascendsim.cpp.module import load
    from ascendsim.cpp.operator_project.module import load_operator
    from ascendsim.errors import AscendsimError, Finding, InputError, KernelError
    from ascendsim.operators.estimate import estimate
    from ascendsim.report.model import Launch
    from ascendsim.session import Simulation, simulate
    from ascendsim.tools.tune.kernel import tune
    from ascendsim.tools.tune.matmul import tune_matmul

_HOMES = {
    "AscendsimError": "errors",
    "Finding": "errors",
    "InputError": "errors",
    "KernelError": "errors",
    "Launch": "report.model",
    "Simulation": "session",
    "estimate": "operators.estimate",
    "gemm": "aclnn",
    "load": "cpp.module",
    "load_operator": "cpp.operator_project.module",
    "placeholder": "core.arguments",
    "simulate": "session",
    "tune": "tools.tune.kernel",
    "tune_matmul": "tools.tune.matmul",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version(__name__)
    vars(import_module(f"{__name__}.report.notebook"))["as_html"] = _as_html
    if name in ("aclnn", "asc"):
        return import_module(f"{__name__}.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def _as_html(launch: "Launch") -> str:
    from ascendsim.views.html import notebook_view

    return notebook_view(launch)
