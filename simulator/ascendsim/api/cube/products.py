"""Which types a Cube multiplies, and into which it sums them."""

from ascendsim.errors import KernelError, Kind
from ascendsim.isa.cube import accumulator, check_cube_type
from ascendsim.numerics.dtypes import DataType
from ascendsim.soc import Soc, support


def check_product(a: DataType, b: DataType, c: DataType, soc: Soc) -> None:
    is_usual = b is a and c is accumulator(a)
    if is_usual and soc.cube and a.name in soc.cube.macs_per_cycle and soc.cores.cube:
        return
    if b is a and support.takes(soc, "mmad into another type", a, c):
        return
    if c is accumulator(a) and support.takes(soc, "mmad of unlike operands", a, b):
        return
    check_cube_type(a, soc)
    message = f"the Cube of {soc.title} does not sum {a} times {b} into {c}"
    raise KernelError(Kind.UNSUPPORTED, message)
