// Each row is divided by its greatest element, which the scalar unit has to wait for.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int WIDTH = 2048;
using Rows = TQue<TPosition::VECIN, 1>;

__aicore__ inline void CopyIn(Rows& rows, const GlobalTensor<float>& source) {
    LocalTensor<float> row = rows.AllocTensor<float>();
    DataCopy(row, source, WIDTH);
    rows.EnQue(row);
}

__global__ __vector__ void normalise(GM_ADDR x, GM_ADDR z, int count, int isEarly) {
    GlobalTensor<float> xGm, zGm;
    xGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(x));
    zGm.SetGlobalBuffer(reinterpret_cast<__gm__ float*>(z));
    TPipe pipe;
    Rows rows;
    TQue<TPosition::VECOUT, 1> results;
    TBuf<TPosition::VECCALC> spare;
    pipe.InitBuffer(rows, 2, WIDTH * sizeof(float));
    pipe.InitBuffer(results, 2, WIDTH * sizeof(float));
    pipe.InitBuffer(spare, WIDTH * sizeof(float));
    LocalTensor<float> top = spare.Get<float>();

    if (isEarly) CopyIn(rows, xGm);
    for (int i = 0; i < count; ++i) {
        if (!isEarly) CopyIn(rows, xGm[i * WIDTH]);
        LocalTensor<float> row = rows.DeQue<float>();
        if (isEarly && i + 1 < count) CopyIn(rows, xGm[(i + 1) * WIDTH]);
        ReduceMax(top, row, top[8], WIDTH);
        const float greatest = top.GetValue(0);
        LocalTensor<float> result = results.AllocTensor<float>();
        Muls(result, row, 1 / greatest, WIDTH);
        rows.FreeTensor(row);
        results.EnQue(result);
        result = results.DeQue<float>();
        DataCopy(zGm[i * WIDTH], result, WIDTH);
        results.FreeTensor(result);
    }
}
