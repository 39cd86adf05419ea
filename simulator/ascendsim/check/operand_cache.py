"""An instruction's operands as the checker needs them, worked out once for all cores."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ascendsim.check.local_history import race_group
from ascendsim.check.shapes import Shape, ShapeIndex
from ascendsim.isa.instruction import Flag, Instruction, Pipe
from ascendsim.isa.operands import Footprint, Space
from ascendsim.isa.scalar import Dump

_MOST_KEPT = 4096


class Operands(NamedTuple):
    """`touched` has each operand, whether it is written and, if it is the core's own, its shape.

    Writes come first, so that reading in place does not hide the reader before.
    """

    instruction: Instruction
    name: str
    pipe: int
    group: int
    touched: list[tuple[Footprint, Space, bool, Shape | None]]
    waits: Sequence[Flag]
    sets: Sequence[Flag]


class OperandCache:
    """Local memories are alike on all cores, which so share the work on their geometry."""

    def __init__(self) -> None:
        self.indexes: defaultdict[Space, ShapeIndex] = defaultdict(ShapeIndex)
        self.known: dict[int, Operands] = {}  # by the identity of the instruction
        self._shapes: dict[Footprint, Shape] = {}

    def shape_of(self, footprint: Footprint) -> Shape:
        try:
            return self._shapes[footprint]
        except KeyError:
            index = self.indexes[footprint.base.space]
            return self._shapes.setdefault(footprint, index.enter(Shape(footprint)))
        except TypeError:  # it holds an array of offsets, and cannot be hashed
            return self.indexes[footprint.base.space].enter(Shape(footprint))

    def add(self, instruction: Instruction, pipe: Pipe) -> Operands:
        touched, recurs = [], True
        reads = () if type(instruction) is Dump else instruction.reads  # looking on is no race
        for is_write, footprints in ((True, instruction.writes), (False, reads)):
            for footprint in footprints:
                base = footprint.base
                if base.allocation is None:
                    shape = self.shape_of(footprint)
                else:  # a copy to or from GM is a new instruction at each address
                    shape, recurs = None, False
                touched.append((footprint, base.space, is_write, shape))
        group = race_group(instruction, pipe) if pipe is Pipe.M else int(pipe)
        name, waits, sets = instruction.name, instruction.waits, instruction.sets
        operands = tuple.__new__(
            Operands, (instruction, name, int(pipe), group, touched, waits, sets)
        )
        if recurs:
            if len(self.known) >= _MOST_KEPT:
                self.known.clear()
            self.known[id(instruction)] = operands
        return operands
