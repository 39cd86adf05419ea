"""4:2 sparsity gives the product with the matrix that was compressed."""

import itertools

import numpy as np

from ascendsim import asc
from tests.api.cube.by_hand import P, local, settle, to_zz
from tests.api.cube.support import CUBE, ints, product, run, to_nz

M, N, K = 32, 48, 128


def test_indices_pick_two_of_every_four_elements_of_a():
    pairs = np.array(list(itertools.combinations(range(4), 2)))
    kept = pairs[np.random.default_rng(0).integers(len(pairs), size=(N, K // 4))]
    a, dense, c = ints(M, K, dtype=np.int8), ints(N, K // 2, dtype=np.int8), np.zeros((M, N), "i4")
    b = np.zeros((N, K // 4, 4), np.int8)
    np.put_along_axis(b, kept, dense.reshape(kept.shape), axis=2)
    indices = to_nz((kept - [0, 1]).reshape(N, -1).astype(np.uint8)).reshape(-1, 4)
    packed = (indices << np.array([0, 2, 4, 6])).sum(axis=1).astype(np.uint8)

    def body(*tensors):
        *sources, result = tensors
        in_l1 = [local(P.A1, x.dtype, 32768 * i) for i, x in enumerate(sources)]
        for l1, source in zip(in_l1, sources, strict=True):
            asc.data_copy(l1, source, source.pointer.limit)
        settle()
        l0a, l0b, l0c = local(P.A2, asc.int8), local(P.B2, asc.int8), local(P.CO1, asc.int32)
        asc.load_data(l0a, in_l1[0], asc.LoadData2DParams(0, a.size // 512, 1))
        asc.load_data_with_sparse(l0b, *in_l1[1:], asc.LoadData2DParams(0, dense.size // 512))
        settle()
        asc.mmad_with_sparse(l0c, l0a, l0b, asc.MmadParams(M, N, K))
        settle()
        asc.fixpipe(result, l0c, asc.FixpipeParamsV220(N, M, M, N))

    run(body, to_zz(a), to_nz(dense), packed, c, **CUBE)
    np.testing.assert_array_equal(c, product(a, b.reshape(N, K).T))
