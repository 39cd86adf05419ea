// The host's side of the high-level calls: the sizes of their work spaces, and their tilings.
//
// A tiling gets the shape that its call reads. The sizes come from api/adv/sizes.py.
#pragma once

#include <cstring>

#include "ascendsim/adv_structs.h"
#include "ascendsim/operator/graph_types.h"
#include "ascendsim/operator/tiling_data.h"
#include "tiling/platform/platform_ascendc.h"

// The forms with accessors. They derive from the plain ones, so one function fills either.
// clang-format off
#define ASCENDSIM_ACCESSORS(name)               \
    auto get_##name() const { return name; }    \
    void set_##name(decltype(name) value) { name = value; }
#define ASCENDSIM_TILING(Name)                                                                      \
    struct Name : AscendC::tiling::Name {                                                           \
        ASCENDSIM_FIELDS_##Name(ASCENDSIM_ACCESSORS)                                                \
        size_t GetDataSize() const { return sizeof *this; }                                         \
        void SaveToBuffer(void* buffer, size_t capacity) const {                                    \
            if (capacity >= sizeof *this) std::memcpy(buffer, this, sizeof *this);                  \
        }                                                                                           \
    };
namespace optiling { ASCENDSIM_TILINGS(ASCENDSIM_TILING) }
// clang-format on

namespace ascendsim::work {

using Shape = const ge::Shape&;
using Platform = const platform_ascendc::PlatformAscendC&;
using Range = Words<2>;  // the most and the least

inline uint32_t Columns(Shape shape) { return shape.GetDim(shape.GetDimNum() - 1); }
inline uint32_t Rows(Shape shape) {
    return Columns(shape) ? shape.GetShapeSize() / Columns(shape) : 0;
}

inline Range OfElements(const char* name, Shape shape, uint32_t typeSize) {
    return Call<Range>(".work_sizes:ask", "of_elements", name, shape.GetShapeSize(), typeSize);
}

inline Range OfRows(uint32_t rows, uint32_t columns, uint32_t typeSize, uint32_t matrices) {
    return Call<Range>("adv.sizes:of_rows", rows, columns, typeSize, matrices);
}

inline Range OfRows(Shape shape, uint32_t typeSize, uint32_t matrices) {
    return OfRows(Rows(shape), Columns(shape), typeSize, matrices);
}

// The shape is B, S and H, and perhaps then H without its padding.
inline Range OfBsh(Shape shape, uint32_t typeSize, uint32_t matrices) {
    return OfRows(shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), typeSize, matrices);
}

inline Range OfColumns(uint32_t rows, uint32_t columns, uint32_t matrices) {
    return Call<Range>("adv.sizes:of_columns", rows, columns, matrices);
}

inline Range OfTiles(uint32_t rows, uint32_t columns, uint32_t matrices) {
    return Call<Range>("adv.sizes:of_tiles", rows, columns, matrices);
}

inline Range OfMask(uint64_t count, uint32_t typeSize, uint64_t packedBytes) {
    return Call<Range>(".work_sizes:ask", "of_mask", count, typeSize, packedBytes);
}

inline Range OfSelect(Shape src0, Shape src1, uint32_t typeSize, Shape mask,
                      uint32_t maskTypeSize) {
    const int64_t count = std::max(src0.GetShapeSize(), src1.GetShapeSize());
    return OfMask(count, typeSize, mask.GetShapeSize() > count ? count * maskTypeSize : 0);
}

// The shape is the first axis, the last axis of the source, and that of the mask.
inline Range OfDropOut(Shape shape, uint32_t typeSize) {
    const int64_t rows = shape.GetDim(0), columns = shape.GetDim(1), mask = shape.GetDim(2);
    const int64_t used = mask < columns ? columns / 8 : columns;
    return OfMask(rows * columns, typeSize, mask > used ? rows * used : 0);
}

