// Kernels with planted bugs and stalls, and kernels that read single values.
#include "library/tiles.h"

using namespace AscendC;

template <typename T>
__aicore__ GlobalTensor<T> Gm(__gm__ T* address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

template <typename T = float>
__aicore__ LocalTensor<T> Ub(uint32_t address, uint32_t count = 64) {
    return LocalTensor<T>(TPosition::VECCALC, address, count);
}

__global__ __vector__ void sum(__gm__ float* src_stride, __gm__ float* z, int n, bool wait) {
    LocalTensor<float> left = Ub(0, n), right = Ub(65536, n), total = Ub(131072, n);
    tiles::Fetch(left, Gm(src_stride), 8, true);
    tiles::Fetch(right, Gm(src_stride), n, wait);
    Duplicate(left, 1.0f, n);
    Add(total, left,  // 三个操作数在同一组 bank
        right, n);
    tiles::Order<HardEvent::V_MTE3>();
    DataCopy(Gm(z), total, n);
}

__global__ __vector__ void misuses(__gm__ float* x, int how) {
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(queue, 1, 256);
    if (how == 0) queue.DeQue<float>();
    if (how == 1) Cast(Ub<half>(2), Ub(256), RoundMode::CAST_NONE, 8);
    if (how == 2) DataCopy(Ub(0), Gm(x), DataCopyParams{5000, 1, 0, 0});
    if (how == 3) DataCopy(LocalTensor<float>(TPosition::A1, 0, 64), Gm(x), 64);
    if (how == 4) WaitFlag<HardEvent::MTE2_V>(EVENT_ID3);
}

struct Tiling {
    int32_t rows;
    int32_t length;
};

__attribute__((noinline)) __aicore__ void Scale(LocalTensor<float> row, float by, int32_t length) {
    Muls(row, row, by, length);
}

// Each row is divided by its first element, which is data and steers nothing.
__global__ __vector__ void normalise(__gm__ float* x, __gm__ int32_t* copied, GM_ADDR tiling) {
    Tiling sizes = *reinterpret_cast<__gm__ Tiling*>(tiling);
    LocalTensor<float> row = Ub(0);
    for (int i = 0; i < sizes.rows; ++i) {
        tiles::Fetch(row, Gm(x)[i * sizes.length], sizes.length, true);
        float first = row.GetValue(0);
        Gm(copied).SetValue(i, row.ReinterpretCast<int32_t>().GetValue(1) + 1);
        Scale(row, 1.0f / (first > 0 ? first : 1.0f), sizes.length);
        tiles::Order<HardEvent::V_MTE3>();
        DataCopy(Gm(x)[i * sizes.length], row, sizes.length);
        tiles::Order<HardEvent::MTE3_MTE2>();
    }
}

__global__ __vector__ void count(__gm__ int32_t* counts) { counts[1] = 8; }

__global__ __vector__ void fill(__gm__ int32_t* counts, int which) {
    Duplicate(Ub(0), 0.0f, counts[which]);
}

// Elements 0 to 7 have been written.
__global__ __vector__ void reads(__gm__ float* z, int index, int how) {
    LocalTensor<float> values = Ub(0), result = Ub(256);
    LocalTensor<int32_t> words = values.ReinterpretCast<int32_t>();
    Duplicate(words, 8, 8);
    Duplicate(result, 1.0f, 16);
    if (how == 0 && values.GetValue(index) > 0) Duplicate(result, 2.0f, 8);
    if (how == 1) result.SetValue(words.GetValue(index) & 7, 0.0f);
    if (how == 2) Muls(result, result, 2 * values.GetValue(index), 8);
    if (how == 3) result.SetValue(0, values.GetValue(index) + 1);
    if (how == 4) result.SetValue(8, values.GetValue(index));
    if (how == 5) Muls(result[8], result[8], values.GetValue(index), 8);
    if (how == 6) DataCopy(Ub(512), Gm(z), words.GetValue(index) > 0 ? 8 : 0);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm(z), result, 8);
}

__aicore__ void Clean(GlobalTensor<int32_t> word) {
    DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(word);
}

__global__ __vector__ void polls(__gm__ float* z, __gm__ int32_t* word, int how) {
    if (GetBlockIdx() == 1) {
        Duplicate(Ub(0), 1.0f, 64);
        tiles::Order<HardEvent::V_MTE3>();
        DataCopy(Gm(z), Ub(0), 64);
        tiles::Order<HardEvent::MTE3_S>();
        *word = 1;
        Clean(Gm(word));
        return;
    }
    if (how == 0) {
        while (Gm(word).GetValue(0) == 0) Clean(Gm(word));
    } else if (how == 1) {
        for (;;) {
            Clean(Gm(word));
            if (*word) break;
        }
    } else if (how == 3) {
        int ready = 0;
        while (ready < GetBlockNum() - 1) {
            for (ready = 0; ready < GetBlockNum() - 1; ++ready) {
                Clean(Gm(word));
                if (word[ready] == 0) break;
            }
        }
    } else if (*word) {
        Clean(Gm(word));
    }
    DataCopy(Ub(0), Gm(z), 64);
}
