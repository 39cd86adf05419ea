"""Host tiling for the Matmul object. Setters return 0, or -1 for a value that they refuse."""

import warnings
from dataclasses import dataclass, replace
from enum import Enum, auto

from ascendsim.asc.language.adv.tiling import TCubeTiling
from ascendsim.asc.missing import ApiObject, refuse_unknown_names
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import FRACTAL_ROWS, Space
from ascendsim.numerics import dtypes
from ascendsim.numerics.integers import ceil_div
from ascendsim.runtime.matmul import search
from ascendsim.runtime.matmul.rules import broken_rules, check_available, l1_need
from ascendsim.runtime.matmul.spec import Operand, Spec, Tiling
from ascendsim.runtime.session import KernelWarning, current_simulation
from ascendsim.soc import Soc

OK, FAILED = 0, -1


class TPosition(Enum):
    GM = Space.GM
    VECIN = VECOUT = VECCALC = Space.UB
    TSCM = A1 = B1 = C1 = Space.L1
    CO1 = Space.L0C


class CubeFormat(Enum):
    ND = auto()
    NZ = auto()


class DataType(Enum):
    DT_FLOAT = dtypes.FLOAT32
    DT_FLOAT16 = dtypes.FLOAT16
    DT_BF16 = DT_BFLOAT16 = dtypes.BFLOAT16
    DT_INT8 = dtypes.INT8
    DT_UINT8 = dtypes.UINT8
    DT_INT16 = dtypes.INT16
    DT_INT32 = dtypes.INT32


class MatrixTraverse(Enum):
    NOSET = auto()
    FIRSTM = auto()
    FIRSTN = auto()


@dataclass(frozen=True)
class PlatformAscendC:
    soc: Soc


def get_ascendc_platform() -> PlatformAscendC:
    return PlatformAscendC(current_simulation().chip)


class MatmulApiTiling(ApiObject):
    """Tiles a product for one core."""

    def __init__(self, platform: PlatformAscendC | None = None):
        soc = (platform or get_ascendc_platform()).soc
        check_available(soc)
        half, wide = Operand(dtypes.FLOAT16), Operand(dtypes.FLOAT32)
        self._problem = search.Problem(-1, -1, -1, Spec(half, half, wide, wide, "mdl"), soc)
        self._org: tuple[int, int, int, int] | None = None
        self._cores = 1
        self._order = 0
        self._result: Tiling | None = None

    def set_a_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False
    ) -> int:
        return self._set_operand("a", pos, type, data_type, is_trans)

    def set_b_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False
    ) -> int:
        return self._set_operand("b", pos, type, data_type, is_trans)

    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        return self._set_operand("c", pos, type, data_type, False)

    def set_bias_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        return self._set_operand("bias", pos, type, data_type, False)

    def enable_bias(self, is_bias_in: bool = False) -> int:
        self._problem = replace(self._problem, has_bias=bool(is_bias_in))
        return OK

    def set_org_shape(
        self, org_m_in: int, org_n_in: int, org_k_in: int, org_kb_in: int = -1
    ) -> int:
        org = org_m_in, org_n_in, org_k_in, org_k_in if org_kb_in == -1 else org_kb_in
        if min(org) < 1:
            return FAILED
        self._org = org
        return OK

    def set_shape(self, m: int, n: int, k: int) -> int:
        """The extent over all cores. -1 takes the size from the org shape."""
        self._problem = replace(self._problem, m=m, n=n, k=k)
        return OK

    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        sizes = base_m_in, base_n_in, base_k_in
        if any(size != -1 and (size < 1 or size % FRACTAL_ROWS) for size in sizes):
            return FAILED
        base = max(base_m_in, 0), max(base_n_in, 0), max(base_k_in, 0)
        self._problem = replace(self._problem, base=base)
        return OK

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        self._order = int(traverse is MatrixTraverse.FIRSTN)
        return OK

    def set_buffer_space(
        self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1
    ) -> int:
        sizes = {Space.L1: l1_size, Space.L0C: l0_c_size, Space.UB: ub_size, Space.BIAS: bt_size}
        budgets = tuple((space, size) for space, size in sizes.items() if size >= 0)
        self._problem = replace(self._problem, budgets=budgets)
        return OK

    def get_tiling(self, tiling: TCubeTiling) -> int:
        """Fills its argument. Scripts rarely look at the result, so a failure also warns."""
        try:
            self._result = self._search()
        except KernelError as error:
            warnings.warn(
                f"get_tiling failed: {error.finding.message}", KernelWarning, stacklevel=2
            )
            return FAILED
        for name, value in self._result._asdict().items():
            setattr(tiling, name, value)
        tiling.share_l1_size = sum(l1_need(self._result, self._problem.spec))
        tiling.share_l0c_size = self._result.base_m * self._result.base_n * 4 * self._result.db_l0c
        return OK

    def get_base_m(self) -> int:
        return self._result.base_m if self._result else FAILED

    def get_base_n(self) -> int:
        return self._result.base_n if self._result else FAILED

    def get_base_k(self) -> int:
        return self._result.base_k if self._result else FAILED

    def _set_operand(
        self, name: str, pos: TPosition, layout: CubeFormat, dtype: DataType, is_trans: bool
    ) -> int:
        operand = Operand(dtype.value, pos.value, layout is CubeFormat.NZ, bool(is_trans))
        spec = self._problem.spec._replace(**{name: operand})  # type: ignore[arg-type]
        self._problem = replace(self._problem, spec=spec)
        return OK

    def _search(self) -> Tiling:
        given = self._problem.m, self._problem.n, self._problem.k
        org = self._org or (*given, given[2])
        m, n, k = (whole if size == -1 else size for size, whole in zip(given, org, strict=False))
        if min(m, n, k) < 1:
            raise KernelError(
                Kind.TILING, f"the shape is {m} x {n} x {k}; each size must be above 0"
            )
        problem = replace(self._problem, m=m, n=n, k=k)
        single = search.split_over_cores(problem, self._cores)
        base = single and search.choose_base(problem, *single)
        if single is None or base is None:
            raise KernelError(Kind.TILING, "no tiling meets the sizes and budgets that were fixed")
        tiling = search.fill_tiling(problem, single, base)
        for broken in broken_rules(tiling, problem.spec, problem.soc):
            raise KernelError(Kind.TILING, broken.message)
        return tiling._replace(
            m=org[0], n=org[1], k_a=org[2], k_b=org[3], iterate_order=self._order
        )


class MultiCoreMatmulTiling(MatmulApiTiling):
    """Item i of `used_core_num` owns row strip i % strips and column strip i // strips."""

    def __init__(self, platform: PlatformAscendC | None = None):
        super().__init__(platform)
        self._cores = self._problem.soc.cores.with_vector_unit

    def set_dim(self, dim: int) -> int:
        if dim < 1:
            return FAILED
        self._cores = dim
        return OK

    def set_single_shape(
        self, single_m_in: int = -1, single_n_in: int = -1, single_k_in: int = -1
    ) -> int:
        self._problem = replace(self._problem, single=(max(single_m_in, 0), max(single_n_in, 0)))
        return OK

    def get_single_shape(self) -> tuple[int, int, int] | None:
        t = self._result
        return t and (t.single_core_m, t.single_core_n, t.single_core_k)

    def get_core_num(self) -> tuple[int, int, int] | None:
        t = self._result
        return t and (
            t.used_core_num,
            ceil_div(t.m, t.single_core_m),
            ceil_div(t.n, t.single_core_n),
        )


refuse_unknown_names(globals(), "asc.lib.host")
