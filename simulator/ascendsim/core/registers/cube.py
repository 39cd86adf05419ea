"""The registers of the Cube, of the loads that feed it, and of the Fixpipe."""

from typing import NamedTuple

from ascendsim.core.state import Piece
from ascendsim.isa.operands import Pointer
from ascendsim.numerics.hf32 import Hf32


class CubeRegisters(Piece):
    def __init__(self, core: object):
        self.hf32 = False
        self.hf32_rounding = Hf32.TIES_TO_EVEN


class FeatureMap(NamedTuple):
    height: int
    width: int
    pad_left: int
    pad_right: int
    pad_top: int
    pad_bottom: int


class Img2ColRegisters(Piece):
    def __init__(self, core: object):
        self.maps: list[FeatureMap | None] = [None, None]  # of the left and the right matrix
        self.padding = 0.0
        self.boundary = 0
        self.repeats = 1
        self.repeat_stride = 0
        self.repeats_along_k = False
        self.dst_stride = 0


class FixpipeRegisters(Piece):
    def __init__(self, core: object):
        self.word: int | None = None  # the quantisation word of a whole matrix
        self.words: Pointer | None = None  # or one for each column, in the Fixpipe's buffer
        self.has_matrices = False  # the kernel has set the next three
        self.matrices = 1
        self.src_nd_stride = 0
        self.dst_nd_stride = 0
