"""A misused Cube instruction is refused with its rule."""

import pytest

from ascendsim import asc
from tests.api.cube.by_hand import P, local
from tests.api.cube.support import (
    A2,
    A310P,
    A950,
    CUBE,
    ints,
    refused,
)


def tensors(dtype=asc.half, wide=asc.float32):
    return local(P.CO1, wide), local(P.A2, dtype), local(P.B2, dtype)


SIZE = asc.MmadParams(16, 16, 16)


@pytest.mark.parametrize(
    ("soc", "misuse", "complaint"),
    [
        (A2, lambda c: asc.mmad(*tensors()[::-1], SIZE), "usage: dst must be in L0C"),
        (A2, lambda c: asc.mmad(*tensors(wide=asc.half), SIZE), "does not sum float16 times"),
        (A2, lambda c: asc.mmad(tensors()[0][16:], *tensors()[1:], SIZE), "multiple of 1024"),
        (A2, lambda c: asc.mmad(*tensors(), asc.MmadParams(16, 16, 4096)), "k = 4096 is outside"),
        (A2, lambda c: asc.mmad_with_sparse(*tensors(), SIZE), "takes int8 to int32"),
        (
            A2,
            lambda c: asc.fixpipe(c, tensors()[0], asc.FixpipeParamsV220(16, 16, 16, 16)),
            "use F322F16",
        ),
        (
            A2,
            lambda c: asc.load_data(tensors()[1], c, asc.LoadData2DParamsV2()),
            "has no load_data with",
        ),
        (A310P, lambda c: asc.fixpipe(c, tensors()[0], None), "has no fixpipe"),
        (
            A310P,
            lambda c: asc.mmad(*tensors(), asc.MmadParams(16, 16, 16, unit_flag=3)),
            "no unit flag",
        ),
        (A950, lambda c: asc.load_data(tensors()[1], c, asc.LoadData2DParams()), "no path from GM"),
    ],
)
def test_misuse_is_named(soc, misuse, complaint):
    assert complaint in refused(misuse, ints(256), soc=soc, **CUBE)
