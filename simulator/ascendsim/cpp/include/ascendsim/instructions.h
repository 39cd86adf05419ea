// The compiler's intrinsics that compute and copy through raw pointers. Each is a call of the basic
// API under the mask register, with the same strides in the instruction's own order.
#pragma once

namespace ascendsim {

// A raw pointer says where a tensor starts, but not where it ends.
template <AscendC::TPosition position, typename T>
AscendC::LocalTensor<std::remove_cv_t<T>> TensorAt(T* pointer) {
    using Element = std::remove_cv_t<T>;
    return AscendC::LocalTensor<Element>(position, static_cast<uint32_t>((uint64_t)pointer), 0);
}

template <typename T>
auto InUb(T* pointer) {
    return TensorAt<AscendC::TPosition::VECCALC>(pointer);
}

template <typename T>
auto InL1(T* pointer) {
    return TensorAt<AscendC::TPosition::A1>(pointer);
}

template <typename T>
auto InGm(T* pointer) {
    AscendC::GlobalTensor<std::remove_cv_t<T>> tensor;
    tensor.SetGlobalBuffer((std::remove_cv_t<T>*)pointer);
    return tensor;
}

// What a copy moves, if its pointer has no type.
template <typename T>
using Moved = std::conditional_t<std::is_void_v<T>, uint8_t, T>;

constexpr uint64_t kMaskRegister = 0;

}  // namespace ascendsim

// Vector instructions. Strides come in the order of the repeat parameters' constructors.

#define ASCENDSIM_UNARY(name, Name)                                          \
    template <typename T, typename... Strides>                               \
    void name(T* dst, T* src, uint8_t repeat, Strides... strides) {          \
        using namespace ascendsim;                                           \
        AscendC::Name<T, false>(InUb(dst), InUb(src), kMaskRegister, repeat, \
                                AscendC::UnaryRepeatParams(strides...));     \
    }

#define ASCENDSIM_BINARY(name, Name)                                                      \
    template <typename T, typename... Strides>                                            \
    void name(T* dst, T* src0, T* src1, uint8_t repeat, Strides... strides) {             \
        using namespace ascendsim;                                                        \
        AscendC::Name<T, false>(InUb(dst), InUb(src0), InUb(src1), kMaskRegister, repeat, \
                                AscendC::BinaryRepeatParams(strides...));                 \
    }

#define ASCENDSIM_WITH_SCALAR(name, Name)                                                          \
    template <typename T, typename Scalar>                                                         \
    void name(T* dst, T* src, Scalar scalar, uint8_t repeat, uint16_t dstBlock, uint16_t srcBlock, \
              uint8_t dstRepeat, uint8_t srcRepeat) {                                              \
        using namespace ascendsim;                                                                 \
        AscendC::Name<T, false>(InUb(dst), InUb(src), static_cast<T>(scalar), kMaskRegister,       \
                                repeat, {dstBlock, srcBlock, dstRepeat, srcRepeat});               \
    }

ASCENDSIM_UNARY(vabs, Abs)
ASCENDSIM_UNARY(vexp, Exp)
ASCENDSIM_UNARY(vln, Ln)
ASCENDSIM_UNARY(vnot, Not)
ASCENDSIM_UNARY(vrec, Reciprocal)
ASCENDSIM_UNARY(vrelu, Relu)
ASCENDSIM_UNARY(vrsqrt, Rsqrt)
ASCENDSIM_UNARY(vsqrt, Sqrt)
ASCENDSIM_BINARY(vadd, Add)
ASCENDSIM_BINARY(vsub, Sub)
ASCENDSIM_BINARY(vmul, Mul)
ASCENDSIM_BINARY(vdiv, Div)
ASCENDSIM_BINARY(vmax, Max)
ASCENDSIM_BINARY(vmin, Min)
ASCENDSIM_BINARY(vand, And)
ASCENDSIM_BINARY(vor, Or)
ASCENDSIM_BINARY(vmadd, FusedMulAdd)
ASCENDSIM_WITH_SCALAR(vadds, Adds)
ASCENDSIM_WITH_SCALAR(vmuls, Muls)
ASCENDSIM_WITH_SCALAR(vmaxs, Maxs)
ASCENDSIM_WITH_SCALAR(vmins, Mins)
ASCENDSIM_WITH_SCALAR(vlrelu, LeakyRelu)
ASCENDSIM_WITH_SCALAR(vshl, ShiftLeft)

