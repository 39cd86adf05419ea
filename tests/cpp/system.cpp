// Kernels for test_system.py.
#include "basic_api/kernel_operator_list_tensor_intf.h"
#include "kernel_operator.h"
#include "utils/debug/asc_printf.h"

#include <cassert>

using namespace AscendC;

static_assert(Std::is_one_of_v<half, float, half> && !SupportType<int8_t, float, half>());
static_assert(IsSameType<Conditional<false, int, half>::type, half>::value);
static_assert(Std::is_floating_point<half>::value && SizeOfBits<int4b_t>::value == 4);
static_assert(Std::get<1>(Std::make_tuple(1, 2)) == 2 && Std::min(3, 2u) == 2);
static_assert(AlignUp(33, ONE_BLK_SIZE) == 64 && DivCeil(33, 32) == 2 && CeilDivision(5, 0) == 0);
static_assert(TOTAL_UB_SIZE == 192 * 1024 && RESERVED_WORKSPACE == 16 << 20);
static_assert(NumericLimits<half>::Max() == 65504 && NumericLimits<float>::Lowest() == -FLT_MAX);
static_assert(NumericLimits<float>::Min() == FLT_MIN && NumericLimits<int8_t>::Lowest() == -128);
static_assert(NumericLimits<half>::DeNormMin() == half(0x1p-24));
static_assert(NumericLimits<float>::NegativeInfinity() == -INFINITY);
static_assert(__builtin_bit_cast(uint16_t, NumericLimits<half>::QuietNaN()) == 0x7e00);

