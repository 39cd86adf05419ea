"""The basic API: one call is one instruction."""

from typing import TYPE_CHECKING

from ascendsim.asc.on_demand import import_on_demand

if TYPE_CHECKING:
    from ascendsim.asc.language.basic.arithmetic import *
    from ascendsim.asc.language.basic.atomics import *
    from ascendsim.asc.language.basic.block_sync import *
    from ascendsim.asc.language.basic.caches import *
    from ascendsim.asc.language.basic.conversions import *
    from ascendsim.asc.language.basic.copies import *
    from ascendsim.asc.language.basic.cube import *
    from ascendsim.asc.language.basic.debug import *
    from ascendsim.asc.language.basic.images import *
    from ascendsim.asc.language.basic.masks import *
    from ascendsim.asc.language.basic.rearrange import *
    from ascendsim.asc.language.basic.reductions import *
    from ascendsim.asc.language.basic.scalar_ops import *
    from ascendsim.asc.language.basic.selection import *
    from ascendsim.asc.language.basic.sorting import *
    from ascendsim.asc.language.basic.sync import *
    from ascendsim.asc.language.basic.system import *
    from ascendsim.asc.language.basic.tensor_lists import *

_BY_USE = (
    "system", "sync", "copies", "arithmetic", "conversions", "reductions", "rearrange", "masks",
    "block_sync", "cube", "atomics", "selection", "caches", "scalar_ops", "debug", "sorting",
    "tensor_lists", "images",
)  # fmt: skip
_MODULES = [f"{__name__}.{name}" for name in _BY_USE]

import_on_demand(globals(), "asc.language.basic", _MODULES)