template <typename T, typename U, typename... Strides>
void vmla(T* dst, U* src0, U* src1, uint8_t repeat, Strides... strides) {
    using namespace ascendsim;
    AscendC::MulAddDst<T, U, false>(InUb(dst), InUb(src0), InUb(src1), kMaskRegister, repeat,
                                    AscendC::BinaryRepeatParams(strides...));
}

template <typename T, typename U, typename... Strides>
void vaxpy(T* dst, U* src, ascendsim::Exactly<U> scalar, uint8_t repeat, Strides... strides) {
    using namespace ascendsim;
    AscendC::Axpy<T, U, false>(InUb(dst), InUb(src), scalar, kMaskRegister, repeat,
                               AscendC::UnaryRepeatParams(strides...));
}

template <typename T, typename Scalar>
void vector_dup(T* dst, Scalar scalar, uint8_t repeat, uint16_t dstBlock, uint16_t,
                uint8_t dstRepeat, uint8_t) {
    AscendC::Duplicate<T, false>(ascendsim::InUb(dst), static_cast<T>(scalar),
                                 ascendsim::kMaskRegister, repeat, dstBlock, dstRepeat);
}

template <typename T>
void vbrcb(T* dst, T* src, uint16_t dstBlock, uint16_t dstRepeat, uint8_t repeat) {
    AscendC::Brcb(ascendsim::InUb(dst), ascendsim::InUb(src), repeat, {dstBlock, dstRepeat});
}

// Conversions. The last letter of a name is the rounding mode.

#define ASCENDSIM_CONVERSION(name, mode)                                                          \
    template <typename T, typename U, typename... Strides>                                        \
    void name(T* dst, U* src, uint8_t repeat, Strides... strides) {                               \
        using namespace ascendsim;                                                                \
        AscendC::Cast<T, U, false>(InUb(dst), InUb(src), AscendC::RoundMode::mode, kMaskRegister, \
                                   repeat, AscendC::UnaryRepeatParams(strides...));               \
    }

