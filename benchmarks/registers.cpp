// Vector functions whose time on an Ascend 950 is published, restated for benchmarks/registers.py.
// All but `gelu` leave out the copies, which the published Vector times do not include.
#include "kernel_operator.h"

using namespace AscendC;
using namespace AscendC::Reg;

using Floats = RegTensor<float>;
using Address = __ubuf__ float*;
constexpr uint32_t kLanes = 64;

__aicore__ inline LocalTensor<float> TensorAt(uint32_t byte, uint32_t count) {
    return LocalTensor<float>(TPosition::VECCALC, byte, count);
}

__aicore__ inline Address At(uint32_t byte) { return (Address)TensorAt(byte, 8).GetPhyAddr(); }

// GELU as x / (1 + exp(-2u)), and five more steps that may follow it.

__simd_callee__ inline void GeluOf(Floats& y, Floats& x, MaskReg& mask) {
    Mul(y, x, x, mask);
    Mul(y, y, x, mask);
    Muls(y, y, 0.044715f, mask);
    Add(y, x, y, mask);
    Muls(y, y, -1.595769f, mask);
    Exp(y, y, mask);
    Adds(y, y, 1.0f, mask);
    Div(y, x, y, mask);
}

__simd_callee__ inline void Bell(Floats& y, Floats& x, MaskReg& mask) {
    Adds(y, x, 1.0f, mask);
    Mul(y, y, y, mask);
    Muls(y, y, -0.5f, mask);
    Adds(y, y, 2.0f, mask);
    Exp(y, y, mask);
}

__simd_callee__ inline void Both(Floats& y, Floats& x, MaskReg& mask) {
    GeluOf(y, x, mask);
    Bell(y, y, mask);
}

template <auto formula, uint32_t lanes = kLanes>
__simd_callee__ inline void Map(Address to, Address from, uint32_t count) {
    Floats x, y;
    MaskReg mask;
    if constexpr (lanes < kLanes) mask = CreateMask<float, MaskPattern::H>();
    const uint16_t turns = count / lanes;
    for (uint16_t i = 0; i < turns; ++i) {
        if constexpr (lanes == kLanes) mask = UpdateMask<float>(count);
        LoadAlign(x, from + i * lanes);
        formula(y, x, mask);
        StoreAlign(to + i * lanes, y, mask);
    }
}

// The whole study: each core has a band of rows in the left or the right half, and two buffer sets.
__global__ __vector__ void gelu(GM_ADDR x, GM_ADDR y, uint32_t rows, uint32_t columns) {
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)x);
    to.SetGlobalBuffer((__gm__ float*)y);
    const uint32_t bands = GetBlockNum() / 2, height = rows / bands, width = columns / 2;
    const uint32_t first = GetBlockIdx() % bands * height * columns + GetBlockIdx() / bands * width;
    const uint16_t blocks = width / 8;
    for (int set : {0, 1}) {
        SetFlag<HardEvent::V_MTE2>(set);
        SetFlag<HardEvent::MTE3_V>(set);
    }
    for (uint32_t row = 0; row < height; row += 2) {
        const int set = row / 2 % 2;
        auto in = TensorAt(set * 0x8000, 2 * width),
             out = TensorAt(0x10000 + set * 0x8000, 2 * width);
        WaitFlag<HardEvent::V_MTE2>(set);
        DataCopy(in, from[first + row * columns], DataCopyParams{2, blocks, blocks, 0});
        SetFlag<HardEvent::MTE2_V>(set);
        WaitFlag<HardEvent::MTE2_V>(set);
        WaitFlag<HardEvent::MTE3_V>(set);
        Address source = (Address)in.GetPhyAddr(), result = (Address)out.GetPhyAddr();
        __VEC_SCOPE__ { Map<GeluOf>(result, source, 2 * width); }
        SetFlag<HardEvent::V_MTE2>(set);
        SetFlag<HardEvent::V_MTE3>(set);
        WaitFlag<HardEvent::V_MTE3>(set);
        DataCopy(to[first + row * columns], out, DataCopyParams{2, blocks, 0, blocks});
        SetFlag<HardEvent::MTE3_V>(set);
    }
    for (int set : {0, 1}) {
        WaitFlag<HardEvent::V_MTE2>(set);
        WaitFlag<HardEvent::MTE3_V>(set);
    }
}

