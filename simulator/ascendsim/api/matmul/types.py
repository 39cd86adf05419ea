"""The types of a Matmul object's operands, and what they and the configuration fix."""

from operator import index
from typing import Literal, NamedTuple

from ascendsim.api.matmul.config import LayoutMode, MatmulConfig, MatmulPolicy
from ascendsim.api.memory.buffers import TPosition, local_space
from ascendsim.api.tiling import search
from ascendsim.api.tiling.spec import CubeFormat, Operand, Spec, TilingFields
from ascendsim.core.core import Core
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Space
from ascendsim.numerics.dtypes import DataType
from ascendsim.soc import support

_FORMATS = (
    CubeFormat.ND,
    CubeFormat.NZ,
    CubeFormat.ND_ALIGN,
    CubeFormat.VECTOR,
    CubeFormat.COLUMN_MAJOR,
)
_TRIANGLES: dict[int, Literal["upper", "lower"]] = {
    MatmulPolicy.TrianUpperMatmulPolicy: "upper",
    MatmulPolicy.TrianLowerMatmulPolicy: "lower",
}


class Operands(NamedTuple):
    a: Operand
    b: Operand
    c: Operand
    bias: Operand


def matmul_type(
    core: Core,
    position: TPosition,
    form: CubeFormat,
    dtype: DataType,
    is_trans: bool,
    layout: LayoutMode,
    ib_share: bool,
) -> Operand:
    if form not in _FORMATS:
        raise KernelError(Kind.UNSUPPORTED, f"a Matmul in the format {form.name} is not modelled")
    space = Space.GM if position is TPosition.GM else local_space(position, core)
    return Operand.of(dtype, space, form, is_trans)._replace(layout=layout.name, is_shared=ib_share)


def make_spec(operands: Operands, config: MatmulConfig, policy: int = 0) -> Spec:
    return Spec(
        *operands,
        config.template,
        bool(config.en_unit_flag),
        special_mdl=bool(config.do_special_mdl),
        channel_split=bool(config.is_enable_channel_split),
        partial_output=bool(config.is_partial_output),
        long_rows=bool(config.intrinsics_check),
        relu=bool(config.enable_relu),
        triangle=_TRIANGLES.get(policy),
    )


def get_matmul_api_tiling(
    core: Core, operands: Operands, config: MatmulConfig, l1_size: int = 0
) -> TilingFields:
    """The fields that follow from the shapes in the configuration."""
    support.require(core.soc, "get_matmul_api_tiling")
    base = index(config.basic_m), index(config.basic_n), index(config.basic_k)
    m, n, k = index(config.single_core_m), index(config.single_core_n), index(config.single_core_k)
    if min(base) < 1:
        return {}
    if min(m, n, k) < 1:
        return dict(zip(("base_m", "base_n", "base_k"), base, strict=True))
    spec = make_spec(operands, config)
    spec = spec._replace(scales_by_column=spec.is_quantised and config.enable_quant_vector)
    budgets = ((Space.L1, l1_size),) if l1_size else ()
    problem = search.TilingProblem(m, n, k, spec, core.soc, config.enable_set_bias, budgets=budgets)
    return search.fill_tiling(problem, (m, n), base)._asdict()
