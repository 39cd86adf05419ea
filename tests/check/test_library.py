"""The Matmul object's own accesses take part in races, with values and in outline."""

import numpy as np
import pytest

from ascendsim import asc
from tests.check.support import filled, out
from tests.support import SPLIT, gm, kinds, launch, source_of

SIDE, DEPTH = 32, 256


def tiling():
    return asc.adv.TCubeTiling(
        m=SIDE, n=SIDE, k_a=DEPTH, k_b=DEPTH, single_core_m=SIDE, single_core_n=SIDE,
        single_core_k=DEPTH, base_m=SIDE, base_n=SIDE, base_k=SIDE, depth_a1=2, depth_b1=2,
        step_m=1, step_n=1,
    )  # fmt: skip


@pytest.mark.parametrize("soc", SPLIT)
@pytest.mark.parametrize("timing_only", [False, True])
@pytest.mark.parametrize(("writer", "races"), [(0, False), (2, True)])
def test_only_the_caller_of_a_matmul_knows_when_its_input_is_free(soc, timing_only, writer, races):
    def kernel(a, b, c, workspace, tiling):
        types = [
            asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, x.dtype) for x in (a, b, c)
        ]
        mm = asc.adv.Matmul(*types)
        asc.adv.register_matmul(asc.TPipe(), workspace, mm, tiling)
        for turn in range(4):
            if asc.get_block_idx() == 0:
                mm.set_tensor_a(gm(a))
                mm.set_tensor_b(gm(b))
                mm.iterate_all(gm(c))
                mm.end()
            if turn == 3 and asc.get_block_idx() == writer:
                asc.data_copy(gm(a)[DEPTH - 16 :], filled(2.0, 16, asc.float16), 16)

    a, b = np.ones((2, SIDE * DEPTH), np.float16)
    arguments = a, b, out(SIDE * SIDE), out(1 << 18), tiling()
    report = launch(kernel, *arguments, blocks=2, soc=soc, timing_only=timing_only)
    assert kinds(report) == ["race"] * races
    for finding in report.findings:
        assert "mm.iterate_all(gm(c))" in (source_of(finding, 0), source_of(finding, 1))
        assert finding.count == 4
