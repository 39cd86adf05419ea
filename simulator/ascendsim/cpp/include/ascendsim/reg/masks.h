// Mask registers, and the split of a register pair into two registers of whole elements.
#pragma once

#include "record.h"

ASCENDSIM_OPERATION(lanes, create_mask)
ASCENDSIM_OPERATION(lanes, update_mask)
ASCENDSIM_OPERATION(lanes, mask_from_bits)
ASCENDSIM_OPERATION(lanes, mask_from_words)
ASCENDSIM_OPERATION(lanes, mask_not)
ASCENDSIM_OPERATION(lanes, mask_and)
ASCENDSIM_OPERATION(lanes, mask_or)
ASCENDSIM_OPERATION(lanes, mask_xor)
ASCENDSIM_OPERATION(lanes, mask_move)
ASCENDSIM_OPERATION(lanes, mask_select)
ASCENDSIM_OPERATION(lanes, mask_interleave)
ASCENDSIM_OPERATION(lanes, mask_deinterleave)
ASCENDSIM_OPERATION(lanes, mask_pack)
ASCENDSIM_OPERATION(lanes, mask_unpack)
ASCENDSIM_OPERATION(lanes, interleave)
ASCENDSIM_OPERATION(lanes, split_pair)
ASCENDSIM_OPERATION(lanes, join_pair)
ASCENDSIM_OPERATION(lanes, deinterleave)

namespace ascendsim::reg {

// An unsigned type as wide as a lane of the mask.
template <typename T, int registers = 1>
using Lane = std::tuple_element_t<__builtin_ctz(sizeof(T) / registers),
                                  std::tuple<uint8_t, uint16_t, uint32_t, uint64_t>>;

}  // namespace ascendsim::reg

