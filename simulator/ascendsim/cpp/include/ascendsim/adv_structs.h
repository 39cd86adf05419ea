// What host code and kernels share of the high-level calls, beside the generated tilings.
#pragma once

#include "ascendsim/enums.h"

// The 950 can choose an algorithm for some functions. Here each has one, so the choice is ignored.
#define ASCENDSIM_ALGORITHMS(Name, constant, ...) \
    enum class Name##Algo{__VA_ARGS__};           \
    struct Name##Config {                         \
        Name##Algo algo = {};                     \
        uint32_t iterationNum = 11;               \
    };                                            \
    inline constexpr Name##Config constant;

namespace AscendC {

ASCENDSIM_ALGORITHMS(Atan, defaultAtanConfig, TAYLOR_EXPANSION, POLYNOMIAL_APPROXIMATION)
ASCENDSIM_ALGORITHMS(Cos, defaultCosConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
ASCENDSIM_ALGORITHMS(Sin, defaultSinConfig, POLYNOMIAL_APPROXIMATION, RADIAN_REDUCTION)
ASCENDSIM_ALGORITHMS(Erf, defaultErfConfig, PADE_APPROXIMATION, SUBSECTION_POLYNOMIAL_APPROXIMATION)
ASCENDSIM_ALGORITHMS(Fmod, DEFAULT_FMOD_CONFIG, NORMAL, ITERATION_COMPENSATION)
ASCENDSIM_ALGORITHMS(Power, defaultPowerConfig, INTRINSIC, DOUBLE_FLOAT_TECH)
ASCENDSIM_ALGORITHMS(Tanh, DEFAULT_TANH_CONFIG, INTRINSIC, SUBSECTION_COMPENSATION)
inline constexpr uint32_t FMOD_ITERATION_NUM_MAX = 11;

// These only allow a source to be overwritten, which no call here does.
#define ASCENDSIM_REUSE(Name, NAME) \
    struct Name##Config {           \
        bool isReuseSource = false; \
    };                              \
    inline constexpr Name##Config DEFAULT_##NAME##_CONFIG;
ASCENDSIM_REUSE(BitwiseAnd, BITWISE_AND)
ASCENDSIM_REUSE(BitwiseNot, BITWISE_NOT)
ASCENDSIM_REUSE(BitwiseOr, BITWISE_OR)
ASCENDSIM_REUSE(BitwiseXor, BITWISE_XOR)
ASCENDSIM_REUSE(Clamp, CLAMP)
ASCENDSIM_REUSE(Fma, FMA)
ASCENDSIM_REUSE(IsInf, IS_INF)
ASCENDSIM_REUSE(IsNan, IS_NAN)
ASCENDSIM_REUSE(LogicalAnd, LOGICAL_AND)
ASCENDSIM_REUSE(LogicalNot, LOGICAL_NOT)
ASCENDSIM_REUSE(LogicalOr, LOGICAL_OR)
ASCENDSIM_REUSE(LogicalXor, LOGICAL_XOR)
ASCENDSIM_REUSE(Rint, RINT)
ASCENDSIM_REUSE(SinCos, SINCOS)
#undef ASCENDSIM_REUSE

// Of two tensors, that of `scalarIndex` stands for its first element.
struct LogicalAndsConfig {
    bool isReuseSource = false;
    int8_t scalarIndex = 1;
};
using LogicalOrsConfig = LogicalAndsConfig;
inline constexpr LogicalAndsConfig DEFAULT_LOGICAL_ANDS_CONFIG, DEFAULT_LOGICAL_ORS_CONFIG;

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
    SortType type = SortType::RADIX_SORT;
    bool isDescend = false;
};
inline constexpr SortConfig DEFAULT_SORT_CONFIG;

enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
struct TopKConfig {
    TopKAlgo algo = TopKAlgo::MERGE_SORT;
    TopKOrder order = TopKOrder::UNSET;
    bool sorted = true;
};
inline constexpr TopKConfig defaultTopKConfig;

struct TransDataConfig {
    DataFormat srcFormat;
    DataFormat dstFormat;
};

}  // namespace AscendC

#undef ASCENDSIM_ALGORITHMS

#define ASCENDSIM_USING(Name) using AscendC::tiling::Name;
ASCENDSIM_TILINGS(ASCENDSIM_USING)
#undef ASCENDSIM_USING

namespace ascendsim {

// The split that it describes is one piece, whatever the work space.
template <typename Tiling>
constexpr void DescribeSoftmax(Tiling& tiling, uint32_t rows, uint32_t columns, uint32_t typeSize) {
    const uint32_t block = 32 / (typeSize ? typeSize : 4);
    tiling.srcM = tiling.outMaxM = tiling.splitM = tiling.reduceM = rows;
    tiling.srcK = tiling.splitK = columns;
    tiling.srcSize = tiling.splitSize = rows * columns;
    tiling.outMaxK = tiling.reduceK = block;
    tiling.outMaxSize = tiling.reduceSize = rows * block;
    tiling.rangeM = 1;
    tiling.tailM = tiling.tailSplitSize = tiling.tailReduceSize = 0;
}

}  // namespace ascendsim
