// The register calls that compute.
#pragma once

#include "masks.h"

namespace AscendC {

enum class LogAlgo { INTRINSIC, PRECISION_1ULP_FTZ_TRUE, PRECISION_1ULP_FTZ_FALSE };
using Log2Algo = LogAlgo;
using Log10Algo = LogAlgo;

namespace Reg {

enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class PairReduce { SUM };

struct CastTrait {
    RegLayout layoutMode = RegLayout::UNKNOWN;
    SatMode satMode = SatMode::UNKNOWN;
    MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
    RoundMode roundMode = RoundMode::UNKNOWN;
};

inline constexpr CastTrait castTrait;

template <typename Algo>
struct SpecificMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    Algo algo = Algo::INTRINSIC;
};

template <typename Algo>
struct PrecisionMode {
    MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
    bool precisionMode = false;
    Algo algo = Algo::INTRINSIC;
};

using ExpSpecificMode = SpecificMode<ExpAlgo>;
using LnSpecificMode = SpecificMode<LnAlgo>;
using LogSpecificMode = SpecificMode<LogAlgo>;
using Log2SpecificMode = LogSpecificMode;
using Log10SpecificMode = LogSpecificMode;
using DivSpecificMode = PrecisionMode<DivAlgo>;
using SqrtSpecificMode = PrecisionMode<SqrtAlgo>;

}  // namespace Reg
}  // namespace AscendC

namespace ascendsim::reg {

// A call's mode is a MaskMergeMode, or the address of a struct that also names an algorithm.
template <typename Mode>
constexpr bool Merges(Mode mode) {
    if constexpr (std::is_pointer_v<Mode>) {
        return mode->mrgMode == MaskMergeMode::MERGING;
    } else {
        return mode == MaskMergeMode::MERGING;
    }
}

template <typename Mode>
constexpr bool KeepsSubnormals(Mode mode) {
    if constexpr (std::is_pointer_v<Mode>) {
        using Algo = decltype(mode->algo);
        if constexpr (std::is_same_v<Algo, AscendC::DivAlgo> ||
                      std::is_same_v<Algo, AscendC::SqrtAlgo>) {
            if (mode->algo == Algo::PRECISION_0ULP_FTZ_FALSE) return true;
        }
        return mode->algo == Algo::PRECISION_1ULP_FTZ_FALSE;
    }
    return false;
}

template <typename Operation, typename T, auto mode, bool reads_old, auto option, typename R,
          typename... Sources>
ASCENDSIM_INLINE void Lanewise(R& dst, MaskReg mask, uint64_t scalar, const Sources&... sources) {
    if constexpr (R::REG_NUM == 2) {
        Halves<T> result;
        if (reads_old || Merges(mode)) result = Split(dst);
        auto masks = Split(mask);
        [&](const auto&... split) __attribute__((always_inline)) {
            for (int i : {0, 1})
                Lanewise<Operation, T, mode, reads_old, option>(result.half[i], masks[i], scalar,
                                                                split.half[i]...);
        }(Split(sources)...);
        Join(dst, result);
    } else {
        uint32_t ids[] = {Id(sources)..., kAbsent, kAbsent};
        Write(dst, kForm<Operation, T, T, Merges(mode), option>,
              {.a = ids[0], .b = ids[1], .mask = mask.value, .scalar = scalar});
    }
}

template <typename Operation, typename T, typename Source, auto... options, typename R, typename S>
ASCENDSIM_INLINE void Converting(R& dst, const S& src, MaskReg mask) {
    if constexpr (R::REG_NUM == 2 || S::REG_NUM == 2) {
        Halves<T> result;
        auto masks = Split(mask);
        auto sources = Split(src);
        for (int i : {0, 1})
            Converting<Operation, T, Source, options...>(result.half[i], sources.half[i], masks[i]);
        Join(dst, result);
    } else {
        Write(dst, kForm<Operation, T, Source, options...>, {.a = Id(src), .mask = mask.value});
    }
}

template <typename T, AscendC::CMPMODE mode, typename Operation, typename... Sources>
ASCENDSIM_INLINE void Comparing(MaskReg& dst, MaskReg mask, uint64_t scalar,
                                const Sources&... sources) {
    if constexpr (((Sources::REG_NUM == 2) || ...)) {
        auto masks = Split(mask);
        [&](const auto&... split) __attribute__((always_inline)) {
            for (int i : {0, 1})
                Comparing<T, mode, Operation>(masks[i], masks[i], scalar, split.half[i]...);
        }(Split(sources)...);
        DeInterleave<uint8_t>(dst, masks[1], masks[0], masks[1]);
    } else {
        uint32_t ids[] = {Id(sources)..., kAbsent};
        Write(dst, kForm<Operation, T, T, false, mode>,
              {.a = ids[0], .b = ids[1], .mask = mask.value, .scalar = scalar});
    }
}

template <typename... R>
ASCENDSIM_INLINE void RequireSingle(const char* call) {
    if constexpr (((R::REG_NUM == 2) || ...)) Refuse(call);
}

}  // namespace ascendsim::reg

