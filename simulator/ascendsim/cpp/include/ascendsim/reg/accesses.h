// The register calls that reach the UB.
#pragma once

#include "arithmetic.h"

ASCENDSIM_OPERATION(accesses, load)
ASCENDSIM_OPERATION(accesses, load_two)
ASCENDSIM_OPERATION(accesses, load_blocks)
ASCENDSIM_OPERATION(accesses, load_mask)
ASCENDSIM_OPERATION(accesses, load_unaligned)
ASCENDSIM_OPERATION(accesses, prime)
ASCENDSIM_OPERATION(accesses, gather)
ASCENDSIM_OPERATION(accesses, gather_blocks)
ASCENDSIM_OPERATION(accesses, store)
ASCENDSIM_OPERATION(accesses, store_blocks)
ASCENDSIM_OPERATION(accesses, store_mask)
ASCENDSIM_OPERATION(accesses, store_unaligned)
ASCENDSIM_OPERATION(accesses, store_mask_unaligned)
ASCENDSIM_OPERATION(accesses, store_squeezed)
ASCENDSIM_OPERATION(accesses, drain)
ASCENDSIM_OPERATION(accesses, scatter)
ASCENDSIM_OPERATION(accesses, barrier)
ASCENDSIM_OPERATION(accesses, clear_offset)

namespace ascendsim::reg {

template <typename T>
ASCENDSIM_INLINE T* Moved(T* pointer, int64_t bytes) {
    return (T*)((uint64_t)pointer + bytes);
}

template <typename Operation, typename T>
ASCENDSIM_INLINE void Stream(UnalignReg& stream, Entry entry) {
    entry.second_old = stream.value;
    stream.value = Add(kForm<Operation, T>, entry) + 1;
}

template <PostLiteral post, typename T>
ASCENDSIM_INLINE void Advance(T*& pointer, int64_t bytes) {
    static_assert(post == PostLiteral::POST_MODE_UPDATE, "this call takes only POST_MODE_UPDATE");
    pointer = Moved(pointer, bytes);
}

}  // namespace ascendsim::reg

