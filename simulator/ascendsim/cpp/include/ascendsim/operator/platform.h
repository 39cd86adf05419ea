// The older interface to the chip's properties. Its numbers are those of the platform class.
#pragma once

#include "ascendsim/operator/graph_types.h"
#include "platform/soc_spec.h"
#include "tiling/platform/platform_ascendc.h"

// Projects count on these too.
using std::map;
using std::string;
using std::vector;

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

class PlatFormInfos {
public:
    static PlatFormInfos& Current() {
        static PlatFormInfos current;
        return current;
    }

    uint32_t GetCoreNum() { return Chip().GetCoreNum(); }
    uint32_t GetCoreNumByType(const std::string& type) {
        const uint32_t cubes = Chip().GetCoreNumAic();
        return type == "VectorCore" || cubes == 0 ? Chip().GetCoreNumAiv() : cubes;
    }
    void GetLocalMemSize(LocalMemType memory, uint64_t& size) {
        using Memory = platform_ascendc::CoreMemType;
        constexpr Memory kSame[] = {Memory::L0_A, Memory::L0_B, Memory::L0_C, Memory::L1,
                                    Memory::L2,   Memory::UB,   Memory::HBM};
        size = 0;
        if (memory < LocalMemType::RESERVED) Chip().GetCoreMemSize(kSame[int(memory)], size);
    }
    bool GetPlatformRes(const std::string& section, std::map<std::string, std::string>& values) {
        values = sections[section];
        return !values.empty();
    }
    bool GetPlatformRes(const std::string& section, const std::string& key, std::string& value) {
        if (sections[section].count(key) == 0) return false;
        value = sections[section][key];
        return true;
    }
    template <typename... Arguments>
    bool GetPlatformResWithLock(Arguments&&... arguments) {
        return GetPlatformRes(arguments...);
    }

    std::map<std::string, std::map<std::string, std::string>> sections;

private:
    platform_ascendc::PlatformAscendC Chip() { return platform_ascendc::PlatformAscendC(this); }
};

struct PlatformInfo {
    struct {
        std::string short_soc_version;
    } str_info;
    struct {
        uint32_t ai_core_cnt, vector_core_cnt;
    } soc_info;
};

struct OptionalInfo {
    std::string soc_version;
};

struct PlatformInfoManager {
    static PlatformInfoManager& Instance() {
        static PlatformInfoManager instance;
        return instance;
    }
    uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo& info, OptionalInfo& optional) {
        PlatFormInfos& chip = PlatFormInfos::Current();
        chip.GetPlatformRes("version", "Short_SoC_version", info.str_info.short_soc_version);
        chip.GetPlatformRes("version", "SoC_version", optional.soc_version);
        info.soc_info = {chip.GetCoreNumByType("AiCore"), chip.GetCoreNumByType("VectorCore")};
        return ge::GRAPH_SUCCESS;
    }
};

}  // namespace fe
