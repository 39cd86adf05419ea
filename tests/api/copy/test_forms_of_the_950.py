"""The copies that only the 950 has, against the manual's worked examples and NumPy."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendsim import KernelError, asc
from tests.api.copy.support import loaded_by, stored_by
from tests.api.cube.by_hand import P, local, settle
from tests.api.cube.support import A2, A950, ints, run, to_nz

COMPACT, IN = asc.PaddingMode.Compact, asc.DataCopyMVType.OUT_TO_UB
NUMBERS = np.arange(512, dtype=np.int16)


def test_a_compact_load_pads_only_after_the_last_burst():
    bursts, pad = (
        asc.DataCopyExtParams(3, 10, 4),
        asc.DataCopyPadExtParams(asc.int16, True, 0, 0, 7),
    )
    report, ub = loaded_by(
        lambda ub, gm: asc.data_copy_pad(ub, gm, bursts, pad, mode=COMPACT), NUMBERS, 32, soc=A950
    )
    assert ub.tolist() == [*range(5), *range(7, 12), *range(14, 19), 7, *[-1] * 16]
    assert not report.findings


def test_a_compact_store_reads_its_bursts_without_gaps():
    bursts = asc.DataCopyExtParams(2, 6, 0, 2)
    _, gm = stored_by(
        lambda gm, ub: asc.data_copy_pad(gm, ub, bursts, mode=COMPACT), NUMBERS, 8, soc=A950
    )
    assert gm.tolist() == [0, 1, 2, -1, 3, 4, 5, -1]


def test_the_loop_mode_repeats_a_copy_until_it_is_reset():
    def copy(ub, gm):
        asc.set_loop_mode_para(asc.LoopModeParams(2, 2, 64, 32, 256, 96), IN)
        asc.data_copy(ub, gm, asc.DataCopyParams(1, 1))
        asc.reset_loop_mode_para(IN)
        asc.data_copy(ub[32:], gm[400:], 16)

    report, ub = loaded_by(copy, NUMBERS, 96, soc=A950)
    assert ub[::16].tolist() == [0, 32, 400, 128, 160, -1]
    assert not report.findings


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.data(), st.lists(st.integers(1, 4), min_size=1, max_size=3), st.booleans())
def test_an_nd_copy_is_a_transposition_and_a_padding(data, shape, is_nearest):
    axes = data.draw(st.permutations(range(len(shape))))
    pads = [data.draw(st.tuples(st.integers(0, 2), st.integers(0, 2))) for _ in shape]
    view = NUMBERS[: np.prod(shape)].reshape(shape).transpose(axes)
    expected = np.pad(view, pads, **{"mode": "edge"} if is_nearest else {"constant_values": 99})
    expected = expected.copy(order="C")
    src, dst = (np.array(x.strides[::-1]) // 2 for x in (view, expected))
    info = asc.NdDmaLoopInfo(src, dst, view.shape[::-1], *zip(*pads[::-1], strict=True))
    how = asc.NdDmaParams(info, 99, is_nearest)
    report, ub = loaded_by(lambda ub, gm: asc.data_copy(ub, gm, how), NUMBERS, 528, soc=A950)
    assert ub.tolist() == [*expected.ravel(), *[-1] * (528 - expected.size)]
    assert not report.findings


def test_dn_to_nz_is_nd_to_nz_of_the_transpose():
    matrix, out = ints(16, 23), np.ones(512, np.float16)

    def body(source, result):
        l1, ub = local(P.A1, asc.half), local(P.VECIN, asc.half)
        if asc.ascend_is_aic():
            asc.data_copy(l1, source, asc.Dn2NzParams(1, 16, 23, 0, 16, 16, 1, 0))
            settle()
            asc.data_copy_l1_to_ub(ub, l1, 512, sub_block_id=1)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_MTE1)
        else:
            asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_MTE3)
            if asc.get_sub_block_idx() == 1:
                asc.data_copy(result, ub, 512)

    kernel_type = asc.runtime.config.KernelType.MIX_AIC_1_2
    run(body, matrix.T.copy(), out, soc=A950, kernel_type=kernel_type)
    np.testing.assert_array_equal(out, to_nz(matrix).ravel())


@pytest.mark.parametrize(
    ("copy", "name"),
    [
        (lambda ub, gm: asc.data_copy(ub, gm, asc.Dn2NzParams()), "DN-to-NZ"),
        (lambda ub, gm: asc.reset_loop_mode_para(IN), "reset_loop_mode_para"),
        (lambda ub, gm: asc.data_copy_pad(gm, ub, asc.DataCopyParams(), mode=COMPACT), "compact"),
    ],
)
def test_the_a2_refuses_them_by_name(copy, name):
    with pytest.raises(KernelError, match=f"has no {name}"):
        loaded_by(copy, NUMBERS, 32, soc=A2)