inline Range OfAntiQuant(Shape src, Shape scale, bool isTranspose) {
    const int64_t scales = std::max<int64_t>(scale.GetShapeSize(), 1), size = src.GetShapeSize();
    if (scales == 1) return OfElements("", src, 2);
    return isTranspose ? OfRows(scales, size / scales, 2, 2)
                       : OfRows(size / Columns(scale), Columns(scale), 2, 2);
}

inline bool Give(Range range, uint32_t& most, uint32_t& least) {
    most = range[0], least = range[1];
    return true;
}

inline void GiveBuffers(const char* name, uint32_t typeSize, uint32_t& buffers, uint32_t& extra) {
    buffers = Call<uint32_t>(".work_sizes:ask", "buffers_of", name, typeSize), extra = 0;
}

template <typename Tiling>
bool DescribeBsh(Tiling& tiling, Shape shape, uint32_t original) {
    tiling = {};
    tiling.bLength = shape.GetDim(0), tiling.sLength = shape.GetDim(1),
    tiling.hLength = shape.GetDim(2);
    tiling.originalHLength = original ? original : tiling.hLength;
    return true;
}

}  // namespace ascendsim::work

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

// clang-format off
#define ASCENDSIM_SHAPE ascendsim::work::Shape
#define ASCENDSIM_PLATFORM ascendsim::work::Platform
#define ASCENDSIM_OUT uint32_t& most, uint32_t& least

// Get<Name>MaxMinTmpSize(parameters) gives `range`, an expression in the names of namespace work.
#define ASCENDSIM_RANGE(Name, range, ...)                                                           \
    inline bool Get##Name##MaxMinTmpSize(__VA_ARGS__) {                                             \
        using namespace ascendsim::work;                                                            \
        return Give(range, most, least);                                                            \
    }
#define ASCENDSIM_EACH(Name, range, ...)                                                            \
    inline uint32_t Get##Name##MaxTmpSize(__VA_ARGS__) { return ascendsim::work::range[0]; }        \
    inline uint32_t Get##Name##MinTmpSize(__VA_ARGS__) { return ascendsim::work::range[1]; }
#define ASCENDSIM_BUFFERS(Name, name, size, ...)                                                    \
    inline void Get##Name##TmpBufferFactorSize(__VA_ARGS__ uint32_t& buffers, uint32_t& extra) {    \
        ascendsim::work::GiveBuffers(name, size, buffers, extra);                                   \
    }
#define ASCENDSIM_FUNCTION(Name, name, ...)                                                         \
    ASCENDSIM_RANGE(Name, OfElements(name, shape, size),                                            \
                    __VA_ARGS__ ASCENDSIM_SHAPE shape, uint32_t size, bool, ASCENDSIM_OUT)          \
    ASCENDSIM_BUFFERS(Name, name, size, __VA_ARGS__ uint32_t size,)
#define ASCENDSIM_NEWER(Name, name) ASCENDSIM_FUNCTION(Name, name, ASCENDSIM_PLATFORM,)
#define ASCENDSIM_REDUCTION(Name)                                                                   \
    ASCENDSIM_RANGE(Name, pattern == ReducePattern::RA ? OfColumns(Rows(shape), Columns(shape), 0)  \
                                                       : OfRows(shape, 4, 1 + (type == ge::DT_UINT8)), \
                    ASCENDSIM_SHAPE shape, ge::DataType type, ReducePattern pattern, bool, bool,    \
                    ASCENDSIM_OUT)

