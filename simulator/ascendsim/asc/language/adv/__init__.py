"""`asc.adv`: library calls, each lowered to basic instructions."""

from typing import TYPE_CHECKING

from ascendsim.asc.on_demand import import_on_demand

if TYPE_CHECKING:
    from ascendsim.asc.language.adv.layout import *
    from ascendsim.asc.language.adv.math import *
    from ascendsim.asc.language.adv.matmul import *
    from ascendsim.asc.language.adv.matmul_config import *
    from ascendsim.asc.language.adv.normalization import *
    from ascendsim.asc.language.adv.sort import *
    from ascendsim.asc.language.adv.tiling import *

_BY_USE = ("tiling", "matmul_config", "matmul", "math", "normalization", "layout", "sort")

import_on_demand(globals(), "asc.adv", [f"{__name__}.{name}" for name in _BY_USE])