#define ASCENDSIM_CONVERSIONS(name)           \
    ASCENDSIM_CONVERSION(name, CAST_NONE)     \
    ASCENDSIM_CONVERSION(name##r, CAST_RINT)  \
    ASCENDSIM_CONVERSION(name##f, CAST_FLOOR) \
    ASCENDSIM_CONVERSION(name##c, CAST_CEIL)  \
    ASCENDSIM_CONVERSION(name##a, CAST_ROUND) \
    ASCENDSIM_CONVERSION(name##z, CAST_TRUNC)

ASCENDSIM_CONVERSIONS(vconv_f322f16)
ASCENDSIM_CONVERSIONS(vconv_f322bf16)
ASCENDSIM_CONVERSIONS(vconv_f322f32)
ASCENDSIM_CONVERSIONS(vconv_f322s16)
ASCENDSIM_CONVERSIONS(vconv_f322s32)
ASCENDSIM_CONVERSIONS(vconv_f322s64)
ASCENDSIM_CONVERSIONS(vconv_f162s8)
ASCENDSIM_CONVERSIONS(vconv_f162u8)
ASCENDSIM_CONVERSIONS(vconv_f162s16)
ASCENDSIM_CONVERSIONS(vconv_f162s32)
ASCENDSIM_CONVERSIONS(vconv_bf162s32)
ASCENDSIM_CONVERSIONS(vconv_s162f16)
ASCENDSIM_CONVERSIONS(vconv_s322f32)
ASCENDSIM_CONVERSIONS(vconv_s642f32)
ASCENDSIM_CONVERSION(vconv_f322f16o, CAST_ODD)
ASCENDSIM_CONVERSION(vconv_f162f32, CAST_NONE)
ASCENDSIM_CONVERSION(vconv_bf162f32, CAST_NONE)
ASCENDSIM_CONVERSION(vconv_s82f16, CAST_NONE)
ASCENDSIM_CONVERSION(vconv_u82f16, CAST_NONE)
ASCENDSIM_CONVERSION(vconv_s162f32, CAST_NONE)
ASCENDSIM_CONVERSION(vconv_s322s16, CAST_NONE)
ASCENDSIM_CONVERSION(vconv_s322s64, CAST_NONE)
ASCENDSIM_CONVERSION(vconv_s642s32, CAST_NONE)

// Reductions.

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

#define ASCENDSIM_REDUCTION(name, Name)                                                           \
    template <typename T>                                                                         \
    void name(T* dst, T* src, uint8_t repeat, uint16_t dstRepeat, uint16_t srcBlock,              \
              uint16_t srcRepeat) {                                                               \
        using namespace ascendsim;                                                                \
        AscendC::Name<T, false>(InUb(dst), InUb(src), repeat, kMaskRegister, dstRepeat, srcBlock, \
                                srcRepeat);                                                       \
    }

#define ASCENDSIM_EXTREME(name, Name)                                                             \
    template <typename T>                                                                         \
    void name(T* dst, T* src, uint8_t repeat, uint16_t dstRepeat, uint16_t srcBlock,              \
              uint16_t srcRepeat, Order_t order = VALUE_INDEX) {                                  \
        using namespace ascendsim;                                                                \
        AscendC::Name<T, false>(InUb(dst), InUb(src), kMaskRegister, repeat, dstRepeat, srcBlock, \
                                srcRepeat, static_cast<AscendC::ReduceOrder>(order));             \
    }

ASCENDSIM_REDUCTION(vcgadd, BlockReduceSum)
ASCENDSIM_REDUCTION(vcgmax, BlockReduceMax)
ASCENDSIM_REDUCTION(vcgmin, BlockReduceMin)
ASCENDSIM_REDUCTION(vcpadd, PairReduceSum)
ASCENDSIM_EXTREME(vcmax, WholeReduceMax)
ASCENDSIM_EXTREME(vcmin, WholeReduceMin)

template <typename T>
void vcadd(T* dst, T* src, uint8_t repeat, uint16_t dstRepeat, uint16_t srcBlock,
           uint16_t srcRepeat, bool accumulates = false) {
    using namespace ascendsim;
    if (accumulates) Refuse("vcadd into the accumulator");
    AscendC::WholeReduceSum<T, false>(InUb(dst), InUb(src), kMaskRegister, repeat, dstRepeat,
                                      srcBlock, srcRepeat);
}

// Comparisons and selection.

#define ASCENDSIM_COMPARISONS(suffix, mode)                                                       \
    template <typename T, typename... Strides>                                                    \
    void vcmpv_##suffix(uint8_t* dst, T* src0, T* src1, uint8_t repeat, Strides... strides) {     \
        using namespace ascendsim;                                                                \
        AscendC::Compare<T, uint8_t, false>(InUb(dst), InUb(src0), InUb(src1),                    \
                                            AscendC::CMPMODE::mode, kMaskRegister, repeat,        \
                                            AscendC::BinaryRepeatParams(strides...));             \
    }                                                                                             \
    template <typename T, typename... Strides>                                                    \
    void vcmpvs_##suffix(uint8_t* dst, T* src, ascendsim::Exactly<T> scalar, uint8_t repeat,      \
                         Strides... strides) {                                                    \
        using namespace ascendsim;                                                                \
        AscendC::CompareScalar<T, uint8_t, false>(InUb(dst), InUb(src), scalar,                   \
                                                  AscendC::CMPMODE::mode, kMaskRegister, repeat,  \
                                                  AscendC::UnaryRepeatParams(strides...));        \
    }                                                                                             \
    template <typename T, typename... Strides>                                                    \
    void vcmp_##suffix(T* src0, T* src1, uint8_t, Strides... strides) {                           \
        using namespace ascendsim;                                                                \
        AscendC::Compare<T, false>(InUb(src0), InUb(src1), AscendC::CMPMODE::mode, kMaskRegister, \
                                   AscendC::BinaryRepeatParams(strides...));                      \
    }

ASCENDSIM_COMPARISONS(eq, EQ)
ASCENDSIM_COMPARISONS(ne, NE)
ASCENDSIM_COMPARISONS(lt, LT)
ASCENDSIM_COMPARISONS(le, LE)
ASCENDSIM_COMPARISONS(gt, GT)
ASCENDSIM_COMPARISONS(ge, GE)

template <typename T>
void set_cmpmask(T* src) {
    AscendC::SetCmpMask(ascendsim::InUb((ascendsim::Moved<T>*)src));
}

// In mode 1, `src1` holds the bits, and the compare register holds the scalar.
template <typename T, typename U>
void vsel(T* dst, T* src0, U* src1, uint8_t repeat, uint8_t dstBlock, uint8_t src0Block,
          uint8_t src1Block, uint8_t dstRepeat, uint8_t src0Repeat, uint8_t src1Repeat,
          uint8_t mode = 0) {
    using namespace ascendsim;
    using AscendC::SELMODE;
    AscendC::BinaryRepeatParams strides(dstBlock, src0Block, src1Block, dstRepeat, src0Repeat,
                                        src1Repeat);
    if (mode == 0) {
        AscendC::Select<T, SELMODE::VSEL_CMPMASK_SPR>(InUb(dst), InUb(src0), InUb((T*)src1), repeat,
                                                      strides);
    } else if (mode == 1) {
        AscendC::Select(InUb(dst), InUb((uint8_t*)src1), InUb(src0), repeat, strides);
    } else {
        AscendC::Select<T, SELMODE::VSEL_TENSOR_TENSOR_MODE>(InUb(dst), InUb(src0), InUb((T*)src1),
                                                             repeat, strides);
    }
}

// Copies. The third argument of each is a stream id, which selects nothing that we model.

#define ASCENDSIM_COPY(name, Dst, Src)                                                    \
    template <typename T, typename U>                                                     \
    void name(T* dst, U* src, uint8_t, uint16_t bursts, uint16_t blocks, uint16_t srcGap, \
              uint16_t dstGap, int padMode = 0) {                                         \
        using namespace ascendsim;                                                        \
        if (padMode) Refuse(#name " with a padding mode");                                \
        AscendC::DataCopy(Dst((Moved<T>*)dst), Src((Moved<T>*)src),                       \
                          AscendC::DataCopyParams(bursts, blocks, srcGap, dstGap));       \
    }

ASCENDSIM_COPY(copy_gm_to_ubuf, InUb, InGm)
ASCENDSIM_COPY(copy_ubuf_to_gm, InGm, InUb)
ASCENDSIM_COPY(copy_ubuf_to_ubuf, InUb, InUb)
ASCENDSIM_COPY(copy_gm_to_cbuf, InL1, InGm)
ASCENDSIM_COPY(copy_cbuf_to_gm, InGm, InL1)

#define ASCENDSIM_PADDED_COPIES(bits)                                                            \
    template <typename T, typename U>                                                            \
    void copy_gm_to_ubuf_align_b##bits(T* dst, U* src, uint8_t, uint16_t bursts, uint32_t bytes, \
                                       uint8_t left, uint8_t right, uint32_t srcGap,             \
                                       uint32_t dstGap) {                                        \
        using namespace ascendsim;                                                               \
        using Element = std::conditional_t<std::is_void_v<T>, uint##bits##_t, T>;                \
        AscendC::DataCopyExtParams params(bursts, bytes, srcGap, dstGap, 0);                     \
        AscendC::DataCopyPad(InUb((Element*)dst), InGm((Element*)src), params,                   \
                             AscendC::DataCopyPadExtParams<Element>(false, left, right, 0));     \
    }                                                                                            \
    template <typename T, typename U>                                                            \
    void copy_ubuf_to_gm_align_b##bits(T* dst, U* src, uint8_t, uint16_t bursts, uint32_t bytes, \
                                       uint8_t, uint8_t, uint32_t srcGap, uint32_t dstGap) {     \
        using namespace ascendsim;                                                               \
        AscendC::DataCopyPad(InGm((Moved<T>*)dst), InUb((Moved<T>*)src),                         \
                             AscendC::DataCopyExtParams(bursts, bytes, srcGap, dstGap, 0));      \
    }

ASCENDSIM_PADDED_COPIES(8)
ASCENDSIM_PADDED_COPIES(16)
ASCENDSIM_PADDED_COPIES(32)

// The cube's loads, product and store.

#define ASCENDSIM_ND_TO_NZ(name)                                      \
    template <typename T, typename... Layout>                         \
    void name(T* dst, T* src, uint8_t, Layout... layout) {            \
        AscendC::DataCopy(ascendsim::InL1(dst), ascendsim::InGm(src), \
                          AscendC::Nd2NzParams(layout...));           \
    }

ASCENDSIM_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b8)
ASCENDSIM_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b16)
ASCENDSIM_ND_TO_NZ(copy_gm_to_cbuf_multi_nd2nz_b32s)

