// The 16-bit floats of host code: classes that hold the bits in `val`, and compute as float does.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

namespace ascendsim {

template <typename Native>
struct HostFloat {
    HostFloat() = default;

    // A half saturates, so that a number such as RAND_MAX stays finite.
    template <typename T, typename = decltype(static_cast<float>(std::declval<T>()))>
    HostFloat(T number) {
        float wide = static_cast<float>(number);
        if (std::is_same_v<Native, _Float16> && __builtin_isfinite(wide))
            wide = std::clamp(wide, -65504.0f, 65504.0f);
        val = __builtin_bit_cast(uint16_t, static_cast<Native>(wide));
    }

    operator float() const { return __builtin_bit_cast(Native, val); }
    float toFloat() const { return *this; }

    HostFloat& operator+=(float other) { return *this = toFloat() + other; }
    HostFloat& operator-=(float other) { return *this = toFloat() - other; }
    HostFloat& operator*=(float other) { return *this = toFloat() * other; }
    HostFloat& operator/=(float other) { return *this = toFloat() / other; }

    uint16_t val = 0;
};

#define ASCENDSIM_ROUNDED(sign)                                                 \
    template <typename Native>                                                  \
    HostFloat<Native> operator sign(HostFloat<Native> a, HostFloat<Native> b) { \
        return a.toFloat() sign b.toFloat();                                    \
    }

ASCENDSIM_ROUNDED(+)
ASCENDSIM_ROUNDED(-)
ASCENDSIM_ROUNDED(*)
ASCENDSIM_ROUNDED(/)
#undef ASCENDSIM_ROUNDED

}  // namespace ascendsim
