// The element types, and what the simulator calls them.
#pragma once

#include <cstdint>
#include <type_traits>

using half = _Float16;
using bfloat16_t = __bf16;

namespace ascendsim {

// A type that tensors hold, but that the scalar unit does not compute with.
template <typename Bits, int distinct>
struct Opaque {
    Bits bits;
};

struct Int4 {
    Int4() = default;
    constexpr Int4(int value) : bits(value & 15) {}
    constexpr operator int() const { return (bits ^ 8) - 8; }
    uint8_t bits;
};

}  // namespace ascendsim

using int4b_t = ascendsim::Int4;
using fp8_e4m3fn_t = ascendsim::Opaque<uint8_t, 0>;
using fp8_e5m2_t = ascendsim::Opaque<uint8_t, 1>;
using fp8_e8m0_t = ascendsim::Opaque<uint8_t, 2>;
using hifloat8_t = ascendsim::Opaque<uint8_t, 3>;
using fp4x2_e2m1_t = ascendsim::Opaque<uint8_t, 4>;
using fp4x2_e1m2_t = ascendsim::Opaque<uint8_t, 5>;
using int4x2_t = ascendsim::Opaque<uint8_t, 6>;
using complex32 = ascendsim::Opaque<uint32_t, 7>;
using complex64 = ascendsim::Opaque<uint64_t, 8>;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
using float16_t = half;
using float32_t = float;

namespace AscendC {

using ::int4b_t;

template <typename T, auto... position>
struct TensorTrait {
    using LiteType = T;
};

template <typename T>
struct PrimitiveOf {
    using Type = T;
};

template <typename T, auto... position>
struct PrimitiveOf<TensorTrait<T, position...>> : PrimitiveOf<T> {};

template <typename T>
using PrimT = typename PrimitiveOf<T>::Type;

}  // namespace AscendC

namespace ascendsim {

// A parameter of this type takes no part in deducing T.
template <typename T>
using Exactly = AscendC::PrimT<T>;

// The type of a field that the 950 has widened.
template <typename Narrow, typename Wide>
#if __NPU_ARCH__ == 3510
using Widened = Wide;
#else
using Widened = Narrow;
#endif

template <typename T>
constexpr int kBits = std::is_same_v<AscendC::PrimT<T>, Int4> ? 4 : 8 * sizeof(AscendC::PrimT<T>);

template <typename T>
constexpr const char* TypeName() {
    using P = std::remove_cv_t<AscendC::PrimT<T>>;
    if constexpr (std::is_integral_v<P> &&
                  sizeof(std::conditional_t<std::is_void_v<P>, char, P>) <= 8) {
        constexpr const char* names[][2] = {
            {"uint8", "int8"}, {"uint16", "int16"}, {"uint32", "int32"}, {"uint64", "int64"}};
        return names[__builtin_ctz(sizeof(P))][std::is_signed_v<P>];
    } else if constexpr (std::is_enum_v<P>) {
        return TypeName<std::underlying_type_t<P>>();
    } else {
        return std::is_same_v<P, half>           ? "float16"
               : std::is_same_v<P, bfloat16_t>   ? "bfloat16"
               : std::is_same_v<P, float>        ? "float32"
               : std::is_same_v<P, double>       ? "float64"
               : std::is_same_v<P, int4b_t>      ? "int4"
               : std::is_same_v<P, int4x2_t>     ? "int4"
               : std::is_same_v<P, fp8_e4m3fn_t> ? "float8_e4m3fn"
               : std::is_same_v<P, fp8_e5m2_t>   ? "float8_e5m2"
               : std::is_same_v<P, fp8_e8m0_t>   ? "fp8_e8m0_t"
               : std::is_same_v<P, hifloat8_t>   ? "hifloat8_t"
               : std::is_same_v<P, fp4x2_e2m1_t> ? "fp4x2_e2m1_t"
               : std::is_same_v<P, fp4x2_e1m2_t> ? "fp4x2_e1m2_t"
               : std::is_same_v<P, complex32>    ? "complex32"
               : std::is_same_v<P, complex64>    ? "complex64"
                                                 : "uint8";
    }
}

template <typename T>
constexpr bool kIsFloat =
    std::is_floating_point_v<T> || std::is_same_v<T, half> || std::is_same_v<T, bfloat16_t>;

}  // namespace ascendsim
