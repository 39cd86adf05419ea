// Tails that take in leftovers or filler, and their cures.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t TILE = 64;

__simd_vf__ void AddInRegisters(__ubuf__ float* total, __ubuf__ float* tile, uint32_t count) {
    Reg::RegTensor<float> sum, more;
    Reg::MaskReg mask = Reg::UpdateMask<float>(count);
    Reg::LoadAlign(sum, total);
    Reg::LoadAlign(more, tile);
    Reg::Add(sum, sum, more, mask);
    Reg::StoreAlign(total, sum, mask);
}

// Adds up the tiles of x. The last one is taken as `taken` elements, however many it has.
__global__ __vector__ void add_tiles(__gm__ float* x, __gm__ float* z, uint32_t size,
                                     uint32_t taken, bool inRegisters) {
    GlobalTensor<float> xGm, zGm;
    xGm.SetGlobalBuffer(x);
    zGm.SetGlobalBuffer(z);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> queue;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(queue, 2, TILE * sizeof(float));
    pipe.InitBuffer(buffer, TILE * sizeof(float));
    LocalTensor<float> total = buffer.Get<float>();
    Duplicate(total, 0.0f, TILE);
    for (uint32_t first = 0; first < size; first += TILE) {
        bool isLast = size - first <= TILE;
        uint32_t bytes = (isLast ? size - first : TILE) * sizeof(float);
        LocalTensor<float> tile = queue.AllocTensor<float>();
        DataCopyPad(tile, xGm[first], DataCopyExtParams{1, bytes, 0, 0, 0},
                    DataCopyPadExtParams<float>{false, 0, 0, 0});
        queue.EnQue(tile);
        tile = queue.DeQue<float>();
        uint32_t count = isLast ? taken : TILE;
        if (inRegisters) {
            AddInRegisters((__ubuf__ float*)total.GetPhyAddr(), (__ubuf__ float*)tile.GetPhyAddr(),
                           count);
        } else {
            Add(total, total, tile, count);
        }
        queue.FreeTensor(tile);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(zGm, total, TILE);
}