#define ASCENDSIM_CALL(operation, ...)         \
    ASCENDSIM_OPERATION(arithmetic, operation) \
    namespace AscendC::Reg {                   \
    __VA_ARGS__                                \
    }

#define ASCENDSIM_UNARY(Name, operation)                                                   \
    ASCENDSIM_CALL(                                                                        \
        operation, template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, \
                             typename R, typename S>                                       \
                   ASCENDSIM_INLINE auto Name(R& dst, const S& src, MaskReg mask)          \
                       ->std::void_t<typename R::ActualT> {                                \
                           rec::Lanewise<op::operation, rec::Element<T, R>, mode, false,   \
                                         rec::KeepsSubnormals(mode)>(dst, mask, 0, src);   \
                       })

#define ASCENDSIM_BINARY(Name, operation, reads_old)                                        \
    ASCENDSIM_CALL(                                                                         \
        operation,                                                                          \
        template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename R> \
        ASCENDSIM_INLINE auto Name(R& dst, const R& a, const R& b, MaskReg mask)            \
            ->std::void_t<typename R::ActualT> {                                            \
                rec::Lanewise<op::operation, rec::Element<T, R>, mode, reads_old,           \
                              rec::KeepsSubnormals(mode)>(dst, mask, 0, a, b);              \
            })

#define ASCENDSIM_WITH_SCALAR(Name, operation, reads_old)                                        \
    ASCENDSIM_CALL(                                                                              \
        operation, template <typename T = DefaultType, typename Scalar,                          \
                             MaskMergeMode mode = MaskMergeMode::ZEROING, typename R>            \
                   ASCENDSIM_INLINE auto Name(R& dst, const R& src, Scalar scalar, MaskReg mask) \
                       ->std::void_t<typename R::ActualT> {                                      \
                           using E = rec::Element<T, R>;                                         \
                           rec::Lanewise<op::operation, E, mode, reads_old, 0>(                  \
                               dst, mask, rec::BitsOf<E>(scalar), src);                          \
                       })

#define ASCENDSIM_SHIFT(Name, operation)                                                           \
    ASCENDSIM_CALL(                                                                                \
        operation, template <typename T = DefaultType, typename U = DefaultType,                   \
                             MaskMergeMode mode = MaskMergeMode::ZEROING, typename R, typename S>  \
                   ASCENDSIM_INLINE void Name(R& dst, const R& src, const S& bits, MaskReg mask) { \
                       rec::Lanewise<op::operation, rec::Element<T, R>, mode, false, 0>(           \
                           dst, mask, 0, src, bits);                                               \
                   })

#define ASCENDSIM_WITH_CARRY(Name, operation)                                                    \
    ASCENDSIM_CALL(                                                                              \
        operation,                                                                               \
        template <typename T = DefaultType, typename R> ASCENDSIM_INLINE void Name##C(           \
            MaskReg& carry, R& dst, R& a, R& b, MaskReg carryIn, MaskReg mask) {                 \
            static_assert(sizeof(rec::Element<T, R>) == 4, "a carry needs elements of 32 bits"); \
            rec::Write(dst, carry, rec::kForm<op::operation, rec::Element<T, R>>,                \
                       {rec::Id(a), rec::Id(b), carryIn.value, mask.value});                     \
        } template <typename T = DefaultType, typename R>                                        \
        ASCENDSIM_INLINE void Name(MaskReg& carry, R& dst, R& a, R& b, MaskReg mask) {           \
            Name##C<T>(carry, dst, a, b, {rec::kAbsent}, mask);                                  \
        })

