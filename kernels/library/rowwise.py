"""Operators that need a statistic of each row before they can write it, such as softmax.

Each is a `Recipe` of stages. A stage reduces every row to a number, turns that into a term or a
factor, and applies it to the row. Rows that fit stay in the UB, in float32, from stage to stage.
A longer row is read again for each stage and once more for the result, strip by strip.

Statistics are kept one to a block. Either all rows of a tile are worked on together, as the repeats
of one call for every 64 columns, or they go one by one, with their factors read by the scalar unit.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from ascendsim import asc
from ascendsim.asc import RuntimeInt as Int
from ascendsim.kernels.library.common import round_up
from ascendsim.kernels.library.rowwise_registers import TileFunction, Traffic, by_function
from ascendsim.kernels.library.tiles import (
    Route,
    Stream,
    Tiles,
    convert,
    follow,
    global_tensor,
    scratch,
)

LANES = 64  # of float32, in a repeat
BLOCK = 8  # of float32
MOST_REPEATS = 255  # also the longest stride from repeat to repeat, in blocks

Tensor: TypeAlias = asc.LocalTensor


class Totals(NamedTuple):
    """The reduced rows of a tile, which a stage turns in place into what it applies."""

    values: Tensor
    spare: Tensor
    size: Int
    columns: int
    epsilon: asc.RuntimeNumeric

    def invert(self) -> None:
        """By division, since `reciprocal` is good to 9 bits only."""
        asc.duplicate(self.spare, 1.0, self.size)
        asc.div(self.values, self.spare, self.values, self.size)


class Stage(NamedTuple):
    """`term` makes what is reduced from the row, if that is not the row itself."""

    is_sum: bool  # or else the maximum
    finish: Callable[[Totals], None]
    multiplies: bool  # or else it adds
    term: Callable[[Tensor, Tensor, Int], None] | None = None
    then: Callable[[Tensor, Tensor, Int], None] | None = None


class Recipe(NamedTuple):
    stages: tuple[Stage, ...]
    weights: int = 0  # gamma, and then beta
    adds_residual: bool = False  # and stores the sum
    route: Route = ()  # to a quantised result, whose scales are stored too


class RowPlan(NamedTuple):
    """`serial` keeps nothing from tile to tile, as kernels do that give the whole UB to one: each
    fetches the weights anew, and is stored before the next is loaded. On a chip with registers, a
    `function` computes each tile in place of the recipe's stages."""

    tiles: Tiles
    together: bool = False
    serial: bool = False
    function: TileFunction | None = None


