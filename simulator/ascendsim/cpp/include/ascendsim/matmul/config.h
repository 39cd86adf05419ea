// The compile-time configuration of a Matmul object. Its names are global, as in the manual.
#pragma once

#include "kernel_tiling/kernel_tiling.h"

enum class CubeFormat {
    ND,
    NZ,
    ZN,
    ZZ,
    NN,
    ND_ALIGN,
    SCALAR,
    VECTOR,
    COLUMN_MAJOR,
    ROW_MAJOR = ND
};
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class BatchMode { NONE, BATCH_LESS_THAN_L1, BATCH_LARGE_THAN_L1, SINGLE_LARGE_THAN_L1 };
enum BatchOutMode { SINGLE_BATCH, MULTI_BATCH, DYNAMIC };
enum class IterateOrder { ORDER_M, ORDER_N, UNDEF };
enum class ScheduleType { INNER_PRODUCT, OUTER_PRODUCT };
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
enum class DecompressionMode { DECOMP_NONE };

enum IterateMode : uint8_t {
    ITERATE_MODE_NORMAL = 1,
    ITERATE_MODE_ALL = 2,
    ITERATE_MODE_BATCH = 4,
    ITERATE_MODE_N_BATCH = 8,
    ITERATE_MODE_DEFAULT = 255,
};

constexpr uint32_t SHARED_CO1_BUFFER_SIZE = 64 * 1024;

// Programs fill these structs by position, so the order of the fields is the manual's.
struct MatmulConfig {
    bool doNorm{}, doBasicBlock{}, doMultiDataLoad{};
    uint32_t basicM{}, basicN{}, basicK{};
    bool intrinsicsCheck{}, isNBatch{}, enVecND2NZ{}, doSpecialBasicBlock{};
    uint32_t doMTE2Preload{};
    uint32_t singleCoreM{}, singleCoreN{}, singleCoreK{}, stepM{}, stepN{}, baseMN{},
        singleCoreMN{};
    bool enUnitFlag = true;
    bool isPerTensor{}, hasAntiQuantOffset{}, doIBShareNorm{}, doSpecialMDL{};
    bool enableInit = true;
    BatchMode batchMode{};
    bool enableEnd = true, enableGetTensorC = true, enableSetOrgShape = true, enableSetBias = true;
    bool enableSetTail = true, enableQuantVector = true, enableSetDefineData = true;
    uint8_t iterateMode = ITERATE_MODE_DEFAULT;
    bool enableReuse = true;
    bool enableUBReuse{}, enableL1CacheUB{}, intraBlockPartSum{};
    IterateOrder iterateOrder = IterateOrder::UNDEF;
    ScheduleType scheduleType{};
    bool enableDoubleCache{};
    bool isBiasBatch = true;
    bool enableStaticPadZeros{}, isPartialOutput{}, enableMixDualMaster{}, isA2B2Shared{};
    bool isEnableChannelSplit{}, enableKdimReorderLoad{}, isCO1Shared{};
    uint32_t sharedCO1BufferSize = SHARED_CO1_BUFFER_SIZE;
    BatchOutMode bmmOutMode{};
    bool enableL1BankConflictOptimise{}, enableRelu{};
    DecompressionMode decompMode{};
};

struct MatmulShapeParams {
    uint32_t singleCoreM{}, singleCoreN{}, singleCoreK{}, basicM{}, basicN{}, basicK{};

    constexpr void ApplyTo(MatmulConfig& config) const {
        config.singleCoreM = singleCoreM;
        config.singleCoreN = singleCoreN;
        config.singleCoreK = singleCoreK;
        config.basicM = basicM;
        config.basicN = basicN;
        config.basicK = basicK;
    }
};

struct MatmulQuantParams {
    bool isPerTensor{}, hasAntiQuantOffset{};

    constexpr void ApplyTo(MatmulConfig& config) const {
        config.isPerTensor = isPerTensor;
        config.hasAntiQuantOffset = hasAntiQuantOffset;
    }
};

struct MatmulBatchParams {
    bool isNBatch{};
    BatchMode batchMode{};
    bool isBiasBatch = true;
    BatchOutMode bmmOutMode{};

