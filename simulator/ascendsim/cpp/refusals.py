"""Tells a program that uses what is not modelled from one that has a mistake.

Our headers lack those parts, so the compiler names the header or the word that it misses.
"""

import re

from ascendsim.api.refusals import Unmodelled
from ascendsim.cpp.stand_ins import matches
from ascendsim.errors import KernelError
from ascendsim.source import Location

# Patterns of headers, and then a regular expression for words. The first row that matches decides.
_SIGNS = {
    Unmodelled.SIMT: (
        "simt_api/*",
        r"Simt|__simt_\w+|__launch_bounds__|LAUNCH_BOUND|threadIdx|blockDim|gridDim|dim3",
    ),
    Unmodelled.REGISTERS: (
        "reg_compute/*",
        r"Reg|MicroAPI|RegTensor|MaskReg|__simd_(vf|callee)__|__VEC_SCOPE__|asc_vf_call|VF_CALL",
    ),
    Unmodelled.C_API: ("c_api/*", r"asc_[a-z0-9_]+"),
    Unmodelled.TENSOR_API: ("tensor_api/* blaze/*", "Te"),
    Unmodelled.HCCL: ("hccl/* hccl*.h shmem*.h", r"Hccl\w*|Mc2\w+"),
    Unmodelled.AI_CPU: ("aicpu_api.h aicpu_api/* cpu_kernel*.h", "__aicpu__"),
    Unmodelled.CUBE_GROUPS: ("", "CubeResGroupHandle|CreateCubeResGroup|KfcWorkspace"),
    Unmodelled.TORCH_EXTENSION: ("torch/* torch_npu/* ATen/* pybind11/*", ""),
    Unmodelled.RUN_TIME_COMPILATION: ("acl_rt_compile.h", r"aclrtc[A-Z]\w*|aclrtBinary\w+"),
    Unmodelled.OPERATOR_PACKAGE: ("aclnn/* aclnnop/* aclnn_*.h acl_op*.h", r"acl(nn|op)[A-Z]\w*"),
    Unmodelled.GRAPHS: (
        "acl_mdl.h ge/* graph/custom_op.h graph/operator_reg.h tensorflow/*",
        r"aclmdl[A-Z]\w*|ACL_MODEL_\w+",
    ),
    Unmodelled.PROFILER: ("acl_prof.h", r"aclprof[A-Z]\w*"),
    Unmodelled.PTO: ("pto/*", ""),
    Unmodelled.INTRINSICS: (
        "",
        r"v(conv_\w+|gatherb?|reducev2|bitsort|mrgsort4|transpose)|scatter_vnchwconv_\w+"
        r"|(copy|load)_(gm|ubuf|cbuf|matrix)_\w*to_\w+",
    ),
}

_ERROR = re.compile(r"^(?P<file>.+?):(?P<line>\d+):\d+: (?:fatal )?error: (?P<text>.*)$", re.MULTILINE)
_MISSING_HEADER = re.compile(r"'(.+?)' file not found")
_MISSING_WORD = re.compile(
    r"(?:undeclared identifier|unknown type name|no (?:member|type|template|namespace) named) '(\w+)'"
)


def refusal_in(compiler_output: str) -> KernelError | None:
    """For the first error that comes from a part that is not modelled."""
    for error in _ERROR.finditer(compiler_output):
        if refusal := _refusal(error["text"]):
            refusal.place(Location(error["file"], int(error["line"])))
            return refusal
    return None


def header_refusal(include: str) -> KernelError | None:
    parts = (part for part, (headers, _) in _SIGNS.items() if matches(include, headers))
    return next((part.refusal(include) for part in parts), None)


def _refusal(text: str) -> KernelError | None:
    if header := _MISSING_HEADER.search(text):
        return header_refusal(header[1])
    if word := _MISSING_WORD.search(text):
        parts = (part for part, (_, words) in _SIGNS.items() if re.fullmatch(words, word[1]))
        return next((part.refusal(word[1]) for part in parts), None)
    return None
