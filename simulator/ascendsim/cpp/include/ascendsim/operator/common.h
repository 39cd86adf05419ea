// What nearly all host code includes. It is precompiled, and comes before every file of op_host.
#pragma once

#include <fstream>
#include <iomanip>
#include <iostream>
#include <mutex>

#include "ascendsim/operator/definition.h"
#include "ascendsim/operator/tiling_data.h"

// Host code is written for GCC's library.
#ifdef _LIBCPP_VERSION
namespace std {
template <typename T>
constexpr T __gcd(T a, T b) {
    return gcd(a, b);
}
}  // namespace std
#endif

// The vendor's tiling headers have these constants of the kernel's language too.
namespace AscendC {
constexpr int32_t BLOCK_CUBE = 16;
constexpr uint16_t ONE_BLK_SIZE = 32;
}  // namespace AscendC
