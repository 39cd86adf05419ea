"""The K loop of a base block, kept as the blocks of instructions that it issues.

Nearly all base blocks of a matmul issue the same, but for where their tiles lie in GM. So the loop
is worked out once for each state of the buffers in L1 and L0.
"""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from ascendsim.core.context import LaunchContext
from ascendsim.core.core import Core
from ascendsim.isa.instruction import Instruction
from ascendsim.isa.operands import Pointer
from ascendsim.source import Location

_MOST_KEPT = 50_000  # blocks, of all loops together

Build: TypeAlias = Callable[..., Iterable[Instruction]]
# The arguments of `Core.replay`. Those of a copy lack the first, its corner in GM: that is an
# operand's number, and the elements from the corner of the operand's first tile.
Note: TypeAlias = tuple[Build, tuple[Any, ...], tuple[int, int] | None]


@dataclass(eq=False, slots=True)
class _Block:
    """It is hashed by identity, which is many times as fast as hashing its arguments."""

    build: Build
    args: tuple[Any, ...]


def _instructions(block: _Block) -> Iterable[Instruction]:
    return block.build(*block.args)


def _copy(corner: Pointer, block: _Block) -> Iterable[Instruction]:
    return block.build(corner, *block.args)


class KLoop(NamedTuple):
    """`after` is the state in which it leaves the buffers."""

    blocks: list[tuple[_Block, tuple[int, int] | None]]
    after: tuple[Any, ...]

    def issue(self, core: Core, origins: list[tuple[Pointer, int]], site: Location) -> None:
        """An origin is an operand, and the elements from there to the corner of its first tile."""
        for block, corner in self.blocks:
            if corner is None:
                core.replay(site, _instructions, block)
            else:
                base, start = origins[corner[0]]
                core.replay(site, _copy, base.at(start + corner[1]), block)


class KLoops:
    """Of one launch, by all that they depend on."""

    def __init__(self, launch: LaunchContext):
        self.known: dict[Hashable, KLoop] = {}
        self._blocks: dict[Hashable, _Block] = {}
        self._room = _MOST_KEPT

    def keep(self, key: Hashable, notes: list[Note], after: tuple[Any, ...]) -> None:
        if self._room < 0:
            self.known, self._blocks, self._room = {}, {}, _MOST_KEPT
        self._room -= len(notes)
        blocks = [
            (self._blocks.setdefault((build, args), _Block(build, args)), corner)
            for build, args, corner in notes
        ]
        self.known[key] = KLoop(blocks, after)
