"""Vector instructions with two destinations: the long multiply, and interleaving."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ascendsim.isa.instruction import Memory, Pipe, all_fields
from ascendsim.isa.operands import Region
from ascendsim.isa.vector import REPEAT_BYTES, VectorCall, Workload
from ascendsim.numerics.dtypes import Array
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc, support


class PairedOp(NamedTuple):
    """The formula takes the sources end to end, and gives a row for each destination."""

    name: str
    cost: str
    formula: Callable[[Array], Array]


def _long_product(values: Array) -> Array:
    """The low words, and then the high words."""
    a, b = values.astype(f"{values.dtype.kind}8").reshape(2, -1)
    words: Array = (a * b).view(values.dtype).reshape(-1, 2).T
    return words


mull = PairedOp("mull", "integer_mul", _long_product)
interleave = PairedOp("interleave", "move", lambda values: values.reshape(2, -1).T.reshape(2, -1))
de_interleave = PairedOp("de_interleave", "move", lambda values: values.reshape(-1, 2).T)


@dataclass(slots=True)
class Paired(VectorCall):
    """It is taken to need one repeat for each 256 bytes that it writes."""

    op: PairedOp
    dst: tuple[Region, Region]
    sources: tuple[Region, ...]

    @property
    def signature(self) -> Hashable:
        return all_fields(self)

    @property
    def name(self) -> str:
        return self.op.name

    @property
    def reads(self) -> Sequence[Region]:
        return self.sources

    @property
    def writes(self) -> Sequence[Region]:
        return self.dst

    @property
    def workload(self) -> Workload:
        repeats = 2 * ceil_div(self.dst[0].size_bytes, REPEAT_BYTES)
        return Workload(self.op.cost, repeats, self.dst[0].base.dtype.bits)

    def pipe_on(self, soc: Soc) -> Pipe:
        support.require_types(soc, self.name, self.dst[0].base.dtype)
        return Pipe.V

    def execute(self, memory: Memory, soc: Soc) -> None:
        values = np.concatenate([memory.read(each).ravel() for each in self.sources])
        for region, row in zip(self.dst, self.op.formula(values), strict=True):
            memory.write(region, np.ascontiguousarray(row))
