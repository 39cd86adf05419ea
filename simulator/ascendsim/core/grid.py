"""Which cores a launch takes, and which blocks each of them runs."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.instruction import Pipe
from ascendsim.isa.operands import Space
from ascendsim.soc import Soc

MAX_BLOCKS = 65535


class CoreKind(Enum):
    CUBE = "aic"
    VECTOR = "aiv"
    COUPLED = "core"

    def pipes(self, soc: Soc) -> tuple[Pipe, ...]:
        if self is CoreKind.VECTOR:
            return Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3
        used = {path.pipe for path in soc.paths.values()} | {"S", "M"}
        return tuple(
            pipe
            for pipe in Pipe
            if (self is CoreKind.COUPLED if pipe is Pipe.V else pipe.name in used)
        )

    def spaces(self) -> frozenset[Space]:
        if self is CoreKind.VECTOR:
            return frozenset({Space.GM, Space.UB})
        return frozenset(Space) - ({Space.UB} if self is CoreKind.CUBE else set())


class Mix(NamedTuple):
    """How many cube and vector cores of a split chip run one block.

    `scheduler` is whether the hardware that carries flags between cores is switched on.
    """

    cube: int
    vector: int
    scheduler: bool = True
    allows_sync_all: bool = False  # even without it


class CoreId(NamedTuple):
    """A core's place in a launch. A *group* is the cores that run a block together."""

    number: int
    kind: CoreKind
    name: str
    group: int
    sub_index: int
    ratio: int


@dataclass(frozen=True)
class Grid:
    """More blocks than groups run in rounds: group g takes blocks g, g + groups, and so on."""

    blocks: int
    groups: int
    cores: tuple[CoreId, ...]

    @classmethod
    def plan(cls, blocks: int, mix: Mix, soc: Soc) -> "Grid":
        if not 1 <= blocks <= MAX_BLOCKS:
            raise KernelError(Kind.USAGE, f"a launch takes 1 to {MAX_BLOCKS} blocks, not {blocks}")
        if soc.cores.coupled:
            members, available = [(CoreKind.COUPLED, 0, 1)], soc.cores.cube
        elif mix.cube and not soc.cores.cube:
            raise KernelError(Kind.UNSUPPORTED, f"{soc.title} has no Cube, which this kernel needs")
        else:
            members = [(CoreKind.CUBE, 0, 1)] * mix.cube
            members += [(CoreKind.VECTOR, sub, mix.vector) for sub in range(mix.vector)]
            available = soc.cores.cube if mix.cube else soc.cores.vector
        groups = min(blocks, available)
        cores: list[CoreId] = []
        for group in range(groups):
            for kind, sub, ratio in members:
                name = f"{kind.value}{group * ratio + sub}"
                cores.append(CoreId(len(cores), kind, name, group, sub, ratio))
        return cls(blocks, groups, tuple(cores))

    @property
    def cores_per_block(self) -> int:
        return len(self.cores) // self.groups

    @property
    def is_mixed(self) -> bool:
        return self.cores_per_block > 1

    def shared_spaces(self, soc: Soc) -> frozenset[Space]:
        """The memories that more than one core can reach."""
        crosses = self.is_mixed and not soc.paths.keys().isdisjoint(("l0c_ub", "l1_ub", "ub_l1"))
        return frozenset({Space.GM, Space.UB, Space.L1} if crosses else {Space.GM})

    def group_of(self, core_id: CoreId) -> tuple[CoreId, ...]:
        """The cores of a group; its cube core comes first."""
        first = core_id.group * self.cores_per_block
        return self.cores[first : first + self.cores_per_block]
