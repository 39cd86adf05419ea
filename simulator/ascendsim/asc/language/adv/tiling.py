"""The tiling that the host computes for a Matmul object."""

from operator import index
from typing import TYPE_CHECKING

from ascendsim.api.matmul.config import MatmulConfig
from ascendsim.api.tiling.spec import TilingFields
from ascendsim.asc.language.core.struct import Field, Struct
from ascendsim.errors import KernelError, Kind, MissingApiError
from ascendsim.numerics.dtypes import INT32

__all__ = ["MatmulApiStaticTiling", "TCubeTiling"]


class TCubeTiling(Struct):
    used_core_num = Field(INT32)
    m = Field(INT32)
    n = Field(INT32)
    k_a = Field(INT32)
    k_b = Field(INT32)
    single_core_m = Field(INT32)
    single_core_n = Field(INT32)
    single_core_k = Field(INT32)
    base_m = Field(INT32)
    base_n = Field(INT32)
    base_k = Field(INT32)
    depth_a1 = Field(INT32)
    depth_b1 = Field(INT32)
    step_m = Field(INT32)
    step_n = Field(INT32)
    is_bias = Field(INT32)
    trans_length = Field(INT32)
    iterate_order = Field(INT32)
    share_mode = Field(INT32)
    share_l1_size = Field(INT32)
    share_l0c_size = Field(INT32)
    share_ub_size = Field(INT32)
    batch_m = Field(INT32)
    batch_n = Field(INT32)
    single_batch_m = Field(INT32)
    single_batch_n = Field(INT32)
    step_k_a = Field(INT32)
    step_k_b = Field(INT32)
    depth_a_l1_cache_ub = Field(INT32)
    depth_b_l1_cache_ub = Field(INT32)
    db_l0a = Field(INT32)
    db_l0b = Field(INT32)
    db_l0c = Field(INT32)
    a_layout_info_b = Field(INT32)
    a_layout_info_s = Field(INT32)
    a_layout_info_n = Field(INT32)
    a_layout_info_g = Field(INT32)
    a_layout_info_d = Field(INT32)
    b_layout_info_b = Field(INT32)
    b_layout_info_s = Field(INT32)
    b_layout_info_n = Field(INT32)
    b_layout_info_g = Field(INT32)
    b_layout_info_d = Field(INT32)
    c_layout_info_b = Field(INT32)
    c_layout_info_s1 = Field(INT32)
    c_layout_info_n = Field(INT32)
    c_layout_info_g = Field(INT32)
    c_layout_info_s2 = Field(INT32)
    batch_num = Field(INT32)

    if not TYPE_CHECKING:  # a type checker would take any name for valid

        def __getattr__(self, name):
            """The C++ manual's names, such as `Kb` and `singleCoreM`, can be read too."""
            for field in self._fields:
                if field.replace("_", "") == name.lower() != name:
                    return getattr(self, field)
            raise MissingApiError(type(self).__name__, name, self._fields)


class MatmulApiStaticTiling(TCubeTiling):
    """A tiling that is known when the kernel is compiled. What is left to run time is -1."""

    mx_type_para = Field(INT32)

    def __init__(self, cfg: MatmulConfig | None = None, **fields: int):
        super().__init__(**dict.fromkeys(self._fields, -1) | fields)
        vars(self)["_config"] = cfg or MatmulConfig()

    @property
    def cfg(self) -> MatmulConfig:
        config: MatmulConfig = vars(self)["_config"]
        return config


def fields_of(tiling: object) -> TilingFields:
    if not isinstance(tiling, TCubeTiling):
        raise KernelError(Kind.USAGE, f"expected a TCubeTiling, not {type(tiling).__name__}")
    return {name: index(getattr(tiling, name)) for name in tiling._fields}