ASCENDSIM_UNARY(Abs, abs_)
ASCENDSIM_UNARY(Neg, neg)
ASCENDSIM_UNARY(Not, not_)
ASCENDSIM_UNARY(Relu, relu)
ASCENDSIM_UNARY(Exp, exp)
ASCENDSIM_UNARY(Sqrt, sqrt)
ASCENDSIM_UNARY(Ln, ln)
ASCENDSIM_UNARY(Log, log)
ASCENDSIM_UNARY(Log2, log2)
ASCENDSIM_UNARY(Log10, log10)
ASCENDSIM_BINARY(Add, add, false)
ASCENDSIM_BINARY(Sub, sub, false)
ASCENDSIM_BINARY(Mul, mul, false)
ASCENDSIM_BINARY(Div, div, false)
ASCENDSIM_BINARY(Max, max_, false)
ASCENDSIM_BINARY(Min, min_, false)
ASCENDSIM_BINARY(And, and_, false)
ASCENDSIM_BINARY(Or, or_, false)
ASCENDSIM_BINARY(Xor, xor_, false)
ASCENDSIM_BINARY(Prelu, prelu, false)
ASCENDSIM_BINARY(AbsSub, abs_sub, false)
ASCENDSIM_BINARY(Select, select, false)
ASCENDSIM_BINARY(MulAddDst, mul_add_dst, true)
ASCENDSIM_BINARY(MulDstAdd, mul_dst_add, true)
ASCENDSIM_WITH_SCALAR(Adds, adds, false)
ASCENDSIM_WITH_SCALAR(Muls, muls, false)
ASCENDSIM_WITH_SCALAR(Maxs, maxs, false)
ASCENDSIM_WITH_SCALAR(Mins, mins, false)
ASCENDSIM_WITH_SCALAR(LeakyRelu, leaky_relu, false)
ASCENDSIM_WITH_SCALAR(ShiftLefts, shift_lefts, false)
ASCENDSIM_WITH_SCALAR(ShiftRights, shift_rights, false)
ASCENDSIM_WITH_SCALAR(Axpy, axpy, true)
ASCENDSIM_SHIFT(ShiftLeft, shift_left)
ASCENDSIM_SHIFT(ShiftRight, shift_right)
ASCENDSIM_WITH_CARRY(Add, add_carry)
ASCENDSIM_WITH_CARRY(Sub, sub_carry)

ASCENDSIM_OPERATION(arithmetic, move)
ASCENDSIM_OPERATION(arithmetic, mull)
ASCENDSIM_OPERATION(arithmetic, cast)
ASCENDSIM_OPERATION(arithmetic, truncate)
ASCENDSIM_OPERATION(arithmetic, exp_sub)
ASCENDSIM_OPERATION(arithmetic, muls_cast)
ASCENDSIM_OPERATION(arithmetic, compare)
ASCENDSIM_OPERATION(arithmetic, duplicate)
ASCENDSIM_OPERATION(arithmetic, arange)
ASCENDSIM_OPERATION(lanes, broadcast)
ASCENDSIM_OPERATION(lanes, reduce)
ASCENDSIM_OPERATION(lanes, reduce_blocks)
ASCENDSIM_OPERATION(lanes, reduce_pairs)
ASCENDSIM_OPERATION(lanes, histogram)
ASCENDSIM_OPERATION(lanes, squeeze)
ASCENDSIM_OPERATION(lanes, unsqueeze)
ASCENDSIM_OPERATION(lanes, pack)
ASCENDSIM_OPERATION(lanes, unpack)
ASCENDSIM_OPERATION(lanes, permute)