class Together:
    """Works on all rows of a float32 tile at once, as the repeats of a call."""

    def __init__(self, tiles: Tiles):
        self._stride, columns = tiles.width // BLOCK, tiles.columns
        self._chunks = [(left, min(LANES, columns - left)) for left in range(0, columns, LANES)]

    def reduce(self, dst: Tensor, src: Tensor, work: Tensor, is_sum: bool, rows: Int) -> None:
        """Fold each row into one repeat of `work`, reduce that, and give each result a block."""
        (_, first), *others = self._chunks
        stride = self._stride
        if others:
            asc.muls(work, src, 1.0, LANES, rows, asc.UnaryRepeatParams(1, 1, BLOCK, stride))
            params = asc.BinaryRepeatParams(1, 1, 1, BLOCK, BLOCK, stride)
            for left, lanes in others:
                (asc.add if is_sum else asc.max)(work, work, src[left:], lanes, rows, params)
            src, stride = work, BLOCK
        if is_sum:
            asc.whole_reduce_sum(work, src, first, rows, 1, 1, stride)
        else:
            order = asc.ReduceOrder.ORDER_ONLY_VALUE
            asc.whole_reduce_max(work, src, first, rows, 1, 1, stride, order)
        asc.brcb(dst, work, (rows + (BLOCK - 1)) // BLOCK, asc.BrcbRepeatParams())

    def by_row(self, call: Callable[..., None], tile: Tensor, blocks: Tensor, rows: Int) -> None:
        """tile = call(tile, the statistic of each row)."""
        params = asc.BinaryRepeatParams(1, 1, 0, self._stride, self._stride, 1)
        for left, lanes in self._chunks:
            part = tile[left:]
            call(part, part, blocks, lanes, rows, params)

    def by_column(self, call: Callable[..., None], tile: Tensor, line: Tensor, rows: Int) -> None:
        """tile = call(tile, the same line for every row)."""
        params = asc.BinaryRepeatParams(1, 1, 1, self._stride, self._stride, 0)
        for left, lanes in self._chunks:
            part = tile[left:]
            call(part, part, line[left:], lanes, rows, params)


def statistics(pipe: asc.TPipe, rows: int) -> Tensor:
    """`brcb` fills eight blocks at a time."""
    return scratch(pipe, round_up(rows, BLOCK) * BLOCK)


class Rows:
    """A tile of float32 rows, and the arithmetic of a recipe on it."""

    def __init__(self, pipe: asc.TPipe, plan: RowPlan, stages: int):
        tiles = self._tiles = plan.tiles
        self._together = Together(tiles) if plan.together else None
        self.values, self.spare = scratch(pipe, tiles.size), scratch(pipe, tiles.size)
        levels = tiles.width // 16 + LANES  # of the tree of a whole row's reduction
        self._work = scratch(pipe, tiles.height * LANES if plan.together else levels)
        self.partial = statistics(pipe, tiles.height)
        self.totals = [statistics(pipe, tiles.height) for _ in range(stages)]

    def reduce(self, dst: Tensor, src: Tensor, is_sum: bool, rows: Int, columns: Int) -> None:
        if self._together:
            self._together.reduce(dst, src, self._work, is_sum, rows)
        else:
            each = sum_each if is_sum else max_each
            each(dst, src, self._work, rows, columns, self._tiles.width)

    def apply(self, stage: Stage, totals: Tensor, rows: Int, columns: Int) -> None:
        if self._together:
            call = asc.mul if stage.multiplies else asc.add
            self._together.by_row(call, self.values, totals, rows)
        else:
            each = scale_each if stage.multiplies else shift_each
            each(self.values, totals, rows, columns, self._tiles.width)
        if stage.then:
            stage.then(self.values, self.values, self._tiles.span(rows, columns))

    def weigh(self, weight: Tensor, multiplies: bool, rows: Int, columns: Int) -> None:
        if self._together:
            self._together.by_column(asc.mul if multiplies else asc.add, self.values, weight, rows)
        else:
            each = multiply_each if multiplies else add_each
            each(self.values, weight, rows, columns, self._tiles.width)


@asc.jit
def sum_each(dst: Tensor, src: Tensor, work: Tensor, rows: int, columns: int, width: int) -> None:
    for row in range(rows):
        asc.reduce_sum(dst[row * BLOCK :], src[row * width :], work, columns)


@asc.jit
def max_each(dst: Tensor, src: Tensor, work: Tensor, rows: int, columns: int, width: int) -> None:
    for row in range(rows):
        asc.reduce_max(dst[row * BLOCK :], src[row * width :], work, columns)


@asc.jit
def scale_each(tile: Tensor, factors: Tensor, rows: int, columns: int, width: int) -> None:
    for row in range(rows):
        line = tile[row * width :]
        asc.muls(line, line, factors.get_value(row * BLOCK), columns)


@asc.jit
def shift_each(tile: Tensor, terms: Tensor, rows: int, columns: int, width: int) -> None:
    for row in range(rows):
        line = tile[row * width :]
        asc.adds(line, line, terms.get_value(row * BLOCK), columns)


@asc.jit
def multiply_each(tile: Tensor, weight: Tensor, rows: int, columns: int, width: int) -> None:
    for row in range(rows):
        line = tile[row * width :]
        asc.mul(line, line, weight, columns)


@asc.jit
def add_each(tile: Tensor, weight: Tensor, rows: int, columns: int, width: int) -> None:
    for row in range(rows):
        line = tile[row * width :]
        asc.add(line, line, weight, columns)


def fetch(stream: Stream, dst: Tensor, corner: asc.GlobalTensor, rows: Int, columns: Int) -> None:
    stream.request(corner, rows, columns, stream.tiles.columns)
    widen(stream, dst, rows, columns)


def widen(stream: Stream, dst: Tensor, rows: Int, columns: Int) -> None:
    tile = stream.receive()
    convert(dst, tile, stream.tiles.span(rows, columns))
    stream.free(tile)


class Weights:
    """gamma and beta in float32: all of them, or the strip in hand."""

    def __init__(self, pipe: asc.TPipe, addresses: tuple[asc.GlobalAddress, ...], tiles: Tiles):
        self._pairs = [(global_tensor(each), scratch(pipe, tiles.width)) for each in addresses]
        if addresses:
            row = tiles._replace(height=1, buffers=1)
            self._stream = Stream(pipe, asc.TPosition.VECIN, addresses[0].dtype, row)

    def load(self, left: Int, columns: Int) -> None:
        for gm, wide in self._pairs:
            fetch(self._stream, wide, gm[left:], 1, columns)

    def apply(self, tile: Rows, rows: Int, columns: Int) -> None:
        for number, (_, wide) in enumerate(self._pairs):
            tile.weigh(wide, number == 0, rows, columns)


@asc.jit
def by_rows(
    x: asc.GlobalAddress,
    residual: asc.GlobalAddress,
    gamma: asc.GlobalAddress,
    beta: asc.GlobalAddress,
    y: asc.GlobalAddress,
    extra: asc.GlobalAddress,
    epsilon: float,
    plan: asc.ConstExpr[RowPlan],
    recipe: asc.ConstExpr[Recipe],
) -> None:
    """`extra` takes the sum or the scales. Any tensor can stand in for one that is not used."""
    if plan.function is None:
        by_stages(x, residual, gamma, beta, y, extra, epsilon, plan, recipe)
    else:
        inputs, weights = (x, residual)[: 1 + recipe.adds_residual], (gamma, beta)[: recipe.weights]
        results = (y, extra) if recipe.adds_residual or recipe.route else (y,)
        by_function(
            Traffic(inputs, weights, results, plan.tiles), epsilon, plan.tiles, plan.function
        )


@asc.jit
def by_stages(
    x: asc.GlobalAddress,
    residual: asc.GlobalAddress,
    gamma: asc.GlobalAddress,
    beta: asc.GlobalAddress,
    y: asc.GlobalAddress,
    extra: asc.GlobalAddress,
    epsilon: float,
    plan: asc.ConstExpr[RowPlan],
    recipe: asc.ConstExpr[Recipe],
) -> None:
    pipe, tiles, stages = asc.TPipe(), plan.tiles, recipe.stages
    x_gm, residual_gm = global_tensor(x), global_tensor(residual)
    y_gm, extra_gm = global_tensor(y), global_tensor(extra)
    source = Stream(pipe, asc.TPosition.VECIN, x.dtype, tiles)
    result = Stream(pipe, asc.TPosition.VECOUT, y.dtype, tiles)
    if recipe.adds_residual:
        second = Stream(pipe, asc.TPosition.VECIN, x.dtype, tiles)
    if recipe.route:
        scales = Stream(pipe, asc.TPosition.VECOUT, asc.float32, column_of(tiles))
    tile = Rows(pipe, plan, len(stages))
    weights = Weights(pipe, (gamma, beta)[: recipe.weights], tiles)

    share = asc.number(tiles.rows, asc.int64).ceildiv(asc.get_block_num())
    first = share * asc.get_block_idx()
    end = first + share if first + share < tiles.rows else tiles.rows
    stays = tiles.strips == 1
    keeps_weights = stays and not plan.serial
    if keeps_weights:
        weights.load(0, tiles.columns)
    # The scalar unit waits for each row's factor, so a second buffer helps only if filled early.
    looks_ahead = stays and tiles.buffers > 1
    if looks_ahead:
        ahead = end - first if first + tiles.height > end else tiles.height
        if ahead > 0:
            source.request(x_gm[first * tiles.columns :], ahead, tiles.columns, tiles.columns)

    for top in range(first, end, tiles.height):
        rows = end - top if top + tiles.height > end else tiles.height
        for number in asc.static_range(len(stages) + 1):
            for left in range(0, tiles.columns, tiles.width):
                columns = tiles.columns - left
                columns = columns if columns < tiles.width else tiles.width
                start, count = top * tiles.columns + left, tiles.span(rows, columns)

                if number == 0 or not stays:
                    if not looks_ahead:
                        source.request(x_gm[start:], rows, columns, tiles.columns)
                    widen(source, tile.values, rows, columns)
                    if looks_ahead:
                        below = end - top - rows
                        below = below if below < tiles.height else tiles.height
                        if below > 0:
                            corner = x_gm[start + rows * columns :]
                            source.request(corner, below, columns, tiles.columns)
                    if recipe.adds_residual:
                        fetch(second, tile.spare, residual_gm[start:], rows, columns)
                        asc.add(tile.values, tile.values, tile.spare, count)
                if number == 0 and recipe.adds_residual:
                    total = result.take()
                    convert(total, tile.values, count)
                    result.store(extra_gm[start:], total, rows, columns)
                for done in asc.static_range(number - 1 if stays and number else 0, number):
                    tile.apply(stages[done], tile.totals[done], rows, columns)

                if number < len(stages):
                    stage, totals = stages[number], tile.totals[number]
                    terms = tile.spare if stage.term else tile.values
                    if stage.term:
                        stage.term(terms, tile.values, count)
                    if left == 0:
                        tile.reduce(totals, terms, stage.is_sum, rows, columns)
                    elif not stays:
                        tile.reduce(tile.partial, terms, stage.is_sum, rows, columns)
                        (asc.add if stage.is_sum else asc.max)(totals, totals, tile.partial, 1)
                else:
                    if not keeps_weights:
                        weights.load(left, columns)
                    weights.apply(tile, rows, columns)
                    y_ub = result.take()
                    if recipe.route:
                        follow(recipe.route, y_ub, tile.values, (tile.spare, tile.values), count)
                    else:
                        convert(y_ub, tile.values, count)
                    result.store(y_gm[start:], y_ub, rows, columns)

            if number < len(stages):
                spare = tile.partial
                if recipe.route:
                    spare = scales.take()
                whole = Totals(tile.totals[number], spare, rows * BLOCK, tiles.columns, epsilon)
                stages[number].finish(whole)
                if recipe.route:
                    scales.store(extra_gm[top:], spare, rows, 1)
        if plan.serial:
            asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def column_of(tiles: Tiles) -> Tiles:
    """One statistic for each row, a block apart."""
    return tiles._replace(columns=1, width=BLOCK, buffers=2)


def negate(totals: Totals) -> None:
    asc.muls(totals.values, totals.values, -1.0, totals.size)


SOFTMAX = Recipe(
    (
        Stage(is_sum=False, finish=negate, multiplies=False, then=asc.exp),
        Stage(is_sum=True, finish=Totals.invert, multiplies=True),
    )
)


@asc.jit
def softmax(x: asc.GlobalAddress, y: asc.GlobalAddress, plan: asc.ConstExpr[RowPlan]) -> None:
    by_rows(x, x, x, x, y, y, 0.0, plan, SOFTMAX)
