// The host's runtime calls. There is one device, and everything on a stream is done at once.
#pragma once

#include <cstdlib>
#include <cstring>

#include "../ascendsim/launch.h"

using aclError = int;
using aclrtStream = void*;
using aclrtContext = void*;
using aclFloat16 = uint16_t;

// It points to the moment at which it was recorded, in simulated microseconds.
using aclrtEvent = void*;

constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0;
constexpr aclError ACL_ERROR_INVALID_PARAM = 100000, ACL_ERROR_REPEAT_INITIALIZE = 100002;
constexpr aclError ACL_ERROR_BAD_ALLOC = 200000, ACL_ERROR_FAILURE = 500001;
constexpr aclError ACL_RT_SUCCESS = 0, ACL_ERROR_UNINITIALIZE = 100001;
constexpr aclError ACL_ERROR_INVALID_FILE = 100003, ACL_ERROR_INTERNAL_ERROR = 500000;
constexpr uint32_t ACL_EVENT_SYNC = 1, ACL_EVENT_CAPTURE_STREAM_PROGRESS = 2;
constexpr uint32_t ACL_EVENT_TIME_LINE = 8;
constexpr uint32_t ACL_STREAM_FAST_LAUNCH = 1, ACL_STREAM_FAST_SYNC = 2;

enum aclrtMemMallocPolicy {
    ACL_MEM_MALLOC_HUGE_FIRST,
    ACL_MEM_MALLOC_HUGE_ONLY,
    ACL_MEM_MALLOC_NORMAL_ONLY,
    ACL_MEM_TYPE_HIGH_BAND_WIDTH = 0x1000
};
enum aclrtMemcpyKind {
    ACL_MEMCPY_HOST_TO_HOST,
    ACL_MEMCPY_HOST_TO_DEVICE,
    ACL_MEMCPY_DEVICE_TO_HOST,
    ACL_MEMCPY_DEVICE_TO_DEVICE,
    ACL_MEMCPY_DEFAULT
};
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
enum aclrtDevAttr {
    ACL_DEV_ATTR_AICORE_CORE_NUM = 101,
    ACL_DEV_ATTR_CUBE_CORE_NUM = 102,
    ACL_DEV_ATTR_VECTOR_CORE_NUM = 201
};
enum aclDeviceInfo { ACL_DEVICE_INFO_AI_CORE_NUM, ACL_DEVICE_INFO_VECTOR_CORE_NUM };
enum aclrtDevResLimitType { ACL_RT_DEV_RES_CUBE_CORE, ACL_RT_DEV_RES_VECTOR_CORE };
enum aclrtMemAttr { ACL_DDR_MEM, ACL_HBM_MEM };
enum aclrtStreamStatus { ACL_STREAM_STATUS_COMPLETE, ACL_STREAM_STATUS_NOT_READY };
enum aclrtEventRecordedStatus {
    ACL_EVENT_RECORDED_STATUS_NOT_READY,
    ACL_EVENT_RECORDED_STATUS_COMPLETE
};
enum aclFormat {
    ACL_FORMAT_UNDEFINED = -1,
    ACL_FORMAT_NCHW,
    ACL_FORMAT_NHWC,
    ACL_FORMAT_ND,
    ACL_FORMAT_NC1HWC0,
    ACL_FORMAT_FRACTAL_Z,
    ACL_FORMAT_FRACTAL_NZ = 29,
    ACL_FORMAT_NCDHW,
    ACL_FORMAT_NDC1HWC0 = 32,
    ACL_FORMAT_NCL = 47
};
enum aclDataType {
    ACL_DT_UNDEFINED = -1,
    ACL_FLOAT,
    ACL_FLOAT16,
    ACL_INT8,
    ACL_INT32,
    ACL_UINT8,
    ACL_INT16 = 6,
    ACL_UINT16,
    ACL_UINT32,
    ACL_INT64,
    ACL_UINT64,
    ACL_DOUBLE,
    ACL_BOOL,
    ACL_BF16 = 27,
    ACL_INT4 = 29
};

// Calls that have nothing to do.
#define ASCENDSIM_SUCCEEDS(name)     \
    template <typename... Arguments> \
    aclError name(Arguments...) {    \
        return ACL_SUCCESS;          \
    }
