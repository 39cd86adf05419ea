// total += bias + the sum of weights[i] * terms[i]; before = the old total, by way of the
// workspace.

#include "accumulate_tiling.h"
#include "kernel_operator.h"

using namespace AscendC;

static_assert(ORIG_DTYPE_TERMS == DT_FLOAT16 && FORMAT_BEFORE == FORMAT_ND);

template <typename T, int room>
__global__ __aicore__ void accumulate(GM_ADDR total, GM_ADDR bias, GM_ADDR terms, GM_ADDR totalOut,
                                      GM_ADDR before, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(AccumulateTiling);
    GET_TILING_DATA(data, tiling);
    static_assert(std::is_same_v<T, DTYPE_TOTAL_REF> && room == SHORT);

    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 2 * room * sizeof(T));
    LocalTensor<T> sum = buffer.Get<T>(), term = sum[room];
    const auto at = [](auto* address) {
        GlobalTensor<T> tensor;
        tensor.SetGlobalBuffer((__gm__ T*)address);
        return tensor;
    };
    const auto copy = [&](const auto& to, const auto& from) {
        PipeBarrier<PIPE_ALL>();
        DataCopy(to, from, data.length);
        PipeBarrier<PIPE_ALL>();
    };

    copy(sum, at(total));
    copy(at(GetUserWorkspace(workspace)), sum);
    if (bias != nullptr) {
        copy(term, at(bias));
        Add(sum, sum, term, data.length);
    }
    ListTensorDesc list(terms);
    for (uint32_t i = 0; i < data.terms; ++i) {
        copy(term, at(list.GetDataPtr<T>(i)));
        Axpy(sum, term, T(data.weights[i]), data.length);
    }
    copy(at(totalOut), sum);
    copy(term, at(workspace));
    copy(at(before), term);
}