namespace AscendC::Reg {

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename R,
          typename = typename R::ActualT>
ASCENDSIM_INLINE void Move(R& dst, const R& src, MaskReg mask) {
    rec::Lanewise<op::move, rec::Element<T, R>, mode, false, 0>(dst, mask, 0, src);
}

template <typename T = DefaultType, typename R, typename = typename R::ActualT>
ASCENDSIM_INLINE void Move(R& dst, const R& src) {
    for (int i = 0; i < R::REG_NUM; ++i)
        rec::Write(rec::Id(dst, i), rec::kForm<op::move, uint32_t>, {.a = rec::Id(src, i)});
}

template <typename T = DefaultType, typename R>
ASCENDSIM_INLINE void Mull(R& low, R& high, R& a, R& b, MaskReg mask) {
    static_assert(sizeof(rec::Element<T, R>) == 4, "Mull takes elements of 32 bits");
    rec::Write(low, high, rec::kForm<op::mull, rec::Element<T, R>>,
               {.a = rec::Id(a), .b = rec::Id(b), .mask = mask.value});
}

template <typename T = DefaultType, typename U = DefaultType, const CastTrait& trait = castTrait,
          typename R, typename S>
ASCENDSIM_INLINE void Cast(R& dst, const S& src, MaskReg mask) {
    constexpr RegLayout layout = R::REG_NUM + S::REG_NUM > 2 ? RegLayout::ZERO : trait.layoutMode;
    rec::Converting<op::cast, rec::Element<T, R>, rec::Element<U, S>, rec::Merges(trait.mrgMode),
                    layout, trait.satMode, trait.roundMode>(dst, src, mask);
}

template <typename T = DefaultType, RoundMode round = RoundMode::CAST_NONE,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename R>
ASCENDSIM_INLINE void Truncate(R& dst, const R& src, MaskReg mask) {
    rec::Lanewise<op::truncate, rec::Element<T, R>, mode, false, round>(dst, mask, 0, src);
}

template <typename T = DefaultType, typename U = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename R, typename S>
ASCENDSIM_INLINE void ExpSub(R& dst, const S& a, const S& b, MaskReg mask) {
    rec::Write(
        dst,
        rec::kForm<op::exp_sub, typename R::ActualT, rec::Element<U, S>, rec::Merges(mode), layout>,
        {.a = rec::Id(a), .b = rec::Id(b), .mask = mask.value});
}

template <typename T = DefaultType, typename U = DefaultType, typename Scalar,
          RegLayout layout = RegLayout::ZERO, typename R, typename S>
ASCENDSIM_INLINE void MulsCast(R& dst, const S& src, Scalar scalar, MaskReg mask) {
    using Source = rec::Element<U, S>;
    rec::Write(dst, rec::kForm<op::muls_cast, rec::Element<T, R>, Source, false, layout>,
               {.a = rec::Id(src), .mask = mask.value, .scalar = rec::BitsOf<Source>(scalar)});
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename R>
ASCENDSIM_INLINE void Compare(MaskReg& dst, const R& a, const R& b, MaskReg mask) {
    rec::Comparing<rec::Element<T, R>, mode, op::compare>(dst, mask, 0, a, b);
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename R, typename Scalar>
ASCENDSIM_INLINE void Compares(MaskReg& dst, const R& src, Scalar scalar, MaskReg mask) {
    using E = rec::Element<T, R>;
    rec::Comparing<E, mode, op::compare>(dst, mask, rec::BitsOf<E>(scalar), src);
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename Scalar,
          typename R, typename = std::enable_if_t<!std::is_same_v<Scalar, R>, typename R::ActualT>>
ASCENDSIM_INLINE void Duplicate(R& dst, Scalar scalar, MaskReg mask) {
    using E = rec::Element<T, R>;
    rec::Lanewise<op::duplicate, E, mode, false, 0>(dst, mask, rec::BitsOf<E>(scalar));
}

template <typename T = DefaultType, typename Scalar, typename R, typename = typename R::ActualT>
ASCENDSIM_INLINE void Duplicate(R& dst, Scalar scalar) {
    Duplicate<T>(dst, scalar, MaskReg{rec::kAbsent});
}

template <typename T = DefaultType, HighLowPart part = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename R, typename = typename R::ActualT>
ASCENDSIM_INLINE void Duplicate(R& dst, const R& src, MaskReg mask) {
    using Lane = rec::Lane<rec::Element<T, R>, R::REG_NUM>;
    for (int i = 0; i < R::REG_NUM; ++i)
        rec::Write(rec::Id(dst, i), rec::kForm<op::broadcast, Lane, Lane, rec::Merges(mode), part>,
                   {.a = rec::Id(src, i), .mask = mask.value});
}

template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename Scalar,
          typename R, typename = typename R::ActualT>
ASCENDSIM_INLINE void Arange(R& dst, Scalar scalar) {
    using E = rec::Element<T, R>;
    if constexpr (R::REG_NUM == 2) {
        rec::Halves<E> halves;
        for (int i : {0, 1})
            Arange<E, order>(halves.half[i ^ static_cast<int>(order)], scalar + 32 * i);
        rec::Join(dst, halves);
    } else {
        rec::Write(dst, rec::kForm<op::arange, E, E, false, order>,
                   {.scalar = rec::BitsOf<E>(scalar)});
    }
}

#define ASCENDSIM_REDUCTION(Name, operation)                                                     \
    template <ReduceType type = ReduceType::SUM, typename T = DefaultType,                       \
              typename U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename R, \
              typename S>                                                                        \
    ASCENDSIM_INLINE void Name(R& dst, const S& src, MaskReg mask) {                             \
        rec::RequireSingle<R, S>(#Name " on a pair of registers");                               \
        rec::Write(dst,                                                                          \
                   rec::kForm<op::operation, rec::Element<T, R>, rec::Element<U, S>,             \
                              rec::Merges(mode), type>,                                          \
                   {.a = rec::Id(src), .mask = mask.value});                                     \
    }
ASCENDSIM_REDUCTION(Reduce, reduce)
ASCENDSIM_REDUCTION(ReduceDataBlock, reduce_blocks)

template <ReduceType type, typename T, MaskMergeMode mode, typename R>
ASCENDSIM_INLINE void ReduceDataBlock(R& dst, const R& src, MaskReg mask) {
    ReduceDataBlock<type, T, T, mode>(dst, src, mask);
}

template <PairReduce type = PairReduce::SUM, typename T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename R>
ASCENDSIM_INLINE void PairReduceElem(R& dst, const R& src, MaskReg mask) {
    using E = rec::Element<T, R>;
    rec::Write(dst, rec::kForm<op::reduce_pairs, E, E, rec::Merges(mode), type>,
               {.a = rec::Id(src), .mask = mask.value});
}

template <typename T = DefaultType, typename U = DefaultType, HistogramsBinType bins,
          HistogramsType type, typename S, typename R>
ASCENDSIM_INLINE void Histograms(R& dst, const S& src, MaskReg mask) {
    rec::Write(dst, rec::kForm<op::histogram, uint16_t, uint8_t, false, bins, type>,
               {.a = rec::Id(src), .mask = mask.value});
}

template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename R>
ASCENDSIM_INLINE void Squeeze(R& dst, const R& src, MaskReg mask) {
    using Lane = rec::Lane<rec::Element<T, R>>;
    rec::RequireSingle<R>("Squeeze on a pair of registers");
    rec::Write(dst, rec::kForm<op::squeeze, Lane, Lane, false, store>,
               {.a = rec::Id(src), .mask = mask.value});
}

template <typename T = DefaultType, typename R>
ASCENDSIM_INLINE void Unsqueeze(R& dst, MaskReg mask) {
    rec::Write(dst, rec::kForm<op::unsqueeze, rec::Element<T, R>>, {.mask = mask.value});
}

template <typename T = DefaultType, typename U = DefaultType, typename R, typename Indices,
          typename = typename R::ActualT>
ASCENDSIM_INLINE void Gather(R& dst, const R& src, const Indices& indices) {
    rec::RequireSingle<R>("Gather from a pair of registers");
    rec::Write(dst, rec::kForm<op::permute, rec::Lane<rec::Element<T, R>>>,
               {.a = rec::Id(src), .b = rec::Id(indices)});
}

#define ASCENDSIM_WEAVE(Name, operation)                                                    \
    template <typename T = DefaultType, typename R, typename = typename R::ActualT>         \
    ASCENDSIM_INLINE void Name(R& dst0, R& dst1, const R& a, const R& b) {                  \
        using Lane = rec::Lane<rec::Element<T, R>, R::REG_NUM>;                             \
        for (int i = 0; i < R::REG_NUM; ++i)                                                \
            rec::Write(rec::Id(dst0, i), rec::Id(dst1, i), rec::kForm<op::operation, Lane>, \
                       {.a = rec::Id(a, i), .b = rec::Id(b, i)});                           \
    }
ASCENDSIM_WEAVE(Interleave, interleave)
ASCENDSIM_WEAVE(DeInterleave, deinterleave)

template <typename T = DefaultType, typename U = DefaultType,
          HighLowPart part = HighLowPart::LOWEST, typename R, typename S,
          typename = typename R::ActualT>
ASCENDSIM_INLINE void Pack(R& dst, const S& src) {
    using Source = rec::Lane<rec::Element<U, S>>;
    if constexpr (S::REG_NUM == 2) {
        rec::Write(dst, rec::kForm<op::move, uint32_t>, {.a = rec::Id(src)});
    } else {
        rec::Write(dst, rec::kForm<op::pack, rec::Lane<Source, 2>, Source, false, part>,
                   {.a = rec::Id(src)});
    }
}

template <typename T = DefaultType, typename U = DefaultType,
          HighLowPart part = HighLowPart::LOWEST, typename R, typename S,
          typename = typename R::ActualT>
ASCENDSIM_INLINE void UnPack(R& dst, const S& src) {
    using E = rec::Element<T, R>;
    if constexpr (R::REG_NUM == 2) {
        rec::Halves<E> halves;
        UnPack<E, U, HighLowPart::LOWEST>(halves.half[0], src);
        UnPack<E, U, HighLowPart::HIGHEST>(halves.half[1], src);
        rec::Join(dst, halves);
    } else {
        rec::Write(dst, rec::kForm<op::unpack, E, rec::Element<U, S>, false, part>,
                   {.a = rec::Id(src)});
    }
}

}  // namespace AscendC::Reg
