// The forms of copies and Cube calls whose C++ differs from Python's: constructors, arrays and
// template arguments.
#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr uint16_t kM = 32, kN = 48, kK = 64;

template <typename T>
GlobalTensor<T> Global(GM_ADDR address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer((__gm__ T*)address);
    return tensor;
}

template <typename T>
LocalTensor<T> Local(TPosition position, uint32_t address = 0) {
    return LocalTensor<T>(position, address, 16384 / sizeof(T));
}

void Settle() { PipeBarrier<PIPE_ALL>(); }

// A is kM x kK, and B is given transposed, as kN x kK.
LocalTensor<float> Multiply(GM_ADDR a, GM_ADDR b) {
    auto a1 = Local<half>(TPosition::A1), b1 = Local<half>(TPosition::B1, 16384);
    auto a2 = Local<half>(TPosition::A2), b2 = Local<half>(TPosition::B2);
    auto c = Local<float>(TPosition::CO1);
    DataCopy(a1, Global<half>(a), {1, kM, kK, 0, kK, kM, 1, 0});
    DataCopy(b1, Global<half>(b), Nd2NzParams(1, kN, kK, 0, kK, kN, 1, 0));
    Settle();
#if __NPU_ARCH__ == 3510
    Load2DBitModeParam window(
        LoadData2DParamsV2(0, 0, kM / 16, kK / 16, kM / 16, kM / 16, false, 0));
    LoadData<TPosition::A2, TPosition::A1>(a2, a1, window);
    MmadBitModeParams sizes;
    sizes.SetM(kM);
    sizes.SetN(kN);
    sizes.SetK(kK);
#else
    static constexpr IsResetLoad3dConfig kFromRegisters = {false, false};
    const uint8_t pads[4] = {};
    SetFmatrix(1, kM, pads, FmatrixMode::FMATRIX_LEFT);
    SetLoadDataPaddingValue(half(0));
    LoadData<half, kFromRegisters>(
        a2, a1, {pads, 0, 0, kK, kK, kM, 0, 0, 1, 1, 1, 1, 1, 1, false, false, 0});
    MmadParams sizes(kM, kN, kK, 0, false, true);
#endif
    LoadData(b2, b1, {0, kN * kK / 256, 1, 0, 0, false, 0});
    Settle();
    Mmad(c, a2, b2, sizes);
    Settle();
    return c;
}

}  // namespace

extern "C" __global__ __cube__ void relu_of_product(GM_ADDR a, GM_ADDR b, GM_ADDR c) {
    Fixpipe(Global<half>(c), Multiply(a, b), {kN, kM, kM, kN, true, F322F16, 0, 1, 0, 0, 0});
}

extern "C" __global__ __cube__ void product_in_nz(GM_ADDR a, GM_ADDR b, GM_ADDR c) {
    Fixpipe<float, float, CFG_NZ>(Global<float>(c), Multiply(a, b),
                                  FixpipeParamsV220(kN, kM, kM, 2 * kM, false));
}

extern "C" __global__ __cube__ void product_by_columns(GM_ADDR a, GM_ADDR b, GM_ADDR c) {
    FixpipeParamsC310<CO2Layout::COLUMN_MAJOR> params(kN, kM, kM, kM);
    params.params = {1, 0, 0, 1};
    Fixpipe<float, float, CFG_COLUMN_MAJOR>(Global<float>(c), Multiply(a, b), params);
}

extern "C" __global__ __vector__ void gaps_and_pads(GM_ADDR x, GM_ADDR y) {
    auto ub = Local<int32_t>(TPosition::VECIN);
    DataCopyParams bursts;
    bursts.blockCount = 2;
    bursts.blockLen = 1;
    bursts.srcGap = 1;
    DataCopy(ub, Global<int32_t>(x), bursts);
    DataCopyPad(ub[16], Global<int32_t>(x), {1, 20, 0, 0, 0}, {true, 1, 2, -7});
    Settle();
    DataCopyPad(Global<int32_t>(y), ub, {1, 96, 0, 0});
}

extern "C" __global__ __vector__ void every_other_row(GM_ADDR x, GM_ADDR y) {
    auto ub = Local<int32_t>(TPosition::VECIN);
    SliceInfo from[] = {{0, 7, 0, 1, 8}, {0, 4, 1, 1, 5}},
              to[] = {{0, 7, 0, 1, 8}, {0, 2, 0, 1, 3}};
    DataCopy(ub, Global<int32_t>(x), to, from, 2);
    Settle();
    DataCopy(Global<int32_t>(y), ub, 24);
}

extern "C" __global__ __vector__ void padded_transpose(GM_ADDR x, GM_ADDR y) {
    static constexpr NdDmaConfig kOneOnTheRight = {false, 0, 1};
    auto ub = Local<int32_t>(TPosition::VECIN);
    DataCopy<int32_t, 2, kOneOnTheRight>(ub, Global<int32_t>(x), {{{2, 1}, {1, 8}, {7, 2}}, -1});
    Settle();
    DataCopy(Global<int32_t>(y), ub, 24);
}

extern "C" __global__ __cube__ void clipped() { SetFixPipeClipRelu(0x3c00); }
