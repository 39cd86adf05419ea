"""Headers that the vendor has and we do not: nearly all are parts of one of ours."""

from fnmatch import fnmatchcase

# The first pattern that matches decides. A path may have any folders in front of its pattern.
_FORWARDED = {
    "lib/matmul_intf.h": "matmul_intf.h matmul/*.h",
    "kernel_operator.h": "kernel_operator_*.h kernel_*_intf.h kernel_struct_*.h kernel_common.h "
    "kernel_event.h kernel_log.h kernel_macros.h kernel_reg.h kernel_tensor.h kernel_tpipe.h "
    "kernel_type.h kernel_utils.h kernel_base_types.h basic_api/*.h adv_api/*.h lib/*/*.h "
    "std/*.h utils/debug/asc_*.h utils/base/sys_*.h utils/common_types.h init_global_memory.h "
    "pad/broadcast.h quantization/ascend_*.h",
    "acl/acl.h": "acl/acl_base.h acl/acl_rt.h",
}


def forwarded_to(include: str) -> str | None:
    """The header of ours that has all that this one declares."""
    return next((ours for ours, theirs in _FORWARDED.items() if matches(include, theirs)), None)


def matches(include: str, patterns: str) -> bool:
    return any(fnmatchcase(f"/{include}", f"*/{pattern}") for pattern in patterns.split())
