// The values that the vendor's compiler gives a kernel, and what a core knows of its place.
#pragma once

#include "launch.h"

#define ASCENDSIM_PLACE extern const __thread __attribute__((tls_model("initial-exec"))) int64_t

ASCENDSIM_PLACE block_idx __asm__("ascendsim_block_idx");
ASCENDSIM_PLACE block_num __asm__("ascendsim_block_num");
ASCENDSIM_PLACE ascendsim_sub_block_idx;
ASCENDSIM_PLACE ascendsim_sub_block_num;

ASCENDSIM_INLINE int64_t get_block_idx() { return block_idx; }
ASCENDSIM_INLINE int64_t get_block_num() { return block_num; }
ASCENDSIM_INLINE int64_t get_subblockid() { return ascendsim_sub_block_idx; }
ASCENDSIM_INLINE int64_t get_subblockdim() { return ascendsim_sub_block_num; }

enum event_t {
    EVENT_ID0,
    EVENT_ID1,
    EVENT_ID2,
    EVENT_ID3,
    EVENT_ID4,
    EVENT_ID5,
    EVENT_ID6,
    EVENT_ID7
};

#ifndef likely
#define likely(test) __builtin_expect(!!(test), 1)
#define unlikely(test) __builtin_expect(!!(test), 0)
#endif

// The empty pack makes them give way to a library's own min and max.
template <typename A, typename B, typename... None, std::enable_if_t<!sizeof...(None), int> = 0>
constexpr std::common_type_t<A, B> min(A a, B b, None...) {
    return b < a ? b : a;
}

template <typename A, typename B, typename... None, std::enable_if_t<!sizeof...(None), int> = 0>
constexpr std::common_type_t<A, B> max(A a, B b, None...) {
    return a < b ? b : a;
}

namespace AscendC {

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

ASCENDSIM_INLINE int64_t GetBlockNum() { return block_num; }
ASCENDSIM_INLINE int64_t GetSubBlockIdx() { return get_subblockid(); }
ASCENDSIM_INLINE int64_t GetSubBlockNum() { return get_subblockdim(); }
ASCENDSIM_INLINE int64_t GetTaskRatio() { return get_subblockdim(); }
ASCENDSIM_INLINE int64_t GetTaskRation() { return get_subblockdim(); }
ASCENDSIM_INLINE int64_t GetBlockIdx() { return block_idx * get_subblockdim() + get_subblockid(); }

}  // namespace AscendC

#if defined(__DAV_CUBE__)
constexpr int32_t g_coreType = AscendC::AIC;
#elif defined(__DAV_VEC__)
constexpr int32_t g_coreType = AscendC::AIV;
#else
constexpr int32_t g_coreType = AscendC::MIX;
#endif

#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
