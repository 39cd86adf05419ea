// ATVOSS is not modelled. Projects that use it on the Ascend 950 name these types on every chip.
#pragma once

#include "ascendsim/operator/platform_helpers.h"
#include "ascendsim/operator/shape_helpers.h"

namespace Ops::Base {

struct EleBaseTilingData {};
struct EleBaseTilingDataV2 {};

}  // namespace Ops::Base
