// The tiling functions of the high-level calls. Part of adv_tiling.h.
#pragma once

namespace AscendC {

template <typename Tiling>
void SoftMaxTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t, Tiling& tiling,
                       bool = false) {
    ascendsim::DescribeSoftmax(tiling, ascendsim::work::Rows(shape),
                               ascendsim::work::Columns(shape), size);
}

inline void LogSoftMaxTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t work,
                                 tiling::LogSoftMaxTiling& tiling) {
    SoftMaxTilingFunc(shape, size, work, tiling);
}

inline void SoftMaxFlashTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t work,
                                   tiling::SoftMaxTiling& tiling, bool = false) {
    SoftMaxTilingFunc(shape, size, work, tiling);
}

inline void SoftMaxGradTilingFunc(const ge::Shape& shape, uint32_t size, uint32_t work,
                                  tiling::SoftMaxTiling& tiling, bool = false) {
    SoftMaxTilingFunc(shape, size, work, tiling);
}

inline void SoftMaxFlashV2TilingFunc(const ge::Shape& shape, uint32_t, uint32_t size, uint32_t work,
                                     tiling::SoftMaxTiling& tiling, bool, bool = false,
                                     bool = false) {
    SoftMaxTilingFunc(shape, size, work, tiling);
}

inline void SoftMaxFlashV3TilingFunc(const ge::Shape& shape, uint32_t, uint32_t size, uint32_t work,
                                     tiling::SoftMaxTiling& tiling, bool, bool = false) {
    SoftMaxTilingFunc(shape, size, work, tiling);
}

// As the manual defines it. Here such a shape is no faster than another.
inline bool IsBasicBlockInSoftMax(const tiling::SoftMaxTiling& tiling, uint32_t size = 2) {
    return tiling.srcM % 8 == 0 && tiling.srcK % 64 == 0 && tiling.srcK * size >= 256 &&
           tiling.srcK < 2048;
}

inline bool GetRmsNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t,
                                 uint32_t, tiling::RmsNormTiling& tiling, bool = false) {
    ascendsim::work::DescribeBsh(tiling, shape, original.GetDim(2));
    tiling.reciprocalOfHLength = 1.0f / tiling.originalHLength;
    return true;
}

inline bool GetDeepNormTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t,
                                  uint32_t, bool, bool, tiling::DeepNormTiling& tiling) {
    return ascendsim::work::DescribeBsh(tiling, shape, original.GetDim(2));
}

inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool,
                                     tiling::LayerNormTiling& tiling) {
    ascendsim::work::DescribeBsh(tiling, shape, shape.GetDim(3));
}

inline void GetLayerNormNDTillingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool,
                                      tiling::LayerNormTiling& tiling) {
    ascendsim::work::DescribeBsh(tiling, shape, shape.GetDim(3));
}

inline void GetLayerNormGradNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool,
                                         tiling::LayerNormGradTiling& tiling) {
    ascendsim::work::DescribeBsh(tiling, shape, shape.GetDim(3));
}

inline void GetLayerNormGradBetaNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool,
                                             tiling::LayerNormGradBetaTiling& tiling) {
    ascendsim::work::DescribeBsh(tiling, shape, shape.GetDim(3));
}

inline void GetLayerNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool, bool,
                                     tiling::LayerNormSeparateTiling& tiling) {
    tiling = {ascendsim::work::Rows(shape), ascendsim::work::Columns(shape)};
}

inline bool GetBatchNormNDTilingInfo(const ge::Shape& shape, const ge::Shape& original, uint32_t,
                                     uint32_t, bool, tiling::BatchNormTiling& tiling,
                                     bool = false) {
    tiling = {uint32_t(original.GetDim(0)), uint32_t(shape.GetDim(1) * shape.GetDim(2))};
    return true;
}

inline void GetGroupNormNDTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, bool,
                                     uint32_t groups, tiling::GroupNormTiling& tiling) {
    const uint32_t channels = shape.GetDim(1), plane = shape.GetDim(2) * shape.GetDim(3);
    tiling = {uint32_t(shape.GetDim(0)), channels, plane, groups, groups ? channels / groups : 0};
}

inline void PadTilingFunc(const ge::Shape& shape, const ge::Shape& original, uint32_t, uint32_t,
                          tiling::PadTiling& tiling) {
    using namespace ascendsim::work;
    tiling = {Rows(shape), Columns(shape), Columns(original)};
}

inline void UnPadTilingFunc(const ge::Shape& shape, uint32_t, uint32_t,
                            tiling::UnPadTiling& tiling) {
    tiling = {ascendsim::work::Rows(shape), ascendsim::work::Columns(shape)};
}

inline void GetTransposeTilingInfo(const ge::Shape& shape, uint32_t, uint32_t, uint32_t,
                                   tiling::ConfusionTransposeTiling& tiling) {
    tiling = {uint32_t(shape.GetDim(0)), uint32_t(shape.GetDim(1)), uint32_t(shape.GetDim(2)),
              uint32_t(shape.GetDim(3))};
}

inline constexpr auto& GetConfusionTransposeTilingInfo = GetTransposeTilingInfo;

inline void GetConfusionTransposeOnlyTilingInfo(const ge::Shape& shape, uint32_t, uint32_t,
                                                tiling::ConfusionTransposeTiling& tiling) {
    GetTransposeTilingInfo(shape, 0, 0, 0, tiling);
}

// TopK takes its shape from TopKInfo.
inline bool TopKTilingFunc(const platform_ascendc::PlatformAscendC&, int32_t, int32_t, int32_t,
                           uint32_t, bool, TopKMode, bool, tiling::TopkTiling& tiling) {
    tiling = {};
    return true;
}

}  // namespace AscendC
