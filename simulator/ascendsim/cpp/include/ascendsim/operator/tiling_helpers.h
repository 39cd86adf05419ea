// Small helpers of tiling functions, in `Ops::Base`.
#pragma once

#include "ascendsim/operator/platform_helpers.h"
#include "ascendsim/operator/registry.h"

namespace Ops::Base {

// Whether vector kernels are written in registers.
inline bool IsRegbaseSocVersion(const gert::ExtendedKernelContext*) {
    return CurrentChip().GetCurNpuArch() == NpuArch::DAV_3510;
}

inline const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one_element = {1};
    return shape.IsScalar() ? one_element : shape;
}

}  // namespace Ops::Base
