// The 16-bit floats of `Ops::Base`.
#pragma once

#include "ascendsim/host_float.h"

namespace Ops::Base {

using fp16_t = ascendsim::HostFloat<_Float16>;
using bfloat16 = ascendsim::HostFloat<__bf16>;

}  // namespace Ops::Base