ASCENDSIM_FUNCTION(Acos, "acos")
ASCENDSIM_FUNCTION(Acosh, "acosh")
ASCENDSIM_FUNCTION(Asin, "asin")
ASCENDSIM_FUNCTION(Asinh, "asinh")
ASCENDSIM_FUNCTION(Atan, "atan")
ASCENDSIM_FUNCTION(Atanh, "atanh")
ASCENDSIM_FUNCTION(Axpy, "axpy")
ASCENDSIM_FUNCTION(Ceil, "ceil")
ASCENDSIM_FUNCTION(Clamp, "clamp")
ASCENDSIM_FUNCTION(Cos, "cos")
ASCENDSIM_FUNCTION(Cosh, "cosh")
ASCENDSIM_FUNCTION(Digamma, "digamma")
ASCENDSIM_FUNCTION(Erf, "erf")
ASCENDSIM_FUNCTION(Erfc, "erfc")
ASCENDSIM_FUNCTION(Exp, "exp")
ASCENDSIM_FUNCTION(Floor, "floor")
ASCENDSIM_FUNCTION(Fmod, "fmod")
ASCENDSIM_FUNCTION(Frac, "frac")
ASCENDSIM_FUNCTION(GeGLU, "geglu")
ASCENDSIM_FUNCTION(Hypot, "hypot")
ASCENDSIM_FUNCTION(Lgamma, "lgamma")
ASCENDSIM_FUNCTION(Log, "log")
ASCENDSIM_FUNCTION(Log2, "log2")
ASCENDSIM_FUNCTION(Log10, "log10")
ASCENDSIM_FUNCTION(ReGlu, "reglu")
ASCENDSIM_FUNCTION(Sigmoid, "sigmoid")
ASCENDSIM_FUNCTION(Sign, "sign")
ASCENDSIM_FUNCTION(Sin, "sin")
ASCENDSIM_FUNCTION(Sinh, "sinh")
ASCENDSIM_FUNCTION(Tan, "tan")
ASCENDSIM_FUNCTION(Tanh, "tanh")
ASCENDSIM_FUNCTION(Trunc, "trunc")
ASCENDSIM_FUNCTION(Xor, "xor")
ASCENDSIM_NEWER(BitwiseAnd, "bitwiseand")
ASCENDSIM_NEWER(BitwiseNot, "bitwisenot")
ASCENDSIM_NEWER(BitwiseOr, "bitwiseor")
ASCENDSIM_NEWER(BitwiseXor, "bitwisexor")
ASCENDSIM_NEWER(Fma, "fma")
ASCENDSIM_NEWER(IsInf, "isinf")
ASCENDSIM_NEWER(IsNan, "isnan")
ASCENDSIM_NEWER(LogicalAnd, "logicaland")
ASCENDSIM_NEWER(LogicalAnds, "logicalands")
ASCENDSIM_NEWER(LogicalNot, "logicalnot")
ASCENDSIM_NEWER(LogicalOr, "logicalor")
ASCENDSIM_NEWER(LogicalOrs, "logicalors")
ASCENDSIM_NEWER(LogicalXor, "logicalxor")
ASCENDSIM_NEWER(Rint, "rint")
ASCENDSIM_NEWER(Round, "round")
ASCENDSIM_NEWER(SinCos, "sincos")
ASCENDSIM_NEWER(Where, "where")
ASCENDSIM_FUNCTION(Sin, "sin", const SinConfig&,)
ASCENDSIM_FUNCTION(Cos, "cos", const CosConfig&,)
ASCENDSIM_FUNCTION(ReduceXorSum, "")

ASCENDSIM_RANGE(SwiGLU, OfElements("swiglu", shape, size), ASCENDSIM_SHAPE shape, uint32_t size, ASCENDSIM_OUT, bool = false)
ASCENDSIM_BUFFERS(SwiGLU, "swiglu", size, uint32_t size,)
ASCENDSIM_RANGE(Gelu, OfElements("gelu", shape, size), ASCENDSIM_SHAPE shape, uint32_t size, ASCENDSIM_OUT)
ASCENDSIM_EACH(Gelu, OfElements("gelu", shape, size), ASCENDSIM_SHAPE shape, uint32_t size)
ASCENDSIM_RANGE(Power, OfElements(isInt ? "whole_power" : "power", a.GetShapeSize() > b.GetShapeSize() ? a : b, size),
                ASCENDSIM_SHAPE a, ASCENDSIM_SHAPE b, bool isInt, uint32_t size, bool, ASCENDSIM_OUT)
