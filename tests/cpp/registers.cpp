// Vector functions, each run on 4 KiB of input by `run`. In a bug, `cure` makes it right.
#include "kernel_operator.h"

using namespace AscendC;
using namespace AscendC::Reg;

using Float = RegTensor<float>;
using Half = RegTensor<half>;
using Word = RegTensor<uint32_t>;

constexpr CastTrait WIDEN{RegLayout::ZERO, SatMode::UNKNOWN, MaskMergeMode::ZEROING,
                          RoundMode::UNKNOWN};
constexpr CastTrait WIDEN_ODD{RegLayout::ONE, SatMode::UNKNOWN, MaskMergeMode::ZEROING,
                              RoundMode::UNKNOWN};
constexpr CastTrait NARROW{RegLayout::ZERO, SatMode::NO_SAT, MaskMergeMode::ZEROING,
                           RoundMode::CAST_RINT};
constexpr CastTrait NO_LAYOUT;

template <typename Function>
__aicore__ inline void Run(GM_ADDR x, GM_ADDR y, Function function) {
    GlobalTensor<uint8_t> xGm, yGm;
    xGm.SetGlobalBuffer(x);
    yGm.SetGlobalBuffer(y);
    LocalTensor<uint8_t> in(TPosition::VECCALC, 0, 4096), out(TPosition::VECCALC, 4096, 4096);
    DataCopy(in, xGm, 4096);
    DataCopy(out, yGm, 4096);
    PipeBarrier<PIPE_ALL>();
    function((__ubuf__ float*)in.GetPhyAddr(), (__ubuf__ float*)out.GetPhyAddr());
    PipeBarrier<PIPE_ALL>();
    DataCopy(yGm, out, 4096);
}

