"""Constraints that single pages of the manual state, each with a call that breaks or keeps it."""

import numpy as np
import pytest

import ascendsim
from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.api.cube.support import A2, A310B, A310P, A950, CUBE, KIRIN, matmul, tiling, typed
from tests.api.cube.support import run as run_on_gm
from tests.api.vector.bench import result
from tests.support import gm, launch, ub

P, A910 = asc.TPosition, "Ascend910A"
F16, F32 = asc.float16, asc.float32


def at(position, dtype=F16, elements=1024):
    return asc.LocalTensor(dtype, position, 0, elements)


def drain():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def findings(body, soc, on_cube=False):
    """Each as `kind: message`, without pyasc's objections. `body` gets halves in GM."""

    def kernel(x):
        body(gm(x))

    options = CUBE if on_cube and soc in (A2, A950) else {}
    try:
        report = launch(kernel, np.ones(70016, "f2"), soc=soc, portability=True, **options)
    except ascendsim.KernelError as error:
        return [f"{error.finding.kind}: {error.finding.message}"]
    return [f"{x.kind}: {x.message}" for x in report.findings if "pyasc" not in x.message]


def queue(depth, buffers=1, position=P.VECIN):
    made = asc.TQue(position, depth)
    asc.TPipe().init_buffer(made, buffers, 1024)
    return made


def allocate(count):
    made = queue(1, count)
    for tensor in [made.alloc_tensor(F16) for _ in range(count)]:
        made.free_tensor(tensor)
        made.free_all_event()


def fill(position):
    return lambda x: asc.duplicate(at(position, F32), 1.0, 64)


def mmad_into(dtype):
    return lambda x: asc.mmad(at(P.CO1, dtype), at(P.A2), at(P.B2), asc.MmadParams(16, 16, 16))


def load_2d(position, gap=0, transpose=False, falls=0):
    params = asc.LoadData2DParams(0, 1, 1, 0, gap, transpose, falls)
    return lambda x: asc.load_data(at(position), x, params)


def to_nz(pitch):
    return lambda x: asc.data_copy(at(P.A1), x, asc.Nd2NzParams(1, 2, 16, 0, pitch, 16, 1, 0))


def lock(number):
    asc.Mutex.lock(number, asc.PipeID.PIPE_V)
    asc.Mutex.unlock(number, asc.PipeID.PIPE_V)


def pool_of(count, position=P.VECCALC):
    return lambda x: asc.TPipe().init_buf_pool(asc.TBufPool(position, count), 4096)


def maxs(dtype):
    return lambda x: asc.maxs(ub(dtype, 0, 128), ub(dtype, 0, 128), 1, 128)


# A chip, a kernel, and how its one finding starts. An empty text means that it has none.
VECTOR_RULES = {
    "C1 is the UB on the 310P": (A310P, fill(P.C1), ""),
    "C2 is L0C on the 310P": (A310P, lambda x: queue(1, position=P.C2), ""),
    "CO2 is the UB on the 310P": (A310P, fill(P.CO2), ""),
    "CO2 is GM on the A2": (A2, fill(P.CO2), "portability: on Ascend910B1"),
    "depth 0 returns no tensor": (A2, lambda x: queue(0).alloc_tensor(F16), "usage: a queue of"),
    "depth 0 has no count": (A2, lambda x: queue(0).vacant_in_que(), "usage: a queue of depth 0"),
    "depth 1 is not in place": (A2, lambda x: queue(1).alloc_tensor(at(P.VECIN)), "usage: alloc"),
    "eight tensors in a row": (A2, lambda x: allocate(8), ""),
    "nine tensors in a row": (A2, lambda x: allocate(9), "queue: the queues at VECIN"),
    "a pool of 16": (A2, pool_of(16), ""),
    "a pool of 17": (A2, pool_of(17), "portability: buf_id_size must be at most 16"),
    "an id that was not allocated": (
        *(A2, lambda x: asc.TPipe().release_event_id(0, asc.HardEvent.V_S)),
        "flag: release_event_id",
    ),
    "the last mutex": (A950, lambda x: lock(27), ""),
    "a reserved mutex": (A950, lambda x: lock(28), "portability: mutex 28 is reserved"),
    "no maxs on the 910": (A910, maxs(F16), "unsupported"),
    "no unsigned maxs on the 950": (A950, maxs(asc.uint16), "unsupported"),
    "no counter mode on the 910": (A910, lambda x: asc.set_mask_count(), "unsupported"),
}
CUBE_RULES = {
    "the Kirin sums halves in half": (KIRIN, mmad_into(F16), ""),
    "the Kirin has no float32 sums": (KIRIN, mmad_into(F32), "unsupported"),
    "no transpose from GM": (A2, load_2d(P.A2, transpose=True), "portability: load_data trans"),
    "falling addresses into L1": (A2, load_2d(P.A1, falls=1), ""),
    "no falling addresses into L0": (A2, load_2d(P.B2, falls=1), "portability: addr_mode"),
    "no gap on the 910": (A910, load_2d(P.A1, gap=1), "portability: dst_gap"),
    "wide ND rows on the 950": (A950, to_nz(70000), ""),
    "no wide ND rows on the A2": (A2, to_nz(70000), "usage"),
    "ND rows have a pitch": (A2, to_nz(0), "portability: src_d_value"),
}


