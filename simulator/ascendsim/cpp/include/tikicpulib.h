// The calls of programs that were written for the vendor's CPU debugger. They run as launches.
#pragma once

#include "acl/acl.h"
#include "kernel_operator.h"

#define ICPU_RUN_KF(kernel, blocks, ...) ASCENDSIM_LAUNCH(kernel)(blocks)(__VA_ARGS__)
#define ICPU_SET_TILING_KEY(key) ::ascendsim::Refuse("ICPU_SET_TILING_KEY")

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace AscendC {

using ::KernelMode;

// The kind of kernel is found from its code, as for any launch.
inline void SetKernelMode(KernelMode) {}

// GM that the host can reach too.
inline void* GmAlloc(size_t size) {
    return (void*)ascendsim::Call<uint64_t>(".acl:malloc_shared", size);
}
inline void GmFree(void* pointer) { aclrtFree(pointer); }

}  // namespace AscendC
