"""The functions of `asc.adv` that reduce, fill or rearrange a matrix."""

from ascendsim.api.adv import fills, reductions, transposes
from ascendsim.api.adv.fills import PadParams, UnPadParams
from ascendsim.api.adv.reductions import CumSumConfig, CumSumInfo, ReducePattern, SumParams
from ascendsim.api.adv.tilings import ConfusionTransposeTiling, PadTiling, UnPadTiling
from ascendsim.asc.language.adv.forwarding import all_forwarded

__all__ = [
    "ConfusionTransposeTiling", "CumSumConfig", "CumSumInfo", "PadParams", "PadTiling",
    "ReducePattern", "SumParams", "UnPadParams", "UnPadTiling", "arange", "broadcast", "cumsum",
    "fill", "mean", "pad", "reduce_all", "reduce_any", "reduce_max", "reduce_mean", "reduce_min",
    "reduce_prod", "reduce_sum", "reduce_xor_sum", "sum", "trans_data", "transpose", "unpad",
]  # fmt: skip

arange, broadcast, fill = all_forwarded(fills.arange, fills.broadcast, fills.fill)
pad, unpad = all_forwarded(fills.pad, fills.unpad)
transpose, trans_data = all_forwarded(transposes.transpose, transposes.trans_data)
sum, mean, cumsum = all_forwarded(reductions.sum, reductions.mean, reductions.cumsum)
reduce_sum, reduce_mean = all_forwarded(reductions.reduce_sum, reductions.reduce_mean)
reduce_max, reduce_min = all_forwarded(reductions.reduce_max, reductions.reduce_min)
reduce_any, reduce_all = all_forwarded(reductions.reduce_any, reductions.reduce_all)
reduce_prod, reduce_xor_sum = all_forwarded(reductions.reduce_prod, reductions.reduce_xor_sum)
