"""Matrices, tilings and Matmul objects in few words."""

import ml_dtypes
import numpy as np

import ascendsim
from ascendsim import asc
from ascendsim.asc.runtime.config import KernelType
from tests.support import launch

A2, A950, A310P, A310B, KIRIN = (
    "Ascend910B1",
    "Ascend950PR",
    "Ascend310P3",
    "Ascend310B1",
    "KirinX90",
)
GM, UB, L1 = asc.TPosition.GM, asc.TPosition.VECOUT, asc.TPosition.TSCM
ND, NZ = asc.CubeFormat.ND, asc.CubeFormat.NZ
BF16, E4M3, E5M2 = ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2
CUBE = {"kernel_type": KernelType.AIC_ONLY}
# How a Matmul call gets to the Cube: a chip, and the options of the launch.
MIXED = [(A2, {}), (A950, {})]
MODES = [*MIXED, (A2, CUBE), (A310P, {}), (KIRIN, {})]
# Tests run one product on every chip, even where the manual forbids its types or its width.
_EXPECTED = ("pyasc", "has no float32", "the rows of an ND C")


def ints(*shape, dtype=np.float16, most=4):
    """Small whole numbers, whose products every type sums exactly."""
    return np.random.default_rng(shape).integers(-most, most + 1, shape).astype(dtype)


def product(a, b):
    return a.astype(np.float64) @ b.astype(np.float64)


def to_nz(matrix, width=None):
    width = width or 32 // matrix.itemsize
    rows, columns = matrix.shape
    whole = np.pad(matrix, ((0, -rows % 16), (0, -columns % width)))
    return np.ascontiguousarray(whole.reshape(len(whole), -1, width).transpose(1, 0, 2))


def pack4(values):
    return values[..., 0::2].astype(np.uint8) & 15 | values[..., 1::2].astype(np.uint8) << 4


def word(scale, offset=0, signed=True):
    bits = np.asarray(scale, np.float32).view(np.uint32).astype(np.int64)
    return (bits | (np.asarray(offset) & 0x1FF) << 37 | signed << 46).astype(np.uint64)


def tiling(m, n, k, base=(32, 32, 32), **fields):
    shapes = dict(zip(("m", "n", "k_a", "k_b"), (m, n, k, k), strict=True))
    for axis, single, size in zip("mnk", (m, n, k), base, strict=True):
        shapes |= {f"single_core_{axis}": single, f"base_{axis}": size}
    usual = {"depth_a1": 2, "depth_b1": 2, "step_m": 1, "step_n": 1, "db_l0a": 2, "db_l0b": 2}
    return asc.adv.TCubeTiling(used_core_num=1, **shapes | usual | fields)


def typed(dtype, position=GM, layout=ND, *more):
    return asc.adv.MatmulType(position, layout, dtype, *more)


def matmul(t, a=None, b=None, c=None, *more, **config):
    """A registered object, by default of half and half into float, all ND in GM."""
    half, wide = typed(asc.float16), typed(asc.float32)
    config = config.get("config") or asc.adv.MatmulConfig(**config)
    bias, policy = (*more, None, 0)[0], (*more, 0, 0)[1]
    mm = asc.adv.Matmul(a or half, b or half, c or wide, bias, config, policy)
    asc.adv.register_matmul(asc.TPipe(), None, mm, t)
    return mm


def as_tensors(addresses):
    tensors = [asc.GlobalTensor() for _ in addresses]
    for tensor, address in zip(tensors, addresses, strict=True):
        tensor.set_global_buffer(address)
    return tensors


def run(body, *arrays, soc=A2, warns=(), **options):
    """Launch `body` on GlobalTensors. pyasc would object to its being plain Python."""

    @asc.jit
    def kernel(addresses: asc.ConstExpr, x0=0, x1=0, x2=0, x3=0, x4=0, x5=0, x6=0):
        body(*as_tensors((x0, x1, x2, x3, x4, x5, x6)[:addresses]))

    options.setdefault("kernel_type", KernelType.MIX_AIC_1_1)
    report = launch(kernel, len(arrays), *arrays, soc=soc, portability=True, **options)
    found = [x for x in report.findings if not _is_expected(x)]
    assert [x.kind for x in found] == list(warns), found
    return report


def _is_expected(finding):
    return finding.kind == "portability" and any(x in finding.message for x in _EXPECTED)


def refused(body, *arrays, **options):
    """The error that stops it, as `kind: message`."""
    try:
        run(body, *arrays, **options)
    except ascendsim.KernelError as error:
        return f"{error.finding.kind}: {error.finding.message}"
    return "not refused"


def queued(position, source, copy=None, elements=None):
    """A local tensor with the data of `source`, ready for use."""
    queue = asc.TQue(position, 1)
    asc.TPipe().init_buffer(queue, 1, elements * source.dtype.sizeof())
    tensor = queue.alloc_tensor(source.dtype)
    asc.data_copy(tensor, source, copy or elements)
    queue.enque(tensor)
    return queue.deque(source.dtype)


def in_ub(dtype, elements):
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    asc.TPipe().init_buffer(buffer, elements * dtype.sizeof())
    return buffer.get(dtype)
