// TPipe, queues, buffers and pools: handles on the objects of api/memory.
#pragma once

#include "tensor.h"

namespace AscendC {

using TEventID = int8_t;

struct TQueConfig {
    bool nd2nz = false;
    bool nz2nd = false;
    bool scmBlockGroup = false;
    uint32_t bufferLen = 0;
    uint32_t bufferNumber = 0;
    uint32_t consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false;
    bool enableLoopQueue = false;
};

}  // namespace AscendC

namespace ascendsim {

// A queue whatever its positions. A TBuf has the depth -1.
class Queue {
public:
    constexpr Queue(AscendC::TPosition src, AscendC::TPosition dst, int32_t depth)
        : src_(src), dst_(dst), depth_(depth) {}

    ASCENDSIM_INLINE Handle Open() {
        if (!handle_) handle_ = Call<Handle>(".objects:new_queue", src_, dst_, depth_);
        return handle_;
    }

    ASCENDSIM_INLINE Handle Get() const { return handle_; }

private:
    Handle handle_;
    AscendC::TPosition src_, dst_;
    int32_t depth_;
};

template <typename T>
ASCENDSIM_INLINE AscendC::LocalTensor<T> TensorOver(Words<4> buffer) {
    AscendC::LocalTensor<T> tensor;
    tensor.address_ = {uint32_t(buffer[0]), uint32_t(buffer[1]), (AscendC::TBufHandle)buffer[2],
                       uint8_t(buffer[3])};
    tensor.limit_ = buffer[0] + buffer[1];
    return tensor;
}

// What a TPipe and a TBufPool have in common.
class Lender {
public:
    template <typename Que>
    bool InitBuffer(Que& que, uint8_t num, uint32_t len) {
        Call("memory.pools:Lender.init_buffer", handle_, que.queue_.Open(), num, len);
        return true;
    }

    template <typename Buf>
    bool InitBuffer(Buf& buf, uint32_t len) {
        return InitBuffer(buf, 1, len);
    }

    template <typename Pool>
    bool InitBufPool(Pool& pool, uint32_t len, const Lender& shared = {}) {
        Call("memory.pools:Lender.init_pool", handle_, pool.Open(), len, shared.handle_);
        return true;
    }

    Handle handle_;
};

}  // namespace ascendsim

namespace AscendC {

template <TPosition src, TPosition dst, int32_t depth, auto mask = 0>
class TQueBind {
public:
    template <typename T>
    ASCENDSIM_INLINE LocalTensor<T> AllocTensor() {
        return Take<T>(".objects:alloc_tensor");
    }

    template <typename T>
    ASCENDSIM_INLINE void AllocTensor(LocalTensor<T>& tensor) {
        tensor = Take<T>(".objects:alloc_tensor", true);
    }

    template <typename T>
    ASCENDSIM_INLINE bool EnQue(const LocalTensor<T>& tensor) {
        return Give(".objects:enque", tensor.Buffer());
    }

    template <TPosition srcUser, TPosition dstUser, typename T>
    ASCENDSIM_INLINE bool EnQue(const LocalTensor<T>& tensor) {
        return Give(".objects:enque", tensor.Buffer(), srcUser, dstUser);
    }

    template <typename T = uint8_t>
    ASCENDSIM_INLINE LocalTensor<T> DeQue() {
        return Take<T>(".objects:deque");
    }

    template <TPosition srcUser, TPosition dstUser, typename T>
    ASCENDSIM_INLINE LocalTensor<T> DeQue() {
        return DeQue<T>();
    }

    template <typename T>
    ASCENDSIM_INLINE void DeQue(LocalTensor<T>& tensor) {
        tensor = Take<T>(".objects:deque", tensor.Buffer(), true);
    }

    template <typename T>
    ASCENDSIM_INLINE void FreeTensor(const LocalTensor<T>& tensor) {
        Give(".objects:free_tensor", tensor.Buffer());
    }

    void FreeAllEvent() { ascendsim::Call("memory.queues:Queue.free_all_events", queue_.Open()); }
    int32_t GetTensorCountInQue() {
        return ascendsim::Call<int32_t>("memory.queues:Queue.count", queue_.Open());
    }
    bool HasTensorInQue() { return GetTensorCountInQue(); }
    bool VacantInQue() {
        return ascendsim::Call<bool>("memory.queues:Queue.is_vacant", queue_.Open());
    }
    bool HasIdleBuffer() {
        return ascendsim::Call<bool>("memory.queues:Queue.has_idle_buffer", queue_.Open());
    }

    // For a pool of the kernel's own, which places each buffer.
    void InitStartBufHandle(TBufHandle, uint8_t num, uint32_t) {
        ascendsim::Call("memory.queues:Queue.announce", queue_.Open(), num);
    }

    template <typename Pool>
    void InitBufHandle(Pool* pool, uint32_t index, TBufHandle, uint32_t address, uint32_t len) {
        ascendsim::Call("memory.pools:Pool.place_buffer", pool->Open(), queue_.Open(), index,
                        address, len);
    }

    ascendsim::Queue queue_{src, dst, depth};

protected:
    template <typename T, typename... More>
    ASCENDSIM_INLINE LocalTensor<T> Take(const char* target, More... more) {
        return ascendsim::TensorOver<T>(
            ascendsim::Call<ascendsim::Words<4>>(target, queue_.Get(), more...));
    }

