// The rounding helpers of `Ops::Base`, for host code and for kernels.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace Ops::Base {

// Dividing by zero gives the dividend, and aligning to zero gives zero.
template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> FloorDiv(T value, T divisor) {
    return divisor ? value / divisor : value;
}

template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> CeilDiv(T value, T divisor) {
    const bool rounds_up = divisor && value % divisor && (value < 0) == (divisor < 0);
    return FloorDiv(value, divisor) + rounds_up;
}

template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> FloorAlign(T value, T unit) {
    return FloorDiv(value, unit) * unit;
}

template <typename T>
constexpr std::enable_if_t<std::is_integral_v<T>, T> CeilAlign(T value, T unit) {
    return CeilDiv(value, unit) * unit;
}

template <typename T>
std::enable_if_t<std::is_floating_point_v<T>, bool> IsFloatEqual(T left, T right) {
    return left == right || std::fabs(left - right) <= std::numeric_limits<T>::epsilon();
}

// The same on every chip that has them. Host code passes its context, and a kernel nothing.
constexpr uint32_t GetUbBlockSize(const void* = nullptr) { return 32; }
constexpr uint32_t GetVRegSize(const void* = nullptr) { return 256; }

}  // namespace Ops::Base