    constexpr void ApplyTo(MatmulConfig& config) const {
        config.isNBatch = isNBatch;
        config.batchMode = batchMode;
        config.isBiasBatch = isBiasBatch;
        config.bmmOutMode = bmmOutMode;
    }
};

struct MatmulFuncParams {
    bool intrinsicsCheck{}, enVecND2NZ{}, enableDoubleCache{}, enableL1CacheUB{};
    uint32_t doMTE2Preload{};
    IterateOrder iterateOrder{};
    ScheduleType scheduleType{};
    bool enableReuse = true;
    bool enableUBReuse{}, isPartialOutput{}, isA2B2Shared{}, isEnableChannelSplit{};
    bool enableKdimReorderLoad{}, enableL1BankConflictOptimise{}, enableRelu{};
    DecompressionMode decompMode{};

    constexpr void ApplyTo(MatmulConfig& config) const {
        config.intrinsicsCheck = intrinsicsCheck;
        config.enVecND2NZ = enVecND2NZ;
        config.enableDoubleCache = enableDoubleCache;
        config.enableL1CacheUB = enableL1CacheUB;
        config.doMTE2Preload = doMTE2Preload;
        config.iterateOrder = iterateOrder;
        config.scheduleType = scheduleType;
        config.enableReuse = enableReuse;
        config.enableUBReuse = enableUBReuse;
        config.isPartialOutput = isPartialOutput;
        config.isA2B2Shared = isA2B2Shared;
        config.isEnableChannelSplit = isEnableChannelSplit;
        config.enableKdimReorderLoad = enableKdimReorderLoad;
        config.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
        config.enableRelu = enableRelu;
        config.decompMode = decompMode;
    }
};

struct MatmulBiasParams {
    bool enableSetBias = true;

    constexpr void ApplyTo(MatmulConfig& config) const { config.enableSetBias = enableSetBias; }
};

struct MatrixOffset {
    int32_t offset, row, col, height, width;
};

namespace ascendsim {

// What the functions below have in common. `flag` is that of the template.
constexpr MatmulConfig TemplateConfig(bool MatmulConfig::* flag, bool intrinsicsLimit,
                                      bool batchLoop, BatchMode bmmMode, bool enUnitFlag) {
    MatmulConfig config;
    config.*flag = true;
    config.intrinsicsCheck = intrinsicsLimit;
    config.isNBatch = batchLoop;
    config.batchMode = bmmMode;
    config.enUnitFlag = enUnitFlag;
    config.enableUBReuse = true;
    return config;
}

}  // namespace ascendsim

constexpr MatmulConfig GetNormalConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                       bool isVecND2NZ = false,
                                       BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                       bool isMsgReuse = true,
                                       IterateOrder iterateOrder = IterateOrder::UNDEF,
                                       ScheduleType scheduleType = ScheduleType::INNER_PRODUCT,
                                       bool enUnitFlag = true, bool enableMixDualMaster = false,
                                       BatchOutMode bmmOutMode = SINGLE_BATCH) {
    auto config = ascendsim::TemplateConfig(&MatmulConfig::doNorm, intrinsicsLimit, batchLoop,
                                            bmmMode, enUnitFlag);
    config.enVecND2NZ = isVecND2NZ;
    config.enableReuse = isMsgReuse;
    config.iterateOrder = iterateOrder;
    config.scheduleType = scheduleType;
    config.enableMixDualMaster = enableMixDualMaster;
    config.bmmOutMode = bmmOutMode;
    return config;
}

