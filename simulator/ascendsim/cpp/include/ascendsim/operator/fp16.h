// A float16 value in host code.
#pragma once

#include <cstdint>

namespace Ops::Base {

// An integer is a bit pattern only where it is a uint16_t.
struct fp16_t {
    fp16_t() = default;
    fp16_t(uint16_t bits) : val(bits) {}
    template <typename T>
    fp16_t(T number) : val(__builtin_bit_cast(uint16_t, static_cast<_Float16>(number))) {}
    float toFloat() const { return __builtin_bit_cast(_Float16, val); }
    operator float() const { return toFloat(); }

    uint16_t val = 0;
};

}  // namespace Ops::Base
