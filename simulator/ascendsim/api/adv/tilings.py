"""The tiling structs of the library's calls.

The fields that are spelt out give the shape. The others describe a split into pieces, which here
follows from the work space, so only C++ has them, for the struct's layout.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

from ascendsim.api.adv.calls import Float
from ascendsim.api.signature import U32, declared

Struct = TypeVar("Struct")

_SOFTMAX = """srcSize outMaxM outMaxK outMaxSize splitM splitK splitSize reduceM reduceK reduceSize
    rangeM tailM tailSplitSize tailReduceSize"""
_MEAN = "meanTmpTensorPos meanTmpTensorSize"
_THREE_BUFFERS = """tmpBufSize oneTmpSize firstTmpStartPos secondTmpStartPos thirdTmpStartPos
    loopRound"""
_ROUNDS = f"""varianceTmpTensorPos varianceTmpTensorSize {_THREE_BUFFERS} inputRoundSize
    inputTailSize inputTailPos meanVarRoundSize meanVarTailSize meanVarTailPos"""
_SIZES = "inputXSize meanVarSize numberOfTmpBuf"
_LAYER_NORM = f"{_SIZES} {_MEAN} {_ROUNDS} bshCurLength bsCurLength"
_WIDTHS = "tmpBuffer1BlockNum tmpBuffer1RowNum tmpBuffer2Offset widthTiling widthFractal"


@dataclass_transform()
def _tiling(split: str) -> Callable[[type[Struct]], type[Struct]]:
    def define(struct: type[Struct]) -> type[Struct]:
        mark = declared(struct.__name__, namespace="AscendC::tiling", aggregate=True, unread=split)
        return mark(dataclass(struct, eq=False, repr=False))

    return define


@_tiling(_SOFTMAX)
class SoftMaxTiling:
    src_m: U32 = 0
    src_k: U32 = 0


@_tiling(_SOFTMAX)
class LogSoftMaxTiling:
    src_m: U32 = 0
    src_k: U32 = 0


@_tiling("""mainBshLength mainBsLength mainBsLengthAlign loopRound inputTailPos tailBshLength
    tailBsLength""")
class RmsNormTiling:
    b_length: U32 = 0
    s_length: U32 = 0
    h_length: U32 = 0
    original_h_length: U32 = 0
    reciprocal_of_h_length: Float = 0


@_tiling(f"{_LAYER_NORM} lastDimValueBack:float")
class LayerNormTiling:
    b_length: U32 = 0
    s_length: U32 = 0
    h_length: U32 = 0
    original_h_length: U32 = 0


@_tiling(f"{_LAYER_NORM} lastDimValueBack:float")
class DeepNormTiling:
    b_length: U32 = 0
    s_length: U32 = 0
    h_length: U32 = 0
    original_h_length: U32 = 0


@_tiling(f"""halfAddRepeatTimes rHeadLength k2Rec:float k2RRec:float {_SIZES} {_ROUNDS}
    arCurLength aCurLength rValueBack:float""")
class LayerNormSeparateTiling:
    a_length: U32 = 0
    r_length: U32 = 0


@_tiling(
    "oneCalSize nohCalSize loopNum tailSize nohTailSize "
    + " ".join(
        f"{buffer}Pos {buffer}Size"
        for buffer in (
            *("tmpTensorBSH", "pdVarTensor", "pdMeanTensor", "x1Tensor", "x2Tensor", "x3Tensor"),
            *("tmpTensor", "tmpTensor1", "tmpTensor2"),
        )
    )
    + " lastDimValueBack lastDimValueBackMulTwo"
)
class LayerNormGradTiling:
    stack_buffer_size: U32 = 0
    b_length: U32 = 0
    s_length: U32 = 0
    h_length: U32 = 0
    original_h_length: U32 = 0


@_tiling("""bshLength bsLength oneCalSize numberOfTmpBuf loopRound inputTailSize inputTailPos
    bsTailSize bshCurLength bsCurLength gammaTempTensorPos betaTempTensorPos inputDyTmpTensorPos
    resForGammaTmpTensorPos reserved""")
class LayerNormGradBetaTiling:
    stack_buffer_size: U32 = 0
    b_length: U32 = 0
    s_length: U32 = 0
    h_length: U32 = 0
    original_h_length: U32 = 0


@_tiling(f"""meanTmpTensorPos varianceTmpTensorPos {_THREE_BUFFERS} inputTailSize inputTailPos
    meanVarTailSize meanVarTailPos bshCurLength shCurLength firstDimValueBack:float
    castHalfRepStride shCurLengthBlockNum castHalfOutRepStride""")
class BatchNormTiling:
    original_b_length: U32 = 0
    mean_var_size: U32 = 0


@_tiling(f"hwAlignSize dhwAlignSize {_LAYER_NORM} factor:float smallShape:bool")
class GroupNormTiling:
    n: U32 = 0
    c: U32 = 0
    hw: U32 = 0
    g: U32 = 0
    d: U32 = 0


@_tiling(f"""widthWithoutLastBlock blocksPerRow heightTiling heightFractal heightFractalTail
    mainLoopOffset tailBlockOffset {_WIDTHS} widthFractalTail widthFractalTailAlingned brcbTiling
    brcbFractal brcbFractalTail maxRepeatTimes brcbTilingRepeatTimes brcbTilingRepeatTimesTail
    brcbFractalTailRepeatTimes brcbFractalTailRepeatTimesTail reserved""")
class PadTiling:
    src_height: U32 = 0
    src_width: U32 = 0
    src_ori_width: U32 = 0


@_tiling(f"{_WIDTHS} widthFractalTail")
class UnPadTiling:
    src_height: U32 = 0
    src_width: U32 = 0


@_tiling(
    """tmpLocalSize:int32_t allDataSize:int32_t innerDataSize:int32_t sortRepeat """
    + " ".join(
        f"{name}:int32_t"
        for name in (
            *("mrgSortRepeat", "kAlignFourBytes", "kAlignTwoBytes", "maskOffset"),
            *("maskVreducev2FourBytes", "maskVreducev2TwoBytes", "mrgSortSrc1offset"),
            *("mrgSortSrc2offset", "mrgSortSrc3offset", "mrgSortTwoQueueSrc1Offset"),
            *("mrgFourQueueTailPara1", "mrgFourQueueTailPara2", "srcIndexOffset"),
        )
    )
    + """ copyUbToUbBlockCount topkMrgSrc1MaskSizeOffset:int32_t topkNSmallSrcIndexOffset:int32_t
    vreduceValMask0 vreduceValMask1 vreduceIdxMask0 vreduceIdxMask1 """
    + " ".join(f"vreducehalfValMask{i}:uint16_t" for i in range(8))
)
class TopkTiling:
    pass


@_tiling(" ".join(f"param{i}" for i in range(4, 18)))
class ConfusionTransposeTiling:
    """The dimensions that the tiling function was given, and then zeros."""

    param0: U32 = 0
    param1: U32 = 0
    param2: U32 = 0
    param3: U32 = 0
