// The register language under the names that it had as MicroAPI, and as the compiler's intrinsics.
#pragma once

#include "accesses.h"

// Template arguments are up to three types, then values; or a value after none.
#define ASCENDSIM_FORWARD(Old, New, parameters, ...)            \
    template <ASCENDSIM_LIST parameters, typename... Arguments> \
    ASCENDSIM_INLINE auto Old(Arguments&&... arguments)         \
        -> decltype(New<__VA_ARGS__>(arguments...)) {           \
        return New<__VA_ARGS__>(arguments...);                  \
    }

#define ASCENDSIM_ALIAS(Old, New)                                                                  \
    template <typename... Types, typename... Arguments>                                            \
    ASCENDSIM_INLINE auto Old(Arguments&&... arguments) -> decltype(New<Types...>(arguments...)) { \
        return New<Types...>(arguments...);                                                        \
    }                                                                                              \
    ASCENDSIM_FORWARD(Old, New, (typename T, auto first, auto... more), T, first, more...)

#define ASCENDSIM_MASK_ALIAS(Old, New)                                  \
    template <typename... Arguments>                                    \
    ASCENDSIM_INLINE void Old(MaskReg& dst, Arguments&&... arguments) { \
        New(dst, arguments...);                                         \
    }

#define ASCENDSIM_REDUCE_ALIAS(Name, type)                                                       \
    template <typename T = DefaultType, typename U = DefaultType,                                \
              MaskMergeMode mode = MaskMergeMode::ZEROING, typename R, typename S>               \
    ASCENDSIM_INLINE void Reduce##Name(R& dst, const S& src, MaskReg mask) {                     \
        Reduce<ReduceType::type, T, U, mode>(dst, src, mask);                                    \
    }                                                                                            \
    template <typename T, MaskMergeMode mode, typename R>                                        \
    ASCENDSIM_INLINE void Reduce##Name(R& dst, const R& src, MaskReg mask) {                     \
        Reduce<ReduceType::type, T, T, mode>(dst, src, mask);                                    \
    }                                                                                            \
    template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename R> \
    ASCENDSIM_INLINE void Reduce##Name##WithDataBlock(R& dst, const R& src, MaskReg mask) {      \
        ReduceDataBlock<ReduceType::type, T, T, mode>(dst, src, mask);                           \
    }

namespace AscendC::Reg {

ASCENDSIM_ALIAS(DataCopy, LoadAlign)
ASCENDSIM_ALIAS(DataCopy, StoreAlign)
ASCENDSIM_ALIAS(DataCopyUnAlign, LoadUnAlign)
ASCENDSIM_ALIAS(DataCopyUnAlign, StoreUnAlign)
ASCENDSIM_ALIAS(DataCopyUnAlignPre, LoadUnAlignPre)
ASCENDSIM_ALIAS(DataCopyUnAlignPost, StoreUnAlignPost)
ASCENDSIM_ALIAS(DataCopyGather, Gather)
ASCENDSIM_ALIAS(DataCopyGatherB, GatherB)
ASCENDSIM_ALIAS(DataCopyScatter, Scatter)
ASCENDSIM_ALIAS(Copy, Move)
ASCENDSIM_ALIAS(GatherMask, Squeeze)
ASCENDSIM_ALIAS(PrefixSum, Unsqueeze)
ASCENDSIM_ALIAS(Mula, MulAddDst)
ASCENDSIM_ALIAS(AddCarryOut, Add)
ASCENDSIM_ALIAS(SubCarryOut, Sub)
ASCENDSIM_ALIAS(AddCarryOuts, AddC)
ASCENDSIM_ALIAS(SubCarryOuts, SubC)
ASCENDSIM_ALIAS(CompareScalar, Compares)
ASCENDSIM_ALIAS(FusedAbsSub, AbsSub)
ASCENDSIM_ALIAS(FusedMulDstAdd, MulDstAdd)
ASCENDSIM_ALIAS(FusedExpSub, ExpSub)
ASCENDSIM_ALIAS(FusedMulsCast, MulsCast)
ASCENDSIM_ALIAS(MaskInterleave, Interleave)
ASCENDSIM_ALIAS(MaskDeInterleave, DeInterleave)
ASCENDSIM_FORWARD(FusedExpSub, ExpSub, (typename T, typename U, auto first, auto... more), T, U,
                  first, more...)
ASCENDSIM_FORWARD(FusedMulsCast, MulsCast, (typename T, typename U, typename S, auto layout), T, U,
                  S, layout)
ASCENDSIM_FORWARD(MaskPack, Pack, (HighLowPart part = HighLowPart::LOWEST), part)
ASCENDSIM_FORWARD(MaskUnPack, UnPack, (HighLowPart part = HighLowPart::LOWEST), part)
ASCENDSIM_FORWARD(PairReduceSum, PairReduceElem, (typename T = DefaultType, auto... mode),
                  PairReduce::SUM, T, mode...)
ASCENDSIM_MASK_ALIAS(MaskNot, Not)
ASCENDSIM_MASK_ALIAS(MaskAnd, And)
ASCENDSIM_MASK_ALIAS(MaskOr, Or)
ASCENDSIM_MASK_ALIAS(MaskXor, Xor)
ASCENDSIM_MASK_ALIAS(MaskMov, Move)
ASCENDSIM_MASK_ALIAS(MaskSel, Select)
ASCENDSIM_REDUCE_ALIAS(Sum, SUM)
ASCENDSIM_REDUCE_ALIAS(Max, MAX)
ASCENDSIM_REDUCE_ALIAS(Min, MIN)

}  // namespace AscendC::Reg

// Traits that the vendor's library names for its own casts, and that its examples borrow.
namespace AscendC {

#define ASCENDSIM_TRAIT(name, saturation, rounding)                                      \
    inline constexpr Reg::CastTrait name{Reg::RegLayout::ZERO, Reg::SatMode::saturation, \
                                         Reg::MaskMergeMode::ZEROING, RoundMode::rounding};
ASCENDSIM_TRAIT(layoutZMrgZ, UNKNOWN, UNKNOWN)
ASCENDSIM_TRAIT(LayoutZMrgZRndRSatS, SAT, CAST_RINT)
ASCENDSIM_TRAIT(LayoutZMrgZRndRSatNS, NO_SAT, CAST_RINT)
ASCENDSIM_TRAIT(LayoutZMrgZRndASatS, SAT, CAST_ROUND)
ASCENDSIM_TRAIT(LayoutZMrgZRndASatNS, NO_SAT, CAST_ROUND)
#undef ASCENDSIM_TRAIT

}  // namespace AscendC

// Of the compiler's own intrinsics, operators use those that make masks.
using vector_bool = AscendC::Reg::MaskReg;
constexpr struct PostUpdate {
} POST_UPDATE;
constexpr struct AllLanes {
} PAT_ALL;

#define ASCENDSIM_MASK_INTRINSICS(bits)                                     \
    ASCENDSIM_INLINE vector_bool plt_b##bits(uint32_t& count, PostUpdate) { \
        return AscendC::Reg::UpdateMask<uint##bits##_t>(count);             \
    }                                                                       \
    ASCENDSIM_INLINE vector_bool pset_b##bits(AllLanes) {                   \
        return AscendC::Reg::CreateMask<uint##bits##_t>();                  \
    }
ASCENDSIM_MASK_INTRINSICS(8)
ASCENDSIM_MASK_INTRINSICS(16)
ASCENDSIM_MASK_INTRINSICS(32)
#undef ASCENDSIM_MASK_INTRINSICS
