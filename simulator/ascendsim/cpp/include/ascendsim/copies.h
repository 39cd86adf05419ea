// The copies that are not generated: they take arrays, or deduce a type from a number.
#pragma once

#include "ascendsim/declarations.h"

namespace ascendsim {

template <typename T>
ASCENDSIM_INLINE void CopySlices(const AnyTensor<T>& dst, const AnyTensor<T>& src,
                                 const AscendC::SliceInfo dstSlices[],
                                 const AscendC::SliceInfo srcSlices[], uint32_t dimValue) {
    const AscendC::ShapeInfo to = dst.GetShapeInfo(), from = src.GetShapeInfo();
    const uint32_t dims = min(dimValue, AscendC::K_MAX_DIM);
    Call("copy.data_copy:in_slices", dst, src, Span(dstSlices, dims), Span(srcSlices, dims),
         dimValue, Span(to.shape, to.shapeDim), Span(from.shape, from.shapeDim));
}

}  // namespace ascendsim

namespace AscendC {

template <typename T>
ASCENDSIM_INLINE void DataCopy(const ascendsim::AnyTensor<T>& dst,
                               const ascendsim::AnyTensor<T>& src, const SliceInfo dstSliceInfo[],
                               const SliceInfo srcSliceInfo[], uint32_t dimValue = 1) {
    ascendsim::CopySlices(dst, src, dstSliceInfo, srcSliceInfo, dimValue);
}

// The type of the parameters is deduced, so that eight numbers in braces are always Nd2NzParams.
template <typename T, bool enableSmallC0 = false, typename Params,
          std::enable_if_t<std::is_same_v<Params, Dn2NzParams>, bool> = true>
ASCENDSIM_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                               const Params& intriParams) {
    ascendsim::Call("copy.data_copy:dn_to_nz", dst, src, intriParams, enableSmallC0);
}

template <typename T, TPosition pos = TPosition::MAX>
ASCENDSIM_INLINE void SetPadValue(T paddingValue) {
    ascendsim::Call("copy.data_copy_pad:set_pad_value", paddingValue, pos);
}

struct NdDmaConfig {
    static constexpr uint16_t unsetPad = 0xffff;
    bool isNearestValueMode = false;
    uint16_t loopLpSize = unsetPad;  // if it is set, the padding of every dimension
    uint16_t loopRpSize = unsetPad;
    bool ascOptimize = false;
};

template <uint8_t dim>
struct NdDmaLoopInfo {
    uint64_t loopSrcStride[dim] = {};
    uint32_t loopDstStride[dim] = {};
    uint32_t loopSize[dim] = {};
    uint8_t loopLpSize[dim] = {};
    uint8_t loopRpSize[dim] = {};
};

template <typename T, uint8_t dim>
struct NdDmaParams {
    NdDmaLoopInfo<dim> loopInfo;
    T constantValue;
};

using MultiCopyConfig = NdDmaConfig;
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <typename T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

inline constexpr NdDmaConfig kDefaultNdDmaConfig, kDefaultMultiCopyConfig;

template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
ASCENDSIM_INLINE void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
                               const NdDmaParams<T, dim>& params) {
    using ascendsim::Span;
    const NdDmaLoopInfo<dim>& info = params.loopInfo;
    uint16_t left[dim], right[dim];
    for (int i = 0; i < dim; ++i) {
        left[i] = config.loopLpSize == config.unsetPad ? info.loopLpSize[i] : config.loopLpSize;
        right[i] = config.loopRpSize == config.unsetPad ? info.loopRpSize[i] : config.loopRpSize;
    }
    ascendsim::Call("copy.data_copy:in_dimensions", dst, src, Span(info.loopSize, dim),
                    Span(info.loopSrcStride, dim), Span(info.loopDstStride, dim), Span(left, dim),
                    Span(right, dim), params.constantValue, config.isNearestValueMode);
}

}  // namespace AscendC