template <typename T>
GlobalTensor<T> Gm(T* address) {
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

__global__ __vector__ void print(float* x) {
    printf("plain\n");
    printf("%s %d %u %.1f %c %lx\n", "text", -3, 7u, half(1.5), 'a', 255ul);
    AscendC::PRINTF("block %ld\n", GetBlockIdx());
    uint32_t shape[] = {2, 2};
    DumpTensor(Gm(x), 5, 4, ShapeInfo(2, shape));
}

__global__ __vector__ void fail(int32_t how) {
    assert(how != 0);
    ascendc_assert(how != 1, "how is %d\n", how);
    if (how == 2) Trap();
}

__global__ __vector__ void scalars(int64_t* out, float value, uint32_t dividend, uint32_t divisor) {
    uint32_t magic, shift, version;
    GetUintDivMagicAndShift(magic, shift, divisor);
    GetArchVersion(version);
    out[0] = ScalarCast<float, int32_t, RoundMode::CAST_FLOOR>(value);
    out[1] = ToFloat(ToBfloat16(value));
    out[2] = ScalarGetCountOfValue<1>(dividend);
    out[3] = (dividend + (uint64_t{dividend} * magic >> 32)) >> shift;
    out[4] = version;
    out[5] = GetSysWorkSpacePtr() != nullptr;
    DataCacheCleanAndInvalid<int64_t, CacheLine::ENTIRE_DATA_CACHE>(Gm(out));
}

// y = float16(2 * max(x, 1) + x), and sum = the sum of x, with intrinsics alone.
__global__ __aicore__ void by_intrinsics(float* x, half* y, float* sum) {
    auto* in = (__ubuf__ float*)get_imm(0);
    auto *work = in + 64, *total = in + 128;
    auto* out = (__ubuf__ half*)get_imm(1024);
    copy_gm_to_ubuf(in, x, 0, 1, 8, 0, 0);
    set_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    wait_flag(PIPE_MTE2, PIPE_V, EVENT_ID0);
    set_mask_norm();
    set_vector_mask(0, ~0ull);
    vector_dup(work, 1.0f, 1, 1, 1, 8, 8);
    pipe_barrier(PIPE_V);
    vmax(work, work, in, 1, 1, 1, 1, 8, 8, 8);
    vmuls(work, work, 2, 1, 1, 1, 8, 8);
    vadd(work, work, in, 1, 1, 1, 1, 8, 8, 8);
    vconv_f322f16r(out, work, 1, 1, 1, 4, 8);
    vcadd(total, in, 1, 1, 1, 8, false);
    set_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    wait_flag(PIPE_V, PIPE_MTE3, EVENT_ID0);
    copy_ubuf_to_gm(y, out, 0, 1, 4, 0, 0);
    copy_ubuf_to_gm_align_b32(sum, total, 0, 1, 4, 0, 0, 0, 0);
}

// y = |x| where x is below `limit` and x * x elsewhere; most = the maxima of the blocks of x, and
// of x.
__global__ __vector__ void chosen_by_intrinsics(float* x, float* y, float* most, float limit) {
    auto* in = (__ubuf__ float*)0;
    auto *limits = in + 64, *low = in + 128, *high = in + 192, *maxima = in + 256;
    copy_gm_to_ubuf_align_b32(in, x, 0, 1, 256, 0, 0, 0, 0);
    pipe_barrier(PIPE_ALL);
    set_vector_mask(0, ~0ull);
    vector_dup(limits, limit, 1, 1, 1, 8, 8);
    vabs(low, in, 1, 1, 1, 8, 8);
    vmul(high, in, in, 1, 1, 1, 1, 8, 8, 8);
    vcmp_lt(in, limits, 1, 1, 1, 1, 8, 8, 8);
    vsel(low, low, high, 1, 1, 1, 1, 8, 8, 8);
    vcgmax(maxima, in, 1, 1, 1, 8);
    vcmax(maxima + 8, in, 1, 1, 1, 8, ONLY_VALUE);
    pipe_barrier(PIPE_ALL);
    copy_ubuf_to_gm(y, low, 0, 1, 8, 0, 0);
    copy_ubuf_to_gm_align_b32(most, maxima, 0, 1, 36, 0, 0, 0, 0);
}

// c = a @ b.T, for 16 x 16 matrices.
__global__ __aicore__ void product_by_intrinsics(half* a, half* b, float* c) {
    auto* l1 = (__cbuf__ half*)0;
    copy_gm_to_cbuf_multi_nd2nz_b16(l1, a, 0, 1, 16, 16, 0, 16, 16, 1, 0);
    copy_gm_to_cbuf(l1 + 256, b, 0, 1, 16, 0, 0, 0);
    pipe_barrier(PIPE_ALL);
    load_cbuf_to_ca((__ca__ half*)0, l1, 0, 1, 1, 0, 0, false, inc);
    load_cbuf_to_cb((__cb__ half*)0, l1 + 256, 0, 1, 1, 0, 0, false, inc);
    pipe_barrier(PIPE_ALL);
    mad((__cc__ float*)0, (__ca__ half*)0, (__cb__ half*)0, 16, 16, 16, 0, false, false, true);
    pipe_barrier(PIPE_ALL);
    set_nd_para(1);
    copy_matrix_cc_to_gm(c, (__cc__ float*)0, 0, 16, 16, 16, 16, 0, NoQuant, 0, false, true);
}

// Each core stores its number, syncs in one of three ways, and fetches its neighbour's.
__global__ __mix__(0, 1) void exchange(int32_t* mail, int32_t* out, int32_t how) {
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    GetTPipePtr()->InitBuffer(buffer, 32);
    auto local = buffer.Get<int32_t>();
    int32_t me = GetBlockIdx();
    Duplicate(local, me, 8);
    TQueSync<PIPE_V, PIPE_MTE3> sync;
    sync.SetFlag(0);
    sync.WaitFlag(0);
    DataCopy(Gm(mail)[8 * me], local, 8);
    if (how == 1) SyncAll();
    if (how == 2) {
        ffts_cross_core_sync(PIPE_MTE3, GetffstMsg(0, 5));
        wait_flag_dev(5);
    }
    PipeBarrier<PIPE_ALL>();
    DataCopy(local, Gm(mail)[8 * ((me + 1) % GetBlockNum())], 8);
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm(out)[8 * me], local, 8);
}

// The table has the addresses of x and y, which the kernel fills in.
__global__ __vector__ void second_of_list(uint64_t* table, int64_t* x, int64_t* y, int64_t* out) {
    table[7] = (uint64_t)x;
    table[8] = (uint64_t)y;
    ListTensorDesc list(table);
    uint64_t shape[2];
    TensorDesc<int64_t> desc;
    desc.SetShapeAddr(shape);
    list.GetDesc(desc, 1);
    out[0] = list.GetSize();
    out[1] = desc.GetShape(1);
    out[2] = desc.GetDataObj().GetSize();
    out[3] = list.GetDataPtr<int64_t>(1)[2];
}

__global__ __vector__ void mark_user_workspace(GM_ADDR workspace) {
    SetSysWorkspace(workspace);
    *GetUserWorkspace(workspace) = 1;
}
