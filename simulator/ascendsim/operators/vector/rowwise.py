"""Chooses the blocks and tiles of the kernels that reduce rows, for a chip."""

from typing import NamedTuple

from ascendsim.asc.runtime.jit import JitFunction
from ascendsim.core.arguments import Placeholder
from ascendsim.isa.operands import c0
from ascendsim.kernels.library import norms, rowwise
from ascendsim.kernels.library.rowwise import BLOCK, LANES, MOST_REPEATS, Recipe, RowPlan
from ascendsim.kernels.library.tiles import Tiles
from ascendsim.numerics.dtypes import FLOAT32
from ascendsim.numerics.integers import ceil_div, round_down, round_up
from ascendsim.operators.call import Call
from ascendsim.operators.vector.elementwise import GRAIN, even_part, fitting, room_bytes
from ascendsim.soc import Soc, support

_WIDE = FLOAT32.size_bytes
_WIDEST_TOGETHER = MOST_REPEATS * BLOCK  # the longest stride from repeat to repeat
# A core's first load and last store overlap with nothing, so a tile in registers is kept small.
_FUNCTION_ELEMENTS, _FUNCTION_ROWS = 16384, 128


class Method(NamedTuple):
    """How the vendor's library goes about an operator, as far as its timings show.

    Rows of up to `together` elements are the repeats of a call. The others go one by one, in tiles
    of at most `elements` or else of one row. `serial` is the plan's, for these. A chip with
    registers runs a vector function instead, if two tiles of a whole row fit.
    """

    kernel: JitFunction
    recipe: Recipe
    together: int = _WIDEST_TOGETHER
    buffers: int = 1
    elements: int = 0
    serial: bool = False


SOFTMAX = Method(rowwise.softmax, rowwise.SOFTMAX, buffers=2, elements=16384)
RMS_NORM = Method(norms.rms_norm, norms.RMS_NORM)
ADD_RMS_NORM = Method(norms.add_rms_norm, norms.ADD_RMS_NORM, serial=True)
LAYER_NORM = Method(norms.layer_norm, norms.LAYER_NORM, together=1024, elements=4096, serial=True)
DYNAMIC_QUANT = Method(
    norms.dynamic_quant, norms.DYNAMIC_QUANT, together=224, buffers=2, elements=1024
)


def rowwise_call(
    method: Method, tensors: tuple[Placeholder, ...], soc: Soc, blocks: int | None = None
) -> Call:
    """`tensors` are the kernel's, in its order."""
    recipe, x = method.recipe, tensors[0]
    inputs = 1 + recipe.adds_residual
    weights, y = tensors[inputs : inputs + recipe.weights], tensors[inputs + recipe.weights]
    columns = x.shape[-1]
    rows = x.size // columns
    share = ceil_div(rows, blocks or soc.cores.with_vector_unit)

    pitch = round_up(columns, max(c0(tensor.dtype) for tensor in tensors))
    blocks = blocks or ceil_div(rows, share)
    if soc.registers is not None:
        in_flight = 2 * inputs * (x.dtype.size_bytes + y.dtype.size_bytes) * pitch
        fit = (room_bytes(soc) - pitch * sum(w.dtype.size_bytes for w in weights)) // in_flight
        if most := min(max(fit, 0), max(_FUNCTION_ELEMENTS // pitch, 1), _FUNCTION_ROWS):
            tiles = Tiles(rows, columns, even_part(share, most), pitch)
            from ascendsim.operators.vector.row_functions import RowFunction  # slow to import

            plan = RowPlan(tiles, function=RowFunction(method.kernel.fn.__name__, tiles))
            return Call(method.kernel, blocks, (*tensors, plan))

    together = pitch <= method.together and _spreads_rows(recipe, soc)
    buffers = method.buffers
    per_element = buffers * (inputs * x.dtype.size_bytes + y.dtype.size_bytes) + 2 * _WIDE
    per_column = _WIDE * len(weights) + sum(each.dtype.size_bytes for each in weights[:1]) + 1
    per_row = _WIDE * (LANES * together + BLOCK * (len(recipe.stages) + 3))
    fit = (room_bytes(soc) - per_column * pitch) // (per_element * pitch + per_row)
    if fit > 0:
        most = min(
            fit, round_down(MOST_REPEATS, BLOCK) if together else max(method.elements // pitch, 1)
        )
        tiles = Tiles(rows, columns, even_part(share, most), pitch, buffers)
    else:
        width = even_part(columns, fitting(soc, per_element + per_column), GRAIN)
        tiles, together = Tiles(rows, columns, 1, min(width, pitch), buffers), False
    plan = RowPlan(tiles, together, method.serial and not together)
    return Call(method.kernel, blocks, (*tensors, plan))


def _spreads_rows(recipe: Recipe, soc: Soc) -> bool:
    """Whether the chip has the instructions that reduce many rows at once."""
    has_bare_maximum = support.has(soc, "ORDER_ONLY_VALUE")
    only_sums = all(stage.is_sum for stage in recipe.stages)
    return support.has(soc, "brcb") and (only_sums or has_bare_maximum)
