// The host's tiling classes for the Matmul object. api/tiling/tiler.py does their work.
#pragma once

#include <cstring>

#include "kernel_tiling/kernel_tiling.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {

class TCubeTiling {
public:
#define ASCENDSIM_FIELD(name)                          \
    int32_t get_##name() const { return fields.name; } \
    void set_##name(int32_t value) { fields.name = value; }
    ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_FIELD)
#undef ASCENDSIM_FIELD

    size_t GetDataSize() const { return sizeof fields; }

    void SaveToBuffer(void* buffer, size_t capacity) const {
        if (capacity >= sizeof fields) std::memcpy(buffer, &fields, sizeof fields);
    }

    AscendC::tiling::TCubeTiling fields;
};

}  // namespace optiling

namespace matmul_tiling {

constexpr int32_t C0_SIZE = 16, C0_BYTE_SIZE = 32, BITS_PER_BYTE = 8;
constexpr int32_t UINT8_BYTES = 1, INT8_BYTES = 1, FP16_BYTES = 2, FP32_BYTES = 4;

// clang-format off
enum class DataType : int32_t {
    DT_FLOAT, DT_FLOAT16, DT_INT8, DT_INT32, DT_UINT8,
    DT_INT16 = 6, DT_UINT16, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE, DT_BOOL, DT_STRING,
    DT_DUAL_SUB_INT8, DT_DUAL_SUB_UINT8, DT_COMPLEX64, DT_COMPLEX128, DT_QINT8, DT_QINT16,
    DT_QINT32, DT_QUINT8, DT_QUINT16, DT_RESOURCE, DT_STRING_REF, DT_DUAL, DT_VARIANT, DT_BF16,
    DT_UNDEFINED, DT_INT4, DT_UINT1, DT_INT2, DT_UINT2, DT_BFLOAT16, DT_HIFLOAT8, DT_FLOAT8_E4M3FN,
    DT_FLOAT8_E5M2, DT_FLOAT4_E2M1, DT_FLOAT8_E8M0, DT_FLOAT4_E1M2, DT_MAX,
};
enum class TPosition : int32_t {
    GM, A1, A2, B1, B2, C1, C2, CO1, CO2, VECIN, VECOUT, VECCALC, SPM, TSCM, MAX,
    LCM = VECCALC, SHM = SPM,
};
enum class CubeFormat : int32_t {
    ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, COLUMN_MAJOR, ROW_MAJOR = ND,
};
// clang-format on
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32, MXMODE };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT, N_BUFFER_33 };

struct SysTilingTempBufSize {
    int32_t ubSize = 0, l1Size = 0, l0cSize = 0;
};

struct PlatformInfo {
    platform_ascendc::SocVersion socVersion;
    uint64_t l1Size = 0, l0CSize = 0, ubSize = 0, l0ASize = 0, l0BSize = 0;
};

struct MatmulConfigParams {
    MatmulConfigParams(int32_t configType = 1, bool cachesUbInL1 = false,
                       ScheduleType schedule = ScheduleType::INNER_PRODUCT,
                       MatrixTraverse order = MatrixTraverse::NOSET, bool reordersOnVector = false)
        : mmConfigType(configType),
          enableL1CacheUB(cachesUbInL1),
          scheduleType(schedule),
          traverse(order),
          enVecND2NZ(reordersOnVector) {}

    int32_t mmConfigType;
    bool enableL1CacheUB;
    ScheduleType scheduleType;
    MatrixTraverse traverse;
    bool enVecND2NZ;
};

