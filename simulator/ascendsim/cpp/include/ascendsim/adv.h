// The high-level calls whose declarations are not generated, and their constants.
#pragma once

#include "ascendsim/adv_structs.h"
#include "ascendsim/declarations.h"
#include "ascendsim/layout.h"

namespace ascendsim {

template <typename T>
ASCENDSIM_INLINE TensorShape ShapeOf(const AscendC::LocalTensor<T>& tensor) {
    if (!tensor.shape_) return {tensor.GetSize()};
    const AscendC::ShapeInfo info = tensor.GetShapeInfo();
    const uint32_t columns = info.shapeDim ? info.shape[info.shapeDim - 1] : 0;
    return {tensor.GetSize(), columns ? uint32_t(GetShapeSize(info)) / columns : 0, columns,
            info.originalShapeDim ? info.originalShape[info.originalShapeDim - 1] : 0};
}

template <typename T>
inline constexpr bool kIsTensor = false;
template <typename T>
inline constexpr bool kIsTensor<AscendC::LocalTensor<T>> = true;

template <size_t n>
ASCENDSIM_INLINE auto Sizes(const uint32_t* sizes) {
    if constexpr (n == 1) {
        return Tuple(sizes[0]);
    } else {
        return Tuple(sizes[0], sizes[1]);
    }
}

}  // namespace ascendsim

namespace AscendC {

inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;
inline constexpr CumSumConfig defaultCumSumConfig{true, false, true};
inline constexpr LayerNormConfig LNCFG_NORM;
inline constexpr NormalizeConfig NLCFG_NORM, NLCFG_NOBETA{ReducePattern::AR, -1, true, false},
    NLCFG_NOGAMMA{ReducePattern::AR, -1, false, true},
    NLCFG_NOOPT{ReducePattern::AR, -1, true, true};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;

constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shape, uint32_t,
                                                 uint32_t statisticSize, uint32_t, bool = false,
                                                 bool = false, bool = false, bool = false) {
    SoftMaxTiling tiling;
    ascendsim::DescribeSoftmax(tiling, shape.srcM, shape.srcK, statisticSize);
    return tiling;
}

namespace Pattern::Reduce {
template <ReducePattern which, uint32_t axes>
struct Axes {
    static constexpr ReducePattern kPattern = which;
    static constexpr uint32_t kAxes = axes;
};
struct AR : Axes<ReducePattern::AR, 2> {};
struct RA : Axes<ReducePattern::RA, 2> {};
struct R : Axes<ReducePattern::R, 1> {};
}  // namespace Pattern::Reduce

// Most calls exist with a work space and without. `Define` gets the macros that give its parameter
// and its argument.
#define ASCENDSIM_WORK() const LocalTensor<uint8_t>&work,
#define ASCENDSIM_NO_WORK()
#define ASCENDSIM_BOTH(Define, ...)                             \
    Define(ASCENDSIM_WORK, ascendsim::IfSet(work), __VA_ARGS__) \
        Define(ASCENDSIM_NO_WORK, nullptr, __VA_ARGS__)

// clang-format off
#define ASCENDSIM_REDUCE(WORK, work, Name, name)                                                    \
    template <typename T, typename Axes, bool isReuseSource = false>                                \
    ASCENDSIM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, WORK()         \
                               const uint32_t shape[], bool srcInnerPad) {                          \
        ascendsim::Call("adv.reductions:" name, dst, src, work,                                     \
                        ascendsim::Sizes<Axes::kAxes>(shape), srcInnerPad, Axes::kPattern,          \
                        isReuseSource);                                                             \
    }
ASCENDSIM_BOTH(ASCENDSIM_REDUCE, ReduceSum, "reduce_sum")
ASCENDSIM_BOTH(ASCENDSIM_REDUCE, ReduceMean, "reduce_mean")
ASCENDSIM_BOTH(ASCENDSIM_REDUCE, ReduceMax, "reduce_max")
ASCENDSIM_BOTH(ASCENDSIM_REDUCE, ReduceMin, "reduce_min")
ASCENDSIM_BOTH(ASCENDSIM_REDUCE, ReduceProd, "reduce_prod")
ASCENDSIM_BOTH(ASCENDSIM_REDUCE, ReduceAny, "reduce_any")
ASCENDSIM_BOTH(ASCENDSIM_REDUCE, ReduceAll, "reduce_all")

