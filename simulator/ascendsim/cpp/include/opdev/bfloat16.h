// The host's bfloat16.
#pragma once

#include "ascendsim/host_float.h"

namespace op {

using bfloat16 = ascendsim::HostFloat<__bf16>;

}  // namespace op
