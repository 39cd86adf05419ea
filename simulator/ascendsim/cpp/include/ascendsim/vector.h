// What cannot be generated of the Vector calls: results through references, lists of tensors,
// operators on whole tensors, and the forms that take a configuration.
#pragma once

#include "ascendsim/declarations.h"

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0;
inline constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};
constexpr uint8_t VDEQ_TENSOR_SIZE = 16;
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

// The older form, whose only template parameter is isSetMask.
template <bool isSetMask>
ASCENDSIM_INLINE void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                                 const LocalTensor<int32_t>& src1, ascendsim::Mask mask,
                                 uint8_t repeatTime, const BinaryRepeatParams& params) {
    AddDeqRelu<half, int32_t, isSetMask>(dst, src0, src1, mask, repeatTime, params);
}

template <typename T, bool isSetMask = true, typename... Rest>
ASCENDSIM_INLINE void VectorPadding(const LocalTensor<T>&, const Rest&...) {
    ascendsim::Refuse("VectorPadding");
}

template <typename T, bool isSetMask = true>
ASCENDSIM_INLINE void VectorPadding(const LocalTensor<T>&, const LocalTensor<T>&, uint8_t, bool,
                                    ascendsim::Mask, uint8_t, const UnaryRepeatParams&) {
    ascendsim::Refuse("VectorPadding");
}

// Results through references.

template <typename T, typename U, GatherMaskMode mode = defaultGatherMaskMode>
ASCENDSIM_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                                 const LocalTensor<U>& src1Pattern, bool reduceMode, uint32_t mask,
                                 const GatherMaskParams& params, uint64_t& rsvdCnt) {
    rsvdCnt = ascendsim::Call<uint64_t>("vector.gathers:gather_mask", dst, src0, src1Pattern,
                                        reduceMode, mask, params);
}

template <typename T, GatherMaskMode mode = defaultGatherMaskMode>
ASCENDSIM_INLINE void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                                 uint8_t src1Pattern, bool reduceMode, uint32_t mask,
                                 const GatherMaskParams& params, uint64_t& rsvdCnt) {
    rsvdCnt = ascendsim::Call<uint64_t>("vector.gathers:gather_mask", dst, src0, src1Pattern,
                                        reduceMode, mask, params);
}

}  // namespace AscendC

namespace ascendsim {

// The element in the low bits of a register.
template <typename T>
ASCENDSIM_INLINE T LowBits(uint64_t word) {
    T value;
    __builtin_memcpy(&value, &word, sizeof value);
    return value;
}

}  // namespace ascendsim

