"""What a library kernel spends before its first copy.

It fetches its code and its tiling, and sets itself up. That code is the vendor's and not ours, so
the whole cost is fitted for each kind of kernel. Our kernel's own code and TPipe explain a part of
it, and the rest is reported as the library's start-up. The cores fetch in turn, so a kind may also
have a cost for each block. Most of it is gone if the code is cached.
"""

from ascendsim.operators.l2_state import L2State
from ascendsim.soc import Soc
from ascendsim.soc.schema import LaunchCost

PER_BLOCK = "_per_block"
_PER_ITEM = "_per_item"
_CACHED = "cached"
_LOOP_GAP = "loop_gap"


class _LibraryLaunch(LaunchCost):
    hardware: LaunchCost

    def code_fetch(self, issue_cycles: int, blocks: int) -> tuple[int, int]:
        fitted = self.start_cycle(blocks) - self.hardware.start_cycle(blocks)
        return 0, max(fitted - self.hardware.code_fetch(issue_cycles, blocks)[0], 0)


def with_start_up(soc: Soc, kind: str, l2: L2State, items: int = 0) -> tuple[Soc, dict[str, int]]:
    """The chip on which each launch pays this, and how often it pays each key of `startup_cycles`.
    `items` are the pieces of work of one block, if the kind has a cost for each."""
    costs, each, own = soc.launch.startup_cycles, 0, kind
    if l2 in ("warm", "replay"):
        soc, own = soc.with_cached_code(), min(_CACHED, kind, key=lambda x: costs.get(x, 0))
    else:
        each = costs.get(kind + PER_BLOCK, 0)
    gap = next((x for x in (f"{kind}_{_LOOP_GAP}", _LOOP_GAP) if x in costs), _LOOP_GAP)
    charges = {own: 1, gap: int(l2 == "replay"), kind + _PER_ITEM: items}
    total = sum(costs.get(key, 0) * times for key, times in charges.items())
    hardware, pipe_cycles = soc.launch, min(soc.scalar.pipe_cycles, costs.get(own, 0))
    later = {
        "base_cycles": hardware.base_cycles + total - pipe_cycles,
        "block_cycles": hardware.block_cycles + each,
    }
    launch = _LibraryLaunch(**dict(hardware), hardware=hardware).model_copy(update=later)
    scalar = soc.scalar.model_copy(update={"pipe_cycles": pipe_cycles})
    chip = soc.model_copy(update={"launch": launch, "scalar": scalar})
    return chip, {key: times for key, times in charges.items() if times}
