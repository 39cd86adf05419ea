"""SetOrgShape sets pitches and nothing else."""

import numpy as np
import pytest

import ascendsim
from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from ascendsim.kernels import matmul_l1, matmul_reuse
from ascendsim.soc import Arch, support
from tests.api.cube.support import (
    A2,
    A310B,
    A310P,
    A950,
    GM,
    KIRIN,
    L1,
    NZ,
    as_tensors,
    ints,
    matmul,
    product,
    queued,
    refused,
    run,
    tiling,
    to_nz,
    typed,
)


@pytest.mark.parametrize("soc", [A2, "Ascend910_9391", A950, A310P, A310B, KIRIN])
def test_the_first_example_reuses_one_object(soc):
    with ascendsim.simulate(soc) as sim:
        matmul_reuse.main()
    assert [x for x in sim.launches[0].findings if x.kind != "portability"] == []


@pytest.mark.parametrize("soc", [A2, A950])
def test_the_second_example_has_a_in_l1(soc):
    with ascendsim.simulate(soc) as sim:
        matmul_l1.main()
    assert [x for x in sim.launches[0].findings if x.kind != "portability"] == []


@pytest.mark.parametrize(
    ("soc", "m", "is_wrong"), [(A950, 150, True), (A950, 64, False), (A2, 150, False)]
)
def test_only_the_950_needs_the_call_and_only_for_another_shape(soc, m, is_wrong):
    a, b, bias, c = matmul_reuse.operands(m, 64, 128)
    with ascendsim.simulate(soc) as sim:
        matmul_l1.matmul_l1[1](a, b, bias, c, np.zeros(1), matmul_l1.make_tiling(m, 64, 128), False)
    told = [x for x in sim.launches[0].findings if "SetOrgShape" in x.message]
    assert [x.severity for x in told] == ["warning"] * is_wrong
    assert np.array_equal(c, product(a, b) + bias) != is_wrong


@pytest.mark.parametrize("soc", ["Ascend910A", "Ascend310P3-VectorCore"])
def test_products_without_the_object_refuse(soc):
    assert refused(lambda: matmul(tiling(32, 32, 32)), soc=soc).startswith("unsupported")
    assert set(Arch) - set(support.row("set_org_shape")) == {Arch.V1001, Arch.V2002_VECTOR}


SETTERS = {
    "set_tensor_a": lambda mm, x, c: mm.SetTensorA(x),
    "set_tensor_b": lambda mm, x, c: mm.SetTensorB(x),
    "set_bias": lambda mm, x, c: mm.SetBias(c),
    "set_single_shape": lambda mm, x, c: mm.SetSingleShape(32, 32, 32),
}


@pytest.mark.parametrize("setter", SETTERS)
@pytest.mark.parametrize("iterates", [False, True])
def test_the_order_rule_starts_afresh_at_each_iteration(setter, iterates):
    def body(x, c):
        mm = matmul(tiling(32, 32, 32, is_bias=1))
        mm.SetTensorA(x)
        mm.SetTensorB(x)
        mm.Iterate() if iterates else mm.IterateAll(c)
        mm.SetOrgShape(32, 32, 32)
        SETTERS[setter](mm, x, c)
        mm.SetOrgShape(32, 32, 32)

    error = refused(body, ints(32, 32), np.zeros((32, 32), np.float32))
    assert error.startswith(f"usage: set_org_shape (SetOrgShape) comes after {setter}.")


@pytest.mark.parametrize("shape", [(0, 8, 8), (8, 8, 8, -1), (8, 8, 8, 8, -8)])
def test_sizes_are_positive(shape):
    assert refused(lambda: matmul(tiling(32, 32, 32)).set_org_shape(*shape)).startswith("usage")


def test_the_short_form_resets_the_row_length_of_c():
    a, b, c = ints(20, 20), ints(20, 20).T.copy(), np.zeros((20, 20), np.float32)

    def body(a, b, c):
        mm = matmul(tiling(20, 20, 20))
        mm.set_org_shape(20, 20, 20, 20, 64)
        mm.set_org_shape(20, 20, 20)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    run(body, a, b, c)
    np.testing.assert_array_equal(c, product(a, b))


def test_a_wrong_pitch_reads_the_wrong_elements():
    a, b, c = ints(32, 48), ints(32, 32), np.zeros((32, 32), np.float32)

    def body(a, b, c):
        mm = matmul(tiling(32, 32, 32))
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    run(body, a, b, c)
    np.testing.assert_array_equal(c, product(a.ravel()[:1024].reshape(32, 32), b))


