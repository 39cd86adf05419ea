// The forms of the Vector calls. Each kernel works on eight rows of 1 KiB, which the test fills.
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t kRowBytes = 1024, kBytes = 8 * kRowBytes;

template <typename T>
__aicore__ inline LocalTensor<T> Row(uint32_t row) {
    return LocalTensor<T>(TPosition::VECCALC, row * kRowBytes, kRowBytes * 8 / ascendsim::kBits<T>);
}

// Loads the rows, runs the body, and stores them.
#define KERNEL(name)                                                   \
    __aicore__ inline void name##_body();                              \
    extern "C" __global__ __vector__ void name(__gm__ uint8_t* data) { \
        GlobalTensor<uint8_t> gm;                                      \
        gm.SetGlobalBuffer(data);                                      \
        LocalTensor<uint8_t> ub(TPosition::VECCALC, 0, kBytes);        \
        DataCopy(ub, gm, kBytes);                                      \
        PipeBarrier<PIPE_ALL>();                                       \
        name##_body();                                                 \
        PipeBarrier<PIPE_ALL>();                                       \
        DataCopy(gm, ub, kBytes);                                      \
    }                                                                  \
    __aicore__ inline void name##_body()

KERNEL(masks) {
    auto x = Row<float>(0), y = Row<float>(1);
    uint64_t bits[1] = {0b101};
    const uint64_t* placeholder = MASK_PLACEHOLDER_LIST;
    Add(Row<float>(2), x, y, 70);
    Sub(Row<float>(3), x, y, 3, 2, {1, 1, 1, 8, 8, 8});
    Mul<float>(Row<float>(4), x, y, bits, 2, BinaryRepeatParams());
    SetMaskCount();
    SetVectorMask<float, MaskMode::COUNTER>(0, 100);
    Muls<float, false>(Row<float>(5), x, 3, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
    Adds<float, float, false>(Row<float>(6), x, 0.5, placeholder, 1, {1, 1, 8, 8});
    SetMaskNorm();
    ResetMask();
}

KERNEL(operators) {
    auto x = Row<float>(0), y = Row<float>(1), z = Row<float>(2);
    z = x * y;
    Row<uint8_t>(3) = x < y;
}

KERNEL(composites) {
    auto x = Row<half>(0), y = Row<half>(1);
    AddRelu(Row<half>(2), x, y, 128);
    SubRelu(Row<half>(2)[128], x, y, 128);
    FusedMulAdd(Row<half>(3), x, y, 128);
    FusedMulAddRelu(Row<half>(3)[128], x, y, 128);
    MulAddDst(Row<float>(4), x, y, 128);
    Axpy(Row<float>(4)[128], x, 2, 128);
    MulCast(Row<int8_t>(5), x, y, 128);
    AddReluCast(Row<int8_t>(5)[128], x, y, 128);
    SubReluCast<int8_t, half, true>(Row<int8_t>(5)[256], x, y, 128, 1, {1, 1, 1, 4, 8, 8});
}

KERNEL(dequantise) {
    auto words = Row<int32_t>(0);
    auto halves = Row<int16_t>(1);
    SetDeqScale(half(0.5));
    CastDequant(Row<half>(2), words, 64);
    AddDeqRelu<true>(Row<half>(3), words, words, 64, 1, {1, 1, 1, 4, 8, 8});
    SetDeqScale(2.0f, 1, true);
    CastDeq<int8_t, int16_t, false, false>(Row<int8_t>(4), halves, 16);
    float scales[VDEQ_TENSOR_SIZE];
    int16_t offsets[VDEQ_TENSOR_SIZE] = {};
    bool signs[VDEQ_TENSOR_SIZE];
    for (int i = 0; i < VDEQ_TENSOR_SIZE; ++i) scales[i] = i, signs[i] = true;
    SetDeqScale(Row<uint64_t>(7), VdeqInfo(scales, offsets, signs));
    CastDequant(Row<int8_t>(4), halves, 16);
}

KERNEL(registers) {
    auto x = Row<float>(0), work = Row<float>(1), out = Row<float>(7);
    ReduceSum(Row<float>(2), x, work, 200);
    int64_t bits = GetAccVal();
    out.SetValue(0, GetReduceRepeatSumSpr<float>());
    out.SetValue(1, *reinterpret_cast<float*>(&bits));
    WholeReduceMax<float>(Row<float>(3), x, 64, 4, 1, 1, 8);
    float best, place;
    GetReduceMaxMinCount(best, place);
    out.SetValue(2, best);
    out.SetValue(3, *reinterpret_cast<uint32_t*>(&place));
    uint64_t kept;
    GatherMask(Row<float>(4), x, 2, false, 0, {1, 2, 8, 0}, kept);
    out.SetValue(4, kept);
    BlockReduceSum(Row<float>(5), x, 1, 64, 1, 1, 8);
    ReduceRepeat<ReduceType::MIN>(Row<float>(6), x, 64, 4, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE);
}

KERNEL(sorts) {
    auto scores = Row<float>(0), runs = Row<float>(2);
    CreateVecIndex(Row<int32_t>(1), 0, 64);
    PipeBarrier<PIPE_V>();
    Sort32(runs, scores, Row<uint32_t>(1), 2);
    Sort<float, true>(Row<float>(3), scores, Row<uint32_t>(1), Row<float>(4), 2);
    PipeBarrier<PIPE_V>();
    Duplicate(Row<float>(4), 0.f, 256);  // the work space, which is stored with the results
    MrgSortSrcList<float> lists;
    lists.src1 = runs;
    lists.src2 = runs[GetSortOffset<float>(32)];
    uint16_t lengths[4] = {32, 32};
    uint32_t taken[4];
    MrgSort<float, true>(Row<float>(5), lists, lengths, taken, 0b11, 1);
    for (int way = 0; way < 4; ++way) Row<uint32_t>(6).SetValue(way, taken[way]);
}

KERNEL(transposes) {
    LocalTensor<half> dstTensors[NCHW_CONV_ADDR_LIST_SIZE], srcTensors[NCHW_CONV_ADDR_LIST_SIZE];
    uint64_t dstAddresses[16], srcAddresses[16];
    for (int i = 0; i < 16; ++i) {
        srcTensors[i] = Row<half>(0)[16 * i];
        dstTensors[i] = Row<half>(1)[16 * i];
        srcAddresses[i] = (uint64_t)srcTensors[i].GetPhyAddr();
        dstAddresses[i] = (uint64_t)Row<half>(2)[16 * i].GetPhyAddr();
        Row<uint64_t>(6).SetValue(i, srcAddresses[i]);
        Row<uint64_t>(7).SetValue(i, (uint64_t)Row<half>(3)[16 * i].GetPhyAddr());
    }
    TransDataTo5HDParams params;
    TransDataTo5HD(dstTensors, srcTensors, params);
    TransDataTo5HD<half>(dstAddresses, srcAddresses, params);
    TransDataTo5HD<half>(Row<uint64_t>(7), Row<uint64_t>(6), params);
    Transpose(Row<half>(4), Row<half>(0));
}

constexpr BinaryConfig kScalarFirst = {0};

KERNEL(flexible) {
    auto x = Row<float>(0), y = Row<float>(1);
    Subs(Row<float>(2), x, 1.0f, 64);
    Subs(Row<float>(2)[64], 1.0f, x, 64);
    Muls(Row<float>(2)[128], x, y[3], 64);
    Divs<BinaryDefaultType, true, kScalarFirst>(Row<float>(2)[192], y[3], x, 64, 1, {});
    Compares(Row<uint8_t>(3), 10.0f, x, CMPMODE::LT, 64);
    PipeBarrier<PIPE_V>();
    Select(Row<float>(4), Row<uint8_t>(3), -1.0f, x, SELMODE::VSEL_TENSOR_SCALAR_MODE, 64);
    MulsCast(Row<half>(5), 0.5f, x, 64);
    AbsSub(Row<float>(6), x, y, 64);
    FusedExpSub(Row<float>(7), x, x, 64);
}

constexpr DivConfig kExact = {DivAlgo::PRECISION_0ULP_FTZ_FALSE};

KERNEL(software_division) {
    Exp<float, DEFAULT_EXP_CONFIG>(Row<float>(2), Row<float>(0), 64);
    Div<float, kExact>(Row<float>(2), Row<float>(0), Row<float>(1), 64);
}

KERNEL(wrong_type) { Exp(Row<int32_t>(1), Row<int32_t>(0), 64); }
