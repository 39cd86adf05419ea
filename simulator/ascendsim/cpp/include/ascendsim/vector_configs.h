// The Vector calls of the 950 that take a configuration: where the scalar is, or which algorithm.
#pragma once

#include "ascendsim/declarations.h"

namespace AscendC {

struct BinaryDefaultType {};

struct BinaryConfig {
    int8_t scalarTensorIndex = 1;
};

inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG;

}  // namespace AscendC

namespace ascendsim {

template <typename T>
constexpr bool kIsLocalTensor = false;

template <typename T>
constexpr bool kIsLocalTensor<AscendC::LocalTensor<T>> = true;

// These forms are chosen by name, with BinaryDefaultType, or by sources that no other form takes.
template <typename Named, bool by_sources>
using IfFlexible =
    std::enable_if_t<by_sources || std::is_same_v<Named, AscendC::BinaryDefaultType>, int>;

}  // namespace ascendsim

namespace AscendC {

#define ASCENDSIM_CONFIGURED(by_sources)                                                    \
    const BinaryConfig &config = DEFAULT_BINARY_CONFIG, typename D, typename A, typename B, \
                       ascendsim::IfFlexible<T, by_sources> = 0

#define ASCENDSIM_FLEXIBLE(Name, name)                                                        \
    template <typename T = void, bool isSetMask = true,                                       \
              ASCENDSIM_CONFIGURED(ascendsim::kIsLocalTensor<B>)>                             \
    ASCENDSIM_INLINE void Name(const LocalTensor<D>& dst, const A& src0, const B& src1,       \
                               int32_t count) {                                               \
        ascendsim::Call("vector.flexible:" name, dst, src0, src1, count,                      \
                        config.scalarTensorIndex);                                            \
    }                                                                                         \
    template <typename T = void, bool isSetMask = true,                                       \
              ASCENDSIM_CONFIGURED(ascendsim::kIsLocalTensor<B>)>                             \
    ASCENDSIM_INLINE void Name(const LocalTensor<D>& dst, const A& src0, const B& src1,       \
                               ascendsim::Mask mask, uint8_t repeatTime,                      \
                               const UnaryRepeatParams& params) {                             \
        ascendsim::Call("vector.flexible:" name "_masked", dst, src0, src1, mask, repeatTime, \
                        params, isSetMask, config.scalarTensorIndex);                         \
    }

ASCENDSIM_FLEXIBLE(Adds, "adds")
ASCENDSIM_FLEXIBLE(Ands, "ands")
ASCENDSIM_FLEXIBLE(Divs, "divs")
ASCENDSIM_FLEXIBLE(Maxs, "maxs")
ASCENDSIM_FLEXIBLE(Mins, "mins")
ASCENDSIM_FLEXIBLE(Muls, "muls")
ASCENDSIM_FLEXIBLE(Ors, "ors")
ASCENDSIM_FLEXIBLE(Subs, "subs")
#undef ASCENDSIM_FLEXIBLE

#define ASCENDSIM_MULS_CAST(Name)                                                       \
    template <typename T = void, typename U = void,                                     \
              ASCENDSIM_CONFIGURED(ascendsim::kIsLocalTensor<B>)>                       \
    ASCENDSIM_INLINE void Name(const LocalTensor<D>& dst, const A& src0, const B& src1, \
                               uint32_t count) {                                        \
        ascendsim::Call("vector.flexible:muls_cast", dst, src0, src1, count,            \
                        config.scalarTensorIndex);                                      \
    }

ASCENDSIM_MULS_CAST(MulsCast)
ASCENDSIM_MULS_CAST(FusedMulsCast)
#undef ASCENDSIM_MULS_CAST

#define ASCENDSIM_COMPARES(Name)                                                                   \
    template <typename T = void, typename U = void, bool isSetMask = true,                         \
              ASCENDSIM_CONFIGURED(ascendsim::kIsLocalTensor<B>)>                                  \
    ASCENDSIM_INLINE void Name(const LocalTensor<D>& dst, const A& src0, const B& src1,            \
                               CMPMODE cmpMode, uint32_t count) {                                  \
        ascendsim::Call("vector.compares:compare_flexibly", dst, src0, src1, cmpMode, count,       \
                        config.scalarTensorIndex);                                                 \
    }                                                                                              \
    template <typename T = void, typename U = void, bool isSetMask = true,                         \
              ASCENDSIM_CONFIGURED(ascendsim::kIsLocalTensor<B>)>                                  \
    ASCENDSIM_INLINE void Name(const LocalTensor<D>& dst, const A& src0, const B& src1,            \
                               CMPMODE cmpMode, ascendsim::Mask mask, uint8_t repeatTime,          \
                               const UnaryRepeatParams& params) {                                  \
        ascendsim::Call("vector.compares:compare_flexibly_masked", dst, src0, src1, cmpMode, mask, \
                        repeatTime, params, isSetMask, config.scalarTensorIndex);                  \
    }

ASCENDSIM_COMPARES(Compares)
ASCENDSIM_COMPARES(CompareScalar)
#undef ASCENDSIM_COMPARES

template <typename T = void, typename U = void,
          ASCENDSIM_CONFIGURED(!ascendsim::kIsLocalTensor<A> && ascendsim::kIsLocalTensor<B>),
          typename Bits>
ASCENDSIM_INLINE void Select(const LocalTensor<D>& dst, const LocalTensor<Bits>& selMask,
                             const A& src0, const B& src1, SELMODE selMode, uint32_t count) {
    ascendsim::Call("vector.selection:select_flexibly", dst, selMask, src0, src1, selMode, count,
                    config.scalarTensorIndex);
}

template <typename T = void, typename U = void, bool isSetMask = true,
          ASCENDSIM_CONFIGURED(!ascendsim::kIsLocalTensor<A> && ascendsim::kIsLocalTensor<B>),
          typename Bits>
ASCENDSIM_INLINE void Select(const LocalTensor<D>& dst, const LocalTensor<Bits>& selMask,
                             const A& src0, const B& src1, SELMODE selMode, ascendsim::Mask mask,
                             uint8_t repeatTime, const BinaryRepeatParams& params) {
    ascendsim::Call("vector.selection:select_flexibly_masked", dst, selMask, src0, src1, selMode,
                    mask, repeatTime, params, isSetMask, config.scalarTensorIndex);
}

#undef ASCENDSIM_CONFIGURED

enum class ExpAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class LnAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class ReciprocalAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
enum class SqrtAlgo {
    INTRINSIC,
    FAST_INVERSE,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
enum class RsqrtAlgo {
    INTRINSIC,
    FAST_INVERSE,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};
enum class DivAlgo {
    INTRINSIC,
    DIFF_COMPENSATION,
    PRECISION_1ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_TRUE,
    PRECISION_0ULP_FTZ_FALSE,
    PRECISION_1ULP_FTZ_FALSE
};

// Two of the algorithms are the plain instruction. The others are routines of the register
// language.
#define ASCENDSIM_BY_ALGORITHM(Name, NAME, Params, sources, ...)                          \
    struct Name##Config {                                                                 \
        Name##Algo algo = Name##Algo::INTRINSIC;                                          \
    };                                                                                    \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;                                \
    ASCENDSIM_INLINE void RequireInstruction(Name##Algo algo) {                           \
        if (algo != Name##Algo::INTRINSIC && algo != Name##Algo::PRECISION_1ULP_FTZ_TRUE) \
            ascendsim::Refuse(#Name " by a software algorithm");                          \
    }                                                                                     \
    template <typename T, const Name##Config& config>                                     \
    ASCENDSIM_INLINE void Name(__VA_ARGS__, int32_t count) {                              \
        RequireInstruction(config.algo);                                                  \
        Name<T>(ASCENDSIM_LIST sources, count);                                           \
    }                                                                                     \
    template <typename T, bool isSetMask, const Name##Config& config>                     \
    ASCENDSIM_INLINE void Name(__VA_ARGS__, ascendsim::Mask mask, uint8_t repeatTime,     \
                               const Params& params) {                                    \
        RequireInstruction(config.algo);                                                  \
        Name<T, isSetMask>(ASCENDSIM_LIST sources, mask, repeatTime, params);             \
    }
#define ASCENDSIM_UNARY_BY_ALGORITHM(Name, NAME)                                                 \
    ASCENDSIM_BY_ALGORITHM(Name, NAME, UnaryRepeatParams, (dst, src), const LocalTensor<T>& dst, \
                           const LocalTensor<T>& src)

ASCENDSIM_UNARY_BY_ALGORITHM(Exp, EXP)
ASCENDSIM_UNARY_BY_ALGORITHM(Ln, LN)
ASCENDSIM_UNARY_BY_ALGORITHM(Reciprocal, RECIPROCAL)
ASCENDSIM_UNARY_BY_ALGORITHM(Rsqrt, RSQRT)
ASCENDSIM_UNARY_BY_ALGORITHM(Sqrt, SQRT)
ASCENDSIM_BY_ALGORITHM(Div, DIV, BinaryRepeatParams, (dst, src0, src1), const LocalTensor<T>& dst,
                       const LocalTensor<T>& src0, const LocalTensor<T>& src1)
#undef ASCENDSIM_UNARY_BY_ALGORITHM
#undef ASCENDSIM_BY_ALGORITHM

}  // namespace AscendC