ASCENDSIM_SUCCEEDS(aclInit)
ASCENDSIM_SUCCEEDS(aclFinalize)
ASCENDSIM_SUCCEEDS(aclrtSetDevice)
ASCENDSIM_SUCCEEDS(aclrtResetDevice)
ASCENDSIM_SUCCEEDS(aclrtResetDeviceForce)
ASCENDSIM_SUCCEEDS(aclrtDestroyContext)
ASCENDSIM_SUCCEEDS(aclrtSetCurrentContext)
ASCENDSIM_SUCCEEDS(aclrtDestroyStream)
ASCENDSIM_SUCCEEDS(aclrtDestroyStreamForce)
ASCENDSIM_SUCCEEDS(aclrtSynchronizeStream)
ASCENDSIM_SUCCEEDS(aclrtSynchronizeStreamWithTimeout)
ASCENDSIM_SUCCEEDS(aclrtSynchronizeDevice)
ASCENDSIM_SUCCEEDS(aclrtSynchronizeEvent)
ASCENDSIM_SUCCEEDS(aclrtSynchronizeDeviceWithTimeout)
ASCENDSIM_SUCCEEDS(aclrtSynchronizeEventWithTimeout)
ASCENDSIM_SUCCEEDS(aclrtSetOpExecuteTimeOut)
ASCENDSIM_SUCCEEDS(aclrtSetOpWaitTimeout)
ASCENDSIM_SUCCEEDS(aclrtMemFlush)
ASCENDSIM_SUCCEEDS(aclrtMemInvalidate)
ASCENDSIM_SUCCEEDS(aclrtStreamWaitEvent)
ASCENDSIM_SUCCEEDS(aclrtResetEvent)
ASCENDSIM_SUCCEEDS(aclrtGetLastError)
ASCENDSIM_SUCCEEDS(aclrtPeekAtLastError)

enum aclrtLastErrLevel { ACL_RT_THREAD_LEVEL };

namespace ascendsim {

template <typename T, typename U>
aclError Give(T* result, U value) {
    *result = value;
    return ACL_SUCCESS;
}

template <typename T>
aclError GiveCores(T* count, bool ofVectorCores) {
    return Give(count, Call<int64_t>(".acl:core_count", ofVectorCores));
}

inline char the_device;

}  // namespace ascendsim

inline aclError aclrtCreateContext(aclrtContext* context, int32_t) {
    return ascendsim::Give(context, &ascendsim::the_device);
}
inline aclError aclrtGetCurrentContext(aclrtContext* context) {
    return aclrtCreateContext(context, 0);
}
inline aclError aclrtCreateStream(aclrtStream* stream) {
    return ascendsim::Give(stream, &ascendsim::the_device);
}
inline aclError aclrtCreateStreamWithConfig(aclrtStream* stream, uint32_t, uint32_t) {
    return aclrtCreateStream(stream);
}
inline aclError aclrtStreamQuery(aclrtStream, aclrtStreamStatus* status) {
    return ascendsim::Give(status, ACL_STREAM_STATUS_COMPLETE);
}
inline aclError aclrtGetDevice(int32_t* device) { return ascendsim::Give(device, 0); }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return ascendsim::Give(count, 1); }
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return ascendsim::Give(mode, ACL_HOST); }
inline aclError aclrtGetHardwareSyncAddr(void** address) {
    return ascendsim::Give(address, &ascendsim::the_device);
}
inline const char* aclGetRecentErrMsg() { return nullptr; }

inline aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
    return ascendsim::GiveCores(value, attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM);
}
inline aclError aclGetDeviceCapability(uint32_t, aclDeviceInfo info, int64_t* value) {
    return ascendsim::GiveCores(value, info == ACL_DEVICE_INFO_VECTOR_CORE_NUM);
}
inline aclError aclrtGetResInCurrentThread(aclrtDevResLimitType type, uint32_t* value) {
    return ascendsim::GiveCores(value, type == ACL_RT_DEV_RES_VECTOR_CORE);
}
inline aclError aclrtGetDeviceResLimit(int32_t, aclrtDevResLimitType type, uint32_t* value) {
    return aclrtGetResInCurrentThread(type, value);
}

inline aclError aclrtGetMemInfo(aclrtMemAttr, size_t* free, size_t* total) {
    *total = ascendsim::Call<size_t>(".acl:total_bytes");
    return ascendsim::Give(free, ascendsim::Call<size_t>(".acl:free_bytes"));
}

inline const char* aclrtGetSocName() {
    static char name[64];
    ascendsim::Call(".acl:soc_name", ascendsim::Bytes{name, sizeof name - 1});
    return name;
}

inline aclError aclrtMalloc(void** pointer, size_t size, int policy) {
    *pointer = size ? (void*)ascendsim::Call<uint64_t>(".acl:malloc", size) : nullptr;
    return *pointer ? ACL_SUCCESS : size ? ACL_ERROR_BAD_ALLOC : ACL_ERROR_INVALID_PARAM;
}

inline aclError aclrtMallocAlign32(void** pointer, size_t size, int policy) {
    return aclrtMalloc(pointer, size, policy);
}
inline aclError aclrtMallocCached(void** pointer, size_t size, int policy) {
    return aclrtMalloc(pointer, size, policy);
}
inline aclError aclrtFree(void* pointer) {
    return ascendsim::Call<aclError>(".acl:free", (uint64_t)pointer);
}

namespace ascendsim {

struct HostBlock {
    void* bytes;
    HostBlock* next;
};

inline HostBlock* host_blocks = nullptr;

}  // namespace ascendsim

inline aclError aclrtMallocHost(void** pointer, size_t size) {
    using namespace ascendsim;
    *pointer = size ? calloc(size, 1) : nullptr;
    if (!*pointer) return ACL_ERROR_INVALID_PARAM;
    HostBlock* block = (HostBlock*)malloc(sizeof *block);
    *block = {*pointer, host_blocks};
    host_blocks = block;
    return ACL_SUCCESS;
}

