// Arithmetic and conversions of the scalar unit.
#pragma once

#include "constants.h"
#include "std.h"

namespace AscendC {

constexpr uint32_t DivCeil(uint32_t value, uint32_t unit) {
    return Std::ceil_division(value, unit);
}
constexpr uint32_t ConstCeil(uint32_t value, uint32_t unit) { return DivCeil(value, unit); }
constexpr uint32_t Ceil(uint32_t value, uint32_t unit) { return DivCeil(value, unit); }
constexpr uint32_t AlignUp(uint32_t value, uint32_t unit) { return Std::ceil_align(value, unit); }
constexpr int32_t CeilDivision(int32_t value, int32_t unit) {
    return unit ? Std::ceil_division(value, unit) : 0;
}

inline float ToFloat(const bfloat16_t& value) { return value; }
inline bfloat16_t ToBfloat16(const float& value) { return static_cast<bfloat16_t>(value); }
inline float Cast(const bfloat16_t& value) { return ToFloat(value); }
inline bfloat16_t Cast(const float& value) { return ToBfloat16(value); }

template <typename T, typename U, RoundMode mode>
U ScalarCast(T value) {
    return ascendsim::Call<U>("system.scalars:scalar_cast", value, ascendsim::Type<U>{}, mode);
}

template <typename T, typename U, RoundMode mode>
U Cast(T value) {
    return ScalarCast<T, U, mode>(value);
}

// The same bits as another type, which may be wider or narrower.
template <typename T, typename U = uint64_t>
U GetScalarBitcodeValue(T value) {
    U bits{};
    __builtin_memcpy(&bits, &value, Std::min(sizeof(T), sizeof(U)));
    return bits;
}

// The multiplier and the shift that stand for a division: n / d is (n + high half of n * magic) >>
// shift.
template <typename T>
void GetUintDivMagicAndShift(T& magic, T& shift, T divisor) {
    using Wide = unsigned __int128;
    for (shift = 0; Wide{1} << shift < divisor;) ++shift;
    magic = (((Wide{1} << shift) - divisor) << 8 * sizeof(T)) / divisor + 1;
}

}  // namespace AscendC

namespace ascendsim {

// A float from the fields of its format, or the stand-in for an integer type.
template <typename T>
constexpr T FloatOr(T integer, bool negative, int exponent, uint32_t fraction_mask,
                    int fraction_shift = 0) {
    if constexpr (kIsFloat<T>) {
        using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
        constexpr int width = 8 * sizeof(T), fraction = std::is_same_v<T, half> ? 10 : width - 9;
        Bits exponent_bits = exponent & ((1 << (width - 1 - fraction)) - 1);
        Bits fraction_bits = fraction_shift ? 1 << (fraction - fraction_shift)
                                            : fraction_mask & ((1 << fraction) - 1);
        return __builtin_bit_cast(
            T, Bits(Bits(negative) << (width - 1) | exponent_bits << fraction | fraction_bits));
    } else {
        return integer;
    }
}

}  // namespace ascendsim

namespace AscendC {

// Each limit comes as a number, and as a call that fills a tensor with it.
#define ASCENDSIM_LIMIT(Name, ...)                                           \
    static constexpr T Name() { return ascendsim::FloatOr<T>(__VA_ARGS__); } \
    static void Name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, Name(), count); }

template <typename T>
struct NumericLimits {
    ASCENDSIM_LIMIT(Max, std::numeric_limits<T>::max(), false, -2, ~0u)
    ASCENDSIM_LIMIT(Lowest, std::numeric_limits<T>::lowest(), true, -2, ~0u)
    ASCENDSIM_LIMIT(Min, std::numeric_limits<T>::min(), false, 1, 0)
    ASCENDSIM_LIMIT(DeNormMin, T{}, false, 0, 1)
    ASCENDSIM_LIMIT(Infinity, T{}, false, -1, 0)
    ASCENDSIM_LIMIT(NegativeInfinity, T{}, true, -1, 0)
    ASCENDSIM_LIMIT(QuietNaN, T{}, false, -1, 0, 1)
    ASCENDSIM_LIMIT(SignalingNaN, T{}, false, -1, 0, 2)
};

#undef ASCENDSIM_LIMIT

}  // namespace AscendC

// A constant struct from its bytes, as tiling data is compiled into a kernel ahead of time.
template <typename T>
constexpr T convert_from_bytes(const uint8_t* bytes) {
    std::array<uint8_t, sizeof(T)> copy{};
    for (size_t i = 0; i < sizeof(T); ++i) copy[i] = bytes[i];
    return __builtin_bit_cast(T, copy);
}
