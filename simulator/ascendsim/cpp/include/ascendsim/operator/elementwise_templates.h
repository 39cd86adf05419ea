// ATVOSS is not modelled. Projects that use it on the Ascend 950 name these types on every chip,
// and others include its tiling headers only for what those bring along.
#pragma once

#include "ascendsim/operator/platform_helpers.h"
#include "ascendsim/operator/shape_helpers.h"
#include "ascendsim/operator/tiling_helpers.h"

namespace Ops::Base {

struct EleBaseTilingData {};
struct EleBaseTilingDataV2 {};

struct BroadcastCompileInfo {
    bool isAscendC = false;
    uint64_t coreNum = 0, ubSize = 0;
};

}  // namespace Ops::Base