@pytest.mark.parametrize("rule", VECTOR_RULES | CUBE_RULES)
def test_rule(rule):
    soc, body, expected = (VECTOR_RULES | CUBE_RULES)[rule]
    found = findings(body, soc, on_cube=rule in CUBE_RULES)
    assert [each[: len(expected)] for each in found] == [expected] * bool(expected), found


@pytest.mark.parametrize("soc", [A950, A310B, KIRIN])
def test_later_chips_ignore_is_set_mask_in_the_count_form(soc):
    doubled = result(
        lambda x: asc.muls(x, x, 2.0, 256, is_set_mask=False), np.ones(256, "f4"), soc=soc
    )
    assert (doubled == 2).all()


@pytest.mark.parametrize(("top_kib", "expected"), [(240, []), (248, ["uninitialised"])])
def test_a_masked_call_on_the_950_overwrites_the_reserved_ub(top_kib, expected):
    def body(x):
        kept, work = ub(F16, top_kib * 1024, 128), ub(F32, 0, 64)
        asc.data_copy(kept, x, 128)
        asc.duplicate(work, 1.0, 64)
        drain()
        asc.add(work, work, work, 64, 1, asc.BinaryRepeatParams())
        drain()
        asc.data_copy(x, kept, 128)

    assert [each.split(":")[0] for each in findings(body, A950)] == expected


@pytest.mark.parametrize(("factor", "limit"), [(1, 2**31 - 1), (-1, -(2**31))])
def test_an_integer_mmad_saturates(factor, limit):
    def body(left, right, bias, out):
        a, b, c = at(P.A2, asc.int8), at(P.B2, asc.int8), at(P.CO1, asc.int32)
        staged, table = at(P.C1, asc.int32, 16), at(P.C2, asc.int32, 16)
        for tile, source in ((a, left), (b, right)):
            asc.load_data(tile, source, asc.LoadData2DParams(0, 1, 1, 0, 0, False, 0))
        asc.data_copy(staged, bias, 16)
        drain()
        asc.data_copy(table, staged, asc.DataCopyParams(1, 1, 0, 0))
        drain()
        asc.mmad(c, a, b, table, asc.MmadParams(16, 16, 32, cmatrix_init_val=False))
        drain()
        asc.fixpipe(out, c, asc.FixpipeParamsV220(16, 16, 16, 16))

    ones, out = np.ones(512, "i1"), np.zeros(256, "i4")
    run_on_gm(body, ones, ones * factor, np.full(16, limit - factor, "i4"), out, **CUBE)
    assert (out == limit).all()


def multiply(mm, a, c):
    mm.set_tensor_a(a)
    mm.set_tensor_b(a)
    mm.iterate_all(c)
    mm.end()


def test_a_config_with_every_shape_needs_no_tiling():
    def body(a, c):
        sizes = asc.adv.MatmulShapeParams(32, 32, 128, 32, 32, 64)
        mm = matmul(None, config=asc.adv.get_mm_config(sizes, asc.MatmulConfigMode.CONFIG_NORM))
        mm.set_org_shape(32, 32, 128, 128)
        multiply(mm, a, c)

    c = np.zeros((32, 32), "f4")
    run_on_gm(body, np.ones(32 * 128, "f2"), c, **CUBE)
    assert (c == 128).all()


def test_a_cube_only_object_in_a_mixed_kernel_has_no_server_and_takes_no_flags():
    def body(a, c):
        if asc.ascend_is_aic():
            multiply(matmul(tiling(32, 32, 32)), a, c)
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
        else:
            asc.cross_core_wait_flag(0, 0, asc.PipeID.PIPE_S)

    c, mixed = np.zeros((32, 32), "f4"), KernelType.MIX_AIC_1_2
    run_on_gm(body, np.ones(1024, "f2"), c, kernel_type=mixed, matmul_cube_only=True)
    assert (c == 32).all()


@pytest.mark.parametrize(
    ("soc", "n", "c_type", "complaint"),
    [
        (A2, 20, "float32", ""),
        (A310P, 24, "float32", ""),
        (A310P, 20, "float32", "multiples of 32 bytes"),
        (KIRIN, 32, "float16", ""),
        (KIRIN, 32, "float32", "has no float32 C"),
    ],
)
def test_what_a_chip_forbids_the_matmul_object(soc, n, c_type, complaint):
    def body(a, c):
        multiply(matmul(tiling(32, n, 32), c=typed(asc.DataType(c_type))), a, c)

    c = np.zeros((32, n), c_type)
    report = run_on_gm(body, np.ones(1024, "f2"), c, soc=soc)
    assert (c == 32).all()
    found = [each.message for each in report.findings if "pyasc" not in each.message]
    assert [complaint in each for each in found] == [True] * bool(complaint)


@pytest.mark.parametrize(("is_tbuf", "warns"), [(True, ["portability"]), (False, [])])
def test_a_mixed_kernel_registers_its_object_before_it_makes_a_tbuf(is_tbuf, warns):
    def body(a, c):
        if is_tbuf:
            asc.TPipe().init_buffer(asc.TBuf(P.VECCALC), 1024)
        else:
            queue(1)
        multiply(matmul(tiling(32, 32, 32)), a, c)

    run_on_gm(body, np.ones(1024, "f2"), np.zeros(1024, "f4"), warns=warns)
