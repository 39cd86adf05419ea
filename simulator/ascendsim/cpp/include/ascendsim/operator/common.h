// What nearly all host code includes. It is precompiled, and comes before every file of op_host.
#pragma once

#include <fstream>
#include <iomanip>
#include <iostream>
#include <mutex>

#include "ascendsim/operator/definition.h"
#include "ascendsim/operator/tiling_data.h"

// The vendor's tiling headers have these constants of the kernel's language too.
namespace AscendC {
constexpr int32_t BLOCK_CUBE = 16;
constexpr uint16_t ONE_BLK_SIZE = 32;
}  // namespace AscendC
