// Kernels for test_memo.py and test_endless.py. Nothing keeps a script correct.

#include "kernel_operator.h"

using namespace AscendC;

constexpr int kTile = 64;

struct Script {
    int32_t turns, count;
    struct {
        int32_t kind, a, b;
    } actions[16];
};

__global__ __vector__ void scripted(__gm__ float* xs, __gm__ float* ys, Script script) {
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer(xs);
    y.SetGlobalBuffer(ys);
    TPipe pipe;
    TQue<TPosition::VECIN, 2> queue;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(queue, 3, kTile * sizeof(float));
    pipe.InitBuffer(buffer, 4 * kTile * sizeof(float));
    LocalTensor<float> held;
    bool holds = false;
    int64_t offset = GetBlockIdx() * 512;
    for (int turn = 0; turn < script.turns; ++turn) {
        for (int i = 0; i < script.count; ++i) {
            auto [kind, a, b] = script.actions[i];
            LocalTensor<float> one = buffer.Get<float>()[a * kTile];
            LocalTensor<float> other = buffer.Get<float>()[b * kTile];
            if (kind == 0) {
                LocalTensor<float> tile = queue.AllocTensor<float>();
                DataCopy(tile, x[turn % 8 * b * kTile], kTile);
                queue.EnQue(tile);
                tile = queue.DeQue<float>();
                Adds(one, tile, 1.0f, kTile);
                queue.FreeTensor(tile);
            } else if (kind == 1) {
                Add(one, one, other, kTile - turn % 2 * 8);
            } else if (kind == 2) {
                DataCopy(y[offset], one, kTile);
            } else if (kind == 3) {
                DataCopyPad(y[offset], one, DataCopyExtParams{2, 12, 0, 4, 0});
            } else if (kind == 4) {
                DataCopy(one, y[offset], kTile);
            } else if (kind == 5) {
                offset += a == 0 ? 128 : a == 1 ? -128 : a == 2 ? 8 : 1;
            } else if (kind == 6) {
                a % 2 ? PipeBarrier<PIPE_ALL>() : PipeBarrier<PIPE_V>();
            } else if (kind == 7) {
                one.SetValue(b, other.GetValue(a) + 1);
            } else if (kind == 8) {
                holds ? queue.FreeTensor(held) : void(held = queue.AllocTensor<float>());
                holds = !holds;
            } else if (kind == 9) {
                SetVectorMask<float>(8 + 8 * a);
            } else if (kind == 10) {
                Duplicate<float, false>(one, 2.0f, MASK_PLACEHOLDER, 1, 1, 8);
            } else if (kind == 11) {
                a % 2 ? SetAtomicAdd<float>() : SetAtomicNone();
            } else if (kind == 12) {
                a ? SetFlag<HardEvent::V_MTE3>(5) : WaitFlag<HardEvent::V_MTE3>(5);
            } else {
                ReduceSum(one, other, buffer.Get<float>()[(a + 1) % 4 * kTile], kTile);
            }
        }
    }
}

// It waits for a word that no block stores, or else until it has asked so often.
__global__ __vector__ void waits(__gm__ int32_t* word, int32_t tries) {
    static int32_t asked;
    asked = 0;
    GlobalTensor<int32_t> flag;
    flag.SetGlobalBuffer(word);
    while (!flag.GetValue(0) && (!tries || ++asked < tries)) PipeBarrier<PIPE_ALL>();
}

__global__ __vector__ void stands_still(__gm__ float* xs, int32_t step) {
    GlobalTensor<float> x;
    x.SetGlobalBuffer(xs);
    LocalTensor<float> tile(TPosition::VECIN, 0, kTile);
    for (int32_t offset = 0; offset < 1 << 12; offset += step) {
        DataCopy(tile, x, kTile);
        PipeBarrier<PIPE_ALL>();
    }
}
