"""Mmad: its products, bias, modes and unit flag."""

import numpy as np
import pytest

import ascendsim
from ascendsim import asc
from ascendsim.kernels import matmul_by_hand
from tests.api.cube.by_hand import (
    A910,
    A,
    B,
    C,
    P,
    Q,
    after_mmad,
    local,
    operands,
    settle,
    to_zz,
)
from tests.api.cube.support import (
    A2,
    A310B,
    A310P,
    A950,
    BF16,
    CUBE,
    ints,
    product,
    refused,
    run,
    to_nz,
)


@pytest.mark.parametrize("soc", [A2, A950])
def test_the_hand_written_matmul_is_right_and_clean(soc):
    with ascendsim.simulate(soc) as sim:
        matmul_by_hand.main()
    assert sim.launches[0].findings == []


@pytest.mark.parametrize("dtype", [np.float16, BF16, np.float32, np.int8])
@pytest.mark.parametrize("soc", [A2, A950, A310B])
def test_mmad_and_fixpipe_give_the_product(soc, dtype):
    def take(c, total):
        asc.fixpipe(c, total, asc.FixpipeParamsV220(41, 30, 32, 50))

    c = np.zeros((30, 50), np.int32 if dtype is np.int8 else np.float32)
    after_mmad(take, c, dtype=dtype, soc=soc)
    np.testing.assert_array_equal(c, np.pad(C[:30, :41], ((0, 0), (0, 9))))


@pytest.mark.parametrize(("dtype", "mode"), [(np.float32, Q.NoQuant), (np.float16, Q.F322F16)])
def test_only_the_950_stores_column_by_column(dtype, mode):
    def take(c, total):
        how = asc.FixpipeParamsV220(48, 30, 32, 40, mode, relu_en=True)
        asc.fixpipe(c, total, how, asc.FixpipeConfig(asc.CO2Layout.COLUMN_MAJOR))

    c = after_mmad(take, np.zeros((48, 40), dtype), soc=A950)
    np.testing.assert_array_equal(c, np.pad(np.maximum(C[:30].T, 0), ((0, 0), (0, 10))))
    with pytest.raises(ascendsim.KernelError, match="has no column-major fixpipe"):
        after_mmad(take, c)


def mmad_case(a, b, steps, *more, m=32, soc=A2, **options):
    """C after `steps(l0c, l0a, l0b, ...)`."""
    c = np.zeros((m, 48), np.float32)

    def body(a, b, c, *rest):
        total = local(P.CO1, asc.float32)
        steps(total, *operands(a, b), *rest)
        settle()
        asc.fixpipe(c, total, asc.FixpipeParamsV220(48, m, max(m, 16), 48))

    run(body, a, to_nz(b.T), c, *more, soc=soc, **CUBE | options)
    return c


@pytest.mark.parametrize("passes_tensor", [False, True])
@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_mmad_starts_from_the_bias_table_then_accumulates(passes_tensor, dtype):
    def steps(total, a, b, bias):
        table = local(P.C2, asc.float32, 0, 1024)
        staged = local(P.C1, bias.dtype, 65536)
        asc.data_copy(staged, bias, 64)
        settle()
        asc.data_copy(table, staged, asc.DataCopyParams(1, bias.dtype.sizeof()))
        settle()
        how = asc.MmadParams(32, 48, 48, cmatrix_source=not passes_tensor, cmatrix_init_val=False)
        asc.mmad(total, a, b, *[table] * passes_tensor, how)
        settle()
        asc.mmad(total, a, b, asc.MmadParams(32, 48, 48, True))

    bias = ints(64, dtype=dtype)
    np.testing.assert_array_equal(mmad_case(to_zz(A), B, steps, bias), 2 * C + bias[:48])


RESERVED = asc.MmadParams(32, 48, 48, False, 3, True, True, True)


def test_the_reserved_fields_have_no_effect():
    np.testing.assert_array_equal(mmad_case(to_zz(A), B, lambda *x: asc.mmad(*x, RESERVED)), C)


@pytest.mark.parametrize("soc", [A310P, A910])
def test_nor_have_they_on_the_older_chips(soc):
    def body(a, b, c):
        total, staged = local(P.CO1, c.dtype), local(P.CO2, c.dtype)
        asc.mmad(total, *operands(a, b), RESERVED)
        settle()
        how = asc.DataCopyEnhancedParams(asc.BlockMode.BLOCK_MODE_MATRIX)
        asc.data_copy(staged, total, asc.DataCopyParams(3, 2), how)
        settle()
        asc.data_copy(c, staged, C.size)

    c = np.zeros((3, 32, 16), np.float32)
    run(body, to_zz(A), to_nz(B.T), c, soc=soc)
    np.testing.assert_array_equal(c, to_nz(C, 16))


def test_one_row_is_read_as_a_vector():
    c = mmad_case(
        np.pad(A[0], (0, 208)), B, lambda *x: asc.mmad(*x, asc.MmadParams(1, 48, 48)), m=1
    )
    np.testing.assert_array_equal(c, C[:1])
    how = asc.MmadParams(1, 48, 48, disable_gemv=True)
    c = mmad_case(to_nz(A[:1]), B, lambda *x: asc.mmad(*x, how), m=1, soc=A950)
    np.testing.assert_array_equal(c, C[:1])


def test_k_direction_align_pads_float_rows_to_16():
    a, b, how = (
        A.astype(np.float32),
        B.astype(np.float32),
        asc.MmadParams(32, 48, 36, k_direction_align=True),
    )
    c = mmad_case(to_zz(a), b, lambda *x: asc.mmad(*x, how))
    np.testing.assert_array_equal(c, product(a[:, :36], b[:36]))


@pytest.mark.parametrize(("soc", "away"), [(A2, False), (A2, True), (A310B, True)])
def test_hf32_mode_rounds_ties(soc, away):
    def steps(*tensors):
        asc.set_hf32_mode(True)
        asc.set_hf32_trans_mode(away)
        asc.set_mm_layout_transform(True)
        asc.mmad(*tensors, asc.MmadParams(32, 48, 48))

    c = mmad_case(
        to_zz(np.full((32, 48), 1 + 2**-12, np.float32)),
        np.eye(48, dtype=np.float32),
        steps,
        soc=soc,
    )
    assert (c == 1 + away * 2**-11).all()


@pytest.mark.parametrize("parts", [1, 3])
def test_the_unit_flag_stands_in_for_the_flags_between_mmad_and_fixpipe(parts):
    def case(last_mmad=3, fixpipe=3):
        def body(a, b, c):
            total, tensors, n = local(P.CO1, asc.float32), operands(a, b), 48 // parts
            for turn in range(2):
                asc.mmad(total, *tensors, asc.MmadParams(32, 48, 48, unit_flag=2))
                asc.pipe_barrier(asc.PipeID.PIPE_M)
                how = asc.MmadParams(32, 48, 48, unit_flag=last_mmad, cmatrix_init_val=False)
                asc.mmad(total, *tensors, how)
                for left in range(0, 48, n):
                    how = asc.FixpipeParamsV220(n, 32, 32, 48, unit_flag=fixpipe)
                    asc.fixpipe(c[turn * C.size + left :], total[left * 32 :], how)

        return body, to_zz(A), to_nz(B.T), np.zeros((2, 32, 48), np.float32)

    arguments = case()
    run(*arguments, **CUBE)
    np.testing.assert_array_equal(arguments[-1], [2 * C, 2 * C])
    assert refused(*case(last_mmad=2), **CUBE).startswith("deadlock: this fixpipe")
    assert refused(*case(fixpipe=2), **CUBE).startswith("deadlock: this mmad")
