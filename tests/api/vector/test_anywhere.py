"""Every kind of call in the settings where a core has no values, or is not meant to run it."""

import numpy as np
import pytest

from ascendsim import KernelError, asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.soc import load_profile, support
from tests.support import COUPLED, SPLIT, VECTOR_ONLY, launch, ub


def halves(tensor):
    return tensor.reinterpret_cast(asc.half)


def words(tensor):
    return tensor.reinterpret_cast(asc.uint32)


def compare_and_select(d, x, work):
    bits = work.reinterpret_cast(asc.uint8)
    asc.compare(bits, x, x, asc.CMPMODE.EQ, 128)
    asc.select(d, bits, x, x, asc.SelMode.VSEL_CMPMASK_SPR, 128)


def gather_mask(d, x, work):
    asc.gather_mask(d, x, words(x), False, 0, asc.GatherMaskParams(1, 2, 8, 0))
    asc.get_gather_mask_remain_count()


def softmax(d, x, work):
    asc.adv.softmax(d, work, work[64], x, asc.adv.SoftmaxTiling(src_m=4, src_k=128))


def merge(d, x, work):
    asc.mrg_sort(d, asc.MrgSortSrcList(x.dtype, x, x[64]), [8, 8], [0, 0], 3, 1, True)


def interpolate(d, x, work):
    source, offsets = halves(x), words(x)
    asc.bilinear_interpolation(halves(d), source, offsets, source, 128, 2, True, 1, 128, 2, work)


CALLS = {
    asc.cast: lambda d, x, work: asc.cast(halves(d), x, asc.RoundMode.CAST_ODD, 100),
    asc.axpy: lambda d, x, work: asc.axpy(d, x, 2, 100),
    asc.select: compare_and_select,
    asc.gather_mask: gather_mask,
    asc.gather: lambda d, x, work: asc.gather(d, x, words(x), 0, 100),
    asc.brcb: lambda d, x, work: asc.brcb(d, x, 2, asc.BrcbRepeatParams()),
    asc.reduce_max: lambda d, x, work: asc.reduce_max(halves(d), halves(x), work, 1000, True),
    asc.reduce_sum: lambda d, x, work: asc.reduce_sum(halves(d), halves(x), work, 1000),
    asc.transpose: lambda d, x, work: asc.transpose(halves(d), halves(x)),
    asc.bilinear_interpolation: interpolate,
    asc.sort: lambda d, x, work: asc.sort(halves(d), halves(x), words(x), work, 5, True),
    asc.mrg_sort: merge,
    asc.adv.erf: lambda d, x, work: asc.adv.erf(d, x),
    asc.adv.floor: lambda d, x, work: asc.adv.floor(d, x),
    asc.adv.sign: lambda d, x, work: asc.adv.sign(d, x),
    asc.adv.power: lambda d, x, work: asc.adv.power(d, x, x),
    asc.adv.softmax: softmax,
}
EACH_CALL = pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__name__)


def report_of(function, soc, timing_only=False, **options):
    def kernel(unused):
        d, x, work = (ub(asc.float32, 4096 * i, 512) for i in range(3))
        asc.duplicate(x, 0, 512)
        CALLS[function](d, x, work)

    report = launch(asc.jit(**options)(kernel), np.zeros(1), soc=soc, timing_only=timing_only)
    assert {finding.kind for finding in report.findings} <= {"portability"}
    return report


@EACH_CALL
@pytest.mark.parametrize("soc", [*COUPLED, *SPLIT, *VECTOR_ONLY])
def test_a_call_runs_exactly_where_it_says_that_it_is_supported(function, soc):
    prefix = "adv." if function in vars(asc.adv).values() else ""
    if support.has(load_profile(soc).soc, prefix + function.__name__):
        assert report_of(function, soc).cycles == report_of(function, soc, timing_only=True).cycles
    else:
        with pytest.raises(KernelError, match="unsupported"):
            report_of(function, soc)


@EACH_CALL
def test_the_cube_core_of_a_mixed_kernel_skips_it(function):
    alone = report_of(function, SPLIT[0])
    mixed = report_of(function, SPLIT[0], kernel_type=KernelType.MIX_AIC_1_2)
    assert mixed.pipes["V"]["busy_cycles"] == 2 * alone.pipes["V"]["busy_cycles"]
