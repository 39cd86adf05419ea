// Small helpers of tiling functions, in `Ops::Base`.
//
// They are templates so that a checkout's own functions of these names win, where both are seen.
#pragma once

#include "ascendsim/operator/platform_helpers.h"
#include "ascendsim/operator/registry.h"

namespace Ops::Base {

// Whether vector kernels are written in registers.
template <typename = void>
bool IsRegbaseSocVersion(const gert::ExtendedKernelContext*) {
    return CurrentChip().GetCurNpuArch() == NpuArch::DAV_3510;
}

template <typename = void>
const gert::Shape& EnsureNotScalar(const gert::Shape& shape) {
    static const gert::Shape one_element = {1};
    return shape.IsScalar() ? one_element : shape;
}

}  // namespace Ops::Base
