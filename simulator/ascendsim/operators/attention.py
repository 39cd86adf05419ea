"""Attention, which takes the Cube and the Vector unit together."""

import math
from collections.abc import Sequence

from ascendsim.core.arguments import Placeholder
from ascendsim.errors import InputError, KernelError, Kind
from ascendsim.kernels.library import flash_attention as kernel
from ascendsim.kernels.library.attention_tiling import WIDEST_HEAD, Attention
from ascendsim.numerics.dtypes import BFLOAT16, FLOAT16, FLOAT32
from ascendsim.numerics.integers import ceil_div
from ascendsim.operators.call import Call
from ascendsim.operators.run import Run
from ascendsim.operators.sizes import check_memory, data_type, positive, shape_of

_INSTRUCTIONS_PER_STEP = 380  # on the three cores together
_LONGEST_ROW = 0xFFFF  # of a copy into L1


def flash_attention(
    run: Run,
    *,
    shape: str | Sequence[int],
    shape_b: str | Sequence[int] | None = None,
    dtype: object = "float16",
    causal: bool = False,
    block_dim: int | None = None,
) -> None:
    """softmax(Q K' / sqrt(D)) V. `shape` is BxHxSxD for Q, and `shape_b` that of K and V."""
    soc, element, of_q = run.soc, data_type(dtype), shape_of("shape", shape)
    of_kv = of_q if shape_b is None else shape_of("shape_b", shape_b)
    sizes = attention_of(of_q, of_kv, bool(causal))
    if soc.cores.coupled or not soc.cores.cube:
        message = f"flash_attention needs separate cube and vector cores, which {soc.title} lacks"
        raise KernelError(Kind.UNSUPPORTED, message)
    if element not in (FLOAT16, BFLOAT16):
        message = f"flash_attention takes float16 or bfloat16, not {element}"
        raise KernelError(Kind.UNSUPPORTED, message)

    blocks = soc.cores.cube if block_dim is None else positive("block_dim", block_dim)
    sizes = sizes.split_over(min(blocks, soc.cores.cube))
    if block_dim is None or sizes.parts > 1:
        blocks = min(blocks, sizes.items)
    # Keys beyond the queries' own are a cache, which earlier passes have written.
    kv = run.weight if sizes.keys > sizes.queries else run.activation
    inputs = run.activation(of_q, element), kv(of_kv, element), kv(of_kv, element)
    workspaces = map(Placeholder, sizes.workspaces(blocks), (FLOAT32, element, FLOAT32))
    tensors = (*inputs, run.result(of_q, element), *workspaces)
    check_memory(soc, tensors)
    mean_keys = sizes.part_keys - sizes.queries // 2 * sizes.causal
    steps = sizes.items * (mean_keys // sizes.step + 1)
    run.expect(_INSTRUCTIONS_PER_STEP * steps, 2 * math.prod(of_q) * mean_keys * sizes.parts)
    run.start_up("flash_attention", items=ceil_div(sizes.items, blocks))
    Call(kernel.flash_attention, blocks, (*tensors, sizes)).launch()


def attention_of(q: tuple[int, ...], kv: tuple[int, ...], causal: bool) -> Attention:
    if not 2 <= len(q) == len(kv) <= 4:
        raise InputError(f"shape and shape_b must both be BxHxSxD, HxSxD or SxD, not {q} and {kv}")
    heads, shared = math.prod(q[:-2]), math.prod(kv[:-2])
    if q[:-3] != kv[:-3] or q[-1] != kv[-1] or heads % shared:
        raise InputError(
            f"shape_b {kv} must have the batch and the last axis of shape {q}, and a number of "
            "heads that divides Q's"
        )
    if causal and q[-2] > kv[-2]:
        raise InputError(f"causal attention needs at least {q[-2]} keys, not {kv[-2]}")
    if q[-1] > WIDEST_HEAD:
        message = f"flash_attention takes heads of up to {WIDEST_HEAD} elements, not {q[-1]}"
        raise KernelError(Kind.UNSUPPORTED, message)
    batch = shared if shared // math.prod(q[:-3]) * q[-1] > _LONGEST_ROW else math.prod(q[:-3])
    return Attention(
        batch, heads // batch, shared // batch, q[-2], kv[-2], q[-1], causal and q[-2] > 1
    )
