"""What an operator is given besides its own arguments."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from ascendsim.jobs.sizes import check_instructions
from ascendsim.numerics.dtypes import DataType
from ascendsim.runtime.arguments import Placeholder
from ascendsim.runtime.session import Simulation
from ascendsim.soc import Soc

# What L2 holds at the launch. In a network, the kernel before has just written the activations.
L2State: TypeAlias = Literal["cold", "activations", "warm"]
_INSTRUCTIONS_PER_NZ_STEP = 30


@dataclass
class Run:
    """`tiling` and `notes` are for the operator to fill in; they go into the report."""

    simulation: Simulation
    l2: L2State = "cold"
    tiling: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def soc(self) -> Soc:
        return self.simulation.chip

    def activation(self, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        return Placeholder(shape, dtype, in_l2=self.l2 != "cold")

    def weight(self, shape: tuple[int, ...], dtype: DataType) -> Placeholder:
        return Placeholder(shape, dtype, in_l2=self.l2 == "warm")

    def start_up(self, kind: str) -> None:
        """Charge each launch what a library kernel of this kind spends before its first copy:
        fetching its code and its tiling, and setting itself up."""
        launch = self.soc.launch
        cycles = launch.base_cycles + launch.startup_cycles.get(kind, 0)
        later = launch.model_copy(update={"base_cycles": cycles})
        self.simulation.chip = self.soc.model_copy(update={"launch": later})

    def check_instructions(self, instructions: int) -> None:
        """Refuse at once what the instruction limit would stop after minutes."""
        check_instructions(instructions, self.simulation.settings.max_instructions)

    def check_steps(self, k_steps: int) -> None:
        self.check_instructions(k_steps * (1 if self.soc.matmul else _INSTRUCTIONS_PER_NZ_STEP))
