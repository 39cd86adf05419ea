"""Operands and small kernels for the tests of the Cube instructions."""

import numpy as np

from ascendsim import asc
from ascendsim.asc.entry import current_core
from ascendsim.isa.operands import Space
from tests.api.cube.support import (
    A2,
    A950,
    CUBE,
    ints,
    product,
    run,
    to_nz,
)

P, Q, A910 = asc.TPosition, asc.QuantModes, "Ascend910A"
A, B = ints(32, 48), ints(48, 48)
C = product(A, B)


def to_zz(matrix):
    groups = to_nz(matrix)
    return groups.reshape(len(groups), -1, 16, groups.shape[2]).transpose(1, 0, 2, 3).copy()


def local(position, dtype, address=0, size_bytes=32768):
    return asc.LocalTensor(dtype, position, address, size_bytes * 8 // dtype.bits)


def settle():
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)


def loaded(load, stored, position, soc=A2, dtype=None, **options):
    """What an L0 buffer holds after `load(l0, l1)`, with `stored` in L1. Bytes are 255 at first."""
    seen = []

    def body(source):
        l1, l0 = local(P.A1, source.dtype), local(position, source.dtype)
        asc.data_copy(l1, source, stored.size)
        settle()
        load(*(x.reinterpret_cast(dtype or x.dtype) for x in (l0, l1)))
        space = Space.L0A if position == P.A2 else Space.L0B
        seen.append(current_core().memory.local(space).view(stored.dtype).copy())

    run(body, stored, soc=soc, **CUBE | options)
    return seen[0]


def assert_starts_with(buffer, expected):
    np.testing.assert_array_equal(buffer[: expected.size], expected.ravel())


def operands(a, b):
    """A in L0A and B in L0B, from GM, where they are in those layouts already."""
    tensors = []
    for source, position, address in ((a, P.A2, 0), (b, P.B2, 32768)):
        fractals = source.pointer.limit // 512
        l1, l0 = local(P.A1, source.dtype, address), local(position, source.dtype)
        asc.data_copy(l1, source, asc.DataCopyParams(1, 16 * fractals))
        settle()
        asc.load_data(l0, l1, asc.LoadData2DParams(0, fractals, 1))
        tensors.append(l0)
    settle()
    return tensors


def after_mmad(take, c, *more, dtype=np.float16, soc=A2, **options):
    """`take(c, l0c, ...)` gets C out of L0C."""

    def body(a, b, *rest):
        total = local(P.CO1, asc.float32 if a.dtype.is_float() else asc.int32)
        asc.mmad(total, *operands(a, b), asc.MmadParams(32, 48, 48))
        settle()
        take(rest[0], total, *rest[1:])

    a = (to_nz if soc == A950 else to_zz)(A.astype(dtype))
    run(body, a, to_nz(B.T.astype(dtype)), c, *more, soc=soc, **CUBE | options)
    return c