ASCENDSIM_BUFFERS(Power, isInt ? "whole_power" : "power", size, bool, bool, bool isInt, uint32_t size,)
ASCENDSIM_RANGE(Arange, Range{}, ASCENDSIM_OUT)
ASCENDSIM_RANGE(ArithProgression, Range{}, ASCENDSIM_OUT)
inline void GetSiluTmpSize(ASCENDSIM_SHAPE, uint32_t, bool, ASCENDSIM_OUT) { most = least = 0; }
inline void GetSwishTmpSize(ASCENDSIM_SHAPE, uint32_t, bool, ASCENDSIM_OUT) { most = least = 0; }

ASCENDSIM_EACH(SoftMax, OfRows(shape, size, 1), ASCENDSIM_SHAPE shape, uint32_t size, bool)
ASCENDSIM_EACH(LogSoftMax, OfRows(shape, size, 1), ASCENDSIM_SHAPE shape, uint32_t size, bool)
ASCENDSIM_EACH(SoftMaxFlash, OfRows(shape, size, 1), ASCENDSIM_SHAPE shape, uint32_t size, bool, bool)
ASCENDSIM_EACH(SoftMaxGrad, OfRows(shape, size, 3), ASCENDSIM_SHAPE shape, uint32_t size, bool, bool)
ASCENDSIM_EACH(SoftMaxFlashV2, OfRows(shape, size, 1), ASCENDSIM_SHAPE shape, uint32_t size, uint32_t, bool, bool = false, bool = false)
ASCENDSIM_RANGE(SoftMaxFlashV3, (Range{OfRows(shape, size, 2)[0], OfRows(shape, size, 2)[0]}),
                ASCENDSIM_SHAPE shape, uint32_t size, uint32_t, ASCENDSIM_OUT, bool, bool = false)

ASCENDSIM_RANGE(RmsNorm, OfRows(shape, size, 2), ASCENDSIM_SHAPE shape, uint32_t size, ASCENDSIM_OUT, bool = false)
ASCENDSIM_RANGE(LayerNorm, OfBsh(shape, size, 2), ASCENDSIM_SHAPE shape, uint32_t size, bool, ASCENDSIM_OUT)
ASCENDSIM_RANGE(LayerNorm, OfRows(shape, size, 2), ASCENDSIM_SHAPE shape, uint32_t size, bool, bool, bool, ASCENDSIM_OUT)
ASCENDSIM_RANGE(Normalize, OfRows(shape, std::min(u, t), 1), ASCENDSIM_SHAPE shape, uint32_t u, uint32_t t, bool, bool, bool, ASCENDSIM_OUT)
ASCENDSIM_RANGE(DeepNorm, OfBsh(shape, size, 2), ASCENDSIM_SHAPE shape, uint32_t size, bool, bool, ASCENDSIM_OUT)
ASCENDSIM_RANGE(LayerNormGrad, OfBsh(shape, size, 4), ASCENDSIM_SHAPE shape, uint32_t size, bool, ASCENDSIM_OUT)
ASCENDSIM_RANGE(LayerNormGradBeta, OfColumns(shape.GetDim(0) * shape.GetDim(1), shape.GetDim(2), 2), ASCENDSIM_SHAPE shape, uint32_t, bool, ASCENDSIM_OUT)
ASCENDSIM_RANGE(BatchNorm, OfColumns(shape.GetDim(0), shape.GetDim(1) * shape.GetDim(2), 2), ASCENDSIM_SHAPE shape, ASCENDSIM_SHAPE, uint32_t, bool, ASCENDSIM_OUT, bool = false)
ASCENDSIM_RANGE(GroupNorm, OfRows(shape.GetDim(0) * shape.GetDim(1), shape.GetShapeSize() / shape.GetDim(0) / groups, size, 2),
                ASCENDSIM_SHAPE shape, uint32_t size, bool, uint32_t groups, ASCENDSIM_OUT)
