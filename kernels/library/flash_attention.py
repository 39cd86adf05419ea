"""softmax(Q K' / sqrt(d)) V without ever holding the scores: Cube and Vector at work together.

A block takes a tile of queries through the keys, a step at a time. Its cube core makes both
products, and each of its two vector cores keeps a running softmax of half the rows. They pass tiles
through GM, which stays in L2, and each runs one step ahead so that the other has work:

    cube     S0  S1      O0  S2  O1  S3  O2         S = Q K'    O = P V
    vector       P0  P1      U0  P2  U1  P3  U2     P = exp(S - m)    U: out = out * fade + O

m is the largest score of a row so far. When it grows, what has been summed fades by exp(old - new).
"""

from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.kernels.library.attention_cube import multiply
from ascendsim.kernels.library.attention_tiling import Attention, Workspace
from ascendsim.kernels.library.attention_vector import normalise
from ascendsim.kernels.library.common import in_gm


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
def flash_attention(
    q: asc.GlobalAddress,
    k: asc.GlobalAddress,
    v: asc.GlobalAddress,
    out: asc.GlobalAddress,
    s: asc.GlobalAddress,
    p: asc.GlobalAddress,
    o: asc.GlobalAddress,
    shape: asc.ConstExpr[Attention],
) -> None:
    """Q, K, V and the result are float16 or bfloat16. S, P and O are `shape.workspaces`. With
    several parts, there is one block for each item."""
    block = asc.get_block_idx() // asc.get_sub_block_num()
    room = Workspace((s, p, o), block, shape)
    if asc.ascend_is_aic():
        multiply(in_gm(q), in_gm(k), in_gm(v), room, shape)
    else:
        normalise(in_gm(out), room, shape)
