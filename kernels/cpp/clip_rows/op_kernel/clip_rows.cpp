#include "kernel_operator.h"

using namespace AscendC;

template <typename T>
__aicore__ inline void Clip(GM_ADDR x, GM_ADDR y, const ClipRowsTiling& tiling) {
    GlobalTensor<T> xGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x, tiling.totalLength);
    yGm.SetGlobalBuffer((__gm__ T*)y, tiling.totalLength);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    pipe.InitBuffer(inQueue, 2, tiling.tileLength * sizeof(T));
    pipe.InitBuffer(outQueue, 2, tiling.tileLength * sizeof(T));

    const uint64_t first = GetBlockIdx() * tiling.coreLength;
    const uint64_t end = min(first + tiling.coreLength, tiling.totalLength);
    for (uint64_t start = first; start < end; start += tiling.tileLength) {
        const uint32_t count = min(end - start, uint64_t{tiling.tileLength});
        const DataCopyExtParams bytes{1, uint32_t(count * sizeof(T)), 0, 0, 0};

        LocalTensor<T> xLocal = inQueue.AllocTensor<T>();
        DataCopyPad(xLocal, xGm[start], bytes, {false, 0, 0, 0});
        inQueue.EnQue(xLocal);

        xLocal = inQueue.DeQue<T>();
        LocalTensor<T> yLocal = outQueue.AllocTensor<T>();
        Maxs(yLocal, xLocal, T(-tiling.limit), count);
        PipeBarrier<PIPE_V>();
        Mins(yLocal, yLocal, T(tiling.limit), count);
        outQueue.EnQue(yLocal);
        inQueue.FreeTensor(xLocal);

        yLocal = outQueue.DeQue<T>();
        DataCopyPad(yGm[start], yLocal, bytes);
        outQueue.FreeTensor(yLocal);
    }
}

extern "C" __global__ __aicore__ void clip_rows(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                GM_ADDR tiling) {
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    GET_TILING_DATA(tilingData, tiling);
    if (TILING_KEY_IS(1)) {
        Clip<DTYPE_X>(x, y, tilingData);
    }
}
