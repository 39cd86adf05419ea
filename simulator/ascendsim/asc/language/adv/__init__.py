"""`asc.adv`: library calls, each lowered to basic instructions."""

from importlib import import_module
from typing import TYPE_CHECKING

from ascendsim.asc.language.adv.matmul import *
from ascendsim.asc.language.adv.matmul_config import *
from ascendsim.asc.language.adv.tiling import *
from ascendsim.asc.missing import refuse_unknown_names

# Most kernels use none of the vector functions, so they are imported when a name is first missed.
_VECTOR_MODULES = ("layout", "math", "normalization", "sort")


def _load() -> None:
    for name in _VECTOR_MODULES:
        module = import_module(f"{__name__}.{name}")
        globals().update((each, getattr(module, each)) for each in module.__all__)
    refuse_unknown_names(globals(), "asc.adv")


def __dir__() -> list[str]:
    _load()
    return list(globals())


if TYPE_CHECKING:
    from ascendsim.asc.language.adv.layout import *
    from ascendsim.asc.language.adv.math import *
    from ascendsim.asc.language.adv.normalization import *
    from ascendsim.asc.language.adv.sort import *
else:

    def __getattr__(name):
        _load()
        return globals()[name] if name in globals() else globals()["__getattr__"](name)