#define CASE(name)                                                               \
    __simd_callee__ void name##_body(float* x, float* y, MaskReg all, int cure); \
    __global__ __aicore__ void name(GM_ADDR x, GM_ADDR y, int cure) {            \
        Run(x, y, [=](float* in, float* out) {                                   \
            __VEC_SCOPE__ { name##_body(in, out, CreateMask<float>(), cure); }   \
        });                                                                      \
    }                                                                            \
    __simd_callee__ void name##_body(float* x, float* y, MaskReg all, int cure)

// Values.

__simd_vf__ void ScaleAndAdd(float* x, float* y, uint32_t count) {
    Float a, b;
    for (uint16_t i = 0; i < 4; ++i) {
        vector_bool mask = plt_b32(count, POST_UPDATE);
        AddrReg offset = CreateAddrReg<float>(i, 64);
        MicroAPI::DataCopy(a, x, offset);
        MicroAPI::DataCopy(b, y, offset);
        Axpy(b, a, 3, mask);
        MicroAPI::DataCopy(y, b, offset, mask);
    }
}

__global__ __aicore__ void started(GM_ADDR x, GM_ADDR y, int way) {
    Run(x, y, [=](float* in, float* out) {
        way ? asc_vf_call<ScaleAndAdd>(in, out, 200) : ScaleAndAdd(in, out, 200);
    });
}

CASE(load_modes) {
    Float a, b;
    LoadAlign<float, LoadDist::DIST_BRC_B32>(a, x + 5);
    StoreAlign<float, PostLiteral::POST_MODE_UPDATE>(y, a, 64, all);
    LoadAlign<float, LoadDist::DIST_BLK>(a, x + 8);
    StoreAlign<float, PostLiteral::POST_MODE_UPDATE>(y, a, 64, all);
    LoadAlign<float, LoadDist::DIST_E2B_B32>(a, x + 8);
    StoreAlign<float, PostLiteral::POST_MODE_UPDATE>(y, a, 64, all);
    LoadAlign<float, DataCopyMode::DATA_BLOCK_COPY>(a, x, 2, all);
    StoreAlign<float, PostLiteral::POST_MODE_UPDATE>(y, a, 64, all);
    LoadAlign<float, LoadDist::DIST_DINTLV_B32>(a, b, x);
    StoreAlign<float, StoreDist::DIST_INTLV_B32>(y, b, a, all);
    Load(a, x + 3);
    Store(y + 129, a, 5);
}

CASE(reductions) {
    Float a, b;
    LoadAlign(a, x);
    MaskReg some = CreateMask<float, MaskPattern::VL32>();
    Reduce<ReduceType::SUM>(b, a, some);
    StoreAlign(y, b, all);
    Reduce<ReduceType::MAX>(b, a, some);
    StoreAlign(y + 64, b, all);
    ReduceMinWithDataBlock(b, a, all);
    StoreAlign(y + 128, b, all);
    PairReduceElem(b, a, all);
    StoreAlign(y + 192, b, all);
}

CASE(casts) {
    Half narrow;
    Float even, odd;
    LoadAlign(narrow, (half*)x);
    MaskReg halves = CreateMask<half>();
    Cast<float, half, WIDEN>(even, narrow, halves);
    Cast<float, half, WIDEN_ODD>(odd, narrow, halves);
    Sub(even, even, odd, all);
    Cast<half, float, NARROW>(narrow, even, all);
    StoreAlign<half, StoreDist::DIST_PACK_B32>((half*)y, narrow, all);
}

CASE(pairs) {
    RegTensor<int64_t, RegTraitNumTwo> a, b;
    uint32_t count = 50;
    MaskReg mask = UpdateMask<int64_t, RegTraitNumTwo>(count), less;
    LoadAlign(a, (int64_t*)x);
    Muls(b, a, int64_t{1} << 33, mask);
    Compares<int64_t, CMPMODE::LT>(less, a, 10, mask);
    Select(b, a, b, less);
    StoreAlign((int64_t*)y, b, mask);
}

CASE(chain) {
    Float a;
    LoadAlign(a, x);
    for (uint16_t i = 0; i < cure; ++i) Adds(a, a, 1, all);
    StoreAlign(y, a, all);
}

// Slow code. The line that loses the cycles ends in the name of its case.

CASE(software_loop) {
    Float a, most;
    if (cure) {
        for (uint16_t i = 0; i < 1024; ++i) {
            LoadAlign<float, LoadDist::DIST_BRC_B32>(a, x + i);
            LoadAlign<float, LoadDist::DIST_BRC_B32>(most, y + i);
            Max(most, most, a, all);
        }
    } else {
        for (uint32_t i = 0; i < 1024; ++i) {  // software_loop
            LoadAlign<float, LoadDist::DIST_BRC_B32>(a, x + i);
            LoadAlign<float, LoadDist::DIST_BRC_B32>(most, y + i);
            Max(most, most, a, all);
        }
    }
}

CASE(local_barrier) {
    Float a, b;
    for (uint16_t i = 0; i < 16; ++i) {
        LoadAlign(a, x + 64 * i);
        Abs(a, a, all);
        StoreAlign(y + 64 * i, a, all);
        if (!cure) LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();  // local_barrier
    }
    LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();  // this one is needed
    LoadAlign(b, y + 64);
    StoreAlign(y + 64, b, all);
}

// The maxima of 48 registers, twenty times over: all loaded at once, or in two halves.
CASE(spill) {
    Float most[4], terms[48];
    const uint16_t count = cure ? 24 : 48;
    for (uint16_t i = 0; i < 4; ++i) Duplicate(most[i], 0, all);
    for (uint16_t part = 0; part < 20 * 48 / count; ++part) {
        for (uint16_t i = 0; i < count; ++i) LoadAlign(terms[i], x + 64 * (i % 8));  // spill
        for (uint16_t i = 0; i < count; ++i) Max(most[i % 4], most[i % 4], terms[i], all);
    }
    for (uint16_t i = 0; i < 4; ++i) StoreAlign(y + 64 * i, most[i], all);
}

CASE(idle_lanes) {
    Float a;
    const uint16_t lanes = cure ? 64 : 16;
    MaskReg some = cure ? all : CreateMask<float, MaskPattern::VL16>();  // idle_lanes
    for (uint16_t i = 0; i < 1024 / lanes; ++i) {
        LoadAlign(a, x + lanes * i);
        Sqrt(a, a, some);
        StoreAlign(y + lanes * i, a, some);
    }
}

CASE(bank_conflict) {
    constexpr auto blocks = DataCopyMode::DATA_BLOCK_COPY;
    Float a;
    for (uint16_t i = 0; i < 8; ++i) {
        LoadAlign(a, x + 64 * i);
        StoreAlign<float, blocks>(y + 8 * i, a, 8 + cure, all);  // bank_conflict
    }
}

CASE(doubling) {
    Float a;
    LoadAlign(a, x);
    for (uint16_t i = 0; i < 100; ++i) {
        if (cure == 0) Add(a, a, a, all);  // dependency
        if (cure == 1) Add<float, MaskMergeMode::MERGING>(a, a, a, all);
    }
    StoreAlign(y, a, all);
}

CASE(long_division) {
    RegTensor<int64_t> one;
    RegTensor<int64_t, RegTraitNumTwo> pair;
    for (uint16_t i = 0; i < 8; ++i) {
        if (cure) {
            LoadAlign(pair, (int64_t*)x + 64 * i);
            Div(pair, pair, pair, all);
            StoreAlign((int64_t*)y + 64 * i, pair, all);
        } else {
            LoadAlign(one, (int64_t*)x + 32 * i);
            Div(one, one, one, all);
            StoreAlign((int64_t*)y + 32 * i, one, all);
        }
    }
}

// The loop that the library's Add is, or that call itself.
__global__ __aicore__ void added(bool in_registers) {
    LocalTensor<float> x(TPosition::VECCALC, 0, 4096), y(TPosition::VECCALC, 0x5100, 4096);
    if (!in_registers) return Add(x, x, y, 4096);
    auto *first = (__ubuf__ float*)x.GetPhyAddr(), *second = (__ubuf__ float*)y.GetPhyAddr();
    __VEC_SCOPE__ {
        Float a, b;
        uint32_t left = 4096;
        for (uint16_t i = 0; i < 64; ++i) {
            MaskReg mask = UpdateMask<float>(left);
            LoadAlign(a, first + 64 * i);
            LoadAlign(b, second + 64 * i);
            Add(a, a, b, mask);
            StoreAlign(first + 64 * i, a, mask);
        }
    }
}

// Bugs.

CASE(unordered) {
    Float a, b;
    LoadAlign(a, x);
    StoreAlign(y, a, all);
    if (cure) LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>();
    LoadAlign(b, y);  // unordered
    StoreAlign(y + 64, b, all);
}

CASE(wrong_barrier) {
    Float a, b;
    LoadAlign(a, x);
    StoreAlign(y, a, all);
    LocalMemBar<MemType::VEC_LOAD, MemType::VEC_STORE>();
    LoadAlign(cure ? a : b, y);  // wrong_barrier
    StoreAlign(y + 64, cure ? a : b, all);
}

CASE(unwritten) {
    Float a, sum;
    LoadAlign(a, x);
    if (cure) Duplicate(sum, 0);
    Add(sum, sum, a, all);  // unwritten
    StoreAlign(y, sum, all);
}

CASE(merged) {
    Float a, b;
    LoadAlign(a, x);
    if (cure) Duplicate(b, 0);
    Move(b, a, CreateMask<float, MaskPattern::H>());  // merged
    StoreAlign(y, b, all);
}

CASE(wiped) {
    Float a, sum;
    Duplicate(sum, 0);
    uint32_t count = 100;
    for (uint16_t i = 0; i < 2; ++i) {
        MaskReg mask = UpdateMask<float>(count);
        LoadAlign(a, x + i * 64);
        cure ? Add<float, MaskMergeMode::MERGING>(sum, sum, a, mask)
             : Add(sum, sum, a, mask);  // wiped
    }
    StoreAlign(y, sum, all);
}

CASE(wide_mask) {
    Half a;
    LoadAlign(a, (half*)x);
    StoreAlign((half*)y, a, cure ? CreateMask<half>() : all);  // wide_mask
}

CASE(used_up) {
    Float a;
    uint32_t count = 100;
    for (uint16_t pass = 0; pass < 2; ++pass) {
        if (cure) count = 100;
        for (uint16_t i = 0; i < 2; ++i) {
            MaskReg mask = UpdateMask<float>(count);  // used_up
            LoadAlign(a, x + i * 64);
            StoreAlign(y + pass * 128 + i * 64, a, mask);
        }
    }
}

CASE(not_packed) {
    Float a;
    Half b;
    LoadAlign(a, x);
    Cast<half, float, NARROW>(b, a, all);
    if (cure) return StoreAlign<half, StoreDist::DIST_PACK_B32>((half*)y, b, all);
    StoreAlign((half*)y, b, all);  // not_packed
}

CASE(not_unpacked) {
    Half a;
    Float b;
    cure ? LoadAlign<half, LoadDist::DIST_UNPACK_B16>(a, (half*)x) : LoadAlign(a, (half*)x);
    Cast<float, half, WIDEN>(b, a, all);  // not_unpacked
    StoreAlign(y, b, all);
}

CASE(not_primed) {
    Float a;
    UnalignRegForLoad stream;
    if (cure) LoadUnAlignPre(stream, x + 1);
    LoadUnAlign(a, stream, x + 1);  // not_primed
    StoreAlign(y, a, all);
}

CASE(not_drained) {
    Float a;
    UnalignRegForStore stream;
    LoadAlign(a, x);
    StoreUnAlign(y, a, stream, 9);  // not_drained
    if (cure) StoreUnAlignPost(y, stream, 0);
}

CASE(same_index) {
    Float a;
    RegTensor<int32_t> indices;
    LoadAlign(a, x);
    Arange<int32_t, IndexOrder::DECREASE_ORDER>(indices, 0);
    if (!cure) ShiftRights(indices, indices, 1, all);
    Scatter(y, a, (Word&)indices, all);  // same_index
}

CASE(not_cleared) {
    Float a;
    MaskReg positive;
    UnalignRegForStore stream;
    if (cure) Reg::ClearSpr<SpecialPurposeReg::AR>();
    for (uint16_t i = 0; i < 3; ++i) {
        LoadAlign(a, x + i * 64);
        Compares<float, CMPMODE::GT>(positive, a, 0, all);
        Squeeze<float, Reg::GatherMaskMode::STORE_REG>(a, a, positive);
        StoreUnAlign(y, a, stream);  // not_cleared
    }
    StoreUnAlignPost(y, stream);
}

CASE(counting) {
    Float a, b;
    Word indices;
    Arange((RegTensor<int32_t>&)indices, 0);
    for (uint16_t i = 0; i < 4; ++i) {
        Gather(a, y, indices, all);  // counting
        Adds(b, a, 1, all);
        Scatter(y, b, indices, all);
        if (cure) LocalMemBar<MemType::VEC_ALL, MemType::VEC_ALL>();
    }
}

CASE(not_alternating) {
    Float a, b;
    UnalignRegForStore stream;
    Reg::ClearSpr<SpecialPurposeReg::AR>();
    LoadAlign(a, x);
    Squeeze<float, Reg::GatherMaskMode::STORE_REG>(b, a, all);
    if (cure) StoreUnAlign(y, b, stream);
    Squeeze<float, Reg::GatherMaskMode::STORE_REG>(b, a, all);  // not_alternating
    StoreUnAlign(y, b, stream);
    StoreUnAlignPost(y, stream);
}

CASE(unset_mask) {
    Float a;
    MaskReg mask;
    if (cure) mask = all;
    LoadAlign(a, x);
    Abs(a, a, mask);  // unset_mask
    StoreAlign(y, a, all);
}

// The input ends at byte 4096, where a load of MTE2 may be writing.
__global__ __aicore__ void tail(GM_ADDR x, GM_ADDR y, int cure) {
    Run(x, y, [=](float* in, float* out) {
        GlobalTensor<float> other;
        other.SetGlobalBuffer((__gm__ float*)x);
        DataCopy(LocalTensor<float>(TPosition::VECCALC, 4096, 8), other, 8);
        __VEC_SCOPE__ {  // tail
            Float a;
            uint32_t count = cure ? 8 : 9;
            LoadAlign(a, in + 1016);
            Abs(a, a, CreateMask<float>());
            StoreAlign(out + 64, a, UpdateMask<float>(count));
        }
    });
}

// Errors.

CASE(fails) {
    Float a;
    Word indices;
    UnalignRegForLoad streams[5];
    LoadAlign(a, x + (cure == 0));
    StoreAlign(y + (cure == 1 ? 1 << 20 : 64), a, all);
    if (cure == 2) PipeBarrier<PIPE_V>();
    if (cure == 3) LoadAlign(a, (float*)&indices);
    if (cure == 4) Cast<half, float, NO_LAYOUT>((Half&)a, a, all);
    if (cure == 8) Abs(indices, (Word&)a, all);
    if (cure == 9) Mul<float, MaskMergeMode::MERGING>(a, a, a, all);
    Duplicate(indices, cure == 5 ? 1 << 20 : 0);
    Gather(a, x, indices, all);
    for (uint16_t i = 0; i < 4 + (cure == 6); ++i) LoadUnAlignPre(streams[i], x);
    for (uint16_t i = 0; i < 4 + (cure == 6); ++i) LoadUnAlign((Float&)indices, streams[i], x);
    StoreAlign(y, a, all);
}

__global__ __aicore__ void outside() { CreateMask<float>(); }
