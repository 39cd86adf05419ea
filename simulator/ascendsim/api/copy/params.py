"""The parameters of `data_copy` and `data_copy_pad`."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, TypeAlias

from ascendsim.api.cube.enums import BlockMode, DeqScale
from ascendsim.api.enums import pad_t
from ascendsim.api.fields import field
from ascendsim.api.signature import U8, U16, U32, U64, Bool, Int, Named, TypeT, Value, declared
from ascendsim.isa.operands import BLOCK_BYTES

# Fields that the 950 has widened.
U16Or32: TypeAlias = Annotated[Int, "ascendsim::Widened<uint16_t, uint32_t>"]
U16Or64: TypeAlias = Annotated[Int, "ascendsim::Widened<uint16_t, uint64_t>"]
U32OrSigned64: TypeAlias = Annotated[Int, "ascendsim::Widened<uint32_t, int64_t>"]


@declared("PaddingMode")
class PaddingMode(IntEnum):
    """In compact mode the bursts follow each other in the UB, and only the last one is padded."""

    Normal = 0
    Compact = 1


@declared("DataCopyMVType")
class DataCopyMVType(IntEnum):
    UB_TO_OUT = 0
    OUT_TO_UB = 1


@declared("DataCopyParams")
@dataclass
class DataCopyParams:
    """All in 32-byte blocks. A stride is the gap from the end of one burst to the next."""

    block_count: U16 = 1
    block_len: U16 = 0
    src_stride: Annotated[U16, Named("srcStride"), Named("srcGap")] = 0
    dst_stride: Annotated[U16, Named("dstStride"), Named("dstGap")] = 0

    def checked(self) -> tuple[int, int, int, int]:
        return (
            field("block_count", self.block_count, 4095),
            field("block_len", self.block_len),
            field("src_stride", self.src_stride),
            field("dst_stride", self.dst_stride),
        )


@declared("DataCopyExtParams")
@dataclass
class DataCopyExtParams:
    """The length is in bytes. A stride is a gap: in bytes in GM, and in blocks in the UB."""

    block_count: U16 = 1
    block_len: U32 = 0
    src_stride: U32OrSigned64 = 0
    dst_stride: U32OrSigned64 = 0
    rsv: U32 = 0


@declared("DataCopyPadParams")
@dataclass
class DataCopyPadParams:
    """Paddings are in elements. It has no type, so an integer `padding_value` is raw bits."""

    is_pad: Bool = False
    left_padding: U8 = 0
    right_padding: U8 = 0
    padding_value: Annotated[float, "uint64_t"] = 0


@declared("DataCopyPadExtParams")
@dataclass
class DataCopyPadExtParams:
    dtype: TypeT
    is_pad: Bool = False
    left_padding: U8 = 0
    right_padding: U8 = 0
    padding_value: Value = 0


_ENHANCED = (
    "block_mode deq_scale deq_value_in sid_store_mode_in is_relu_in pad_mode_in pad_value_in"
)


@declared("DataCopyEnhancedParams", constructors=[_ENHANCED.split()])
@dataclass
class DataCopyEnhancedParams:
    """`deq_tensor_addr` is where in the UB the V modes find 16 scales for each burst."""

    block_mode: BlockMode = BlockMode.BLOCK_MODE_NORMAL
    deq_scale: DeqScale = DeqScale.DEQ_NONE
    deq_value_in: Annotated[U64, Named("deqValue")] = 0
    sid_store_mode_in: Annotated[U8, Named("sidStoreMode")] = 0
    is_relu_in: Annotated[Bool, Named("isRelu")] = False
    pad_mode_in: Annotated[pad_t, Named("padMode")] = pad_t.PAD_NONE
    pad_value_in: Annotated[U64, Named("padValue")] = 0
    deq_tensor_addr: Annotated[Int | None, "uint64_t"] = 0


@declared("Nd2NzParams")
@dataclass
class Nd2NzParams:
    """In elements, except the c0 and n strides, which are in blocks. Strides are start to start."""

    nd_num: U16 = 0
    n_value: U16 = 0
    d_value: U16Or32 = 0
    src_nd_matrix_stride: U16Or64 = 0
    src_d_value: U16Or64 = 0
    dst_nz_c0_stride: U16 = 0
    dst_nz_n_stride: U16 = 0
    dst_nz_matrix_stride: U16Or32 = 0


@declared("Dn2NzParams")
@dataclass
class Dn2NzParams:
    """As Nd2NzParams, for a source that is stored transposed: `d_value` rows of `n_value`."""

    dn_num: U16 = 0
    n_value: U16 = 0
    d_value: U32 = 0
    src_dn_matrix_stride: U64 = 0
    src_d_value: U64 = 0
    dst_nz_c0_stride: U16 = 0
    dst_nz_n_stride: U16 = 0
    dst_nz_matrix_stride: U32 = 0


@declared("Nz2NdParamsFull")
@dataclass
class Nz2NdParamsFull:
    """Source strides count fractals and 16-element rows; the others count elements."""

    nd_num: U16 = 1
    n_value: U16 = 0
    d_value: U16 = 0
    src_nd_matrix_stride: U16 = 1
    src_n_stride: U16 = 0
    dst_d_stride: U16 = 0
    dst_nd_matrix_stride: U16 = 1


_SLICE = ("start_index", "end_index", "stride", "burst_len")


@declared("SliceInfo", constructors=[_SLICE, (*_SLICE, "shape_value")])
@dataclass
class SliceInfo:
    """One dimension, the innermost first. `end_index` is included, and `stride` is a gap.

    In the innermost dimension a piece is `burst_len` blocks; in the others it is one index.
    """

    start_index: U32 = 0
    end_index: U32 = BLOCK_BYTES - 1
    stride: U32 = 0
    burst_len: U32 = BLOCK_BYTES
    shape_value: U32 = 0


@declared("LoopModeParams")
@dataclass
class LoopModeParams:
    """Two loops around a copy, of which the first is the inner one. Strides are in bytes."""

    loop1_size: U32 = 0
    loop2_size: U32 = 0
    loop1_src_stride: U64 = 0
    loop1_dst_stride: U64 = 0
    loop2_src_stride: U64 = 0
    loop2_dst_stride: U64 = 0
