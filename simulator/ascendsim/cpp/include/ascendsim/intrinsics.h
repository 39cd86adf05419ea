// The compiler's intrinsics for sync, registers and caches. Each is a call of the basic API.
#pragma once

#include "system.h"

using AscendC::pad_t;
using cache_line_t = AscendC::CacheLine;
using dcci_dst_t = AscendC::DcciDst;
enum mem_dsb_t { DSB_ALL, DSB_DDR, DSB_UB, DSB_SEQ };
constexpr cache_line_t SINGLE_CACHE_LINE = cache_line_t::SINGLE_CACHE_LINE;
constexpr cache_line_t ENTIRE_DATA_CACHE = cache_line_t::ENTIRE_DATA_CACHE;
constexpr dcci_dst_t CACHELINE_ALL = dcci_dst_t::CACHELINE_ALL;
constexpr dcci_dst_t CACHELINE_OUT = dcci_dst_t::CACHELINE_OUT;

inline void pipe_barrier(pipe_t pipe) { ascendsim::Call("sync.flags:pipe_barrier", pipe); }
inline void set_flag(pipe_t src, pipe_t dst, int32_t id) {
    ascendsim::Call("sync.flags:set_flag_between", src, dst, id);
}
inline void wait_flag(pipe_t src, pipe_t dst, int32_t id) {
    ascendsim::Call("sync.flags:wait_flag_between", src, dst, id);
}
inline void ffts_cross_core_sync(pipe_t pipe, uint64_t message) {
    ascendsim::Call("sync.cross_core:send_message", pipe, message);
}
inline void wait_flag_dev(uint16_t flagId) { AscendC::CrossCoreWaitFlag(flagId); }
inline void set_ffts_base_addr(uint64_t address) { AscendC::SetSyncBaseAddr(address); }
inline void dsb(mem_dsb_t memory) { ascendsim::Call("sync.flags:data_sync_barrier", memory); }

template <typename Extent, typename Target = dcci_dst_t>
void dcci(const volatile void* address, Extent extent, Target target = CACHELINE_OUT) {
    using Line = ascendsim::Maybe<uint8_t*>;
    Line line =
        static_cast<cache_line_t>(extent) == ENTIRE_DATA_CACHE ? Line() : Line((uint8_t*)address);
    ascendsim::Call("system.caches:clean_and_invalidate", line, static_cast<dcci_dst_t>(target));
}

template <typename T>
T ld_dev(T* address, int16_t offset) {
    return AscendC::ReadGmByPassDCache((T*)((uint64_t)address + offset));
}

template <typename T>
void st_dev(ascendsim::Exactly<T> value, T* address, int16_t offset) {
    AscendC::WriteGmByPassDCache((T*)((uint64_t)address + offset), value);
}

inline void icache_preload(int64_t length) { AscendC::ICachePreLoad(length); }
inline int64_t get_sys_cnt() { return AscendC::GetSystemCycle(); }
inline int64_t get_ctrl() { return AscendC::GetCtrlSpr<0, 63>(); }
inline void set_ctrl(int64_t bits) { AscendC::SetCtrlSpr<0, 63>(bits); }
inline void __trap() { AscendC::Trap(); }
inline void trap() { AscendC::Trap(); }

inline void set_atomic_none() { AscendC::SetAtomicNone(); }

constexpr uint64_t get_imm(uint64_t value) { return value; }
constexpr uint64_t sbitset0(uint64_t value, int bit) { return value & ~(uint64_t{1} << bit); }
constexpr uint64_t sbitset1(uint64_t value, int bit) { return value | uint64_t{1} << bit; }
inline int64_t sff0(uint64_t value) { return AscendC::ScalarGetSFFValue<0>(value); }
inline int64_t sff1(uint64_t value) { return AscendC::ScalarGetSFFValue<1>(value); }
inline int64_t clz(uint64_t value) { return AscendC::ScalarCountLeadingZero(value); }
inline int64_t bcnt0(uint64_t value) { return AscendC::ScalarGetCountOfValue<0>(value); }
inline int64_t bcnt1(uint64_t value) { return AscendC::ScalarGetCountOfValue<1>(value); }

inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_mask_count() { AscendC::SetMaskCount(); }
inline void set_vector_mask(uint64_t high, uint64_t low) {
    AscendC::SetVectorMask<half>(high, low);
}

namespace AscendC {

// The vendor's own helpers, which kernels call too.
struct AscendCUtils {
    static constexpr int32_t GetC0Size() { return DEFAULT_C0_SIZE; }
    static constexpr int32_t GetC0Count(int32_t elementBytes) {
        return DEFAULT_C0_SIZE / elementBytes;
    }
    static constexpr int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
    static void SetOverflow(uint64_t isIeee) {
        ascendsim::Call("system.control:set_overflow", isIeee);
    }

    template <typename T, bool isSetMask = true>
    static void SetMask(uint64_t high, uint64_t low) {
        if constexpr (isSetMask) SetVectorMask<T>(high, low);
    }

    template <typename T, bool isSetMask = true>
    static void SetMask(int32_t length) {
        if constexpr (isSetMask) SetVectorMask<T>(length);
    }

    template <bool isSetMask = true>
    static void ResetMask() {
        if constexpr (isSetMask) AscendC::ResetMask();
    }

    template <typename T = void>
    static void SetMaskCount() {
        AscendC::SetMaskCount();
    }

    template <typename T = void>
    static void SetMaskNorm() {
        AscendC::SetMaskNorm();
    }

    template <typename T>
    static T* GetTemporaryBufferAddr(int32_t offset, int32_t size) {
        return (T*)LocalTensor<T>(TPosition::VECCALC, offset, size).GetPhyAddr();
    }

    template <typename T>
    static void FreeTemporaryBuffer(T*) {}
};

}  // namespace AscendC
