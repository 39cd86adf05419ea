"""What a library kernel spends before its first copy.

It fetches its code and its tiling, and sets itself up. That code is the vendor's and not ours, so
its cost is fitted for each kind of kernel, and replaces the misses of our own code. The cores fetch
in turn, so a kind may also have a cost for each block. Most of it is gone if the code is cached.
"""

from ascendsim.operators.l2_state import L2State
from ascendsim.soc import Soc
from ascendsim.soc.schema import LaunchCost

PER_BLOCK = "_per_block"
_CACHED = "cached"
_LOOP_GAP = "loop_gap"


class _LibraryLaunch(LaunchCost):
    hardware: LaunchCost

    def library_cycles(self, blocks: int) -> int:
        return self.start_cycle(blocks) - self.hardware.start_cycle(blocks)


def with_start_up(soc: Soc, kind: str, l2: L2State) -> tuple[Soc, list[str]]:
    """The chip on which each launch pays this, and the keys of `startup_cycles` that it pays."""
    costs, each = soc.launch.startup_cycles, 0
    if l2 in ("warm", "replay"):
        soc, kind = soc.with_cached_code(), min(_CACHED, kind, key=lambda x: costs.get(x, 0))
    else:
        each = costs.get(kind + PER_BLOCK, 0)
    hardware, gap = soc.launch, costs.get(_LOOP_GAP, 0) * (l2 == "replay")
    # Our kernel makes a TPipe, which is a part of the fitted cost.
    pipe_cycles = min(soc.scalar.pipe_cycles, costs.get(kind, 0))
    later = {
        "base_cycles": hardware.base_cycles + gap + costs.get(kind, 0) - pipe_cycles,
        "block_cycles": hardware.block_cycles + each,
    }
    launch = _LibraryLaunch.model_construct(**(dict(hardware) | later), hardware=hardware)
    scalar = soc.scalar.model_copy(update={"pipe_cycles": pipe_cycles, "icache_miss_cycles": 0})
    charged = [kind, _LOOP_GAP] if l2 == "replay" else [kind]
    return soc.model_copy(update={"launch": launch, "scalar": scalar}), charged
