"""The parts of the vendor's toolkit that are not modelled, and what to say about each."""

from enum import Enum

_RUNS = "The simulator runs Ascend C's basic and high-level API, in C++ or in pyasc"
_LOAD = "Launch the kernel's own file with ascendsim.load"
_OPERATOR = "Run the operator's own folder with `ascendsim op`"


class Unmodelled(Enum):
    """Each has its name, and what runs instead."""

    SIMT = "SIMT", _RUNS
    C_API = "the C API", _RUNS
    TENSOR_API = "the tensor API", _RUNS
    REGISTERS = "the register language (RegBase) on this chip", "It runs on the Ascend 950"
    HCCL = "communication between chips (HCCL)", "The simulator runs kernels on one chip"
    AI_CPU = "the AI CPU", "The simulator runs kernels on the AI Core"
    CUBE_GROUPS = "the management of cube groups", "Use the Matmul object or cross-core flags"
    SPM = "the spill buffer (SPM)", "Copy to the kernel's own workspace instead"
    AIPP = "the image pre-processor (AIPP)", "Use DataCopy or LoadData"
    CONVOLUTION = "the library of convolutions", "Use LoadData with img2col and Mmad, or Matmul"
    INTRINSICS = "a rare intrinsic of the compiler", "Use its equivalent in the basic API"
    QUANT_POLICIES = (
        "a form of quantisation with a policy",
        "Use Quantize, AntiQuantize or Dequantize",
    )
    TORCH_EXTENSION = "a PyTorch extension", _LOAD
    GRAPHS = "a graph or a model of a framework", _LOAD
    RUN_TIME_COMPILATION = "run-time compilation", _LOAD
    OPERATOR_PACKAGE = "an installed operator package (aclnn, aclop)", _OPERATOR
    PROFILER = "the vendor's profiler", "Every run gives a report of its own"
    ASC2 = "the tile language asc2", _RUNS
    TRITON = "Triton", _RUNS
    TILELANG = "TileLang", _RUNS
    ATVOSS = "the template library ATVOSS", _RUNS
    PTO = "the tile library PTO", _RUNS

    def message(self, name: str) -> str:
        """`name` is the header, call or module by which the program uses it."""
        title, instead = self.value
        return f"`{name}` needs {title}, which is not modelled. {instead}"