enum addr_cal_mode_t { inc, dec };

#define ASCENDSIM_LOADS(name, position)                                                            \
    template <typename T>                                                                          \
    void name(T* dst, T* src, uint16_t first, uint8_t repeat, uint16_t srcStride, uint16_t dstGap, \
              uint8_t sid, bool transposes, int direction) {                                       \
        using namespace ascendsim;                                                                 \
        AscendC::LoadData(TensorAt<AscendC::TPosition::position>(dst), InL1(src),                  \
                          AscendC::LoadData2DParams(first, repeat, srcStride, sid, dstGap,         \
                                                    transposes, direction));                       \
    }                                                                                              \
    template <typename T>                                                                          \
    void name##_transpose(T* dst, T* src, uint16_t first, uint8_t repeat, uint16_t srcStride,      \
                          uint16_t dstGap, int direction, uint16_t fractalGap) {                   \
        using namespace ascendsim;                                                                 \
        AscendC::LoadDataWithTranspose(                                                            \
            TensorAt<AscendC::TPosition::position>(dst), InL1(src),                                \
            AscendC::LoadData2dTransposeParams(first, repeat, srcStride, dstGap, fractalGap,       \
                                               direction));                                        \
    }

ASCENDSIM_LOADS(load_cbuf_to_ca, A2)
ASCENDSIM_LOADS(load_cbuf_to_cb, B2)

