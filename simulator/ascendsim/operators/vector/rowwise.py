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


class Method(NamedTuple):
    """How the vendor's library goes about an operator, as far as its timings show.

    With `together`, rows that one stride can span are the repeats of a call. The others go one by
    one, in tiles of at most `elements` or else of one row. `serial` is the plan's, for these.
    """

    kernel: JitFunction
    recipe: Recipe
    together: bool = False
    buffers: int = 1
    elements: int = 0
    serial: bool = False


SOFTMAX = Method(rowwise.softmax, rowwise.SOFTMAX, together=True, buffers=2, elements=16384)
RMS_NORM = Method(norms.rms_norm, norms.RMS_NORM, together=True)
ADD_RMS_NORM = Method(norms.add_rms_norm, norms.ADD_RMS_NORM, together=True, serial=True)
LAYER_NORM = Method(norms.layer_norm, norms.LAYER_NORM, elements=4096, serial=True)
DYNAMIC_QUANT = Method(norms.dynamic_quant, norms.DYNAMIC_QUANT, buffers=2)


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
    together = method.together and pitch <= MOST_REPEATS * BLOCK and _spreads_rows(recipe, soc)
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
    return Call(
        method.kernel,
        blocks or ceil_div(rows, share),
        (*tensors, RowPlan(tiles, together, method.serial and not together)),
    )


def _spreads_rows(recipe: Recipe, soc: Soc) -> bool:
    """Whether the chip has the instructions that reduce many rows at once."""
    has_bare_maximum = support.has(soc, "ORDER_ONLY_VALUE")
    only_sums = all(stage.is_sum for stage in recipe.stages)
    return support.has(soc, "brcb") and (only_sums or has_bare_maximum)
