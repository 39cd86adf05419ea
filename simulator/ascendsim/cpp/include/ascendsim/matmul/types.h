// The template arguments of a Matmul object: operands, static tiling, callbacks and policies.
#pragma once

#include "config.h"
#include "kernel_operator.h"

namespace AscendC {

template <TPosition position, CubeFormat form, typename Element, bool transposed = false,
          LayoutMode batchLayout = LayoutMode::NONE, bool shared = false,
          TPosition source = TPosition::GM>
struct MatmulType {
    using T = Element;
    static constexpr TPosition pos = position, srcPos = source;
    static constexpr CubeFormat format = form;
    static constexpr LayoutMode layout = batchLayout;
    static constexpr bool isTrans = transposed, ibShare = shared;
    static constexpr const char* kNotModelled = nullptr;
};

template <TPosition position, TPosition indices, CubeFormat form, typename Element,
          bool transposed = false, LayoutMode batchLayout = LayoutMode::NONE, bool shared = false>
struct SparseMatmulType : MatmulType<position, form, Element, transposed, batchLayout, shared> {
    static constexpr TPosition indexPosition = indices;
    static constexpr const char* kNotModelled = "SparseMatmulType";
};

template <TPosition position, TPosition scales, CubeFormat form, typename Element,
          bool transposed = false, auto... more>
struct MatmulTypeWithScale : MatmulType<position, form, Element, transposed> {
    static constexpr TPosition scalePosition = scales;
    static constexpr const char* kNotModelled = "MatmulTypeWithScale";
};

// The type of the accumulator.
template <typename T>
struct GetMmDstType {
    using Type =
        std::conditional_t<std::is_same_v<T, int8_t> || std::is_same_v<T, int4b_t>, int32_t, float>;
};

template <typename T>
using GetDstType = GetMmDstType<T>;

struct DataCopyOutParams {
    uint8_t quantMode = 0;
    uint16_t cBurstNum = 0, burstLen = 0, srcStride = 0;
    uint32_t dstStride = 0;
    uint16_t oriNSize = 0;
    bool enUnitFlag = false;
    uint64_t quantScalar = 0;
    int curM = 0, curN = 0;
    uint64_t cbufWorkspaceAddr = 0;
};

template <auto copyOut = nullptr, auto copyA = nullptr, auto copyB = nullptr>
struct MatmulCallBackFunc {
    static constexpr auto DataCopyOutPtr = copyOut;
    static constexpr auto CopyA1Ptr = copyA;
    static constexpr auto CopyB1Ptr = copyB;
};

namespace Impl {

constexpr int32_t QUEUE_DEPTH = 1, DB_OFF = 1, DB_ON = 2;
constexpr int32_t L1_SIZE = TOTAL_L1_SIZE;

namespace Detail {

// clang-format off
template <const auto& config, typename... Types> struct MatmulPolicy {};
template <const auto& config, typename... Types> struct TrianUpperMatmulPolicy {};
template <const auto& config, typename... Types> struct TrianLowerMatmulPolicy {};
template <const auto& config, typename... Types> struct NBuffer33MatmulPolicy {};
template <const auto& config, typename... Types> struct MatmulWithScalePolicy {};
template <const auto& config, typename... Types> struct SplitMMatmulPolicy {};
template <const auto& config, typename... Types> struct SplitNMatmulPolicy {};
// clang-format on

}  // namespace Detail
}  // namespace Impl

constexpr MatmulConfig ToMatmulConfig(const MatmulConfig& config) { return config; }
constexpr MatmulConfig ToMatmulConfig(const MatmulApiStaticTiling& tiling) { return tiling.cfg; }

// Programs read and change the result while they are compiled, so Python cannot give it. It plans
// L1 as `fill_tiling` of api/tiling/search.py does: two tiles of each operand, as long as fit.
template <typename A, typename B, typename C, typename Bias>
constexpr MatmulApiStaticTiling GetMatmulApiTiling(const MatmulConfig& config,
                                                   int32_t l1Size = Impl::L1_SIZE) {
    MatmulApiStaticTiling tiling;
    tiling.cfg = config;
    if (!config.basicM || !config.basicN || !config.basicK) return tiling;
    const int32_t bytesA = config.basicM * config.basicK * ascendsim::kBits<typename A::T> / 8;
    const int32_t bytesB = config.basicN * config.basicK * ascendsim::kBits<typename B::T> / 8;
    tiling.baseM = config.basicM;
    tiling.baseN = config.basicN;
    tiling.baseK = config.basicK;
    tiling.dbL0A = 2 * bytesA <= TOTAL_L0A_SIZE ? 2 : 1;
    tiling.dbL0B = 2 * bytesB <= TOTAL_L0B_SIZE ? 2 : 1;
    tiling.isBias = config.enableSetBias;
    if (!config.singleCoreM || !config.singleCoreN || !config.singleCoreK) return tiling;

    tiling.M = tiling.singleCoreM = config.singleCoreM;
    tiling.N = tiling.singleCoreN = config.singleCoreN;
    tiling.Ka = tiling.Kb = tiling.singleCoreK = config.singleCoreK;
    tiling.stepM = tiling.stepN = tiling.dbL0C = 1;
    tiling.iterateOrder = config.iterateOrder == IterateOrder::ORDER_N;

    const bool isQuantised = sizeof(typename C::T) < (ascendsim::kIsFloat<typename A::T> ? 2 : 4);
    const int32_t room = l1Size - tiling.baseN * (tiling.isBias * sizeof(typename Bias::T) +
                                                  isQuantised * sizeof(uint64_t));
    const int32_t buffers = 2 * (bytesA + bytesB) <= room ? 2 : 1;
    const int32_t stepsOfK = (tiling.singleCoreK + tiling.baseK - 1) / tiling.baseK;
    auto longest = [=](int32_t bytes) {
        int32_t steps = 1;
        while (steps < stepsOfK && 2 * steps * bytes <= 128 * 1024) steps *= 2;
        return steps;
    };
    int32_t a = longest(bytesA), b = longest(bytesB);
    while (a * b > 1 && buffers * (a * bytesA + b * bytesB) > room) (a >= b ? a : b) /= 2;
    tiling.stepKa = std::min(a, stepsOfK);
    tiling.stepKb = std::min(b, stepsOfK);
    tiling.depthA1 = buffers * tiling.stepKa;
    tiling.depthB1 = buffers * tiling.stepKb;
    return tiling;
}

}  // namespace AscendC

namespace matmul = AscendC;
