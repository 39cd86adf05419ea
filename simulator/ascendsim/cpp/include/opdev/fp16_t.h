// The host's half.
#pragma once

#include "ascendsim/host_float.h"

namespace op {

using fp16_t = ascendsim::HostFloat<_Float16>;

}  // namespace op
