// Template tiling keys: the host packs the kernel's template arguments into the tiling key.
//
// A kernel's build needs nothing from here but the constants, since the simulator reads the
// declarations from the preprocessed source and unpacks the key itself.
#pragma once

#include <cstdint>

#include "ascendsim/operator/codes.h"

#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11

constexpr uint64_t INVALID_TILING_KEY = UINT64_MAX;

#if defined(ASCENDSIM_READING_KERNEL)
// The declarations stay in the text.
#elif defined(__NPU_ARCH__)
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#else
#include "ascendsim/operator/log.h"

namespace ascendsim::operators {

struct KeyField {
    const char* name;
    unsigned bits;
    // For an unsigned number: UI_LIST and the values; or else the count of ranges, their first and
    // last values, and further values. The key holds a value's place in that list.
    std::vector<uint64_t> declared = {};

    bool Encode(uint64_t& value) const {
        if (declared.empty()) return true;
        uint64_t place = 0;
        size_t next = 1;
        if (declared[0] != ASCENDC_TPL_UI_LIST) {
            for (next = 2; next < 2 + 2 * declared[1]; next += 2) {
                const uint64_t first = declared[next], last = declared[next + 1];
                if (first <= value && value <= last) return value += place - first, true;
                place += last - first + 1;
            }
        }
        for (; next < declared.size(); ++next, ++place) {
            if (declared[next] == value) return value = place, true;
        }
        return false;
    }
};

template <typename... Values>
uint64_t PackKey(const std::vector<KeyField>& fields, Values... arguments) {
    uint64_t values[] = {static_cast<uint64_t>(arguments)...}, key = 0, shift = 0;
    for (size_t i = 0; i < sizeof...(Values) && i < fields.size(); shift += fields[i++].bits) {
        if (!fields[i].Encode(values[i])) {
            Log("", 0, "ASCENDC_TPL_ARGS_DECL does not list the value %lu for %s", values[i],
                fields[i].name);
            return INVALID_TILING_KEY;
        }
        key |= values[i] << shift;
    }
    return key;
}

}  // namespace ascendsim::operators

#define ASCENDC_TPL_DTYPE_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_FORMAT_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) {#name, 8}
#define ASCENDC_TPL_BOOL_DECL(name, ...) {#name, 1}
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) \
    {                                          \
        #name, bits, { __VA_ARGS__ }           \
    }
#define ASCENDC_TPL_ARGS_DECL(name, ...) \
    static const std::vector<::ascendsim::operators::KeyField> ascendsim_key_fields { __VA_ARGS__ }
#define ASCENDC_TPL_SEL(...)
#define GET_TPL_TILING_KEY(...) ::ascendsim::operators::PackKey(ascendsim_key_fields, __VA_ARGS__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
#endif
