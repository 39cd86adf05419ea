// The tilings that host code passes to kernels, as plain structs.
#pragma once

#include <cstdint>

#include "ascendsim/adv_structs.h"

// clang-format off
#define ASCENDSIM_CUBE_TILING_FIELDS(X)                                                          \
    X(usedCoreNum) X(M) X(N) X(Ka) X(Kb) X(singleCoreM) X(singleCoreN) X(singleCoreK)            \
    X(baseM) X(baseN) X(baseK) X(depthA1) X(depthB1) X(stepM) X(stepN)                           \
    X(isBias) X(transLength) X(iterateOrder)                                                     \
    X(shareMode) X(shareL1Size) X(shareL0CSize) X(shareUbSize)                                   \
    X(batchM) X(batchN) X(singleBatchM) X(singleBatchN)                                          \
    X(stepKa) X(stepKb) X(depthAL1CacheUB) X(depthBL1CacheUB) X(dbL0A) X(dbL0B) X(dbL0C)         \
    X(ALayoutInfoB) X(ALayoutInfoS) X(ALayoutInfoN) X(ALayoutInfoG) X(ALayoutInfoD)              \
    X(BLayoutInfoB) X(BLayoutInfoS) X(BLayoutInfoN) X(BLayoutInfoG) X(BLayoutInfoD)              \
    X(CLayoutInfoB) X(CLayoutInfoS1) X(CLayoutInfoN) X(CLayoutInfoG) X(CLayoutInfoS2)            \
    X(BatchNum) X(mxTypePara)
// clang-format on

namespace AscendC::tiling {

struct alignas(8) TCubeTiling {
#define ASCENDSIM_FIELD(name) int32_t name = 0;
    ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_FIELD)
#undef ASCENDSIM_FIELD
};

}  // namespace AscendC::tiling

using AscendC::tiling::TCubeTiling;

namespace ascendsim {

// Python finds each field by its name.
#define ASCENDSIM_FIELD(name) #name " "
inline constexpr const char* kCubeTilingFields = ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_FIELD);
#undef ASCENDSIM_FIELD

}  // namespace ascendsim