namespace AscendC::Reg {

namespace rec = ::ascendsim::reg;
namespace op = ::ascendsim::reg::op;

template <typename T, MaskPattern pattern = MaskPattern::ALL,
          const RegTrait& trait = RegTraitNumOne>
ASCENDSIM_INLINE MaskReg CreateMask() {
    using Lane = rec::Lane<T, trait.REG_NUM>;
    return {rec::Add(rec::kForm<op::create_mask, Lane, Lane, false, pattern>, {})};
}

// The record gets the address of the count, to tell one that an earlier loop has used up.
template <typename T, const RegTrait& trait = RegTraitNumOne>
ASCENDSIM_INLINE MaskReg UpdateMask(uint32_t& count) {
    using Lane = rec::Lane<T, trait.REG_NUM>;
    constexpr uint32_t lanes = 256 / sizeof(Lane);
    uint32_t given = count;
    count = given > lanes ? given - lanes : 0;

    return {rec::Add(
        rec::kForm<op::update_mask, Lane>,
        {.pointer = &count, .count = given > lanes ? lanes + 1 : given, .scalar = UINT64_MAX})};
}

#define ASCENDSIM_MASK_LOGIC(Name, operation)                                      \
    ASCENDSIM_INLINE void Name(MaskReg& dst, MaskReg a, MaskReg b, MaskReg mask) { \
        rec::Write(dst, rec::kForm<op::operation, uint8_t>,                        \
                   {.a = a.value, .b = b.value, .mask = mask.value});              \
    }
ASCENDSIM_MASK_LOGIC(And, mask_and)
ASCENDSIM_MASK_LOGIC(Or, mask_or)
ASCENDSIM_MASK_LOGIC(Xor, mask_xor)
ASCENDSIM_MASK_LOGIC(Select, mask_select)

ASCENDSIM_INLINE void Not(MaskReg& dst, MaskReg src, MaskReg mask) {
    rec::Write(dst, rec::kForm<op::mask_not, uint8_t>, {.a = src.value, .mask = mask.value});
}

ASCENDSIM_INLINE void Move(MaskReg& dst, MaskReg src, MaskReg mask = {rec::kAbsent}) {
    rec::Write(dst, rec::kForm<op::mask_move, uint8_t>, {.a = src.value, .mask = mask.value});
}

template <typename T>
ASCENDSIM_INLINE void Interleave(MaskReg& dst0, MaskReg& dst1, MaskReg a, MaskReg b) {
    rec::Write(dst0, dst1, rec::kForm<op::mask_interleave, rec::Lane<T>>,
               {.a = a.value, .b = b.value});
}

template <typename T>
ASCENDSIM_INLINE void DeInterleave(MaskReg& dst0, MaskReg& dst1, MaskReg a, MaskReg b) {
    rec::Write(dst0, dst1, rec::kForm<op::mask_deinterleave, rec::Lane<T>>,
               {.a = a.value, .b = b.value});
}

template <HighLowPart part = HighLowPart::LOWEST>
ASCENDSIM_INLINE void Pack(MaskReg& dst, MaskReg src) {
    rec::Write(dst, rec::kForm<op::mask_pack, uint8_t, uint16_t, false, part>, {.a = src.value});
}

template <HighLowPart part = HighLowPart::LOWEST>
ASCENDSIM_INLINE void UnPack(MaskReg& dst, MaskReg src) {
    rec::Write(dst, rec::kForm<op::mask_unpack, uint16_t, uint8_t, false, part>, {.a = src.value});
}

template <typename T = DefaultType, int16_t offset, typename R>
ASCENDSIM_INLINE void MaskGenWithRegTensor(MaskReg& dst, R& src) {
    using Lane = rec::Lane<rec::Element<T, R>>;
    static_assert(0 <= offset && offset < 8 * sizeof(Lane), "the offset lies outside the register");
    rec::Write(dst, rec::kForm<op::mask_from_bits, Lane, Lane, false, offset>, {.a = rec::Id(src)});
}

template <typename T>
ASCENDSIM_INLINE MaskReg MoveMask() {
    using Lane = rec::Lane<T>;
    static_assert(sizeof(T) == 2 || sizeof(T) == 4, "MoveMask takes types of 16 or 32 bits");
    auto words = ascendsim::Call<ascendsim::Words<2>>(".registers:vector_mask");
    MaskReg mask{
        rec::Add(rec::kForm<op::mask_from_words, Lane, Lane, false, 0>, {.scalar = words[0]})};
    if constexpr (sizeof(T) == 2) {
        MaskReg high{
            rec::Add(rec::kForm<op::mask_from_words, Lane, Lane, false, 1>, {.scalar = words[1]})};
        Or(mask, mask, high, {rec::kAbsent});
    }
    return mask;
}

}  // namespace AscendC::Reg

namespace ascendsim::reg {

// The first and the last 32 elements of a pair, as the library's routines work on them.
template <typename T>
struct Halves {
    RegTensor<T> half[2];
};

template <typename R>
ASCENDSIM_INLINE auto Split(const R& pair) {
    using T = typename R::ActualT;
    Halves<T> result;
    uint32_t high = Id(pair, R::REG_NUM - 1);  // a single register has each element twice
    Write(result.half[0], result.half[1], kForm<op::split_pair, Lane<T, R::REG_NUM>>,
          {.a = Id(pair), .b = high});
    return result;
}

ASCENDSIM_INLINE std::array<MaskReg, 2> Split(MaskReg mask) {
    std::array<MaskReg, 2> result{mask, mask};
    if (mask.value != kAbsent) {
        UnPack<HighLowPart::LOWEST>(result[0], mask);
        UnPack<HighLowPart::HIGHEST>(result[1], mask);
    }
    return result;
}

template <typename R, typename T>
ASCENDSIM_INLINE void Join(R& pair, const Halves<T>& halves) {
    uint32_t unused = 0;
    Write(Id(pair), R::REG_NUM == 2 ? Id(pair, R::REG_NUM - 1) : unused,
          kForm<op::join_pair, Lane<T, R::REG_NUM>>,
          {.a = Id(halves.half[0]), .b = Id(halves.half[1])});
}

}  // namespace ascendsim::reg
