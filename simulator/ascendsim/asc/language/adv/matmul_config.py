"""The compile-time configuration of a Matmul object."""

from typing import Any

from ascendsim.asc.language.core.cube_enums import IterateOrder
from ascendsim.errors import KernelError, Kind, did_you_mean
from ascendsim.runtime.matmul.spec import Template

__all__ = ["MatmulConfig", "get_mdl_config", "get_normal_config"]

# Options that only shorten the library's scalar code, or that matter to other options alone.
_WITHOUT_EFFECT = frozenset({
    "base_mn", "basic_k", "basic_m", "basic_n", "batch_loop", "batch_mode", "bmm_mode",
    "enable_end", "enable_get_tensor_c", "enable_init", "enable_quant_vector", "enable_reuse",
    "enable_set_bias", "enable_set_define_data", "enable_set_org_shape", "enable_set_tail",
    "enable_ub_reuse", "intrinsics_check", "intrinsics_limit", "is_bias_batch", "is_msg_reuse",
    "is_per_tensor", "iterate_mode", "shared_co1_buffer_size", "single_core_k", "single_core_m",
    "single_core_mn", "single_core_n", "step_m", "step_n",
})  # fmt: skip
# Options that change the instruction stream in ways that are not modelled.
_ONLY_OFF = frozenset({
    "batch_out_mode", "do_basic_block", "do_ib_share_norm", "do_mte2_preload",
    "do_special_basic_block", "do_special_mdl", "en_vec_nd2nz", "enable_double_cache",
    "enable_kdim_reorder_load", "enable_l1_cache_ub", "enable_mix_dual_master",
    "enable_static_pad_zeros", "has_anti_quant_offset", "intra_block_part_sum", "is_a2b2_shared",
    "is_co1_shared", "is_enable_channel_split", "is_n_batch", "is_partial_output",
    "is_vec_nd2_nz", "schedule_type",
})  # fmt: skip


class MatmulConfig:
    def __init__(
        self,
        do_norm: bool = True,
        do_basic_block: bool = False,
        do_multi_data_load: bool = False,
        *,
        en_unit_flag: bool = True,
        iterate_order: IterateOrder = IterateOrder.UNDEF,
        **options: Any,
    ):
        for name, value in (options | {"do_basic_block": do_basic_block}).items():
            if name in _ONLY_OFF and value:
                raise KernelError(Kind.UNSUPPORTED, f"the Matmul option {name} is not modelled")
            if name not in _ONLY_OFF | _WITHOUT_EFFECT:
                hint = did_you_mean(name, _ONLY_OFF | _WITHOUT_EFFECT | {"en_unit_flag"})
                raise KernelError(Kind.USAGE, f"MatmulConfig has no option {name}{hint}")
        self.template: Template = "mdl" if do_multi_data_load else "norm"
        self.en_unit_flag = bool(en_unit_flag)
        self.iterate_order = iterate_order


def get_normal_config(**options: Any) -> MatmulConfig:
    return MatmulConfig(**options)


def get_mdl_config(*, en_unit_flag: bool = False, **options: Any) -> MatmulConfig:
    return MatmulConfig(False, False, True, en_unit_flag=en_unit_flag, **options)