constexpr MatmulConfig GetMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                    uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                    bool isPerTensor = false, bool hasAntiQuantOffset = false,
                                    bool enUnitFlag = false, bool isMsgReuse = true,
                                    bool enableUBReuse = true, bool enableL1CacheUB = false,
                                    bool enableMixDualMaster = false,
                                    bool enableKdimReorderLoad = false,
                                    bool enableL1BankConflictOptimise = false) {
    auto config = ascendsim::TemplateConfig(&MatmulConfig::doMultiDataLoad, intrinsicsLimit,
                                            batchLoop, BatchMode::NONE, enUnitFlag);
    MatmulQuantParams{isPerTensor, hasAntiQuantOffset}.ApplyTo(config);
    config.doMTE2Preload = doMTE2Preload;
    config.enVecND2NZ = isVecND2NZ;
    config.enableReuse = isMsgReuse;
    config.enableUBReuse = enableUBReuse;
    config.enableL1CacheUB = enableL1CacheUB;
    config.enableMixDualMaster = enableMixDualMaster;
    config.enableKdimReorderLoad = enableKdimReorderLoad;
    config.enableL1BankConflictOptimise = enableL1BankConflictOptimise;
    return config;
}

constexpr MatmulConfig GetSpecialMDLConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                           uint32_t doMTE2Preload = 0, bool isVecND2NZ = false,
                                           bool isPerTensor = false,
                                           bool hasAntiQuantOffset = false) {
    auto config = GetMDLConfig(intrinsicsLimit, batchLoop, doMTE2Preload, isVecND2NZ, isPerTensor,
                               hasAntiQuantOffset);
    config.doMultiDataLoad = false;
    config.doSpecialMDL = true;
    return config;
}

constexpr MatmulConfig GetBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK,
                                      bool intrinsicsLimit = false, bool batchLoop = false,
                                      BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
    auto config = ascendsim::TemplateConfig(&MatmulConfig::doBasicBlock, intrinsicsLimit, batchLoop,
                                            bmmMode, false);
    MatmulShapeParams{0, 0, 0, basicM, basicN, basicK}.ApplyTo(config);
    return config;
}

constexpr MatmulConfig GetSpecialBasicConfig(uint32_t basicM, uint32_t basicN, uint32_t basicK,
                                             uint32_t singleCoreM, uint32_t singleCoreN,
                                             uint32_t singleCoreK, uint32_t stepM, uint32_t stepN,
                                             bool intrinsicsLimit = false, bool batchLoop = false,
                                             BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1) {
    auto config = ascendsim::TemplateConfig(&MatmulConfig::doSpecialBasicBlock, intrinsicsLimit,
                                            batchLoop, bmmMode, false);
    MatmulShapeParams{singleCoreM, singleCoreN, singleCoreK, basicM, basicN, basicK}.ApplyTo(
        config);
    config.stepM = stepM;
    config.stepN = stepN;
    return config;
}

constexpr MatmulConfig GetIBShareNormConfig(bool intrinsicsLimit = false, bool batchLoop = false,
                                            bool isVecND2NZ = false,
                                            BatchMode bmmMode = BatchMode::BATCH_LESS_THAN_L1,
                                            bool isDoubleCache = false, bool enUnitFlag = true) {
    auto config = ascendsim::TemplateConfig(&MatmulConfig::doIBShareNorm, intrinsicsLimit,
                                            batchLoop, bmmMode, enUnitFlag);
    config.enVecND2NZ = isVecND2NZ;
    config.enableDoubleCache = isDoubleCache;
    return config;
}

inline constexpr MatmulConfig CFG_NORM = GetNormalConfig();
inline constexpr MatmulConfig CFG_MDL = GetMDLConfig();
inline constexpr MatmulConfig CFG_IBSHARE_NORM = GetIBShareNormConfig();
inline constexpr MatmulConfig MM_CFG_BB = GetBasicConfig(128, 128, 128);

template <MatmulConfigMode mode, typename... Params>
constexpr MatmulConfig GetMMConfig(const Params&... params) {
    constexpr MatmulConfig templates[] = {CFG_NORM, CFG_MDL, GetSpecialMDLConfig(),
                                          CFG_IBSHARE_NORM};
    MatmulConfig config = templates[static_cast<int>(mode)];
    (params.ApplyTo(config), ...);
    return config;
}

// It starts as a TCubeTiling does. A field of -1 is left to run time.
struct MatmulApiStaticTiling {
#define ASCENDSIM_FIELD(name) int32_t name = -1;
    ASCENDSIM_CUBE_TILING_FIELDS(ASCENDSIM_FIELD)
#undef ASCENDSIM_FIELD
    MatmulConfig cfg = CFG_NORM;
};
