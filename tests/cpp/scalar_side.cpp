// Kernels that exercise the scalar unit, the launch, and the ways in which native code can fail.
#include "kernel_operator.h"

using namespace AscendC;

struct Span {
    int32_t first;
    int32_t count;
    float scale;
    int64_t unused[3];
};

__attribute__((noinline)) void Fill(__gm__ float* out, Span span) {
    for (int i = 0; i < span.count; ++i) out[span.first + i] = i * span.scale;
}

__global__ __aicore__ void by_value(__gm__ float* out, Span span) { Fill(out, span); }

__global__ __aicore__ void by_pointer(__gm__ float* out, GM_ADDR span) {
    Fill(out, *reinterpret_cast<__gm__ Span*>(span));
}

__global__ __aicore__ void numbers(__gm__ float* out, int8_t a, uint64_t b, half c, bool d) {
    out[0] = a;
    out[1] = b >> 60;
    out[2] = static_cast<bfloat16_t>(static_cast<float>(c));
    out[3] = d;
}

template <typename T, int value>
__global__ __aicore__ void constant(__gm__ T* out) {
    *out = value;
}

#define DEFINE_KERNEL(T) \
    extern "C" __global__ __aicore__ void one_##T(__gm__ T* out) { *out = 1; }
DEFINE_KERNEL(float)

__BLOCK_LOCAL__ int visits = 10;

__global__ __mix__(1, 2) void places(__gm__ int32_t* out) {
    visits += 1;
    PipeBarrier<PIPE_ALL>();
    if ASCEND_IS_AIV {
        out[GetBlockIdx() * 16] = block_idx * 1000 + GetSubBlockIdx() * 100 + visits;
    } else {
        out[64 + GetBlockIdx() * 16] = -GetBlockNum();
    }
}

__global__ __aicore__ void raw_ub(__gm__ int32_t* out) {
    LocalTensor<int32_t> tile(TPosition::VECCALC, 256, 8);
    auto* words = reinterpret_cast<__ubuf__ int32_t*>(tile.GetPhyAddr());
    for (int i = 0; i < 8; ++i) words[i] = i * i;
    tile.SetValue(0, static_cast<uint32_t>(tile.GetPhyAddr()) + tile.GetValue(3));
    GlobalTensor<int32_t> result;
    result.SetGlobalBuffer(out);
    DataCopy(result, tile, 8);
}

__global__ __aicore__ void arithmetic(__gm__ uint32_t* out, uint32_t turns) {
    uint32_t state = turns;
    for (uint32_t i = 0; i < turns; ++i) state = (state * 1664525u) ^ (state >> 7);
    *out = state;
}

__global__ __aicore__ void divides_in_array(__gm__ float* out, uint64_t turns) {
    float values[4] = {1, 2, 3, 4};
    for (uint64_t i = 0; i < turns; ++i) values[i & 3] = 3 / values[i & 3];
    *out = values[0];
}

__global__ __aicore__ void same_word(__gm__ int32_t* out) { *out = GetBlockIdx(); }

__global__ __aicore__ void past_the_end(__gm__ int32_t* out) { out[1 << 20] = 1; }

__global__ __aicore__ void divides(__gm__ int32_t* out, int32_t by) { *out = 100 / by; }

__attribute__((noinline)) int Deep(int depth) {
    volatile char frame[256];
    frame[0] = depth;
    return depth < 0 ? 0 : Deep(depth + 1) + frame[0];  // recurses
}

__global__ __aicore__ void fails(int how) {
    if (how == 0) *static_cast<volatile int*>(nullptr) = 1;
    if (how == 1) abort();
    if (how == 2) exit(3);
    assert(how != 3);
    if (how == 4) Deep(0);
    if (how == 5) *reinterpret_cast<volatile int*>(stdout) = 0;
    if (how == 6) __builtin_trap();
}

__global__ __aicore__ void spins(int step) {
    for (int i = 0; i < 10; i += step) continue;
}
