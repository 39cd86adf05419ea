"""Headers and words that ours lack are forwarded, refused by name, or left as mistakes."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim.cpp.toolchain.diagnostics import failure
from ascendsim.cpp.toolchain.stubs import forwarded_to, refusal_in


@pytest.mark.parametrize(
    ("header", "ours"),
    [
        ("kernel_operator_list_tensor_intf.h", "kernel_operator.h"),
        ("ascendc/basic_api/interface/kernel_vec_intf.h", "kernel_operator.h"),
        ("lib/matrix/matmul/matmul.h", "lib/matmul_intf.h"),
        ("acl/acl_rt.h", "acl/acl.h"),
        ("tiling/math/log_tiling.h", "tiling/tiling_api.h"),
        ("atvoss/broadcast/broadcast_tiling.h", "ascendsim/operator/elementwise_templates.h"),
        ("atvoss/broadcast/broadcast_sch.h", None),
        ("lib/hccl/hccl.h", None),
        ("my_kernel_utils.h", None),
    ],
)
def test_forwarding(header, ours):
    assert forwarded_to(header) == ours


@pytest.mark.parametrize(
    ("error", "part"),
    [
        ("fatal error: 'c_api/asc_simd.h' file not found", "the C API"),
        ("fatal error: 'tensor_api/tensor.h' file not found", "the tensor API"),
        ("fatal error: 'torch/extension.h' file not found", "PyTorch"),
        ("fatal error: 'acl/acl_rt_compile.h' file not found", "run-time compilation"),
        ("fatal error: 'aclnn_add_custom.h' file not found", "operator package"),
        ("fatal error: 'aicpu_api.h' file not found", "AI CPU"),
        ("error: no member named 'MicroAPI' in namespace 'AscendC'", "register language"),
        ("fatal error: 'atvoss/reduce/reduce_operator.h' file not found", "ATVOSS"),
        ("error: no template named 'BroadcastBaseTiling'", "ATVOSS"),
        ("error: no template named 'Hccl'", "HCCL"),
        ("error: use of undeclared identifier 'asc_vf_call'", "register language"),
    ],
)
def test_the_refusal_replaces_all_errors(error, part):
    output = f"a.cpp:1:1: error: expected ';'\na.cpp:7:3: {error}\na.cpp:9:1: error: expected ')'\n"
    finding = failure(output).finding
    assert (finding.kind, [each.line for each in finding.locations]) == ("unsupported", [7])
    assert part in finding.message
    assert "expected" not in finding.message


@settings(derandomize=True, max_examples=50)
@given(st.from_regex(r"my_[a-zA-Z0-9_]{0,12}", fullmatch=True))
def test_a_users_own_missing_name_stays_a_compile_error(name):
    assert refusal_in(f"use of undeclared identifier '{name}'") is None
    assert refusal_in(f"'{name}.h' file not found") is None