ASCENDSIM_RANGE(WelfordUpdate, OfElements("", shape, size), ASCENDSIM_SHAPE shape, uint32_t size, uint32_t, bool, bool, ASCENDSIM_OUT)
ASCENDSIM_RANGE(WelfordFinalize, OfRows(1, Columns(shape), 4, 4), ASCENDSIM_SHAPE shape, uint32_t, bool, ASCENDSIM_OUT)

ASCENDSIM_RANGE(AscendQuant, OfElements("", shape, size), ASCENDSIM_SHAPE shape, uint32_t size, ASCENDSIM_OUT)
ASCENDSIM_RANGE(Quantize, OfElements("", shape, size), ASCENDSIM_SHAPE shape, uint32_t size, ASCENDSIM_OUT)
ASCENDSIM_RANGE(AscendDequant, OfRows(shape, 2, 1), ASCENDSIM_SHAPE shape, uint32_t, ASCENDSIM_OUT)
ASCENDSIM_RANGE(Dequantize, OfRows(shape, 2, 1), ASCENDSIM_SHAPE shape, uint32_t, ASCENDSIM_OUT)
#define ASCENDSIM_ANTIQUANT ASCENDSIM_SHAPE src, ASCENDSIM_SHAPE scale, bool isTranspose, ge::DataType, ge::DataType
ASCENDSIM_RANGE(AscendAntiQuant, OfAntiQuant(src, scale, isTranspose), ASCENDSIM_ANTIQUANT, ASCENDSIM_OUT)
ASCENDSIM_RANGE(AntiQuantize, OfAntiQuant(src, scale, isTranspose), ASCENDSIM_ANTIQUANT, ASCENDSIM_OUT)
ASCENDSIM_EACH(AscendAntiQuant, OfAntiQuant(src, scale, isTranspose), ASCENDSIM_ANTIQUANT)
ASCENDSIM_BUFFERS(AscendQuant, "", 4, )
ASCENDSIM_BUFFERS(AscendDequant, "", 4, ASCENDSIM_SHAPE,)
ASCENDSIM_BUFFERS(AscendAntiQuant, "", 2, ASCENDSIM_ANTIQUANT,)

ASCENDSIM_RANGE(Sum, OfRows(1, n, 4, 1), uint32_t n, uint32_t, bool, ASCENDSIM_OUT)
ASCENDSIM_RANGE(Mean, OfRows(1, n, size == accSize ? 4 : 2, 1), uint32_t n, uint32_t size, uint32_t accSize, bool, ASCENDSIM_OUT)
ASCENDSIM_BUFFERS(Mean, "", size, uint32_t size,)
ASCENDSIM_REDUCTION(ReduceSum) ASCENDSIM_REDUCTION(ReduceMean) ASCENDSIM_REDUCTION(ReduceProd)
ASCENDSIM_REDUCTION(ReduceMax) ASCENDSIM_REDUCTION(ReduceMin)
ASCENDSIM_REDUCTION(ReduceAny) ASCENDSIM_REDUCTION(ReduceAll)
ASCENDSIM_RANGE(CumSum, isLastAxis ? OfTiles(Rows(shape), Columns(shape), 4 / size) : OfColumns(Rows(shape), Columns(shape), 0),
                ASCENDSIM_SHAPE shape, uint32_t size, bool isLastAxis, bool, ASCENDSIM_OUT)

