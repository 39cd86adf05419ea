// Sync objects, caches, workspaces and lists of tensors: what the generated declarations cannot
// say.
#pragma once

#include "constants.h"

inline uint8_t* GetSysWorkSpacePtr() {
    return ascendsim::Call<uint8_t*>("system.workspaces:get_sys_workspace");
}

inline void SetSysWorkSpacePtr(uint8_t* workspace) {
    if (workspace) ascendsim::Call("system.workspaces:set_sys_workspace", workspace);
}

namespace AscendC {

// Sync.

template <pipe_t src, pipe_t dst>
struct TQueSync {
    void SetFlag(TEventID id) { ascendsim::Call("sync.flags:set_flag_between", src, dst, id); }
    void WaitFlag(TEventID id) { ascendsim::Call("sync.flags:wait_flag_between", src, dst, id); }
};

using MutexID = uint8_t;

struct Mutex {
    template <pipe_t pipe>
    static void Lock(MutexID id) {
        ascendsim::Call("sync.mutexes:lock", id, pipe);
    }

    template <pipe_t pipe>
    static void Unlock(MutexID id) {
        ascendsim::Call("sync.mutexes:unlock", id, pipe);
    }
};

enum class PipeMode : uint8_t { SCALAR_MODE, MTE3_MODE, MAX };

template <PipeMode mode>
class GroupBarrier {
public:
    GroupBarrier(uint8_t* workspace, uint32_t arriveSize, uint32_t waitSize)
        : workspace_(workspace), arrivers_(arriveSize), waiters_(waitSize) {}

    void Arrive(uint32_t index) {
        ascendsim::Call("sync.polling:arrive", workspace_, arrivers_, index);
    }
    void Wait(uint32_t index) {
        ascendsim::Call("sync.polling:wait_for_group", workspace_, arrivers_, waiters_, index);
    }
    uint64_t GetWorkspaceLen() { return 512 * max(arrivers_, waiters_); }

private:
    uint8_t* workspace_;
    uint32_t arrivers_, waiters_;
};

template <pipe_t pipe>
void NotifyEvent(uint16_t flagId) {
    CrossCoreSetFlag<2, pipe>(flagId);
}

inline void WaitEvent(uint16_t flagId) { CrossCoreWaitFlag(flagId); }
constexpr uint16_t GetffstMsg(uint16_t mode, uint16_t flagId) {
    return (flagId & 15) << 8 | (mode & 3) << 4 | 1;
}

// The simulator's flags between cores need no address.
inline void SetSyncBaseAddr(uint64_t) {}

// Caches and atomics.

template <typename T, CacheLine extent, DcciDst target = DcciDst::CACHELINE_OUT>
void DataCacheCleanAndInvalid(const ascendsim::AnyTensor<T>& dst) {
    if constexpr (extent == CacheLine::ENTIRE_DATA_CACHE) {
        ascendsim::Call("system.caches:clean_and_invalidate", nullptr, target);
    } else {
        ascendsim::Call("system.caches:clean_and_invalidate", dst, target);
    }
}

#define PRELOAD(length) AscendC::ICachePreLoad(length)

template <typename T>
T ReadGmByPassDCache(T* addr) {
    return ascendsim::Call<std::remove_cv_t<T>>("system.uncached:read_gm_by_pass_dcache", addr);
}

template <typename T>
void WriteGmByPassDCache(T* addr, ascendsim::Exactly<T> value) {
    ascendsim::Call("system.uncached:write_gm_by_pass_dcache", addr, value);
}

#define ASCENDSIM_ATOMIC(Name, name)                                                            \
    template <typename T, typename... Values>                                                   \
    T Name(T* address, Values... values) {                                                      \
        return ascendsim::Call<T>("system.uncached:" name, address, static_cast<T>(values)...); \
    }

ASCENDSIM_ATOMIC(AtomicAdd, "atomic_add")
ASCENDSIM_ATOMIC(AtomicMax, "atomic_max")
ASCENDSIM_ATOMIC(AtomicMin, "atomic_min")
ASCENDSIM_ATOMIC(AtomicExch, "atomic_exch")
ASCENDSIM_ATOMIC(AtomicCas, "atomic_cas")
#undef ASCENDSIM_ATOMIC

inline void GetStoreAtomicConfig(uint16_t& atomicType, uint16_t& atomicOp) {
    auto config = ascendsim::Call<ascendsim::Words<2>>("system.atomics:get_store_atomic_config");
    atomicType = config[0];
    atomicOp = config[1];
}

// System variables and workspaces.

inline void GetArchVersion(uint32_t& coreVersion) {
    coreVersion = ascendsim::Call<uint32_t>("system.variables:get_arch_version");
}

enum class SaturationMode : uint8_t { FLOAT, CAST };

template <SaturationMode mode>
void SetSaturationFlag(bool enableSat) {
    constexpr int8_t bit = mode == SaturationMode::FLOAT ? 48 : 59;
    SetCtrlSpr<bit, bit>(!enableSat);
}

template <SaturationMode mode>
bool GetSaturationFlag() {
    constexpr int8_t bit = mode == SaturationMode::FLOAT ? 48 : 59;
    return !GetCtrlSpr<bit, bit>();
}

enum class EngineType : int32_t { AIC = 1, AIV = 2 };

template <EngineType engine, auto function, typename... Arguments>
void Async(Arguments... arguments) {
    if constexpr (static_cast<int32_t>(engine) == g_coreType) function(arguments...);
}

using ::GetSysWorkSpacePtr, ::SetSysWorkSpacePtr;

inline void SetSysWorkspaceForce(uint8_t* workspace) { SetSysWorkSpacePtr(workspace); }

inline void SetSysWorkspace(uint8_t* workspace) {
    if (workspace) ascendsim::Call("system.workspaces:offer_sys_workspace", workspace);
}

inline void SetSysWorkSpace(uint8_t* workspace) { SetSysWorkspace(workspace); }

inline uint8_t* GetUserWorkspace(uint8_t* workspace) {
    using Address = ascendsim::Maybe<uint8_t*>;
    return ascendsim::Call<uint8_t*>("system.workspaces:get_user_workspace",
                                     workspace ? Address(workspace) : Address());
}

// Lists of tensors.

template <typename T>
class TensorDesc {
public:
    void SetShapeAddr(uint64_t* shape) { shape_ = shape; }
    uint64_t GetDim() const { return dims_; }
    uint64_t GetIndex() const { return index_; }
    uint64_t GetShape(uint32_t offset) const { return shape_[offset]; }
    T* GetDataPtr() const { return data_; }