    template <typename... More>
    ASCENDSIM_INLINE bool Give(const char* target, More... more) {
        ascendsim::Call(target, queue_.Get(), more...);
        return true;
    }
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position, position, depth, mask> {};

template <TPosition position, int32_t depth = 1, auto mask = 0>
using TSCM = TQueBind<position, TPosition::TSCM, depth, mask>;

template <TPosition position = TPosition::LCM>
class TBuf : public TQueBind<position, position, -1> {
public:
    template <typename T>
    ASCENDSIM_INLINE LocalTensor<T> Get() {
        return this->template Take<T>(".objects:get", 0);
    }

    template <typename T>
    ASCENDSIM_INLINE LocalTensor<T> Get(uint32_t len) {
        return GetWithOffset<T>(len, 0);
    }

    template <typename T>
    ASCENDSIM_INLINE LocalTensor<T> GetWithOffset(uint32_t size, uint32_t bufOffset) {
        auto whole = this->template Take<uint8_t>(".objects:get", bufOffset);
        auto tensor = whole[bufOffset].template ReinterpretCast<T>();
        tensor.SetSize(size);
        return tensor;
    }

    // A TBuf has no flags, so its queue calls only hand its one buffer round.
    template <typename T>
    LocalTensor<T> AllocTensor() {
        return Get<T>();
    }

    template <typename T>
    LocalTensor<T> DeQue() {
        return Get<T>();
    }

    template <typename T>
    void EnQue(const LocalTensor<T>&) {}

    template <typename T>
    void FreeTensor(const LocalTensor<T>&) {}
};

template <TPosition position, uint32_t bufIDSize = 4>
class TBufPool : public ascendsim::Lender {
public:
    ascendsim::Handle Open() {
        if (!handle_)
            handle_ = ascendsim::Call<ascendsim::Handle>("memory.pools:Pool", position, bufIDSize);
        return handle_;
    }

    template <typename... Arguments>
    bool InitBuffer(Arguments&&... arguments) {
        Open();
        return Lender::InitBuffer(arguments...);
    }

    void Reset() { ascendsim::Call("memory.pools:Pool.reset", Open()); }
};

// The members that make a class a pool. It counts bytes and buffers itself, and needs no handles.
#define EXTERN_IMPL_BUFPOOL(Pool, position, bufIDSize)                                          \
public:                                                                                         \
    ascendsim::Handle Open() { return pool_.Open(); }                                           \
    void Init() { poolOffset_ = poolBuffers_ = 0; }                                             \
    void Reset() { pool_.Reset(), Init(); }                                                     \
    AscendC::TBufHandle GetBufHandle(uint8_t) { return nullptr; }                               \
    uint32_t GetCurAddr() { return PoolStart() + poolOffset_; }                                 \
    void SetCurAddr(uint32_t address) { poolOffset_ = address - PoolStart(); }                  \
    uint8_t GetCurBufSize() { return poolBuffers_; }                                            \
    void SetCurBufSize(uint8_t count) { poolBuffers_ = count; }                                 \
                                                                                                \
private:                                                                                        \
    uint32_t PoolStart() { return ascendsim::Call<uint32_t>(".objects:pool_address", Open()); } \
    AscendC::TBufPool<position, bufIDSize> pool_;                                               \
    uint32_t poolOffset_ = 0, poolBuffers_ = 0

class TPipe;

}  // namespace AscendC

inline __BLOCK_LOCAL__ AscendC::TPipe* g_tPipePtr = nullptr;

namespace AscendC {

class TPipe : public ascendsim::Lender {
public:
    ASCENDSIM_INLINE TPipe() {
        handle_ = ascendsim::Call<ascendsim::Handle>("memory.pipe:open_only_pipe");
        g_tPipePtr = this;
    }

    ASCENDSIM_INLINE ~TPipe() { ascendsim::Call("memory.pipe:Pipeline.close", handle_); }

    void Init() { Reset(); }
    uint8_t* GetBaseAddr(int8_t position) { return (uint8_t*)ascendsim::LocalAddress(position, 0); }
    void Reset() { ascendsim::Call("memory.pipe:reset_pipe"); }
    void Destroy() { ascendsim::Call("memory.pipe:Pipeline.destroy", handle_); }
    void DestroyWithoutPipeAll() { ascendsim::Call("memory.pipe:Pipeline.reset", handle_); }

    template <HardEvent event>
    TEventID AllocEventID() {
        return ascendsim::Call<TEventID>("memory.pipe:alloc_event_id", event);
    }

    template <HardEvent event>
    void ReleaseEventID(TEventID id) {
        ascendsim::Call("memory.pipe:release_event_id", event, id);
    }

    template <HardEvent event>
    TEventID FetchEventID() {
        return FetchEventID(event);
    }

    TEventID FetchEventID(HardEvent event) {
        return ascendsim::Call<TEventID>("memory.pipe:fetch_event_id", event);
    }
};

}  // namespace AscendC

ASCENDSIM_INLINE AscendC::TPipe* GetTPipePtr() { return g_tPipePtr; }

namespace AscendC {
using ::GetTPipePtr;
}
