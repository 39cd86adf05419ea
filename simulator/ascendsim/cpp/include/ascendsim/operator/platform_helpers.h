// The chip's properties, as `Ops::Base` offers them to a tiling function.
#pragma once

#include "ascendsim/operator/arithmetic.h"
#include "ascendsim/operator/log.h"

namespace Ops::Base {

inline platform_ascendc::PlatformAscendC CurrentChip() {
    return platform_ascendc::PlatformAscendC(&fe::PlatFormInfos::Current());
}

inline uint32_t GetAivCoreNum(const void*) { return CurrentChip().GetCoreNumAiv(); }
inline uint32_t GetAicCoreNum(const void*) { return CurrentChip().GetCoreNumAic(); }
inline uint32_t GetWorkspaceSize(const void*) { return CurrentChip().GetLibApiWorkSpaceSize(); }
inline uint32_t GetUbSize(const void*) {
    uint64_t size = 0;
    CurrentChip().GetCoreMemSize(platform_ascendc::CoreMemType::UB, size);
    return size;
}

// Only tiling functions for the Ascend 950 ask for these.
inline uint32_t GetCacheLineSize(const void*) { return 256; }
inline uint32_t GetSectorCacheLineSize(const void*) { return 128; }
inline uint32_t GetNddmaDcacheSize(const void*) { return 8 * 1024; }
inline uint32_t GetSimtMaxThreadNum(const void*) { return 2048; }
inline uint32_t GetSimtMaxDCacheSize(const void*) { return 128 * 1024; }

}  // namespace Ops::Base
