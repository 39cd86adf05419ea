"""pyasc's ways to make a MatmulConfig.

pyasc's helpers never set the flag of their template, so that all give Norm. Here each gives the
template of its name, as in C++.
"""

from dataclasses import dataclass
from typing import Any

from ascendsim.api.matmul.config import (
    BatchMode,
    IterateOrder,
    MatmulConfig,
    MatmulConfigMode,
    ScheduleType,
)
from ascendsim.errors import KernelError, Kind

__all__ = [
    "MatmulBatchParams", "MatmulConfig", "MatmulFuncParams", "MatmulQuantParams",
    "MatmulShapeParams", "get_basic_config", "get_ib_share_norm_config", "get_mdl_config",
    "get_mm_config", "get_normal_config", "get_special_basic_config", "get_special_mdl_config",
]  # fmt: skip

# The helpers' names for options, where they are not those of MatmulConfig.
_SPELLINGS = {
    "bmm_mode": "batch_mode",
    "batch_loop": "is_n_batch",
    "do_mte2_pre_load": "do_mte2_preload",
    "en_vec_nd2_nz": "en_vec_nd2nz",
    "enable_l1_cache": "enable_l1_cache_ub",
    "intrinsics_limit": "intrinsics_check",
    "is_a2_b2_shared": "is_a2b2_shared",
    "is_b_batch": "is_n_batch",
    "is_double_cache": "enable_double_cache",
    "is_msg_reuse": "enable_reuse",
    "is_vec_nd2_nz": "en_vec_nd2nz",
}
_TEMPLATE_FLAGS = {
    MatmulConfigMode.CONFIG_NORM: "do_norm",
    MatmulConfigMode.CONFIG_MDL: "do_multi_data_load",
    MatmulConfigMode.CONFIG_SPECIALMDL: "do_special_mdl",
    MatmulConfigMode.CONFIG_IBSHARE: "do_ib_share_norm",
}


@dataclass
class MatmulShapeParams:
    single_core_m: int = 0
    single_core_n: int = 0
    single_core_k: int = 0
    basic_m: int = 0
    basic_n: int = 0
    basic_k: int = 0


@dataclass
class MatmulQuantParams:
    is_per_tensor: bool = False
    has_anti_quant_offset: bool = False


@dataclass
class MatmulBatchParams:
    is_b_batch: bool = False
    batch_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1
    is_bias_batch: bool = False


@dataclass
class MatmulFuncParams:
    intrinsics_limit: bool = False
    en_vec_nd2_nz: bool = False
    enable_double_cache: bool = False
    enable_l1_cache: bool = False
    do_mte2_pre_load: int = 0
    iterate_order: IterateOrder = IterateOrder.ORDER_M
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT
    enable_reuse: bool = True
    enable_ub_reuse: bool = False
    is_partial_output: bool = False
    is_a2_b2_shared: bool = False
    is_enable_channel_split: bool = False
    enable_kdim_reorder_load: bool = False


def _config(template_flag: str, arguments: dict[str, Any]) -> MatmulConfig:
    options = {_SPELLINGS.get(name, name): value for name, value in arguments.items()}
    options |= {"do_norm": False, template_flag: True}
    return MatmulConfig(**options)


def get_normal_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_msg_reuse: bool = True,
    iterate_order: IterateOrder = IterateOrder.UNDEF,
    schedule_type: ScheduleType = ScheduleType.INNER_PRODUCT,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    return _config("do_norm", locals())


def get_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_preload: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
    en_unit_flag: bool = False,
    is_msg_reuse: bool = True,
    enable_ub_reuse: bool = True,
    enable_l1_cache_ub: bool = False,
    enable_mix_dual_master: bool = False,
    enable_kdim_reorder_load: bool = False,
) -> MatmulConfig:
    return _config("do_multi_data_load", locals())


def get_special_mdl_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    do_mte2_pre_load: int = 0,
    is_vec_nd2_nz: bool = False,
    is_per_tensor: bool = False,
    has_anti_quant_offset: bool = False,
) -> MatmulConfig:
    return _config("do_special_mdl", locals() | {"en_unit_flag": False})


def get_ib_share_norm_config(
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    is_vec_nd2_nz: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
    is_double_cache: bool = False,
    en_unit_flag: bool = True,
) -> MatmulConfig:
    return _config("do_ib_share_norm", locals())


def get_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    return _config("do_basic_block", locals() | {"en_unit_flag": False})


def get_special_basic_config(
    basic_m: int,
    basic_n: int,
    basic_k: int,
    single_core_m: int,
    single_core_n: int,
    single_core_k: int,
    step_m: int,
    step_n: int,
    intrinsics_limit: bool = False,
    batch_loop: bool = False,
    bmm_mode: BatchMode = BatchMode.BATCH_LESS_THAN_L1,
) -> MatmulConfig:
    return _config("do_special_basic_block", locals() | {"en_unit_flag": False})


def get_mm_config(*args: object, **kwargs: object) -> MatmulConfig:
    """Takes a MatmulConfigMode and any of the four groups of parameters, in any order."""
    flag = "do_norm"
    options: dict[str, Any] = {}
    for part in (*args, *kwargs.values()):
        match part:
            case MatmulConfigMode():
                flag = _TEMPLATE_FLAGS[part]
            case (
                MatmulShapeParams() | MatmulQuantParams() | MatmulBatchParams() | MatmulFuncParams()
            ):
                options |= vars(part)
            case _:
                message = "get_mm_config takes a MatmulConfigMode and Matmul...Params, not "
                raise KernelError(Kind.USAGE, f"{message}{part!r}")
    return _config(flag, options | {"en_unit_flag": not flag.endswith(("mdl", "load"))})