    GlobalTensor<T> GetDataObj() const {
        uint64_t size = 1;
        for (uint64_t dim = 0; dim < dims_; ++dim) size *= shape_[dim];
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer(data_, size);
        return tensor;
    }

private:
    friend class ListTensorDesc;
    uint64_t* shape_ = nullptr;
    uint64_t dims_ = 0, index_ = 0;
    T* data_ = nullptr;
};

class ListTensorDesc {
public:
    ListTensorDesc() = default;
    ListTensorDesc(void* data, uint32_t length = UINT32_MAX, uint32_t shapeSize = UINT32_MAX) {
        Init(data, length, shapeSize);
    }

    void Init(void* data, uint32_t length = UINT32_MAX, uint32_t shapeSize = UINT32_MAX) {
        list_ = ascendsim::Call<ascendsim::Handle>("system.tensor_lists:TensorList",
                                                   static_cast<uint8_t*>(data), length, shapeSize);
    }

    uint32_t GetSize() const {
        return list_ ? ascendsim::Call<uint32_t>("system.tensor_lists:TensorList.size", list_) : 0;
    }

    template <typename T>
    T* GetDataPtr(uint32_t index) const {
        return (T*)ascendsim::Call<uint64_t>("system.tensor_lists:TensorList.address", list_,
                                             index);
    }

    template <typename T>
    void GetDesc(TensorDesc<T>& desc, uint32_t index) const {
        desc.dims_ = ascendsim::Call<uint64_t>("system.tensor_lists:TensorList.dims", list_);
        desc.index_ = index;
        desc.data_ = GetDataPtr<T>(index);
        for (uint64_t dim = 0; dim < desc.dims_; ++dim) {
            desc.shape_[dim] = ascendsim::Call<uint64_t>("system.tensor_lists:TensorList.extent",
                                                         list_, index, dim);
        }
    }

private:
    ascendsim::Handle list_;
};

}  // namespace AscendC

namespace ascendsim {

// Under HAVE_WORKSPACE a kernel starts with this, and is left with the user's part.
template <typename T>
ASCENDSIM_INLINE void SplitWorkspace(T*& workspace) {
    SetSysWorkSpacePtr((uint8_t*)workspace);
    workspace = (T*)AscendC::GetUserWorkspace((uint8_t*)workspace);
}

}  // namespace ascendsim
