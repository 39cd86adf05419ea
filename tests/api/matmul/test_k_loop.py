"""A K loop that is kept issues what it would if it were worked out again."""

from unittest import mock

import pytest

import ascendsim
from ascendsim.api.matmul.k_loop import KLoop
from ascendsim.api.matmul.lowering import Lowering
from ascendsim.timing.memory import SharedMemory

MDL = "base=32x48x32;single=96x96;template=mdl;step_ka=2;step_kb=4;depth_a1=4;depth_b1=4"
NORM = "base=32x48x32;single=64x96;template=norm;depth_a1=2;depth_b1=2"


def spy(owner, method):
    return mock.patch.object(owner, method, autospec=True, side_effect=getattr(owner, method))


def outcome(**arguments):
    """The report, and the place in GM of every transfer."""
    with spy(SharedMemory, "serve") as serve:
        report = ascendsim.estimate("matmul", m=200, n=210, k=330, block_dim=2, **arguments)
    regions = [call.args[1].region for call in serve.call_args_list]
    return report, [(x.base.allocation.name, x.base.address, *x[1:]) for x in regions]


@pytest.mark.parametrize(
    "arguments",
    [
        {"tiling": MDL},
        {"tiling": NORM, "bias": True},
        {"tiling": MDL, "trans_a": True, "trans_b": True},
        {"tiling": f"{MDL};to_nz=ab;order=n"},
    ],
)
def test_a_kept_loop_copies_the_same_tiles_in_the_same_time(arguments):
    with spy(KLoop, "issue") as issue:
        kept = outcome(**arguments)
    assert issue.call_count >= 10  # of 35 base blocks
    with mock.patch.object(Lowering, "_repeats", return_value=False):
        assert outcome(**arguments) == kept