// One tile of the two GELU studies. The versions with `#pragma unroll` are the same here.
__global__ __vector__ void gelu_tile(int version) {
    constexpr uint32_t count = 8192;
    Address x = At(0), y = At(0x10000);
    __VEC_SCOPE__ {
        if (version == 0) Map<GeluOf>(y, x, count);
        if (version == 1) Map<Both, kLanes / 2>(y, x, count);
        if (version == 2) Map<Both>(y, x, count);
        if (version == 3) {
            Map<GeluOf>(y, x, count);
            Map<Bell>(y, y, count);
        }
    }
}

// Softmax over the rows of a square.

constexpr uint16_t kSide = 128, kTurns = kSide / kLanes;

template <typename Body>
__simd_callee__ inline void AlongRow(bool has_tail, MaskReg mask, Body body) {
    uint32_t left = kSide;
    for (uint16_t i = 0; i < kTurns; ++i) {
        if (has_tail) mask = UpdateMask<float>(left);
        body(i * kLanes, mask);
    }
}

template <bool sums, MaskMergeMode mode>
__simd_callee__ inline void Gathered(Floats& total, Address from, MaskReg& mask) {
    Floats x;
    LoadAlign(x, from);
    if constexpr (sums)
        Add<float, mode>(total, total, x, mask);
    else
        Max<float, mode>(total, total, x, mask);
}

// Each step of the formula is a loop of its own, through the UB, with a barrier after it.
__simd_vf__ void SoftmaxInSteps(Address y, Address x, Address work, Address sums) {
    MaskReg all = CreateMask<float>(), first = CreateMask<float, MaskPattern::VL1>();
    Floats a, b;
    auto step = [&](auto body) {
        AlongRow(true, all, body);
        LocalMemBar<MemType::VEC_ALL, MemType::VEC_ALL>();
    };
    auto keep = [&](Address to) {
        StoreAlign<float, StoreDist::DIST_FIRST_ELEMENT_B32>(to, a, first);
        LocalMemBar<MemType::VEC_ALL, MemType::VEC_ALL>();
    };
    auto spread = [&](Address row) {
        LoadAlign(a, row);
        Duplicate(a, a, all);
        step([&](int at, MaskReg& mask) { StoreAlign(row + at, a, mask); });
    };
    for (uint32_t row = 0; row < kSide * kSide; row += kSide) {
        Duplicate(a, -3e38f, all);
        AlongRow(true, all, [&](int at, MaskReg&) {
            Gathered<false, MaskMergeMode::ZEROING>(a, x + row + at, all);
        });
        Reduce<ReduceType::MAX>(a, a, all);
        keep(work + row);
    }
    for (uint32_t row = 0; row < kSide * kSide; row += kSide) {
        spread(work + row);
        step([&](int at, MaskReg& mask) {
            LoadAlign(a, x + row + at);
            LoadAlign(b, work + row + at);
            Sub(a, a, b, mask);
            StoreAlign(work + row + at, a, mask);
        });
        step([&](int at, MaskReg& mask) {
            LoadAlign(a, work + row + at);
            Exp(a, a, mask);
            StoreAlign(work + row + at, a, mask);
        });
        Duplicate(a, 0.0f, all);
        AlongRow(true, all, [&](int at, MaskReg& mask) {
            Gathered<true, MaskMergeMode::MERGING>(a, work + row + at, mask);
        });
        Reduce<ReduceType::SUM>(a, a, all);
        keep(sums + row);
    }
    for (uint32_t row = 0; row < kSide * kSide; row += kSide) {
        spread(sums + row);
        step([&](int at, MaskReg& mask) {
            LoadAlign(a, work + row + at);
            LoadAlign(b, sums + row + at);
            Div(a, a, b, mask);
            StoreAlign(y + row + at, a, mask);
        });
    }
}