#define ASCENDSIM_BROADCAST(WORK, work, Name)                                                       \
    template <typename T, int32_t dim, int32_t axis, bool isReuseSource = false>                    \
    ASCENDSIM_INLINE void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                \
                               const uint32_t dstShape[], const uint32_t srcShape[], WORK()         \
                               int = 0) {                                                           \
        ascendsim::Call("adv.fills:broadcast", dst, src, ascendsim::Sizes<dim>(dstShape),           \
                        ascendsim::Sizes<dim>(srcShape), work);                                     \
    }
ASCENDSIM_BOTH(ASCENDSIM_BROADCAST, Broadcast)
ASCENDSIM_BOTH(ASCENDSIM_BROADCAST, BroadCast)

// An offset is a tensor or a number, and the counts default to the tensors' sizes.
#define ASCENDSIM_QUANT(WORK, work, Offset, ...)                                                    \
    template <typename T, bool isReuseSource = false,                                               \
              const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>                           \
    ASCENDSIM_INLINE void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,    \
                                      WORK() const LocalTensor<T>& scale, Offset offset,            \
                                      uint32_t scaleCount, __VA_ARGS__) {                           \
        ascendsim::Call("adv.quantization:quant_channels", dst, src, work, scale, offset,           \
                        scaleCount, count, config);                                                 \
    }                                                                                               \
    template <typename T, bool isReuseSource = false,                                               \
              const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG>                           \
    ASCENDSIM_INLINE void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,    \
                                      WORK() const LocalTensor<T>& scale, Offset offset) {          \
        ascendsim::Call("adv.quantization:quant_channels", dst, src, work, scale, offset,           \
                        scale.GetSize(), src.GetSize(), config);                                    \
    }
ASCENDSIM_BOTH(ASCENDSIM_QUANT, ascendsim::Exactly<T>, uint32_t count)
ASCENDSIM_BOTH(ASCENDSIM_QUANT, const LocalTensor<T>&, uint32_t offsetCount, uint32_t count)

// The older forms, for one row.
#define ASCENDSIM_DEQUANT(WORK, work, unused)                                                       \
    template <typename T, typename U, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>      \
    ASCENDSIM_INLINE void AscendDequant(const LocalTensor<T>& dst, const LocalTensor<int32_t>& src, \
                                        const LocalTensor<U>& scale, WORK() uint32_t count = 0) {   \
        const DequantParams params{1, src.GetSize(), count ? count : scale.GetSize()};              \
        ascendsim::Call("adv.quantization:dequant", dst, src, scale, work, params, mode);           \
    }
ASCENDSIM_BOTH(ASCENDSIM_DEQUANT, 0)

#define ASCENDSIM_CUMSUM(WORK, work, unused)                                                        \
    template <typename T, const CumSumConfig& config = defaultCumSumConfig>                         \
    ASCENDSIM_INLINE void CumSum(const LocalTensor<T>& dst, const LocalTensor<T>& lastRow,          \
                                 const LocalTensor<T>& src, WORK() const CumSumInfo& info) {        \
        ascendsim::Call("adv.reductions:cumsum", dst, ascendsim::IfSet(lastRow), src, work,      \
                        info, config);                                                              \
    }
ASCENDSIM_BOTH(ASCENDSIM_CUMSUM, 0)

#define ASCENDSIM_TOPK(WORK, work, unused)                                                          \
    template <typename T, bool isInitIndex = false, bool isHasFinish = false,                       \
              bool isReuseSrc = false, TopKMode mode = TopKMode::TOPK_NORMAL,                       \
              const TopKConfig& config = defaultTopKConfig>                                         \
    ASCENDSIM_INLINE void TopK(const LocalTensor<T>& values, const LocalTensor<int32_t>& indices,   \
                               const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndex,     \
                               const LocalTensor<bool>& finish, WORK() int32_t k,                   \
                               const TopkTiling& tiling, const TopKInfo& info,                      \
                               bool isLargest = true) {                                             \
        if (config.order != TopKOrder::UNSET) isLargest = config.order == TopKOrder::LARGEST;       \
        ascendsim::Call("adv.topk:topk", values, indices, src, ascendsim::IfSet(srcIndex), \
                        ascendsim::IfSet(finish), work, k, tiling, info, isLargest,           \
                        isInitIndex, isHasFinish, mode);                                            \
    }
ASCENDSIM_BOTH(ASCENDSIM_TOPK, 0)

template <typename SrcLayout, typename DstLayout>
struct TransDataParams {
    SrcLayout srcLayout;
    DstLayout dstLayout;
};

