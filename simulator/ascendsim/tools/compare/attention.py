"""Recovers `flash_attention` from the tensors of the vendor's attention operators.

Their layout, their number of heads and their kind of mask are attributes, and the lengths of the
sequences are values, so a profile has none of them. Each layout that the shapes allow is tried.
The letters are the vendor's: Batch, Sequence, Number of heads, Depth of a head, H for N x D, and
T for the tokens of all sequences.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ascendsim.errors import InputError
from ascendsim.numerics.integers import ceil_div
from ascendsim.tools.compare.tensors import Attributes, LibraryCall, Tensor

# The operators, and which of their inputs is the mask.
MASK_INDEX = {
    "FlashAttentionScore": 6,
    "FlashAttentionVarLenScore": 6,
    "FusedInferAttentionScore": 4,
    "PromptFlashAttention": 4,
    "IncreFlashAttention": 4,
    "PagedAttention": 5,
    "PagedAttentionMaskNdKernel": 5,
}
_TRAINING_MASK, _DROPOUT = 6, 4
_STATISTICS_PER_ROW = 8  # training keeps the maximum of each row of scores as a whole block
_USUAL_DEPTHS = (128, 64, 96, 80, 32, 16)
_LONGEST_HEAD = 576  # that of latent attention; a longer last axis is all heads together


class _Sizes(NamedTuple):
    layout: str
    batch: int
    heads: int
    tokens: int
    depth: int


def attention(
    inputs: Sequence[Tensor], outputs: Sequence[Tensor], mask_index: int, given: Attributes
) -> LibraryCall:
    q, k, v, *others = inputs
    if q.dtype != k.dtype:
        raise InputError("Q and K differ in type")
    if not k.size:
        raise InputError("a tensor is empty")
    is_training, assumed = mask_index == _TRAINING_MASK, list[str]()
    statistics = outputs[0] if is_training and len(outputs) > 1 and outputs[0].shape else None
    blocks = next((x for x in others if len(x.shape) == 2 and x.dtype == "int32" and x.size), None)
    if blocks is not None:
        of_q, of_k = _paged(q, k, blocks, given, assumed)
    else:
        lengths = (x.size for x in others if len(x.shape) == 1 and x.dtype == "int64" and x.size)
        of_q, of_k = _dense(q, k, statistics, next(lengths, 0), given, assumed)
    causal = given.causal
    if causal is None:
        causal = bool(inputs[mask_index].shape)
        assumed += ["the mask is causal (--no-causal)"] * (
            causal and 1 < of_q.tokens <= of_k.tokens
        )
    assumed += ["dropout costs nothing"] * (is_training and bool(inputs[_DROPOUT].shape))
    assumed += ["V is as wide as K"] * (v.size != k.size)
    shape, shape_b = ("x".join(map(str, each[1:])) for each in (of_q, of_k))
    arguments = {"op": "flash_attention", "dtype": q.dtype, "shape": shape, "shape_b": shape_b}
    is_causal = int(causal and 1 < of_q.tokens <= of_k.tokens)
    return LibraryCall({**arguments, "causal": is_causal}, (q, k, v), tuple(assumed))


def _dense(
    q: Tensor,
    k: Tensor,
    statistics: Tensor | None,
    sequences: int,
    given: Attributes,
    assumed: list[str],
) -> tuple[_Sizes, _Sizes]:
    """`sequences` is the size of the list of their lengths, if there is one."""
    depth = given.head_dim
    if statistics is not None:
        depth = q.size * _STATISTICS_PER_ROW // statistics.size
    fits = [
        (of_q, of_k)
        for of_q, of_k in zip(
            *(_readings(x, depth or _usual_depth(q, k)) for x in (q, k)), strict=False
        )
        if of_q and of_k and _agree(of_q, of_k, statistics)
    ]
    if not fits:
        raise InputError("the shapes fit no layout of attention")
    # Sequences are longer than a batch, or than the number of heads. SBH is only for training.
    of_q, of_k = max(fits, key=lambda x: (statistics or x[0].layout != "SBH") and x[1].tokens)
    if len({each[1].tokens for each in fits}) > 1:
        assumed.append(f"the layout is {of_q.layout}")
    if "H" in of_q.layout and not depth:
        assumed.append(f"a head has {of_q.depth} elements (--head-dim)")
    if of_q.layout == "TND":
        batch = max(sequences, 1)
        assumed.append("the sequences are equally long" if sequences else "there is one sequence")
        of_q, of_k = (
            x._replace(batch=batch, tokens=ceil_div(x.tokens, batch)) for x in (of_q, of_k)
        )
    elif sequences and given.kv_length:
        of_k = of_k._replace(tokens=min(of_k.tokens, max(given.kv_length, of_q.tokens)))
    elif sequences:
        assumed.append("no sequence is padded (--kv-length)")
    return of_q, of_k


def _agree(q: _Sizes, k: _Sizes, statistics: Tensor | None) -> bool:
    """The statistics are B x N x S x 8, or T x N x 8. Old profiles give only their size."""
    if q.layout != k.layout or (q.batch, q.depth) != (k.batch, k.depth) or q.heads % k.heads:
        return False
    if statistics is None:
        return True
    axes = (q.tokens, q.heads) if q.layout == "TND" else (q.batch, q.heads, q.tokens)
    is_flat = statistics.shape == (q.batch * q.heads * q.tokens * _STATISTICS_PER_ROW,)
    return is_flat or statistics.shape[:-1] == axes


def _readings(x: Tensor, depth: int) -> Iterator[_Sizes | None]:
    """One for each layout with as many axes, or None where the last axis rules it out."""
    for layout in {3: ("TND", "BSH", "SBH"), 4: ("BNSD", "BSND")}.get(len(x.shape), ()):
        axes = dict(zip(layout.replace("T", "S"), x.shape, strict=True))
        if "H" in axes and not axes["H"] % depth:
            axes |= {"N": axes["H"] // depth, "D": depth}
        is_sound = 0 < axes.get("D", 0) <= _LONGEST_HEAD
        yield (
            _Sizes(layout, axes.get("B", 1), axes["N"], axes["S"], axes["D"]) if is_sound else None
        )


def _usual_depth(*tensors: Tensor) -> int:
    widths = [x.shape[-1] for x in tensors if x.shape]
    return next(
        (x for x in _USUAL_DEPTHS if not any(w % x for w in widths)), min(widths, default=1)
    )


def _paged(
    q: Tensor, cache: Tensor, blocks: Tensor, given: Attributes, assumed: list[str]
) -> tuple[_Sizes, _Sizes]:
    """`blocks` lists the pages of each sequence. A cache is pages x tokens x H, or has N and D
    apart, with N before or after the tokens."""
    if len(q.shape) not in (3, 4) or len(cache.shape) not in (3, 4):
        raise InputError("the shapes fit no layout of attention")
    batch, most_pages = blocks.shape
    if len(q.shape) == 4:
        depth, heads = q.shape[-1], max(q.shape[1:3])
        assumed += ["there are more heads than new tokens"] * (min(q.shape[1:3]) > 1)
    elif q.shape[1] > 1 and q.shape[2] <= _LONGEST_HEAD:
        _, heads, depth = q.shape
    else:
        depth = given.head_dim or (cache.shape[3:] or [_usual_depth(q, cache)])[0]
        heads = q.shape[2] // depth
        if not given.head_dim and len(cache.shape) == 3:
            assumed.append(f"a head has {depth} elements (--head-dim)")
    pages, page = cache.shape[0], max(cache.shape[1:-1])
    kv_heads = cache.size // (pages * page * depth)
    if not heads or not kv_heads or heads % kv_heads:
        raise InputError("the shapes fit no layout of attention")
    queries = ceil_div(q.size // (heads * depth), batch)
    keys = given.kv_length or page * max(min(most_pages, pages // batch), 1)
    if not given.kv_length:
        keys = queries if queries > page else keys
        what = "only the new tokens" if queries > page else "as many tokens as it can"
        assumed.append(f"the paged cache holds {what} (--kv-length)")
    assumed += ["the sequences are equally long"] * (batch > 1 and queries > 1)
    return (
        _Sizes("paged", batch, heads, queries, depth),
        _Sizes("paged", batch, kv_heads, max(keys, queries), depth),
    )
