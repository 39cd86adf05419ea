"""Host tiling as C++ calls it, by the numbers of the header's enums."""

import pytest

import ascendsim
from ascendsim.cpp import tiling
from ascendsim.errors import KernelError


@pytest.mark.parametrize(
    ("number", "name"),
    [(34, "hifloat8"), (37, "float4_e2m1"), (6, "int16"), (99, "the DataType with the number 99")],
)
def test_a_type_that_is_not_modelled_is_refused_by_name(number, name):
    with ascendsim.simulate("atlas-a2"):
        tiler = tiling.make_tiler("one core")
        with pytest.raises(KernelError, match=f"a Matmul of {name} is not modelled"):
            tiling.set_operand(tiler, "a", 0, 0, number, False)
