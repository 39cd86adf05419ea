// The named numbers that kernels use. The sizes of the memories come from the chip's profile.
#pragma once

#include <cstddef>
#include <cstdint>

namespace AscendC {

// Data blocks, repeats and fractals.
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint32_t ONE_BLOCK_SIZE = ONE_BLK_SIZE;
constexpr int32_t DEFAULT_C0_SIZE = ONE_BLK_SIZE;
constexpr int32_t DEFAULT_BLK_NUM = 8;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = DEFAULT_BLK_NUM * ONE_BLK_SIZE;
constexpr uint32_t VECTOR_REG_WIDTH = ONE_REPEAT_BYTE_SIZE;
constexpr int32_t MAX_REPEAT_TIMES = UINT8_MAX;
constexpr int32_t BLOCK_CUBE = 16;
constexpr int32_t CUBE_MAX_SIZE = BLOCK_CUBE * BLOCK_CUBE;
constexpr int32_t BYTE_PER_FRACTAL = BLOCK_CUBE * ONE_BLK_SIZE;
constexpr uint32_t CACHE_LINE_SIZE = 64;
constexpr uint64_t FULL_MASK = UINT64_MAX;

// Elements.
constexpr uint8_t ONE_BYTE_BIT_SIZE = 8;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B8_DATA_NUM_PER_BLOCK = 32, B16_DATA_NUM_PER_BLOCK = 16,
                  B32_DATA_NUM_PER_BLOCK = 8;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr uint32_t ONE_BLK_HALF_NUM = B16_DATA_NUM_PER_BLOCK,
                   ONE_BLK_FLOAT_NUM = B32_DATA_NUM_PER_BLOCK;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = B16_DATA_NUM_PER_REPEAT,
                   ONE_REPEAT_FLOAT_SIZE = B32_DATA_NUM_PER_REPEAT;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000;
constexpr int32_t HALF_FACTOR = 2;

// Strides and counts of calls.
constexpr int32_t DEFAULT_BLK_STRIDE = 1;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = DEFAULT_BLK_NUM;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = DEFAULT_REPEAT_STRIDE / 2;
constexpr uint8_t ONE_FOURTH_DEFAULT_REPEAT_STRIDE = DEFAULT_REPEAT_STRIDE / 4;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8;
constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;
constexpr uint8_t PAD_SIZE = 4;

// The cross-core flags that SyncAll uses.
constexpr uint16_t SYNC_AIC_FLAG = 11, SYNC_AIV_FLAG = 12, SYNC_AIC_AIV_FLAG = 13,
                   SYNC_AIV_ONLY_ALL = 14;

// Memories. The basic API keeps the top of the UB for itself.
constexpr uint32_t TOTAL_UB_SIZE = ASCENDSIM_UB_BYTES;
constexpr uint32_t TOTAL_L1_SIZE = ASCENDSIM_L1_BYTES;
constexpr uint32_t TOTAL_L0A_SIZE = ASCENDSIM_L0A_BYTES;
constexpr uint32_t TOTAL_L0B_SIZE = ASCENDSIM_L0B_BYTES;
constexpr uint32_t TOTAL_L0C_SIZE = ASCENDSIM_L0C_BYTES;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t TMP_UB_OFFSET = TOTAL_UB_SIZE - TMP_UB_SIZE;
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = TMP_UB_OFFSET;
constexpr size_t RESERVED_WORKSPACE = ASCENDSIM_SYSTEM_WORKSPACE_BYTES;

constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }
constexpr uint32_t GetUBSizeInBytes() { return TOTAL_UB_SIZE; }
constexpr uint32_t GetRuntimeUBSize() { return TOTAL_UB_SIZE; }

}  // namespace AscendC
