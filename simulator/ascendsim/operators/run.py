"""What an operator is given besides its own arguments."""

import math
from dataclasses import dataclass, field, replace
from string import ascii_lowercase

from ascendsim.core.arguments import Placeholder
from ascendsim.core.context import DEFAULT_MAX_INSTRUCTIONS
from ascendsim.errors import InputError
from ascendsim.numerics.dtypes import DataType
from ascendsim.numerics.integers import ceil_div
from ascendsim.operators.l2_state import DEFAULT_L2, IN_NETWORK, L2Contents, L2State, Role
from ascendsim.operators.start_up import with_start_up
from ascendsim.session import Simulation
from ascendsim.soc import Soc

_MACS_PER_INSTRUCTION = 8192
_MOST_INSTRUCTIONS = 500_000_000


@dataclass
class Run:
    """`tiling` and `notes` are for the operator to fill in; they go into the report.

    `in_l2`, if it is known, names the inputs that L2 holds: "a" is the first that is declared.
    """

    simulation: Simulation
    l2: L2State = DEFAULT_L2
    tiling: str | None = None
    notes: list[str] = field(default_factory=list)
    # Each with the number of launches before it.
    start_ups: list[tuple[dict[str, int], int]] = field(default_factory=list)
    in_l2: str | None = None

    def __post_init__(self) -> None:
        self._letters = iter(ascii_lowercase)
        self._contents = L2Contents(self.l2, self.soc.l2)
        self._leave_dirty()

    @property
    def soc(self) -> Soc:
        return self.simulation.chip

    def activation(self, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        return self._input("activation", shape, dtype)

    def weight(self, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        return self._input("weight", shape, dtype)

    def result(self, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        self._contents.add_result(_size_bytes(shape, dtype))
        self._leave_dirty()
        return Placeholder(shape, dtype)

    def start_up(self, kind: str, items: int = 0) -> None:
        """Charge each launch from now on the start-up of a library kernel of this kind."""
        self.simulation.chip, charges = with_start_up(self.soc, kind, self.l2, items)
        self.start_ups.append((charges, len(self.simulation.launches)))

    def expect(self, instructions: int, macs: int = 0) -> None:
        """Refuse at once what the instruction limit would stop after minutes.

        The library's kernels are known to end, so the default limit grows with the multiply-adds
        that were asked for. It still stops a shape that takes very long to do very little.
        """
        settings = self.simulation.settings
        limit = settings.max_instructions
        if limit == DEFAULT_MAX_INSTRUCTIONS:
            limit = min(limit + macs // _MACS_PER_INSTRUCTION, _MOST_INSTRUCTIONS)
        if instructions > limit:
            raise InputError(
                f"this would take about {instructions:,} instructions, and the limit is "
                f"{limit:,}. If you really want this size, raise the limit with "
                "--max-instructions or max_instructions="
            )
        self.simulation.settings = replace(
            settings, max_instructions=limit, expected_instructions=instructions
        )

    def _input(self, role: Role, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        share = self._contents.add_input(role, _size_bytes(shape, dtype))
        if self.in_l2 is not None:
            share = float(next(self._letters) in self.in_l2)
        self._leave_dirty()
        return Placeholder(shape, dtype, in_l2=share)

    def _leave_dirty(self) -> None:
        if self.l2 == IN_NETWORK:
            dirty = self.soc.l2.model_copy(update={"dirty_share": self._contents.dirty_share})
            self.simulation.chip = self.soc.model_copy(update={"l2": dirty})


def _size_bytes(shape: tuple[int, ...], dtype: DataType) -> int:
    return ceil_div(math.prod(shape) * dtype.bits, 8)
