"""The types of a Matmul object's operands, and what they and the configuration fix."""

from dataclasses import dataclass
from operator import index
from typing import Literal

from ascendsim.api.matmul import search
from ascendsim.api.matmul.spec import Operand, Spec
from ascendsim.api.matmul.support import WITH_ASYNC
from ascendsim.api.memory.buffers import local_space
from ascendsim.asc.entry import current_core
from ascendsim.asc.language.adv.matmul_config import MatmulConfig
from ascendsim.asc.language.adv.tiling import MatmulApiStaticTiling
from ascendsim.asc.language.basic.fields import only_on
from ascendsim.asc.language.core.cube_enums import CubeFormat, LayoutMode, MatmulPolicy
from ascendsim.asc.language.core.enums import TPosition, member
from ascendsim.asc.language.core.scalar import Int
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Space
from ascendsim.numerics.dtypes import DataType

_TRIANGLES: dict[int, Literal["upper", "lower"]] = {
    MatmulPolicy.TrianUpperMatmulPolicy: "upper",
    MatmulPolicy.TrianLowerMatmulPolicy: "lower",
}


@dataclass(frozen=True)
class MatmulType:
    position: TPosition
    format: CubeFormat
    dtype: DataType
    is_trans: bool = False
    layout: LayoutMode = LayoutMode.NONE


def _operand(given: object) -> Operand:
    if not isinstance(given, MatmulType) or not isinstance(given.dtype, DataType):
        message = f"expected a MatmulType with a data type such as asc.float16, not {given!r}"
        raise KernelError(Kind.USAGE, message)
    position = member(given.position, TPosition, "the position of a MatmulType")
    form = member(given.format, CubeFormat, "the format of a MatmulType")
    return Operand(
        given.dtype,
        Space.GM if position is TPosition.GM else local_space(position, current_core()),
        form is CubeFormat.NZ,
        bool(given.is_trans),
        form is CubeFormat.ND_ALIGN,
        member(given.layout, LayoutMode, "the layout of a MatmulType").name,
    )


def make_spec(
    a: MatmulType,
    b: MatmulType,
    c: MatmulType,
    bias: MatmulType | None,
    config: MatmulConfig,
    policy: int = 0,
) -> Spec:
    return Spec(
        *(_operand(a), _operand(b), _operand(c)),
        Operand(c.dtype) if bias is None else _operand(bias),
        config.template,
        bool(config.en_unit_flag),
        special_mdl=bool(config.do_special_mdl),
        channel_split=bool(config.is_enable_channel_split),
        partial_output=bool(config.is_partial_output),
        long_rows=bool(config.intrinsics_check),
        triangle=_TRIANGLES.get(policy),
    )


@only_on(WITH_ASYNC)
def get_matmul_api_tiling(
    mm_cfg: MatmulConfig,
    a_type: MatmulType,
    b_type: MatmulType,
    c_type: MatmulType,
    bias_type: MatmulType | None = None,
    l1_size: Int | None = None,
) -> MatmulApiStaticTiling:
    """The tiling for the shapes in the configuration. The rest is left to run time."""
    base = index(mm_cfg.basic_m), index(mm_cfg.basic_n), index(mm_cfg.basic_k)
    m, n, k = index(mm_cfg.single_core_m), index(mm_cfg.single_core_n), index(mm_cfg.single_core_k)
    if min(base) < 1:
        return MatmulApiStaticTiling(mm_cfg)
    if min(m, n, k) < 1:
        return MatmulApiStaticTiling(mm_cfg, base_m=base[0], base_n=base[1], base_k=base[2])
    spec = make_spec(a_type, b_type, c_type, bias_type, mm_cfg)
    spec = spec._replace(scales_by_column=spec.is_quantised and mm_cfg.enable_quant_vector)
    budgets = ((Space.L1, index(l1_size)),) if l1_size else ()
    soc, has_bias = current_core().soc, mm_cfg.enable_set_bias
    problem = search.Problem(m, n, k, spec, soc, has_bias, budgets=budgets)
    return MatmulApiStaticTiling(mm_cfg, **search.fill_tiling(problem, (m, n), base)._asdict())