#define ASCENDSIM_SELECT ASCENDSIM_SHAPE a, ASCENDSIM_SHAPE b, uint32_t size, ASCENDSIM_SHAPE mask, uint32_t maskSize, bool
ASCENDSIM_RANGE(Select, OfSelect(a, b, size, mask, maskSize), ASCENDSIM_SELECT, ASCENDSIM_OUT)
ASCENDSIM_RANGE(SelectWithBytesMask, OfSelect(a, b, size, mask, maskSize), ASCENDSIM_SELECT, ASCENDSIM_OUT)
ASCENDSIM_EACH(Select, OfSelect(a, b, size, mask, maskSize), ASCENDSIM_SELECT)
ASCENDSIM_EACH(SelectWithBytesMask, OfSelect(a, b, size, mask, maskSize), ASCENDSIM_SELECT)
ASCENDSIM_RANGE(DropOut, OfDropOut(shape, size), ASCENDSIM_SHAPE shape, uint32_t size, bool, ASCENDSIM_OUT)
ASCENDSIM_EACH(DropOut, OfDropOut(shape, size), ASCENDSIM_SHAPE shape, uint32_t size, bool)

ASCENDSIM_RANGE(BroadCast, OfTiles(Rows(dst), Columns(dst), size == 1 ? 2 : Columns(src) == 1 && Columns(dst) * size % 32),
                ASCENDSIM_PLATFORM, ASCENDSIM_SHAPE src, ASCENDSIM_SHAPE dst, uint32_t size, bool, ASCENDSIM_OUT)
ASCENDSIM_RANGE(Pad, OfRows(1, Columns(shape), 2, 1), ASCENDSIM_SHAPE shape, uint32_t, ASCENDSIM_OUT)
ASCENDSIM_RANGE(UnPad, OfRows(1, shape.GetShapeSize(), 4, 3), ASCENDSIM_PLATFORM, ASCENDSIM_SHAPE shape, uint32_t, ASCENDSIM_OUT)
ASCENDSIM_RANGE(Transpose, OfTiles(0, 0, 0), ASCENDSIM_SHAPE, uint32_t, uint32_t, ASCENDSIM_OUT)
ASCENDSIM_RANGE(ConfusionTranspose, OfTiles(0, 0, 0), ASCENDSIM_SHAPE, uint32_t, uint32_t, ASCENDSIM_OUT)
ASCENDSIM_RANGE(TransData, OfTiles(0, 0, 0), ASCENDSIM_PLATFORM, ASCENDSIM_SHAPE, ASCENDSIM_SHAPE, ge::DataType, const TransDataConfig&, ASCENDSIM_OUT)

#define ASCENDSIM_TOPK_RANGE ascendsim::Call<Range>("adv.sizes:of_topk", mode == TopKMode::TOPK_NSMALL ? inner * outter : inner)
ASCENDSIM_RANGE(TopK, ASCENDSIM_TOPK_RANGE, ASCENDSIM_PLATFORM, int32_t inner, int32_t outter, bool, bool, TopKMode mode, bool, uint32_t, ASCENDSIM_OUT)
ASCENDSIM_RANGE(TopK, ASCENDSIM_TOPK_RANGE, int32_t inner, int32_t outter, int32_t, bool, bool, TopKMode mode, bool, ge::DataType, const TopKConfig&, ASCENDSIM_OUT)
ASCENDSIM_RANGE(Sort, ascendsim::Call<Range>("adv.sizes:of_topk", Columns(shape)), ASCENDSIM_SHAPE shape, ge::DataType, ge::DataType, bool, const SortConfig&, ASCENDSIM_OUT)
    // clang-format on

    inline uint32_t GetSortTmpSize(ASCENDSIM_PLATFORM, uint32_t count, uint32_t size) {
    return ascendsim::Call<uint32_t>(".work_sizes:ask", "of_sort", count, size);
}

inline uint32_t GetConcatTmpSize(ASCENDSIM_PLATFORM, uint32_t count, uint32_t size) {
    return ascendsim::Call<uint32_t>(".work_sizes:ask", "of_concat", count, size);
}

}  // namespace AscendC

#include "ascendsim/adv_tiling_shapes.h"
