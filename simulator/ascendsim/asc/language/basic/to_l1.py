"""How a vector core reaches L1, which lies in the cube core of its group."""

from ascendsim.asc.language.basic.cube_copies import is_cube_copy
from ascendsim.core.core import Core
from ascendsim.core.grid import CoreKind
from ascendsim.errors import KernelError, Kind
from ascendsim.isa.operands import Pointer, Space


def l1_target(core: Core, dst: Pointer, src: Pointer) -> Pointer:
    """The pointer that a copy from the UB must write to.

    With a Matmul object the copy travels as one of its messages. Without one, it needs a chip
    with a path between the two cores.
    """
    if core.id.kind is not CoreKind.VECTOR or is_cube_copy(dst, src, 0):
        return dst
    if not core.launch.grid.is_mixed:
        message = "a copy to L1 needs a cube core: give the kernel a MIX kernel_type"
        raise KernelError(Kind.USAGE, message)
    if "ub_l1" not in core.soc.paths:
        raise KernelError(
            Kind.USAGE,
            f"{core.soc.title} has no path from the UB to L1, so the copy goes through the GM "
            "workspace of a Matmul object. Call register_matmul first",
        )
    cube = core.cores[core.launch.grid.group_of(core.id)[0].number]
    return dst._replace(allocation=cube.remote_view(Space.L1))