namespace AscendC {

template <typename T>
ASCENDSIM_INLINE T GetReduceRepeatSumSpr() {
    return ascendsim::LowBits<T>(
        ascendsim::Call<uint64_t>("vector.reductions:acc_val_bits", ascendsim::Type<T>{}));
}

template <typename T>
ASCENDSIM_INLINE T GetAccVal() {
    return GetReduceRepeatSumSpr<T>();
}

ASCENDSIM_INLINE int64_t GetAccVal() {
    return ascendsim::Call<uint64_t>("vector.reductions:acc_val_bits");
}

// The outputs have the type T or, in the older form, uint32_t. The index is raw bits in both.
#define ASCENDSIM_EXTREME(Name, Output)                                                   \
    template <typename T>                                                                 \
    ASCENDSIM_INLINE void Name(Output& maxMinValue, Output& maxMinIndex) {                \
        uint64_t word = ascendsim::Call<uint64_t>("vector.reductions:max_min_count_bits", \
                                                  ascendsim::Type<T>{}, true);            \
        maxMinValue = ascendsim::LowBits<Output>(word);                                   \
        maxMinIndex = ascendsim::LowBits<Output>(word >> 32);                             \
    }                                                                                     \
    template <typename T>                                                                 \
    ASCENDSIM_INLINE void Name(Output& maxMinValue) {                                     \
        uint64_t word = ascendsim::Call<uint64_t>("vector.reductions:max_min_count_bits", \
                                                  ascendsim::Type<T>{}, false);           \
        maxMinValue = ascendsim::LowBits<Output>(word);                                   \
    }

ASCENDSIM_EXTREME(GetReduceRepeatMaxMinSpr, T)
ASCENDSIM_EXTREME(GetReduceMaxMinCount, T)
ASCENDSIM_EXTREME(GetReduceMaxMinCount, uint32_t)
#undef ASCENDSIM_EXTREME

// Lists of blocks.

template <typename T>
ASCENDSIM_INLINE void TransDataTo5HD(const LocalTensor<T> (&dstList)[16],
                                     const LocalTensor<T> (&srcList)[16],
                                     const TransDataTo5HDParams& params) {
    ascendsim::Call("vector.transposes:trans_data_to_5hd", ascendsim::Span(dstList, 16),
                    ascendsim::Span(srcList, 16), params);
}

template <typename T>
ASCENDSIM_INLINE void TransDataTo5HD(const uint64_t* dstList, const uint64_t* srcList,
                                     const TransDataTo5HDParams& params) {
    ascendsim::Call("vector.transposes:trans_data_to_5hd", ascendsim::Span(dstList, 16),
                    ascendsim::Span(srcList, 16), params, ascendsim::Type<T>{});
}

template <typename T>
ASCENDSIM_INLINE void TransDataTo5HD(const LocalTensor<uint64_t>& dst,
                                     const LocalTensor<uint64_t>& src,
                                     const TransDataTo5HDParams& params) {
    ascendsim::Call("vector.transposes:trans_data_to_5hd", dst, src, params, ascendsim::Type<T>{});
}

// An internal of the vendor's headers, which its own operators call.
template <typename T>
ASCENDSIM_INLINE void TransDataTo5HDImpl(T* dstList[16], T* srcList[16],
                                         const TransDataTo5HDParams& params) {
    TransDataTo5HD<T>((const uint64_t*)dstList, (const uint64_t*)srcList, params);
}

// Merging.

template <typename T>
struct MrgSortSrcList {
    MrgSortSrcList() = default;
    MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second,
                   const LocalTensor<T>& third, const LocalTensor<T>& fourth)
        : src1(first), src2(second), src3(third), src4(fourth) {}

    LocalTensor<T> src1, src2, src3, src4;
};

// A list that takes no part need not have any memory.
template <typename T>
void Put(ascendsim::Record& record, const MrgSortSrcList<T>& lists) {
    record.Add(ascendsim::kTuple, 4);
    for (const auto* list : {&lists.src1, &lists.src2, &lists.src3, &lists.src4}) {
        list->GetPosition() ? Put(record, *list) : record.Add(ascendsim::kNone);
    }
}

template <typename T>
ASCENDSIM_INLINE void MrgSort4(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src,
                               const MrgSort4Info& params) {
    ascendsim::Call("vector.sorting:mrg_sort4", dst, src, params);
}

template <typename T>
ASCENDSIM_INLINE void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src,
                              const MrgSort4Info& params) {
    ascendsim::Call("vector.sorting:mrg_sort", dst, src, params);
}

template <typename T, bool isExhaustedSuspension = false>
ASCENDSIM_INLINE void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList,
                              const uint16_t elementCountList[4], uint32_t sortedNum[4],
                              uint16_t validBit, int32_t repeatTime) {
    const MrgSort4Info params(elementCountList, isExhaustedSuspension, validBit, repeatTime);
    uint64_t counts =
        ascendsim::Call<uint64_t>("vector.sorting:mrg_sort_counting", dst, sortList, params);
    for (int way = 0; isExhaustedSuspension && way < 4; ++way)
        sortedNum[way] = uint16_t(counts >> 16 * way);
}

ASCENDSIM_INLINE void GetMrgSortResult(uint16_t& list1, uint16_t& list2, uint16_t& list3,
                                       uint16_t& list4) {
    uint64_t counts = ascendsim::Call<uint64_t>("vector.sorting:get_mrg_sort_result");
    list1 = counts, list2 = counts >> 16, list3 = counts >> 32, list4 = counts >> 48;
}

}  // namespace AscendC

#include "vector_configs.h"
#include "vector_operators.h"
