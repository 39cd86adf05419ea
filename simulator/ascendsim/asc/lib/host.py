"""Host tiling with pyasc's enums and structs. `api.tiling.tiler` has the other methods."""

import warnings
from dataclasses import dataclass
from typing import TypeVar

from ascendsim.api.tiling import spec
from ascendsim.api.tiling.tiler import (
    FAILED,
    OK,
    BatchTiler,
    DequantType,
    MatrixMadType,
    MatrixTraverse,
    MultiCoreTiler,
    Tiler,
)
from ascendsim.asc.language.adv.tiling import TCubeTiling
from ascendsim.asc.lib.host_enums import CubeFormat, DataType, ScheduleType, TPosition
from ascendsim.asc.missing import ApiObject, refuse_unknown_names
from ascendsim.errors import InputError, KernelError
from ascendsim.session import KernelWarning, current_simulation
from ascendsim.soc import Soc

__all__ = [
    "BatchMatmulTiling", "CubeFormat", "DataType", "DequantType", "MatmulApiTiling",
    "MatmulConfigParams", "MatrixMadType", "MatrixTraverse", "MultiCoreMatmulTiling",
    "PlatformAscendC", "PlatformAscendCManager", "ScheduleType", "TPosition",
    "get_ascendc_platform",
]  # fmt: skip

T = TypeVar("T")


@dataclass(frozen=True)
class PlatformAscendC:
    soc: Soc


def get_ascendc_platform() -> PlatformAscendC:
    return PlatformAscendC(current_simulation().chip)


class PlatformAscendCManager:
    @staticmethod
    def get_instance(soc_version: str | None = None) -> PlatformAscendC:
        """The chip is the simulation's, whatever the name: `--soc` overrides a script."""
        return get_ascendc_platform()


@dataclass
class MatmulConfigParams:
    mm_config_type: int = 1
    enable_l1_cache_ub: bool = False
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    traverse: MatrixTraverse = MatrixTraverse.NOSET
    en_vec_nd2nz: bool = False


class MatmulApiTiling(ApiObject, Tiler):
    def __init__(self, platform: PlatformAscendC | None = None):
        platform = _checked(platform or get_ascendc_platform(), PlatformAscendC, "a tiling class")
        super().__init__(platform.soc)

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

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        return super().set_traverse(_checked(traverse, MatrixTraverse, "set_traverse"))

    def set_matmul_config_params(
        self,
        mm_config_type_in: int | MatmulConfigParams = 1,
        enable_l1_cache_ub_in: bool = False,
        schedule_type_in: ScheduleType = ScheduleType.INNER_PRODUCT,
        traverse_in: MatrixTraverse = MatrixTraverse.NOSET,
        en_vec_nd2nz_in: bool = False,
        *,
        config_params: MatmulConfigParams | None = None,
    ) -> None:
        params = config_params or mm_config_type_in
        self.set_config(params.traverse if isinstance(params, MatmulConfigParams) else traverse_in)

    def get_tiling(self, tiling: TCubeTiling) -> int:
        """Fills its argument. Scripts rarely look at the result, so a failure also warns."""
        if not isinstance(tiling, TCubeTiling):
            raise InputError(f"get_tiling fills a TCubeTiling, not {type(tiling).__name__}")
        try:
            fields = self.compute()
        except KernelError as error:
            message = f"get_tiling failed: {error.finding.message}"
            warnings.warn(message, KernelWarning, stacklevel=2)
            return FAILED
        for name, value in fields.items():
            setattr(tiling, name, value)
        return OK

    def _set_operand(
        self, name: str, pos: TPosition, layout: CubeFormat, dtype: DataType, is_trans: bool
    ) -> int:
        for value, kind in ((pos, TPosition), (layout, CubeFormat), (dtype, DataType)):
            _checked(value, kind, f"set_{name}_type")
        form = spec.CubeFormat["ND" if layout is CubeFormat.ROW_MAJOR else layout.name]
        return self.set_operand(name, pos.value, form, dtype.value, is_trans)


class MultiCoreMatmulTiling(MatmulApiTiling, MultiCoreTiler):
    pass


class BatchMatmulTiling(MatmulApiTiling, BatchTiler):
    pass


def _checked(value: object, kind: type[T], taker: str) -> T:
    if not isinstance(value, kind):
        raise InputError(f"{taker} takes a host.{kind.__name__}, not {value!r}")
    return value


refuse_unknown_names(globals(), "asc.lib.host")
