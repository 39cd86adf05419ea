"""What a library kernel spends before its first copy.

It fetches its code and its tiling, and sets itself up. The cores fetch in turn, so a kind of kernel
may also have a cost for each block. Most of that is gone if the code is cached.
"""

from ascendsim.operators.l2_state import L2State
from ascendsim.soc import Soc

PER_BLOCK = "_per_block"
_CACHED = "cached"
_CODE_IS_CACHED: tuple[L2State, ...] = ("warm", "replay")


def with_start_up(soc: Soc, kind: str, l2: L2State) -> tuple[Soc, str]:
    """The chip on which each launch pays this, and the key of `startup_cycles` that it pays."""
    launch, costs = soc.launch, soc.launch.startup_cycles
    is_cached = l2 in _CODE_IS_CACHED and _CACHED in costs
    each = launch.block_cycles + (0 if is_cached else costs.get(kind + PER_BLOCK, 0))
    if is_cached:
        kind = min(_CACHED, kind, key=lambda name: costs.get(name, 0))
    cycles = launch.base_cycles + costs.get(kind, 0)
    later = launch.model_copy(update={"base_cycles": cycles, "block_cycles": each})
    return soc.model_copy(update={"launch": later}), kind