// One pass over all rows, `ways` of them at a time: a row's maximum or sum, and then its results.
template <bool sums, int ways, bool has_tail>
__simd_callee__ inline void SoftmaxPass(Address to, Address from, MaskReg& all) {
    constexpr auto mode = has_tail ? MaskMergeMode::MERGING : MaskMergeMode::ZEROING;
    constexpr uint32_t apart = kSide * kSide / ways;
    Floats total[ways], x[ways];
    for (uint16_t row = 0; row < kSide / ways; ++row) {
        auto each = [&](auto body) {
            body(0, row * kSide);
            if constexpr (ways == 2) body(1, row * kSide + apart);
        };
        each([&](int k, int) { Duplicate(total[k], sums ? 0.0f : -3e38f, all); });
        AlongRow(has_tail, all, [&](int at, MaskReg& mask) {
            each([&](int k, int start) { LoadAlign(x[k], from + start + at); });
            each([&](int k, int) {
                if constexpr (sums)
                    Add<float, mode>(total[k], total[k], x[k], mask);
                else
                    Max<float, mode>(total[k], total[k], x[k], mask);
            });
        });
        constexpr auto kind = sums ? ReduceType::SUM : ReduceType::MAX;
        each([&](int k, int) { Reduce<kind>(total[k], total[k], all); });
        each([&](int k, int) { Duplicate(total[k], total[k], all); });
        AlongRow(has_tail, all, [&](int at, MaskReg& mask) {
            each([&](int k, int start) { LoadAlign(x[k], from + start + at); });
            each([&](int k, int) {
                if constexpr (sums)
                    Div(x[k], x[k], total[k], mask);
                else
                    ExpSub(x[k], x[k], total[k], mask);
            });
            each([&](int k, int start) { StoreAlign(to + start + at, x[k], mask); });
        });
    }
}

template <int ways, bool has_tail>
__simd_vf__ void SoftmaxFused(Address y, Address x, Address work) {
    MaskReg all = CreateMask<float>();
    SoftmaxPass<false, ways, has_tail>(work, x, all);
    LocalMemBar<MemType::VEC_LOAD,
                MemType::VEC_STORE>();  // as measured, though the wrong way round
    SoftmaxPass<true, ways, has_tail>(y, work, all);
}

__aicore__ inline void SoftmaxInCalls() {
    for (uint32_t row = 0; row < 4 * kSide * kSide; row += 4 * kSide) {
        auto x = TensorAt(row, kSide), y = TensorAt(0x10000 + row, kSide);
        auto work = TensorAt(0x20000 + row, kSide), sums = TensorAt(0x30000 + row, kSide);
        ReduceMax(work, x, sums, kSide);
        Duplicate(work, work, kSide);
        Sub(work, x, work, kSide);
        Exp(work, work, kSide);
        ReduceSum(sums, work, y, kSide);
        Duplicate(sums, sums, kSide);
        Div(y, work, sums, kSide);
    }
}

__global__ __vector__ void softmax(int version) {
    Address x = At(0), y = At(0x10000), work = At(0x20000);
    if (version == 0) SoftmaxInCalls();
    if (version == 1) SoftmaxInSteps(y, x, work, At(0x30000));
    if (version == 2) SoftmaxFused<1, true>(y, x, work);
    if (version == 3) SoftmaxFused<2, true>(y, x, work);
    if (version == 4) SoftmaxFused<1, false>(y, x, work);
    if (version == 5) SoftmaxFused<2, false>(y, x, work);
}

// The bank studies.

__global__ __vector__ void add_in_pairs(uint32_t src0, uint32_t src1, uint32_t dst) {
    Address x = At(src0), y = At(src1), z = At(dst);
    __VEC_SCOPE__ {
        MaskReg all = CreateMask<float>();
        Floats a, b, c, d;
        for (uint16_t i = 0; i < 32; ++i) {
            const uint32_t low = i * kLanes, high = low + 32 * kLanes;
            LoadAlign(a, x + low);
            LoadAlign(b, y + low);
            LoadAlign(c, x + high);
            LoadAlign(d, y + high);
            Add(a, a, b, all);
            Add(c, c, d, all);
            StoreAlign(z + low, a, all);
            StoreAlign(z + high, c, all);
        }
    }
}

__global__ __vector__ void add_after_chain(uint32_t src0, uint32_t src1, uint32_t dst, int length) {
    Address x = At(src0), y = At(src1), z = At(dst);
    __VEC_SCOPE__ {
        MaskReg all = CreateMask<float>();
        Floats a, b;
        for (uint16_t i = 0; i < 64; ++i) {
            LoadAlign(a, x + i * kLanes);
            LoadAlign(b, y + i * kLanes);
            if (length)
                for (uint16_t k = 0; k < length; ++k) Adds(a, a, 1.0f, all);
            Add(a, a, b, all);
            StoreAlign(z + i * kLanes, a, all);
        }
    }
}