namespace AscendC::Reg {

enum class DataCopyMode { DATA_BLOCK_COPY };

template <MemType first, MemType second>
ASCENDSIM_INLINE void LocalMemBar() {
    rec::Add(rec::kForm<op::barrier, uint8_t, uint8_t, false, first, second>, {});
}

template <SpecialPurposeReg spr>
ASCENDSIM_INLINE void ClearSpr() {
    ascendsim_is_in_scope() ? (void)rec::Add(rec::kForm<op::clear_offset, uint8_t>, {})
                            : AscendC::ClearSpr<spr>();
}

using AscendC::GetSpr;

// Each index is followed by its stride, in elements.
template <typename T, typename... More>
ASCENDSIM_INLINE AddrReg CreateAddrReg(uint16_t index, uint32_t stride, More... more) {
    static_assert(sizeof...(more) <= 6, "an AddrReg can follow at most four loops");
    AddrReg result{static_cast<int32_t>(index * stride * sizeof(T))};
    if constexpr (sizeof...(more) > 0) result.bytes += CreateAddrReg<T>(more...).bytes;
    return result;
}

// Aligned loads.

template <typename T = DefaultType, LoadDist dist, typename R, typename = typename R::ActualT>
ASCENDSIM_INLINE void LoadAlign(R& dst0, R& dst1, T* src, AddrReg offset = {}) {
    static_assert(dist == LoadDist::DIST_DINTLV_B8 || dist == LoadDist::DIST_DINTLV_B16 ||
                      dist == LoadDist::DIST_DINTLV_B32,
                  "loading two registers needs a DINTLV mode");
    rec::Write(dst0, dst1, rec::kForm<op::load_two, rec::Lane<T>, rec::Lane<T>, false, dist>,
               {.pointer = rec::Moved(src, offset.bytes)});
}

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename R,
          typename = typename R::ActualT>
ASCENDSIM_INLINE void LoadAlign(R& dst, T* src, AddrReg offset = {}) {
    static_assert(dist != LoadDist::DIST_DINTLV_B8 && dist != LoadDist::DIST_DINTLV_B16 &&
                      dist != LoadDist::DIST_DINTLV_B32,
                  "a DINTLV mode needs two destination registers");
    if constexpr (R::REG_NUM == 2) {
        LoadAlign<T, sizeof(T) == 8 ? LoadDist::DIST_DINTLV_B32 : LoadDist::DIST_DINTLV_B16>(
            dst.reg[0], dst.reg[1], src, offset);
    } else {
        rec::Write(dst, rec::kForm<op::load, rec::Lane<T>, rec::Lane<T>, false, dist>,
                   {.pointer = rec::Moved(src, offset.bytes)});
    }
}

template <typename T = DefaultType, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM,
          typename R, typename = typename R::ActualT>
ASCENDSIM_INLINE void LoadAlign(R& dst, T*& src, int32_t stride) {
    LoadAlign<T, dist>(dst, src);
    rec::Advance<post>(src, stride * int64_t{sizeof(T)});
}

template <typename T = DefaultType, PostLiteral post, LoadDist dist, typename R,
          typename = typename R::ActualT>
ASCENDSIM_INLINE void LoadAlign(R& dst0, R& dst1, T*& src, int32_t stride) {
    LoadAlign<T, dist>(dst0, dst1, src);
    rec::Advance<post>(src, stride * int64_t{sizeof(T)});
}

template <typename T = DefaultType, DataCopyMode, typename R>
ASCENDSIM_INLINE void LoadAlign(R& dst, T* src, uint32_t blockStride, MaskReg mask) {
    rec::Write(dst, rec::kForm<op::load_blocks, rec::Lane<T>>,
               {.mask = mask.value, .pointer = src, .count = blockStride & 0xFFFF});
}

template <typename T = DefaultType, DataCopyMode mode, PostLiteral post, typename R>
ASCENDSIM_INLINE void LoadAlign(R& dst, T*& src, uint32_t blockStride, uint32_t repeatStride,
                                MaskReg mask) {
    T* next = rec::Moved(src, static_cast<int16_t>(repeatStride) * 32);
    LoadAlign<T, mode>(dst, post == PostLiteral::POST_MODE_UPDATE ? src : next, blockStride, mask);
    if (post == PostLiteral::POST_MODE_UPDATE) src = next;
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
ASCENDSIM_INLINE void LoadAlign(MaskReg& dst, T* src, AddrReg offset = {}) {
    rec::Write(dst, rec::kForm<op::load_mask, uint8_t, uint8_t, false, dist>,
               {.pointer = rec::Moved(src, offset.bytes)});
}

template <typename T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>
ASCENDSIM_INLINE void LoadAlign(MaskReg& dst, T*& src, int32_t bytes) {
    LoadAlign<T, dist>(dst, src);
    rec::Advance<post>(src, bytes);
}

// Aligned stores.

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename R,
          typename = typename R::ActualT>
ASCENDSIM_INLINE void StoreAlign(T* dst, const R& src, AddrReg offset, MaskReg mask) {
    static_assert(dist != StoreDist::DIST_INTLV_B8 && dist != StoreDist::DIST_INTLV_B16 &&
                      dist != StoreDist::DIST_INTLV_B32,
                  "an INTLV mode needs two source registers");
    if constexpr (R::REG_NUM == 2) {
        auto halves = rec::Split(src);
        auto masks = rec::Split(mask);
        for (int i : {0, 1})
            StoreAlign<T>(rec::Moved(dst, 256 * i), halves.half[i], offset, masks[i]);
    } else {
        constexpr bool is_first =
            dist >= StoreDist::DIST_FIRST_ELEMENT_B8 && dist <= StoreDist::DIST_FIRST_ELEMENT_B32;
        rec::Add(rec::kForm<op::store, rec::Lane<T>, rec::Lane<T>, false, dist>,
                 {.a = rec::Id(src),
                  .mask = is_first ? rec::kAbsent : mask.value,
                  .pointer = rec::Moved(dst, offset.bytes)});
    }
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename R,
          typename = typename R::ActualT>
ASCENDSIM_INLINE void StoreAlign(T* dst, const R& src, MaskReg mask) {
    StoreAlign<T, dist>(dst, src, AddrReg{}, mask);
}

template <typename T = DefaultType, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM,
          typename R>
ASCENDSIM_INLINE void StoreAlign(T*& dst, const R& src, int32_t stride, MaskReg mask) {
    StoreAlign<T, dist>(dst, src, mask);
    rec::Advance<post>(dst, stride * int64_t{sizeof(T)});
}

template <typename T = DefaultType, StoreDist dist, typename R>
ASCENDSIM_INLINE void StoreAlign(T* dst, const R& a, const R& b, AddrReg offset, MaskReg) {
    static_assert(dist == StoreDist::DIST_INTLV_B8 || dist == StoreDist::DIST_INTLV_B16 ||
                      dist == StoreDist::DIST_INTLV_B32,
                  "storing two registers needs an INTLV mode");
    rec::Add(rec::kForm<op::store, rec::Lane<T>, rec::Lane<T>, false, dist>,
             {.a = rec::Id(a), .b = rec::Id(b), .pointer = rec::Moved(dst, offset.bytes)});
}

template <typename T = DefaultType, StoreDist dist, typename R>
ASCENDSIM_INLINE void StoreAlign(T* dst, const R& a, const R& b, MaskReg mask) {
    StoreAlign<T, dist>(dst, a, b, AddrReg{}, mask);
}

template <typename T = DefaultType, DataCopyMode, typename R>
ASCENDSIM_INLINE void StoreAlign(T* dst, const R& src, uint32_t blockStride, MaskReg mask) {
    rec::Add(
        rec::kForm<op::store_blocks, rec::Lane<T>>,
        {.a = rec::Id(src), .mask = mask.value, .pointer = dst, .count = blockStride & 0xFFFF});
}

template <typename T = DefaultType, DataCopyMode mode, PostLiteral post, typename R>
ASCENDSIM_INLINE void StoreAlign(T*& dst, const R& src, uint32_t blockStride, uint32_t repeatStride,
                                 MaskReg mask) {
    T* next = rec::Moved(dst, static_cast<int16_t>(repeatStride) * 32);
    StoreAlign<T, mode>(post == PostLiteral::POST_MODE_UPDATE ? dst : next, src, blockStride, mask);
    if (post == PostLiteral::POST_MODE_UPDATE) dst = next;
}

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
ASCENDSIM_INLINE void StoreAlign(T* dst, MaskReg src, AddrReg offset = {}) {
    rec::Add(rec::kForm<op::store_mask, uint8_t, uint8_t, false, dist>,
             {.a = src.value, .pointer = rec::Moved(dst, offset.bytes)});
}

template <typename T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>
ASCENDSIM_INLINE void StoreAlign(T*& dst, MaskReg src, int32_t bytes) {
    StoreAlign<T, dist>(dst, src);
    rec::Advance<post>(dst, bytes);
}

// Unaligned streams.

template <typename T>
ASCENDSIM_INLINE void LoadUnAlignPre(UnalignReg& stream, T* src, AddrReg offset = {}) {
    rec::Stream<op::prime, uint8_t>(stream, {.pointer = rec::Moved(src, offset.bytes), .count = 1});
}

template <typename T = DefaultType, typename R>
ASCENDSIM_INLINE void LoadUnAlign(R& dst, UnalignReg& stream, T* src) {
    if constexpr (R::REG_NUM == 2) {
        rec::Halves<typename R::ActualT> halves;
        for (int i : {0, 1}) LoadUnAlign(halves.half[i], stream, rec::Moved(src, 256 * i));
        rec::Join(dst, halves);
    } else {
        rec::Write(dst, stream, rec::kForm<op::load_unaligned, uint8_t>,
                   {.pointer = src, .count = 256});
    }
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename R>
ASCENDSIM_INLINE void LoadUnAlign(R& dst, UnalignReg& stream, T*& src, uint32_t stride) {
    LoadUnAlign(dst, stream, src);
    rec::Advance<post>(src, static_cast<int32_t>(stride) * int64_t{sizeof(T)});
}

template <typename T = DefaultType, typename R>
ASCENDSIM_INLINE void LoadUnAlign(R& dst, UnalignReg& stream, T* src, AddrReg offset, uint32_t) {
    LoadUnAlign(dst, stream, rec::Moved(src, offset.bytes));
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename R>
ASCENDSIM_INLINE void StoreUnAlign(T*& dst, const R& src, UnalignReg& stream, uint32_t count) {
    if constexpr (R::REG_NUM == 2) {
        auto halves = rec::Split(src);
        uint32_t first = count < 32 ? count : 32;
        StoreUnAlign(dst, halves.half[0], stream, first);
        StoreUnAlign(dst, halves.half[1], stream, count - first);
    } else {
        rec::Stream<op::store_unaligned, uint8_t>(
            stream, {.a = rec::Id(src), .pointer = dst, .count = count * sizeof(T)});
        rec::Advance<post>(dst, count * sizeof(T));
    }
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename R>
ASCENDSIM_INLINE void StoreUnAlign(T*& dst, const R& src, UnalignReg& stream, AddrReg offset) {
    T* place = rec::Moved(dst, offset.bytes);
    StoreUnAlign(place, src, stream, 256 / sizeof(T));
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename R,
          typename = typename R::ActualT>
ASCENDSIM_INLINE void StoreUnAlign(T* dst, const R& src, UnalignReg& stream) {
    rec::Stream<op::store_squeezed, uint8_t>(stream, {.a = rec::Id(src), .pointer = dst});
    rec::Advance<post>(dst, 0);
}

template <typename T>
ASCENDSIM_INLINE void StoreUnAlign(T*& dst, MaskReg src, UnalignReg& stream) {
    rec::Stream<op::store_mask_unaligned, rec::Lane<T>>(stream, {.a = src.value, .pointer = dst});
    dst = rec::Moved(dst, 32 / sizeof(T));
}

template <typename T>
ASCENDSIM_INLINE void StoreUnAlignPost(T* dst, UnalignReg& stream, AddrReg = {}) {
    rec::Stream<op::drain, uint8_t>(stream, {.pointer = dst});
}

template <typename T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>
ASCENDSIM_INLINE void StoreUnAlignPost(T*& dst, UnalignReg& stream, int32_t stride) {
    StoreUnAlignPost(dst, stream);
    if (post == PostLiteral::POST_MODE_UPDATE) dst += stride;
}

template <typename T = DefaultType, typename R>
ASCENDSIM_INLINE void Load(R& dst, T* src) {
    UnalignReg stream;
    LoadUnAlignPre(stream, src);
    LoadUnAlign(dst, stream, src);
}

template <typename T = DefaultType, typename R>
ASCENDSIM_INLINE void Store(T* dst, const R& src, uint32_t count = 256 * R::REG_NUM / sizeof(T)) {
    UnalignReg stream;
    StoreUnAlign(dst, src, stream, count);
    StoreUnAlignPost(dst, stream);
}

// Accesses by index.

template <typename T = DefaultType, typename InUb, typename U = DefaultType, typename R,
          typename Indices>
ASCENDSIM_INLINE void Gather(R& dst, InUb* base, const Indices& indices, MaskReg mask) {
    using E = rec::Element<T, R>;
    if constexpr (R::REG_NUM == 2) {  // as two gathers of words
        RegTensor<uint32_t> words;
        ShiftLefts(words, (const RegTensor<uint32_t>&)indices, 1, mask);
        for (int i : {0, 1}) Gather<uint32_t>(dst.reg[i], (uint32_t*)base + i, words, mask);
    } else if constexpr (Indices::REG_NUM == 2) {
        Gather<E>(dst, base, (const RegTensor<uint32_t>&)indices, mask);
    } else {
        rec::Write(dst,
                   rec::kForm<op::gather, rec::Lane<E>, rec::Lane<rec::Element<U, Indices>>, false,
                              sizeof(InUb)>,
                   {.a = rec::Id(indices), .mask = mask.value, .pointer = base});
    }
}

template <typename T = DefaultType, typename R, typename Indices>
ASCENDSIM_INLINE void GatherB(R& dst, T* base, const Indices& offsets, MaskReg mask) {
    rec::Write(dst, rec::kForm<op::gather_blocks, uint32_t>,
               {.a = rec::Id(offsets), .mask = mask.value, .pointer = base});
}

template <typename T = DefaultType, typename U = DefaultType, typename R, typename Indices>
ASCENDSIM_INLINE void Scatter(T* base, const R& src, const Indices& indices, MaskReg mask) {
    if constexpr (R::REG_NUM == 2) {
        RegTensor<uint32_t> words;
        ShiftLefts(words, (const RegTensor<uint32_t>&)indices, 1, mask);
        for (int i : {0, 1}) Scatter((uint32_t*)base + i, src.reg[i], words, mask);
    } else if constexpr (Indices::REG_NUM == 2) {
        Scatter(base, src, (const RegTensor<uint32_t>&)indices, mask);
    } else {
        rec::Add(rec::kForm<op::scatter, rec::Lane<T>, rec::Lane<rec::Element<U, Indices>>, false,
                            sizeof(T)>,
                 {.a = rec::Id(src), .b = rec::Id(indices), .mask = mask.value, .pointer = base});
    }
}

}  // namespace AscendC::Reg
