// What host code can ask about the chip. It is always the simulated one, whatever name is passed.
#pragma once

#include <cstdint>
#include <mutex>

#include "ascendsim/bridge.h"
#include "platform/soc_spec.h"

namespace fe {
class PlatFormInfos;
}

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

enum class ReservedSize { RESERVED_SIZE_8K, RESERVED_SIZE_16K, RESERVED_SIZE_32K };

// clang-format off
enum class SocVersion {
    ASCEND910, ASCEND910B, ASCEND310P, ASCEND310B, ASCEND950, ASCEND910_55,
    ASCEND910_95 = ASCEND950,
    AS31XM1 = 6, ASCEND031, ASCEND035, ASCEND310, ASCEND610, ASCEND610Lite, ASCEND910_93, BS9SX1A,
    BS9SX2A, HI3796CV300CS, HI3796CV300ES, MC61AM21A, MC62, SD3403, KIRINX90, KIRIN9030, MC32DM11A,
    ASCEND350, ASCEND910E,
    RESERVED_VERSION = 99999,
};
// clang-format on

class PlatformAscendC {
public:
    explicit PlatformAscendC(fe::PlatFormInfos*) {}

    uint32_t GetCoreNum() const { return GetCoreNumAiv(); }
    uint32_t GetCoreNumAic() const { return Ask(".tiling:cube_cores"); }
    uint32_t GetCoreNumAiv() const { return Ask(".tiling:vector_cores"); }
    // The 310P's Vector Cores are a chip of their own here.
    uint32_t GetCoreNumVector() const { return 0; }
    uint32_t GetVecRegLen() const { return 256; }
    uint32_t GetLibApiWorkSpaceSize() const { return Ask(".tiling:library_workspace_bytes"); }
    uint32_t GetResCubeGroupWorkSpaceSize() const { return Ask(".tiling:group_workspace_bytes"); }
    uint32_t GetResGroupBarrierWorkSpaceSize() const {
        return Ask(".tiling:group_workspace_bytes");
    }
    NpuArch GetCurNpuArch() const { return NpuArch(Ask(".tiling:architecture")); }

    // An A3 answers as an A2 does.
    SocVersion GetSocVersion() const {
        switch (GetCurNpuArch()) {
            case NpuArch::DAV_1001:
                return SocVersion::ASCEND910;
            case NpuArch::DAV_2002:
                return SocVersion::ASCEND310P;
            case NpuArch::DAV_2201:
                return SocVersion::ASCEND910B;
            case NpuArch::DAV_3002:
                return SocVersion::ASCEND310B;
            case NpuArch::DAV_3003:
                return SocVersion::KIRINX90;
            case NpuArch::DAV_3510:
                return SocVersion::ASCEND950;
            default:
                return SocVersion::RESERVED_VERSION;
        }
    }

    void GetCoreMemSize(CoreMemType memType, uint64_t& size) const {
        size = Ask(".tiling:core_mem_size", memType);
        if (memType == CoreMemType::UB) size -= reserved_bytes_;
    }

    void GetCoreMemBw(CoreMemType memType, uint64_t& bwSize) const {
        bwSize = Ask(".tiling:core_mem_bandwidth", memType);
    }

    void ReserveLocalMemory(ReservedSize size) { reserved_bytes_ = 8192 << static_cast<int>(size); }

    uint32_t CalcTschNumBlocks(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
        return Ask("tiling.platform:blocks_for", sliceNum, aicCoreNum, aivCoreNum);
    }

    uint32_t CalcTschBlockDim(uint32_t sliceNum, uint32_t aicCoreNum, uint32_t aivCoreNum) const {
        return CalcTschNumBlocks(sliceNum, aicCoreNum, aivCoreNum);
    }

private:
    template <typename... Arguments>
    static uint64_t Ask(const char* target, Arguments... arguments) {
        return ascendsim::Call<uint64_t>(target, arguments...);
    }

    uint32_t reserved_bytes_ = 0;
};

struct PlatformAscendCManager {
    static PlatformAscendC* GetInstance(const char* customSocVersion = nullptr) {
        static PlatformAscendC platform(nullptr);
        return &platform;
    }
};

}  // namespace platform_ascendc
