"""What the manual forbids a Matmul object, and a device carries out without complaint.

Each function yields its complaints. What stops a launch is in `support.py` and `tiling/rules.py`.
"""

from collections.abc import Iterable, Iterator
from pathlib import PurePath

from ascendsim.api.fields import forbidden
from ascendsim.api.matmul.config import MatmulConfig, MatmulPolicy
from ascendsim.api.matmul.job import Job
from ascendsim.api.tiling.spec import Spec, Tiling
from ascendsim.core.core import Core
from ascendsim.isa.operands import BLOCK_BYTES, Space
from ascendsim.numerics.dtypes import FLOAT32
from ascendsim.numerics.integers import ceil_div
from ascendsim.soc import Soc, support

_OPTION = "Matmul option "
_N_BUFFERS = 3


def warn(core: Core, complaints: Iterable[str]) -> None:
    """The library's operators stand for the vendor's own kernels, which are not bound by these."""
    for complaint in complaints:
        if PurePath(core.site.file).parts[-3:-1] != ("kernels", "library"):
            forbidden(core, complaint)


def of_types(spec: Spec, soc: Soc, may_share: bool) -> Iterator[str]:
    lacks = f"the Matmul object of {soc.title} has no"
    if spec.c.dtype is FLOAT32 and not support.has(soc, "Matmul result or bias in float32"):
        yield f"{lacks} float32 C: its Cube accumulates float16 inputs in float16"
    if spec.c.aligned_rows and not support.has(soc, "Matmul result in ND_ALIGN"):
        yield f"{lacks} C in the format ND_ALIGN"
    if (spec.a.is_shared or spec.b.is_shared) and not may_share:
        yield "IBShare is for the vector cores of a mixed kernel"
    shares_both = spec.a.is_shared and spec.b.is_shared and spec.c.space is not Space.GM
    if shares_both and not support.has(soc, "Matmul IBShare of both inputs into the UB"):
        yield "with IBShare for both A and B, C must be in GM"


def of_options(
    config: MatmulConfig, policy: MatmulPolicy, spec: Spec, soc: Soc, has_clients: bool
) -> Iterator[str]:
    for row in support.rows():
        name = row.removeprefix(_OPTION)
        if name != row and getattr(config, name) and not support.has(soc, row):
            yield f"the Matmul object of {soc.title} has no option {name}"
    is_mdl, in_gm = spec.template == "mdl", spec.a.space is spec.b.space is Space.GM
    if config.do_special_mdl and config.do_multi_data_load:
        yield "do_special_mdl needs do_multi_data_load=False"
    if config.do_basic_block and not spec.a.dtype.is_float():
        yield f"the basic-block template takes no {spec.a.dtype}"
    if config.do_ib_share_norm and not has_clients:
        yield "the IBShare template is for the vector cores of a mixed kernel"
    for name in ("is_partial_output", "do_mte2_preload", "enable_kdim_reorder_load"):
        if getattr(config, name) and not is_mdl:
            yield f"{name} needs the MDL template"
    if config.schedule_type and (config.do_basic_block or spec.c.space is not Space.GM):
        yield "OUTER_PRODUCT needs the Norm or the MDL template, and C in GM"
    if config.enable_mix_dual_master and not (in_gm and spec.bias.space is Space.GM):
        yield "enable_mix_dual_master takes A, B and the bias only from GM"
    if policy is MatmulPolicy.NBuffer33MatmulPolicy and (has_clients or not (is_mdl and in_gm)):
        yield "NBuffer33MatmulPolicy needs MDL, a cube-only kernel, and A and B in GM"


def of_tiling(config: MatmulConfig, policy: MatmulPolicy, t: Tiling) -> Iterator[str]:
    k_steps = ceil_div(t.single_core_k, t.base_k)
    if config.do_basic_block and (t.single_core_m % t.base_m or t.single_core_n % t.base_n):
        yield "in the basic-block template, base_m and base_n must divide the single shape"
    held = t.step_k_a if config.do_mte2_preload == 1 else t.step_k_b
    if config.do_mte2_preload and k_steps > held:
        yield "do_mte2_preload needs all of K in L1: raise step_k_a or step_k_b"
    if policy is MatmulPolicy.NBuffer33MatmulPolicy and not (
        t.step_k_a == t.step_k_b == k_steps and max(t.step_m, k_steps) <= _N_BUFFERS
    ):
        yield f"NBuffer33MatmulPolicy holds all of K in L1, in at most {_N_BUFFERS} steps each way"


def of_bias(spec: Spec, soc: Soc) -> Iterator[str]:
    if spec.bias.dtype is FLOAT32 and not support.has(soc, "Matmul result or bias in float32"):
        yield f"the Matmul object of {soc.title} has no float32 bias"


def of_rows(job: Job, soc: Soc) -> Iterator[str]:
    c = job.spec.c
    if not _is_ragged(job) or c.space not in (Space.GM, Space.UB):
        return
    if not support.has(soc, f"Matmul result in {c.space.name} with ragged rows"):
        yield (
            f"on {soc.title} the rows of an ND C in {c.space.name} must be multiples of "
            f"{BLOCK_BYTES} bytes, and {job.n} elements of {c.dtype} are not. Pad N, or use "
            "ND_ALIGN"
        )


def of_batch(job: Job, bias_per_matmul: bool, soc: Soc) -> Iterator[str]:
    a, b, c, _ = job.spec[:4]
    if Space.UB in (a.space, b.space) and not support.has(soc, "Matmul batch from the UB"):
        yield f"a batch on {soc.title} takes no input from the UB"
    if job.bias and not (bias_per_matmul or support.has(soc, "Matmul batch with one bias")):
        yield f"a batch on {soc.title} needs a bias for each matmul: leave is_bias_batch True"
    if c.space is Space.UB and _is_ragged(job):
        yield "a batch into the UB whose rows are not whole blocks needs the format ND_ALIGN"


def _is_ragged(job: Job) -> bool:
    c = job.spec.c
    return not (c.is_nz or c.aligned_rows) and job.n * c.dtype.size_bytes % BLOCK_BYTES > 0