#define ASCENDSIM_TRANS_DATA(WORK, work, unused)                                                    \
    template <const TransDataConfig& config, typename T, typename U, typename S>                    \
    ASCENDSIM_INLINE void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src, WORK()    \
                                    const TransDataParams<U, S>& params) {                          \
        const auto layouts = std::tie(params.srcLayout, params.dstLayout);                          \
        const auto shape = std::get<config.srcFormat != DataFormat::NCDHW>(layouts).GetShape();     \
        const ascendsim::Tuple ncdhw(Std::get<0>(shape), Std::get<1>(shape), Std::get<2>(shape),    \
                                     Std::get<3>(shape), Std::get<4>(shape));                       \
        ascendsim::Call("adv.transposes:trans_data", dst, src, work, ncdhw, config.srcFormat,       \
                        config.dstFormat);                                                          \
    }
ASCENDSIM_BOTH(ASCENDSIM_TRANS_DATA, 0)

#define ASCENDSIM_WITH_SCALAR(Name)                                                                 \
    template <const LogicalAndsConfig& config = DEFAULT_LOGICAL_ANDS_CONFIG, typename T,            \
              typename U, typename V>                                                               \
    ASCENDSIM_INLINE void Name##s(const LocalTensor<T>& dst, const U& a, const V& b,                \
                                  uint32_t count) {                                                 \
        if constexpr (!ascendsim::kIsTensor<U> || !ascendsim::kIsTensor<V>) Name(dst, a, b, count); \
        else if constexpr (config.scalarIndex) Name(dst, a, b.GetValue(0), count);                  \
        else Name(dst, a.GetValue(0), b, count);                                                    \
    }
ASCENDSIM_WITH_SCALAR(LogicalAnd)
ASCENDSIM_WITH_SCALAR(LogicalOr)

#define ASCENDSIM_RADIX_SORT(WORK, work, Template, ...)                                             \
    template <Template() bool isReuseSource = false, const SortConfig& = DEFAULT_SORT_CONFIG>       \
    ASCENDSIM_INLINE void Sort(const LocalTensor<T>&, __VA_ARGS__, WORK() uint32_t) {               \
        ascendsim::Refuse("Sort with a SortConfig");                                                \
    }
#define ASCENDSIM_T() typename T,
#define ASCENDSIM_T_U() typename T, typename U,
ASCENDSIM_BOTH(ASCENDSIM_RADIX_SORT, ASCENDSIM_T, const LocalTensor<T>&)
ASCENDSIM_BOTH(ASCENDSIM_RADIX_SORT, ASCENDSIM_T, const LocalTensor<uint32_t>&, const LocalTensor<T>&)
ASCENDSIM_BOTH(ASCENDSIM_RADIX_SORT, ASCENDSIM_T_U, const LocalTensor<U>&, const LocalTensor<T>&, const LocalTensor<U>&)
// clang-format on

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];
struct PhiloxRandomParams {
    uint32_t stride, row, column;
};

template <uint16_t rounds = 7, typename T, typename Size = PhiloxRandomParams>
ASCENDSIM_INLINE void PhiloxRandom(const LocalTensor<T>&, const PhiloxKey&, const PhiloxCounter&,
                                   const Size&) {
    ascendsim::Refuse("PhiloxRandom");
}

template <typename T>
ASCENDSIM_INLINE void Concat(LocalTensor<T>& dst, const LocalTensor<T>& src,
                             const LocalTensor<T>& work, int32_t repeatTime) {
    dst = ascendsim::Call<bool>("adv.topk:concat", src, ascendsim::IfSet(work), repeatTime) ? work
                                                                                            : src;
}

// The UB that TPipe has not handed out, which the high-level calls use too.
template <typename T, TPosition position>
ASCENDSIM_INLINE bool PopStackBuffer(LocalTensor<T>& tensor) {
    const auto free = ascendsim::Call<ascendsim::Words<2>>("vector.scratch:free_ub");
    tensor.SetAddr({uint32_t(free[1]), uint32_t(free[0]), nullptr, static_cast<uint8_t>(position)});
    return true;
}

struct BroadcastTiling {
    uint32_t rank = 0;
};

template <typename T, int constRank = -1, uint32_t* = nullptr, uint32_t* = nullptr>
ASCENDSIM_INLINE void GetBroadcastTilingInfo(uint32_t rank, const uint32_t*, const uint32_t*, bool,
                                             BroadcastTiling& tiling) {
    tiling.rank = rank;
}

template <typename T, int constRank = -1, uint32_t* = nullptr, uint32_t* = nullptr, bool = false>
ASCENDSIM_INLINE void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                                const uint32_t* dstShape, const uint32_t* srcShape,
                                BroadcastTiling* tiling) {
    ascendsim::Call("adv.fills:broadcast", dst, src, ascendsim::Span(dstShape, tiling->rank),
                    ascendsim::Span(srcShape, tiling->rank), nullptr);
}

}  // namespace AscendC