#define ASCENDSIM_TILER(method, ...) \
    ascendsim::Call<int32_t>("tiling.tiler:" method, tiler_, ##__VA_ARGS__)

class MatmulApiTilingBase {
public:
    int32_t SetAType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
        return SetOperand("a", pos, type, dataType, isTrans);
    }
    int32_t SetBType(TPosition pos, CubeFormat type, DataType dataType, bool isTrans = false) {
        return SetOperand("b", pos, type, dataType, isTrans);
    }
    int32_t SetCType(TPosition pos, CubeFormat type, DataType dataType) {
        return SetOperand("c", pos, type, dataType, false);
    }
    int32_t SetBiasType(TPosition pos, CubeFormat type, DataType dataType) {
        return SetOperand("bias", pos, type, dataType, false);
    }
    int32_t SetScaleAType(TPosition, CubeFormat, bool = false) {
        ascendsim::Refuse("a Matmul with MX scales");
    }
    int32_t SetScaleBType(TPosition, CubeFormat, bool = true) {
        ascendsim::Refuse("a Matmul with MX scales");
    }
    int32_t EnableBias(bool isBias = false) { return ASCENDSIM_TILER("Tiler.enable_bias", isBias); }
    int32_t SetBias(bool isBias = false) { return EnableBias(isBias); }
    int32_t SetDequantType(DequantType type) {
        return ASCENDSIM_TILER("Tiler.set_dequant_type", type);
    }
    int32_t SetMadType(MatrixMadType type) { return ASCENDSIM_TILER("Tiler.set_mad_type", type); }
    int32_t SetSparse(bool isSparse = false) {
        return ASCENDSIM_TILER("Tiler.set_sparse", isSparse);
    }
    int32_t SetTraverse(MatrixTraverse order) {
        return ASCENDSIM_TILER("Tiler.set_traverse", order);
    }

    int32_t SetShape(int32_t m, int32_t n, int32_t k) {
        return ASCENDSIM_TILER("Tiler.set_shape", m, n, k);
    }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
    int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
        return ASCENDSIM_TILER("Tiler.set_org_shape", m, n, ka, kb);
    }
    int32_t SetFixSplit(int32_t baseM = -1, int32_t baseN = -1, int32_t baseK = -1) {
        return ASCENDSIM_TILER("Tiler.set_fix_split", baseM, baseN, baseK);
    }

    int32_t SetSplitRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1,
                          int32_t minM = -1, int32_t minN = -1, int32_t minK = -1) {
        return ASCENDSIM_TILER("Tiler.set_split_range", maxM, maxN, maxK, minM, minN, minK);
    }

    int32_t SetBufferSpace(int32_t l1Size = -1, int32_t l0CSize = -1, int32_t ubSize = -1,
                           int32_t btSize = -1) {
        return ASCENDSIM_TILER("Tiler.set_buffer_space", l1Size, l0CSize, ubSize, btSize);
    }

    int32_t SetDoubleBuffer(bool a, bool b, bool c, bool bias, bool toNz = true, bool toNd = true) {
        return ASCENDSIM_TILER("Tiler.set_double_buffer", a, b, c, bias, toNz, toNd);
    }

    void SetMatmulConfigParams(const MatmulConfigParams& params) {
        ascendsim::Call("tiling.tiler:Tiler.set_config", tiler_, params.traverse);
    }

    template <typename... More>
    void SetMatmulConfigParams(int32_t mmConfigType = 1, More... more) {
        SetMatmulConfigParams(MatmulConfigParams(mmConfigType, more...));
    }

    int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        return ASCENDSIM_TILER("Tiler.set_a_layout", b, s, n, g, d);
    }
    int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        return ASCENDSIM_TILER("Tiler.set_b_layout", b, s, n, g, d);
    }
    int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) {
        return ASCENDSIM_TILER("Tiler.set_c_layout", b, s, n, g, d);
    }
    int32_t SetBatchNum(int32_t batch) { return ASCENDSIM_TILER("Tiler.set_batch_num", batch); }

    int32_t SetBatchInfoForNormal(int32_t batchA, int32_t batchB, int32_t m, int32_t n, int32_t k) {
        return ASCENDSIM_TILER("Tiler.set_batch_info_for_normal", batchA, batchB, m, n, k);
    }

    int64_t GetTiling(AscendC::tiling::TCubeTiling& tiling) {
        tiling = {};
        return ascendsim::Call<int64_t>(".tiling:get_tiling", tiler_, ascendsim::kCubeTilingFields,
                                        ascendsim::Bytes{&tiling, sizeof tiling});
    }

    int64_t GetTiling(optiling::TCubeTiling& tiling) { return GetTiling(tiling.fields); }
    int32_t GetBaseM() const { return ASCENDSIM_TILER("Tiler.get_base_m"); }
    int32_t GetBaseN() const { return ASCENDSIM_TILER("Tiler.get_base_n"); }
    int32_t GetBaseK() const { return ASCENDSIM_TILER("Tiler.get_base_k"); }
    // The tilings leave no room for it.
    bool EnableL1BankConflictOptimise() { return false; }

