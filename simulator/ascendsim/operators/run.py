"""What an operator is given besides its own arguments."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ascendsim.core.arguments import Placeholder
from ascendsim.errors import InputError
from ascendsim.numerics.dtypes import DataType
from ascendsim.numerics.integers import ceil_div
from ascendsim.operators.sizes import check_instructions
from ascendsim.session import Simulation
from ascendsim.soc import Soc

L2State: TypeAlias = Literal["cold", "activations", "warm", "replay"]
DEFAULT_L2: L2State = "cold"
IN_NETWORK: L2State = "activations"
# The shares of L2 that the activations, and the weights, may fill and still be there at the launch.
# In a network the kernel before has just written the activations, and its own inputs went through
# L2 beside them. A benchmark's replay loop takes turns over six copies of the weights; its
# activations have no producer, and need some room for the results.
_L2_SHARES: dict[L2State, dict[str, float]] = {
    "cold": {"activation": 0, "weight": 0},
    "activations": {"activation": 1 / 2, "weight": 0},
    "warm": {"activation": math.inf, "weight": math.inf},
    "replay": {"activation": 3 / 4, "weight": 1 / 6},
}
_MOST_DIRTY = 0.6  # the share of L2 that a network leaves dirty, as kernels that mostly write show
_L2_WAYS = 16  # assumed
_CODE_IS_CACHED: tuple[L2State, ...] = ("warm", "replay")
_CACHED = "cached"
PER_BLOCK = "_per_block"
_INSTRUCTIONS_PER_NZ_STEP = 30


def l2_state(spelling: object) -> L2State:
    for state in _L2_SHARES:
        if str(spelling).strip().lower() == state:
            return state
    raise InputError(f"l2 is one of {', '.join(_L2_SHARES)}, not {spelling!r}")


def _survivors(load: float) -> float:
    """The share of its lines that a loop finds again, if they amount to `load` times the cache.

    Addresses are hashed, so the other lines of a set are a Poisson count. A line survives if
    they are fewer than the ways.
    """
    others = load * _L2_WAYS
    terms = (others**count / math.factorial(count) for count in range(_L2_WAYS))
    return round(math.exp(-others) * sum(terms), 2)


@dataclass
class Run:
    """`tiling` and `notes` are for the operator to fill in; they go into the report."""

    simulation: Simulation
    l2: L2State = DEFAULT_L2
    tiling: str | None = None
    notes: list[str] = field(default_factory=list)
    start_ups: list[tuple[str, int]] = field(default_factory=list)  # kind, launches before it
    _held_bytes: Counter[str] = field(default_factory=Counter)
    _fetched_bytes: float = 0

    def __post_init__(self) -> None:
        self._leave_dirty()

    @property
    def soc(self) -> Soc:
        return self.simulation.chip

    def activation(self, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        return self._input("activation", shape, dtype)

    def weight(self, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        return self._input("weight", shape, dtype)

    def result(self, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        self._held_bytes["result"] += ceil_div(math.prod(shape) * dtype.bits, 8)
        self._leave_dirty()
        return Placeholder(shape, dtype)

    def _input(self, role: str, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        size_bytes = ceil_div(math.prod(shape) * dtype.bits, 8)
        held = self._held_bytes[role] + size_bytes
        room = _L2_SHARES[self.l2][role] * self.soc.l2.size_mib * 2**20
        share = _survivors(held / room) if self.l2 == "replay" and room else float(held <= room)
        if share:
            self._held_bytes[role] = held
        self._fetched_bytes += size_bytes * (1 - share)
        self._leave_dirty()
        return Placeholder(shape, dtype, in_l2=share)

    def _leave_dirty(self) -> None:
        """The kernels before are taken to be like this one, and to write results as large as its
        own or as its activations. So L2 is clean while a network decodes, and dirty in training."""
        if self.l2 == IN_NETWORK:
            written = max(self._held_bytes["result"], self._held_bytes["activation"], 1)
            share = min(written / (written + self._fetched_bytes), _MOST_DIRTY)
            dirty = self.soc.l2.model_copy(update={"dirty_share": share})
            self.simulation.chip = self.soc.model_copy(update={"l2": dirty})

    def start_up(self, kind: str) -> None:
        """Charge each launch what a library kernel of this kind spends before its first copy:
        fetching its code and its tiling, and setting itself up. The cores fetch in turn, so a
        kind may also have a cost for each block. Most of that is gone if the code is cached."""
        launch, costs = self.soc.launch, self.soc.launch.startup_cycles
        is_cached = self.l2 in _CODE_IS_CACHED and _CACHED in costs
        each = launch.block_cycles + (0 if is_cached else costs.get(kind + PER_BLOCK, 0))
        if is_cached:
            kind = min(_CACHED, kind, key=lambda name: costs.get(name, 0))
        self.start_ups.append((kind, len(self.simulation.launches)))
        cycles = launch.base_cycles + costs.get(kind, 0)
        later = launch.model_copy(update={"base_cycles": cycles, "block_cycles": each})
        self.simulation.chip = self.soc.model_copy(update={"launch": later})

    def check_instructions(self, instructions: int) -> None:
        """Refuse at once what the instruction limit would stop after minutes."""
        check_instructions(instructions, self.simulation.settings.max_instructions)

    def check_steps(self, k_steps: int) -> None:
        self.check_instructions(k_steps * (1 if self.soc.matmul else _INSTRUCTIONS_PER_NZ_STEP))