// Real programs pass it other addresses, such as one on the stack, and go on.
inline aclError aclrtFreeHost(void* pointer) {
    using namespace ascendsim;
    for (HostBlock** link = &host_blocks; *link; link = &(*link)->next) {
        if (HostBlock* block = *link; block->bytes == pointer) {
            *link = block->next;
            free(block);
            free(pointer);
            return ACL_SUCCESS;
        }
    }
    return ACL_ERROR_INVALID_PARAM;
}

namespace ascendsim {

// Where the host finds the bytes at an address of its own or of the device's.
inline void* Reach(const void* pointer, size_t size) {
    return (void*)Call<uint64_t>(".acl:reach", (uint64_t)pointer, size);
}

}  // namespace ascendsim

inline aclError aclrtMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                            aclrtMemcpyKind) {
    if (!count) return ACL_SUCCESS;
    if (!dst || !src || count > destMax) return ACL_ERROR_INVALID_PARAM;
    memmove(ascendsim::Reach(dst, count), ascendsim::Reach(src, count), count);
    ascendsim::Call(".acl:written", (uint64_t)dst, count, (uint64_t)src);
    return ACL_SUCCESS;
}

inline aclError aclrtMemcpyAsync(void* dst, size_t destMax, const void* src, size_t count,
                                 aclrtMemcpyKind kind, aclrtStream) {
    return aclrtMemcpy(dst, destMax, src, count, kind);
}

inline aclError aclrtMemcpy2d(void* dst, size_t dstPitch, const void* src, size_t srcPitch,
                              size_t width, size_t height, aclrtMemcpyKind kind) {
    if (!dst || !src || width > dstPitch || width > srcPitch) return ACL_ERROR_INVALID_PARAM;
    for (size_t row = 0; row < height; ++row) {
        aclrtMemcpy((char*)dst + row * dstPitch, width, (char*)src + row * srcPitch, width, kind);
    }
    return ACL_SUCCESS;
}

inline aclError aclrtMemcpy2dAsync(void* dst, size_t dstPitch, const void* src, size_t srcPitch,
                                   size_t width, size_t height, aclrtMemcpyKind kind, aclrtStream) {
    return aclrtMemcpy2d(dst, dstPitch, src, srcPitch, width, height, kind);
}

inline aclError aclrtMemset(void* pointer, size_t maxCount, int32_t value, size_t count) {
    if (!pointer || count > maxCount) return ACL_ERROR_INVALID_PARAM;
    memset(ascendsim::Reach(pointer, count), value, count);
    ascendsim::Call(".acl:written", (uint64_t)pointer, count);
    return ACL_SUCCESS;
}

inline aclError aclrtMemsetAsync(void* pointer, size_t maxCount, int32_t value, size_t count,
                                 aclrtStream) {
    return aclrtMemset(pointer, maxCount, value, count);
}

inline aclError aclrtCreateEvent(aclrtEvent* event) { return ascendsim::Give(event, new double()); }
inline aclError aclrtCreateEventWithFlag(aclrtEvent* event, uint32_t) {
    return aclrtCreateEvent(event);
}
inline aclError aclrtCreateEventExWithFlag(aclrtEvent* event, uint32_t) {
    return aclrtCreateEvent(event);
}
inline aclError aclrtQueryEventStatus(aclrtEvent, aclrtEventRecordedStatus* status) {
    return ascendsim::Give(status, ACL_EVENT_RECORDED_STATUS_COMPLETE);
}
inline aclError aclrtRecordEvent(aclrtEvent event, aclrtStream) {
    return ascendsim::Give((double*)event, ascendsim::Call<double>(".acl:elapsed_us"));
}
inline aclError aclrtEventElapsedTime(float* ms, aclrtEvent start, aclrtEvent end) {
    return ascendsim::Give(ms, (*(double*)end - *(double*)start) / 1000);
}

inline aclError aclrtDestroyEvent(aclrtEvent event) {
    delete (double*)event;
    return ACL_SUCCESS;
}

// 0 for a type that has no whole number of bytes.
inline size_t aclDataTypeSize(aclDataType type) {
    constexpr size_t sizes[] = {4, 2, 1, 4, 1, 0, 2, 2, 4, 8, 8, 8, 1};
    return type == ACL_BF16 ? 2 : type >= ACL_FLOAT && type <= ACL_BOOL ? sizes[type] : 0;
}

inline float aclFloat16ToFloat(aclFloat16 bits) { return __builtin_bit_cast(half, bits); }
inline aclFloat16 aclFloatToFloat16(float value) {
    return __builtin_bit_cast(aclFloat16, half(value));
}

// From the runtime below ACL. Kernels that sync across cores pass the address to SetSyncBaseAddr.
using rtError_t = int32_t;
constexpr rtError_t RT_ERROR_NONE = 0;
inline rtError_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length) {
    *length = sizeof ascendsim::the_device;
    return aclrtGetHardwareSyncAddr((void**)address);
}