protected:
    explicit MatmulApiTilingBase(const char* kind)
        : tiler_(ascendsim::Call<ascendsim::Handle>(".tiling:make_tiler", kind)) {}

    MatmulApiTilingBase(const char* kind, const PlatformInfo& sizes) : MatmulApiTilingBase(kind) {
        auto orAll = [](uint64_t size) { return size ? int32_t(size) : -1; };
        SetBufferSpace(orAll(sizes.l1Size), orAll(sizes.l0CSize), orAll(sizes.ubSize));
    }

    // The answer is a status, and then the numbers.
    template <typename... Numbers>
    int32_t Get(const char* target, Numbers&... numbers) {
        auto answer = ascendsim::Call<ascendsim::Words<1 + sizeof...(numbers)>>(target, tiler_);
        size_t next = 1;
        if (answer[0] == 0) ((numbers = answer[next++]), ...);
        return answer[0];
    }

    ascendsim::Handle tiler_;

private:
    int32_t SetOperand(const char* name, TPosition pos, CubeFormat type, DataType dataType,
                       bool isTrans) {
        return ascendsim::Call<int32_t>(".tiling:set_operand", tiler_, name, pos, type, dataType,
                                        isTrans);
    }
};

class MatmulApiTiling : public MatmulApiTilingBase {
public:
    MatmulApiTiling() : MatmulApiTilingBase("one core") {}
    explicit MatmulApiTiling(const platform_ascendc::PlatformAscendC&) : MatmulApiTiling() {}
    explicit MatmulApiTiling(const PlatformInfo& sizes) : MatmulApiTilingBase("one core", sizes) {}
};

class MultiCoreMatmulTiling : public MatmulApiTilingBase {
public:
    MultiCoreMatmulTiling() : MatmulApiTilingBase("multi-core") {}
    explicit MultiCoreMatmulTiling(const platform_ascendc::PlatformAscendC&)
        : MultiCoreMatmulTiling() {}
    explicit MultiCoreMatmulTiling(const PlatformInfo& sizes)
        : MatmulApiTilingBase("multi-core", sizes) {}

    int32_t SetDim(int32_t dim) { return ASCENDSIM_TILER("MultiCoreTiler.set_dim", dim); }
    int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1) {
        return ASCENDSIM_TILER("MultiCoreTiler.set_single_shape", m, n, k);
    }
    int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k) {
        return ASCENDSIM_TILER("MultiCoreTiler.set_align_split", m, n, k);
    }

    int32_t SetSingleRange(int32_t maxM = -1, int32_t maxN = -1, int32_t maxK = -1,
                           int32_t minM = -1, int32_t minN = -1, int32_t minK = -1) {
        return ASCENDSIM_TILER("MultiCoreTiler.set_single_range", maxM, maxN, maxK, minM, minN,
                               minK);
    }

    void EnableMultiCoreSplitK(bool flag) {
        ascendsim::Call("tiling.tiler:MultiCoreTiler.enable_multi_core_split_k", tiler_, flag);
    }
    void SetSplitK(bool flag) { EnableMultiCoreSplitK(flag); }
    int32_t GetSingleShape(int32_t& m, int32_t& n, int32_t& k) {
        return Get(".tiling:get_single_shape", m, n, k);
    }
    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim) {
        return Get(".tiling:get_core_num", dim, mDim, nDim);
    }
};

class BatchMatmulTiling : public MatmulApiTilingBase {
public:
    BatchMatmulTiling() : MatmulApiTilingBase("batch") {}
    explicit BatchMatmulTiling(const platform_ascendc::PlatformAscendC&) : BatchMatmulTiling() {}

    int32_t GetCoreNum(int32_t& dim, int32_t& mDim, int32_t& nDim, int32_t& batchCoreM,
                       int32_t& batchCoreN) {
        return Get(".tiling:get_core_num", dim, mDim, nDim, batchCoreM, batchCoreN);
    }
};

#undef ASCENDSIM_TILER

}  // namespace matmul_tiling

inline int32_t MatmulGetTmpBufSizeV2(const AscendC::tiling::TCubeTiling& tiling,
                                     matmul_tiling::SysTilingTempBufSize& sizes) {
    sizes = {tiling.transLength, tiling.shareL1Size, tiling.shareL0CSize};
    return 0;
}

inline int32_t MatmulGetTmpBufSize(const optiling::TCubeTiling& tiling,
                                   matmul_tiling::SysTilingTempBufSize& sizes) {
    return MatmulGetTmpBufSizeV2(tiling.fields, sizes);
}

inline constexpr auto MultiCoreMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto MultiCoreMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2;
inline constexpr auto BatchMatmulGetTmpBufSize = MatmulGetTmpBufSize;
inline constexpr auto BatchMatmulGetTmpBufSizeV2 = MatmulGetTmpBufSizeV2;