__global__ __vector__ void gather_and_scatter(GM_ADDR indices) {
    GlobalTensor<float> from;
    from.SetGlobalBuffer((__gm__ float*)indices);
    DataCopy(TensorAt(0, 256), from, 256);
    PipeBarrier<PIPE_ALL>();
    Address places = At(0), data = At(0x400);
    __VEC_SCOPE__ {
        MaskReg all = CreateMask<float>();
        RegTensor<uint32_t> index;
        Floats x;
        for (uint16_t i = 0; i < 4; ++i) {
            LoadAlign(index, (__ubuf__ uint32_t*)places + i * kLanes);
            Gather(x, data, index, all);
            Adds(x, x, 1.0f, all);
            Scatter(data, x, index, all);
        }
    }
}

// Strides and steps are in blocks.
__global__ __vector__ void strided(int load_stride, int load_step, int stride, int step) {
    Address from = At(0), to = At(0x4100);
    __VEC_SCOPE__ {
        MaskReg all = CreateMask<float>();
        Floats x;
        for (uint16_t i = 0; i < 8; ++i) {
            LoadAlign<float, DataCopyMode::DATA_BLOCK_COPY>(x, from + i * load_step * 8,
                                                            load_stride, all);
            Adds(x, x, 0.0f, all);
            StoreAlign<float, DataCopyMode::DATA_BLOCK_COPY>(to + i * step * 8, x, stride, all);
        }
    }
}

__global__ __vector__ void nd2nz(uint32_t dst, int stride, int rows) {
    Address from = At(0), to = At(dst);
    __VEC_SCOPE__ {
        MaskReg all = CreateMask<float>();
        Floats x;
        for (uint16_t row = 0; row < rows; ++row) {
            LoadAlign(x, from + row * kLanes);
            StoreAlign<float, DataCopyMode::DATA_BLOCK_COPY>(to + row * 8, x, stride, all);
        }
    }
}

// x = x + y, x * y or x / y, `steps` times over: in calls on tensors, or in 1 or 4 chains of
// registers.

template <char sign, typename Operand, typename Extent>
__aicore__ inline void Apply(Operand& x, Operand& y, Extent extent) {
    if constexpr (sign == '+') Add(x, x, y, extent);
    if constexpr (sign == '*') Mul(x, x, y, extent);
    if constexpr (sign == '/') Div(x, x, y, extent);
}

template <char sign, bool in_fours>
__simd_vf__ void Chains(Address xs, Address ys, uint32_t count, uint32_t steps) {
    uint32_t done = 0;
    Floats x[4], y[4];
    if constexpr (in_fours) {
        MaskReg all = CreateMask<float>();
        auto each = [](auto body) { body(0), body(1), body(2), body(3); };
        for (; done + 4 * kLanes <= count; done += 4 * kLanes) {
            each([&](int k) { LoadAlign(x[k], xs + done + k * kLanes); });
            each([&](int k) { LoadAlign(y[k], ys + done + k * kLanes); });
            for (uint32_t step = 0; step < steps; ++step)
                each([&](int k) { Apply<sign>(x[k], y[k], all); });
            each([&](int k) { StoreAlign(xs + done + k * kLanes, x[k], all); });
        }
    }
    for (uint32_t left = count - done; done < count; done += kLanes) {
        MaskReg mask = UpdateMask<float>(left);
        LoadAlign(x[0], xs + done);
        LoadAlign(y[0], ys + done);
        for (uint32_t step = 0; step < steps; ++step) Apply<sign>(x[0], y[0], mask);
        StoreAlign(xs + done, x[0], mask);
    }
}

template <char sign>
__aicore__ inline void Repeated(int chains, uint32_t count, uint32_t steps) {
    const uint32_t second = 32 + 4 * ((count + kLanes - 1) / kLanes * kLanes);
    auto x = TensorAt(32, count), y = TensorAt(second, count);
    if (chains == 1) Chains<sign, false>(At(32), At(second), count, steps);
    if (chains == 4) Chains<sign, true>(At(32), At(second), count, steps);
    for (uint32_t step = 0; chains == 0 && step < steps; ++step) {
        Apply<sign>(x, y, (int32_t)count);
        PipeBarrier<PIPE_V>();
    }
    SetFlag<HardEvent::V_S>(0);
    WaitFlag<HardEvent::V_S>(0);
}

__global__ __vector__ void repeated(int sign, int chains, uint32_t count, uint32_t steps) {
    if (sign == '+') Repeated<'+'>(chains, count, steps);
    if (sign == '*') Repeated<'*'>(chains, count, steps);
    if (sign == '/') Repeated<'/'>(chains, count, steps);
}
