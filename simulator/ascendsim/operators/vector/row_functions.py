"""The row-wise operators as vector functions, each for one tile of whole rows.

A pass reduces every row to a statistic, which goes through the UB, so that 64 of them are finished
at once. Each pass computes its terms anew from the inputs, and so needs no tile of float32.
"""

from collections.abc import Callable
from functools import partial, reduce
from operator import index
from typing import TypeAlias

from ascendsim import asc
from ascendsim.api.reg.functions import CheckedFunction
from ascendsim.asc.entry import current_core
from ascendsim.isa.operands import Pointer
from ascendsim.kernels.library.norms import INT8_MAX, LEAST_SCALE
from ascendsim.kernels.library.rowwise_registers import Buffers
from ascendsim.kernels.library.tiles import Tiles
from ascendsim.numerics.dtypes import Array
from ascendsim.operators.vector.registers import LANES, MAX, SUM, Register, Writer

_CHAINS = 4  # of a long row's reduction, so that one turn need not wait for the last

# It takes a register of the row, and the row's statistics so far.
Term: TypeAlias = Callable[..., Register]


class Tile:
    def __init__(
        self, code: Writer, buffers: list[list[Pointer]], tiles: Tiles, rows: int, epsilon: float
    ):
        self.code, self.columns, self.epsilon = code, tiles.columns, epsilon
        self._inputs, self._weights, self.results, self._statistics = buffers
        self._width, self._rows, self._known = tiles.width, rows, 0

    def reduce(self, kind: int, term: Term, finish: Callable[[Register, int], Register]) -> None:
        """Make one more statistic. `finish` takes the totals of 64 rows, and the first's number."""
        code, totals = self.code, self._statistics[self._known]
        chains = _CHAINS if self.columns >= 2 * _CHAINS * LANES else 1
        for row in range(self._rows):
            known, sums = self._statistics_of(row), list[Register]()
            for turn, left in enumerate(code.loop(self.columns)):
                value = term(self._input(row, left), *known)
                sums.append(value if turn < chains else code.accumulate(kind, sums.pop(0), value))
            code.reduce(kind, reduce(partial(code.accumulate, kind), sums), totals.at(row))
        code.wait_for_stores()
        for top in code.loop(self._rows):
            code.store(totals.at(top), finish(code.load(totals.at(top)), top))
        code.wait_for_stores()
        self._known += 1

    def write(self, term: Term) -> None:
        """The result, times gamma and plus beta."""
        code = self.code
        for row in range(self._rows):
            known = self._statistics_of(row)
            for left in code.loop(self.columns):
                x, place = self._input(row, left), row * self._width + left
                if len(self._inputs) > 1:
                    code.store(self.results[1].at(place), x)
                y = term(x, *known)
                for name, weight in zip(("mul", "add"), self._weights, strict=False):
                    y = code.compute(name, y, code.load(weight.at(left)))
                code.store(self.results[0].at(place), y)

    def mean(self, totals: Register, _: int) -> Register:
        return self.code.compute("muls", totals, scalar=1 / self.columns)

    def inverse(self, totals: Register, _: int) -> Register:
        return self.code.compute("div", self.code.compute("duplicate", scalar=1), totals)

    def inverse_root_of_mean(self, totals: Register, top: int) -> Register:
        squares = self.code.compute("adds", self.mean(totals, top), scalar=self.epsilon)
        return self.inverse(self.code.compute("sqrt", squares), top)

    def square(self, x: Register) -> Register:
        return self.code.compute("mul", x, x)

    def _statistics_of(self, row: int) -> list[Register]:
        return [self.code.spread(each.at(row)) for each in self._statistics[: self._known]]

    def _input(self, row: int, left: int) -> Register:
        terms = [self.code.load(each.at(row * self._width + left)) for each in self._inputs]
        return reduce(partial(self.code.compute, "add"), terms)


def softmax(tile: Tile) -> None:
    op = tile.code.compute
    tile.reduce(MAX, lambda x: x, lambda greatest, _: greatest)
    tile.reduce(SUM, partial(op, "exp_sub"), tile.inverse)
    tile.write(lambda x, greatest, factor: op("mul", op("exp_sub", x, greatest), factor))


def rms_norm(tile: Tile) -> None:
    tile.reduce(SUM, tile.square, tile.inverse_root_of_mean)
    tile.write(partial(tile.code.compute, "mul"))


def layer_norm(tile: Tile) -> None:
    op = tile.code.compute
    tile.reduce(SUM, lambda x: x, tile.mean)
    tile.reduce(SUM, lambda x, mean: tile.square(op("sub", x, mean)), tile.inverse_root_of_mean)
    tile.write(lambda x, mean, factor: op("mul", op("sub", x, mean), factor))


def dynamic_quant(tile: Tile) -> None:
    op = tile.code.compute

    def inverse_scale(greatest: Register, top: int) -> Register:
        scales = op("maxs", op("muls", greatest, scalar=1 / INT8_MAX), scalar=LEAST_SCALE)
        tile.code.store(tile.results[1].at(top), scales)
        return tile.inverse(scales, top)

    tile.reduce(MAX, partial(op, "abs_"), inverse_scale)
    tile.write(partial(op, "mul"))


_FORMULAS = {each.__name__: each for each in (softmax, rms_norm, layer_norm, dynamic_quant)}
_FORMULAS["add_rms_norm"] = rms_norm  # of a tile with two inputs


class RowFunction:
    """What a kernel calls for each tile. It is written once for each set of buffers."""

    def __init__(self, operator: str, tiles: Tiles):
        self._formula, self._tiles = _FORMULAS[operator], tiles
        self._written: dict[object, tuple[CheckedFunction, Array]] = {}

    def __call__(self, buffers: Buffers, rows: asc.RuntimeInt, epsilon: asc.RuntimeNumeric) -> None:
        core, pointers = current_core(), [[x.pointer for x in group] for group in buffers]
        sizes = index(rows), float(getattr(epsilon, "value", epsilon))
        if (key := (*map(tuple, pointers), sizes)) not in self._written:
            code = Writer(core.site)
            self._formula(Tile(code, pointers, self._tiles, *sizes))
            self._written[key] = CheckedFunction(code.program, core.soc), code.scalars
        function, scalars = self._written[key]
        function.issue(core, scalars)