@pytest.mark.parametrize("soc", [A2, A310P])
def test_org_m_is_the_height_of_an_nz_result(soc):
    a, b, c = ints(80, 32), ints(32, 48), np.zeros((3, 80, 16), np.float32)

    def body(a, b, c):
        mm = matmul(tiling(40, 48, 32), c=typed(c.dtype, GM, NZ))
        mm.set_org_shape(80, 48, 32)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    run(body, a, b, c, soc=soc)
    np.testing.assert_array_equal(c, to_nz(product(a, b) * (np.arange(80) < 40)[:, None], 16))


@pytest.mark.parametrize(("soc", "checks", "warns"), [(A2, 0, 1), (A2, 1, 0), (A950, 0, 0)])
def test_very_long_rows_need_intrinsics_check(soc, checks, warns):
    def body(a, b, c):
        mm = matmul(tiling(2, 16, 16, k_a=65536), intrinsics_check=checks)
        mm.set_tensor_a(a)
        mm.set_tensor_b(b)
        mm.iterate_all(c)

    a, b, c = ints(2, 65536), ints(16, 16), np.zeros((2, 16), np.float32)
    run(body, a, b, c, soc=soc, warns=["portability"] * warns)
    np.testing.assert_array_equal(c, product(a[:, :16], b))


@pytest.mark.parametrize("soc", [A2, A950, A310P])
def test_a_call_between_iterate_and_the_fetch_gives_the_pitch_of_c(soc):
    a, b, c = ints(32, 48), ints(48, 32), np.zeros((32, 80), np.float32)

    def body(a, b, c):
        mm = matmul(tiling(32, 32, 48))
        mm.SetTensorA(a)
        mm.SetTensorB(b)
        mm.Iterate()
        mm.SetOrgShape(32, 32, 48, 48, 80)
        mm.GetTensorC(c)

    run(body, a, b, c, soc=soc)
    np.testing.assert_array_equal(c, np.pad(product(a, b), ((0, 0), (0, 48))))


def test_a_new_tiling_without_a_bias_drops_the_old_one():
    a, b, c = ints(32, 48), ints(48, 32), np.zeros((32, 32), np.float32)

    def body(a, b, c, bias):
        mm = matmul(tiling(32, 32, 48, is_bias=1))
        mm.SetBias(bias)
        mm.Init(tiling(32, 32, 48))
        mm.SetTensorA(a)
        mm.SetTensorB(b)
        mm.IterateAll(c)

    run(body, a, b, c, np.ones(32, np.float32))
    np.testing.assert_array_equal(c, product(a, b))


def test_a_tiling_answers_to_the_names_of_the_manual():
    t = tiling(1, 2, 3, k_b=4)
    assert (t.M, t.N, t.Ka, t.Kb, t.singleCoreK, t.baseM, t.dbL0A) == (1, 2, 3, 4, 3, 32, 2)
    with pytest.raises(AttributeError, match="did you mean base_m"):
        _ = t.basem


@pytest.mark.parametrize("calls", [False, True])
def test_the_950_rule_holds_for_b_in_a_mixed_kernel(calls):
    a, b, c = ints(32, 64), ints(64, 32), np.zeros((32, 32), np.float32)

    @asc.jit
    def kernel(a, b, c):
        a, b, c = as_tensors((a, b, c))
        in_l1 = typed(asc.half, L1, NZ)
        mm = matmul(tiling(32, 32, 64, k_b=256), None, in_l1, do_multi_data_load=True)
        if asc.get_block_idx() == 0:
            if calls:
                mm.SetOrgShape(32, 32, 64)
            mm.SetTensorA(a)
            mm.SetTensorB(queued(L1, b, elements=64 * 32))
            mm.IterateAll(c)

    with ascendsim.simulate(A950) as sim:
        kernel[1](a, to_nz(b), c)
    assert any("SetOrgShape" in x.message for x in sim.launches[0].findings) != calls
    assert np.array_equal(c, product(a, b)) == calls


@pytest.mark.parametrize("iterates_first", [False, True])
def test_each_vector_core_has_its_own_part_of_l1(iterates_first):
    a, b, c = ints(32, 32), ints(2, 32, 32), np.zeros((2, 32, 32), np.float32)

    def body(a, b, c):
        t, mine = tiling(32, 32, 32), asc.get_block_idx() * 1024
        from_gm, from_l1 = matmul(t), matmul(t, None, typed(asc.half, L1, NZ))
        for mm in (from_gm, from_l1) if iterates_first else (from_l1,):
            mm.SetTensorA(a)
            mm.SetTensorB(a if mm is from_gm else queued(L1, b[mine:], elements=1024))
            mm.IterateAll(c[mine:])
            mm.End()

    run(body, a, np.array([to_nz(each) for each in b]), c, kernel_type=KernelType.MIX_AIC_1_2)
    np.testing.assert_array_equal(c, product(a, b))
