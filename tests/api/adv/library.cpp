// Each kernel makes one high-level call on 8 rows of 64, in the form that its name gives.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kRows = 8, kColumns = 64, kSize = kRows * kColumns;

struct Tensors {
    LocalTensor<float> y, x, a, b;
    LocalTensor<uint8_t> work;
};

template <typename Body>
__aicore__ inline void Run(GM_ADDR result, GM_ADDR source, Body body) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffers[5];
    for (auto& each : buffers) pipe.InitBuffer(each, kSize * sizeof(float));
    Tensors t{buffers[0].Get<float>(), buffers[1].Get<float>(), buffers[2].Get<float>(),
              buffers[3].Get<float>(), buffers[4].Get<uint8_t>()};
    GlobalTensor<float> x, y;
    x.SetGlobalBuffer((__gm__ float*)source);
    y.SetGlobalBuffer((__gm__ float*)result);
    DataCopy(t.x, x, kSize);
    Duplicate(t.y, 0.0f, kSize);
    Duplicate(t.a, 2.0f, kSize);
    PipeBarrier<PIPE_ALL>();
    body(t);
    PipeBarrier<PIPE_ALL>();
    DataCopy(y, t.y, kSize);
}

#define KERNEL(name, ...)                                              \
    extern "C" __global__ __vector__ void name(GM_ADDR y, GM_ADDR x) { \
        Run(y, x, [](Tensors& t) { __VA_ARGS__; });                    \
    }

KERNEL(nothing)
KERNEL(tanh_whole, Tanh(t.y, t.x))
KERNEL(tanh_with_work, Tanh<float, false>(t.y, t.x, t.work))
KERNEL(tanh_counted, Tanh(t.y, t.x, 100))
KERNEL(tanh_resized, t.x.SetSize(100); Tanh(t.y, t.x, t.work))
KERNEL(squared, Power(t.y, t.x, 2.0f))
KERNEL(two_to, Power(t.y, 2.0f, t.x, t.work, kSize))
KERNEL(swiglu, SwiGLU<float, false>(t.y, t.a, t.x, 1, kSize))
KERNEL(overlapping, Sigmoid(t.x, t.x))

KERNEL(softmax_by_shape_info, uint32_t shape[] = {2, 4, kColumns};
       t.x.SetShapeInfo(ShapeInfo(3, shape)); SoftMax(t.y, t.x, SoftMaxTiling{}))
KERNEL(flash_first_tile, LocalTensor<float> none;
       const SoftMaxShapeInfo shape{kRows, kColumns, kRows, kColumns};
       SoftmaxFlashV2<float, false>(t.y, t.a, t.b, t.x, none, none, none, t.work,
                                    SoftMaxFlashV2TilingFunc(shape, 4, 4, 0)))

constexpr uint32_t kShape[] = {kRows, kColumns}, kColumn[] = {kRows, 1};
KERNEL(row_sums_broadcast, ReduceSum<float, Pattern::Reduce::AR>(t.a, t.x, t.work, kShape, true);
       BroadCast<float, 2, 1>(t.y, t.a, kShape, kColumn))
KERNEL(column_maxima, ReduceMax<float, Pattern::Reduce::RA, true>(t.y, t.x, kShape, true))
KERNEL(row_means, Mean<float, float>(t.y, t.x, {kRows, kColumns, kColumns}))
KERNEL(progression, ArithProgression<float>(t.y, 1, 2, kSize))

KERNEL(requantised, auto bytes = t.b.ReinterpretCast<int8_t>();
       auto halves = t.a.ReinterpretCast<half>();
       AscendQuant(bytes, t.x, t.work, t.a, 0.0f, kColumns, kSize); bytes.SetSize(kSize);
       AscendAntiQuant<int8_t, half, false>(halves, bytes, half(0.5), t.work, kRows);
       Cast(t.y, halves, RoundMode::CAST_NONE, kSize))
KERNEL(dequantised, auto whole = t.b.ReinterpretCast<int32_t>();
       Cast(whole, t.x, RoundMode::CAST_RINT, kSize);
       AscendDequant(t.y, whole, t.a, t.work, kColumns))
KERNEL(without_beta, LocalTensor<float> none; Duplicate(t.b, 0.0f, kSize);
       Normalize<float, float, false, NLCFG_NOBETA>(t.y, t.b[64], t.b, t.a, t.x, t.a, none, 2.0f,
                                                    {kRows, kColumns, kColumns}))
KERNEL(largest, LocalTensor<int32_t> noIndex; LocalTensor<bool> noFinish;
       TopK<float>(t.y, t.b.ReinterpretCast<int32_t>(), t.x, noIndex, noFinish, 8, TopkTiling{},
                   {kRows, kColumns, kColumns}))
KERNEL(philox, PhiloxRandom(t.y, {0, 0}, {0, 0, 0, 0}, 64))

extern "C" __global__ __vector__ void filled(GM_ADDR y, uint32_t count) {
    GlobalTensor<float> out;
    out.SetGlobalBuffer((__gm__ float*)y);
    InitGlobalMemory(out, count, 3.0f);
    InitOutput<float>(out[count], 1, 3);
}
