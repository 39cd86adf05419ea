// The host's calls beyond the usual twelve. A failed assert names its line.
#include <cassert>
#include <numeric>
#include <thread>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"
#include "runtime/rt_ffts.h"

__global__ __aicore__ void meet(uint64_t flags) {
    AscendC::SetSyncBaseAddr(flags);
    AscendC::SyncAll();
}

void Memory() {
    size_t before, after, total;
    char *device, back[9] = {};
    aclrtGetMemInfo(ACL_HBM_MEM, &before, &total);
    aclrtMallocCached((void**)&device, 8, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtGetMemInfo(ACL_HBM_MEM, &after, &total);
    assert(total == 64ull << 30 && before == total && after == total - 8);

    aclrtMemset(device, 8, '.', 8);
    aclrtMemcpy2d(device, 4, "abcdef", 3, 2, 2, ACL_MEMCPY_HOST_TO_DEVICE);
    aclrtMemcpy(back, 8, device, 8, ACL_MEMCPY_DEVICE_TO_HOST);
    assert(!strcmp(back, "ab..de.."));
    assert(aclrtMemcpy2d(device, 1, back, 3, 2, 2, ACL_MEMCPY_HOST_TO_DEVICE) != ACL_SUCCESS);
    assert(aclDataTypeSize(ACL_BF16) == 2 && aclDataTypeSize(ACL_INT64) == 8);
}

void TimedLaunch() {
    int64_t cubes;
    uint32_t vectors, length;
    uint64_t flags;
    aclGetDeviceCapability(0, ACL_DEVICE_INFO_AI_CORE_NUM, &cubes);
    aclrtGetResInCurrentThread(ACL_RT_DEV_RES_VECTOR_CORE, &vectors);
    assert(cubes == 24 && vectors == 48 && rtGetC2cCtrlAddr(&flags, &length) == RT_ERROR_NONE);

    void *start, *end;
    float ms;
    aclrtCreateEventExWithFlag(&start, ACL_EVENT_TIME_LINE);
    aclrtCreateEventWithFlag(&end, ACL_EVENT_TIME_LINE);
    aclrtRecordEvent(start, nullptr);
    meet<<<2, nullptr, nullptr>>>(flags);
    aclrtRecordEvent(end, nullptr);
    aclrtEventElapsedTime(&ms, start, end);
    std::printf("%f\n", ms * 1000);
}

// As programs compute their expected values.
void Threads() {
    std::vector<std::thread> threads;
    std::vector<int64_t> sums(4);
    for (int64_t& sum : sums) {
        threads.emplace_back([&sum] {
            for (int turn = 0; turn < 100'000; ++turn) {
                std::vector<int> ones(turn % 50, 1);
                sum += std::accumulate(ones.begin(), ones.end(), 0);
            }
        });
    }
    for (std::thread& each : threads) each.join();
    for (int64_t sum : sums) assert(sum == 2000 * (49 * 50 / 2));
}

int main() {
    Memory();
    Threads();
    TimedLaunch();
}