template <typename T, typename U>
void mad(T* c, U* a, U* b, uint16_t m, uint16_t k, uint16_t n, uint8_t unitFlag,
         bool kDirectionAlign, bool fromBias, bool startsAtZero) {
    using namespace ascendsim;
    using AscendC::TPosition;
    if (fromBias) Refuse("mad from the bias table");
    AscendC::MmadParams params(m, n, k, unitFlag, false, startsAtZero);
    params.kDirectionAlign = kDirectionAlign;
    AscendC::Mmad(TensorAt<TPosition::CO1>(c), TensorAt<TPosition::A2>(a),
                  TensorAt<TPosition::B2>(b), params);
}

template <typename T, typename U>
void copy_matrix_cc_to_gm(T* dst, U* src, uint8_t, uint16_t n, uint16_t m, uint32_t dstStride,
                          uint16_t srcStride, uint8_t unitFlag, QuantMode_t quantisation,
                          uint8_t relu, bool splitsChannels, bool toNd) {
    using namespace ascendsim;
    AscendC::DataCopyCO12DstParams params(n, m, dstStride, srcStride, quantisation, relu,
                                          splitsChannels, toNd);
    params.unitFlag = unitFlag;
    AscendC::DataCopy(InGm(dst), TensorAt<AscendC::TPosition::CO1>(src), params);
}

// The number of matrices, and their strides in L0C and in GM, in 16 bits each.
inline void set_nd_para(uint64_t fields) {
    AscendC::SetFixpipeNz2ndFlag(uint16_t(fields), uint16_t(fields >> 16), uint16_t(fields >> 32));
}

template <typename T>
void set_padding(T value) {
    AscendC::SetLoadDataPaddingValue(static_cast<uint16_t>(value));
}
